"""The project as one commit has it, linked only as far as it is asked about."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

from auditor import languages
from auditor.comparison.pieces import Cutter, Piece
from auditor.comparison.shapes import children
from auditor.documents import load_documents
from auditor.documents.suppressions import Suppression, read_suppressions
from auditor.engine.config import load_config
from auditor.languages import dialect_of
from auditor.linker import Linker
from auditor.model import facts as f
from auditor.model.config import Config
from auditor.model.documents import Documents
from auditor.model.errors import AuditError
from auditor.model.globs import Globs
from auditor.model.linked import LinkedTest
from auditor.model.symbols import At
from auditor.model.text import Source
from auditor.model.tree import Tree
from auditor.project.files import Project, extract
from auditor.project.idioms import Idioms

_KEPT_FILES = 2000
_KEPT_SNAPSHOTS = 4
_DOCUMENTS = (".md", ".markdown", ".mdx")


@dataclass(slots=True, eq=False)
class Written:
    """A test with its own code, less its title, and the nodes `around` it from the outside in."""

    linked: LinkedTest
    own: Piece
    around: Sequence[f.Node]
    ran: bool = False


class Memory:
    """What the snapshots of one run share: commits differ in few files."""

    def __init__(self, root: Path, config: Path | None = None) -> None:
        self.cutter = Cutter()
        self.extract = lru_cache(_KEPT_FILES)(lambda name, data, dialect: extract(languages.load(name), data, dialect))
        self._snapshots: dict[Tree, Snapshot] = {}
        self._root = root
        self._config = config
        self._idioms: dict[tuple[str, str], Idioms] = {}
        self._documents: dict[object, Documents] = {}

    def snapshot(self, tree: Tree) -> Snapshot:
        """A commit's snapshot is kept a while, since it is also the one before the next commit."""
        found = self._snapshots.pop(tree, None) or Snapshot(tree, self)
        self._snapshots = dict([*self._snapshots.items(), (tree, found)][-_KEPT_SNAPSHOTS:])
        return found

    def config(self, tree: Tree) -> Config:
        return load_config(tree, self._root, self._config)

    def idioms(self, language: str, config: Config) -> Idioms:
        key = language, repr((config.idioms, config.assertions))
        if key not in self._idioms:
            self._idioms[key] = Idioms(language, config)
        return self._idioms[key]

    def documents(self, tree: Tree, config: Config) -> Documents:
        paths = [path for path in tree.paths if path.lower().endswith(_DOCUMENTS) or path == config.architecture]
        paths += filter(Globs(config.claims).match, tree.paths) if config.claims else ()
        key = repr(config), frozenset((path, tree.digest(path)) for path in paths)
        if key not in self._documents:
            self._documents = dict(list(self._documents.items())[-_KEPT_SNAPSHOTS:])
            self._documents[key] = load_documents(tree, config)
        return self._documents[key]


class _Project(Project):
    def __init__(self, tree: Tree, config: Config, documents: Documents, memory: Memory) -> None:
        super().__init__(tree, config, documents, lambda language, *rest: memory.extract(language.name, *rest))
        self._memory = memory

    def idioms(self, language: str) -> Idioms:
        return self._memory.idioms(language, self.config)


class Snapshot:
    """A config or document that is invalid in some old commit cannot be mended, so it is a `fault` and no error."""

    def __init__(self, tree: Tree, memory: Memory) -> None:
        self.tree = tree
        self.fault: AuditError | None = None
        self.config, self.documents = Config(), Documents()
        try:
            self.config = memory.config(tree)
            self.documents = memory.documents(tree, self.config)
        except AuditError as error:
            self.fault = error
        self.project = _Project(tree, self.config, self.documents, memory)
        self.cutter = memory.cutter
        self._tests: dict[str, list[Written]] = {}
        self._suppressions: dict[str, list[Suppression]] = {}

    @cached_property
    def linker(self) -> Linker:
        return Linker(self.project, thorough=True)

    def holds_tests(self, path: str) -> bool:
        return path in self.project.code and self.linker.layout.may_hold_tests(path)

    def is_test_side(self, path: str) -> bool:
        if path not in self.project.code or self.linker.layout.excluded(path):
            return False
        return self.holds_tests(path) or not self.linker.layout.is_product(path)

    def pieces(self, path: str) -> list[Piece]:
        if path not in self.project.code:
            return []
        return list(self.cutter.cut(self.project.source(path), self.project.facts(path).body))

    def shipped_pieces(self, path: str) -> list[Piece]:
        """The pieces of a product file, without what is compiled only for tests."""
        language, written = languages.load(self.project.code[path]), self.project.source(path).data
        data = language.shipped(written)
        facts = self.project.facts(path) if data == written else language.extract(data, dialect_of(path))
        pieces = self.cutter.cut(Source(path, data), facts.body)
        return [each for each in pieces if not language.inline_tests or getattr(each.node, "role", "") != "test"]

    def suppressions(self, path: str) -> list[Suppression]:
        if path not in self._suppressions:
            self._suppressions[path] = read_suppressions(self.project.source(path), self.project.facts(path).comments)
        return self._suppressions[path]

    def tests(self, path: str) -> list[Written]:
        """The tests that a runner collects from the file. What they do is left to `run`."""
        if path not in self._tests:
            self._tests[path] = self._written(self.linker.tests_of(path)) if self.holds_tests(path) else []
        return self._tests[path]

    def run(self, test: Written) -> LinkedTest:
        if not test.ran:
            test.linked = self.linker.follow(test.linked)
            test.ran = True
        return test.linked

    def _written(self, tests: list[LinkedTest]) -> list[Written]:
        chains: dict[At, list[f.Node]] = {}
        for path in {test.extent.path for test in tests}:
            extents = sorted({test.extent for test in tests if test.extent.path == path})
            _locate(self.project.facts(path).body, extents, [], chains)
        written = []
        for test in tests:
            *around, node = chains.get(test.extent) or [f.Block(*test.extent[1:], [])]
            if isinstance(node, f.Call):
                node = _untitled(node, test.at)
            written.append(Written(test, self.cutter.piece(self.project.source(test.extent.path), node), around))
        # Of two plain functions with one name in one scope, only the later exists.
        plain = [each for each in written if isinstance(each.own.node, f.Function) and not each.own.node.decorators]
        last = {(each.own.at.path, each.own.title, *each.around): each for each in plain}
        shadowed = {each for each in plain if last[each.own.at.path, each.own.title, *each.around].own.at > each.own.at}
        return [each for each in written if each not in shadowed]

    def chain(self, at: At) -> list[f.Node]:
        """The outermost node that fills a place, after the nodes around it."""
        chains: dict[At, list[f.Node]] = {}
        _locate(self.project.facts(at.path).body, [at], [], chains)
        return chains.get(at, [])

    def quote(self, at: At) -> str:
        """The code at a place, on one line."""
        return " ".join(self.project.source(at.path).text(at.start, at.end).split()).replace("`", "'")


def _locate(nodes: Sequence[f.Node], extents: list[At], around: list[f.Node], chains: dict[At, list[f.Node]]) -> None:
    path = extents[0].path
    for node in nodes:
        index = bisect_left(extents, (path, node.start, 0))
        if index == len(extents) or extents[index].start >= node.end:
            continue
        here = At(path, node.start, node.end)
        if here in extents[index : index + 2] and not isinstance(node, f.Return | f.Block):
            chains.setdefault(here, [*around, node])
        else:
            _locate(list(children(node)), extents, [*around, node], chains)


def _untitled(call: f.Call, title: At) -> f.Call:
    def kept(node: f.Node) -> f.Node:
        if isinstance(node, f.Record):
            return replace(node, fields=[(key, kept(value)) for key, value in node.fields])
        is_title = (node.start, node.end) == title[1:] and not isinstance(node, f.Function)
        return f.Const(node.start, node.end, "") if is_title else node

    return replace(call, args=[kept(arg) for arg in call.args])
