"""One finding for one cause, such as the tests that a change deletes together or edits in one way."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from auditor.model.findings import Finding, Related
from auditor.output.words import counted

# For each rule, from how many findings on they are joined, and what the others are called.
_JOINED = {
    "weakened-test": (4, "other test"),
    "private-access": (4, "other use"),
    "stale-entrypoint": (4, "other target"),
    "internal-import": (2, "other import"),
    "source-import": (2, "other import"),
}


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
    return [each for group in groups for each in ([_joined(*group)] if _is_many(group) else group)]


def _is_many(group: Sequence[Finding]) -> bool:
    return len(group) > 1 and len(group) >= _JOINED[group[0].rule][0]


def _causes(finding: Finding) -> list[Hashable]:
    """A weakened test that cites a claim, or whose finding blocks, shares none."""
    if finding.rule == "private-access":
        return [(finding.severity, finding.place.path)]
    if finding.rule in ("internal-import", "source-import"):
        return [(finding.severity, finding.rule, finding.place.path, finding.cause)]
    if finding.rule == "stale-entrypoint":
        return [(finding.severity, finding.rule, finding.entrypoint)]
    if finding.rule == "weakened-test" and finding.severity != "blocking" and not finding.claims:
        return [(finding.severity, finding.cause, name) for name in finding.names]
    return []


def _joined(first: Finding, *others: Finding) -> Finding:
    users = tuple(dict.fromkeys(user for each in (first, *others) for user in each.users))
    more = counted(len(others), _JOINED[first.rule][1])
    return first._replace(
        message=f"{first.message}; likewise {more}",
        related=(*(Related(each.place, each.message) for each in others), *first.related),
        users=users,
    )
