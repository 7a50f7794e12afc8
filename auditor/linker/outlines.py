"""Product definitions as values. The product is never interpreted, only named and typed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from auditor.linker import classes, members
from auditor.linker.operations import contents, options
from auditor.linker.units import Unit
from auditor.linker.values import UNKNOWN, ClassValue, Closure, Lit, Mod, Obj, Opaque, Scope, Seq, Value
from auditor.model import facts as f
from auditor.model.nodes import inner_blocks, spelling
from auditor.model.symbols import Symbol, SymbolKind

if TYPE_CHECKING:
    from auditor.linker.machine import Machine


def declared(m: Machine, node: f.Function | f.Class, scope: Scope) -> Closure | ClassValue:
    """A function or class, with its symbol if it is the product's."""
    unit = scope.unit
    value = Closure(node, scope) if isinstance(node, f.Function) else ClassValue(node, scope)
    if unit.is_product and node.name is not None:
        value.symbol = Symbol(unit.path, node.name.id, "function")
        if isinstance(value, ClassValue):
            value.symbol = Symbol(unit.path, node.name.id, _class_kind(m, value))
    elif isinstance(value, Closure) and unit.path == m.auditing:
        m.unentered.setdefault(value.node, value)
    return value


def _class_kind(m: Machine, cls: ClassValue) -> SymbolKind:
    """Judged by names alone, so that naming a class does not load the files of its bases."""
    if cls.node.kind != "class":
        return cls.node.kind
    names = [cls.name, *(spelling(base) for base in cls.node.bases)]
    if any("exception" in cls.scope.unit.idioms.kinds(name) for name in names):
        return "exception"
    near = any(isinstance(base, f.Name) for base in cls.node.bases)
    inherited = [base.symbol.kind for base in classes.bases(m, cls) if base.symbol] if near else []
    return next((kind for kind in inherited if kind in ("exception", "enum")), "class")


def bound_by(m: Machine, node: f.Assign, scope: Scope, earlier: dict[str, Value]) -> Value:
    inner = m.scope(scope)
    inner.vars.update(earlier)
    m.eval(node, inner)
    return Obj(inner)


def variable(m: Machine, unit: Unit, name: str, node: f.Assign, bound: Value) -> Value:
    """One of the names that a top-level assignment binds."""
    value = bound.store.vars.get(name, UNKNOWN) if isinstance(bound, Obj) else UNKNOWN
    if not unit.is_product:
        return value
    exported = next((public for public, local in unit.facts.exports.items() if local == name), name)
    shown = exported if name.startswith("<") else name
    is_alias = isinstance(node.value, f.Name | f.Attr | f.Import)
    return named(value, Symbol(unit.path, "default" if shown == f.WHOLE else shown, "variable"), unit, is_alias)


def named(value: Value, symbol: Symbol, unit: Unit, is_alias: bool = True) -> Value:
    """A value that the product keeps under a name. An alias stays what it was."""
    if isinstance(value, Mod) or (value.symbol and (is_alias or isinstance(value, Closure | ClassValue))):
        return value
    if isinstance(value, Closure | ClassValue | Lit):
        twin = value.twin()
        kind: SymbolKind = "class" if isinstance(value, ClassValue) else "function"
        twin.symbol = symbol._replace(kind="constant" if isinstance(value, Lit) else kind)
        if isinstance(twin, Lit):
            twin.at = None
            twin.symbol = twin.symbol if twin.value is not None else symbol
        return twin
    result = Opaque(value.name if isinstance(value, Opaque) else f"?.{symbol.name}", origin="product")
    if isinstance(value, Opaque):
        result.type, result.inner = value.type, value.inner
        if "exception" in unit.idioms.kinds(value.name.removesuffix("()")):
            symbol = symbol._replace(kind="exception")
    else:
        result.inner = value
    result.symbol = symbol._replace(kind="constant") if _is_constant(value, unit) else symbol
    return result


def _is_constant(value: Value, unit: Unit, depth: int = 0) -> bool:
    """Made of literals. An empty container at the top is state that the product fills."""
    if value.symbol is not None:
        return value.symbol.kind in ("constant", "enum")
    if isinstance(value, Opaque):
        call = value.call
        if call is None:
            return value.name == "<number>" or (depth > 0 and value.origin == "library")
        made = [*call.values, *filter(None, [call.receiver if call.name[0] == "<" else None])]
        converts = value.type is not None and value.type.node.kind == "enum" and call.name.endswith(value.type.name)
        is_literal = "literal" in call.kinds or call.name[0] == "<" or converts
        return is_literal and bool(made) and all(_is_constant(each, unit, depth + 1) for each in made)
    if isinstance(value, Seq | Obj):
        inner = list(contents(value))
        return depth < 20 and bool(inner or depth) and all(_is_constant(each, unit, depth + 1) for each in inner)
    return all(isinstance(option, Lit) for option in options(value))


def peek(m: Machine, value: Value, name: str, unit: Unit) -> Value:
    """A member of a value, with nothing recorded."""
    return members.find(m, value, name, unit)


def instance(m: Machine, kind: Value) -> Value:
    """A value of which only the type is known."""
    if isinstance(kind, ClassValue):
        if kind.symbol is None:
            return Obj(m.store(), kind) if classes.has_instances(m, kind) else UNKNOWN
        value = Opaque(f"?.{kind.name}()", origin="product")
        value.type = kind
        return value
    if isinstance(kind, Opaque) and kind.origin == "library":
        return Opaque(kind.name + "()", origin="library")
    return UNKNOWN


def returned_type(m: Machine, function: Closure) -> ClassValue | None:
    """The product class that a product function returns, by its annotation or by what it builds."""
    unit, node = function.scope.unit, function.node
    if (node, "type") not in unit.summaries:
        named_type = node.returns.main if node.returns else _built(node.body, {})
        work = (lambda: m.eval(named_type, function.scope)) if named_type else lambda: UNKNOWN
        unit.summaries[node, "type"] = m.summarise(lambda: UNKNOWN)
        unit.summaries[node, "type"] = m.summarise(work, quiet=True)
    found = unit.summaries[node, "type"].value
    return found if isinstance(found, ClassValue) and found.symbol else None


def _built(body: list[f.Node], locals_: dict[str, f.Node | None]) -> f.Node | None:
    for node in body:
        if isinstance(node, f.Assign) and isinstance(node.target, f.Name):
            locals_[node.target.id] = _constructed(node.value)
        elif isinstance(node, f.Return):
            found = locals_.get(node.value.id) if isinstance(node.value, f.Name) else _constructed(node.value)
            if found is not None:
                return found
        for block in inner_blocks(node):
            if (found := _built(block, locals_)) is not None:
                return found
    return None


def _constructed(node: f.Node | None) -> f.Node | None:
    kind = node.callee if isinstance(node, f.Call) else node.type if isinstance(node, f.Record) else None
    return kind if kind is not None and spelling(kind)[:1].isupper() else None
