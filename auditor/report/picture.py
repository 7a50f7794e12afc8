"""One entrypoint as a drawing: test files on the left, the scope as a walled area, and the entrypoint as its gate.

Tests are gathered by file and only the busiest files and symbols are drawn, so the size is bounded.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from math import log2
from typing import NamedTuple
from unicodedata import east_asian_width

from auditor.output.words import counted, printable
from auditor.report.markup import Html, tag
from auditor.report.traffic import Traffic

_MOST_BOXES = 6
_WIDTH, _WALL = 1040, 610
_ROW, _BOX, _HEADING = 32, 26, 28
_CHARACTER = 7.3  # The advance of a 12px monospaced font.
_FILES, _GATE, _SYMBOLS = (1, 370), (500, 220), (660, 366)  # Left edge and width.


class _Box(NamedTuple):
    label: str
    tests: int
    middle: int


def picture(traffic: Traffic) -> Html:
    entry, through, bypassing = traffic
    entering = _column(([test.place.path] for test in through), "file", _HEADING)
    upper = max(len(set(entering.values())), 2) * _ROW
    gate = _HEADING + upper // 2
    top = upper + 2 * _HEADING + 6
    files = _column(([test.place.path] for test in bypassing), "file", top)
    symbols = _column((test.touches for test in bypassing), "symbol", top)
    height = max((box.middle for box in (*files.values(), *symbols.values())), default=top - _HEADING - 12) + 26
    round_it = Counter(
        (files[test.place.path].middle, middle)
        for test in bypassing
        for middle in sorted({symbols[symbol].middle for symbol in test.touches})
    )
    scope = "behind it: " + ", ".join(target.path for target in entry.scope)
    summary = f"{entry.name}: {counted(len(through), 'test')} through, {len(bypassing)} bypassing"
    return tag(
        "svg",
        tag("rect", x=_WALL, y=1, width=_WIDTH - _WALL - 1, height=height - 2, rx=10, class_="scope"),
        _text(scope, _WALL + 14, 18, _WIDTH - _WALL - 28, "caption"),
        _text(f"{counted(len(through), 'test')} through", 1, 16, _FILES[1], "heading through"),
        (_arrow(box.middle, _GATE[0], gate, box.tests, "through") for box in dict.fromkeys(entering.values())),
        (_arrow(start, _SYMBOLS[0], end, tests, "bypass") for (start, end), tests in round_it.items()),
        _boxes(entering, _FILES, "through"),
        tag("rect", x=_GATE[0], y=gate - 24, width=_GATE[1], height=48, rx=8, class_="gate"),
        _text(entry.name, _GATE[0] + 12, gate - 9, _GATE[1] - 24, "gate-name"),
        _text(entry.handlers[0].symbol or entry.handlers[0].path, _GATE[0] + 12, gate + 10, _GATE[1] - 24, "gate-text"),
        [
            _text(f"{counted(len(bypassing), 'test')} bypassing", 1, top - 12, _FILES[1], "heading bypass"),
            _text("called directly", _SYMBOLS[0], top - 12, _SYMBOLS[1], "heading bypass"),
            _boxes(files, _FILES, "bypass"),
            _boxes(symbols, _SYMBOLS, "bypass"),
        ]
        if bypassing
        else None,
        viewBox=f"0 0 {_WIDTH} {height}",
        role="img",
        aria_label=summary,
    )


def _column(tests: Iterable[Iterable[str]], noun: str, top: int) -> dict[str, _Box]:
    """The box of each name that the tests have. The rarest names share the last box."""
    named = [set(names) for names in tests]
    counts = Counter(name for names in named for name in names)
    ranked = sorted(counts, key=lambda name: (-counts[name], name))
    own = ranked if len(ranked) <= _MOST_BOXES else ranked[: _MOST_BOXES - 1]
    boxes = {name: _Box(name, counts[name], top + index * _ROW + _ROW // 2) for index, name in enumerate(own)}
    rest = ranked[len(own) :]
    others = sum(not names <= boxes.keys() for names in named)
    shared = _Box(counted(len(rest), f"more {noun}"), others, top + len(own) * _ROW + _ROW // 2)
    return boxes | dict.fromkeys(rest, shared)


def _boxes(column: dict[str, _Box], span: tuple[int, int], kind: str) -> Iterator[Html]:
    left, width = span
    for box in dict.fromkeys(column.values()):
        yield tag("rect", x=left, y=box.middle - _BOX // 2, width=width, height=_BOX, rx=5, class_=f"box {kind}")
        yield _text(box.label, left + 9, box.middle, width - 58, "label")
        yield tag("text", box.tests, x=left + width - 9, y=box.middle, class_=f"count {kind}")


def _arrow(start: int, right: int, end: int, tests: int, kind: str) -> Html:
    left, neck = sum(_FILES), right - 9
    bend = (left + neck) // 2
    thickness = round(min(1.25 + log2(tests) / 2, 6), 1)
    line = tag("path", d=f"M{left} {start}C{bend} {start} {bend} {end} {neck} {end}", stroke_width=thickness)
    return tag("g", line, tag("polygon", points=f"{neck},{end - 5} {right},{end} {neck},{end + 5}"), class_=kind)


def _text(text: str, left: int, middle: int, width: int, kind: str) -> Html:
    """Text that is too long loses its front, since a path's end says the most. Its tooltip is whole."""
    shown, room = printable(text), width / _CHARACTER
    for index in reversed(range(len(shown))):
        room -= 2 if east_asian_width(shown[index]) in "WF" else 1
        if room < 0:
            return tag("text", tag("title", text), "\u2026" + shown[index + 2 :], x=left, y=middle, class_=kind)
    return tag("text", shown, x=left, y=middle, class_=kind)
