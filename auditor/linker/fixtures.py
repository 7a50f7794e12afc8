"""Values that a runner hands to a test by the names of its parameters."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from auditor.linker import calls, classes, entering, marks, modules
from auditor.linker.events import Summary
from auditor.linker.operations import element, join, options, tagged, text
from auditor.linker.sites import site_of
from auditor.linker.units import Unit
from auditor.linker.values import UNKNOWN, Closure, Invocation, Lit, Mod, Obj, Opaque, Seq, Value
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import ACTED, MOCK

if TYPE_CHECKING:
    from auditor.linker.machine import Machine


class Fixture(NamedTuple):
    """`provides` says that it passes its value to its second parameter instead of returning it."""

    name: str
    function: Value
    automatic: bool = False
    rows: Value | None = None
    provides: bool = False


Table = Mapping[str, Fixture]


def _declared(m: Machine, function: Value) -> Fixture | None:
    if not isinstance(function, Closure) or not function.node.decorators or function.node.name is None:
        return None
    call = marks.of(m, function.node, function.scope).fixture
    if not isinstance(call, Invocation):
        return Fixture(function.node.name.id, function) if call else None
    automatic = call.keywords.get("autouse")
    name = text(call.keywords.get("name")) or function.node.name.id
    return Fixture(name, function, isinstance(automatic, Lit) and bool(automatic.value), call.keywords.get("params"))


def _support_module(m: Machine, unit: Unit, node: f.Import, binding: f.Binding) -> Mod | None:
    module = site_of(unit, node, binding).resolution.module
    is_support = module is not None and module.files and not m.layout.is_product(module.files[0])
    return Mod(module) if module is not None and is_support else None


def of_unit(m: Machine, unit: Unit) -> Table:
    """The fixtures that a file defines or imports."""
    if unit not in m.fixtures:
        table = m.fixtures[unit] = {}
        if not unit.idioms.words("fixture") or unit.is_product:
            return table
        for node, binding in unit.stars:
            if (source := _support_module(m, unit, node, binding)) and not binding.steps:
                table.update(of_unit(m, m.unit(source.module.files[0])))
        for name, definitions in unit.definitions.items():
            last = definitions[-1]
            is_imported = isinstance(last, tuple) and (last[0].lexical or _support_module(m, unit, *last))
            if is_imported or (isinstance(last, f.Function) and last.decorators):
                value = m.quietly(partial(modules.defined, m, unit, name))
                if value is not None and (fixture := _declared(m, value)):
                    table[name if is_imported and fixture.name == _own_name(value) else fixture.name] = fixture
    return m.fixtures[unit]


def _own_name(value: Value) -> str:
    return value.node.name.id if isinstance(value, Closure) and value.node.name else ""


def of_instance(m: Machine, instance: Obj) -> list[Table]:
    line = [each for each in classes.own_classes(m, instance.cls) if each.symbol is None] if instance.cls else []
    found = [[_declared(m, calls.bound(method, instance)) for method in classes.methods(m, cls)] for cls in line]
    return [{each.name: each for each in level if each} for level in found if any(level)]


def of_declarer(call: Invocation) -> list[Table]:
    """The fixtures that `test.extend({…})` added to the function which declared a test."""
    tables: list[Table] = []
    for link in (each for each in call.chain() if "extend" in each.kinds):
        for given in link.args:
            if isinstance(given, Obj):
                tables.append({name: _provided(name, value) for name, value in given.store.vars.items()})
            elif isinstance(given, Opaque) and given.call is not None:
                tables += of_declarer(given.call)
    return tables


def _provided(name: str, value: Value) -> Fixture:
    settings = value.items[1] if isinstance(value, Seq) and len(value.items) == 2 else None
    if not isinstance(settings, Obj) or not isinstance(value, Seq):
        return Fixture(name, value, provides=True)
    return Fixture(name, value.items[0], "auto" in settings.store.vars, provides=True)


class Injector:
    """Resolves fixtures for one test. `tables` are nearest first; `given` values win over all of them."""

    def __init__(self, m: Machine, unit: Unit, tables: list[Table], given: Mapping[str, Value]) -> None:
        self._m = m
        self._unit = unit
        self._tables = tables
        self._given = given
        self._asked = 0
        self._resolved: dict[tuple[str, int], Summary] = {}

    def start(self, requested: list[str]) -> None:
        """Run the automatic fixtures, and those that are requested without being taken."""
        automatic = [name for table in reversed(self._tables) for name, each in table.items() if each.automatic]
        for name in [*automatic, *requested]:
            self.value(name)

    def value(self, name: str) -> Value:
        self._asked += 1
        if name not in self._given:
            return self._m.include(self._summary(name, 0))
        return join(map(self._named_by, options(self._given[name])))

    def _named_by(self, row: Value) -> Value:
        """A parameter's value may stand for a fixture."""
        is_lazy = isinstance(row, Opaque) and row.call and "lazy-fixture" in row.call.kinds
        name = text(row.call.arg(0)) if isinstance(row, Opaque) and row.call and is_lazy else None
        return self._m.include(self._summary(name, 0)) if name else row

    def arguments(self, function: f.Function, injected: int = 0) -> list[Value]:
        """A value for each parameter: by its name, or, where one is unpacked, by its keys."""
        values: list[Value] = []
        for position, param in enumerate(function.params):
            if position < injected:
                values.append(Opaque("?", MOCK))
            elif (
                isinstance(param.target, f.Name)
                and not param.rest
                and (param.default is None or param.target.id in self._given)
            ):
                values.append(self.value(next(_requested(param, self._unit))))
            elif isinstance(param.target, f.Record):
                record = Obj(self._m.store())
                record.store.vars.update({name: self.value(name) for name in _keys(param.target)})
                values.append(record)
            else:
                values.append(UNKNOWN)
        return values

    def _summary(self, name: str, level: int) -> Summary:
        m = self._m
        level = next((index for index in range(level, len(self._tables)) if name in self._tables[index]), -1)
        if level < 0:
            return _builtin(m, self._unit, name)
        if (name, level) not in self._resolved:
            self._resolved[name, level] = Summary()
            self._resolved[name, level] = self._run(self._tables[level][name], name, level)
        return self._resolved[name, level]

    def _run(self, fixture: Fixture, name: str, level: int) -> Summary:
        m, function = self._m, fixture.function
        if not isinstance(function, Closure):
            return Summary(function)
        params = function.node.params[:1] if fixture.provides else function.node.params
        names = [each for param in params for each in _requested(param, self._unit)]
        needed = {
            each: Summary(self._given[each])
            if each in self._given
            else self._summary(each, (level + 1) * (each == name))
            for each in names
        }
        key = (function.node, function.scope, function.receiver, *needed.values())
        summaries = function.scope.unit.summaries
        if key not in summaries:
            asked = self._asked
            summary = m.summarise(lambda: self._enter(fixture, function, needed), in_test=True)
            if self._asked > asked:
                return summary  # It asked for fixtures by name, and another test may have others of those names.
            summaries[key] = summary
        return summaries[key]

    def _enter(self, fixture: Fixture, function: Closure, needed: dict[str, Summary]) -> Value:
        m = self._m
        m.run.injector = self
        given = {name: m.include(summary) for name, summary in needed.items()}
        if fixture.rows is not None:
            for name in (each for each in given if "fixture-request" in self._unit.idioms.kinds(each)):
                request = given[name] = Obj(m.store())
                request.store.vars["param"] = element(fixture.rows)
        if function.node.decorators:
            m.include(marks.decorators_of(m, function.node, function.scope))
        if not function.scope.unit.outer and function.scope.unit.path != m.auditing:
            m.include(modules.effects(m, function.scope.unit))
        args = Injector(m, self._unit, [], given).arguments(function.node)
        label = f"fixture `{fixture.name}`"
        if not fixture.provides:
            result = entering.enter(m, function, args, label=label)
        else:
            provider = Obj(m.store())
            entering.enter(m, function, [*args[:1], _sink(m, provider, function), UNKNOWN], label=label)
            result = provider.store.vars.get("value", UNKNOWN)
        return join(tagged(each, m.boundaries.via_tags(fixture.name)) for each in options(result))


def _sink(m: Machine, provider: Obj, near: Closure) -> Closure:
    """A function that keeps its argument in `provider`."""
    value, owner = f.Name(*f.NOWHERE, "value"), f.Name(*f.NOWHERE, "provider")
    body: list[f.Node] = [f.Assign(*f.NOWHERE, f.Attr(*f.NOWHERE, owner, "value"), value)]
    sink = Closure(f.Function(*f.NOWHERE, None, [f.Param(*f.NOWHERE, value)], body), m.scope(near.scope))
    sink.scope.vars["provider"] = provider
    return sink


def _requested(param: f.Param, unit: Unit) -> Iterator[str]:
    """The fixtures that a parameter asks for."""
    for mark in param.decorators:
        if isinstance(mark, f.Call) and mark.args and "from-fixture" in unit.idioms.kinds(spelling(mark.callee)):
            return iter([spelling(mark.args[0])])
    return _keys(param.target)


def _keys(target: f.Node) -> Iterator[str]:
    if isinstance(target, f.Name):
        yield target.id
    elif isinstance(target, f.Record):
        yield from (str(key.value) for key, _ in target.fields if isinstance(key, f.Const))


def _builtin(m: Machine, unit: Unit, name: str) -> Summary:
    """A fixture that the runner or a plugin supplies."""
    full = f"<fixture>.{name}"
    value = Opaque(unit.idioms.aliases.get(full, full), origin="library")
    kinds = unit.idioms.kinds(value.name)
    if "client" in kinds:
        value.tags = m.boundaries.client_tags(unit) | ACTED
    elif value.name == full and "pure" not in kinds:
        value = Opaque(f"?.{name}", ACTED)
    return m.builtins.setdefault((unit.language.name, name, value.tags), Summary(value))
