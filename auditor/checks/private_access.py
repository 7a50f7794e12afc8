"""A test that touches a member which the product keeps private."""

from collections.abc import Iterator

from auditor.checks.context import Context
from auditor.model.findings import Finding, Severity
from auditor.model.linked import LinkedTest
from auditor.model.timeline import Private


def check(context: Context, test: LinkedTest) -> Iterator[Finding]:
    boundaries = context.boundaries
    if test.passage.is_exempt:
        return
    for event in {(each.at, each.traced): each for each in reversed(test.timeline.reached(Private))}.values():
        if event.name in context.config.allow_private or boundaries.is_trusted(event.at.path):
            continue
        owner = event.owner or context.search.private_declarer(event.name, event.at.path)
        if owner is None or boundaries.is_allowed_by_name(owner, exactly=True) or boundaries.is_named_handler(owner):
            continue
        name = context.name_of(owner) if event.owner else event.name
        if event.traced:
            message = f"uses `{name}`, which the product keeps private"
        else:
            message = f"uses `{name}` on a value of unknown origin, and `{owner.path}` keeps that name private"
        severity: Severity = "blocking" if event.traced else "uncertain"
        if _is_written_as_an_insider(context, test, owner.path):
            severity = "advisory"
        related = context.chain(event.chain)
        yield context.about(test, "private-access", severity, message, event.at, cause=name, related=related)


def _is_written_as_an_insider(context: Context, test: LinkedTest, home: str) -> bool:
    """Whether the test's author put it inside the package of `home`, and never called it an integration test."""
    is_only_sorted = test.reason.startswith("in `mixed`") and not test.claims
    return is_only_sorted and home != test.at.path and home in context.index.unit(test.at.path).module.files
