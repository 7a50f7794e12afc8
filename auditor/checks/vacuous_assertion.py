"""A check that cannot fail."""

from collections.abc import Iterator

from auditor.checks.context import Context
from auditor.model.findings import Finding, Severity
from auditor.model.linked import LinkedTest
from auditor.model.timeline import DETACHED


def check(context: Context, test: LinkedTest) -> Iterator[Finding]:
    checks = test.checks
    real = {event.at for event in checks if not event.vacuous}
    is_alone = not real and not test.closing_checks and not any(event.may_fail for event in checks)
    severity: Severity = "blocking" if is_alone else "advisory"
    says_so = is_alone and test.is_readable and not test.timeline.hides("check")
    for event in checks:
        if event.at not in real and not (real and event.vacuous == DETACHED):
            message = f"this check {event.vacuous}" + (f", and `{test.name}` has no other" if says_so else "")
            related = context.chain(event.chain)
            yield context.about(
                test, "vacuous-assertion", severity, message, event.at, cause=event.vacuous, related=related
            )
