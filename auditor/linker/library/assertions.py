"""Everything that can fail a test, turned into `Checked` events."""

from __future__ import annotations

from typing import TYPE_CHECKING

from auditor.linker import classes, vacuity
from auditor.linker.events import Called, Checked, Event, Expectation, Noted, Requested, Spawned
from auditor.linker.expectations import numbers
from auditor.linker.operations import deep_tags, flatten, options, text
from auditor.linker.units import Unit
from auditor.linker.values import (
    NONE,
    UNKNOWN,
    ClassValue,
    Closure,
    Cond,
    Invocation,
    Lit,
    Opaque,
    Scope,
    Seq,
    Value,
    place,
)
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import NO_TAGS, At, Tag, Tags, has, without
from auditor.project.idioms import last_name

if TYPE_CHECKING:
    from auditor.linker.machine import Machine

SWALLOWED = "fails into a handler that drops the failure"
_SHAPES = {"assert-equal": "==", "assert-not-equal": "!=", "assert-in": "in", "assert-contains": "contains"}
_UNARY = ("assert-true", "assert-false", "assert-unary", "assert-no-error")
_STATED = ("assert-status", "assert-exit-code", "assert-success", "assert-failure")
_USUAL_STATUS = {"assert-page": 200, "assert-redirect": 302}
KINDS = frozenset({*_SHAPES, *_UNARY, *_STATED, "assert", "assert-raises", "assert-mock", "fail", "expect", "matcher"})


def check(m: Machine, at: At, condition: Value, vacuous: str = "") -> Checked:
    run = m.run
    if run.dead:
        vacuous = "can never be reached"
    elif run.swallowed and not vacuous:
        vacuous = SWALLOWED
    tags = deep_tags([condition])
    on_mock = has(tags, "mock") and not has(tags, "reply", "run", "direct", "result")
    event = Checked(at, condition, tags, vacuous, on_mock=on_mock)
    holds = True
    while isinstance(condition, Cond) and condition.operator == "not" and condition.operands:
        condition, holds = condition.operands[0], not holds
    if holds and isinstance(condition, Cond) and condition.operator == "raised":
        event.raises = _exceptions(m, condition.operands[1:])
    m.emit(event)
    return event


def guard(m: Machine, value: Value, at: At) -> None:
    """An error that would end the test."""
    if not m.run.dead:
        event = check(m, at, Cond("succeeds", [value]))
        event.weak = True
        if isinstance(value, Opaque) and value.link is not None and "spawn" in value.link.kinds:
            event.tags = without(event.tags, "run")  # The program has only been looked up.


def _failure(m: Machine, at: At) -> None:
    """Failing under a condition asserts its opposite."""
    frame = m.run.frame
    if m.run.swallowed or (m.run.dead and frame is not None and frame.parent is not None and not frame.is_callback):
        return
    own = m.run.guards()
    event = check(m, at, Cond("not", own[-1:]) if own else UNKNOWN)
    event.weak = bool(own) and _is_error_test(own[-1])
    event.tags |= deep_tags(own)
    if len(own) == 1 and isinstance(test := own[0], Cond) and test.operator in ("==", "!=") and frame is not None:
        error, other = test.operands
        if type(other) is Lit and other.value is None:
            event.stated = _exit_by_error(error, test.operator == "==", m.unit(frame.path))


def _exit_by_error(error: Value, is_expected: bool, unit: Unit) -> Expectation | None:
    """Running a program gives an error unless its exit code is 0."""
    if isinstance(error, Opaque) and "exit-error" in unit.idioms.kinds(error.name):
        return Expectation("exit", "!=" if is_expected else "==", (0,), error.tags)
    return None


def _is_error_test(condition: Value) -> bool:
    if not isinstance(condition, Cond):
        return False
    against_nothing = any(type(each) is Lit and each.value is None for each in condition.operands)
    return condition.operator == "caught" or (condition.operator == "!=" and against_nothing)


def raised(m: Machine, value: Value, at: At, scope: Scope) -> None:
    """A throw checks something, unless a callback throws to play a part."""
    frame, conditions = m.run.frame, m.run.conditions
    if isinstance(value, Opaque) and "skip-now" in scope.unit.idioms.kinds(value.name.removesuffix("()")):
        return
    is_conditional = bool(conditions) and conditions[-1][1] is frame
    is_failure = "failure-type" in scope.unit.idioms.kinds(named(value))
    if frame is not None and (is_conditional or is_failure or not vacuity.in_callback(m)):
        _failure(m, at)


def named(value: Value) -> str:
    if isinstance(value, ClassValue):
        return value.name
    if value.symbol is not None:
        return last_name(value.symbol.name)
    return last_name(value.name.removesuffix("()")) if isinstance(value, Opaque) else ""


def generic(m: Machine, call: Invocation) -> Checked:
    return check(m, call.at, Cond("holds", call.values))


def call(m: Machine, callee: Opaque, call: Invocation, result: Opaque, before: int) -> None:
    """`before` is how many events there were before the call's callbacks ran."""
    kinds = call.kinds
    subject = call.latest("expect")
    if "checked-runner" in kinds or ("checks-if-asked" in kinds and _is_true(call.keywords.get("check"))):
        event = check(m, call.at, Cond("succeeds", [Opaque("?", call.tags)]))
        event.stated, event.weak = Expectation("exit", "==", (0,), call.tags), True
    elif "fail" in kinds and (call.args or "needs-error" not in kinds):
        _failure(m, call.at)
    elif "needs-error" in kinds:
        if vacuity.in_callback(m):  # The test runs out of time unless the callback is called.
            check(m, call.at, UNKNOWN)
    elif "expect" not in kinds and (kinds & KINDS or subject is not None):
        if subject is not None or "matcher" not in kinds:
            _assertion(m, _with_matcher(call), subject, m.run.summary.events[before:])
    elif "catches" in kinds:
        vacuity.caught(m, call)
    elif "status-option" in kinds and (codes := numbers(call.keywords.get("status", UNKNOWN))):
        check(m, call.at, Cond("holds", [result])).stated = Expectation("status", "==", codes, result.tags)
    elif kinds.isdisjoint(("expect", "pure", "double")):
        _unfamiliar(m, callee, call)


def _unfamiliar(m: Machine, callee: Opaque, call: Invocation) -> None:
    """Unknown code can fail the test if it is given the test's handle, and may do so if it is given an outcome."""
    idioms = call.scope.unit.idioms
    for each in call.args:
        if type(each) is Opaque and "test-handle" in idioms.kinds(each.name):
            check(m, call.at, Cond("holds", call.args)).weak = True
            return
    may_check = (callee.origin == "library" and not call.kinds) or "may-check" in call.kinds
    if may_check and m.run.statement is call.node and has(deep_tags(call.values), "reply", "run", "direct", "result"):
        m.emit(Noted(call.at, "may-check"))


def _with_matcher(call: Invocation) -> Invocation:
    """Read `To(Equal(x))` as a matcher that takes `x` itself."""
    matcher = call.arg(0) if "takes-matcher" in call.kinds else None
    if not isinstance(matcher, Opaque) or matcher.call is None or "matcher" not in matcher.call.kinds:
        return call
    merged = call.with_args(matcher.call.args)
    merged.kinds |= matcher.call.kinds
    merged.node = f.Call(call.node.start, call.node.end, call.node.callee, matcher.call.node.args)
    return merged


def _is_true(value: Value | None) -> bool:
    return value is not None and not all(isinstance(each, Lit) and not each.value for each in options(value))


def _operands(call: Invocation, subject: Invocation | None) -> list[tuple[Value, f.Node | None]]:
    """The values that are checked, each with its expression where that is certain."""
    idioms = call.scope.unit.idioms

    def given(link: Invocation) -> list[tuple[Value, f.Node | None]]:
        nodes = link.node.args if len(link.node.args) == len(link.args) else [None] * len(link.args)
        pairs: list[tuple[Value, f.Node | None]] = list(zip(link.args, nodes, strict=True))
        is_handle = pairs and type(first := pairs[0][0]) is Opaque and "test-handle" in idioms.kinds(first.name)
        return pairs[1:] if is_handle or "takes-handle" in link.kinds else pairs

    return [*given(subject)[:1], *given(call)] if subject else given(call)


def _assertion(m: Machine, call: Invocation, subject: Invocation | None, inside: list[Event]) -> None:
    kinds = call.kinds
    pairs = _operands(call, subject)
    values = [value for value, _ in pairs]
    negated = subject is not None and "negated" in kinds
    shape = next((operator for kind, operator in _SHAPES.items() if kind in kinds), None)
    condition: Value
    if shape and len(values) > 1:
        pairs = pairs[:2]
        condition = Cond("in", values[1::-1]) if shape == "contains" else Cond(shape, values[:2])
    elif any(kind in kinds for kind in _UNARY) and values:
        pairs = pairs[:1]
        negated ^= "assert-false" in kinds
        condition = values[0] if kinds & {"assert-true", "assert-false"} else Cond("holds", values[:1])
    else:
        keywords = [value for name, value in call.keywords.items() if name not in ("msg", "message", "msg_prefix")]
        receiver = [call.receiver] if call.receiver is not None and subject is None else []
        checked = values[:2] if "has-message" in kinds else values
        condition = Cond("holds", [*checked, *keywords, *(Opaque("?", each.tags) for each in receiver)])
    condition = Cond("not", [condition]) if negated else condition
    vacuous = vacuity.of_assertion(m, condition, pairs, call)
    event = check(m, call.at, condition, "" if vacuity.marks_arrival(m, vacuous) else vacuous)
    if "escapes-handlers" in kinds and event.vacuous == SWALLOWED:
        event.vacuous = ""
    event.call, event.weak = call, "assert-no-error" in kinds
    m.run.counted |= "counts-checks" in kinds and not m.run.dead
    event.tags |= (subject.tags if subject else NO_TAGS) | attempted(inside)
    event.on_mock |= "assert-mock" in kinds
    if "assert-raises" in kinds and not negated:
        event.raises = _exceptions(m, [*values[bool(subject and subject.args) :], *call.keywords.values()])
    if not negated:
        event.stated = _stated(call, values[bool(subject and subject.args) :], event.tags)
    if kinds & {"assert-no-error", "assert-error"} and values and not m.run.conditions:
        event.stated = _exit_by_error(values[0], ("assert-error" in kinds) != negated, call.scope.unit)


def _exceptions(m: Machine, values: list[Value]) -> tuple[str, ...]:
    """The exceptions that are named, and then those that they derive from."""
    kinds = [each for value in values for each in flatten([value], 2) if not isinstance(each, Closure | Lit)]
    kinds += [base for each in kinds if isinstance(each, ClassValue) for base in classes.lineage(m, each)[1:]]
    return tuple(name for each in kinds if (name := named(each))[:1].isupper())


def _stated(call: Invocation, values: list[Value], tags: Tags) -> Expectation | None:
    kinds = call.kinds
    given = call.keywords.get("status_code") or (values[0] if values else None)
    codes = numbers(given) if given is not None else None
    for kind in kinds & _USUAL_STATUS.keys():
        said = call.keywords.get("status_code")
        return Expectation("status", "==", numbers(said) if said else (_USUAL_STATUS[kind],), tags)
    if "assert-status" in kinds and given is not None:
        is_status = codes is not None or (len(values) == 1 and text(given) is None and isinstance(given, Opaque))
        return Expectation("status", "==", codes, tags) if is_status else None
    if "assert-exit-code" in kinds and given is not None:
        return Expectation("exit", "==", codes, tags)
    if "assert-success" in kinds or "assert-failure" in kinds:
        return Expectation("exit", "==" if "assert-success" in kinds else "!=", (0,), tags)
    return None


def left_uncalled(m: Machine, value: Opaque, node: f.Attr, scope: Scope, returned: bool = False) -> None:
    """A statement that ends in a member: a matcher that works as a property, or one that nobody called."""
    kinds, at = scope.unit.idioms.kinds(value.name), place(node, scope)
    subject = value.link.latest("expect") if value.link else None
    if "property-matcher" in kinds:
        pairs = _operands(subject, None)[:1] if subject else []
        checked = pairs[0][0] if pairs else Opaque("?", value.tags)
        truth = "assert-true" in kinds and "negated" not in kinds and pairs and pairs[0][1] is not None
        reason = vacuity.of_condition(m, pairs[0][1] or node, checked, scope) if truth else ""
        check(m, at, checked if truth else Cond("holds", [checked]), reason).on_mock |= "assert-mock" in kinds
    elif not returned and (subject is not None or "assert-mock" in kinds):
        check(m, at, NONE, "names a matcher and never calls it")


def attempted(events: list[Event]) -> Tags:
    """Tags for the outcome of some code, such as the error that it may raise."""
    tags = set()
    for event in events:
        if type(event) is Called and not event.derived:
            tags.add(Tag("direct", "", event.symbol))
        elif type(event) is Requested:
            tags.add(event.reply)
        elif type(event) is Spawned:
            tags.add(Tag("run"))
    return frozenset(tags)


def cover(opening: list[Event], inside: list[Event]) -> None:
    """A check that is a context manager is about the code in its block."""
    for event in opening:
        if type(event) is Checked:
            event.tags |= attempted(inside)
            for inner in inside if event.raises is not None else ():
                if type(inner) is Checked and inner.weak:
                    inner.stated = None


def expected_by_handler(m: Machine, node: f.Try, kinds: list[Value], before: int) -> None:
    """`try: act(); fail() except X:` expects X."""
    ends = [each for each in (*node.body[-1:], *node.after[:1]) if isinstance(each, f.Call | f.Raise | f.Assert)]
    if kinds and ends and any(_fails(each) for each in ends):
        event = check(m, At(m.run.frame.path if m.run.frame else "", node.start, node.end), Cond("holds", kinds))
        event.raises = _exceptions(m, [Seq(kinds)])
        event.tags |= attempted(m.run.summary.events[before:])


def _fails(node: f.Node) -> bool:
    if isinstance(node, f.Assert):
        return isinstance(node.test, f.Const) and not node.test.value
    return not isinstance(node, f.Call) or spelling(node.callee) == "fail"
