"""The project as one commit has it, linked only as far as it is asked about."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from auditor import languages
from auditor.comparison.pieces import Cutter, Piece
from auditor.comparison.shapes import children
from auditor.documents.suppressions import Suppression, read_suppressions
from auditor.engine.affected import Dependents
from auditor.engine.pipeline import Engine
from auditor.engine.versions import Version
from auditor.index.mentions import has_word
from auditor.languages import dialect_of
from auditor.model import facts as f
from auditor.model.linked import LinkedTest
from auditor.model.symbols import At
from auditor.model.text import Source
from auditor.model.tree import Tree
from auditor.project.naming import LEVEL_WORDS

_KEPT_SNAPSHOTS = 4


@dataclass(slots=True, eq=False)
class Written:
    """A test with its own code, less its title, and the nodes `around` it from the outside in."""

    linked: LinkedTest
    own: Piece
    around: Sequence[f.Node]
    ran: bool = False


class Snapshots:
    """The latest few, since the snapshot of one commit is also the one before the next."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._cutter = Cutter()
        self._kept: dict[Tree, Snapshot] = {}

    def of(self, tree: Tree) -> Snapshot:
        found = self._kept.pop(tree, None) or Snapshot(self._engine.version(tree), self._cutter)
        self._kept = dict([*self._kept.items(), (tree, found)][-_KEPT_SNAPSHOTS:])
        return found


class Snapshot:
    """A config or document that is invalid in some old commit cannot be mended, so it is a `fault` and no error."""

    def __init__(self, version: Version, cutter: Cutter) -> None:
        self.linker, self.fault = version
        self.project = self.linker.project
        self.tree = self.project.tree
        self.config = self.project.config
        self.documents = self.project.documents
        self.cutter = cutter
        self.dependents = Dependents(self.linker.layout)
        self._tests: dict[str, list[Written]] = {}
        self._suppressions: dict[str, list[Suppression]] = {}

    def holds_tests(self, path: str) -> bool:
        return path in self.project.code and self.linker.layout.may_hold_tests(path)

    def is_passed_over(self, path: str) -> bool:
        return self.project.resolver_for(path).is_passed_over(path)

    def filters(self, path: str) -> set[str]:
        return set(self.project.resolver_for(path).filters(path))

    def gates(self, path: str) -> Counter[str]:
        found = self.project.resolver_for(path).gates(path) if path in self.project.code else ()
        return Counter(gate.text for gate in found)

    def build_conditions(self, at: At) -> set[str]:
        gates = self.project.resolver_for(at.path).gates(at.path)
        return {gate.text for gate in gates if gate.start <= at.start < gate.end}

    def deselects(self, test: LinkedTest) -> bool:
        """A mark that names a level is there to have the test run apart."""
        path = test.id.partition("::")[0]
        marks = tuple(mark.name for mark in test.marks if mark.name not in LEVEL_WORDS)
        return self.project.resolver_for(path).deselects(path, test.id, marks)

    def is_test_side(self, path: str) -> bool:
        if path not in self.project.code or self.linker.layout.excluded(path):
            return False
        return self.holds_tests(path) or not self.linker.layout.is_product(path)

    def product_spells(self, name: str, likeliest: str = "") -> bool:
        """Whether some file of the product holds a name as a whole word, outside its comments."""
        paths = (path for path in (likeliest, *self.project.code) if path in self.project.code)
        word, product = name.encode("utf-8", "replace"), filter(self.linker.layout.is_product, paths)
        holding = (path for path in product if has_word(self.project.source(path).data, word))
        return bool(name) and any(has_word(self._without_comments(path), word) for path in holding)

    def shipped_text(self, path: str) -> str:
        """That of a product file, without its comments and what is compiled only for tests. Empty if it is gone."""
        if path not in self.project.code:
            return ""
        return languages.load(self.project.code[path]).shipped(self._without_comments(path)).decode(errors="replace")

    def _without_comments(self, path: str) -> bytes:
        data = bytearray(self.project.source(path).data)
        for each in self.project.facts(path).comments:
            data[each.start : each.end] = b" " * (each.end - each.start)
        return bytes(data)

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
        return written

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
