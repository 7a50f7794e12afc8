"""Library calls that can fail a test."""

from __future__ import annotations

from auditor.linker.interp.events import FALLIBLE, Check, Event, Vacuity
from auditor.linker.interp.failures import SWALLOWED, after_raising, attempted, exit_by_error
from auditor.linker.interp.folding import CONSTANT, GUARDED
from auditor.linker.interp.host import Host
from auditor.linker.interp.operations import deep_tags, is_test_handle, options
from auditor.linker.interp.texts import text
from auditor.linker.interp.values import NONE, UNKNOWN, Closure, Cond, Invocation, Lit, Opaque, Seq, Value
from auditor.linker.models.codes import OPPOSITE, RANGES, numbers
from auditor.linker.models.leniency import spans
from auditor.model import facts as f
from auditor.model.nodes import dotted
from auditor.model.statuses import status_named
from auditor.model.symbols import NO_TAGS, OWN_HANDLE, Tags, has
from auditor.model.timeline import Expectation
from auditor.project.idioms import last_name

Operand = tuple[Value, f.Node | None]
"""A value that is checked, with its expression where that is certain."""

_SHAPES = {
    "assert-equal": "==", "assert-not-equal": "!=", "assert-in": "in", "assert-not-in": "not in",
    "assert-contains": "contains", "assert-less": "<", "assert-at-most": "<=",
    "assert-greater": ">", "assert-at-least": ">=",
}  # fmt: skip
_KIND_OF = {operator: kind for kind, operator in _SHAPES.items()}
_UNARY = ("assert-true", "assert-false", "assert-unary", "assert-no-error")
_STATED = ("assert-status", "assert-exit-code", "assert-success", "assert-failure")
UNUSED = "works out an answer and drops it"
UNHEARD = "fails a handle that the test made, and that the runner never sees"
_USUAL_STATUS = {"assert-page": 200, "assert-redirect": 302}
KINDS: frozenset[str] = frozenset(
    {*_SHAPES, *_UNARY, *_STATED, "assert", "assert-raises", "assert-mock", "fail", "expect", "matcher"}
)


def checked_runner(host: Host, call: Invocation, result: Opaque) -> None:
    check = host.check(call.at, Cond("succeeds", [Opaque("?", call.tags)]))
    check.stated, check.weak = Expectation("exit", "==", (0,), call.tags), True


def checked_if_asked(host: Host, call: Invocation, result: Opaque) -> None:
    asked = call.given("checks-if-asked.flag")
    if asked is not None and not all(isinstance(option, Lit) and not option.value for option in options(asked)):
        checked_runner(host, call, result)
    else:
        unfamiliar(host, call, result)


def fail(host: Host, call: Invocation, result: Opaque) -> None:
    before = len(host.events)
    host.fail(call.at, call.kinds)
    for event in host.events[before:]:
        if type(event) is Check and not event.vacuous and _is_unheard(host, call):
            event.vacuous = UNHEARD


def _is_unheard(host: Host, call: Invocation) -> bool:
    """Whether a failure is only noted on a handle that the test made. One that ends the test is still noticed."""
    if not call.tags >= OWN_HANDLE or not host.is_discarded(call):
        return False
    links = list(call.chain())
    given = [value for link in links for value in (link.receiver, link.arg(0)) if value is not None]
    words = {word for link in links for word in dotted(link.node.callee).split(".")}
    is_own = any(value.tags >= OWN_HANDLE and is_test_handle(value, call.unit) for value in given)
    return is_own and words.isdisjoint(call.unit.idioms.words("ends-test"))


def read_failure(host: Host, call: Invocation, result: Opaque) -> None:
    """What such a handle has noted is asked for, so a later check may be about it."""
    if call.tags >= OWN_HANDLE:
        for event in host.events:
            if type(event) is Check and event.vacuous == UNHEARD:
                event.vacuous = ""


def fail_on_error(host: Host, call: Invocation, result: Opaque) -> None:
    if call.args and "fail" in call.kinds:
        host.fail(call.at, call.kinds - {"needs-error"})
    elif _in_callback(host):  # The test runs out of time unless the callback is called.
        arrival = host.check(call.at, UNKNOWN, kinds=frozenset({"needs-error"}))
        if arrival.vacuous == SWALLOWED:
            host.forget([arrival])


def type_check(host: Host, call: Invocation) -> None:
    """The type checker makes it, whether or not the code runs."""
    host.check(call.at, Cond("holds", call.values)).vacuous = ""


def _in_callback(host: Host) -> bool:
    return host.frame is not None and host.frame.in_callback


def status_option(host: Host, call: Invocation, result: Opaque) -> None:
    if codes := numbers(call.given("status-option.status") or UNKNOWN, call.unit.idioms):
        host.check(call.at, Cond("holds", [result])).stated = Expectation("status", "==", codes, result.tags)
    else:
        unfamiliar(host, call, result)


def unfamiliar(host: Host, call: Invocation, result: Opaque) -> None:
    """Unknown code can fail the test if it is given the test's handle, and may do so if it is given an outcome."""
    for arg in call.args:
        if type(arg) is Opaque and is_test_handle(arg, call.scope.unit):
            host.check(call.at, Cond("holds", call.args)).weak = True
            return
    may_check = (result.origin == "library" and not call.kinds) or "may-check" in call.kinds
    if may_check and host.is_discarded(call) and has(deep_tags(call.values), "reply", "run", "direct", "result"):
        host.give_up(call.at, f"`{call.name}` is unknown, and is handed an outcome", "check")


def is_assertion(call: Invocation) -> bool:
    if "expect" in call.kinds or "expect-option" in call.kinds:
        return False
    return call.latest("expect") is not None or (not call.kinds.isdisjoint(KINDS) and "matcher" not in call.kinds)


def _with_matcher(call: Invocation) -> Invocation:
    """Read `To(Equal(x))` as a matcher that takes `x` itself."""
    matcher = call.arg(0) if "takes-matcher" in call.kinds else None
    if not isinstance(matcher, Opaque) or matcher.call is None or "matcher" not in matcher.call.kinds:
        return call
    kinds, args, written = matcher.call.kinds, matcher.call.args, matcher.call.node.args
    if "takes-operator" in kinds and len(args) == 2 and text(args[0]) in _KIND_OF:
        kinds, args, written = frozenset({_KIND_OF[text(args[0]) or ""]}), args[1:], written[1:]
    elif "takes-choices" in kinds and len(args) > 1:
        args, written = [Seq(args)], [f.Items(*f.NOWHERE, written)]
    merged = call.with_args(args)
    merged.kinds |= kinds
    merged.node = f.Call(call.node.start, call.node.end, call.node.callee, written)
    return merged


def operands_of(call: Invocation) -> list[Operand]:
    """The arguments, without the test's handle."""
    is_written_out = len(call.node.args) == len(call.args)
    operands = [(arg, call.node.args[position] if is_written_out else None) for position, arg in enumerate(call.args)]
    takes_handle = "takes-handle" in call.kinds or (bool(operands) and is_test_handle(call.args[0], call.unit))
    return operands[1:] if takes_handle else operands


def _subject_of(call: Invocation, subject: Invocation) -> list[Operand]:
    """What a matcher looks at. That is not what is written where it is polled or awaited, or a matcher came between."""
    operands = operands_of(subject)[:1]
    if operands and "polls" in subject.kinds and isinstance(operands[0][0], Closure):
        return [(Opaque("?", subject.tags), None)]
    is_direct = call.earlier is subject and "polls" not in subject.kinds and "lazy" not in call.kinds
    return operands if is_direct else [(value, None) for value, _ in operands]


def assertion(host: Host, call: Invocation, inside: list[Event]) -> None:
    """`inside` is what the functions that it was given did."""
    subject = call.latest("expect")
    call = _with_matcher(call)
    kinds = call.kinds
    operands = [*_subject_of(call, subject), *operands_of(call)] if subject else operands_of(call)
    values = [value for value, _ in operands]
    condition, compared, negated = _condition(call, subject, values)
    condition = Cond("not", [condition]) if negated else condition
    has_choices = "assert-exit-code" in kinds and bool(values) and _is_choice(values[-1])
    if has_choices:
        condition, compared = Cond("in", [Opaque("?.exit_code", call.callee_tags), values[-1]]), 0
    vacuity = _vacuity(host, condition, operands[:compared], call)
    # Where the checks are counted, a constant one in a callback shows that the callback was called.
    marks_arrival = vacuity.reason == CONSTANT and host.counts_checks and _in_callback(host)
    if "assert-raises" in kinds and not negated and values and isinstance(values[0], Closure):
        after_raising(values[0].node.body, host.recent_checks(), host.exceptions(values[1:]), values[0].scope.unit)
    check = host.check(call.at, condition, "" if marks_arrival else vacuity.reason, kinds)
    check.may_fail = vacuity.may_fail
    if check.guards and not negated and not check.vacuous and _was_just_asked(call, values, check.guards[-1]):
        check.vacuous, check.may_fail = GUARDED, True
    is_caught = check.vacuous == SWALLOWED and subject is not None
    if "type-check" in (subject or call).kinds or (is_caught and not call.unit.resolver.expect_throws(call.unit.path)):
        check.vacuous = ""
    if not check.vacuous and _is_unheard(host, call):
        check.vacuous = UNHEARD
    if "counts-checks" in kinds:
        host.count_checks()
    check.call, check.weak = call, "assert-no-error" in kinds
    if "takes-done" in kinds and len(values) == 1 and isinstance(values[0], Closure) and not check.vacuous:
        _judge_function(check, values[0], inside)
    check.tags |= (subject.tags if subject else NO_TAGS) | attempted(inside)
    check.on_mock |= "assert-mock" in kinds
    expected = values[1:] if subject and subject.args else values
    if not negated and not has_choices:
        check.stated = _stated(call, expected, check.tags)
        if "assert-raises" in kinds:
            check.raises = host.exceptions([*expected, *call.keywords.values()])
    if values and not host.is_conditional and not kinds.isdisjoint(("assert-no-error", "assert-error")):
        check.stated = exit_by_error(values[0], ("assert-error" in kinds) != negated, call.unit)


def _is_choice(value: Value) -> bool:
    return isinstance(value, Seq) or (isinstance(value, Cond) and value.operator in RANGES)


def _judge_function(check: Check, function: Closure, inside: list[Event]) -> None:
    """A chain that is given a function fails only if that throws, whatever it returns."""
    last = function.node.body[-1] if function.node.body else None
    answer = last.value if isinstance(last, f.Return) else None
    if any(type(event) is Check for event in inside):
        check.weak = True
    elif isinstance(answer, f.Op) and answer.operator in OPPOSITE:
        check.vacuous = UNUSED


def _was_just_asked(call: Invocation, values: list[Value], guard: Value) -> bool:
    """As `toBeVisible` is under `if (await locator.isVisible())`."""
    asked = guard.call if isinstance(guard, Opaque) else None
    if asked is None or len(values) != 1 or "locator" not in call.unit.idioms.kinds(asked.name.rpartition(".")[0]):
        return False
    question, matcher = (last_name(each.name).replace("_", "").lower() for each in (asked, call))
    is_same = isinstance(values[0], Opaque) and values[0].call is asked.earlier
    return is_same and question.removeprefix("is") == matcher.removeprefix("tobe")


def _condition(call: Invocation, subject: Invocation | None, values: list[Value]) -> tuple[Value, int, bool]:
    """What an assertion is about, how many of its operands that takes, and whether it must be false."""
    kinds = call.kinds
    negated = subject is not None and "negated" in kinds
    for kind, operator in _SHAPES.items():
        if kind in kinds and len(values) > 1:
            first, second = values[:2]
            return (
                Cond("in", [second, first]) if operator == "contains" else Cond(operator, [first, second]),
                2,
                negated,
            )
    if "assert-between" in kinds and len(values) > 2:
        return Cond("and", [Cond(">=", values[:2]), Cond("<=", [values[0], values[2]])]), 3, negated
    if values and not kinds.isdisjoint(_UNARY):
        is_truth = "assert-true" in kinds or "assert-false" in kinds
        return values[0] if is_truth else Cond("holds", values[:1]), 1, negated != ("assert-false" in kinds)
    messages = call.unit.idioms.keywords("assert.message")
    checked = values[:2] if "has-message" in kinds else list(values)
    checked += [value for name, value in call.keywords.items() if name not in messages]
    if call.receiver is not None and subject is None:
        checked.append(Opaque("?", call.receiver.tags))
    return Cond("holds", checked), len(values), negated


def _vacuity(host: Host, condition: Value, operands: list[Operand], call: Invocation) -> Vacuity:
    """Why an assertion cannot fail, found by writing it as an `assert` statement would be."""
    nodes, kinds = [node for _, node in operands if node is not None], call.kinds
    if not nodes or len(nodes) < len(operands):
        return FALLIBLE
    if "plain-matcher" in kinds and not host.is_conditional and all(type(node) is f.Const for node in nodes):
        return Vacuity(CONSTANT)
    first = operands[0][0]
    negated = isinstance(condition, Cond) and condition.operator == "not" and condition is not first
    inner = condition.operands[0] if isinstance(condition, Cond) and negated else condition
    test: f.Node
    if inner is first or "assert-filled" in kinds:
        test, inner = nodes[0], first
    elif not kinds.isdisjoint(("assert-present", "assert-absent", "assert-no-error", "assert-error")):
        operator = "!=" if ("assert-present" in kinds or "assert-error" in kinds) != negated else "=="
        test = f.Op(*f.NOWHERE, operator, [nodes[0], f.Const(*f.NOWHERE, None)])
        inner, negated = Cond(operator, [first, NONE]), False
    elif isinstance(inner, Cond) and inner.operator in OPPOSITE and "assert-contains" not in kinds and len(nodes) == 2:
        test = f.Op(*f.NOWHERE, inner.operator, nodes)
    else:
        return FALLIBLE
    if negated:
        return host.vacuity(f.Op(*f.NOWHERE, "not", [test]), condition, call.scope)
    return host.vacuity(test, inner, call.scope)


def _stated(call: Invocation, expected: list[Value], tags: Tags) -> Expectation | None:
    """What the assertion's own name says of a status or an exit code."""
    kinds, idioms = call.kinds, call.unit.idioms
    said = call.given("assert-page.status")
    for kind, usual in _USUAL_STATUS.items():
        if kind in kinds:
            return Expectation("status", "==", numbers(said, idioms) if said else (usual,), tags)
    if "assert-named-status" in kinds and (status := status_named(last_name(call.name).removeprefix("assert_"))):
        return Expectation("status", "==", (status,), tags)
    given = said or (expected[0] if expected else None)
    if "assert-status" in kinds and given is not None:
        codes = numbers(given, idioms)
        is_status = codes is not None or (len(expected) == 1 and text(given) is None and isinstance(given, Opaque))
        is_loose = isinstance(given, Seq) and spans("status", codes or ())
        return Expectation("status", "==", codes, tags, is_loose) if is_status else None
    if "assert-exit-code" in kinds and given is not None:
        return Expectation("exit", "==", numbers(given, idioms), tags)
    if "assert-success" in kinds or "assert-failure" in kinds:
        return Expectation("exit", "==" if "assert-success" in kinds else "!=", (0,), tags)
    return None
