"""What runs before and after the tests of a file, a class or a declared group."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Literal

from auditor.index.units import Unit
from auditor.languages.base import Hook
from auditor.linker.interp import classes, entering, members, names
from auditor.linker.interp.events import Event, Imported, Summary
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.operations import options, with_contents
from auditor.linker.interp.values import UNKNOWN, ClassValue, Closure, Obj, Value
from auditor.linker.models import folders
from auditor.linker.models.changes import Change
from auditor.linker.models.declarations import Declared, SuiteStarted
from auditor.linker.runners import fixtures, marks, suites
from auditor.linker.runners.found import Group
from auditor.linker.runners.injection import Injector
from auditor.linker.runners.suites import Suite
from auditor.model import facts as f
from auditor.model.nodes import defines, spelling
from auditor.model.symbols import At
from auditor.model.timeline import ChangedFolder, Mocked, Skipped

_HOOK_ROLES = ("setup", "teardown")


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
            _suspect(m, hook.call.args if hook.kind == "setup" else [], hook.at)
            continue
        params = hook.body.node.params[:1]
        if params and isinstance(params[0].target, f.Record):
            tables = [*fixtures.overriding(events), *fixtures.of_declarer(hook.call)]
            args = Injector(m, hook.call.unit, tables, {}).arguments(hook.body.node)
        else:
            args = [context] if params else []
        label = f"hook `{spelling(hook.call.node.callee)}`"
        _run_hook(m, hook.body.bound_to(context), label, hook.kind == "teardown", args)


def _suspect(m: Machine, values: list[Value], at: At) -> None:
    """A library's hook or base class may change the working folder."""
    for value in values:
        if name := folders.unread(value, m.index.unit(at.path).idioms):
            m.emit(ChangedFolder(at, m.when(), suspect=f"`{name}`", is_by_runner=True))


def load(m: Machine, unit: Unit) -> Summary:
    """Load a test file: its own events, with what each top-level assignment declares or replaces."""
    if unit.is_product:
        return Summary()
    loaded = names.effects(m, unit)
    whole = Summary(events=list(loaded.events), uses=dict(loaded.uses), writes=loaded.writes, tables=loaded.tables)
    for summary in _assignments(m, unit):
        whole.events += [event for event in summary.events if isinstance(event, Declared | Mocked | Change)]
    return whole


def _assignments(m: Machine, unit: Unit) -> list[Summary]:
    """What the top-level assignments do that call something."""
    nodes = [node for node in unit.body if isinstance(node, f.Assign) and _calls(node.value)]
    return [names.assigned(m, unit, node, {}) for node in nodes if defines(node)]


def _calls(value: f.Node | None) -> bool:
    """Whether a value is a call, or a list or a record with one among its items."""
    if isinstance(value, f.Items | f.Record):
        items = value.items if isinstance(value, f.Items) else [item for _, item in value.fields]
        return any(map(_calls, items))
    return isinstance(value, f.Call | f.Op)


def file_group(m: Machine, unit: Unit, loaded: Summary, context: Value) -> Group:
    at = At(unit.path, 0, 0)
    group = Group("", at, at, m.summarise(partial(_prepare_file, m, unit, loaded, context), in_test=True))
    # The file's hooks use its imports, whether or not it has a test for them to run around.
    summaries = (group.setup, *group.setup.reached())
    m.stray += [event for summary in summaries for event in summary.events if type(event) is Imported]
    group.marks.fixtures += unit.resolver.used_fixtures(unit.path)
    add_named_marks(m, unit, group, partial(names.defined, m, unit))
    # Marks that are set inside an `if` or an `except` hold only on some machines.
    settings = [node for name in unit.idioms.words("marks-variable") for node in unit.definitions.get(name, ())]
    group.marks.skipped &= all(isinstance(node, tuple) or node in unit.body for node in settings)
    group.marks.skipped |= any(isinstance(event, Skipped) for event in loaded.events)
    return group


def _prepare_file(m: Machine, unit: Unit, loaded: Summary, context: Value) -> Value:
    ambient = [path for path in reversed(unit.resolver.ambient(unit.path)) if not m.index.layout.is_product(path)]
    unit.needs.update(ambient)
    others = [m.index.unit(path) for path in [*ambient, *reversed(unit.resolver.companions(unit.path))]]
    effects = [names.effects(m, other) for other in others]
    assigned = [summary for other in others for summary in _assignments(m, other)]
    replacing = [summary for summary in assigned if any(isinstance(event, Change) for event in summary.events)]
    for summary in [*effects[: len(ambient)], *replacing, loaded]:
        m.include(summary)
    _run_named(m, named_hooks(m, unit), context)
    declaring = dict.fromkeys([*effects, *loaded.reached(), loaded])
    _run_declared(m, [event for summary in declaring for event in summary.events], context)
    return UNKNOWN


def named_hooks(m: Machine, unit: Unit) -> list[Hook]:
    """What the runner calls by name around all the tests of a file, in its support and in the file itself."""
    found = [hook for hook in unit.resolver.hooks(unit.path) if not m.index.layout.is_product(hook.path)]
    found += _own_hooks(unit, "file")
    order = {name: rank for rank, name in enumerate(unit.idioms.words("before-file"), 1)}
    return sorted(found, key=lambda hook: (hook.after, order.get(hook.names[0], 0)))


def _own_hooks(unit: Unit, level: Literal["file", "function"]) -> list[Hook]:
    may_be_starred = bool(unit.stars) and unit.language.rebinds_names
    return [
        Hook(unit.path, (name,), after)
        for kind, after in ((f"before-{level}", False), (f"after-{level}", True))
        for name in unit.idioms.words(kind)
        if name in unit.definitions or may_be_starred
    ]


def functions_of(m: Machine, hook: Hook) -> list[Closure]:
    unit = m.index.unit(hook.path)
    name, *steps = hook.names
    written = [node for node in unit.definitions.get(name, ()) if isinstance(node, f.Function) and node.role]
    if written and not unit.language.rebinds_names:  # Each of several with one name is called.
        return [Closure(node, m.top(unit)) for node in written if node.role != "test"]
    value = names.global_name(m, m.top(unit), f.Name(*f.NOWHERE, name))
    for step in steps:
        if isinstance(value, Closure) and value.symbol is None:
            value = entering.enter(m, value, None, label=f"`{name}`")
        value = members.find(m, value, step, unit)
    functions = [option for option in with_contents([value]) if isinstance(option, Closure)]
    return [function for function in functions if not function.scope.unit.is_product and not _is_fixture(m, function)]


def _is_fixture(m: Machine, function: Closure) -> bool:
    return marks.of(m, function.node, function.scope).fixture is not None


def _run_named(m: Machine, hooks: list[Hook], context: Value) -> None:
    for hook in hooks:
        for function in functions_of(m, hook):
            _run_hook(m, function.bound_to(context), f"`{hook.names[-1]}`", hook.after)


def around_functions(m: Machine, unit: Unit, group: Group) -> Summary:
    """The set-up of the tests that are in no class."""
    hooks = _own_hooks(unit, "function")

    def prepare() -> Value:
        m.include(group.setup)
        _run_named(m, hooks, UNKNOWN)
        return UNKNOWN

    return m.summarise(prepare, in_test=True) if hooks else group.setup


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


def prepare_class(m: Machine, suite: Suite, instance: Obj, outer: Group) -> Value:
    m.include(outer.setup)
    _start_suite(m, suite.cls, instance)
    for cls in suite.line:
        _suspect(m, classes.bases(m, cls), cls.scope.unit.at(cls.node.name or cls.node))
        if cls.node.decorators:
            m.include(entering.decorators_of(m, cls.node, cls.scope))
    hooks = {method.name: method for method in suites.methods(m, suite.line) if method.node.role in _HOOK_ROLES}
    idioms = suite.cls.scope.unit.idioms
    for name in idioms.words("class-hook"):
        hook = hooks.get(name)
        if hook is None or _is_fixture(m, hook) or ("base-hook" in idioms.kinds(name) and not _may_have_base(m, suite)):
            continue
        receiver = suite.cls if hook.node.static else instance
        _run_hook(m, hook.bound_to(receiver), f"`{name}`", hook.node.role == "teardown")
    return UNKNOWN


def _may_have_base(m: Machine, suite: Suite) -> bool:
    """A mixin that has a suite's name is meant to run on a base, though it has none itself."""
    if not suite.is_plain:
        return True
    unit, node = suite.cls.scope.unit, suite.cls.node
    written = m.project.source(unit.path).text(node.start, node.end)
    return any(sign in written for sign in unit.idioms.words("mixin-sign"))


def _start_suite(m: Machine, cls: ClassValue, instance: Obj) -> None:
    """The function that hands a suite to its runner is a hook: the fields that it sets reach the tests."""
    home = cls.scope.unit
    if not home.idioms.words("suite-runner"):
        return
    for unit in map(m.index.unit, m.index.mentioning(home.module.files, cls.name)):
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
