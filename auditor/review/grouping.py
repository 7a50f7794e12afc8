"""One finding for one cause, such as the tests that a change deletes together or edits in one way."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from auditor.model.findings import Finding, Related
from auditor.output.words import counted

_GROUP_FROM = 4
_MEMBERS = {"weakened-test": "other test", "private-access": "other use", "stale-entrypoint": "other target"}


def grouped(findings: Sequence[Finding]) -> list[Finding]:
    groups: list[list[Finding]] = []
    homes: dict[Hashable, list[Finding]] = {}
    for finding in findings:
        keys = _causes(finding)
        group = next((homes[key] for key in keys if key in homes), [])
        if not group:
            groups.append(group)
        group.append(finding)
        homes.update(dict.fromkeys(keys, group))
    return [each for group in groups for each in (group if len(group) < _GROUP_FROM else [_joined(*group)])]


def _causes(finding: Finding) -> list[Hashable]:
    """A weakened test that cites a claim, or whose finding blocks, shares none."""
    if finding.rule == "private-access":
        return [(finding.severity, finding.place.path)]
    if finding.rule == "stale-entrypoint":
        return [(finding.severity, finding.rule, finding.entrypoint)]
    if finding.rule == "weakened-test" and finding.severity != "blocking" and not finding.claims:
        return [(finding.severity, finding.cause, name) for name in finding.names]
    return []


def _joined(first: Finding, *others: Finding) -> Finding:
    users = tuple(dict.fromkeys(user for each in (first, *others) for user in each.users))
    more = counted(len(others), _MEMBERS[first.rule])
    return first._replace(
        message=f"{first.message}; likewise {more}",
        related=(*(Related(each.place, each.message) for each in others), *first.related),
        users=users,
    )
