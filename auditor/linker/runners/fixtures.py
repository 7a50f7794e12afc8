"""The fixtures that files, classes and declarers offer."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from auditor.index.units import Definition, Unit
from auditor.linker.interp import names
from auditor.linker.interp.events import Event
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.operations import options
from auditor.linker.interp.texts import text
from auditor.linker.interp.values import NONE, ClassValue, Closure, Invocation, Lit, Obj, Opaque, Seq, Value
from auditor.linker.models.declarations import Overridden
from auditor.linker.runners import marks, suites
from auditor.linker.runners.suites import Suite
from auditor.model import facts as f


class Fixture(NamedTuple):
    """`provides` says that it passes its value to its second parameter instead of returning it."""

    name: str
    function: Value
    automatic: bool = False
    rows: Value | None = None
    provides: bool = False


Fixtures = Mapping[str, Fixture]


def _declared(m: Machine, name: str, value: Value | None) -> Fixture | None:
    """The fixture that a value with this name is, by its decorator or by the call that made it."""
    function: Value | None = value
    call = None
    if isinstance(value, Closure) and (mark := marks.of(m, value.node, value.scope).fixture) is not None:
        call = marks.call_of(mark)
    elif isinstance(value, Opaque) and value.call is not None and "fixture" in value.call.kinds:
        function, call = value.call.given("fixture.function"), value.call.earlier or value.call
    else:
        return None
    if not isinstance(function, Closure):
        return None
    if call is None:
        return Fixture(name, function)
    name = text(call.given("fixture.name")) or name
    return Fixture(name, function, _is_on(call.given("fixture.automatic")), call.given("fixture.rows"))


def _is_on(setting: Value | None) -> bool:
    return isinstance(setting, Lit) and bool(setting.value)


def visible_in(m: Machine, unit: Unit) -> list[Fixtures]:
    """What the tests of a file or inline module can ask for, nearest first."""
    others = unit.resolver.fixture_files(unit.path) if unit.idioms.words("fixture") else []
    homes = [*unit.outward()[:2], *map(m.index.unit, others)]
    return [table for home in homes if (table := _of_unit(m, home))]


def _of_unit(m: Machine, unit: Unit) -> Fixtures:
    """The fixtures that a file defines or imports."""
    known = m.top(unit).memo.others
    table: dict[str, Fixture] = known.get("fixtures", {})
    if "fixtures" in known or not unit.idioms.words("fixture") or unit.is_product:
        return table
    known["fixtures"] = table
    for node, binding in unit.stars:
        if not binding.steps and (source := support_file(m, unit, node, binding)):
            table.update(_of_unit(m, m.index.unit(source)))
    for name, definitions in unit.definitions.items():
        if _may_be_fixture(m, unit, definitions[-1]):
            for value in options(m.quietly(partial(names.defined, m, unit, name)) or NONE):
                if (fixture := _declared(m, name, value)) is not None:
                    table[fixture.name] = fixture
    return table


def _may_be_fixture(m: Machine, unit: Unit, definition: Definition) -> bool:
    if isinstance(definition, tuple):
        return definition[0].lexical or bool(support_file(m, unit, *definition))
    if isinstance(definition, f.Assign):
        return unit.language.rebinds_names and isinstance(definition.value, f.Call | f.Name)
    return isinstance(definition, f.Function) and bool(definition.decorators)


def support_file(m: Machine, unit: Unit, node: f.Import, binding: f.Binding) -> str:
    """The test-side file that an import starts from, if it does."""
    module = unit.site(node, binding).resolution.module
    path = module.files[0] if module is not None and module.files else ""
    return path if path and not m.index.layout.is_product(path) else ""


def of_suite(m: Machine, suite: Suite, instance: Obj) -> list[Fixtures]:
    """The fixtures that are methods, for each class of the lineage."""
    tables: dict[ClassValue | None, dict[str, Fixture]] = {}
    for method in suites.methods(m, suite.line):
        if (fixture := _declared(m, method.name, method.bound_to(instance))) is not None:
            tables.setdefault(method.cls, {})[fixture.name] = fixture
    return list(tables.values())


def of_declarer(call: Invocation) -> list[Fixtures]:
    """The fixtures that were added to the function which declared a test."""
    tables: list[Fixtures] = []
    for link in call.chain("extend"):
        for given in link.args:
            if isinstance(given, Obj):
                tables.append({name: _provided(name, value, call.unit) for name, value in given.store.vars.items()})
            elif isinstance(given, Opaque) and given.call is not None:
                tables += of_declarer(given.call)
    return tables


def overriding(events: list[Event]) -> list[Fixtures]:
    """The fixtures that the calls in a file or a group put in the place of others, the latest first."""
    return [
        {name: _provided(name, value, event.unit) for name, value in event.fixtures.items()}
        for event in reversed(events)
        if isinstance(event, Overridden)
    ]


def _provided(name: str, value: Value, unit: Unit) -> Fixture:
    """It is a function or a value, perhaps paired with its settings."""
    if isinstance(value, Seq) and len(value.items) == 2 and isinstance(settings := value.items[1], Obj):
        is_automatic = any(_is_on(settings.store.vars.get(key)) for key in unit.idioms.keywords("fixture.automatic"))
        return Fixture(name, value.items[0], is_automatic, provides=True)
    return Fixture(name, value, provides=True)
