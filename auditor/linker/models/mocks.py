"""Libraries that build mocks, and that put them in the place of a member."""

from __future__ import annotations

from auditor.languages.base import HOLE
from auditor.linker.interp.host import Host
from auditor.linker.interp.operations import entries, options
from auditor.linker.interp.texts import text, texts
from auditor.linker.interp.values import Closure, Invocation, Lit, Obj, Opaque, Value
from auditor.linker.models import doubles
from auditor.linker.models.replacing import TABLES, assigned_item, replace, replace_named, symbols_of, touch_along
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import MOCK, At, Tag, without
from auditor.model.timeline import Mocked


def wrap(host: Host, call: Invocation, result: Opaque) -> None:
    """A mock that calls the product function which it is given is no double."""
    if len(call.args) == 1 and call.args[0].symbol is not None:
        result.tags = MOCK
    elif "double" in call.kinds:
        double(host, call, result)
    elif "spy" in call.kinds:
        spy(host, call, result)


def double(host: Host, call: Invocation, result: Opaque) -> None:
    spec = call.given("double.spec")
    symbols = symbols_of(host, spec) if spec and call.given("patch.wraps") is None else ()
    result.tags = MOCK | {Tag("double", symbol.name, symbol, call.at) for symbol in symbols[:1]}


def spy(host: Host, call: Invocation, result: Opaque) -> None:
    if isinstance(call.given("spy.new"), Closure | Opaque):
        patch(host, call, result)
    else:
        _member(host, call)
        result.tags |= MOCK


def patch(host: Host, call: Invocation, result: Opaque) -> None:
    _patch(host, call)
    result.tags = without(result.tags, "entry") | MOCK


def _patch(host: Host, call: Invocation) -> None:
    target, kinds = call.given("patch.target"), call.kinds
    if target is None:
        return
    by_name = "by-name" in kinds or any(isinstance(option, Lit) for option in options(target))
    new = call.given("by-name.new" if by_name else "patch.new")
    wrapped, effect = call.given("patch.wraps"), call.given("patch.effect")
    if wrapped is not None and wrapped.symbol is None:
        return
    if wrapped is not None or (effect is not None and (effect.symbol or isinstance(effect, Closure))):
        new = wrapped or effect
    if "replace" in kinds and (len(call.args) == 1 or kinds.isdisjoint(("patch", "spy"))):
        replace(host, target, call.given("replace.new"), _own_link(call))
    elif "each-keyword" in kinds:
        owner = touch_along(host, texts(target)[0], call.at, call.unit)[-1] if by_name else target
        for name, value in call.keywords.items():
            replace(host, host.read(owner, name, call.node, call.scope), value, call.at, owner, name)
    elif by_name:
        for dotted in texts(target):
            replace_named(host, dotted, new, call.at, call.unit)
    elif (member := _member(host, call)) is not None:
        _patch_member(host, member, new, call.at)
    elif (isinstance(target, Opaque) and target.name == "?") or symbols_of(host, target):
        host.emit(Mocked(call.at, host.when(), symbols_of(host, target), doubt="computed"))


def _patch_member(host: Host, member: tuple[Value, str, Value], new: Value | None, at: At) -> None:
    owner, name, old = member
    if isinstance(owner, Obj) and new is not None:
        host.write(owner.store, name, new)
    for original in options(old):
        replace(host, original, new, at, owner, name)
    if new is not None and symbols_of(host, owner):
        doubles.handed_over(host, new.tags, at)


def _member(host: Host, call: Invocation) -> tuple[Value, str, Value] | None:
    """The owner, name and present value of the member that `(owner, "name", …)` picks."""
    owner, name = call.given("patch.target"), text(call.given("patch.member"))
    if owner is None or name is None or HOLE in name:
        return None
    written = call.node.args[1] if len(call.node.args) > 1 else call.node
    return owner, name, host.read(owner, name, written, call.scope)


def _own_link(call: Invocation) -> At:
    """A call without the chain before it, which may take many lines."""
    written = call.node.callee
    is_chained = isinstance(written, f.Attr) and isinstance(written.target, f.Call)
    return call.at._replace(start=written.end - len(spelling(written).encode())) if is_chained else call.at


def stub(host: Host, call: Invocation, result: Opaque) -> None:
    """The finding stands where the spy is given its replacement, which may be far from where it was made."""
    watcher = call.latest("spy")
    if watcher is None:
        return
    member = _member(host, watcher)
    if member is None:
        _patch(host, watcher)
        return
    owner, name, old = member
    new = call.arg(0)
    for original in options(old):
        replace(host, original, new if isinstance(new, Closure) else None, call.at, owner, name)


def call_through(host: Host, call: Invocation, result: Opaque) -> None:
    undone = [link.at for link in call.chain()]
    host.events[:] = [event for event in host.events if type(event) is not Mocked or event.at not in undone]


def replace_items(host: Host, call: Invocation, result: Opaque) -> None:
    """The table is the first argument, or else the owner of the method. A record or one key follows it."""
    is_method = not call.unit.idioms.kinds(call.name.rpartition(".")[0]).isdisjoint(TABLES)
    operands = [call.receiver, *call.values] if is_method and call.receiver is not None else call.values
    if not operands:
        return
    table = operands[0]
    if (dotted := text(table)) is not None:
        table = touch_along(host, dotted, call.at, call.unit)[-1]
    if not isinstance(table, Opaque) or len(operands) < 2:
        return
    for given in options(operands[1]):
        items = entries(given) if isinstance(given, Obj) else [(given, operands[2] if operands[2:] else Opaque())]
        for key, new in items:
            assigned_item(host, table, key, new, call.node, call.scope)


def providers(host: Host, call: Invocation, result: Opaque) -> None:
    """Records that each name a component, and what stands for it."""
    keys = call.unit.idioms.words("provided-key")
    for record in [node for node in f.walk(*call.node.args) if isinstance(node, f.Record)]:
        fields = {key.value: value for key, value in record.fields if isinstance(key, f.Const)}
        others = [value for key, value in fields.items() if key not in keys]
        for old in [host.peek(fields[key], call.scope) for key in keys if key in fields]:
            own_name = old.symbol.root if old.symbol else ""
            if not any(spelling(node) == own_name for node in f.walk(*others)):
                replace(host, old, None, call.unit.at(record))
