"""Checks that were only half written, or whose failure is thrown away."""

from __future__ import annotations

import re

from auditor.linker.interp.events import Check
from auditor.linker.interp.failures import SWALLOWED, only_logs
from auditor.linker.interp.host import Host
from auditor.linker.interp.texts import text
from auditor.linker.interp.values import NONE, Closure, Cond, Invocation, Obj, Opaque, Scope, Value, place
from auditor.linker.models import assertions
from auditor.model import facts as f
from auditor.model.nodes import spelling

_VERB_PHRASE = re.compile("[a-z]+[A-Z]")  # `captureException` acts on an error, and builds none.
_LAST_EVENTS = 3


def dropped(host: Host, value: Value, node: f.Call, scope: Scope) -> None:
    """Look at a call whose value is thrown away."""
    call = value.call if isinstance(value, Opaque) and value.call and value.call.node is node else None
    if _builds_error(value, call, node, scope) and not _expects_error(host):
        host.check(place(node, scope), NONE, "builds an error and never raises it")
    elif call is None:
        return
    elif "expect" in call.kinds:
        if "sentence-matcher" in scope.unit.idioms.kinds(f"<sentence>.{text(call.arg(1))}"):
            host.check(call.at, Cond("holds", call.values))
        else:
            host.check(call.at, NONE, "has no matcher")
    elif "needs-block" in call.kinds and len(call.args) < 2:
        _void(host, call, "is never entered")
    elif _is_lazy(call) and not _is_given_callback(call):
        _void(host, call, "is never awaited")


def _builds_error(value: Value, call: Invocation | None, node: f.Call, scope: Scope) -> bool:
    name = spelling(node.callee)
    if call is None:
        is_error = isinstance(value, Obj) and value.cls is not None and "exception" in scope.unit.idioms.kinds(name)
    elif isinstance(value, Opaque) and value.type is not None and value.type.symbol is not None:
        is_error = value.type.symbol.kind == "exception" and name == value.type.name
    else:
        is_error = "exception" in call.kinds
    return is_error and not _VERB_PHRASE.match(name) and (call is None or call.kinds.isdisjoint(assertions.KINDS))


def _expects_error(host: Host) -> bool:
    """Building an error may itself be what a test expects to fail."""
    return any(type(event) is Check and event.raises is not None for event in host.events[-_LAST_EVENTS:])


def _is_lazy(call: Invocation) -> bool:
    sends_here = any(call.at.holds(link.at) for link in call.chain("request-verb", "network"))
    if "takes-done" in call.kinds and not sends_here:
        return False  # The check is added to a request that a variable holds, and that may be awaited later.
    if "lazy-if-remote" not in call.kinds:
        return "lazy" in call.kinds
    subjects = [link.arg(0) for link in call.chain("expect")]
    return any(isinstance(value, Opaque) and "remote" in call.unit.idioms.kinds(value.name) for value in subjects)


def _is_given_callback(call: Invocation) -> bool:
    last = call.args[-1] if call.args and "takes-done" in call.kinds else None
    return isinstance(last, Closure) or (isinstance(last, Opaque) and last.name in ("<done>", "<context>"))


def _void(host: Host, call: Invocation, reason: str) -> None:
    links = list(call.chain())
    for check in host.recent_checks():
        if check.call in links and check.at.start >= call.node.start:
            check.vacuous = check.vacuous or reason


def caught(host: Host, call: Invocation, result: Opaque) -> None:
    """A handler that only logs drops the failures of the chain before it, unless its value is looked at afterwards."""
    handler = call.arg(0)
    if not host.is_discarded(call) or host.counts_checks or not isinstance(handler, Closure) or handler.symbol:
        return
    body = [node.value or node if isinstance(node, f.Return) else node for node in handler.node.body]
    if not all(only_logs(node, call.unit) for node in body):
        return
    for check in host.recent_checks():
        is_deferred = check.frame is not host.frame or (check.call is not None and "lazy" in check.call.kinds)
        if is_deferred and call.at.holds(check.at):
            check.vacuous = check.vacuous or SWALLOWED


def left_uncalled(host: Host, value: Opaque, node: f.Attr, scope: Scope, returned: bool) -> None:
    """A statement that ends in a member: a matcher that works as a property, or one that nobody called."""
    kinds, at = scope.unit.idioms.kinds(value.name), place(node, scope)
    subject = value.call.latest("expect") if value.call else None
    if "property-matcher" in kinds:
        operands = assertions.operands_of(subject) if subject else []
        checked, written = operands[0] if operands else (Opaque("?", value.tags), None)
        if written is not None and "assert-true" in kinds and "negated" not in kinds:
            check = host.check(at, checked, host.vacuity(written, checked, scope))
        else:
            check = host.check(at, Cond("holds", [checked]))
        check.on_mock |= "assert-mock" in kinds
    elif not returned and (subject is not None or "assert-mock" in kinds):
        host.check(at, NONE, "names a matcher and never calls it")
