"""Which command a command line runs."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from auditor.languages.base import HOLE
from auditor.model.surface import Holder, Operation
from auditor.surface.options import key
from auditor.surface.routes import Match

_HELP = ("--help", "-h")
_OPTION = re.compile(r"--?[\w-]+")


def match(operations: Sequence[Operation], arguments: Sequence[str]) -> Match:
    """Options, their values and other arguments may stand before and between the words of a command."""
    candidates = [each for each in operations if each.kind == "command"]
    if all(not each.words for each in candidates):
        return Match(tuple(candidates))
    depth = 0
    possible: list[Operation] = []
    last_value, last_option = -1, -1
    for position, word in enumerate(arguments):
        if position <= last_value:
            continue
        if (count := _values_of(word, candidates[0], depth)) is not None:
            last_value, last_option = position + count, position
            continue
        if word in _HELP or (word == "help" and not position and not _below(candidates, word, 0)):
            return Match()  # The framework answers, and no command runs.
        below = _below(candidates, word, depth)
        if below and position > last_option + 1 and _OPTION.fullmatch(arguments[position - 1]):
            # The word is a command after a flag, or an option's value before another command.
            others = _below(candidates, "".join(arguments[position + 1 : position + 2]), depth)
            if others and others != below and not _below(below, arguments[position + 1], depth + 1):
                return Match((), (*below, *others))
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


def match_below(operations: Sequence[Operation], holder: Holder, arguments: Sequence[str]) -> Match:
    """The same for arguments that are given to one command or group."""
    starts = {each.words[:depth] for each in operations for name, depth in each.holders if name == holder}
    matches = [match(operations, [*(spellings[0] for spellings in words), *arguments]) for words in sorted(starts)]
    return Match((), tuple(operation for each in matches for operation in (*each.certain, *each.possible)))


def _values_of(word: str, command: Operation, depth: int) -> int | None:
    """How many of the next words belong to this one. None unless it is an option that is known to be declared."""
    if not _OPTION.fullmatch(word):
        return None
    counts = dict(pair for declared in command.options[: depth + 1] for pair in declared)
    is_bundle = not word.startswith("--") and all(counts.get(letter) == 0 for letter in word[1:-1])
    return counts.get(key(word), counts.get(word[-1]) if is_bundle else None)


def _below(commands: list[Operation], word: str, depth: int) -> list[Operation]:
    return [each for each in commands if len(each.words) > depth and word in each.words[depth]]


def _may_be(word: str, command: Operation, depth: int) -> bool:
    """Whether a word that is partly computed may be the command's next."""
    pattern = word.replace("[", "[[]").replace(HOLE, "*")
    return any(fnmatchcase(spelling, pattern) for spellings in command.words[depth:][:1] for spelling in spellings)
