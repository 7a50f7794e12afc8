"""What runs when a test binary starts. A folder's packages `p` and `p_test` make one binary."""

from __future__ import annotations

import re
from functools import cache
from posixpath import dirname
from typing import NamedTuple

from auditor.languages.base import Hook
from auditor.languages.go.constraints import implies, may_hold
from auditor.languages.go.layout import GoLayout, is_test

# These only spare the parse of files that run nothing at start-up.
_STARTS = re.compile(r"^[ \t]*func\s+(?:init|TestMain)\s*\(|^var\s*\(|^var\s[^\n]*=[^\n]*(?:\(|[{,]\s*$)", re.MULTILINE)
_HOOK = re.compile(r"^[ \t]*func\s+(init|TestMain)\s*\(", re.MULTILINE)
_SPECS = re.compile(r"^var\s+_\s*=[\w. ]*Describe\(", re.MULTILINE)  # They concern only their own file.
_IMPORTS = re.compile(r"^import\s*(\([^)]*\)|[^\n]*)", re.MULTILINE)
_QUOTED = re.compile(r'["`]([^"`\s]+)["`]')
_COMMENT = re.compile(r"//.*")
_SUPPORT_NAME = re.compile(r"test|mock|fake|stub|harness|fixture|helper|support|e2e|integration|acceptance|functional")


class StartUp(NamedTuple):
    """The files that run code at start-up, last first: a package's `own`, and `others`. Some builds lack `doubtful`."""

    own: list[str]
    others: list[str]
    doubtful: list[str]
    hooks: list[Hook]


class Binaries:
    def __init__(self, layout: GoLayout) -> None:
        self._layout = layout
        self._locate = cache(layout.locate)
        self._start_ups: dict[tuple[str, str, str], StartUp] = {}
        self._test_files: dict[str, tuple[str, ...]] = {}
        self._imported: dict[str, list[str]] = {}

    def start_up(self, path: str) -> StartUp:
        """What runs before the tests of a file, which may itself be among it."""
        if not is_test(path):
            return StartUp([], [], [], [])
        folder, package = dirname(path), self._layout.header(path).package
        key = folder, package, self._layout.constraint(path)
        if key not in self._start_ups:
            files = self._find(folder, key[2])
            own, text = set(self._layout.packages(folder).get(package, ())), self._layout.files.text
            self._start_ups[key] = StartUp(
                [file for file in files if file in own and _STARTS.search(_SPECS.sub("", text(file)))],
                [file for file in files if file not in own],
                [file for file, certain in files.items() if not certain],
                self._hooks(list(reversed(files))),
            )
        return self._start_ups[key]

    def test_files(self, folder: str) -> tuple[str, ...]:
        if folder not in self._test_files:
            self._test_files[folder] = tuple(filter(is_test, self._layout.folders[folder]))
        return self._test_files[folder]

    def _hooks(self, files: list[str]) -> list[Hook]:
        declared = {file: _HOOK.findall(self._layout.files.text(file)) for file in files}
        return [
            *(Hook(file, ("init",)) for file, names in declared.items() if "init" in names),
            *(Hook(file, ("TestMain",)) for file, names in declared.items() if "TestMain" in names and is_test(file)),
        ]

    def _find(self, folder: str, constraint: str) -> dict[str, bool]:
        """Each with whether every build has it."""
        text = self._layout.files.text
        tests = self._built(folder, constraint, tests=True)
        certain = self._support(folder, [file for file in tests if tests[file]], constraint, surely=True)
        possible = self._support(folder, list(tests), constraint, surely=False)
        found = {file: tests[file] for file in reversed(tests) if _STARTS.search(text(file))}
        return found | {file: file in certain for file in possible if _HOOK.search(text(file))}

    def _built(self, folder: str, constraint: str, tests: bool) -> dict[str, bool]:
        """A folder's test files or its others, where they may be built under a constraint, and whether they must."""
        files = (file for files in self._layout.packages(folder).values() for file in files if is_test(file) == tests)
        asked = {file: self._layout.constraint(file) for file in files}
        return {file: implies(constraint, own) for file, own in asked.items() if may_hold(constraint, own)}

    def _support(self, home: str, tests: list[str], constraint: str, surely: bool) -> list[str]:
        """The files of the test support that some files import, directly or not, outermost first."""
        seen = {home}
        found = list(tests)
        for file in found:
            for folder in self._imports(file):
                if folder not in seen:
                    seen.add(folder)
                    built = self._built(folder, constraint, tests=False) if self._may_be_support(folder) else {}
                    found += [each for each, always in built.items() if always or not surely]
        return found[len(tests) :]

    def _may_be_support(self, folder: str) -> bool:
        files = (file for file in self._layout.folders[folder] if not is_test(file))
        return bool(_SUPPORT_NAME.search(folder)) or any("testing" in self._specifiers(file) for file in files)

    def _specifiers(self, path: str) -> list[str]:
        if path not in self._imported:
            text = _COMMENT.sub("", self._layout.files.text(path))
            self._imported[path] = _QUOTED.findall(" ".join(_IMPORTS.findall(text)))
        return self._imported[path]

    def _imports(self, path: str) -> list[str]:
        """The folders of the project's packages that a file imports."""
        places = (self._locate(dirname(path), specifier) for specifier in self._specifiers(path))
        return [place.folder for place in places if place.folder is not None]
