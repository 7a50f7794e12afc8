"""Classes: their bases and their members."""

from __future__ import annotations

from functools import partial

from auditor.index.names import Space
from auditor.index.units import Unit
from auditor.linker.interp import names, outlines
from auditor.linker.interp.events import Summary
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.operations import options
from auditor.linker.interp.values import UNKNOWN, ClassValue, Closure, Lit, Mod, Obj, Opaque, Seq, Value
from auditor.model import facts as f
from auditor.model.nodes import spelling, statements_in

_BASES = "<bases>"


def bases(m: Machine, cls: ClassValue) -> list[Value]:
    """The direct bases. Using the class uses their imports."""
    if _BASES not in cls.members:
        cls.members[_BASES] = None
        cls.members[_BASES] = m.summarise(partial(_evaluate_bases, m, cls), cls.scope.unit.is_product)
    summary = cls.members[_BASES]
    found = m.include(summary) if isinstance(summary, Summary) else None
    return found.items if isinstance(found, Seq) else []


def _evaluate_bases(m: Machine, cls: ClassValue) -> Value:
    written = [node.target if isinstance(node, f.Index) else node for node in cls.node.bases]
    found = Seq([options(m.eval(node, cls.scope))[0] for node in written])
    if not cls.scope.unit.is_product:
        # A library base reads the settings in an inner class, such as a factory's model.
        inner_bodies = [node.body for node in cls.node.body if isinstance(node, f.Class)]
        for setting in [node for body in inner_bodies for node in body if isinstance(node, f.Assign)]:
            m.eval(setting, m.scope(cls.scope))
    return found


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
    """The first-party part of the lineage."""
    return [ancestor for ancestor in lineage(m, cls) if isinstance(ancestor, ClassValue)]


def _declarations(cls: ClassValue) -> dict[str, list[f.Node]]:
    """What the class's body declares under each name, and under the empty name all of it."""
    known = cls.scope.memo.class_bodies
    if cls.node not in known:
        found: dict[str, list[f.Node]] = {}
        for node in statements_in(cls.node.body):
            named = node.name if isinstance(node, f.Function | f.Class) else None
            if name := spelling(node.target if isinstance(node, f.Assign) else named or node):
                found.setdefault(name, []).append(node)
                found.setdefault("", []).append(node)
        known[cls.node] = found
    return known[cls.node]


def fields(m: Machine, cls: ClassValue) -> list[str]:
    declared = [node for ancestor in reversed(own_classes(m, cls)) for node in ancestor.node.body]
    return [node.target.id for node in declared if isinstance(node, f.Assign) and isinstance(node.target, f.Name)]


def methods(m: Machine, cls: ClassValue, name: str = "") -> list[Closure]:
    """The class's own methods, or those with one name, also where they are written outside it."""
    found = [Closure(node, cls.scope, cls) for node in _declarations(cls).get(name, ()) if type(node) is f.Function]
    if cls.scope.parent is not None:
        return found
    home = cls.scope.unit
    files = home.module.files
    others = [path for path in m.index.mentioning(files, cls.name) if path != home.path] if len(files) > 1 else []
    if name and others:
        others = sorted(set(others).intersection(m.index.mentioning(files, name)))
    for unit in (home, *map(m.index.unit, others)):
        for its_name, node in unit.methods.get(cls.name, {}).items():
            if name in ("", its_name):
                found.append(Closure(node, m.top(unit), cls))
    return found


def has_instances(m: Machine, cls: ClassValue) -> bool:
    """Whether a value of a test-side type is worth an object: a plain type only is if it has methods."""
    return cls.node.kind == "class" or (cls.node.kind == "enum" and bool(methods(m, cls)))


def own_member(m: Machine, cls: ClassValue, name: str) -> Value | None:
    written = cls.store.vars.get(name)
    if written is not None:
        return written
    if name not in cls.members:
        cls.members[name] = None
        cls.members[name] = _declared_member(m, cls, name)
    found = cls.members[name]
    return m.include(found) if isinstance(found, Summary) else found


def _declared_member(m: Machine, cls: ClassValue, name: str) -> Summary | Closure | None:
    found = methods(m, cls, name)
    if found:
        getters = [method for method in found if method.node.role == "property"]
        method = getters[0] if getters else ([method for method in found if method.node.body] or found)[-1]
        if cls.symbol is not None and method.scope.unit.is_product:
            method.symbol = cls.symbol.child(name, "function")._replace(path=method.scope.unit.path)
        return method
    for node in reversed(_declarations(cls).get(name, [])):
        if isinstance(node, f.Class):
            return Summary(_as_member(cls, name, ClassValue(node, cls.scope)))
        if isinstance(node, f.Assign):
            return m.summarise(partial(_field, m, cls, name, node), cls.scope.unit.is_product)
    return None


def _field(m: Machine, cls: ClassValue, name: str, node: f.Assign) -> Value:
    bound = outlines.bound_by(m, node, cls.scope, {})
    return _as_member(cls, name, bound.store.vars.get(name, UNKNOWN) if isinstance(bound, Obj) else UNKNOWN)


def _as_member(cls: ClassValue, name: str, value: Value) -> Value:
    if cls.symbol is None:
        return value
    # A constant is the class's own, wherever its value comes from.
    return outlines.named(value, cls.symbol.child(name, "variable"), cls.scope.unit, is_alias=not name.isupper())


def lookup(m: Machine, cls: ClassValue, name: str, after: ClassValue | None = None) -> Value | None:
    """A member of the class or its bases; with `after`, only of those that follow that class."""
    line = own_classes(m, cls)
    if after is not None:
        nodes = [ancestor.node for ancestor in line]
        line = line[nodes.index(after.node) + 1 if after.node in nodes else 1 :]
    for ancestor in line:
        if (found := own_member(m, ancestor, name)) is not None:
            return found
    return None


def model_of(m: Machine, cls: ClassValue) -> ClassValue | None:
    """The product class of which a library's factory builds instances."""
    base, idioms = foreign_base(m, cls), cls.scope.unit.idioms
    if base is None or "factory-base" not in idioms.kinds(base.name):
        return None
    for ancestor in own_classes(m, cls):
        for owner in (ancestor.node, *[node for node in ancestor.node.body if isinstance(node, f.Class)]):
            for node in owner.body:
                if isinstance(node, f.Assign) and node.value and spelling(node.target) in idioms.words("model-setting"):
                    model = m.quietly(partial(m.eval, node.value, ancestor.scope))
                    if isinstance(model, Lit):
                        model = m.quietly(partial(_labelled, m, str(model.value), ancestor.scope.unit))
                    return model if isinstance(model, ClassValue) and model.symbol else None
    return None


def _labelled(m: Machine, label: str, unit: Unit) -> Value:
    """The class that a framework knows as `package.Class`, though it is in a module of that package."""
    package, _, name = label.rpartition(".")
    modules = [unit.resolve(f"{package}.{word}").module for word in unit.idioms.words("model-module")]
    return next(filter(None, [names.member(m, Mod(Space(module)), name) for module in modules if module]), UNKNOWN)


def foreign_base(m: Machine, cls: ClassValue) -> Opaque | None:
    """The library class that supplies what the first-party classes do not, preferring a test base."""
    found = [ancestor for ancestor in lineage(m, cls) if isinstance(ancestor, Opaque)]
    for base in found:
        if "suite-base" in cls.scope.unit.idioms.kinds(base.name):
            return base
    return found[0] if found else None
