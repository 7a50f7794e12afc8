"""The one engine behind every command: discover, extract, link, check, sift."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from auditor import checks, languages
from auditor.documents import load_documents
from auditor.engine.assembly import assemble
from auditor.engine.config import load_config
from auditor.engine.results import FileAudit
from auditor.engine.sifting import chosen_rules
from auditor.engine.tree import DiskTree, OverlayTree
from auditor.model.report import Report, Request
from auditor.model.tree import Tree

if TYPE_CHECKING:
    from auditor.languages.base import Language
    from auditor.linker.link import Linker
    from auditor.model.facts import FileFacts


class _Kept(NamedTuple):
    audit: FileAudit
    digests: dict[str, str]


class Engine:
    """Remembers facts by content, and each file's audit with what it depended on. `tree` replaces the disk."""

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
        self._config = config
        self._tree = tree or (lambda: DiskTree(root, tracked_only))
        self._facts: dict[tuple[bytes, str], FileFacts] = {}
        self._kept: dict[str, _Kept] = {}
        self._basis: object = None
        self._shared: dict[str, str] = {}
        self._notes: dict[str, None] = {}

    def link(self, overlays: Mapping[str, bytes | None] = {}) -> Linker:
        """The project, ready to have its files linked."""
        from auditor.linker.idioms import validate
        from auditor.linker.link import Linker
        from auditor.linker.project import Project

        tree = OverlayTree(self._tree(), overlays) if overlays else self._tree()
        config = load_config(tree, self.root, self._config)
        validate(config, list(languages.SUFFIXES))
        return Linker(Project(tree, config, load_documents(tree, config), self._extract))

    def _extract(self, language: Language, data: bytes, dialect: str) -> FileFacts:
        if (data, dialect) not in self._facts:
            self._facts[data, dialect] = language.extract(data, dialect)
        return self._facts[data, dialect]

    def run(self, request: Request) -> Report:
        from auditor.engine.audits import audit_file, audit_product

        linker = self.link(request.overlays)
        project = linker.project
        tree, rules = project.tree, chosen_rules(project.config, request)
        basis = (frozenset(tree.paths), project.config, project.documents)
        if basis != self._basis or not _unchanged(tree, self._shared):
            self._basis, self._kept, self._shared, self._notes = basis, {}, {}, {}
        candidates = [path for path in project.code if linker.layout.may_hold_tests(path)]
        audits = []
        for done, path in enumerate(candidates):
            kept = self._kept.get(path)
            if kept is None or not _unchanged(tree, kept.digests):
                audit = audit_file(linker, path)
                product = linker.layout.product_files() if audit.searched else ()
                kept = self._kept[path] = _Kept(audit, {each: tree.digest(each) for each in (*audit.needs, *product)})
            audits.append(kept.audit)
            if request.progress:
                request.progress(done + 1, len(candidates))
        wanted = [rule for rule in checks.ON_PRODUCT if rule in rules or rule == "unsupported-language"]
        audits.append(audit_product(linker, wanted))
        self._shared |= {path: tree.digest(path) for path in project.resolver_reads}
        self._notes |= project.notes
        return assemble(str(self.root), tree, project.config, project.documents, audits, sorted(self._notes), request)


def _unchanged(tree: Tree, digests: dict[str, str]) -> bool:
    return all(tree.digest(path) == digest for path, digest in digests.items())
