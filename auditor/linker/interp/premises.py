"""Telling when a check only repeats the condition under which it runs."""

from __future__ import annotations

from itertools import repeat

from auditor.linker.interp import handlers
from auditor.linker.interp.events import Check, Premise
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.values import Scope, Value
from auditor.model import facts as f
from auditor.model.nodes import inner_blocks
from auditor.model.symbols import has
from auditor.model.timeline import Called, Operated, Requested, Spawned

_OPPOSITE = {"!=": "==", "not in": "in", ">=": "<", ">": "<="}


def of(m: Machine, node: f.If, value: Value, holds: bool, scope: Scope) -> Premise:
    body = node.then if holds else node.otherwise
    start = body[0].start if body else node.end
    return Premise(node.test, value, holds, scope, len(m.run.journal), len(m.run.summary.events), body, start)


def outlives(m: Machine, node: f.If, taken: Premise) -> bool:
    """Whether only the other outcome gets past a branch that has just run: it checks nothing, and returns or skips."""
    last = node.then[-1] if node.then else None
    if last is None or not (type(last) is f.Return or handlers.is_skip(last, taken.scope.unit)):
        return False
    return not any(type(event) is Check for event in m.run.summary.events[taken.events :])


def unused_value(m: Machine, node: f.Node, scope: Scope) -> f.Node | None:
    """The value that starts with an expression, if that is kept in a variable which nothing mentions again."""
    frame, statement = m.run.frame, m.run.statement
    if frame is None or type(statement) is not f.Assign or type(statement.target) is not f.Name:
        return None
    value = statement.value
    if value is None or value.start != node.start or not statement.declares:
        return None
    return value if len(mentions(frame.function, scope).get(statement.target.id, ())) == 1 else None


def is_known(m: Machine, test: f.Node, holds: bool, scope: Scope) -> bool:
    """Whether the code runs only where a condition has come out this way, and nothing can have changed it since."""
    test, holds = _positive(test, holds)
    for known in reversed(m.run.premises):
        if known.scope is not scope:
            continue
        is_left = holds and not known.holds and _are_opposites(known.test, test, scope)
        if is_left or _implies(known.test, known.holds, test, holds):
            return _still_holds(m, known, test)  # If the latest no longer holds, nor do those before it.
    return False


def is_either_way(left: f.Node, right: f.Node, scope: Scope) -> bool:
    """Whether one of two conditions on a variable holds whenever the other does not."""
    if _implies(left, False, right, True):
        return not any(type(part) is f.Call for part in f.walk(left))
    return _are_opposites(left, right, scope)


def _are_opposites(left: f.Node, right: f.Node, scope: Scope) -> bool:
    if type(left) is f.Call and type(right) is f.Call and type(left.callee) is f.Attr and type(right.callee) is f.Attr:
        pair = " ".join(sorted([left.callee.name, right.callee.name]))
        return pair in scope.unit.idioms.words("opposites") and is_same(left.callee.target, right.callee.target, False)
    return False


def _implies(known: f.Node, known_holds: bool, test: f.Node, holds: bool) -> bool:
    known, known_holds = _positive(known, known_holds)
    test, holds = _positive(test, holds)
    if type(known) is f.Op and known.operator == ("and" if known_holds else "or"):
        return any(_implies(part, known_holds, test, holds) for part in known.operands)
    if known_holds and not holds and (subject := compared_with_null(test)) is not None and is_same(known, subject):
        return True
    return known_holds == holds and is_same(known, test)


def _positive(test: f.Node, holds: bool) -> tuple[f.Node, bool]:
    while type(test) is f.Op and test.operator == "not" and test.operands:
        test, holds = test.operands[0], not holds
    if type(test) is f.Op and test.operator in _OPPOSITE:
        return f.Op(test.start, test.end, _OPPOSITE[test.operator], test.operands), not holds
    return test, holds


def compared_with_null(test: f.Node) -> f.Node | None:
    if type(test) is not f.Op or len(test.operands) != 2 or test.operator not in ("==", "!="):
        return None
    subject, other = test.operands
    return subject if type(other) is f.Const and other.value is None else None


def is_same(left: f.Node, right: f.Node, with_calls: bool = True) -> bool:
    """Whether two expressions are written alike. Calls count only if they take no arguments."""
    if type(left) is f.Name and type(right) is f.Name:
        return left.id == right.id
    if type(left) is f.Const and type(right) is f.Const:
        return left.value == right.value
    if type(left) is f.Attr and type(right) is f.Attr:
        return left.name == right.name and is_same(left.target, right.target, with_calls)
    if type(left) is f.Index and type(right) is f.Index:
        return is_same(left.key, right.key, with_calls) and is_same(left.target, right.target, with_calls)
    if type(left) is f.Call and type(right) is f.Call:
        is_bare = not (left.args or left.keywords or right.args or right.keywords)
        return with_calls and is_bare and is_same(left.callee, right.callee)
    if type(left) is f.Items and type(right) is f.Items:
        return _are_same(left.items, right.items, with_calls)
    if type(left) is f.Op and type(right) is f.Op and left.operator == right.operator != "other":
        is_turned = left.operator == "==" and _are_same(left.operands[::-1], right.operands, with_calls)
        return is_turned or _are_same(left.operands, right.operands, with_calls)
    return False


def _are_same(left: list[f.Node], right: list[f.Node], with_calls: bool) -> bool:
    return len(left) == len(right) and all(map(is_same, left, right, repeat(with_calls)))


def _still_holds(m: Machine, known: Premise, test: f.Node) -> bool:
    """A reply or a run stays as it is. Anything else may change with any statement, or each time that it is asked."""
    parts = list(f.walk(test))
    names = {part.id for part in parts if type(part) is f.Name}
    if any(name in names for _, name, _ in m.run.journal[known.writes :]):
        return False
    is_of_form = type(compared_with_null(test)) is f.Name or _has_opposite(test, known.scope)
    is_of_form = is_of_form and not _is_mentioned_since(m, known, names, max([part.start for part in parts]))
    if not is_of_form and any(type(part) is f.Call and not _reads_code(part, known.scope) for part in parts):
        return False
    if any(type(event) in (Called, Operated, Requested, Spawned) for event in m.run.summary.events[known.events :]):
        return False
    is_first = bool(known.body) and known.body[0].start <= max([part.start for part in parts]) < known.body[0].end
    return is_of_form or has(known.value.tags, "reply", "run") or (is_first and not inner_blocks(known.body[0]))


def _is_mentioned_since(m: Machine, known: Premise, names: set[str], end: int) -> bool:
    """Whether code between a condition and a check may have changed a variable, by its address or by a method."""
    written = mentions(m.run.frame.function, known.scope) if m.run.frame else {}
    return any(known.start <= node.start < end for name in names for node in written.get(name, ()))


def mentions(function: f.Function, scope: Scope) -> dict[str, list[f.Name]]:
    """Where a function writes each name."""
    known = scope.memo.mentions
    if function not in known:
        known[function] = {}
        for node in f.walk(function):
            if type(node) is f.Name:
                known[function].setdefault(node.id, []).append(node)
    return known[function]


def _has_opposite(test: f.Node, scope: Scope) -> bool:
    """Whether a condition asks which of its two forms a variable has."""
    if type(test) is not f.Call or type(test.callee) is not f.Attr or type(test.callee.target) is not f.Name:
        return False
    return any(test.callee.name in pair.split() for pair in scope.unit.idioms.words("opposites"))


def _reads_code(call: f.Call, scope: Scope) -> bool:
    name = call.callee.name if type(call.callee) is f.Attr else ""
    return name in scope.unit.idioms.words("code-getter")
