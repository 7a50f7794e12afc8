"""Which test after a commit is which test before it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from difflib import SequenceMatcher
from functools import partial
from typing import NamedTuple

from auditor.comparison.shapes import literals
from auditor.comparison.snapshot import Written

_MAX_COMPARISONS = 100_000
_ALIKE, _ALIKE_WITH_NAME, _NAMES_ALIKE = 0.8, 0.5, 0.75
_MOSTLY_KEPT = 0.9

# From the surest sign to the least sure. A test that keeps its code is the same test, wherever it is.
_KEYS: tuple[Callable[[Written], Hashable], ...] = (
    lambda test: (test.linked.id, test.own.shape.digest),
    lambda test: (test.linked.id.partition("::")[2], test.own.shape.digest),
    lambda test: (test.linked.name, test.own.shape.digest),
    lambda test: test.linked.id,
    lambda test: (test.own.at.path, test.own.shape.digest),
    lambda test: test.own.shape.digest,
    lambda test: test.linked.id.partition("::")[2],
)
# Groups often share the names of their tests, so these count only after similar code.
_NAME_KEYS: tuple[Callable[[Written], Hashable], ...] = (
    lambda test: (test.own.at.path, test.linked.name),
    lambda test: test.linked.name,
)


_Sign = Callable[[Sequence[Written], Sequence[Written]], list[tuple[Written, Written]]]


class Pairing(NamedTuple):
    pairs: list[tuple[Written, Written]]
    gone: list[Written]
    added: list[Written]


def pair(before: Sequence[Written], after: Sequence[Written]) -> Pairing:
    partners: dict[Written, Written] = {}
    added = dict.fromkeys(after)
    signs: list[_Sign] = [*(partial(_same, key) for key in _KEYS), _alike, *(partial(_same, key) for key in _NAME_KEYS)]
    for sign in signs:
        for old, new in sign([test for test in before if test not in partners], list(added)):
            if old not in partners and new in added:
                partners[old] = new
                del added[new]
    pairs = [(test, partners[test]) for test in before if test in partners]
    return Pairing(pairs, [test for test in before if test not in partners], list(added))


def _same(
    key: Callable[[Written], Hashable], gone: Sequence[Written], added: Sequence[Written]
) -> list[tuple[Written, Written]]:
    waiting: dict[Hashable, list[Written]] = {}
    for test in reversed(added):
        waiting.setdefault(key(test), []).append(test)
    return [(test, options.pop()) for test in gone if (options := waiting.get(key(test)))]


def _alike(gone: Sequence[Written], added: Sequence[Written]) -> list[tuple[Written, Written]]:
    """Tests that may have been renamed and edited at once, the most alike first."""
    if not 0 < len(gone) * len(added) <= _MAX_COMPARISONS:
        return []
    words = {
        test: Counter([*test.own.shape.names, *test.own.shape.members, *literals(test.own.node)])
        for test in (*gone, *added)
    }
    scored = []
    for old in gone:
        for new in added:
            code = likeness(words[old], words[new])
            if code >= _ALIKE_WITH_NAME:
                name = SequenceMatcher(None, old.linked.name, new.linked.name).ratio()
                kept = (words[old] & words[new]).total() / words[old].total()
                if code >= _ALIKE or name >= _NAMES_ALIKE or (kept >= _MOSTLY_KEPT and name >= _ALIKE_WITH_NAME):
                    scored.append((code + name + 2 * kept, old, new))
    return [(old, new) for _, old, new in sorted(scored, key=lambda each: -each[0])]


def likeness(first: Counter[str], second: Counter[str]) -> float:
    """The share of their words that two texts have in common."""
    return 2 * (first & second).total() / max(first.total() + second.total(), 1)
