"""The convention by which a double's name says what it stands in for."""

from __future__ import annotations

import re
from functools import cache

DOUBLE_WORD = re.compile("Mock|Fake|Stub")
_DOUBLE = re.compile(
    r"_*(?:[Nn]ew|[Cc]reate|[Mm]ake)?(?:(?:Mock|Fake|Stub)(?:ed)?([A-Z]\w*)|([A-Z]\w*)(?:Mock|Fake|Stub))"
)


@cache
def doubled_name(name: str) -> str:
    """`Ledger` for `MockLedger`, `NewFakeLedger` or `LedgerMock`; empty for any other name."""
    found = _DOUBLE.fullmatch(name)
    return (found[1] or found[2]) if found else ""


@cache
def doubled_part(dotted: str) -> str:
    """The same for the first part of a dotted name that is a double's."""
    return next(filter(None, map(doubled_name, dotted.split("."))), "")
