"""One finding for the tests that a change deletes together, or edits in one way."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from auditor.model.findings import Finding, Related
from auditor.output.words import counted

_GROUP_FROM = 4


def grouped(findings: Sequence[Finding]) -> list[Finding]:
    """A test that cites a claim, or whose finding blocks, keeps a finding of its own."""
    groups: list[list[Finding]] = []
    homes: dict[Hashable, list[Finding]] = {}
    for finding in findings:
        may_join = finding.rule == "weakened-test" and finding.severity != "blocking" and not finding.claims
        keys = [(finding.severity, finding.cause, name) for name in finding.names if may_join]
        group = next((homes[key] for key in keys if key in homes), [])
        if not group:
            groups.append(group)
        group.append(finding)
        homes.update(dict.fromkeys(keys, group))
    return [each for group in groups for each in (group if len(group) < _GROUP_FROM else [_joined(*group)])]


def _joined(first: Finding, *others: Finding) -> Finding:
    users = tuple(dict.fromkeys(user for each in (first, *others) for user in each.users))
    return first._replace(
        message=f"{first.message}; likewise {counted(len(others), 'other test')}",
        related=(*(Related(each.place, each.message) for each in others), *first.related),
        users=users,
    )
