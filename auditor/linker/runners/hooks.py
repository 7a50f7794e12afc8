"""What runs before and after the tests of a file, a class or a declared group."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from auditor.index.units import Unit
from auditor.linker.interp import classes, entering, names
from auditor.linker.interp.events import Event, Summary
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.operations import options
from auditor.linker.interp.values import UNKNOWN, ClassValue, Closure, Obj, Value
from auditor.linker.models.changes import Change
from auditor.linker.models.declarations import Declared, SuiteStarted
from auditor.linker.runners import fixtures, marks
from auditor.linker.runners.found import Group
from auditor.linker.runners.injection import Injector
from auditor.model import facts as f
from auditor.model.nodes import defines, spelling
from auditor.model.symbols import At
from auditor.model.timeline import Mocked, Skipped


def _run_hook(m: Machine, hook: Closure, label: str, is_teardown: bool, args: list[Value] | None = None) -> None:
    """A hook's writes reach the test. A teardown's come too late."""
    mark = len(m.run.journal)
    if hook.node.decorators:
        m.include(entering.decorators_of(m, hook.node, hook.scope))
    m.run.phase = "clean-up" if is_teardown else "set-up"
    entering.enter(m, hook, args, label=label)
    m.take_back()
    if is_teardown:
        m.undo(mark)


def declared_hooks(events: list[Event]) -> list[Declared]:
    """The hooks among some events, those for set-up first."""
    hooks = [event for event in events if isinstance(event, Declared) and event.kind in ("setup", "teardown")]
    return sorted(hooks, key=lambda hook: hook.kind)


def _run_declared(m: Machine, events: list[Event], context: Value) -> None:
    for hook in declared_hooks(events):
        if hook.body is None:
            continue
        params = hook.body.node.params[:1]
        if params and isinstance(params[0].target, f.Record):
            args = Injector(m, hook.call.unit, fixtures.of_declarer(hook.call), {}).arguments(hook.body.node)
        else:
            args = [context] if params else []
        label = f"hook `{spelling(hook.call.node.callee)}`"
        _run_hook(m, hook.body.bound_to(context), label, hook.kind == "teardown", args)


def load(m: Machine, unit: Unit) -> Summary:
    """Load a test file: its own events, with what each top-level assignment declares or replaces."""
    if unit.is_product:
        return Summary()
    loaded = names.effects(m, unit)
    whole = Summary(events=list(loaded.events), uses=dict(loaded.uses), writes=loaded.writes)
    for summary in _assignments(m, unit):
        whole.events += [event for event in summary.events if isinstance(event, Declared | Mocked | Change)]
    return whole


def _assignments(m: Machine, unit: Unit) -> list[Summary]:
    """What the top-level assignments do that call something."""
    nodes = [node for node in unit.body if isinstance(node, f.Assign) and isinstance(node.value, f.Call | f.Op)]
    return [names.assigned(m, unit, node, {}) for node in nodes if defines(node)]


def file_group(m: Machine, unit: Unit, loaded: Summary, context: Value) -> Group:
    at = At(unit.path, 0, 0)
    group = Group("", at, at, m.summarise(partial(_prepare_file, m, unit, loaded, context), in_test=True))
    add_named_marks(m, unit, group, partial(names.defined, m, unit))
    # Marks that are set inside an `if` or an `except` hold only on some machines.
    settings = [node for name in unit.idioms.words("marks-variable") for node in unit.definitions.get(name, ())]
    group.marks.skipped &= all(isinstance(node, tuple) or node in unit.body for node in settings)
    group.marks.skipped |= any(isinstance(event, Skipped) for event in loaded.events)
    return group


def _prepare_file(m: Machine, unit: Unit, loaded: Summary, context: Value) -> Value:
    layout = m.index.layout
    ambient = [path for path in reversed(unit.resolver.ambient(unit.path)) if not layout.is_product(path)]
    siblings = [path for path in unit.module.files if path != unit.path and layout.role(path) == "test"]
    unit.needs.update(ambient)
    others = [m.index.unit(path) for path in [*ambient, *siblings]]
    effects = [names.effects(m, other) for other in others]
    assigned = [summary for other in others[: len(ambient)] for summary in _assignments(m, other)]
    replacing = [summary for summary in assigned if any(isinstance(event, Change) for event in summary.events)]
    for summary in [*effects[: len(ambient)], *replacing, loaded]:
        m.include(summary)
    for home in [*others, unit]:
        for node in home.declarations():
            if isinstance(node, f.Function) and node.role in ("setup", "teardown") and node.name:
                _run_hook(m, Closure(node, m.top(home)), f"`{node.name.id}`", node.role == "teardown")
    declaring = dict.fromkeys([*effects, *loaded.reached(), loaded])
    _run_declared(m, [event for summary in declaring for event in summary.events], context)
    return UNKNOWN


def add_named_marks(m: Machine, unit: Unit, group: Group, lookup: Callable[[str], Value | None]) -> None:
    """Add the marks that a file or class keeps in a variable."""
    for name in unit.idioms.words("marks-variable"):
        if (value := m.quietly(partial(lookup, name))) is not None:
            marks.read(value, unit, group.at, group.marks)


def prepare_group(m: Machine, inside: Summary, outer: Group, context: Obj) -> Value:
    m.include(outer.setup)
    m.include(inside)
    _run_declared(m, inside.events, context)
    return UNKNOWN


def prepare_class(m: Machine, line: list[ClassValue], instance: Obj, outer: Group) -> Value:
    """`line` is the test-side part of the class's lineage."""
    m.include(outer.setup)
    if line:
        _start_suite(m, line[0], instance)
    hooks: dict[str, Closure] = {}
    for cls in line:
        classes.bases(m, cls)
        if cls.node.decorators:
            m.include(entering.decorators_of(m, cls.node, cls.scope))
        for method in classes.methods(m, cls):
            if method.node.role in ("setup", "teardown") and method.name:
                hooks.setdefault(method.name, method)
    for hook in sorted(hooks.values(), key=lambda hook: (hook.node.role, not hook.node.static, hook.name)):
        receiver = line[0] if hook.node.static else instance
        _run_hook(m, hook.bound_to(receiver), f"`{hook.name}`", hook.node.role == "teardown")
    return UNKNOWN


def _start_suite(m: Machine, cls: ClassValue, instance: Obj) -> None:
    """The function that hands a suite to its runner is a hook: the fields that it sets reach the tests."""
    home = cls.scope.unit
    if not home.idioms.words("suite-runner"):
        return
    for unit in [m.index.unit(path) for path in home.module.files if cls.name.encode() in m.project.source(path).data]:
        for node in unit.declarations():
            if isinstance(node, f.Function) and node.role == "test" and _mentions(node, cls.name):
                starter = Closure(node, m.top(unit))
                _run_hook(m, starter, f"`{starter.name}`", False)
    started = [suite for event in m.run.summary.events if isinstance(event, SuiteStarted) for suite in event.suites]
    for suite in [option for value in started for option in options(value)]:
        if isinstance(suite, Obj) and suite.cls is not None and suite.cls.node is cls.node:
            for name, value in suite.store.vars.items():
                m.write(instance.store, name, value)


def _mentions(function: f.Function, name: str) -> bool:
    return any(isinstance(node, f.Name) and node.id == name for node in f.walk(*function.body))
