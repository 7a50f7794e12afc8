"""The project's tests, linked as they would be with a proposal saved.

Linking is nearly all that `audit init` costs, so a changed proposal links again only the files that it can affect.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Set
from dataclasses import replace
from functools import cached_property
from posixpath import dirname

from auditor.adoption.graph import spot_of
from auditor.adoption.proposal import Entry, Spot
from auditor.linker import Linker
from auditor.model.linked import LinkedFile, LinkedTest
from auditor.model.timeline import Called, Entered

Progress = Callable[[int, int], None]


class Trial:
    """`unlabelled` are the files whose tests are looked at although nothing makes them integration tests.

    With a `stride` above 1, it takes only one file in so many. `kept` are files that need not be linked.
    """

    def __init__(
        self,
        linker: Linker,
        unlabelled: Iterable[str] = (),
        progress: Progress | None = None,
        stride: int = 1,
        kept: Iterable[LinkedFile] = (),
    ) -> None:
        self.linker = linker
        self.unlabelled = frozenset(unlabelled)
        self._progress = progress
        self._stride = stride
        self._kept = {file.path: file for file in kept}

    @cached_property
    def paths(self) -> list[str]:
        linker = self.linker
        paths = [path for path in linker.project.code if path in self.unlabelled or linker.may_matter(path)]
        return paths[:: self._stride]

    @cached_property
    def files(self) -> list[LinkedFile]:
        missing = [path for path in self.paths if path not in self._kept]
        for done, path in enumerate(missing, 1):
            self._kept[path] = self._link_unlabelled(path) if path in self.unlabelled else self.linker.link_file(path)
            if self._progress:
                self._progress(done, len(missing))
        return [self._kept[path] for path in self.paths]

    def _link_unlabelled(self, path: str) -> LinkedFile:
        """Its imports count as they would in a file of integration tests, and its tests keep their own `reason`."""
        linker = self.linker
        with linker.layout.supposing_integration(path):
            file = linker.link_file(path)
        reasons = {test.id: test.reason for test in linker.tests_of(path)} if linker.may_matter(path) else {}
        return file._replace(tests=[replace(test, reason=reasons.get(test.id, "")) for test in file.tests])

    def sampled(self, stride: int) -> Trial:
        """The same proposal on one file in `stride`."""
        return Trial(self.linker, self.unlabelled, self._progress, stride, self._kept.values())

    def revised(self, linker: Linker, is_affected: Callable[[LinkedTest], bool]) -> Trial:
        """The trial of a changed proposal. Only files with an affected test are linked again."""
        kept = (file for file in self.files if not any(map(is_affected, self.tests_of(file))))
        return Trial(linker, self.unlabelled, self._progress, self._stride, kept)

    def widened(self, linker: Linker) -> Trial:
        """The trial of a proposal that only adds ways in."""
        return self.revised(linker, lambda test: test.verdict != "through")

    def without(self, linker: Linker, dropped: Set[str]) -> Trial:
        """The trial of a proposal that has lost some entrypoints."""
        covering = self.linker.boundaries.covering

        def is_affected(test: LinkedTest) -> bool:
            left = test.passage.entries.keys() - dropped
            scopes = ({entry.name for entry in covering(call.symbol.path)} for call in test.passage.scoped_calls)
            relied_on = (
                scope <= dropped or not scope.isdisjoint(test.passage.entries) for scope in scopes if not scope & left
            )
            return bool(test.passage.entries and not left) or any(relied_on)

        def narrowed(test: LinkedTest) -> LinkedTest:
            entries = {name: step for name, step in test.passage.entries.items() if name not in dropped}
            return replace(test, passage=test.passage._replace(entries=entries))

        unaffected = (file for file in self.files if not any(map(is_affected, self.tests_of(file))))
        kept = (file._replace(tests=list(map(narrowed, file.tests))) for file in unaffected)
        return Trial(linker, self.unlabelled, self._progress, self._stride, kept)

    def settled(self, linker: Linker) -> Trial:
        """The trial of the integration tests alone, once the config says which those are."""
        kept = []
        for file in self.files:
            reason = linker.layout.path_reason(file.path)
            if bool(reason) == (file.path in self.unlabelled or bool(self.linker.layout.path_reason(file.path))):
                kept.append(file._replace(tests=[replace(test, reason=test.reason or reason) for test in file.tests]))
        return Trial(linker, (), self._progress, kept=kept)

    def tests_of(self, file: LinkedFile) -> list[LinkedTest]:
        return [test for test in file.tests if not test.skipped and (test.reason or file.path in self.unlabelled)]

    @cached_property
    def tests(self) -> list[LinkedTest]:
        return [test for file in self.files for test in self.tests_of(file)]

    def enters(self, entry: Entry, is_alone: bool) -> bool:
        """Whether a test goes through this entry in particular. `is_alone`: no other is of its type.

        A framework's client counts for every application, and an example re-exports or delegates to the product.
        """
        for test in (test for test in self.tests if entry.name in test.passage.entries):
            event, is_near = test.passage.entries[entry.name], test.at.path.startswith(entry.folder + "/")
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

    @cached_property
    def used(self) -> set[Spot]:
        """The product definitions that tests call or import."""
        brought = (each for file in self.files for linked in file.imports for each in linked.brings)
        called = (call.symbol for test in self.tests for call in test.timeline.reached(Called))
        return set(map(spot_of, (*called, *(each.symbol for each in brought if each.used_as_value))))
