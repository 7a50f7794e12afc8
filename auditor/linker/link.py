"""Linking one file: its tests, what each of them does, and the imports that count."""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from auditor.documents.citations import ClaimIndex, FileCitations
from auditor.linker import classes, declared, entering, marks, modules, suites
from auditor.linker.events import Checked, Imported, Summary
from auditor.linker.evidence import LinkedTest
from auditor.linker.imports import ImportLedger, LinkedImport, top_level_sites
from auditor.linker.machine import Machine
from auditor.linker.operations import options
from auditor.linker.suites import Found
from auditor.linker.units import Unit
from auditor.linker.values import UNKNOWN, ClassValue, Closure, Obj, Store, Value
from auditor.model import facts as f
from auditor.model.symbols import At
from auditor.project.files import Project
from auditor.project.layout import LEVEL_WORDS, Layout

_MAX_RUNS = 3
_LEVEL_TAG = re.compile(rf"(?:tests?_)?(?:{'|'.join(LEVEL_WORDS)})(?:_\w+)?", re.IGNORECASE)
_LEVEL_WORD = re.compile("|".join(LEVEL_WORDS).encode(), re.IGNORECASE)


@dataclass(slots=True)
class LinkedFile:
    """`reached` are the test-side files that integration tests run, and `loaded` those that they import.

    `needs` are all the files that were consulted.
    """

    path: str
    tests: list[LinkedTest] = field(default_factory=list)
    imports: list[LinkedImport] = field(default_factory=list)
    reached: set[str] = field(default_factory=set)
    loaded: set[str] = field(default_factory=set)
    needs: set[str] = field(default_factory=set)


class Linker:
    def __init__(self, project: Project) -> None:
        # Enough for helpers 2,000 deep. Much more would let a deeply nested JSON manifest overflow the C stack.
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 30_000))
        self.project = project
        self.layout = Layout(project)
        self.machine = Machine(self.layout)
        self.claims = ClaimIndex(project.documents.claims)

    def may_matter(self, path: str) -> bool:
        """Whether a file can hold an integration test or a citation, judged without parsing it."""
        if not self.layout.may_hold_tests(path):
            return False
        if self.layout.path_reason(path) or self.claims:
            return True
        return not self.layout.is_unit(path) and _LEVEL_WORD.search(self.project.source(path).data) is not None

    def tests_of(self, path: str) -> list[LinkedTest]:
        """A file's tests, not yet followed."""
        m = self.machine
        m.turn_to(path)
        return self._tests(m.unit(path), suites.top_level(m, m.unit(path)))

    def follow(self, test: LinkedTest) -> None:
        """Work out what a test does."""
        test.run = _run(self.machine, test.found)
        extent, marks = test.extent, self.project.idioms(test.language).words("checking-comment")
        for comment in self.project.facts(extent.path).comments if marks else ():
            if extent.start <= comment.start < extent.end and any(mark in comment.text for mark in marks):
                test.run.events.append(Checked(At(extent.path, comment.start, comment.end), weak=True))

    def link_file(self, path: str) -> LinkedFile:
        m = self.machine
        m.turn_to(path)
        unit = m.unit(path)
        loaded = suites.top_level(m, unit)
        linked = LinkedFile(path, self._tests(unit, loaded))
        for test in linked.tests:
            if test.reason:
                self.follow(test)
        linked.tests = [test for test in linked.tests if not test.noted("suite")]
        judged = [test for test in linked.tests if test.reason]
        ledger = ImportLedger(m)
        for test in judged:
            if not test.skipped:
                ledger.record(test.reached(Imported), test.id)
                linked.reached.update(test.functions.values())
        own = [test for test in linked.tests if test.at.path == path]
        if not unit.is_product and (self.layout.path_reason(path) or own) and all(test.reason for test in own):
            self._count_everything(unit, loaded, judged, ledger)
            linked.reached.add(path)
        linked.imports = ledger.linked()
        linked.reached.update([test.at.path for test in judged], [each.at.path for each in linked.imports])
        if linked.reached:
            linked.loaded = self._loaded(linked.reached)
        elif self.project.problem(path) and _LEVEL_WORD.search(self.project.source(path).data):
            linked.loaded = {path}  # The part that could not be read may hold an integration test.
        linked.needs = m.needs([path, *m.boundaries.consulted, *linked.loaded])
        m.turn_to("")
        return linked

    def _loaded(self, reached: set[str]) -> set[str]:
        m = self.machine
        found = {path for each in reached for path in m.unit(each).resolver.ambient(each)}
        for site in (site for each in reached for site in top_level_sites(m, each)):
            found.update(site.resolution.module.files if site.resolution.module else ())
        return {path for path in found if not self.layout.is_product(path) and not self.layout.excluded(path)}

    def _count_everything(self, unit: Unit, loaded: Summary, tests: list[LinkedTest], ledger: ImportLedger) -> None:
        """In a file of integration tests alone, every import counts, whether or not a test uses it."""
        m = self.machine
        ledger.count(top_level_sites(m, unit.path))
        swept = m.summarise(partial(_sweep, m, unit), in_test=True)
        summaries = [loaded, swept, *swept.reached(), *(test.run for test in tests if test.skipped)]
        events = (event for summary in summaries for event in summary.events)
        ledger.record(e for e in (*events, *m.stray) if isinstance(e, Imported) and e.site.unit.path == unit.path)

    def _tests(self, unit: Unit, loaded: Summary) -> list[LinkedTest]:
        m = self.machine
        context = Obj(Store(None))
        group = suites.file_group(m, unit, loaded, context)
        is_collected = self.layout.role(unit.path) == "test" or bool(unit.language.inline_tests)
        written = [(each.at, each) for each in suites.written_tests(m, unit, group, is_collected)]
        found: dict[object, Found] = {}
        for key, each in [*written, *declared.tests(m, loaded.events, group, context)]:
            first = found.setdefault(key, each)
            if first is not each:
                first.runs = [*first.runs, *each.runs][:_MAX_RUNS]
                first.marks.skipped &= each.marks.skipped
                if each.group.marks.skipped < first.group.marks.skipped:
                    first.group = each.group
        ordered = sorted(found.values(), key=lambda each: each.at)
        starts = [
            at.start for each in ordered for at in (each.extent, *(g.extent for g in each.group.outward())) if at.end
        ]
        citations: dict[str, FileCitations] = {}
        names: Counter[str] = Counter()
        tests = []
        for each in ordered:
            path = each.at.path
            if path not in citations:
                first_start = min(starts) if path == unit.path else each.extent.start
                citations[path] = FileCitations(
                    self.claims, self.project.source(path), self.project.facts(path), first_start
                )
            tests.append(self._identify(each, unit, citations[path], names))
        return tests

    def _identify(self, found: Found, unit: Unit, citations: FileCitations, names: Counter[str]) -> LinkedTest:
        place, path = self.project.place, found.at.path
        groups = [group for group in found.group.outward() if group.parent is not None]
        layers = [found.marks, *(group.marks for group in found.group.outward())]
        cited = citations.of_test(
            [(at.start, at.end) for at in (found.extent, *(group.extent for group in groups)) if at.path == path],
            [(found.title, place(found.at)), *((group.title, place(group.at)) for group in groups)],
            [(name, place(at)) for layer in layers for name, at in layer.claims],
        )
        test = LinkedTest(found, found.title or "(untitled)", unit.language.name, cited, self.machine.boundaries)
        test.id = "::".join([path, *(group.title for group in reversed(groups)), test.name])
        names[test.id] += 1
        test.id += f"#{names[test.id]}" if names[test.id] > 1 else ""
        matches = (self.claims.find(citation) for citation in cited.citations)
        test.claims = tuple(dict.fromkeys(claims[0] for claims in matches if len(claims) == 1))
        test.is_readable = bool(found.runs) and self.project.problem(path) is None
        if found.is_empty:
            written = self.project.source(path).text(found.extent.start, found.extent.end)
            test.is_readable &= not any(mark in written for mark in unit.idioms.words("example-mark"))
        test.reason = self._reason(test, unit, [label for layer in layers for label in layer.labels])
        return test

    def _reason(self, test: LinkedTest, unit: Unit, labels: list[str]) -> str:
        if test.cited.tagged == "unit" or self.layout.is_unit(unit.path):
            return ""
        reasons = [
            self.layout.path_reason(unit.path),
            *(f"marked `{label}`" for label in labels if label.lower() in LEVEL_WORDS),
            *(f"build tag `{tag}`" for tag in sorted(unit.facts.tags) if _LEVEL_TAG.fullmatch(tag)),
            "tagged `[integration]`" if test.cited.tagged == "integration" else "",
            *(f"cites `{claim.id}`, an integration claim" for claim in test.claims if claim.level == "integration"),
        ]
        return next(filter(None, reasons), "")


def _run(m: Machine, found: Found) -> Summary:
    def work(run: Callable[[], None]) -> Value:
        run()
        return UNKNOWN

    whole = Summary()
    for run in found.runs:
        summary = m.summarise(partial(work, run), in_test=True)
        whole.events += summary.events
        whole.uses |= summary.uses
        whole.functions |= summary.functions
        whole.acted |= summary.acted
    return whole


def _sweep(m: Machine, unit: Unit) -> Value:
    """Evaluate what no test did, to see how it uses the file's imports."""
    homes = [unit]
    for home in homes:
        homes += [modules.namespace(m, home, node) for node in home.declarations() if isinstance(node, f.Namespace)]
        for name in [name for name in home.definitions if home.declares(name)]:
            for value in options(modules.defined(m, home, name) or UNKNOWN):
                if isinstance(value, ClassValue) and value.scope.unit is home:
                    m.unswept.append(value)
                elif isinstance(value, Closure) and value.scope.unit is home:
                    m.unentered.setdefault(value.node, value)
        for methods in home.methods.values():
            for node in methods.values():
                m.unentered.setdefault(node, Closure(node, home.scope))
        for statement in home.body:
            if isinstance(statement, f.TypeUse):
                m.eval(statement, home.scope)
    done: set[f.Node] = set()
    while pending := [each for each in (*m.unswept, *m.unentered.values()) if each and each.node not in done]:
        for each in pending:
            if each.node in done:
                continue
            done.add(each.node)
            if each.node.decorators:
                m.include(marks.decorators_of(m, each.node, each.scope))
            if isinstance(each, ClassValue):
                _sweep_class(m, each)
            elif m.unentered.get(each.node) is not None:
                entering.enter(m, each, None)
    return UNKNOWN


def _sweep_class(m: Machine, cls: ClassValue) -> None:
    classes.bases(m, cls)
    scope = m.scope(cls.scope)
    for node in (*cls.node.implements, *cls.node.body):
        if isinstance(node, f.Function):
            m.unentered.setdefault(node, Closure(node, cls.scope, cls))
        else:
            m.eval(node, scope)
