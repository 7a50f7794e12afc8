"""GitLab's Code Quality report."""

from auditor.model.findings import Finding
from auditor.model.report import Report
from auditor.output.json import dump
from auditor.output.words import end_of, printable

_SEVERITIES = {"blocking": "major", "uncertain": "minor", "advisory": "info"}


def render(report: Report) -> str:
    return dump([_issue(finding) for finding in report.findings])


def _issue(finding: Finding) -> dict[str, object]:
    place = finding.place
    return {
        "type": "issue",
        "check_name": finding.rule,
        "description": printable(f"{finding.message}; {finding.help}" if finding.help else finding.message),
        "categories": ["Bug Risk"],
        "severity": _SEVERITIES[finding.severity],
        "fingerprint": finding.fingerprint,
        "location": {"path": place.path, "lines": {"begin": place.line, "end": end_of(place)[0]}},
    }
