"""An edit as changed lines with their surroundings, so that it still applies after the file has moved on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from auditor.model.errors import AuditError

_CONTEXT = 3
REPLANT = "run `audit mutate` again"


class Hunk(NamedTuple):
    """`old` lines, from `line` on, become `new`. Lines keep their endings. A new file has only `new`."""

    path: str
    line: int
    old: tuple[str, ...]
    new: tuple[str, ...]
    above: tuple[str, ...] = ()
    below: tuple[str, ...] = ()


def lines_of(data: bytes) -> list[str]:
    # As bytes, since `str.splitlines` also breaks at form feeds and other characters that end no line of code.
    return [line.decode() for line in data.splitlines(keepends=True)]


def hunks_between(path: str, old: Sequence[str], new: Sequence[str]) -> Iterator[Hunk]:
    """The fewest lines that turn one text into the other."""
    # The common ends are cut off first, as the comparison is quadratic.
    shorter = min(len(old), len(new))
    head = next((at for at in range(shorter) if old[at] != new[at]), shorter)
    tail = next((at for at in range(shorter - head) if old[-at - 1] != new[-at - 1]), shorter - head)
    middle = new[head : len(new) - tail]
    for tag, start, end, first, last in SequenceMatcher(None, old[head : len(old) - tail], middle).get_opcodes():
        if tag != "equal":
            start, end = start + head, end + head
            around = tuple(old[max(start - _CONTEXT, 0) : start]), tuple(old[end : end + _CONTEXT])
            yield Hunk(path, start + 1, tuple(old[start:end]), tuple(middle[first:last]), *around)


def size(hunks: Iterable[Hunk]) -> int:
    return sum(len(line) for hunk in hunks for line in (*hunk.old, *hunk.new))


def moved(line: int, hunks: Iterable[Hunk]) -> int:
    """Where a line of the old text stands in the new."""
    return line + sum(len(hunk.new) - len(hunk.old) for hunk in hunks if hunk.line + len(hunk.old) <= line)


def anchored(hunks: Iterable[Hunk], lines: Sequence[str]) -> list[Hunk]:
    """One file's hunks, each at the line where it fits now. As with `patch`, less context is asked for in turn."""
    bare = [line.rstrip("\r\n") for line in lines]
    placed: list[Hunk] = []
    shift = floor = 0
    for hunk in hunks:
        line = _fit(hunk, bare, hunk.line + shift, floor)
        placed.append(hunk._replace(line=line))
        shift, floor = line - hunk.line, line - 1 + len(hunk.old)
    return placed


def _fit(hunk: Hunk, bare: list[str], near: int, floor: int) -> int:
    if not (hunk.above or hunk.old or hunk.below):
        if bare:
            raise AuditError("exists, and the edit would create it", REPLANT, hunk.path)
        return 1
    amounts = [(up, down) for up in range(len(hunk.above) + 1) for down in range(len(hunk.below) + 1)]
    for up, down in sorted(amounts, key=sum, reverse=True):
        wanted = [line.rstrip("\r\n") for line in (*hunk.above[len(hunk.above) - up :], *hunk.old, *hunk.below[:down])]
        is_whole = (up, down) == (len(hunk.above), len(hunk.below))
        if is_whole or any(char.isalnum() for line in wanted for char in line):
            starts = (at for at in range(max(floor - up, 0), len(bare)) if bare[at] == wanted[0])
            fits = [at + up + 1 for at in starts if bare[at : at + len(wanted)] == wanted]
            if fits:
                return min(fits, key=lambda line: abs(line - near))
    raise AuditError("has changed so much that the edit no longer applies", REPLANT, hunk.path, hunk.line)


def applied(hunks: Sequence[Hunk], lines: Sequence[str]) -> list[str]:
    result = list(lines)
    for hunk in reversed(hunks):
        result[hunk.line - 1 : hunk.line - 1 + len(hunk.old)] = hunk.new
    return result
