"""Lists and records."""

from __future__ import annotations

from auditor.linker.interp.failures import for_each_item
from auditor.linker.interp.host import Host
from auditor.linker.interp.operations import bounded, deep_tags, element, entries, join, tagged, unknown
from auditor.linker.interp.values import BASE, Closure, Invocation, Mod, Obj, Seq, Value
from auditor.linker.models import replacing, unfinished
from auditor.model import facts as f


def record(host: Host, call: Invocation) -> Value:
    made = host.record()
    made.store.vars.update(call.keywords)
    return made


def append(host: Host, call: Invocation) -> Value | None:
    if not call.operands:
        return None
    first, *added = call.operands
    if not isinstance(first, Seq) and call.receiver is not None:
        return None
    if "appends-items" in call.kinds:
        added = [item for value in added for item in (value.items if isinstance(value, Seq) else [value])]
    grown = Seq(bounded([*first.items, *added]) if isinstance(first, Seq) else added, exact=False)
    if isinstance(call.node.callee, f.Attr):
        host.rebind(call.node.callee.target, grown, call.scope)
    return tagged(grown, first.tags)


def for_each(host: Host, call: Invocation) -> Value | None:
    functions = call.operands[1:]
    calls_product = "calls-argument" in call.kinds and any(value.symbol for value in functions)
    if calls_product or not any(isinstance(value, Closure) for value in functions):
        return None
    items = call.operands[0]
    host.loops_over(items, call)
    item, began = element(items), len(host.events)
    tags = host.run_for_each(functions, items.tags, call, item)
    for_each_item(host.events[began:], items)
    unfinished.kept(host, call)
    return (
        items
        if "same-items" in call.kinds
        else Seq([host.made_from(items, unknown(tags | deep_tags([item])))], exact=False)
    )


def map_items(host: Host, call: Invocation) -> Value | None:
    """A list of what a function gives for each item of another."""
    function = call.args[-1] if call.args else None
    source = call.args[0] if len(call.args) > 1 else call.receiver
    if not isinstance(function, Closure) or source is None:
        return None
    host.loops_over(source, call)
    result = host.mapped(function, element(source), source.tags, call)
    return Seq([host.made_from(source, tagged(result, source.tags | function.tags))], exact=False) if result else None


def gather(host: Host, call: Invocation) -> Value:
    """A list of the results of its arguments. A spread one stands for any number of them."""
    is_spread = any(isinstance(node, f.Op) and node.operator == "spread" for node in call.node.args)
    return Seq(call.args, exact=not is_spread)


def _record_in(call: Invocation) -> Obj | None:
    operands = call.operands
    return operands[0] if operands and isinstance(operands[0], Obj) else None


def record_entries(host: Host, call: Invocation) -> Value | None:
    owner = _record_in(call)
    return Seq([Seq([key, value]) for key, value in entries(owner)], exact=False) if owner else None


def record_values(host: Host, call: Invocation) -> Value | None:
    owner = _record_in(call)
    return Seq(list(owner.store.vars.values()), exact=False) if owner else None


def lookup(host: Host, call: Invocation) -> Value | None:
    owner, rest = _record_in(call), call.operands[1:]
    return join([host.item(owner, rest[0], call), *rest[1:2]]) if owner and rest else None


def merge(host: Host, call: Invocation) -> Value | None:
    if not call.operands or not any(isinstance(value, Obj) for value in call.values):
        return None
    target, *sources = call.operands
    fields: list[tuple[str, Value]] = []
    for source in sources:
        if isinstance(source, Obj):
            fields += source.store.vars.items()
        elif isinstance(target, Obj) and (isinstance(source, Mod) or source.symbol):
            fields.append((BASE, source))  # As if it were spread in.
    for name, value in fields:
        if isinstance(target, Obj):
            host.write(target.store, name, value)
        else:
            replacing.assigned(host, target, name, value, call.node, call.scope)
    return target if isinstance(target, Obj | Mod) else None
