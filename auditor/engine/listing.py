"""Which files lie below a root: asked of git where there is one, else found by a walk."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Set
from contextlib import suppress
from pathlib import Path
from subprocess import Popen
from typing import Literal, NamedTuple

from auditor.engine.foreign import ENVIRONMENT_MARK, FOREIGN, is_foreign, without_foreign
from auditor.engine.git import checkout_around, is_other_work_tree, is_stray_gitlink, refusal, start_git
from auditor.engine.gitignore import IgnoreFile, is_ignored
from auditor.model.errors import AuditError
from auditor.model.tree import MAX_BYTES

_UNOPENED = re.compile(rb"could not open directory '(.*?)/?': Permission denied")

GapKind = Literal["submodule", "stray gitlink", "sparse", "link", "broken link", "unreadable"]


class Gap(NamedTuple):
    """A part of the project that is not listed, since it cannot be read from here."""

    path: str
    kind: GapKind
    is_folder: bool


class Listing:
    """The regular files below a resolved root, and the links to such files, that belong to the project.

    Git is asked at once, so that the caller can do other work before it takes the `paths`.
    """

    def __init__(self, root: Path, tracked_only: bool) -> None:
        self.gaps: list[Gap] = []
        self._root = root
        self._tracked_only = tracked_only
        self._checkout = checkout_around(root)
        self._git: Popen[bytes] | None = None
        others = ["--others", "--exclude-standard", *(f"--exclude={name}/" for name in FOREIGN)]
        if self._checkout is not None:
            with suppress(AuditError):  # Git is absent.
                asked = ("--stage", "--cached", "--deleted", *([] if tracked_only else others))
                self._git = start_git(root, "ls-files", "-z", "-t", *asked)

    def paths(self) -> set[str]:
        """To be called once. It also fills in the `gaps`."""
        output, errors = self._git.communicate() if self._git else (b"", b"")
        # A walk is no substitute where there is a repository: it would miss the files that are tracked yet ignored.
        if self._git and self._git.returncode and b"not a git repository" not in errors:
            raise refusal("ls-files", errors)
        # With no output, the root may be a folder that the repository around it ignores.
        if self._git is None or self._git.returncode or not (output or self._checkout == self._root):
            paths = self._walk()
        else:
            paths = self._from_git(output)
            self._note_unopened(errors)
        self.gaps = sorted({gap for gap in self.gaps if not is_foreign(gap.path + "/" * gap.is_folder)})
        return without_foreign(paths)

    def _from_git(self, output: bytes) -> set[str]:
        paths: set[str] = set()
        absent: set[str] = set()
        for entry in os.fsdecode(output).split("\0")[:-1]:
            tag = entry[0]
            path = entry[2:] if tag == "?" else entry.partition("\t")[2]
            if tag == "R":
                absent.add(path)
                if _is_denied(self._root / path):
                    self.gaps.append(Gap(path, "unreadable", False))
            elif entry.startswith("H 100") or self._admits(path):
                paths.add(path)
            elif entry.endswith("/") or entry.startswith(" 160", 1):
                paths |= self._nested(path.rstrip("/"))
            elif tag == "S":
                self.gaps.append(Gap(path, "sparse", False))
        return paths - absent

    def _note_unopened(self, errors: bytes) -> None:
        """Git names these folders from the top of the repository."""
        for name in _UNOPENED.findall(errors):
            folder = Path(self._checkout or self._root, os.fsdecode(name))
            if folder.is_relative_to(self._root):
                self.gaps.append(Gap(folder.relative_to(self._root).as_posix(), "unreadable", True))

    def _nested(self, path: str) -> set[str]:
        """The files of a submodule, or of another repository below the root."""
        folder = self._root / path
        if Path(os.path.realpath(folder)) != folder or folder == self._root or is_foreign(f"{path}/"):
            return set()
        if not os.path.exists(folder / ".git"):
            paths = self._walk(f"{path}/")  # A copy of the project may lack only the submodule's `.git`.
            if not paths and not _is_denied(folder / ".git"):
                self.gaps.append(
                    Gap(path, "stray gitlink" if is_stray_gitlink(self._root, path) else "submodule", True)
                )
            return paths
        if self._checkout and is_other_work_tree(folder, self._checkout):
            return set()
        listing = Listing(folder, self._tracked_only)
        try:
            paths = listing.paths()
        except AuditError:
            self.gaps.append(Gap(path, "unreadable", True))
            return set()
        self.gaps += (gap._replace(path=f"{path}/{gap.path}") for gap in listing.gaps)
        return {f"{path}/{inner}" for inner in paths}

    def _admits(self, path: str) -> bool:
        """Whether the path is a file, or a link to one below the root. Any other link is a gap, unless it loops."""
        full = os.path.join(self._root, path)
        try:
            mode = os.lstat(full).st_mode
        except OSError:
            return False
        if not stat.S_ISLNK(mode):
            return stat.S_ISREG(mode)
        if os.path.isfile(full) and Path(os.path.realpath(full)).is_relative_to(self._root):
            return True
        if os.path.exists(full):
            self.gaps.append(Gap(path, "link", os.path.isdir(full)))
        elif not os.path.lexists(os.path.realpath(full)):
            self.gaps.append(Gap(path, "broken link", "." not in os.path.basename(path)))
        return False

    def _walk(self, start: str = "") -> set[str]:
        """Links to folders are not entered, as in git: what they hold is listed under its own name."""
        paths: set[str] = set()
        pending: list[tuple[str, tuple[IgnoreFile, ...]]] = [(start, ())]
        while pending:
            prefix, ignore_files = pending.pop()
            try:
                entries = {entry.name: entry for entry in os.scandir(f"{self._root}/{prefix}")}
            except PermissionError:
                self.gaps.append(Gap(prefix.rstrip("/") or ".", "unreadable", True))
                continue
            except OSError:
                continue
            if prefix and self._is_apart(prefix, entries.keys()):
                continue
            if ".gitignore" in entries:
                ignore_files = (IgnoreFile(prefix, self._text(f"{prefix}.gitignore")), *ignore_files)
            for name, entry in entries.items():
                path = prefix + name
                is_folder = entry.is_dir(follow_symlinks=False)
                if name == ".git" or (ignore_files and is_ignored(ignore_files, path, is_folder)):
                    continue
                if is_folder:
                    if name not in FOREIGN:
                        pending.append((f"{path}/", ignore_files))
                elif entry.is_file(follow_symlinks=False) or self._admits(path):
                    paths.add(path)
        return paths

    def _is_apart(self, folder: str, names: Set[str]) -> bool:
        if ".git" in names and self._checkout:
            return is_other_work_tree(self._root / folder, self._checkout)
        return ENVIRONMENT_MARK in names

    def _text(self, path: str) -> str:
        if not self._admits(path):
            return ""
        try:
            with open(self._root / path, encoding="utf-8-sig", errors="replace") as file:
                return file.read(MAX_BYTES)
        except OSError:
            return ""


def _is_denied(path: Path) -> bool:
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, PermissionError)
    return False
