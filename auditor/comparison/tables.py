"""Which of the rows that a test is run with a commit took away."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set

from auditor.comparison.names import is_named
from auditor.comparison.pairing import likeness
from auditor.comparison.shapes import digest, literals
from auditor.model import facts as f
from auditor.model.linked import LinkedTest
from auditor.model.timeline import Checked, Row, Table, outward

_SAME_ROW = 0.3
_DEFAULTS = {"False", "None", "0", "''"}


def tables_of(test: LinkedTest) -> list[Table]:
    """Without the loops that only arrange things: those that neither declare the test nor check."""
    checks = test.timeline.did(Checked)
    checking = {test.extent}
    for check in checks:
        is_firm = not check.weak and not check.is_guard
        calls = (hop.call for hop in outward(check.chain) if hop.call)
        checking.update([check.at, *calls] if is_firm else filter(test.extent.holds, calls))
    own = [check.at for check in checks if check.raises is None]
    return [
        table
        for table in test.timeline.tables
        if not table.is_loop or any(map(table.at.holds, checking)) or any(at.holds(table.at) for at in own)
    ]


def constants(row: Row) -> Counter[str]:
    return Counter(row.constants) | Counter(literals(*row.nodes))


def expects_otherwise(old: Row, new: Row, expected: Set[str], still: Set[str], read: Set[str]) -> bool:
    """Whether an expected value of a row is replaced, or left out although the test still has its field `read`.

    `expected` and `still` are the values that the test's checks expect before and after.
    """
    was, now = constants(old), constants(new)
    gone = (was - now).keys()
    fields = (field for node in f.walk(*old.nodes) if isinstance(node, f.Record) for field in node.fields)
    named = [(str(key.value), gone & literals(value)) for key, value in fields if isinstance(key, f.Const)]
    wanted = [(name, values) for name, values in named if values and is_named("expected-field", name)]
    if now - was:
        # A row that comes to name its fields may leave out those that are zero.
        return bool(wanted or (gone if (now - was).keys() & still else gone - _DEFAULTS) & expected)
    return any(name in read and values - _DEFAULTS for name, values in wanted)


def lost_rows(before: Sequence[Row], after: Sequence[Row]) -> Iterator[tuple[Row, Row | None]]:
    """Each row that is gone or has lost a constant, with what it became. A new column loses nothing."""
    old, new = ({row: constants(row) for row in rows} for rows in (_without(before, after), _without(after, before)))
    partners: dict[Row, Row] = {}
    heads = [Counter(map(_head, rows)) for rows in (before, after)]
    sole = {row: head for row in (*old, *new) if heads[0][head := _head(row)] == heads[1][head] == 1}

    def closeness(first: Row, second: Row) -> float:
        return likeness(old[first], new[second]) + (first in sole and sole[first] == sole.get(second))

    scored = [(closeness(first, second), first, second) for first in old for second in new]
    for score, first, second in sorted(scored, key=lambda each: -each[0]):
        if first not in partners and second in new and (score >= _SAME_ROW or old[first] <= new[second]):
            partners[first] = second
            del new[second]
    gone = [row for row in old if row not in partners]
    for row in old:
        if row in partners and not old[row] <= constants(partners[row]):
            yield row, partners[row]
        elif row not in partners and not any(other.at != row.at and other.at.holds(row.at) for other in gone):
            yield row, None


def _head(row: Row) -> int:
    """Its first cell, which as a rule is its title or its input."""
    first = row.nodes[0] if len(row.nodes) == 1 else None
    if isinstance(first, f.Record):
        return digest(first.fields[:1])
    return digest(first.items[:1] if isinstance(first, f.Items) else row.nodes[:1])


def sets_apart(condition: f.Node, before: Sequence[Row], after: Sequence[Row]) -> bool:
    """Whether it reads a new column, in which the old rows are all alike and some new row differs from them."""
    read = {node.name for node in f.walk(condition) if isinstance(node, f.Attr)}
    heads = {*map(_head, before)}

    def cells(rows: Iterable[Row]) -> set[int]:
        records = (node for row in rows for node in row.nodes if isinstance(node, f.Record))
        return {digest([value for key, value in each.fields if getattr(key, "value", "") in read]) for each in records}

    kept, added = (cells(row for row in after if (_head(row) in heads) == is_old) for is_old in (True, False))
    return cells(before) == {digest([])} and len(kept) == 1 and bool(added - kept)


def in_place_of(row: Row, before: Sequence[Row], after: Sequence[Row]) -> Row | None:
    """The new row that stands where one stood, if there are as many as before."""
    other = after[before.index(row)] if len(before) == len(after) else None
    return next(_without([other], before), None) if other else None


def is_same(first: Row, second: Row) -> bool:
    return first.constants == second.constants and digest(first.nodes) == digest(second.nodes)


def _without(rows: Sequence[Row], others: Sequence[Row]) -> Iterator[Row]:
    """A row that was there twice is still there."""
    known = {(digest(row.nodes), row.constants) for row in others}
    return (row for row in rows if (digest(row.nodes), row.constants) not in known)
