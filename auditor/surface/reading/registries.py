"""Lists and maps that other files fill.

A file that does so, as by `@register("feed")`, need show no signs of a framework, so nothing else would load it. It
is found by its text, and is run when the table is first used. What may add to a table, and never ran, is a note.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from auditor.index.names import Index, Space
from auditor.index.units import Unit
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import At
from auditor.project.files import Project
from auditor.surface.frameworks import Framework, pattern
from auditor.surface.reading.values import UNKNOWN, Branch, ClassValue, Closure, Record, Scope, Value, branches_in

_CALLED = rb"(?=\s*[(<\n])"
_LAST_WORD = re.compile(rb"(\w+)\.$")


@dataclass(slots=True, eq=False)
class Registry:
    """A list or map in a top-level variable, or in a field of an `owner`. One that `is_mounted` met a branch."""

    home: Unit
    name: str
    value: Value
    owner: Value = None
    is_filled: bool = False
    is_mounted: bool = False


class Reader(Protocol):
    """What this module needs of a reading. `registries_in_hand` are those that the running statements have used."""

    index: Index
    project: Project
    language: str
    frameworks: tuple[Framework, ...]
    scopes: dict[Unit, Scope]
    on_demand: set[f.Node]
    evaluated: set[f.Node]
    entered: set[f.Function]
    running: list[f.Function]
    registries: dict[object, Registry]
    registries_behind: dict[int, tuple[Value, list[Registry]]]
    registries_in_hand: list[Registry]

    def evaluate(self, node: f.Node | None, scope: Scope) -> Value: ...

    def load(self, unit: Unit) -> Scope: ...

    def global_name(self, unit: Unit, name: str) -> Value: ...


def _before(name: bytes, ending: bytes) -> re.Pattern[bytes]:
    """A whole word where an ending holds, in which `NAME` stands for the word. A search that opens with it is fast."""
    return re.compile((rb"NAME(?<!\wNAME)(?:%s)" % ending).replace(b"NAME", re.escape(name)))


def zero_value(reader: Reader, written_type: At) -> Value:
    """What a variable holds that is only declared, if its type is a list."""
    data = reader.project.source(written_type.path).data
    return [] if re.compile(pattern("list-type")).match(data, written_type.start) else UNKNOWN


def remember(reader: Reader, value: Value, sources: list[Registry]) -> None:
    """A value is a registry, or is made of some. It is kept, so that no other takes its identity."""
    _, known = reader.registries_behind.setdefault(id(value), (value, []))
    known += [each for each in dict.fromkeys(sources) if each not in known]


def used(reader: Reader, value: Value, node: f.Node, scope: Scope) -> Value:
    """The value of a name or a member, with all that is added to it if it is a registry."""
    _, sources = reader.registries_behind.get(id(value), (None, ()))
    registry = next((each for each in sources if each.value is value), None)
    if registry is not None and _is_being_added_to(reader, registry, node, scope):
        return value
    reader.registries_in_hand += sources
    if registry is None:
        return value
    if not registry.is_filled:
        registry.is_filled = True
        _fill(reader, registry)
    return registry.value


def _is_being_added_to(reader: Reader, registry: Registry, node: f.Node, scope: Scope) -> bool:
    """Whether the line adds to it, or only looks for a duplicate in a function that does."""
    data, name = reader.project.source(scope.unit.path).data, registry.name.encode()
    line = data[data.rfind(b"\n", 0, node.start) + 1 : node.end + 200].partition(b"\n")[0]
    if scope.function is not None and re.search(pattern("looks-up").replace(b"NAME", name), line):
        line = data[scope.function.node.start : scope.function.node.end]
    return _before(name, pattern("adds")).search(line) is not None


def settle(reader: Reader, statement: f.Node, scope: Scope, since: int) -> None:
    """A statement has used registries. They matter if it also names a branch, or shows signs of making one."""
    names = [each.id for each in f.walk(statement) if isinstance(each, f.Name)]
    values = [home.variables[name] for name in names if (home := scope.holding(name))]
    written = reader.project.source(scope.unit.path).data[statement.start : statement.end]
    if any(isinstance(each, Branch) for each in values) or any(each.has_signs(written) for each in reader.frameworks):
        for registry in reader.registries_in_hand[since:]:
            registry.is_mounted = True
    name = statement.target.id if isinstance(statement, f.Assign) and isinstance(statement.target, f.Name) else ""
    if (home := scope.holding(name)) and isinstance(made := home.variables[name], list | Record):
        remember(reader, made, reader.registries_in_hand[since:])
    if not isinstance(statement, f.Return):
        del reader.registries_in_hand[since:]


def _fill(reader: Reader, registry: Registry) -> None:
    if not _handles(reader, registry):
        return
    places = [*_mentions(reader, registry, registry.name, pattern("adds"))]
    for name in _writers(registry.home, places):
        places += _mentions(reader, registry, name, _CALLED)
    running, reader.running = reader.running, []
    for path in sorted({at.path for at in places if _runs_on_load(reader, at)}):
        unit = reader.index.unit(path)
        scope = reader.load(unit)
        for node in unit.body:
            is_waiting = node in reader.on_demand and node not in reader.evaluated
            if is_waiting and any(at.path == path and node.start <= at.start < node.end for at in places):
                reader.evaluate(node, scope)
    reader.running = running


def _writers(home: Unit, places: list[At]) -> list[str]:
    """The names of the functions beside a registry that add to it."""
    functions = [_function_at(home, at) for at in places if at.path == home.path]
    return list(dict.fromkeys(name for each in functions if each and (name := _name_of(each, home))))


def _name_of(function: f.Function, unit: Unit) -> str:
    """Its own, or that of the variable which holds it."""
    holders = (node.target for node in unit.body if isinstance(node, f.Assign) and node.value is function)
    named = function.name or next(holders, None)
    return spelling(named) if named else ""


def _function_at(unit: Unit, at: At) -> f.Function | None:
    """The outermost function or method whose body holds a place."""
    inside = f.walk(*(node for node in unit.body if node.start <= at.start < node.end))
    functions = [each for each in inside if isinstance(each, f.Function) and each.body]
    holding = [each for each in functions if each.body[0].start <= at.start < each.end]
    return min(holding, key=lambda each: each.start, default=None)


def _handles(reader: Reader, registry: Registry) -> list[bytes]:
    """The words of which a file must hold one to reach a registry. There are none if no other file can."""
    owner = registry.owner
    if owner is None or isinstance(owner, ClassValue):
        return [owner.name.encode() if owner else b""]
    variables = (each for scope in reader.scopes.values() for each in scope.variables.items())
    return [name.encode() for name, value in variables if value is owner]


def _mentions(reader: Reader, registry: Registry, name: str, ending: bytes) -> Iterator[At]:
    """Where a name, or what a file imports it as, stands before an ending."""
    handles, word = _handles(reader, registry), name.encode()
    for path in reader.index.layout.product_files(reader.language, name):
        data = reader.project.source(path).data
        if path == registry.home.path or any(each in data for each in handles):
            for spelt in dict.fromkeys([word, *re.findall(re.escape(word) + pattern("alias"), data)]):
                for found in _before(spelt, ending).finditer(data):
                    yield At(path, *found.span())


def _runs_on_load(reader: Reader, at: At) -> bool:
    """Whether a place may lie outside any function, by the last line before it that is not indented."""
    data = reader.project.source(at.path).data
    start = data.rfind(b"\n", 0, at.start) + 1
    while start and not re.match(rb"[\w@(\[;]", data[start : start + 1]):
        start = data.rfind(b"\n", 0, start - 1) + 1
    return not re.compile(pattern("opens-function")).match(data, start)


def unread(reader: Reader) -> Iterator[tuple[At, str]]:
    """The places that may add to a mounted registry and were never run, each with its name."""
    for registry in list(reader.registries.values()):
        is_wanted = registry.is_mounted or (registry.is_filled and branches_in(registry.value))
        pending = [(registry.name, pattern("adds"))] if is_wanted and _handles(reader, registry) else []
        for name, ending in pending:
            for at in _mentions(reader, registry, name, ending):
                unit = reader.index.unit(at.path)
                function, is_loaded = _function_at(unit, at), unit in reader.scopes
                if not _is_meant(reader, registry, unit, at):
                    continue
                if not (function in reader.entered if function else is_loaded):
                    yield at, registry.name
                elif function and function.params:
                    caller = _name_of(function, unit)
                    if caller and (caller, _CALLED) not in pending:
                        pending.append((caller, _CALLED))


def _is_meant(reader: Reader, registry: Registry, unit: Unit, at: At) -> bool:
    """Whether a word may be the registry or a function of the product, and is no local variable or other member."""
    data = reader.project.source(at.path).data
    word = data[at.start : at.end].decode()
    if owner := _LAST_WORD.search(data, max(at.start - 80, 0), at.start):
        value = reader.global_name(unit, owner[1].decode())
        is_own = registry.owner is not None and (value is registry.owner or unit is registry.home)
        return is_own or isinstance(value, Space)
    value = reader.global_name(unit, word)
    return value is registry.value or (isinstance(value, Closure) and not _is_declared_at(value, at))


def _is_declared_at(function: Closure, at: At) -> bool:
    return function.node.name is not None and function.scope.unit.at(function.node.name) == at
