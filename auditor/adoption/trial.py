"""The project's tests, linked as they would be with a proposal saved."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from posixpath import dirname

from auditor.adoption.graph import spot_of
from auditor.adoption.proposal import Entry, Spot
from auditor.linker.events import Called, Entered, Imported
from auditor.linker.evidence import LinkedTest
from auditor.linker.imports import ImportLedger, LinkedImport, top_level_sites
from auditor.linker.link import LinkedFile, Linker

Progress = Callable[[int, int], None]


class Trial:
    """`unlabelled` are the files whose tests are looked at although nothing makes them integration tests."""

    def __init__(self, linker: Linker, unlabelled: Iterable[str] = (), progress: Progress | None = None) -> None:
        self._progress = progress
        self._kept: dict[str, LinkedFile] = {}
        self.linker = linker
        self.unlabelled = frozenset(unlabelled)
        self._imports: dict[str, list[LinkedImport]] = {}

    @cached_property
    def files(self) -> list[LinkedFile]:
        linker = self.linker
        paths = [path for path in linker.project.code if path in self.unlabelled or linker.may_matter(path)]
        files = []
        for path in paths:
            files.append(self._kept.get(path) or linker.link_file(path, unit_tests=path in self.unlabelled))
            if self._progress:
                self._progress(len(files), len(paths))
        return files

    def widened(self, linker: Linker) -> Trial:
        """The trial of a proposal that only adds ways in. Files whose tests all go through are not linked again."""
        wider = Trial(linker, self.unlabelled, self._progress)
        for file in self.files:
            if all(test.verdict == "through" for test in self.tests_of(file)):
                wider._kept[file.path] = file
                wider._imports[file.path] = self.imports_of(file)
        return wider

    def without_unlabelled(self) -> Trial:
        """The same trial, kept to the integration tests."""
        narrower = Trial(self.linker, progress=self._progress)
        narrower.files = [file for file in self.files if any(test.reason for test in file.tests)]
        return narrower

    def tests_of(self, file: LinkedFile) -> list[LinkedTest]:
        return [test for test in file.tests if not test.skipped and (test.reason or file.path in self.unlabelled)]

    @cached_property
    def tests(self) -> list[LinkedTest]:
        return [test for file in self.files for test in self.tests_of(file)]

    def enters(self, entry: Entry, is_alone: bool) -> bool:
        """Whether a test goes through this entry in particular. `is_alone`: no other is of its type.

        A framework's client counts for every application, and an example re-exports or delegates to the product.
        """
        for test in (test for test in self.tests if entry.name in test.entries):
            event, is_near = test.entries[entry.name], test.at.path.startswith(entry.folder + "/")
            symbol = event.tag.symbol if isinstance(event, Entered) else None
            if entry.type == "library":
                is_particular = is_near or not entry.folder
            elif symbol is not None:
                is_particular = any(dirname(spot.path) == dirname(symbol.path) for spot in entry.starts)
            else:
                is_particular = is_near or is_alone or bool(entry.via or entry.commands)
            if is_particular:
                return True
        return False

    def depends_on(self, names: set[str]) -> bool:
        """Whether a verdict could differ without these entrypoints. Linking again is the costly part."""
        covering = self.linker.machine.boundaries.covering
        scopes = (
            {entry.name for entry in covering(call.symbol.path)} for test in self.tests for call in test.scoped_calls
        )
        return any(names & test.entries.keys() for test in self.tests) or any(scope <= names for scope in scopes)

    def imports_of(self, file: LinkedFile) -> list[LinkedImport]:
        """The imports that count, or that would if the file's tests were integration tests."""
        if file.path not in self.unlabelled:
            return file.imports
        if file.path not in self._imports:
            ledger = ImportLedger(self.linker.machine)
            if not self.linker.layout.is_product(file.path):
                ledger.count(top_level_sites(self.linker.machine, file.path))
            for test in self.tests_of(file):
                ledger.record(test.reached(Imported), test.id)
            self._imports[file.path] = ledger.linked()
        return self._imports[file.path]

    @cached_property
    def used(self) -> set[Spot]:
        """The product definitions that tests call or import."""
        brought = (each for file in self.files for linked in self.imports_of(file) for each in linked.brings)
        called = (call.symbol for test in self.tests for call in test.reached(Called))
        return set(map(spot_of, (*called, *(each.symbol for each in brought if each.used_as_value))))
