"""Bringing what is remembered up to date with a tree: drop what a change may have touched, and audit it again."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from auditor import checks, languages
from auditor.engine.cache import Cache
from auditor.engine.config import load_config, require_one_config
from auditor.engine.memory import TABLE, Inputs, Memory, with_folders
from auditor.engine.packing import unshelve
from auditor.engine.results import FileAudit
from auditor.engine.tree import TrackedTree
from auditor.engine.watching import WatchedTree
from auditor.model.config import Config
from auditor.model.text import decode
from auditor.model.tree import Tree

if TYPE_CHECKING:
    from auditor.engine.audits import Observer
    from auditor.engine.facts import FactStore
    from auditor.engine.session import Session

_SESSIONS_PER_COLLECTION = 8


class Updater:
    """Keeps a `Memory` true of a changing tree. It imports the linker and the parsers only if something changed."""

    def __init__(
        self, root: Path, config: Path | None, cache: Cache | None, jobs: int | None, tracked_only: bool
    ) -> None:
        self.memory = Memory()
        self.observer: Observer | None = None
        self._root = root
        self._config = config
        self._cache = cache
        self._jobs = jobs
        self._tracked_only = tracked_only
        self._session: Session | None = None
        self._sessions = 0
        self._inputs: Inputs

    @cached_property
    def facts(self) -> FactStore:
        from auditor.engine.facts import FactStore

        return FactStore(self._cache)

    def stop_saving(self) -> None:
        if "facts" in vars(self):
            self.facts.stop_saving()

    def read_config(self, tree: Tree) -> Config:
        return load_config(self._served(tree), self._root, self._config)

    def read_inputs(self, tree: Tree) -> tuple[Inputs, dict[str, str]]:
        """The config and the documents, and the digests of the files that they came from."""
        from auditor.documents import load_documents
        from auditor.documents.unread import require_blocks_read, unread_claims
        from auditor.project.idioms import validate

        watched = WatchedTree(tree)
        served = self._served(watched)
        config = load_config(served, self._root, self._config)
        if self._config is None:
            require_one_config(served, config)
        validate(config, list(languages.SUFFIXES))
        documents = load_documents(served, config)
        require_blocks_read(served, config, documents)
        unread = unread_claims(served, config, documents)
        return Inputs(config, documents, frozenset(watched.digests), unread), watched.digests

    def _served(self, tree: Tree) -> Tree:
        return TrackedTree(tree, self._root) if self._tracked_only else tree

    def branch(self) -> Updater:
        """A copy that can move to another tree without disturbing this one.

        After its `catch_up`, its `unaudited` files are those that the difference between the trees can affect.
        """
        other = Updater(self._root, self._config, None, self._jobs, self._tracked_only)
        other.memory, other.facts = self.memory.copy(), self.facts
        return other

    def unaudited(self) -> list[str]:
        """After `catch_up`: the test-side files for which no audit is known to hold."""
        memory = self.memory
        return [path for path in memory.survey.candidates if path not in memory.kept] if memory.survey else []

    def catch_up(self, tree: Tree) -> tuple[Inputs, bool]:
        """Forget what no longer holds. Gives the tree's inputs, and whether anything has changed."""
        memory, digest = self.memory, tree.digest
        changed = {path for path, known in memory.digests.items() if digest(path) != known}
        before, is_relisted = memory.inputs, tree.paths != memory.paths
        if is_relisted:
            changed.update(memory.paths - tree.paths)
        if before is None or is_relisted or changed & before.read or self._has_other_config(tree, before):
            inputs, digests = self.read_inputs(tree)
        else:
            inputs, digests = before, {}
        with self._all_or_nothing():
            has_stale_notes = memory.has_unowned_notes and bool(changed or is_relisted)
            if before is None or has_stale_notes or (inputs != before and _charter(inputs) != _charter(before)):
                memory = self.memory = Memory()
            elif inputs.documents != before.documents:
                memory.drop(lambda kept: kept.quoted)
            concerns_all = inputs != before or with_folders(changed) & memory.common
            if concerns_all or (self._session and self._session.holds(changed)):
                self._session = None
            memory.drop_users(changed)
            for path in changed:
                memory.digests.pop(path, None)
            memory.note_digests(digests)
            memory.inputs = self._inputs = inputs
            product = memory.product
            if memory.survey is None or is_relisted or changed & memory.steering:
                self._survey(tree, changed, is_relisted)
            if fresh := memory.product - (product - changed):
                memory.drop_searchers(_text(tree, path, memory) for path in fresh)
        return inputs, bool(changed) or is_relisted or inputs != before

    def _has_other_config(self, tree: Tree, before: Inputs) -> bool:
        """A config that is named may lie outside the tree."""
        return self._config is not None and self.read_config(tree) != before.config

    def _survey(self, tree: Tree, changed: set[str], is_relisted: bool) -> None:
        from auditor.engine.questions import answered_otherwise

        self._session = None
        memory, session = self.memory, self._session_on(tree)
        before, answers = memory.survey, memory.answers
        memory.steering, memory.answers, memory.notes = set(), set(), set()
        survey, trace = session.survey()
        memory.learn(trace)
        memory.survey, memory.paths, memory.survey_notes = survey, frozenset(tree.paths), trace.notes
        if before is None or before.basis != survey.basis:
            memory.drop_all()
            return
        old, new = unshelve(before.standings), unshelve(survey.standings)
        moved = {path for path, _ in old.items() ^ new.items()}
        subjects = answered_otherwise(session.project, answers, changed)
        memory.learn(session.trace())
        if memory.has_unowned_notes:
            # The questions that led to these may be ones that no audit would still ask.
            memory.drop_all()
            memory.answers, memory.notes, self._session = set(), set(memory.survey_notes), None
            return
        memory.drop_users(moved | subjects)
        # Results name only the source files that they need, so any of them may need a folder or a manifest.
        if not subjects <= session.project.code.keys():
            memory.drop_all()
        elif is_relisted or moved or subjects:
            memory.drop(lambda kept: kept.listed)

    def audits(
        self,
        tree: Tree,
        on_product: Sequence[str],
        progress: Callable[[int, int], None] | None,
        only: Set[str] | None = None,
    ) -> tuple[list[FileAudit], int]:
        """After `catch_up`: the audit of each test-side file and of each product rule, and how many are new."""
        memory = self.memory
        candidates = memory.survey.candidates if memory.survey else ()
        if only is not None:
            candidates = tuple(path for path in candidates if path in only)
        is_table_new = self._renew_table(tree, checks.ON_OPERATIONS in on_product)
        paths = [path for path in candidates if path not in memory.kept]
        # No path starts with a slash.
        rules = [rule for rule in on_product if f"/{rule}" not in memory.kept]
        with self._all_or_nothing():
            if rules or paths:
                self._session_on(tree).recall(memory.ways_in, memory.kept.get(TABLE))
            for rule in rules:
                memory.kept[f"/{rule}"], trace = self._session_on(tree).audit_product(rule)
                memory.learn(trace)
            if paths:
                self._audit_files(tree, paths, progress)
        keys = (*candidates, *(f"/{rule}" for rule in on_product))
        return [memory.audit(key) for key in keys], len(paths) + len(rules) + is_table_new

    def _renew_table(self, tree: Tree, is_wanted: bool) -> bool:
        """Read the operations again if they are needed, and drop the audits that used a table which has changed."""
        memory = self.memory
        if TABLE in memory.kept or not (is_wanted or any(kept.routes for kept in memory.kept.values())):
            return False
        with self._all_or_nothing():
            session = self._session_on(tree)
            session.recall(memory.ways_in, None)
            table, trace = session.audit_operations()
            memory.learn(trace)
            memory.drop(lambda kept: kept.routes not in (b"", table.routes))
            memory.kept[TABLE] = table
        return True

    def _audit_files(self, tree: Tree, paths: list[str], progress: Callable[[int, int], None] | None) -> None:
        from auditor.engine.workers import plan, share

        tasks, processes = plan({path: _size(tree, path) for path in paths}, self._jobs)
        done = 0
        with share(self._session_on(tree).audit_files, tasks, processes) as results:
            for kept, trace in results:
                self.memory.kept |= kept
                self.memory.learn(trace)
                # A worker's stamps end with it, so they are taken again here.
                self.memory.note_digests({path: tree.digest(path) for path in trace.digests})
                done += len(kept) - (TABLE in kept)
                if progress:
                    progress(done, len(paths))

    def _session_on(self, tree: Tree) -> Session:
        from auditor.engine.session import Session

        if self._session is None:
            self._sessions += 1
            if self._sessions % _SESSIONS_PER_COLLECTION == 0:
                gc.collect()  # A dropped session is all cycles, and too old for the collector to come upon.
            self._session = Session(tree, self._inputs, self.facts, self.observer)
        self._session.move_to(tree)
        return self._session

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """Forget everything if an update is interrupted, since a half-updated memory cannot be trusted."""
        try:
            yield
        except BaseException:
            self.memory, self._session = Memory(), None
            raise


def _size(tree: Tree, path: str) -> int:
    try:
        return len(tree.read(path))
    except OSError:
        return 0


def _text(tree: Tree, path: str, memory: Memory) -> str:
    """A file's text. From now on, a change to it is noticed."""
    watched = WatchedTree(tree)
    try:
        return decode(watched.read(path), path)[0]
    except OSError:
        return ""
    finally:
        memory.note_digests(watched.digests)


def _charter(inputs: Inputs) -> object:
    """The settings whose change voids every result. Other text of the documents voids only results that quote it."""
    entrypoints = [
        entry._replace(place=entry.place._replace(line=0, end_line=0), handlers=(), scope=(), allow=(), openapi=None)
        for entry in inputs.documents.entrypoints
    ]
    targets = [
        [[target[:2] for target in field] for field in (entry.handlers, entry.scope, entry.allow)]
        + [[entry.openapi[:2]] if entry.openapi else []]
        for entry in inputs.documents.entrypoints
    ]
    return inputs.config, entrypoints, targets, [(claim.key, claim.spec) for claim in inputs.documents.claims]
