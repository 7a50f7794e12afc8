"""The JSON format. Every key is spelled out here, so that internal types stay free to change."""

import json

from auditor.model.findings import Finding
from auditor.model.report import Report, Summary
from auditor.output.words import end_of

VERSION = 1


def render(report: Report) -> str:
    return document(report, findings=[finding_json(finding) for finding in report.findings])


def document(report: Report, **content: object) -> str:
    """`content` in the envelope that every JSON answer has."""
    return dump({"version": VERSION, **content, "summary": summary_json(report.summary), "notes": report.notes})


def dump(value: object) -> str:
    """Only ASCII is written, which any locale can carry and no terminal acts on."""
    return json.dumps(value, indent=2) + "\n"


def finding_json(finding: Finding) -> dict[str, object]:
    end_line, end_column = end_of(finding.place)
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "path": finding.place.path,
        "line": finding.place.line,
        "column": finding.place.column,
        "end_line": end_line,
        "end_column": end_column,
        "message": finding.message,
        "help": finding.help,
        "test": finding.test,
        "entrypoint": finding.entrypoint,
        "claims": list(finding.claims),
        "related": [{"path": place.path, "line": place.line, "message": message} for place, message in finding.related],
        "fingerprint": finding.fingerprint,
        **({"commit": finding.commit} if finding.commit else {}),
    }


def summary_json(summary: Summary) -> dict[str, int]:
    return {
        "files": summary.files,
        "tests": summary.tests,
        "through": summary.through,
        "bypass": summary.bypass,
        "unverified": summary.unverified,
        "blocking": summary.blocking,
        "uncertain": summary.uncertain,
        "advisory": summary.advisory,
        "suppressed": summary.suppressed,
        "baselined": summary.baselined,
    }
