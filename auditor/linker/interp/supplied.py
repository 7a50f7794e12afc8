"""Methods that a library under test gives to types that are not its own, through a trait or a macro."""

from __future__ import annotations

from functools import partial

from auditor.index.exports import exported_names, unit_of
from auditor.index.units import Unit
from auditor.linker.interp import classes, names, using
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.operations import options, tagged
from auditor.linker.interp.values import ClassValue, Closure, Mod, Obj, Opaque, Scope, Seq, Value
from auditor.model import facts as f
from auditor.model.symbols import has


def method(m: Machine, owner: Value, node: f.Attr, member: Opaque, scope: Scope) -> Value:
    """What a call of `member` calls, when neither its owner's type nor the tests define it."""
    if m.run.quiet or not m.boundaries.has_library or has(owner.tags, "entry", "mock", "double"):
        return member
    found = _derived(m, owner, node.name) or _of_trait(m, owner, node.name, scope)
    return using.use(m, tagged(found, owner.tags), node, scope) if found else member


def _is_export(m: Machine, value: Value) -> bool:
    return value.symbol is not None and m.boundaries.is_library_export(value.symbol)


def _derived(m: Machine, owner: Value, name: str) -> Value | None:
    cls = owner.cls if isinstance(owner, Obj) else owner
    if not isinstance(cls, ClassValue) or cls.symbol is not None:
        return None
    return _generated(m, cls.node.derives, cls.scope, name)


def rewritten(m: Machine, function: Closure, node: f.Node, scope: Scope) -> Value | None:
    """What an exported macro has made of a test-side function that it stands on."""
    if not m.boundaries.has_library:
        return None
    found = _generated(m, function.node.rewriters, function.scope, function.name)
    return using.use(m, found, node, scope) if found else None


def _generated(m: Machine, macros: tuple[f.Node, ...], scope: Scope, name: str) -> Value | None:
    for written in macros:
        for derive in options(m.quietly(partial(m.eval, written, scope))):
            if derive.symbol is not None and _is_export(m, derive):
                generated = Opaque(f"?.{name}", origin="product")
                generated.symbol = derive.symbol.child(name, "function")
                return generated
    return None


def _of_trait(m: Machine, owner: Value, name: str, scope: Scope) -> Value | None:
    """The receiver's type is seldom known, so a name that the standard library also has proves nothing."""
    for trait in _in_scope(m, scope):
        found = classes.own_member(m, trait, name) if isinstance(trait, ClassValue) else None
        if isinstance(found, Closure):
            if "standard-method" not in scope.unit.idioms.kinds(f"<std>.{name}"):
                return found.bound_to(owner)
            m.run.summary.acted = True
    return None


def _in_scope(m: Machine, scope: Scope) -> list[Value]:
    """The library's traits that the code has imported. Only their methods can be called there."""
    found: list[Value] = []
    while scope.parent is not None:
        if scope.sites:
            found += [value for value in scope.vars.values() if _is_trait(m, value)]
        scope = scope.parent
    for unit in scope.unit.outward():
        found += _traits_of(m, unit)
    return found


def _traits_of(m: Machine, unit: Unit) -> list[Value]:
    imported = m.once(m.top(unit), "traits", partial(_imported_by, m, unit), quiet=True).value
    return imported.items if isinstance(imported, Seq) else []


def _imported_by(m: Machine, unit: Unit) -> Value:
    values: list[Value | None] = []
    for site in [site for node in unit.imports if node.kind == "module" for site in unit.sites_of(node)]:
        if site.binding is None or site.binding.local != f.STAR:
            values.append(names.imported(m, site, m.top(unit)))
        elif (source := m.index.star_source(site)) is not None:
            values += [names.member(m, Mod(source), name) for name in exported_names(m.index, source)]
            if (support := unit_of(m.index, source)) is not None and not support.is_product:
                values += _traits_of(m, support)  # A module sees the private imports of those around it.
    return Seq([value for value in values if value is not None and _is_trait(m, value)])


def _is_trait(m: Machine, value: Value) -> bool:
    return isinstance(value, ClassValue) and value.node.kind == "type" and _is_export(m, value)
