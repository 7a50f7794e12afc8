"""The interpreter's state: one run at a time, with writes that can be undone."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple, TypeVar

from auditor.index.boundaries import Boundaries
from auditor.index.names import Index
from auditor.index.units import ImportSite, Unit
from auditor.linker.interp.events import Check, Event, Frame, Imported, Iterated, Premise, Summary
from auditor.linker.interp.library import Library
from auditor.linker.interp.values import ClassValue, Closure, Memo, Scope, Store, Value
from auditor.model import facts as f
from auditor.model.errors import AuditError
from auditor.model.symbols import NO_TAGS, At, Tag, Tags
from auditor.model.timeline import Gap, Hidden, Phase, When

T = TypeVar("T")
Evaluator = Callable[["Machine", Any, Scope], Value]

HAND_OVER = "<hand over>"
"""The operator, in code that a runner supplies, that lets the tests run."""

MAX_CALLS = 40
"""How often a test enters one function, before it forgets what the arguments are."""


class Forgotten(NamedTuple):
    """A call of which only this much is heeded."""

    function: f.Function
    tags: Tags
    dead: bool
    swallowed: bool


class Run:
    """One evaluation of a test, fixture, hook or global."""

    def __init__(self, quiet: bool = False, in_test: bool = False, phase: Phase = "set-up") -> None:
        self.summary = Summary()
        self.phase = phase
        self.is_body = phase == "body"  # It is the test's own run.
        self.handed_over: int | None = None  # How long the journal was when support let the tests run.
        self.quiet = quiet  # Something is only being looked up, and nothing is recorded.
        self.in_test = in_test  # Declarations of tests are subtests.
        self.probing = False  # A helper is being tried for whether it only computes.

        self.frame: Frame | None = None
        self.statement: f.Node | None = None  # The expression whose value nobody takes.
        self.conditions: tuple[tuple[Value, Frame | None], ...] = ()
        self.awaited: f.Node | None = None  # The same, if it is waited for.
        self.premises: tuple[
            Premise, ...
        ] = ()  # What is known from the conditions, and from skips that did not happen.
        self.typing = False  # Names are used as types.
        self.dead = False  # The code cannot be reached.
        self.looping = False
        self.swallowed = False  # A failure would be caught and dropped.
        self.swallowed_all = False  # So would one that gets past ordinary handlers.
        self.counted = False  # The test has said how many checks must run, so catching a failure does not hide it.
        self.deferred = False  # Callbacks are not run yet.
        self.declaring: At | None = None  # The declaration whose arguments are being evaluated.

        self.journal: list[tuple[Store, str, Value | None]] = []
        self.entered = self.summary.held
        self.entries = NO_TAGS  # The entrypoints that it has had in hand.
        self.active: dict[f.Function, int] = {}  # How many calls of each function are running.
        self.calls: dict[f.Function, int] = {}  # How many there have been.
        self.results: dict[Forgotten, tuple[Value, Check | None]] = {}  # The result of each, and its first check.
        self.gaps: set[tuple[At, str]] = set()
        self.supplied: Callable[[str], Value] | None = None  # What the runner supplies under a name.

    def is_certain(self) -> bool:
        return not (self.conditions or self.looping or (self.frame is not None and self.frame.in_callback))

    def guards(self) -> list[Value]:
        """The conditions that hold here, in the innermost function that has any."""
        return [value for value, frame in self.conditions if frame is self.conditions[-1][1]]


class Machine:
    """Evaluates both branches of every condition and each loop once, so it always ends."""

    def __init__(
        self,
        index: Index,
        boundaries: Boundaries,
        evaluators: Mapping[type[f.Node], Evaluator],
        library: Callable[[Machine], Library],
    ) -> None:
        self.index = index
        self.project = index.project
        self.boundaries = boundaries
        self.run = Run()
        self.globals = Store(None)  # What test code puts on the global object.
        self.shared_fields = Store(None)  # What support sets on the instance of whichever test it runs for.
        self.max_calls = MAX_CALLS
        self.keeps_tables = False
        self.derived: dict[Value, Value] = {}  # With tables: the list from whose items each of these was made.
        self.auditing = ""
        self.unentered: dict[f.Function, Closure | None] = {}  # The audited file's functions; None once entered.
        self.unswept: list[ClassValue] = []  # The classes that its functions declare.
        self.stray: list[Imported] = []  # Its uses of imports in code that did not run.
        self._tops: dict[Unit, Scope] = {}
        self._serials = 0
        self.evaluators = dict(evaluators)  # The hottest callers look here themselves, which saves a call of `eval`.
        self.library = library(self)

    def turn_to(self, path: str) -> None:
        """Begin the audit of a file, or with no path let go of the last one."""
        self.auditing, self.unentered, self.stray, self.unswept = path, {}, [], []

    def top(self, unit: Unit) -> Scope:
        """The scope of a unit's top-level names."""
        scope = self._tops.get(unit)
        if scope is None:
            scope = self._tops[unit] = Scope(None, None, unit, Memo())
        return scope

    def forget(self, unit: Unit) -> None:
        self._tops.pop(unit, None)
        for inner in unit.inline_modules():
            self.forget(inner)

    def eval(self, node: f.Node, scope: Scope) -> Value:
        return self.evaluators[type(node)](self, node, scope)

    def when(self) -> When:
        run = self.run
        return When(run.phase, run.frame.hop if run.frame else None, run.is_certain())

    def emit(self, event: Event) -> None:
        """Record something that happens, unless the code cannot be reached."""
        if not self.run.quiet and not self.run.dead:
            self.run.summary.events.append(event)

    def emit_even_if_dead(self, event: Event) -> None:
        if not self.run.quiet:
            self.run.summary.events.append(event)

    def give_up(self, at: At, reason: str, *hides: Hidden, is_limit: bool = False) -> None:
        """Leave a gap in the timeline. Every limit and every unknown goes through here."""
        if not self.run.dead and (at, reason) not in self.run.gaps:
            self.run.gaps.add((at, reason))
            self.emit(Gap(at, self.when(), reason, hides, is_limit))

    def note_tables(self, *tables: Iterated) -> None:
        if self.keeps_tables and not self.run.quiet and not self.run.dead:
            self.run.summary.tables += tables

    def note_import(self, site: ImportSite, at: At, used: bool = False) -> None:
        self.emit_even_if_dead(Imported(at, self.run.frame, site, used))

    def note_use(self, site: ImportSite, node: f.Node, unit: Unit, taken: Value | None = None) -> None:
        """Record that an import, or the name `taken` from its module, is used."""
        run = self.run
        if not run.quiet and (not site.resolution.external or site.node.lexical):
            symbol = taken.symbol if taken else None
            run.summary.events.append(
                Imported(unit.at(node), run.frame, site, True, run.typing, symbol, taken is not None)
            )

    def write(self, store: Store, name: str, value: Value) -> None:
        self.run.journal.append((store, name, store.vars.get(name)))
        store.vars[name] = value

    def undo(self, mark: int) -> None:
        journal = self.run.journal
        while len(journal) > mark:
            _restore(*journal.pop())

    def hand_over(self) -> None:
        """A hook or a fixture lets the tests run. What it does from here on is clean-up."""
        run = self.run
        if run.phase == "set-up" and not (run.probing or run.dead):
            run.phase, run.handed_over = "clean-up", len(run.journal)

    def take_back(self) -> None:
        """Once such support has ended, undo the writes that come too late for the tests."""
        run = self.run
        if run.handed_over is not None:
            self.undo(run.handed_over)
        run.phase, run.handed_over = "set-up", None

    def summarise(
        self, work: Callable[[], Value], quiet: bool = False, in_test: bool = False, phase: Phase = "set-up"
    ) -> Summary:
        """Do some work apart from the current run. Its writes to older state wait in the summary."""
        outer, run = self.run, Run(quiet, in_test, phase)
        self.run = run
        summary = run.summary
        try:
            summary.value = work()
        except RecursionError:
            cause = "its helpers or definitions lead to one another more deeply than can be followed"
            raise AuditError(cause, "shorten the chain, or add the file to `exclude`", self.auditing) from None
        finally:
            foreign = [entry for entry in run.journal if entry[0].owner is not summary]
            latest = {(store, name): store.vars[name] for store, name, _ in foreign}
            summary.writes = [(store, name, value) for (store, name), value in latest.items()]
            for store, name, old in reversed(foreign):
                _restore(store, name, old)
            self.run = outer
        return summary

    def once(
        self, scope: Scope, key: object, work: Callable[[], Value], quiet: bool = False, in_test: bool = False
    ) -> Summary:
        """Summarise some work for a unit, unless that has been done. Work that needs itself finds nothing."""
        summaries = scope.memo.summaries
        if key not in summaries:
            summaries[key] = Summary()
            summaries[key] = self.summarise(work, quiet, in_test)
        return summaries[key]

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
        uses = self.run.summary.uses
        if summary not in uses and (summary.events or summary.uses or summary.writes or summary.functions):
            uses[summary] = None
            for store, name, value in summary.writes:
                self.write(store, name, value)
        return summary.value

    def store(self) -> Store:
        return Store(self.run.summary)

    def scope(self, parent: Scope) -> Scope:
        return Scope(self.run.summary, parent, parent.unit, parent.memo)

    def serial(self, kind: Literal["reply", "run", "outcome", "mock"]) -> Tag:
        """The tag of one request, process or other outcome. Later ones sort later."""
        self._serials += 1
        return Tag(kind, f"{self._serials:012}")


def _restore(store: Store, name: str, old: Value | None) -> None:
    if old is None:
        store.vars.pop(name, None)
    else:
        store.vars[name] = old
