"""From a project to a proposal: candidates are tried on the tests in memory, and refined by what those do."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from auditor.adoption import suite, ways_in
from auditor.adoption.allowances import add_allowances
from auditor.adoption.candidates import Candidates
from auditor.adoption.graph import Graph
from auditor.adoption.proposal import Proposal
from auditor.adoption.saving import Destination
from auditor.adoption.trial import Progress, Trial

if TYPE_CHECKING:
    from auditor.engine.pipeline import Engine
    from auditor.linker.link import Linker


def propose(engine: Engine, linker: Linker, destination: Destination, progress: Progress | None = None) -> Proposal:
    """Only what the project lacks. With a block in place, that is at most a suite to judge."""
    graph, proposal = Graph(linker), Proposal()

    def attempt(unlabelled: Iterable[str] = ()) -> Trial:
        return Trial(engine.link(destination.contents(proposal)), unlabelled, progress)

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
    if not proposal.entries:
        return proposal
    trial = attempt(unlabelled)
    if ways_in.add_handlers(candidates, graph, trial):
        trial = attempt(unlabelled)
    if ways_in.add_via(proposal.entries, trial):
        trial = attempt(unlabelled)
    needed = [entry for entry in proposal.entries if not entry.optional or trial.enters(entry)]
    if needed:
        dropped = {entry.name for entry in proposal.entries if entry not in needed}
        proposal.entries = needed
        trial = attempt(unlabelled) if trial.depends_on(dropped) else trial
    if set_globs("integration", suite.integration_globs(trial, graph)):
        trial = attempt()
    trial = trial.without_unlabelled()
    if set_globs("helpers", suite.helper_globs(trial, graph)):
        trial = attempt()
    set_globs("allow-private", suite.documented_private_names(trial))
    add_allowances(proposal.entries, trial)
    return proposal
