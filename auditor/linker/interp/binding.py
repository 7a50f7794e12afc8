"""Giving a value to a name, a member, an item or a pattern."""

from __future__ import annotations

from auditor.linker.interp import members, names, outlines, privacy
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.operations import (
    bounded,
    deep_tags,
    element,
    hinted,
    is_test_handle,
    join,
    tagged,
    unknown,
)
from auditor.linker.interp.texts import concatenate, text
from auditor.linker.interp.values import UNKNOWN, Lit, Many, Obj, Opaque, Scope, Seq, Value, union
from auditor.model import facts as f
from auditor.model.symbols import only


def bind(m: Machine, target: f.Node, value: Value, scope: Scope, declares: bool = True) -> None:
    if type(target) is f.Name:
        _bind_name(m, target, value, scope, declares)
    elif type(target) is f.Attr:
        _bind_member(m, target, value, scope)
    elif type(target) is f.Index:
        _bind_index(m, target, value, scope)
    elif type(target) is f.Items:
        for position, inner in enumerate(target.items):
            if isinstance(inner, f.Op) and inner.operator == "spread":
                bind(m, inner, value, scope, declares)
            elif type(value) is Many:
                parts = [_part(option, position, len(target.items)) for option in value.options]
                bind(m, inner, join(parts), scope, declares)
            else:
                bind(m, inner, _part(value, position, len(target.items)), scope, declares)
    elif type(target) is f.Record:
        if target.type is not None:
            outlines.type_named(m, target.type, scope)
        for key, inner in target.fields:
            name = str(key.value) if isinstance(key, f.Const) else None
            part = members.read(m, value, name, key, scope) if key and name else unknown(deep_tags([value]))
            bind(m, inner, value if key is None else part, scope, declares)
    elif isinstance(target, f.Assign):
        default = [m.eval(target.value, scope)] if target.value else []
        bind(m, target.target, join([value, *default]), scope, declares)
    elif isinstance(target, f.Op):
        for inner in target.operands:
            bind(m, inner, value, scope, declares)
    else:
        m.eval(target, scope)


def _part(value: Value, position: int, count: int) -> Value:
    if isinstance(value, Seq):
        exact = value.exact and position < len(value.items)
        return tagged(value.items[position], value.tags - union(value.items)) if exact else element(value)
    if isinstance(value, Opaque) and position:
        return Opaque(f"{value.name}[]", value.tags, value.origin, value.call)
    # A text that is too long to unpack is the first of several results, such as a path and an error.
    is_whole = not isinstance(value, Lit) or (isinstance(value.value, str) and len(value.value) > count)
    return value if position == 0 and is_whole else unknown(deep_tags([value]))


def holder_of(name: str, scope: Scope) -> Scope:
    """The nearest scope that has a name, or else the unit's."""
    while name not in scope.vars and scope.parent is not None:
        scope = scope.parent
    return scope


def _bind_name(m: Machine, target: f.Name, value: Value, scope: Scope, declares: bool) -> None:
    name = target.id
    if name == f.DISCARD:
        return
    if not declares:
        scope = holder_of(name, scope)
    if scope.parent is None:
        unit = scope.unit
        home = names.home_of(m, unit, name) or unit
        old = names.defined(m, home, name) if not declares else None
        if old is not None and home.is_product and not unit.is_product:
            if unit.language.looks_private(name):
                privacy.touch_name(m, old, target, unit)
            m.library.replaced(old, value, unit.at(target))
            return
        scope = m.top(home)
    else:
        old = scope.vars.get(name) if not declares else None
        if old is not None and old.symbol is not None and _is_dereferenced(m, target, scope):
            m.library.replaced(old, value, scope.unit.at(target))
            return
    if isinstance(old, Opaque) and old.type is not None:
        value = hinted(value, outlines.instance(m, old.type))
    m.write(scope, name, value)


def _is_dereferenced(m: Machine, target: f.Name, scope: Scope) -> bool:
    """Facts drop the `*` by which an assignment goes through a pointer."""
    return m.project.source(scope.unit.path).data[target.start - 1 : target.start] == b"*"


def _bind_member(m: Machine, target: f.Attr, value: Value, scope: Scope) -> None:
    owner = m.eval(target.target, scope)
    if text(owner) is not None:
        # Only a URL or a path has fields to set, and it is no longer the text that it was.
        pieces = [unknown(owner.tags), value] if (text(value) or "").startswith("/") else [owner, UNKNOWN]
        rebind(m, target.target, concatenate(pieces), scope)
    elif not members.write(m, owner, target.name, value, target, scope):
        absorb(m, target.target, owner, value, scope)


def _bind_index(m: Machine, target: f.Index, value: Value, scope: Scope) -> None:
    owner, key = m.eval(target.target, scope), m.eval(target.key, scope)
    name = key.value if isinstance(key, Lit) else None
    if isinstance(owner, Opaque) and m.library.assigned_item(owner, key, value, target, scope):
        return
    is_member = isinstance(name, str) and "member-index" in scope.unit.idioms.kinds("[]")
    if isinstance(owner, Obj) or is_member:
        members.write(m, owner, f"<{target.start}>" if name is None else str(name), value, target, scope)
    elif isinstance(owner, Seq):
        rebind(m, target.target, Seq(bounded([*owner.items, value]), exact=False), scope)
    else:
        absorb(m, target.target, owner, value, scope)


def absorb(m: Machine, node: f.Node, owner: Value, given: Value, scope: Scope) -> None:
    """A library object that is given something derived from an entrypoint is derived from it too."""
    tags = only(deep_tags([given]), "entry", "double") - owner.tags
    is_built = isinstance(owner, Opaque) and owner.name.endswith(")") and owner.symbol is None
    if tags and is_built and not is_test_handle(owner, scope.unit):
        rebind(m, node, tagged(owner, tags), scope)


def rebind(m: Machine, node: f.Node, value: Value, scope: Scope) -> None:
    """Put a changed value back in the variable or field that it came from."""
    if isinstance(node, f.Name):
        holder = holder_of(node.id, scope)
        if holder.parent is not None:
            m.write(holder, node.id, value)
        elif (home := names.home_of(m, scope.unit, node.id)) and not home.is_product and home.declares(node.id):
            m.write(m.top(home), node.id, value)
    elif isinstance(node, f.Attr) and isinstance(node.target, f.Name):
        owner = m.eval(node.target, scope)
        if isinstance(owner, Obj):
            m.write(owner.store, node.name, value)
