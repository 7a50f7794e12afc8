"""A test that touches neither the product nor anything outside its process."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from auditor.model.findings import Finding
from auditor.model.report import TestReport

if TYPE_CHECKING:  # A warm run needs `settle`, and must not pay for importing the linker.
    from auditor.checks.context import Context
    from auditor.model.linked import LinkedTest


def check(context: Context, test: LinkedTest) -> Iterator[Finding]:
    if not test.acts and test.is_readable and not test.is_empty:
        message = f"`{test.name}` touches neither the product nor anything outside its process"
        if test.serves_itself:
            message = f"`{test.name}` only talks to an application that the tests built, with no product code in it"
        yield context.about(test, "no-action", "advisory", message)


def settle(finding: Finding, test: TestReport, citing: dict[str, list[TestReport]]) -> Finding:
    """It blocks where a claim rests on such tests alone."""
    for key in test.claims:
        if not any(other.acts and not other.skipped for other in citing[key]):
            message = f"{finding.message}, and no test of `{key.rpartition('#')[2]}` does"
            return finding._replace(severity="blocking", message=message)
    return finding
