"""Drawing mutants from a seed, trying each, and shrinking those that survive."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from itertools import islice
from random import Random

from auditor.languages.planting import Planter, planter_for
from auditor.model.linked import LinkedTest
from auditor.model.report import TestReport
from auditor.mutation import edits
from auditor.mutation.operators import OPERATORS, Mutants, Operator
from auditor.mutation.subjects import Subject
from auditor.mutation.targets import Targets
from auditor.mutation.trial import Bench, Mutant, Outcome

# An operator rests after this many draws in a row that gave nothing new.
_PATIENCE = 40


def _smaller(first: Mutant, others: Mutants) -> list[Mutant]:
    """The operator's smaller edits that break the same rule, smallest first."""
    alike = (mutant for mutant in others if mutant and mutant.expected.rule == first.expected.rule)
    smaller = dict.fromkeys(mutant for mutant in alike if edits.size(mutant.edit) < edits.size(first.edit))
    return sorted(smaller, key=lambda mutant: edits.size(mutant.edit))


class Campaign:
    """The same files and the same seed give the same outcomes, in the same order."""

    def __init__(self, bench: Bench, seed: int) -> None:
        self._bench = bench
        self._random = Random(seed)
        self._writers: dict[str, tuple[Planter, Targets]] = {}
        self._files: dict[str, dict[str, LinkedTest]] = {}
        self._subjects: dict[str, Subject | None] = {}

    def run(self, count: int, progress: Callable[[int, int], None] | None = None) -> list[Outcome]:
        """There are fewer than `count` only if no more edits could be found. Survivors come shrunk."""

        # Drawing, trying and shrinking each take a third of the bar.
        def stage(number: int) -> Callable[[int, int], None] | None:
            return progress and (lambda done, total: progress((number * total + done) * count // (3 * total), count))

        drawn: list[tuple[Mutant, Mutants]] = []
        for each in islice(self._mutants(), min(count, sys.maxsize)):
            drawn.append(each)
            if progress:
                progress(len(drawn) // 3, count)
        outcomes = self._bench.try_all([mutant for mutant, _ in drawn], stage(1))
        smaller = {at: _smaller(*drawn[at]) for at, outcome in enumerate(outcomes) if outcome.survived}
        # Each survivor takes the first of its smaller edits that survives for the same cause.
        while smaller := {at: mutants for at, mutants in smaller.items() if mutants}:
            tried = self._bench.try_all([mutants.pop(0) for mutants in smaller.values()], stage(2))
            for at, outcome in zip(smaller, tried, strict=True):
                if outcome.cause == outcomes[at].cause:
                    outcomes[at] = outcome
                    smaller[at].clear()
        return outcomes

    def _mutants(self) -> Iterator[tuple[Mutant, Mutants]]:
        """Operators take turns. One meets a test and a target again only after all have run out of new pairs."""
        report = self._bench.report
        tests = sorted((test for test in report.tests if not test.skipped), key=lambda test: (test.place, test.id))
        suited = [(operator, [test for test in tests if operator.suits(test, report)]) for operator in OPERATORS]
        working = [(operator, tests) for operator, tests in suited if tests]
        written: set[tuple[edits.Hunk, ...]] = set()
        while working:
            met: set[object] = set()
            turns, working = self._random.sample(working, len(working)), []
            for turn in turns:
                if drawn := self._draw(*turn, met, written):
                    yield drawn
                    turns.append(turn)
                    if turn not in working:
                        working.append(turn)

    def _draw(
        self, operator: Operator, tests: list[TestReport], met: set[object], written: set[tuple[edits.Hunk, ...]]
    ) -> tuple[Mutant, Mutants] | None:
        for _ in range(_PATIENCE):
            test = self._random.choice(tests)
            subject = self._subject(test)
            # With a generator of its own, whether a mutant is shrunk has no effect on those after it.
            random = Random(self._random.getrandbits(64))
            mutants = operator.plant(operator.name, subject, random) if subject else iter(())
            mutant = next(mutants, None)
            if mutant and mutant.edit not in written and (pair := (operator.name, test.id, mutant.target)) not in met:
                met.add(pair)
                written.add(mutant.edit)
                return mutant, mutants
        return None

    def _subject(self, report: TestReport) -> Subject | None:
        if report.id not in self._subjects:
            self._subjects[report.id] = self._prepare(report)
        return self._subjects[report.id]

    def _prepare(self, report: TestReport) -> Subject | None:
        linker, path, language = self._bench.linker, report.place.path, report.language
        project = linker.project
        if path not in self._files:
            linked = [] if project.problem(path) else linker.link_file(path).tests
            self._files[path] = {test.id: test for test in linked if test.reason}
        test = self._files[path].get(report.id)
        if test is None or test.extent.path != path:
            return None
        if language not in self._writers:
            targets = Targets(project, language, self._bench.area_of)
            self._writers[language] = planter_for(language, project.resolver(language)), targets
        planter, targets = self._writers[language]
        body = planter.body(project.source(path), (test.extent.start, test.extent.end))
        return (
            Subject(linker, report, test, body, planter, targets, self._bench.report)
            if body and body.statements
            else None
        )
