"""The checks that only seem to be lost or changed, since a test still makes them or they never were its own."""

from __future__ import annotations

import re
from collections.abc import Sequence

from auditor.comparison.demands import Demand
from auditor.comparison.fates import Fate
from auditor.comparison.inputs import places
from auditor.comparison.names import is_named
from auditor.comparison.revision import Revision
from auditor.comparison.shapes import literals
from auditor.model.timeline import Checked


class Survivals:
    def __init__(self, revision: Revision, before: Sequence[Demand], after: Sequence[Demand]) -> None:
        self._revision = revision
        self.old, self.new = revision.old, revision.new
        self._before, self._after = before, after

    def include(self, fate: Fate, old: Demand, new: Demand | None) -> bool:
        if self._stands(old) or (is_named("counting-matcher", old.matcher) and self._needs_no_count(old, new)):
            return True
        if new is None and (self._is_made_as_often(old) or self._is_left_to_rows(old)):
            return True
        return fate == "lost" and (self._is_rolled_up(old) or self._is_moot(old))

    def _stands(self, demand: Demand) -> bool:
        """Whether a check that spells out what it expects is still made as written, and is only understood less."""
        old, new = self.old.snapshot, self.new.snapshot
        if not demand.values or not {*demand.values} <= {*literals(*old.chain(demand.check.at)[-1:])}:
            return False
        quote = old.quote(demand.at)
        was = [each for each in self._before if old.quote(each.at) == quote]
        now = [each for each in self._after if new.quote(each.at) == quote]
        return len(now) >= len(was) and all(not each.expected and each.matcher in ("true", "false") for each in now)

    def _needs_no_count(self, old: Demand, new: Demand | None) -> bool:
        """Whether the number of checks that are to run follows the checks, or all of them run for certain."""
        if new is not None and new.matcher == old.matcher:
            was, now = (sum(map(int, re.findall(r"\d{1,9}", " ".join(each.values)))) for each in (old, new))
            if now >= was or len(self._after) < len(self._before):
                return True
        return all(each.check.when.certain for each in self._after)

    def _is_made_as_often(self, demand: Demand) -> bool:
        """Whether a helper's check is only counted or understood otherwise.

        It then says the same as often as it did, or it and the calls that lead to it read as they did.
        """
        check, sides = demand.check, (self.old, self.new)
        if len(places(check)) == 1 or check.wording is None:
            return False
        made = [[each for each in side.linked.timeline.reached(Checked) if not each.vacuous] for side in sides]
        had, has = ([each.wording.relations for each in checks if each.wording] for checks in made)
        if has.count(check.wording.relations) >= had.count(check.wording.relations):
            return True
        was, now = ([[*map(s.snapshot.quote, places(c))] for c in each] for s, each in zip(sides, made, strict=True))
        way = [*map(self.old.snapshot.quote, places(check))]
        is_unedited = demand.caller is not None and self._revision.home(check.at, 0) is None
        return is_unedited and now.count(way) >= was.count(way)

    def _is_left_to_rows(self, demand: Demand) -> bool:
        """Whether a check that a table feeds still compares the same things, in as many places."""
        if not (demand.asked and self.old.rows and self.new.rows):
            return False
        sides = ((self.old, self._before), (self.new, self._after))
        was, now = ({d.at: side.snapshot.quote(d.at) for d in each} for side, each in sides)
        had, has = ({d.at for d in each if (d.matcher, d.asked) == (demand.matcher, demand.asked)} for _, each in sides)
        # A check that reads as it did, and was understood otherwise, stands in for no other.
        others = {was[at] for at in was.keys() - had} - {was[at] for at in had}
        return sum(now[at] not in others for at in has) >= len(had)

    def _is_rolled_up(self, demand: Demand) -> bool:
        """Whether copies of a check became one, which is made for each row of a new table."""
        if len(self.new.tables) <= len(self.old.tables):
            return False
        made = [each.caller or each.at for each in self._after if each.key == demand.key]
        return any(not table.is_loop or table.at.holds(at) for table in self.new.tables for at in made)

    def _is_moot(self, demand: Demand) -> bool:
        """Whether an unchanged helper is only used otherwise, or a guard went with the call that it guarded."""
        at, check = demand.check.at, demand.check
        if self.old.snapshot.quote(at) in self.new.guards and not self.old.test.own.at.holds(at):
            return True
        is_edited = any(old.at.holds(site) for old, _ in self._revision.changes if old for site in demand.sites)
        if demand.is_incidental and not is_edited and check.chain and check.chain.call:
            return not self.old.test.own.at.holds(check.chain.call)
        if not check.weak:
            return False
        spelt = {name for p in (self.new.test.own, *self.new.reach) for name in (*p.shape.names, *p.shape.members)}
        return not any(name.rstrip("()[]") in spelt for name in demand.subject)
