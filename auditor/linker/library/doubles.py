"""Stand-ins that are known by their names, and that count as mocks once the product is handed one."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING

from auditor.linker.events import Mocked
from auditor.linker.values import ClassValue, Closure, Obj, Opaque, Value
from auditor.model.nodes import spelling
from auditor.model.symbols import MOCK, NO_TAGS, At, Tag, Tags, without

if TYPE_CHECKING:
    from auditor.linker.machine import Machine

DOUBLE_WORD = re.compile("Mock|Fake|Stub")
_DOUBLE = re.compile(
    r"_*(?:[Nn]ew|[Cc]reate|[Mm]ake)?(?:(?:Mock|Fake|Stub)(?:ed)?([A-Z]\w*)|([A-Z]\w*)(?:Mock|Fake|Stub))"
)


@cache
def doubled_name(name: str) -> str:
    """`Ledger` for `MockLedger`, `NewFakeLedger` or `LedgerMock`."""
    found = _DOUBLE.fullmatch(name)
    return (found[1] or found[2]) if found else ""


@cache
def _doubled_part(dotted: str) -> str:
    return next(filter(None, map(doubled_name, dotted.split("."))), "")


def double_tags(name: str, maker: Value, at: At) -> Tags:
    """The tags of what a function or class builds, if its name says that it is a double."""
    stands_for = doubled_name(name)
    if not stands_for and type(maker) is Closure and maker.cls and maker.node.static:
        stands_for = doubled_name(maker.cls.name)
    if not stands_for and maker.symbol is not None:
        stands_for = _doubled_part(maker.symbol.name)
    if not stands_for and type(maker) is Opaque and DOUBLE_WORD.search(maker.name):
        stands_for = _doubled_part(".".join(maker.name.split(".")[-2:]))
    if not stands_for and type(maker) is ClassValue:
        stands_for = doubled_name(maker.name[:1].upper() + maker.name[1:])  # An unexported type: `fakeLedger`.
        kinds = maker.scope.unit.idioms.kinds
        if not stands_for and any(type(base) is Opaque and "double-base" in kinds(base.name) for base in maker.lineage):
            stands_for = maker.name
    if not stands_for:
        return NO_TAGS
    # `FakeDatabase` stands for what it implements, too.
    names = [stands_for, *map(spelling, maker.node.implements if type(maker) is ClassValue else ())]
    return MOCK | {Tag("double", name, None, at) for name in names if name}


def of_literal(m: Machine, name: str, kind: Value, at: At) -> Tags:
    """In `NewMockLedger`, the literal is only a mock: what refers back to it must not pass for a second double."""
    tags, maker = double_tags(name, kind, at), m.run.frame.function.name if m.run.frame else None
    is_own = maker is not None and any(tag.kind == "double" and tag.name == doubled_name(maker.id) for tag in tags)
    return MOCK if is_own else tags


def built_by(name: str, helper: Closure, result: Value, at: At) -> Value:
    """A double's own constructor is not where a test builds it: the call of that constructor is."""
    doubled = double_tags(name, helper, at)
    is_own = isinstance(result, Obj) and result.cls is not None and result.cls.scope.unit is helper.scope.unit
    if is_own and (doubled or helper.scope.unit.path != at.path):
        doubled |= frozenset(tag._replace(at=at) for tag in result.tags if tag.kind == "double")
    if not doubled:
        return result
    twin = result.twin()
    twin.tags = without(result.tags, "double") | doubled
    return twin


def handed_over(m: Machine, tags: Tags, at: At) -> None:
    for tag in sorted([tag for tag in tags if tag.kind == "double" and tag.at], key=repr):
        m.emit(Mocked(tag.at or at, (tag.symbol,) if tag.symbol else (), tag.name, handed_over=at))
