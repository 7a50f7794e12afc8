"""How much a weakening weighs: by the occasion, unless `[rules]` says otherwise or a reason is given."""

from __future__ import annotations

from auditor.catalog import rules
from auditor.comparison import settings
from auditor.comparison.mildness import MAY_EXPECT, UNPROVEN
from auditor.model.config import Config
from auditor.model.findings import Finding, Severity


def weighed(finding: Finding, config: Config, usual: Severity, reason: str) -> Finding | None:
    """None if the rule is off. A change cannot lower `weakened-audit` without being judged by it."""
    lowers_itself = finding.rule == finding.subject == settings.RULE
    severity = None if lowers_itself else config.rules.get(finding.rule)
    if severity == "off" and finding.rule == settings.RULE:
        return None
    if severity is None or severity == "off":
        severity = usual
        if finding.rule == "weakened-test" and finding.claims and usual != "blocking":
            severity = "uncertain" if UNPROVEN.union([MAY_EXPECT]).issuperset(finding.cause.split(", ")) else "blocking"
    finding = finding._replace(severity=severity, help=finding.help or rules()[finding.rule].help)
    if reason:
        # Edits for different reasons are not joined, so that each reason is shown.
        edits = tuple(frozenset(f"{mark}, since {reason}" for mark in marks) for marks in finding.edits)
        return finding._replace(severity="advisory", message=f"{finding.message} (reason given: {reason})", edits=edits)
    return finding
