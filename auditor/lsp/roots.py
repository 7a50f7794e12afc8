"""Which project an open file belongs to."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pygls.uris import to_fs_path

from auditor.engine.config import find_root

ROOT_MARKS = (".git", "audit.toml", "pyproject.toml")
_DOCUMENT_FOLDERS = ("docs", ".correctless")


def path_of(uri: str) -> Path | None:
    """The real path of a `file:` URI. Other schemes name unsaved buffers and old revisions, of no project."""
    with suppress(ValueError):
        if path := to_fs_path(uri):
            return Path(os.path.realpath(path))
    return None


def root_of(file: Path, folders: Iterable[Path]) -> Path:
    """The root that `audit check FILE` finds.

    Where nothing marks one, that is merely the file's folder. The user would then run `audit check` where the
    architecture file is, or else in the workspace folder, so those are taken.
    """
    found = find_root(file)
    if found != file.parent or any(os.path.exists(found / mark) for mark in ROOT_MARKS):
        return found
    top = max((folder for folder in folders if file.is_relative_to(folder)), default=None)
    above = (folder for folder in file.parents if top is None or folder.is_relative_to(top))
    return next(filter(_is_documented, above), top or found)


def _is_documented(folder: Path) -> bool:
    if folder.name in _DOCUMENT_FOLDERS:
        return False
    for place in (folder, *(folder / name for name in _DOCUMENT_FOLDERS)):
        with suppress(OSError):
            if "architecture.md" in map(str.lower, os.listdir(place)):
                return True
    return False
