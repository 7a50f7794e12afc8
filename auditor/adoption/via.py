"""`via`: the product's own address or runner, where the linker cannot follow a test to an entrypoint."""

from __future__ import annotations

import re
from collections.abc import Iterator

from auditor.adoption import addresses, knowledge
from auditor.adoption.graph import Graph
from auditor.adoption.proposal import ProposedEntry, Spot, Way
from auditor.adoption.seen import Seen
from auditor.languages.base import HOLE
from auditor.model.facts import Function
from auditor.model.linked import LinkedTest
from auditor.model.symbols import At, has
from auditor.model.timeline import Hop, Spawned, outward
from auditor.project.naming import words_of


def note(seen: Seen, tests: list[LinkedTest], graph: Graph, entries: list[ProposedEntry]) -> None:
    finder, programs = addresses.Finder(entries, graph), [entry for entry in entries if entry.commands]
    for test in tests:
        # A helper that is seen to start some other program starts whichever it is given.
        others = (start.chain for start in test.timeline.reached(Spawned) if _is_another_program(start))
        seen.runners.update(Spot(hop.path, _name_of(hop)) for hop in others if hop)
        if entries and not test.passage.entries:
            seen.ways.update((way,) for way in finder.in_test(test))
            seen.ways.add((*_binaries(test, programs), *_runners(test, programs, graph)))


def add_via(entries: list[ProposedEntry], seen: Seen) -> bool:
    before, by_name = sum(len(entry.via) for entry in entries), {entry.name: entry for entry in entries}
    for ways in sorted(seen.ways):
        way = next((way for way in ways if Spot(way.path, way.name) not in seen.runners), None)
        if way and way.entry in by_name:
            by_name[way.entry].via.setdefault(way.name, way.role)
    return sum(len(entry.via) for entry in entries) > before


def _name_of(hop: Hop) -> str:
    return hop.function.name.id if hop.function.name else hop.label


def _is_another_program(start: Spawned) -> bool:
    return bool(start.words) and HOLE not in start.words[0] and not start.is_entry and not start.builds


def _binaries(test: LinkedTest, programs: list[ProposedEntry]) -> Iterator[Way]:
    """The programs that a test starts under a name that the project's build gives to one of its own."""
    for start in test.timeline.did(Spawned):
        name = start.words[0].rpartition("/")[2].removesuffix(".exe") if start.words else ""
        if entry := addresses.nearest([entry for entry in programs if name in entry.built_as], test):
            yield Way(entry.name, name, "the build gives the program this name")


def _runners(test: LinkedTest, programs: list[ProposedEntry], graph: Graph) -> Iterator[Way]:
    """The helpers that start an unknown program and whose name or text says that it is the product, innermost first."""
    for name, function, path, is_seen_to_start in _helpers(test):
        text = graph.text(path, function) if is_seen_to_start else ""
        fitting = [
            entry for entry in programs if any(_names(name, text, each) for each in entry.commands | entry.built_as)
        ]
        if not fitting and text and words_of(name) <= knowledge.words("runner"):
            fitting = programs if knowledge.suggests("own-program", f"{name} {text}") else []
        if name.isidentifier() and (entry := addresses.nearest(fitting, test)):
            yield Way(entry.name, name, f"it starts the program ({path})", path)


def _helpers(test: LinkedTest) -> Iterator[tuple[str, Function, str, bool]]:
    """Those that may start the product, each with its name, its file and whether it is seen to start a program."""
    timeline = test.timeline
    for start in timeline.did(Spawned):
        if not start.is_entry and not _is_another_program(start):
            for hop in outward(start.chain):
                if hop.call and not test.extent.holds(hop.extent):
                    yield _name_of(hop), hop.function, hop.path, True
    # One may do so with a library that the idioms do not know. It does not if the test checks a direct call.
    if not timeline.did(Spawned) and test.acts and not any(has(check.tags, "direct") for check in test.checks):
        for function, path in timeline.functions.items():
            if function.name and function.params and not test.extent.holds(At(path, function.start, function.end)):
                yield function.name.id, function, path, False


def _names(name: str, text: str, command: str) -> bool:
    """Whether a helper is named after a program, or spells it at the end of a path or in a name like `TALLY_BIN`."""
    own = words_of(command)
    spelt = [words_of(name), *(words for words in map(words_of, re.findall(r"\w+", text)) if words != own)]
    is_in_path = re.search(rf"""["'`/]{re.escape(command)}(?:\.exe)?["'`]""", text) is not None
    return is_in_path or any(own and own <= words <= own | knowledge.words("runner") for words in spelt)
