"""The tables of parameters that a test is run with, and the rows that a commit took from them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from auditor.comparison.names import is_named
from auditor.comparison.pairing import likeness
from auditor.comparison.pieces import Piece
from auditor.comparison.shapes import digest, literals
from auditor.comparison.snapshot import Snapshot, Written
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import At
from auditor.model.timeline import Checked, outward
from auditor.project.idioms import Idioms, last_name

_MAX_STEPS = 8
_SAME_ROW = 0.3


class Row(NamedTuple):
    """`table` is the node that lists it. `wanted` are its constants in fields that are named as expected."""

    at: At
    table: f.Node
    digest: int
    constants: Counter[str]
    wanted: frozenset[str] = frozenset()


def rows_of(snapshot: Snapshot, test: Written, reach: Sequence[Piece]) -> list[Row]:
    finder = _Finder(snapshot, test, reach)
    return list({row.at: row for piece in (test.own, *reach) for row in finder.rows(piece)}.values())


def last_names(idioms: Idioms, *kinds: str) -> frozenset[str]:
    return frozenset(last_name(name) for kind in kinds for name in idioms.words(kind))


class _Finder:
    def __init__(self, snapshot: Snapshot, test: Written, reach: Sequence[Piece]) -> None:
        idioms = snapshot.project.idioms(test.linked.language)
        self._snapshot = snapshot
        self._tabling = last_names(idioms, "parametrize", "rows", "fixture")
        self._cases = last_names(idioms, "case")
        self._each = last_names(idioms, "each")
        self._around = {each.source for each in test.around if isinstance(each, f.Loop)}
        self._around |= {
            each.callee for each in test.around if isinstance(each, f.Call) and spelling(each.callee) in self._each
        }
        self._values: dict[str, tuple[str, f.Node]] = {}
        for piece in (*reach, test.own):
            for node in f.walk(piece.node) if piece is test.own else [piece.node]:
                if isinstance(node, f.Assign) and isinstance(node.target, f.Name) and node.value:
                    self._values[node.target.id] = piece.at.path, node.value
                elif isinstance(node, f.Function) and node.name and node.body[-1:] and node is not test.own.node:
                    self._values[node.name.id] = piece.at.path, node.body[-1]
        checks = snapshot.run(test).timeline.did(Checked)
        calls = {hop.call for check in checks for hop in outward(check.chain) if hop.call}
        self._checking = calls | {check.at for check in checks if not check.weak}

    def rows(self, piece: Piece) -> Iterator[Row]:
        path = piece.at.path
        if piece.node in self._around:
            yield from self._listed(path, piece.node)
        for node in f.walk(piece.node):
            if isinstance(node, f.Loop) and node.target and node.source and self._checks(path, node):
                yield from self._listed(path, node.source)
            elif isinstance(node, f.Function):
                cases = (each for each in node.decorators if self._is_case(each))
                yield from (_row(path, node, case, case) for case in cases)
            elif isinstance(node, f.Call) and (name := spelling(node.callee)) in self._tabling:
                given = [value for key, value in node.keywords if is_named("table-keyword", key)]
                yield from (row for table in given or node.args[:2][-1:] for row in self._listed(path, table))
            elif isinstance(node, f.Call) and name in self._each and self._checks(path, node):
                yield from self._listed(path, node.callee)
            elif isinstance(node, f.Call):
                yield from (_row(path, node, case, case) for case in node.args if self._is_case(case))

    def _is_case(self, node: f.Node) -> bool:
        return isinstance(node, f.Call) and spelling(node.callee) in self._cases

    def _checks(self, path: str, node: f.Node) -> bool:
        """A loop that checks nothing only arranges things."""
        return any(At(path, node.start, node.end).holds(at) for at in self._checking)

    def _listed(self, path: str, node: f.Node, steps: int = 0) -> list[Row]:
        """The rows of the literal that an expression is, names, wraps or iterates over."""
        if isinstance(node, f.Items):
            spread = [item for item in node.items if isinstance(item, f.Op) and item.operator == "spread"]
            inner = [row for item in spread for row in self._listed(path, item, steps + 1)]
            return [*(_row(path, node, item, item) for item in node.items if item not in spread), *inner]
        if isinstance(node, f.Record):
            return [_row(path, node, key or value, value) for key, value in node.fields]
        if isinstance(node, f.Text):
            return list(self._lines(path, node))
        if steps > _MAX_STEPS:
            return []
        leads = [(path, each) for each in _inner(node)]
        if isinstance(node, f.Name | f.Attr) and spelling(node) in self._values:
            leads.append(self._values[spelling(node)])
        found = [self._listed(*lead, steps + 1) for lead in leads]
        return [row for rows in found for row in rows] if isinstance(node, f.Op) else next(filter(None, found), [])

    def _lines(self, path: str, table: f.Text) -> Iterator[Row]:
        """A table written as a template has a row on each line."""
        lines: dict[int, list[f.Node]] = {}
        for cell in table.parts:
            if self._snapshot.project.source(path).data[: cell.start].rstrip().endswith(b"{"):
                lines.setdefault(self._snapshot.project.source(path).line(cell.start), []).append(cell)
        for cells in lines.values():
            row = f.Items(cells[0].start, cells[-1].end, cells)
            yield _row(path, table, row, row)


def _inner(node: f.Node) -> list[f.Node]:
    if isinstance(node, f.Call):
        return [node.callee, *node.args[:1]]
    if isinstance(node, f.Op):
        return node.operands
    if isinstance(node, f.Attr):
        return [node.target]
    if isinstance(node, f.Block):
        return node.body[-1:]
    return [node.value] if isinstance(node, f.Cast | f.Return) and node.value else []


def _row(path: str, table: f.Node, first: f.Node, value: f.Node) -> Row:
    fields = [field for node in f.walk(value) if isinstance(node, f.Record) for field in node.fields]
    named = [each for key, each in fields if isinstance(key, f.Const) and is_named("expected-field", str(key.value))]
    names = [spelling(node) for node in f.walk(value) if isinstance(node, f.Attr | f.Name)]
    constants = Counter([*literals(value), *names])
    return Row(At(path, first.start, value.end), table, digest(value), constants, frozenset(literals(*named)))


def lost_rows(before: Sequence[Row], after: Sequence[Row]) -> Iterator[tuple[Row, Row | None]]:
    """Each row that is gone or has lost a constant, with what it became. A new column loses nothing."""
    kept = Counter(row.digest for row in before) & Counter(row.digest for row in after)
    old, new = (_without(rows, kept.copy()) for rows in (before, after))
    ranked = sorted(
        (
            (likeness(first.constants, second.constants), i, j)
            for i, first in enumerate(old)
            for j, second in enumerate(new)
        ),
        key=lambda each: -each[0],
    )
    partners: dict[int, int] = {}
    for score, i, j in ranked:
        if (
            i not in partners
            and j not in partners.values()
            and (score >= _SAME_ROW or not old[i].constants - new[j].constants)
        ):
            partners[i] = j
    for i, row in enumerate(old):
        if i not in partners:
            yield row, None
        elif row.constants - new[partners[i]].constants:
            yield row, new[partners[i]]


def _without(rows: Sequence[Row], digests: Counter[int]) -> list[Row]:
    left = []
    for row in rows:
        digests[row.digest] -= 1
        if digests[row.digest] < 0:
            left.append(row)
    return left
