"""Removing a suppression that suppresses nothing, and nothing else of its comment."""

from __future__ import annotations

import re

from auditor.languages.adopting import Splice
from auditor.model.findings import Place
from auditor.model.text import Source

_OPENER = re.compile(r"(?P<gap>[ \t]*)(?P<opener>#+|//+!?|/\*+|<!--)?[ \t]*\Z")
_CLOSERS = {"/*": "*/", "<!": "-->"}
# What may follow a reason: the comment's end, another directive, or another tool's comment.
_AFTER_REASON = re.compile(r"\*+/|-->|(?:(?:#|//)[ \t]*)?(?<![\w`\"'-])audit: {0,3}ignore|(?<=[ \t])(?:#|//)(?= )|\Z")


def directive_splices(source: Source, place: Place) -> list[Splice]:
    starts = source.starts
    if not 0 < place.line <= len(starts):
        return []
    start, end = starts[place.line - 1], starts[place.line] if place.line < len(starts) else len(source.data)
    line = source.text(start, end).rstrip("\r\n")
    before = _OPENER.search(line, 0, place.column - 1)
    after = _AFTER_REASON.search(line, place.end_column - 1)
    if before is None or after is None or not line.startswith("audit:", place.column - 1):
        return []
    first, last = _extent(line, before, after)
    if not (line[:first] + line[last:]).strip(" \t" if before["opener"] else " \t*"):
        return [Splice(start, end, "")]
    return [Splice(start + len(line[:first].encode()), start + len(line[:last].encode()), "")]


def _extent(line: str, before: re.Match[str], after: re.Match[str]) -> tuple[int, int]:
    """The columns to remove: with the comment's marks only if nothing else is left between them."""
    opener, follows = before["opener"] or "", after[0]
    closer = _CLOSERS.get(opener[:2])
    if closer and follows.endswith(closer):
        is_braced = line[: before.start()].endswith("{") and line.startswith("}", after.end())
        is_alone = is_braced and line.strip() == line[before.start() - 1 : after.end() + 1]
        if is_alone:
            return 0, len(line)
        if line[: before.start()].strip():
            # A comment between two words may be all that keeps them apart.
            is_glued = line[after.end() : after.end() + 1].isalnum()
            return (before.start("opener") if is_glued else before.start()), after.end()
        return before.start("opener"), len(line) - len(line[after.end() :].lstrip())
    if not follows and not closer:
        return before.start(), len(line)
    if opener and not closer and follows.startswith(opener[0]):
        return before.start("opener"), after.start()
    return before.end(), after.start()
