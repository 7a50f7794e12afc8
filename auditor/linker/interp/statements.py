"""Running statements."""

from __future__ import annotations

from functools import partial

from auditor.linker.interp import (
    binding,
    calls,
    classes,
    entering,
    failures,
    folding,
    handlers,
    later,
    names,
    outlines,
    premises,
)
from auditor.linker.interp.entering import block
from auditor.linker.interp.events import Check, Imported, Iterated, Premise
from auditor.linker.interp.machine import Evaluator, Machine
from auditor.linker.interp.operations import element, hinted, join, options, short_name, tagged
from auditor.linker.interp.values import (
    NONE,
    UNKNOWN,
    ClassValue,
    Closure,
    Cond,
    Lit,
    Obj,
    Opaque,
    Scope,
    Seq,
    Value,
    place,
)
from auditor.model import facts as f
from auditor.model.nodes import names_in, statements_in

CAUGHT = "<caught>"


def _assign(m: Machine, node: f.Assign, scope: Scope) -> Value:
    if scope.parent is None and type(node.target) is f.Name:
        name = node.target.id
        if name != f.DISCARD and node in scope.unit.definitions.get(name, ()):
            return names.defined(m, scope.unit, name) or UNKNOWN
    value = m.evaluators[type(node.value)](m, node.value, scope) if node.value else UNKNOWN
    if node.type is not None:
        value = hinted(value, m.eval(node.type, scope))
    if node.value is None and isinstance(value, Obj) and value.cls and m.run.frame is not None:
        value = tagged(value, m.library.made_by(value.cls.name, value.cls, place(node, scope)))
    if type(node.target) is f.Name and node.target.id == f.DISCARD and node.value is not None:
        m.library.ignored(value, node.value, scope)
    binding.bind(m, node.target, value, scope, node.declares)
    return value


def _return(m: Machine, node: f.Return, scope: Scope) -> Value:
    value = m.eval(node.value, scope) if node.value else NONE
    if isinstance(value, Opaque) and isinstance(node.value, f.Attr):
        m.library.left_uncalled(value, node.value, scope, True)
    if m.run.frame is not None and not m.run.dead:
        m.run.frame.results.append(value)
    return NONE


def _raise(m: Machine, node: f.Raise, scope: Scope) -> Value:
    value = m.eval(node.value, scope) if node.value else None
    if value is not None and not (isinstance(value, Opaque) and value.name == CAUGHT):
        failures.raised(m, value, place(node, scope), scope.unit)
    return NONE


def _assert(m: Machine, node: f.Assert, scope: Scope) -> Value:
    condition = m.eval(node.test, scope)
    if node.message is not None:
        _unreached(m, [node.message], scope)
    vacuity = folding.vacuity(m, node.test, condition, scope)
    check = failures.check(m, place(node, scope), condition, vacuity.reason)
    check.may_fail = vacuity.may_fail
    return NONE


def _branch(
    m: Machine,
    body: list[f.Node],
    scope: Scope,
    condition: Value | None,
    is_value: bool = False,
    premise: Premise | None = None,
) -> Value:
    """Run code that may not run: afterwards each variable has its old value or its new one."""
    run = m.run
    mark, conditions, known = len(run.journal), run.conditions, run.premises
    if condition is not None:
        run.conditions = (*conditions, (condition, run.frame))
    if premise is not None:
        run.premises = (*known, premise)
    value = block(m, body, scope, is_value)
    run.conditions, run.premises = conditions, known
    if len(run.journal) > mark:
        oldest = {(store, name): old for store, name, old in reversed(run.journal[mark:])}
        for (store, name), old in oldest.items():
            new = store.vars.get(name)
            if old is not None and old is not UNKNOWN and new is not None:
                store.vars[name] = _either(old, new)
    return value


def _either(old: Value, new: Value) -> Value:
    if isinstance(old, Seq) and isinstance(new, Seq) and new.items[: len(old.items)] == old.items:
        return Seq(new.items, exact=False)
    return join([new, old])


def _unreached(m: Machine, body: list[f.Node], scope: Scope) -> None:
    """Look at code that this call does not run, only for its imports."""
    run = m.run
    if scope.unit.path != m.auditing or not body or type(body[0]) is f.Const:
        return
    mark, count = len(run.journal), len(run.summary.events)
    was_dead, run.dead = run.dead, True
    block(m, body, scope)
    m.stray += [event for event in run.summary.events[count:] if isinstance(event, Imported)]
    del run.summary.events[count:]
    run.dead = was_dead
    m.undo(mark)


def _if(m: Machine, node: f.If, scope: Scope) -> Value:
    run = m.run
    is_value = run.statement is not node
    condition = m.eval(node.test, scope)
    decided = folding.decided(m, node.test, scope)
    if decided is None:
        negated = Cond("not", [condition])
        before = run.phase, run.handed_over
        had_yielded = run.frame is not None and run.frame.has_yielded
        taken_if, was_dead = premises.of(m, node, condition, True, scope), run.dead
        run.dead |= bool(run.premises) and premises.is_known(m, node.test, False, scope)
        first = _branch(m, node.then, scope, condition, is_value, taken_if)
        run.dead = was_dead
        is_passed_over = premises.outlives(m, node, taken_if)
        opposite = premises.of(m, node, condition, False, scope) if is_passed_over or node.otherwise else taken_if
        if run.frame is not None:
            run.frame.has_yielded = had_yielded
        hands_over = run.phase != before[0]
        run.phase, run.handed_over = before
        second = _branch(m, node.otherwise, scope, negated, is_value, opposite) if node.otherwise else NONE
        if not hands_over:  # Unless both branches let the tests run, what follows may still prepare them.
            run.phase, run.handed_over = before
        if is_passed_over:
            run.premises = (*run.premises, opposite)
        if node.then and type(node.then[-1]) is f.Return and run.frame is not None:
            run.conditions = (*run.conditions, (negated, run.frame))  # Until the function or branch ends.
        return join([first, second]) if is_value else NONE
    taken, left = (node.then, node.otherwise) if decided else (node.otherwise, node.then)
    if folding.is_constant(node.test):
        was_dead, run.dead = run.dead, True
        _branch(m, left, scope, None)
        run.dead = was_dead
    else:
        _unreached(m, left, scope)
    return block(m, taken, scope, is_value)


def _loop(m: Machine, node: f.Loop, scope: Scope) -> Value:
    run = m.run
    is_statement = run.statement is node
    source = m.eval(node.source, scope) if node.source else UNKNOWN
    if node.collects:
        scope = m.scope(scope)
    if node.target is not None:
        binding.bind(m, node.target, element(source), scope)
        if m.keeps_tables:
            m.note_tables(Iterated(place(node, scope), _iterated(m, node.source, source, scope), True))
    _widen(m, node, scope)
    outer, began = (run.looping, run.dead), len(run.summary.events)
    run.looping = True
    run.dead |= node.target is not None and type(node.source) is f.Items and not node.source.items
    run.dead |= node.is_lazy and (is_statement or premises.unused_value(m, node, scope) is node)
    value = _branch(m, node.body, scope, source if node.target is None else None, node.collects and not is_statement)
    run.looping, run.dead = outer
    if node.target is not None:
        failures.for_each_item(run.summary.events[began:], source)
    if not node.collects:
        return NONE
    is_flattened = any(isinstance(inner, f.Op) and inner.operator == "spread" for inner in statements_in(node.body))
    return tagged(Seq([element(value) if is_flattened else value], exact=False), source.tags)


def _iterated(m: Machine, node: f.Node | None, value: Value, scope: Scope) -> Value:
    """A loop over only the keys or indices of a table goes through its rows too."""
    if isinstance(node, f.Op) and node.operator == "other" and len(node.operands) == 1:
        return m.quietly(partial(m.eval, node.operands[0], scope))
    return value


def _widen(m: Machine, node: f.Loop, scope: Scope) -> None:
    """The body is run once, so a literal that it replaces must also stand for what later rounds find there."""
    known = scope.memo.assigned_in_loops
    if node not in known:
        targets = [inner.target for inner in statements_in(node.body) if isinstance(inner, f.Assign)]
        known[node] = [name.id for target in targets for name in names_in(target)]
    for name in known[node]:
        old = scope.vars.get(name)
        if old is not None and all(type(option) is Lit for option in options(old)):
            m.write(scope, name, join([old, UNKNOWN]))


def _try(m: Machine, node: f.Try, scope: Scope) -> Value:
    run = m.run
    outer, count = (run.swallowed, run.swallowed_all), len(run.summary.events)
    is_round = run.looping and run.frame is not None and handlers.ends_round(node, run.frame.function, scope.unit)
    is_retried = (
        run.looping and not is_round and (node.after or not all(type(each) is f.Assert for each in node.body[-1:]))
    )
    going_on = _continuing(m, node, scope) if is_round else []
    is_test = run.is_body and run.frame is not None and run.frame.parent is None
    idle = None if is_retried or run.counted else handlers.swallowing(node, scope.unit, is_test, going_on)
    if idle is not None:
        run.swallowed = True
        run.swallowed_all |= not idle.types or handlers.catches_everything(handlers.type_names(idle), scope.unit)
    value = block(m, node.body, scope)
    run.swallowed, run.swallowed_all = outer
    inside = [event for event in run.summary.events[count:] if type(event) is Check] if idle else []
    tags = failures.attempted(run.summary.events[count:])
    for handler in node.handlers:
        kinds = [outlines.type_named(m, kind, scope) for kind in handler.types]
        caught = Opaque(CAUGHT, tags)
        if handler.name:
            m.write(scope, handler.name, caught)
        began = len(run.summary.events)
        _branch(m, handler.body, scope, Cond("caught", [caught, *kinds]))
        if handler is idle:
            failures.only_caught(m, began, is_explained=any(check.vacuous for check in inside))
        if handler is not idle or node.else_count or not all(check.vacuous for check in inside):
            failures.expected_by_handler(m, node, kinds, count, scope)
    otherwise = node.after[: node.else_count]
    if otherwise and handlers.is_skip(otherwise[-1], scope.unit):
        _branch(m, otherwise, scope, UNKNOWN)  # It skips only if nothing was caught.
    else:
        block(m, otherwise, scope)
    later.tidying(m, partial(block, m, node.after[node.else_count :], scope))
    return value


def _continuing(m: Machine, node: f.Try, scope: Scope) -> list[f.Node]:
    """Facts spell `continue` and `break` alike, but code after a loop may notice a `break`."""
    source = m.project.source(scope.unit.path)
    ends = [last for handler in node.handlers for last in handler.body[-1:]]
    return [last for last in ends if source.text(last.start, last.end).rstrip(";") == "continue"]


def _with(m: Machine, node: f.With, scope: Scope) -> Value:
    run = m.run
    was_swallowed, count = run.swallowed, len(run.summary.events)
    managers: list[tuple[Value, f.Node]] = []
    for manager, target in node.items:
        value = m.eval(manager, scope)
        managers.append((value, manager))
        m.library.opened(value, place(manager, scope))
        if isinstance(value, Obj) and value.cls is not None:
            entered = entering.run_context_methods(m, value, is_leaving=False)
            value = entered if entered is not NONE else value
        elif isinstance(value, Opaque) and value.call and "suppress" in value.call.kinds:
            run.swallowed |= handlers.catches_failures([short_name(kind) for kind in value.call.args], scope.unit)
        elif isinstance(value, Opaque) and value.call and "records-failures" in value.call.kinds:
            run.swallowed = False
        if target is not None:
            binding.bind(m, target, value, scope)
    opened = len(run.summary.events)
    value = block(m, node.body, scope)
    run.swallowed = was_swallowed
    opening = run.summary.events[count:opened]
    failures.cover(opening, run.summary.events[opened:], node.body, scope.unit)
    for held, manager in reversed(managers):
        if isinstance(held, Obj) and held.cls is not None:
            entering.run_context_methods(m, held, is_leaving=True)
        m.library.closed(held, opening, place(manager, scope))
    return value


def _function(m: Machine, node: f.Function, scope: Scope) -> Value:
    closure = outlines.declared(m, node, scope)
    if node.name is None or scope.parent is None:
        return closure
    m.write(scope, node.name.id, closure)
    frame = m.run.frame
    if isinstance(closure, Closure) and node.role == "test" and frame is not None and frame.function.role == "macro":
        m.library.expanded(closure)
    elif node.decorators:
        decorators = [m.eval(decorator, scope) for decorator in node.decorators]
        m.write(scope, entering.decorators_key(node), Seq(decorators))
        for written, decorator in reversed(list(zip(node.decorators, decorators, strict=True))):
            calls.apply(m, decorator, [closure], written, scope)
    return closure


def _class(m: Machine, node: f.Class, scope: Scope) -> Value:
    cls = outlines.declared(m, node, scope)
    if node.name is not None and scope.parent is not None:
        m.write(scope, node.name.id, cls)
    if isinstance(cls, ClassValue) and not m.run.quiet and scope.parent is not None:
        cls.store = m.store()
        classes.bases(m, cls)
        if scope.unit.path == m.auditing:
            m.unswept.append(cls)
    return cls


def _block(m: Machine, node: f.Block, scope: Scope) -> Value:
    """The last node of a block that is used as a value is not a statement."""
    if m.run.statement is node or not node.body:
        return block(m, node.body, scope)
    block(m, node.body[:-1], scope)
    return m.eval(node.body[-1], scope)


def _handler(m: Machine, node: f.Handler, scope: Scope) -> Value:
    return block(m, node.body, scope)


def _nothing(m: Machine, node: f.Node, scope: Scope) -> Value:
    return NONE


EVALUATORS: dict[type[f.Node], Evaluator] = {
    f.Assign: _assign,
    f.Return: _return,
    f.Raise: _raise,
    f.Assert: _assert,
    f.If: _if,
    f.Loop: _loop,
    f.Try: _try,
    f.With: _with,
    f.Block: _block,
    f.Function: _function,
    f.Class: _class,
    f.Handler: _handler,
    f.Namespace: _nothing,
    f.Param: _nothing,
}
