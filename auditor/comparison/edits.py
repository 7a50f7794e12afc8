"""Whether changed code is an edit to an existing test, or only adds to the suite."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence, Set

from auditor.comparison.names import is_named
from auditor.comparison.pieces import Piece
from auditor.comparison.shapes import digest, parts_of, without_way_up
from auditor.model import facts as f
from auditor.model.nodes import spelling

Change = tuple[Piece | None, Piece | None]


def changed_pieces(before: Sequence[Piece], after: Sequence[Piece]) -> list[Change]:
    """Each piece that differs, with its namesake on the other side. One that only moved is no change."""
    kept = Counter(piece.shape.digest for piece in before) & Counter(piece.shape.digest for piece in after)
    old, new = ([piece for piece in pieces if piece.shape.digest not in kept] for pieces in (before, after))
    changes: list[Change] = []
    for piece in sorted(old, key=lambda piece: piece.at):
        namesakes = (each for each in new if each.title == piece.title and type(each.node) is type(piece.node))
        partner = min(namesakes, key=lambda each: (each.at.path != piece.at.path, each.at), default=None)
        changes.append((piece, partner))
        new = [each for each in new if each is not partner]
    return [*changes, *((None, piece) for piece in sorted(new, key=lambda piece: piece.at))]


def only_adds(old: Piece, new: Piece, rows: Set[f.Node]) -> bool:
    """Whether the new code is the old with more rows, subtests or shared data, or as its new place needs it."""
    is_data = isinstance(new.node, f.Assign)
    return _Growth(rows, old.at.path != new.at.path, is_data).holds(old.node, new.node)


class _Growth:
    def __init__(self, rows: Set[f.Node], has_moved: bool, is_data: bool) -> None:
        self._rows = rows
        self._has_moved = has_moved
        self._is_data = is_data

    def holds(self, old: object, new: object, parent: f.Node | None = None) -> bool:
        if isinstance(old, list | tuple) and isinstance(new, list | tuple):
            return self._keeps(old, new, parent)
        if not isinstance(old, f.Node) or not isinstance(new, f.Node) or type(old) is not type(new):
            return old == new
        if isinstance(old, f.Const) and isinstance(new, f.Const) and self._has_moved and isinstance(old.value, str):
            return without_way_up(old.value) == without_way_up(str(new.value))
        if isinstance(old, f.Call) and isinstance(new, f.Call) and _is_subtest(old) and _is_subtest(new):
            return self.holds([old.callee, *old.args[1:]], [new.callee, *new.args[1:]])
        if isinstance(old, f.Text) and isinstance(new, f.Text) and not self._rows.isdisjoint(new.parts):
            return self._keeps(_cells(old), _cells(new), new)
        return all(self.holds(*parts, new) for parts in zip(parts_of(old), parts_of(new), strict=True))

    def _keeps(self, old: Sequence[object], new: Sequence[object], parent: f.Node | None) -> bool:
        """Whether the old items are all there, in order, and the others are mere additions."""
        if isinstance(parent, f.Items | f.Record) and any(map(self._is_row, new)):
            return not Counter(map(digest, old)) - Counter(map(digest, new))
        at = 0
        for item in new:
            if at < len(old) and self.holds(old[at], item):
                at += 1
            elif not self._is_addition(item, parent):
                return False
        return at == len(old)

    def _is_addition(self, item: object, parent: f.Node | None) -> bool:
        if isinstance(parent, f.Record):
            return self._is_data
        return self._is_row(item) or _is_subtest(item)

    def _is_row(self, item: object) -> bool:
        """A record's field is a key and a value."""
        node = item[-1] if isinstance(item, tuple) else item
        return isinstance(node, f.Node) and node in self._rows


def _cells(table: f.Text) -> list[f.Node]:
    """Without the bars and spaces between them, which are formatting."""
    return [part for part in table.parts if not isinstance(part, f.Const) or str(part.value).strip(" \t\r\n|")]


def _is_subtest(item: object) -> bool:
    if isinstance(item, f.Op) and item.operator == "await":
        return _is_subtest(item.operands[0])
    if isinstance(item, f.With):
        return any(
            isinstance(each, f.Call) and is_named("subtest-block", spelling(each.callee)) for each, _ in item.items
        )
    if not isinstance(item, f.Call) or len(item.args) < 2 or not isinstance(item.args[-1], f.Function):
        return False
    return is_named("subtest", spelling(item.callee)) and isinstance(item.args[0], f.Const | f.Text)
