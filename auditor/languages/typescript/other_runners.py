"""The configs and command lines of Mocha, Jasmine, tape, node:test, Bun, Playwright and Cypress."""

from __future__ import annotations

import re
from posixpath import dirname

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
    fits_below,
    holds,
    placed,
)
from auditor.languages.typescript.runs import Run
from auditor.languages.typescript.scripts import Command

_MOCHA_CONFIGS = tuple(f".mocharc.{ending}" for ending in ("cjs", "js", "mjs", "yaml", "yml", "jsonc", "json"))
_ENDINGS = ("ts", "js", "mts", "mjs", "cts", "cjs")
_NODE_FILES = ("**/{*.test,*-test,*_test,test-*,test}.?(c|m)[jt]s", "**/test/**/*.?(c|m)[jt]s")
_BUN_FILES = "**/*[._]{test,spec}.?(c|m)[jt]s?(x)"
_PLAYWRIGHT_FILES = "**/*.@(spec|test).?(c|m)[jt]s?(x)"
_NODE_OPTION = re.compile(r"(?:require|import)=(.*)")


def mocha_config(manifests: Manifests, folder: str) -> str:
    manifest = join(folder, "package.json")
    return manifests.first(folder, _MOCHA_CONFIGS) or (manifest if manifests.read(manifest).get("mocha") else "")


def mocha_runs(manifests: Manifests, reading: Reading, config: str, command: Command) -> list[Run]:
    """The lists of the command line, the config and package.json add up. All paths start in the working folder."""
    folder = command.folder
    is_read = config and not config.endswith("package.json") and "noConfig" not in command.flags
    layers: list[Json] = [{key: values or True for key, values in command.flags.items()}]
    layers.append(table(reading.config(config)) if is_read else {})
    if "noPackage" not in command.flags:
        layers.append(table(manifests.read(join(folder, "package.json")).get("mocha")))

    def given(*keys: str) -> list[object]:
        return [value for key in keys for layer in layers for value in entries(layer.get(key))]

    specs = [*command.operands, *given("spec")]
    depth = "**/*" if True in given("recursive") else "*"
    endings = [each.lstrip(".") for text in strings(given("extension")) for each in text.split(",")]
    below = f"{depth}.@({'|'.join(endings or ['js', 'cjs', 'mjs'])})"
    options = map(_NODE_OPTION.fullmatch, strings(given("node-option", "nodeOption", "n")))
    run = Run(
        "mocha",
        config,
        folder,
        includes=lambda path: _listed(folder, specs or ["test"], below, path),
        ignores=lambda path: _listed(folder, given("ignore", "exclude"), "", path),
        setup=[*(option[1] for option in options if option), *strings(given("import", "require", "file"))],
        conditions=strings(given("conditions")),
        has_own_patterns=bool(specs),
        shares_process=True not in given("parallel"),
        shares_focus=True not in given("parallel"),
        by_name=True,
    )
    return [run]


def _listed(folder: str, specs: list[object] | list[str], below: str, path: str) -> Answer:
    """Each spec is a file, a glob, or a folder in which the files that fit `below` count."""
    return any_of(
        fits_below(folder, glob, path) if isinstance(spec, str) and "$" not in spec else None
        for spec in specs
        for glob in (str(spec), f"{spec}/{below}")
    )


def jasmine_config(manifests: Manifests, folder: str) -> str:
    return manifests.first(folder, [f"spec/support/jasmine.{ending}" for ending in ("mjs", "json", "js")])


def jasmine_runs(manifests: Manifests, reading: Reading, config: str, command: Command) -> list[Run]:
    """The config's globs start in its `spec_dir`, and that in the working folder. Named files take their place."""
    settings = table(reading.config(config)) if config else {}
    spec_dir = settings.get("spec_dir", "")
    home = placed(command.folder, spec_dir if isinstance(spec_dir, str) else "")
    specs, ignored = _parted(entries(settings.get("spec_files")))
    helpers, unloaded = _parted([*entries(settings.get("helpers")), *command.given("helper")])
    code = sorted(path for path in manifests.files.paths if path.endswith(_ENDINGS)) if helpers else []
    found = [path for glob in helpers for path in code if _listed(home, [glob], "", path)]
    named = [operand for operand in command.operands if "=" not in operand]
    run = Run(
        "jasmine",
        config,
        command.folder,
        includes=lambda path: _listed(command.folder, named, "", path) if named else _listed(home, specs, "", path),
        ignores=lambda path: False if named else _listed(home, ignored, "", path),
        setup=[
            *strings(settings.get("requires")),
            *command.given("require", "import"),
            *(absolute(path) for path in dict.fromkeys(found) if not _listed(home, unloaded, "", path)),
        ],
        has_own_patterns=True,
        shares_process="parallel" not in command.flags,
        shares_focus="parallel" not in command.flags,
        by_name=True,
    )
    return [run]


def _parted(globs: list[object]) -> tuple[list[object], list[object]]:
    """The plain globs, and those that start with `!`, without it."""
    negated = [glob for glob in globs if isinstance(glob, str) and glob.startswith("!")]
    return [glob for glob in globs if glob not in negated], [glob[1:] for glob in negated]


def tape_runs(manifests: Manifests, reading: Reading, config: str, command: Command) -> list[Run]:
    run = Run(
        "tape",
        join(command.folder, "package.json"),
        command.folder,
        includes=lambda path: _listed(command.folder, command.operands, "", path),
        setup=command.given("require", "import"),
        has_own_patterns=True,
        shares_focus=True,
        has_globals=False,
    )
    return [run]


def node_runs(manifests: Manifests, reading: Reading, config: str, command: Command) -> list[Run]:
    specs, below = (command.operands, _NODE_FILES[0]) if command.operands else (list(_NODE_FILES), "")
    run = Run(
        "node",
        join(command.folder, "package.json"),
        command.folder,
        includes=lambda path: _listed(command.folder, specs, below, path),
        setup=command.given("require", "import"),
        conditions=command.given("conditions"),
        has_own_patterns=bool(command.operands),
        has_globals=False,
    )
    return [run]


def bun_config(manifests: Manifests, folder: str) -> str:
    return manifests.first(folder, ["bunfig.toml"])


def bun_runs(manifests: Manifests, reading: Reading, config: str, command: Command) -> list[Run]:
    test = table(manifests.read(config).get("test"))
    run = Run(
        "bun",
        config,
        command.folder,
        includes=lambda path: fits_below(command.folder, _BUN_FILES, path),
        asks=lambda path: not command.operands or any(each.removeprefix("./") in path for each in command.operands),
        setup=[*strings(test.get("preload")), *command.given("preload")],
        conditions=["bun", *command.given("conditions")],
    )
    return [run]


def playwright_config(manifests: Manifests, folder: str) -> str:
    return manifests.first(folder, [f"playwright.config.{ending}" for ending in _ENDINGS])


def playwright_runs(manifests: Manifests, reading: Reading, config: str, command: Command) -> list[Run]:
    """`globalSetup` and setup projects run in other processes than the tests, so they are no support."""
    settings = table(reading.config(config)) if config else {}
    home = dirname(config) if config else command.folder
    projects = [settings | table(project) for project in entries(settings.get("projects"))]
    return [_playwright_run(config, home, project, command) for project in projects or [settings]]


def _playwright_run(config: str, home: str, settings: Json, command: Command) -> Run:
    """Which files a command's operands select is not worked out, so then no two are known to run together."""
    folder = settings.get("testDir") or "."

    def includes(path: str) -> Answer:
        inside = is_within(path, placed(home, folder)) if isinstance(folder, str) else None
        return all_of(inside, _playwright_fits(settings.get("testMatch", _PLAYWRIGHT_FILES), path))

    return Run(
        "playwright",
        config,
        home,
        includes,
        ignores=lambda path: _playwright_fits(settings.get("testIgnore"), path),
        has_own_patterns="testMatch" in settings,
        shares_focus=not command.operands,
        has_globals=False,
    )


def _playwright_fits(patterns: object, path: str) -> Answer:
    answers = []
    for pattern in entries(patterns):
        if isinstance(pattern, str):
            answers.append(fits("**/" + pattern.removeprefix(absolute("") + "/"), path, ignores_case=True))
        else:
            answers.append(holds(pattern, absolute(path)) if isinstance(pattern, Regex) else None)
    return any_of(answers)


def cypress_config(manifests: Manifests, folder: str) -> str:
    return manifests.first(folder, [f"cypress.config.{ending}" for ending in _ENDINGS])


def cypress_runs(manifests: Manifests, reading: Reading, config: str, command: Command) -> list[Run]:
    settings = table(table(reading.config(config)).get("e2e"))
    folder = command.folder
    run = Run(
        "cypress",
        config,
        folder,
        includes=lambda path: _listed(folder, entries(settings.get("specPattern", "cypress/**")), "**", path),
        setup=strings(settings.get("supportFile", "cypress/support/e2e")),
    )
    return [run]
