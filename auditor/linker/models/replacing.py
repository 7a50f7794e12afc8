"""Recording that product code is replaced, however that is written."""

from __future__ import annotations

from auditor.index.names import Space
from auditor.index.units import Unit
from auditor.languages.base import HOLE
from auditor.linker.interp.host import Host
from auditor.linker.interp.operations import entries, external, is_none, options
from auditor.linker.interp.texts import texts
from auditor.linker.interp.values import ClassValue, Closure, Lit, Mod, Obj, Opaque, Scope, Value, place
from auditor.linker.models import doubles
from auditor.model import facts as f
from auditor.model.symbols import NO_TAGS, At, Symbol, has
from auditor.model.timeline import Mocked
from auditor.project.doubles import doubled_name

TABLES = frozenset({"override-table", "module-table"})


def symbols_of(host: Host, value: Value) -> tuple[Symbol, ...]:
    """The product definition that a value is, and the class of which it is an instance."""
    if isinstance(value, Mod):
        symbol = host.index.symbol_of(value.space)
        return (symbol,) if symbol else ()
    kind = value.type.symbol if isinstance(value, Opaque) and value.type else None
    return tuple([symbol for symbol in (value.symbol, kind) if symbol])


def replace(host: Host, old: Value, new: Value | None, at: At, owner: Value | None = None, name: str = "") -> None:
    """Record that `old`, which may be `owner`'s member `name`, is replaced."""
    symbols = symbols_of(host, old)
    if new is not None and new.symbol is not None and new.symbol in symbols:
        return  # The original is being put back.
    if isinstance(new, Opaque) and isinstance(old, Opaque) and new.type and old.type and new.type.node is old.type.node:
        return  # One real instance for another.
    is_code = isinstance(old, Closure | ClassValue | Mod)
    if (isinstance(old, Lit) and not is_none(old)) or (isinstance(new, Lit) and not is_code):
        return  # A setting.
    if isinstance(old, Closure) and new is not None and _calls_through(new, old):
        return
    if owner is not None and not isinstance(owner, Mod) and (is_code or not symbols):
        symbols += tuple([symbol.child(name, "function") for symbol in symbols_of(host, owner)])
    if symbols:
        host.emit(Mocked(at, host.when(), tuple(dict.fromkeys(symbols))))
    elif isinstance(old, Opaque) and old.origin == "library":
        host.emit(Mocked(at, host.when(), (), old.name))


def _calls_through(new: Value, old: Closure) -> bool:
    """Whether the replacement is a spy: it wraps the original, or calls a variable that holds it."""
    if isinstance(new, Opaque) and new.call is not None:
        canned = new.call.unit.idioms.keywords("double.result")
        given = [*new.call.args, *[value for name, value in new.call.keywords.items() if name not in canned]]
        return not has(new.tags, "double") and any(
            value.symbol == old.symbol or (isinstance(value, Closure) and _calls_through(value, old)) for value in given
        )
    if not isinstance(new, Closure):
        return False
    for node in f.walk(*new.node.body):
        if isinstance(node, f.Call):
            name = node.callee.target if isinstance(node.callee, f.Attr) else node.callee
            if isinstance(name, f.Name) and _holds(new.scope, name.id, old):
                return True
    return False


def _holds(scope: Scope | None, name: str, original: Closure) -> bool:
    while scope is not None:
        if name in scope.vars and scope.vars[name].symbol == original.symbol:
            return True
        scope = scope.parent
    return False


def assigned(host: Host, owner: Value, name: str, value: Value, node: f.Node, scope: Scope) -> None:
    """Plain assignment to a member of something that is not the test's."""
    at = place(node, scope)
    if isinstance(value, Obj) and "override-table" in scope.unit.idioms.kinds(f"?.{name}"):
        for key, provider in entries(value):
            _override(host, key, provider, at)
    is_product = symbols_of(host, owner) or (isinstance(owner, Opaque) and owner.origin == "product")
    if host.quiet or not is_product:
        if has(owner.tags, "entry"):
            doubles.handed_over(host, value.tags, at)
        return
    old = host.read(owner, name, node, scope) if isinstance(owner, Mod) else host.find(owner, name, scope.unit)
    doubles.handed_over(host, value.tags, at)
    held = old.type.name if isinstance(old, Opaque) and old.type and not isinstance(owner, Mod) else None
    if any(tag.kind == "double" and tag.name == held for tag in value.tags):
        return  # The double itself says what is replaced.
    if isinstance(owner, Mod) or isinstance(old, Closure) or isinstance(value, Closure) or has(value.tags, "mock"):
        replace(host, old, value, at, owner, name)


def assigned_item(host: Host, owner: Opaque, key: Value, value: Value, node: f.Node, scope: Scope) -> bool:
    """`overrides[component] = …` or `modules["name"] = …`. False if the owner is no such table."""
    kinds, at = scope.unit.idioms.kinds(owner.name), place(node, scope)
    if "override-table" in kinds:
        for component in options(key):
            _override(host, component, value, at)
    elif "module-table" in kinds:
        for path in texts(key):
            replace_named(host, path, None, at, scope.unit)
    return not kinds.isdisjoint(TABLES)


def _override(host: Host, key: Value, provider: Value, at: At) -> None:
    """An entry in a container's table of overrides, which may or may not put a double in a component's place.

    `key` is a class, or a function that makes a component. `provider` makes what is used instead.
    """
    made = provider
    if isinstance(provider, Closure) and not provider.scope.unit.is_product and not host.quiet:
        made = host.enter(provider, None, None, NO_TAGS)
    component = host.returned_type(key) if isinstance(key, Closure) and key.symbol else key
    is_real = isinstance(component, ClassValue) and all(_is_real(host, option, component) for option in options(made))
    if component is not key or not is_real:
        replace(host, key, provider, at)
    is_known = has(made.tags, "mock") or isinstance(made, Obj | ClassValue)
    if component is not None and component is not key and is_known and not is_real:
        replace(host, component, None, at)
    named = doubles.tags_of(made.name, made, at) if isinstance(made, ClassValue) else NO_TAGS
    doubles.handed_over(host, frozenset([tag._replace(at=at) for tag in made.tags | named]), at)


def _is_real(host: Host, value: Value, component: ClassValue) -> bool:
    """Whether a value is the component, or a subclass from the product itself, or an instance of either."""
    cls = value.type if isinstance(value, Opaque) else value
    if not isinstance(cls, ClassValue) or cls.symbol is None or doubled_name(cls.name):
        return False
    return any(ancestor.node is component.node for ancestor in host.own_classes(cls))


def along(host: Host, dotted: str, unit: Unit) -> list[Value]:
    """The values along a dotted name, each followed through imports."""
    head, *rest = dotted.split(".")
    module = unit.resolve(head).module
    values: list[Value] = [Mod(Space(module)) if module else external(unit, head)]
    for name in rest:
        values.append(host.find(values[-1], name, unit))
    return values


def touch_along(host: Host, dotted: str, at: At, unit: Unit) -> list[Value]:
    """The same, where a test spells the name and so touches its private parts."""
    values = along(host, dotted, unit)
    if len(values) > 1 and not host.quiet:
        modules = [value for value in values if isinstance(value, Mod)] or values[:1]
        is_allowed = any(host.boundaries.is_allowed(symbol) for symbol in symbols_of(host, modules[-1]))
        for owner, name, value in zip(values, dotted.split(".")[1:], values[1:], strict=False):
            if not (is_allowed and isinstance(value, Mod)):  # A test may name an allowed module, as it may import it.
                host.touch(owner, name, f.Node(at.start, at.end), unit)
    return values


def replace_named(host: Host, dotted: str, new: Value | None, at: At, unit: Unit) -> None:
    if HOLE in dotted:
        if unit.resolver.may_be_first_party(unit.path, dotted):
            host.emit(Mocked(at, host.when(), (), doubt="computed"))
    elif dotted and not dotted.startswith("."):
        values = touch_along(host, dotted, at, unit)
        replace(host, values[-1], new, at, values[-2] if len(values) > 1 else None, dotted.rpartition(".")[2])
