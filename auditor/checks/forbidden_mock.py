"""A test that replaces a component which its contract's Through keeps real."""

from collections.abc import Iterator

from auditor.checks import components
from auditor.checks.context import Context
from auditor.documents.contracts import read_through
from auditor.model.documents import Claim, ThroughTerms
from auditor.model.findings import Finding, Related
from auditor.model.linked import LinkedTest
from auditor.model.timeline import Mocked

_WORDING = "name the real components in backticks: `Through: `Ledger` must NOT be mocked`"
_DOUBTS = {
    "computed": "replaces a target that is computed, which may be {term}",
    "unfamiliar": "may replace {term}, by an idiom that is not known",
    "lifetime": "replaces {term}, though perhaps not while it drives the product",
    "partial": "hands the product an object that may do only part of the work of {term}",
    "supplied": "hands the product a function that may take the place of {term}",
    "copied": "replaces {term} where it is defined, though the product may have imported it before",
    "indirect": "calls product code that builds a double of {term}",
}


def check(context: Context, test: LinkedTest, claim: Claim) -> Iterator[Finding]:
    terms, clause = read_through(claim), claim.through or claim.exit
    if clause is None or not (any(terms.real) or terms.no_mocks):
        return
    for mock in components.mocks_of(context, test):
        found = _match(context, mock, terms)
        if found is None:
            yield from _unnamed(context, test, claim, mock)
            continue
        how, term = found
        is_proven = how == "symbol" and not mock.doubt
        replaced = context.name_of(mock.symbols[0]) if mock.symbols else mock.name
        what = f"replaces `{replaced}`" if how == "symbol" else f"replaces `{replaced}`, which may be {{term}}"
        doubt = mock.doubt if how == "symbol" or mock.doubt in ("computed", "unfamiliar", "indirect") else ""
        what = _DOUBTS.get(doubt, what).replace("{term}", f"`{term}`")
        handed = [Related(context.place(mock.handed_over), "handed to the product here")] if mock.handed_over else []
        yield context.about(
            test,
            "forbidden-mock",
            "blocking" if is_proven else "uncertain",
            f"`{test.name}` {what}, and `{claim.id}` keeps that real",
            mock.at,
            help=_WORDING if how != "symbol" else "",
            cause=f"{claim.key} {term}",
            related=(*context.chain(mock.chain), *handed, Related(clause.place, f"`{claim.id}` says: {clause.text}")),
        )


def _match(context: Context, mock: Mocked, terms: ThroughTerms) -> tuple[components.Match, str] | None:
    real = terms.real
    if mock.doubt == "computed" and not mock.symbols and any(real):
        return "symbol", next(iter([*real.code, *real.capitalised, *map(" ".join, real.phrases)]))
    found = components.match(context, mock, real)
    permitted = components.match(context, mock, terms.mockable, whole=False) if found else None
    if found is None or (permitted is not None and (permitted[0] != "words" or found[0] == "words")):
        return None
    return found


def _unnamed(context: Context, test: LinkedTest, claim: Claim, mock: Mocked) -> Iterator[Finding]:
    """A mock of something that Through does not name, where it allows none, or where prose may mean it."""
    terms, clause = read_through(claim), claim.through or claim.exit
    if clause is None or not (terms.no_mocks or (terms.prose and mock.symbols)):
        return
    permitted = components.match(context, mock, terms.mockable, whole=False)
    if permitted is not None or (not terms.no_mocks and any(map(context.boundaries.is_mockable, mock.symbols))):
        return
    # A value or a library's name may be a setting, or a part of the harness.
    is_code = any(symbol.kind in ("function", "class", "type", "module") for symbol in mock.symbols)
    is_code |= bool(mock.handed_over and mock.name and context.search.definers(mock.name, mock.at.path))
    is_proven = terms.no_mocks and is_code and not mock.doubt and not terms.mockable.phrases
    name = context.name_of(mock.symbols[0]) if mock.symbols else mock.name
    what = f"{'may replace' if mock.doubt else 'replaces'} {f'`{name}`' if name else 'something'}"
    rule = "allows no such mock" if terms.no_mocks else "says only in prose what stays real"
    yield context.about(
        test,
        "forbidden-mock",
        "blocking" if is_proven else "uncertain",
        f"`{test.name}` {what}, and `{claim.id}` {rule}",
        mock.at,
        help="" if terms.no_mocks else _WORDING,
        cause=f"{claim.key} {name}",
        related=(*context.chain(mock.chain), Related(clause.place, f"`{claim.id}` says: {clause.text}")),
    )
