"""Classes: their bases, their members, and making instances of test-side ones."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from auditor.linker import outlines
from auditor.linker.events import Summary
from auditor.linker.operations import options
from auditor.linker.values import UNKNOWN, ClassValue, Closure, Obj, Opaque, Value
from auditor.model import facts as f
from auditor.model.nodes import inner_blocks, spelling

if TYPE_CHECKING:
    from auditor.linker.machine import Machine

_BASES = "<bases>"


def bases(m: Machine, cls: ClassValue) -> list[Value]:
    """The direct bases. Using the class uses their imports."""
    if _BASES not in cls.members:
        cls.members[_BASES] = None

        def evaluate() -> Value:
            record = Obj(m.store())
            for index, node in enumerate(cls.node.bases):
                written = node.target if isinstance(node, f.Index) else node
                record.store.vars[str(index)] = options(m.eval(written, cls.scope))[0]
            # A library base reads the settings in an inner class, such as a factory's model.
            inner = (node for node in cls.node.body if isinstance(node, f.Class) and not cls.scope.unit.is_product)
            for setting in (each for node in inner for each in node.body if isinstance(each, f.Assign)):
                m.eval(setting, m.scope(cls.scope))
            return record

        cls.members[_BASES] = m.summarise(evaluate, cls.scope.unit.is_product)
    summary = cls.members[_BASES]
    found = m.include(summary) if isinstance(summary, Summary) else None
    return list(found.store.held.values()) if isinstance(found, Obj) else []


def lineage(m: Machine, cls: ClassValue) -> list[Value]:
    """The class and all its bases, in the order in which members are looked up."""
    if not cls.lineage:
        cls.lineage.append(cls)
        order: dict[object, Value] = {}
        for base in bases(m, cls):
            for ancestor in lineage(m, base) if isinstance(base, ClassValue) else [base]:
                key = ancestor.node if isinstance(ancestor, ClassValue) else ancestor
                order.pop(key, None)
                order[key] = ancestor
        order.pop(cls.node, None)
        cls.lineage.extend(order.values())
    return cls.lineage


def own_classes(m: Machine, cls: ClassValue) -> list[ClassValue]:
    return [each for each in lineage(m, cls) if isinstance(each, ClassValue)]


def statements(body: list[f.Node]) -> Iterator[f.Node]:
    for node in body:
        yield node
        for block in inner_blocks(node):
            yield from statements(block)


def _declarations(cls: ClassValue) -> dict[str, list[f.Node]]:
    """What the class's body declares under each name, and under the empty name all of it."""
    known = cls.scope.unit.class_bodies
    if cls.node not in known:
        found = known[cls.node] = {}
        for node in statements(cls.node.body):
            named = node.name if isinstance(node, f.Function | f.Class) else None
            if name := spelling(node.target if isinstance(node, f.Assign) else named or node):
                found.setdefault(name, []).append(node)
                found.setdefault("", []).append(node)
    return known[cls.node]


def fields(m: Machine, cls: ClassValue) -> list[str]:
    declared = (node for each in reversed(own_classes(m, cls)) for node in each.node.body)
    return [node.target.id for node in declared if isinstance(node, f.Assign) and isinstance(node.target, f.Name)]


def methods(m: Machine, cls: ClassValue, name: str = "") -> Iterator[Closure]:
    """The class's own methods, or those with one name, also where they are written outside it."""
    for node in _declarations(cls).get(name, ()):
        if type(node) is f.Function:
            yield Closure(node, cls.scope, cls)
    home = cls.scope.unit
    if cls.scope.parent is not None:
        return
    needle = (name or cls.name).encode()
    others = (path for path in home.module.files if path != home.path and needle in m.project.source(path).data)
    for unit in (home, *map(m.unit, others)):
        for its_name, node in unit.methods.get(cls.name, {}).items():
            if name in ("", its_name):
                yield Closure(node, unit.scope, cls)


def has_instances(m: Machine, cls: ClassValue) -> bool:
    """Whether a value of a test-side type is worth an object: a plain type only is if it has methods."""
    return cls.node.kind == "class" or (cls.node.kind == "enum" and any(methods(m, cls)))


def own_member(m: Machine, cls: ClassValue, name: str) -> Value | None:
    written = cls.store.get(name)
    if written is not None:
        return written
    if name not in cls.members:
        cls.members[name] = None
        cls.members[name] = _declared_member(m, cls, name)
    found = cls.members[name]
    return m.include(found) if isinstance(found, Summary) else found


def _declared_member(m: Machine, cls: ClassValue, name: str) -> Summary | Closure | None:
    found = list(methods(m, cls, name))
    if found:
        getters = [each for each in found if each.node.role == "property"]
        method = getters[0] if getters else next((each for each in reversed(found) if each.node.body), found[-1])
        if cls.symbol is not None and method.scope.unit.is_product:
            method.symbol = cls.symbol.child(name, "function")._replace(path=method.scope.unit.path)
        return method
    for node in reversed(_declarations(cls).get(name, ())):
        if isinstance(node, f.Class):
            return Summary(_as_member(cls, name, ClassValue(node, cls.scope)))
        if isinstance(node, f.Assign):
            return _field(m, cls, name, node)
    return None


def _field(m: Machine, cls: ClassValue, name: str, node: f.Assign) -> Summary:
    def evaluate() -> Value:
        bound = outlines.bound_by(m, node, cls.scope, {})
        return _as_member(cls, name, bound.store.vars.get(name, UNKNOWN) if isinstance(bound, Obj) else UNKNOWN)

    return m.summarise(evaluate, cls.scope.unit.is_product)


def _as_member(cls: ClassValue, name: str, value: Value) -> Value:
    if cls.symbol is None:
        return value
    return outlines.named(value, cls.symbol.child(name, "variable"), cls.scope.unit)


def lookup(m: Machine, cls: ClassValue, name: str, after: ClassValue | None = None) -> Value | None:
    """A member of the class or its bases; with `after`, only of those that follow that class."""
    line = own_classes(m, cls)
    if after is not None:
        line = line[next((index + 1 for index, each in enumerate(line) if each.node is after.node), 1) :]
    for each in line:
        if (found := own_member(m, each, name)) is not None:
            return found
    return None


def foreign_base(m: Machine, cls: ClassValue) -> Opaque | None:
    """The library class that supplies what the first-party classes do not, preferring a test base."""
    found = [each for each in lineage(m, cls) if isinstance(each, Opaque)]
    known = (each for each in found if "suite-base" in cls.scope.unit.idioms.kinds(each.name))
    return next(known, found[0] if found else None)
