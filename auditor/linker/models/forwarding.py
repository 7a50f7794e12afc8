"""Telling a spy from a fake: which real code a replacement goes on to call."""

from __future__ import annotations

from auditor.index.units import Unit
from auditor.linker.interp.host import Host
from auditor.linker.interp.operations import is_none, options
from auditor.linker.interp.values import ClassValue, Closure, Invocation, Lit, Mod, Obj, Opaque, Value
from auditor.linker.models import senders
from auditor.linker.models.changes import BLANK, ORIGINAL, Behaviour, Keys
from auditor.model import facts as f
from auditor.model.nodes import names_in, statements_in
from auditor.model.symbols import Symbol, has

Seen = set[object]
"""The functions and objects that have been looked into. What they call has been counted."""


def symbols_of(host: Host, value: Value) -> tuple[Symbol, ...]:
    """The product definition that a value is, and the class of which it is an instance."""
    if isinstance(value, Mod):
        symbol = host.index.symbol_of(value.space)
        return (symbol,) if symbol else ()
    kind = value.type.symbol if isinstance(value, Opaque) and value.type else None
    return tuple([symbol for symbol in (value.symbol, kind) if symbol])


def keys_of(host: Host, value: Value) -> Keys:
    """What real code a value is."""
    is_named = isinstance(value, Opaque) and value.origin == "library" and value.call is None
    return frozenset([value.name] if isinstance(value, Opaque) and is_named else symbols_of(host, value))


def of(host: Host, value: Value | None) -> Behaviour:
    """The behaviour of a value that is put in the place of a function or an object."""
    return _of(host, value, set())


def of_stub(host: Host, value: Value | None, unit: Unit) -> Behaviour:
    """The same, with whether it is made up."""
    return of(host, value)._replace(is_made_up=senders.is_made_up(host, [value] if value else [], unit))


def of_double(host: Host, call: Invocation) -> Behaviour:
    given = [call.given(role) for role in ("patch.effect", "double.result", "patch.wraps")]
    values = [*filter(None, given), *(call.args if "wraps-argument" in call.kinds else ())]
    return _of_double(host, call, set())._replace(is_made_up=senders.is_made_up(host, values, call.unit))


def giving(host: Host, values: list[Value], unit: Unit) -> Behaviour:
    return Behaviour(canned=tuple(values), is_made_up=senders.is_made_up(host, values, unit))


def _of(host: Host, value: Value | None, seen: Seen) -> Behaviour:
    if value is None:
        return BLANK
    if keys := keys_of(host, value):
        return BLANK if has(value.tags, "double") else Behaviour(keys)
    key = value.node if isinstance(value, Closure) else value.store if isinstance(value, Obj) else value
    if key in seen:
        return BLANK
    seen.add(key)
    if isinstance(value, Closure):
        return _of_function(host, value, seen)
    if isinstance(value, Opaque) and value.call is not None:
        made = value.call.latest("double", "wraps-argument")
        return _of_double(host, made, seen) if made else _any_of(host, value.call.args, seen)
    if isinstance(value, Obj | ClassValue):
        return _of_object(host, value, seen)
    return BLANK if len(options(value)) == 1 else Behaviour(may_call=_any_of(host, options(value), seen).calls)


def _of_double(host: Host, call: Invocation, seen: Seen) -> Behaviour:
    """What a mock library's arguments ask for. An effect wins over a result, and that over wrapping."""
    effect, result = call.given("patch.effect"), call.given("double.result")
    if effect is not None and not is_none(effect):
        return _of(host, effect, seen)
    if result is not None:
        return Behaviour(canned=(result,))
    wrapped = call.given("patch.wraps") or (call.arg(0) if "wraps-argument" in call.kinds else None)
    found = _of(host, wrapped, seen)
    is_unknown = isinstance(wrapped, Opaque) and not has(wrapped.tags, "mock") and not found.calls
    return Behaviour(may_call=frozenset([ORIGINAL])) if is_unknown else found


def _any_of(host: Host, values: list[Value], seen: Seen) -> Behaviour:
    found = [_of(host, value, seen) for value in values if not isinstance(value, Lit)]
    calls = frozenset([key for each in found for key in each.calls])
    may_call = frozenset([key for each in found for key in each.may_call])
    return Behaviour(calls, may_call, (), any(each.has_code for each in found))


def _of_function(host: Host, function: Closure, seen: Seen) -> Behaviour:
    """A call counts as sure until the first statement that may leave the function, or pass the call by."""
    calls: set[object] = set()
    may_call: set[object] = set()
    canned: list[Value] = []
    own = {name.id for param in function.node.params for name in names_in(param.target)}
    is_sure = True
    for statement in function.node.body:
        for node in f.walk(statement):
            if isinstance(node, f.If | f.Loop):
                is_sure = is_sure and not _branches_off(node)
            elif isinstance(node, f.Call):
                called = _called_by(host, node, function, own, seen)
                (calls if is_sure else may_call).update(called.calls)
                may_call.update(called.may_call)
            elif isinstance(node, f.Return) and isinstance(node.value, f.Const):
                canned.append(Lit(node.value.value))
        is_sure = is_sure and not _may_leave(statement)
    return Behaviour(frozenset(calls), frozenset(may_call), tuple(canned), True)


def _branches_off(node: f.If | f.Loop) -> bool:
    return isinstance(node, f.If) and (bool(node.otherwise) or _may_leave(node))


def _may_leave(statement: f.Node) -> bool:
    return any(isinstance(node, f.Return | f.Raise) for node in statements_in([statement]))


def _called_by(host: Host, call: f.Call, function: Closure, own: set[str], seen: Seen) -> Behaviour:
    """`own` are the function's parameters, which hide the names around it."""
    written = call.callee
    idioms = function.scope.unit.idioms
    if isinstance(written, f.Attr) and not idioms.kinds(written.name).isdisjoint(
        ("call-on", "apply-on", "call-method")
    ):
        written = written.target
    if isinstance(written, f.Attr) and written.name in idioms.words("original-member"):
        return Behaviour(frozenset([ORIGINAL]))
    root = written
    while isinstance(root, f.Attr | f.Call):
        root = root.target if isinstance(root, f.Attr) else root.callee
    if not isinstance(root, f.Name | f.Import) or (isinstance(root, f.Name) and root.id in own):
        return BLANK
    callee = host.peek(written, host.scope_in(function))
    if isinstance(callee, Closure) and callee.symbol is None and callee.node is not function.node:
        return _of(host, callee, seen)
    return Behaviour(keys_of(host, callee)) if isinstance(callee, Closure | ClassValue | Opaque) else BLANK


def _of_object(host: Host, value: Obj | ClassValue, seen: Seen) -> Behaviour:
    """A subclass of real code may run it, and so may an object that holds some."""
    cls = value.cls if isinstance(value, Obj) else value
    held = _any_of(host, list(value.store.vars.values()), seen) if cls is not None else BLANK
    inherited = [base.symbol for base in host.own_classes(cls) if base.symbol] if cls is not None else []
    return Behaviour(may_call=held.calls | held.may_call | frozenset(inherited), has_code=True)
