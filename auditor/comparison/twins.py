"""The test that remains when its copy is deleted."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice

from auditor.comparison.conditions import Conditions
from auditor.comparison.heirs import messages
from auditor.comparison.inputs import action, actions, by_home, words
from auditor.comparison.losses import losses
from auditor.comparison.pieces import Piece
from auditor.comparison.shapes import literals
from auditor.comparison.sides import Side
from auditor.comparison.snapshot import Snapshot, Written
from auditor.comparison.tables import lost_rows
from auditor.model.timeline import Called

_MOST_FILES = 8
_MOST_TESTS = 8


def twin_of(old: Side, after: Snapshot, reach: Callable[[Written], list[Piece]]) -> Written | None:
    """A test that runs as surely, starts with the same steps and inputs, and demands no less of them."""
    own = old.test.own.at
    given = {*literals(old.test.own.node)} - messages(old)
    called = {step.symbol.name for step in old.linked.timeline.did(Called) if own.holds(step.at)}
    owed = {each.key for each in old.demands([])}
    candidates = _candidates(after, given, called) if owed else ()
    covering = (test for test in candidates if owed <= {each.key for each in Side(after, test, ()).demands([])})
    return next((test for test in islice(covering, _MOST_TESTS) if _repeats(Side(after, test, reach(test)), old)), None)


def _candidates(after: Snapshot, given: set[str], called: set[str]) -> Iterator[Written]:
    """They are found by their text, so that few files are linked."""
    needles = [word.encode("utf-8", "replace") for word in {*words(given), *(n.rpartition(".")[2] for n in called)}]
    paths = (path for path in after.dependents.candidates if not after.linker.layout.excluded(path))
    holding = [path for path in paths if all(each in after.project.source(path).data for each in needles)]
    for path in holding[:_MOST_FILES]:
        yield from (test for test in after.tests(path) if given <= {*literals(test.own.node)})


def _repeats(new: Side, old: Side) -> bool:
    if not new.runs_as(old) or (old.is_driving and not new.linked.reason) or _bars(new) - _bars(old):
        return False
    was, now = ([(action(step), getattr(step, "symbol", None)) for step in actions(side)] for side in (old, new))
    (first, support), (second, its_support) = by_home(old), by_home(new)
    if was != now[: len(was)] or {*support} != {*its_support} or any(lost_rows(old.rows, new.rows)):
        return False
    if first != second[: len(first)] or (len(was) == len(now) and len(first) < len(second) and not old.rows):
        return False
    before, after = old.demands([]), new.demands([])
    conditions = [Conditions(side.snapshot, side.linked) for side in (old, new)]
    avoidable = [sum(bool(c.of(d.check)) for d in each) for c, each in zip(conditions, (before, after), strict=True)]
    return avoidable[1] <= avoidable[0] and not any(losses(before, after, lambda _: ""))


def _bars(side: Side) -> set[object]:
    """What may keep a runner from choosing the test."""
    snapshot, at = side.snapshot, side.test.own.at
    is_left_out = snapshot.is_passed_over(at.path) or snapshot.deselects(side.linked) or side.linked.is_silenced
    tags = snapshot.project.facts(at.path).tags
    return {*tags, *snapshot.build_conditions(at), *(["left out"] if is_left_out else [])}
