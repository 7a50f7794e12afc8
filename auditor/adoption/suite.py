"""Which tests to judge, where no path says so."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from posixpath import commonpath, dirname, splitext

from auditor.adoption.covers import cover, literal
from auditor.adoption.graph import Graph
from auditor.adoption.seen import Seen
from auditor.model.globs import Globs
from auditor.model.linked import LinkedTest
from auditor.model.report import Report
from auditor.model.timeline import Requested
from auditor.output.components import component_suites
from auditor.output.words import counted
from auditor.project.layout import Layout, folders_of, unit_folder

_FEW = 3


def note(seen: Seen, tests: list[LinkedTest], graph: Graph) -> None:
    for test in tests:
        seen.tests.add(test.id)
        if graph.linker.drives(test):
            if test.reason.startswith("in `mixed`") or not test.reason:
                seen.driving.add(test.id)
        elif test.verdict == "through":
            seen.through.add(test.id)
            if any(sent.methods for sent in test.timeline.did(Requested)):
                seen.serving.add(test.id)


def mixed_folders(graph: Graph, files: dict[str, Seen], integration: Iterable[str]) -> dict[str, str]:
    """The folders with a test that drives a program or a server and would not be judged."""
    layout, is_named = graph.layout, Globs(integration).match
    paths = {path for path, seen in files.items() if seen.driving and not unit_folder(path) and not is_named(path)}
    by_top: dict[str, set[str]] = defaultdict(set)
    for folder in {_suite_of(layout, path) for path in paths} - {""}:
        by_top[folder.partition("/")[0]].add(folder)
    folders = {each for group in by_top.values() for each in (group if len(group) <= _FEW else [commonpath(group)])}
    folders = {folder for folder in folders if folders.isdisjoint(folders_of(folder))}
    on_top = {f"/*{splitext(path)[1]}" for path in paths if "/" not in path}
    found = dict.fromkeys([*sorted(on_top), *map(literal, sorted(folders))], "some tests here drive an entrypoint")
    return found | _unit_folders(graph, folders)


def library_suites(graph: Graph, files: dict[str, Seen]) -> dict[str, str]:
    """The test folders of packages with no named suite, in which most tests use a library's API; and the files beside
    its source in which most tests serve it and send requests.

    `mixed` cannot find these. Set, `integration` replaces the guess by paths, so it takes in what that found too.
    """
    layout, code, resolver = graph.layout, graph.project.code, graph.project.resolver_for
    named = [path for path in code if layout.path_reason(path)]
    settled = {graph.package_of(path) for path in named if layout.role(path) == "test"}
    suites: dict[str, list[Seen]] = defaultdict(list)
    beside = []
    for path, seen in files.items():
        if layout.in_test_folder(path) and graph.package_of(path) not in settled:
            suites[_suite_of(layout, path)].append(seen)
        elif 2 * len(seen.serving) > len(seen.tests) and not layout.path_reason(path) and not unit_folder(path):
            is_apart = graph.product.keys().isdisjoint(resolver(path).module_of(path).files)
            if is_apart:
                beside.append(path)
    wholes = {folder: Seen.together(parts) for folder, parts in suites.items()}
    folders = {folder for folder, seen in wholes.items() if 2 * len(seen.through) > len(seen.tests)}
    if not folders and not beside:
        return {}
    by_name = {path for path in named if not resolver(path).integration_reason(path)}
    others = [path for path in code if not layout.is_sample(path)]
    found = dict.fromkeys(map(literal, sorted(folders)), "most tests here use a library's API")
    found |= dict.fromkeys(cover(beside, others), "most tests here serve a library and send requests")
    return found | _unit_folders(graph, folders) | dict.fromkeys(cover(by_name, others), "counts by its name")


def unit_offers(report: Report) -> dict[str, str]:
    suites = component_suites(report).items()
    return {literal(place): f"{counted(len(tests), 'test')}, none through an entrypoint" for place, tests in suites}


def _suite_of(layout: Layout, path: str) -> str:
    """The outermost test folder around a file, or else its own folder."""
    return next((folder for folder in folders_of(path) if layout.in_test_folder(folder + "/")), dirname(path))


def _unit_folders(graph: Graph, within: set[str]) -> dict[str, str]:
    folders = {unit_folder(path) for path in graph.project.code}
    return {f"!{literal(each)}": "unit tests" for each in sorted(folders) if not within.isdisjoint(folders_of(each))}
