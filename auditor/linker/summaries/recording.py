"""What a helper looks at while its summary is being made."""

from __future__ import annotations

from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from auditor.linker.events import Summary
    from auditor.linker.run import Forgotten, Outcome, Run
    from auditor.linker.values import Invocation, Store, Value
    from auditor.model.facts import Function


class Recording:
    """It `is_spoilt` once the helper depends on its caller in a way that a summary cannot state.

    `fresh` are the stores that the helper made. Of each older one, `before` has what it held and `read` the names that
    were looked up, with None for a look at all of it. `looks` are those stores, the opened calls and the recalled ones,
    in order. `counts`, `depths`, `had` and `recalled` are the run's answers to `count`, `depth`, `has` and `recall`, as
    they stood at the start.

    `included`, `functions` and `paths` are the summaries, test-side functions and files that the helper used.
    """

    def __init__(self, run: Run) -> None:
        self.frame = run.frame
        self.events = len(run.summary.events)
        self.conditions = len(run.conditions)
        self.journal = len(run.journal)
        self.results = len(run.results)
        self.steps = run.summary.steps
        self.is_spoilt = False
        self.fresh: set[Store] = set()
        self.before: dict[Store, dict[str, Value]] = {}
        self.read: dict[Store, dict[str | None, None]] = {}
        self.looks: dict[Store | Invocation | Forgotten, None] = {}
        self.recalled: dict[Forgotten, Outcome | None] = {}
        self.counts: dict[Function, int] = {}
        self.depths: dict[Function, int] = {}
        self.had: dict[Summary, bool] = {}
        self.included: dict[Summary, None] = {}
        self.functions: dict[Function, str] = {}
        self.paths: set[str] = set()

    def note(self, store: Store, name: str | None) -> None:
        """Every write reads the old value first, so a store is still unchanged when it is first noted."""
        if store not in self.fresh:
            if store not in self.read:
                self.read[store], self.before[store] = {}, store.held.copy()
                self.looks[store] = None
            self.read[store][name] = None

    def note_call(self, call: Invocation) -> None:
        self.looks[call] = None


CURRENT: ContextVar[Recording | None] = ContextVar("recording", default=None)
"""Stores are read by code that has no machine at hand, and none of those reads may be missed."""
