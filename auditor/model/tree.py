"""The audited files, wherever they are kept: on disk, in an editor or in git."""

from collections.abc import Set
from typing import Protocol

MAX_BYTES = 5 * 1024 * 1024


class Tree(Protocol):
    """Paths are relative to the root, with forward slashes."""

    @property
    def paths(self) -> Set[str]:
        """Every file that is not ignored by git, vendored or in a virtual environment."""

    def read(self, path: str) -> bytes:
        """The file's bytes, cut off just past `MAX_BYTES`. Raises `OSError` if it cannot be read."""

    def digest(self, path: str) -> str:
        """A key that changes whenever the file's bytes do; empty if it cannot be read."""


def whole_folder(path: str) -> str:
    """Among the files on which a result depends, this name stands for all those in the same folder as `path`."""
    return path[: path.rfind("/") + 1] + "*"
