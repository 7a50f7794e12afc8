"""Findings as the Language Server Protocol's diagnostics, in plain JSON values."""

from pathlib import Path
from typing import Any

from auditor.model.findings import Finding, Place
from auditor.model.report import Report
from auditor.output.json import dump
from auditor.output.lines import Lines
from auditor.output.words import end_of, printable

_SEVERITIES = {"blocking": 1, "uncertain": 2, "advisory": 3}
# For each of the protocol's position encodings: its codec, and the bytes in one of its units.
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def render(report: Report) -> str:
    converter = Converter(report)
    return dump([{"uri": converter.uri(path), "diagnostics": found} for path, found in converter.by_path().items()])


class Converter:
    """`encoding` is the position encoding that was agreed with the client: `utf-8`, `utf-16` or `utf-32`."""

    def __init__(self, report: Report, encoding: str = "utf-16") -> None:
        self._report = report
        self._lines = Lines(report.text_of)
        self._codec, self._unit = _UNITS[encoding]

    def by_path(self) -> dict[str, list[dict[str, Any]]]:
        """The diagnostics of each file that has any."""
        diagnostics: dict[str, list[dict[str, Any]]] = {}
        for finding in self._report.findings:
            diagnostics.setdefault(finding.place.path, []).append(self.diagnostic(finding))
        return diagnostics

    def diagnostic(self, finding: Finding) -> dict[str, Any]:
        remedy = f"\nhelp: {printable(finding.help)}" if finding.help else ""
        return {
            "range": self.range(finding.place),
            "severity": _SEVERITIES[finding.severity],
            "code": finding.rule,
            "source": "audit",
            "message": printable(finding.message) + remedy,
            "relatedInformation": [
                {"location": {"uri": self.uri(place.path), "range": self.range(place)}, "message": printable(message)}
                for place, message in finding.related
            ],
            "data": {"fingerprint": finding.fingerprint},
        }

    def uri(self, path: str) -> str:
        return Path(self._report.root, path).as_uri()

    def range(self, place: Place) -> dict[str, dict[str, int]]:
        start, end = (place.line, place.column), end_of(place)
        if end == start:  # An editor draws nothing for an empty range, so it takes the rest of the line.
            end = place.line, max(len(self._lines.at(place.path, place.line)) + 1, place.column)
        return {"start": self._position(place.path, *start), "end": self._position(place.path, *end)}

    def _position(self, path: str, line: int, column: int) -> dict[str, int]:
        before = self._lines.at(path, line)[: column - 1].ljust(column - 1)
        return {"line": line - 1, "character": len(before.encode(self._codec, "replace")) // self._unit}
