"""Running statements."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from auditor.linker import calls, classes, entering, expressions, members, modules, outlines, privacy, vacuity
from auditor.linker.events import Imported
from auditor.linker.library import assertions, declarations, doubles, mocks
from auditor.linker.operations import MAX_ITEMS, concatenate, deep_tags, element, join, options, tagged, text, unknown
from auditor.linker.values import NONE, UNKNOWN, ClassValue, Closure, Cond, Lit, Obj, Opaque, Scope, Seq, Value, place
from auditor.model import facts as f
from auditor.model.nodes import names_in
from auditor.model.symbols import At

if TYPE_CHECKING:
    from auditor.linker.machine import Machine

CAUGHT = "<caught>"


def block(m: Machine, body: list[f.Node], scope: Scope, is_value: bool = False) -> Value:
    """With `is_value`, what the last node gives is used."""
    run = m.run
    for node in body:
        if type(node) is f.Function and node.name and scope.parent is not None:
            scope.vars.setdefault(node.name.id, Closure(node, scope))
    was_dead, outer = run.dead, run.statement
    run.summary.steps += len(body)
    value: Value = NONE
    for node in body:
        is_used = is_value and node is body[-1]
        run.statement = None if is_used else node
        value = m.eval(node, scope)
        if type(node) is f.Call and type(value) in (Opaque, Obj) and not is_used:
            vacuity.dropped(m, value, node, scope)
        elif type(node) is f.Return or type(node) is f.Raise:
            run.dead = True
    run.dead, run.statement = was_dead, outer
    return value


def bind(m: Machine, target: f.Node, value: Value, scope: Scope, declares: bool = True) -> None:
    if type(target) is f.Name:
        _bind_name(m, target, value, scope, declares)
    elif type(target) is f.Attr:
        owner = m.eval(target.target, scope)
        if text(owner) is not None:
            # Only a URL or a path has fields to set, and it is no longer the text that it was.
            pieces = [unknown(owner.tags), value] if (text(value) or "").startswith("/") else [owner, UNKNOWN]
            rebind(m, target.target, concatenate(pieces), scope)
        elif not members.write(m, owner, target.name, value, target, scope):
            absorb(m, target.target, owner, value, scope)
    elif type(target) is f.Index:
        _bind_index(m, target, value, scope)
    elif type(target) is f.Items:
        for position, inner in enumerate(target.items):
            rest = isinstance(inner, f.Op) and inner.operator == "spread"
            parts = (_part(each, position, len(target.items)) for each in options(value))
            bind(m, inner, value if rest else join(parts), scope, declares)
    elif type(target) is f.Record:
        if target.type is not None:
            expressions.type_named(m, target.type, scope)
        for key, inner in target.fields:
            name = str(key.value) if isinstance(key, f.Const) else None
            part = members.read(m, value, name, key, scope) if key and name else unknown(deep_tags([value]))
            bind(m, inner, value if key is None else part, scope, declares)
    elif isinstance(target, f.Assign):
        default = [m.eval(target.value, scope)] if target.value else []
        bind(m, target.target, join([value, *default]), scope, declares)
    elif isinstance(target, f.Op):
        for inner in target.operands:
            bind(m, inner, value, scope, declares)
    else:
        m.eval(target, scope)


def _part(value: Value, position: int, count: int) -> Value:
    if isinstance(value, Seq):
        exact = value.exact and position < len(value.items)
        return tagged(value.items[position], value.tags - deep_tags(value.items, 0)) if exact else element(value)
    if isinstance(value, Opaque) and position:
        return Opaque(f"{value.name}[]", value.tags, value.origin, value.link)
    # A text that is too long to unpack is the first of several results, such as a path and an error.
    is_whole = not isinstance(value, Lit) or (isinstance(value.value, str) and len(value.value) > count)
    return value if position == 0 and is_whole else unknown(deep_tags([value]))


def _bind_name(m: Machine, target: f.Name, value: Value, scope: Scope, declares: bool) -> None:
    name = target.id
    if name == f.DISCARD:
        return
    if not declares:
        while scope.get(name) is None and scope.parent is not None:
            scope = scope.parent
    if scope.parent is None:
        unit = scope.unit
        home = modules.home_of(m, unit, name) or unit
        old = modules.defined(m, home, name) if not declares else None
        if old is not None and home.is_product and not unit.is_product:
            if unit.language.looks_private(name):
                privacy.touch_name(m, old, target, unit)
            mocks.replace(m, old, value, At(unit.path, target.start, target.end))
            return
        scope = home.scope
    else:
        old = scope.get(name) if not declares else None
    if isinstance(old, Opaque) and old.type is not None:
        value = expressions.hinted(value, outlines.instance(m, old.type))
    m.write(scope, name, value)


def _bind_index(m: Machine, target: f.Index, value: Value, scope: Scope) -> None:
    owner, key = m.eval(target.target, scope), m.eval(target.key, scope)
    name = key.value if isinstance(key, Lit) else None
    if isinstance(owner, Opaque) and mocks.assigned_item(m, owner, key, value, target, scope):
        return
    is_member = isinstance(name, str) and "member-index" in scope.unit.idioms.kinds("[]")
    if isinstance(owner, Obj) or is_member:
        members.write(m, owner, f"<{target.start}>" if name is None else str(name), value, target, scope)
    elif isinstance(owner, Seq):
        rebind(m, target.target, Seq([*owner.items[:MAX_ITEMS], value], exact=False), scope)
    else:
        absorb(m, target.target, owner, value, scope)


def absorb(m: Machine, node: f.Node, owner: Value, given: Value, scope: Scope) -> None:
    """A library object that is given something derived from an entrypoint is derived from it too."""
    tags = frozenset(tag for tag in deep_tags([given]) if tag.kind in ("entry", "double")) - owner.tags
    if tags and isinstance(owner, Opaque) and owner.name.endswith(")") and owner.symbol is None:
        known = scope.unit.idioms.kinds(owner.name)
        if "test-handle" not in known:
            rebind(m, node, tagged(owner, tags), scope)


def rebind(m: Machine, node: f.Node, value: Value, scope: Scope) -> None:
    """Put a changed value back in the variable or field that it came from."""
    if isinstance(node, f.Name):
        around = scope
        while around.get(node.id) is None and around.parent is not None:
            around = around.parent
        home = modules.home_of(m, scope.unit, node.id) if around.parent is None else None
        if around.parent is not None or (home is not None and not home.is_product and home.declares(node.id)):
            m.write(home.scope if home else around, node.id, value)
    elif isinstance(node, f.Attr) and isinstance(node.target, f.Name):
        owner = m.eval(node.target, scope)
        if isinstance(owner, Obj):
            m.write(owner.store, node.name, value)


def _assign(m: Machine, node: f.Assign, scope: Scope) -> Value:
    name = node.target.id if scope.parent is None and isinstance(node.target, f.Name) else f.DISCARD
    if name != f.DISCARD and node in scope.unit.definitions.get(name, ()):
        return modules.defined(m, scope.unit, name) or UNKNOWN
    value = m.eval(node.value, scope) if node.value else UNKNOWN
    if node.type is not None:
        value = expressions.hinted(value, m.eval(node.type, scope))
    if node.value is None and isinstance(value, Obj) and value.cls and m.run.frame is not None:
        value = tagged(value, doubles.double_tags(value.cls.name, value.cls, place(node, scope)))
    bind(m, node.target, value, scope, node.declares)
    return value


def _return(m: Machine, node: f.Return, scope: Scope) -> Value:
    value = m.eval(node.value, scope) if node.value else NONE
    if isinstance(value, Opaque) and isinstance(node.value, f.Attr):
        assertions.left_uncalled(m, value, node.value, scope, returned=True)
    if m.run.frame is not None and not m.run.dead:
        m.run.frame.results.append(value)
    return NONE


def _raise(m: Machine, node: f.Raise, scope: Scope) -> Value:
    value = m.eval(node.value, scope) if node.value else None
    if value is not None and not (isinstance(value, Opaque) and value.name == CAUGHT):
        assertions.raised(m, value, place(node, scope), scope)
    return NONE


def _assert(m: Machine, node: f.Assert, scope: Scope) -> Value:
    condition = m.eval(node.test, scope)
    if node.message is not None:
        _unreached(m, [node.message], scope)
    reason = vacuity.of_condition(m, node.test, condition, scope)
    assertions.check(m, place(node, scope), condition, reason)
    return NONE


def _branch(m: Machine, body: list[f.Node], scope: Scope, condition: Value | None, is_value: bool = False) -> Value:
    """Run code that may not run: afterwards each variable has its old value or its new one."""
    run = m.run
    mark, conditions = len(run.journal), run.conditions
    if condition is not None:
        run.conditions = (*conditions, (condition, run.frame))
    value = block(m, body, scope, is_value)
    run.conditions = conditions
    if len(run.journal) > mark:
        first = {(store, name): old for store, name, old in reversed(run.journal[mark:])}
        for (store, name), old in first.items():
            new = store.get(name)
            if old is not None and old is not UNKNOWN and new is not None:
                grown = isinstance(old, Seq) and isinstance(new, Seq) and new.items[: len(old.items)] == old.items
                store.held[name] = Seq(new.items, False) if grown and isinstance(new, Seq) else join([new, old])
    return value


def _unreached(m: Machine, body: list[f.Node], scope: Scope) -> None:
    """Look at code that this call does not run, only for its imports."""
    run = m.run
    if scope.unit.path != m.auditing or not body or type(body[0]) is f.Const:
        return
    mark, count, was_dead, run.dead = len(run.journal), len(run.summary.events), run.dead, True
    block(m, body, scope)
    m.stray += (event for event in run.summary.events[count:] if isinstance(event, Imported))
    del run.summary.events[count:]
    run.dead = was_dead
    m.undo(mark)


def _if(m: Machine, node: f.If, scope: Scope) -> Value:
    run = m.run
    is_value = run.statement is not node
    condition = m.eval(node.test, scope)
    decided = vacuity.decided(m, node.test, scope)
    if decided is None:
        negated = Cond("not", [condition])
        first = _branch(m, node.then, scope, condition, is_value)
        second = _branch(m, node.otherwise, scope, negated, is_value) if node.otherwise else NONE
        if node.then and type(node.then[-1]) is f.Return and run.frame is not None:
            run.conditions = (*run.conditions, (negated, run.frame))  # Until the function or branch ends.
        return first if first is second else join([first, second])
    taken, left = (node.then, node.otherwise) if decided else (node.otherwise, node.then)
    if vacuity.is_constant(node.test):
        was_dead, run.dead = run.dead, True
        _branch(m, left, scope, None)
        run.dead = was_dead
    else:
        _unreached(m, left, scope)
    return block(m, taken, scope, is_value)


def _loop(m: Machine, node: f.Loop, scope: Scope) -> Value:
    run = m.run
    source = m.eval(node.source, scope) if node.source else UNKNOWN
    if node.collects:
        scope = m.scope(scope)
    if node.target is not None:
        bind(m, node.target, element(source), scope)
    _widen(m, node, scope)
    was_looping, run.looping = run.looping, True
    was_dead = run.dead
    run.dead |= node.target is not None and type(node.source) is f.Items and not node.source.items
    value = _branch(m, node.body, scope, source if node.target is None else None)
    run.looping, run.dead = was_looping, was_dead
    if not node.collects:
        return NONE
    is_flattened = any(isinstance(each, f.Op) and each.operator == "spread" for each in classes.statements(node.body))
    return tagged(Seq([element(value) if is_flattened else value], exact=False), source.tags)


def _widen(m: Machine, node: f.Loop, scope: Scope) -> None:
    """The body is run once, so a literal that it replaces must also stand for what later rounds find there."""
    known = scope.unit.carried
    if node not in known:
        targets = (each.target for each in classes.statements(node.body) if isinstance(each, f.Assign))
        known[node] = [name.id for target in targets for name in names_in(target)]
    for name in known[node]:
        old = scope.get(name)
        if old is not None and all(type(each) is Lit for each in options(old)):
            m.write(scope, name, join([old, UNKNOWN]))


def _try(m: Machine, node: f.Try, scope: Scope) -> Value:
    run = m.run
    was_swallowed, count = run.swallowed, len(run.summary.events)
    is_retried = run.looping and (node.after or not all(type(each) is f.Assert for each in node.body[-1:]))
    run.swallowed |= not is_retried and vacuity.swallows(node, scope.unit) and not run.counted
    value = block(m, node.body, scope)
    run.swallowed = was_swallowed
    tags = assertions.attempted(run.summary.events[count:])
    for handler in node.handlers:
        kinds = [expressions.type_named(m, kind, scope) for kind in handler.types]
        caught = Opaque(CAUGHT, tags)
        if handler.name:
            m.write(scope, handler.name, caught)
        _branch(m, handler.body, scope, Cond("caught", [caught, *kinds]))
        assertions.expected_by_handler(m, node, kinds, count)
    block(m, node.after, scope)
    return value


def _with(m: Machine, node: f.With, scope: Scope) -> Value:
    run = m.run
    was_swallowed, count = run.swallowed, len(run.summary.events)
    for manager, target in node.items:
        value = m.eval(manager, scope)
        if isinstance(value, Obj) and value.cls is not None:
            label, instance = value.cls.name, value
            found = [classes.lookup(m, value.cls, name) for name in scope.unit.idioms.words("context-method")]
            for position, method in enumerate(found):
                if isinstance(method, Closure) and method.symbol is None:
                    result = entering.enter(m, calls.bound(method, instance), None, label=label)
                    value = result if position % 2 == 0 and target and result is not NONE else value
        elif isinstance(value, Opaque) and value.link and "suppress" in value.link.kinds:
            names = [assertions.named(kind) for kind in value.link.opened().args]
            run.swallowed |= vacuity.catches_failures(names, scope.unit)
        if target is not None:
            bind(m, target, value, scope)
    entered = len(run.summary.events)
    value = block(m, node.body, scope)
    run.swallowed = was_swallowed
    assertions.cover(run.summary.events[count:entered], run.summary.events[entered:])
    return value


def _function(m: Machine, node: f.Function, scope: Scope) -> Value:
    closure = outlines.declared(m, node, scope)
    if node.name is None or scope.parent is None:
        return closure
    m.write(scope, node.name.id, closure)
    frame = m.run.frame
    if isinstance(closure, Closure) and node.role == "test" and frame is not None and frame.function.role == "macro":
        declarations.by_macro(m, closure, frame)
    else:
        for decorator in reversed(node.decorators):
            calls.apply(m, m.eval(decorator, scope), [closure], decorator, scope)
    return closure


def _class(m: Machine, node: f.Class, scope: Scope) -> Value:
    cls = outlines.declared(m, node, scope)
    if node.name is not None and scope.parent is not None:
        m.write(scope, node.name.id, cls)
    if isinstance(cls, ClassValue) and not m.run.quiet and scope.parent is not None:
        cls.store = m.store()
        if node.bases or not all(type(each) is f.Function or _is_bare_field(each) for each in node.body):
            m.run.spoil()  # The rest of a class is worked out apart from the run, though it may use the run's values.
        classes.bases(m, cls)
        if scope.unit.path == m.auditing:
            m.unswept.append(cls)
    return cls


def _is_bare_field(node: f.Node) -> bool:
    return type(node) is f.Assign and node.value is None


def _nothing(m: Machine, node: f.Node, scope: Scope) -> Value:
    return NONE


EVALUATORS: dict[type[f.Node], Callable[[Machine, Any, Scope], Value]] = {
    f.Assign: _assign,
    f.Return: _return,
    f.Raise: _raise,
    f.Assert: _assert,
    f.If: _if,
    f.Loop: _loop,
    f.Try: _try,
    f.With: _with,
    f.Block: lambda m, node, scope: _inline(m, node, scope),
    f.Function: _function,
    f.Class: _class,
    f.Namespace: _nothing,
    f.Param: _nothing,
    f.Handler: lambda m, node, scope: block(m, node.body, scope),
}


def _inline(m: Machine, node: f.Block, scope: Scope) -> Value:
    """The last node of a block that is used as a value is not a statement."""
    if m.run.statement is node or not node.body:
        return block(m, node.body, scope)
    block(m, node.body[:-1], scope)
    return m.eval(node.body[-1], scope)
