"""The one engine behind every command: discover, extract, link, check, sift."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from auditor import checks
from auditor.engine.assembly import Audited
from auditor.engine.cache import open_cache
from auditor.engine.completeness import require_whole
from auditor.engine.garbage import without_collection
from auditor.engine.memory import Memory
from auditor.engine.sifting import chosen_rules
from auditor.engine.tree import DiskTree, OverlayTree, Stamps, stamps_of
from auditor.engine.updating import Updater
from auditor.model.config import Config
from auditor.model.documents import WaysIn
from auditor.model.report import Report, Request
from auditor.model.tree import Tree

if TYPE_CHECKING:
    from auditor.engine.audits import Observer
    from auditor.engine.versions import Version, Versions
    from auditor.linker import Linker

# After its first run an engine serves keystrokes or mutants, of which few are worth a write to the cache.
_WORTH_SAVING = 32
_WORTH_SAVING_OF_BASE = 8


class Both(NamedTuple):
    """The audits of two trees.

    `restood` are the files whose standing (see `Survey`) differs between them, and None if any file's may.
    """

    before: Audited
    after: Audited
    restood: set[str] | None
    is_whole: bool
    ways_in: tuple[WaysIn, WaysIn]


class Engine:
    """Remembers facts by content, and each file's audit with what it depended on. `tree` replaces the disk.

    With `cache`, it starts from what the last engine on this root, or on a copy of it, knew.
    `jobs` limits the processes.
    """

    def __init__(
        self,
        root: Path,
        config: Path | None = None,
        *,
        cache: bool = True,
        jobs: int | None = None,
        tracked_only: bool = False,
        tree: Callable[[], Tree] | None = None,
    ) -> None:
        self.root = root
        self._stamps = stamps_of(Path(os.path.realpath(root)))
        self._tree = tree or (lambda: DiskTree(root, tracked_only, eager=True))
        self._cache = open_cache(root) if cache else None
        self._key = os.fsencode(f"project\0{root}\0{config}\0{tracked_only}")
        below_root = config.relative_to(root) if config and config.is_relative_to(root) else config
        self._options = f"{below_root}\0{tracked_only}"
        self._updater = Updater(root, config, self._cache, jobs, tracked_only)
        self._saved: Stamps | None = None
        self._is_first_run = True

    @property
    def watched(self) -> Iterable[str]:
        """The files whose digests the next run will ask for."""
        return self._updater.memory.digests

    def has_audited(self, tree: Tree, path: str) -> bool:
        """Whether the last run saw the file as this tree has it."""
        return self._updater.memory.digests.get(path) == tree.digest(path)

    def link(self, overlays: Mapping[str, bytes | None] = {}, mixed: tuple[str, ...] = ()) -> Linker:
        """The project, ready to have its files linked. `mixed` is added to that setting."""
        from auditor.linker import Linker
        from auditor.project.files import Project

        tree = self.look(overlays)
        inputs, _ = self._updater.read_inputs(tree)
        config = inputs.config._replace(mixed=inputs.config.mixed + mixed)
        return Linker(Project(tree, config, inputs.documents, self._updater.facts.extract))

    def config(self, tree: Tree) -> Config:
        return self._updater.read_config(tree)

    def version(self, tree: Tree) -> Version:
        """Any tree of the project, such as a commit's, with a thorough linker of its own."""
        return self._versions.of(tree)

    @cached_property
    def _versions(self) -> Versions:
        from auditor.engine.versions import Versions

        return Versions(self._updater)

    def survey(self, tree: Tree) -> tuple[Sequence[str], Sequence[str]]:
        """The files that may hold tests, and those of them for which no audit is known to hold."""
        self._recall(tree)
        self._updater.catch_up(tree)
        survey = self._updater.memory.survey
        return survey.candidates if survey else (), self._updater.unaudited()

    def audit_both(self, now: Tree, base: Tree, request: Request, only: Set[str] | None) -> Both:
        """The audits of some test files, or of all, in two trees. Those that cannot differ are made once."""
        self._recall(now)
        after, has_changed, redone = self._update(self._updater, now, request, only)
        self._save(has_changed or redone > 0)
        after = after._replace(notes=self._require_whole(after, request))
        updater = self._updater_of_base(base, only)
        before, _, redone = self._update(updater, base, request, only)
        if self._cache is not None and redone >= _WORTH_SAVING_OF_BASE:
            self._cache.store(self._key + b"\0base", updater.memory.stored())
        memory = self._updater.memory
        restood = memory.standing_otherwise(updater.memory)
        return Both(before, after, restood, only is None, (updater.memory.ways_in, memory.ways_in))

    def _updater_of_base(self, base: Tree, only: Set[str] | None) -> Updater:
        """The updater that has less to audit in the base: a copy of ours, or the one that an earlier run cached."""

        def work(updater: Updater) -> int:
            updater.catch_up(base)
            return sum(only is None or path in only for path in updater.unaudited())

        branch = self._updater.branch()
        stored = self._cache.load(self._key + b"\0base") if self._cache else None
        if not stored or work(branch) < _WORTH_SAVING_OF_BASE:
            return branch
        earlier = self._updater.branch()
        earlier.memory = Memory()
        earlier.memory.restore(stored)
        return min(branch, earlier, key=work)

    def run(self, request: Request) -> Report:
        with without_collection():
            if request.changed_since is not None:
                return self._run_on_change(request, request.changed_since)
            return self._audit(request).report(request)

    def audit(self, request: Request) -> Audited:
        """What `run` makes its report from."""
        with without_collection():
            return self._audit(request)

    def revise(self, request: Request, affected: Set[str], observer: Observer) -> Audited:
        """Audit with other settings than the last time, and again only the `affected` test files.

        The caller vouches that the other audits still hold. That is not verified, so no result is cached or recalled.
        """
        self._cache, self._updater.observer = None, observer
        kept = {path: audit for path, audit in self._updater.memory.kept.items() if not path.startswith("/")}
        with without_collection():
            self._updater.catch_up(self.look(request.overlays))
            self._updater.memory.kept |= {path: audit for path, audit in kept.items() if path not in affected}
            return self._audit(request)

    def _audit(self, request: Request) -> Audited:
        tree = self.look(request.overlays)
        self._recall(tree)
        self._updater.memory.open_all()  # Git is still listing the tree, so this costs no time.
        audited, has_changed, redone = self._update(self._updater, tree, request)
        if self._is_first_run or redone >= _WORTH_SAVING:
            self._save(has_changed or redone > 0)
        self._is_first_run = False
        self._updater.stop_saving()
        return audited._replace(notes=audited.notes + self._require_whole(audited, request))

    def _require_whole(self, audited: Audited, request: Request) -> list[str]:
        digests = self._updater.memory.digests
        unread = [path for path, digest in digests.items() if not digest and path in audited.tree.paths]
        return require_whole(self.root, audited, unread, request)

    def _update(
        self, updater: Updater, tree: Tree, request: Request, only: Set[str] | None = None
    ) -> tuple[Audited, bool, int]:
        """The audits of a tree, whether it has changed, and how many of them are new."""
        inputs, has_changed = updater.catch_up(tree)
        rules = chosen_rules(inputs.config, request)
        on_product = [rule for rule in checks.ON_PRODUCT if rule in rules or rule == "unsupported-language"]
        if request.with_surface or checks.ON_OPERATIONS in rules:
            on_product.append(checks.ON_OPERATIONS)
        audits, redone = updater.audits(tree, on_product, request.progress, only)
        return Audited(str(self.root), tree, inputs, audits, sorted(updater.memory.notes)), has_changed, redone

    def _run_on_change(self, request: Request, revision: str) -> Report:
        from auditor.engine.change import Change
        from auditor.engine.comparison import report_on_change

        change = Change(self.root, revision)
        now = self._audit(request)

        def audit_base() -> Audited:
            """Only the files whose audit depended on something that has changed are audited again."""
            return self._update(self._updater.branch(), change.undone(now.tree), request)[0]

        return report_on_change(now, audit_base, change.paths, request)

    def look(self, overlays: Mapping[str, bytes | None] = {}) -> Tree:
        return OverlayTree(self._tree(), overlays) if overlays else self._tree()

    def _recall(self, tree: Tree) -> None:
        """Load the results in the cache, once."""
        if self._saved is None:
            self._saved = self._restore(tree)

    def _restore(self, tree: Tree) -> Stamps:
        """Load this root's cached results, or else those of a checkout with the same files, without its stamps."""
        if self._cache is None:
            return {}
        attributes, stamps = self._cache.load(self._key) or ({}, {})
        if not attributes:
            attributes, _ = self._cache.load_by_alias(self._alias(tree.paths)) or ({}, {})
        self._updater.memory.restore(attributes)
        self._stamps.update(stamps)
        return stamps

    def _alias(self, paths: Iterable[str]) -> bytes:
        return os.fsencode("\0".join([self._options, *sorted(paths)]))

    def _save(self, has_changed: bool) -> None:
        memory, known = self._updater.memory, self._stamps
        if self._cache is not None:
            stamps = {path: known[path] for path in memory.digests if path in known}
            if has_changed or stamps != self._saved:
                self._cache.store(self._key, (memory.stored(), stamps))
                self._cache.add_alias(self._alias(memory.paths), self._key)
                self._cache.sweep()
