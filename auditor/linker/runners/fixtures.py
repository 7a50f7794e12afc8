"""The fixtures that files, classes and declarers offer."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from auditor.index.units import Definition, Unit
from auditor.linker.interp import classes, names
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.texts import text
from auditor.linker.interp.values import Closure, Invocation, Lit, Obj, Opaque, Seq, Value
from auditor.linker.runners import marks
from auditor.model import facts as f


class Fixture(NamedTuple):
    """`provides` says that it passes its value to its second parameter instead of returning it."""

    name: str
    function: Value
    automatic: bool = False
    rows: Value | None = None
    provides: bool = False


Fixtures = Mapping[str, Fixture]


def _declared(m: Machine, function: Value | None) -> Fixture | None:
    if not isinstance(function, Closure) or not function.name:
        return None
    mark = marks.of(m, function.node, function.scope).fixture
    if mark is None:
        return None
    call = marks.call_of(mark)
    if call is None:
        return Fixture(function.name, function)
    automatic = call.given("fixture.automatic")
    name = text(call.given("fixture.name")) or function.name
    return Fixture(name, function, isinstance(automatic, Lit) and bool(automatic.value), call.given("fixture.rows"))


def visible_in(m: Machine, unit: Unit) -> list[Fixtures]:
    """What the tests of a file or inline module can ask for, nearest first."""
    ambient = unit.resolver.ambient(unit.path) if unit.idioms.words("fixture") else []
    homes = [*unit.outward()[:2], *map(m.index.unit, ambient)]
    return [table for home in homes if (table := _of_unit(m, home))]


def _of_unit(m: Machine, unit: Unit) -> Fixtures:
    """The fixtures that a file defines or imports."""
    known = m.top(unit).memo.others
    table: dict[str, Fixture] = known.get("fixtures", {})
    if "fixtures" in known or not unit.idioms.words("fixture") or unit.is_product:
        return table
    known["fixtures"] = table
    for node, binding in unit.stars:
        if not binding.steps and (source := _support_file(m, unit, node, binding)):
            table.update(_of_unit(m, m.index.unit(source)))
    for name, definitions in unit.definitions.items():
        if _may_be_fixture(m, unit, definitions[-1]):
            function = m.quietly(partial(names.defined, m, unit, name))
            fixture = _declared(m, function)
            if fixture is not None and isinstance(function, Closure):
                # Unless its mark names it, it goes by the name under which it was imported.
                table[name if fixture.name == function.name else fixture.name] = fixture
    return table


def _may_be_fixture(m: Machine, unit: Unit, definition: Definition) -> bool:
    if isinstance(definition, tuple):
        return definition[0].lexical or bool(_support_file(m, unit, *definition))
    return isinstance(definition, f.Function) and bool(definition.decorators)


def _support_file(m: Machine, unit: Unit, node: f.Import, binding: f.Binding) -> str:
    module = unit.site(node, binding).resolution.module
    path = module.files[0] if module is not None and module.files else ""
    return path if path and not m.index.layout.is_product(path) else ""


def of_instance(m: Machine, instance: Obj) -> list[Fixtures]:
    """The fixtures that are methods, for each class of the lineage."""
    tables: list[Fixtures] = []
    for cls in classes.own_classes(m, instance.cls) if instance.cls else []:
        if cls.symbol is None:
            found = [_declared(m, method.bound_to(instance)) for method in classes.methods(m, cls)]
            if table := {fixture.name: fixture for fixture in found if fixture}:
                tables.append(table)
    return tables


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


def _provided(name: str, value: Value, unit: Unit) -> Fixture:
    """It is a function or a value, perhaps paired with its settings."""
    if isinstance(value, Seq) and len(value.items) == 2 and isinstance(settings := value.items[1], Obj):
        is_automatic = any(key in settings.store.vars for key in unit.idioms.keywords("fixture.automatic"))
        return Fixture(name, value.items[0], is_automatic, provides=True)
    return Fixture(name, value, provides=True)
