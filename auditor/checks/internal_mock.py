"""A test that replaces code behind an entrypoint, with or without a contract."""

from collections.abc import Iterator

from auditor.checks import components, replacements
from auditor.checks.context import Context, documented, listed
from auditor.documents.contracts import read_through
from auditor.model.facts import Function
from auditor.model.findings import Finding, Related
from auditor.model.linked import LinkedTest
from auditor.model.symbols import At, Symbol
from auditor.model.timeline import Mocked

_CODE = ("function", "class", "type", "module")


def check(context: Context, test: LinkedTest) -> Iterator[Finding]:
    if context.boundaries.is_trusted(test.at.path):
        return
    by_place: dict[At, list[Mocked]] = {}
    handed: set[tuple[Symbol, ...]] = set()
    for mock in replacements.in_place(context, test):
        is_repeat = mock.handed_over == mock.at and mock.symbols in handed
        if mock.is_code and mock.doubt in ("", "lifetime", "copied", "supplied") and not is_repeat:
            by_place.setdefault(mock.at, []).append(mock)
        if mock.handed_over:
            handed.add(mock.symbols)
    for mocks in by_place.values():
        # A module counts for the code that it exports, so that one of settings or of mockable edges does not.
        parts = [mock for mock in mocks if not _is_module(mock)] or [
            mock for mock in mocks if mock.chain is None or _has_functions(context, mock.symbols[0].path)
        ]
        found = {symbol: mock for mock in parts if (symbol := _internal(context, test, mock))}
        if found:
            yield _finding(context, test, found, [mock.symbols[0] for mock in mocks if _is_module(mock)])


def _is_module(mock: Mocked) -> bool:
    return bool(mock.symbols) and not mock.symbols[0].name


def _has_functions(context: Context, path: str) -> bool:
    return any(isinstance(node, Function) for node in context.index.unit(path).declarations())


def _internal(context: Context, test: LinkedTest, mock: Mocked) -> Symbol | None:
    """The code in a scope that a double stands for, unless it may be mocked."""
    boundaries = context.boundaries
    symbols = list(mock.symbols) or _named(context, mock)
    if any(boundaries.is_mockable(symbol) or _is_setting(context, test, symbol) for symbol in symbols):
        return None
    for claim in test.claims:
        if components.match(context, mock, read_through(claim).mockable, whole=False):
            return None
    # To implement what a library publishes is to use it.
    if mock.handed_over and any(boundaries.is_library_export(symbol) for symbol in symbols):
        return None
    return next((symbol for symbol in symbols if symbol.kind in _CODE and boundaries.covering(symbol.path)), None)


def _named(context: Context, mock: Mocked) -> list[Symbol]:
    """The product types that have the name which a double gives."""
    paths = context.search.definers(mock.name, mock.at.path) if mock.handed_over and mock.name else []
    return [Symbol(path, mock.name, "class") for path in paths]


def _is_setting(context: Context, test: LinkedTest, symbol: Symbol) -> bool:
    stem = symbol.path.rpartition("/")[2].partition(".")[0]
    idioms = context.project.idioms(test.language)
    names = [symbol.root, symbol.name.rpartition(".")[2]] if symbol.name else [stem]
    return any("setting-name" in idioms.kinds(f"<name>.{name.lower()}") for name in names)


def _finding(context: Context, test: LinkedTest, found: dict[Symbol, Mocked], modules: list[Symbol]) -> Finding:
    symbol, mock = next(iter(found.items()))
    entry = max(context.boundaries.covering(symbol.path), key=lambda each: each.name in test.passage.entries)
    names = [context.name_of(each) for each in modules[:1] or found]
    is_all_checked = any(each.is_all_checked for each in found.values())
    message = f"`{test.name}` replaces {listed(names)}, which is behind `{entry.name}`"
    handed = [Related(context.place(mock.handed_over), "handed to the product here")] if mock.handed_over else []
    return context.about(
        test,
        "internal-mock",
        "uncertain" if is_all_checked else "advisory",
        message + (", and checks nothing but that double" if is_all_checked else ""),
        mock.at,
        cause=names[0],
        entrypoint=entry.name,
        related=(*context.chain(mock.chain), *(handed if mock.handed_over != mock.at else []), documented(entry)),
    )
