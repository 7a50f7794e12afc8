"""Reading from a timeline how its test reaches the product."""

from __future__ import annotations

from auditor.index.boundaries import Boundaries
from auditor.languages.base import HOLE
from auditor.model.linked import Passage
from auditor.model.symbols import INERT, Symbol, replaces
from auditor.model.timeline import Called, Entered, Mocked, Requested, Spawned, Step, Timeline

_RUNS_ITS_ARGUMENT = ("-c", "-m", "-e")


def of(timeline: Timeline, path: str, boundaries: Boundaries) -> Passage:
    """`path` is the test's file."""
    mocks = [mock for mock in timeline.reached(Mocked) if not mock.doubt and not mock.handed_over]
    mocked = [symbol for mock in mocks for symbol in mock.symbols]
    entries, is_exempt = _entries(timeline, mocked), boundaries.is_trusted(path)
    scoped = [
        call
        for call in timeline.did(Called)
        if call.symbol.kind not in INERT
        and not call.derived
        and boundaries.covering(call.symbol.path)
        and not _is_replaced(call.symbol, mocked)
        and (is_exempt or not boundaries.is_trusted(call.at.path))
    ]
    bypassing = [call for call in scoped if _is_bypass(call.symbol, entries, boundaries)]
    bypassing.sort(key=lambda call: boundaries.is_allowed(call.symbol))
    return Passage(entries, scoped, bypassing, _way_out(timeline), is_exempt)


def _is_replaced(symbol: Symbol, mocked: list[Symbol]) -> bool:
    return any(replaces(replaced, symbol) for replaced in mocked)


def _entries(timeline: Timeline, mocked: list[Symbol]) -> dict[str, Step]:
    found: dict[str, Step] = {}
    for entered in timeline.did(Entered):
        handler = entered.tag.symbol
        if handler is None or not _is_replaced(handler, mocked):
            found.setdefault(entered.tag.name, entered)
    for build in timeline.reached(Spawned):
        for name in build.builds:
            for start in timeline.did(Spawned):
                if not start.builds and _runs_output(start, build):
                    found.setdefault(name, start)
    return found


def _runs_output(start: Spawned, build: Spawned) -> bool:
    """Whether a command runs the file that an earlier command built."""
    program = start.words[0] if start.words else HOLE
    if program in build.words[2:] or not program.strip(HOLE + "/"):
        return True
    return HOLE in program and any(HOLE in word for word in build.words)


def _is_bypass(symbol: Symbol, entries: dict[str, Step], boundaries: Boundaries) -> bool:
    if any(entry.name in entries for entry in boundaries.covering(symbol.path)):
        return False
    is_excused = boundaries.is_allowed(symbol) or boundaries.entry_tags(symbol)
    return not (entries and is_excused)


def _way_out(timeline: Timeline) -> Step | None:
    for request in timeline.did(Requested):
        if request.over_network:
            return request
    for start in timeline.did(Spawned):
        if not start.is_entry and (start.is_go_between or _is_computed(start)):
            return start
    return None


def _is_computed(start: Spawned) -> bool:
    """Whether nothing is known of which program is started."""
    if not start.words:
        return True
    return start.words[0].startswith(HOLE) and not any(flag in _RUNS_ITS_ARGUMENT for flag in start.words[1:2])
