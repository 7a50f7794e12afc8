"""From a project to a proposal: candidates are tried on the tests in memory, and refined by what those do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

from auditor.adoption import clients, harness, libraries, suite, ways_in
from auditor.adoption.allowances import add_allowances
from auditor.adoption.candidates import Candidates
from auditor.adoption.graph import Graph
from auditor.adoption.proposal import Proposal
from auditor.adoption.saving import Destination
from auditor.adoption.trial import Progress, Trial
from auditor.adoption.via import add_via
from auditor.linker import Linker
from auditor.project.files import Project

if TYPE_CHECKING:
    from auditor.engine.pipeline import Engine
    from auditor.languages.base import Language
    from auditor.model.facts import FileFacts

# A large suite is first tried on about this many files, so that its usual ways in are known before the rest is linked.
_SAMPLE_FILES = 16


def propose(engine: Engine, linker: Linker, destination: Destination, progress: Progress | None = None) -> Proposal:
    """Only what the project lacks. With a block in place, that is at most a suite to judge."""
    proposer = _Proposer(engine, destination, progress)
    if linker.project.documents.entrypoints:
        proposer.find_suite()
    else:
        proposer.find_everything()
    return proposer.proposal


class _Proposer:
    def __init__(self, engine: Engine, destination: Destination, progress: Progress | None) -> None:
        self.proposal = Proposal()
        self._engine = engine
        self._destination = destination
        self._progress = progress
        self._facts: dict[tuple[bytes, str], FileFacts] = {}
        self._bare = self._linked()
        self._graph = Graph(self._bare)

    def _linked(self) -> Linker:
        """The project with the proposal as it now stands. No file is parsed twice."""
        project = self._engine.link(self._destination.contents(self.proposal)).project
        return Linker(Project(project.tree, project.config, project.documents, self._extract))

    def _extract(self, language: Language, data: bytes, dialect: str) -> FileFacts:
        if (data, dialect) not in self._facts:
            self._facts[data, dialect] = language.extract(data, dialect)
        return self._facts[data, dialect]

    def _set(self, key: str, globs: dict[str, str]) -> bool:
        if globs and key not in self._destination.keys:
            self.proposal.settings[key] = globs
        return key in self.proposal.settings

    def find_suite(self) -> None:
        linker = self._bare
        if not any(test.reason for path in Trial(linker).paths for test in linker.tests_of(path)):
            trial = Trial(linker, suite.unlabelled_files(linker), self._progress)
            self._set("integration", suite.integration_globs(trial, self._graph))

    def find_everything(self) -> None:
        graph, candidates = self._graph, Candidates(self._graph)
        self.proposal.entries = candidates.entries
        unlabelled = suite.promising(suite.unlabelled_files(self._bare), graph, candidates)
        trial = self._find_ways_in(candidates, Trial(self._linked(), unlabelled, self._progress))
        if not self.proposal.entries:
            return
        trial = self._drop_unused(trial)
        has_globs = self._set("integration", suite.integration_globs(trial, graph))
        trial = trial.settled(self._linked() if has_globs else trial.linker)
        if self._set("helpers", harness.helper_globs(trial, graph)):
            trial = trial.revised(self._linked(), lambda test: test.verdict == "bypass")
        self._set("allow-private", harness.documented_private_names(trial))
        add_allowances(self.proposal.entries, trial)
        ways_in.take_cited_names(self.proposal.entries, trial)
        libraries.add_cautions(self.proposal, graph, trial)

    def _find_ways_in(self, candidates: Candidates, trial: Trial) -> Trial:
        graph = self._graph
        steps = [
            partial(ways_in.add_handlers, candidates, graph),
            partial(clients.add_applications, candidates, graph),
            partial(add_via, candidates.entries),
        ]
        if (stride := len(trial.paths) // _SAMPLE_FILES) > 1:
            obvious = partial(libraries.add_libraries, candidates, by_far=True)
            trial = self._widen(trial.sampled(stride), [*steps, obvious]).sampled(1)
        steps += [partial(libraries.add_libraries, candidates), partial(libraries.add_exports, candidates, graph)]
        return self._widen(trial, steps)

    def _widen(self, trial: Trial, steps: Iterable[Callable[[Trial], bool]]) -> Trial:
        for add_ways_in in steps:
            if add_ways_in(trial):
                trial = trial.widened(self._linked())
        return trial

    def _drop_unused(self, trial: Trial) -> Trial:
        entries = self.proposal.entries
        types = Counter(entry.type for entry in entries)
        needed = [entry for entry in entries if not entry.optional or trial.enters(entry, types[entry.type] == 1)]
        if not 0 < len(needed) < len(entries):
            return trial
        self.proposal.entries = needed
        return trial.without(self._linked(), {entry.name for entry in entries if entry not in needed})
