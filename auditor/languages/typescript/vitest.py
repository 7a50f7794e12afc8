"""Vitest's configs, which are Vite's with a `test` table."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from posixpath import basename, dirname

from auditor.languages.base import DoubleOption
from auditor.languages.typescript.config_code import Reading
from auditor.languages.typescript.config_values import VITEST_INCLUDE, aliases, entries, merged
from auditor.languages.typescript.manifests import Json, Manifests, folders_above, join, strings, table
from auditor.languages.typescript.patterns import Answer, Regex, absolute, any_of, fits_below, placed, split_negation
from auditor.languages.typescript.runs import Alias, Run
from auditor.languages.typescript.scripts import Command

_ENDINGS = ("ts", "mts", "cts", "js", "mjs", "cjs")
DEFAULT_CONFIGS = tuple(f"{name}.config.{ending}" for name in ("vitest", "vite") for ending in _ENDINGS)
WORKSPACES = tuple(f"vitest.{name}.{ending}" for name in ("workspace", "projects") for ending in (*_ENDINGS, "json"))
_MAJOR = re.compile(r"[\^~=v]?(\d+)")


def default_config(manifests: Manifests, folder: str) -> str:
    return manifests.first(folder, DEFAULT_CONFIGS)


def runs(manifests: Manifests, reading: Reading, config: str, command: Command) -> list[Run]:
    settings = table(reading.config(config)) if config else {}
    test = table(settings.get("test"))
    root = _root(placed(command.folder, command.last("root")), settings)
    major = _major_version(manifests, join(root, "package.json"))
    listed = test.get("projects") or test.get("workspace") or command.last("workspace")
    if isinstance(listed, str):
        file = placed(root, listed) if listed else manifests.first(root, WORKSPACES)
        listed = reading.config(file) if file else None
    projects = [] if listed else [(config, root, settings)]
    for project in map(reading.settled, entries(listed)):
        if isinstance(project, dict):
            for base in _bases(reading, root, settings, project.get("extends"), major):
                projects.append((config, _root(root, project), merged(base, project)))
    for place in _listed_places(manifests, root, strings(listed)):
        file = place if place in manifests.files.paths else default_config(manifests, place)
        own = table(reading.config(file)) if file else {}
        projects.append((file, _root(dirname(file) if file else place, own), own))
    return [_run(*project, command, major) for project in projects]


def _root(folder: str, settings: Json) -> str:
    written = strings(table(settings.get("test")).get("root")) + strings(settings.get("root"))
    return placed(folder, written[0]) if written else folder


def _major_version(manifests: Manifests, path: str) -> int | None:
    versions = (_MAJOR.match(owner.dependency("vitest") or "") for owner in manifests.owners(path))
    return next((int(version[1][:3]) for version in versions if version), None)


def _bases(reading: Reading, root: str, parent: Json, extends: object, major: int | None) -> list[Json]:
    """What an inline project may inherit. From version 5 on, it extends its config unless it says otherwise."""
    if isinstance(extends, str):
        file = reading.locate(join(root, "package.json"), "./" + extends)
        return [table(reading.config(file)) if file else {}]
    if isinstance(extends, bool):
        return [parent if extends else {}]
    return [parent, {}] if major is None else [parent if major >= 5 else {}]


def _listed_places(manifests: Manifests, root: str, globs: list[str]) -> list[str]:
    signed = [split_negation(glob.replace("<rootDir>", ".")) for glob in globs]
    dropped = [glob for is_negative, glob in signed if is_negative]
    places = (
        place for is_negative, glob in signed if not is_negative for place in manifests.expand(placed(root, glob))
    )
    return [
        place
        for place in places
        if (place not in manifests.files.paths or "config" in basename(place)) and not _covers(root, dropped, place)
    ]


def _run(config: str, root: str, settings: Json, command: Command, major: int | None) -> Run:
    test, resolve = table(settings.get("test")), table(settings.get("resolve"))
    start = placed(root, command.last("dir") or next(iter(strings(test.get("dir"))), ""))
    globs = entries(test.get("include", VITEST_INCLUDE))
    signed = [split_negation(glob) if isinstance(glob, str) else (False, glob) for glob in globs]
    wanted = [glob for is_negative, glob in signed if not is_negative] + entries(test.get("includeSource"))
    dropped = [glob for is_negative, glob in signed if is_negative]
    dropped += [*entries(test.get("exclude")), *command.given("exclude")]
    server = table(table(settings.get("ssr")).get("resolve"))
    written = aliases(test.get("alias")) + aliases(resolve.get("alias"))
    return Run(
        "vitest",
        config,
        root,
        includes=lambda path: any_of(
            fits_below(start, glob, path) if isinstance(glob, str) else None for glob in wanted
        ),
        ignores=lambda path: _covers(start, dropped, path),
        asks=lambda path: _asks(command, test, path),
        setup=strings(test.get("setupFiles")),
        aliases=[alias for each in written if (alias := _alias(table(each), root))],
        conditions=["development", *strings(resolve.get("conditions")), *strings(server.get("conditions"))],
        options=_options(config, test, major),
        has_own_patterns="include" in test,
        has_globals=bool(test.get("globals")) or "globals" in command.flags,
    )


def _covers(folder: str, globs: list[object] | list[str], path: str) -> Answer:
    """A glob that takes out a folder takes out all that is in it."""
    places = [path, *folders_above(path)[:-1]]
    return any_of(
        fits_below(folder, glob, place) if isinstance(glob, str) else None for glob in globs for place in places
    )


def _asks(command: Command, test: Json, path: str) -> Answer:
    name = table(test.get("name")).get("label", test.get("name"))
    signed = [split_negation(each.lower()) for each in command.given("project")]
    if signed and not isinstance(name, str):
        return None
    if signed and not any(fnmatchcase(str(name).lower(), glob) != is_negative for is_negative, glob in signed):
        return False
    if any("$" in each or "*" in each for each in command.operands):
        return None  # For the shell to fill in.
    filters = [each.removeprefix("./").lower() for each in command.operands]
    return not filters or any(each in absolute(path).lower() for each in filters)


def _alias(written: Json, root: str) -> Alias | None:
    """A name stands for itself and for the paths below it."""
    find, targets = written.get("find"), strings(written.get("replacement"))
    if isinstance(find, str):
        find = Regex(f"^{re.escape(find.removesuffix('/'))}(?=/|$)")
    return Alias(find, targets, root, replaces_all=False) if isinstance(find, Regex) and targets else None


def _options(config: str, test: Json, major: int | None) -> list[DoubleOption]:
    """Before version 3, resetting a mock left it blank, and restoring also reset the mocks that are no spies."""
    is_old = major is not None and major < 3
    found = []
    if test.get("restoreMocks") is True:
        found.append(DoubleOption("restore", config))
    if test.get("mockReset") is True or (is_old and found):
        found.append(DoubleOption("blank" if is_old and not found else "unstub", config))
    if test.get("unstubGlobals") is True:
        found.append(DoubleOption("restore-globals", config))
    return found
