"""The two trees of a review, and the commits between them."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence, Set
from functools import partial
from pathlib import Path
from typing import NamedTuple

from auditor.comparison.repository import Repository
from auditor.engine.change import Change
from auditor.engine.git import git, merge_base, run_git
from auditor.engine.pipeline import Engine
from auditor.model.errors import AuditError
from auditor.model.tree import Tree

_USUAL_BASES = ("refs/heads/main", "refs/remotes/origin/main", "refs/heads/master", "refs/remotes/origin/master")


class Span(NamedTuple):
    """`base` is the revision as the user knows it, and `start` the id of its merge base with HEAD."""

    base: str
    start: str
    before: Tree
    after: Tree
    paths: Set[str]


def start_span(engine: Engine, base: str | None, staged: bool) -> Callable[[], Span]:
    """Git works on the span until it is asked for, while the caller imports what a review needs."""
    name = default_base(engine.root) if base is None else base
    if staged:
        return partial(_of_index, engine.root, name)
    return partial(_of_work_tree, name, engine.look(), Change(engine.root, name, eager=True))


def _of_index(root: Path, name: str) -> Span:
    repository, start = Repository(root), merge_base(root, name)
    before, after = repository.tree(start), repository.staged("").steps[0].after
    return Span(name, start, before, after, differing(before, after, {*before.paths, *after.paths}))


def _of_work_tree(name: str, after: Tree, change: Change) -> Span:
    before = change.undone(after)
    return Span(name, change.base, before, after, differing(before, after, {*before.overlaid, *change.edited}))


def from_old_root(root: Path, span: Span, settings: Sequence[str]) -> Span:
    """If the change moves the project, the base is the folder that gave it `settings` and most other files."""
    if not settings or not span.before.paths.isdisjoint(settings):
        return span
    top = root / os.fsdecode(git(root, "rev-parse", "--show-cdup")).strip()
    names = os.fsdecode(git(root, "ls-tree", "-r", "-z", "--full-tree", "--name-only", span.start)).split("\0")
    lost = ((name, each) for name in names for each in settings if f"/{name}".endswith(f"/{each}"))
    folders = {name.removesuffix(each) for name, each in lost if not os.path.lexists(top / name)}
    moved: Counter[str] = Counter()
    for folder in sorted(folders):
        gone = [
            name.removeprefix(folder) for name in names if name.startswith(folder) and not os.path.lexists(top / name)
        ]
        if (count := len(span.after.paths & {*gone})) * 2 > len(gone):
            moved[folder] = count
    if not moved:
        return span
    before = Repository(root, moved.most_common(1)[0][0]).tree(span.start)
    return span._replace(before=before, paths=differing(before, span.after, {*before.paths, *span.after.paths}))


def differing(before: Tree, after: Tree, paths: Iterable[str]) -> set[str]:
    """A file that git comes to ignore is still on the disk, and no longer in the project."""
    return {
        path
        for path in paths
        if (path in before.paths) != (path in after.paths) or before.digest(path) != after.digest(path)
    }


def default_base(root: Path) -> str:
    """The default branch of `origin` or of another remote, else `main`, else `master`."""
    form = "--format=%(refname) %(symref)"
    lines = git(root, "for-each-ref", form, "refs/remotes/*/HEAD", *_USUAL_BASES).decode("utf-8", "replace")
    targets = {name: target for name, _, target in (line.partition(" ") for line in lines.splitlines())}
    for name in ("refs/remotes/origin/HEAD", *(each for each in targets if each.endswith("/HEAD")), *_USUAL_BASES):
        if name in targets:
            return (targets[name] or name).split("/", 2)[2]
    if run_git(root, "rev-parse", "--verify", "--quiet", "HEAD").returncode:
        raise AuditError("the repository has no commit to compare with", "commit first, or run `audit check`")
    cause = "there is no base: no remote has a default branch, and there is no `main` or `master`"
    raise AuditError(cause, "name one, as in `audit review origin/trunk`, and fetch it if it is remote")
