"""Product definitions as values. The product is never interpreted, only named and typed."""

from __future__ import annotations

from auditor.index.names import DEFAULT
from auditor.index.units import Unit
from auditor.linker.interp import classes
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.operations import contents, options
from auditor.linker.interp.texts import NUMBER
from auditor.linker.interp.values import UNKNOWN, ClassValue, Closure, Lit, Mod, Obj, Opaque, Scope, Seq, Value
from auditor.model import facts as f
from auditor.model.nodes import spelling, statements_in
from auditor.model.symbols import Symbol, SymbolKind

_DEEPEST_CONSTANT = 20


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
    names = [cls.name, *map(spelling, cls.node.bases)]
    if any("exception" in cls.scope.unit.idioms.kinds(name) for name in names):
        return "exception"
    if any(isinstance(base, f.Name) for base in cls.node.bases):
        for base in classes.bases(m, cls):
            if base.symbol is not None and base.symbol.kind in ("exception", "enum"):
                return base.symbol.kind
    return "class"


def bound_by(m: Machine, node: f.Assign, scope: Scope, earlier: dict[str, Value]) -> Value:
    """A record of the names that an assignment binds."""
    inner = m.scope(scope)
    inner.vars.update(earlier)
    is_derived = scope.unit.is_product and isinstance(node.value, f.Items | f.Op) and _is_derived(m, node.value, inner)
    m.eval(node, inner)
    if (
        is_derived
        and isinstance(node.target, f.Name)
        and not _is_constant(value := inner.vars.get(node.target.id, UNKNOWN))
    ):
        inner.vars[node.target.id] = named(value, Symbol(scope.unit.path, node.target.id, "constant"), scope.unit)
    return Obj(inner)


def _is_derived(m: Machine, node: f.Node, scope: Scope, depth: int = 0) -> bool:
    """Whether it only puts literals and other constants together, whose contents the linker does not look into."""
    if isinstance(node, f.Name):
        return _is_constant(m.eval(node, scope), 1)
    parts = node.items if isinstance(node, f.Items) else node.operands if isinstance(node, f.Op) else []
    if isinstance(node, f.Record) and node.type is None:
        parts = [value for _, value in node.fields]
    is_built = bool(parts) and depth < _DEEPEST_CONSTANT
    return isinstance(node, f.Const) or (is_built and all(_is_derived(m, part, scope, depth + 1) for part in parts))


def variable(unit: Unit, name: str, node: f.Assign, bound: Value) -> Value:
    """One of the names that a top-level assignment binds."""
    value = bound.store.vars.get(name, UNKNOWN) if isinstance(bound, Obj) else UNKNOWN
    if not unit.is_product:
        return value
    if name.startswith("<"):  # The front end invented it for an export.
        name = ([public for public, local in unit.facts.exports.items() if local == name] or [name])[0]
    is_alias = isinstance(node.value, f.Name | f.Attr | f.Import)
    return named(value, Symbol(unit.path, DEFAULT if name == f.WHOLE else name, "variable"), unit, is_alias)


def named(value: Value, symbol: Symbol, unit: Unit, is_alias: bool = True) -> Value:
    """A value that the product keeps under a name. An alias stays what it was."""
    if isinstance(value, Mod) or (value.symbol and (is_alias or isinstance(value, Closure | ClassValue))):
        return value
    if isinstance(value, Lit):
        constant = Lit(value.value, None, value.tags)
        constant.symbol = symbol if value.value is None else symbol._replace(kind="constant")
        return constant
    if isinstance(value, Closure | ClassValue):
        twin = value.twin()
        twin.symbol = symbol._replace(kind="class" if isinstance(value, ClassValue) else "function")
        return twin
    result = Opaque(value.name if isinstance(value, Opaque) else f"?.{symbol.name}", origin="product")
    if isinstance(value, Opaque):
        result.type, result.inner = value.type, value.inner
        if "exception" in unit.idioms.kinds(value.name.removesuffix("()")):
            symbol = symbol._replace(kind="exception")
    else:
        result.inner = value
    result.symbol = symbol._replace(kind="constant") if _is_constant(value) else symbol
    return result


def _is_constant(value: Value, depth: int = 0) -> bool:
    """Made of literals. An empty container at the top is state that the product fills."""
    if value.symbol is not None:
        return value.symbol.kind in ("constant", "enum")
    if isinstance(value, Opaque):
        call = value.call
        if call is None:
            return value.name == NUMBER or (depth > 0 and value.origin == "library")
        is_method = call.name[0] == "<"
        parts = [*call.values, call.receiver] if is_method and call.receiver else call.values
        converts = value.type is not None and value.type.node.kind == "enum" and call.name.endswith(value.type.name)
        is_literal = "literal" in call.kinds or is_method or converts
        return is_literal and bool(parts) and all(_is_constant(part, depth + 1) for part in parts)
    if isinstance(value, Seq | Obj):
        parts = list(contents(value))
        is_filled = bool(parts or depth)
        return depth < _DEEPEST_CONSTANT and is_filled and all(_is_constant(part, depth + 1) for part in parts)
    return all(isinstance(option, Lit) for option in options(value))


def type_named(m: Machine, node: f.Node, scope: Scope) -> Value:
    run = m.run
    before, run.typing = run.typing, True
    value = m.eval(node, scope)
    run.typing = before
    return value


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

    def evaluate() -> Value:
        written = function.node.returns.main if function.node.returns else _built(function.node.body)
        return m.eval(written, function.scope) if written else UNKNOWN

    found = m.once(function.scope, (function.node, "type"), evaluate, quiet=True).value
    return found if isinstance(found, ClassValue) and found.symbol else None


def _built(body: list[f.Node]) -> f.Node | None:
    """The type of the first thing that a function builds and returns."""
    variables: dict[str, f.Node | None] = {}
    for node in statements_in(body):
        if isinstance(node, f.Assign) and isinstance(node.target, f.Name):
            variables[node.target.id] = _constructed(node.value)
        elif isinstance(node, f.Return):
            found = variables.get(node.value.id) if isinstance(node.value, f.Name) else _constructed(node.value)
            if found is not None:
                return found
    return None


def _constructed(node: f.Node | None) -> f.Node | None:
    kind = node.callee if isinstance(node, f.Call) else node.type if isinstance(node, f.Record) else None
    return kind if kind is not None and spelling(kind)[:1].isupper() else None
