"""The audited files on disk, in memory, or on disk with some of them replaced."""

from __future__ import annotations

import errno
import hashlib
import os
import stat
import time
from collections.abc import Mapping, Sequence, Set
from functools import cache, cached_property
from pathlib import Path

from auditor.engine.foreign import without_foreign
from auditor.engine.git import is_untracked
from auditor.engine.listing import Gap, Listing
from auditor.model.tree import MAX_BYTES, Tree

_KEPT_BYTES = 64 * 1024 * 1024
# The coarsest clock of a common file system ticks every two seconds.
_SETTLED_NS = 2_500_000_000

Stamps = dict[str, tuple[int, int, int, int, str]]
"""For each file: its times of modification and of change, its size and inode, and the digest that they vouch for."""


@cache
def stamps_of(root: Path) -> Stamps:
    """Shared by every look at one root. A file that changed within the clock's last tick has no stamp, since
    another edit in that tick could leave its status as it is."""
    return {}


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _absent(path: str) -> OSError:
    return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)


class DiskTree:
    """One look at a folder. The listing and the digests are taken once, so make a new tree for each run.

    One that will surely be listed is `eager`, and starts on that at once.
    """

    def __init__(self, root: Path, tracked_only: bool = False, *, eager: bool = False) -> None:
        self.root = Path(os.path.realpath(root))
        self._tracked_only = tracked_only
        self._listing = Listing(self.root, tracked_only) if eager else None
        self._digests: dict[str, str] = {}
        self._stamps = stamps_of(self.root)
        self._prefix = os.path.join(self.root, "")
        self._folders: dict[str, bool] = {}
        # Bytes that were hashed are served again, so that an edit during a run cannot be cached under the old key.
        self._kept: dict[str, bytes] = {}
        self._room = _KEPT_BYTES

    @cached_property
    def _listed(self) -> tuple[Set[str], Sequence[Gap]]:
        listing, self._listing = self._listing or Listing(self.root, self._tracked_only), None
        return listing.paths(), listing.gaps

    @property
    def paths(self) -> Set[str]:
        return self._listed[0]

    @property
    def gaps(self) -> Sequence[Gap]:
        return self._listed[1]

    def read(self, path: str) -> bytes:
        """Serves any regular file below the root, listed or not."""
        if path in self._kept:
            return self._kept[path]
        now = time.time_ns()
        try:
            full, status = self._locate(path)
            with open(full, "rb", buffering=0) as file:
                data = file.readall() if status.st_size <= MAX_BYTES else file.read(MAX_BYTES + 1)
        except (OSError, ValueError) as error:  # The latter is for a name that no file can have.
            self._digests[path] = ""
            raise error if isinstance(error, OSError) else _absent(path) from None
        digest = self._digests[path] = _hash(data)
        if now - max(status.st_mtime_ns, status.st_ctime_ns) > _SETTLED_NS:
            self._stamps[path] = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino, digest)
        if len(data) <= self._room:
            self._kept[path] = data
            self._room -= len(data)
        return data

    def digest(self, path: str) -> str:
        digest = self._digests.get(path)
        if digest is not None:
            return digest
        try:
            if stamp := self._stamps.get(path):
                status = os.lstat(self._prefix + path)
                if stamp[:4] == (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino):
                    return self._digests.setdefault(path, stamp[4])
            self.read(path)
        except OSError:
            self._digests[path] = ""
        return self._digests[path]

    def _locate(self, path: str) -> tuple[str, os.stat_result]:
        """The file's full name and status."""
        full = os.path.join(self.root, path)
        status = os.lstat(full)
        is_link = stat.S_ISLNK(status.st_mode)
        if not (self._holds(full) if is_link else self._holds_folder(os.path.dirname(full))):
            raise PermissionError(errno.EACCES, "it lies outside the root", path)
        if is_link:
            status = os.stat(full)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "it is not a regular file", path)
        return full, status

    def _holds(self, full: str) -> bool:
        return os.path.join(os.path.realpath(full), "").startswith(self._prefix)

    def _holds_folder(self, folder: str) -> bool:
        if folder not in self._folders:
            self._folders[folder] = self._holds(folder)
        return self._folders[folder]


class MemoryTree:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = files

    @cached_property
    def paths(self) -> Set[str]:
        return without_foreign(set(self._files))

    def read(self, path: str) -> bytes:
        if path not in self._files:
            raise _absent(path)
        return self._files[path][: MAX_BYTES + 1]

    def digest(self, path: str) -> str:
        return _hash(self.read(path)) if path in self._files else ""


class OverlayTree:
    """A tree with some files replaced or added. An overlay of None deletes its file."""

    def __init__(self, base: Tree, overlays: Mapping[str, bytes | None]) -> None:
        self.base = base
        self._covered = frozenset(overlays)
        self._added = {path for path, data in overlays.items() if data is not None}
        self._top = MemoryTree({path: data for path, data in overlays.items() if data is not None})

    @cached_property
    def paths(self) -> Set[str]:
        return without_foreign(set(self.base.paths - self._covered) | self._added)

    def read(self, path: str) -> bytes:
        return self._holder(path).read(path)

    def digest(self, path: str) -> str:
        return self._holder(path).digest(path)

    def _holder(self, path: str) -> Tree:
        return self._top if path in self._covered else self.base


class TrackedTree:
    """A tree without the files that git does not track. They cannot be read by name either."""

    def __init__(self, base: Tree, root: Path) -> None:
        self._base = base
        self._root = root

    @property
    def paths(self) -> Set[str]:
        return self._base.paths

    def read(self, path: str) -> bytes:
        if self._is_hidden(path):
            raise FileNotFoundError(errno.ENOENT, "git does not track it", path)
        return self._base.read(path)

    def digest(self, path: str) -> str:
        return "" if self._is_hidden(path) else self._base.digest(path)

    def _is_hidden(self, path: str) -> bool:
        return path not in self.paths and bool(self._base.digest(path)) and is_untracked(self._root / path)


def gaps_of(tree: Tree) -> Sequence[Gap]:
    """The parts of a tree that cannot be read. Only a tree on disk has any."""
    while isinstance(tree, OverlayTree):
        tree = tree.base
    return tree.gaps if isinstance(tree, DiskTree) else ()
