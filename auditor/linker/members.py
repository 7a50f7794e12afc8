"""Reading and writing members, and noticing when they are the product's private ones."""

from __future__ import annotations

from typing import TYPE_CHECKING

from auditor.languages.base import ROOT
from auditor.linker import classes, entering, modules, outlines, privacy
from auditor.linker.library import builtins, mocks, outside
from auditor.linker.operations import deep_tags, join, options, tagged, unknown
from auditor.linker.sites import note_use
from auditor.linker.units import Unit
from auditor.linker.values import (
    UNKNOWN,
    ClassValue,
    Closure,
    Lit,
    Many,
    Mod,
    Obj,
    Opaque,
    Scope,
    Seq,
    Store,
    Value,
    place,
)
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import ACTED, NO_TAGS, has

if TYPE_CHECKING:
    from auditor.linker.machine import Machine

BASE = "<base>"
"""The field in which an instance keeps what it passed to a library base class."""

AFTER = "<after>"
"""The field of a `super` proxy that holds the class after which lookups start."""


def read(m: Machine, value: Value, name: str, node: f.Node, scope: Scope) -> Value:
    """A member, as test code reads it."""
    unit = scope.unit
    found = find(m, value, name, unit)
    if m.run.quiet:
        return found
    if type(value) is Mod and (site := value.site) is not None:
        if type(found) is Mod:
            site = modules.site_for(m, site, name, found.module)
            value, found = Mod(value.module, site, value.unit), found.twin()
            found.site = site
        note_use(m, site, node, unit, None if type(found) is Mod else found)
    privacy.touch(m, value, name, node, unit)
    return found


def find(m: Machine, value: Value, name: str, unit: Unit) -> Value:
    if type(value) is Opaque:
        return _of_opaque(m, value, name, unit)
    if type(value) is Obj:
        return tagged(_of_object(m, value, name, unit), value.tags)
    if type(value) is Mod:
        if unit.language.path_names.get(name) == "file" and value.module.files:
            return Lit(f"{ROOT}/{value.module.files[0]}")
        if name in unit.idioms.words("module-name"):
            return Lit(value.module.name)
        found = modules.member(m, value, name)
        return found if found is not None else modules.absent(m, value, name)
    if type(value) is ClassValue:
        return tagged(_of_class(m, value, name, unit), value.tags)
    if type(value) is Many:
        return join(find(m, each, name, unit) for each in _present(value))
    if type(value) is Lit:
        return builtins.attribute(value, name, unit)
    if type(value) is Seq:
        index = int(name) if name.isdecimal() and value.exact else len(value.items)
        return value.items[index] if index < len(value.items) else Opaque(f"<list>.{name}", value.tags)
    if type(value) is Closure and value.symbol is not None:
        result = Opaque(f"?.{name}", value.tags, "product")
        result.symbol = value.symbol.child(name, "variable")
        return result
    return Opaque(f"?.{name}", value.tags)


def _of_opaque(m: Machine, value: Opaque, name: str, unit: Unit) -> Value:
    if value.origin == "product":
        if isinstance(value.inner, Obj) and (field := value.inner.store.get(name)) is not None:
            own = outlines.named(field, value.symbol.child(name, "variable"), unit) if value.symbol else field
            return tagged(own, value.tags)
        if value.type is not None and (found := classes.lookup(m, value.type, name)) is not None:
            return tagged(_on_instance(m, found, value), value.tags)
    if (field := m.globals.get(name)) and "globals" in unit.idioms.kinds(value.name):
        return field
    if value.origin == "library" and isinstance(value.inner, Obj) and (field := value.inner.store.get(name)):
        return field
    full = f"{value.name}.{name}" if value.name else name
    result = Opaque(unit.idioms.aliases.get(full, full), value.tags, value.origin, value.link)
    if value.symbol is not None:
        result.symbol = value.symbol.child(name, value.symbol.kind if value.symbol.kind != "class" else "variable")
    kinds = unit.idioms.kinds(result.name)
    if "client" in kinds and not m.run.quiet:
        result.tags |= m.boundaries.client_tags(unit)
    return Lit(ROOT) if "root-folder" in kinds else result


def _on_instance(m: Machine, found: Value, receiver: Value) -> Value:
    """A class's member as seen from an instance: methods are bound and properties are read."""
    if type(found) is not Closure:
        if found.symbol is None or found.symbol.kind in ("class", "exception"):
            return found
        field = Opaque(f"?.{found.symbol.name}", origin="product")
        field.type = found.type if isinstance(found, Opaque) else None
        if found.symbol.kind != "constant":
            return field
        # Unless it is spelt as a constant, the class's value is only a default.
        return found if found.symbol.name.rpartition(".")[2].isupper() else join([found, field])
    method = found.twin()
    method.receiver = receiver
    if method.node.role != "property":
        return method
    if method.symbol is None:
        return entering.enter(m, method, [], label=spelling(method.node.name or method.node))
    result = Opaque(f"?.{method.symbol.name}", origin="product")
    result.type = outlines.returned_type(m, method)
    return result


def _of_object(m: Machine, value: Obj, name: str, unit: Unit, outer: tuple[Store, ...] = ()) -> Value:
    """`outer` are the objects that this one is embedded in, which it may embed in turn."""
    fields, cls = value.store, value.cls
    after = fields.get(AFTER)
    if isinstance(after, ClassValue) and isinstance(instance := fields.get(BASE), Obj) and instance.cls:
        found = classes.lookup(m, instance.cls, name, after)
        return _on_instance(m, found, instance) if found else _inherited(m, instance, instance.cls, name, unit)
    found = fields.get(name)
    if type(found) is Closure and found.node.receiver and found.receiver is None and found.cls is None:
        return _on_instance(m, found, value)
    if found is not None:
        return _labelled(found, name, unit)
    if cls is None:
        return Opaque(f"<record>.{name}", (fields.get(BASE) or UNKNOWN).tags)
    if name in unit.idioms.words("own-class"):
        return cls
    found = m.suite_fields.get(name) or classes.own_member(m, cls, name)
    if type(found) is Obj and found.cls and any(spelling(base) == name for base in cls.node.bases):
        return Obj(value.store, found.cls)  # An embedded struct shares its fields with the outer one.
    if found is None:
        for base in cls.node.bases:
            if (embedded := fields.get(spelling(base))) is not None:
                return _of_embedded(m, embedded, name, unit, (*outer, fields))
        found = classes.lookup(m, cls, name)
    if found is None:
        return _inherited(m, value, cls, name, unit)
    if type(found) is Closure and found.cls is None and found.symbol is None:
        # A function kept in a field: an arrow sees the instance under the name that the methods use.
        own = next((each.node.receiver for each in classes.methods(m, cls) if each.node.receiver), None)
        found = Closure(found.node, m.scope(found.scope))
        found.scope.vars[own or f.DISCARD] = value
    return _labelled(_on_instance(m, found, value), name, unit)


def _of_embedded(m: Machine, embedded: Value, name: str, unit: Unit, outer: tuple[Store, ...]) -> Value:
    if type(embedded) is Many:
        return join(_of_embedded(m, each, name, unit, outer) for each in _present(embedded))
    if type(embedded) is not Obj:
        return find(m, embedded, name, unit)
    found = Opaque(f"?.{name}") if embedded.store in outer else _of_object(m, embedded, name, unit, outer)
    return tagged(found, embedded.tags)


def _present(value: Many) -> list[Value]:
    return [each for each in value.options if not (type(each) is Lit and each.value is None)]


def _labelled(value: Value, name: str, unit: Unit) -> Value:
    """A field such as `returncode` says what an otherwise unknown value is."""
    if type(value) is Opaque and value.name == "?":
        return Opaque(f"?.{name}", value.tags, value.origin)
    return value


def _inherited(m: Machine, value: Obj, cls: ClassValue, name: str, unit: Unit) -> Value:
    passed = value.store.get(BASE)
    tags = passed.tags if passed else NO_TAGS
    base = classes.foreign_base(m, cls)
    if base is None:
        return Opaque(f"?.{name}", tags)
    if base.name.endswith(f".{name}"):
        return Opaque(base.name + "()", tags, base.origin)
    return _of_opaque(m, Opaque(base.name + "()", tags, base.origin), name, unit)


def _of_class(m: Machine, cls: ClassValue, name: str, unit: Unit) -> Value:
    if name in unit.idioms.words("prototype"):
        return cls
    found = classes.lookup(m, cls, name)
    if type(found) is Closure and found.node.static:
        return _on_instance(m, found, cls)
    if found is not None:
        return found
    if cls.symbol is not None:
        result = Opaque(f"?.{cls.name}.{name}", origin="product")
        result.symbol = cls.symbol.child(name, cls.symbol.kind if cls.symbol.kind != "class" else "variable")
        return result
    classes.bases(m, cls)
    base = classes.foreign_base(m, cls)
    # What no class spells out may be put there by a base that the product supplies, as a model's manager is.
    tags = ACTED if any(each.symbol for each in classes.own_classes(m, cls)) else NO_TAGS
    return Opaque(f"{base.name}().{name}", tags, base.origin) if base else Opaque(f"?.{name}", tags)


def write(m: Machine, owner: Value, name: str, value: Value, node: f.Node, scope: Scope) -> bool:
    """Assign to a member. False if the owner has no fields in which to keep the value."""
    kept = False
    for each in options(owner):
        privacy.touch(m, each, name, node, scope.unit)
        if isinstance(each, Obj) or (isinstance(each, ClassValue) and each.symbol is None):
            old = each.store.get(name) if isinstance(owner, Many) else None
            m.write(each.store, name, join([old, value]) if old else value)
            kept = True
        elif isinstance(each, Opaque) and "own-suite" in scope.unit.idioms.kinds(each.name):
            m.write(m.suite_fields, name, value)
            kept = True
        elif isinstance(each, Mod) and (home := modules.declaring(m, each.module.files, name)) and not home.is_product:
            m.write(home.scope, name, value)
            kept = True
        else:
            mocks.assigned(m, each, name, value, node, scope)
            if (
                isinstance(each, Opaque)
                and "globals" in scope.unit.idioms.kinds(each.name)
                and not scope.unit.idioms.kinds(name)  # `expect` and `fetch` keep their meaning, whoever supplies them.
                and not has(value.tags, "mock")
            ):
                m.write(m.globals, name, value)
            outside.amended(m, each, name, value, place(node, scope))
    return kept


def index(m: Machine, value: Value, key: Value, node: f.Node, scope: Scope) -> Value:
    """`value[key]`."""
    return join(_index(m, each, one, node, scope) for each in options(value) for one in options(key)[:8])


def _index(m: Machine, value: Value, key: Value, node: f.Node, scope: Scope) -> Value:
    known = key.value if type(key) is Lit else None
    if isinstance(value, Opaque) and isinstance(value.inner, Seq | Obj) and value.symbol:
        inner = _index(m, value.inner, key, node, scope)
        return inner if isinstance(inner, Lit) else Opaque(value.name + "[]", value.tags, "product")
    if isinstance(known, str) and "member-index" in scope.unit.idioms.kinds("[]") and not isinstance(value, Seq):
        return read(m, value, known, node, scope)
    if isinstance(value, Seq):
        if value.exact and type(known) is int and -len(value.items) <= known < len(value.items):
            return value.items[known]
        return (
            value if isinstance(node, f.Index) and _is_slice(node.key) else join(value.items or [unknown(value.tags)])
        )
    if isinstance(value, Obj):
        found = value.store.get(str(known))
        if found is None and known is None and value.cls is None:
            return join([*value.store.vars.values(), unknown(value.tags)])
        return tagged(found, value.tags) if found is not None else unknown(deep_tags([value]))
    if isinstance(value, ClassValue | Closure):
        return value
    tags = value.tags | m.boundaries.via_tags(known) if isinstance(known, str) else value.tags
    if isinstance(value, Opaque):
        return Opaque(f"{value.name}[].{known}" if isinstance(known, str) else value.name + "[]", tags, value.origin)
    return unknown(tags)


def _is_slice(key: f.Node) -> bool:
    return isinstance(key, f.Op) and key.operator in ("other", "slice")
