"""What decorators and attributes say about a function or class."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from auditor.linker.events import Noted, Summary
from auditor.linker.operations import element, flatten, join, options, text
from auditor.linker.units import Unit
from auditor.linker.values import UNKNOWN, Closure, Invocation, Lit, Opaque, Scope, Seq, Value, place
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import At
from auditor.project.idioms import last_name

if TYPE_CHECKING:
    from auditor.linker.machine import Machine


@dataclass(slots=True)
class Marks:
    """`labels` are the names of marks and tags. `rows` are the values that each parameter is run with."""

    skipped: bool = False
    must_fail: Opaque | None = None
    labels: list[str] = field(default_factory=list)
    claims: list[tuple[str, At]] = field(default_factory=list)
    fixtures: list[str] = field(default_factory=list)
    rows: dict[str, Value] = field(default_factory=dict)
    cases: list[list[Value]] = field(default_factory=list)
    injected: int = 0
    wrappers: list[Closure] = field(default_factory=list)
    fixture: Invocation | bool = False


def decorators_of(m: Machine, node: f.Function | f.Class, scope: Scope) -> Summary:
    """The decorators, evaluated once, as a list."""
    summaries = scope.unit.summaries
    if (node, "marks") not in summaries:
        summaries[node, "marks"] = Summary()
        summaries[node, "marks"] = m.summarise(
            lambda: Seq([m.eval(each, scope) for each in node.decorators]), in_test=True
        )
    return summaries[node, "marks"]


def read(value: Value, unit: Unit, at: At, marks: Marks | None = None) -> Marks:
    """Add what some evaluated decorators say to `marks`."""
    marks = marks or Marks()
    for each in value.items if isinstance(value, Seq) else [value]:
        if isinstance(each, Closure) and each.symbol is None:
            marks.wrappers.append(each)
        elif isinstance(each, Opaque):
            _read_one(each, unit, at, marks)
    return marks


def _read_one(value: Opaque, unit: Unit, at: At, marks: Marks) -> None:
    name = value.name.removesuffix("()")
    kinds, call = unit.idioms.kinds(name), value.call if value.name.endswith(")") else None
    args = call.args if call else []
    marks.skipped |= "skip" in kinds or ("skip-if" in kinds and call is not None and _is_literally(call, True))
    marks.skipped |= "skip-unless" in kinds and call is not None and _is_literally(call, False)
    if "must-fail" in kinds:
        marks.must_fail = value
    if "label" in kinds:
        marks.labels += [last_name(name), *filter(None, map(text, args if "label-arguments" in kinds else ()))]
    if "claim" in kinds:
        marks.claims += strings(args, at)
    if "use-fixtures" in kinds:
        marks.fixtures += filter(None, map(text, args))
    if "fixture" in kinds:
        marks.fixture = call or True
    if "case" in kinds and args:
        marks.cases.append(args)
    if "patch" in kinds and call and "new" not in call.keywords:
        marks.injected += len(args) < (2 if isinstance(call.arg(0), Lit) else 3) and "each-keyword" not in kinds
    if "parametrize" in kinds and call and (names := call.arg(0, "argnames")) and (rows := call.arg(1, "argvalues")):
        _parametrize(names, rows, call, marks)


def _is_literally(call: Invocation, truth: bool) -> bool:
    written = call.node.args[:1] or [node for name, node in call.node.keywords if name == "condition"]
    return any(isinstance(node, f.Const) and node.value is truth for node in written)


def strings(values: list[Value], fallback: At) -> list[tuple[str, At]]:
    found = (each for each in flatten(values, 2) if isinstance(each, Lit) and isinstance(each.value, str))
    return [(str(each.value), each.at or fallback) for each in found]


def _parametrize(names: Value, rows: Value, call: Invocation, marks: Marks) -> None:
    if "indirect" in call.keywords:
        return
    listed = [name.strip() for written, _ in strings([names], call.at) for name in written.split(",") if name.strip()]
    cases = []
    for row in options(element(rows)):
        if isinstance(row, Opaque) and row.call and "case" in row.call.kinds:
            marks.labels += read(row.call.keywords.get("marks", UNKNOWN), call.scope.unit, call.at).labels
            row = Seq(row.call.args) if len(listed) > 1 else row.call.arg(0) or row
        cases.append(row)
    for position, name in enumerate(listed):
        column = (
            row.items[position] if isinstance(row, Seq) and row.items[position:] else element(row) for row in cases
        )
        marks.rows[name] = join(column if len(listed) > 1 else cases)


def of(m: Machine, node: f.Function | f.Class, scope: Scope, marks: Marks | None = None) -> Marks:
    if not node.decorators:
        return marks or Marks()
    at = place(node, scope)
    return read(decorators_of(m, node, scope).value, scope.unit, at, marks)


def is_named(node: f.Function, names: frozenset[str]) -> bool:
    """Whether a decorator has one of these names."""
    written = (each.callee if isinstance(each, f.Call) else each for each in node.decorators)
    return any(spelling(each).lstrip("#") in names for each in written)


def called(m: Machine, call: Invocation) -> None:
    """A test that skips itself, whatever the circumstances."""
    run = m.run
    if "skip-file" in call.kinds and run.frame is None and not run.conditions and not run.in_test:
        m.emit(Noted(call.at, "skip"))
    if "skip-now" in call.kinds and run.frame is not None and not run.conditions and not run.looping:
        is_conditional = "skip-if" in call.kinds and call.args and not _is_literally(call, True)
        is_conditional = is_conditional and text(call.args[0]) is None  # A text is only the reason.
        is_own = run.frame.parent is None or not any(each.label for each in run.frames() if each.parent)
        if is_own and not is_conditional and not run.frame.is_callback:
            m.emit(Noted(call.at, "skip"))
