"""Which packages tests use as libraries. A library entrypoint excuses every call of an export, so it takes evidence."""

from __future__ import annotations

from collections.abc import Set

from auditor.adoption.candidates import Candidates
from auditor.adoption.graph import Graph, spot_of
from auditor.adoption.proposal import Proposal
from auditor.adoption.trial import Trial
from auditor.model.globs import Globs
from auditor.model.linked import LinkedTest
from auditor.output.words import counted

_FEWEST_TESTS = 3
_BY_FAR = 8
_FEWEST_FILES_TO_NARROW = 10


def add_libraries(candidates: Candidates, trial: Trial, by_far: bool = False) -> bool:
    """Add the libraries in reserve that most tests use as one. Beside tests of a program, unit tests do not count.

    A sample of the suite can only show that where it holds `by_far`.
    """
    before, margin = len(candidates.entries), _BY_FAR if by_far else 1
    for entry, is_doubtful in list(candidates.reserve.items()):
        public = {spot.path for spot in entry.starts}
        rivals = [each for each in candidates.entries if (each.language, each.folder) == (entry.language, entry.folder)]
        rivals = [each for each in rivals if is_doubtful or each.type != "cli"]
        through = sum(any(each.name in test.passage.entries for each in rivals) for test in trial.tests)
        others = [test for test in trial.tests if not test.passage.entries and (test.reason or not through)]
        direct = sum(_calls_into(test, public, trial, is_doubtful) for test in others)
        if is_doubtful:
            through += sum(test.passage.way_out is not None for test in others)
        if direct > through * margin and direct >= (_FEWEST_TESTS if is_doubtful else 1) * margin:
            entry.evidence += "; more tests call them than go in another way"
            candidates.entries.append(entry)
            del candidates.reserve[entry]
    return len(candidates.entries) > before


def _calls_into(test: LinkedTest, public: Set[str], trial: Trial, is_doubtful: bool) -> bool:
    """A test of a running program borrows its types and clients too, which does not make a library of it."""
    if is_doubtful and test.passage.way_out is not None:
        return False
    is_guarded = trial.linker.boundaries.is_guarded
    return any(call.symbol.path in public and is_guarded(call.symbol) for call in test.passage.scoped_calls)


def add_exports(candidates: Candidates, graph: Graph, trial: Trial) -> bool:
    """Add what a sealed library publishes by a way that its handlers do not show, such as an inline module."""
    if not any(candidates.sealed.values()):
        return False
    is_guarded = trial.linker.boundaries.is_guarded
    files = (file for file in trial.files if file.path not in trial.unlabelled)
    brought = [each for file in files for linked in file.imports for each in linked.brings]
    called = (call.symbol for test in trial.tests if test.reason for call in test.passage.scoped_calls)
    named = {spot_of(symbol) for symbol in (*called, *(each.symbol for each in brought)) if is_guarded(symbol)}
    named -= {spot_of(each.symbol) for each in brought if each.breach}
    grew = False
    for entry in candidates.entries:
        for spot in sorted(spot for spot in named if graph.product.get(spot.path) in candidates.sealed.get(entry, ())):
            if spot.name.isidentifier() and trial.linker.product.has_symbol(*spot):
                entry.add_handler(spot, "public, as a test outside the library can name it")
                grew = True
    return grew


def add_cautions(proposal: Proposal, graph: Graph, trial: Trial) -> None:
    """Say where a library leaves so little behind it that going through it shows next to nothing."""
    for entry in (entry for entry in proposal.entries if entry.type == "library"):
        files = filter(Globs(entry.scope).match, graph.product)
        scoped = {path for path in files if graph.project.code[path] == entry.language}
        public = len(scoped.intersection(spot.path for spot in entry.starts))
        tests = sum(test.passage.entries.keys() == {entry.name} for test in trial.tests)
        if tests and public >= _FEWEST_FILES_TO_NARROW and public * 2 > len(scoped):
            entry.caution = (
                f"`{entry.name}` proves little: {public} of the {len(scoped)} files in its scope are handlers, so "
                f"most direct calls pass. It is the only way in of {counted(tests, 'test')}. "
                "Narrow `handler` to the modules that users are meant to import."
            )
