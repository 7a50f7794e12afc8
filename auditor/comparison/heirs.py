"""Checks and rows that left a test for another, as when tests are split, or merged into a table."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence, Set
from functools import cached_property
from posixpath import dirname

from auditor.comparison.conditions import Conditions
from auditor.comparison.demands import Demand
from auditor.comparison.inputs import TEXT, action, actions, words
from auditor.comparison.shapes import literals
from auditor.comparison.sides import Side
from auditor.comparison.tables import constants
from auditor.model import facts as f
from auditor.model.symbols import At
from auditor.model.timeline import Called, Requested, Row, Spawned, outward


class Heir:
    """A test that a change adds or rewrites. `earlier` is what it was."""

    def __init__(self, side: Side, earlier: Side | None) -> None:
        self.side = side
        self._earlier = earlier

    @cached_property
    def words(self) -> set[str]:
        return {*literals(self.side.test.own.node), *(word for row in self.side.rows for word in constants(row))}

    @cached_property
    def gained(self) -> list[Demand]:
        known = {each.key for each in self._earlier.demands([])} if self._earlier else set()
        conditions = Conditions(self.side.snapshot, self.side.linked)
        return [each for each in self.side.demands([]) if each.key not in known and not conditions.of(each.check)]

    def checking(self, row: Row) -> list[Demand]:
        """Its checks that may be about another's row. One that it already made is so only for a new row like that."""
        if self._earlier is None:
            return self.gained
        known = {each.constants for each in self._earlier.rows}
        if any(each.constants not in known and {*constants(row)} <= {*constants(each)} for each in self.side.rows):
            return self.gained
        written = {self._earlier.snapshot.quote(each.caller or each.at) for each in self._earlier.demands([])}
        return [each for each in self.gained if self.side.snapshot.quote(each.caller or each.at) not in written]

    @cached_property
    def _spelt(self) -> set[str]:
        """Its constants, with those of the hooks and helpers that it runs, and the values that it expects."""
        side, own = self.side, self.side.test.own.at
        running = side.linked.timeline.functions.items()
        support = (function for function, path in running if not At(path, function.start, function.end).holds(own))
        return self.words.union(literals(*support), *(each.values for each in side.demands([])))

    @cached_property
    def parts(self) -> set[str]:
        """The words of the texts that a table may put together."""
        return {*words(self.words)} if self.side.rows else set()

    def holds(self, value: str) -> bool:
        """A text of several words may have become part of a longer one, or be put together from a table's rows."""
        if value in self._spelt:
            return True
        its = {*words([value])}
        return len(its) > 1 and (its <= self.parts or any(value[1:-1] in each for each in self._spelt))

    def gains_row_of(self, values: Set[str]) -> bool:
        """Whether a new row of two or more constants is made of the words of some values."""
        known = {row.constants for row in self._earlier.rows} if self._earlier else set()
        spelt = {*values, *words(values)}
        rows = (row.constants for row in self.side.rows if row.constants not in known and len(row.constants) > 1)
        return any(all({*(words([each]) if TEXT.match(each) else [each])} <= spelt for each in row) for row in rows)

    def can_stand_for(self, old: Side) -> bool:
        return self.side.runs_as(old) and bool(self.side.linked.reason) >= bool(old.linked.reason)


class Heirs:
    """What became of the parts of one old test. An heir is in its folder, does the same and expects the same."""

    def __init__(self, old: Side, candidates: Callable[[], Sequence[Heir]]) -> None:
        self._old = old
        self._candidates = candidates

    def _holding(self, words: set[str]) -> Iterator[Heir]:
        folder = dirname(self._old.test.own.at.path)
        near = (heir for heir in self._candidates() if dirname(heir.side.test.own.at.path) == folder)
        return (heir for heir in near if words <= heir.words and heir.can_stand_for(self._old))

    def take_check(self, demand: Demand) -> bool:
        """Each row of a table may have gone to another test."""
        inputs = inputs_of(self._old, demand) - frozenset().union(*demand.expected)
        found = [new for heir in self._holding(inputs) for new in heir.gained if self._is_alike(demand, heir, new)]
        offered = (frozenset().union(*column) for column in zip(*(new.expected for new in found), strict=True))
        return bool(found) and all(map(frozenset.__le__, demand.expected, offered))

    def take_row(self, row: Row) -> bool:
        old = self._old.demands([])
        return any(
            any(self._is_alike(demand, heir, new) for demand in old for new in heir.checking(row))
            for heir in self._holding(set(constants(row)))
        )

    def take_all(self) -> bool:
        demands = self._old.demands([])
        if not demands or not all(map(self.take_check, demands)) or not all(map(self.take_row, self._old.rows)):
            return False
        return bool(self._old.rows) or any(self._holding(set(literals(self._old.test.own.node)) - messages(self._old)))

    def likely_successor(self) -> Side | None:
        """The test, in any folder, that acts and checks like the old one, with all its constants or a row of them."""
        old, demands = self._old, self._old.demands([])
        owed = {*literals(old.test.own.node), *(word for row in old.rows for word in constants(row))} - messages(old)
        for heir in self._candidates() if demands and any(each[0] in "'\"" for each in owed) else ():
            is_near = heir.side.test.own.at.path == old.test.own.at.path
            is_row = is_near and heir.gains_row_of(owed)
            if not is_near and not owed <= heir.words:
                continue
            if (is_row or all(map(heir.holds, owed))) and self._goes_on(heir, demands, is_row):
                return heir.side
        return None

    def _goes_on(self, heir: Heir, demands: Sequence[Demand], is_row: bool) -> bool:
        """A table may build its texts from the parts in a row."""
        old, new = self._old, heir.side
        if not new.runs_as(old) or (old.is_driving and not new.linked.reason):
            return False
        later = new.demands([])
        keys = {each.key for each in later}

        def is_kept(demand: Demand) -> bool:
            is_alike = bool(demand.values) and any(each.matcher == demand.matcher for each in later)
            owed = (value for value in demand.values if not (is_row and heir.parts.intersection(words([value]))))
            return demand.key in keys or (is_alike and all(map(heir.holds, owed)))

        return {*map(action, actions(old))} <= {*map(action, actions(new))} and all(map(is_kept, demands))

    def _is_alike(self, old: Demand, heir: Heir, new: Demand) -> bool:
        is_same = (old.matcher, old.subject, len(old.expected)) == (new.matcher, new.subject, len(new.expected))
        return is_same and _actions(self._old, old) <= _actions(heir.side, new)


def _actions(side: Side, demand: Demand) -> set[tuple[object, ...]]:
    """What was done to get the checked value."""
    origins = side.linked.timeline.origins(demand.check)
    return {action(step) for step in origins if isinstance(step, Called | Requested | Spawned)}


def inputs_of(side: Side, demand: Demand) -> set[str]:
    """The constants that the test writes where it acts and where it checks."""
    steps = (demand.check, *side.linked.timeline.origins(demand.check))
    places = [at for step in steps for at in (step.at, *(hop.call for hop in outward(step.chain) if hop.call))]
    own = [at for at in places if side.test.own.at.holds(at)]
    innermost = (
        at for at in own if not any(other != at and at.holds(other) and at != demand.check.at for other in own)
    )
    return set(literals(*(node for at in innermost for node in _with_arguments(side, at)))) - messages(side)


def _with_arguments(side: Side, at: At) -> list[f.Node]:
    """The code at a place. For a name that a call is given, as a test runner is given the program, that call."""
    chain = side.snapshot.chain(at)
    is_given = len(chain) > 1 and isinstance(chain[-1], f.Name | f.Attr) and isinstance(chain[-2], f.Call)
    return chain[-2:-1] if is_given else chain[-1:]


def messages(side: Side) -> set[str]:
    """The texts that only explain a failure, and the test's blanked title."""
    found = {"''"}
    for demand in side.demands([]):
        said = {repr(each) for each in demand.check.wording.mentions} if demand.check.wording else set()
        for node in side.snapshot.chain(demand.check.at)[-1:]:
            parts = [*getattr(node, "args", ()), getattr(node, "message", None)]
            texts = literals(*(part for part in parts if isinstance(part, f.Const | f.Text)))
            found.update(text for text in texts if text not in said and text[0] in "'\"")
    return found
