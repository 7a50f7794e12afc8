"""Finding the summary that stands for a call, or making one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from auditor.linker.summaries.inputs import Inputs, Shape
from auditor.linker.summaries.recording import CURRENT, Recording
from auditor.linker.summaries.summary import HelperSummary
from auditor.linker.values import Value

if TYPE_CHECKING:
    from auditor.linker.machine import Machine

MAX_VARIANTS = 4
"""How many summaries are kept for equal arguments, of a helper that also depends on what its test has done so far."""

MAX_SHAPES = 20_000
"""The shelf is emptied when it has met this many, which bounds its memory."""

_ALLOWANCE = 4.0
_INTEREST = 1 / 32
_LOOKING_STEPS = 2
"""Looking for a summary costs about as much as running this many statements."""


class Shelf:
    """Most calls are never repeated, so a call is recorded only when one of its shape has been met before.

    Each helper has a credit, of what its summaries have saved less what they cost, counted in calls of it. While
    that is spent it is simply followed, and each call earns a little towards another try.

    The audited file's code is followed with more care than any other, so what involves it is kept for that audit alone.
    """

    def __init__(self) -> None:
        self._met: set[int] = set()
        self._credit: dict[tuple[str, int], float] = {}
        self._shared: dict[Shape, list[HelperSummary]] = {}
        self._local: dict[Shape, list[HelperSummary]] = {}

    def next_file(self) -> None:
        self._local = {}
        if len(self._met) > MAX_SHAPES:
            self._met, self._credit, self._shared = set(), {}, {}

    def call(self, m: Machine, given: Sequence[object], manner: Shape, follow: Callable[[], Value]) -> Value:
        """What `follow` gives and does in the running frame. It may depend on no more than is given and read."""
        run = m.run
        assert run.frame is not None
        account = run.frame.path, run.frame.function.start
        if self._credit.setdefault(account, _ALLOWANCE) < 0:
            self._credit[account] += _INTEREST
            return follow()
        steps = run.summary.steps
        result, gain = self._find(m, given, manner, follow)
        self._credit[account] += gain - _LOOKING_STEPS / max(run.summary.steps - steps, _LOOKING_STEPS)
        return result

    def _find(
        self, m: Machine, given: Sequence[object], manner: Shape, follow: Callable[[], Value]
    ) -> tuple[Value, int]:
        """The result, and the gain: a replay saves following the helper, and a recording costs as much again."""
        run = m.run
        inputs = Inputs(run, run.frame)
        shape = inputs.shape(given)
        key = (shape, manner, run.circumstances())
        if shape is None or hash(key) not in self._met:
            self._met.add(hash(key))
            return follow(), 0
        count = len(inputs.met)
        shared = (each for each in self._shared.get(key, ()) if m.auditing not in each.paths)
        for summary in (*self._local.get(key, ()), *shared):
            if summary.fits(m, inputs):
                return summary.replay(m, inputs), 1
            inputs.rewind(count)
        return (follow(), 0) if run.recording else (self._record(m, key, inputs, follow), -1)

    def _record(self, m: Machine, key: Shape, inputs: Inputs, follow: Callable[[], Value]) -> Value:
        run = m.run
        recording = run.recording = Recording(run)
        token = CURRENT.set(recording)
        try:
            result = follow()
        finally:
            CURRENT.reset(token)
            run.recording = None
        summary = None if recording.is_spoilt else HelperSummary(m, recording, inputs, result)
        if summary is not None and not recording.is_spoilt:
            table = self._local if m.auditing in summary.paths else self._shared
            table[key] = [summary, *table.get(key, ())][:MAX_VARIANTS]
        return result
