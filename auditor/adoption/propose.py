"""From a project to a proposal: candidates are tried on the tests in memory, and refined by what those do."""

from __future__ import annotations

from collections import Counter
from functools import partial
from typing import TYPE_CHECKING

from auditor.adoption import harness, suite, ways_in
from auditor.adoption.allowances import add_allowances
from auditor.adoption.candidates import Candidates
from auditor.adoption.graph import Graph
from auditor.adoption.proposal import Proposal
from auditor.adoption.saving import Destination
from auditor.adoption.trial import Progress, Trial
from auditor.adoption.via import add_via

if TYPE_CHECKING:
    from auditor.engine.pipeline import Engine
    from auditor.linker.link import Linker


def propose(engine: Engine, linker: Linker, destination: Destination, progress: Progress | None = None) -> Proposal:
    """Only what the project lacks. With a block in place, that is at most a suite to judge."""
    graph, proposal = Graph(linker), Proposal()

    def linked() -> Linker:
        return engine.link(destination.contents(proposal))

    def set_globs(key: str, globs: dict[str, str]) -> bool:
        if globs and key not in destination.keys:
            proposal.settings[key] = globs
        return key in proposal.settings

    unlabelled = suite.unlabelled_files(linker)
    if linker.project.documents.entrypoints:
        if not Trial(linker).tests:
            set_globs("integration", suite.integration_globs(Trial(linker, unlabelled, progress), graph))
        return proposal

    candidates = Candidates(graph)
    proposal.entries = candidates.entries
    unlabelled = suite.promising(unlabelled, graph, candidates)
    trial = Trial(linked(), unlabelled, progress)
    for add_ways_in in (
        partial(ways_in.add_handlers, candidates, graph),
        partial(ways_in.add_applications, candidates, graph),
        partial(add_via, proposal.entries),
        partial(ways_in.add_libraries, candidates),
        partial(ways_in.add_exports, candidates, graph),
    ):
        if add_ways_in(trial):
            trial = trial.widened(linked())
    if not proposal.entries:
        return proposal
    types = Counter(entry.type for entry in proposal.entries)
    needed = [entry for entry in proposal.entries if not entry.optional or trial.enters(entry, types[entry.type] == 1)]
    if needed:
        dropped = {entry.name for entry in proposal.entries if entry not in needed}
        proposal.entries = needed
        trial = Trial(linked(), unlabelled, progress) if trial.depends_on(dropped) else trial
    if set_globs("integration", suite.integration_globs(trial, graph)):
        trial = Trial(linked(), (), progress)
    trial = trial.without_unlabelled()
    if set_globs("helpers", harness.helper_globs(trial, graph)):
        trial = trial.widened(linked())
    set_globs("allow-private", harness.documented_private_names(trial))
    add_allowances(proposal.entries, trial)
    ways_in.take_cited_names(proposal.entries, trial)
    return proposal
