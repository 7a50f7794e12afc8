"""Which tests to judge, where no path says so."""

from __future__ import annotations

from collections import defaultdict
from posixpath import commonpath, dirname, splitext

from auditor.adoption.covers import cover, literal
from auditor.adoption.graph import Graph
from auditor.adoption.seen import Seen
from auditor.model.globs import Globs
from auditor.model.linked import LinkedTest
from auditor.model.report import Report
from auditor.output.components import component_suites
from auditor.output.words import counted
from auditor.project.layout import Layout, folders_of, unit_folder

_FEW = 3
_STRAY_SHARE = 0.1


def mixed_folders(graph: Graph, seen: Seen, driving: set[str], settings: dict[str, dict[str, str]]) -> dict[str, str]:
    """The folders with a test that drives a program or a server and would not be judged. `driving` has more files."""
    layout, is_named = graph.layout, Globs(settings.get("integration", ())).match
    paths = {
        path
        for path, file in seen.files.items()
        if any(test.reason.startswith("in `mixed`") and seen.linker.drives(test) for test in file.tests)
    }
    paths = {path for path in paths | driving if not unit_folder(path) and not is_named(path)}
    by_top: dict[str, set[str]] = defaultdict(set)
    for folder in {_suite_of(layout, path) for path in paths} - {""}:
        by_top[folder.partition("/")[0]].add(folder)
    folders = {each for group in by_top.values() for each in (group if len(group) <= _FEW else [commonpath(group)])}
    folders = {folder for folder in folders if folders.isdisjoint(folders_of(folder))}
    on_top = {f"/*{splitext(path)[1]}" for path in paths if "/" not in path}
    found = dict.fromkeys([*sorted(on_top), *map(literal, sorted(folders))], "some tests here drive an entrypoint")
    return found | _unit_folders(graph, folders)


def library_suites(graph: Graph, seen: Seen) -> dict[str, str]:
    """The test folders of packages with no named suite, in which most tests use a library's API.

    `mixed` cannot find these. Set, `integration` replaces the guess by paths, so it takes in what that found too.
    """
    layout, code = graph.layout, graph.project.code
    named = [path for path in code if layout.path_reason(path)]
    settled = {graph.package_of(path) for path in named if layout.role(path) == "test"}
    suites: dict[str, list[LinkedTest]] = defaultdict(list)
    for test in seen.tests:
        if layout.in_test_folder(test.at.path) and graph.package_of(test.at.path) not in settled:
            suites[_suite_of(layout, test.at.path)].append(test)
    folders = {folder for folder, tests in suites.items() if _is_of_a_library(seen, tests)}
    if not folders:
        return {}
    by_name = {path for path in named if not graph.project.resolver_for(path).integration_reason(path)}
    others = (path for path in code if not layout.is_sample(path))
    found = dict.fromkeys(map(literal, sorted(folders)), "most tests here use a library's API")
    return found | _unit_folders(graph, folders) | dict.fromkeys(cover(by_name, others), "counts by its name")


def _is_of_a_library(seen: Seen, tests: list[LinkedTest]) -> bool:
    driving = sum(map(seen.linker.drives, tests))
    through = sum(test.verdict == "through" for test in tests)
    return 2 * (through - driving) > len(tests) and driving <= _STRAY_SHARE * len(tests)


def unit_offers(report: Report) -> dict[str, str]:
    suites = component_suites(report).items()
    return {literal(place): f"{counted(len(tests), 'test')}, none through an entrypoint" for place, tests in suites}


def _suite_of(layout: Layout, path: str) -> str:
    """The outermost test folder around a file, or else its own folder."""
    return next((folder for folder in folders_of(path) if layout.in_test_folder(folder + "/")), dirname(path))


def _unit_folders(graph: Graph, within: set[str]) -> dict[str, str]:
    folders = {unit_folder(path) for path in graph.project.code}
    return {f"!{literal(each)}": "unit tests" for each in sorted(folders) if not within.isdisjoint(folders_of(each))}
