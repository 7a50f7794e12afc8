"""A claim whose only evidence comes from looking inside the product."""

from collections.abc import Iterator, Sequence

from auditor.model.documents import Claim
from auditor.model.findings import Finding, Related
from auditor.model.report import TestReport


def check(claim: Claim, tests: Sequence[TestReport]) -> Iterator[Finding]:
    running = [test for test in tests if not test.skipped]
    if running and all(test.probe for test in running):
        yield Finding(
            "probe-only-claim",
            "blocking",
            claim.place,
            f"only probes cite `{claim.id}`",
            subject=claim.id,
            claims=(claim.id,),
            related=tuple(Related(test.place, "a probe") for test in running[:4]),
        )
