"""The product files for which a runner's mapping of module names loads a test-side file."""

from __future__ import annotations

import re
from collections.abc import Callable
from posixpath import basename

from auditor.languages import SUFFIXES
from auditor.languages.base import FileRole, Files, Resolution, Swap
from auditor.languages.typescript.patterns import placed, search
from auditor.languages.typescript.runners import Runners
from auditor.languages.typescript.runs import Alias, Run

_SPECIFIER = re.compile(r"""\b(?:from|import|require)\s*\(?\s*["']([^"'\n]+)["']""")
_DOUBLE = re.compile(r"(?:^|[/._-])(?:mock|fake|stub|double)s?(?:$|[/._-])|(?:Mock|Fake|Stub)\b")
_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|specs?|e2e|__tests__)/")


class Swaps:
    def __init__(
        self,
        files: Files,
        runners: Runners,
        find: Callable[[str], str | None],
        unmapped: Callable[[str, str], Resolution],
        role: Callable[[str], FileRole],
    ) -> None:
        self._files = files
        self._runners = runners
        self._find = find
        self._unmapped = unmapped
        self._role = role
        self._known: dict[Run, dict[str, Swap]] = {}

    def of(self, path: str) -> list[Swap]:
        """A swap is certain if every run of the test file makes it."""
        runs = self._runners.of(path)
        made = [self._made_by(run) for run in runs]
        return [
            swap._replace(certain=any(runs.values()) and all(file in each for each in made))
            for file, swap in {file: swap for each in made for file, swap in each.items()}.items()
        ]

    def _made_by(self, run: Run) -> dict[str, Swap]:
        if run not in self._known:
            self._known[run] = {swap.path: swap for alias in run.aliases for swap in self._made_by_alias(run, alias)}
        return self._known[run]

    def _is_test_side(self, path: str) -> bool:
        return self._role(path) != "source" or bool(_DOUBLE.search(path) or _TEST_FOLDER.search(path))

    def _made_by_alias(self, run: Run, alias: Alias) -> list[Swap]:
        """The product is read only for an alias that leads to a test-side file, and spells a product file's name."""
        fake = self._find(placed(alias.folder, alias.targets[0])) if alias.targets else None
        if fake is None or not self._is_test_side(fake):
            return []
        words = set(re.findall(r"[\w-]+", re.sub(r"\\(?=-)", "", alias.find.source)))
        code = sorted([path for path in self._files.paths if path.endswith(SUFFIXES["typescript"])])
        named = [path for path in code if _stem(path) in words]
        if all(map(self._is_test_side, named)):
            return []
        swaps = []
        for importer in [path for path in code if not self._is_test_side(path)]:
            for specifier in _SPECIFIER.findall(self._files.text(importer)):
                first = next((each for each in run.aliases if _fits(each, specifier)), None)
                module = self._unmapped(importer, specifier).module if first is alias else None
                if module is not None and module.files and not self._is_test_side(module.files[0]):
                    swaps.append(Swap(module.files[0], run.config, basename(alias.targets[0])))
        return swaps


def _fits(alias: Alias, specifier: str) -> bool:
    found = search(alias.find, specifier)
    return found is not None and bool(found.groups)


def _stem(path: str) -> str:
    """The name by which a file is imported."""
    *folders, name = path.split("/")
    stem = name.partition(".")[0]
    return folders[-1] if stem == "index" and folders else stem
