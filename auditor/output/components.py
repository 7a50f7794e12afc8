"""Whole files and folders that test one component on purpose. They take one decision, and not one for each test."""

from collections import Counter

from auditor.model.findings import RANK, Finding
from auditor.model.report import Report

_FEWEST_TESTS = 2
_LOOKING_INSIDE = ("entrypoint-bypass", "internal-import", "source-import", "private-access", "internal-mock")


def component_groups(report: Report) -> tuple[list[list[Finding]], list[Finding]]:
    """The findings of each such file or folder, led by one that gives both remedies; and the other findings."""
    suites = component_suites(report)
    places = {
        path: next((each for each in (*_folders(path), path) if each in suites), None)
        for path in {finding.place.path for finding in report.findings}
    }
    groups: dict[str, list[Finding]] = {}
    others = []
    for finding in report.findings:
        place = places[finding.place.path]
        if place is not None and finding.rule in _LOOKING_INSIDE and finding.commit is None:
            groups.setdefault(place, []).append(finding)
        else:
            others.append(finding)
    whole = [_led(place, len(suites[place]), group) for place, group in groups.items()]
    direct = Counter(finding.place.path for finding in others if _is_direct(finding))
    parts: dict[str, list[Finding]] = {path: [] for path, count in direct.items() if count >= _FEWEST_TESTS}
    rest: list[Finding] = []
    for finding in others:
        (parts.get(finding.place.path, rest) if _is_direct(finding) else rest).append(finding)
    return [*whole, *map(_led_in_part, parts.values())], rest


def _is_direct(finding: Finding) -> bool:
    return finding.rule == "entrypoint-bypass" and finding.commit is None


def _led_in_part(group: list[Finding]) -> list[Finding]:
    """Several tests of one file, whose other tests may go through."""
    lead, *rest = sorted(group, key=lambda finding: -RANK[finding.severity])
    message = f"{len(group)} tests in {lead.place.path} call the product directly: {lead.message}"
    remedy = "or, if these test one component on purpose, move them to a file that `unit` lists in the config"
    return [lead._replace(message=message, help=f"{lead.help}; {remedy}"), *rest]


def _led(place: str, tests: int, group: list[Finding]) -> list[Finding]:
    lead = min(group, key=lambda finding: (-RANK[finding.severity], finding.rule != "entrypoint-bypass"))
    message = f"none of the {tests} tests in {place} goes through an entrypoint: {lead.message}"
    remedies = f"{lead.help}; or, if these test one component on purpose, list `{place}` under `unit` in the config"
    return [lead._replace(message=message, help=remedies), *(finding for finding in group if finding is not lead)]


def component_suites(report: Report) -> dict[str, list[str]]:
    """The tests' ids in each outermost folder, or else file, where some bypass and none goes through an entrypoint."""
    failing = {user for finding in report.findings if finding.rule == "entrypoint-bypass" for user in finding.users}
    if len(failing) < _FEWEST_TESTS:
        return {}
    by_file: dict[str, list[str]] = {}
    for test_id in report.verdicts:
        by_file.setdefault(test_id.partition("::")[0], []).append(test_id)
    suspects = sorted(by_file.keys() & {test_id.partition("::")[0] for test_id in failing})
    whole = [path for path in suspects if _is_of_a_component(by_file[path], failing, report)]
    taken = {folder for path in by_file.keys() - whole for folder in _folders(path)}
    groups: dict[str, list[str]] = {}
    for path in whole:
        # A partial report does not show what else a folder holds.
        free = [folder for folder in _folders(path) if folder not in taken and report.judged is None]
        groups.setdefault(free[0] if free else path, []).append(path)
    suites = {_around(paths): [test for path in paths for test in by_file[path]] for paths in groups.values()}
    return {place: tests for place, tests in suites.items() if len(tests) >= _FEWEST_TESTS}


def _is_of_a_component(tests: list[str], failing: set[str], report: Report) -> bool:
    bypassing = sum(report.verdicts[test] == "bypass" and test in failing for test in tests)
    return 2 * bypassing > len(tests) and all(report.verdicts[test] != "through" for test in tests)


def _folders(path: str) -> list[str]:
    names = path.split("/")
    return ["/".join(names[:count]) for count in range(1, len(names))]


def _around(paths: list[str]) -> str:
    """The one file, or the innermost folder that holds them all."""
    shared = [folder for folder in _folders(paths[0]) if all(path.startswith(folder + "/") for path in paths)]
    return shared[-1] if len(paths) > 1 else paths[0]
