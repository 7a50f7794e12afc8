"""Running the body of a test-side function."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from auditor.linker.interp import binding, classes, failures, premises
from auditor.linker.interp.events import Check, Frame, Summary
from auditor.linker.interp.machine import Forgotten, Machine
from auditor.linker.interp.operations import deep_tags, flatten, hinted, is_none, join, unknown
from auditor.linker.interp.values import (
    AFTER,
    BASE,
    NONE,
    UNKNOWN,
    ClassValue,
    Closure,
    Cond,
    Invocation,
    Lit,
    Obj,
    Opaque,
    Scope,
    Seq,
    Value,
    place,
)
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import NO_TAGS, At, Tags, without

MAX_DECLARING_CALLS = 2000
"""`Machine.max_calls` for a function that is given functions, or runs while a file's tests are being declared."""

MAX_FRESH_STATEMENTS = 1000
"""Until a test has run this many statements, each call in its own body starts those counts afresh."""

_MAX_RECURSION = 2
_MAY_BE_UNFINISHED = frozenset({Opaque, Obj, Seq, Cond})
_NO_KEYWORDS: Mapping[str, Value] = {}


def block(m: Machine, body: list[f.Node], scope: Scope, is_value: bool = False) -> Value:
    """Run some statements. With `is_value`, what the last one gives is used."""
    run = m.run
    if scope.parent is not None:
        for node in body:
            if type(node) is f.Function and node.name:
                scope.vars.setdefault(node.name.id, Closure(node, scope))
    was_dead, outer = run.dead, run.statement
    run.summary.statements += len(body)
    value: Value = NONE
    for node in body:
        is_used = is_value and node is body[-1]
        run.statement = None if is_used else node
        value = m.evaluators[type(node)](m, node, scope)
        if type(node) is f.Call and type(value) in _MAY_BE_UNFINISHED and not is_used:
            m.library.dropped(value, node, scope)
        elif type(node) is f.Return or type(node) is f.Raise:
            run.dead = True
    run.dead, run.statement = was_dead, outer
    return value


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
    if run.probing and (run.summary.acted or run.summary.calls_unknown):
        return UNKNOWN  # The helper that is being tried has already shown that it does more than compute.
    count = _count_call(m, closure)
    keywords = call.keywords if call and callback_tags is None else _NO_KEYWORDS
    depth = run.active.get(node, 0)
    if depth or count > m.max_calls:
        given = [*(args or ()), *keywords.values()]
        if depth and (depth > _MAX_RECURSION or not _has_function(args or [])):
            m.give_up(place(node, closure.scope), "a function that calls itself is followed only once", "arguments")
            return unknown(deep_tags(given))
        if count > MAX_DECLARING_CALLS or (count > m.max_calls and run.in_test and not _has_function(given)):
            return _enter_forgetfully(m, closure, given, call, label)
    frame = Frame(run.frame, closure, call, label, callback_tags is not None)
    missing = unknown(callback_tags or NO_TAGS) if args is None or callback_tags is not None else None
    return _run_frame(m, frame, closure, args or [], keywords, missing)


def _has_function(values: list[Value]) -> bool:
    return any(type(value) is Closure for value in values)


def _count_call(m: Machine, closure: Closure) -> int:
    """Note a call of a function, and give how many there have been."""
    run = m.run
    is_own_call = run.in_test and run.frame is not None and run.frame.parent is None
    if is_own_call and run.summary.statements < MAX_FRESH_STATEMENTS:
        run.calls, run.results = {}, {}
    run.summary.functions[closure.node] = closure.scope.unit.path
    count = run.calls[closure.node] = run.calls.get(closure.node, 0) + 1
    return count


def _enter_forgetfully(m: Machine, closure: Closure, given: list[Value], call: Invocation | None, label: str) -> Value:
    """Run a function on unknown arguments, unless that has been done. If it then checked something, so does this."""
    run = m.run
    reason = "a function is called too often for its arguments to be followed"
    if run.in_test:
        m.give_up(place(closure.node, closure.scope), reason, "arguments")
    else:
        m.give_up(place(closure.node, closure.scope), reason, "code", is_limit=True)
    key = Forgotten(closure.node, without(deep_tags(given), "reply", "run", "direct"), run.dead, run.swallowed)
    if key not in run.results:
        frame = Frame(run.frame, closure, call, label, True)
        result = _run_frame(m, frame, closure, [], _NO_KEYWORDS, unknown(key.tags))
        checks = [event for event in run.summary.events[frame.began :] if type(event) is Check]
        run.results[key] = result, checks[0] if checks else None
        return result
    result, check = run.results[key]
    if check is not None and call is not None:
        frame = Frame(run.frame, closure, call, label, False)
        frame.builds = run.statement is not call.node and result is not NONE
        m.emit_even_if_dead(replace(check, frame=frame))
    return result


def _run_frame(
    m: Machine, frame: Frame, closure: Closure, args: list[Value], keywords: Mapping[str, Value], missing: Value | None
) -> Value:
    run, node = m.run, closure.node
    if frame.path == m.auditing and not run.probing:  # What a probe saw may be thrown away.
        m.unentered[node] = None
    is_discarded = frame.call is not None and run.statement is frame.call.node
    outer = run.conditions, run.premises, run.swallowed, run.deferred, run.typing
    if run.swallowed and frame.is_callback and frame.call is not None and "records-failures" in frame.call.kinds:
        run.swallowed = False
    frame.began = len(run.summary.events)
    run.frame, run.deferred, run.typing = frame, False, False
    run.active[node] = run.active.get(node, 0) + 1

    is_decorated = bool(node.decorators) or (node.role == "test" and closure.cls is not None)
    decorators = _decorators_around(m, closure) if is_decorated else []
    if decorators:
        args = m.library.begun(decorators, args, place(node.name or node, closure.scope))
    scope = scope_for(m, closure)
    _bind_params(m, node, args, keywords, missing, scope)
    block(m, node.body, scope)
    if decorators:
        m.library.ended(decorators, At(frame.path, node.end - 1, node.end))
    while frame.postponed:
        work, frame.postponed = frame.postponed[0], frame.postponed[1:]
        work()
    result = join(frame.results) if frame.results else NONE
    frame.results = []
    if node.returns is not None:
        result = hinted(result, m.eval(node.returns, closure.scope))

    run.active[node] -= 1
    run.frame = frame.parent
    run.conditions, run.premises, run.swallowed, run.deferred, run.typing = outer
    if frame.has_yielded or node.is_async:
        _note_if_left(m, frame, closure, is_discarded)
    frame.builds = frame.call is not None and not (is_discarded or is_none(result) or frame.is_callback)
    return result


def _note_if_left(m: Machine, frame: Frame, closure: Closure, is_discarded: bool) -> None:
    """A generator or a coroutine whose result nothing takes runs none of its code, or runs on unwatched."""
    call, unit = frame.call, closure.scope.unit
    is_lazy = frame.has_yielded or unit.language.lazy_async
    if frame.is_callback or call is None or m.run.awaited is call.node or not (is_lazy or is_discarded):
        return
    if any(spelling(mark) not in unit.idioms.words("context-maker") for mark in closure.node.decorators):
        return
    if not is_lazy:
        for event in m.run.summary.events[frame.began :]:
            if type(event) is Check:
                event.is_excused = True
    elif is_discarded or premises.unused_value(m, call.node, call.scope) is call.node:
        failures.never_started(m, frame)


def _decorators_around(m: Machine, closure: Closure) -> list[Value]:
    """Those of a function, and for a test those of each class that had it when the class was decorated.

    A function inside another is decorated where it is declared.
    """
    node, owner, receiver = closure.node, closure.cls, closure.receiver
    owners: list[tuple[f.Function | f.Class, Scope]] = []
    if node.role == "test" and owner is not None and isinstance(receiver, Obj) and receiver.cls is not None:
        for cls in classes.own_classes(m, receiver.cls):
            if (
                cls.node.decorators
                and cls.symbol is None
                and owner.node in [each.node for each in classes.own_classes(m, cls)]
            ):
                owners.append((cls.node, cls.scope))
    if node.decorators and (owner is not None or closure.scope.parent is None):
        owners.append((node, closure.scope))
    lists = [m.include(decorators_of(m, written, scope)) for written, scope in owners]
    lists.append(closure.scope.vars.get(decorators_key(node), NONE))
    return [value for each in lists if isinstance(each, Seq) for value in each.items]


def decorators_key(node: f.Function) -> str:
    """The variable in which a function's scope keeps the decorators of one that it declares."""
    return f"<decorators {node.start}>"


def decorated(m: Machine, function: Closure, decorator: Value) -> Closure:
    """A function that has a decorator, and passes its arguments on to another."""
    span = function.node.start, function.node.end
    inner, args, keywords = [f.Name(*span, name) for name in ("<inner>", "<args>", "<keywords>")]
    params = [f.Param(*span, args, rest="positional"), f.Param(*span, keywords, rest="keywords")]
    call = f.Call(*span, inner, [f.Op(*span, "spread", [args])], ((f.STAR, keywords),))
    wrapper = Closure(f.Function(*span, None, params, [f.Return(*span, call)], (inner,)), m.scope(function.scope))
    wrapper.scope.vars.update({inner.id: function, decorators_key(wrapper.node): Seq([decorator])})
    return wrapper


def scope_for(m: Machine, closure: Closure) -> Scope:
    scope, name, receiver = m.scope(closure.scope), closure.node.receiver, closure.receiver
    if name and receiver is not None:
        scope.vars[name] = receiver
        if closure.cls is not None and closure.cls.node.bases:
            proxy = scope.vars[f.SUPER] = Obj(m.store())
            proxy.store.vars[AFTER] = closure.cls
            proxy.store.vars[BASE] = Obj(receiver.store, receiver) if isinstance(receiver, ClassValue) else receiver
    elif name:
        scope.vars[name] = Obj(m.store(), closure.cls) if closure.cls else UNKNOWN
    return scope


def _bind_params(
    m: Machine, node: f.Function, args: list[Value], keywords: Mapping[str, Value], missing: Value | None, scope: Scope
) -> None:
    """`missing` stands for the arguments that may have been given, and are not known."""
    position, left = 0, dict(keywords) if keywords else {}
    if missing is None and left and (f.STAR in left or BASE in left):
        missing = unknown(deep_tags(left.values()))
    for param in node.params:
        name = param.target.id if type(param.target) is f.Name else ""
        value: Value
        if param.rest == "positional":
            value = Seq(args[position:]) if missing is None else Seq([*args[position:], missing], exact=False)
            position = len(args)
        elif param.rest:
            value = Obj(m.store())
            value.store.vars.update(left if missing is None else {**left, BASE: missing})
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
            value = value if param.rest else hinted(value, hint)
        if name:
            scope.vars[name] = value
        else:
            binding.bind(m, param.target, value, scope)


def run_context_methods(m: Machine, manager: Obj, is_leaving: bool, call: Invocation | None = None) -> Value:
    """Run the method that enters or leaves a test-side context manager, and give its result."""
    cls = manager.cls
    entered: Value = NONE
    if cls is None:
        return entered
    for name in cls.scope.unit.idioms.words("context-method")[is_leaving::2]:
        method = classes.lookup(m, cls, name)
        if isinstance(method, Closure) and method.symbol is None:
            result = enter(m, method.bound_to(manager), None, call, cls.name)
            if result is not NONE:
                entered = result
    return entered


def run_callbacks(
    m: Machine, values: list[Value], tags: Tags, call: Invocation | None, item: Value | None = None
) -> Tags:
    """Run the functions that are handed to code which is not interpreted, and give their results' tags."""
    found = NO_TAGS
    if m.run.quiet or m.run.deferred:
        return found
    for value in values:
        if type(value) is Lit or type(value) is Opaque or (type(value) is Obj and value.cls is not None):
            continue
        for callback in flatten([value]):
            if type(callback) is Closure and _may_be_called_back(m, callback):
                args = [*callback.given, item] if item is not None else list(callback.given)
                result = enter(m, callback, args, call, callback.name, without(tags, "mock", "double"))
                found |= deep_tags([result]) | callback.tags
    return found


def mapped(m: Machine, function: Closure, item: Value, tags: Tags, call: Invocation) -> Value | None:
    """What a function gives for an item of a list; None if it is not one to run now."""
    if m.run.quiet or m.run.deferred or not _may_be_called_back(m, function):
        return None
    was_looping, m.run.looping = m.run.looping, True
    result = enter(m, function, [*function.given, item], call, function.name, without(tags, "mock", "double"))
    m.run.looping = was_looping
    return result


def _may_be_called_back(m: Machine, function: Closure) -> bool:
    """A function or bound method of the tests' own, other than one written in the declaration under way."""
    if function.scope.unit.is_product or (function.cls is not None and function.receiver is None):
        return False
    return m.run.declaring is None or not m.run.declaring.holds(place(function.node, function.scope))


def decorators_of(m: Machine, node: f.Function | f.Class, scope: Scope) -> Summary:
    """The decorators, evaluated once, as a list."""
    return m.once(
        scope, (node, "decorators"), lambda: Seq([m.eval(mark, scope) for mark in node.decorators]), in_test=True
    )
