"""An integration test that does not say what it proves."""

from collections.abc import Iterator

from auditor.checks.context import Context
from auditor.model.findings import Finding
from auditor.model.linked import LinkedTest


def check(context: Context, test: LinkedTest) -> Iterator[Finding]:
    if context.config.require_claims and not test.cited.citations and not test.cited.mentioned:
        yield context.about(test, "uncited-test", "blocking", f"`{test.name}` cites no claim")
