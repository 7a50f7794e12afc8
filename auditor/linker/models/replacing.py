"""Recording that product code is replaced, however that is written."""

from __future__ import annotations

import dataclasses
from typing import NamedTuple

from auditor.index.names import Space
from auditor.index.units import Unit
from auditor.languages.base import HOLE
from auditor.linker.interp.host import Host
from auditor.linker.interp.operations import entries, external, is_none, options
from auditor.linker.interp.texts import texts
from auditor.linker.interp.values import ClassValue, Closure, Lit, Mod, Obj, Opaque, Scope, Value, place
from auditor.linker.models import changes, doubles, forwarding, imitations, overrides, senders
from auditor.linker.models.changes import ASSIGNED, BLANK, THROUGH, Behaviour, Grip, Installed, handles, setting
from auditor.linker.models.forwarding import symbols_of
from auditor.model import facts as f
from auditor.model.nodes import written_as
from auditor.model.symbols import NO_TAGS, At, Symbol, has
from auditor.model.timeline import Mocked
from auditor.project.doubles import doubled_name

TABLES = frozenset({"override-table", "module-table"})
OVERRIDES = Grip(keeper="<overrides>")
_AS_INSTANCE = {"real": THROUGH, "fake": BLANK, "partial": Behaviour(may_call=THROUGH.calls)}


class Double(NamedTuple):
    """What is put in something's place: a `value`, or else a library's own mock with a `behaviour`."""

    value: Value | None = None
    grip: Grip = ASSIGNED
    behaviour: Behaviour | None = None
    spelt: str = ""


def replace(host: Host, old: Value, double: Double, at: At, owner: Value | None = None, name: str = "") -> None:
    """Record that `old`, which may be `owner`'s member `name`, is replaced."""
    new, grip, symbols = double.value, double.grip, symbols_of(host, old)
    if isinstance(owner, Opaque) and isinstance(new, ClassValue | Closure):
        overrides.assigned(host, owner, name, new, host.index.unit(at.path).idioms)
    is_original = new is not None and _is_original(new, old, symbols)
    is_code = isinstance(old, Closure | ClassValue | Mod)
    if (isinstance(old, Lit) and not is_none(old)) or (isinstance(new, Lit) and not is_code):
        return  # A setting.
    is_own_code = is_code or (isinstance(old, Opaque) and old.type is not None)
    originals = forwarding.keys_of(host, old)
    if owner is not None and not isinstance(owner, Mod) and (is_code or not symbols):
        symbols += tuple([symbol.child(name, "function") for symbol in symbols_of(host, owner)])
    declared = None if is_code else _declared_type(host, old)
    symbols = tuple(dict.fromkeys([*symbols, *(symbols_of(host, declared) if declared else ())]))
    unit = host.index.unit(at.path)
    is_global = senders.is_global(old, unit)
    library = old.name if not symbols and isinstance(old, Opaque) and (old.origin == "library" or is_global) else ""
    if not symbols and not library:
        return
    holder = owner.files if isinstance(owner, Mod) and not grip.module else ()
    is_at_home = bool(symbols) and symbols[0].path in holder
    slot = (symbols or library, grip.module, () if is_at_home else holder)
    mock = Mocked(at, host.when(), symbols, library, is_code=is_own_code, is_at_home=is_at_home and is_code)
    behaviour = double.behaviour or forwarding.of_stub(host, new, unit)
    if isinstance(old, Opaque) and old.type is not None and isinstance(new, Obj | Closure):
        behaviour = _AS_INSTANCE.get(imitations.judge(host, new), behaviour)
    own = handles(new.tags) if new is not None else NO_TAGS
    shown = None if is_original else mock
    routes = _routes(library, grip, is_global)
    changes.record(
        host,
        Installed(
            at, mock.when, setting(host, grip), slot, grip, shown, originals, behaviour, own, double.spelt, routes
        ),
    )
    is_held = not (is_original or is_code or grip.module) and (owner is None or bool(symbols_of(host, owner)))
    if is_held and new is not None and has(new.tags, "double"):
        for handed in doubles.stand_ins(host, new, old.type if isinstance(old, Opaque) else None, at):
            install(host, handed, grip, slot)


def _routes(library: str, grip: Grip, is_global: bool) -> frozenset[str]:
    """A module that is replaced after the file's imports has none. A runner that hoists all leaves `require` alone."""
    ways = [senders.GLOBAL if is_global else senders.MEMBER]
    if grip.module == library:
        ways = {"hoisted": [senders.IMPORTED, senders.REQUIRED], "always": [senders.IMPORTED]}.get(grip.timing, [])
    return frozenset([way + library for way in ways if library])


def _declared_type(host: Host, variable: Value) -> ClassValue | None:
    """The product type with which a top-level variable is declared, which may be an interface of what it holds."""
    if variable.symbol is None or variable.symbol.kind != "variable":
        return None
    unit = host.index.unit(variable.symbol.path)
    for node in unit.definitions.get(variable.symbol.name, ()):
        if isinstance(node, f.Assign) and node.type is not None and node.type.main is not None:
            kind = host.peek(node.type.main, host.top(unit))
            return kind if isinstance(kind, ClassValue) else None
    return None


def _is_original(new: Value, old: Value, symbols: tuple[Symbol, ...]) -> bool:
    """The original itself, or one real instance for another."""
    if new.symbol is not None and new.symbol in symbols:
        return True
    if isinstance(new, Opaque) and isinstance(old, Opaque) and new.type and old.type:
        return new.type.node is old.type.node
    is_namesake = isinstance(new, Opaque) and isinstance(old, Opaque) and new.name == old.name
    return isinstance(new, Opaque) and is_namesake and new.origin in ("", "library") and new.name[:1] != "?"


def install(host: Host, mock: Mocked, grip: Grip, slot: object = None) -> None:
    changes.record(host, Installed(mock.at, mock.when, setting(host, grip), slot or mock, grip, mock))


def replace_unknown(host: Host, symbols: tuple[Symbol, ...], grip: Grip, at: At) -> None:
    """Some part of `symbols` is replaced, or with none, of anything."""
    install(host, Mocked(at, host.when(), symbols, doubt="computed"), grip)


def assigned(host: Host, owner: Value, name: str, value: Value, node: f.Node, scope: Scope) -> None:
    """Plain assignment to a member of something that is not the test's."""
    at, kinds = place(node, scope), scope.unit.idioms.kinds(f"?.{name}")
    if "override-table" in kinds:
        changes.undo(host, at, frozenset([OVERRIDES.keeper]))
        if isinstance(value, Obj):
            for key, provider in entries(value):
                _override(host, key, provider, at, OVERRIDES)
    if "stub-field" in kinds and not host.quiet and (meant := handles(owner.tags)):
        if "canned" in kinds:
            changes.stub(host, at, frozenset(meant), forwarding.giving(host, [value], scope.unit))
        else:
            changes.stub(
                host, at, frozenset(meant), None if is_none(value) else forwarding.of_stub(host, value, scope.unit)
            )
        return
    if isinstance(owner, Opaque) and "globals" in scope.unit.idioms.kinds(owner.name):
        replace_global(host, name, Double(value), at)
    is_product = symbols_of(host, owner) or (isinstance(owner, Opaque) and owner.origin == "product")
    if host.quiet or not is_product:
        if has(owner.tags, "entry"):
            doubles.handed_over(host, value.tags, at)
        return
    old = (
        member_to_replace(host, owner, name, node, scope)
        if isinstance(owner, Mod)
        else host.find(owner, name, scope.unit)
    )
    if isinstance(old, Closure) and isinstance(owner, Opaque) and owner.type is not None:
        old = imitations.field_beside_method(host, owner.type, name) or old
    held = old.type.name if isinstance(old, Opaque) and old.type and not isinstance(owner, Mod) else None
    says_what = any(tag.kind == "double" and tag.name == held for tag in value.tags)
    if isinstance(value, Closure) and isinstance(old, Opaque) and isinstance(owner, Opaque) and owner.type:
        doubles.field_set(host, owner.type, name, value, at)
    is_code = isinstance(owner, Mod) or isinstance(old, Closure) or isinstance(value, Closure)
    if (is_code or has(value.tags, "mock")) and not says_what and symbols_of(host, owner):
        replace(host, old, Double(value, spelt=written_as(node)), at, owner, name)
    else:
        wanted = old.type if isinstance(old, Opaque) else None
        if wanted is None and isinstance(owner, Opaque):  # What a literal gave the field hides its declared type.
            wanted = imitations.field(host, imitations.Opening("", owner.type, None), name).type
        _fill_field(host, value, wanted, at)


def replace_global(host: Host, name: str, double: Double, at: At) -> None:
    """Only a sender counts. What is neither a mock nor a function of the test is taken for the real one."""
    unit, new = host.index.unit(at.path), double.value
    old = external(unit, name, imported=False)
    if new is not None and senders.is_global(old, unit):
        is_double = has(new.tags, "mock") or isinstance(new, Closure)
        replace(host, old, double._replace(value=new if is_double else old), at)


def _fill_field(host: Host, value: Value, wanted: ClassValue | None, at: At) -> None:
    for mock in doubles.stand_ins(host, value, wanted, at):
        host.emit(dataclasses.replace(mock, is_assigned=True))
    if wanted is not None and wanted.symbol is not None and imitations.judge(host, value) == "real":
        changes.record(host, changes.Refilled(at, host.when(), setting(host), wanted.symbol))


def assigned_item(
    host: Host, owner: Opaque, key: Value, value: Value, node: f.Node, scope: Scope, grip: Grip | None = None
) -> bool:
    """`overrides[component] = …` or `modules["name"] = …`. False if the owner is no such table."""
    kinds, at = scope.unit.idioms.kinds(owner.name), place(node, scope)
    if "override-table" in kinds:
        for component in options(key):
            _override(host, component, value, at, grip or OVERRIDES)
    elif "module-table" in kinds:
        for path in texts(key):
            replace_named(host, path, Double(None, (grip or ASSIGNED)._replace(timing="later")), at, scope.unit)
    return not kinds.isdisjoint(TABLES)


def deleted_item(host: Host, owner: Opaque, key: Value, node: f.Node, scope: Scope) -> None:
    kinds, at = scope.unit.idioms.kinds(owner.name), place(node, scope)
    if "override-table" in kinds:
        changes.undo(host, at, frozenset([override_key(host, component) for component in options(key)]))
    elif "module-table" in kinds:
        changes.record(host, changes.Reloaded(at, host.when(), setting(host)))


def _override(host: Host, key: Value, provider: Value, at: At, grip: Grip) -> None:
    """An entry in a container's table of overrides, which may or may not put a double in a component's place.

    `key` is a class, or a function that makes a component. `provider` makes what is used instead.
    """
    grip = grip._replace(module=override_key(host, key))
    made = provider
    if isinstance(provider, Closure) and not provider.scope.unit.is_product and not host.quiet:
        made = host.enter(provider, None, None, NO_TAGS)
    component = host.returned_type(key) if isinstance(key, Closure) and key.symbol else key
    is_real = isinstance(component, ClassValue) and all(_is_real(host, option, component) for option in options(made))
    if component is not key or not is_real:
        replace(host, key, Double(provider, grip), at)
    is_known = has(made.tags, "mock") or isinstance(made, Obj | ClassValue)
    if component is not None and component is not key and is_known and not is_real:
        replace(host, component, Double(None, grip), at)
    named = doubles.tags_of(made.name, made, at) if isinstance(made, ClassValue) else NO_TAGS
    for mock in doubles.named_by(host, frozenset([tag._replace(at=at) for tag in made.tags | named]), at):
        install(host, mock, grip)


def override_key(host: Host, component: Value) -> str:
    return " ".join([f"{symbol.path}:{symbol.name}" for symbol in symbols_of(host, component)])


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
    for position, name in enumerate(rest, 1):
        owner = values[-1]
        # The owner of the last name is imported, so a submodule wins over a function that its package names alike.
        inner = host.index.submodule(owner.space, name) if isinstance(owner, Mod) and position < len(rest) else None
        found = host.find(owner, name, unit)
        values.append(Mod(inner) if inner and isinstance(found, Closure) else found)
    return values


def touch_along(host: Host, dotted: str, at: At, unit: Unit) -> list[Value]:
    """The same, where a test spells the name and so touches its private parts."""
    values = along(host, dotted, unit)
    if len(values) > 1 and not host.quiet:
        modules = [value for value in values if isinstance(value, Mod)] or values[:1]
        may_import = _may_import(host, modules[-1])
        for owner, name, value in zip(values, dotted.split(".")[1:], values[1:], strict=False):
            if not (may_import and isinstance(value, Mod)):  # A test may name a module that it may import.
                host.touch(owner, name, f.Node(at.start, at.end), unit)
    return values


def _may_import(host: Host, module: Value) -> bool:
    boundaries = host.boundaries
    return any(
        boundaries.is_allowed(each) or boundaries.is_handler_file(each.path) for each in symbols_of(host, module)
    )


def member_to_replace(host: Host, owner: Value, name: str, node: f.Node, scope: Scope) -> Value:
    """To replace a name in a module that tests may import is not to import what the name stands for."""
    if host.quiet or not isinstance(owner, Mod) or not _may_import(host, owner):
        return host.read(owner, name, node, scope)
    host.touch(owner, name, node, scope.unit)
    return host.find(owner, name, scope.unit)


def replace_named(host: Host, dotted: str, double: Double, at: At, unit: Unit) -> None:
    if HOLE in dotted:
        if unit.resolver.may_be_first_party(unit.path, dotted):
            replace_unknown(host, (), double.grip, at)
    elif dotted and not dotted.startswith("."):
        values = touch_along(host, dotted, at, unit)
        owner, name = values[-2] if len(values) > 1 else None, dotted.rpartition(".")[2]
        replace(host, values[-1], double._replace(spelt=".".join(dotted.split(".")[-2:])), at, owner, name)
