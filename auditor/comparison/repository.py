"""Which commits a range or the index stands for, and what each of them changed."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import NamedTuple

from auditor.comparison.objects import Blobs, GitTree, Listing, audited_path, blob_of
from auditor.engine.git import commit_of, git, is_shallow, run_git
from auditor.languages import language_of
from auditor.model.errors import AuditError
from auditor.model.tree import Tree

STAGED = "staged"
"""Stands for the id of the commit that the index would make."""

_Delta = Mapping[str, tuple[str, str]]
_KEPT_LISTINGS = 64
_FETCHED_AHEAD = 50


class Step(NamedTuple):
    """Two trees, and the paths to compare between them."""

    before: Tree
    after: Tree
    paths: Set[str]


class Commit(NamedTuple):
    """`steps` lead to it from each parent.

    For a merge, `inherited` lead from the merge base to each parent, and all steps hold only the paths
    that are not simply one side's.
    """

    id: str
    message: str
    steps: Sequence[Step]
    inherited: Sequence[Step] = ()


class LogEntry(NamedTuple):
    id: str
    parents: tuple[str, ...]
    message: str


class Repository:
    def __init__(self, root: Path, prefix: str | None = None) -> None:
        """With a `prefix`, the trees are those of another folder of the repository."""
        found = run_git(root, "rev-parse", "--show-prefix")
        if found.returncode:
            said = found.stderr.decode("utf-8", "replace").strip().partition("\n")[0].removeprefix("fatal: ")
            raise AuditError(f"no git repository can be read here ({said})", "run this in a clone, or pass `--root`")
        self._root = root
        self._prefix = os.fsdecode(found.stdout).removesuffix("\n") if prefix is None else prefix
        self._blobs = Blobs(root)
        self._trees: dict[str, tuple[Listing, GitTree]] = {}

    def log(self, revisions: str) -> list[LogEntry]:
        """The commits of `A..B`, or of `A..HEAD` for a bare `A`, parents first."""
        if is_shallow(self._root):
            remedy = "fetch it with `git fetch --unshallow` (`fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab)"
            raise AuditError("this shallow clone lacks part of the history", remedy)
        if not revisions:
            raise AuditError("the range is empty text", "name one, as in `audit history main..HEAD`")
        first, dots, last = revisions.partition("..." if "..." in revisions else "..")
        start, end = commit_of(self._root, first or "HEAD"), commit_of(self._root, last or "HEAD")
        if not dots and not self._merge_base([start, end]):
            raise AuditError(f"`{first}` shares no history with HEAD", "name the branch that this one started from")
        options = ("--reverse", "--topo-order", "--encoding=UTF-8", "--format=%P%n%B%x00")
        output = git(self._root, "rev-list", *options, end, f"^{start}", "--").decode("utf-8", "replace")
        records = (record.lstrip("\n").split("\n", 2) for record in output.split("\0")[:-1])
        return [LogEntry(header.split()[1], tuple(parents.split()), message) for header, parents, message in records]

    def commits(self, entries: Sequence[LogEntry]) -> Iterator[Commit]:
        for start in range(0, len(entries), _FETCHED_AHEAD):
            batch = entries[start : start + _FETCHED_AHEAD]
            bases = {entry.id: self._merge_base(entry.parents) for entry in batch if entry.parents[1:]}
            pairs = [(parent, entry.id) for entry in batch for parent in entry.parents or ("",)]
            pairs += [(bases[entry.id], parent) for entry in batch if entry.id in bases for parent in entry.parents]
            deltas = self._deltas(pairs)
            changes = (item for entry in batch if entry.id not in bases for item in _own(entry, deltas).items())
            self._blobs.fetch(blob for path, sides in changes if language_of(path) for blob in sides if blob)
            for entry in batch:
                yield self._commit(entry, bases.get(entry.id), deltas)

    def staged(self, message: str) -> Commit:
        """The commit that the index would make, which is a merge while one is under way."""
        index = {}
        for record in git(self._root, "ls-files", "-z", "--stage", "--full-name").split(b"\0")[:-1]:
            head, _, name = record.partition(b"\t")
            mode, blob, stage = head.split()
            if stage != b"0":
                raise AuditError("the file has an unresolved conflict", "resolve and stage it", os.fsdecode(name))
            if (path := audited_path(name, self._prefix)) and blob_of(mode, blob):
                index[path] = blob.decode()
        heads = (run_git(self._root, "rev-parse", "--verify", "--quiet", name) for name in ("HEAD", "MERGE_HEAD"))
        entry = LogEntry(STAGED, tuple(head.stdout.decode().strip() for head in heads if not head.returncode), message)
        base = self._merge_base(entry.parents) if entry.parents[1:] else None
        deltas = self._deltas([(base, parent) for parent in entry.parents] if base is not None else [])
        for parent in entry.parents or ("",):
            old = self._listing(parent)
            sides = {path: (old.get(path, ""), index.get(path, "")) for path in {*old, *index}}
            deltas[parent, STAGED] = {path: pair for path, pair in sides.items() if pair[0] != pair[1]}
        return self._commit(entry, base, deltas)

    def tree(self, commit: str) -> Tree:
        self._listing(commit)
        return self._trees[commit][1]

    def _merge_base(self, commits: Sequence[str]) -> str:
        return run_git(self._root, "merge-base", "--octopus", *commits).stdout.decode().strip()

    def _commit(self, entry: LogEntry, base: str | None, deltas: Mapping[tuple[str, str], _Delta]) -> Commit:
        parents = entry.parents or ("",)
        known = next((parent for parent in parents if parent in self._trees), parents[0])
        after = self._derive(entry.id, self._listing(known), deltas[known, entry.id], 1)
        listing = self._listing(entry.id)
        befores = [self._derive(parent, listing, deltas[parent, entry.id], 0) for parent in parents]
        if base is None:
            return Commit(entry.id, entry.message, [Step(befores[0], after, _own(entry, deltas).keys())])
        origin = self._derive(base, self._listing(parents[0]), deltas[base, parents[0]], 0)
        paths = set()
        for path in {path for parent in parents for path in deltas[parent, entry.id]}:
            versions = {before.digest(path) for before in befores} - {origin.digest(path)}
            if versions != {after.digest(path)}:
                paths.add(path)
        steps = [Step(before, after, paths) for before in befores]
        return Commit(entry.id, entry.message, steps, [Step(origin, before, paths) for before in befores])

    def _derive(self, commit: str, neighbour: Listing, delta: _Delta, side: int) -> GitTree:
        """A commit's tree, from that of another and one side of their difference."""
        if commit in self._trees:
            self._trees[commit] = self._trees.pop(commit)
        else:
            listing = {**neighbour, **{path: sides[side] for path, sides in delta.items()}}
            self._keep(commit, {path: blob for path, blob in listing.items() if blob})
        return self._trees[commit][1]

    def _keep(self, commit: str, listing: Listing) -> None:
        if len(self._trees) >= _KEPT_LISTINGS:
            del self._trees[next(iter(self._trees))]
        self._trees[commit] = listing, GitTree(listing, self._blobs)

    def _listing(self, commit: str) -> Listing:
        """No commit at all, the parent of a root commit, has no files."""
        if commit not in self._trees:
            listing = {}
            output = git(self._root, "ls-tree", "-r", "-z", "--full-tree", commit) if commit else b""
            for record in output.split(b"\0")[:-1]:
                head, _, name = record.partition(b"\t")
                mode, _, blob = head.split()
                if (path := audited_path(name, self._prefix)) and blob_of(mode, blob):
                    listing[path] = blob.decode()
            self._keep(commit, listing)
        return self._trees[commit][0]

    def _deltas(self, pairs: Sequence[tuple[str, str]]) -> dict[tuple[str, str], _Delta]:
        """For each older and newer commit, the two blobs of each path that differs."""
        deltas: dict[tuple[str, str], _Delta] = {
            (old, new): {path: ("", blob) for path, blob in self._listing(new).items()} for old, new in pairs if not old
        }
        asked = [pair for pair in dict.fromkeys(pairs) if pair[0]]
        lines = "".join(f"{new} {old}\n" for old, new in asked).encode()
        options = ("--stdin", "--always", "-r", "-z", "--raw", "--no-renames", "--no-abbrev", "--no-ext-diff")
        fields = iter(git(self._root, "diff-tree", *options, stdin=lines).split(b"\0")[:-1] if asked else ())
        waiting = iter(asked)
        delta: dict[str, tuple[str, str]] = {}
        for field in fields:
            if not field.startswith(b":"):
                delta = deltas[next(waiting)] = {}
                continue
            old_mode, new_mode, old, new, _ = field.split()
            sides = blob_of(old_mode, old), blob_of(new_mode, new)
            if (path := audited_path(next(fields), self._prefix)) and sides[0] != sides[1]:
                delta[path] = sides
        return deltas


def _own(entry: LogEntry, deltas: Mapping[tuple[str, str], _Delta]) -> _Delta:
    return deltas[entry.parents[0] if entry.parents else "", entry.id]
