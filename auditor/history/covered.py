"""The ids in a `Rules-covered:` trailer, each of which must be registered and cited by a test."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from auditor.comparison.message import Message
from auditor.comparison.snapshot import Snapshot
from auditor.documents.ids import ID
from auditor.model.documents import Citation, Claim
from auditor.model.findings import Finding, Related

_LISTED = re.compile(
    rf"(?P<range>(?:through|thru|to|\.\.\.?|\u2013)\s*)?(?:(?P<spec>[\w./-]{{1,200}})#)?\b(?P<id>{ID})"
)


def covered_claims(message: Message, snapshots: Sequence[Snapshot]) -> Iterator[Finding]:
    """`snapshots` are the commit and the end of the range, by which a spec or test may have caught up."""
    for citation in dict.fromkeys(_listed(message, snapshots[0])):
        claims = [(snapshot, _claims(snapshot, citation, message)) for snapshot in snapshots]
        if any(snapshot.fault for snapshot in snapshots) or any(_is_cited(*each) for each in claims):
            continue
        if not any(found for _, found in claims):
            text = f"`Rules-covered` names `{citation.id}`, which is not registered"
            yield Finding("unknown-claim", "blocking", citation.place, text, subject=citation.id, claims=(citation.id,))
        else:
            text = f"`Rules-covered` names `{citation.id}`, which no test that runs cites"
            related = tuple(Related(claim.place, "registered here") for claim in claims[0][1])
            finding = Finding("untested-claim", "advisory", citation.place, text, subject=citation.id)
            yield finding._replace(claims=(citation.id,), related=related)


def _listed(message: Message, snapshot: Snapshot) -> Iterator[Citation]:
    for trailer in message.trailers("rules-covered"):
        previous = ""
        for match in _LISTED.finditer(trailer.value):
            between = snapshot.linker.claims.between(previous, match["id"]) if match["range"] else []
            yield from (Citation(name, match["spec"], trailer.place) for name in (*between, match["id"]))
            previous = match["id"]


def _claims(snapshot: Snapshot, citation: Citation, message: Message) -> tuple[Claim, ...]:
    """A `Spec:` trailer picks among the specs that have the id."""
    index = snapshot.linker.claims
    specs = [trailer.value for trailer in message.trailers("spec")] if citation.spec is None else []
    return tuple(claim for spec in specs for claim in index.find(citation._replace(spec=spec))) or index.find(citation)


def _is_cited(snapshot: Snapshot, claims: Sequence[Claim]) -> bool:
    for path in sorted(snapshot.dependents.citing(claims)):
        for test in snapshot.tests(path):
            cited = test.linked.cited
            meant = (
                claim for each in (*cited.citations, *cited.mentioned) for claim in snapshot.linker.claims.find(each)
            )
            if any(claim in claims for claim in meant) and not snapshot.run(test).skipped:
                return True
    return False
