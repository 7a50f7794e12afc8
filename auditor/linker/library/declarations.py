"""Calls that declare tests, groups of tests and hooks."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from auditor.linker import entering
from auditor.linker.events import Declared, Frame, Summary
from auditor.linker.operations import element, options, text
from auditor.linker.units import Unit
from auditor.linker.values import NONE, Closure, Invocation, Opaque, Seq, Value
from auditor.model import facts as f
from auditor.model.nodes import spelling

if TYPE_CHECKING:
    from auditor.linker.machine import Machine

Kind = Literal["test", "group", "setup", "teardown"]
_KINDS: tuple[Kind, ...] = ("test", "group", "setup", "teardown")


def _parse(name: str, unit: Unit) -> tuple[Kind, frozenset[str]] | None:
    """Read a name such as `test.concurrent.only.each()` as a declarer and its modifiers."""
    words: list[str] = []
    modifiers = unit.idioms.words("modifier")
    while True:
        kinds = unit.idioms.kinds(name)
        if kind := next((kind for kind in _KINDS if kind in kinds), None):
            return kind, frozenset([*words, *(word for word in ("skip", "only") if f"{word}-declarer" in kinds)])
        name, _, word = name.rpartition(".")
        if not name or word.removesuffix("()") not in modifiers:
            return None
        words.append(word.removesuffix("()"))


def is_declarer(m: Machine, callee: Value, written: f.Node, unit: Unit) -> bool:
    if m.test_functions and spelling(written).rstrip("!") in m.test_functions:
        return True
    return any(type(each) is Opaque and _parse(each.name, unit) for each in options(callee))


def _functions(values: list[Value]) -> list[Closure]:
    """The functions among some arguments, also where a library has wrapped them."""
    found = []
    for value in (option for given in values for option in options(given)):
        if isinstance(value, Closure) and not value.scope.unit.is_product:
            found.append(value)
        elif isinstance(value, Opaque) and value.call is not None and "case" not in value.call.kinds:
            found += [each for each in value.call.args if isinstance(each, Closure) and each.symbol is None]
    return found


def declare(m: Machine, callee: Opaque, call: Invocation) -> Value | None:
    if "extend" in call.kinds:
        unit, head = call.scope.unit, call.name.partition(".")[0]
        declarer = head if _parse(head, unit) else next(iter(unit.idioms.words("test")), head)
        return Opaque(declarer, origin="library", call=call)
    parsed = _parse(callee.name, call.scope.unit)
    if parsed is None or "rows" in call.kinds:
        return None
    kind, modifiers = parsed
    bodies = (_functions(call.args[1:]) or _functions(call.args))[:1]  # A function may also stand for the title.
    has_title = text(call.arg(0)) is not None
    if kind in ("test", "group") and not has_title and (not bodies or (modifiers and len(call.args) < 2)):
        return None  # `test.skip(condition)` and the like.
    if kind == "test" and not has_title and "skip" in modifiers and not isinstance(call.args[-1], Closure):
        return None
    if kind == "test" and not bodies and len(call.args) == 1:
        modifiers |= {"todo"}
    event = Declared(call.at, kind, call, bodies, modifiers, bool(m.run.conditions))
    if kind == "group" and bodies:
        event.inside = _group(m, call, bodies[0])
    m.emit(event)
    return NONE


def rows_of(call: Invocation) -> list[Value] | None:
    """The arguments that a table gives to a declared function."""
    table = next((link for link in call.chain() if "rows" in link.kinds and link.args), None)
    cases = [
        each.call.args[1:] for each in call.args if isinstance(each, Opaque) and each.call and "case" in each.call.kinds
    ]
    if table is None and not cases:
        return None
    rows = options(element(table.args[0])) if table else [Seq(case) for case in cases]
    return columns([row.items if isinstance(row, Seq) else [row] for row in rows])


def columns(rows: list[list[Value]]) -> list[Value]:
    width = max(map(len, rows), default=0)
    return [element(Seq([row[index] for row in rows if row[index:]])) for index in range(width)]


def _group(m: Machine, call: Invocation, body: Closure) -> Summary:
    """Run a group's body now, in the file's own run, but keep its events apart."""
    run = m.run
    outer = run.summary
    events, uses = outer.events, outer.uses
    inside = Summary()
    outer.events, outer.uses = inside.events, inside.uses
    entering.enter(m, body, rows_of(call), call, callback_tags=frozenset())
    outer.events, outer.uses = events, uses
    return inside


def by_config(m: Machine, written: f.Node, call: Invocation) -> Value | None:
    """A call of a name in `test-functions`."""
    if spelling(written).rstrip("!") not in m.test_functions:
        return None
    m.emit(Declared(call.at, "test", call, _functions(call.values)[-1:]))
    return NONE


def by_macro(m: Machine, body: Closure, frame: Frame) -> None:
    """A test function in the expansion of a macro."""
    outermost = [each.call for each in frame.outward() if each.call is not None]
    if outermost and not m.run.in_test:
        m.emit(Declared(outermost[-1].at, "test", outermost[-1], [body], frozenset({"macro"})))
