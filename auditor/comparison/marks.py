"""The marks by which an edit of one test is known again in another."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from auditor.comparison.inputs import TEXT
from auditor.comparison.revision import Weakness

LOST = "loses an assertion"
LAST = "loses an assertion and now checks only that nothing fails"
REPLACED = "has an assertion replaced"
ESCAPED_SPACE = re.compile(r"\\+[nrt]")

_WORD = re.compile(r"\w+|[<>=!]+|[\[{]")
_LONGEST_WORD = 24
_SERIAL = re.compile(r"\d{4,18}")


def marks(weakness: Weakness, test: str) -> frozenset[str]:
    """Two weaknesses are the same edit if they have a mark in common."""
    if weakness.mocked:
        return frozenset({f"mock {weakness.mocked}"})
    found = {_words_put_in(weakness.before, weakness.after)}
    if weakness.values:
        found |= {f"test {test}", *_ends(*weakness.values)}
    if weakness.topic:
        found.add(f"topic {weakness.topic}")
    kind = LOST if weakness.how in (REPLACED, LAST) else weakness.how
    return frozenset(f"{kind}: {each}" for each in found)


def shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(bool, map(str.__eq__, first, second)))


def _words_put_in(before: str, after: str) -> str:
    """Or else those taken out: the words of the code or, where that stays, those of its texts, new or more frequent.

    Where no word changes, the signs put in.
    """
    code, whole = (
        [_words(text) for text in pair] for pair in ([TEXT.sub("", before), TEXT.sub("", after)], [before, after])
    )
    for was, now in (map(Counter, map(set, code)), map(Counter, map(set, whole)), map(Counter, whole)):
        if was != now:
            return " ".join(sorted(now - was or was - now))
    return "".join(sorted(Counter(after) - Counter(before))) or before


def _words(text: str) -> list[str]:
    return _WORD.findall(ESCAPED_SPACE.sub(" ", text))


def _ends(old: str, new: str) -> set[str]:
    """The first and the last word that change, and the last two that are put in."""
    was, now = _words(old), _words(new)
    start = shared_start(was, now)
    was, now = was[start:], now[start:]
    end = shared_start(was[::-1], now[::-1])
    was, now = was[: len(was) - end], now[: len(now) - end]
    pairs = [("".join(was[:1]), "".join(now[:1])), ("".join(was[-1:]), "".join(now[-1:]))]
    steps = {_step(*pair) for pair in pairs if any(word[:1].isalnum() for word in pair)}
    return steps | {f"to {' '.join(now[-2:])}"} if len(now) > 1 else steps


def _step(old: str, new: str) -> str:
    """Serial numbers, such as ids, shift together. One long word, such as an encoding, may lie within another."""
    if _SERIAL.fullmatch(old) and _SERIAL.fullmatch(new):
        return f"shift {int(new) - int(old)}"
    start = shared_start(old, new) if len(old) > _LONGEST_WORD else 0
    return f"{old[start:][:_LONGEST_WORD]} to {new[start:][:_LONGEST_WORD]}"
