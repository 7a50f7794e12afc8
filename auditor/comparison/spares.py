"""The checks that a test can lose without demanding less: copies, and guards of what is gone."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from auditor.comparison.demands import Demand, guarded_step, operands
from auditor.comparison.inputs import action, actions
from auditor.comparison.meanings import gist
from auditor.comparison.mildness import (
    CANNOT_FAIL,
    DROPS_STEP,
    NEEDLESS,
    REPEATED,
    UNGUARDS,
)
from auditor.comparison.names import is_named
from auditor.comparison.shapes import digest
from auditor.comparison.sides import Side
from auditor.model import facts as f
from auditor.model.symbols import At
from auditor.model.timeline import Called, Checked, Requested

_SUCCESSES = {"status": {*range(200, 300)}, "exit": {0}}


class Spares:
    def __init__(self, old: Side, new: Side) -> None:
        self._old = old
        self._new = new

    def of(self, lost: Demand, is_replaced: bool) -> str:
        if not is_replaced and self._is_looked_into(lost):
            return NEEDLESS
        if not is_replaced and self._was_repeated(lost):
            return REPEATED
        if lost.check.weak and (all(tag.kind == "acted" for tag in lost.check.tags) or self._only_drafts(lost)):
            return UNGUARDS
        if _is_guard(lost):
            return DROPS_STEP if self._went_with_step(lost) else CANNOT_FAIL if self._cannot_fail(lost) else ""
        return DROPS_STEP if not is_replaced and self._went_with_variable(lost) else ""

    def _is_looked_into(self, old: Demand) -> bool:
        """Whether it asked only for a value or its type, and that value or a part of it must still equal something."""
        if not old.check.when.certain or not (old.matcher == "instanceof" or gist(old) == ("absent", False)):
            return False
        asked = {digest(node) for node in operands(self._old.snapshot, old.check) if not isinstance(node, f.Const)}
        sure = (each for each in self._new.demands([]) if each.check.when.certain and each.matcher == "==")
        firm = (each for each in sure if each.values and "None" not in each.values)
        compared = [node for each in firm for node in operands(self._new.snapshot, each.check)]
        owners = (node.target for node in f.walk(*compared) if isinstance(node, f.Attr | f.Index))
        return not asked.isdisjoint(map(digest, compared if old.matcher == "instanceof" else [*compared, *owners]))

    def _only_drafts(self, guard: Demand) -> bool:
        """Whether the guarded step builds a request, and does not send it."""
        origins = self._old.linked.timeline.origins(guard.check)
        return bool(origins) and all(isinstance(step, Requested) and step.is_draft for step in origins)

    def _was_repeated(self, old: Demand) -> bool:
        """Whether the test checked one thing twice, with only checks and definitions between."""
        if old.caller or all(each.key != old.key for each in self._new.demands([])):
            return False
        side, quote = self._old, self._old.snapshot.quote
        read = {digest(each) for each in old.operands if old.reads(each)}
        copies = (each for each in side.demands([]) if each.key == old.key and each.at != old.at)
        same = (each for each in copies if quote(each.at) == quote(old.at) or read & {*map(digest, each.operands)})
        made = (each.check for each in same if not _are_alternatives(side, old.check, each.check))
        return any(_is_idle_between(side, old.check, each) for each in made)

    def _went_with_variable(self, old: Demand) -> bool:
        """Whether it asked only for a variable or its type before a step used it, and the test has it no more."""
        nodes, own = list(f.walk(*old.operands)), self._old.test.own
        is_typed = old.matcher == "instanceof" or any(isinstance(n, f.Op) and n.operator == "typeof" for n in nodes)
        if not own.at.holds(old.at) or not (is_typed or gist(old) == ("absent", False)):
            return False
        if any(isinstance(node, f.Attr | f.Call | f.Index) for node in nodes):
            return False
        gone = _names(nodes) - _names(f.walk(self._new.test.own.node))
        checks = [each.at for each in self._old.linked.timeline.reached(Checked)]
        later = (node for node in f.walk(own.node) if node.start >= old.at.end)
        used = _names(
            node for node in later if not any(at.holds(At(own.at.path, node.start, node.end)) for at in checks)
        )
        return not gone.isdisjoint(used)

    def _went_with_step(self, guard: Demand) -> bool:
        """Whether it was about a step that is gone, and that only led up to what the test checks."""
        test, was, now = self._old.linked, actions(self._old), actions(self._new)
        step = guarded_step(test, guard.check)
        gone = Counter(map(action, was)) - Counter(map(action, now))
        if step is None or step not in was[:-1] or action(step) not in gone:
            return False
        firm = [each for each in self._old.demands([]) if not _is_guard(each)]
        return bool(firm) and all(guarded_step(test, each.check) is not step for each in firm)

    def _cannot_fail(self, guard: Demand) -> bool:
        """Whether the function that it was about has stopped returning an error."""
        step = guarded_step(self._old.linked, guard.check)
        if not isinstance(step, Called) or not _may_fail(self._old, step):
            return False
        later = self._new.linked.timeline.reached(Called)
        return any(_may_fail(self._new, each) is False for each in later if each.symbol == step.symbol)


def _names(nodes: Iterable[f.Node]) -> set[str]:
    return {node.id for node in nodes if isinstance(node, f.Name)}


def _are_alternatives(side: Side, first: Checked, second: Checked) -> bool:
    """Whether they stand on either side of one choice."""
    chains = ([*pairwise(side.snapshot.chain(each.at))] for each in (first, second))
    one, other = ({outer: inner in outer.then for outer, inner in each if isinstance(outer, f.If)} for each in chains)
    return any(one[choice] != other[choice] for choice in one.keys() & other.keys())


def _is_idle_between(side: Side, first: Checked, second: Checked) -> bool:
    steps = side.linked.timeline.steps
    start, end = sorted([steps.index(first), steps.index(second)])
    nodes = [each for each in f.walk(side.test.own.node) if steps[start].at.end <= each.start < steps[end].at.start]
    harmless = [(each.start, each.end) for each in nodes if isinstance(each, f.Assign)]
    harmless += [step.at[1:] for step in steps[start:end]]
    calls = (each for each in nodes if isinstance(each, f.Call))
    # A test may do one thing twice on purpose, and then writes it alike.
    is_reworded = side.snapshot.quote(first.at) != side.snapshot.quote(second.at)
    between = (step for step in steps[start:end] if not (is_reworded and steps[end].at.holds(step.at)))
    only_checks = all(isinstance(step, Checked) for step in between)
    return only_checks and all(any(a <= call.start < b for a, b in harmless) for call in calls)


def _is_guard(demand: Demand) -> bool:
    """Whether it asks for no more than success."""
    stated = demand.check.expectations
    successes = [each.operator == "==" and {*(each.values or [-1])} <= _SUCCESSES[each.facet] for each in stated]
    return demand.check.weak or (bool(stated) and all(successes))


def _may_fail(side: Side, call: Called) -> bool | None:
    """Whether the called function names a type of failure between its parameters and its body. None if unknown."""
    function = call.function
    if function is None or function.name is None or not function.body:
        return None
    start = function.params[-1].end if function.params else function.name.end
    head = side.snapshot.project.source(call.symbol.path).text(start, function.body[0].start).partition("{")[0]
    return any(is_named("failure-type", word) for word in re.findall(r"\w+", head))
