"""What decorators and attributes say about a function or class."""

from __future__ import annotations

from dataclasses import dataclass, field

from auditor.index.units import Unit
from auditor.linker.interp import entering
from auditor.linker.interp.events import Iterated
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.operations import element, flatten, join, options
from auditor.linker.interp.texts import text
from auditor.linker.interp.values import UNKNOWN, Closure, Invocation, Lit, Opaque, Scope, Seq, Value, place
from auditor.linker.models.declarations import is_literally
from auditor.model import facts as f
from auditor.model.linked import Mark
from auditor.model.nodes import spelling
from auditor.model.symbols import NO_TAGS, At, Tags
from auditor.project.idioms import last_name


@dataclass(slots=True)
class Marks:
    """`labels` are the names of marks and tags. `rows` are the values that each parameter is run with.

    `fixture_rows` are those that go to the fixture of that name instead, and `tables` has them all as rows.
    `injected` counts the mocks that decorators pass as the first arguments. `fixture` is the mark that makes one.
    `product_tags` are those of the decorators that are the product's own.
    """

    all: list[Mark] = field(default_factory=list)
    skipped: bool = False
    is_todo: bool = False
    must_fail: Opaque | None = None
    labels: list[str] = field(default_factory=list)
    claims: list[tuple[str, At]] = field(default_factory=list)
    fixtures: list[str] = field(default_factory=list)
    rows: dict[str, Value] = field(default_factory=dict)
    fixture_rows: dict[str, Value] = field(default_factory=dict)
    cases: list[list[Value]] = field(default_factory=list)
    tables: list[Iterated] = field(default_factory=list)
    injected: int = 0
    product_tags: Tags = NO_TAGS
    wrappers: list[Closure] = field(default_factory=list)
    fixture: Opaque | None = None


def of(m: Machine, node: f.Function | f.Class, scope: Scope, marks: Marks | None = None) -> Marks:
    """Add what a declaration's decorators say to `marks`."""
    if not node.decorators:
        return marks or Marks()
    return read(entering.decorators_of(m, node, scope).value, scope.unit, place(node, scope), marks)


def read(value: Value, unit: Unit, at: At, marks: Marks | None = None) -> Marks:
    """The same for one evaluated mark, or a list of them."""
    marks = marks or Marks()
    for mark in value.items if isinstance(value, Seq) else [value]:
        if mark.symbol is not None or (isinstance(mark, Opaque) and mark.origin == "product"):
            marks.product_tags |= mark.tags
        if isinstance(mark, Closure):
            marks.all.append(Mark(mark.name, None))
        if isinstance(mark, Closure) and mark.symbol is None:
            marks.wrappers.append(mark)
        elif isinstance(mark, Opaque):
            _read_one(mark, unit, at, marks)
    return marks


def call_of(mark: Opaque) -> Invocation | None:
    """The call that gave a mark its arguments, if it has any."""
    return mark.call if mark.name.endswith(")") else None


def _read_one(mark: Opaque, unit: Unit, at: At, marks: Marks) -> None:
    name = mark.name.removesuffix("()")
    kinds, call = unit.idioms.kinds(name), call_of(mark)
    marks.all.append(Mark(last_name(name), call.at if call else None))
    marks.skipped |= "skip" in kinds
    if "must-fail" in kinds:
        marks.must_fail = mark
    if "fixture" in kinds:
        marks.fixture = mark
    if "label" in kinds:
        marks.labels.append(last_name(name))
    if call is None:
        return
    marks.skipped |= "skip-if" in kinds and is_literally(call, True)
    marks.skipped |= "skip-unless" in kinds and is_literally(call, False)
    marks.skipped |= "skip-option" in kinds and _is_false(call.given("skip-option.runs"))
    if "label" in kinds and "label-arguments" in kinds:
        marks.labels += filter(None, map(text, call.args))
    if "claim" in kinds:
        marks.claims += strings(call.args, at)
    if "use-fixtures" in kinds:
        marks.fixtures += filter(None, map(text, call.args))
    if "case" in kinds and call.args:
        marks.cases.append(call.args)
        marks.tables.append(Iterated(at, mark))
    if "patch" in kinds and "each-keyword" not in kinds:
        marks.injected += call.given("by-name.new" if isinstance(call.arg(0), Lit) else "patch.new") is None
    if "parametrize" in kinds:
        _parametrize(call, marks)


def strings(values: list[Value], fallback: At) -> list[tuple[str, At]]:
    found = [value for value in flatten(values) if isinstance(value, Lit) and isinstance(value.value, str)]
    return [(str(string.value), string.at or fallback) for string in found]


def _parametrize(call: Invocation, marks: Marks) -> None:
    names, rows = call.given("parametrize.names"), call.given("parametrize.rows")
    if names is None or rows is None:
        return
    marks.tables.append(Iterated(call.at, rows))
    listed = [name.strip() for written, _ in strings([names], call.at) for name in written.split(",") if name.strip()]
    cases = []
    for row in options(element(rows)):
        if isinstance(row, Opaque) and row.call and "case" in row.call.kinds:
            of_row = read(row.call.given("case.marks") or UNKNOWN, call.unit, call.at)
            marks.labels += of_row.labels
            marks.all += of_row.all
            row = Seq(row.call.args) if len(listed) > 1 else row.call.arg(0) or row
        cases.append(row)
    marks.skipped |= any(isinstance(node, f.Items) and not node.items for node in call.node.args[1:2])
    indirect = call.given("parametrize.indirect") or Lit(False)
    passed = [name for name, _ in strings([indirect], call.at)]
    for position, name in enumerate(listed):
        is_direct = name not in passed if isinstance(indirect, Seq) else _is_false(indirect)
        column = [_cell(row, position) for row in cases] if len(listed) > 1 else cases
        (marks.rows if is_direct else marks.fixture_rows)[name] = join(column)


def _is_false(value: Value | None) -> bool:
    return isinstance(value, Lit) and value.value is False


def _cell(row: Value, position: int) -> Value:
    return row.items[position] if isinstance(row, Seq) and position < len(row.items) else element(row)


def is_named(node: f.Function, names: tuple[str, ...]) -> bool:
    """Whether a decorator has one of these names."""
    written = [mark.callee if isinstance(mark, f.Call) else mark for mark in node.decorators]
    return any(spelling(mark).lstrip("#") in names for mark in written)
