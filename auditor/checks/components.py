"""Whether a mock replaces a component that a contract names."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from auditor import languages
from auditor.checks import replacements
from auditor.checks.context import Context
from auditor.index.units import Unit
from auditor.model import facts as f
from auditor.model.documents import Components
from auditor.model.linked import LinkedTest
from auditor.model.nodes import spelling
from auditor.model.symbols import At, Symbol, replaces
from auditor.model.timeline import Called, Mocked
from auditor.project.doubles import doubled_name
from auditor.project.naming import words_of

Match = Literal["symbol", "ambiguous", "words"]


def mocks_of(context: Context, test: LinkedTest) -> Iterator[Mocked]:
    """The test's mocks, and the doubles that product functions which it calls build for it."""
    yield from replacements.in_place(context, test)
    spec_keywords = context.project.idioms(test.language).keywords("double.spec")
    for call in test.timeline.reached(Called):
        if call.function:
            for node in f.walk(*call.function.body):
                if name := _doubled_by(node, spec_keywords):
                    yield Mocked(call.at, call.when, (), name, "indirect")


def _doubled_by(node: f.Node, spec_keywords: list[str]) -> str:
    """What the double that a call or a literal builds stands in for; empty if it builds none."""
    built = node.callee if isinstance(node, f.Call) else node.type if isinstance(node, f.Record) else None
    names = [doubled_name(spelling(part)) for part in f.walk(built)][:2] if built else []
    if isinstance(node, f.Call):
        names += [spelling(value) for key, value in node.keywords if key in spec_keywords]
    return next(filter(None, names), "")


def match(context: Context, mock: Mocked, components: Components, whole: bool = True) -> tuple[Match, str] | None:
    """How surely the mock replaces one of the components, and which.

    With `whole`, replacing a module replaces what it defines.
    """
    for term in (*components.code, *components.capitalised):
        for symbol in mock.symbols:
            if _names(context, term, symbol, mock.at, whole, term in components.code):
                return ("ambiguous" if _is_ambiguous(context, term, symbol) else "symbol"), term
            if term in components.code and _is_only_like_its_file(context, term, symbol):
                return "words", term
        if mock.name and not mock.symbols and _names_text(_parts(term), mock):
            return "symbol", term
    words = words_of(" ".join([mock.name, *(f"{_stem(each.path)} {each.name}" for each in mock.symbols)]))
    unresolved = [(word.lower(),) for word in components.capitalised if not context.search.definers(word, mock.at.path)]
    for phrase in (*components.phrases, *unresolved):
        hits = sum(any(_alike(word, other) for other in words) for word in phrase)
        if hits and hits * 2 >= len(phrase):
            return "words", " ".join(phrase)
    return None


def _alike(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) > 3 and long.startswith(short))


def _stem(path: str) -> str:
    return " ".join(path.rpartition(".")[0].split("/")[-2:])


def _parts(term: str) -> list[str]:
    return re.findall(r"[\w$@-]+", re.sub(r"\([^()]*\)$", "", term))


def _joined(name: str) -> str:
    return re.sub(r"[-_.]", "", name)


def _plain(name: str) -> str:
    return _joined(name).lower()


def _within(wanted: Sequence[str], present: Sequence[str]) -> bool:
    rest = iter(map(_plain, present))
    return all(_plain(part) in rest for part in wanted)


def _names_text(parts: list[str], mock: Mocked) -> bool:
    named = _parts(mock.name.replace("()", ""))
    if mock.handed_over or mock.doubt:
        return named[-1:] in (parts[-1:], parts[-2:-1])
    return bool(parts) and (
        named[: len(parts)] == parts or parts[: len(named)] == named or named[-len(parts) :] == parts
    )


def _names(context: Context, term: str, symbol: Symbol, at: At, whole: bool, is_code: bool) -> bool:
    path, _, member = term.partition(":") if "::" not in term else (term, "", "")
    if "/" in path or (languages.language_of(path) and f"/{symbol.path}".endswith(f"/{path}")):
        place = f"/{path.strip('./*')}"
        in_file = place + "/" in f"/{symbol.path}/" or f"/{symbol.path}".rpartition(".")[0].endswith(place)
        if in_file or "." not in path.rpartition("/")[2] or languages.language_of(path):
            return in_file and (not member or not symbol.name or symbol.root == _parts(member)[0])
        term = path.rpartition("/")[2]
    parts, names = _parts(term), symbol.name.split(".") if symbol.name else []
    if not parts:
        return False
    unit = context.index.unit(symbol.path)
    folders = symbol.path.rpartition(".")[0].split("/")
    homes = (folders, _parts(unit.module.name), ["crate", *folders])
    for index in range(len(parts)):
        rest = parts[index:]
        aligned = rest[: len(names)] == names[: len(rest)] if names else whole and _defines(unit, rest[0])
        if (aligned or (len(names) > 1 and rest == names[-1:])) and any(_within(parts[:index], home) for home in homes):
            return True
    if not is_code:
        return False
    if any(_within(parts, home) and _joined(parts[-1]) in map(_joined, home[-2:]) for home in homes):
        # A module is named by its own spelling, unless that is the name of a function or class in another file.
        return len(parts) > 1 or unit.declares(parts[0]) or not _is_declared(context, parts[0], symbol.path)
    if len(parts) == 1:
        return False
    found = context.product.named(".".join(parts), at.path)
    return found is not None and (replaces(symbol, found) or replaces(found, symbol))


def _defines(unit: Unit, name: str) -> bool:
    """A CommonJS module may give a value no name but that of its export."""
    return unit.declares(unit.facts.exports.get(name, name)) or unit.declares(name)


def _is_declared(context: Context, name: str, near: str) -> bool:
    units = map(context.index.unit, context.search.definers(name, near))
    return any(isinstance(each, f.Function | f.Class) for unit in units for each in unit.definitions[name])


def _is_only_like_its_file(context: Context, term: str, symbol: Symbol) -> bool:
    """Whether a name that no symbol has may be meant for a file, as `Ledger` for ledger.ts."""
    last, folders = "".join(_parts(term)[-1:]), symbol.path.rpartition(".")[0].split("/")
    is_alike = "/" not in term and _plain(last) in map(_plain, folders[-2:])
    return is_alike and len(_parts(term)) == 1 and not context.search.definers(last, symbol.path)


def exists(context: Context, term: str, near: str, is_code: bool) -> bool:
    """Whether a term names a symbol, a module or a file of the product, or a library that it uses."""
    path, _, member = term.partition(":") if "::" not in term else (term, "", "")
    parts = _parts(member or path.rpartition("/")[2])
    if not is_code or not parts:
        return bool(context.search.definers(term, near)) or (is_code and _is_place(context, path))
    if not member and _is_place(context, path):
        return True
    return context.search.spells(parts[-1])


def _is_place(context: Context, term: str) -> bool:
    place = "/" + term.strip("./*")
    spellings = {place, place.replace(".", "/"), "/" + term.rpartition(".")[2]} if "/" not in term else {place}
    for path in context.project.code:
        if any(f"{each}/" in f"/{path}/" or f"/{path}".rpartition(".")[0].endswith(each) for each in spellings):
            return True
    return False


def _is_ambiguous(context: Context, term: str, symbol: Symbol) -> bool:
    """Whether a bare name might as well mean another definition: behind the same entrypoints, or in its file."""
    parts = _parts(term)
    if parts != [symbol.root]:
        is_other = len(parts) == 1 and bool(symbol.name) and parts[0] not in symbol.name.split(".")
        return is_other and context.index.unit(symbol.path).declares(parts[0])
    covering = context.boundaries.covering
    others = context.search.definers(symbol.root, symbol.path)
    return any(path != symbol.path and covering(path) == covering(symbol.path) for path in others)
