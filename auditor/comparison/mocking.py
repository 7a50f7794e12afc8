"""The mocks that a test can gain without testing less of the product."""

from __future__ import annotations

from posixpath import dirname

from auditor.comparison.mildness import (
    FILLS_NULL,
    FIXES_TIME,
    MOCKS_LIBRARY,
    MOCKS_NEW,
    NAMED_ONLY,
    SETS_DOUBLE,
    SHARES_MOCK,
    SWAPS_MOCK,
    USUAL_MOCK,
)
from auditor.comparison.names import is_named
from auditor.comparison.shapes import digest
from auditor.comparison.sides import Side
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import replaces
from auditor.model.timeline import Called, Mocked
from auditor.project.idioms import last_name


class Mocking:
    def __init__(self, old: Side, new: Side) -> None:
        self._old = old
        self._new = new

    def of(self, mock: Mocked, replaces_another: bool) -> str:
        """An integration test has to run new product code too."""
        is_unit = not self._old.linked.reason
        names = [last_name(each.name) for each in mock.symbols[:1]] or mock.name.split(".")
        if self._stands_for_null(mock):
            return FILLS_NULL
        if self._is_plain_record(mock):
            return NAMED_ONLY
        if mock.symbols and all("." in each.name and is_named("double-class", each.root) for each in mock.symbols):
            return SETS_DOUBLE
        if not mock.symbols and is_named("clock-double", last_name(mock.name)):
            return FIXES_TIME
        if self._follows_library(mock):
            return SWAPS_MOCK
        if (is_unit or not mock.is_code) and any(self._new.alone_spells(name, self._old) for name in names):
            return MOCKS_NEW
        called = (step.symbol for step in self._old.linked.timeline.did(Called))
        if any(replaces(mocked, symbol) for symbol in called for mocked in mock.symbols):
            return ""
        if (is_unit or not mock.symbols) and self._is_usual(mock):
            return USUAL_MOCK
        if not is_unit:
            return ""
        if not mock.symbols:
            return MOCKS_LIBRARY
        return SWAPS_MOCK if replaces_another else SHARES_MOCK if self._is_for_others(mock) else ""

    def _is_plain_record(self, mock: Mocked) -> bool:
        """Whether it is a record, or comes from a helper that makes one, with no function in it and no method."""
        side = self._new
        if mock.symbols or not mock.name or not mock.handed_over:
            return False
        made = side.snapshot.chain(mock.at)[-1:]
        helpers = {piece.name: piece.node for piece in side.reach if isinstance(piece.node, f.Function)}
        if any(isinstance(each, f.Call) and spelling(each.callee) not in helpers for each in made):
            return False
        nodes = list(f.walk(*made))
        unread = dict(helpers)
        for node in nodes:
            if isinstance(node, f.Call) and (helper := unread.pop(spelling(node.callee), None)):
                nodes += f.walk(*helper.body)
        called = {spelling(node.callee) for node in nodes if isinstance(node, f.Call)} - helpers.keys()
        held = {spelling(value) for node in nodes if isinstance(node, f.Record) for _, value in node.fields}
        if not held.isdisjoint(helpers) or any(is_named("double-maker", name) for name in (*called, *held)):
            return False
        near = (path for path in side.snapshot.project.code if dirname(path) == dirname(mock.at.path))
        pieces = (piece for path in filter(side.snapshot.is_test_side, near) for piece in side.snapshot.pieces(path))
        owners = {piece.owner for piece in (*pieces, *side.reach) if isinstance(piece.node, f.Function)}
        acts = (isinstance(n, f.Function) or (isinstance(n, f.Name) and n.id in owners) for n in nodes)
        is_made = any(isinstance(n, f.Record) or (isinstance(n, f.Assign) and n.value is None) for n in nodes)
        return is_made and not any(acts)

    def _follows_library(self, mock: Mocked) -> bool:
        """Whether it takes the place of a mock of another name in the same module of a library."""
        dropped = (each for name, each in self._old.mocks.items() if name not in self._new.mocks)
        return bool(module := _library_module(mock)) and any(_library_module(each) == module for each in dropped)

    def _stands_for_null(self, mock: Mocked) -> bool:
        """Whether a call is as it was, but for arguments that were null."""
        calls = self._new.snapshot.chain(mock.handed_over)[-1:] if mock.handed_over else []
        earlier = [node for node in f.walk(self._old.test.own.node) if isinstance(node, f.Call)]
        return any(_fills_nulls(old, new) for new in calls if isinstance(new, f.Call) for old in earlier)

    def _is_usual(self, mock: Mocked) -> bool:
        """Whether the test stays as it is, and its file already mocked the same or a name beside it in a library."""
        old, new = self._old, self._new
        if old.test.own.shape.digest != new.test.own.shape.digest or mock.at.path != new.test.own.at.path:
            return False
        if _library_module(mock) and _library_module(mock) in map(_library_module, old.mocks.values()):
            return True
        neighbours = (Side(old.snapshot, test, ()) for test in old.snapshot.tests(old.test.own.at.path))
        known = ((each.symbols, each.name) for side in neighbours for each in side.mocks.values())
        return any(each == (mock.symbols, mock.name) for each in known)

    def _is_for_others(self, mock: Mocked) -> bool:
        """Whether it is set up for a whole file that gains tests, and this test stays as it is."""
        old, new = self._old, self._new
        had, has = (len(side.snapshot.tests(side.test.own.at.path)) for side in (old, new))
        is_same = old.test.own.shape.digest == new.test.own.shape.digest
        return has > had and is_same and mock.at.path == new.test.own.at.path


def _library_module(mock: Mocked) -> str:
    return "" if mock.symbols else mock.name.rpartition(".")[0]


def _fills_nulls(old: f.Call, new: f.Call) -> bool:
    if digest([old.callee, old.keywords]) != digest([new.callee, new.keywords]) or len(old.args) != len(new.args):
        return False
    replaced = [was for was, now in zip(old.args, new.args, strict=True) if digest(was) != digest(now)]
    return bool(replaced) and all(isinstance(each, f.Const) and each.value is None for each in replaced)
