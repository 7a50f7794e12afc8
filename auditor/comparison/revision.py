"""One test before and after a change, and where a weakness of it stands."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from auditor.comparison.demands import Demand
from auditor.comparison.edits import Change, changed_pieces
from auditor.comparison.pieces import Piece
from auditor.comparison.shapes import digest
from auditor.comparison.sides import Side
from auditor.model import facts as f
from auditor.model.findings import Place
from auditor.model.symbols import At
from auditor.model.timeline import outward


class Weakness(NamedTuple):
    """`how` completes "the test …". It stands on `home`, if that is not the test: a piece of support or a line.

    `mocked` names what a new mock replaces. `values` are those that were and are expected, and `topic` says what a
    check that goes was about, or what it is loosened to. One that `is_looser` follows no new wording of the product.
    """

    how: str
    before: str = ""
    after: str = ""
    place: Place | None = None
    home: Piece | Place | None = None
    mocked: str = ""
    values: tuple[str, str] | None = None
    topic: str = ""
    is_looser: bool = False


class Revision:
    """`changes` are those of the support that the test reaches."""

    def __init__(self, old: Side, new: Side) -> None:
        self.old = old
        self.new = new
        self.is_rewritten = old.test.own.shape.digest != new.test.own.shape.digest
        self.changes: list[Change] = changed_pieces(old.reach, new.reach)
        self._edited = [(was, now) for was, now in self.changes if was and now]

    def home(self, at: At, side: int) -> Piece | None:
        """The edited piece of support that holds a place on the old (0) or new (1) side."""
        return next((pair[1] for pair in self._edited if pair[side].at.holds(at)), None)

    @cached_property
    def _inner_helpers(self) -> set[f.Function]:
        """The functions that both versions of the test declare inside themselves, and that are the same."""
        roots = (side.test.own.node for side in (self.old, self.new))
        old, new = (
            {n: digest(n) for n in f.walk(root) if isinstance(n, f.Function) and n is not root} for root in roots
        )
        shared = {*old.values()} & {*new.values()}
        return {function for function, shape in (old | new).items() if shape in shared}

    def shown(self, demand: Demand, side: int) -> At:
        """A check in a helper that is not edited is known by the call that leads to it."""
        own, at = (self.old, self.new)[side].test.own, demand.at
        for hop in outward(demand.check.chain):
            is_inner_helper = not hop.is_callback and hop.function in self._inner_helpers
            if self.home(at, side) or (self.is_rewritten and own.at.holds(at) and not is_inner_helper):
                return at
            at = hop.call or at
        return demand.at

    def gained(self, how: str, at: At) -> Weakness:
        snapshot = self.new.snapshot
        place = snapshot.project.place(at)
        # A rewritten test may have begun to use some support, but a new line in its file is there for all its tests.
        is_shared = not self.new.test.own.at.holds(at) and (not self.is_rewritten or self._is_new_line(at))
        return Weakness(how, "", snapshot.quote(at), place, self.home(at, 1) or (place if is_shared else None))

    def _is_new_line(self, at: At) -> bool:
        before, after = self.old.snapshot.project, self.new.snapshot.project
        if at.path not in before.code or any(each.name and each.at.holds(at) for each in self.new.reach):
            return False
        return after.source(at.path).data[at.start : at.end] not in before.source(at.path).data

    def replaced(self, how: str, old: At, new: At | None) -> Weakness:
        after = self.new.snapshot
        before = self.old.snapshot.quote(old)
        return Weakness(
            how, before, after.quote(new) if new else "", new and after.project.place(new), self.home(old, 0)
        )
