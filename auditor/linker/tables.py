"""The rows that a test is run with, each traced from its value back to where it is written.

Only a thorough linker keeps tables. It evaluates lists and records through `Rows`, so that no other pays for this.
"""

from __future__ import annotations

from collections.abc import Iterator

from auditor.linker.constants import constants_in
from auditor.linker.interp import expressions, members
from auditor.linker.interp.events import Iterated, Summary
from auditor.linker.interp.machine import Evaluator, Machine
from auditor.linker.interp.operations import contents, deep_tags, options, tagged
from auditor.linker.interp.values import UNKNOWN, Invocation, Many, Obj, Opaque, Scope, Seq, Value
from auditor.model import facts as f
from auditor.model.symbols import At
from auditor.model.timeline import Row, Table

_MAX_DEPTH = 8


class Rows:
    def __init__(self) -> None:
        self._written: dict[Value, tuple[At, f.Node]] = {}

    def evaluators(self) -> dict[type[f.Node], Evaluator]:
        return {f.Items: self._items, f.Record: self._record, f.Index: _index}

    def _items(self, m: Machine, node: f.Items, scope: Scope) -> Value:
        values: list[Value] = []
        is_exact = True
        for item in node.items:
            some, is_counted = expressions.spread(m, [item], scope)
            is_exact &= is_counted
            is_spread = isinstance(item, f.Op) and item.operator == "spread"
            values += some if is_spread else [self._noted(some[0], item, item, scope)]
        return Seq(values, is_exact)

    def _record(self, m: Machine, node: f.Record, scope: Scope) -> Value:
        record = expressions.EVALUATORS[f.Record](m, node, scope)
        fields = record.store.vars if isinstance(record, Obj) else {}
        if len(fields) == len(node.fields) and all(key for key, _ in node.fields):
            for name, (key, written) in zip(list(fields), node.fields, strict=True):
                first = key if key is not None and key.start else written
                fields[name] = self._noted(fields[name], first, written, scope)
        return record

    def _noted(self, value: Value, first: f.Node, node: f.Node, scope: Scope) -> Value:
        """A copy that stands for this place alone. A variable that runs through rows goes on standing for those."""
        if isinstance(value, Many) and isinstance(node, f.Name):
            return value
        twin = value.twin()
        self._written[twin] = At(scope.unit.path, first.start, node.end), node
        return twin

    def tables(self, m: Machine, runs: list[Summary], extent: At) -> tuple[Table, ...]:
        """Of the loops in a test's support, only those around the test's `extent` are its own."""
        uses = [use for run in runs for use in run.tables]
        shared = [use for run in runs for summary in run.reached() for use in summary.tables]
        uses += [use for use in shared if not use.is_loop or use.at.holds(extent)]
        found: dict[tuple[At, tuple[At, ...]], Table] = {}
        for use in dict.fromkeys(uses):
            rows = {row.at: row for row in self._of(m, use)}
            if rows:
                found[use.at, tuple(rows)] = Table(use.at, use.is_loop, (*rows.values(),))
        return tuple(found.values())

    def _of(self, m: Machine, use: Iterated) -> Iterator[Row]:
        if use.template is not None:
            return _lines(m, use.at.path, use.template)
        return self._inside(m, use.source, _MAX_DEPTH)

    def _inside(self, m: Machine, table: Value, depth: int) -> Iterator[Row]:
        """The rows of a list or record, also where library calls such as `zip` have wrapped it."""
        if not depth:
            return
        for option in options(table):
            call = option.call if isinstance(option, Opaque) else None
            if call is None:
                for item in contents(option):
                    yield from self._row(m, item, depth - 1)
            elif "case" in call.kinds:
                yield _row(m, call.at, call.node, option)
            else:
                for given in _wrapped(option, call):
                    yield from self._inside(m, given, depth - 1)

    def _row(self, m: Machine, item: Value, depth: int) -> Iterator[Row]:
        for option in [item] if item in self._written else options(item):
            if option in self._written:
                yield _row(m, *self._written[option], option)
            else:
                yield from self._inside(m, m.derived.get(option, option), depth)


def _index(m: Machine, node: f.Index, scope: Scope) -> Value:
    """It is not known which rows a slice keeps."""
    value = expressions.EVALUATORS[f.Index](m, node, scope)
    if isinstance(value, Seq) and members.is_slice(node):
        some = Seq([item.twin() for item in value.items], value.exact)
        m.derived.update(dict.fromkeys(some.items, UNKNOWN))
        return tagged(some, value.tags)
    return value


def _wrapped(result: Value, call: Invocation) -> list[Value]:
    """What a call only rearranges. What is sent to the product or to a program is not what comes back."""
    given = [call.receiver, *call.args] if call.receiver else call.args
    if call.symbol is not None or not result.tags <= deep_tags(given):
        return []
    return given[:1] if call.receiver and call.receiver.tags else given


def _row(m: Machine, at: At, node: f.Node, value: Value) -> Row:
    return Row(at, (node,), tuple(constants_in(value, m.index.unit(at.path).idioms)))


def _lines(m: Machine, path: str, table: f.Text) -> Iterator[Row]:
    """A table that is written as a template has a row on each line."""
    source = m.project.source(path)
    lines: dict[int, list[f.Node]] = {}
    for cell in table.parts:
        if source.data[table.start : cell.start].rstrip().endswith(b"{"):
            lines.setdefault(source.line(cell.start), []).append(cell)
    for cells in lines.values():
        yield Row(At(path, cells[0].start, cells[-1].end), tuple(cells), ())
