"""What a check says about statuses and exit codes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from auditor.linker.interp.events import Check
from auditor.linker.interp.operations import flatten, options
from auditor.linker.interp.values import Cond, Lit, Many, Obj, Opaque, Seq, Store, Value
from auditor.model.statuses import status_named
from auditor.model.symbols import has
from auditor.model.timeline import MAYBE, Expectation
from auditor.project.idioms import Idioms, last_name

OPPOSITE = {"==": "!=", "!=": "==", "in": "not in", "not in": "in", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
MIRRORED: dict[str, str] = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}
RANGES = ("..", "..=")
_SYSEXITS = "USAGE DATAERR NOINPUT NOUSER NOHOST UNAVAILABLE SOFTWARE OSERR OSFILE CANTCREAT IOERR TEMPFAIL PROTOCOL"
_EXIT_NAMES = {"EX_OK": 0} | {f"EX_{name}": code for code, name in enumerate(f"{_SYSEXITS} NOPERM CONFIG".split(), 64)}


def number(value: Value, idioms: Idioms) -> int | None:
    """The number that a literal or a named constant is."""
    if isinstance(value, Lit):
        return value.value if type(value.value) is int else None
    if not isinstance(value, Opaque):
        return None
    if value.call is not None:
        is_conversion = len(value.call.args) == 1 and value.name[:1].isupper()
        return number(value.call.args[0], idioms) if is_conversion else None
    name = value.name.removesuffix(".value")
    last = last_name(name)
    if last in _EXIT_NAMES:
        return _EXIT_NAMES[last]
    if "named-status" not in idioms.kinds(f"<constant>.{name}") or has(value.tags, "reply"):
        return None
    return status_named(last)


def numbers(value: Value, idioms: Idioms) -> tuple[int, ...] | None:
    """The numbers that a value may be; None if it may be something unknown."""
    found = [number(leaf, idioms) for leaf in flatten([value]) if not isinstance(leaf, Many | Seq)]
    return tuple([code for code in found if code is not None]) if found and None not in found else None


def facet_of(value: Value, idioms: Idioms) -> Literal["status", "exit"] | None:
    for option in options(value):
        if isinstance(option, Opaque):
            kinds = idioms.kinds(option.name)
            if kinds.isdisjoint(("exit-code", "process-status", "status")) or number(option, idioms) is not None:
                continue
            is_process = has(option.tags, "run") and not has(option.tags, "reply")
            if "exit-code" in kinds or (is_process and "process-status" in kinds):
                return "exit"
            if "status" in kinds and not is_process:
                return "status"
    return None


def expectations(check: Check, idioms: Idioms) -> tuple[Expectation, ...]:
    implied = tuple(_implied(check.condition, True, idioms))
    return (check.stated, *implied) if check.stated else implied


def possible(check: Check, idioms: Idioms) -> Iterator[Expectation]:
    """A check of a whole reply or run, as by a snapshot or a library's matcher, may be about its code."""
    if check.weak or expectations(check, idioms):
        return
    for value in flatten([check.condition]):
        if type(value) is Opaque and has(value.tags, "reply", "run") and "payload" not in idioms.kinds(value.name):
            yield Expectation("status" if has(value.tags, "reply") else "exit", MAYBE, None, value.tags)


def _implied(value: Value, holds: bool, idioms: Idioms) -> Iterator[Expectation]:
    if isinstance(value, Many):
        for option in value.options:
            yield from _implied(option, holds, idioms)
    elif isinstance(value, Opaque):
        if "succeeded" in idioms.kinds(value.name) and has(value.tags, "run"):
            yield Expectation("exit", "==" if holds else "!=", (0,), value.tags)
        elif facet_of(value, idioms) == "exit":
            yield Expectation("exit", "!=" if holds else "==", (0,), value.tags)
    elif not isinstance(value, Cond):
        return
    elif value.operator in ("not", "and", "or"):
        for operand in value.operands:
            yield from _implied(operand, holds != (value.operator == "not"), idioms)
    elif value.operator in OPPOSITE and len(value.operands) == 2:
        operator = value.operator if holds else OPPOSITE[value.operator]
        left, right = value.operands
        yield from _compared(left, right, {"in": "==", "not in": "!="}.get(operator, operator), idioms, set())
    elif value.operator == "holds":
        for operand in value.operands:
            if facet := facet_of(operand, idioms):
                yield Expectation(facet, "?", None, operand.tags)


def _compared(left: Value, right: Value, operator: str, idioms: Idioms, seen: set[Store]) -> Iterator[Expectation]:
    """`seen` are the records that have been looked into, since one may hold itself."""
    if isinstance(left, Seq) and isinstance(right, Seq):
        for one, other in zip(left.items, right.items, strict=False):
            yield from _compared(one, other, operator, idioms, seen)
    for subject, expected, sign in ((left, right, operator), (right, left, MIRRORED.get(operator, operator))):
        if facet := facet_of(subject, idioms):
            names = [option.name for option in options(subject) if isinstance(option, Opaque)]
            is_enforced = any("raises-on-failure" in idioms.kinds(name) for name in names)
            yield Expectation(facet, sign, numbers(expected, idioms), subject.tags, is_enforced=is_enforced)
            return
        if isinstance(expected, Lit) and isinstance(expected.value, bool) and sign in ("==", "!="):
            yield from _implied(subject, expected.value == (sign == "=="), idioms)
        elif isinstance(expected, Lit) and expected.value == "" and isinstance(subject, Cond):
            yield from _implied(subject, sign == "!=", idioms)  # A diff is empty where nothing differs.
        elif isinstance(expected, Obj) and isinstance(subject, Opaque) and expected.store not in seen:
            seen.add(expected.store)
            for name, field in expected.store.vars.items():
                yield from _compared(Opaque(f"{subject.name}.{name}", subject.tags), field, sign, idioms, seen)
