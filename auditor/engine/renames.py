"""Telling which file a recorded one has become, by its landmarks."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from zlib import crc32

from auditor.engine.baseline import Entry, Landmarks

_LANDMARKS = 5
# How many of the files that share a clue are compared with one new file. This keeps a renamed folder linear.
_COMPARED = 16
_IMPORT = re.compile(r"(?:import|from|use|package|mod)\b")


class Marks:
    """What a file is known by: the names of its tests or, if it has none, checksums of its longest lines."""

    def __init__(self, test_ids: Iterable[str], text_of: Callable[[str], str]) -> None:
        self._test_ids = test_ids
        self.text_of = text_of

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = defaultdict(list)
        for test_id in self._test_ids:
            path, _, name = test_id.partition("::")
            names[path].append(name)
        return names

    def tests(self, path: str) -> list[str]:
        return _longest_first(self._names.get(path, ()))

    def lines(self, path: str) -> list[str]:
        """Comments and imports are left out, since unrelated files share them."""
        lines = (" ".join(line.split()) for line in self.text_of(path).splitlines())
        code = (line for line in lines if line[:1].isidentifier() and not _IMPORT.match(line))
        return [f"{crc32(line.encode('utf-8', 'replace')):08x}" for line in _longest_first(code)]

    def landmarks(self, path: str, old: Landmarks) -> tuple[str, ...]:
        """The old ones stay while the file holds them all, so that adding a test does not change the baseline."""
        tests, lines = self.tests(path), self.lines(path)
        if old and isinstance(old, tuple) and {*tests, *lines}.issuperset(old):
            return old
        return tuple((tests or lines)[:_LANDMARKS])


def _longest_first(texts: Iterable[str]) -> list[str]:
    return sorted(set(texts), key=lambda text: (-len(text), text))


class _File:
    """A file with its entries, or with those that its findings would get."""

    def __init__(self, path: str, entries: Sequence[Entry], marks: Iterable[str]) -> None:
        self.path = path
        self.name = path.rpartition("/")[2]
        self.whole = tuple(sorted(entry[1:] for entry in entries))
        self.faults = frozenset(entry.identity[1:] for entry in entries)
        self.marks = frozenset(marks)


_CLUES: tuple[Callable[[_File], Iterable[Hashable]], ...] = (
    lambda file: [(tuple(file.path.split("/")[-2:]), file.faults)],
    lambda file: [(file.name, file.whole)],
    lambda file: [(file.name, file.faults)],
    lambda file: [file.whole],
    lambda file: sorted(file.marks),
    lambda file: sorted(file.faults),
)
"""What a file may share with its former self, the most telling first."""


def renames(
    gone: Mapping[str, Sequence[Entry]],
    unrecorded: Mapping[str, Sequence[Entry]],
    landmarks: Mapping[str, Landmarks],
    marks: Marks,
) -> dict[str, str]:
    """Pair each recorded file that is gone with at most one new file that has a finding of it and its landmarks."""
    olds = [_File(path, gone[path], _listed(landmarks.get(path))) for path in sorted(gone, reverse=True)]
    news = [_File(path, unrecorded[path], _all_marks(marks, path)) for path in sorted(unrecorded)]
    renamed: dict[str, str] = {}
    for clues_of in _CLUES:
        sharing: dict[Hashable, list[_File]] = defaultdict(list)
        for old in (old for old in olds if old.path not in renamed):
            for clue in clues_of(old):
                sharing[clue].append(old)
        taken = set(renamed.values())
        for new in (new for new in news if new.path not in taken):
            near = [old for clue in clues_of(new) for old in _last_free(sharing[clue], renamed)]
            near.sort(key=lambda old: -len(old.faults & new.faults))
            for old in near:
                if old.faults & new.faults and _is_same(old, new, landmarks.get(old.path), marks):
                    renamed[old.path] = new.path
                    break
    return renamed


def _listed(landmarks: Landmarks) -> tuple[str, ...]:
    return (landmarks,) if isinstance(landmarks, str) else landmarks or ()


def _all_marks(marks: Marks, path: str) -> Iterator[str]:
    for name in marks.tests(path):
        yield name
        yield re.split(r"::| > |[./]", name)[-1]  # As version 1 has it, without the class or group.
    yield from marks.lines(path)


def _last_free(files: list[_File], renamed: Mapping[str, str]) -> list[_File]:
    """The last few that are not yet paired. The paired ones among them are taken off the list."""
    free: list[_File] = []
    while files and len(free) < _COMPARED:
        if (file := files.pop()).path not in renamed:
            free.append(file)
    files += reversed(free)
    return free


def _is_same(old: _File, new: _File, landmarks: Landmarks, marks: Marks) -> bool:
    if isinstance(landmarks, tuple):
        return 2 * len(old.marks & new.marks) > len(old.marks) if landmarks else old.name == new.name
    # Version 1 asks for less: a finding on a test of the same name, or its one landmark, if any, in the text.
    if landmarks is None or any(subject in new.marks for _, subject, _ in old.faults & new.faults):
        return True
    return any(
        not re.match(r"\w", before[-1:]) and not re.match(r"\w", after[:1])
        for before, after in pairwise(marks.text_of(new.path).split(landmarks))
    )
