"""One finding for one cause, such as the tests that a change deletes together or edits in one way."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from auditor.checks.context import listed
from auditor.comparison.marks import LAST
from auditor.comparison.suite import is_deletion
from auditor.model.findings import Finding, Related
from auditor.output.words import counted

_OTHERS = {
    "private-access": "other use",
    "stale-entrypoint": "other target",
    "internal-import": "other import",
    "source-import": "other import",
}


def grouped(findings: Sequence[Finding]) -> list[Finding]:
    """A finding joins a group that has said all that it says, so those that say most come first.

    None is told under a lesser kind, as a deletion under an edit.
    """
    groups: list[list[Finding]] = []
    homes: dict[Hashable, set[int]] = {}
    for finding in sorted(findings, key=lambda each: (-_loss(each), -len(each.edits))):
        points = _points(finding)
        fitting = [{index for key in keys for index in homes.get(key, ())} for keys in points]
        home = min(set.intersection(*fitting) if fitting else (), default=len(groups))
        if home == len(groups):
            groups.append([])
        groups[home].append(finding)
        for key in (key for keys in points for key in keys):
            homes.setdefault(key, set()).add(home)
    return [_joined(*group) if len(group) > 1 else group[0] for group in groups]


def _loss(finding: Finding) -> int:
    """How much of a test is gone: all of it, its last check, or less."""
    return 2 if is_deletion(finding) else int(LAST in finding.cause)


def _points(finding: Finding) -> list[list[Hashable]]:
    """For each thing that a finding says, the keys of which another that says it too has one."""
    rule, kind = finding.rule, (finding.rule, finding.severity)
    if rule == "entrypoint-bypass" and not finding.claims:
        return [[(kind, finding.place.path)]]
    if rule in ("private-access", "internal-import", "source-import"):
        return [[(kind, finding.place.path), (kind, "of", finding.cause)]]
    if rule == "stale-entrypoint":
        return [[(kind, finding.entrypoint)]]
    if rule == "weakened-test" and finding.severity != "blocking" and not finding.claims:
        return [[(kind, mark) for mark in marks] for marks in finding.edits]
    return []


def _joined(first: Finding, *others: Finding) -> Finding:
    users = tuple(dict.fromkeys(user for each in (first, *others) for user in each.users))
    if first.rule in _OTHERS:
        more = counted(len(others), _OTHERS[first.rule])
    else:
        edited = [each for each in others if _loss(each) < _loss(first)]
        alike = others[: len(others) - len(edited)]
        parts = [_tests(first, alike)] if alike else []
        if edited:
            parts.append(f"{_tests(first, edited)} {'is' if len(edited) == 1 else 'are'} edited")
        more = ", and ".join(parts)
    return first._replace(
        message=f"{first.message}; likewise {more}",
        related=(*(Related(each.place, each.message) for each in others), *first.related),
        users=users,
    )


def _tests(first: Finding, others: Sequence[Finding]) -> str:
    """Their names, if those tell them apart."""
    names = [each.test or each.subject for each in others]
    return listed(names) if len({first.test, *names}) > len(names) else counted(len(others), "other test")
