"""From raw findings to those a user sees: one for each cause, at the configured severity, less the suppressed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from auditor.catalog import rule_named, rules
from auditor.checks import bad_suppression
from auditor.documents.suppressions import Suppression
from auditor.model.config import Config
from auditor.model.findings import RANK, Finding
from auditor.model.report import Request

_ONE_A_PLACE = ("forbidden-mock", "internal-mock", "private-access", "source-read")
_ABSORBED_WITH_TEST = {
    "entry-not-used": ("entrypoint-bypass",),
    "internal-import": ("entrypoint-bypass", "never-run"),
    "source-import": ("never-run",),
    "unresolved-import": ("never-run",),
    "exit-not-asserted": ("no-assertion", "vacuous-assertion"),
}
ABSORBED = frozenset(_ABSORBED_WITH_TEST)
"""The rules whose findings another finding may explain."""


def chosen_rules(config: Config, request: Request) -> tuple[str, ...]:
    ignored = {rule_named(name).name for name in request.ignore}
    if request.select is not None:
        chosen = {rule_named(name).name for name in request.select}
    else:
        chosen = {name for name, rule in rules().items() if config.rules.get(name, rule.enabled) not in (False, "off")}
    return tuple(name for name, rule in rules().items() if name in chosen - ignored and rule.command == "check")


def configured(finding: Finding, config: Config) -> Finding:
    """`[rules]` replaces a rule's main severity, and never raises what the rule itself lowered."""
    rule, wanted = rules()[finding.rule], config.rules.get(finding.rule, "off")
    if not finding.help:
        finding = finding._replace(help=rule.help)
    if wanted == "off":
        return finding
    is_lowered, is_raised = RANK[finding.severity] < RANK[rule.severity], RANK[finding.severity] > RANK[rule.severity]
    if is_raised or (is_lowered and RANK[finding.severity] < RANK[wanted]):
        return finding
    return finding._replace(severity=wanted)


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for what several tests meet in the same place."""
    first: dict[tuple[object, ...], Finding] = {}
    alike: dict[tuple[object, ...], list[Finding]] = {}
    for finding in findings:
        cause = "" if finding.rule in _ONE_A_PLACE else finding.cause
        key = (finding.rule, finding.place[:3], cause)
        known = first.setdefault(key, finding)
        if known is not finding:
            alike.setdefault(key, [known]).append(finding)
            if RANK[finding.severity] > RANK[known.severity]:
                first[key] = finding
    for same, group in alike.items():
        users = dict.fromkeys(user for each in group for user in each.users)
        names = {name for each in group for name in (each.cause, *each.names)}
        first[same] = first[same]._replace(users=tuple(users), names=tuple(sorted(names)))
    return list(first.values())


def absorbed(findings: Sequence[Finding]) -> list[Finding]:
    """Leave out each finding that one of equal or higher severity already explains."""
    on_test: dict[tuple[str, str], int] = {}
    on_import: dict[tuple[object, ...], int] = {}
    forbidden = {each.place[:3]: RANK[each.severity] for each in findings if each.rule == "forbidden-mock"}
    for finding in findings:
        if finding.rule == "source-import":
            on_import[finding.place[:3], finding.cause] = RANK[finding.severity]
        elif finding.rule in ("entrypoint-bypass", "never-run", "no-assertion", "vacuous-assertion"):
            for user in finding.users:
                on_test[finding.rule, user] = max(on_test.get((finding.rule, user), -1), RANK[finding.severity])

    def is_absorbed(finding: Finding) -> bool:
        rank, stronger = RANK[finding.severity], _ABSORBED_WITH_TEST.get(finding.rule)
        if finding.rule == "internal-import" and on_import.get((finding.place[:3], finding.cause), -1) >= rank:
            return True
        if finding.rule == "internal-mock":
            return forbidden.get(finding.place[:3], -1) >= rank
        if stronger is None or not finding.users:
            return False
        return all(any(on_test.get((rule, user), -1) >= rank for rule in stronger) for user in finding.users)

    return [finding for finding in findings if not is_absorbed(finding)]


class Suppressor:
    def __init__(self, suppressions: Iterable[Suppression]) -> None:
        self._all = list(dict.fromkeys(suppressions))
        # By file, rule and line. Line 0 stands for the whole file.
        self._sound: dict[tuple[str, str, int], list[Suppression]] = {}
        for each in (each for each in self._all if not bad_suppression.fault(each)):
            for line in [0] if each.whole_file else range(each.first_line, each.last_line + 1):
                for rule in each.rules:
                    self._sound.setdefault((each.place.path, rule, line), []).append(each)

    def covers(self, finding: Finding) -> bool:
        return bool(self._sound) and any(spot in self._sound for spot in _spots(finding))

    def findings(
        self, raised: Iterable[Finding], ran: Sequence[str], is_excused: Callable[[Suppression], bool]
    ) -> list[Finding]:
        """What is wrong with the suppressions themselves. `raised` includes the absorbed findings."""
        spots = {spot for finding in raised for spot in _spots(finding)} if self._sound else set()
        used = {each for spot in spots for each in self._sound.get(spot, ())}
        judged = [rule for rule in ran if rule != "bad-suppression"]
        return [
            finding
            for each in self._all
            for finding in bad_suppression.check(each, each in used or is_excused(each), judged)
        ]


def _spots(finding: Finding) -> list[tuple[str, str, int]]:
    return [(finding.place.path, finding.rule, line) for line in (0, finding.place.line)]
