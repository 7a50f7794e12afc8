"""Tests that are declared by calls, directly or through home-made wrappers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial

from auditor.languages.base import HOLE
from auditor.linker.interp import entering, failures
from auditor.linker.interp.events import Event, Summary
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.operations import options, with_contents
from auditor.linker.interp.texts import texts
from auditor.linker.interp.values import UNKNOWN, Closure, Invocation, Lit, Obj, Opaque, Value, place
from auditor.linker.models.declarations import Declared, rows_of, tables_of
from auditor.linker.runners import fixtures, hooks, marks, written
from auditor.linker.runners.found import Found, Group
from auditor.linker.runners.injection import Injector
from auditor.linker.runners.marks import Marks
from auditor.model import facts as f
from auditor.model.linked import CONDITIONAL, Mark
from auditor.model.nodes import spelling
from auditor.model.symbols import At
from auditor.model.timeline import Skipped


def tests(m: Machine, events: list[Event], group: Group, context: Obj) -> Iterator[tuple[object, Found]]:
    """Each test, with a key that is equal where one written test is declared more than once."""
    group.overrides += fixtures.overriding(events)
    for event in events:
        if not isinstance(event, Declared) or event.kind not in ("test", "group"):
            continue
        site, is_own = _site(event, m.auditing)
        title, at = _title(event, site)
        own = _marks(m, event, site)
        focused = event.focused or _is_focused(site)
        own.labels += _tags_in(title, site)
        is_off = own.skipped or any(outer.marks.skipped for outer in group.outward())
        is_chosen = not is_off and (group.is_chosen or (focused and not event.conditional))
        if event.kind == "group":
            inside = event.inside or Summary()
            setup = m.summarise(partial(hooks.prepare_group, m, inside, group, context), in_test=True)
            own.skipped |= any(isinstance(each, Skipped) for each in inside.events)
            inner = Group(title, at, site.at, setup, group, own, focused, is_chosen, is_suite=True)
            yield from tests(m, inside.events, inner, context)
        else:
            found = Found(title, at, site.at, group, own, [], _is_empty(event, site), focused, is_chosen)
            if event.body is not None:
                found.runs.append(partial(_run, m, event, event.body, group, own, context))
            yield (site.node, None if is_own else event.call.node), found


def _tags_in(title: str, site: Invocation) -> list[str]:
    signs = site.unit.idioms.words("tag-sign")
    return [word.removeprefix(sign) for sign in signs for word in title.split() if word.startswith(sign)]


def _is_empty(event: Declared, site: Invocation) -> bool:
    wrapped = [arg for arg in site.args if isinstance(arg, Closure)] if site is not event.call else []
    body = wrapped[-1] if wrapped else event.body
    return body is not None and not body.node.body and site.at.holds(place(body.node, body.scope))


def _site(event: Declared, path: str) -> tuple[Invocation, bool]:
    """The call that a reader would call the test, and whether that call stands for this test alone."""
    site, is_own = event.call, True
    if event.frame is None or event.by_macro:
        return site, is_own
    title = site.arg(0)
    title_at = title.at if isinstance(title, Lit) else None
    for frame in event.frame.outward():
        call, is_elsewhere = frame.call, site.at.path != path
        if call is None or frame.is_callback:
            if is_elsewhere:
                continue
            break
        passes_body = any(isinstance(value, Closure) for value in with_contents(call.values))
        passes_title = title_at is not None and call.at.holds(title_at)
        if not (passes_body or passes_title or is_elsewhere):
            break
        site, is_own = call, passes_title or (passes_body and not _writes_own_title(event))
    return site, is_own


def _writes_own_title(event: Declared) -> bool:
    """A wrapper that does is a shared suite, not one test."""
    return any(isinstance(title, f.Const) for title in event.call.node.args[:1])


def _title(event: Declared, site: Invocation) -> tuple[str, At]:
    nodes = site.node.args
    if event.by_macro:
        names = [node for node in nodes if isinstance(node, f.Name)]
        if names:
            return names[0].id, site.unit.at(names[0])
        return event.body.name if event.body else "", site.at
    at = site.unit.at(nodes[0]) if nodes and not isinstance(nodes[0], f.Function) else site.at
    for title in (site.arg(0), site.given("test.title"), event.call.arg(0)):
        if title is not None and any(isinstance(option, Lit) for option in options(title)):
            is_field = bool(nodes) and isinstance(nodes[0], f.Record)
            if is_field and isinstance(title, Lit) and title.at and site.at.holds(title.at):
                at = title.at
            return texts(title)[0].replace(HOLE, "…"), at
    return "", at


def _is_set(call: Invocation, words: Iterable[str]) -> bool:
    """Whether an option that is named by one of these words is certainly on."""
    values = [call.option(word) for word in words]
    return any(isinstance(value, Lit) and value.value and HOLE not in str(value.value) for value in values)


def _is_focused(site: Invocation) -> bool:
    is_marked = any(isinstance(arg, Opaque) and "focus" in site.unit.idioms.kinds(arg.name) for arg in site.args)
    return is_marked or _is_set(site, site.unit.idioms.words("only-word"))


def _marks(m: Machine, event: Declared, site: Invocation) -> Marks:
    own = marks.of(m, event.body.node, event.body.scope) if event.body else Marks()
    todo = site.unit.idioms.words("todo-word")
    if m.keeps_tables:
        own.tables += tables_of(event.call)
    own.is_todo = event.is_todo or _is_set(site, todo)
    own.skipped |= own.is_todo and not _runs_as_todo(event)
    own.skipped |= event.skipped or _is_set(site, set(site.unit.idioms.words("skip-word")).difference(todo))
    own.skipped &= not event.conditional or (event.kind == "test" and _is_empty(event, site))  # A placeholder.
    own.is_todo &= not event.conditional
    if event.conditional:
        own.all.append(Mark(CONDITIONAL, None))
    for call in dict.fromkeys((site, event.call)):
        modifiers = [word.removesuffix("()") for word in call.name.split(".")[1:]]
        given = [word for word in call.unit.idioms.words("skip-word") if call.option(word) is not None]
        own.all += [Mark(word, None) for word in (*modifiers, *given)]
        own.claims += marks.strings(_options(call, "test.claims"), site.at)
        own.labels += [label.lstrip("@") for label, _ in marks.strings(_options(call, "test.tags"), site.at)]
        for arg in call.args:
            if isinstance(arg, Opaque):
                marks.read(arg, call.unit, site.at, own)
    return own


def _runs_as_todo(event: Declared) -> bool:
    """One with nothing in it only holds a place, under any runner."""
    unit = event.call.unit
    if event.body is None or not event.body.node.body:
        return False
    return any(site.resolution.external in unit.idioms.words("runs-todo") for site in unit.top_level_sites())


def _options(call: Invocation, role: str) -> list[Value]:
    return [value for name in call.unit.idioms.keywords(role) if (value := call.option(name))]


def _run(m: Machine, event: Declared, body: Closure, group: Group, own: Marks, context: Obj) -> None:
    if event.by_macro:
        written.run_function(m, body, group, group.setup, own, [])
        return
    m.include(group.setup)
    tables = [*[table for outer in group.outward() for table in outer.overrides], *fixtures.of_declarer(event.call)]
    injector = Injector(m, event.call.unit, tables, context.store.vars)
    injector.start([])
    args, params = rows_of(event.call), body.node.params
    if args is None and params and isinstance(params[0].target, f.Record):
        args = injector.arguments(body.node)[:1]
    elif args is None and params:
        passed_on = event.call.args[event.call.args.index(body) + 1 :] if body in event.call.args else []
        args = [_handle(m, body, event.call, context), *passed_on]
    entering.enter(m, body.bound_to(context), [*(args or ()), *[UNKNOWN] * len(params)])


def _handle(m: Machine, body: Closure, call: Invocation, context: Obj) -> Value:
    """What the runner gives a test first: a function that ends the test, or its context."""
    name = spelling(body.node.params[0].target)
    nodes = list(f.walk(*body.node.body))
    is_called = any(isinstance(node, f.Call) and _is_name(node.callee, name) for node in nodes)
    if not is_called and "done-name" not in call.unit.idioms.kinds(name):
        handle = Opaque("<context>", origin="library")
        handle.inner = context  # Hooks leave values on it.
        return handle
    callbacks = [node for node in nodes if isinstance(node, f.Function)]
    if any(_is_name(node, name) for node in f.walk(*callbacks)):
        # A test that ends only in a callback fails, by running out of time, if that is never called.
        failures.check(m, place(body.node, body.scope), UNKNOWN).weak = True
    return Opaque("<done>")


def _is_name(node: f.Node, name: str) -> bool:
    return isinstance(node, f.Name) and node.id == name
