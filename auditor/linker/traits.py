"""Finding a test-side method where a language lets methods be written apart from their type."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from auditor.linker import calls, classes, entering, members
from auditor.linker.operations import join, options, tagged
from auditor.linker.units import Unit
from auditor.linker.values import ClassValue, Closure, Obj, Opaque, Scope, Value
from auditor.model import facts as f
from auditor.model.nodes import spelling

if TYPE_CHECKING:
    from auditor.linker.machine import Machine


def method(m: Machine, owner: Value, name: str, member: Value, scope: Scope, tried: tuple[f.Class, ...] = ()) -> Value:
    """What calling `owner.name` calls. `member` is what reading it gave, which may be a field or nothing.

    `tried` are the types that lack the method and stand for this one.
    """
    if m.run.quiet:
        return member
    if isinstance(owner, Obj) and owner.cls is not None:
        is_found = type(member) is Closure and owner.store.get(name) is None
        return member if is_found else _of_instance(m, owner, owner.cls, name, scope, tried) or member
    if type(member) is not Opaque or member.symbol is not None:
        return member
    if isinstance(owner, ClassValue):
        return _of_instance(m, Obj(m.store(), owner, owner.tags), owner, name, scope, tried) or member
    found = [each for each in _extensions(m, owner, name, scope) if not m.run.depth(each.node)]
    return join(tagged(calls.bound(each, owner), owner.tags) for each in found) if found else member


def _units(m: Machine, scope: Scope) -> list[Unit]:
    """Where an implementation that the code can see may be written."""
    found = [scope.unit]
    while (outer := found[-1].outer) is not None:
        found.append(outer)
    others = [path for path in scope.unit.resolver.implementers(scope.unit.path) if not m.layout.is_product(path)]
    scope.unit.needs.update(others)
    return [unit for unit in dict.fromkeys([*found, *map(m.unit, others)]) if not unit.is_product]


def _defaults(trait: f.Class, name: str) -> list[f.Function]:
    return [each for each in trait.body if isinstance(each, f.Function) and each.name and each.name.id == name]


def _of_instance(
    m: Machine, owner: Obj, cls: ClassValue, name: str, scope: Scope, tried: tuple[f.Class, ...]
) -> Value | None:
    own = next(_written_for(m, cls, name, scope), None)
    if own is not None:
        return tagged(calls.bound(own, owner), owner.tags)
    if owner.store.get(name) is not None or cls.node in tried:
        return None
    for word in scope.unit.idioms.words("stands-for"):
        way = next(_written_for(m, cls, word, scope), None)
        if way is not None and not m.run.depth(way.node):
            inner = tagged(entering.enter(m, calls.bound(way, owner), [], label=word), owner.tags)
            if not isinstance(inner, Obj) or inner.cls is not cls:
                return method(m, inner, name, members.find(m, inner, name, scope.unit), scope, (*tried, cls.node))
    return None


def _written_for(m: Machine, cls: ClassValue, name: str, scope: Scope) -> Iterator[Closure]:
    """The type's methods of one name: beside it, in a function, in another file, or as a trait's default."""
    yield from classes.methods(m, cls, name)
    local = cls.scope.get(name) if cls.scope.parent is not None else None
    if isinstance(local, Closure) and local.node.owner == cls.name:
        yield Closure(local.node, local.scope, cls)
    for unit in _units(m, scope):
        if (node := unit.methods.get(cls.name, {}).get(name)) is not None:
            yield Closure(node, unit.scope, cls)
    for written in cls.node.implements:
        for trait in options(m.quietly(partial(m.eval, written, cls.scope))):
            if isinstance(trait, ClassValue) and not trait.scope.unit.is_product:
                yield from (Closure(each, trait.scope, cls) for each in _defaults(trait.node, name) if each.body)


def _extensions(m: Machine, owner: Value, name: str, scope: Scope) -> Iterator[Closure]:
    """The bodies that the tests' own traits give a method, for a value whose type is not the tests' own."""
    units = _units(m, scope)
    declared = [(unit, node) for unit in units for node in unit.trait_methods.get(name, ())]
    if not any(node.receiver for _, node in declared):
        return
    kinds = [node for unit in units for node in unit.declarations() if isinstance(node, f.Class)]
    is_known = not isinstance(owner, Opaque) or owner.origin in ("library", "product")
    own = {spelling(node.name) for node in kinds if is_known and node.name and node.kind != "type"}
    foreign = [
        Closure(table[name], unit.scope)
        for unit in units
        for its_type, table in unit.methods.items()
        if name in table and its_type not in own
    ]
    yield from foreign or (Closure(node, unit.scope) for unit, node in declared if node.body)
