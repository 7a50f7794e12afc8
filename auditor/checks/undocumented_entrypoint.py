"""A test that says it has no documented way in."""

from collections.abc import Iterator

from auditor.checks.context import Context
from auditor.model.findings import Finding, Related
from auditor.model.linked import LinkedTest


def check(context: Context, test: LinkedTest) -> Iterator[Finding]:
    if test.cited.undocumented is not None:
        message = f"`{test.name}` has no documented entrypoint to go through"
        related = (Related(test.cited.undocumented, "it says so here"),)
        yield context.about(test, "undocumented-entrypoint", "advisory", message, related=related)
