"""Which files lie below a root: asked of git where there is one, else found by a walk."""

from __future__ import annotations

import os
import re
import stat
from contextlib import suppress
from pathlib import Path
from subprocess import Popen
from typing import NamedTuple

from auditor.engine.git import checkout_around, start_git
from auditor.model.errors import AuditError
from auditor.model.globs import any_of, translate
from auditor.model.tree import MAX_BYTES

_FOREIGN = frozenset({".git", "node_modules", "vendor", "site-packages"})
_ENVIRONMENT_MARK = "pyvenv.cfg"


class Listing:
    """The regular files below a resolved root, and the links to such files, that belong to the project.

    Git is asked at once, so that the caller can do other work before it takes the `paths`.
    """

    def __init__(self, root: Path, tracked_only: bool) -> None:
        self._root = root
        self._tracked_only = tracked_only
        self._git: Popen[bytes] | None = None
        others = ["--others", "--exclude-standard", *(f"--exclude={name}/" for name in _FOREIGN)]
        if checkout_around(root) is not None:
            with suppress(AuditError):  # Git is absent.
                asked = ("--stage", "--cached", "--deleted", *([] if tracked_only else others))
                self._git = start_git(root, "ls-files", "-z", "-t", *asked)

    def paths(self) -> set[str]:
        """To be called once."""
        output = self._git.communicate()[0] if self._git else b""
        # With no output, the root may be a folder that the repository around it ignores.
        if self._git is None or self._git.returncode or not (output or os.path.exists(self._root / ".git")):
            return _walk(self._root)
        return _without_foreign(_from_git(self._root, output, self._tracked_only))


def _without_foreign(paths: set[str]) -> set[str]:
    # One search of all the names is far quicker than a test of each, and seldom finds anything.
    names = "/".join(["", *paths, ""])
    for name in (name for name in _FOREIGN if f"/{name}/" in names):
        paths -= {path for path in paths if name in path and is_foreign(path)}
    if f"/{_ENVIRONMENT_MARK}/" not in names:
        return paths
    environments = tuple(path[: -len(_ENVIRONMENT_MARK)] for path in paths if path.endswith(f"/{_ENVIRONMENT_MARK}"))
    return {path for path in paths if not path.startswith(environments)}


def is_foreign(path: str) -> bool:
    """Whether a folder on the path holds other people's code by its name alone."""
    return not _FOREIGN.isdisjoint(path.split("/")[:-1])


def _is_file(root: Path, path: str) -> bool:
    full = os.path.join(root, path)
    try:
        mode = os.lstat(full).st_mode
    except OSError:
        return False
    if stat.S_ISLNK(mode):
        return os.path.isfile(full) and Path(os.path.realpath(full)).is_relative_to(root)
    return stat.S_ISREG(mode)


def _from_git(root: Path, output: bytes, tracked_only: bool) -> set[str]:
    paths: set[str] = set()
    deleted: set[str] = set()
    for entry in os.fsdecode(output).split("\0")[:-1]:
        path = entry[2:] if entry[0] == "?" else entry.partition("\t")[2]
        if entry[0] == "R":
            deleted.add(path)
        elif entry.startswith("H 100") or _is_file(root, path):
            paths.add(path)
        elif entry.endswith("/") or entry.startswith("H 160"):
            nested = root / path
            if os.path.exists(nested / ".git") and Path(os.path.realpath(nested)) == nested != root:
                paths.update(f"{path.rstrip('/')}/{inner}" for inner in Listing(nested, tracked_only).paths())
    return paths - deleted


class _Rule(NamedTuple):
    """A line of a `.gitignore`. One with no slash in it goes `by_name`, in any folder."""

    regex: re.Pattern[str]
    ignores: bool
    by_name: bool
    folders_only: bool


class _IgnoreFile:
    """The `.gitignore` of the folder with this prefix."""

    def __init__(self, prefix: str, text: str) -> None:
        self._prefix = prefix
        self._rules: list[_Rule] = []
        for line in reversed(text.split("\n")):
            written = (line if line.endswith("\\ ") else line.rstrip()).removeprefix("!")
            pattern = written.removesuffix("/")
            by_name = "/" not in pattern
            if pattern and not line.startswith("#") and (found := translate("/" * by_name + pattern, below=False)):
                self._rules.append(_Rule(any_of([found]), not line.startswith("!"), by_name, pattern != written))
        # Most files match no rule, which these two settle at once.
        self._any_name = any_of(rule.regex.pattern for rule in self._rules if rule.by_name)
        self._any_path = any_of(rule.regex.pattern for rule in self._rules if not rule.by_name)

    def verdict(self, path: str, name: str, is_folder: bool) -> bool | None:
        """Whether the path is ignored. None if this file does not say."""
        relative = path.removeprefix(self._prefix)
        if self._any_name.match(name) or self._any_path.match(relative):
            for rule in self._rules:
                applies = is_folder or not rule.folders_only
                if applies and rule.regex.match(name if rule.by_name else relative):
                    return rule.ignores
        return None


def _walk(root: Path) -> set[str]:
    """Links to folders are not entered, as in git: what they hold is listed under its own name."""
    paths: set[str] = set()
    pending: list[tuple[str, tuple[_IgnoreFile, ...]]] = [("", ())]
    while pending:
        prefix, ignore_files = pending.pop()
        try:
            entries = {entry.name: entry for entry in os.scandir(f"{root}/{prefix}")}
        except OSError:
            continue
        if prefix and _ENVIRONMENT_MARK in entries:
            continue
        if ".gitignore" in entries:
            ignore_files = (_IgnoreFile(prefix, _text(root, f"{prefix}.gitignore")), *ignore_files)
        for name, entry in entries.items():
            path = prefix + name
            is_folder = entry.is_dir(follow_symlinks=False)
            if name == ".git" or (ignore_files and _is_ignored(ignore_files, path, name, is_folder)):
                continue
            if is_folder:
                if name not in _FOREIGN:
                    pending.append((f"{path}/", ignore_files))
            elif entry.is_file(follow_symlinks=False) or _is_file(root, path):
                paths.add(path)
    return paths


def _text(root: Path, path: str) -> str:
    if not _is_file(root, path):
        return ""
    try:
        with open(root / path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(MAX_BYTES)
    except OSError:
        return ""


def _is_ignored(ignore_files: tuple[_IgnoreFile, ...], path: str, name: str, is_folder: bool) -> bool:
    verdicts = (file.verdict(path, name, is_folder) for file in ignore_files)
    return next((verdict for verdict in verdicts if verdict is not None), False)
