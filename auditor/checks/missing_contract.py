"""An integration claim that gives its tests nothing, or too little, to be held to."""

from collections.abc import Iterator, Sequence

from auditor.model.documents import Claim
from auditor.model.findings import Finding
from auditor.model.report import TestReport


def check(claim: Claim, tests: Sequence[TestReport]) -> Iterator[Finding]:
    fields = {"Entry": claim.entry, "Through": claim.through, "Exit": claim.exit}
    absent = [name for name, clause in fields.items() if clause is None]
    if claim.level == "integration" and absent:
        lack = "contract" if len(absent) == len(fields) else " and no ".join(absent)
        message = f"`{claim.id}` is an integration claim with no {lack}"
        yield Finding("missing-contract", "advisory", claim.place, message, subject=claim.id, claims=(claim.id,))
