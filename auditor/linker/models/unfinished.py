"""Checks that were only half written, or that nothing sets going."""

from __future__ import annotations

import re

from auditor.linker.interp.events import Check
from auditor.linker.interp.host import Host
from auditor.linker.interp.texts import text
from auditor.linker.interp.truths import MADE_UP
from auditor.linker.interp.values import NONE, Closure, Cond, Invocation, Obj, Opaque, Scope, Value, place
from auditor.linker.models import assertions, detached
from auditor.model import facts as f
from auditor.model.nodes import dotted, spelling
from auditor.model.symbols import has
from auditor.model.timeline import Requested

_VERB_PHRASE = re.compile("[a-z]+[A-Z]")  # `captureException` acts on an error, and builds none.
_LAST_EVENTS = 3
_UNAWAITED = "is never awaited"


def dropped(host: Host, value: Value, node: f.Call, scope: Scope) -> None:
    """Look at a call whose value is thrown away."""
    call = value.call if isinstance(value, Opaque) and value.call and value.call.node is node else None
    if spelling(node.callee) in scope.unit.idioms.words("lazy-step"):
        _undriven(host, node, scope)
    if node.args and type(node.args[0]) is f.Function and node.args[0].is_async:
        _not_waited_for(host, node, scope)
    if call is not None and "runs-on" in call.kinds:
        detached.left_running(host, call)
    if call is not None and "lazy-request" in call.kinds and not any(map(_has_callback, call.chain())):
        _unsent(host, call)
    if _builds_error(value, call, node, scope) and not _expects_error(host):
        host.check(place(node, scope), NONE, "builds an error and never raises it")
    elif type(value) is Cond and "predicate" in scope.unit.idioms.kinds(dotted(node.callee)):
        _unused(host, value, node, scope)
    elif call is None or not call.kinds:
        return
    elif "expect" in call.kinds or "expect-option" in call.kinds:
        _without_matcher(host, call)
    elif _lacks_block(call):
        _void(host, call, "is never entered")
    elif "made-up" in call.kinds and has(call.callee_tags, "mock"):
        host.check(call.at, NONE, MADE_UP)
    elif "predicate" in call.kinds:
        _unused(host, value, node, scope)
    elif _is_lazy(call) and not _is_given_callback(call):
        _void(host, call, _UNAWAITED)
    else:
        detached.ignored(host, value, node)


def ignored(host: Host, value: Value, node: f.Node, scope: Scope) -> None:
    """Look at a comparison that stands alone, or at a value that is given to the name which keeps nothing."""
    if host.is_statement(node):
        _unused(host, value, node, scope)
    elif type(node) is f.Call and spelling(node.callee) in scope.unit.idioms.words("lazy-step"):
        _undriven(host, node, scope)
    else:
        detached.ignored(host, value, node)


def _unused(host: Host, answer: Value, node: f.Node, scope: Scope) -> None:
    """A comparison that stands alone, where an assertion was meant."""
    is_own = host.frame is not None and host.frame.parent is None and host.in_test
    if is_own and has(answer.tags, "reply", "run", "direct", "result", "mock") and not _expects_error(host):
        host.check(place(node, scope), NONE, assertions.UNUSED)


def _without_matcher(host: Host, call: Invocation) -> None:
    subject = call.latest("expect") or call
    if "type-check" in subject.kinds:
        assertions.type_check(host, subject)
    elif "sentence-matcher" in call.unit.idioms.kinds(f"<sentence>.{text(call.arg(1))}"):
        host.check(call.at, Cond("holds", call.values))
    else:
        if "polls" in subject.kinds:  # Its function is never called.
            host.forget(detached.checks_under(host, subject.at))
        host.check(call.at, NONE, "has no matcher")


def _lacks_block(call: Invocation) -> bool:
    """Whether a check is not given the function that it can take in place of a block."""
    if "block-only" in call.kinds:
        return True
    return "needs-block" in call.kinds and len(call.args) < (3 if "takes-pattern" in call.kinds else 2)


def _undriven(host: Host, node: f.Call, scope: Scope) -> None:
    """A step of an iterator calls its function only when something takes the items."""
    idioms, source = scope.unit.idioms, node.callee
    while type(source) is f.Attr and source.name in idioms.words("lazy-step") and type(source.target) is f.Call:
        source = source.target.callee
    if spelling(source) in idioms.words("iterator-source") and (type(source) is f.Attr) == (source is not node.callee):
        for check in detached.checks_under(host, place(node, scope)):
            if check.frame is not None and check.frame is not host.frame and check.frame.in_callback:
                check.vacuous = "is in an iterator that nothing drives"


def kept(host: Host, call: Invocation) -> None:
    """Look at a promise or a step of an iterator, which may be kept in a variable and never used."""
    whole, steps = host.unused_value(call), call.unit.idioms.words("lazy-step")
    if whole is not None and "runs-on" in call.kinds:
        detached.left_running(host, call)
    elif type(whole) is f.Call and spelling(whole.callee) in steps and spelling(call.node.callee) in steps:
        _undriven(host, whole, call.scope)


def _unsent(host: Host, call: Invocation) -> None:
    """A request that is written out in one statement, and that nothing waits for, is never sent."""
    places = [link.at for link in call.chain() if call.at.holds(link.at)]
    host.events[:] = [event for event in host.events if not (type(event) is Requested and event.at in places)]


def _not_waited_for(host: Host, node: f.Call, scope: Scope) -> None:
    """The rejection that a failure becomes fails the run under some runners, if it comes in time."""
    if spelling(node.callee) in scope.unit.idioms.words("drops-promises") and not host.counts_checks:
        checks = detached.checks_under(host, place(node.args[0], scope))
        if not any("needs-error" in check.kinds for check in host.recent_checks()):
            for check in checks:
                check.vacuous, check.may_fail = "is in an `async` function that nothing waits for", True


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
    """Building an error, or comparing, may itself be what a test expects to fail."""
    return any(type(event) is Check and event.raises is not None for event in host.events[-_LAST_EVENTS:])


def _is_lazy(call: Invocation) -> bool:
    if "takes-done" in call.kinds:
        # A check that is added to a request which a variable holds may be awaited later.
        return any(call.at.holds(link.at) for link in call.chain("request-verb", "network"))
    if "lazy" in call.kinds:
        modules = [node.specifier.id for node in call.unit.facts.body if type(node) is f.Import]
        return not any(module in call.unit.idioms.words("waits-itself") for module in modules)
    subject = call.latest("expect") if "lazy-if-remote" in call.kinds else None
    value = subject.arg(0) if subject else None
    return isinstance(value, Opaque) and not call.unit.idioms.kinds(value.name).isdisjoint(("remote", "locator"))


def _is_given_callback(call: Invocation) -> bool:
    return "takes-done" in call.kinds and _has_callback(call)


def _has_callback(call: Invocation) -> bool:
    last = call.args[-1] if call.args else None
    return isinstance(last, Closure) or (isinstance(last, Opaque) and last.name in ("<done>", "<context>"))


def _void(host: Host, call: Invocation, reason: str) -> None:
    """A promise that is under way may still fail the run, unlike a chain that was never sent."""
    links = list(call.chain())
    for check in host.recent_checks():
        if check.call in links and check.at.start >= call.node.start and not check.vacuous:
            check.vacuous, check.may_fail = reason, reason == _UNAWAITED and "takes-done" not in call.kinds


def left_uncalled(host: Host, value: Opaque, node: f.Attr, scope: Scope, returned: bool) -> None:
    """A statement that ends in a member: a matcher that works as a property, or one that nobody called."""
    kinds, at = scope.unit.idioms.kinds(value.name), place(node, scope)
    subject = value.call.latest("expect") if value.call else None
    if subject is not None and "type-check" in subject.kinds:
        assertions.type_check(host, subject)
    elif "property-matcher" in kinds and "matcher-method" not in kinds:
        call = Invocation(f.Call(node.start, node.end, node, []), scope, [], {}, value)
        call.name, call.kinds, call.tags, call.earlier = value.name, kinds, value.tags, value.call
        assertions.assertion(host, call, [])
    elif returned:
        return
    elif "matcher-method" in kinds or "assert-mock" in kinds:
        host.check(at, NONE, "names a matcher and never calls it")
    elif subject is not None:
        host.check(at, Cond("holds", [value])).weak = True
        host.give_up(at, f"`{node.name}` is no known matcher", "check")
    elif "made-up" in kinds and has(value.tags, "mock"):
        host.check(at, NONE, MADE_UP)
    elif "predicate" in kinds:
        _unused(host, value, node, scope)
