"""The ways in which one test is weaker after a commit than before it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from auditor.comparison.checks import Checks
from auditor.comparison.contracts import renumbered
from auditor.comparison.edits import only_adds
from auditor.comparison.heirs import Heirs
from auditor.comparison.lenience import Lenience
from auditor.comparison.mocking import Mocking
from auditor.comparison.pieces import Piece, runs_unasked
from auditor.comparison.revision import Revision, Weakness
from auditor.comparison.sides import Side
from auditor.comparison.starts import start_conditions
from auditor.model import facts as f
from auditor.model.findings import Place
from auditor.model.timeline import Mocked
from auditor.project.idioms import last_name
from auditor.project.naming import LEVEL_WORDS

RETAGGED = "is retagged from integration to unit"
_MOCKED = "gains a mock"


def _is_spare(added: Piece | None) -> bool:
    """A double may gain a method, as the interface that it stands in for grows."""
    return added is not None and bool(added.owner) and not runs_unasked(added.node)


class Comparison(Revision):
    def __init__(self, old: Side, new: Side, heirs: Heirs) -> None:
        super().__init__(old, new)
        self._heirs = heirs
        self._lenience = Lenience(old, new)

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
            yield from Checks(self, self._lenience, self._heirs).weaknesses()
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

    def _excuses(self) -> Iterator[Weakness]:
        old, new = self.old.excuses(), self.new.excuses()
        known = {text for text, _ in old}
        fresh = [(text, at) for text, at in new if text not in known]
        if len(new) > len(old) and fresh:
            text, at = fresh[0]
            yield self.gained("may now be skipped or fail unnoticed", at)._replace(after=text)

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

    def _start(self) -> Iterator[Weakness]:
        """A hook that has to start the tests may now end without doing so."""
        old, new = (start_conditions(side.snapshot, side.reach) for side in (self.old, self.new))
        known = set(map(self.old.snapshot.quote, old))
        fresh = [at for at in new if self.new.snapshot.quote(at) not in known]
        # A condition may have been lifted from each test to the hook.
        if fresh and len(new) + len(self.new.excuses()) > len(old) + len(self.old.excuses()):
            weakness = self.gained("is started only under a new condition", fresh[0])
            yield weakness._replace(home=weakness.home or weakness.place)

    def _mocks(self) -> Iterator[Weakness]:
        old, new = self.old.mocks, self.new.mocks
        dropped = {name: event for name, event in old.items() if name not in new}
        renamed = sum(self._is_gone(name, event) for name, event in dropped.items())
        written = (node.target for node in f.walk(self.old.test.own.node) if isinstance(node, f.Assign))
        known = {*map(last_name, dropped), *(target.name for target in written if isinstance(target, f.Attr))}
        fresh = ((name, event) for name, event in new.items() if name not in old and last_name(name) not in known)
        wholes = tuple(f"{name}." for name in dropped)
        gained = list({event.at: (name, event) for name, event in fresh if not name.startswith(wholes)}.values())
        is_swap = len({each.at for each in dropped.values()}) >= len(gained)
        for name, event in gained[renamed:]:
            how = Mocking(self.old, self.new).of(event, is_swap) or _MOCKED
            alike = (each for each in dropped.values() if how != _MOCKED or bool(each.symbols) == bool(event.symbols))
            instead = next((self.old.snapshot.quote(each.at) for each in alike), "")
            yield self.gained(how, event.at)._replace(before=instead, mocked=name)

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
