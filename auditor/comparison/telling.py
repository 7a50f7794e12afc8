"""A weakness in words, with as much of its code as shows the edit."""

from __future__ import annotations

import re
from difflib import SequenceMatcher

from auditor.comparison.marks import shared_start
from auditor.comparison.revision import Weakness

_WIDTH = 100
_MOST_WORDS = 2000
# What a formatter adds when it breaks a call over lines.
_PADDING = re.compile(r"(?<=\() |,? (?=\))")


def told(weakness: Weakness) -> str:
    if not weakness.before and not weakness.after:
        return weakness.how
    texts, starts = [weakness.before, weakness.after], (0, 0)
    if max(map(len, texts)) > _WIDTH:
        texts = [_PADDING.sub("", each) for each in texts]
    if all(texts) and max(map(len, texts)) > _WIDTH and min(parting := _parting(*texts)) > _WIDTH // 2:
        starts = parting[0] - _WIDTH // 4, parting[1] - _WIDTH // 4
    before, after = (_clipped(text, start) for text, start in zip(texts, starts, strict=True))
    return f"{weakness.how}: before {before}, after {after}"


def _parting(old: str, new: str) -> tuple[int, int]:
    """Where the old text first loses a word, or else where the two first differ."""
    was, now = old.split(" "), new.split(" ")
    edits = SequenceMatcher(None, was, now, False).get_opcodes() if len(was) + len(now) <= _MOST_WORDS else []
    first, second = next(((a, b) for how, a, _, b, _ in edits if how in ("replace", "delete")), (0, 0))
    starts = [sum(len(word) + 1 for word in words) for words in (was[:first], now[:second])]
    shared = shared_start(old[starts[0] :], new[starts[1] :])
    return starts[0] + shared, starts[1] + shared


def _clipped(text: str, start: int) -> str:
    end = start + _WIDTH
    return f"`{'...' if start else ''}{text[start:end]}{'...' if len(text) > end else ''}`" if text else "nothing"
