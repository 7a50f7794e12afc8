"""What a change takes from the checks of one test, and from the rows that feed them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from auditor.comparison.builds import built, expected_values, flips_flag, is_chosen_by_flag, rebuilt
from auditor.comparison.conditions import Conditions
from auditor.comparison.demands import Demand, guarded_step, is_idle
from auditor.comparison.fates import Fate
from auditor.comparison.heirs import Heirs
from auditor.comparison.inputs import TEXT, actions, places
from auditor.comparison.lenience import Lenience
from auditor.comparison.losses import losses
from auditor.comparison.marks import LAST, LOST, REPLACED
from auditor.comparison.mildness import (
    FEWER_CALLS,
    FOLLOWS_INPUT,
    FORKS_ROWS,
    MAY_AGREE,
    MAY_EXPECT,
    REWORDED,
    STEP_BY_CASE,
)
from auditor.comparison.names import is_named
from auditor.comparison.revision import Revision, Weakness
from auditor.comparison.survivals import Survivals
from auditor.comparison.tables import constants, expects_otherwise, in_place_of, is_same, lost_rows, sets_apart
from auditor.comparison.values import readable
from auditor.model import facts as f
from auditor.model.symbols import At
from auditor.model.timeline import Checked, Row, outward

_MOST_CODE = 120
_ONE_TEXT = re.compile(rf"(?:\w+\()*(?:{TEXT.pattern})\)*")
_CONDITIONAL = "has a check put behind a condition"
_FATES = {
    "lost": LOST,
    "changed": "has an expected value changed",
    "loosened": "has a matcher loosened",
}


class Checks:
    def __init__(self, revision: Revision, lenience: Lenience, heirs: Heirs) -> None:
        self._revision = revision
        self._lenience = lenience
        self._heirs = heirs
        self.old, self.new = revision.old, revision.new
        self._before = self.old.demands([old for old, new in revision.changes if old and new])
        self._after = self.new.demands([new for _, new in revision.changes if new])
        self._expected = expected_values(self.old, self._before, self._after)
        self._still = expected_values(self.new, self._after, self._before)
        self._written = {self.new.snapshot.quote(demand.at) for demand in self._after}

    def weaknesses(self) -> Iterator[Weakness]:
        yield from self._of_rows()
        yield from self._of_demands()
        yield from self._of_built_values()
        yield from self._of_conditions()

    def _of_rows(self) -> Iterator[Weakness]:
        expected, still = self._expected, self._still
        for row, became in lost_rows(self.old.rows, self.new.rows):
            if became is None:
                if not (self._is_still_looped(row) or self._is_unrolled(row) or self._heirs.take_row(row)):
                    yield self._row_gone(row)
            elif expects_otherwise(row, became, expected, still, self.new.test.own.shape.members):
                how = self._lenience.of_row(row, became, expected, still) or _FATES["changed"]
                weakness = self._revision.replaced(how, row.at, became.at)
                yield weakness._replace(values=(weakness.before, weakness.after))
            elif flips_flag(row, became) and any(is_chosen_by_flag(self.old, each) for each in self._before):
                yield self._revision.replaced(MAY_EXPECT, row.at, became.at)

    def _row_gone(self, row: Row) -> Weakness:
        if renamed := next((each for each in self.new.rows if self._lenience.renaming.turns(row, each)), None):
            return self._revision.replaced(FOLLOWS_INPUT, row.at, renamed.at)
        instead = in_place_of(row, self.old.rows, self.new.rows)
        how = self._lenience.of_replaced_row(row, instead) if instead else ""
        return self._revision.replaced(how or "loses a parameter row", row.at, instead and instead.at)

    def _is_still_looped(self, row: Row) -> bool:
        """As it is when its loop goes on without a check of its own."""
        tables = (side.linked.timeline.tables for side in (self.old, self.new))
        had, has = ({each.at for table in side for each in table.rows if is_same(each, row)} for side in tables)
        return len(has) >= len(had)

    def _is_unrolled(self, row: Row) -> bool:
        """Whether a table is gone, and the row lives on as checks of the test's own or as a call of its function."""
        if len({each.at for each in self.new.tables}) >= len({each.at for each in self.old.tables}):
            return False
        running = {function.name.id for function in self.new.linked.timeline.functions if function.name}
        if all(isinstance(node, f.Name) and node.id in running for node in row.nodes):
            return True
        had, has = (sum(each.check.phase == "body" for each in side) for side in (self._before, self._after))
        return has > had and constants(row).keys() & self._expected <= self._still

    def _of_demands(self) -> Iterator[Weakness]:
        quotes = {each: self.old.snapshot.quote(self._revision.shown(each, 0)) for each in self._before}
        known = {*quotes.values()}
        quotes |= {each: self.new.snapshot.quote(self._revision.shown(each, 1)) for each in self._after}
        fresh = [each for each in self._after if quotes[each] not in known]
        for fate, old, new, instead in losses(self._before, self._after, quotes.__getitem__):
            reads_alike = new is not None and quotes[old] == quotes[new]
            if self._is_no_loss(fate, old, new, reads_alike):
                continue
            if same := self._lenience.restatement(fate, old, fresh):
                yield self._loss(REWORDED, old, same, False)
            elif reads_alike and new and new.matcher != old.matcher and old.values and not new.values:
                yield self._loss(MAY_AGREE, old, new, reads_alike)
            elif new is None and self._went_with_call(old):
                yield self._loss(FEWER_CALLS, old, None, False)
            else:
                usual = REPLACED if new and fate == "lost" else _FATES[fate]
                how = self._lenience.of_check(fate, old, new, fresh)
                if not how and instead:
                    is_looser = old.matcher == "==" and instead.matcher in ("has", "in")
                    how, new = _FATES["loosened"] if is_looser else REPLACED, instead
                if not how and new is None and not old.check.weak and not self._may_check_a_result():
                    how = LAST
                yield self._loss(how or usual, old, new, reads_alike)

    def _of_built_values(self) -> Iterator[Weakness]:
        for old, new in rebuilt(self.old, self._before, self.new, self._after):
            was, now = (", ".join(built(each)) for each in (old, new))
            how = self._lenience.of_built(old, new) or MAY_EXPECT
            yield self._revision.replaced(how, old.at, new.at)._replace(values=(was, now))

    def _may_check_a_result(self) -> bool:
        timeline = self.new.linked.timeline
        return timeline.hides("check") or any(not each.weak and not is_idle(each) for each in timeline.reached(Checked))

    def _is_no_loss(self, fate: Fate, old: Demand, new: Demand | None, reads_alike: bool) -> bool:
        """A value that comes from a table is judged with its row."""
        is_from_row = bool(self.old.rows) and any(len(each) > 1 or "|" in min(each) for each in old.expected)
        if fate == "changed" and is_from_row and (reads_alike or self._still.issuperset(old.values)):
            return True
        if Survivals(self._revision, self._before, self._after).include(fate, old, new):
            return True
        return fate != "loosened" and self._heirs.take_check(old)

    def _of_conditions(self) -> Iterator[Weakness]:
        """The checks that are the same, and that more conditions can now pass by."""
        was, now = (Conditions(side.snapshot, side.snapshot.run(side.test)) for side in (self.old, self.new))

        def identity(demand: Demand) -> object:
            return (demand.matcher, demand.asked) if demand.asked and self.old.rows else demand.key

        for key in dict.fromkeys(identity(each) for each in self._after if not each.check.when.certain):
            old = [was.of(each.check) for each in self._before if identity(each) == key and not self._is_aside(each)]
            demands = [each for each in self._after if identity(each) == key]
            new = [now.of(each.check) for each in demands]
            known = {self.old.snapshot.quote(at) for each in old for at in each}
            for earlier, later in zip(sorted(old, key=len), sorted(new, key=len), strict=False):
                fresh = [at for at in later if self.new.snapshot.quote(at) not in known]
                if len(later) > len(earlier) and fresh:
                    nodes = [node for at in fresh for node in self.new.snapshot.chain(at)[-1:]]
                    forks = bool(nodes) and all(sets_apart(node, self.old.rows, self.new.rows) for node in nodes)
                    how = FORKS_ROWS if forks else STEP_BY_CASE if self._go_with_steps(demands, fresh) else _CONDITIONAL
                    yield self._revision.gained(how, fresh[0])

    def _go_with_steps(self, demands: Sequence[Demand], conditions: Sequence[At]) -> bool:
        """Whether the checks only guard steps that lead up to a later one, and that the same conditions pass by."""
        steps, now = actions(self.new), Conditions(self.new.snapshot, self.new.linked)
        behind = [each for each in demands if not {*conditions}.isdisjoint(now.of(each.check))]
        if not all(each.check.weak for each in behind) or all(each.check.weak for each in self._after):
            return False
        guarded = (guarded_step(self.new.linked, each.check) for each in behind)
        return all(step and step in steps[:-1] and {*conditions} <= {*now.leading_to(places(step))} for step in guarded)

    def _is_aside(self, demand: Demand) -> bool:
        """Whether support makes it for its own sake, and not of what the product gave."""
        check = demand.check
        helpers = [hop.label for hop in outward(check.chain) if hop.call]
        is_inner = len(helpers) > 1 and not any(is_named("checking-helper", each) for each in helpers)
        is_private = is_inner and not check.tags and not demand.expected
        is_guard = check.weak and (demand.caller is None or all(tag.kind == "acted" for tag in check.tags))
        return demand.is_incidental or ((is_private or is_guard) and not self.old.test.own.at.holds(demand.at))

    def _went_with_call(self, demand: Demand) -> bool:
        """Whether a helper that acts only stops on an error there, and the test calls it less often."""
        if not demand.is_incidental or not (demand.check.weak or not (demand.subject or demand.expected)):
            return False
        is_still_made = any(each.key == demand.key and each.is_incidental for each in self._after)
        is_moved = is_still_made and not demand.check.weak and self._revision.is_rewritten
        return is_moved or bool(self._dropped_call(demand)) or self._revision.home(demand.at, 0) is None

    def _dropped_call(self, demand: Demand) -> str:
        """The call of a helper whose check goes, if the helper keeps that check."""
        hop = demand.check.chain
        is_kept = self.old.snapshot.quote(demand.at) in self._written
        return self.old.snapshot.quote(hop.call) if is_kept and hop and hop.call and not hop.is_callback else ""

    def _loss(self, how: str, old: Demand, new: Demand | None, reads_alike: bool) -> Weakness:
        """Where the check reads as it did, the change is in a value that it is given. Long code would bury a text."""
        weakness = self._revision.replaced(how, self._revision.shown(old, 0), new and self._revision.shown(new, 1))
        weakness = weakness._replace(is_looser=how in (_FATES["loosened"], LAST))
        is_telling = bool(old.subject) or old.matcher not in ("==", "true", "false")
        if is_telling and (new is None or not new.expected or how != _FATES["changed"]):
            weakness = weakness._replace(topic=" ".join(old.subject or [old.matcher]))
        if new and how == _FATES["loosened"] and new.matcher != old.matcher:
            weakness = weakness._replace(topic=f"to {'has' if new.matcher == 'in' else new.matcher}")
        if new is None:
            return weakness._replace(before=self._dropped_call(old) or weakness.before)
        before, after = (", ".join(" or ".join(sorted(each)) for each in side.expected) for side in (old, new))
        if before != after and how != REPLACED:
            weakness = weakness._replace(values=(before, after))
        are_texts = len(old.values) == len(new.values) == 1 and all(map(_ONE_TEXT.fullmatch, old.values + new.values))
        is_buried = are_texts and how == _FATES["changed"] and len(weakness.before) > len(old.values[0]) + _MOST_CODE
        if not reads_alike and not is_buried:
            return weakness
        if reads_alike:
            edited = (now for was, now in self._revision.changes if was and now)
            weakness = weakness._replace(home=None if self._revision.is_rewritten else next(edited, None))
        return weakness._replace(before=readable(before), after=readable(after))
