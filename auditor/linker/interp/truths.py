"""Values that are true whatever the product does: a function, a promise, a generator, a locator, a mock's member."""

from __future__ import annotations

from functools import partial

from auditor.linker.interp.events import FALLIBLE, Vacuity
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.values import Closure, Opaque, Scope, Value
from auditor.model import facts as f
from auditor.model.nodes import spelling, statements_in
from auditor.model.symbols import has

MADE_UP = "uses a member that a mock makes up, and that checks nothing"
_MOCK = "tests a mock itself, which is always true"
_FUNCTION = "tests a function that is never called"
_PROMISE = "tests a promise or coroutine that is never awaited"
_GENERATOR = "tests a generator or iterator, which is always true"
_LOCATOR = "tests a locator, which is true even if nothing matches"


def vacuity(m: Machine, node: f.Node, value: Value, scope: Scope, is_truth: bool) -> Vacuity:
    """Why an expression is always true, or else (not `is_truth`) never null."""
    if type(node) is f.Loop and node.is_lazy:
        return Vacuity(_GENERATOR)
    if type(value) is Closure:
        return _of_function(value, node, is_truth)
    if type(value) is not Opaque:
        return FALLIBLE
    kinds = scope.unit.idioms.kinds(value.name)
    if "made-up" in kinds and has(value.tags, "mock"):
        return Vacuity(MADE_UP)
    if type(node) is f.Name and value.call and "double" in value.call.kinds and value.name == value.call.name + "()":
        return Vacuity(_MOCK)
    if "locator" in kinds:
        return Vacuity(_LOCATOR)
    if "iterator" in kinds:
        return Vacuity(_GENERATOR)
    if "method" in kinds and is_truth and value.origin != "product":
        return Vacuity(_FUNCTION)
    if "promise" in kinds or value.origin == "product" or _is_call_by_name(node, value):
        call = _call_behind(m, node)
        if call is not None and "promise" in kinds and value.call is not None and value.call.node is call:
            return Vacuity(_PROMISE)
        if call is not None:
            return _of_result(m.quietly(partial(m.eval, call.callee, scope)))
    return FALLIBLE


def _is_call_by_name(node: f.Node, value: Opaque) -> bool:
    """Whether a helper may have given the value, since the interpreter does not wait for one to be awaited."""
    return type(node) is f.Call and (value.call is None or value.call.node is not node)


def _of_function(function: Closure, node: f.Node, is_truth: bool) -> Vacuity:
    """To ask for a function of the product may be to check that it is still there."""
    if function.node.decorators or function.node.role or not isinstance(node, f.Name | f.Attr):
        return FALLIBLE
    if not function.scope.unit.is_product:
        return Vacuity(_FUNCTION) if spelling(node) == function.name else FALLIBLE
    return Vacuity(_FUNCTION) if is_truth and function.receiver is not None and type(node) is f.Attr else FALLIBLE


def _call_behind(m: Machine, node: f.Node) -> f.Call | None:
    """The call that an expression is, or that gives a variable its only value, with no `await` before it."""
    if type(node) is f.Name and m.run.frame is not None:
        statements = statements_in(m.run.frame.function.body)
        given = [each.value for each in statements if type(each) is f.Assign and spelling(each.target) == node.id]
        return given[0] if len(given) == 1 and type(given[0]) is f.Call else None
    return node if type(node) is f.Call else None


def _of_result(callee: Value) -> Vacuity:
    if type(callee) is not Closure or callee.node.decorators:
        return FALLIBLE
    if callee.node.is_async:
        return Vacuity(_PROMISE)
    statements = statements_in(callee.node.body)
    return (
        Vacuity(_GENERATOR) if any(type(each) is f.Op and each.operator == "yield" for each in statements) else FALLIBLE
    )
