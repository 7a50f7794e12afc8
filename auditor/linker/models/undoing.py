"""Starting and stopping patchers, and undoing or resetting doubles."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from auditor.linker.interp.events import Check, Event
from auditor.linker.interp.host import Host
from auditor.linker.interp.operations import deep_tags, entries, flatten, options, tagged
from auditor.linker.interp.values import NONE, Closure, Invocation, Obj, Opaque, Value
from auditor.linker.models import assertions, changes, forwarding
from auditor.linker.models.changes import (
    BLANK,
    Held,
    Keys,
    Moved,
    Registered,
    Reloaded,
    Started,
    Stubbed,
    Unstubbed,
    handles,
    keeper_of,
    setting,
)
from auditor.model.symbols import LENT, MOCK, NO_TAGS, At, Tags, has


def doubles_meant(call: Invocation) -> Keys:
    """The doubles that a method is called on: by their handles, or by what they stand in the place of."""
    symbol = call.receiver.symbol if call.receiver is not None else None
    if symbol is None:
        owner = call.receiver
        is_named = isinstance(owner, Opaque) and owner.call is None and owner.name[:1] != "?"
        return frozenset(
            [*handles(call.callee_tags), *([owner.name] if isinstance(owner, Opaque) and is_named else ())]
        )
    # `charge.mock.restore()` is about `charge`.
    names = {symbol.name, symbol.name.rpartition(".")[0] if symbol.kind == "variable" else symbol.name}
    return frozenset([(symbol.path, name) for name in names])


def _start(host: Host, at: At, tags: Tags, keeper: object = None, is_sure: bool = True) -> None:
    if started := handles(tags):
        changes.record(host, Started(at, host.when(), setting(host), started, keeper, is_sure))


def _patchers(values: list[Value]) -> list[Opaque]:
    return [
        value
        for value in values
        if isinstance(value, Opaque) and value.call and "patcher" in value.call.kinds and value.name.endswith(")")
    ]


def start(host: Host, call: Invocation) -> Value | None:
    _start(host, call.at, call.callee_tags, keeper_of(call))
    return Opaque(call.name + "()", call.callee_tags, "library", call)


def enter(host: Host, call: Invocation) -> Value | None:
    """A context manager is entered on behalf of a stack or a test case."""
    if not call.operands or host.quiet:
        return None
    manager = call.operands[0]
    opened(host, manager, call.at)
    opening: list[Event] = [event for event in host.events if type(event) is Held and call.at.holds(event.at)]
    entered = host.run_context_methods(manager, False, call) if isinstance(manager, Obj) else NONE

    def leave() -> None:
        if isinstance(manager, Obj):
            host.run_context_methods(manager, True, call)
        closed(host, manager, opening, call.at, call)

    later(host, call, leave)
    return None if entered is NONE else entered


def clean_up(host: Host, call: Invocation) -> Value | None:
    """The function is called with the arguments after it."""
    if not call.args or host.quiet:
        return None
    later(host, call, partial(_tidy, host, call))
    return NONE


def _tidy(host: Host, call: Invocation) -> None:
    began = len(host.events)
    host.invoke(call.args[0], call.args[1:], call)
    for event in host.events[began:]:
        if type(event) is Check and "at-exit" in call.kinds:
            event.is_excused = True


def later(host: Host, call: Invocation, work: Callable[[], object]) -> None:
    """Do some work when the test is over, or sooner if the keeper that a call is on is undone."""
    if call.latest("keeper", "on-test-case"):
        changes.record(host, Registered(call.at, host.when(), setting(host), keeper_of(call)))
    host.after_test(work)


def take_over(host: Host, call: Invocation, result: Opaque) -> None:
    if call.earlier is not None:
        changes.record(host, Moved(call.at, host.when(), setting(host), keeper_of(call.earlier), call))


def stub_for_a_while(host: Host, call: Invocation) -> Value | None:
    """A double runs the first function while the second one runs."""
    if len(call.args) < 2 or host.quiet:
        return None
    behaviour = forwarding.of_stub(host, call.args[0], call.unit)
    stub = Stubbed(call.at, host.when(), setting(host), doubles_meant(call), behaviour)
    changes.record(host, stub)
    host.run_callbacks(call.args, NO_TAGS, call)
    changes.record(host, Unstubbed(call.at, host.when(), setting(host), stub))
    return Opaque(call.name + "()", call.callee_tags, "library", call)


def decorate(host: Host, call: Invocation) -> Value | None:
    """A patcher is applied to a function, and is in place only while that runs."""
    function = call.arg(0)
    if len(call.args) != 1 or not isinstance(function, Closure) or function.symbol is not None:
        return None
    if call.node.callee in function.node.decorators:
        return function  # The interpreter starts it with the function.
    return host.decorated(function, Opaque(call.name, call.callee_tags, "library", call.earlier))


def escape(host: Host, call: Invocation) -> None:
    """Code that is not followed may call the mocks, and start the patchers, that it is given."""
    if call.kinds.isdisjoint(assertions.KINDS) and not has(call.callee_tags, "mock"):
        host.take(LENT, call.at)
    _start(host, call.at, deep_tags(_patchers(flatten(call.values))), is_sure=False)


def opened(host: Host, manager: Value, at: At) -> None:
    _start(host, at, deep_tags(_patchers(options(manager))))


def closed(host: Host, manager: Value, opening: list[Event], at: At, call: Invocation | None = None) -> None:
    """`opening` is what happened while the manager was made."""
    keys: set[object] = set(handles(deep_tags(_patchers(options(manager)))))
    if isinstance(manager, Opaque) and manager.call is not None:
        if "keeper" in manager.call.kinds:
            keys.add(keeper_of(manager.call))
        elif manager.call.latest("disposable"):
            keys.update(handles(manager.tags))
    if isinstance(manager, Obj) and (names := host.index.unit(at.path).idioms.words("disposes")):
        methods = [(key.name, value) for key, value in entries(manager) if isinstance(key, Opaque)]
        methods += [(method.name.strip("[]"), method) for method in (host.methods(manager.cls) if manager.cls else ())]
        for name, method in methods:
            if name in names and isinstance(method, Closure):
                host.enter(method.bound_to(manager), [], call)
    changes.undo(host, at, frozenset(keys))
    for event in opening:
        if type(event) is Held and at.holds(event.at):
            event.is_resumed, when = True, event.change.when._replace(phase=host.when().phase)
            changes.record(host, replace(event.change, at=at, when=when))


def begin(host: Host, decorators: list[Value], args: list[Value], at: At) -> list[Value]:
    """Start the patchers among a function's decorators, and give its arguments with the mocks that they pass."""
    patchers = _patchers(decorators)
    _start(host, at, deep_tags(patchers))
    passed = [patcher for patcher in reversed(patchers) if patcher.call and _passes_mock(patcher.call)]
    given = [tagged(arg, made.tags) if arg.tags == MOCK else arg for arg, made in zip(args, passed, strict=False)]
    return [*given, *args[len(given) :]]


def _passes_mock(call: Invocation) -> bool:
    new = call.given("by-name.new" if "by-name" in call.kinds else "patch.new")
    return new is None and "patch" in call.kinds and "each-keyword" not in call.kinds


def end(host: Host, decorators: list[Value], at: At) -> None:
    changes.undo(host, at, frozenset(handles(deep_tags(_patchers(decorators)))))


def restore(host: Host, call: Invocation, result: Opaque) -> None:
    """A mock function that has replaced nothing itself is only reset."""
    keys = doubles_meant(call) | handles(deep_tags(call.values))
    changes.undo(host, call.at, keys)
    if "resets" in call.kinds:
        reset(host, call, result)


def restore_all(host: Host, call: Invocation, result: Opaque) -> None:
    changes.undo(host, call.at, frozenset([keeper_of(call), ""]))


def reset(host: Host, call: Invocation, result: Opaque) -> None:
    """Some libraries leave a mock blank, and others give it its first behaviour again."""
    source = host.index.project.source(call.unit.path).data
    libraries = call.unit.idioms.words("resets-to-first")
    keeps_first = any(re.search(rf"\b{name}\.".encode(), source) for name in libraries)
    keys = frozenset([keeper_of(call)]) if "resets-all" in call.kinds else doubles_meant(call)
    changes.stub(host, call.at, keys, None if keeps_first else BLANK)


def reload(host: Host, call: Invocation, result: Opaque) -> None:
    changes.record(host, Reloaded(call.at, host.when(), setting(host)))
