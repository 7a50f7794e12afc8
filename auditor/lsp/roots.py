"""Which project an open file belongs to."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pygls.uris import to_fs_path

from auditor.engine.config import find_root
from auditor.engine.roots import is_documented, project_around

ROOT_MARKS = (".git", "audit.toml", "pyproject.toml")


def path_of(uri: str) -> Path | None:
    """The real path of a `file:` URI. Other schemes name unsaved buffers and old revisions, of no project."""
    with suppress(ValueError):
        if path := to_fs_path(re.sub(r"(?i)^file://localhost/", "file:///", uri)):
            return Path(os.path.realpath(path))
    return None


def root_of(file: Path, folders: Iterable[Path]) -> Path:
    """The root that `audit check FILE` finds.

    Where nothing marks one, that is merely the file's folder. The user would then run `audit check` where the
    architecture file is, or else in the workspace folder, so those are taken.
    """
    found = find_root(file)
    if found != file.parent or any(os.path.exists(found / mark) for mark in ROOT_MARKS):
        return project_around(found, list(folders))
    top = max((folder for folder in folders if file.is_relative_to(folder)), default=None)
    above = (folder for folder in file.parents if top is None or folder.is_relative_to(top))
    return next(filter(is_documented, above), top or found)
