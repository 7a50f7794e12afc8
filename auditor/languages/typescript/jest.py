"""Jest's configs, read as `jest-config` reads them."""

from __future__ import annotations

import re
from posixpath import dirname

from auditor.languages.base import DoubleOption
from auditor.languages.typescript.config_code import Reading
from auditor.languages.typescript.config_values import entries
from auditor.languages.typescript.manifests import Json, Manifests, is_within, join, strings, table
from auditor.languages.typescript.patterns import (
    Answer,
    Regex,
    absolute,
    all_of,
    any_of,
    fits,
    holds,
    placed,
    split_negation,
)
from auditor.languages.typescript.runs import Alias, Run
from auditor.languages.typescript.scripts import Command

DEFAULT_CONFIGS = tuple(f"jest.config.{ending}" for ending in ("js", "ts", "mjs", "mts", "cjs", "cts", "json"))
_DEFAULT_MATCH = ["**/__tests__/**/*.?([mc])[jt]s?(x)", "**/?(*.)+(spec|test).?([mc])[jt]s?(x)"]
_SETUP = ("setupFiles", "setupFilesAfterEnv")
_FLAGS = (*_SETUP, "roots", "testMatch", "testRegex", "testPathIgnorePatterns", "modulePaths", "moduleDirectories")
_GLOB_SIGN = re.compile(r"[()*{}\[\]!?]")


def default_config(manifests: Manifests, folder: str) -> str:
    """The folder's own config; empty if it has none."""
    manifest = join(folder, "package.json")
    written = manifests.read(manifest).get("jest")
    own = join(folder, written) if isinstance(written, str) else manifest if written else ""
    return manifests.first(folder, DEFAULT_CONFIGS) or own


def runs(manifests: Manifests, reading: Reading, config: str, command: Command) -> list[Run]:
    settings = _read(reading, config)
    home = dirname(config) if config else command.folder
    if written := command.last("rootDir"):
        settings["rootDir"] = absolute(placed(command.folder, written))
    projects = [] if command.given("projects") or settings.get("projects") else [(config, home, settings)]
    root = _root(home, settings)
    for project in command.given("projects") or entries(settings.get("projects")):
        if isinstance(project, dict):
            projects.append((config, home, project | {"rootDir": absolute(_path(root, project.get("rootDir", ".")))}))
        elif isinstance(project, str):
            for place in manifests.expand(_path(root, project)):
                is_file = place in manifests.files.paths
                file = place if is_file else default_config(manifests, place)
                if not is_file or place.endswith(("js", "ts", "json")):
                    projects.append((file, dirname(file) if file else place, _read(reading, file)))
    return [_run(reading, *project, command) for project in projects]


def _read(reading: Reading, config: str) -> Json:
    settings = table(reading.config(config)) if config else {}
    return dict(table(settings.get("jest")) if config.endswith("package.json") else settings)


def _root(home: str, settings: Json) -> str:
    return _path(home, settings.get("rootDir"))


def _path(root: str, written: object) -> str:
    return placed(root, written.replace("<rootDir>", "./")) if isinstance(written, str) else root


def _with_preset(reading: Reading, root: str, settings: Json) -> Json:
    """A preset's setup files come first, and its mappings last."""
    name = next(iter(strings(settings.get("preset"))), "").replace("<rootDir>", ".")
    importer = join(root, "package.json")
    file = reading.locate(importer, f"{name}/jest-preset") if name else None
    file = file or (reading.locate(importer, name) if name.startswith(".") else None)
    preset = _read(reading, file or "")
    mapper = table(settings.get("moduleNameMapper"))
    return (
        preset
        | settings
        | {key: entries(preset.get(key)) + entries(settings.get(key)) for key in _SETUP}
        | {"moduleNameMapper": mapper | table(preset.get("moduleNameMapper")) | mapper}
    )


def _run(reading: Reading, config: str, home: str, written: Json, command: Command) -> Run:
    root = _root(home, written)
    settings = _with_preset(reading, root, written) | {key: command.flags[key] for key in _FLAGS if command.given(key)}
    directories = strings(settings.get("moduleDirectories"))
    anchored = [each for each in directories if each.startswith(("<rootDir>", absolute("")))]
    environment = table(settings.get("testEnvironmentOptions"))
    usual = ["browser"] if "jsdom" in str(settings.get("testEnvironment")) else []
    options = [
        option
        for key, option in (
            ("automock", DoubleOption("automock", config)),
            ("resetMocks", DoubleOption("blank", config)),
            ("restoreMocks", DoubleOption("restore", config)),
        )
        if settings.get(key) is True or command.flags.get(key) in ([], ["true"])
    ]
    return Run(
        "jest",
        config,
        root,
        includes=lambda path: _includes(root, settings, path),
        ignores=lambda path: _ignores(root, settings, path),
        asks=lambda path: _asks(command, settings, path),
        setup=[each.replace("<rootDir>", "./") for key in _SETUP for each in strings(settings.get(key))],
        aliases=[
            Alias(Regex(find), [each.replace("<rootDir>", "./") for each in strings(targets)], root, replaces_all=True)
            for find, targets in table(settings.get("moduleNameMapper")).items()
        ],
        module_folders=[_path(root, each) for each in (*anchored, *strings(settings.get("modulePaths")))],
        module_names=[each for each in directories if each not in (*anchored, "node_modules")],
        conditions=strings(environment.get("customExportConditions", usual)),
        options=options,
        has_own_patterns=bool(settings.get("testMatch") or settings.get("testRegex")),
    )


def _found(root: str, expressions: object, path: str) -> Answer:
    """Jest's expressions are for the absolute path."""
    answers = []
    for each in entries(expressions):
        expression = Regex(each.replace("<rootDir>", re.escape(absolute(root)))) if isinstance(each, str) else each
        answers.append(holds(expression, absolute(path)) if isinstance(expression, Regex) else None)
    return any_of(answers)


def _includes(root: str, settings: Json, path: str) -> Answer:
    roots = entries(settings.get("roots")) or ["."]
    inside = any_of(is_within(path, _path(root, each)) if isinstance(each, str) else None for each in roots)
    if inside is False:
        return False
    if settings.get("testRegex"):
        return all_of(inside, _found(root, settings["testRegex"], path))
    globs = entries(settings.get("testMatch", _DEFAULT_MATCH))
    wanted = [each for each in globs if not (isinstance(each, str) and split_negation(each)[0])]
    return all_of(inside, any_of(_fits(root, each, path) for each in wanted) if wanted else bool(globs))


def _fits(root: str, glob: object, path: str) -> Answer:
    if not isinstance(glob, str):
        return None
    if glob.startswith("<rootDir>"):
        glob = absolute(placed(_GLOB_SIGN.sub(r"\\\g<0>", root), "./" + glob.removeprefix("<rootDir>")))
    return fits(glob, absolute(path))


def _ignores(root: str, settings: Json, path: str) -> Answer:
    """Of the globs that fit, the last decides."""
    is_dropped: Answer = False
    for is_negative, glob in map(split_negation, strings(settings.get("testMatch"))):
        if (fit := _fits(root, glob, path)) is not False:
            is_dropped = fit and is_negative
    patterns = [*entries(settings.get("testPathIgnorePatterns")), *entries(settings.get("modulePathIgnorePatterns"))]
    return any_of([is_dropped, _found(root, patterns, path)])


def _asks(command: Command, settings: Json, path: str) -> Answer:
    shown = settings.get("displayName")
    name = table(shown).get("name", shown)
    selected = command.given("selectProjects")
    if name in command.given("ignoreProjects") or (selected and name not in selected):
        return False
    filters = [*command.operands, *command.given("testPathPattern", "testPathPatterns")]
    if any("$" in each.rstrip("$") for each in filters):
        return None  # A variable of the shell.
    expressions = [Regex(each.removeprefix("./"), ignores_case=True) for each in filters]
    paths = (absolute(path), path.removeprefix(command.folder + "/"))
    return any_of(holds(each, text) for each in expressions for text in paths) if filters else True
