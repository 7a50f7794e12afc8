"""Which files lie below a root: asked of git where there is one, else found by a walk."""

from __future__ import annotations

import os
import re
import stat
import subprocess
from pathlib import Path

from auditor.model.globs import gitignore_rule
from auditor.model.tree import MAX_BYTES

_FOREIGN = frozenset({".git", "node_modules", "vendor", "site-packages"})
_IN_FOREIGN = re.compile(rf"(?:^|/)(?:{'|'.join(map(re.escape, sorted(_FOREIGN)))})/")
_ENVIRONMENT_MARK = "pyvenv.cfg"
# Git sets these for a hook. They describe the hook's repository, as seen from the hook's folder.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")

_Rule = tuple[int, re.Pattern[str], bool]
"""A line of a `.gitignore`: the length of its folder's prefix, what it matches, and whether it ignores that."""


def list_files(root: Path, tracked_only: bool) -> set[str]:
    """The regular files below a resolved root, and the links to such files, that belong to the project."""
    paths = _from_git(root, tracked_only)
    if paths is None:
        paths = _walk(root)
    environments = tuple(path[: -len(_ENVIRONMENT_MARK)] for path in paths if path.endswith(f"/{_ENVIRONMENT_MARK}"))
    return {path for path in paths if not path.startswith(environments) and not is_foreign(path)}


def is_foreign(path: str) -> bool:
    """Whether a folder on the path holds other people's code by its name alone."""
    return _IN_FOREIGN.search(path) is not None


def _is_file(root: Path, path: str) -> bool:
    full = os.path.join(root, path)
    try:
        mode = os.lstat(full).st_mode
    except OSError:
        return False
    if stat.S_ISLNK(mode):
        return os.path.isfile(full) and Path(os.path.realpath(full)).is_relative_to(root)
    return stat.S_ISREG(mode)


def _git(root: Path, *arguments: str) -> bytes | None:
    """The output, or None if git is absent or refuses. The repository's config gets to run no program."""
    environment = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
    command = ["git", "--no-pager", "-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}", *arguments]
    try:
        done = subprocess.run(command, cwd=root, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:
        return None
    return done.stdout if done.returncode == 0 else None


def _from_git(root: Path, tracked_only: bool) -> set[str] | None:
    if not any(os.path.exists(folder / ".git") for folder in (root, *root.parents)):
        return None
    others = [] if tracked_only else ["--others", "--exclude-standard", *(f"--exclude={name}/" for name in _FOREIGN)]
    output = _git(root, "ls-files", "-z", "-t", "--stage", "--cached", "--deleted", *others)
    if output is None or not (output or os.path.exists(root / ".git")):
        return None  # With no output, the root may be a folder that the repository around it ignores.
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
                paths.update(f"{path.rstrip('/')}/{inner}" for inner in list_files(nested, tracked_only))
    return paths - deleted


def _walk(root: Path) -> set[str]:
    """Links to folders are not entered, as in git: what they hold is listed under its own name."""
    paths: set[str] = set()
    pending: list[tuple[str, list[_Rule]]] = [("", [])]
    while pending:
        prefix, rules = pending.pop()
        try:
            entries = {entry.name: entry for entry in os.scandir(root / prefix)}
        except OSError:
            continue
        if prefix and _ENVIRONMENT_MARK in entries:
            continue
        if ".gitignore" in entries:
            rules = _ignore_rules(root, prefix) + rules
        for name, entry in entries.items():
            path = prefix + name
            if entry.is_dir(follow_symlinks=False):
                if name not in _FOREIGN and not _is_ignored(rules, path, "/"):
                    pending.append((f"{path}/", rules))
            elif name == ".git" or _is_ignored(rules, path, ""):
                continue
            elif entry.is_file(follow_symlinks=False) or _is_file(root, path):
                paths.add(path)
    return paths


def _ignore_rules(root: Path, prefix: str) -> list[_Rule]:
    """The rules of a folder's `.gitignore`, strongest first."""
    path = f"{prefix}.gitignore"
    if not _is_file(root, path):
        return []
    try:
        with open(root / path, encoding="utf-8-sig", errors="replace") as file:
            lines = file.read(MAX_BYTES).splitlines()
    except OSError:
        return []
    # `a/**` matches what is in `a` and not the folder, so that a later `!a/keep` still has an effect.
    lines = [f"{line}/*" if line.endswith("/**") else line for line in reversed(lines)]
    return [(len(prefix), *rule) for rule in map(gitignore_rule, lines) if rule]


def _is_ignored(rules: list[_Rule], path: str, ending: str) -> bool:
    for offset, regex, ignores in rules:
        relative = path[offset:]
        found = regex.match(relative + ending)
        # A match that ends at a parent folder was weighed when the walk entered that folder.
        if found and (found.end() >= len(relative) or not found[0].endswith("/") or found.lastindex is None):
            return ignores
    return False
