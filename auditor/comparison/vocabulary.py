"""The names and words that a change brings or takes away, by which the edits that it causes are known."""

from __future__ import annotations

import re
from collections.abc import Iterable, Set
from functools import cached_property

from auditor.comparison.inputs import TEXT
from auditor.comparison.marks import ESCAPED_SPACE
from auditor.comparison.revision import Weakness
from auditor.comparison.snapshot import Snapshot
from auditor.model.symbols import Symbol
from auditor.project.idioms import last_name

_NAME = re.compile(r"[^\W\d]\w{3,}")
_WORD = re.compile(r"[A-Z]{3,}(?![a-z])|[A-Z]?[a-z]{3,}|[A-Z][a-z]{2}")
_COMPOUND = re.compile(r"[a-z]+(?:-[a-z]+)+")


class Vocabulary:
    def __init__(self, before: Snapshot, after: Snapshot, paths: Set[str]) -> None:
        self._before, self._after = before, after
        self._paths = paths
        self._of_files: dict[str, tuple[set[str], set[str]]] = {}

    def gives_up(self, symbol: Symbol) -> bool:
        had, has = (side.product_spells(last_name(symbol.name), symbol.path) for side in (self._before, self._after))
        return had and not has

    def of_deletion(self, title: str, code: str) -> frozenset[str]:
        """The marks that a deleted test shares with all that goes with the same part of the product."""
        return self._names_given_up(code) | {f"without {word}" for word in _words([title]) & self._dropped_words}

    def of_edit(self, weakness: Weakness, path: str) -> frozenset[str]:
        """A word marks an edit if it is new to the test's file or to the changed product, or gone from either.

        Edits that put different words in the place of the same one are alike only if the product gives that up.
        """
        names = frozenset() if weakness.after else self._names_given_up(weakness.before)
        texts = (" ".join(TEXT.findall(each)) for each in (weakness.before, weakness.after))
        was, now = (_words([each]) for each in weakness.values or texts)
        if weakness.is_looser or was == now:
            return names
        had, has = self._of_file(path)
        gained = (word for word in now - was if word not in had or word in self._new_words)
        lost = (word for word in was - now if (now <= was and word not in has) or word in self._dropped_words)
        return names.union((f"with {word}" for word in gained), (f"without {word}" for word in lost))

    def _names_given_up(self, code: str) -> frozenset[str]:
        names = self._dropped_names.intersection(_NAME.findall(code))
        return frozenset(f"without {name}" for name in names if not self._after.product_spells(name))

    def _of_file(self, path: str) -> tuple[set[str], set[str]]:
        if path not in self._of_files:
            had, has = (_words([_text(side, path)]) for side in (self._before, self._after))
            self._of_files[path] = had, has
        return self._of_files[path]

    @cached_property
    def _product(self) -> list[tuple[str, str]]:
        """The text of each changed file, before and after."""
        sides = (self._before, self._after)
        paths = (p for p in self._paths if any(p in s.project.code and s.linker.layout.is_product(p) for s in sides))
        return [(self._before.shipped_text(path), self._after.shipped_text(path)) for path in paths]

    @cached_property
    def _dropped_names(self) -> set[str]:
        return {name for had, has in self._product for name in {*_NAME.findall(had)} - {*_NAME.findall(has)}}

    @cached_property
    def _dropped_words(self) -> set[str]:
        return _words(had for had, _ in self._product) - _words(has for _, has in self._product)

    @cached_property
    def _new_words(self) -> set[str]:
        return _words(has for _, has in self._product) - _words(had for had, _ in self._product)


def _text(snapshot: Snapshot, path: str) -> str:
    return snapshot.project.source(path).data.decode(errors="replace") if path in snapshot.project.code else ""


def _words(texts: Iterable[str]) -> set[str]:
    """In lower case, with names taken apart. A compound, such as an option's name, also counts whole."""
    text = ESCAPED_SPACE.sub(" ", " ".join(texts))
    return {*map(str.lower, _WORD.findall(text)), *_COMPOUND.findall(text)}
