"""The ways in which one test is weaker after a commit than before it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from auditor.comparison.conditions import Conditions
from auditor.comparison.contracts import renumbered
from auditor.comparison.demands import Demand
from auditor.comparison.edits import Change, changed_pieces, only_adds
from auditor.comparison.heirs import Heirs
from auditor.comparison.lenience import FOLLOWS_INPUT, REWORDED, Lenience
from auditor.comparison.losses import losses
from auditor.comparison.pieces import Piece, runs_unasked
from auditor.comparison.shapes import digest, literals
from auditor.comparison.sides import Side
from auditor.comparison.starts import start_conditions
from auditor.comparison.tables import constants, expects_otherwise, in_place_of, lost_rows
from auditor.comparison.values import readable
from auditor.model import facts as f
from auditor.model.findings import Place
from auditor.model.symbols import At
from auditor.model.timeline import Mocked, Row, outward
from auditor.project.idioms import last_name
from auditor.project.naming import LEVEL_WORDS

RETAGGED = "is retagged from integration to unit"

_REPLACED = "has an assertion replaced"
_FATES = {
    "lost": "loses an assertion",
    "changed": "has an expected value changed",
    "loosened": "has a matcher loosened",
}


class Weakness(NamedTuple):
    """`how` completes "the test …". It stands on `home`, if that is not the test: a piece of support or a line.

    `mocked` names what a new mock replaces.
    """

    how: str
    before: str = ""
    after: str = ""
    place: Place | None = None
    home: Piece | Place | None = None
    mocked: str = ""


def _is_spare(added: Piece | None) -> bool:
    """A double may gain a method, as the interface that it stands in for grows."""
    return added is not None and bool(added.owner) and not runs_unasked(added.node)


class Comparison:
    def __init__(self, old: Side, new: Side, heirs: Heirs) -> None:
        self._heirs = heirs
        self._lenience = Lenience(old, new)
        self.old = old
        self.new = new
        self.is_rewritten = old.test.own.shape.digest != new.test.own.shape.digest
        self.changes: list[Change] = changed_pieces(old.reach, new.reach)

    def edit(self) -> Piece | None:
        """The test, or else the piece of its support, that was edited."""
        own = self.new.test.own
        if not self.is_rewritten and not self.changes:
            return None
        rows = {node for row in self.new.rows for node in row.nodes}
        if self.is_rewritten and not only_adds(self.old.test.own, own, rows):
            return own
        edited = [(old, new) for old, new in self.changes if not (old and new and only_adds(old, new, rows))]
        # Support that only the added rows or subtests use is part of the addition.
        has_grown = self.is_rewritten or len(edited) < len(self.changes)
        edited = [(old, new) for old, new in edited if old or not (has_grown or _is_spare(new))]
        return next((new for old, new in edited if old and new), own if edited else None)

    def weaknesses(self) -> Iterator[Weakness]:
        old, new = self.old.test.linked, self.new.test.linked
        is_changed = self.is_rewritten or bool(self.changes) or self.old.group_mocks != self.new.group_mocks
        marks = [(each.is_marked_skipped, each.skipping_group is None, each.never_run is None) for each in (old, new)]
        was_followed = self.old.test.ran and self.new.test.ran
        if is_changed or was_followed or marks[0] != marks[1]:
            was_skipped, is_skipped = (side.snapshot.run(side.test).skipped for side in (self.old, self.new))
            if was_skipped:
                return
            if is_skipped:
                how = f"never runs, since {new.never_run.reason}" if new.never_run else "is skipped"
                yield next(self._excuses(), Weakness(""))._replace(how=how)
                return
            yield from self._excuses()
        if old.reason and not new.reason and not self._is_outvoted() and not self.old.linked.starts_suite:
            tag = "tagged `[unit]`" if new.cited.tagged == "unit" else "no sign of an integration test"
            yield Weakness(self._lenience.of_retagging() or RETAGGED, old.reason.replace("`", ""), tag.replace("`", ""))
        yield from self._selection()
        if is_changed:
            yield from self._checks()
            yield from self._mocks()
            yield from self._start()
        yield from self._citations()
        yield from self._suppressions()

    def _is_outvoted(self) -> bool:
        """Whether it was an integration test only by the other tests of its `mixed` file, which have changed."""
        sides = (self.old, self.new)
        if not all(side.snapshot.linker.layout.is_mixed(side.test.linked.id.partition("::")[0]) for side in sides):
            return False
        was_drawn_in = "`mixed`" in self.old.test.linked.reason and not self.old.snapshot.linker.drives(self.old.linked)
        return was_drawn_in and self.new.test.linked.cited.tagged != "unit"

    def _home(self, at: At, side: int) -> Piece | None:
        """The edited piece of support that holds a place on the old (0) or new (1) side."""
        return next((pair[1] for pair in self.changes if all(pair) and (p := pair[side]) and p.at.holds(at)), None)

    def _shown(self, demand: Demand, side: int) -> At:
        """A check in a helper that is not edited is known by the call that leads to it."""
        own = (self.old, self.new)[side].test.own.at
        calls = (hop.call for hop in outward(demand.check.chain) if hop.call)
        written = (at for at in (demand.at, *calls) if self._home(at, side) or (self.is_rewritten and own.holds(at)))
        return next(written, demand.at)

    def _gained(self, how: str, at: At) -> Weakness:
        snapshot = self.new.snapshot
        place = snapshot.project.place(at)
        is_shared = not self.is_rewritten and not self.new.test.own.at.holds(at)
        return Weakness(how, "", snapshot.quote(at), place, self._home(at, 1) or (place if is_shared else None))

    def _replaced(self, how: str, old: At, new: At | None) -> Weakness:
        after = self.new.snapshot
        before = self.old.snapshot.quote(old)
        return Weakness(
            how, before, after.quote(new) if new else "", new and after.project.place(new), self._home(old, 0)
        )

    def _excuses(self) -> Iterator[Weakness]:
        old, new = self.old.excuses(), self.new.excuses()
        known = {text for text, _ in old}
        fresh = [(text, at) for text, at in new if text not in known]
        if len(new) > len(old) and fresh:
            text, at = fresh[0]
            yield self._gained("may now be skipped or fail unnoticed", at)._replace(after=text)

    def _selection(self) -> Iterator[Weakness]:
        """What keeps a runner from choosing this test, or the others."""
        sides = (self.old, self.new)
        found = [side.test.linked for side in sides]
        was, now = (each.focused or any(group.focused for group in each.group.outward()) for each in found)
        if now and not was:
            yield Weakness("is focused, so the other tests are skipped")
        was, now = (side.snapshot.is_passed_over(side.test.linked.id.partition("::")[0]) for side in sides)
        if now and not was:
            yield Weakness("is in a file that the runner now leaves out", home=Place(self.new.test.own.at.path, 1))
        if self.new.snapshot.deselects(found[1]) and not self.old.snapshot.deselects(found[0]):
            yield Weakness("is deselected by the runner's settings")
        old, new = (side.snapshot.project.facts(side.test.own.at.path).tags for side in sides)
        if not old - new:
            for tag in sorted(new - old - LEVEL_WORDS):
                yield Weakness("is skipped without a new build tag", "", tag, home=Place(self.new.test.own.at.path, 1))
        had, has = (side.snapshot.build_conditions(side.test.own.at) for side in sides)
        # A condition may have been lifted from each test to their module.
        if has - had and len(has) + len(self.new.excuses()) > len(had) + len(self.old.excuses()):
            home = Place(self.new.test.own.at.path, 1)
            yield Weakness("is compiled only under a new condition", "", min(has - had), home=home)

    def _checks(self) -> Iterator[Weakness]:
        before = self.old.demands([old for old, new in self.changes if old and new])
        after = self.new.demands([new for _, new in self.changes if new])
        expected = {value for demand in before for options in demand.expected for value in options}
        still = {value for demand in after for options in demand.expected for value in options}
        # A table may have been unrolled into checks of the test's own.
        had, has = (sum(each.check.phase == "body" for each in side) for side in (before, after))
        is_unrolled = has > had and len({each.at for each in self.new.tables}) < len({e.at for e in self.old.tables})
        for row, became in lost_rows(self.old.rows, self.new.rows):
            if became is not None:
                if expects_otherwise(row, became, expected, still, self.new.test.own.shape.members):
                    how = self._lenience.of_row(row, became, expected, still) or _FATES["changed"]
                    yield self._replaced(how, row.at, became.at)
            elif self._is_still_run(row) or (is_unrolled and constants(row).keys() & expected <= still):
                continue
            elif not self._heirs.take_row(row):
                yield self._row_gone(row)
        quotes = {each: self.old.snapshot.quote(self._shown(each, 0)) for each in before}
        quotes |= {each: self.new.snapshot.quote(self._shown(each, 1)) for each in after}
        known = {quotes[each] for each in before}
        fresh = [each for each in after if quotes[each] not in known]
        for fate, old, new in losses(before, after, quotes.__getitem__):
            reads_alike = new is not None and quotes[old] == quotes[new]
            is_from_row = any(len(each) > 1 or "|" in min(each) for each in old.expected)
            is_kept = frozenset().union(*old.expected) <= still
            if fate == "changed" and is_from_row and self.old.rows and (reads_alike or is_kept):
                continue
            if fate != "changed" and self._stands(old, before, after):
                continue
            if fate == "lost" and self._is_rolled_up(old, after):
                continue
            if (fate == "lost" and self._is_moot(old)) or (fate != "loosened" and self._heirs.take_check(old)):
                continue
            if same := self._lenience.restatement(fate, old, fresh):
                yield self._loss(REWORDED, old, same, False)
            else:
                how = self._lenience.of_check(fate, old, new, fresh) or (
                    _REPLACED if new and fate == "lost" else _FATES[fate]
                )
                yield self._loss(how, old, new, reads_alike)
        yield from self._conditions(before, after)

    def _row_gone(self, row: Row) -> Weakness:
        if renamed := next((each for each in self.new.rows if self._lenience.renaming.turns(row, each)), None):
            return self._replaced(FOLLOWS_INPUT, row.at, renamed.at)
        instead = in_place_of(row, self.old.rows, self.new.rows)
        how = self._lenience.of_replaced_row(row, instead) if instead else ""
        return self._replaced(how or "loses a parameter row", row.at, instead and instead.at)

    def _is_still_run(self, row: Row) -> bool:
        """Whether its loop goes on without a check of its own, or it names a function that is now called directly."""
        old, new = (side.linked.timeline for side in (self.old, self.new))
        had, has = (
            {e.at for t in side.tables for e in t.rows if digest(e.nodes) == digest(row.nodes)} for side in (old, new)
        )
        if len(has) >= len(had):
            return True
        running = {function.name.id for function in new.functions if function.name}
        is_unrolled = len({each.at for each in self.new.tables}) < len({each.at for each in self.old.tables})
        return is_unrolled and all(isinstance(node, f.Name) and node.id in running for node in row.nodes)

    def _conditions(self, before: Sequence[Demand], after: Sequence[Demand]) -> Iterator[Weakness]:
        """The checks that are the same, and that more conditions can now pass by."""
        was, now = (Conditions(side.snapshot, side.snapshot.run(side.test)) for side in (self.old, self.new))
        for key in dict.fromkeys(each.key for each in after if not each.check.when.certain):
            old = [was.of(each.check) for each in before if each.key == key and not each.is_incidental]
            new = [now.of(each.check) for each in after if each.key == key]
            known = {self.old.snapshot.quote(at) for each in old for at in each}
            for earlier, later in zip(sorted(old, key=len), sorted(new, key=len), strict=False):
                fresh = [at for at in later if self.new.snapshot.quote(at) not in known]
                if len(later) > len(earlier) and fresh:
                    yield self._gained("has a check put behind a condition", fresh[0])

    def _start(self) -> Iterator[Weakness]:
        """A hook that has to start the tests may now end without doing so."""
        old, new = (start_conditions(side.snapshot, side.reach) for side in (self.old, self.new))
        known = set(map(self.old.snapshot.quote, old))
        fresh = [at for at in new if self.new.snapshot.quote(at) not in known]
        # A condition may have been lifted from each test to the hook.
        if fresh and len(new) + len(self.new.excuses()) > len(old) + len(self.old.excuses()):
            weakness = self._gained("is started only under a new condition", fresh[0])
            yield weakness._replace(home=weakness.home or weakness.place)

    def _stands(self, demand: Demand, before: Sequence[Demand], after: Sequence[Demand]) -> bool:
        """Whether a check that spells out what it expects is still made as written, and is only understood less."""
        old, new = self.old.snapshot, self.new.snapshot
        if not demand.values or not {*demand.values} <= {*literals(*old.chain(demand.check.at)[-1:])}:
            return False
        quote = old.quote(demand.at)
        was = [each for each in before if old.quote(each.at) == quote]
        now = [each for each in after if new.quote(each.at) == quote]
        return len(now) >= len(was) and all(not each.expected and each.matcher in ("true", "false") for each in now)

    def _is_rolled_up(self, demand: Demand, after: Sequence[Demand]) -> bool:
        """Whether copies of a check became one, which is made for each row of a new table."""
        if len(self.new.tables) <= len(self.old.tables):
            return False
        places = [each.caller or each.at for each in after if each.key == demand.key]
        return any(not table.is_loop or table.at.holds(at) for table in self.new.tables for at in places)

    def _is_moot(self, demand: Demand) -> bool:
        """Whether an unchanged helper is only used otherwise, or a guard went with the call that it guarded."""
        at, check = demand.check.at, demand.check
        if self.old.snapshot.quote(at) in self.new.guards and not self.old.test.own.at.holds(at):
            return True
        is_edited = any(old.at.holds(site) for old, _ in self.changes if old for site in demand.sites)
        if demand.is_incidental and not is_edited and check.chain and check.chain.call:
            return not self.old.test.own.at.holds(check.chain.call)
        if not check.weak:
            return False
        spelt = {name for p in (self.new.test.own, *self.new.reach) for name in (*p.shape.names, *p.shape.members)}
        return not any(name.rstrip("()[]") in spelt for name in demand.subject)

    def _loss(self, how: str, old: Demand, new: Demand | None, reads_alike: bool) -> Weakness:
        """Where the check reads as it did, the change is in a value that it is given."""
        weakness = self._replaced(how, self._shown(old, 0), new and self._shown(new, 1))
        if not reads_alike or new is None:
            return weakness
        before, after = (", ".join(" or ".join(sorted(each)) for each in side.expected) for side in (old, new))
        home = None if self.is_rewritten else next((now for was, now in self.changes if was and now), None)
        return weakness._replace(before=readable(before), after=readable(after), home=home)

    def _mocks(self) -> Iterator[Weakness]:
        old, new = self.old.mocks, self.new.mocks
        dropped = {name: event for name, event in old.items() if name not in new}
        renamed = sum(self._is_gone(name, event) for name, event in dropped.items())
        written = (node.target for node in f.walk(self.old.test.own.node) if isinstance(node, f.Assign))
        known = {*map(last_name, dropped), *(target.name for target in written if isinstance(target, f.Attr))}
        fresh = ((name, event) for name, event in new.items() if name not in old and last_name(name) not in known)
        gained = list({event.at: (name, event) for name, event in fresh}.values())
        instead = next((self.old.snapshot.quote(event.at) for event in dropped.values()), "")
        is_swap = len({each.at for each in dropped.values()}) >= len(gained)
        for name, event in gained[renamed:]:
            how = self._lenience.of_mock(event, is_swap) or "gains a mock"
            yield self._gained(how, event.at)._replace(before=instead, mocked=name)

    def _is_gone(self, name: str, mock: Mocked) -> bool:
        """Whether the product no longer has what was mocked, so that the mock had to follow it."""
        project = self.new.snapshot.project
        return any(last_name(name).encode() not in project.source(symbol.path).data for symbol in mock.symbols[:1])

    def _citations(self) -> Iterator[Weakness]:
        old, new = self.old.test.linked, self.new.test.linked
        kept = {citation.id for citation in (*new.cited.citations, *new.cited.mentioned)}
        if any(citation.id not in kept for citation in old.cited.citations):
            ids = renumbered(self.old.snapshot.documents, self.new.snapshot.documents)
            kept |= {was for was, now in ids if now in kept}
        # A name cites only a registered id, so it stops citing one that the spec drops.
        is_named_alike = old.name == new.name
        name = self.old.snapshot.project.place(old.at)
        for citation in (*old.cited.citations, *old.cited.mentioned):
            if citation.id not in kept and not (is_named_alike and citation.place == name):
                kept.add(citation.id)
                yield Weakness("loses a citation", citation.id)

    def _suppressions(self) -> Iterator[Weakness]:
        had = Counter(rule for rule, _ in {found[:2] for found in self.old.suppressions()})
        places = {(rule, place): is_own for rule, place, is_own in self.new.suppressions()}
        for (rule, place), is_own in places.items():
            had[rule] -= 1
            if had[rule] < 0:
                yield Weakness("gains a suppression", "", f"audit: ignore[{rule}]", place, None if is_own else place)
