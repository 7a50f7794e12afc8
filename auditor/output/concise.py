"""One line a finding, in the `path:line:column` form that editors and grep understand."""

from auditor.model.report import Report
from auditor.output import Telling
from auditor.output.styled import STYLES, Line, closing, leading, paint
from auditor.output.words import where


def render(report: Report, telling: Telling) -> str:
    lines: list[Line] = [
        [
            (f"{leading(where(finding.place))}: ", "bold"),
            (f"{finding.severity}[{finding.rule}]", STYLES[finding.severity]),
            (f": {finding.message}", ""),
        ]
        for finding in report.findings
    ]
    return paint([*lines, *closing(report, telling.examined)], telling.colour)
