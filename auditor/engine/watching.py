"""A tree that notes what is read from it, so that results can be kept with what they depended on."""

from __future__ import annotations

from collections.abc import Set

from auditor.engine.memory import UNSETTLED
from auditor.model.tree import Tree


class WatchedTree:
    def __init__(self, base: Tree) -> None:
        self.base = base
        self.digests: dict[str, str] = {}
        self.was_listed = False

    @property
    def paths(self) -> Set[str]:
        self.was_listed = True
        return self.base.paths

    def read(self, path: str) -> bytes:
        try:
            return self.base.read(path)
        finally:
            self.digest(path)

    def digest(self, path: str) -> str:
        digest = self.base.digest(path)
        if self.digests.setdefault(path, digest) != digest:
            self.digests[path] = UNSETTLED
        return digest
