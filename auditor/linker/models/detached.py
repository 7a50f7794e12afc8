"""Checks that run apart from the test, where a failure becomes a value or an argument that nobody looks at."""

from __future__ import annotations

from auditor.linker.interp import handlers
from auditor.linker.interp.events import Check
from auditor.linker.interp.failures import SWALLOWED, after_raising, escapes
from auditor.linker.interp.host import Host
from auditor.linker.interp.premises import compared_with_null
from auditor.linker.interp.values import Closure, Invocation, Lit, Opaque, Value
from auditor.model import facts as f
from auditor.model.nodes import dotted, names_in, spelling
from auditor.model.symbols import At
from auditor.model.timeline import DETACHED

_IGNORED = "fails into a callback that ignores its error"
_DROPPED = "fails into a value that is dropped"


def checks_under(host: Host, at: At, with_recorded: bool = False) -> list[Check]:
    """The checks that can still fail, among those written in a stretch of code or made by what it calls."""
    checks = [event for event in host.events if type(event) is Check and not event.vacuous]
    return [check for check in checks if _is_under(check, at) and (with_recorded or not escapes(check.kinds, True))]


def _is_under(check: Check, at: At) -> bool:
    frames = check.frame.outward() if check.frame else ()
    return at.holds(check.at) or any(frame.call is not None and at.holds(frame.call.at) for frame in frames)


def _is_deferred(host: Host, check: Check) -> bool:
    """Whether a failure rejects a promise, and is not thrown while the arguments are still being worked out."""
    if "lazy" in check.kinds or "lazy-if-remote" in check.kinds:
        return True
    if not check.frame:
        return False
    for frame in check.frame.outward():
        if frame is host.frame:
            break
        if frame.function.is_async or (frame.is_callback and frame.call and "each" not in frame.call.kinds):
            return True
    return False


def _is_unused(host: Host, call: Invocation) -> bool:
    """Whether a promise is at most waited for, as it is when the test returns it."""
    frame = host.frame
    last = frame.function.body[-1] if frame is not None and frame.parent is None and frame.function.body else None
    return host.is_discarded(call) or (type(last) is f.Return and last.value is call.node)


def _error_name(function: f.Function) -> str | None:
    return spelling(function.params[0].target) if function.params else None


def caught(host: Host, call: Invocation, result: Opaque) -> None:
    """An idle handler drops the failures of the chain before it, unless its value is looked at afterwards."""
    position = 0 if "catches" in call.kinds else 1
    handler, written = call.arg(position), call.node.callee
    if handler is None or host.counts_checks or not _is_unused(host, call):
        return
    body = handler.node.body if isinstance(handler, Closure) else []
    if isinstance(handler, Closure):
        if handler.symbol or not handlers.drops(body, _error_name(handler.node), call.unit, True):
            return
    elif not isinstance(handler, Opaque) or "log" not in call.unit.idioms.kinds(f"?.{handler.name}"):
        return
    if not call.unit.resolver.expect_throws(call.unit.path):
        return
    chain = At(call.unit.path, written.start, written.end)
    checks = [check for check in checks_under(host, chain) if _is_deferred(host, check)]
    if any("needs-error" in check.kinds for check in checks) and not handlers.ends_test(body, call.unit):
        return  # The test runs out of time.
    if isinstance(handler, Closure) and checks:
        host.forget([check for check in host.recent_checks() if _is_in(check, handler)])
    _void(host, checks, SWALLOWED)


def _is_in(check: Check, function: Closure) -> bool:
    return check.frame is not None and check.frame.function is function.node


def _void(host: Host, checks: list[Check], reason: str) -> None:
    """The call that ends a test is no check of its own, once nothing can keep the test from it."""
    host.forget([check for check in checks if "needs-error" in check.kinds])
    for check in checks:
        check.vacuous = reason


def handed_error(host: Host, call: Invocation, result: Opaque | None = None) -> None:
    """The checks of a chain fail into the first parameter of the function that ends it."""
    callback, links = call.args[-1] if call.args else None, list(call.chain())
    if isinstance(callback, Closure):
        if callback.symbol or callback.given or _uses_error(callback.node, call):
            return
    elif callback is not None or "ends-chain" not in call.kinds:
        return
    checks = [check for check in host.recent_checks() if check.call in links and not check.vacuous]
    if isinstance(callback, Closure) and checks:
        inside = [check for check in host.recent_checks() if _is_in(check, callback)]
        host.forget([check for check in inside if "needs-error" in check.kinds and not check.guards])
    _void(host, checks, _IGNORED)


def _uses_error(function: f.Function, call: Invocation) -> bool:
    names = {name.id for param in function.params[:1] for name in names_in(param.target)}
    names.update(call.unit.idioms.words("all-arguments"))
    telling = [node for node in function.body if not handlers.drops([node], None, call.unit, False)]
    return any(type(node) is f.Name and node.id in names for node in f.walk(*telling))


def settled(host: Host, call: Invocation) -> None:
    """A call that waits for several results, and gives each failure back as a value."""
    asked = call.given("settles-if-asked.flag")
    if host.is_discarded(call) and ("settles" in call.kinds or (isinstance(asked, Lit) and asked.value is True)):
        _void(host, [check for check in checks_under(host, call.at) if _is_deferred(host, check)], _DROPPED)


def threaded(host: Host, call: Invocation, result: Opaque) -> None:
    """The runner only warns of a failure in such a thread, unless it is told to make warnings errors."""
    for check in checks_under(host, call.at):
        if not check.weak and check.frame is not host.frame:
            check.vacuous, check.may_fail = DETACHED, True


def left_running(host: Host, call: Invocation) -> None:
    """A promise or a task is dropped. The test may end before its checks, unless it is ended by hand."""
    frames = list(host.frame.outward()) if host.frame else []
    names = [spelling(param.target) for frame in frames[-1:] for param in frame.function.params]
    is_promised = any(frame.call is not None and "makes-promise" in frame.call.kinds for frame in frames)
    if not (host.counts_checks or is_promised or any(name in call.unit.idioms.words("done-name") for name in names)):
        for check in checks_under(host, call.at):
            check.is_excused = True


def timers_run(host: Host, call: Invocation, result: Opaque) -> None:
    """A fake clock calls the functions that are waiting for it."""
    for event in host.events:
        if type(event) is Check:
            event.kinds |= {"runs-timers"}


def recovered(host: Host, call: Invocation, result: Opaque) -> None:
    """A deferred function stops a panic of the function that deferred it. It may drop that, or demand it."""
    frame = host.frame
    outer = frame.parent if frame is not None else None
    if frame is None or outer is None or frame.call is None:
        return
    deferring = [node for node in outer.function.body if type(node) is f.Op and frame.call.node in node.operands]
    if not deferring:
        return
    covered = outer.function.body[outer.function.body.index(deferring[0]) + 1 :]
    checks = checks_under(host, At(outer.path, deferring[0].end, outer.function.end), with_recorded=True)
    if _only_reports(frame.function, call):
        _void(host, [check for check in checks if "panics" in check.kinds], SWALLOWED)
    elif any(_demands_panic(node, frame.function, call) for node in frame.function.body):
        after_raising(covered, checks, (), call.unit)


def _only_reports(handler: f.Function, recovery: Invocation) -> bool:
    for node in f.walk(*handler.body):
        if type(node) is f.Call and node is not recovery.node and not handlers.is_skip(node, recovery.unit):
            if "log" not in recovery.unit.idioms.kinds(f"?.{dotted(node.callee)}"):
                return False
        elif (
            type(node) is f.Raise
            or (type(node) is f.Assign and node.value is not recovery.node)
            or (type(node) is f.Assign and not node.declares and spelling(node.target) != f.DISCARD)
        ):
            return False
    return True


def _demands_panic(statement: f.Node, handler: f.Function, recovery: Invocation) -> bool:
    """Whether a statement acts on there having been no panic, in any way but to return or to report."""
    if type(statement) is not f.If or type(statement.test) is not f.Op or statement.test.operator != "==":
        return False
    subject = compared_with_null(statement.test)
    kept = [spelling(node.target) for node in handler.body if type(node) is f.Assign and node.value is recovery.node]
    is_of_panic = subject is not None and (subject is recovery.node or spelling(subject) in kept)
    return is_of_panic and not handlers.drops(statement.then, None, recovery.unit, False)


def ignored(host: Host, value: Value, node: f.Node) -> None:
    """A value that holds the failure of a thread, a task or a check is thrown away by the expression `node`."""
    call = value.call if isinstance(value, Opaque) else None
    while type(node) is f.Op and node.operator == "await" and node.operands:
        node = node.operands[0]
    if call is None or (call.node is not node and type(node) is not f.Name):
        return
    for link in call.chain():
        if not link.kinds.isdisjoint(("detaches", "holds-failure")):
            reason = DETACHED if "detaches" in link.kinds else _DROPPED
            checks = checks_under(host, link.at)
            if not all(check.weak for check in checks):
                host.forget([check for check in checks if check.weak and check.frame is not host.frame])
            _void(host, [check for check in checks if not check.weak], reason)
        if "passes-failure" not in link.kinds:
            return
