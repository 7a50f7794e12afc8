"""A check that cannot fail."""

from collections.abc import Iterator

from auditor.checks.context import Context
from auditor.model.findings import Finding, Severity
from auditor.model.linked import LinkedTest


def check(context: Context, test: LinkedTest) -> Iterator[Finding]:
    real = {event.at for event in test.checks if not event.vacuous}
    is_proven = not real and test.is_readable and not test.timeline.hides("check")
    severity: Severity = "blocking" if is_proven else "advisory"
    for event in test.checks:
        if event.at not in real:
            message = f"this check {event.vacuous}" + (f", and `{test.name}` has no other" if is_proven else "")
            related = context.chain(event.chain)
            yield context.about(
                test, "vacuous-assertion", severity, message, event.at, cause=event.vacuous, related=related
            )
