"""Which project a submodule, or another repository within one, belongs to."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from auditor.engine.config import find_root, settings_files
from auditor.engine.git import checkout_around, is_other_work_tree, run_git
from auditor.model.errors import AuditError

_DOCUMENT_FOLDERS = ("docs", ".correctless")


def project_around(root: Path, open_folders: Sequence[Path]) -> Path:
    """The project whose audit takes in a root that has no settings or architecture file; else that root.

    A repository around it is such a project if it has either of those, or if the user works in it.
    """
    inner = root
    while not _stands_alone(inner) and _is_listed_from_outside(inner):
        inner = find_root(inner.parent)
        if _stands_alone(inner) or inner in open_folders:
            return inner
    return root


def is_documented(folder: Path) -> bool:
    if folder.name in _DOCUMENT_FOLDERS:
        return False
    for place in (folder, *(folder / name for name in _DOCUMENT_FOLDERS)):
        with suppress(OSError):
            if "architecture.md" in map(str.lower, os.listdir(place)):
                return True
    return False


def _stands_alone(folder: Path) -> bool:
    return any(settings_files(folder)) or is_documented(folder)


def _is_listed_from_outside(folder: Path) -> bool:
    outer = checkout_around(folder.parent)
    if outer is None or outer == folder or not os.path.exists(folder / ".git") or is_other_work_tree(folder, outer):
        return False
    with suppress(AuditError):  # Git is absent.
        listed = run_git(folder.parent, "ls-files", "--cached", "--others", "--exclude-standard", "--", folder.name)
        return bool(listed.stdout)
    return False
