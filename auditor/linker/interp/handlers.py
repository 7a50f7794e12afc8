"""Telling, from how it is written, whether an error handler lets a failed check go."""

from __future__ import annotations

from auditor.index.units import Unit
from auditor.model import facts as f
from auditor.model.nodes import dotted, spelling, statements_in

_ANY_ERROR = ("any-error", "every-error")


def catches_failures(names: list[str], unit: Unit) -> bool:
    return any(not unit.idioms.kinds(name).isdisjoint(("failure-type", *_ANY_ERROR)) for name in names)


def catches_everything(names: list[str], unit: Unit) -> bool:
    return any("every-error" in unit.idioms.kinds(name) for name in names)


def type_names(handler: f.Handler) -> list[str]:
    return [spelling(part) for part in f.walk(*handler.types)]


def ends_round(node: f.Try, function: f.Function, unit: Unit) -> bool:
    """Whether a check is the last thing that a loop does for each item, so that nothing can note its success."""
    last = node.body[-1] if node.body and not node.after else None
    kinds = unit.idioms.kinds(dotted(last.callee)) if type(last) is f.Call else frozenset()
    if type(last) is not f.Assert and kinds.isdisjoint(("assert", "matcher-method")):
        return False
    loops = [each for each in statements_in(function.body) if type(each) is f.Loop and each.target is not None]
    return any(loop.body[-1:] == [node] for loop in loops)


def swallowing(node: f.Try, unit: Unit, is_result_ignored: bool, going_on: list[f.Node]) -> f.Handler | None:
    """The handler by which a failed assertion in the block would change nothing. A `finally` that returns is one.

    The statements in `going_on` only pass to a loop's next item.
    """
    closing = node.after[node.else_count :]
    if closing and isinstance(closing[-1], f.Return) and not (node.handlers or _shows_success(node, is_result_ignored)):
        return None if ends_test(node.body, unit) else f.Handler(*f.NOWHERE, [], None, [])
    for handler in node.handlers:
        if not handler.types or catches_failures(type_names(handler), unit):
            body = [statement for statement in handler.body if statement not in going_on]
            is_dropped = drops(body, handler.name, unit, is_result_ignored)
            is_awaited = ends_test(node.body, unit) and not ends_test([*handler.body, *node.after], unit)
            return handler if is_dropped and not is_awaited and not _shows_success(node, is_result_ignored) else None
    return None


def _shows_success(node: f.Try, is_result_ignored: bool) -> bool:
    """Whether getting to the end of the block is recorded for later code to see."""
    last = node.body[-1] if node.body else None
    if is_result_ignored and isinstance(last, f.Return) and isinstance(last.value, f.Const | None):
        return len(node.body) == 1
    if any(isinstance(statement, f.Return) and statement.value for statement in node.body):
        return True
    return isinstance(last, f.Assign | f.Return)


def ends_test(body: list[f.Node], unit: Unit) -> bool:
    """Whether a block calls the function without which the test runs out of time."""
    return any(_is_done(node.value or node if isinstance(node, f.Return) else node, unit) for node in body)


def _is_done(node: f.Node, unit: Unit) -> bool:
    return isinstance(node, f.Call) and not node.args and spelling(node.callee) in unit.idioms.words("done-name")


def drops(body: list[f.Node], error: str | None, unit: Unit, is_result_ignored: bool) -> bool:
    """Whether a handler does no more than report its `error`, skip the test, or check that there is an error."""
    return all(_is_idle(node, unit, is_result_ignored) or is_empty_check(node, error, unit) for node in body)


def _is_idle(node: f.Node, unit: Unit, is_result_ignored: bool) -> bool:
    if isinstance(node, f.Return):
        if node.value is None or (is_result_ignored and isinstance(node.value, f.Const | f.Name)):
            return True
        return is_result_ignored and _is_idle(node.value, unit, False)
    if is_skip(node, unit):
        return True
    if isinstance(node, f.If):
        return all(_is_idle(inner, unit, is_result_ignored) for inner in (*node.then, *node.otherwise))
    if isinstance(node, f.Assign):
        return isinstance(node.value, f.Name) and node.value.id.startswith("<")
    if isinstance(node, f.Call):
        return "log" in unit.idioms.kinds(f"?.{dotted(node.callee)}") or _is_done(node, unit)
    return isinstance(node, f.Import)


def is_skip(node: f.Node, unit: Unit) -> bool:
    made = node.value if isinstance(node, f.Raise) else node
    if isinstance(made, f.Call):
        return spelling(made.callee) in unit.idioms.words("skip-name")
    return made is not None and made is not node and spelling(made) in unit.idioms.words("skip-name")


def is_empty_check(node: f.Node, error: str | None, unit: Unit) -> bool:
    """Whether a statement checks only that the `error` which was caught is one."""
    if isinstance(node, f.Return) and node.value is not None:
        node = node.value
    if isinstance(node, f.Assert):
        return _holds_of_any(node.test, error, unit)
    if not isinstance(node, f.Call | f.Attr):
        return False
    name, operands = dotted(node.callee if isinstance(node, f.Call) else node), _operands(node)
    kinds = unit.idioms.kinds(name)
    if not operands or not _holds_of_any(operands[0], error, unit):
        return False
    if "negated" in kinds:
        return "assert-absent" in kinds
    if "assert-instance" in kinds:
        return len(operands) > 1 and _is_any_error(operands[1], unit)
    return "assert-present" in kinds or "assert-true" in kinds


def _operands(node: f.Node) -> list[f.Node]:
    """The arguments of all the calls in a chain."""
    if isinstance(node, f.Call):
        return [*_operands(node.callee), *node.args]
    return _operands(node.target) if isinstance(node, f.Attr) else []


def _is_any_error(node: f.Node, unit: Unit) -> bool:
    return not unit.idioms.kinds(spelling(node)).isdisjoint(_ANY_ERROR)


def _holds_of_any(test: f.Node, error: str | None, unit: Unit) -> bool:
    if isinstance(test, f.Const):
        return test.value is True
    if isinstance(test, f.Name):
        return test.id == error
    if isinstance(test, f.Attr):
        return test.name in unit.idioms.words("error-text") and _holds_of_any(test.target, error, unit)
    if isinstance(test, f.Call):
        operator, operands = spelling(test.callee), test.args
    elif isinstance(test, f.Op):
        operator, operands = test.operator, test.operands
    else:
        return False
    if len(operands) == 1 and operator in unit.idioms.words("error-text"):
        return _holds_of_any(operands[0], error, unit)
    if len(operands) != 2 or not isinstance(operands[0], f.Name) or operands[0].id != error:
        return False
    if operator == "!=":
        return isinstance(operands[1], f.Const) and operands[1].value is None
    is_type_test = operator == "instanceof" or operator in unit.idioms.words("instance-test")
    return is_type_test and _is_any_error(operands[1], unit)
