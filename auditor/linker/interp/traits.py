"""Finding a test-side method where a language lets methods be written apart from their type."""

from __future__ import annotations

from functools import partial

from auditor.index.units import Unit
from auditor.linker.interp import classes, entering, members
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.operations import join, options, tagged
from auditor.linker.interp.values import ClassValue, Closure, Obj, Opaque, Scope, Value
from auditor.model import facts as f


def method(m: Machine, owner: Value, name: str, member: Value, scope: Scope, tried: tuple[f.Class, ...] = ()) -> Value:
    """What calling `owner.name` calls. `member` is what reading it gave, which may be a field or nothing.

    `tried` are the types that lack the method and stand for this one.
    """
    if m.run.quiet:
        return member
    if isinstance(owner, Obj) and owner.cls is not None:
        is_found = type(member) is Closure and name not in owner.store.vars
        return member if is_found else _of_instance(m, owner, owner.cls, name, scope, tried) or member
    if type(member) is not Opaque or member.symbol is not None:
        return member
    if isinstance(owner, ClassValue):
        return _of_instance(m, Obj(m.store(), owner, owner.tags), owner, name, scope, tried) or member
    if name not in _trait_methods(m, scope):
        return member
    found = [body for body in _extensions(m, owner, name, scope) if not m.run.active.get(body.node)]
    return join([tagged(body.bound_to(owner), owner.tags) for body in found]) if found else member


def _units(m: Machine, scope: Scope) -> list[Unit]:
    """Where an implementation that the code can see may be written."""
    unit, memo = scope.unit, scope.memo
    if memo.implementers is None:
        others = [path for path in unit.resolver.implementers(unit.path) if not m.index.layout.is_product(path)]
        unit.needs.update(others)
        homes = dict.fromkeys([*unit.outward(), *map(m.index.unit, others)])
        memo.implementers = [home for home in homes if not home.is_product]
    return memo.implementers


def _trait_methods(m: Machine, scope: Scope) -> set[str]:
    """The names of the methods that the tests' own traits declare."""
    memo = scope.memo
    if memo.trait_methods is None:
        memo.trait_methods = {name for unit in _units(m, scope) for name in unit.trait_methods}
    return memo.trait_methods


def _of_instance(
    m: Machine, owner: Obj, cls: ClassValue, name: str, scope: Scope, tried: tuple[f.Class, ...]
) -> Value | None:
    own = _written_for(m, cls, name, scope)
    if own is not None:
        return tagged(own.bound_to(owner), owner.tags)
    if name in owner.store.vars or cls.node in tried:
        return None
    for word in scope.unit.idioms.words("stands-for"):
        way = _written_for(m, cls, word, scope)
        if way is not None and not m.run.active.get(way.node):
            inner = tagged(entering.enter(m, way.bound_to(owner), [], label=word), owner.tags)
            if not isinstance(inner, Obj) or inner.cls is not cls:
                return method(m, inner, name, members.find(m, inner, name, scope.unit), scope, (*tried, cls.node))
    return None


def _written_for(m: Machine, cls: ClassValue, name: str, scope: Scope) -> Closure | None:
    """The type's method of one name: beside it, in a function, in another file, or as a trait's default."""
    if beside := classes.methods(m, cls, name):
        return beside[0]
    local = cls.scope.vars.get(name) if cls.scope.parent is not None else None
    if isinstance(local, Closure) and local.node.owner == cls.name:
        return Closure(local.node, local.scope, cls)
    for unit in _units(m, scope):
        if (node := unit.methods.get(cls.name, {}).get(name)) is not None:
            return Closure(node, m.top(unit), cls)
    for written in cls.node.implements:
        for trait in options(m.quietly(partial(m.eval, written, cls.scope))):
            if isinstance(trait, ClassValue) and not trait.scope.unit.is_product:
                for default in trait.node.body:
                    if isinstance(default, f.Function) and default.name and default.name.id == name and default.body:
                        return Closure(default, trait.scope, cls)
    return None


def _extensions(m: Machine, owner: Value, name: str, scope: Scope) -> list[Closure]:
    """The bodies that the tests' own traits give a method, for a value whose type is not the tests' own."""
    units = _units(m, scope)
    declared = [(unit, node) for unit in units for node in unit.trait_methods.get(name, ())]
    if not any(node.receiver for _, node in declared):
        return []
    own_types: set[str] = set()
    if not isinstance(owner, Opaque) or owner.origin in ("library", "product"):
        types = [node for unit in units for node in unit.declarations() if isinstance(node, f.Class)]
        own_types = {node.name.id for node in types if node.name and node.kind != "type"}
    foreign = [
        Closure(table[name], m.top(unit))
        for unit in units
        for its_type, table in unit.methods.items()
        if name in table and its_type not in own_types
    ]
    return foreign or [Closure(node, m.top(unit)) for unit, node in declared if node.body]
