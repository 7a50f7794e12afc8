"""Which demands of a test a commit took away or relaxed."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from auditor.comparison.demands import Demand
from auditor.comparison.fates import Fate, fate_of, gains_wildcard, is_same_question
from auditor.comparison.meanings import fixes_size, gist, implies, is_one_choice, is_sized, names_field
from auditor.comparison.names import is_named
from auditor.comparison.pairing import likeness
from auditor.comparison.shapes import digest
from auditor.comparison.values import PART, WORD, extends, holds
from auditor.model import facts as f

Quote = Callable[[Demand], str]
Words = Mapping[Demand, Counter[str]]

_SAME_CHECK = 0.7
_MOSTLY = 0.6
_MOST_PAIRS = 400
_FIELD_VALUES = {"==": "", "true": "True", "false": "False"}


class Loss(NamedTuple):
    """Where no `new` one is comparable, another may still be written `instead`."""

    fate: Fate
    old: Demand
    new: Demand | None
    instead: Demand | None = None


def losses(before: Sequence[Demand], after: Sequence[Demand], quote: Quote) -> Iterator[Loss]:
    found = _losses(before, after, quote)
    return (each for each in found if each.new is None or not _is_only_sorted(each.old, each.new, quote))


def _losses(before: Sequence[Demand], after: Sequence[Demand], quote: Quote) -> Iterator[Loss]:
    """Each old demand is paired with the new one that is most like it, by ever weaker signs."""
    signs: tuple[Callable[[Demand], object], ...] = (
        lambda each: (each.key, quote(each)),
        lambda each: each.asked and each.expected and (each.matcher, each.subject, each.asked),
        lambda each: each.key,
        lambda each: (each.matcher, quote(each)),
        lambda each: each.caller is None and quote(each),
        lambda each: each.expected and (each.subject, each.expected),
        lambda each: each.expected and (each.matcher, each.expected, each.check.weak),
        gist,
        lambda each: (each.subject, each.matcher),
        lambda each: each.subject,
        lambda each: each.expected and (each.expected, each.check.weak),
    )
    old, new = list(before), list(after)
    known = {each.key for each in before}
    fresh = [each for each in after if each.key not in known]
    words = {each: Counter(PART.findall(quote(each))) for each in (*old, *new)}
    for sign in signs:
        for demand, partner in _pairs(old, new, sign, words):
            old.remove(demand)
            new.remove(partner)
            if fate := fate_of(demand, partner):
                yield Loss(fate, demand, partner)
    # Several copies of a check may have become one helper.
    in_helpers = _in_helpers(after) - _in_helpers(before)
    old = [each for each in old if each.caller is not None or each.key not in in_helpers]
    yield from _unpaired(old, new, after, fresh, words)


def _pairs(
    old: Sequence[Demand], new: Sequence[Demand], sign: Callable[[Demand], object], words: Words
) -> list[tuple[Demand, Demand]]:
    """Of those that share a sign, the ones that read most alike go together, and else the ones that come first."""
    groups: dict[object, tuple[list[Demand], list[Demand]]] = {}
    for side, demands in enumerate((old, new)):
        for demand in filter(sign, demands):
            groups.setdefault(sign(demand), ([], []))[side].append(demand)
    partners: dict[Demand, Demand] = {}
    for was, now in groups.values():
        options = list(product(was, now) if len(was) * len(now) <= _MOST_PAIRS else zip(was, now, strict=False))
        taken = set()
        for first, second in sorted(options, key=lambda pair: -likeness(words[pair[0]], words[pair[1]])):
            if first not in partners and second not in taken:
                partners[first] = second
                taken.add(second)
    return [(each, partners[each]) for each in old if each in partners]


def _in_helpers(demands: Sequence[Demand]) -> Counter[object]:
    return Counter(each.key for each in demands for caller in each.callers if caller)


def _unpaired(
    old: list[Demand], new: list[Demand], after: Sequence[Demand], fresh: Sequence[Demand], words: Words
) -> Iterator[Loss]:
    """What is left was removed, or replaced by the check of something else that reads most like it."""
    tabled = [each for each in fresh if any(len(options) > 1 for options in each.expected)]
    for demand in old:
        if _lives_on(demand, new, tabled, fresh):
            continue
        if _only_fails(demand) and any(each.matcher == "raises" and each.spelling for each in after):
            continue
        candidates = (each for each in new if _may_replace(each, demand, words))
        partner = max(candidates, key=lambda each: _closeness(demand, each, words), default=None)
        if partner is None:
            yield Loss("lost", demand, None, _most_alike(demand, [each for each in new if each in fresh], words))
            continue
        new.remove(partner)
        if fate := _fate_of_replaced(demand, partner, words):
            yield Loss(fate, demand, partner)


def _most_alike(lost: Demand, new: Sequence[Demand], words: Words) -> Demand | None:
    """The new check that has most of the words of a lost one, or reads the same."""
    owed, *offered = ({*re.findall(r"\w{2,}", " ".join(words[each]))} for each in (lost, *new))
    kept = {demand: len(owed & its) for demand, its in zip(new, offered, strict=True)}
    alike = (each for each in kept if kept[each] > _MOSTLY * len(owed) or _reads_same(each, lost))
    return max(alike, key=kept.__getitem__, default=None)


def _reads_same(first: Demand, second: Demand) -> bool:
    """Whether their code has a member in common, as `result.output`."""
    was, now = ({digest(n) for n in f.walk(*each.operands) if isinstance(n, f.Attr)} for each in (first, second))
    return not was.isdisjoint(now)


def _lives_on(demand: Demand, new: Sequence[Demand], tabled: Sequence[Demand], fresh: Sequence[Demand]) -> bool:
    """Whether a check of another form demands the same, perhaps among other things."""
    if _is_covered(demand, [*new, *tabled]) or _is_part(demand, fresh) or _is_size_kept(demand, new):
        return True
    value = None if demand.values else _FIELD_VALUES.get(demand.matcher)
    if value is not None and any(_is_field(demand, each, value) for each in new):
        return True
    return any(names_field(each, demand) or is_one_choice(each, demand) for each in new)


def _fate_of_replaced(old: Demand, new: Demand, words: Words) -> Fate | None:
    if old.matcher == new.matcher and likeness(words[old], words[new]) >= _SAME_CHECK:
        return fate_of(old, new)  # The checked value only seems to be got in another way.
    is_computed = old.matcher == new.matcher == "==" and bool(old.expected) and not new.expected
    if _is_field(old, new) or is_same_question(old, new) or (is_computed and {*old.subject} < {*new.subject}):
        return "changed"
    if gains_wildcard(old, new):
        return "loosened"
    if new.strength < old.strength:
        return "lost" if old.matcher == new.matcher else "loosened"
    return "lost" if _is_another(old, new) else None


def _closeness(old: Demand, new: Demand, words: Words) -> float:
    return (old.matcher == new.matcher) / 2 + bool({*old.subject} & {*new.subject}) + likeness(words[old], words[new])


def _is_field(old: Demand, new: Demand, value: str = "") -> bool:
    """Whether what was checked by itself is now a field of an expected record."""
    return any(f"{left}{name}: {value}" in each for name in old.subject for left in "{ " for each in new.values)


def _is_size_kept(demand: Demand, new: Sequence[Demand]) -> bool:
    if any(fixes_size(each, demand) for each in new):
        return True
    return is_sized(demand) and any(implies(each, demand) for each in new if gist(each) or not each.expected)


def _may_replace(new: Demand, old: Demand, words: Words) -> bool:
    is_related = (
        new.strength >= old.strength
        or new.subject == old.subject
        or bool({*new.subject} & {*old.subject})
        or likeness(words[old], words[new]) >= _SAME_CHECK
        or _is_part(new, [old])
    )
    if old.check.expectations and not new.check.expectations:
        return False  # Only a check of a status or an exit code takes the place of one.
    is_as_direct = new.check.weak <= old.check.weak and new.is_incidental <= old.is_incidental
    return is_related and is_as_direct and new.is_in_test == old.is_in_test


def _is_another(old: Demand, new: Demand) -> bool:
    """Without constants on both sides, a check may well be the old one rewritten, unless the two share nothing."""
    if old.expected and new.expected:
        return not _keeps_expected(old, new)
    is_firm = (old.strength > 1 and new.strength <= old.strength) or old.matcher in ("<", "<=", ">", ">=")
    return is_firm and bool(old.subject) and old.matcher != new.matcher and {*old.subject}.isdisjoint(new.subject)


def _keeps_expected(old: Demand, new: Demand) -> bool:
    """Whether the same or more is expected, of something that is now got in another way."""
    kept = frozenset().union(*new.expected)
    values = frozenset().union(*old.expected)
    return old.matcher == new.matcher and all(any(extends(value, each) for each in kept) for value in values - kept)


def _only_fails(demand: Demand) -> bool:
    """As a call of `fail` does, after a line that should have raised."""
    return not (demand.subject or demand.expected or demand.spelling)


def _is_part(demand: Demand, fresh: Sequence[Demand]) -> bool:
    """Whether a text that was looked for is now part of one that is demanded whole, or of an error."""
    values = demand.values
    if demand.matcher != "has" or len(values) != 1 or len(values[0]) < 3 or values[0][0] not in "'\"":
        return False
    wider = (each for each in fresh if each.matcher in ("==", "raises") or is_named("error-text-matcher", each.matcher))
    whole = (value for each in wider for options in each.expected for value in options)
    return any(values[0][1:-1] in value for value in whole)


def _is_covered(demand: Demand, new: Sequence[Demand]) -> bool:
    """Whether a new check expects the same among other things, as when checks become a loop or one record."""
    values = demand.values[is_named("ordinal-matcher", demand.matcher) :]
    wider = (" ".join(value for options in each.expected for value in options) for each in new if each.strength > 1)
    return bool(values) and any(all(holds(text, value) for value in values) for text in wider)


def _is_only_sorted(old: Demand, new: Demand, quote: Quote) -> bool:
    """Whether the same items are expected in another order, because the test now sorts them."""
    was, now = (Counter(WORD.findall(" ".join(frozenset().union(*each.expected)))) for each in (old, new))
    sorts = [any(is_named("sorting", word) for word in re.findall(r"(\w+)\(", quote(each))) for each in (old, new)]
    return old.matcher == new.matcher and was == now and sorts == [False, True]
