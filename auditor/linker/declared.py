"""Tests that are declared by calls, directly or through home-made wrappers."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import dropwhile
from typing import TYPE_CHECKING

from auditor.languages.base import HOLE
from auditor.linker import calls, entering, fixtures, marks, suites
from auditor.linker.events import Declared, Event, Summary
from auditor.linker.library import assertions, declarations
from auditor.linker.operations import flatten, options, texts
from auditor.linker.suites import Found, Group
from auditor.linker.values import UNKNOWN, Closure, Invocation, Lit, Obj, Opaque, Value
from auditor.model import facts as f
from auditor.model.symbols import At

if TYPE_CHECKING:
    from auditor.linker.machine import Machine

_SKIPPING = frozenset({"skip", "todo", "fixme"})


def tests(m: Machine, events: list[Event], group: Group, context: Obj) -> Iterator[tuple[object, Found]]:
    """Each test, with a key that is equal where one written test is declared more than once."""
    for event in events:
        if not isinstance(event, Declared) or event.kind not in ("test", "group"):
            continue
        site, is_own = _site(event, m.auditing)
        title, at = _title(event, site)
        own = _marks(m, event, site)
        focused = "only" in event.modifiers or _is_set(site, "only")
        focused |= any(isinstance(a, Opaque) and "focus" in site.scope.unit.idioms.kinds(a.name) for a in site.args)
        if event.kind == "group":
            inner = Group(title, at, site.at, Summary(), group, own, focused)
            inside = event.inside or Summary()
            inner.setup = m.summarise(partial(_prepare, m, inside, group, context), in_test=True)
            yield from tests(m, inside.events, inner, context)
        else:
            wrapped = [each for each in site.args if isinstance(each, Closure)] if site is not event.call else []
            written = wrapped or event.bodies
            is_empty = bool(written) and not written[-1].node.body and site.at.holds(_extent(written[-1]))
            runs = [partial(_run, m, event, body, group, own, context) for body in event.bodies]
            found = Found(title, at, site.at, group, own, list(runs), is_empty, focused)
            yield (site.node, None if is_own else event.call.node), found


def _extent(function: Closure) -> At:
    return At(function.scope.unit.path, function.node.start, function.node.end)


def _prepare(m: Machine, inside: Summary, outer: Group, context: Obj) -> Value:
    m.include(outer.setup)
    m.include(inside)
    suites.run_declared_hooks(m, inside.events, context)
    return UNKNOWN


def _site(event: Declared, path: str) -> tuple[Invocation, bool]:
    """The call that a reader would call the test, and whether that call stands for this test alone."""
    site, is_own = event.call, True
    title = site.arg(0)
    written = title.at if isinstance(title, Lit) else None
    for frame in event.frame.outward() if event.frame and "macro" not in event.modifiers else ():
        call, elsewhere = frame.call, site.at.path != path
        if call is None or frame.is_callback:
            if not elsewhere:
                break
            continue
        passes_body = any(isinstance(each, Closure) for each in flatten(call.values, 1))
        passes_title = written is not None and call.at.holds(written)
        if not (passes_body or passes_title or elsewhere):
            break
        site, is_own = call, passes_title or (passes_body and _declares_once(event))
    return site, is_own


def _declares_once(event: Declared) -> bool:
    """A wrapper that writes its own titles is a shared suite, not one test."""
    title = event.call.node.args[:1]
    return not (title and isinstance(title[0], f.Const))


def _title(event: Declared, site: Invocation) -> tuple[str, At]:
    path, nodes = site.at.path, site.node.args
    if "macro" in event.modifiers:
        name = next((node for node in nodes if isinstance(node, f.Name)), None)
        own = event.bodies[0].node.name
        return (name.id, At(path, name.start, name.end)) if name else (own.id if own else "", site.at)
    named = [site.arg(0), site.option("title"), site.option("name"), event.call.arg(0)]
    value = next((each for each in named if each and any(isinstance(o, Lit) for o in options(each))), None)
    first = At(path, nodes[0].start, nodes[0].end) if nodes and not isinstance(nodes[0], f.Function) else site.at
    if value is None:
        return "", first
    at = value.at if isinstance(value, Lit) and value.at and not isinstance(nodes[:1] and nodes[0], f.Text) else None
    is_record = bool(nodes) and isinstance(nodes[0], f.Record)
    return texts(value)[0].replace(HOLE, "…"), at if at and is_record and site.at.holds(at) else first


def _is_set(call: Invocation, name: str) -> bool:
    value = call.option(name)
    return isinstance(value, Lit) and bool(value.value) and HOLE not in str(value.value)


def _marks(m: Machine, event: Declared, site: Invocation) -> marks.Marks:
    body = event.bodies[0] if event.bodies else None
    own = marks.of(m, body.node, body.scope) if body else marks.Marks()
    own.skipped |= bool(event.modifiers & _SKIPPING) or any(_is_set(site, name) for name in _SKIPPING)
    own.skipped &= not event.conditional
    for call in dict.fromkeys((site, event.call)):
        own.claims += marks.strings([*filter(None, map(call.option, ("claims", "claim")))], site.at)
        tags = marks.strings([*filter(None, map(call.option, ("tag", "tags")))], site.at)
        own.labels += [label.lstrip("@") for label, _ in tags]
        for each in (value for value in call.args if isinstance(value, Opaque)):
            marks.read(each, call.scope.unit, site.at, own)
    return own


def _waits_for(done: str, test: f.Function) -> bool:
    """A test that ends only in a callback fails, by running out of time, if that is never called."""
    callbacks = (node for node in f.walk(*test.body) if isinstance(node, f.Function))
    return any(isinstance(node, f.Name) and node.id == done for node in f.walk(*callbacks))


def _run(m: Machine, event: Declared, body: Closure, group: Group, own: marks.Marks, context: Obj) -> None:
    if "macro" in event.modifiers:
        suites.run_function(m, body, group, own, [])
        return
    m.include(group.setup)
    unit = event.call.scope.unit
    injector = fixtures.Injector(m, unit, fixtures.of_declarer(event.call), context.store.vars)
    injector.start([])
    args, params = declarations.rows_of(event.call), body.node.params
    handle = Opaque("<context>", origin="library")
    handle.inner = context  # Hooks leave values on it.
    if args is None and params and isinstance(params[0].target, f.Record):
        args = injector.arguments(body.node)[:1]
    elif args is None and params:
        name = getattr(params[0].target, "id", "")
        called = (node.callee for node in f.walk(*body.node.body) if isinstance(node, f.Call))
        is_done = "done-name" in unit.idioms.kinds(name) or any(getattr(each, "id", None) == name for each in called)
        if is_done and _waits_for(name, body.node):
            assertions.check(m, _extent(body), UNKNOWN).weak = True
        after = list(dropwhile(lambda each: each is not body, event.call.args))[1:]  # AVA passes these on.
        args = [Opaque("<done>") if is_done else handle, *after]
    entering.enter(m, calls.bound(body, context), [*(args or ()), *[UNKNOWN] * len(params)])
