"""What has become of a demand, given the one that stands in its place."""

from __future__ import annotations

import re
from typing import Literal

from auditor.comparison.demands import Demand
from auditor.comparison.inputs import TEXT
from auditor.comparison.meanings import contradicts, gist, implies
from auditor.comparison.names import is_named
from auditor.comparison.values import extends
from auditor.model.timeline import UNKNOWN

Fate = Literal["lost", "changed", "loosened"]

_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}
_WIDENED = {("<", "<="), (">", ">=")}
_TURNED = {
    frozenset(pair)
    for pair in (("true", "false"), ("has", "lacks"), ("in", "not in"), ("==", "!="), ("<", ">"), ("<=", ">="))
}


def fate_of(old: Demand, new: Demand) -> Fate | None:
    """None if the new one demands no less. It takes both to be about one thing."""
    if old.key != new.key and new.check.loose <= old.check.loose and implies(new, old):
        return None
    if old.matcher in _MIRRORED and len({*old.asked}) == 2 and old.asked == new.asked[::-1]:
        return None if new.matcher == _MIRRORED[old.matcher] else "changed"
    if contradicts(new, old):
        return "changed"
    if gains_wildcard(old, new):
        return "loosened"
    if old.matcher in ("true", "false") and not gist(old) and gist(new) == ("absent", False):
        return "loosened"
    if _is_turned(old, new):
        return "changed"
    if _admits_more(old, new):
        return "loosened"
    if is_same_question(old, new):
        return "changed"
    if old.matcher != new.matcher and new.strength != old.strength:
        return "loosened" if new.strength < old.strength else None
    return _fate_of_values(old, new)


def gains_wildcard(old: Demand, new: Demand) -> bool:
    """One that stands for a further argument replaces nothing."""
    gained = (name.removesuffix("()") for name in {*new.subject} - {*old.subject})
    return len(new.operands) <= len(old.operands) and any(is_named("wildcard", name) for name in gained)


def is_same_question(old: Demand, new: Demand) -> bool:
    """Whether a method such as `contains` is still asked, about a value that is no longer a constant."""
    asked = (name.removesuffix("()") for name in new.subject)
    return (old.matcher, new.matcher) == ("has", "true") and any(
        is_named("containment-matcher", each) for each in asked
    )


def _is_turned(old: Demand, new: Demand) -> bool:
    if frozenset((old.matcher, new.matcher)) in _TURNED and old.expected == new.expected:
        return True
    if old.check.weak and is_named("error-matcher", new.spelling):
        return True
    plain = old.matcher.removeprefix("not ")
    return {old.matcher, new.matcher} == {plain, f"not {plain}"}


def _admits_more(old: Demand, new: Demand) -> bool:
    if new.check.loose and not old.check.loose and old.key != new.key:
        return True
    if (old.matcher, new.matcher) in _WIDENED or new.matcher in (f"{old.matcher}orequal", f"{old.matcher}equal"):
        return True
    if (
        old.matcher == new.matcher == "=="
        and old.spelling != new.spelling
        and is_named("partial-matcher", new.spelling)
    ):
        return True
    is_strict = is_named("strict-matcher", new.spelling) or is_named("identity-matcher", new.spelling)
    return is_named("strict-matcher", old.spelling) and bool(new.spelling) and not is_strict


def _fate_of_values(old: Demand, new: Demand) -> Fate | None:
    if len(new.expected) < len(old.expected):
        # A constant may have given way to a value that is computed, and that cannot be compared.
        if old.matcher == new.matcher == "==" and not new.expected:
            return "changed"
        if len(new.subject) > len(old.subject) or old.matcher == "==":
            return None
        return "changed" if len(new.operands) == len(old.operands) else "loosened"
    kept = frozenset(new.values)
    if any(value.startswith("and(") and part in value for value in kept for part in old.values):
        return None
    # An operand that may now be anything says nothing about the others.
    opposite = new.expected if len(old.expected) == len(new.expected) else (kept,) * len(old.expected)
    known = [(was, now) for was, now in zip(old.expected, opposite, strict=True) if UNKNOWN not in now]
    # Operands may have changed places, unless one stays in its own. That may be a result which the test supplied.
    is_in_order = any(map(frozenset.__eq__, old.expected, opposite))
    gone = [value for was, now in known for value in was - (now if is_in_order else kept) - {UNKNOWN}]
    if all(any(extends(value, each) for each in kept) for value in gone):
        return None
    had, has = ({*re.findall(r"(\w+): ", " ".join(each.values))} for each in (old, new))
    return "loosened" if _wildcards(new) > _wildcards(old) and has <= had else "changed"


def _wildcards(demand: Demand) -> int:
    """Those at any depth of what is compared."""
    names = demand.check.wording.mentions if demand.check.wording else ()
    called = re.findall(r"(\w+)\([\[{]", TEXT.sub("", " ".join(demand.values)))
    return sum(isinstance(name, str) and is_named("wildcard", name) for name in (*names, *called))
