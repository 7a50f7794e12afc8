"""Which command a command line runs."""

from __future__ import annotations

from collections.abc import Sequence
from fnmatch import fnmatchcase

from auditor.languages.base import HOLE
from auditor.model.surface import Operation
from auditor.surface.routes import Match

_HELP = ("--help", "-h")


def match(operations: Sequence[Operation], arguments: Sequence[str]) -> Match:
    """Options, their values and other arguments may stand before and between the words of a command."""
    candidates = [each for each in operations if each.kind == "command"]
    if all(not each.words for each in candidates):
        return Match(tuple(candidates))
    depth = 0
    possible: list[Operation] = []
    for position, word in enumerate(arguments):
        if word in _HELP:
            return Match()  # The framework answers, and no command runs.
        below = [each for each in candidates if len(each.words) > depth and word in each.words[depth]]
        if below:
            candidates, depth, possible = below, depth + 1, []
            if all(len(each.words) == depth for each in candidates):
                return Match() if _HELP[0] in arguments[position:] else Match((candidates[0],))
        elif HOLE in word:
            possible += [each for each in candidates if _may_be(word, each, depth)]
    if possible:
        return Match((), tuple(dict.fromkeys(possible)))
    defaults = [each for each in candidates if len(each.words) == depth + each.is_default]
    return Match(tuple(defaults[:1]))


def _may_be(word: str, command: Operation, depth: int) -> bool:
    """Whether a word that is partly computed may be the command's next."""
    pattern = word.replace("[", "[[]").replace(HOLE, "*")
    return any(fnmatchcase(spelling, pattern) for spellings in command.words[depth:][:1] for spelling in spellings)
