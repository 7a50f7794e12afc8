"""Telling when a check cannot fail. Only what is written counts, never a value that might have changed."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from itertools import islice
from typing import TYPE_CHECKING, Any

from auditor.linker.events import Checked
from auditor.linker.library import assertions
from auditor.linker.operations import text
from auditor.linker.units import Unit
from auditor.linker.values import NONE, Closure, Cond, Invocation, Lit, Obj, Opaque, Scope, Value, place
from auditor.model import facts as f
from auditor.model.nodes import names_in, spelling

if TYPE_CHECKING:
    from auditor.linker.machine import Machine

_UNKNOWN = object()
_COMPARE: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "+": operator.add, "-": operator.sub, "in": lambda item, whole: item in whole,
    "*": lambda left, right: (left - 0) * (right - 0),  # Numbers only: a repeated string could be enormous.
}  # fmt: skip
_VERB_PHRASE = re.compile("[a-z]+[A-Z]")  # `captureException` acts on an error, and builds none.
_SENDING = frozenset({"request-verb", "network"})
_CONSTANT = "is true whatever the product does"
_SAME = "compares a value with itself"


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
        return _COMPARE[node.operator](*sure)
    except (KeyError, TypeError):
        return _UNKNOWN


def is_constant(test: f.Node) -> bool:
    return _is_self_comparison(test) or _fold(test, lambda name: _UNKNOWN) is not _UNKNOWN


def _is_self_comparison(test: f.Node) -> bool:
    """`x != x` on a bare name is how some languages ask for NaN, so only members count."""
    is_pair = isinstance(test, f.Op) and test.operator == "!=" and len(test.operands) == 2
    return is_pair and isinstance(test, f.Op) and _same(*test.operands) and not isinstance(test.operands[0], f.Name)


def decided(m: Machine, test: f.Node, scope: Scope) -> bool | None:
    """Which way a condition goes, if it rests on literals and on parameters that were given literals."""
    frame = m.run.frame

    def parameter(name: f.Name) -> object:
        value = scope.get(name.id)
        if frame is None or type(value) is not Lit or value.symbol or "\x00" in str(value.value) or m.run.looping:
            return _UNKNOWN
        is_given = any(each.id == name.id for param in frame.function.params for each in names_in(param.target))
        return value.value if is_given and frame.call is not None else _UNKNOWN

    if _is_self_comparison(test):
        return False
    value = _fold(test, parameter) if type(test) in (f.Const, f.Name, f.Op) else _UNKNOWN
    return None if value is _UNKNOWN else bool(value)


def _local_constant(m: Machine, scope: Scope, uses: list[f.Node]) -> Callable[[f.Name], object]:
    """A local variable is constant if its only other mention gives it a literal."""

    def known(name: f.Name) -> object:
        value, frame = scope.get(name.id), m.run.frame
        if type(value) is not Lit or value.symbol or frame is None:
            return _UNKNOWN
        if value.at is not None and not frame.extent.holds(value.at):
            return _UNKNOWN
        if not any(type(each) is f.Assign and spelling(each.target) == name.id for each in frame.function.body):
            return _UNKNOWN
        here = set(f.walk(*uses))
        nodes = list(f.walk(frame.function))
        others = [node for node in nodes if isinstance(node, f.Name) and node.id == name.id and node not in here]
        given = [node.value for node in nodes if isinstance(node, f.Assign) and [node.target] == others]
        return given[0].value if given and isinstance(given[0], f.Const) else _UNKNOWN

    return known


def _same(left: f.Node, right: f.Node) -> bool:
    if isinstance(left, f.Name) and isinstance(right, f.Name):
        return left.id == right.id
    if isinstance(left, f.Attr) and isinstance(right, f.Attr):
        return left.name == right.name and _same(left.target, right.target)
    if isinstance(left, f.Index) and isinstance(right, f.Index):
        keys = isinstance(left.key, f.Const) and isinstance(right.key, f.Const) and left.key.value == right.key.value
        return (keys or _same(left.key, right.key)) and _same(left.target, right.target)
    return False


def _sigil(m: Machine, node: f.Node, scope: Scope) -> bytes:
    """Facts drop `&` and `*`, but a value and its address are not the same."""
    before = m.project.source(scope.unit.path).data[node.start - 1 : node.start]
    return before if before in (b"&", b"*") else b""


def _has_own_equality(value: Value) -> bool:
    """Comparing a product object with itself runs the product's own comparison."""
    return isinstance(value, Opaque) and value.type is not None


def _is_never_empty(node: f.Node) -> bool:
    """A function, a record with a field, or a template with some text of its own."""
    if isinstance(node, f.Text):
        return any(isinstance(part, f.Const) and part.value for part in node.parts)
    return isinstance(node, f.Function) or (isinstance(node, f.Record) and any(key for key, _ in node.fields))


def of_condition(m: Machine, test: f.Node, value: Value, scope: Scope) -> str:
    if (
        isinstance(test, f.Items)
        and test.items
        and not any(isinstance(item, f.Op) and item.operator == "spread" for item in test.items)
    ):
        return "is a tuple, which is always true" if test.is_tuple else _CONSTANT
    if _is_never_empty(test):
        return _CONSTANT
    operands = test.operands if isinstance(test, f.Op) and test.operator in ("==", "<=", ">=") else []
    is_same = len(operands) == 2 and _same(*operands) and len({_sigil(m, each, scope) for each in operands}) == 1
    if is_same and isinstance(value, Cond) and not _has_own_equality(value.operands[0]):
        return _SAME
    folded = _fold(test, _local_constant(m, scope, [test]))
    return _CONSTANT if folded is not _UNKNOWN and folded else ""


def of_assertion(m: Machine, condition: Value, pairs: list[tuple[Value, f.Node | None]], call: Invocation) -> str:
    nodes = [node for _, node in pairs if node is not None]
    if not nodes or len(nodes) < len(pairs):
        return ""
    if "plain-matcher" in call.kinds and not m.run.conditions and all(type(node) is f.Const for node in nodes):
        return _CONSTANT
    negated = isinstance(condition, Cond) and condition.operator == "not" and condition is not pairs[0][0]
    inner = condition.operands[0] if isinstance(condition, Cond) and negated else condition
    test: f.Node
    if inner is pairs[0][0] or "assert-present" in call.kinds:
        test = nodes[0]
    elif call.kinds & {"assert-absent", "assert-no-error"}:
        test = f.Op(*f.NOWHERE, "==", [nodes[0], f.Const(*f.NOWHERE, None)])
    elif isinstance(inner, Cond) and inner.operator in ("==", "!=") and len(nodes) == 2:
        test = f.Op(*f.NOWHERE, inner.operator, nodes)
    elif "assert-in" in call.kinds and len(nodes) == 2:
        test = f.Op(*f.NOWHERE, "in", nodes)
    else:
        return ""
    return of_condition(m, f.Op(*f.NOWHERE, "not", [test]) if negated else test, inner, call.scope)


def dropped(m: Machine, value: Value, node: f.Call, scope: Scope) -> None:
    """Look at a call whose value is thrown away, for a check that was only half written."""
    at, idioms = place(node, scope), scope.unit.idioms
    call = value.call if isinstance(value, Opaque) and value.call and value.call.node is node else None
    cls = value.cls if isinstance(value, Obj) else None
    kinds = call.kinds if call else frozenset()
    is_error = "exception" in kinds or (cls is not None and "exception" in idioms.kinds(spelling(node.callee)))
    if isinstance(value, Opaque) and value.type is not None and value.type.symbol is not None and call is not None:
        is_error = value.type.symbol.kind == "exception" and spelling(node.callee) == value.type.name
    is_error = is_error and not _VERB_PHRASE.match(spelling(node.callee))
    if is_error and not kinds & assertions.KINDS and not _expects_error(m):
        assertions.check(m, at, NONE, "builds an error and never raises it")
    elif call is None:
        return
    elif "expect" in kinds and str(text(call.arg(1))).startswith(("to ", "not to ", "when ")):
        assertions.generic(m, call)  # The matcher is a sentence.
    elif "expect" in kinds:
        assertions.check(m, at, NONE, "has no matcher")
    elif "needs-block" in kinds and len(call.args) < 2:
        _void(m, call, "is never entered")
    elif _is_lazy(call) and not any(
        isinstance(each, Closure) or _is_done(each) for each in call.args[-1:] if "takes-done" in kinds
    ):
        _void(m, call, "is never awaited")


def _is_lazy(call: Invocation) -> bool:
    if "takes-done" in call.kinds and not any(call.at.holds(link.at) for link in call.chain(*_SENDING)):
        return False  # The check is added to a request that a variable holds, and that may be awaited later.
    if "lazy-if-remote" not in call.kinds:
        return "lazy" in call.kinds
    subjects = (link.arg(0) for link in call.chain("expect"))
    return any(isinstance(each, Opaque) and "remote" in call.scope.unit.idioms.kinds(each.name) for each in subjects)


def _is_done(value: Value) -> bool:
    return isinstance(value, Opaque) and value.name in ("<done>", "<context>")


def _expects_error(m: Machine) -> bool:
    """Building an error may itself be what a test expects to fail."""
    return any(type(event) is Checked and event.raises is not None for event in islice(m.run.latest(), 3))


def _void(m: Machine, call: Invocation, reason: str) -> None:
    links = list(call.chain())
    for event in m.run.recent():
        if type(event) is Checked and event.call in links and event.at.start >= call.node.start:
            event.vacuous = event.vacuous or reason


def catches_failures(names: list[str], unit: Unit) -> bool:
    return any("failure-type" in unit.idioms.kinds(name) or "any-error" in unit.idioms.kinds(name) for name in names)


def swallows(node: f.Try, unit: Unit) -> bool:
    """Whether a failed assertion in the block would change nothing."""
    for handler in node.handlers:
        names = [spelling(each) for each in f.walk(*handler.types)]
        if not handler.types or catches_failures(names, unit):
            has_effect = any(isinstance(each, f.Return) and each.value for each in node.body) or _flags(node)
            return not has_effect and all(_only_logs(each, unit) for each in handler.body)
    return False


def caught(m: Machine, call: Invocation) -> None:
    """`….catch(() => {})` drops the failures of the chain before it, unless its value is looked at afterwards."""
    handler, unit = call.arg(0), call.scope.unit
    if m.run.statement is not call.node or not isinstance(handler, Closure) or handler.symbol is not None:
        return
    body = (node.value or node if isinstance(node, f.Return) else node for node in handler.node.body)
    if all(_only_logs(node, unit) for node in body) and not m.run.counted:
        for event in m.run.recent():
            if type(event) is Checked and call.at.holds(event.at):
                is_deferred = event.frame is not m.run.frame or (event.call is not None and "lazy" in event.call.kinds)
                event.vacuous = event.vacuous or assertions.SWALLOWED * is_deferred


def marks_arrival(m: Machine, reason: str) -> bool:
    """Where the checks are counted, a constant one in a callback shows that the callback was called."""
    return reason == _CONSTANT and m.run.counted and in_callback(m)


def in_callback(m: Machine) -> bool:
    return any(each.is_callback for each in m.run.frames())


def _flags(node: f.Try) -> bool:
    """Whether getting to the end of the block is recorded for later code to see."""
    return bool(node.body) and isinstance(node.body[-1], f.Assign | f.Return)


def _only_logs(node: f.Node, unit: Unit) -> bool:
    if isinstance(node, f.Return):
        return node.value is None
    if isinstance(node, f.Import):
        return True
    if isinstance(node, f.Assign):
        return isinstance(node.value, f.Name) and node.value.id.startswith("<")
    return isinstance(node, f.Call) and "log" in unit.idioms.kinds(f"?.{spelling(node.callee)}")
