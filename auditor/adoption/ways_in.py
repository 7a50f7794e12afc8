"""How tests really get in, where that is not by a declared handler."""

from __future__ import annotations

import re
from collections import Counter
from posixpath import basename, dirname

from auditor.adoption import applications, knowledge
from auditor.adoption.candidates import Candidates
from auditor.adoption.graph import Graph
from auditor.adoption.proposal import Entry, Spot
from auditor.adoption.trial import Trial
from auditor.project.naming import words_of

START_DEPTH = 3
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


def take_cited_names(entries: list[Entry], trial: Trial) -> None:
    """Where contracts already have a name for an entrypoint, it must go by that one."""
    entered: dict[str, list[set[str]]] = {}
    for test in (test for test in trial.tests if test.passage.entries):
        for claim in test.claims:
            if claim.entry and (cited := _CITED_NAME.match(claim.entry.text)):
                entered.setdefault(cited[1], []).append(set(test.passage.entries))
    unclaimed = {entry.name: entry for entry in entries if entry.name not in entered}
    taken = {name for entry in entries for name in (entry.name, *entry.via, *(spot.name for spot in entry.starts))}
    for name, seen in sorted(entered.items()):
        counts = Counter(each for names in seen for each in sorted(names) if each in unclaimed)
        if counts and name not in taken:
            entry = unclaimed.pop(counts.most_common(1)[0][0])
            entry.name, entry.evidence = name, f"{entry.evidence}; contracts call it `{name}`"


def is_start(spot: Spot, entry: Entry | None = None) -> bool:
    """Whether a definition is named like a place where the entrypoint, or else any server, starts."""
    core, start = _core_of(spot), knowledge.words("start")
    if entry is None or entry.type != "cli":
        return bool(core) and core <= start | knowledge.words("served")
    return bool(core & start) and core <= start.union(*map(words_of, entry.commands))


def _core_of(spot: Spot) -> frozenset[str]:
    """The telling words of a name. For `New` or a default export, those of its file."""
    core = words_of(spot.name) - knowledge.words("filler")
    return core or words_of(basename(spot.path).partition(".")[0])


def _may_wrap(spot: Spot, entry: Entry, graph: Graph) -> bool:
    """A route that registers itself on the application mentions it too, so the name must fit."""
    return graph.product[spot.path] == entry.folder and is_start(spot, entry)
