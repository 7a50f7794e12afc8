"""Telling when a check would also pass if the request or the program had failed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from operator import eq, ge, gt, le, lt, ne
from typing import Literal, NamedTuple

from auditor.linker.interp.events import Check, Frame
from auditor.linker.interp.operations import flatten, is_none, options
from auditor.linker.interp.texts import HUNDREDS, text
from auditor.linker.interp.values import Cond, Lit, Many, Opaque, Seq, Value
from auditor.linker.models import codes
from auditor.model.nodes import spelling
from auditor.model.symbols import Tags, has, only
from auditor.project.idioms import Idioms

ACCEPTS_FAILURE = "accepts both success and failure"
EXISTS = "asks only that there is an outcome"
TYPE_ONLY = "asks only for a type that a failure has too"
ON_SUCCESS = "runs only after a success"

_ENVIRONMENT = ("<environment>", "process.")
_COMPARE = {"==": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
_USUAL = {"status": (200, 201, 204, 302, 400, 401, 403, 404, 409, 422, 500, 503), "exit": (0, 1, 2, 101, 127)}
_CLASSES = {
    "status-success": range(200, 300),
    "status-client-error": range(400, 500),
    "status-server-error": range(500, 600),
}


class Code(NamedTuple):
    """The status of one reply, or the exit code of one run."""

    facet: Literal["status", "exit"]
    source: Tags


class Leniency(NamedTuple):
    """`reason` is empty unless all of a check passes on failure. `loose` are the codes for which it accepts one."""

    reason: str = ""
    loose: frozenset[Code] = frozenset()


STRICT = Leniency()


def code_of(facet: Literal["status", "exit"], tags: Tags) -> Code:
    return Code(facet, only(tags, "reply", "run"))


def of(check: Check, others: list[Check], idioms: Idioms) -> Leniency:
    """`others` are the checks of the same run, since two bounds may close a range between them."""
    condition = check.condition
    if check.vacuous or check.weak or check.raises is not None:
        return STRICT
    if check.guards and (guarded := _after_success(check, idioms)):
        return Leniency(ON_SUCCESS, guarded)
    if check.stated is not None and check.stated.is_loose:
        return Leniency(ACCEPTS_FAILURE)
    if check.stated is not None or (type(condition) is Cond and _is_plain_equality(condition)):
        return STRICT
    about = _codes_in(condition, idioms)
    bounds = (
        [other.condition for other in others if other.guards == check.guards and not other.vacuous] if about else []
    )
    loose = frozenset([code for code in about if _is_loose(condition, bounds, code, idioms)])
    reasons = [_reason(part, holds, check, loose, idioms) for part, holds in _demands(condition, True)]
    return Leniency(min(reasons, default=""), loose)


def is_avoidable(check: Check, others: list[Check]) -> bool:
    """Whether the test can pass without the check, as the outcome or the environment decides whether it runs."""
    for depth, (condition, frame) in enumerate(check.conditions):
        outside = [each for each in others if not each.vacuous and not _is_under(each, condition, depth)]
        if type(condition) is Cond and condition.operator == "caught":
            # Only a check of nothing, such as `fail()` or a count of the checks, demands that the handler runs.
            is_forced = any(not each.tags and each.frame is frame for each in outside)
        else:
            subjects = _subjects(condition)
            is_forced = not subjects or any(not subjects.isdisjoint(_subjects(each.condition)) for each in outside)
        if not is_forced or _is_never_so(condition):
            return True
    for items in check.rounds:
        outside = [each for each in others if not each.vacuous and items not in each.rounds]
        if all(_subjects(items).isdisjoint(_subjects(each.condition)) for each in outside):
            return True
    frames = check.frame.outward() if check.frame and "runs-timers" not in check.kinds else ()
    return check.is_excused or any(_may_come_late(frame, others) for frame in frames)


def _is_never_so(condition: Value) -> bool:
    value, holds = _plain(condition, True)
    return type(value) is Lit and not value.tags and type(value.value) is not str and bool(value.value) != holds


def _may_come_late(frame: Frame, checks: list[Check]) -> bool:
    """Whether a timer or an event calls a function, and the test can end without it."""
    call = frame.call
    if not frame.is_callback or call is None or spelling(call.node.callee) not in call.unit.idioms.words("calls-later"):
        return False
    if any(outer.call is not None and "makes-promise" in outer.call.kinds for outer in frame.outward()):
        return False
    for check in checks:
        is_inside = check.frame is not None and any(outer is frame for outer in check.frame.outward())
        is_otherwise_failed = "catches" in call.kinds and not check.tags and not is_inside
        if "counts-checks" in check.kinds or ("needs-error" in check.kinds and is_inside) or is_otherwise_failed:
            return False
    return True


def _is_under(check: Check, condition: Value, depth: int) -> bool:
    return len(check.conditions) > depth and check.conditions[depth][0] is condition


def _subjects(condition: Value) -> set[str]:
    """The names of the values in a condition that the test did not write down, and of what those were made from."""
    values = [value for value in flatten([condition]) if type(value) is Opaque]
    values += [given for value in values if value.call for given in flatten(value.call.values) if type(given) is Opaque]
    outside = [value for value in values if value.origin == "library" or value.name.startswith(_ENVIRONMENT)]
    return {value.name for value in values if value in outside or has(value.tags, "acted", "reply", "run")}


def _is_plain_equality(condition: Cond) -> bool:
    is_plain = not any(_is_truth(operand) or _typed(operand) for operand in condition.operands)
    return condition.operator == "==" and is_plain


def _typed(value: Value) -> list[Value]:
    """If a value is about nothing but a type: the value whose type it gives or tests, or else itself."""
    if type(value) is Cond:
        return value.operands[:1] if value.operator in ("typeof", "instanceof") else []
    call = value.call if type(value) is Opaque and value.name.endswith(")") else None
    if call is None or call.kinds.isdisjoint(("instance-test", "class-of", "any-of-type")):
        return []
    return [value] if "any-of-type" in call.kinds else call.args[:1]


def _is_truth(value: Value) -> bool:
    return type(value) is Lit and (value.value is None or type(value.value) is bool)


def _plain(value: Value, holds: bool) -> tuple[Value, bool]:
    """A condition without the negations, and the comparisons with true or false, that stand around it."""
    while type(value) is Cond and value.operands:
        truths = [operand for operand in value.operands if type(operand) is Lit and type(operand.value) is bool]
        if value.operator == "not":
            value, holds = value.operands[0], not holds
        elif value.operator in ("==", "!=") and len(value.operands) == 2 and len(truths) == 1:
            holds = holds == (truths[0].value == (value.operator == "=="))
            value = value.operands[value.operands[0] is truths[0]]
        else:
            break
    return value, holds


def _demands(value: Value, holds: bool) -> Iterator[tuple[Value, bool]]:
    """The parts of a condition that must each come out true, or each false."""
    value, holds = _plain(value, holds)
    if type(value) is Cond and value.operator == ("and" if holds else "or"):
        for operand in value.operands:
            yield from _demands(operand, holds)
    else:
        yield value, holds


def _reason(part: Value, holds: bool, check: Check, loose: frozenset[Code], idioms: Idioms) -> str:
    if _only_exists(part, holds, check, idioms):
        return EXISTS
    if holds and _only_has_type(part, check, idioms):
        return TYPE_ONLY
    return ACCEPTS_FAILURE if not loose.isdisjoint(_codes_in(part, idioms)) else ""


def _only_exists(part: Value, holds: bool, check: Check, idioms: Idioms) -> bool:
    if type(part) is not Cond:
        return holds and _is_always_there(part, idioms, is_truth=True)
    if not part.operands:
        return False
    if part.operator == "holds":
        is_presence = "assert-present" in check.kinds if holds else "assert-absent" in check.kinds
        return is_presence and _is_always_there(part.operands[0], idioms, is_truth="assert-filled" in check.kinds)
    present = [operand for operand in part.operands if not is_none(operand)]
    is_presence = part.operator == ("!=" if holds else "==") and len(present) == 1
    return is_presence and _is_always_there(present[0], idioms, is_truth=False)


def _only_has_type(part: Value, check: Check, idioms: Idioms) -> bool:
    """The type of a decoded body may tell a result from an error, unless it is only that of any object."""
    operands = part.operands if type(part) is Cond and part.operator in ("==", "holds") else [part]
    typed = [subject for operand in operands for subject in _typed(operand)]
    call = part.call if type(part) is Opaque else None
    if "assert-member" in check.kinds or (call is not None and "has-member" in call.kinds):
        given = call.args if call else operands
        member = Opaque(f"{given[0].name}.{text(given[1])}") if len(given) == 2 and type(given[0]) is Opaque else None
        typed = given[:1] if member is not None and "status" in idioms.kinds(member.name) else []
    elif not check.kinds.isdisjoint(("assert-instance", "assert-type")) or (typed and typed[0] in operands):
        typed = operands
    is_any_object = any(text(operand) == "object" for operand in operands)
    return any(
        _is_always_there(subject, idioms, is_truth=False)
        and (is_any_object or type(subject) is not Opaque or "decoded" not in idioms.kinds(subject.name))
        for subject in typed
    )


def _is_always_there(value: Value, idioms: Idioms, is_truth: bool) -> bool:
    """Whether a failed request or run gives this value too: as a true one, or else as one that is not null."""
    if type(value) is Many:
        return all(_is_always_there(option, idioms, is_truth) for option in value.options)
    if type(value) is not Opaque or not has(value.tags, "reply", "run"):
        return False
    kinds = idioms.kinds(value.name)
    if "raises-on-failure" in kinds:
        return False
    if facet := codes.facet_of(value, idioms):
        return facet == "status" or not is_truth
    return "outcome" in kinds and not (is_truth and "false-on-failure" in kinds)


def _code(value: Value, idioms: Idioms) -> Code | None:
    """The code that a value is, or that it says something about."""
    if type(value) is not Opaque or not has(value.tags, "reply", "run"):
        return None
    kinds = idioms.kinds(value.name)
    if "raises-on-failure" in kinds:
        return None
    if _is_class(value, idioms):
        return code_of("status", value.tags)
    if "succeeded" in kinds and has(value.tags, "run"):
        return code_of("exit", value.tags)
    facet = "status" if not kinds.isdisjoint(_CLASSES) else codes.facet_of(value, idioms)
    return code_of(facet, value.tags) if facet else None


def _is_class(value: Value, idioms: Idioms) -> bool:
    """Whether a value is the first digit of a status."""
    if type(value) is not Opaque:
        return False
    if value.call is not None and "rounds-down" in value.call.kinds and value.call.args:
        return _is_class(value.call.args[0], idioms)
    whole = Opaque(value.name.removesuffix(HUNDREDS), value.tags)
    return whole.name != value.name and codes.facet_of(whole, idioms) == "status"


def _leaves(condition: Value) -> list[Value]:
    found = flatten([condition])
    calls = [value.call for value in found if type(value) is Opaque and value.call and "has-item" in value.call.kinds]
    return found + [value for call in calls for value in flatten(call.operands)]


def _codes_in(condition: Value, idioms: Idioms) -> set[Code]:
    return {code for value in _leaves(condition) if (code := _code(value, idioms)) is not None}


def _candidates(condition: Value, code: Code, idioms: Idioms) -> set[int]:
    written = [codes.number(value, idioms) for value in _leaves(condition)]
    possible = range(200, 600) if code.facet == "status" else range(256)
    return {*_USUAL[code.facet], *[number for number in written if number is not None and number in possible]}


def _is_success(facet: str, number: int) -> bool:
    return number == 0 if facet == "exit" else number < 300


def _is_failure(facet: str, number: int) -> bool:
    return number != 0 if facet == "exit" else number >= 400


def _is_loose(condition: Value, bounds: list[Value], code: Code, idioms: Idioms) -> bool:
    """Whether a condition accepts a success and a failure, also where all the `bounds` hold."""
    numbers = _candidates(condition, code, idioms)
    outcomes = {number: _passes(condition, code, number, idioms) for number in numbers}
    refused = [number for number in numbers if outcomes[number] is False]
    if any(_is_class(value, idioms) for value in _leaves(condition)):
        refused = [number for number in refused if number // 100 != 3]  # A list of classes seldom has redirects.
    if refused and not any(_is_failure(code.facet, number) for number in refused):
        return False  # As `status != 200`, which expects a failure.
    accepted = [number for number in numbers if outcomes[number]]
    if accepted and _offers_another_outcome(condition):
        accepted = [number for number in numbers if outcomes[number] is not False]
    if not spans(code.facet, accepted):
        return False
    return spans(
        code.facet, [n for n in accepted if all(_passes(bound, code, n, idioms) is not False for bound in bounds)]
    )


def spans(facet: str, numbers: Sequence[int]) -> bool:
    """Whether there are successes and failures. A redirect is a refusal beside a 403, and a success beside a 500."""
    if any(_is_success(facet, number) for number in numbers):
        return any(_is_failure(facet, number) for number in numbers)
    return facet == "status" and bool(numbers) and min(numbers) < 400 and max(numbers) >= 500


def _offers_another_outcome(condition: Value) -> bool:
    """As `code == 0 or "offline" in output` does."""
    value, holds = _plain(condition, True)
    if type(value) is not Cond or value.operator != ("or" if holds else "and"):
        return False
    return all(has(operand.tags, "reply", "run") for operand in value.operands)


def _after_success(check: Check, idioms: Idioms) -> frozenset[Code]:
    """The codes that must be a success for the check to run at all."""
    found = set()
    for guard in check.guards:
        for code in _codes_in(guard, idioms):
            numbers = _candidates(guard, code, idioms)
            reached = [number for number in numbers if _passes(guard, code, number, idioms) is not False]
            is_for_success = any(_is_success(code.facet, number) for number in reached)
            if is_for_success and not any(_is_failure(code.facet, number) for number in reached):
                found.add(code)
    return frozenset(found)


def _agreed(outcomes: list[bool | None]) -> bool | None:
    return outcomes[0] if len(set(outcomes)) == 1 else None


def _passes(condition: Value, code: Code, number: int, idioms: Idioms) -> bool | None:
    """Whether a condition holds if the code is this number. None where that does not settle it."""
    value, holds = _plain(condition, True)
    outcome: bool | None = None
    if type(value) is Opaque:
        outcome = _predicate(value, code, number, idioms)
    elif type(value) is Many and all(_code(option, idioms) == code for option in value.options):
        outcome = any(_passes(option, code, number, idioms) for option in value.options)  # `a or b`, of two truths.
    elif type(value) is Cond and value.operator in ("and", "or"):
        outcomes = [_passes(operand, code, number, idioms) for operand in value.operands]
        decisive = value.operator == "or"
        outcome = decisive if decisive in outcomes else _agreed(outcomes)
    elif type(value) is Cond and len(value.operands) == 2:
        left, right = value.operands
        if (own := _value_at(left, code, number, idioms)) is not None:
            outcome = _compare(own, value.operator, right, idioms)
        elif (own := _value_at(right, code, number, idioms)) is not None and value.operator in _COMPARE:
            outcome = _compare(own, codes.MIRRORED.get(value.operator, value.operator), left, idioms)
    return None if outcome is None else outcome == holds


def _value_at(value: Value, code: Code, number: int, idioms: Idioms) -> int | None:
    """What a value is if the code is this number, where it is that code or its class."""
    if any(_code(option, idioms) != code for option in options(value)):
        return None
    if _is_class(value, idioms):
        return number // 100
    return number if all(codes.facet_of(option, idioms) for option in options(value)) else None


def _predicate(value: Opaque, code: Code, number: int, idioms: Idioms) -> bool | None:
    call = value.call
    if call is not None and "has-item" in call.kinds and len(call.operands) == 2 and value.name.endswith(")"):
        whole, item = call.operands
        own = _value_at(item, code, number, idioms)
        return None if own is None else _compare(own, "in", whole, idioms)
    if _code(value, idioms) != code:
        return None
    kinds = idioms.kinds(value.name)
    for kind, numbers in _CLASSES.items():
        if kind in kinds:
            return number in numbers
    return number == 0 if "succeeded" in kinds else number != 0


def _compare(number: int, operator: str, other: Value, idioms: Idioms) -> bool | None:
    """The rows of a table are alternatives of `other`, and settle nothing unless they agree."""
    if type(other) is Many:
        return _agreed([_compare(number, operator, option, idioms) for option in other.options])
    if operator in ("in", "not in"):
        is_in = _is_among(number, other, idioms)
        return None if is_in is None else is_in == (operator == "in")
    if is_none(other) and operator in ("==", "!="):
        return operator == "!="
    bound = codes.number(other, idioms)
    return _COMPARE[operator](number, bound) if bound is not None and operator in _COMPARE else None


def _is_among(number: int, whole: Value, idioms: Idioms) -> bool | None:
    if type(whole) is Seq and whole.exact:
        outcomes = [_compare(number, "in" if type(item) is Cond else "==", item, idioms) for item in whole.items]
        return True if True in outcomes else _agreed(outcomes)
    if type(whole) is Opaque and whole.call is not None and "range" in whole.call.kinds and len(whole.call.args) == 2:
        whole = Cond("..", whole.call.args)
    if type(whole) is Cond and whole.operator in codes.RANGES:
        low, high = [codes.number(bound, idioms) for bound in whole.operands]
        return low <= number < high + (whole.operator == "..=") if low is not None and high is not None else None
    return None
