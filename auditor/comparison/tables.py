"""Which of the rows that a test is run with a commit took away."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from auditor.comparison.names import is_named
from auditor.comparison.pairing import likeness
from auditor.comparison.shapes import digest, literals
from auditor.model import facts as f
from auditor.model.linked import LinkedTest
from auditor.model.timeline import Checked, Row, Table, outward

_SAME_ROW = 0.3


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


def wanted(row: Row) -> set[str]:
    """The constants in the fields of a row that are named as expected."""
    fields = (field for node in f.walk(*row.nodes) if isinstance(node, f.Record) for field in node.fields)
    named = (each for key, each in fields if isinstance(key, f.Const) and is_named("expected-field", str(key.value)))
    return set(literals(*named))


def lost_rows(before: Sequence[Row], after: Sequence[Row]) -> Iterator[tuple[Row, Row | None]]:
    """Each row that is gone or has lost a constant, with what it became. A new column loses nothing."""
    old, new = ({row: constants(row) for row in rows} for rows in (_without(before, after), _without(after, before)))
    partners: dict[Row, Row] = {}
    scored = ((likeness(old[first], new[second]), first, second) for first in old for second in new)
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


def _without(rows: Sequence[Row], others: Sequence[Row]) -> Iterator[Row]:
    spare = Counter((digest(row.nodes), row.constants) for row in others)
    for row in rows:
        key = digest(row.nodes), row.constants
        spare[key] -= 1
        if spare[key] < 0:
            yield row
