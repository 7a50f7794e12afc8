"""Tests that are functions or methods, known by their names or attributes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from auditor.index.units import Unit
from auditor.linker.interp import classes, entering, failures, names, using
from auditor.linker.interp.events import Iterated, Summary
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.operations import options
from auditor.linker.interp.texts import texts
from auditor.linker.interp.values import NONE, ClassValue, Closure, Cond, Lit, Obj, Opaque, Seq, Value
from auditor.linker.models.declarations import columns
from auditor.linker.runners import brought, fixtures, hooks, marks, obstacles, suites
from auditor.linker.runners.fixtures import Fixtures
from auditor.linker.runners.found import Found, Group
from auditor.linker.runners.injection import Injector
from auditor.linker.runners.marks import Marks
from auditor.linker.runners.namesakes import Namesakes
from auditor.linker.runners.suites import Suite
from auditor.model import facts as f
from auditor.model.linked import Obstacle
from auditor.model.nodes import spelling
from auditor.model.symbols import NO_TAGS, has


class _Site(NamedTuple):
    """Where tests are collected. `setup` runs around each, and `obstacle` keeps those written there from starting."""

    unit: Unit
    group: Group
    setup: Summary
    tables: list[Fixtures]
    obstacle: Obstacle | None = None


def tests(m: Machine, unit: Unit, group: Group, is_collected: bool) -> Iterator[Found]:
    """Unless the file `is_collected` by a runner, only `test-functions` makes a test."""
    top = m.top(unit)
    is_collected = is_collected and not suites.is_switched_off(unit)
    site = _Site(unit, group, hooks.around_functions(m, unit, group), fixtures.visible_in(m, unit))
    namesakes = Namesakes(m, unit.body, top)
    for node in unit.declarations():
        if isinstance(node, f.Namespace):
            inner = Group(node.name.id, unit.at(node.name), unit.at(node), group.setup, group)
            yield from tests(m, unit.inner(node), inner, is_collected)
        elif node.name is None or namesakes.is_deleted(node):
            continue
        elif isinstance(node, f.Class):
            if is_collected and _may_be_suite(unit, node):
                cls = _class_value(m, unit, node, node.name.id)
                yield from _class_tests(m, node.name.id, cls, site._replace(obstacle=namesakes.obstacle(node)))
        else:
            function = Closure(node, top)
            is_configured = marks.is_named(node, m.project.config.test_functions)
            if is_configured or (is_collected and suites.is_test(m, unit, function.name, function)):
                yield from _function_test(m, function, site, namesakes.obstacle(node))
    if is_collected and unit.language.rebinds_names:
        for name, value in brought.definitions(m, unit):
            if isinstance(value, ClassValue):
                yield from _class_tests(m, name, value, site)
            elif suites.is_test(m, unit, name, value):
                yield from _function_test(m, value, site, None)


def _function_test(m: Machine, function: Closure, site: _Site, obstacle: Obstacle | None) -> Iterator[Found]:
    node, unit = function.node, function.scope.unit
    own = marks.of(m, node, function.scope)
    if node.name is not None and own.fixture is None:
        run = partial(run_function, m, function, site.group, site.setup, own, site.tables)
        at = unit.at(node.name)
        found = Found(node.name.id, at, unit.at(node), site.group, own, [run], not node.body, obstacle=obstacle)
        nested = [Closure(inner, function.scope) for inner in node.body if isinstance(inner, f.Function)]
        found.unused = [unit.at(inner.node) for inner in nested if _is_unused_test(m, inner, node)]
        yield found


def _is_unused_test(m: Machine, inner: Closure, outer: f.Function) -> bool:
    """No runner looks for a test inside another. A decorator that is no library's mark may register it, though."""
    node, scope = inner.node, inner.scope
    if not suites.is_test(m, scope.unit, inner.name, inner):
        return False
    if any(isinstance(part, f.Name) and part.id == inner.name and part is not node.name for part in f.walk(outer)):
        return False
    given = entering.decorators_of(m, node, scope).value
    decorators = given.items if isinstance(given, Seq) else []
    return all(isinstance(mark, Opaque) and mark.origin == "library" for mark in decorators)


def run_function(
    m: Machine, function: Closure, group: Group, setup: Summary, own: Marks, tables: list[Fixtures]
) -> None:
    node, unit = function.node, function.scope.unit
    m.include(setup)
    layers = [*[outer.marks for outer in reversed(list(group.outward()))], own]
    given = {name: value for layer in layers for name, value in layer.rows.items()}
    if node.decorators:
        m.include(entering.decorators_of(m, node, function.scope))
    given.update(_case_values(node, own, unit))
    if m.keeps_tables:
        _note_value_lists(m, function)
    using.take(m, NO_TAGS.union(*[layer.product_tags for layer in layers]), unit.at(node.name or node))
    passed = {name: value for layer in layers for name, value in layer.fixture_rows.items()}
    injector = Injector(m, unit, tables, given, passed)
    m.run.supplied = injector.value
    injector.start([name for layer in layers for name in layer.fixtures])
    injector.suspect(_doubtful_fixtures(m, unit))
    injected = sum([layer.injected for layer in layers])
    args = injector.arguments(node, injected) if unit.idioms.words("fixture") else None
    for wrapper in own.wrappers:
        _run_wrapped(m, wrapper, function, args or [])
    if node not in m.run.summary.functions:
        result = entering.enter(m, function, args)
        if node.gives_verdict and not (isinstance(result, Lit) and result.value is True):
            failures.check(m, unit.at(node.returns or node), result)
        elif node.returns is not None and isinstance(result, Opaque) and has(result.tags, "acted"):
            failures.guard(m, result, unit.at(node))  # The runner fails a test that returns an error.
    if own.must_fail is not None:
        expected = own.must_fail.call.values if own.must_fail.call else []
        failures.must_fail(m, node, unit, texts(expected[0])[0] if expected else "")
        failures.check(m, unit.at(node), Cond("holds", expected)).raises = ()


def _run_wrapped(m: Machine, decorator: Closure, test: Closure, args: list[Value]) -> None:
    receiver = [test.receiver] if test.receiver else []
    for wrapped in options(entering.enter(m, decorator, [test], label=decorator.name)):
        if isinstance(wrapped, Closure) and wrapped.node is not test.node and wrapped.symbol is None:
            entering.enter(m, wrapped, [*receiver, *args], label="its decorator")


def _note_value_lists(m: Machine, test: Closure) -> None:
    """A parameter's own mark may list the values that it is run with."""
    unit = test.scope.unit
    for mark in [mark for param in test.node.params for mark in param.decorators]:
        if isinstance(mark, f.Call) and "value-list" in unit.idioms.kinds(spelling(mark.callee)):
            rows = m.quietly(partial(m.eval, f.Items(mark.start, mark.end, mark.args), test.scope))
            m.note_tables(Iterated(unit.at(mark), rows))


def _doubtful_fixtures(m: Machine, unit: Unit) -> list[str]:
    """They are asked for once for a file, since the answer takes a search of its text."""
    known = m.top(unit).memo.others
    if "doubtful fixtures" not in known:
        known["doubtful fixtures"] = unit.resolver.doubtful_fixtures(unit.path)
    names: list[str] = known["doubtful fixtures"]
    return names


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


def _may_be_suite(unit: Unit, node: f.Class) -> bool:
    if node.name is None or node.kind != "class":
        return False
    return bool(node.bases) or node.is_suite or suites.is_named(unit, node.name.id, node)


def _class_value(m: Machine, unit: Unit, node: f.Class, name: str) -> ClassValue:
    """A top-level class as the file's other code sees it."""
    defined = m.quietly(partial(names.defined, m, unit, name)) if unit.outer is None else None
    known = [value for value in options(defined or NONE) if isinstance(value, ClassValue) and value.node is node]
    return known[0] if known else ClassValue(node, m.top(unit))


def _class_tests(m: Machine, name: str, cls: ClassValue, outer: _Site) -> Iterator[Found]:
    node, home = cls.node, cls.scope.unit
    suite = suites.of(m, outer.unit, name, cls) if node.kind == "class" else None
    if suite is None or node.name is None:
        return
    methods = _test_methods(m, outer.unit, suite)
    nested = [inner for inner in node.body if isinstance(inner, f.Class) and _may_be_suite(outer.unit, inner)]
    if not methods and not nested:
        return
    instance = Obj(m.store(), cls)
    setup = m.summarise(partial(hooks.prepare_class, m, suite, instance, outer.group), in_test=True)
    group = Group(node.name.id, home.at(node.name), home.at(node), setup, outer.group, is_suite=True)
    for ancestor in reversed(suite.line):
        marks.of(m, ancestor.node, ancestor.scope, group.marks)
        hooks.add_named_marks(m, home, group, partial(classes.own_member, m, ancestor))
    obstacle = outer.obstacle or obstacles.of_suite(m, cls)
    site = _Site(outer.unit, group, setup, [*fixtures.of_suite(m, suite, instance), *outer.tables], obstacle)
    namesakes = {ancestor.node: Namesakes(m, ancestor.node.body, ancestor.scope) for ancestor in suite.line}
    for method in methods:
        owner = method.cls.node if method.cls else node
        # What a class that never runs has inherited may well run elsewhere.
        if (owner is node or obstacle is None) and not namesakes[owner].is_deleted(method.node):
            lost = obstacle or namesakes[owner].obstacle(method.node)
            yield from _function_test(m, method.bound_to(instance), site, lost)
    if suite.by_base:
        return
    for inner in nested:
        if inner.name is not None and not namesakes[node].is_deleted(inner):
            inside = site._replace(obstacle=obstacle or namesakes[node].obstacle(inner))
            yield from _class_tests(m, inner.name.id, ClassValue(inner, cls.scope), inside)


def _test_methods(m: Machine, unit: Unit, suite: Suite) -> list[Closure]:
    methods = suites.methods(m, suite.line)
    found = [method for method in methods if suites.is_test(m, unit, method.name, method, suite.by_base)]
    if found or not suite.by_base:
        return found
    # An empty one is only there so that the class can be built.
    return [method for method in methods if method.name in unit.idioms.words("only-test") and method.node.body]
