"""Wording that the formats share, and the guard that keeps audited text from acting on a terminal."""

from auditor.model.findings import Finding, Place
from auditor.model.report import Report, Summary


def printable(text: str) -> str:
    """One line in which control, direction and other invisible characters are spelled out as escapes."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def where(place: Place) -> str:
    return f"{place.path}:{place.line}:{place.column}"


def end_of(place: Place) -> tuple[int, int]:
    """The line and column at which a place ends. One that was given no end ends where it starts."""
    return max((place.end_line, place.end_column), (place.line, place.column))


def details(finding: Finding) -> list[str]:
    """The related places and the help, a line each, for formats that have only a body of text."""
    lines = [f"{related.place.path}:{related.place.line}: {related.message}" for related in finding.related]
    if finding.help:
        lines.append(f"help: {finding.help}")
    return [printable(line) for line in lines]


def examined(summary: Summary) -> str:
    verdicts = f"{summary.through} through, {summary.bypass} bypass, {summary.unverified} unverified"
    return f"examined {counted(summary.tests, 'integration test')} in {counted(summary.files, 'file')}: {verdicts}"


def found(summary: Summary) -> str:
    shown = _tally(blocking=summary.blocking, uncertain=summary.uncertain, advisory=summary.advisory)
    hidden = _tally(suppressed=summary.suppressed, baselined=summary.baselined)
    total = summary.blocking + summary.uncertain + summary.advisory
    return (f"{counted(total, 'finding')}: {shown}" if total else "no findings") + (f" ({hidden})" if hidden else "")


def closing_lines(report: Report, extent: str = "") -> list[str]:
    """What could not be examined, what was, and what came of it. `extent` words the second otherwise."""
    notes = [f"note: {printable(note)}" for note in report.notes]
    return [*notes, extent or examined(report.summary), found(report.summary)]


def _tally(**counts: int) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items() if count)
