"""What tests may be trusted with: the packages of their harness, and documented private names."""

from __future__ import annotations

import re
from posixpath import dirname

from auditor.adoption import knowledge, manual
from auditor.adoption.covers import cover
from auditor.adoption.graph import Graph
from auditor.adoption.proposal import ProposedEntry
from auditor.adoption.seen import Seen
from auditor.linker import Linker
from auditor.model.linked import LinkedFile, LinkedTest
from auditor.model.timeline import Called, Entered, Private
from auditor.project.layout import folders_of

_SHOWN_NAME = re.compile(r"(?:`|\w\.|\bimport )(_\w+)(?=[`(\s]|$)")


def note(seen: Seen, tests: list[LinkedTest], file: LinkedFile, linker: Linker) -> None:
    """Support beside the tests is never trusted, nor a harness by which a test calls its subject directly."""
    boundaries = linker.boundaries
    calls = (call for test in tests if not test.passage.entries for call in test.timeline.did(Called))
    seen.shortcuts = {dirname(call.at.path) for call in calls if boundaries.covering(call.symbol.path)}
    drivers = {dirname(step.at.path) for test in tests for step in test.timeline.reached(Entered)}
    for statement in file.imports:
        path, data = statement.at.path, linker.project.source(statement.at.path).data
        looks_inside = any(each.breach or boundaries.is_guarded(each.symbol) for each in statement.brings)
        if looks_inside and not linker.layout.path_reason(path) and dirname(path) not in ("", *folders_of(file.path)):
            drives = dirname(path) in drivers or any(name.encode() in data for name in boundaries.via_names)
            if drives:
                seen.harnesses.add(dirname(path))
        seen.private_names.update(each.concealed for each in statement.brings if each.concealed)
    steps = (step for test in tests for step in test.timeline.reached(Private))
    seen.private_names.update(step.name for step in steps if step.owner or step.traced)


def helper_globs(graph: Graph, seen: Seen) -> dict[str, str]:
    layout, folders = graph.layout, seen.harnesses - seen.shortcuts
    tests = (path for path in graph.project.code if layout.role(path) == "test" and layout.in_test_folder(path))
    folders -= {folder for path in tests for folder in folders_of(path)}
    inside = (path for path in graph.project.code if dirname(path) in folders and path not in graph.product)
    return _globs(
        graph, [path for path in inside if layout.role(path) == "source"], "a harness that drives the product"
    )


def shipped_support(graph: Graph, entries: list[ProposedEntry]) -> dict[str, str]:
    """The doubles and test kits that lie among the product, which never imports them. A library's may be its API."""
    libraries = {graph.package_of(spot.path) for entry in entries if entry.type == "library" for spot in entry.starts}
    starts = {spot.path for entry in entries for spot in entry.starts}
    groups: dict[str, list[str]] = {}
    for path in graph.product:
        is_kit = knowledge.names_kit(path) and graph.package_of(path) not in libraries
        if (is_kit or knowledge.is_double(path)) and path not in starts and not knowledge.is_example(path):
            groups.setdefault(dirname(path), []).append(path)
    rest = graph.product.keys() - {path for paths in groups.values() for path in paths}
    others = sorted(path for path in rest if not knowledge.is_aside(path, graph.product[path]))
    unused = (
        path for at, paths in groups.items() if not graph.is_imported(paths, others, at, *paths) for path in paths
    )
    # Inside a scope, a file of helpers in a package of the product would count as product.
    folders, layout = set(map(dirname, graph.product)), graph.layout
    apart = (path for path in graph.project.code if dirname(path) in folders and path not in graph.product)
    kits = [path for path in apart if layout.role(path) == "source" and knowledge.names_kit(path)]
    return _globs(graph, [*unused, *kits], "test support that the product never imports")


def _globs(graph: Graph, found: list[str], evidence: str) -> dict[str, str]:
    folders, role = {dirname(path) for path in found}, graph.layout.role
    code = graph.project.code if found else ()
    avoided = (
        each for each in code if each in graph.product or role(each) == "test" or folders.isdisjoint(folders_of(each))
    )
    return dict.fromkeys(cover(found, avoided), evidence)


def documented_names(graph: Graph, names: set[str]) -> dict[str, str]:
    """The underscore names that the reference documentation shows in code, which makes them API."""
    found: dict[str, str] = {}
    if names:
        for path, text in manual.sections(graph.project):
            for line in text.splitlines():
                shown = names.intersection(_SHOWN_NAME.findall(line))
                if shown and not knowledge.suggests("change", re.sub(r"`[^`]*`|[\w.]*_\w+", "", line)):
                    found = dict.fromkeys(shown, f"documented in {path}") | found
    return dict(sorted(found.items()))
