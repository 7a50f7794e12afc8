"""What tests may be trusted with: the packages of their harness, and documented private names."""

from __future__ import annotations

import re
from posixpath import dirname

from auditor.adoption import knowledge
from auditor.adoption.covers import cover
from auditor.adoption.graph import Graph
from auditor.adoption.trial import Trial
from auditor.model.globs import Globs
from auditor.model.timeline import Entered, Private
from auditor.project.layout import folders_of

_MANUAL = re.compile(r"(?:(?:.*/)?docs?/.*|README)\.(?:md|mdx|rst|txt)", re.IGNORECASE)
_SHOWN_NAME = re.compile(r"(?:`|\w\.|\bimport )(_\w+)(?=[`(\s])")


def helper_globs(trial: Trial, graph: Graph) -> dict[str, str]:
    """Harness packages that look inside the product for the tests. Support beside the tests is never trusted."""
    layout, boundaries = graph.layout, trial.linker.boundaries
    imports = [linked for file in trial.files for linked in file.imports]
    suite = {folder for test in trial.tests for folder in ("", *folders_of(test.at.path))}
    drivers = {dirname(event.at.path) for test in trial.tests for event in test.timeline.reached(Entered)}
    found: dict[str, str] = {}
    for linked in imports:
        folder = dirname(linked.at.path)
        looks_inside = any(each.breach or boundaries.is_guarded(each.symbol) for each in linked.brings)
        is_package = not layout.in_test_folder(linked.at.path) and layout.role(linked.at.path) == "source"
        text = graph.project.source(linked.at.path).data
        drives = folder in drivers or any(name.encode() in text for name in boundaries.via_names)
        is_driver = drives and folder not in suite and not layout.path_reason(linked.at.path)
        if looks_inside and (is_package or is_driver):
            beside = (path for path in graph.project.code if dirname(path) == folder and path not in graph.product)
            evidence = "a harness that drives the product for the tests"
            found |= {path: evidence for path in beside if layout.role(path) == "source"}
    found |= dict.fromkeys(_wrappers(trial, suite), "uses the product to set up tests that go through")
    doubles = {
        path
        for linked in imports
        if linked.file in graph.product and _is_named_for_tests(dirname(linked.file))
        if not boundaries.is_handler_file(linked.file)
        for path in graph.product
        if dirname(path) == dirname(linked.file)
    }
    if doubles:
        shipped = graph.closure(path for _, path, _ in boundaries.handlers if path not in doubles)
        found |= dict.fromkeys(doubles - shipped, "test support that the product never imports")
    avoided = [*graph.product, *(test.at.path for test in trial.tests)]
    avoided += (path for path in graph.project.code if not any(dirname(each) in folders_of(path) for each in found))
    return {glob: found[next(filter(Globs([glob]).match, found))] for glob in cover(found, avoided)}


def _wrappers(trial: Trial, suite: set[str]) -> list[str]:
    """Support files whose own calls of the product would make a bypass of tests that have none.

    Each lies apart from the tests, drives the product or imports what `allow` would not cover, and calls only
    what tests that go through call too.
    """
    driving = {event.at.path for test in trial.tests for event in test.timeline.did(Entered)}
    imports = (linked for file in trial.files for linked in file.imports)
    driving |= {linked.at.path for linked in imports if any(each.breach for each in linked.brings)}
    through = {call.symbol for test in trial.tests if test.passage.entries for call in test.passage.scoped_calls}
    bypassing = [call for test in trial.tests for call in test.passage.bypassing_calls]
    trusted = driving & {call.at.path for call in bypassing if dirname(call.at.path) not in suite}
    return sorted(trusted - {call.at.path for call in bypassing if call.symbol not in through})


def documented_private_names(trial: Trial) -> dict[str, str]:
    """Underscore names that tests use and that the project's manual shows in code, which makes them API."""
    project = trial.linker.project
    names = {
        event.name for test in trial.tests for event in test.timeline.reached(Private) if event.owner or event.traced
    }
    names |= {each.concealed for file in trial.files for linked in file.imports for each in linked.brings}
    found: dict[str, str] = {}
    for path in sorted(filter(_MANUAL.fullmatch, project.tree.paths)) if names - {""} else ():
        if not knowledge.suggests("inward", path):
            shown = names.intersection(_SHOWN_NAME.findall(project.source(path).data.decode()))
            found = dict.fromkeys(shown, f"documented in {path}") | found
    return dict(sorted(found.items()))


def _is_named_for_tests(folder: str) -> bool:
    name = folder.rpartition("/")[2].lower()
    return knowledge.suggests("harness", name) or name.startswith("test") or name.endswith(("test", "mock", "mocks"))
