"""Which tests are the integration suite, where no path says so."""

from __future__ import annotations

from posixpath import dirname

from auditor import languages
from auditor.adoption.candidates import Candidates
from auditor.adoption.covers import cover_with_exceptions
from auditor.adoption.graph import Graph
from auditor.adoption.trial import Trial
from auditor.adoption.ways_in import START_DEPTH, is_start
from auditor.linker import Linker
from auditor.model.globs import Globs
from auditor.model.linked import LinkedFile, LinkedTest
from auditor.model.timeline import Private
from auditor.output.words import counted
from auditor.project.layout import Layout, folders_of
from auditor.project.naming import words_of

_NEARLY_ALL = 0.9
_A_FEW = 0.25
_MOST_STRAYS = 2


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


def promising(paths: list[str], graph: Graph, candidates: Candidates) -> list[str]:
    """Leave out the unit tests that lie among the code and import nothing that could lead to an entrypoint."""
    starts = set()
    for entry in (entry for entry in candidates.entries if entry.type != "library"):
        known = {*entry.starts, *candidates.makers.get(entry, ())}
        named = (spot for spot in graph.reach(entry.starts, START_DEPTH) if is_start(spot, entry))
        starts |= {spot.path for spot in (*known, *named)}
    implicit = {entry.folder for entry in candidates.by_name}

    def may_go_through(path: str) -> bool:
        resolver = graph.project.resolver_for(path)
        if _stands_apart(graph.layout, path) or resolver.package_of(path) in implicit or resolver.ambient(path):
            return True
        own = resolver.module_of(path).files
        imported = graph.imported(path) if starts else set()
        return any(each in starts or (each not in own and each not in graph.product) for each in imported)

    return list(filter(may_go_through, paths))


def _is_inside(layout: Layout, path: str) -> bool:
    """Whether a test file shares its module, and so its private names, with the product."""
    return any(map(layout.is_product, layout.project.resolver_for(path).module_of(path).files))


def _stands_apart(layout: Layout, path: str) -> bool:
    has_packages = languages.load(layout.project.code[path]).private_to_package
    return layout.in_test_folder(path) or (has_packages and not _is_inside(layout, path))


def integration_globs(trial: Trial, graph: Graph) -> dict[str, str]:
    """Empty unless some unlabelled files act as integration tests. Set, the key replaces the guesses by path."""
    layout, code = graph.layout, graph.project.code
    suites: dict[str, list[LinkedFile]] = {}
    for file in (file for file in trial.files if file.path in trial.unlabelled and trial.tests_of(file)):
        folders = (folder for folder in folders_of(file.path) if layout.in_test_folder(folder + "/"))
        suites.setdefault(next(folders, dirname(file.path)), []).append(file)
    chosen = {file.path: trial.tests_of(file) for files in suites.values() for file in _from_outside(trial, files)}
    if all(test.reason for tests in chosen.values() for test in tests):
        return {}
    by_name = (path for path in code if layout.path_reason(path))
    wanted = {*chosen, *(path for path in by_name if not graph.project.resolver_for(path).integration_reason(path))}
    # A glob has every import of a file judged, so it takes in only the support that lies beside the tests.
    folders_in, tested = {dirname(path) for path in chosen}, {file.path for file in trial.files if file.tests}
    beside = {path for path in trial.unlabelled - tested if not folders_in.isdisjoint(folders_of(path))}
    avoided = {path for path in code.keys() - wanted - beside if not layout.is_sample(path)}
    found = {}
    for glob in cover_with_exceptions(wanted, avoided, suites):
        tests = [test for path in filter(Globs([glob]).match, chosen) for test in chosen[path]]
        through = sum(test.verdict == "through" for test in tests)
        found[glob] = f"{through} of {counted(len(tests), 'test')} through an entrypoint"
        if not tests:
            found[glob] = "unit tests or support" if glob[0] == "!" else "counts by its name, which this key overrides"
    return found


def _from_outside(trial: Trial, files: list[LinkedFile]) -> list[LinkedFile]:
    """The integration tests among the files of one suite.

    A unit test of a library calls exports too, so those count only where most files keep to them.
    """
    layout = trial.linker.layout
    libraries = {entry.name for entry in trial.linker.project.documents.entrypoints if entry.type == "library"}
    served, clean, entering = [], [], []
    for file in files:
        tests = trial.tests_of(file)
        if _is_inside(layout, file.path) and any(_uses_private_names(trial, test) for test in tests):
            continue
        through = [test for test in tests if test.verdict == "through"]
        bypasses = sum(test.verdict == "bypass" for test in tests)
        if bypasses > max(_MOST_STRAYS, len(tests) * _A_FEW):
            continue  # These are unit tests that share a file, and no slips.
        if sum(bool(test.passage.entries.keys() - libraries) for test in through) * 2 >= len(tests):
            served.append(file)
        elif _stands_apart(layout, file.path):
            entering += [file] * (len(through) * 2 >= len(tests))
            looks_inside = bypasses or sum(map(_touches_private, tests)) > len(tests) * _A_FEW
            if not looks_inside and not _imports_internals(trial, file):
                clean.append(file)
    good = sum(file in entering for file in clean)
    if not good or (good + len(served)) * 2 < len(files):
        return served
    # Where nearly all files keep to the outside, the rest are not of another kind: they break the habit.
    is_habit = len(clean) + len(served) >= _NEARLY_ALL * len(files)
    return [*served, *clean, *(entering if is_habit else ())]


def _uses_private_names(trial: Trial, test: LinkedTest) -> bool:
    """Other than a handler, such as the `main` that a test in its package hands to a script runner."""
    is_handler = trial.linker.boundaries.is_named_handler
    return any(event.owner is None or not is_handler(event.owner) for event in test.timeline.reached(Private))


def _touches_private(test: LinkedTest) -> bool:
    return any(event.traced for event in test.timeline.did(Private))


def _imports_internals(trial: Trial, file: LinkedFile) -> bool:
    is_guarded = trial.linker.boundaries.is_guarded
    brought = (each for linked in file.imports for each in linked.brings if not each.type_only)
    return any(
        (each.breach is not None and each.breach.severity == "blocking")
        or (is_guarded(each.symbol) and not each.is_inert)
        for each in brought
    )
