"""How tests really get in, where that is not by a declared handler."""

from __future__ import annotations

import re
from collections import Counter
from posixpath import basename, dirname

from auditor.adoption import applications, knowledge
from auditor.adoption.candidates import Candidates
from auditor.adoption.graph import Graph, spot_of
from auditor.adoption.proposal import Entry, Spot
from auditor.adoption.trial import Trial
from auditor.linker.events import Called, Requested
from auditor.linker.layout import words_of
from auditor.linker.survey import has_symbol
from auditor.output.words import counted

START_DEPTH = 3
_FEWEST_LIBRARY_TESTS = 3
_CITED_NAME = re.compile(r"`?([A-Za-z][\w-]*)`?(?:[,;]|$)")


def add_handlers(candidates: Candidates, graph: Graph, trial: Trial) -> bool:
    """Add what tests use in place of a handler: its wrapper, or the function that it hands over to."""
    used = sorted(spot for spot in trial.used if spot.name and spot.path in graph.product)
    grew = False
    for entry in (entry for entry in candidates.entries if entry.type != "library"):
        own = [spot for spot in used if spot not in entry.starts and graph.project.code[spot.path] == entry.language]
        if entry.optional:
            own = [spot for spot in own if spot.path.startswith(dirname(entry.starts[0].path))]
        makers, starts = candidates.makers.get(entry, set()), len(entry.starts)
        known = {spot for spot in (*entry.starts, *makers) if spot.name}
        below = _handed_over_to(entry, makers, own, graph)
        for spot in own:
            if spot in below:
                entry.add_handler(spot, "tests start here, where the handler leads")
            elif _may_wrap(spot, entry, graph) and not known.isdisjoint(graph.reach([spot], START_DEPTH - 1)):
                entry.add_handler(spot, "tests start here, which leads to the handler")
        if len(entry.starts) > starts:
            candidates.set_scope(entry)
            grew = True
    return grew


def _handed_over_to(entry: Entry, makers: set[Spot], used: list[Spot], graph: Graph) -> set[Spot]:
    """Of what tests use, that which does a handler's whole job."""
    if entry.type == "cli":
        near = graph.reach(entry.starts, START_DEPTH - 1).intersection(used)
        return {spot for spot in near if applications.defines_command(graph, spot)} | start_chain(entry, graph)
    if len(makers) > 1 or not makers.isdisjoint(used):
        return makers
    # A lone server may be handed an application that no framework builds.
    served = graph.reach(makers, 1).intersection(used)
    return {spot for spot in served if is_start(spot, entry) and not _core_of(spot) <= knowledge.words("start")}


def start_chain(entry: Entry, graph: Graph) -> set[Spot]:
    """What the handlers lead to with every step named like a start. Deep in the product, `run` is just a word."""
    found: set[Spot] = set()
    latest = set(entry.starts)
    for _ in range(START_DEPTH):
        latest = {spot for spot in graph.reach(latest, 1) - found if is_start(spot, entry)}
        found |= latest
    return found


def add_applications(candidates: Candidates, graph: Graph, trial: Trial) -> bool:
    """Add the application of an unknown framework, or of none: tests build it, and then send requests."""
    served = {(entry.language, entry.folder) for entry in candidates.entries if entry.type in ("http", "library")}
    senders = [test for test in trial.tests if test.did(Requested) and not test.entries]
    built = Counter(spot for test in senders for spot in {spot_of(call.symbol) for call in test.reached(Called)})
    before = len(served)
    for spot, count in sorted(built.items(), key=lambda item: (-item[1], item[0])):
        home = (graph.project.code[spot.path], graph.product.get(spot.path, ""))
        if spot.path in graph.product and home not in served and knowledge.is_factory(spot.name):
            served.add(home)
            candidates.add_application(spot, f"`{spot.name}` is built by {counted(count, 'test')} that send requests")
    return len(served) > before


def add_libraries(candidates: Candidates, trial: Trial) -> bool:
    """Add the libraries in reserve that most tests use as one. Beside tests of a program, unit tests do not count."""
    boundaries, before = trial.linker.machine.boundaries, len(candidates.entries)
    for entry, is_doubtful in candidates.reserve.items():
        public = {spot.path for spot in entry.starts}
        rivals = [each for each in candidates.entries if (each.language, each.folder) == (entry.language, entry.folder)]
        rivals = [each for each in rivals if is_doubtful or each.type != "cli"]
        through = sum(any(each.name in test.entries for each in rivals) for test in trial.tests)
        direct = sum(
            any(call.symbol.path in public and boundaries.is_guarded(call.symbol) for call in test.scoped_calls)
            for test in trial.tests
            if not test.entries and (test.reason or not through)
        )
        if direct > through and (direct >= _FEWEST_LIBRARY_TESTS or not is_doubtful):
            entry.evidence += f"; {counted(direct, 'test')} using it so"
            candidates.entries.append(entry)
    return len(candidates.entries) > before


def add_exports(candidates: Candidates, graph: Graph, trial: Trial) -> bool:
    """Add what a sealed library publishes by a way that its handlers do not show, such as an inline module."""
    is_guarded = trial.linker.machine.boundaries.is_guarded
    brought = [each for file in trial.files for linked in file.imports for each in linked.brings]
    called = (call.symbol for test in trial.tests if test.reason for call in test.scoped_calls)
    named = {spot_of(symbol) for symbol in (*called, *(each.symbol for each in brought)) if is_guarded(symbol)}
    named -= {spot_of(each.symbol) for each in brought if each.breach}
    grew = False
    for entry in candidates.entries:
        for spot in sorted(spot for spot in named if graph.product.get(spot.path) in candidates.sealed.get(entry, ())):
            if spot.name.isidentifier() and has_symbol(trial.linker, *spot):
                entry.add_handler(spot, "public, as a test outside the library can name it")
                grew = True
    return grew


def take_cited_names(entries: list[Entry], trial: Trial) -> None:
    """Where contracts already have a name for an entrypoint, it must go by that one."""
    entered: dict[str, list[set[str]]] = {}
    for test in (test for test in trial.tests if test.entries):
        for claim in test.claims:
            if claim.entry and (cited := _CITED_NAME.match(claim.entry.text)):
                entered.setdefault(cited[1], []).append(set(test.entries))
    unclaimed = {entry.name: entry for entry in entries if entry.name not in entered}
    taken = {name for entry in entries for name in (entry.name, *entry.via, *(spot.name for spot in entry.starts))}
    for name, seen in sorted(entered.items()):
        counts = Counter(each for names in seen for each in sorted(names) if each in unclaimed)
        if counts and name not in taken:
            entry = unclaimed.pop(counts.most_common(1)[0][0])
            entry.name, entry.evidence = name, f"{entry.evidence}; contracts call it `{name}`"


def is_start(spot: Spot, entry: Entry) -> bool:
    """Whether a definition is named like a place where the entrypoint starts."""
    core, start = _core_of(spot), knowledge.words("start")
    if entry.type != "cli":
        return bool(core) and core <= start | knowledge.words("served")
    return bool(core & start) and core <= start.union(*map(words_of, entry.commands))


def _core_of(spot: Spot) -> frozenset[str]:
    """The telling words of a name. For `New` or a default export, those of its file."""
    core = words_of(spot.name) - knowledge.words("filler")
    return core or words_of(basename(spot.path).partition(".")[0])


def _may_wrap(spot: Spot, entry: Entry, graph: Graph) -> bool:
    """A route that registers itself on the application mentions it too, so the name must fit."""
    return graph.product[spot.path] == entry.folder and is_start(spot, entry)
