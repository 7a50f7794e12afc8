"""Workflow commands, which GitHub Actions turns into annotations."""

from collections import Counter

from auditor.model.findings import Finding
from auditor.model.report import Report
from auditor.output import Telling, worst_first
from auditor.output.words import closing_lines, details, end_of, printable, where

_SHOWN = 10
_COMMANDS = {"blocking": "error", "uncertain": "warning", "advisory": "notice"}
_IN_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_DATA | str.maketrans({":": "%3A", ",": "%2C"})


def render(report: Report, telling: Telling) -> str:
    findings = worst_first(report.findings)
    if max(Counter(finding.severity for finding in findings).values(), default=0) > _SHOWN:
        note = f"GitHub shows only {_SHOWN} annotations of each level; the log has all {len(findings)}, worst first"
        report = report._replace(notes=(*report.notes, note))
    # A runner also obeys the older `##[command]` form, anywhere in a line that is not itself a command.
    closing = [line.replace("##[", "## [") for line in closing_lines(report, telling.examined)]
    return "".join(f"{line}\n" for line in (*map(_annotation, findings), *closing))


def _annotation(finding: Finding) -> str:
    place = finding.place
    end_line, end_column = end_of(place)
    properties = {"title": f"audit ({finding.rule})", "file": place.path, "line": place.line, "endLine": end_line}
    if end_line == place.line:  # Columns are refused on an annotation of several lines.
        properties |= {"col": place.column, "endColumn": end_column}
    listed = ",".join(f"{key}={printable(str(value)).translate(_IN_PROPERTY)}" for key, value in properties.items())
    # The job's log shows only the message, so the place is repeated there.
    message = "\n".join([printable(f"{where(place)}: {finding.message}"), *details(finding)])
    return f"::{_COMMANDS[finding.severity]} {listed}::{message.translate(_IN_DATA)}"
