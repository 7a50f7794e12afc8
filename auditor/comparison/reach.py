"""The test support that a test depends on, to any depth.

The linker says which fixtures, hooks and helpers run for it. A constant or the method of a double leaves no trace
there, so the index says what the names in that code mean. A member counts once its class or module is reached and
reached code spells its name.
"""

from __future__ import annotations

from collections.abc import Iterator

from auditor.comparison.pieces import Piece, runs_unasked
from auditor.comparison.snapshot import Snapshot, Written
from auditor.index import definitions
from auditor.index.definitions import Defined, Meaning
from auditor.index.names import Space
from auditor.model import facts as f
from auditor.model.nodes import name_of, names_in, spelling
from auditor.project.doubles import doubled_name
from auditor.project.idioms import last_name


class Reach:
    """Keeps what the tests of one snapshot share."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.index = snapshot.linker.index
        self._snapshot = snapshot
        self._read: dict[f.Node, tuple[Piece, list[Meaning]]] = {}
        self._members: dict[f.Class, list[tuple[str, Defined]]] = {}
        self._declared: dict[str, dict[f.Node, Defined]] = {}

    def of(self, test: Written) -> list[Piece]:
        return _Search(self, test).pieces()

    def read(self, found: Defined) -> tuple[Piece, list[Meaning]]:
        """A piece, with what it names in its file's scope and what it imports by itself."""
        unit, node, owner = found
        if node not in self._read:
            piece = self._snapshot.cutter.piece(self._snapshot.project.source(unit.path), node, owner)
            meant = [each for name in sorted(piece.shape.names) for each in definitions.named(self.index, unit, name)]
            sites = (site for each in f.walk(piece.node) if isinstance(each, f.Import) for site in unit.sites_of(each))
            meant += (each for site in sites if site.binding for each in definitions.imported(self.index, site, set()))
            self._read[node] = piece, meant
        return self._read[node]

    def members(self, found: Defined, cls: f.Class) -> list[tuple[str, Defined]]:
        """Each with its name, which is empty if it runs without being named, as a constructor or hook does."""
        if cls not in self._members:
            words = found.unit.idioms.words
            implicit = {cls.constructor, *words("call-method"), *words("context-method"), *words("marks-variable")}
            # It is the product that calls the methods of a double.
            is_double = bool(cls.implements or doubled_name(name_of(cls)))
            self._members[cls] = [
                ("" if is_double or name in implicit or runs_unasked(each.node) else name, each)
                for each in definitions.class_members(self.index, found.unit, cls)
                if (name := name_of(each.node)) and getattr(each.node, "role", "") != "test"
                if not isinstance(each.node, f.Assign) or each.node.value is not None
            ]
        return self._members[cls]

    def running(self, test: Written) -> Iterator[Defined]:
        """The declared functions that run for a test, and the hooks that calls declare for it."""
        linked = self._snapshot.run(test)
        yield from (Defined(self.index.unit(hook.path), hook.function) for hook in linked.group.hooks)
        for function, path in linked.timeline.functions.items():
            if path not in self._declared:
                self._declared[path] = {each.node: each for each in definitions.functions(self.index.unit(path))}
            found = self._declared[path].get(function)
            if found is not None and not found.unit.at(function).holds(test.own.at):
                yield found


class _Search:
    """The walk for one test."""

    def __init__(self, reach: Reach, test: Written) -> None:
        self._reach = reach
        self._test = test
        self._unit = reach.index.unit(test.own.at.path)
        self._local: dict[str, list[Meaning]] = {}
        self._pending: list[Meaning] = []
        self._spelt = {""}
        self._modules: list[Space] = []
        self._waiting: dict[str, list[Meaning]] = {}
        for node in test.around:
            self._enter(node)

    def _enter(self, node: f.Node) -> None:
        """Take in what a construct around the test gives to it."""
        unit = self._unit
        if isinstance(node, f.Namespace):
            self._unit = unit.inner(node)
        elif isinstance(node, f.Class):
            self._pending.append(Defined(unit, node))
        elif isinstance(node, f.Function | f.Loop):
            for inner in node.body:
                names = [name.id for name in names_in(inner.target)] if isinstance(inner, f.Assign) else []
                for name in filter(None, names or [name_of(inner)]):
                    self._local.setdefault(name, []).append(Defined(unit, inner))
        if isinstance(node, f.Loop) and node.source is not None:
            self._pending.append(Defined(unit, node.source))
        elif isinstance(node, f.If):
            self._pending.append(Defined(unit, node.test))
        elif isinstance(node, f.Call) and (
            isinstance(node.callee, f.Call) or spelling(node.callee) in map(last_name, unit.idioms.words("each"))
        ):
            self._pending.append(Defined(unit, node.callee))

    def pieces(self) -> list[Piece]:
        index, own = self._reach.index, self._test.own
        self._pending += [*self._reach.running(self._test), Defined(self._unit, own.node)]
        for name in filter(None, (own.owner, *self._unit.idioms.words("marks-variable"))):
            self._pending += definitions.named(index, self._unit, name)
        seen: set[Meaning] = set()
        found = []
        while self._pending:
            meaning = self._pending.pop()
            if meaning in seen:
                continue
            seen.add(meaning)
            if isinstance(meaning, Space):
                self._modules.append(meaning)
                self._pending += definitions.module_members(index, meaning, self._spelt)
            else:
                piece = self._follow(meaning)
                if meaning.node is not own.node and not _is_bare_class(piece.node):
                    found.append(piece)
        return found

    def _follow(self, found: Defined) -> Piece:
        piece, meant = self._reach.read(found)
        is_inside = bool(self._local) and piece.at.path == self._unit.path and self._is_nested(found.node)
        shadowed = piece.shape.names & self._local.keys() if is_inside else set()
        self._pending += (each for each in meant if isinstance(each, Space) or name_of(each.node) not in shadowed)
        self._pending += (each for name in shadowed for each in self._local[name])
        if isinstance(found.node, f.Class):
            for name, member in self._reach.members(found, found.node):
                (self._pending if name in self._spelt else self._waiting.setdefault(name, [])).append(member)
        if fresh := piece.shape.members - self._spelt:
            self._spelt |= fresh
            self._pending += (each for name in fresh for each in self._waiting.pop(name, ()))
            for module in self._modules:
                self._pending += definitions.module_members(self._reach.index, module, fresh)
        return piece

    def _is_nested(self, node: f.Node) -> bool:
        outermost = self._test.around[0]
        return outermost.start <= node.start and node.end <= outermost.end


def _is_bare_class(node: f.Node) -> bool:
    return isinstance(node, f.Class) and not node.bases and not node.decorators
