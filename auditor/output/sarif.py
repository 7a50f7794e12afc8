"""SARIF 2.1.0, within the limits that GitHub code scanning sets for an upload."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from auditor import __version__
from auditor.catalog import Rule, rules
from auditor.model.findings import Finding, Place
from auditor.model.report import Report
from auditor.output import worst_first
from auditor.output.json import dump, summary_json
from auditor.output.words import end_of, printable

MAX_RESULTS = 25_000
KEPT_RESULTS = 5_000
_MAX_RELATED = 100
_LEVELS = {"blocking": "error", "uncertain": "warning", "advisory": "note"}


def render(report: Report) -> str:
    findings, notes = worst_first(report.findings)[:MAX_RESULTS], [*report.notes, *limit_notes(report)]
    names = sorted({*report.rules, *(finding.rule for finding in findings)})
    driver = {"name": "audit", "semanticVersion": __version__, "rules": [_rule(rules()[name]) for name in names]}
    notifications = [{"level": "note", "message": _message(note)} for note in notes]
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, names.index(finding.rule)) for finding in findings],
        "properties": {"summary": summary_json(report.summary)},
    }
    return dump({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})


def limit_notes(report: Report) -> Iterator[str]:
    total = len(report.findings)
    if total > KEPT_RESULTS:
        yield f"GitHub keeps only {KEPT_RESULTS} of these {total} results; the worst come first"
    if total > MAX_RESULTS:
        yield f"only the {MAX_RESULTS} most severe of {total} findings are listed"


def _rule(rule: Rule) -> dict[str, object]:
    return {
        "id": rule.name,
        "name": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": f"{rule.summary}. Remedy: {rule.help}."},
        "help": {"text": rule.help, "markdown": rule.page},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
    }


def _result(finding: Finding, rule_index: int) -> dict[str, object]:
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity],
        "message": _message(finding.message, *([f"help: {finding.help}"] if finding.help else [])),
        "locations": [_location(finding.place)],
        "relatedLocations": [
            {"id": number, **_location(place), "message": _message(message)}
            for number, (place, message) in enumerate(finding.related[:_MAX_RELATED], 1)
        ],
        # GitHub's upload step computes `primaryLocationLineHash` itself, and warns of each one that differs.
        "partialFingerprints": {"auditFingerprint/v1": finding.fingerprint},
        "properties": {"severity": finding.severity, **({"commit": finding.commit} if finding.commit else {})},
    }


def _location(place: Place) -> dict[str, object]:
    end_line, end_column = end_of(place)
    region = {"startLine": place.line, "startColumn": place.column, "endLine": end_line, "endColumn": end_column}
    artifact = {"uri": quote(place.path, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": artifact, "region": region}}


def _message(*lines: str) -> dict[str, str]:
    """Even in plain text, SARIF reads `[text](target)` as a link and a single brace as part of a placeholder."""
    text = "\n".join(map(printable, lines)).replace("{", "{{").replace("}", "}}")
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text) if "](" in text else text}
