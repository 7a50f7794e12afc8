"""Telling when a condition always holds. Only what is written counts, never a value that might have changed."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from auditor.languages.base import HOLE
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.values import Cond, Lit, Opaque, Scope, Value
from auditor.model import facts as f
from auditor.model.nodes import names_in, spelling

CONSTANT = "is true whatever the product does"
_SAME = "compares a value with itself"
_UNKNOWN = object()
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "+": operator.add, "-": operator.sub, "in": lambda item, whole: item in whole,
    "*": lambda left, right: (left - 0) * (right - 0),  # Numbers only: a repeated string could be enormous.
}  # fmt: skip


def _fold(node: f.Node, known: Callable[[f.Name], object]) -> object:
    """The value of an expression made of literals and known names."""
    if type(node) is f.Name:
        return known(node)
    if type(node) is f.Const:
        return node.value
    if type(node) is f.Items:
        items = [_fold(item, known) for item in node.items]
        return _UNKNOWN if _UNKNOWN in items else items
    if not isinstance(node, f.Op) or not node.operands:
        return _UNKNOWN
    values = [_fold(operand, known) for operand in node.operands]
    sure = [value for value in values if value is not _UNKNOWN]
    if node.operator == "or" and any(sure):
        return True
    if node.operator == "and" and not all(sure):
        return False
    if len(sure) < len(values):
        return _UNKNOWN
    if node.operator in ("and", "or", "not"):
        return node.operator == "and" or (node.operator == "not" and not sure[0])
    try:
        return _OPERATORS[node.operator](*sure)
    except (KeyError, TypeError):
        return _UNKNOWN


def is_constant(test: f.Node) -> bool:
    return _differs_from_itself(test) or _fold(test, lambda name: _UNKNOWN) is not _UNKNOWN


def _differs_from_itself(test: f.Node) -> bool:
    """`x != x` on a bare name is how some languages ask for NaN, so only members count."""
    if not isinstance(test, f.Op) or test.operator != "!=" or len(test.operands) != 2:
        return False
    left, right = test.operands
    return is_same(left, right) and not isinstance(left, f.Name)


def decided(m: Machine, test: f.Node, scope: Scope) -> bool | None:
    """Which way a condition goes, if it rests on literals and on parameters that were given literals."""
    if _differs_from_itself(test):
        return False
    value = _fold(test, partial(_parameter, m, scope)) if type(test) in (f.Const, f.Name, f.Op) else _UNKNOWN
    return None if value is _UNKNOWN else bool(value)


def _parameter(m: Machine, scope: Scope, name: f.Name) -> object:
    value, frame = scope.vars.get(name.id), m.run.frame
    if frame is None or frame.call is None or m.run.looping:
        return _UNKNOWN
    if type(value) is not Lit or value.symbol or HOLE in str(value.value):
        return _UNKNOWN
    is_given = any(bound.id == name.id for param in frame.function.params for bound in names_in(param.target))
    return value.value if is_given else _UNKNOWN


def _local_constant(m: Machine, scope: Scope, test: f.Node, name: f.Name) -> object:
    """A local variable is constant if its only mention outside the test gives it a literal."""
    value, frame = scope.vars.get(name.id), m.run.frame
    if type(value) is not Lit or value.symbol or frame is None:
        return _UNKNOWN
    if value.at is not None and not frame.extent.holds(value.at):
        return _UNKNOWN
    assignments = [node for node in frame.function.body if type(node) is f.Assign and spelling(node.target) == name.id]
    if not assignments or not isinstance(literal := assignments[0].value, f.Const):
        return _UNKNOWN
    here = set(f.walk(test))
    others = [
        node for node in f.walk(frame.function) if type(node) is f.Name and node.id == name.id and node not in here
    ]
    return literal.value if others == [assignments[0].target] else _UNKNOWN


def is_same(left: f.Node, right: f.Node) -> bool:
    """Whether two expressions name the same variable, member or item."""
    if isinstance(left, f.Name) and isinstance(right, f.Name):
        return left.id == right.id
    if isinstance(left, f.Attr) and isinstance(right, f.Attr):
        return left.name == right.name and is_same(left.target, right.target)
    if isinstance(left, f.Index) and isinstance(right, f.Index):
        keys = isinstance(left.key, f.Const) and isinstance(right.key, f.Const) and left.key.value == right.key.value
        return (keys or is_same(left.key, right.key)) and is_same(left.target, right.target)
    return False


def _sigil(m: Machine, node: f.Node, scope: Scope) -> bytes:
    """Facts drop `&` and `*`, but a value and its address are not the same."""
    before = m.project.source(scope.unit.path).data[node.start - 1 : node.start]
    return before if before in (b"&", b"*") else b""


def _has_own_equality(value: Value) -> bool:
    """Comparing a product object with itself runs the product's own comparison."""
    return isinstance(value, Opaque) and value.type is not None


def _is_never_empty(node: f.Node) -> bool:
    """A function, a record with a field, a list with an item, or a template with some text of its own."""
    if isinstance(node, f.Text):
        return any(isinstance(part, f.Const) and part.value for part in node.parts)
    if isinstance(node, f.Items):
        return bool(node.items) and not any(isinstance(item, f.Op) and item.operator == "spread" for item in node.items)
    return isinstance(node, f.Function) or (isinstance(node, f.Record) and any(key for key, _ in node.fields))


def vacuity(m: Machine, test: f.Node, value: Value, scope: Scope) -> str:
    """Why a condition, which has this value, cannot be false; empty if it can."""
    if _is_never_empty(test):
        return "is a tuple, which is always true" if isinstance(test, f.Items) and test.is_tuple else CONSTANT
    if isinstance(test, f.Op) and test.operator in ("==", "<=", ">=") and len(test.operands) == 2:
        left, right = test.operands
        is_itself = is_same(left, right) and _sigil(m, left, scope) == _sigil(m, right, scope)
        if is_itself and isinstance(value, Cond) and not _has_own_equality(value.operands[0]):
            return _SAME
    folded = _fold(test, partial(_local_constant, m, scope, test))
    return CONSTANT if folded is not _UNKNOWN and folded else ""
