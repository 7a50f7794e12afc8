"""A test whose only checks of the outcome would also pass on failure."""

from collections.abc import Iterator

from auditor.checks.context import Context
from auditor.model.findings import Finding
from auditor.model.linked import LinkedTest


def check(context: Context, test: LinkedTest) -> Iterator[Finding]:
    # A guard against an error, as on sending a request, says nothing of the outcome unless it implies an exit code.
    telling = [each for each in test.checks if not each.vacuous and (each.expectations or not each.weak)]
    if (
        not all(each.loose for each in telling)
        or test.closing_checks
        or not test.is_readable
        or test.timeline.hides("check")
    ):
        return
    for each in {each.at: each for each in telling}.values():
        message = f"this check {each.loose}, and `{test.name}` has no stricter one"
        related = context.chain(each.chain)
        yield context.about(test, "weak-assertion", "advisory", message, each.at, cause=each.loose, related=related)
