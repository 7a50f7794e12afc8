"""The files of a commit, read from git's objects without a checkout."""

from __future__ import annotations

import errno
import os
import posixpath
from collections.abc import Iterable, Mapping, Set
from functools import cached_property
from pathlib import Path

from auditor.engine.foreign import is_foreign
from auditor.engine.git import read_blobs
from auditor.languages import language_of
from auditor.model.errors import AuditError
from auditor.model.tree import MAX_BYTES

Listing = Mapping[str, str]
"""The id of the blob at each path below the root."""

_KEPT_BYTES = 256 * 1024 * 1024


class Blobs:
    """Starting git costs more than reading a hundred files, so blobs are asked for in batches and kept."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._data: dict[str, bytes] = {}
        self._size = 0

    def __contains__(self, blob: str) -> bool:
        return blob in self._data

    def __getitem__(self, blob: str) -> bytes:
        return self._data[blob]

    def fetch(self, blobs: Iterable[str]) -> None:
        if self._size > _KEPT_BYTES:
            self._data, self._size = {}, 0
        wanted = [blob for blob in dict.fromkeys(blobs) if blob not in self._data]
        for blob, data in read_blobs(self._root, wanted):
            self._data[blob] = data[: MAX_BYTES + 1]
            self._size += len(self._data[blob])


class GitTree:
    def __init__(self, listing: Listing, blobs: Blobs) -> None:
        self._listing = listing
        self._blobs = blobs

    @cached_property
    def paths(self) -> Set[str]:
        mark = "/pyvenv.cfg"
        environments = tuple(path[: 1 - len(mark)] for path in self._listing if path.endswith(mark))
        return {path for path in self._listing if not path.startswith(environments)}

    def read(self, path: str) -> bytes:
        if path not in self._listing:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        blob = self._listing[path]
        if blob not in self._blobs:
            self._blobs.fetch([blob, *self._likely_next(path)])
        if blob not in self._blobs:
            raise AuditError(f"this clone lacks the object {blob[:12]}", "clone again without `--filter`", path)
        return self._blobs[blob]

    def digest(self, path: str) -> str:
        return self._listing.get(path, "")

    def _likely_next(self, path: str) -> list[str]:
        """Whoever reads one source file or document tends to read the like of it in and below its folder."""
        folder, suffix = path[: path.rfind("/") + 1], posixpath.splitext(path)[1]
        if not language_of(path) and suffix != ".md":
            return []
        alike = (each for each in self._listing if each.startswith(folder) and each.endswith(suffix))
        return [self._listing[each] for each in alike if folder or "/" not in each]


def audited_path(name: bytes, prefix: str) -> str | None:
    """A path of the repository as the root sees it; None if it lies outside the root or is vendored."""
    path = os.fsdecode(name)
    below = path[len(prefix) :]
    return below if path.startswith(prefix) and not is_foreign(below) else None


def blob_of(mode: bytes, blob: bytes) -> str:
    """The id, or nothing for an absent file, a link or a submodule."""
    return blob.decode() if mode.lstrip(b":").startswith(b"100") else ""
