"""Telling when a condition always holds. Only what is written counts, never a value that might have changed."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from auditor.languages.base import HOLE
from auditor.linker.interp import classes, premises, truths
from auditor.linker.interp.events import FALLIBLE, Vacuity
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.values import Closure, Cond, Lit, Obj, Opaque, Scope, Value
from auditor.model import facts as f
from auditor.model.nodes import names_in, spelling
from auditor.model.symbols import has

CONSTANT = "is true whatever the product does"
GUARDED = "is guarded by its own condition"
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
    return type(left) is not f.Name and _names_the_same(left, right)


def decided(m: Machine, test: f.Node, scope: Scope) -> bool | None:
    """Which way a condition goes, if it rests on literals and on parameters that were given literals."""
    if type(test) is f.Op and test.operator == "!=" and _differs_from_itself(test):
        read = test.operands[0]
        is_same = _read_twice(m, read, m.quietly(partial(m.eval, read, scope)), scope) == Vacuity(_SAME)
        return False if is_same else None
    value = _fold(test, partial(_parameter, m, scope)) if _may_fold(test, scope) else _UNKNOWN
    return None if value is _UNKNOWN else bool(value)


def _may_fold(test: f.Node, scope: Scope) -> bool:
    """A quick no for the commonest condition, which compares a variable that holds no literal."""
    first = test.operands[0] if type(test) is f.Op and test.operator in _OPERATORS and test.operands else test
    if type(first) is f.Name:
        return type(scope.vars.get(first.id)) is Lit
    return type(test) in (f.Const, f.Op)


def _parameter(m: Machine, scope: Scope, name: f.Name) -> object:
    value, frame = scope.vars.get(name.id), m.run.frame
    if frame is None or frame.call is None or m.run.looping:
        return _UNKNOWN
    if type(value) is not Lit or value.symbol or HOLE in str(value.value):
        return _UNKNOWN
    return value.value if name.id in _parameters_of(frame.function, scope) else _UNKNOWN


def _parameters_of(function: f.Function, scope: Scope) -> set[str]:
    known = scope.memo.parameters
    if function not in known:
        known[function] = {bound.id for param in function.params for bound in names_in(param.target)}
    return known[function]


def _local_constant(m: Machine, scope: Scope, test: f.Node, name: f.Name) -> object:
    """A local variable is constant if its only mention outside the test gives it a literal."""
    value, frame = scope.vars.get(name.id), m.run.frame
    if type(value) is not Lit or value.symbol or frame is None:
        return _UNKNOWN
    if value.at is not None and not frame.extent.holds(value.at):
        return _UNKNOWN
    here = set(f.walk(test))
    others = [node for node in premises.mentions(frame.function, scope).get(name.id, ()) if node not in here]
    if len(others) != 1:
        return _UNKNOWN
    for node in frame.function.body:
        if type(node) is f.Assign and node.target is others[0] and type(node.value) is f.Const:
            return node.value.value
    return _UNKNOWN


def _names_the_same(left: f.Node, right: f.Node) -> bool:
    """Whether two expressions name the same variable, member or item."""
    return isinstance(left, f.Name | f.Attr | f.Index) and premises.is_same(left, right, with_calls=False)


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


def vacuity(m: Machine, test: f.Node, value: Value, scope: Scope) -> Vacuity:
    """Why a condition, which has this value, cannot be false."""
    if _is_never_empty(test):
        return Vacuity("is a tuple, which is always true" if isinstance(test, f.Items) and test.is_tuple else CONSTANT)
    if m.run.premises and premises.is_known(m, test, True, scope):
        return Vacuity(GUARDED)
    found = _of_operation(m, test, value, scope) if type(test) is f.Op else truths.vacuity(m, test, value, scope, True)
    if found.reason:
        return found
    folded = _fold(test, partial(_local_constant, m, scope, test))
    return Vacuity(CONSTANT) if folded is not _UNKNOWN and folded else FALLIBLE


def _of_operation(m: Machine, test: f.Op, value: Value, scope: Scope) -> Vacuity:
    if (
        test.operator == "or"
        and len(test.operands) == 2
        and premises.is_either_way(test.operands[0], test.operands[1], scope)
    ):
        return Vacuity(CONSTANT)
    if type(value) is not Cond or len(test.operands) != 2 or len(value.operands) != 2:
        return FALLIBLE
    (left, right), subject = test.operands, value.operands[0]
    if test.operator == "in" and type(left) is f.Const and left.value == "":
        return Vacuity("holds for any text", may_fail=True)  # What is searched may be a list.
    if test.operator == "!=" and premises.compared_with_null(test) is not None:
        return Vacuity(CONSTANT) if _is_never_empty(left) else truths.vacuity(m, left, subject, scope, False)
    if test.operator in ("==", "<=", ">=") and _names_the_same(left, right):
        is_itself = _sigil(m, left, scope) == _sigil(m, right, scope) and not _has_own_equality(subject)
        return _read_twice(m, left, subject, scope) if is_itself else FALLIBLE
    measure = left.operands[0] if type(left) is f.Op and left.operator == "await" else left
    measure = measure.callee if type(measure) is f.Call else measure
    is_size = type(left) is not f.Name and spelling(measure) in scope.unit.idioms.words("size")
    if test.operator == ">=" and is_size and type(right) is f.Const and right.value == 0:
        return Vacuity("holds for any size", may_fail=True)  # What is measured may be missing.
    return FALLIBLE


def _read_twice(m: Machine, node: f.Node, value: Value, scope: Scope) -> Vacuity:
    """A property may give another value each time, and a test may be about just that."""
    is_computed = scope.unit.language.properties and type(value) is Opaque and not has(value.tags, "reply", "run")
    if not is_computed or not isinstance(node, f.Attr | f.Index):
        return Vacuity(_SAME)
    owner = m.quietly(partial(m.eval, node.target, scope))
    cls = owner.type if type(owner) is Opaque else owner.cls if type(owner) is Obj else None
    if cls is None or type(node) is not f.Attr:
        return Vacuity(_SAME, may_fail=True)
    member = classes.lookup(m, cls, node.name)
    if type(member) is Closure:
        return FALLIBLE
    is_dynamic = any(classes.lookup(m, cls, name) for name in scope.unit.idioms.words("member-method"))
    return Vacuity(_SAME, may_fail=is_dynamic or classes.foreign_base(m, cls) is not None or _is_made(member))


def _is_made(member: Value | None) -> bool:
    """Whether a class builds a member by a call, which may give a descriptor."""
    return type(member) is Opaque and member.name.endswith(")")
