"""A citation of a claim that nobody registered, or that several specs did."""

from collections.abc import Iterator

from auditor.checks.context import Context, listed
from auditor.model.findings import Finding, Related
from auditor.model.linked import LinkedTest


def check(context: Context, test: LinkedTest) -> Iterator[Finding]:
    index = context.claims
    if not index:
        return
    for citation in (*test.cited.citations, *test.cited.mentioned):
        claims = index.find(citation)
        if not claims:
            where = f" in `{citation.spec}`" if citation.spec else ""
            finding = context.about(test, "unknown-claim", "blocking", f"`{citation.id}` is not registered{where}")
        elif claims[1:]:
            finding = context.about(
                test,
                "unknown-claim",
                "uncertain",
                f"`{citation.id}` is registered in {listed([claim.place.path for claim in claims])}",
                help=f"pick one with `{claims[0].spec}#{citation.id}` or a `Spec: {claims[0].place.path}` comment",
                related=tuple(Related(claim.place, "it is registered here") for claim in claims[:4]),
            )
        else:
            continue
        yield finding._replace(place=citation.place, cause=citation.id, claims=(citation.id,))
