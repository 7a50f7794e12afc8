"""The tests that `audit init` has looked at. A large suite is sampled, since the audit itself follows it whole."""

from __future__ import annotations

import re
from posixpath import basename, dirname

from auditor.linker import Linker
from auditor.model.linked import LinkedFile, LinkedImport, LinkedTest
from auditor.project.layout import unit_folder

_SMALL_SUITE_BYTES = 40_000
_SHARE_SAMPLED = 0.1
_LOOSE_END_BYTES = 400_000
_HEAD_BYTES = 2_000


class Seen:
    """Its linker takes every folder as `mixed`, so each test is followed, and has a `reason` if it would be judged."""

    def __init__(self, linker: Linker) -> None:
        self.linker = linker
        self.files: dict[str, LinkedFile] = {}
        layout, project = linker.layout, linker.project
        paths = (path for path in project.code if layout.may_hold_tests(path) and not layout.is_unit(path))
        self._sizes = {
            path: len(project.source(path).data) for path in paths if layout.path_reason(path) or not unit_folder(path)
        }
        self._budget = max(_SMALL_SUITE_BYTES, sum(self._sizes.values()) * _SHARE_SAMPLED)

    @property
    def judged(self) -> list[LinkedTest]:
        return [test for file in self.files.values() for test in file.tests if test.reason and not test.skipped]

    @property
    def tests(self) -> list[LinkedTest]:
        return [*self.judged, *(test for file in self.files.values() for test in file.unjudged)]

    @property
    def imports(self) -> list[LinkedImport]:
        return [statement for file in self.files.values() for statement in file.imports]

    def look_again(self, linker: Linker) -> None:
        """Follow the same tests under another proposal."""
        self.linker = linker
        self.files = {path: linker.link_file(path) for path in self.files}

    def look_at_sample(self) -> None:
        """All of a small suite. Else files from each folder, which between them name the most product modules."""
        layout, project = self.linker.layout, self.linker.project
        if sum(self._sizes.values()) <= self._budget:
            self._look_at({path: {path} for path in self._sizes}, self._budget)
            return
        product = list(layout.product_files())
        modules = {basename(path).partition(".")[0] for path in product} | {basename(dirname(p)) for p in product}
        heads = {path: project.source(path).data[:_HEAD_BYTES].decode(errors="replace") for path in self._sizes}
        self._look_at(
            {
                path: modules.intersection(re.findall(r"[\w-]+", head)) | {f"{dirname(path)}/{layout.role(path)}"}
                for path, head in heads.items()
            },
            self._budget,
        )

    def look_at(self, showing: dict[str, set[str]]) -> None:
        """Files that the audit has pointed to. Each one left out may be a needless finding, so more are followed."""
        self._look_at(showing, max(self._budget, _LOOSE_END_BYTES))

    def _look_at(self, showing: dict[str, set[str]], budget: float) -> None:
        """Follow the fewest bytes of these files that show all that they do, within the budget."""
        layout, shown, spent = self.linker.layout, set[str](), 0

        def promise(path: str) -> tuple[bool, bool, int, str]:
            return not layout.path_reason(path), not layout.in_test_folder(path), self._sizes[path], path

        for path in sorted(showing.keys() & self._sizes.keys() - self.files.keys(), key=promise):
            if spent < budget and not showing[path] <= shown:
                self.files[path] = self.linker.link_file(path)
                shown |= showing[path]
                spent += self._sizes[path]
