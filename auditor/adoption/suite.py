"""Which tests are the integration suite, and which code is its harness."""

from __future__ import annotations

import re
from posixpath import dirname

from auditor import languages
from auditor.adoption import knowledge
from auditor.adoption.covers import cover
from auditor.adoption.graph import Graph
from auditor.adoption.proposal import Entry
from auditor.adoption.trial import Trial
from auditor.linker.events import Entered, Private
from auditor.linker.evidence import LinkedTest
from auditor.linker.layout import Layout, folders_of, words_of
from auditor.linker.link import LinkedFile, Linker
from auditor.model.globs import Globs
from auditor.output.words import counted

_NEARLY_ALL = 0.9
_MANUAL = re.compile(r"(?:(?:.*/)?docs?/.*|README)\.(?:md|mdx|rst|txt)", re.IGNORECASE)
_SHOWN_NAME = re.compile(r"(?:`|\w\.|\bimport )(_\w+)(?=[`(\s])")


def unlabelled_files(linker: Linker) -> list[str]:
    """The test files of the packages in which no path gives an integration suite away."""
    project, layout = linker.project, linker.layout
    if project.config.integration is not None:
        return []
    packages: dict[tuple[str, str], list[str]] = {}
    for path, language in project.code.items():
        if layout.may_hold_tests(path) and (layout.role(path) == "test" or layout.in_test_folder(path)):
            packages.setdefault((language, project.resolver_for(path).package_of(path)), []).append(path)
    return [
        path
        for paths in packages.values()
        if not any(map(layout.path_reason, paths))
        for path in paths
        if not layout.is_unit(path) and "unit" not in words_of(path)
    ]


def promising(paths: list[str], graph: Graph, entries: list[Entry]) -> list[str]:
    """Leave out the tests that lie among the code of a mere library: they are its unit tests."""
    libraries = {entry.folder for entry in entries if entry.type == "library"}
    libraries.update(graph.product[spot.path] for entry in entries if entry.type == "library" for spot in entry.starts)
    libraries -= {entry.folder for entry in entries if entry.type != "library" and not entry.optional}
    return [
        path
        for path in paths
        if graph.project.resolver_for(path).package_of(path) not in libraries or _stands_apart(graph.layout, path)
    ]


def _is_inside(layout: Layout, path: str) -> bool:
    """Whether a test file shares its module, and so its private names, with the product."""
    return any(map(layout.is_product, layout.project.resolver_for(path).module_of(path).files))


def _stands_apart(layout: Layout, path: str) -> bool:
    has_packages = languages.load(layout.project.code[path]).private_to_package
    return layout.in_test_folder(path) or (has_packages and not _is_inside(layout, path))


def integration_globs(trial: Trial, graph: Graph) -> dict[str, str]:
    """Empty unless some unlabelled files act as integration tests. Set, the key replaces the guesses by path."""
    layout = graph.layout
    judged = [file for file in trial.files if file.path in trial.unlabelled and trial.tests_of(file)]
    chosen = {file.path: trial.tests_of(file) for file in judged if _acts_from_outside(trial, file)}
    for folder in {dirname(path) for path in chosen}:
        # Where nearly all files keep to the outside, the rest are not of another kind: they break the habit.
        beside = {file.path: trial.tests_of(file) for file in judged if dirname(file.path) == folder}
        if len(beside.keys() & chosen.keys()) >= _NEARLY_ALL * len(beside):
            chosen |= {path: tests for path, tests in beside.items() if _mostly_through(tests)}
    if all(test.reason for tests in chosen.values() for test in tests):
        return {}
    labelled = [
        path
        for path in graph.project.code
        if layout.path_reason(path) and not graph.project.resolver_for(path).integration_reason(path)
    ]
    # Support that a glob took in would have all its imports judged, and not only those that tests reach.
    tested = {file.path for file in trial.files if file.tests}
    suite_folders = {dirname(path) for path in chosen}
    avoided = [
        path
        for path in graph.project.code
        if path in tested or path in graph.product or path not in trial.unlabelled
        or suite_folders.isdisjoint(folders_of(path))
    ]  # fmt: skip
    found = {}
    for glob in cover([*chosen, *labelled], [path for path in avoided if not layout.is_sample(path)]):
        tests = [test for path in filter(Globs([glob]).match, chosen) for test in chosen[path]]
        through = sum(test.verdict == "through" for test in tests)
        evidence = f"{through} of {counted(len(tests), 'test')} through an entrypoint"
        found[glob] = evidence if tests else "counts by its name, which this key would override"
    return found


def _acts_from_outside(trial: Trial, file: LinkedFile) -> bool:
    """A unit test of a library calls exports too, so that shows little unless the file keeps to them."""
    linker, tests = trial.linker, trial.tests_of(file)
    libraries = {entry.name for entry in linker.project.documents.entrypoints if entry.type == "library"}
    served = [test for test in tests if test.verdict == "through" and set(test.entrypoints) - libraries]
    if _is_inside(linker.layout, file.path) and any(test.reached(Private) for test in tests):
        return False
    if len(served) * 2 >= len(tests):
        return True
    if not _stands_apart(linker.layout, file.path) or not _mostly_through(tests):
        return False
    return not any(test.verdict == "bypass" for test in tests) and not _imports_internals(trial, file)


def _mostly_through(tests: list[LinkedTest]) -> bool:
    return sum(test.verdict == "through" for test in tests) * 2 >= len(tests)


def _imports_internals(trial: Trial, file: LinkedFile) -> bool:
    is_guarded = trial.linker.machine.boundaries.is_guarded
    return any(
        (each.breach is not None and each.breach.severity == "blocking")
        or (is_guarded(each.symbol) and not each.is_inert)
        for linked in trial.imports_of(file)
        for each in linked.brings
        if not each.type_only
    )


def helper_globs(trial: Trial, graph: Graph) -> dict[str, str]:
    """Harness packages that look inside the product for the tests. Support beside the tests is never trusted."""
    layout, boundaries = graph.layout, trial.linker.machine.boundaries
    imports = [linked for file in trial.files for linked in file.imports]
    suite = {folder for test in trial.tests for folder in ("", *folders_of(test.at.path))}
    drivers = {dirname(event.at.path) for test in trial.tests for event in test.reached(Entered)}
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


def documented_private_names(trial: Trial) -> dict[str, str]:
    """Underscore names that tests use and that the project's manual shows in code, which makes them API."""
    project = trial.linker.project
    names = {event.name for test in trial.tests for event in test.reached(Private) if event.owner or event.traced}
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
