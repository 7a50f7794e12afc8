"""Checks that say the same in other words, and those that say more."""

from __future__ import annotations

import operator
import re
from contextlib import suppress

from auditor.comparison.demands import Demand
from auditor.comparison.names import is_named
from auditor.comparison.values import items

_BOUNDS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_EMPTY_VALUES = ("''", "[]", "{}")
_ESCAPE = re.compile(r"\\\\(?=[.?*+])")  # In a pattern that is spelt as in Python.
_ZEROS = ("0", "''", "None")
_EMPTY_SIZES = dict.fromkeys([("==", "0"), ("<=", "0"), ("<", "1")], True)
_EMPTY_SIZES |= dict.fromkeys([("!=", "0"), (">", "0"), (">=", "1")], False)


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
    whole = items(_sole(new))
    is_same = any(name in old.subject or is_named("call-list", name) for name in new.subject)
    if not whole or new.matcher != "==" or not is_same:
        return False
    return gist(old) in (("size", str(len(whole))), ("empty", False))


def names_field(first: Demand, second: Demand) -> bool:
    """Whether one check is given a field's name and its value, and the other reads that field and expects the same."""
    for given, read in ((first, second), (second, first)):
        if len(given.expected) == 2 and read.matcher == "==" and is_named("field-matcher", given.matcher):
            name = min(given.expected[0]).strip("'\"").rpartition(".")[2].lower()
            return given.expected[1:] == read.expected and name in map(str.lower, read.subject)
    return False


def is_one_choice(new: Demand, old: Demand) -> bool:
    """Whether one thing had to be this or that, and must now be one of those."""
    is_narrowed = (old.matcher, new.matcher) == ("or", "==") and len(old.subject) == 1
    return is_narrowed and bool(new.values) and {*new.values} < {*old.values}


def implies(new: Demand, old: Demand) -> bool:
    """Whether all that passes the new check passes the old one. It takes both to be about one thing."""
    said = gist(old)
    if said is not None and said == gist(new):
        return True
    if said is not None and said[0] == "empty" and is_sized(old) and not new.expected and not gist(new):
        return new.matcher == ("false" if said[1] else "true")
    if is_one_choice(new, old):
        return True
    is_pattern = old.matcher == new.matcher == "raises"
    if is_pattern and old.values == [_ESCAPE.sub("", each) for each in new.values]:
        return True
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
    choices = [set(items(each) or ()) for each in (now, was)]
    if old.matcher == new.matcher in ("in", "not in") and all(choices) and not re.search(r"[(\[{?]", now[1:]):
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
