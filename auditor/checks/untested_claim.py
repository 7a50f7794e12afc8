"""A claim that no test of its level cites."""

from collections.abc import Iterator, Sequence

from auditor.model.documents import Claim
from auditor.model.findings import Finding, Related
from auditor.model.report import TestReport


def check(claim: Claim, tests: Sequence[TestReport]) -> Iterator[Finding]:
    running = [test for test in tests if not test.skipped]
    finding = Finding("untested-claim", "advisory", claim.place, "", subject=claim.id, claims=(claim.id,))
    if not running and (claim.level or claim.in_registry):
        yield finding._replace(message=f"no test that runs cites `{claim.id}`")
    elif running and claim.level == "integration" and all(test.tagged == "unit" for test in running):
        yield finding._replace(
            severity="blocking",
            message=f"`{claim.id}` is an integration claim, and only unit tests cite it",
            related=tuple(Related(test.place, "tagged `[unit]`") for test in running[:4]),
        )
