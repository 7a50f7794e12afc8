"""One summary of a helper: what it depended on, and what it did."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from auditor.linker.run import MAX_CALLS, MAX_CONTEXTS, Forgotten
from auditor.linker.summaries.inputs import Inputs, Shape
from auditor.linker.summaries.recording import Recording
from auditor.linker.summaries.templates import Copier
from auditor.linker.values import Invocation, Store, Value

if TYPE_CHECKING:
    from auditor.linker.machine import Machine


class _Read(NamedTuple):
    """`where` is the position of an input, a store that outlives the run, or a recalled call."""

    where: int | Store | Forgotten
    names: tuple[str, ...] | None
    shape: Shape | None


class HelperSummary:
    """Made as the recorded call returns, before its caller can change anything. Void if that spoils the recording."""

    def __init__(self, m: Machine, recording: Recording, inputs: Inputs, result: Value) -> None:
        run = m.run
        self.steps = run.summary.steps - recording.steps
        self._reads = [*_reads(m, recording, inputs)]
        recording.is_spoilt |= any(each.shape is None for each in self._reads)
        self._counts = {node: (count, run.count(node) - count) for node, count in recording.counts.items()}
        self._depths, self._had = recording.depths, recording.had
        self._included, self._functions = recording.included, recording.functions
        self._flags = run.summary.acted, run.entries, run.counted
        self.paths = recording.paths | inputs.paths | {*self._functions.values()}
        shared = Inputs(run)
        for summary in recording.included:
            shared.shape([summary.value, *(value for _, _, value in summary.writes)], math.inf)
        self._shared = {id(each): each for each in shared.met if each is not run.summary}
        self._pinned = self._pins(inputs)
        self._copy(m, recording, Copier(m, recording, inputs.met, self._shared), result)

    def _pins(self, inputs: Inputs) -> dict[int, int]:
        """The inputs that the helper can also name for itself, as it can a global."""
        return {each: inputs.positions[each] for each in inputs.positions.keys() & self._shared.keys()}

    def _copy(self, m: Machine, recording: Recording, copier: Copier, result: Value) -> None:
        run = m.run
        first: dict[Store, dict[str, Value | None]] = {}
        for store, name, old in run.journal[recording.journal :]:
            first.setdefault(store, {}).setdefault(name, old)
        older = [store for store in first if store not in recording.fresh]
        writes = [(store, name, store.held[name]) for store in older for name in first.pop(store)]
        results = list(islice(run.results.items(), recording.results, None))
        self._made = copier.add((result, run.summary.events[recording.events :], writes, results))
        # A branch that the caller is in will join each written value with the one before it.
        self._journal: list[int] = []
        while kept := [store for store in first if copier.has(store)]:
            self._journal += [copier.add((store, *cell)) for store in kept for cell in first.pop(store).items()]
        self._template = copier.finish()

    def fits(self, m: Machine, inputs: Inputs) -> bool:
        """Whether following the helper now would do just what it did then. The inputs gain those that it read."""
        run = m.run
        for where, names, shape in self._reads:
            it: Any = inputs.met[where] if isinstance(where, int) else where
            if type(it) is Forgotten:
                now = inputs.shape(run.recall(it) or ())
            elif type(it) is Invocation:
                now = inputs.arguments(it.opened())
            else:
                now = inputs.cells(it, it.peek(names), names)
            if now != shape:
                return False
        return (
            all(_meets_limits_alike(run.count(node), *each) for node, each in self._counts.items())
            and all(run.depth(node) == depth for node, depth in self._depths.items())
            and all(run.has(each) == had for each, had in self._had.items())
            and self._pins(inputs) == self._pinned
        )

    def replay(self, m: Machine, inputs: Inputs) -> Value:
        run = m.run
        table = self._template.fill(m, inputs.met)
        result, events, writes, results = table[self._made]
        for summary in self._included:
            run.use(summary)
        run.summary.events += events
        for store, name, value in writes:
            m.write(store, name, value)
        run.journal += map(table.__getitem__, self._journal)
        run.results.update(results)
        for node, path in self._functions.items():
            run.tally(node, path, self._counts[node][1])
        run.summary.acted, run.entries, run.counted = self._flags
        run.summary.steps += self.steps
        run.entered |= run.entries
        if run.recording is not None:
            run.recording.paths |= self.paths
        return result  # type: ignore[no-any-return]


def _meets_limits_alike(count: int, recorded: int, calls: int) -> bool:
    """Whether each of so many more calls is on the same side of each limit, after either number of earlier ones."""
    low, high = sorted((count, recorded))
    return low == high or all(high + calls <= limit or low >= limit for limit in (MAX_CONTEXTS, MAX_CALLS))


def _reads(m: Machine, recording: Recording, inputs: Inputs) -> Iterator[_Read]:
    """What was looked at was reached through an earlier look, so it has been met by the time that its turn comes."""
    for it in recording.looks:
        if isinstance(it, Forgotten):
            yield _Read(it, None, inputs.shape(recording.recalled[it] or ()))
            continue
        position = inputs.positions.get(id(it))
        if isinstance(it, Invocation):
            if position is not None:  # Else the helper made the call itself, or it is shared and never changes.
                yield _Read(position, None, inputs.arguments(it))
            continue
        read, is_own = recording.read[it], it.owner is m.run.summary
        names = None if None in read else tuple(name for name in read if name is not None)
        recording.is_spoilt |= is_own and position is None
        where = position if is_own and position is not None else it
        yield _Read(where, names, inputs.cells(it, recording.before[it], names))
