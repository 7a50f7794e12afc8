"""The report on a change: the files that it touches, and every finding that the base does not have.

So if the whole project passes at the base and fails now, this report fails too, whatever the cause.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from operator import attrgetter

from auditor.engine.assembly import Audited
from auditor.model.errors import AuditError
from auditor.model.findings import Finding
from auditor.model.report import Report, Request


def report_on_change(
    now: Audited, audit_base: Callable[[], Audited], changed: Sequence[str], request: Request
) -> Report:
    """The base is audited only if there is a finding, or a lack of tests, that the changed files do not show."""
    folders = ("",) if request.paths is None else tuple(f"{path}/" for path in request.paths)
    named = tuple(path for path in changed if f"{path}/".startswith(folders))
    report = now.report(request._replace(paths=named))
    everything = request._replace(paths=None, allow_empty=True)
    whole = now.report(everything)
    chosen = whole if request.paths is None else now.report(request)
    if whole.summary.tests and not _beyond(chosen.findings, report):
        return report
    try:
        before = audit_base().report(everything)
    except AuditError as error:
        report = now.report(request)
        return report._replace(notes=(*report.notes, f"all is reported, since the base cannot be audited: {error}"))
    if before.fail_on != whole.fail_on or (before.summary.tests and not whole.summary.tests):
        return now.report(request)
    new = _beyond(chosen.findings, before)
    users = {user for finding in new for user in finding.users}
    affected = (audit.path for audit in now.audits if not users.isdisjoint(audit.verdicts))
    report = now.report(request._replace(paths=(*named, *affected)))
    return _with_findings(report, _beyond(new, report))


def _beyond(findings: Sequence[Finding], report: Report) -> list[Finding]:
    """The findings that the report does not already have at the same severity."""
    identity = attrgetter("place.path", "fingerprint", "severity")
    known = set(map(identity, report.findings))
    return [finding for finding in findings if identity(finding) not in known]


def _with_findings(report: Report, more: Sequence[Finding]) -> Report:
    findings = tuple(sorted([*report.findings, *more], key=attrgetter("place", "rule", "message")))
    counts = Counter(finding.severity for finding in findings)
    summary = report.summary._replace(
        blocking=counts["blocking"], uncertain=counts["uncertain"], advisory=counts["advisory"]
    )
    return report._replace(findings=findings, summary=summary)
