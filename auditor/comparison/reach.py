"""The test support that a test depends on, to any depth.

The linker says which fixtures, hooks and helpers run for it. A constant, a table or the method of a double leaves no
trace there, so the names in that code are followed through the index. A member counts once its class is reached and
reached code spells its name.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from auditor.comparison.pieces import Piece, name_of, runs_unasked
from auditor.comparison.snapshot import Snapshot, Written
from auditor.comparison.tables import last_names
from auditor.index.names import Candidate, Named, Nested, Space
from auditor.index.units import Unit
from auditor.model import facts as f
from auditor.model.nodes import names_in, spelling
from auditor.project.doubles import doubled_name


class _Defined(NamedTuple):
    unit: Unit
    node: f.Node
    owner: str = ""


class _Container(NamedTuple):
    """A test-side module, or the class `node` in one."""

    units: tuple[Unit, ...]
    node: f.Class | None = None


_Target = _Defined | _Container


class Reach:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.index = snapshot.linker.index
        self._pieces: dict[f.Node, Piece] = {}
        self._edges: dict[f.Node, list[_Target]] = {}
        self._members: dict[_Container, dict[str, list[_Target]]] = {}
        self._declared: dict[str, dict[f.Node, _Defined]] = {}

    def of(self, test: Written) -> list[Piece]:
        return _Search(self, test).pieces()

    def piece(self, found: _Defined) -> Piece:
        if found.node not in self._pieces:
            source = self.snapshot.project.source(found.unit.path)
            self._pieces[found.node] = self.snapshot.cutter.piece(source, found.node, found.owner)
        return self._pieces[found.node]

    def edges(self, found: _Defined) -> list[_Target]:
        """What a piece names in its file's scope, and what it imports by itself."""
        if found.node not in self._edges:
            piece = self.piece(found)
            targets = [target for name in sorted(piece.shape.names) for target in self.named(found.unit, name)]
            for node in f.walk(piece.node):
                if isinstance(node, f.Import):
                    targets += (
                        each for binding in node.bindings for each in self._imported(found.unit, node, binding, set())
                    )
            self._edges[found.node] = targets
        return self._edges[found.node]

    def named(self, unit: Unit, name: str) -> list[_Target]:
        return self._targets(self.index.visible(unit, name, test_side=True), set())

    def _imported(self, unit: Unit, node: f.Import, binding: f.Binding, seen: set[Candidate]) -> list[_Target]:
        site = unit.site(node, binding)
        module = site.resolution.module
        if module is not None and module.files and not self._test_side(module.files):
            return []
        return self._targets(self.index.imported(site), seen)

    def _targets(self, candidates: Iterable[Candidate], seen: set[Candidate]) -> list[_Target]:
        """What the first candidate that is defined stands for, with imports followed."""
        for candidate in candidates:
            if isinstance(candidate, Nested):
                return self._module(candidate.space, seen)
            if candidate.definitions and candidate not in seen:
                seen.add(candidate)
                return [] if candidate.unit.is_product else self._defined(candidate.unit, candidate.name, seen)
        return []

    def _module(self, space: Space, seen: set[Candidate]) -> list[_Target]:
        units = (space.unit,) if space.unit else tuple(map(self.index.unit, self._test_side(space.module.files)))
        found: list[_Target] = [_Container(units)] if units else []
        for unit in units:
            if whole := unit.facts.exports.get(f.WHOLE):
                found += self._targets([Named(unit, whole)], seen)
        return found

    def _defined(self, home: Unit, name: str, seen: set[Candidate]) -> list[_Target]:
        found: list[_Target] = []
        for definition in home.definitions[name]:
            if isinstance(definition, tuple):
                found += self._imported(home, *definition, seen)
                if _is_alias(definition[1]):
                    found.append(_Defined(home, definition[1]))
            elif isinstance(definition, f.Namespace):
                found.append(_Container((home.inner(definition),)))
            else:
                found.append(_Defined(home, definition))
        return found

    def _test_side(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if not self.index.layout.is_product(path)]

    def members(self, container: _Container) -> dict[str, list[_Target]]:
        """By name. Those under the empty name run without being named, as a constructor or hook does."""
        if container not in self._members:
            table = self._members[container] = {}
            if container.node is None:
                for unit in container.units:
                    for name in {*unit.definitions, *unit.facts.exports}:
                        table.setdefault(name, []).extend(self.named(unit, unit.facts.exports.get(name, name)))
            else:
                for name, member in self._class_members(container.units[0], container.node):
                    table.setdefault(name, []).append(member)
        return self._members[container]

    def _class_members(self, unit: Unit, cls: f.Class) -> Iterator[tuple[str, _Defined]]:
        owner = name_of(cls)
        homes = dict.fromkeys([unit, *map(self.index.unit, self._test_side(unit.module.files))])
        outside = [(home, node) for home in homes for node in home.methods.get(owner, {}).values()]
        implicit = {cls.constructor, *unit.idioms.words("call-method"), *unit.idioms.words("context-method")}
        # It is the product that calls the methods of a double.
        is_double = bool(cls.implements or doubled_name(owner))
        for home, node in [*((unit, node) for node in cls.body), *outside]:
            name = name_of(node)
            is_implicit = is_double or name in implicit or name in unit.idioms.words("marks-variable")
            if getattr(node, "role", "") != "test" and name and not (isinstance(node, f.Assign) and node.value is None):
                yield "" if is_implicit or runs_unasked(node) else name, _Defined(home, node, owner)

    def running(self, test: Written) -> Iterator[_Defined]:
        """The declared functions that run for a test, and the hooks that calls declare for it."""
        linked = self.snapshot.run(test)
        yield from (_Defined(self.index.unit(hook.path), hook.function) for hook in linked.group.hooks)
        for function, path in linked.timeline.functions.items():
            if path not in self._declared:
                self._declared[path] = {each.node: each for each in _functions(self.index.unit(path))}
            found = self._declared[path].get(function)
            if found is not None and not found.unit.at(function).holds(test.own.at):
                yield found


def _functions(unit: Unit) -> Iterator[_Defined]:
    yield from (_Defined(unit, node) for methods in unit.methods.values() for node in methods.values())
    for node in unit.declarations():
        if isinstance(node, f.Namespace):
            yield from _functions(unit.inner(node))
        elif isinstance(node, f.Class):
            yield from (_Defined(unit, each, name_of(node)) for each in node.body if isinstance(each, f.Function))
        else:
            yield _Defined(unit, node)


def _is_alias(binding: f.Binding) -> bool:
    """An import that renames what it brings decides what a name in a test means."""
    return bool(binding.steps) and not binding.head and binding.steps[-1].id not in (binding.local, "default")


class _Search:
    """The walk for one test."""

    def __init__(self, reach: Reach, test: Written) -> None:
        self._reach = reach
        self._test = test
        self._unit = reach.index.unit(test.own.at.path)
        self._local: dict[str, list[_Target]] = {}
        self._pending: list[_Target] = []
        self._spelt = {""}
        self._waiting: dict[str, list[_Target]] = {}
        for node in test.around:
            self._enter(node)

    def _enter(self, node: f.Node) -> None:
        """Take in what a construct around the test gives to it."""
        unit = self._unit
        if isinstance(node, f.Namespace):
            self._unit = unit.inner(node)
        elif isinstance(node, f.Class):
            self._pending.append(_Defined(unit, node))
        elif isinstance(node, f.Function | f.Loop):
            for inner in node.body:
                names = [name.id for name in names_in(inner.target)] if isinstance(inner, f.Assign) else []
                for name in filter(None, names or [name_of(inner)]):
                    self._local.setdefault(name, []).append(_Defined(unit, inner))
        if isinstance(node, f.Loop) and node.source is not None:
            self._pending.append(_Defined(unit, node.source))
        elif isinstance(node, f.If):
            self._pending.append(_Defined(unit, node.test))
        elif isinstance(node, f.Call) and (
            isinstance(node.callee, f.Call) or spelling(node.callee) in last_names(unit.idioms, "each")
        ):
            self._pending.append(_Defined(unit, node.callee))

    def pieces(self) -> list[Piece]:
        reach, own = self._reach, self._test.own
        self._pending += [*reach.running(self._test), _Defined(self._unit, own.node)]
        self._pending += reach.named(self._unit, own.owner) if own.owner else ()
        for name in self._unit.idioms.words("marks-variable"):
            self._pending += reach.named(self._unit, name)
        seen: set[_Target] = set()
        found = []
        while self._pending:
            target = self._pending.pop()
            if target in seen:
                continue
            seen.add(target)
            if isinstance(target, _Container):
                for name, members in reach.members(target).items():
                    (self._pending if name in self._spelt else self._waiting.setdefault(name, [])).extend(members)
            else:
                piece = self._follow(target)
                if target.node is not own.node and not _is_bare_class(piece.node):
                    found.append(piece)
        return found

    def _follow(self, target: _Defined) -> Piece:
        piece, node = self._reach.piece(target), target.node
        shape, spelt = piece.shape, piece.shape.members
        is_inside = bool(self._local) and piece.at.path == self._unit.path and self._is_nested(node)
        shadowed = shape.names & self._local.keys() if is_inside else set()
        edges = self._reach.edges(target)
        self._pending += (e for e in edges if not (isinstance(e, _Defined) and name_of(e.node) in shadowed))
        self._pending += (each for name in shadowed for each in self._local[name])
        if isinstance(node, f.Class):
            self._pending.append(_Container((target.unit,), node))
        for name in spelt - self._spelt:
            self._pending += self._waiting.pop(name, ())
        self._spelt |= spelt
        return piece

    def _is_nested(self, node: f.Node) -> bool:
        outermost = self._test.around[0]
        return outermost.start <= node.start and node.end <= outermost.end


def _is_bare_class(node: f.Node) -> bool:
    return isinstance(node, f.Class) and not node.bases and not node.decorators
