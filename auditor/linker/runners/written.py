"""Tests that are functions or methods, known by their names or attributes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from auditor.index.units import Unit
from auditor.linker.interp import classes, entering, failures, names, using
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.operations import options
from auditor.linker.interp.values import NONE, ClassValue, Closure, Cond, Obj, Opaque, Value
from auditor.linker.models.declarations import columns
from auditor.linker.runners import fixtures, hooks, marks
from auditor.linker.runners.fixtures import Fixtures
from auditor.linker.runners.found import Found, Group
from auditor.linker.runners.injection import Injector
from auditor.linker.runners.marks import Marks
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import NO_TAGS, has


def tests(m: Machine, unit: Unit, group: Group, is_collected: bool) -> Iterator[Found]:
    """Unless the file `is_collected` by a runner, only `test-functions` makes a test."""
    tables = fixtures.visible_in(m, unit)
    for node in unit.declarations():
        if isinstance(node, f.Namespace):
            inner = Group(node.name.id, unit.at(node.name), unit.at(node), group.setup, group)
            yield from tests(m, unit.inner(node), inner, is_collected)
        elif isinstance(node, f.Class) and is_collected:
            yield from _class_tests(m, unit, node, group, tables)
        elif isinstance(node, f.Function) and _is_test(m, unit, node, is_collected):
            yield from _function_test(m, Closure(node, m.top(unit)), group, tables)


def _is_test(m: Machine, unit: Unit, node: f.Function, is_collected: bool = True) -> bool:
    is_named = node.role == "test" or unit.resolver.collects(unit.path, node)
    return (is_collected and is_named) or marks.is_named(node, m.project.config.test_functions)


def _function_test(m: Machine, function: Closure, group: Group, tables: list[Fixtures]) -> Iterator[Found]:
    node, unit = function.node, function.scope.unit
    own = marks.of(m, node, function.scope)
    if node.name is not None and own.fixture is None:
        run = partial(run_function, m, function, group, own, tables)
        yield Found(node.name.id, unit.at(node.name), unit.at(node), group, own, [run], not node.body)


def run_function(m: Machine, function: Closure, group: Group, own: Marks, tables: list[Fixtures]) -> None:
    node, unit = function.node, function.scope.unit
    m.include(group.setup)
    layers = [*[outer.marks for outer in reversed(list(group.outward()))], own]
    given = {name: value for layer in layers for name, value in layer.rows.items()}
    if node.decorators:
        m.include(entering.decorators_of(m, node, function.scope))
    given.update(_case_values(node, own, unit))
    using.take(m, NO_TAGS.union(*[layer.product_tags for layer in layers]), unit.at(node.name or node))
    injector = Injector(m, unit, tables, given)
    m.run.supplied = injector.value
    injector.start([name for layer in layers for name in layer.fixtures])
    injected = sum([layer.injected for layer in layers])
    args = injector.arguments(node, injected) if unit.idioms.words("fixture") else None
    for wrapper in own.wrappers:
        _run_wrapped(m, wrapper, function, args or [])
    if node not in m.run.summary.functions:
        result = entering.enter(m, function, args)
        if node.returns is not None and isinstance(result, Opaque) and has(result.tags, "acted"):
            failures.guard(m, result, unit.at(node))  # The runner fails a test that returns an error.
    if own.must_fail is not None:
        expected = own.must_fail.call.values if own.must_fail.call else []
        failures.check(m, unit.at(node), Cond("holds", expected)).raises = ()


def _run_wrapped(m: Machine, decorator: Closure, test: Closure, args: list[Value]) -> None:
    receiver = [test.receiver] if test.receiver else []
    for wrapped in options(entering.enter(m, decorator, [test], label=decorator.name)):
        if isinstance(wrapped, Closure) and wrapped.node is not test.node and wrapped.symbol is None:
            entering.enter(m, wrapped, [*receiver, *args], label="its decorator")


def _case_values(node: f.Function, own: Marks, unit: Unit) -> dict[str, Value]:
    """The values that rows of cases give to the parameters marked for them, or else to the first ones."""
    marked = [
        param
        for param in node.params
        for mark in param.decorators
        if isinstance(mark, f.Call) and "case" in unit.idioms.kinds(spelling(mark.callee))
    ]
    return {
        spelling(param.target): value for param, value in zip(marked or node.params, columns(own.cases), strict=False)
    }


def _class_tests(m: Machine, unit: Unit, node: f.Class, outer: Group, tables: list[Fixtures]) -> Iterator[Found]:
    is_named_suite = node.is_suite or unit.resolver.collects(unit.path, node)
    if node.name is None or node.kind != "class" or not (is_named_suite or node.bases):
        return
    is_top_level = outer.extent.end == 0
    defined = m.quietly(partial(names.defined, m, unit, node.name.id)) if is_top_level else None
    known = [value for value in options(defined or NONE) if isinstance(value, ClassValue) and value.node is node]
    cls = known[0] if known else ClassValue(node, m.top(unit))
    line = [ancestor for ancestor in m.quietly(partial(classes.own_classes, m, cls)) if ancestor.symbol is None]
    if not is_named_suite and not _is_suite_by_base(m, cls, line):
        return
    instance = Obj(m.store(), cls)
    setup = m.summarise(partial(hooks.prepare_class, m, line, instance, outer), in_test=True)
    group = Group(node.name.id, unit.at(node.name), unit.at(node), setup, outer)
    for ancestor in reversed(line):
        marks.of(m, ancestor.node, ancestor.scope, group.marks)
    hooks.add_named_marks(m, unit, group, partial(classes.lookup, m, cls))
    tables = [*fixtures.of_instance(m, instance), *tables]
    seen: set[str] = set()
    for ancestor in line:
        for method in reversed(classes.methods(m, ancestor)):
            if method.name not in seen and _is_test(m, unit, method.node):
                yield from _function_test(m, method.bound_to(instance), group, tables)
            seen.add(method.name)
    for inner in node.body:
        if isinstance(inner, f.Class):
            yield from _class_tests(m, unit, inner, group, tables)


def _is_suite_by_base(m: Machine, cls: ClassValue, line: list[ClassValue]) -> bool:
    if not any(method.node.role == "test" for ancestor in line for method in classes.methods(m, ancestor)):
        return False
    for base in classes.lineage(m, cls):
        is_foreign = isinstance(base, Opaque) or (isinstance(base, ClassValue) and base.symbol is not None)
        if (
            is_foreign
            and isinstance(base, Opaque | ClassValue)
            and "suite-base" in cls.scope.unit.idioms.kinds(base.name)
        ):
            return True
    return False
