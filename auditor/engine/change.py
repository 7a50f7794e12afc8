"""What differs from a revision: the changed paths, and the overlays that turn the work tree back into it."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Mapping, Set
from functools import cached_property
from pathlib import Path, PurePosixPath
from subprocess import Popen
from typing import NamedTuple

from auditor.engine.foreign import without_foreign
from auditor.engine.git import (
    differing,
    is_stray_gitlink,
    merge_base,
    read_blobs,
    records,
    start_diff,
    start_git,
    untracked,
)
from auditor.engine.tree import OverlayTree
from auditor.model.errors import AuditError
from auditor.model.tree import Tree

_LACKING = "this clone lacks the file's old text", "clone again without `--filter`"
_LINK, _SUBMODULE = "120000", "160000"


class Change:
    """Committed, uncommitted, untracked and deleted files all count, in submodules too."""

    def __init__(self, root: Path, revision: str, *, eager: bool = False) -> None:
        """One that will surely be `undone` is `eager`, and starts git on that too."""
        self._root = root
        self.base = merge_base(root, revision)
        self._diff = start_diff(root, self.base)
        self._listing = _start_listing(root, self.base) if eager else None

    @cached_property
    def edited(self) -> list[str]:
        """The tracked paths. Git has been working on them while the caller did something else."""
        return records(self._diff, "diff")

    @cached_property
    def paths(self) -> list[str]:
        return sorted({*self.edited, *untracked(self._root)})

    def undone(self, now: Tree) -> BaseTree:
        """The work tree with the files of the merge base."""
        listing, self._listing = self._listing or _start_listing(self._root, self.base), None
        before = _files_of(self._root, self.base, listing, set(self.edited))
        lacking = {path for path, data in before.changed.items() if data is None}
        overlays: dict[str, bytes | None] = dict.fromkeys(now.paths - before.paths)
        return BaseTree(now, overlays | before.changed | dict.fromkeys(lacking, b""), lacking)


class BaseTree(OverlayTree):
    """A partial clone is `lacking` the old text of some files. That is an error only once one of them is read."""

    def __init__(self, now: Tree, overlays: Mapping[str, bytes | None], lacking: Set[str]) -> None:
        super().__init__(now, overlays)
        self.overlaid = overlays.keys()
        self._lacking = lacking

    def read(self, path: str) -> bytes:
        if path in self._lacking:
            raise AuditError(*_LACKING, path)
        return super().read(path)

    def digest(self, path: str) -> str:
        return "lacking" if path in self._lacking else super().digest(path)


class _Files(NamedTuple):
    paths: set[str]
    changed: dict[str, bytes | None]


def _start_listing(root: Path, commit: str) -> Popen[bytes]:
    return start_git(root, "ls-tree", "-r", "-z", commit)


def _files_of(root: Path, commit: str, listing: Popen[bytes], changed: Set[str]) -> _Files:
    """The paths of a commit, and what it has at those that have changed since."""
    files = _Files(set(), {})
    blobs: dict[str, str] = {}
    links: dict[str, str] = {}
    for entry in records(listing, "ls-tree"):
        details, _, path = entry.partition("\t")
        mode, _, blob = details.split()
        if mode != _SUBMODULE:
            (links if mode == _LINK else blobs)[path] = blob
        elif os.path.exists(root / path / ".git"):
            inner = _files_of(root / path, blob, _start_listing(root / path, blob), set(differing(root / path, blob)))
            files.paths.update(f"{path}/{each}" for each in inner.paths)
            files.changed.update({f"{path}/{each}": data for each, data in inner.changed.items()})
        elif path in changed and not is_stray_gitlink(root, path, commit):
            raise AuditError("the submodule has changed and is not checked out", "check it out", path)
    files.paths.update(blobs, links)
    wanted = {path: blobs[path] for path in without_foreign(set(blobs)) & changed}
    targets = _targets(root, links)
    for path in links:
        way = _way(path, targets)
        if changed.isdisjoint(way):
            continue
        if way[-1] in blobs:
            wanted[path] = blobs[way[-1]]
        elif path in changed:
            files.paths.remove(path)  # It led to a folder, out of the project or nowhere, and so was no file.
    files.changed.update(_contents(root, wanted))
    return files


def _targets(root: Path, links: dict[str, str]) -> dict[str, str]:
    found = {}
    for path, text in _contents(root, links).items():
        if text is None:
            raise AuditError(*_LACKING, path)
        found[path] = posixpath.normpath(posixpath.join(posixpath.dirname(path), os.fsdecode(text)))
    return found


def _way(path: str, targets: Mapping[str, str]) -> list[str]:
    """The links that a path leads through, also those to folders, and last where it ends."""
    way: list[str] = []
    while link := next((each for each in map(str, (*PurePosixPath(path).parents, path)) if each in targets), ""):
        if link in way:
            break
        way.append(link)
        path = targets[link] + path.removeprefix(link)
    return [*way, path]


def _contents(root: Path, blobs: dict[str, str]) -> dict[str, bytes | None]:
    """None for a blob that the clone lacks."""
    found = dict(read_blobs(root, list(blobs.values())))
    return {path: found.get(blob) for path, blob in blobs.items()}
