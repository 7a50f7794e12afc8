"""Linking one file: its tests, what each of them does, and the imports that count."""

from __future__ import annotations

import sys
from dataclasses import replace

from auditor.documents.citations import ClaimIndex
from auditor.index.boundaries import Boundaries
from auditor.index.names import Index
from auditor.index.search import Search
from auditor.index.units import Unit
from auditor.linker import identities, passages, sweep, timelines
from auditor.linker.imports import ImportLedger
from auditor.linker.interp import expressions, statements
from auditor.linker.interp.events import Imported, Summary
from auditor.linker.interp.host import Host
from auditor.linker.interp.machine import MAX_CALLS, Machine
from auditor.linker.leads import Leads
from auditor.linker.models.declarations import SuiteStarted
from auditor.linker.models.dispatch import Models
from auditor.linker.product import Product
from auditor.linker.runners import collection, hooks
from auditor.linker.runners.found import Found
from auditor.linker.tables import Rows
from auditor.model.linked import DRAWN_IN, LinkedFile, LinkedTest
from auditor.model.symbols import At
from auditor.project.files import Project
from auditor.project.layout import Layout
from auditor.project.naming import is_level_name, words_of

# Enough for helpers 2,000 deep. Much more would let a deeply nested JSON manifest overflow the C stack.
_RECURSION_LIMIT = 30_000


class Linker:
    """A `thorough` one works out the wording of every check, and the tables of every test."""

    def __init__(self, project: Project, thorough: bool = False, max_calls: int = MAX_CALLS) -> None:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
        self.project = project
        self.layout = Layout(project)
        self.index = Index(self.layout)
        self.search = Search(self.index)
        self.claims = ClaimIndex(project.documents.claims)
        self.boundaries = Boundaries(self.index, lambda: self.product)
        self._rows = Rows() if thorough else None
        evaluators = expressions.EVALUATORS | statements.EVALUATORS | (self._rows.evaluators() if self._rows else {})
        self._m = Machine(self.index, self.boundaries, evaluators, lambda machine: Models(Host(machine)))
        self._m.keeps_tables = thorough
        self._m.max_calls = max_calls
        self.product: Product = Product(self._m)
        self.leads = Leads(self.index, self.boundaries)
        self._ways_in = {entry.name for entry in self.boundaries.entrypoints if entry.type != "library"}
        self._unfollowed: dict[LinkedTest, Found] = {}

    def may_matter(self, path: str) -> bool:
        """Whether a file can hold an integration test or a citation, judged without running any of it."""
        if not self.layout.may_hold_tests(path):
            return False
        if self.layout.path_reason(path) or self.layout.is_mixed(path) or self.claims:
            return True
        return not self.layout.is_unit(path) and identities.may_be_labelled(self.index, path)

    def may_drive(self, path: str) -> bool:
        """Whether a file that is not listed under `unit` can hold a test that `drives`, judged in the same way."""
        self.leads.read = []
        return not self.layout.is_unit(path) and self.leads.may_drive(path)

    def drives(self, test: LinkedTest) -> bool:
        """Whether a test goes through an entrypoint that is not a library. Unit tests call a library's exports too."""
        return not self._ways_in.isdisjoint(test.passage.entries)

    def tests_of(self, path: str) -> list[LinkedTest]:
        """A file's tests of every level, not yet followed."""
        self._m.turn_to(path)
        unit = self.index.unit(path)
        tests = self._collect(unit, hooks.load(self._m, unit))
        if self.layout.is_mixed(path):
            followed = self._sorted({test: self._run(test, found)[0] for test, found in tests.items()})
            tests = {replace(test, reason=followed[test].reason): found for test, found in tests.items()}
        self._unfollowed.update(tests)
        return list(tests)

    def follow(self, test: LinkedTest) -> LinkedTest:
        """One of those, with its timeline."""
        return self._run(test, self._unfollowed[test])[0]

    def link_file(self, path: str, most: int | None = None) -> LinkedFile:
        """A file's tests, of which the integration tests are followed. `most` takes only so many, for a glimpse."""
        m, unit = self._m, self.index.unit(path)
        m.turn_to(path)
        loaded = hooks.load(m, unit)
        ledger = ImportLedger(m)
        self.leads.read = []
        tests, unjudged, skipped_runs = self._follow_all(unit, loaded, ledger, most)
        judged = [test for test in tests if test.reason]
        reached = {file for test in judged if not test.skipped for file in test.timeline.functions.values()}
        own = [test for test in tests if test.at.path == path]
        is_whole = (self.layout.path_reason(path) or own) and all(test.reason for test in own)
        if is_whole and most is None and not unit.is_product and not unit.resolver.never_compiled(path):
            self._count_everything(unit, [loaded, *skipped_runs], ledger)
            reached.add(path)
        imports = ledger.linked()
        reached.update([test.at.path for test in judged], [statement.at.path for statement in imports])
        support = self._loaded_by(reached)
        if not reached and self.project.problem(path) and identities.names_level(self.project.source(path).data):
            support = {path}  # The part that could not be read may hold an integration test.
        used = {file for test in unjudged for file in test.timeline.functions.values()}
        read = frozenset([path, *support, *self.leads.read, *used])
        m.turn_to("")
        return LinkedFile(path, tests, imports, frozenset(reached), frozenset(support), read, unjudged)

    def forget(self, path: str) -> None:
        """Let go of a file that no other one needs."""
        if self.index.has_read(path):
            self._m.forget(self.index.unit(path))
            self.index.forget(path)

    def _collect(self, unit: Unit, loaded: Summary) -> dict[LinkedTest, Found]:
        return identities.identify(collection.collect(self._m, unit, loaded), unit, self.layout, self.claims)

    def _follow_all(
        self, unit: Unit, loaded: Summary, ledger: ImportLedger, most: int | None
    ) -> tuple[list[LinkedTest], list[LinkedTest], list[Summary]]:
        """The tests, the unit tests that were followed, and the runs of the integration tests that are skipped.

        The imports that the other integration tests use go in the ledger.
        """
        collected = self._collect(unit, loaded)
        if most is not None:
            collected = dict(list(collected.items())[:: len(collected) // most + 1])
        undecided = {test for test in collected if not test.reason and test.cited.tagged != "unit"}
        if undecided and not self.layout.is_mixed(unit.path) and not self.may_drive(unit.path):
            undecided = set()
        ran = {test: self._run(test, found) for test, found in collected.items() if test.reason or test in undecided}
        followed = {test: result for test, (result, _) in ran.items()}
        if self.layout.is_mixed(unit.path):
            followed = self._sorted(followed)
        tests: list[LinkedTest] = []
        unjudged: list[LinkedTest] = []
        skipped_runs: list[Summary] = []
        for written in collected:
            test = followed.get(written, written)
            if test.starts_suite:
                continue
            tests.append(test if test.reason else written)
            if test.reason and test.skipped and test.never_run is None:
                skipped_runs += ran[written][1]
            elif test.reason:
                ledger.record_test(ran[written][1], test.id)
            elif written in undecided and not test.skipped:
                unjudged.append(test)
        return tests, unjudged, skipped_runs

    def _sorted(self, followed: dict[LinkedTest, LinkedTest]) -> dict[LinkedTest, LinkedTest]:
        """The tests of a `mixed` file, with a reason for each that turns out to be an integration test."""
        candidates = [test for test in followed.values() if test.cited.tagged != "unit" and not test.starts_suite]
        driving = {test for test in candidates if self.drives(test)}
        reasons = dict.fromkeys(driving, "in `mixed`, and drives an entrypoint")
        if 2 * len(driving) >= len(candidates):
            reasons = dict.fromkeys(candidates, DRAWN_IN) | reasons
        apart = _in_suites_apart(candidates, driving)
        apart.update([test for test in candidates if test not in driving and self._is_written_as_unit(test)])
        return {
            key: test if test.reason else replace(test, reason=reasons.get(test, ""), may_be_unit=test in apart)
            for key, test in followed.items()
        }

    def _is_written_as_unit(self, test: LinkedTest) -> bool:
        """Whether a test calls a private function, or code of the very module that it is a part of."""
        unit = self.index.unit(test.at.path)
        return any(
            call.symbol.path in unit.module.files or unit.language.looks_private(call.symbol.root)
            for call in test.passage.bypassing_calls
            if test.extent.holds(call.at)
        )

    def _run(self, test: LinkedTest, found: Found) -> tuple[LinkedTest, list[Summary]]:
        runs = timelines.run(self._m, found)
        return self._with_timeline(test, found, runs), runs

    def _with_timeline(self, test: LinkedTest, found: Found, runs: list[Summary]) -> LinkedTest:
        timeline = timelines.build(self._m, found, runs, self._rows, bool(test.claims))
        passage = passages.of(timeline, test.at.path, self.boundaries)
        starts_suite = any(isinstance(event, SuiteStarted) for run in runs for event in run.events)
        return replace(test, timeline=timeline, passage=passage, starts_suite=starts_suite)

    def _loaded_by(self, reached: set[str]) -> set[str]:
        found: set[str] = set()
        for unit in map(self.index.unit, reached):
            found.update(unit.resolver.ambient(unit.path))
            for site in unit.top_level_sites():
                if site.resolution.module:
                    found.update(site.resolution.module.files)
        return {path for path in found if not self.layout.is_product(path) and not self.layout.excluded(path)}

    def _count_everything(self, unit: Unit, done: list[Summary], ledger: ImportLedger) -> None:
        """In a file of integration tests alone, every import counts, whether or not a test uses it."""
        ledger.count(unit.top_level_sites())
        swept = sweep.unused_code(self._m, unit)
        events = [event for summary in (done[0], swept, *swept.reached(), *done[1:]) for event in summary.events]
        uses = [event for event in events if isinstance(event, Imported)] + self._m.stray
        ledger.record([use for use in uses if use.site.unit.path == unit.path])


def _in_suites_apart(tests: list[LinkedTest], driving: set[LinkedTest]) -> set[LinkedTest]:
    """The tests of each outermost class or block that has several, of which none drives. It may be a unit suite."""
    suites: dict[At, list[LinkedTest]] = {}
    for test in tests:
        around = [group for group in test.group.outward() if group.is_suite]
        if around and not any(is_level_name(word) for group in around for word in words_of(group.title)):
            suites.setdefault(around[-1].at, []).append(test)
    return {test for members in suites.values() if len(members) > 1 and driving.isdisjoint(members) for test in members}
