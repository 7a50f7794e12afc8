"""Checks that say the same in other words, and those that say more."""

from __future__ import annotations

import operator
import re
from contextlib import suppress

from auditor.comparison.demands import Demand
from auditor.comparison.inputs import TEXT
from auditor.comparison.names import is_named

_BOUNDS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_EMPTY_VALUES = ("''", "[]", "{}")
_ZEROS = ("0", "''", "None")
_EMPTY_SIZES = dict.fromkeys([("==", "0"), ("<=", "0"), ("<", "1")], True)
_EMPTY_SIZES |= dict.fromkeys([("!=", "0"), (">", "0"), (">=", "1")], False)
_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^,\s]+""")


def gist(demand: Demand) -> tuple[str, object] | None:
    """What a check of size, emptiness, presence or success comes to, however it is put. None for any other."""
    matcher, value = demand.matcher, _sole(demand)
    holds = not matcher.startswith("not") and matcher not in ("false", "!=")
    asked = (demand.subject if matcher in ("true", "false") else (matcher.removeprefix("not "),)) if not value else ()
    for kind, (topic, truth) in _QUESTIONS.items():
        if any(is_named(kind, name.removesuffix("()")) for name in asked):
            return topic, holds == truth
    if is_named("size-matcher", matcher) and value:
        return ("empty", True) if value == "0" else ("size", value)
    if is_sized(demand) and value:
        is_empty = _EMPTY_SIZES.get((matcher, value))
        return ("empty", is_empty) if is_empty is not None else ("size", value) if matcher == "==" else None
    if matcher in ("==", "!=") and value in (*_EMPTY_VALUES, "None"):
        return "absent" if value == "None" else "empty", holds
    return None


_QUESTIONS = {
    "empty-question": ("empty", True),
    "absent-question": ("absent", True),
    "present-question": ("absent", False),
    "success-question": ("success", True),
    "failure-question": ("success", False),
}


def is_sized(demand: Demand) -> bool:
    return any(is_named("size-member", name.removesuffix("()")) for name in demand.subject)


def fixes_size(new: Demand, old: Demand) -> bool:
    """Whether a list is now demanded whole, and has as many items as the old check asked of it."""
    said, whole = gist(old), _sole(new)
    if said is None or new.matcher != "==" or whole[:1] != "[" or {*new.subject}.isdisjoint(old.subject):
        return False
    depth = commas = 0
    for mark in TEXT.sub("", whole):
        depth += (mark in "([{") - (mark in ")]}")
        commas += mark == "," and depth == 1
    return whole != "[]" and said in (("size", str(commas + 1)), ("empty", False))


def implies(new: Demand, old: Demand) -> bool:
    """Whether all that passes the new check passes the old one. It takes both to be about one thing."""
    said = gist(old)
    if said is not None and said == gist(new):
        return True
    if said is not None and said[0] == "empty" and is_sized(old) and not new.expected and not gist(new):
        return new.matcher == ("false" if said[1] else "true")
    was, now = _sole(old), _sole(new)
    if old.matcher == "==" and was in _ZEROS and is_named("zero-matcher", new.matcher):
        return True
    if not was or not now:
        return False
    if (old.matcher, new.matcher, old.subject, was) == ("==", "raises", new.subject, now):
        return True
    if old.matcher in _BOUNDS and new.matcher in (old.matcher, "=="):
        with suppress(ValueError):
            return _BOUNDS[old.matcher](float(now), float(was)) or (new.matcher != "==" and float(now) == float(was))
    if (
        old.matcher == new.matcher in ("in", "not in")
        and was[0] == now[0] == "["
        and not re.search(r"[(\[{?]", now[1:])
    ):
        choices = [set(_ITEM.findall(each[1:-1])) for each in (now, was)]
        return choices[0] <= choices[1] if old.matcher == "in" else choices[0] >= choices[1]
    if old.matcher == new.matcher in ("has", "lacks", "raises") and was[0] in "'\"" and now[0] in "'\"":
        part, whole = (now, was) if old.matcher == "lacks" else (was, now)
        return re.search(rf"(?<![\w.-]){re.escape(part[1:-1])}(?![\w.])", whole[1:-1]) is not None
    return old.matcher == new.matcher == "raises" and is_named("any-exception", was) and now[0] != "["


def contradicts(new: Demand, old: Demand) -> bool:
    """Whether the one number that now passes is outside the old bound."""
    with suppress(ValueError):
        if old.matcher in _BOUNDS and new.matcher == "==" and old.subject == new.subject:
            return not _BOUNDS[old.matcher](float(_sole(new)), float(_sole(old)))
    return False


def _sole(demand: Demand) -> str:
    """The one constant that is expected, if there is just one."""
    values = demand.values
    return values[0] if len(values) == 1 else ""
