"""The project's tests, linked as they would be with a proposal saved."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from auditor.adoption.graph import spot_of
from auditor.adoption.proposal import Spot
from auditor.linker.events import Called, Imported
from auditor.linker.evidence import LinkedTest
from auditor.linker.imports import ImportLedger, LinkedImport, top_level_sites
from auditor.linker.link import LinkedFile, Linker


class Trial:
    """`unlabelled` are the files whose tests are looked at although nothing makes them integration tests."""

    def __init__(self, linker: Linker, unlabelled: Iterable[str] = ()) -> None:
        self.linker = linker
        self.unlabelled = frozenset(unlabelled)
        self._imports: dict[str, list[LinkedImport]] = {}

    @cached_property
    def files(self) -> list[LinkedFile]:
        linker = self.linker
        paths = (path for path in linker.project.code if path in self.unlabelled or linker.may_matter(path))
        return [linker.link_file(path, unit_tests=path in self.unlabelled) for path in paths]

    def tests_of(self, file: LinkedFile) -> list[LinkedTest]:
        return [test for test in file.tests if not test.skipped and (test.reason or file.path in self.unlabelled)]

    @cached_property
    def tests(self) -> list[LinkedTest]:
        return [test for file in self.files for test in self.tests_of(file)]

    @cached_property
    def entered(self) -> set[str]:
        """The names of the entrypoints that some test goes through."""
        return {name for test in self.tests for name in test.entrypoints}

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
