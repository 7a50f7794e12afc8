"""Reading and writing members and items."""

from __future__ import annotations

from auditor.index.units import Unit
from auditor.languages.base import ROOT
from auditor.linker.interp import classes, entering, names, outlines, privacy
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.operations import deep_tags, is_none, join, options, tagged, unknown
from auditor.linker.interp.values import (
    AFTER,
    BASE,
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
)
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import ACTED, NO_TAGS, has


def read(m: Machine, value: Value, name: str, node: f.Node, scope: Scope) -> Value:
    """A member, as test code reads it."""
    unit = scope.unit
    if type(value) is Opaque:
        found = _of_opaque(m, value, name, unit)
        if value.type is None and not unit.language.looks_private(name):
            return found
    else:
        found = find(m, value, name, unit)
    if m.run.quiet or type(value) is Lit or type(value) is Seq or (type(value) is Obj and value.cls is None):
        return found
    if type(value) is Mod and (site := value.site) is not None:
        if type(found) is Mod:
            site = names.site_for(m, site, name, found.space.module)
            value, found = Mod(value.space, site), tagged(Mod(found.space, site), found.tags)
        m.note_use(site, node, unit, None if type(found) is Mod else found)
    privacy.touch(m, value, name, node, unit)
    return found


def find(m: Machine, value: Value, name: str, unit: Unit) -> Value:
    """A member, with no note that it was touched."""
    if type(value) is Opaque:
        return _of_opaque(m, value, name, unit)
    if type(value) is Obj:
        found = _of_object(m, value, name, unit)
        return tagged(found, value.tags) if value.tags else found
    if type(value) is Mod:
        return _of_module(m, value, name, unit)
    if type(value) is ClassValue:
        return tagged(_of_class(m, value, name, unit), value.tags)
    if type(value) is Many:
        return join([find(m, option, name, unit) for option in _present(value)])
    if type(value) is Lit:
        return m.library.text_member(value, name, unit)
    if type(value) is Seq:
        position = int(name) if name.isdecimal() and value.exact else len(value.items)
        return value.items[position] if position < len(value.items) else Opaque(f"<list>.{name}", value.tags)
    if type(value) is Closure and value.symbol is not None:
        result = Opaque(f"?.{name}", value.tags, "product")
        result.symbol = value.symbol.child(name, "variable")
        return result
    return Opaque(f"?.{name}", value.tags)


def _of_module(m: Machine, module: Mod, name: str, unit: Unit) -> Value:
    if unit.language.path_names.get(name) == "file" and module.files:
        return Lit(f"{ROOT}/{module.files[0]}")
    if name in unit.idioms.words("module-name"):
        return Lit(module.space.module.name)
    return names.member(m, module, name) or names.absent(m, module, name)


def _of_opaque(m: Machine, value: Opaque, name: str, unit: Unit) -> Value:
    field = value.inner.store.vars.get(name) if type(value.inner) is Obj else None
    if value.origin == "product":
        if field is not None:
            own = outlines.named(field, value.symbol.child(name, "variable"), unit) if value.symbol else field
            return tagged(own, value.tags)
        if value.type is not None and (found := classes.lookup(m, value.type, name)) is not None:
            return tagged(_on_instance(m, found, value), value.tags)
    if name in m.globals.vars and "globals" in unit.idioms.kinds(value.name):
        return m.globals.vars[name]
    if value.origin == "library" and field is not None:
        return field
    full, kinds = unit.idioms.member(value.name, name)
    result = Opaque(full, value.tags, value.origin, value.call)
    if value.symbol is not None:
        result.symbol = value.symbol.child(name, value.symbol.kind if value.symbol.kind != "class" else "variable")
    if "client" in kinds and "assembles" not in kinds and not m.run.quiet:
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
    method = found.bound_to(receiver)
    if method.node.role != "property":
        return method
    if method.symbol is None:
        return entering.enter(m, method, [], label=method.name)
    result = Opaque(f"?.{method.symbol.name}", origin="product")
    result.type = outlines.returned_type(m, method)
    return result


def _of_object(m: Machine, value: Obj, name: str, unit: Unit, outer: tuple[Store, ...] = ()) -> Value:
    """`outer` are the objects that this one is embedded in, which it may embed in turn."""
    fields, cls = value.store.vars, value.cls
    after = fields.get(AFTER)
    if type(after) is ClassValue and isinstance(instance := fields.get(BASE), Obj) and instance.cls:
        found = classes.lookup(m, instance.cls, name, after)
        return _on_instance(m, found, instance) if found else _inherited(m, instance, instance.cls, name, unit)
    found = fields.get(name)
    if type(found) is Closure and found.node.receiver and found.receiver is None and found.cls is None:
        return _on_instance(m, found, value)
    if found is not None:
        return _labelled(found, name)
    if cls is None:
        return Opaque(f"<record>.{name}", fields.get(BASE, UNKNOWN).tags)
    if name in unit.idioms.words("own-class"):
        return cls
    found = m.shared_fields.vars.get(name) or classes.own_member(m, cls, name)
    if type(found) is Obj and found.cls and any(spelling(base) == name for base in cls.node.bases):
        return Obj(value.store, found.cls)  # An embedded struct shares its fields with the outer one.
    if found is None:
        for base in cls.node.bases:
            if (embedded := fields.get(spelling(base))) is not None:
                return _of_embedded(m, embedded, name, unit, (*outer, value.store))
        found = classes.lookup(m, cls, name)
    if found is None:
        return _inherited(m, value, cls, name, unit)
    if type(found) is Closure and found.cls is None and found.symbol is None:
        # A function kept in a field sees the instance under the name that the methods use.
        receivers = [method.node.receiver for method in classes.methods(m, cls) if method.node.receiver]
        found = Closure(found.node, m.scope(found.scope))
        found.scope.vars[receivers[0] if receivers else f.DISCARD] = value
    return _labelled(_on_instance(m, found, value), name)


def _of_embedded(m: Machine, embedded: Value, name: str, unit: Unit, outer: tuple[Store, ...]) -> Value:
    if type(embedded) is Many:
        return join([_of_embedded(m, option, name, unit, outer) for option in _present(embedded)])
    if type(embedded) is not Obj:
        return find(m, embedded, name, unit)
    found = Opaque(f"?.{name}") if embedded.store in outer else _of_object(m, embedded, name, unit, outer)
    return tagged(found, embedded.tags)


def _present(value: Many) -> list[Value]:
    return [option for option in value.options if not is_none(option)]


def _labelled(value: Value, name: str) -> Value:
    """A field's name says what an otherwise unknown value is."""
    if type(value) is Opaque and value.name == "?":
        return Opaque(f"?.{name}", value.tags, value.origin)
    return value


def _inherited(m: Machine, value: Obj, cls: ClassValue, name: str, unit: Unit) -> Value:
    tags = value.store.vars.get(BASE, UNKNOWN).tags
    base = classes.foreign_base(m, cls)
    if base is None:
        return Opaque(f"?.{name}", tags)
    instance = Opaque(base.name + "()", tags, base.origin)
    return instance if base.name.endswith(f".{name}") else _of_opaque(m, instance, name, unit)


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
    tags = ACTED if any(ancestor.symbol for ancestor in classes.own_classes(m, cls)) else NO_TAGS
    return Opaque(f"{base.name}().{name}", tags, base.origin) if base else Opaque(f"?.{name}", tags)


def write(m: Machine, owner: Value, name: str, value: Value, node: f.Node, scope: Scope) -> bool:
    """Assign to a member. False if the owner has no fields in which to keep the value."""
    is_kept, idioms = False, scope.unit.idioms
    for option in options(owner):
        privacy.touch(m, option, name, node, scope.unit)
        store = _fields_of(m, option, name, scope.unit)
        if store is not None:
            is_one_of_several = isinstance(owner, Many) and isinstance(option, Obj | ClassValue)
            old = store.vars.get(name) if is_one_of_several else None
            m.write(store, name, join([old, value]) if old else value)
            is_kept = True
            continue
        m.library.assigned(option, name, value, node, scope)
        is_global = isinstance(option, Opaque) and "globals" in idioms.kinds(option.name)
        # A name that the idioms know keeps its meaning, whoever supplies it.
        if is_global and not idioms.kinds(name) and not has(value.tags, "mock"):
            m.write(m.globals, name, value)
    return is_kept


def _fields_of(m: Machine, owner: Value, name: str, unit: Unit) -> Store | None:
    """Where the tests' own objects, classes and modules keep a member."""
    if isinstance(owner, Obj) or (isinstance(owner, ClassValue) and owner.symbol is None):
        return owner.store
    if isinstance(owner, Opaque) and "own-suite" in unit.idioms.kinds(owner.name):
        return m.shared_fields
    home = m.index.declaring(owner.files, name) if isinstance(owner, Mod) else None
    return m.top(home) if home and not home.is_product else None


def item(m: Machine, value: Value, key: Value, node: f.Node, scope: Scope) -> Value:
    """`value[key]`."""
    return join([_item(m, owner, one, node, scope) for owner in options(value) for one in keys_for(m, owner, key)])


def keys_for(m: Machine, owner: Value, key: Value) -> list[Value]:
    """The alternatives of a key, less those that a module lacks if it has others: a loop pairs each with its own."""
    keys = options(key)
    if type(owner) is not Mod or len(keys) < 2:
        return keys
    return [one for one in keys if type(one) is not Lit or names.member(m, owner, str(one.value))] or keys


def _item(m: Machine, value: Value, key: Value, node: f.Node, scope: Scope) -> Value:
    known = key.value if type(key) is Lit else None
    if isinstance(value, Opaque) and isinstance(value.inner, Seq | Obj) and value.symbol:
        inner = _item(m, value.inner, key, node, scope)
        return inner if isinstance(inner, Lit) else Opaque(value.name + "[]", value.tags, "product")
    if isinstance(value, Seq):
        if value.exact and type(known) is int and -len(value.items) <= known < len(value.items):
            return value.items[known]
        return value if is_slice(node) else join(value.items or [unknown(value.tags)])
    if isinstance(known, str) and "member-index" in scope.unit.idioms.kinds("[]"):
        return read(m, value, known, node, scope)
    if isinstance(value, Obj):
        found = value.store.vars.get(str(known))
        if found is None and known is None and value.cls is None:
            return join([*value.store.vars.values(), unknown(value.tags)])
        return tagged(found, value.tags) if found is not None else unknown(deep_tags([value]))
    if isinstance(value, ClassValue | Closure):
        return value
    tags = value.tags | m.boundaries.via_tags(known) if isinstance(known, str) else value.tags
    if isinstance(value, Opaque):
        return Opaque(f"{value.name}[].{known}" if isinstance(known, str) else value.name + "[]", tags, value.origin)
    return unknown(tags)


def is_slice(node: f.Node) -> bool:
    return isinstance(node, f.Index) and isinstance(node.key, f.Op) and node.key.operator in ("other", "slice")
