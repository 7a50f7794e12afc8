"""Which weakenings of a change are explained by a `Test-Edit:` trailer."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from auditor.comparison import settings
from auditor.comparison.message import Message
from auditor.comparison.repository import Repository
from auditor.comparison.snapshot import Snapshots
from auditor.comparison.suite import SuiteChange
from auditor.engine.git import git, run_git
from auditor.languages import language_of
from auditor.model.findings import Finding
from auditor.model.tree import Tree
from auditor.review.span import Span

_Key = tuple[str, str]
"""A rule, and the setting or the test that is weakened. A test is known by the id that it had at the base."""


class _Explained(NamedTuple):
    commit: str
    parent: str
    reason: str


class Reasons:
    """`draft` is the message of the commit that the index would make."""

    def __init__(self, root: Path, span: Span, snapshots: Snapshots, draft: str) -> None:
        self._root = root
        self._span = span
        self._snapshots = snapshots
        self._draft = Message(draft).edit_reason

    def of(self, finding: Finding, origins: Mapping[str, str]) -> str:
        """Empty unless all that it concerns was weakened only by commits that say why."""
        if self._for_all or not self._explained:
            return self._for_all
        given = [self._given.get(key, [""]) for key in _keys(finding, origins)]
        reasons = dict.fromkeys(reason for each in given for reason in each)
        return "; ".join(reasons) if all(reasons) else ""

    @cached_property
    def _explained(self) -> list[_Explained]:
        """Oldest first. The index is the commit with no id."""
        options = ("--reverse", "--topo-order", "--encoding=UTF-8", "--format=%P%n%B%x00", "-i", "--grep=Test-Edit")
        output = git(self._root, "rev-list", *options, "HEAD", f"^{self._span.start}", "--").decode("utf-8", "replace")
        found = []
        for record in output.split("\0")[:-1]:
            header, parents, message = record.lstrip("\n").split("\n", 2)
            found.append(_Explained(header.split()[1], parents.partition(" ")[0], Message(message).edit_reason))
        return [each for each in (*found, _Explained("", "HEAD", self._draft)) if each.reason]

    @cached_property
    def _for_all(self) -> str:
        return "; ".join(dict.fromkeys(each.reason for each in self._explained if each.parent and self._is_empty(each)))

    def _is_empty(self, each: _Explained) -> bool:
        if not each.commit:
            return not run_git(self._root, "diff-index", "--quiet", "--cached", each.parent).returncode
        return not run_git(self._root, "diff-tree", "--quiet", each.parent, each.commit).returncode

    @cached_property
    def _given(self) -> dict[_Key, list[str]]:
        """The reason of each stretch that weakens something, which is empty for a stretch that has none."""
        given: dict[_Key, list[str]] = {}
        origins: dict[str, str] = {}
        for old, new, reason in self._stretches():
            before, after = self._snapshots.of(old), self._snapshots.of(new)
            paths = {path for path in {*old.paths, *new.paths} if not _is_same(old, new, path, self._span)}
            change = SuiteChange(before, after, paths, is_exhaustive=True)
            origins |= {now.linked.id: origins.get(was.linked.id, was.linked.id) for was, now in change.pairing.pairs}
            for finding in (*change.findings(), *settings.weakened_audit(before, after)):
                for key in _keys(finding, origins):
                    given.setdefault(key, []).append(reason)
        return given

    def _stretches(self) -> Iterator[tuple[Tree, Tree, str]]:
        """Each explained commit, and the net of the others between them, so that what they undo does not count."""
        repository = Repository(self._root)
        reached = repository.tree(self._span.start)
        for commit, parent, reason in self._explained:
            start, end = repository.tree(parent), repository.tree(commit) if commit else self._span.after
            yield reached, start, ""
            yield start, end, reason
            reached = end
        yield reached, self._span.after, ""


def _is_same(old: Tree, new: Tree, path: str, span: Span) -> bool:
    """The digests of a commit and of the disk are of different kinds."""
    if type(old) is type(new):
        return old.digest(path) == new.digest(path)
    if path not in old.paths or path not in new.paths:
        return False
    return path not in span.paths or (bool(language_of(path)) and old.read(path) == new.read(path))


def _keys(finding: Finding, origins: Mapping[str, str]) -> Sequence[_Key]:
    return [(finding.rule, origins.get(user, user)) for user in finding.users] or [(finding.rule, finding.subject)]
