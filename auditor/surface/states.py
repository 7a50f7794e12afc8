"""The state in which the tests leave each operation."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from auditor.languages.base import HOLE
from auditor.model.findings import Place
from auditor.model.report import OperationReport, Surface, TestReport, Unmatched
from auditor.model.surface import ANY_METHOD, Drive, Operation, OperationState, Table
from auditor.surface import commands
from auditor.surface.routes import Match, path_of, route_name, routers_of

Tests = dict[str, TestReport]


@dataclass(slots=True)
class _Traffic:
    tests: Tests = field(default_factory=dict)
    codes: set[int] = field(default_factory=set)
    is_checked: bool = False
    is_possible: bool = False

    @property
    def state(self) -> OperationState:
        if self.tests:
            return "tested" if self.is_checked else "touched"
        return "unknown" if self.is_possible else "untested"


def surface_of(table: Table, tests: Iterable[tuple[TestReport, Sequence[Drive]]]) -> Surface:
    """`tests` are the integration tests that run, in order, each with what it sends."""
    by_entrypoint: dict[str, list[Operation]] = {}
    for operation in table.operations:
        by_entrypoint.setdefault(operation.entrypoint, []).append(operation)
    routers = routers_of(table)
    traffic = {_key(each): _Traffic() for each in table.operations}
    unmatched: dict[tuple[str, str, str, Place], Tests] = {}
    for test, drives in tests:
        for drive in drives:
            names = [
                name
                for name in drive.entrypoints
                if name in by_entrypoint and by_entrypoint[name][0].kind == drive.kind
            ]
            if drive.kind == "command":
                for name in names:
                    if drive.holder is None:
                        match = commands.match(by_entrypoint[name], drive.texts)
                    else:
                        match = commands.match_below(by_entrypoint[name], drive.holder, drive.texts)
                    _record(traffic, match, test, drive)
                continue
            for method, url in [(method, url) for method in drive.methods or [""] for url in drive.texts]:
                matches = [routers[name].match(method, url, drive.over_network, drive.follows) for name in names]
                for match in matches:
                    _record(traffic, match, test, drive)
                if names and all(match == Match() for match in matches) and _is_stray(table, drive, url):
                    unmatched.setdefault((names[0], method or ANY_METHOD, path_of(url), drive.place), {})[test.id] = (
                        test
                    )
    position = {name: index for index, name in enumerate(by_entrypoint)}
    operations = sorted(table.operations, key=lambda each: (position[each.entrypoint], each.name, each.method))
    strays = [
        Unmatched(name, method, path.replace(HOLE, "…"), place, tuple(senders.values()))
        for (name, method, path, place), senders in unmatched.items()
    ]
    return Surface(
        tuple(_report(each, traffic[_key(each)]) for each in operations),
        tuple(sorted(strays, key=lambda each: (each.place, each.url, each.method))),
        tuple(dict.fromkeys(gap.note for gap in table.gaps)),
    )


def _key(operation: Operation) -> tuple[str, str, str]:
    return operation.entrypoint, operation.method, operation.name


def _record(traffic: dict[tuple[str, str, str], _Traffic], match: Match, test: TestReport, drive: Drive) -> None:
    for operation in match.possible if drive.is_proven else (*match.certain, *match.possible):
        traffic[_key(operation)].is_possible = True
    if not drive.is_proven:
        return
    for operation in match.certain:
        seen = traffic[_key(operation)]
        seen.tests[test.id] = test
        seen.is_checked |= drive.is_checked
        seen.codes.update(drive.codes)


def _is_stray(table: Table, drive: Drive, url: str) -> bool:
    """A URL that the framework gave by name, or that lies where registration was not read, may well be a route."""
    if not (drive.is_proven and drive.expects_success) or route_name(url) is not None:
        return False
    unread = (gap.prefix for gap in table.gaps if gap.entrypoint in drive.entrypoints and gap.prefix.strip("/"))
    return not path_of(url).startswith(tuple(unread))


def _report(operation: Operation, seen: _Traffic) -> OperationReport:
    return OperationReport(
        operation, seen.state, tuple(sorted(seen.codes)), tuple(seen.tests.values()), seen.is_possible
    )
