"""The findings, each with the lines that it stands on and those that explain it."""

from __future__ import annotations

from collections.abc import Iterator

from auditor.model.findings import RANK, Finding, Place
from auditor.model.report import Report
from auditor.output.lines import Lines
from auditor.output.words import counted, end_of
from auditor.report.markup import Content, Html, badge, filtered, item, location, prose, remark, tag

_CONTEXT_LINES = 1
_RELATED_SHOWN = 8
_MARGIN, _MARKED = 100, 200  # The most characters shown on each side of a place, and of it.


def findings_list(report: Report) -> Html:
    """Open findings come first, the gravest on top. Suppressed and baselined ones follow, marked as such."""
    groups = {"open": report.findings, "baselined": report.baselined, "suppressed": report.suppressed}
    every = [
        (status, finding)
        for status, group in groups.items()
        for finding in sorted(group, key=lambda finding: -RANK[finding.severity])
    ]
    if not every:
        return remark("No findings.")
    lines = Lines(report.text_of)
    return filtered(
        "findings",
        tag("div", (_finding(finding, status, lines) for status, finding in every)),
        severity=sorted({finding.severity for _, finding in every}, key=lambda severity: -RANK[severity]),
        rule=sorted({finding.rule for _, finding in every}),
        status=[status for status, group in groups.items() if group],
    )


def _finding(finding: Finding, status: str, lines: Lines) -> Html:
    related = list(dict.fromkeys(finding.related))
    unshown = len(related) - _RELATED_SHOWN
    labels = badge(finding.severity), None if status == "open" else badge(status), tag("code", finding.rule)
    return tag(
        "article",
        tag("p", labels, location(finding.place), class_="labels"),
        tag("h3", prose(finding.message)),
        _excerpt(finding.place, lines, _CONTEXT_LINES),
        (
            [tag("p", location(place), " ", prose(message), class_="related"), _excerpt(place, lines, 0)]
            for place, message in related[:_RELATED_SHOWN]
        ),
        remark(f"and {counted(unshown, 'more related place')}") if unshown > 0 else None,
        tag("p", tag("b", "help: "), prose(finding.help)) if finding.help else None,
        class_=f"card finding {finding.severity if status == 'open' else status}",
        data_item=item(severity=[finding.severity], rule=[finding.rule], status=[status]),
    )


def _excerpt(place: Place, lines: Lines, context: int) -> Html | None:
    shown = [
        tag("span", _marked(text, place) if number == place.line else _cut(text, 2 * _MARGIN), data_line=number)
        for number in range(place.line - context, place.line + context + 1)
        if (text := lines.at(place.path, number)).strip()
    ]
    return tag("pre", shown) if shown else None


def _marked(text: str, place: Place) -> Iterator[Content]:
    start = place.column - 1
    end_line, end_column = end_of(place)
    end = end_column - 1 if end_line == place.line and end_column > place.column else len(text)
    yield ("\u2026" if start > _MARGIN else "") + _cut(text[max(start - _MARGIN, 0) : start], _MARGIN)
    yield tag("mark", _cut(text[start:end], _MARKED))
    yield _cut(text[end:], _MARGIN)


def _cut(text: str, length: int) -> str:
    return text[:length].replace("\t", "    ") + ("\u2026" if len(text) > length else "")
