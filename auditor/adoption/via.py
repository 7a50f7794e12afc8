"""The addresses and runners by which tests reach an entrypoint where the linker cannot follow them."""

from __future__ import annotations

from collections.abc import Iterator

from auditor.adoption import knowledge, started
from auditor.adoption.addresses import address_type
from auditor.adoption.proposal import Entry
from auditor.adoption.trial import Trial
from auditor.languages.base import HOLE
from auditor.model import facts as f
from auditor.model.linked import LinkedTest
from auditor.model.nodes import spelling
from auditor.model.timeline import Spawned, outward
from auditor.project.naming import words_of


def add_via(entries: list[Entry], trial: Trial) -> bool:
    """Name the constants and runners by which tests that cannot be followed reach an entrypoint."""
    finder = _Finder(entries, trial)
    found = [(*way, test.at.path) for test in trial.tests if not test.passage.entries for way in finder.in_test(test)]
    fresh = [(entry, name, role, path) for entry, name, role, path in found if name not in entry.via]
    for entry, name, role, path in sorted(fresh, key=lambda each: each[1]):
        entry.via.setdefault(name, f"{role} ({path})")
    return bool(fresh)


class _Finder:
    def __init__(self, entries: list[Entry], trial: Trial) -> None:
        self._all_entries = entries
        self._entries = [entry for entry in entries if entry.type != "library"]
        self._linker = trial.linker
        self._programs = [(entry, words_of(name)) for entry in self._entries for name in sorted(entry.commands)]
        self._support = {path for file in trial.files for path in (file.path, *file.needs)}
        self._constants: dict[tuple[str, str], tuple[Entry, str] | None] = {}
        self._runners: dict[str, Entry | None] = {}

    def in_test(self, test: LinkedTest) -> Iterator[tuple[Entry, str, str]]:
        hops = [hop for step in test.timeline.steps if step.phase == "body" for hop in outward(step.chain)]
        functions = dict.fromkeys((hop.path, hop.function) for hop in hops)
        for path, function in functions:
            for node in f.walk(*function.body):
                if isinstance(node, f.Name) and (found := self._constant(path, node.id)):
                    if test.verdict == "unverified" or found[1] == "queue":
                        yield found[0], node.id, "its address"
                elif isinstance(node, f.Call) and (entry := self._runner(name := spelling(node.callee))):
                    yield entry, name, "a helper named after the program"
        yield from started.ways_to_it(self._linker.index, test, self._all_entries)
        for spawn in test.timeline.did(Spawned):
            entry, name = self._spawned(spawn, test), spawn.chain.label if spawn.chain else ""
            if entry and name and spawn.chain and not test.extent.holds(spawn.chain.extent):
                yield entry, name, "a helper that starts a program"

    def _nearest(self, entries: list[Entry], path: str) -> Entry | None:
        """The entry of the package around a test, else the only one."""
        central = [entry for entry in entries if not entry.optional] or entries
        around = [entry for entry in entries if entry.folder and path.startswith(entry.folder + "/")]
        alike = [entry for entry in central if entry.language == self._linker.project.code[path]]
        return next((found[0] for found in (around, alike, central) if len(found) == 1), None)

    def _spawned(self, spawn: Spawned, test: LinkedTest) -> Entry | None:
        """The program whose path a helper works out at run time."""
        programs = [entry for entry in self._entries if entry.commands]
        first = spawn.words[0] if spawn.words else ""
        names = words_of(spawn.chain.label) if spawn.chain else frozenset()
        is_runner = bool(names) and names <= knowledge.words("runner")
        return self._nearest(programs, test.at.path) if is_runner and not first.strip(HOLE + "/") else None

    def _runner(self, name: str) -> Entry | None:
        if name not in self._runners:
            named = words_of(name)
            fitting = (entry for entry, own in self._programs if own <= named <= own | knowledge.words("runner"))
            entry = next(fitting, None) if named else None
            self._runners[name] = entry if entry and self._is_support_function(name) else None
        return self._runners[name]

    def _is_support_function(self, name: str) -> bool:
        linker, needle = self._linker, name.encode()
        files = (
            path
            for path in self._support
            if not linker.layout.is_product(path) and needle in linker.project.source(path).data
        )
        nodes = (node for path in files for node in f.walk(*linker.project.facts(path).body))
        return any(isinstance(node, f.Function) and node.name and node.name.id == name for node in nodes)

    def _constant(self, path: str, name: str) -> tuple[Entry, str] | None:
        """The entry whose address a test-side global holds, and the type that the address suggests."""
        if (path, name) not in self._constants:
            index, found = self._linker.index, None
            if not knowledge.suggests("foreign", name) and index.home_of(index.unit(path), name) is not None:
                (meaning,) = self._linker.product.meanings(path, [f.Name(*f.NOWHERE, name)])
                kind = next(filter(None, (address_type(name, text) for text in meaning.texts)), None)
                served = [entry for entry in self._entries if entry.type == kind]
                served = served or [entry for entry in self._entries if entry.type == "http"]
                if kind and not meaning.symbols and (entry := self._nearest(served, path)):
                    found = entry, kind
            self._constants[path, name] = found
        return self._constants[path, name]
