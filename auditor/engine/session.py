"""A linker that audits file after file, and tells what each result depended on."""

from __future__ import annotations

import gc
from collections.abc import Sequence, Set
from hashlib import sha256
from itertools import islice
from typing import TYPE_CHECKING

from auditor.engine.audits import Observer, audit_file, audit_operations, audit_product
from auditor.engine.facts import FactStore
from auditor.engine.garbage import make_all_old
from auditor.engine.memory import TABLE, Inputs, Kept, Survey, Trace, marks
from auditor.engine.packing import pack, shelve, unpack, unshelve
from auditor.engine.questions import QuestionedProject
from auditor.engine.results import FileAudit
from auditor.engine.watching import WatchedTree
from auditor.languages import OTHER_LANGUAGES, dialect_of
from auditor.linker import Linker
from auditor.model.documents import WaysIn
from auditor.model.tree import Tree

if TYPE_CHECKING:
    from auditor.surface.routes import Router

# What is worked out about a file takes some thirty times its size.
_PARSED_BYTES = 6 * 1024 * 1024


class Session:
    """A linker with what it has parsed. It can move to a tree with the same listing, if no file it `holds` differs."""

    def __init__(self, tree: Tree, inputs: Inputs, facts: FactStore, observer: Observer | None = None) -> None:
        self._observer = observer
        self._tree = WatchedTree(tree)
        self._facts = facts
        self._common: set[str] = set()
        self.project = QuestionedProject(self._tree, inputs.config, inputs.documents, facts.extract)
        self._linker = Linker(self.project)
        self._ways_in = self._linker.boundaries.ways_in
        self._ways_told = 0
        self._table: Kept | None = None
        self._routers: list[Router] | None = None
        self._routes_used = b""

    def recall(self, ways_in: WaysIn, table: Kept | None) -> None:
        """Reuse the handlers' symbols and the route table of earlier runs, which saves reading all the exports."""
        if table is None or self._table is None or table.routes != self._table.routes:
            self._routers = None
        self._table = table
        self._ways_in.update(ways_in)
        self._ways_told = len(self._ways_in)
        make_all_old()

    def holds(self, paths: Set[str]) -> bool:
        return any(map(self.project.holds, paths))

    def move_to(self, tree: Tree) -> None:
        self._tree.base = tree

    def survey(self) -> tuple[Survey, Trace]:
        """Sort the project's files. Call this first: a change to any file read so far voids the survey."""
        project, layout, boundaries = self.project, self._linker.layout, self._linker.boundaries
        candidates = [path for path in project.code if layout.may_hold_tests(path)]
        standings = {
            path: (layout.is_product(path), layout.role(path), layout.path_reason(path), layout.in_test_folder(path))
            for path in project.code
        }
        others = (path for path in project.tree.paths if path.rpartition(".")[2] in OTHER_LANGUAGES)
        standings |= {path: (False, "", layout.path_reason(path), False) for path in others}
        entrypoints = project.documents.entrypoints
        targets = [each for entry in entrypoints for each in (*entry.handlers, *entry.allow, *entry.mockable)]
        named = [
            [
                (path, project.resolver_for(path).module_of(path), project.resolver_for(path).package_of(path))
                for path in files
            ]
            for files in map(boundaries.files_of, targets)
        ]
        product = frozenset(path for path, standing in standings.items() if standing[0])
        project.answers.clear()
        trace = self.trace()
        survey = Survey(repr((project.languages, named)), tuple(candidates), product, shelve(standings))
        return survey, trace._replace(steered=frozenset(trace.digests))

    def trace(self) -> Trace:
        """What has been looked at since the last call."""
        project = self.project
        answers = shelve(project.answers) if project.answers else b""
        steered, notes = frozenset(project.resolver_reads), frozenset(project.notes)
        ways_in = dict(islice(self._ways_in.items(), self._ways_told, None))
        trace = Trace(self._tree.digests, steered, answers, notes, frozenset(self._common), ways_in)
        self._tree.digests, self._common, self._ways_told = {}, set(), len(self._ways_in)
        project.answers.clear()
        project.resolver_reads.clear()
        return trace

    def audit_files(self, paths: Sequence[str]) -> tuple[dict[str, Kept], Trace]:
        """The audit of each file, and the table of operations if one of them needed it."""
        had_table = self._table is not None
        kept = {path: self._audit_file(path) for path in paths}
        return kept if had_table or self._table is None else kept | {TABLE: self._table}, self.trace()

    def audit_operations(self) -> tuple[Kept, Trace]:
        return self._kept_table(), self.trace()

    def _kept_table(self) -> Kept:
        if self._table is None:
            was_listed = self._tree.was_listed
            audit = audit_operations(self._linker)
            routes = [each._replace(place=None) for each in unshelve(audit.table).operations if each.kind == "route"]
            digest = sha256(repr(routes).encode("utf-8", "surrogatepass")).digest()
            self._table = self._kept(audit)._replace(listed=True, quoted=True, routes=digest)
            self._tree.was_listed = was_listed
        return self._table

    def _route_tables(self) -> list[Router]:
        from auditor.surface.routes import routers_of

        table = self._kept_table()
        if self._routers is None:
            self._routers = list(routers_of(unshelve(unpack(table.audit).table)).values())
        self._routes_used = table.routes
        return self._routers

    def audit_product(self, rule: str) -> tuple[Kept, Trace]:
        audit = audit_product(self._linker, rule)
        self._set_common_apart()
        return self._kept(audit)._replace(listed=True, quoted=True), self.trace()

    def _audit_file(self, path: str) -> Kept:
        if self.project.parsed_bytes > _PARSED_BYTES:
            self.project.forget_all()
            self._linker = Linker(self.project)
            self._linker.boundaries.ways_in = self._ways_in
            gc.collect()
        index = self._linker.index
        is_shared = index.has_read(path) or index.layout.is_product(path)
        self._tree.was_listed = False
        self._routes_used = b""
        audit = audit_file(self._linker, path, self._route_tables, self._observer)
        self._set_common_apart()
        if not is_shared and not index.is_needed(path, audit.needs):
            self._forget(path)
        self._facts.save()
        # Collecting only what is new frees the file's cycles, and never walks the long-lived product again.
        gc.collect(0)
        return self._kept(audit)._replace(routes=self._routes_used)

    def _set_common_apart(self) -> None:
        """Move the handlers' files to `_common`, or each test of a monorepo would list them all as its needs."""
        consulted = self._linker.boundaries.consulted
        self._common |= self._linker.index.needs(consulted)
        consulted.clear()

    def _forget(self, path: str) -> None:
        """Free a test file once it is audited. Few are used by another, and they are most of a suite's memory."""
        self._linker.forget(path)
        self._facts.release(self.project.source(path).data, dialect_of(path))
        self.project.forget(path)

    def _kept(self, audit: FileAudit) -> Kept:
        documents = self.project.documents.paths
        places = [finding.place for finding in audit.findings]
        places += (each.place for finding in audit.findings for each in finding.related)
        quoted = bool(audit.citing) or any(place.path in documents for place in places)
        packed = pack(audit._replace(needs=frozenset(), searched=frozenset()))
        return Kept(packed, marks(audit.needs), audit.searched, self._tree.was_listed, quoted)
