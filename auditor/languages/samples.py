"""Tells a sample that a runner must ignore from a suite that is only kept out of the default run."""

from __future__ import annotations

import re
from collections.abc import Callable

from auditor.languages.base import Files

_SUITE_FOLDER = re.compile(
    r".*(?<![a-z])(?:integration|e2e|acceptance|functional|blackbox)(?![a-z])[^/]*/", re.IGNORECASE
)


def suite_folder(path: str) -> str:
    """The innermost folder of a path that is named like a suite, with a final slash. Empty if there is none."""
    found = _SUITE_FOLDER.match(path)
    return found[0] if found else ""


class Samples:
    """People run a suite by its folder's name, and the runner then still ignores what it is told to inside it."""

    def __init__(self, files: Files, is_test: Callable[[str], bool], is_ignored: Callable[[str], bool]) -> None:
        self._files = files
        self._is_test = is_test
        self._is_ignored = is_ignored
        self._running: dict[str, bool] = {}

    def holds(self, path: str) -> bool:
        """Whether the file is ignored although other tests of its suite run."""
        suite = suite_folder(path)
        if not suite or not self._is_ignored(path):
            return False
        if suite not in self._running:
            inside = sorted(each for each in self._files.paths if each.startswith(suite))
            self._running[suite] = any(self._is_test(each) and not self._is_ignored(each) for each in inside)
        return self._running[suite]
