"""Markdown for a job summary or a review comment."""

import re

from auditor.model.findings import Finding
from auditor.model.report import Report
from auditor.output import Telling, worst_first
from auditor.output.words import examined, found, printable

# GitHub drops a job summary of more than 1 MiB whole.
MAX_TABLE_BYTES = 900_000
_MARKUP = re.compile(r"[\\`*_\[\]|~$!#@]|:(?=\S)|(?<=www)\.", re.IGNORECASE)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_SAFE_IN_CODE = re.compile(r"[^`|<>\\\[\]]+")


def render(report: Report, telling: Telling) -> str:
    lines = ["## audit", "", f"**{found(report.summary)}**; {telling.examined or examined(report.summary)}"]
    if report.findings:
        lines += ["", "| Severity | Rule | Place | Finding | Help |", "|---|---|---|---|---|"]
    room = MAX_TABLE_BYTES
    for shown, finding in enumerate(worst_first(report.findings)):
        row = _row(finding)
        room -= len(row.encode()) + 1
        if room < 0:
            lines += ["", f"{len(report.findings) - shown} more do not fit here; `audit check` lists them."]
            break
        lines.append(row)
    if report.notes:
        lines += ["", *(f"- note: {prose(note)}" for note in report.notes)]
    return "\n".join(lines) + "\n"


def _row(finding: Finding) -> str:
    place = code(f"{finding.place.path}:{finding.place.line}")
    return f"| {finding.severity} | `{finding.rule}` | {place} | {prose(finding.message)} | {prose(finding.help)} |"


def prose(text: str) -> str:
    """Names in backticks stay code spans. A name with a backtick of its own shifts them, and is still inert."""
    parts = re.split(r"(?<!`)`([^`]+)`(?!`)", text)
    return "".join(code(part) if index % 2 else _plain(part) for index, part in enumerate(parts))


def code(text: str) -> str:
    """Renderers disagree on escapes inside a code span in a table, so awkward text gets no span."""
    return f"`{text}`" if text.isprintable() and _SAFE_IN_CODE.fullmatch(text) else _plain(text)


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text)).translate(_ENTITIES)
