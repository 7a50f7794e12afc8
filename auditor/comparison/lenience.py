"""The changes to what a test expects that as a rule take nothing from it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from functools import cached_property
from posixpath import dirname

from auditor.comparison.builds import is_echoed
from auditor.comparison.demands import Demand, operands
from auditor.comparison.fates import Fate
from auditor.comparison.heirs import inputs_of
from auditor.comparison.inputs import TEXT, Renaming, given_names, words
from auditor.comparison.mildness import (
    COUNTS_FILES,
    FOLLOWS_INPUT,
    FOLLOWS_PRODUCT,
    JOINS_UNITS,
    LATER_VERSION,
    LISTS_MORE,
    MAY_AGREE,
    MORE_LINES,
    OTHER_ORDER,
    RETIMED,
    REWORDED,
    TABLED,
    UNTIMED,
    WRAPPED,
)
from auditor.comparison.names import is_named
from auditor.comparison.shapes import digest, literals
from auditor.comparison.sides import Side
from auditor.comparison.spares import Spares
from auditor.comparison.tables import constants
from auditor.comparison.values import (
    GAP,
    gained_items,
    has_more_lines,
    holds,
    may_agree,
    only_brackets,
    raises_versions,
    renames_fields,
    reorders,
    wraps,
)
from auditor.languages import language_of
from auditor.model import facts as f
from auditor.model.timeline import Called, Row

_PLACEHOLDER = re.compile(r"\{\w*\}")
_PART = re.compile(rf"{TEXT.pattern}|\w+|\S")


class Lenience:
    def __init__(self, old: Side, new: Side) -> None:
        self._old = old
        self._new = new

    @cached_property
    def renaming(self) -> Renaming:
        return Renaming(self._old, self._new)

    def of_check(self, fate: Fate, old: Demand, new: Demand | None, fresh: Sequence[Demand]) -> str:
        """`fresh` are the checks that the change writes."""
        if fate != "loosened" and self._is_tabled(old, fresh):
            return TABLED
        if fate == "lost" and (how := Spares(self._old, self._new).of(old, new is not None)):
            return how
        if fate == "lost" and new and _is_timed(old):
            return UNTIMED if not _is_timed(new) else RETIMED if new.matcher != old.matcher else ""
        if fate != "changed" or new is None or old.matcher != new.matcher:
            return ""
        if old.matcher == "==" and not new.expected:
            return "" if self._asks_product(old, new) else MAY_AGREE
        if old.matcher == "raises" and len(old.values) == len(new.values) == 1 and holds(new.values[0], old.values[0]):
            return REWORDED if new.values[0].startswith("{") else ""
        if _is_echo(self._old, old) and _is_echo(self._new, new):
            return FOLLOWS_INPUT
        if not old.check.expectations and self.renaming.rescales(old.values, new.values):
            return FOLLOWS_INPUT
        if len(old.values) == len(new.values) == 1 and (how := self._of_whole(old, new)):
            return how
        if gained := _gained(old, new):
            if self._lists_more({*gained}, new):
                return LISTS_MORE
            if self.renaming.adds_words:
                return FOLLOWS_INPUT
        if len(old.expected) != len(new.expected):
            return self._of_values(old.values, new.values)
        edited = [pair for pair in zip(old.expected, new.expected, strict=True) if pair[0] != pair[1]]
        return self._of_values(*([value for pair in edited for value in pair[side]] for side in (0, 1)))

    def _of_whole(self, old: Demand, new: Demand) -> str:
        """How one expected value follows from another. What an integration test expects has a shape that users see."""
        was, now = old.values[0], new.values[0]
        if any(is_named("call-list", name) for name in old.subject) and reorders(was, now):
            return OTHER_ORDER
        if not self._old.linked.reason and only_brackets(was, now):
            return WRAPPED
        is_count = was.isdecimal() and now.isdecimal() and not old.check.expectations
        return COUNTS_FILES if is_count and 0 < int(now) - int(was) == self._new_data_files() else ""

    def _new_data_files(self) -> int:
        """How many more files, other than code, lie in the folders below the test's."""
        folder = dirname(self._new.test.own.at.path)
        had, has = (
            sum(dirname(path).startswith(f"{folder}/") and not language_of(path) for path in side.snapshot.tree.paths)
            for side in (self._old, self._new)
        )
        return has - had

    def of_built(self, old: Demand, new: Demand) -> str:
        return FOLLOWS_INPUT if is_echoed(self._old, old, new) and is_echoed(self._new, new, old) else ""

    def of_row(self, old: Row, new: Row, expected: Set[str], still: Set[str]) -> str:
        """`expected` and `still` are the values that the test's checks expect before and after."""
        was, now = constants(old).keys() & expected, constants(new).keys() & still
        return self._of_values(sorted(was - now), sorted(now - was))

    def of_replaced_row(self, old: Row, new: Row) -> str:
        """A row may spell the name of a field or a command, or have its texts joined."""
        if all(map(TEXT.fullmatch, (*old.constants, *new.constants))) and _spelt(old) == _spelt(new) != []:
            return REWORDED
        was, now = ([*map(_unquoted, constants(row))] for row in (old, new))
        return FOLLOWS_PRODUCT if self._follows_product(was, now) else ""

    def of_retagging(self) -> str:
        old, new = self._old.linked, self._new.linked
        only_calls = old.timeline.did(Called) and not old.passage.entries and old.passage.way_out is None
        return JOINS_UNITS if only_calls and old.at.path != new.at.path and new.cited.tagged != "unit" else ""

    def restatement(self, fate: Fate, old: Demand, fresh: Sequence[Demand]) -> Demand | None:
        """The new check that waits for what an old one asked, demands its whole text in any layout, or looks for it."""
        if fate == "lost" and (waiting := next((each for each in fresh if self._waits_for(each, old)), None)):
            return waiting
        if fate == "lost" and old.matcher in ("has", "in") and not old.values:
            # What was computed and looked for may have become a part of a longer text.
            longer = (each for each in fresh if each.matcher == "has" and any(GAP in text for text in each.values))
            return next((each for each in longer if {*each.asked} & {*old.asked}), None)
        text = _layout_free(old)
        if fate == "changed" or not text or old.matcher == "==" or old.matcher.startswith(("not", "lacks", "!=")):
            return None
        for new in fresh:
            written = literals(*self._new.snapshot.chain(new.check.at)[-1:])
            looks_for_it = old.matcher == "has" and new.matcher == "true" and {*old.values} <= {*written}
            if looks_for_it or (new.matcher == "==" and _layout_free(new) == text):
                return new
        return None

    def _waits_for(self, new: Demand, old: Demand) -> bool:
        """Whether a check is given a function that holds all the operands of the old one."""
        if not is_named("polling-matcher", new.matcher):
            return False
        given = operands(self._new.snapshot, new.check)
        inside = {digest(node) for node in f.walk(*(each for each in given if isinstance(each, f.Function)))}
        return {*map(digest, operands(self._old.snapshot, old.check))} <= inside.union(map(digest, given))

    def _of_values(self, old: Sequence[str], new: Sequence[str]) -> str:
        if self.renaming.explains(old, new) or self.renaming.supplies(old, new):
            return FOLLOWS_INPUT
        if self._follows_product(old, new) or renames_fields(" ".join(old), " ".join(new)):
            return FOLLOWS_PRODUCT
        if len(old) == len(new) == 1 and has_more_lines(old[0], new[0]):
            return MORE_LINES
        if len(old) == len(new) == 1 and wraps(old[0], new[0]):
            return WRAPPED
        if len(old) == len(new) == 1 and raises_versions(old[0], new[0]):
            return LATER_VERSION
        is_kept = all(any(may_agree(each, other) for other in new) for each in old)
        is_known = all(any(may_agree(each, other) for other in old) for each in new)
        return MAY_AGREE if old and is_kept and is_known else ""

    def _asks_product(self, old: Demand, new: Demand) -> bool:
        """Whether more of the product's functions feed a check, so that the product may say what to expect of it."""
        was, now = (
            {step.symbol for step in side.linked.timeline.origins(each.check) if isinstance(step, Called)}
            for side, each in ((self._old, old), (self._new, new))
        )
        return now > was

    def _is_tabled(self, old: Demand, fresh: Sequence[Demand]) -> bool:
        """Whether the test's first table and a check that it feeds now spell all that a check expected."""
        tabled = {part for row in self._new.rows for part in _parts(constants(row))}
        alike = (_parts(each.values) for each in fresh if each.matcher == old.matcher and _varies(each))
        owed = _parts(old.values)
        return not self._old.rows and bool(owed & tabled) and any(owed <= tabled | each for each in alike)

    def _lists_more(self, gained: Set[str], new: Demand) -> bool:
        """Whether a list of the product's own names grew: the test asks with no text, and supplies none of the new."""
        side = self._new
        if not all(map(TEXT.fullmatch, gained)) or any(new.values[0].count(each) > 1 for each in gained):
            return False
        listed = Counter(literals(*side.snapshot.chain(new.check.at)[-1:]))
        written = Counter(literals(*(piece.node for piece in (side.test.own, *side.reach)))) - listed
        asked = (each for each in inputs_of(side, new) if each[0] in "'\"" and each not in min(new.expected[0]))
        return gained.isdisjoint(written) and not any(asked)

    def _follows_product(self, old: Sequence[str], new: Sequence[str]) -> bool:
        """Whether expected values differ only in names that the product gives up for new ones."""
        was, now = (Counter(_PART.findall(" ".join(values))) for values in (old, new))
        lost, gained = was - now, now - was
        if not lost or lost.total() != gained.total() or not all(map(str.isidentifier, lost + gained)):
            return False
        turns = ((self._old, self._new, lost), (self._new, self._old, gained))
        return all(side.alone_spells(name, other) for side, other, names in turns for name in names)


def _spelt(row: Row) -> list[str]:
    return [word for text in row.constants for word in text[1:-1].split()]


def _unquoted(value: str) -> str:
    return value[1:-1] if value[1:-1].isidentifier() and TEXT.fullmatch(value) else value


def _gained(old: Demand, new: Demand) -> list[str]:
    """The items that an expected list gains, if the check is otherwise the same."""
    is_whole = old.matcher == "==" or is_named("arguments-matcher", old.matcher)
    is_alike = is_whole and old.subject == new.subject and len(old.values) == len(new.values) == 1
    return gained_items(old.values[0], new.values[0]) if is_alike else []


def _is_echo(side: Side, demand: Demand) -> bool:
    """Whether the checked member is compared with a variable that the test also hands to the product."""
    checked = [node for node in demand.operands if isinstance(node, f.Attr) and demand.reads(node)]
    names = [node.id for node in demand.operands if isinstance(node, f.Name)]
    is_pair = len(checked) == len(names) == 1 and len(demand.operands) == 2
    return is_pair and side.test.own.at.holds(demand.at) and names[0] in given_names(side)


def _is_timed(demand: Demand) -> bool:
    called = (node.callee for node in f.walk(*demand.operands) if isinstance(node, f.Call))
    return any(isinstance(each, f.Attr) and is_named("clock", each.name) for each in called)


def _varies(demand: Demand) -> bool:
    return len(demand.values) > len(demand.expected) or any(GAP in each or "|" in each for each in demand.values)


def _parts(values: Iterable[str]) -> set[str]:
    """Their words and numbers, in texts or not."""
    return {*words(repr(value.replace(GAP, " ")) for value in values)}


def _layout_free(demand: Demand) -> list[str]:
    return list(words(_PLACEHOLDER.sub(" ", value) for value in demand.values))
