"""The names that a change takes out of the product."""

from __future__ import annotations

import re
from collections.abc import Set
from functools import cached_property

from auditor.comparison.snapshot import Snapshot
from auditor.model.symbols import Symbol
from auditor.project.idioms import last_name

_NAME = re.compile(r"[^\W\d]\w{3,}")


class Removals:
    def __init__(self, before: Snapshot, after: Snapshot, paths: Set[str]) -> None:
        self._before, self._after = before, after
        self._paths = paths

    def include(self, symbol: Symbol) -> bool:
        had, has = (side.product_spells(last_name(symbol.name), symbol.path) for side in (self._before, self._after))
        return had and not has

    def marks(self, code: str) -> frozenset[str]:
        """One for each such name in some code, so that all which goes with it has a mark in common."""
        names = self._dropped.intersection(_NAME.findall(code))
        return frozenset(f"without {name}" for name in names if not self._after.product_spells(name))

    @cached_property
    def _dropped(self) -> set[str]:
        """The words that a changed file had, and has no more."""
        found: set[str] = set()
        for path in filter(self._before.linker.layout.is_product, self._paths & self._before.project.code.keys()):
            had, has = ({*_NAME.findall(side.shipped_text(path))} for side in (self._before, self._after))
            found |= had - has
        return found
