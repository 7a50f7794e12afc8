"""Which files of a module have a word in their text."""

from __future__ import annotations

import re

from auditor.project.files import Project

_WORD = re.compile(rb"[\w\x80-\xff]+")
_SEARCHES_PER_TABLE = 30
"""Listing all the words of some files costs about as much as searching them this often."""


class Mentions:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._searches: dict[tuple[str, ...], int] = {}
        self._tables: dict[tuple[str, ...], dict[bytes, list[str]]] = {}

    def files_with(self, paths: tuple[str, ...], word: str) -> list[str]:
        """The files that hold a word, in order. After many searches of the same files, it builds a table of words."""
        needle = word.encode()
        if len(paths) > _SEARCHES_PER_TABLE and _WORD.fullmatch(needle):
            searches = self._searches[paths] = self._searches.get(paths, 0) + 1
            if searches > _SEARCHES_PER_TABLE:
                return self._table(paths).get(needle, [])
        return [path for path in paths if has_word(self._project.source(path).data, needle)]

    def _table(self, paths: tuple[str, ...]) -> dict[bytes, list[str]]:
        table = self._tables.get(paths)
        if table is None:
            table = self._tables[paths] = {}
            for path in paths:
                for word in set(_WORD.findall(self._project.source(path).data)):
                    table.setdefault(word, []).append(path)
        return table


def likeliest_first(project: Project, paths: list[str], word: str) -> list[str]:
    """The files in which a line opens with one word and then this one go first, as they probably declare it."""
    if len(paths) < 2:
        return paths
    heading = re.compile(rb"\n\w+ (?:\([^()]*\) )?" + re.escape(word.encode()) + rb"\b")
    return sorted(paths, key=lambda path: heading.search(project.source(path).data) is None)


def has_word(data: bytes, word: bytes) -> bool:
    """Whether a text has the word other than inside a longer one."""
    at = data.find(word)
    while at >= 0 and (_WORD.match(data[at - 1 : at]) or _WORD.match(data, at + len(word))):
        at = data.find(word, at + 1)
    return at >= 0
