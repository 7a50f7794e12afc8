"""The interpreter's state: one run at a time, with writes that can be undone."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import count
from typing import Any, Literal, TypeVar

from auditor.linker import calls, expressions, statements
from auditor.linker.boundaries import Boundaries
from auditor.linker.events import Checked, Event, Imported, Summary
from auditor.linker.fixtures import Fixture
from auditor.linker.run import Run
from auditor.linker.summaries.recording import CURRENT
from auditor.linker.summaries.shelf import Shelf
from auditor.linker.units import Unit
from auditor.linker.values import ClassValue, Closure, Scope, Store, Value
from auditor.model import facts as f
from auditor.model.errors import AuditError
from auditor.model.symbols import Tag
from auditor.project.layout import Layout

T = TypeVar("T")
Evaluator = Callable[["Machine", Any, Scope], Value]


class Machine:
    """Evaluates both branches of every condition and each loop once, so it always ends."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.project = layout.project
        self.run = Run()
        self.units: dict[str, Unit] = {}
        self.folder_needs: dict[str, set[str]] = {}
        self.fixtures: dict[Unit, dict[str, Fixture]] = {}
        self.builtins: dict[object, Summary] = {}
        self.globals = Store(None)  # What test code puts on the global object.
        self.suite_fields = Store(None)  # What fixtures set on the class of the test that asks for them.
        self.boundaries = Boundaries(self)
        self.test_functions = frozenset(self.project.config.test_functions)
        self.auditing = ""
        self.searched: dict[str, list[str]] = {}  # Each name sought in all the product, and where it was found.
        self.declarers: dict[tuple[str, str], list[str]] = {}
        self.unentered: dict[f.Function, Closure | None] = {}
        self.stray: list[Event] = []
        self.unswept: list[ClassValue] = []
        self.shelf = Shelf()
        self._serials = count()
        self._evaluators: dict[type[f.Node], Evaluator] = {**expressions.EVALUATORS, **statements.EVALUATORS}
        self._evaluators[f.Call] = calls.evaluate

    def turn_to(self, path: str) -> None:
        """Begin the audit of a file, or with no path let go of the last one."""
        self.auditing, self.unentered, self.stray, self.unswept = path, {}, [], []
        self.shelf.next_file()

    def unit(self, path: str) -> Unit:
        unit = self.units.get(path)
        if unit is None:
            unit = self.units[path] = Unit(self.layout, path)
        return unit

    def eval(self, node: f.Node, scope: Scope) -> Value:
        return self._evaluators[type(node)](self, node, scope)

    def emit(self, event: Event) -> None:
        run = self.run
        if not run.quiet and (not run.dead or type(event) in (Checked, Imported)):
            event.frame = run.frame
            run.summary.events.append(event)

    def write(self, store: Store, name: str, value: Value) -> None:
        self.run.journal.append((store, name, store.get(name)))
        store.held[name] = value

    def undo(self, mark: int) -> None:
        journal = self.run.journal
        while len(journal) > mark:
            _restore(*journal.pop())

    def summarise(self, work: Callable[[], Value], quiet: bool = False, in_test: bool = False) -> Summary:
        """Do some work apart from the current run. Its writes to older state wait in the summary."""
        outer, run = self.run, Run(quiet, in_test)
        self.run = run
        summary, token = run.summary, CURRENT.set(None)
        try:
            summary.value = work()
        except RecursionError:
            cause = "its helpers or definitions lead to one another more deeply than can be followed"
            raise AuditError(cause, "shorten the chain, or add the file to `exclude`", self.auditing) from None
        finally:
            foreign = [entry for entry in run.journal if entry[0].owner is not summary]
            latest = {(store, name): store.held[name] for store, name, _ in foreign}
            summary.writes = [(store, name, value) for (store, name), value in latest.items()]
            for entry in reversed(foreign):
                _restore(*entry)
            self.run = outer
            CURRENT.reset(token)
        return summary

    def quietly(self, work: Callable[[], T]) -> T:
        """Look something up, leaving no trace in the current run."""
        outer, self.run = self.run, Run(quiet=True)
        try:
            return work()
        finally:
            self.undo(0)
            self.run = outer

    def include(self, summary: Summary) -> Value:
        """Make the current run depend on earlier work, and take on its writes."""
        if summary.writes and not self.run.has(summary):
            for store, name, value in summary.writes:
                self.write(store, name, value)
        self.run.use(summary)
        return summary.value

    def store(self) -> Store:
        return Store(self.run.summary)

    def scope(self, parent: Scope) -> Scope:
        return Scope(self.run.summary, parent, parent.unit)

    def serial(self, kind: Literal["reply", "run"]) -> Tag:
        """The tag of one request or process. Later ones sort later."""
        tag = Tag(kind, f"{next(self._serials):012}")
        self.run.serials.add(tag)
        return tag

    def needs(self, paths: Iterable[str]) -> set[str]:
        """The files that evaluating these has depended on so far."""
        found = set(paths)
        pending = list(found)
        for path in pending:
            unit = self.units.get(path)
            for needed in (self.folder_needs.get(path), unit.needs if unit else None):
                if needed and not needed <= found:
                    pending.extend(needed - found)
                    found |= needed
        return found & self.project.code.keys()

    def is_needed(self, path: str, needs: Iterable[str]) -> bool:
        """Whether a file is needed in turn by any other of those that it `needs`."""
        others = (self.units.get(other) for other in needs if other != path)
        return any(path in each for each in (*(unit.needs for unit in others if unit), *self.folder_needs.values()))


def _restore(store: Store, name: str, old: Value | None) -> None:
    if old is None:
        store.held.pop(name, None)
    else:
        store.held[name] = old
