"""Reading `.gitignore` files, for a project that git cannot be asked about."""

from __future__ import annotations

from typing import NamedTuple

from auditor.model.globs import Wildcard


class _Rule(NamedTuple):
    """A line of a `.gitignore`. One with no slash in it goes `by_name`, in any folder."""

    wildcard: Wildcard
    ignores: bool
    by_name: bool
    folders_only: bool


class IgnoreFile:
    """The `.gitignore` of the folder with this prefix."""

    def __init__(self, prefix: str, text: str) -> None:
        self._prefix = prefix
        self._rules: list[_Rule] = []
        for line in reversed(text.split("\n")):
            written = (line if line.endswith("\\ ") else line.rstrip()).removeprefix("!")
            pattern = written.removesuffix("/")
            if pattern and not line.startswith("#"):
                wildcard = Wildcard(pattern.removeprefix("/"))
                self._rules.append(_Rule(wildcard, not line.startswith("!"), "/" not in pattern, pattern != written))

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """Whether the path is ignored. None if this file does not say."""
        relative, name = path.removeprefix(self._prefix), path.rpartition("/")[2]
        depth = relative.count("/") + 1
        for wildcard, ignores, by_name, folders_only in self._rules:
            applies = is_folder or not folders_only
            if applies and (wildcard.depths(name) if by_name else depth in wildcard.depths(relative)):
                return ignores
        return None


def is_ignored(nearest_first: tuple[IgnoreFile, ...], path: str, is_folder: bool) -> bool:
    verdicts = (file.verdict(path, is_folder) for file in nearest_first)
    return next((verdict for verdict in verdicts if verdict is not None), False)
