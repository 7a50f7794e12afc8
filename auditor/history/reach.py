"""The test support that a test names, to any depth.

The linker's events show only support that acts. A changed constant, table or pure helper leaves no event,
so names are followed here. A member counts once its class is reached and reached code spells its name.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from auditor.history.names import is_named
from auditor.history.pieces import Piece, name_of, runs_unasked
from auditor.history.snapshot import Snapshot, Written
from auditor.history.tables import last_names
from auditor.linker import fixtures, modules
from auditor.linker.events import Declared
from auditor.linker.library.doubles import doubled_name
from auditor.linker.sites import site_of
from auditor.linker.suites import Group
from auditor.linker.units import Unit
from auditor.linker.values import Closure
from auditor.model import facts as f
from auditor.model.nodes import names_in, spelling

_MAX_REEXPORTS = 8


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
        self.machine = snapshot.linker.machine
        self._pieces: dict[f.Node, Piece] = {}
        self._edges: dict[f.Node, list[_Target]] = {}
        self._members: dict[_Container, dict[str, list[_Target]]] = {}
        self._hooks: dict[Group, list[_Target]] = {}
        self._skips: dict[f.Node, list[_Target]] = {}
        self._tables: dict[Unit, list[fixtures.Table]] = {}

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
                    targets += (each for binding in node.bindings for each in self._imported(found.unit, node, binding))
            self._edges[found.node] = targets
        return self._edges[found.node]

    def named(self, unit: Unit, name: str, depth: int = 0) -> Iterator[_Target]:
        if depth > _MAX_REEXPORTS:
            return
        home = self._home_of(unit, name)
        if home is None:
            for node, binding in unit.stars:
                for source in self._imported(unit, node, binding, depth + 1):
                    if isinstance(source, _Container):
                        yield from (found for each in source.units for found in self.named(each, name, depth + 2))
        elif not home.is_product:
            for definition in home.definitions.get(name, ()):
                if isinstance(definition, tuple):
                    yield from self._imported(home, *definition, depth + 1)
                    if _is_alias(definition[1]):
                        yield _Defined(home, definition[1])
                elif isinstance(definition, f.Namespace):
                    yield _Container((modules.namespace(self.machine, home, definition),))
                else:
                    yield _Defined(home, definition)

    def _home_of(self, unit: Unit, name: str) -> Unit | None:
        """As the linker finds it, but without parsing the product files of a package to look for it."""
        if name in unit.definitions or unit.outer is not None or name.endswith("!"):
            return modules.home_of(self.machine, unit, name)
        return modules.declaring(self.machine, self._test_side(unit.module.files), name)

    def _test_side(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if not self.machine.layout.is_product(path)]

    def fixture_tables(self, unit: Unit) -> list[fixtures.Table]:
        """Nearest first."""
        if unit not in self._tables:
            ambient = unit.resolver.ambient(unit.path) if unit.idioms.words("get-fixture") else []
            homes = [unit, *filter(None, [unit.outer]), *map(self.machine.unit, ambient)]
            self._tables[unit] = [table for home in homes if (table := fixtures.of_unit(self.machine, home))]
        return self._tables[unit]

    def _imported(self, unit: Unit, node: f.Import, binding: f.Binding, depth: int = 0) -> Iterator[_Target]:
        module = site_of(unit, node, binding).resolution.module
        steps = [step.id for step in binding.steps]
        while module is not None and steps and (child := unit.resolver.submodule(module, steps[0])):
            module, steps = child, steps[1:]
        units = tuple(map(self.machine.unit, self._test_side(module.files if module else ())))
        found: list[_Target] = [_Container(units)] if units else []
        if module is None and node.lexical:
            found = list(self.named(unit, node.specifier.id, depth + 1))
        if not steps or steps == ["default"]:
            yield from found
        for step in steps or [f.WHOLE]:
            yield from (each for each in found if isinstance(each, _Defined))
            homes = [home for each in found if isinstance(each, _Container) for home in each.units]
            found = [each for home in homes for name in (step, f.WHOLE) for each in self._exported(home, name, depth)]
        yield from found

    def _exported(self, unit: Unit, name: str, depth: int) -> Iterator[_Target]:
        local = unit.facts.exports.get(name, name)
        if local in unit.definitions or (unit.stars and name != f.WHOLE):
            yield from self.named(unit, local, depth + 1)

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
        homes = dict.fromkeys([unit, *map(self.machine.unit, self._test_side(unit.module.files))])
        outside = [(home, node) for home in homes for node in home.methods.get(owner, {}).values()]
        implicit = {cls.constructor, *unit.idioms.words("call-method"), *unit.idioms.words("context-method")}
        # It is the product that calls the methods of a double.
        is_double = bool(cls.implements or doubled_name(owner))
        for home, node in [*((unit, node) for node in cls.body), *outside]:
            name = name_of(node)
            is_implicit = is_double or name in implicit or name in unit.idioms.words("marks-variable")
            if getattr(node, "role", "") != "test" and name and not (isinstance(node, f.Assign) and node.value is None):
                yield "" if is_implicit or runs_unasked(node) else name, _Defined(home, node, owner)

    def skips(self, unit: Unit, block: Sequence[f.Node]) -> list[_Target]:
        """The statements of a file or group by which all of its tests skip."""
        if block and block[0] not in self._skips:
            tests = {test.own.at.start for test in self.snapshot.tests(unit.path)}
            statements = (node for node in block if node.start not in tests and _skips_all(node))
            self._skips[block[0]] = [_Defined(unit, node) for node in statements]
        return self._skips[block[0]] if block else []

    def hooks(self, group: Group, unit: Unit) -> list[_Target]:
        """What runs before and after each test of a group."""
        if group not in self._hooks:
            events = (event for summary in group.setup.reached() for event in summary.events)
            declared = (
                event for event in events if isinstance(event, Declared) and event.kind in ("setup", "teardown")
            )
            found: list[_Target] = [_Defined(body.scope.unit, body.node) for event in declared for body in event.bodies]
            for home in map(self.machine.unit, self._test_side(unit.module.files)):
                functions = (node for node in home.declarations() if isinstance(node, f.Function))
                found += (_Defined(home, node) for node in functions if node.role in ("setup", "teardown"))
            found += (each for name in unit.idioms.words("marks-variable") for each in self.named(unit, name))
            self._hooks[group] = found
        return self._hooks[group]


def _skips_all(node: f.Node) -> bool:
    if isinstance(node, f.If):
        return any(map(_skips_all, node.then))
    call = node.value if isinstance(node, f.Assign) else node
    if not isinstance(call, f.Call) or any(isinstance(arg, f.Function) for arg in call.args):
        return False
    return is_named("skip-all", spelling(call.callee))


def _is_alias(binding: f.Binding) -> bool:
    """An import that renames what it brings decides what a name in a test means."""
    return bool(binding.steps) and not binding.head and binding.steps[-1].id not in (binding.local, "default")


class _Search:
    """The walk for one test."""

    def __init__(self, reach: Reach, test: Written) -> None:
        self._reach = reach
        self._test = test
        self._unit = reach.machine.unit(test.own.at.path)
        self._local: dict[str, list[_Target]] = {}
        self._pending = list(reach.skips(self._unit, self._unit.body))
        self._fixtures: set[f.Node] = {test.own.node}
        self._spelt = {""}
        self._waiting: dict[str, list[_Target]] = {}
        for node in test.around:
            self._enter(node)
        self._tables = reach.fixture_tables(self._unit)

    def _enter(self, node: f.Node) -> None:
        """Take in what a construct around the test gives to it."""
        unit = self._unit
        if isinstance(node, f.Namespace):
            self._unit = modules.namespace(self._reach.machine, unit, node)
        elif isinstance(node, f.Class):
            self._pending.append(_Defined(unit, node))
        elif isinstance(node, f.Function | f.Loop):
            self._pending += self._reach.skips(unit, node.body)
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

    def _request(self, name: str, asker: f.Node | None = None) -> None:
        """A fixture that asks for its own name gets the one that it overrides."""
        functions = [table[name].function for table in self._tables if name in table]
        closures = [each for each in functions if isinstance(each, Closure) and not each.scope.unit.is_product]
        start = next((index for index, each in enumerate(closures, 1) if each.node is asker), 0)
        for closure in closures[start : start + 1]:
            self._fixtures.add(closure.node)
            self._pending.append(_Defined(closure.scope.unit, closure.node))

    def pieces(self) -> list[Piece]:
        reach, own = self._reach, self._test.own
        self._pending += [*reach.hooks(self._test.linked.found.group, self._unit), _Defined(self._unit, own.node)]
        self._pending += reach.named(self._unit, own.owner) if own.owner else ()
        for name in (name for table in self._tables for name, each in table.items() if each.automatic):
            self._request(name)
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
        elif isinstance(node, f.Function) and (node in self._fixtures or node.decorators):
            asked = {name.id for param in node.params for name in names_in(param.target)}
            spelt |= asked
            for name in asked | shape.words if node in self._fixtures or target.owner else ():
                self._request(name, node)
        for name in spelt - self._spelt:
            self._pending += self._waiting.pop(name, ())
        self._spelt |= spelt
        return piece

    def _is_nested(self, node: f.Node) -> bool:
        outermost = self._test.around[0]
        return outermost.start <= node.start and node.end <= outermost.end


def _is_bare_class(node: f.Node) -> bool:
    return isinstance(node, f.Class) and not node.bases and not node.decorators
