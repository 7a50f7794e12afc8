"""One project as the editor has it, and its engine. Only the server's worker thread calls the engine."""

from __future__ import annotations

import os
from collections.abc import Mapping, Set
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from auditor.engine.pipeline import Engine
from auditor.engine.tree import DiskTree, OverlayTree
from auditor.model.errors import AuditError
from auditor.model.findings import Finding, Place
from auditor.model.report import Report, Request, Summary, Surface
from auditor.model.text import decode, encoding_of

FAILURE = "cannot-audit"
"""The code of the diagnostic that stands for what `audit check` would say with status 2."""


class _EditorTree(OverlayTree):
    """The disk, with the open files as they would be if they were saved."""

    def __init__(self, disk: DiskTree, texts: Mapping[str, str]) -> None:
        self._disk = disk
        super().__init__(self._disk, {path: _saved(path, text) for path, text in texts.items()})

    @cached_property
    def paths(self) -> Set[str]:
        """A file that is on disk and not listed is ignored by git, and opening it must not change that."""
        unsaved = {path for path in self._top.paths if not os.path.lexists(self._disk.root / path)}
        return self._disk.paths | unsaved if unsaved else self._disk.paths


def _saved(path: str, text: str) -> bytes:
    data = text.encode("utf-8", "surrogatepass")
    try:
        return text.removeprefix("\ufeff").encode(encoding_of(data, path))
    except (LookupError, ValueError):
        return data


class OpenProject:
    def __init__(self, root: Path, cache: bool) -> None:
        self.root = root
        self._cache = cache
        self._declaring: set[str] = set()
        self._tree = _EditorTree(DiskTree(root), {})

    @cached_property
    def engine(self) -> Engine:
        # One job, since a process with threads cannot safely fork.
        return Engine(self.root, cache=self._cache, jobs=1, tree=lambda: self._tree)

    def look(self) -> DiskTree:
        """The disk as it is now. This is the part of an audit that needs no text from the editor."""
        disk = DiskTree(self.root, eager=True)
        for path in self.engine.watched:
            disk.digest(path)
        with suppress(AuditError):  # The audit meets it again, and reports it.
            disk.paths  # noqa: B018
        return disk

    def audit(self, disk: DiskTree, paths: tuple[str, ...], texts: Mapping[str, str]) -> Report:
        """The report on some files, with `texts` in place of the disk's. A failure is given as a finding."""
        self._tree = _EditorTree(disk, texts)
        try:
            return self.engine.run(Request(paths=paths, allow_empty=True))
        except AuditError as error:
            return self._failure(error, paths)
        except Exception as error:
            if os.environ.get("AUDIT_DEBUG"):
                raise
            vars(self).pop("engine", None)  # What it remembers may be half written.
            cause = f"internal error ({type(error).__name__}: {error})"
            return self._failure(AuditError(cause, "please report it; `audit check` should show it too"), paths)

    def surface_for(self, path: str) -> Surface:
        """The operations as of the last audit, or none for a file that cannot declare any.

        An editor asks at each change of each file, and reading the product again takes longer than an audit.
        """
        from auditor.surface.frameworks import may_register

        try:
            if path not in self._declaring and not may_register(path, self._tree.read(path)):
                return Surface()
            surface = self.engine.run(Request(paths=(), allow_empty=True, with_surface=True)).surface
        except (AuditError, OSError):  # `audit surface` says why.
            return Surface()
        self._declaring = {each.operation.place.path for each in surface.operations}
        return surface

    def _failure(self, error: AuditError, paths: tuple[str, ...]) -> Report:
        tree = self._tree

        def text_of(path: str) -> str:
            return decode(tree.read(path), path)[0] if tree.digest(path) else ""

        places = [Place(error.path, error.line or 1)] if error.path else [Place(path, 1) for path in paths]
        findings = tuple(Finding(FAILURE, "blocking", place, error.cause, error.remedy) for place in places)
        return Report(str(self.root), findings, Summary(), (), "blocking", text_of)
