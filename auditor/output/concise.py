"""One line a finding, in the `path:line:column` form that editors and grep understand."""

from auditor.model.report import Report
from auditor.output.styled import STYLES, Line, closing, leading, paint
from auditor.output.words import where


def render(report: Report, colour: bool = False) -> str:
    lines: list[Line] = [
        [
            (f"{leading(where(finding.place))}: ", "bold"),
            (f"{finding.severity}[{finding.rule}]", STYLES[finding.severity]),
            (f": {finding.message}", ""),
        ]
        for finding in report.findings
    ]
    return paint([*lines, *closing(report)], colour)
