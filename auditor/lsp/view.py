"""A report in the client's terms: its URIs and its way of counting columns."""

from __future__ import annotations

from collections.abc import Mapping

from lsprotocol import types
from lsprotocol.converters import get_converter

from auditor.lsp.project import FAILURE
from auditor.model.findings import Finding, Place
from auditor.model.report import Report
from auditor.output.lsp import Converter
from auditor.output.words import end_of

_CONVERTER = get_converter()


class View(Converter):
    """`uris` holds the client's own spelling of each open file, which may go through a link."""

    def __init__(self, report: Report, uris: Mapping[str, str], encoding: str) -> None:
        super().__init__(report, encoding)
        self.report = report
        self._uris = uris

    def uri(self, path: str) -> str:
        return self._uris.get(path) or super().uri(path)

    def shown(self) -> dict[str, list[types.Diagnostic]]:
        """The diagnostics by URI: of the open files, of the support that their tests reach, and of a failure."""
        tests = {test.id for test in self.report.tests if test.place.path in self._uris}
        found: dict[str, list[types.Diagnostic]] = {}
        for finding in self.report.findings:
            if finding.place.path in self._uris or finding.rule == FAILURE or not tests.isdisjoint(finding.users):
                found.setdefault(self.uri(finding.place.path), []).append(self.typed(finding))
        return found

    def typed(self, finding: Finding) -> types.Diagnostic:
        return _CONVERTER.structure(self.diagnostic(finding), types.Diagnostic)

    def findings_at(self, path: str, span: types.Range) -> list[Finding]:
        """Those on the lines of a range, so that the cursor need not be on the very word."""
        lines = range(span.start.line + 1, span.end.line + 2)
        return [
            finding
            for finding in self.report.findings
            if finding.place.path == path
            and finding.place.line < lines.stop
            and max(finding.place.line, finding.place.end_line) >= lines.start
        ]

    def span(self, place: Place) -> types.Range:
        """Exactly the place. Unlike a diagnostic's range, it may be empty."""
        ends = (place.line, place.column), end_of(place)
        return types.Range(*(types.Position(**self._position(place.path, *end)) for end in ends))

    def holds(self, place: Place, position: types.Position) -> bool:
        start, end = (types.Position(**end) for end in self.range(place).values())
        return start <= position <= end
