"""What a check says about statuses, exit codes, exceptions and texts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from http import HTTPStatus
from operator import eq, ge, gt, le, lt
from typing import Literal

from auditor.linker.events import Checked, Expectation
from auditor.linker.operations import flatten, options
from auditor.linker.values import ClassValue, Cond, Lit, Many, Obj, Opaque, Seq, Store, Value
from auditor.model.symbols import has
from auditor.project.idioms import Idioms, last_name

MAYBE = "maybe"
"""The operator of a check that may not be about a status or an exit code at all."""

_OPPOSITE = {"==": "!=", "!=": "==", "in": "not in", "not in": "in", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_ACTIONS = frozenset({"request", "spawn", "spawn-argument", "network"})
_SYSEXITS = "USAGE DATAERR NOINPUT NOUSER NOHOST UNAVAILABLE SOFTWARE OSERR OSFILE CANTCREAT IOERR TEMPFAIL PROTOCOL"
_EXIT_NAMES = {"EX_OK": 0} | {f"EX_{name}": code for code, name in enumerate(f"{_SYSEXITS} NOPERM CONFIG".split(), 64)}
_STATUS_HOLDER = re.compile(r"(?i:status)|codes|^http\.client\.[A-Z]|\.HTTP_")
_HOLDS = {"==": eq, "<": lt, "<=": le, ">": gt, ">=": ge}
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}


@cache
def _status_names() -> dict[str, int]:
    renamed = {"PAYLOADTOOLARGE": 413, "CONTENTTOOLARGE": 413, "UNPROCESSABLECONTENT": 422, "TEAPOT": 418}
    return {name.replace("_", ""): int(code) for name, code in HTTPStatus.__members__.items()} | renamed


def _number(value: Value) -> int | None:
    if isinstance(value, Lit):
        return value.value if type(value.value) is int else None
    if not isinstance(value, Opaque):
        return None
    if value.call is not None:
        return _number(value.call.args[0]) if len(value.call.args) == 1 and value.name[:1].isupper() else None
    name = value.name.removesuffix(".value")
    if last_name(name) in _EXIT_NAMES:
        return _EXIT_NAMES[last_name(name)]
    if not _STATUS_HOLDER.search(name) or (value.tags and has(value.tags, "reply")):
        return None
    last = last_name(name)
    if spelt := re.fullmatch(r"HTTP_(\d{3})(?:_\w+)?", last):
        return int(spelt[1])
    return _status_names().get(last.upper().replace("_", "").removeprefix("STATUS"))


def numbers(value: Value) -> tuple[int, ...] | None:
    """The numbers that a value may be, named constants included; None if it may be something unknown."""
    leaves = [each for each in flatten([value], 3) if not isinstance(each, Many | Seq)]
    found = [_number(each) for each in leaves]
    return tuple(number for number in found if number is not None) if found and None not in found else None


def _facet(value: Value, idioms: Idioms) -> Literal["status", "exit"] | None:
    for each in options(value):
        if isinstance(each, Opaque) and _number(each) is None:
            kinds = idioms.kinds(each.name)
            is_process = has(each.tags, "run") and not has(each.tags, "reply")
            if "exit-code" in kinds or (is_process and "process-status" in kinds):
                return "exit"
            if "status" in kinds and not is_process:
                return "status"
    return None


def expectations(check: Checked, idioms: Idioms) -> Iterator[Expectation]:
    if check.stated is not None:
        yield check.stated
    yield from _implied(check.condition, True, idioms)


def possible(check: Checked, idioms: Idioms) -> Iterator[Expectation]:
    """A check of a whole reply or run, as by a snapshot or a library's matcher, may be about its code."""
    is_plain = check.weak or any(expectations(check, idioms))
    for value in () if is_plain else flatten([check.condition], 3):
        if type(value) is Opaque and has(value.tags, "reply", "run") and "payload" not in idioms.kinds(value.name):
            yield Expectation("status" if has(value.tags, "reply") else "exit", MAYBE, None, value.tags)


def excludes(expectation: Expectation, code: int) -> bool:
    """Whether the check would fail on this status or exit code."""
    values, sign = expectation.values, expectation.operator
    if sign == "!=":
        return code in (values or ())
    return bool(values) and sign in _HOLDS and not any(_HOLDS[sign](code, value) for value in values or ())


def _implied(value: Value, holds: bool, idioms: Idioms) -> Iterator[Expectation]:
    if isinstance(value, Many):
        for each in value.options:
            yield from _implied(each, holds, idioms)
    elif isinstance(value, Opaque) and "succeeded" in idioms.kinds(value.name) and has(value.tags, "run"):
        yield Expectation("exit", "==" if holds else "!=", (0,), value.tags)
    elif _facet(value, idioms) == "exit":
        yield Expectation("exit", "!=" if holds else "==", (0,), value.tags)
    elif isinstance(value, Cond) and value.operator in ("not", "and", "or"):
        for each in value.operands:
            yield from _implied(each, holds != (value.operator == "not"), idioms)
    elif isinstance(value, Cond) and value.operator in _OPPOSITE and len(value.operands) == 2:
        operator = value.operator if holds else _OPPOSITE[value.operator]
        left, right = value.operands
        yield from _compared(left, right, {"in": "==", "not in": "!="}.get(operator, operator), idioms)
    elif isinstance(value, Cond) and value.operator == "holds":
        for each in value.operands:
            if facet := _facet(each, idioms):
                yield Expectation(facet, "?", None, each.tags)


def _compared(
    left: Value, right: Value, operator: str, idioms: Idioms, seen: set[Store] | None = None
) -> Iterator[Expectation]:
    """`seen` are the records that have been looked into, since one may hold itself."""
    if isinstance(left, Seq) and isinstance(right, Seq):
        for one, other in zip(left.items, right.items, strict=False):
            yield from _compared(one, other, operator, idioms)
    for subject, expected, sign in ((left, right, operator), (right, left, _MIRRORED.get(operator, operator))):
        if facet := _facet(subject, idioms):
            yield Expectation(facet, sign, numbers(expected), subject.tags)
            return
        if isinstance(expected, Lit) and isinstance(expected.value, bool) and sign in ("==", "!="):
            yield from _implied(subject, expected.value == (sign == "=="), idioms)
        elif isinstance(expected, Lit) and expected.value == "" and isinstance(subject, Cond):
            yield from _implied(subject, sign == "!=", idioms)  # A diff is empty where nothing differs.
        elif isinstance(expected, Obj) and isinstance(subject, Opaque) and expected.store not in (seen or ()):
            seen = seen or set()
            seen.add(expected.store)
            for name, field in expected.store.vars.items():
                yield from _compared(Opaque(f"{subject.name}.{name}", subject.tags), field, sign, idioms, seen)


def mentions(check: Checked) -> Iterator[str | int]:
    """The texts, numbers and names that a check involves. Failure messages are not among them."""
    for value in flatten([check.condition], 6):
        if isinstance(value, Lit) and isinstance(value.value, str | int) and not isinstance(value.value, bool):
            yield value.value
        elif isinstance(value, Obj):
            yield from value.store.vars
        elif isinstance(value, ClassValue):
            yield value.name
        elif isinstance(value, Opaque):
            yield from value.symbol.name.split(".") if value.symbol else ()
            yield from value.name.replace("()", "").replace("[]", "").split(".")
            if (number := _number(value)) is not None:
                yield number
            for link in value.call.chain() if value.call else ():
                if link.kinds & _ACTIONS or ("request-verb" in link.kinds and "mapping" not in link.kinds):
                    break  # What was sent is not what came back.
                given = (each.value for each in flatten(link.values, 2) if isinstance(each, Lit))
                yield from (each for each in given if isinstance(each, str))
