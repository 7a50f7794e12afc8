"""One test on one side of a commit: what it demands, mocks and is excused from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from auditor.comparison.demands import Demand, acting_functions, demands, sites
from auditor.comparison.names import is_named
from auditor.comparison.pieces import Piece
from auditor.comparison.snapshot import Snapshot, Written
from auditor.comparison.tables import tables_of
from auditor.model import facts as f
from auditor.model.findings import Place
from auditor.model.linked import CONDITIONAL, LinkedTest
from auditor.model.symbols import At
from auditor.model.timeline import Checked, Excused, Mocked, Row, Table


def _is_deadline(check: Checked) -> bool:
    """Whether support only gives up on waiting there."""
    subjects = (name for relation in check.wording.relations for name in relation.subject) if check.wording else ()
    return any(is_named("clock", name.removesuffix("()")) for name in subjects)


class Side:
    """One test on one side of a commit, with the support that it reaches."""

    def __init__(self, snapshot: Snapshot, test: Written, reach: Sequence[Piece]) -> None:
        self.snapshot = snapshot
        self.test = test
        self.reach = reach

    @property
    def linked(self) -> LinkedTest:
        """The test with its timeline."""
        return self.snapshot.run(self.test)

    @cached_property
    def tables(self) -> list[Table]:
        return tables_of(self.linked)

    @cached_property
    def rows(self) -> list[Row]:
        return list({row.at: row for table in self.tables for row in table.rows}.values())

    @cached_property
    def mocks(self) -> dict[str, Mocked]:
        mocked = self.linked.timeline.reached(Mocked)
        events = (each for each in reversed(mocked) if each.doubt in ("", "computed") and each.phase != "clean-up")
        return {
            event.symbols[0].name or event.symbols[0].path if event.symbols else event.name: event for event in events
        }

    @cached_property
    def group_mocks(self) -> int:
        """How many mocks the test's file and groups set up, which is known without running it."""
        return len(self.test.linked.group.mocks)

    def demands(self, changed: Sequence[Piece]) -> list[Demand]:
        """Guards count only in the `changed` support: a test may stop using a fixture, or call a helper otherwise."""
        test = self.linked
        acting = acting_functions(test)

        def is_asked_for(check: Checked) -> bool:
            """Any other check in a helper that acts only validates its arguments, or gives up on waiting."""
            if self.test.own.at.holds(check.at):
                return True
            is_called_to_check = not check.weak and any(map(self.test.own.at.holds, sites(check, acting)))
            return (bool(check.tags) or is_called_to_check) and not _is_deadline(check)

        own = dict.fromkeys(filter(is_asked_for, test.checks))
        others = (each for each in test.timeline.reached(Checked) if each not in own and not _is_deadline(each))
        guards = [
            check for check in others if any(each.at.holds(at) for each in changed for at in sites(check, acting))
        ]
        return demands(self.snapshot, test, [*own, *guards])

    @cached_property
    def guards(self) -> set[str]:
        """The checks of helpers whose results the test builds on, as written."""
        test = self.linked
        places = {each.at for each in test.timeline.did(Checked) if not each.vacuous} - {
            each.at for each in test.checks
        }
        return set(map(self.snapshot.quote, places))

    def excuses(self) -> list[tuple[str, At]]:
        """The marks and calls by which the test may be skipped or allowed to fail, each as it is shown."""
        test, quote = self.linked, self.snapshot.quote
        marks = [mark for mark in test.marks if mark.name == CONDITIONAL or is_named("excusing-mark", mark.name)]
        found = [(quote(at), at) if at else (name, test.at) for name, at in marks]
        return list(dict.fromkeys([*found, *((quote(each.at), each.at) for each in test.timeline.reached(Excused))]))

    @property
    def is_driving(self) -> bool:
        """Whether it is an integration test that goes through an entrypoint."""
        return bool(self.linked.reason and self.linked.passage.entries)

    def runs_as(self, old: Side) -> bool:
        """Whether it runs as surely as another, with as few doubles and for the same claims."""
        if self.linked.skipped or len(self.excuses()) > len(old.excuses()) or self.mocks.keys() - old.mocks.keys():
            return False
        cited, citing = ({citation.id for citation in each.linked.cited.citations} for each in (old, self))
        return cited <= citing

    def alone_spells(self, name: str, other: Side) -> bool:
        """Whether the product has a name on this side, and not on the other."""
        return self.snapshot.product_spells(name) and not other.snapshot.product_spells(name)

    def suppressions(self) -> Iterator[tuple[str, Place, bool]]:
        """Each suppressed rule, where the directive is, and whether it is the test's own."""
        for piece in (self.test.own, *self.reach):
            for each in self.snapshot.suppressions(piece.at.path):
                # A class is a piece without its body, which holds other tests.
                extent = self.snapshot.project.place(piece.head if isinstance(piece.node, f.Class) else piece.at)
                if each.whole_file or (each.first_line <= extent.end_line and extent.line <= each.last_line):
                    is_own = piece is self.test.own and not each.whole_file
                    yield from ((rule, each.place, is_own) for rule in each.rules)
