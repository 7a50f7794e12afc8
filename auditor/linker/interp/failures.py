"""Recording what can fail a test, whether a statement or a library does the checking."""

from __future__ import annotations

from auditor.index.units import Unit
from auditor.linker.interp import classes
from auditor.linker.interp.events import Check, Event, Frame
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.operations import deep_tags, flatten, is_none, short_name
from auditor.linker.interp.values import UNKNOWN, ClassValue, Closure, Cond, Lit, Opaque, Scope, Value, place
from auditor.model import facts as f
from auditor.model.nodes import dotted, names_in, spelling
from auditor.model.symbols import At, Tag, Tags, has, without
from auditor.model.timeline import Called, Expectation, Phase, Requested, Spawned, Step

SWALLOWED = "fails into a handler that drops the failure"
_ONLY_COMPARES = frozenset(
    {"assert-equal", "assert-not-equal", "assert-in", "assert-not-in", "assert-contains", "assert-true", "assert-false"}
    | {"assert-unary", "assert-mock", "assert-instance", "matcher-method", "has-message"}
)
_NO_KINDS: frozenset[str] = frozenset()


def escapes(kinds: frozenset[str], from_any_handler: bool) -> bool:
    """Whether the failure of an assertion gets past a handler."""
    return "escapes-handlers" in kinds or (not from_any_handler and "escapes-ordinary" in kinds)


def check(m: Machine, at: At, condition: Value, vacuous: str = "", kinds: frozenset[str] = _NO_KINDS) -> Check:
    run = m.run
    if run.dead:
        vacuous = "can never be reached"
    elif run.swallowed and not vacuous and not escapes(kinds, run.swallowed_all):
        vacuous = SWALLOWED
    tags = deep_tags([condition])
    phase: Phase = "body" if run.is_body else run.phase  # What a test checks as it ends is still its own check.
    event = Check(at, run.frame, phase, run.is_certain(), condition, tags, vacuous, kinds=kinds)
    event.on_mock = has(tags, "mock") and not has(tags, "reply", "run", "direct", "result")
    event.conditions = run.conditions
    if run.premises:
        event.guards = tuple([each.value if each.holds else Cond("not", [each.value]) for each in run.premises])
    holds = True
    while isinstance(condition, Cond) and condition.operator == "not" and condition.operands:
        condition, holds = condition.operands[0], not holds
    if holds and isinstance(condition, Cond) and condition.operator == "raised":
        event.raises = exceptions(m, condition.operands[1:])
    m.emit_even_if_dead(event)
    return event


def guard(m: Machine, value: Value, at: At) -> None:
    """An error that would end the test."""
    if not m.run.dead:
        event = check(m, at, Cond("succeeds", [value]))
        event.weak = True
        if isinstance(value, Opaque) and value.call is not None and "spawn" in value.call.kinds:
            event.tags = without(event.tags, "run")  # The program has only been looked up.


def fail(m: Machine, at: At, kinds: frozenset[str] = _NO_KINDS) -> None:
    """Failing under a condition asserts its opposite."""
    frame = m.run.frame
    in_helper = frame is not None and frame.parent is not None and not frame.is_callback
    if (m.run.swallowed and not kinds) or (m.run.dead and in_helper):
        return
    guards = m.run.guards()
    event = check(m, at, Cond("not", guards[-1:]) if guards else UNKNOWN, kinds=kinds)
    event.weak = bool(guards) and _is_error_test(guards[-1])
    event.tags |= deep_tags(guards)
    event.certain = len(m.run.conditions) < 2 and not m.run.looping and not (frame and frame.in_callback)
    event.guards = event.guards[:-1] if guards else event.guards
    event.conditions = event.conditions[:-1]
    test = guards[0] if len(guards) == 1 else None
    if frame is not None and isinstance(test, Cond) and test.operator in ("==", "!=") and is_none(test.operands[1]):
        event.stated = exit_by_error(test.operands[0], test.operator == "==", m.index.unit(frame.path))


def exit_by_error(error: Value, is_expected: bool, unit: Unit) -> Expectation | None:
    """Running a program gives an error unless its exit code is 0."""
    if isinstance(error, Opaque) and "exit-error" in unit.idioms.kinds(error.name):
        return Expectation("exit", "!=" if is_expected else "==", (0,), error.tags)
    return None


def _is_error_test(condition: Value) -> bool:
    if not isinstance(condition, Cond):
        return False
    against_nothing = any(is_none(operand) for operand in condition.operands)
    return condition.operator == "caught" or (condition.operator == "!=" and against_nothing)


def raised(m: Machine, value: Value, at: At, unit: Unit) -> None:
    """A throw checks something, unless a callback throws to play a part."""
    frame, conditions = m.run.frame, m.run.conditions
    if frame is None or (isinstance(value, Opaque) and "skip-now" in unit.idioms.kinds(value.name.removesuffix("()"))):
        return
    is_conditional = bool(conditions) and conditions[-1][1] is frame
    if is_conditional or "failure-type" in unit.idioms.kinds(short_name(value)) or not frame.in_callback:
        fail(m, at)


def exceptions(m: Machine, values: list[Value]) -> tuple[str, ...]:
    """The exceptions that are named, and then those that they derive from."""
    kinds = [kind for kind in flatten(values) if not isinstance(kind, Closure | Lit)]
    kinds += [base for kind in kinds if isinstance(kind, ClassValue) for base in classes.lineage(m, kind)[1:]]
    return tuple([name for name in map(short_name, kinds) if name[:1].isupper()])


def attempted(events: list[Event]) -> Tags:
    """Tags for the outcome of some code, such as the error that it may raise."""
    tags = set()
    for event in events:
        if type(event) is Called:
            tags.add(Tag("result" if event.derived else "direct", "", event.symbol))
        elif type(event) is Requested:
            tags.add(event.reply)
        elif type(event) is Spawned:
            tags.add(Tag("run"))
    return frozenset(tags)


def cover(opening: list[Event], inside: list[Event], body: list[f.Node], unit: Unit) -> None:
    """A check that is a context manager is about the code in its block."""
    for event in opening:
        if type(event) is not Check:
            continue
        event.tags |= attempted(inside)
        if event.raises is not None:
            for inner in inside:
                if type(inner) is Check and inner.weak:
                    inner.stated = None
            after_raising(body, [inner for inner in inside if type(inner) is Check], event.raises, unit)


def must_fail(m: Machine, test: f.Function, unit: Unit, message: str) -> None:
    """A test passes by any failure with this `message` in it, which may be that of one of its checks."""
    checks = [event for event in m.run.summary.events if type(event) is Check]
    last = m.project.source(unit.path).text(test.body[-1].start, test.body[-1].end) if test.body else ""
    is_of_a_check = message in last or "failure-text" in unit.idioms.kinds(f"<message>.{message}")
    for check in checks:
        check.is_excused = is_of_a_check and (not message or check.at.start >= test.body[-1].start)
    is_unwrapped = any(each.weak and each.at.end == node.end - 1 for node in test.body[-2:-1] for each in checks)
    if not message or not is_of_a_check:
        after_raising(test.body, checks, (message,) if message or is_unwrapped else (), unit)


def after_raising(body: list[f.Node], checks: list[Check], raises: tuple[str, ...], unit: Unit) -> None:
    """The checks that end a block which must raise are never reached by a test that passes."""
    if any("failure-type" in unit.idioms.kinds(name) for name in raises):
        return
    by_place = {(check.at.start, check.at.end): check for check in checks if check.at.path == unit.path}
    may_be_its_own = not raises or "reading-error" in unit.idioms.kinds(raises[0])
    for position in range(len(body) - 1, 0, -1):
        node = body[position]
        last = by_place.get((node.start, node.end))
        if last is None or not (type(node) is f.Assert or last.kinds & _ONLY_COMPARES) or _may_act(node, unit):
            return
        if _always_fails(node, unit):
            continue  # It is there for the case that nothing is raised.
        earlier = body[:position]
        bound = {name.id for each in earlier if type(each) is f.Assign for name in names_in(each.target)}
        if (
            may_be_its_own
            and not escapes(last.kinds, True)
            and any(type(part) is f.Name and part.id in bound for part in f.walk(node))
        ):
            return
        if any((each.start, each.end) not in by_place and _may_act(each, unit, True) for each in earlier):
            last.vacuous = last.vacuous or "comes after the call that is expected to raise"


def _may_act(node: f.Node, unit: Unit, with_itself: bool = False) -> bool:
    """Whether a statement makes a call that may be the one to raise, apart from the chain of its own assertion."""
    calls = [part for part in f.walk(node) if type(part) is f.Call and (with_itself or part.start != node.start)]
    return any(spelling(call.callee) not in unit.idioms.words("inspects") for call in calls)


def expected_by_handler(m: Machine, node: f.Try, kinds: list[Value], before: int, scope: Scope) -> None:
    """`try: act(); fail() except X:` expects X."""
    if kinds and any(_always_fails(end, scope.unit) for end in (*node.body[-1:], *node.after[:1])):
        event = check(m, place(node, scope), Cond("holds", kinds))
        event.raises = exceptions(m, kinds)
        event.tags |= attempted(m.run.summary.events[before:])


def _always_fails(node: f.Node, unit: Unit) -> bool:
    if isinstance(node, f.Assert):
        return isinstance(node.test, f.Const) and not node.test.value
    if isinstance(node, f.Call):
        is_false = bool(node.args) and isinstance(node.args[0], f.Const) and node.args[0].value is False
        kinds = unit.idioms.kinds(dotted(node.callee))
        return spelling(node.callee) in unit.idioms.words("fail-word") or (is_false and "assert-true" in kinds)
    return isinstance(node, f.Raise)


def only_caught(m: Machine, began: int, is_explained: bool) -> None:
    """The checks of an idle handler hold for any error. They are not worth a word if it hides the block's own."""
    events = m.run.summary.events
    for event in events[began:]:
        if type(event) is Check and (is_explained or "needs-error" in event.kinds):
            events.remove(event)
        elif type(event) is Check and not event.vacuous:
            event.vacuous = "holds for any error that was caught"


def for_each_item(events: list[Event], items: Value) -> None:
    """These events are those of a loop. If it is over a part of a reply or of some output, that may be empty."""
    is_part = type(items) is Opaque and not (items.call and Closure in map(type, items.call.values))
    if is_part and has(items.tags, "reply", "run"):
        for event in events:
            if type(event) is Check:
                event.rounds += (items,)


def never_started(m: Machine, frame: Frame) -> None:
    """A generator or a coroutine was called, and its result thrown away."""
    events = m.run.summary.events
    for event in events[frame.began :]:
        if type(event) is Check and not event.vacuous:
            event.vacuous = "is in a generator or coroutine that nothing drives"
        elif isinstance(event, Step) and frame.has_yielded:
            events.remove(event)
