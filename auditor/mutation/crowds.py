"""Many mutants in one text, so that a large test file is audited a few times and not once for each."""

from __future__ import annotations

from collections.abc import Sequence

from auditor.mutation import edits
from auditor.mutation.edits import Hunk


def clash(ours: Sequence[Hunk], theirs: Sequence[Hunk]) -> bool:
    """Whether one edit changes lines that the other changes, or adds lines among."""
    return any(
        one.path == other.path and one.line < other.line + len(other.old) and other.line < one.line + len(one.old)
        for one in ours
        for other in theirs
    )


def merged(each: Sequence[Sequence[Hunk]], lines: Sequence[str]) -> tuple[list[str], list[list[int]]]:
    """A file with several edits that do not clash, and for each the new number of every line that it alone gives.

    The number is 0 for a line that another edit takes out.
    """
    named = [
        [hunk._replace(new=tuple(f"{edit} {hunk.line} {at}" for at in range(len(hunk.new)))) for hunk in hunks]
        for edit, hunks in enumerate(each)
    ]
    names = [str(at) for at in range(len(lines))]
    numbers = {name: number for number, name in enumerate(_applied(named, names), 1)}
    return _applied(each, lines), [[numbers.get(name, 0) for name in edits.applied(own, names)] for own in named]


def _applied(each: Sequence[Sequence[Hunk]], lines: Sequence[str]) -> list[str]:
    hunks = sorted((hunk for hunks in each for hunk in hunks), key=lambda hunk: (hunk.line, len(hunk.old)))
    return edits.applied(hunks, lines)
