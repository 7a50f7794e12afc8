"""Libraries that build mocks, and that put them in the place of a member."""

from __future__ import annotations

from auditor.languages.base import HOLE
from auditor.linker.interp.host import Host
from auditor.linker.interp.operations import entries, options
from auditor.linker.interp.texts import text, texts
from auditor.linker.interp.values import Closure, Invocation, Lit, Obj, Opaque, Value
from auditor.linker.models import changes, forwarding
from auditor.linker.models.changes import ASSIGNED, BLANK, THROUGH, Grip, keeper_of, new_handle
from auditor.linker.models.forwarding import symbols_of
from auditor.linker.models.replacing import (
    OVERRIDES,
    TABLES,
    Double,
    assigned_item,
    member_to_replace,
    override_key,
    replace,
    replace_global,
    replace_named,
    replace_unknown,
    touch_along,
)
from auditor.linker.models.undoing import doubles_meant
from auditor.model import facts as f
from auditor.model.nodes import spelling, written_as
from auditor.model.symbols import MOCK, At, Tag, has, without


def wrap(host: Host, call: Invocation, result: Opaque) -> None:
    """A mock that is given a function calls it."""
    if "spy" in call.kinds and len(call.args) > 1:
        spy(host, call, result)
    else:
        result.tags = MOCK
        _made(host, call, result)


def double(host: Host, call: Invocation, result: Opaque) -> None:
    spec = call.given("double.spec")
    symbols = symbols_of(host, spec) if spec and call.given("patch.wraps") is None else ()
    result.tags = MOCK | {Tag("double", symbol.name, symbol, call.at) for symbol in symbols[:1]}
    _made(host, call, result)


def _made(host: Host, call: Invocation, result: Opaque) -> None:
    handle, behaviour = new_handle(host, result), forwarding.of_double(host, call)
    if behaviour.canned or behaviour.has_code or behaviour.calls:
        changes.stub(host, call.at, frozenset([handle]), behaviour)


def spy(host: Host, call: Invocation, result: Opaque) -> None:
    new = call.given("spy.new")
    if new is not None and not isinstance(new, Lit | Obj):
        patch(host, call, result)
    elif (member := _member(host, call)) is not None:
        is_blank = "stubs-if-global" in call.kinds and result.origin != "library"
        grip = Grip(new_handle(host, result), keeper_of(call))
        _patch_member(host, call, member, Double(None, grip, BLANK if is_blank else THROUGH))
    elif (target := call.given("patch.target")) is not None:
        replace_unknown(host, symbols_of(host, target), Grip(new_handle(host, result), keeper_of(call)), call.at)
        changes.stub(host, call.at, frozenset(changes.handles(result.tags)), THROUGH)


def patch(host: Host, call: Invocation, result: Opaque) -> None:
    result.tags = without(result.tags, "entry")
    _patch(host, call, _grip(host, call, result))


def _grip(host: Host, call: Invocation, result: Opaque) -> Grip:
    if "assigns" in call.kinds:
        return ASSIGNED
    waits = "patcher" in call.kinds
    return Grip(new_handle(host, result), None if waits else keeper_of(call), waits)


def _patch(host: Host, call: Invocation, grip: Grip) -> None:
    target, kinds = call.given("patch.target"), call.kinds
    if target is None:
        return
    by_name = "by-name" in kinds or any(isinstance(option, Lit) for option in options(target))
    new = call.given("by-name.new" if by_name else "patch.new")
    if "assigns" in kinds:
        new = call.given("assigns.new") or new
    made = Double(new, grip, None if new else forwarding.of_double(host, call))
    if "replace" in kinds and (len(call.args) == 1 or kinds.isdisjoint(("patch", "spy"))):
        replace(host, target, Double(call.given("replace.new"), grip), _own_link(call))
    elif "each-keyword" in kinds:
        owner = touch_along(host, texts(target)[0], call.at, call.unit)[-1] if by_name else target
        for name, value in call.keywords.items():
            old = member_to_replace(host, owner, name, call.node, call.scope)
            replace(host, old, Double(value, grip), call.at, owner, name)
    elif by_name:
        for dotted in texts(target):
            replace_named(host, dotted, made, call.at, call.unit)
    elif (member := _member(host, call)) is not None:
        _patch_member(host, call, member, made)
    elif "assigns" in kinds and _fills(target, new):
        return
    elif (isinstance(target, Opaque) and target.name == "?") or symbols_of(host, target):
        replace_unknown(host, symbols_of(host, target), grip, call.at)


def _fills(target: Value, new: Value | None) -> bool:
    """Whether an instance is given data, as a factory does with its arguments."""
    if new is None or not isinstance(target, Opaque) or target.type is None:
        return False
    return not any(isinstance(each, Closure) or has(each.tags, "mock", "double") for each in options(new))


def _patch_member(host: Host, call: Invocation, member: tuple[Value, str, Value], made: Double) -> None:
    owner, name, old = member
    if isinstance(owner, Obj) and made.value is not None:
        host.write(owner.store, name, made.value)
    written = written_as(call.node.args[0]) if call.node.args else ""
    for original in options(old):
        replace(host, original, made._replace(spelt=f"{written}.{name}" if written else ""), call.at, owner, name)


def _member(host: Host, call: Invocation) -> tuple[Value, str, Value] | None:
    """The owner, name and present value of the member that `(owner, "name", …)` picks."""
    owner, name = call.given("patch.target"), text(call.given("patch.member"))
    if owner is None or name is None or HOLE in name:
        return None
    written = call.node.args[1] if len(call.node.args) > 1 else call.node
    return owner, name, member_to_replace(host, owner, name, written, call.scope)


def expect_call(host: Host, call: Invocation, result: Opaque) -> None:
    """`library(owner).should_receive("name")`, or the same on an owner that the library was given earlier."""
    opening, name = call.latest("opens-owner"), text(call.arg(0))
    owner = opening.arg(0) if opening else call.receiver
    if owner is not None and name:
        old = member_to_replace(host, owner, name, call.node.args[0], call.scope)
        behaviour = THROUGH if "calls-through" in call.kinds else BLANK
        replace(host, old, Double(None, Grip(new_handle(host, result)), behaviour), call.at, owner, name)


def _own_link(call: Invocation) -> At:
    """A call without the chain before it, which may take many lines."""
    written = call.node.callee
    is_chained = isinstance(written, f.Attr) and isinstance(written.target, f.Call)
    return call.at._replace(start=written.end - len(spelling(written).encode())) if is_chained else call.at


def stub(host: Host, call: Invocation, result: Opaque) -> None:
    """The finding stands where a spy is given its replacement, which may be far from where it was made."""
    if "calls-through" in call.kinds:
        behaviour = THROUGH
    elif "stub-with-code" in call.kinds:
        behaviour = forwarding.of_stub(host, call.arg(0), call.unit)
    else:
        behaviour = forwarding.of_double(host, call) if call.keywords else forwarding.giving(host, call.args, call.unit)
    changes.stub(host, call.at, doubles_meant(call), behaviour, "stubs-once" in call.kinds)


def stub_global(host: Host, call: Invocation, result: Opaque) -> None:
    if name := text(call.arg(0)):
        replace_global(host, name, Double(call.arg(1), Grip(host.serial("mock"), changes.GLOBALS)), call.at)


def restore_globals(host: Host, call: Invocation, result: Opaque) -> None:
    changes.undo(host, call.at, frozenset([changes.GLOBALS]))


def replace_items(host: Host, call: Invocation, result: Opaque) -> None:
    """The table is the first argument, or else the owner of the method. A record or one key follows it."""
    is_method = not call.unit.idioms.kinds(call.name.rpartition(".")[0]).isdisjoint(TABLES)
    operands = [call.receiver, *call.values] if is_method and call.receiver is not None else call.values
    if not operands:
        return
    table, grip = operands[0], None if is_method else _grip(host, call, result)
    owner = _owner_of_members(host, call, table)
    if (dotted := text(table)) is not None:
        table = touch_along(host, dotted, call.at, call.unit)[-1]
    items: list[tuple[Value, Value]] = [(Lit(name), value) for name, value in call.keywords.items() if owner]
    if operands[1:] and (call.args[1:] or not owner):
        for given in options(operands[1]):
            items += entries(given) if isinstance(given, Obj) else [(given, operands[2] if operands[2:] else Opaque())]
    for key, new in items:
        if owner is not None and (name := text(key)) is not None:
            replace(host, host.find(owner, name, call.unit), Double(new, grip or ASSIGNED), call.at, owner, name)
        elif owner is not None:
            replace_unknown(host, symbols_of(host, owner), grip or ASSIGNED, call.at)
        elif isinstance(table, Opaque):
            assigned_item(host, table, key, new, call.node, call.scope, grip)


def _owner_of_members(host: Host, call: Invocation, table: Value) -> Value | None:
    """The product module or object, if the table is that of its members."""
    kinds, written = call.unit.idioms.kinds, call.node.args[0] if call.node.args else None
    dotted, _, last = (text(table) or "").rpartition(".")
    owner = None
    if dotted and "member-table" in kinds(last):
        owner = touch_along(host, dotted, call.at, call.unit)[-1]
    elif isinstance(written, f.Attr) and "member-table" in kinds(written.name):
        owner = host.peek(written.target, call.scope)
    elif isinstance(table, Opaque) and table.call is not None and "member-table" in table.call.kinds:
        owner = table.call.arg(0)
    return owner if owner is not None and symbols_of(host, owner) else None


def remove_items(host: Host, call: Invocation, result: Opaque) -> None:
    """One entry, or all, are taken from a table of overrides."""
    changes.undo(host, call.at, frozenset([override_key(host, call.args[0]) if call.args else OVERRIDES.keeper]))


def providers(host: Host, call: Invocation, result: Opaque) -> None:
    """Records that each name a component, and what stands for it."""
    keys = call.unit.idioms.words("provided-key")
    for record in [node for node in f.walk(*call.node.args) if isinstance(node, f.Record)]:
        fields = {key.value: value for key, value in record.fields if isinstance(key, f.Const)}
        others = [value for key, value in fields.items() if key not in keys]
        for old in [host.peek(fields[key], call.scope) for key in keys if key in fields]:
            own_name = old.symbol.root if old.symbol else ""
            if not any(spelling(node) == own_name for node in f.walk(*others)):
                replace(host, old, Double(), call.unit.at(record))
