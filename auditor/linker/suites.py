"""Finding a file's tests as its runner would, each with a way to run it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from auditor.linker import calls, classes, entering, fixtures, marks, modules
from auditor.linker.events import Declared, Event, Mocked, Noted, Summary
from auditor.linker.library import assertions, declarations
from auditor.linker.operations import options
from auditor.linker.units import Unit
from auditor.linker.values import NONE, UNKNOWN, ClassValue, Closure, Cond, Obj, Opaque, Value
from auditor.model import facts as f
from auditor.model.nodes import defines, spelling
from auditor.model.symbols import At, has

if TYPE_CHECKING:
    from auditor.linker.machine import Machine


@dataclass(slots=True, eq=False)
class Group:
    """A file, class or block of tests. `setup` is all that runs before each of them."""

    title: str
    at: At
    extent: At
    setup: Summary
    parent: Group | None = None
    marks: marks.Marks = field(default_factory=marks.Marks)
    focused: bool = False

    def outward(self) -> Iterator[Group]:
        group: Group | None = self
        while group is not None:
            yield group
            group = group.parent


@dataclass(slots=True, eq=False)
class Found:
    """One test as written. It has several `runs` where a loop or subclasses declare it more than once."""

    title: str
    at: At
    extent: At
    group: Group
    marks: marks.Marks
    runs: list[Callable[[], None]]
    is_empty: bool = False
    focused: bool = False


def _extent(node: f.Node, unit: Unit) -> At:
    return At(unit.path, node.start, node.end)


def _hook(m: Machine, hook: Closure, label: str, is_teardown: bool, args: list[Value] | None = None) -> None:
    """A hook's writes reach the test; a teardown's come too late."""
    mark = len(m.run.journal)
    if hook.node.decorators:
        m.include(marks.decorators_of(m, hook.node, hook.scope))
    entering.enter(m, hook, args, label=label)
    if is_teardown:
        m.undo(mark)


def run_declared_hooks(m: Machine, events: list[Event], context: Value) -> None:
    hooks = [event for event in events if isinstance(event, Declared) and event.kind in ("setup", "teardown")]
    for event in sorted(hooks, key=lambda event: event.kind):
        injector = fixtures.Injector(m, event.call.scope.unit, fixtures.of_declarer(event.call), {})
        for body in event.bodies:
            unpacks = any(isinstance(param.target, f.Record) for param in body.node.params[:1])
            args = injector.arguments(body.node) if unpacks else [context] * len(body.node.params[:1])
            label = f"hook `{spelling(event.call.node.callee)}`"
            _hook(m, calls.bound(body, context), label, event.kind == "teardown", args)


def top_level(m: Machine, unit: Unit) -> Summary:
    """Load a test file: its own events, with those of each top-level assignment in place."""
    if unit.is_product:
        return Summary()
    loaded = modules.effects(m, unit)
    whole = Summary(events=list(loaded.events), uses=dict(loaded.uses), writes=loaded.writes)
    for node in unit.body:
        if isinstance(node, f.Assign) and isinstance(node.value, f.Call | f.Op) and node.declares:
            events = modules.assigned(m, unit, node, {}).events if defines(node) else []
            whole.events += [event for event in events if isinstance(event, Declared | Mocked)]
    return whole


def file_group(m: Machine, unit: Unit, loaded: Summary, context: Value) -> Group:
    nearby = [path for path in unit.module.files if path != unit.path and m.layout.role(path) == "test"]
    ambient = [path for path in unit.resolver.ambient(unit.path) if not m.layout.is_product(path)]
    unit.needs.update(ambient)
    others = [m.unit(path) for path in [*reversed(ambient), *nearby]]

    def prepare() -> Value:
        outer = [modules.effects(m, other) for other in others]
        inherited = [*outer, *loaded.reached()]
        for summary in [*(outer[: len(ambient)]), loaded]:
            m.include(summary)
        for home in [*others, unit]:
            for node in home.declarations():
                if isinstance(node, f.Function) and node.role in ("setup", "teardown") and node.name:
                    _hook(m, Closure(node, home.scope), f"`{node.name.id}`", node.role == "teardown")
        run_declared_hooks(m, [event for each in [*dict.fromkeys(inherited), loaded] for event in each.events], context)
        return UNKNOWN

    at = At(unit.path, 0, 0)
    group = Group("", at, at, m.summarise(prepare, in_test=True))
    _add_named_marks(m, unit, group, lambda name: modules.defined(m, unit, name))
    # Marks that are set inside an `if` or an `except` hold only on some machines.
    named = (node for name in unit.idioms.words("marks-variable") for node in unit.definitions.get(name, ()))
    group.marks.skipped &= all(isinstance(node, tuple) or node in unit.body for node in named)
    group.marks.skipped |= any(isinstance(event, Noted) and event.what == "skip" for event in loaded.events)
    return group


def _add_named_marks(m: Machine, unit: Unit, group: Group, lookup: Callable[[str], Value | None]) -> None:
    for name in unit.idioms.words("marks-variable"):
        if (value := m.quietly(partial(lookup, name))) is not None:
            marks.read(value, unit, group.at, group.marks)


def written_tests(m: Machine, unit: Unit, group: Group, is_collected: bool) -> Iterator[Found]:
    """Tests that are functions or methods, known by their names or attributes."""
    ambient = [m.unit(path) for path in unit.resolver.ambient(unit.path)] if unit.idioms.words("fixture") else []
    around = [unit.outer] if unit.outer else []
    tables = [table for home in [unit, *around, *ambient] if (table := fixtures.of_unit(m, home))]
    for node in unit.declarations():
        if isinstance(node, f.Namespace):
            at = _extent(node.name, unit)
            inner = Group(node.name.id, at, _extent(node, unit), group.setup, group)
            yield from written_tests(m, modules.namespace(m, unit, node), inner, is_collected)
        elif isinstance(node, f.Class) and is_collected:
            yield from _class_tests(m, unit, node, group, tables)
        elif isinstance(node, f.Function) and _is_test(m, unit, node, is_collected):
            yield from _function_test(m, Closure(node, unit.scope), group, tables)


def _is_test(m: Machine, unit: Unit, node: f.Function, is_collected: bool = True) -> bool:
    is_named = node.role == "test" or unit.resolver.collects(unit.path, node)
    return (is_collected and is_named) or marks.is_named(node, m.test_functions)


def _function_test(m: Machine, function: Closure, group: Group, tables: list[fixtures.Table]) -> Iterator[Found]:
    node, unit = function.node, function.scope.unit
    own = marks.of(m, node, function.scope)
    if node.name is not None and not own.fixture:
        run = partial(run_function, m, function, group, own, tables)
        yield Found(node.name.id, _extent(node.name, unit), _extent(node, unit), group, own, [run], not node.body)


def run_function(m: Machine, function: Closure, group: Group, own: marks.Marks, tables: list[fixtures.Table]) -> None:
    node, unit = function.node, function.scope.unit
    m.include(group.setup)
    layers = [*(each.marks for each in reversed(list(group.outward()))), own]
    given = {name: value for layer in layers for name, value in layer.rows.items()}
    if node.decorators:
        m.include(marks.decorators_of(m, node, function.scope))
    given.update(_case_values(node, own, unit))
    injector = m.run.injector = fixtures.Injector(m, unit, tables, given)
    injector.start([name for layer in layers for name in layer.fixtures])
    args = injector.arguments(node, sum(each.injected for each in layers)) if unit.idioms.words("fixture") else None
    for wrapper in own.wrappers:
        wrapped = entering.enter(m, wrapper, [function], label=spelling(wrapper.node.name or wrapper.node))
        for each in options(wrapped):
            if isinstance(each, Closure) and each.node is not node and each.symbol is None:
                entering.enter(m, each, [*filter(None, [function.receiver]), *(args or ())], label="its decorator")
    if node not in m.run.summary.functions:
        result = entering.enter(m, function, args)
        if node.returns is not None and isinstance(result, Opaque) and has(result.tags, "acted"):
            assertions.guard(m, result, _extent(node, unit))  # The runner fails a test that returns an error.
    if own.must_fail is not None:
        given_texts = own.must_fail.call.values if own.must_fail.call else []
        assertions.check(m, _extent(node, unit), Cond("holds", given_texts)).raises = ()


def _case_values(node: f.Function, own: marks.Marks, unit: Unit) -> dict[str, Value]:
    """The values that `#[case(…)]` rows give to the parameters marked for them, or else to the first ones."""
    if not own.cases:
        return {}
    marked = ((param, mark.callee) for param in node.params for mark in param.decorators if isinstance(mark, f.Call))
    params = [param for param, mark in marked if "case" in unit.idioms.kinds(spelling(mark))] or node.params
    return {
        spelling(param.target): value for param, value in zip(params, declarations.columns(own.cases), strict=False)
    }


def _class_tests(m: Machine, unit: Unit, node: f.Class, outer: Group, tables: list[fixtures.Table]) -> Iterator[Found]:
    is_suite = node.is_suite or unit.resolver.collects(unit.path, node)
    if node.name is None or node.kind != "class" or not (is_suite or node.bases):
        return
    found = m.quietly(partial(modules.defined, m, unit, node.name.id)) if outer.extent.end == 0 else None
    known = [each for each in options(found or NONE) if isinstance(each, ClassValue) and each.node is node]
    cls = known[0] if known else ClassValue(node, unit.scope)
    line = [each for each in m.quietly(partial(classes.own_classes, m, cls)) if each.symbol is None]
    if not is_suite and not any(method.node.role == "test" for each in line for method in classes.methods(m, each)):
        return
    bases = [each for each in classes.lineage(m, cls) if not isinstance(each, ClassValue) or each.symbol]
    names = [each.name for each in bases if isinstance(each, Opaque | ClassValue)]
    if not is_suite and not any("suite-base" in unit.idioms.kinds(name) for name in names):
        return
    instance = Obj(m.store(), cls)
    at = _extent(node.name, unit)
    group = Group(node.name.id, at, _extent(node, unit), Summary(), outer)
    group.setup = m.summarise(partial(_prepare_class, m, line, instance, outer), in_test=True)
    for each in reversed(line):
        marks.of(m, each.node, each.scope, group.marks)
    _add_named_marks(m, unit, group, lambda name: classes.lookup(m, cls, name))
    tables = [*fixtures.of_instance(m, instance), *tables]
    seen: set[str] = set()
    for each in line:
        for method in reversed(list(classes.methods(m, each))):
            name = spelling(method.node.name or method.node)
            if name not in seen and _is_test(m, unit, method.node):
                yield from _function_test(m, calls.bound(method, instance), group, tables)
            seen.add(name)
    for inner in (each for each in node.body if isinstance(each, f.Class)):
        yield from _class_tests(m, unit, inner, group, tables)


def _prepare_class(m: Machine, line: list[ClassValue], instance: Obj, outer: Group) -> Value:
    m.include(outer.setup)
    if line:
        _start_suite(m, line[0], instance)
    hooks: dict[str, Closure] = {}
    for cls in line:
        classes.bases(m, cls)
        if cls.node.decorators:
            m.include(marks.decorators_of(m, cls.node, cls.scope))
        for method in classes.methods(m, cls):
            if method.node.role in ("setup", "teardown") and method.node.name:
                hooks.setdefault(method.node.name.id, method)
    for name, hook in sorted(hooks.items(), key=lambda item: (item[1].node.role, not item[1].node.static, item[0])):
        _hook(
            m, calls.bound(hook, line[0] if hook.node.static else instance), f"`{name}`", hook.node.role == "teardown"
        )
    return UNKNOWN


def _start_suite(m: Machine, cls: ClassValue, instance: Obj) -> None:
    """The function that hands a suite to its runner is a hook: the fields that it sets reach the tests."""
    home = cls.scope.unit
    paths = home.module.files if home.idioms.words("suite-runner") else ()
    for unit in (m.unit(path) for path in paths if cls.name.encode() in m.project.source(path).data):
        for node in (each for each in unit.declarations() if isinstance(each, f.Function) and each.role == "test"):
            if any(isinstance(each, f.Name) and each.id == cls.name for each in f.walk(*node.body)):
                _hook(m, Closure(node, unit.scope), f"`{spelling(node.name or node)}`", False)
    for suite in (each for value in m.run.suites for each in options(value)):
        if isinstance(suite, Obj) and suite.cls is not None and suite.cls.node is cls.node:
            for name, value in suite.store.vars.items():
                m.write(instance.store, name, value)
