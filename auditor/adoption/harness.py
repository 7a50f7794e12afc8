"""What tests may be trusted with: the packages of their harness, and documented private names."""

from __future__ import annotations

import re
from posixpath import dirname

from auditor.adoption import knowledge, manual
from auditor.adoption.covers import cover
from auditor.adoption.graph import Graph
from auditor.adoption.proposal import ProposedEntry
from auditor.adoption.seen import Seen
from auditor.model.globs import Globs
from auditor.model.timeline import Entered, Private
from auditor.project.layout import folders_of

_SHOWN_NAME = re.compile(r"(?:`|\w\.|\bimport )(_\w+)(?=[`(\s]|$)")


def helper_globs(graph: Graph, seen: Seen) -> dict[str, str]:
    """Support beside the tests is never trusted, nor a harness by which a test calls its subject directly."""
    layout, boundaries, tests = graph.layout, seen.linker.boundaries, seen.judged
    suite = {folder for test in tests for folder in ("", *folders_of(test.at.path))}
    drivers = {dirname(step.at.path) for test in tests for step in test.timeline.reached(Entered)}
    shortcuts = {dirname(call.at.path) for test in tests for call in test.passage.bypassing_calls}
    found: dict[str, str] = {}
    for statement in seen.imports:
        path, folder = statement.at.path, dirname(statement.at.path)
        looks_inside = any(each.breach or boundaries.is_guarded(each.symbol) for each in statement.brings)
        drives = folder in drivers or any(
            name.encode() in graph.project.source(path).data for name in boundaries.via_names
        )
        if looks_inside and drives and folder not in suite | shortcuts and not layout.path_reason(path):
            beside = (each for each in graph.project.code if dirname(each) == folder and each not in graph.product)
            found |= {each: "a harness that drives the product" for each in beside if layout.role(each) == "source"}
    return _globs(graph, found)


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
    unused = (path for paths in groups.values() if not graph.is_used(paths, others) for path in paths)
    return _globs(graph, dict.fromkeys(unused, "test support that the product never imports"))


def _globs(graph: Graph, found: dict[str, str]) -> dict[str, str]:
    layout = graph.layout
    avoided = [path for path in graph.project.code if path in graph.product or layout.role(path) == "test"]
    avoided += (path for path in graph.project.code if not any(dirname(each) in folders_of(path) for each in found))
    return {glob: found[next(filter(Globs([glob]).match, found))] for glob in cover(found, avoided)}


def documented_names(graph: Graph, seen: Seen) -> dict[str, str]:
    """Underscore names that tests use and that the reference documentation shows in code, which makes them API."""
    names = {step.name for test in seen.judged for step in test.timeline.reached(Private) if step.owner or step.traced}
    names |= {each.concealed for statement in seen.imports for each in statement.brings if each.concealed}
    found: dict[str, str] = {}
    for path, text in manual.sections(graph.project) if names else ():
        for line in text.splitlines():
            shown = names.intersection(_SHOWN_NAME.findall(line))
            if shown and not knowledge.suggests("change", re.sub(r"`[^`]*`|[\w.]*_\w+", "", line)):
                found = dict.fromkeys(shown, f"documented in {path}") | found
    return dict(sorted(found.items()))
