"""Running the body of a test-side function."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from auditor.linker import expressions, members, statements
from auditor.linker.events import Checked, Frame
from auditor.linker.operations import deep_tags, join, unknown
from auditor.linker.run import MAX_CALLS, MAX_CONTEXTS, MAX_FRESH_STEPS, Forgotten
from auditor.linker.values import NONE, UNKNOWN, ClassValue, Closure, Invocation, Lit, Obj, Scope, Seq, Value
from auditor.model import facts as f
from auditor.model.symbols import NO_TAGS, Tags, without

if TYPE_CHECKING:
    from auditor.linker.machine import Machine


def enter(
    m: Machine,
    closure: Closure,
    args: list[Value] | None,
    call: Invocation | None = None,
    label: str = "",
    callback_tags: Tags | None = None,
) -> Value:
    """Run a test-side function. With `args` None, or as a callback, missing arguments are unknown."""
    run, node = m.run, closure.node
    if run.in_test and run.frame is not None and run.frame.parent is None and run.summary.steps < MAX_FRESH_STEPS:
        run.contexts, run.results = {}, {}
    count = run.tally(node, closure.scope.unit.path)
    keywords = call.keywords if call and callback_tags is None else {}
    given, depth = [*(args or ()), *keywords.values()], run.depth(node)
    if depth and (depth > 2 or not any(type(each) is Closure for each in args or ())):
        return unknown(deep_tags(given))
    frame, key = Frame(run.frame, closure, call, label), None
    if count > MAX_CALLS or (count > MAX_CONTEXTS and run.in_test and not any(type(each) is Closure for each in given)):
        args, keywords, callback_tags = None, {}, without(deep_tags(given), "reply", "run", "direct")
        key = Forgotten(node, callback_tags, run.dead, run.swallowed)
        if (outcome := run.recall(key)) is not None:
            return _again(m, *outcome, frame)
    if closure.scope.unit.path == m.auditing:
        m.unentered[node] = None
    frame.is_callback = callback_tags is not None
    is_discarded = call is not None and run.statement is call.node
    missing = unknown(callback_tags or NO_TAGS) if args is None or callback_tags is not None else None
    state = run.frame, run.conditions, run.deferred, run.looping, run.typing, run.began
    run.frame, run.deferred, run.typing = frame, False, False
    before = run.began = len(run.summary.events)
    run.active[node] = depth + 1

    def follow() -> Value:  # A `partial` would use up the machine's stack in a long chain of helpers.
        return _follow(m, frame, closure, args or [], keywords, missing)

    if run.in_test and frame.parent is not None and key is None and not run.probing:
        manner = tuple(keywords), frame.is_callback, bool(label), call is None, _audited_package(m, closure)
        result = m.shelf.call(m, [closure, missing, *given], manner, follow)
    else:
        result = follow()
    run.active[node] = depth
    run.frame, run.conditions, run.deferred, run.looping, run.typing, run.began = state
    is_void = type(result) is Lit and result.value is None
    frame.builds = call is not None and not (is_discarded or is_void or frame.is_callback)
    if key is not None:
        run.results[key] = result, next((each for each in run.summary.events[before:] if type(each) is Checked), None)
    return result


def _audited_package(m: Machine, closure: Closure) -> str:
    """Where names are private to a package, what a helper may touch depends on which package its test is in."""
    return m.unit(m.auditing).module.key if m.auditing and closure.scope.unit.language.private_to_package else ""


def _follow(
    m: Machine, frame: Frame, closure: Closure, args: list[Value], keywords: Mapping[str, Value], missing: Value | None
) -> Value:
    node, scope = closure.node, _scope_for(m, closure)
    _bind_params(m, node, args, keywords, missing, scope)
    statements.block(m, node.body, scope)
    result = join(frame.results) if frame.results else NONE
    frame.results.clear()
    return result if node.returns is None else expressions.hinted(result, m.eval(node.returns, closure.scope))


def _again(m: Machine, result: Value, check: Checked | None, frame: Frame) -> Value:
    """A call that is not followed, since one like it was. If that one checked something, so does this."""
    if check is not None and frame.call is not None:
        frame.builds = m.run.statement is not frame.call.node and result is not NONE
        m.emit(repeated := replace(check))
        repeated.frame = frame
    return result


def _scope_for(m: Machine, closure: Closure) -> Scope:
    scope, name, receiver = m.scope(closure.scope), closure.node.receiver, closure.receiver
    if name and receiver is not None:
        scope.held[name] = receiver
        if closure.cls is not None and closure.cls.node.bases:
            instance = Obj(receiver.store, receiver) if isinstance(receiver, ClassValue) else receiver
            proxy = scope.held[f.SUPER] = Obj(m.store())
            proxy.store.vars.update({members.AFTER: closure.cls, members.BASE: instance})
    elif name:
        scope.held[name] = Obj(m.store(), closure.cls) if closure.cls else UNKNOWN
    return scope


def _bind_params(
    m: Machine, node: f.Function, args: list[Value], keywords: Mapping[str, Value], missing: Value | None, scope: Scope
) -> None:
    position, left = 0, dict(keywords)
    if missing is None and (f.STAR in left or members.BASE in left):
        missing = unknown(deep_tags(left.values()))
    for param in node.params:
        name = param.target.id if type(param.target) is f.Name else ""
        value: Value
        if param.rest == "positional":
            value = Seq(args[position:]) if missing is None else Seq([*args[position:], missing], exact=False)
            position = len(args)
        elif param.rest:
            value = Obj(m.store())
            value.store.vars.update(left if missing is None else {**left, members.BASE: missing})
        elif name in left:
            value = left.pop(name)
        elif position < len(args):
            value, position = args[position], position + 1
        elif param.default is not None:
            default = m.eval(param.default, scope)
            value = default if missing is None else join([default, missing])
        else:
            value = missing or UNKNOWN
        if param.type is not None:
            hint = m.eval(param.type, scope)
            value = value if param.rest else expressions.hinted(value, hint)
        if name:
            scope.held[name] = value
        else:
            statements.bind(m, param.target, value, scope)
