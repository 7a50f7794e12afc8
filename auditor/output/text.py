"""The format for people: each finding with its source, the places that explain it, and its remedy."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from auditor.model.findings import Finding, Place
from auditor.model.report import Report
from auditor.output import Telling
from auditor.output.components import component_groups
from auditor.output.lines import Lines
from auditor.output.styled import STYLES, Line, closing, paint, width
from auditor.output.words import counted, end_of, where

_GROUP_FROM = 4
_LISTED_IN_GROUP = 8
_RELATED_SHOWN = 8
_EXCERPT_WIDTH = 120
_FRAME = "bold blue"


class _Label(NamedTuple):
    place: Place
    mark: str
    style: str
    message: str


def render(report: Report, telling: Telling) -> str:
    return paint([*blocks(report), *closing(report, telling.examined)], telling.colour)


def blocks(report: Report) -> list[Line]:
    """The findings, without the closing lines."""
    source = Lines(report.text_of)
    whole, others = component_groups(report)
    groups = [*_groups(others), *whole]
    if whole:
        groups.sort(key=lambda group: group[0].place)
    return [line for group in groups for line in _block(group[0], group[1:], source)]


def _groups(findings: Sequence[Finding]) -> Iterator[Sequence[Finding]]:
    """Findings in their order, except that many with one cause are gathered at the first."""
    alike: dict[tuple[str | None, ...], list[Finding]] = {}
    for finding in findings:
        alike.setdefault(_kind(finding), []).append(finding)
    for finding in findings:
        group = alike[_kind(finding)]
        if len(group) < _GROUP_FROM:
            yield [finding]
        elif finding is group[0]:
            yield group


def _kind(finding: Finding) -> tuple[str | None, ...]:
    return finding.rule, finding.severity, finding.cause, finding.commit


def _block(finding: Finding, others: Sequence[Finding], source: Lines) -> Iterator[Line]:
    style = STYLES[finding.severity]
    related = list(dict.fromkeys(finding.related))
    labels = [_Label(finding.place, "^", style, "")]
    labels += [_Label(place, "-", _FRAME, message) for place, message in related[:_RELATED_SHOWN]]
    margin = " " * (1 + max(len(str(label.place.line)) for label in labels))

    def remark(kind: str, text: str) -> Line:
        return [(f"{margin} = ", _FRAME), (f"{kind}: ", "bold"), (text, "")]

    yield [(f"{finding.severity}[{finding.rule}]", style), (f": {finding.message}", "bold")]
    for path in dict.fromkeys(label.place.path for label in labels):
        here = [label for label in labels if label.place.path == path]
        arrow = "-->" if path == finding.place.path else ":::"
        yield [(f"{margin}{arrow} ", _FRAME), (where(here[0].place), "")]
        shown = [label for label in here if source.at(path, label.place.line).strip()]
        yield from _excerpt(shown, source, margin)
        yield from (remark(where(label.place), label.message) for label in here if label.message and label not in shown)
    if len(related) > _RELATED_SHOWN:
        yield remark("note", f"`--format json` lists {counted(len(related) - _RELATED_SHOWN, 'more related place')}")
    if finding.commit:
        yield remark("commit", finding.commit[:12])
    if finding.help:
        yield remark("help", finding.help)
    if others:
        yield remark("note", f"{len(others)} more like this, in {counted(len({o.place.path for o in others}), 'file')}")
        for other in others[:_LISTED_IN_GROUP]:
            yield [(f"{margin}     at {where(other.place)}", ""), (f"  {other.test or other.subject}", "dim")]
        if len(others) > _LISTED_IN_GROUP:
            yield [(f"{margin}     and {len(others) - _LISTED_IN_GROUP} more, which `--format concise` lists", "")]
    yield []


def _excerpt(labels: Sequence[_Label], source: Lines, margin: str) -> Iterator[Line]:
    """The labelled lines of one file, each with its underlines."""
    if labels:
        yield [(f"{margin} |", _FRAME)]
    last: tuple[int, int] | None = None
    for label in sorted(labels, key=lambda label: label.place.line):
        number = label.place.line
        cut, before, marked, after = _parts(source.at(label.place.path, number), label.place)
        if last is not None and number > last[0] + 1:
            yield [(f"{margin[1:]}...", _FRAME)]
        if last != (number, cut):
            yield [(f"{number:>{len(margin)}} | ", _FRAME), (before + marked + after, "")]
        last = number, cut
        underline = " " * width(before) + label.mark * max(width(marked), 1)
        yield [(f"{margin} | ", _FRAME), (f"{underline} {label.message}".rstrip(), label.style)]


def _parts(text: str, place: Place) -> tuple[int, str, str, str]:
    """How much of a long line is cut from its front, and what is shown before, in and after the place."""
    start = min(max(place.column - 1, 0), len(text))
    end_line, end_column = end_of(place)
    end = end_column - 1
    if end_line > place.line or end <= start:
        start = max(start, len(text) - len(text.lstrip()))
        end = len(text.rstrip())
    cut = start - _EXCERPT_WIDTH // 3 if min(end, len(text)) > _EXCERPT_WIDTH and start > _EXCERPT_WIDTH // 2 else 0
    stop = cut + _EXCERPT_WIDTH
    before = ("..." if cut else "") + text[cut:start]
    after = text[end:stop] + ("..." if len(text) > stop else "")
    before, marked, after = (part.replace("\t", "    ") for part in (before, text[start : min(end, stop)], after))
    return cut, before, marked, after
