"""Handing values to a test by the names of its parameters."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from auditor.index.units import Unit
from auditor.linker.interp import entering, names
from auditor.linker.interp.events import Iterated, Summary
from auditor.linker.interp.machine import HAND_OVER, Machine
from auditor.linker.interp.operations import element, join, options, tagged
from auditor.linker.interp.texts import text
from auditor.linker.interp.values import UNKNOWN, Closure, Obj, Opaque, Seq, Value
from auditor.linker.models import folders
from auditor.linker.models.changes import Installed, is_fake
from auditor.linker.runners.fixtures import Fixture, Fixtures
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import ACTED, MOCK, At, Tag
from auditor.model.timeline import ChangedFolder, Mocked, When


class Injector:
    """Resolves fixtures for one test. `tables` are nearest first, and `given` values win over all of them.

    `rows` are the values that the test passes to fixtures, in place of their own.
    """

    def __init__(
        self, m: Machine, unit: Unit, tables: list[Fixtures], given: Mapping[str, Value], rows: Mapping[str, Value] = {}
    ) -> None:
        self._m = m
        self._unit = unit
        self._tables = tables
        self._given = given
        self._rows = rows
        self._asked = 0
        self._resolved: dict[tuple[str, int], Summary] = {}
        self._builtins: dict[Summary, object] = {}

    def start(self, requested: list[str]) -> None:
        """Run the automatic fixtures, and those that are requested without being taken."""
        automatic = [name for table in reversed(self._tables) for name, fixture in table.items() if fixture.automatic]
        for name in [*automatic, *requested]:
            self.value(name)

    def suspect(self, names: list[str]) -> None:
        """The doubles of fixtures that the test may or may not be given are possibly in place."""
        for name in names:
            fixture, certain = self._summary(name, 0), self._m.run.summary.reached()
            others = [summary for summary in (*fixture.reached(), fixture) if summary not in certain]
            for event in [event for summary in others for event in summary.events]:
                mock = event.mock if isinstance(event, Installed) and is_fake(event) else event
                if isinstance(mock, Mocked):
                    self._m.emit(replace(mock, doubt=mock.doubt or "lifetime"))

    def value(self, name: str) -> Value:
        self._asked += 1
        if name not in self._given:
            return self._m.include(self._summary(name, 0))
        return join([self._named_by(row) for row in options(self._given[name])])

    def _named_by(self, row: Value) -> Value:
        """A parameter's value may stand for a fixture."""
        if (
            isinstance(row, Opaque)
            and row.call
            and "lazy-fixture" in row.call.kinds
            and (name := text(row.call.arg(0)))
        ):
            return self._m.include(self._summary(name, 0))
        return row

    def arguments(self, function: f.Function, injected: int = 0) -> list[Value]:
        """A value for each parameter: by its name, or, where one is unpacked, by its keys."""
        values: list[Value] = []
        for position, param in enumerate(function.params):
            target = param.target
            if position < injected:
                values.append(Opaque("?", MOCK))
            elif isinstance(target, f.Name) and not param.rest and (param.default is None or target.id in self._given):
                values.append(self.value(_requested(param, self._unit)[0]))
            elif isinstance(target, f.Record):
                record = Obj(self._m.store())
                record.store.vars.update({name: self.value(name) for name in _keys(target)})
                values.append(record)
            else:
                values.append(UNKNOWN)
        return values

    def _summary(self, name: str, nearest: int) -> Summary:
        """Run the fixture of this name, looking in the tables from `nearest` on."""
        for level in range(nearest, len(self._tables)):
            if name in self._tables[level]:
                if (name, level) not in self._resolved:
                    self._resolved[name, level] = Summary()
                    self._resolved[name, level] = self._run(self._tables[level][name], name, level)
                return self._resolved[name, level]
        summary = Summary(_builtin(self._m, self._unit, name))
        if folders.may_change(f"<fixture>.{name}", self._unit.idioms):
            at, when = At(self._unit.path, 0, 0), When("set-up", None, True)
            summary.events.append(ChangedFolder(at, when, suspect=f"the fixture `{name}`", is_by_runner=True))
        self._builtins[summary] = name, summary.value.tags
        return summary

    def _run(self, fixture: Fixture, name: str, level: int) -> Summary:
        """Its summary serves every test for which it is given the same fixtures."""
        function = fixture.function
        if not isinstance(function, Closure):
            return Summary(function)
        if name in self._rows:
            fixture = fixture._replace(rows=Seq([self._rows[name]]))
        needed: dict[str, Summary] = {}
        for param in function.node.params[:1] if fixture.provides else function.node.params:
            for wanted in _requested(param, self._unit):
                if wanted in self._given:
                    needed[wanted] = Summary(self._given[wanted])
                else:  # One that asks for its own name gets the one that it overrides.
                    needed[wanted] = self._summary(wanted, level + 1 if wanted == name else 0)
        inputs = [self._builtins.get(summary, summary) for summary in needed.values()]
        key = (function.node, function.scope, function.receiver, fixture.name, self._rows.get(name), *inputs)
        known = function.scope.memo.summaries
        if key in known:
            return known[key]
        asked = self._asked
        summary = self._m.summarise(partial(self._enter, fixture, function, needed), in_test=True)
        if self._asked == asked:  # Otherwise it asked for fixtures by name, and another test may have others.
            known[key] = summary
        return summary

    def _enter(self, fixture: Fixture, function: Closure, needed: dict[str, Summary]) -> Value:
        m, home = self._m, function.scope.unit
        m.run.supplied = self.value
        given = {name: m.include(summary) for name, summary in needed.items()}
        if fixture.rows is not None:
            m.note_tables(Iterated(home.at(function.node), fixture.rows))
            for name in [name for name in given if "fixture-request" in self._unit.idioms.kinds(name)]:
                request = given[name] = Obj(m.store())
                request.store.vars.update(dict.fromkeys(self._unit.idioms.words("row-field"), element(fixture.rows)))
        if function.node.decorators:
            m.include(entering.decorators_of(m, function.node, function.scope))
        if home.outer is None and home.path != m.auditing:
            m.include(names.effects(m, home))
        args = Injector(m, self._unit, [], given).arguments(function.node)
        label = f"fixture `{fixture.name}`"
        if fixture.provides:
            provider = Obj(m.store())
            entering.enter(m, function, [*args[:1], _sink(m, provider, function), UNKNOWN], label=label)
            result = provider.store.vars.get("value", UNKNOWN)
        else:
            result = entering.enter(m, function, args, label=label)
        m.take_back()
        return join([tagged(option, m.boundaries.via_tags(fixture.name)) for option in options(result)])


def _sink(m: Machine, provider: Obj, near: Closure) -> Closure:
    """A function that keeps its argument in `provider`, and lets the test run."""
    value, owner = f.Name(*f.NOWHERE, "value"), f.Name(*f.NOWHERE, "provider")
    keep = f.Assign(*f.NOWHERE, f.Attr(*f.NOWHERE, owner, "value"), value)
    body: list[f.Node] = [keep, f.Op(*f.NOWHERE, HAND_OVER, [])]
    sink = Closure(f.Function(*f.NOWHERE, None, [f.Param(*f.NOWHERE, value)], body), m.scope(near.scope))
    sink.scope.vars["provider"] = provider
    return sink


def _requested(param: f.Param, unit: Unit) -> list[str]:
    """The fixtures that a parameter asks for."""
    for mark in param.decorators:
        if isinstance(mark, f.Call) and mark.args and "from-fixture" in unit.idioms.kinds(spelling(mark.callee)):
            return [spelling(mark.args[0])]
    return _keys(param.target)


def _keys(target: f.Node) -> list[str]:
    if isinstance(target, f.Record):
        return [str(key.value) for key, _ in target.fields if isinstance(key, f.Const)]
    return [target.id] if isinstance(target, f.Name) else []


def _builtin(m: Machine, unit: Unit, name: str) -> Value:
    """A fixture that the runner or a plugin supplies."""
    full = f"<fixture>.{name}"
    value = Opaque(unit.idioms.aliases.get(full, full), origin="library")
    kinds = unit.idioms.kinds(value.name)
    if "client" in kinds:
        value.tags = m.boundaries.client_tags(unit) | ACTED
    elif value.name == full and "pure" not in kinds:
        return Opaque(f"?.{name}", ACTED if "no-client" in kinds else ACTED | {Tag("plugin", name)})
    return value
