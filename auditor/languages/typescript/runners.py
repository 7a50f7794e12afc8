"""Which runner runs a file, and with which config."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property
from posixpath import basename, dirname, split
from typing import NamedTuple

from auditor.languages import SUFFIXES
from auditor.languages.samples import suite_folder
from auditor.languages.typescript import jest, other_runners, vitest
from auditor.languages.typescript.config_code import Reading
from auditor.languages.typescript.manifests import Manifests, folders_above, join, table
from auditor.languages.typescript.patterns import Answer, all_of, negated, placed
from auditor.languages.typescript.runs import Run
from auditor.languages.typescript.scripts import Command, commands


class _Runner(NamedTuple):
    """`configs` fits the names of its configs, also of those that it reads only when told to."""

    default_config: Callable[[Manifests, str], str]
    runs: Callable[[Manifests, Reading, str, Command], list[Run]]
    configs: str


_ENDINGS = SUFFIXES["typescript"]
_CODE = r"\.[cm]?[jt]s"
_RUNNERS = {
    "jest": _Runner(jest.default_config, jest.runs, rf"jest[\w.-]*(?:config[\w.-]*{_CODE}|\.json)"),
    "vitest": _Runner(vitest.default_config, vitest.runs, rf"vite(?:st)?[\w.-]*\.config[\w.-]*{_CODE}"),
    "mocha": _Runner(other_runners.mocha_config, other_runners.mocha_runs, r"\.mocharc[\w.-]*"),
    "playwright": _Runner(
        other_runners.playwright_config, other_runners.playwright_runs, rf"playwright[\w.-]*\.config[\w.-]*{_CODE}"
    ),
    "cypress": _Runner(other_runners.cypress_config, other_runners.cypress_runs, rf"cypress[\w.-]*\.config{_CODE}"),
    "jasmine": _Runner(other_runners.jasmine_config, other_runners.jasmine_runs, "(?!)"),
    "tape": _Runner(lambda manifests, folder: "", other_runners.tape_runs, "(?!)"),
    "bun": _Runner(other_runners.bun_config, other_runners.bun_runs, r"bunfig\.toml"),
    "node": _Runner(lambda manifests, folder: "", other_runners.node_runs, "(?!)"),
}
_CONFIG = re.compile("|".join(f"(?P<{name}>{runner.configs})" for name, runner in _RUNNERS.items()))
_LIBRARIES = {
    "vitest": "vitest",
    "@jest/globals": "jest",
    "mocha": "mocha",
    "@playwright/test": "playwright",
    "node:test": "node",
    "bun:test": "bun",
    "tape": "tape",
}
_IMPORTED = re.compile(rf"""(?:\bfrom|\brequire\s*\()\s*["']({"|".join(_LIBRARIES)})["']""")
_OBJECTS = {"jest": "jest", "vi": "vitest", "cy": "cypress"}
_OBJECT = re.compile(r"^[ \t]*(jest|vi|cy)\.\w+\(", re.MULTILINE)
_CALLS_TEST = re.compile(r"^[ \t]*(?:test|it|describe)[.(]", re.MULTILINE)
_BINDS_TEST = re.compile(r"""^(?:import|const|let|var)\b[^;="']{0,300}\b(?:test|it|describe)\b""", re.MULTILINE)
_LOADS_MANY = re.compile(r"""readdir|\bglob|\b(?:require|import)(?:\.context)?\((?!\s*["'][^"']*["']\s*\))""")
_DEFAULT_NAME = re.compile(r"(?:jest|vite|vitest|playwright)\.config\.\w+|\.mocharc\.\w+")


class _Folder(NamedTuple):
    """The runs that a folder's scripts start, and those of its other configs. `used` are the configs of the first."""

    scripted: list[Run]
    unscripted: list[Run]
    used: set[str]


class Runners:
    def __init__(self, manifests: Manifests) -> None:
        self._manifests = manifests
        self._folders: dict[str, _Folder] = {}
        self._around: dict[str, list[Run]] = {}
        self._chosen: dict[tuple[str, int], dict[Run, bool]] = {}

    @cached_property
    def _configs(self) -> dict[str, dict[str, str]]:
        """For each folder, its config files with their runners."""
        found: dict[str, dict[str, str]] = {}
        for path in self._manifests.files.paths:
            folder, name = split(path)
            if match := _CONFIG.fullmatch(name):
                found.setdefault(folder, {})[path] = match.lastgroup or ""
        return found

    def _at(self, folder: str) -> _Folder:
        if folder not in self._folders:
            scripts = table(self._manifests.read(join(folder, "package.json")).get("scripts"))
            scripted: list[Run] = []
            used: set[str] = set()
            for command in commands(folder, scripts):
                scripted += self._read(self._config_of(command), command, used)
            self._folders[folder] = _Folder(scripted, self._unscripted(folder), used)
        return self._folders[folder]

    def _config_of(self, command: Command) -> str:
        default = _RUNNERS[command.runner].default_config
        folder = placed(command.folder, command.last("root"))
        if written := command.last("config"):
            path = placed(folder, written)
            return path if path in self._manifests.files.paths else default(self._manifests, path)
        # Jest looks no higher than the package.json, and Playwright and Bun only in the working folder.
        above = folders_above(join(folder, "x")) if command.runner in ("mocha", "vitest") else [folder]
        return next(filter(None, (default(self._manifests, each) for each in above)), "")

    def _read(self, config: str, command: Command, used: set[str]) -> list[Run]:
        found = []
        for guess in (True, False):
            reading = Reading(self._manifests, guess)
            found += _RUNNERS[command.runner].runs(self._manifests, reading, config, command)
            # A default config that another builds on is still run in its own right.
            used.update(path for path in reading.loaded if not _DEFAULT_NAME.fullmatch(basename(path)))
            if not reading.has_guessed:
                break
        used.update([config, *(run.config for run in found)])
        return found

    def _unscripted(self, folder: str) -> list[Run]:
        """A default config hides the others of its kind, and one that another imports is only a part of that."""
        configs = [(name, runner.default_config(self._manifests, folder)) for name, runner in _RUNNERS.items()]
        configs = [(name, path) for name, path in configs if path]
        if self._manifests.first(folder, vitest.WORKSPACES) and "vitest" not in dict(configs):
            configs.append(("vitest", ""))
        others = sorted(self._configs.get(folder, {}).items())
        configs += [(name, path) for path, name in others if not _DEFAULT_NAME.fullmatch(basename(path))]
        runs: dict[tuple[str, str], list[Run]] = {}
        parts: set[str] = set()
        for name, path in dict.fromkeys(configs):
            used: set[str] = set()
            runs[name, path] = self._read(path, Command(name, folder), used)
            parts |= used - {path, ""}
        return [run for (_, path), found in runs.items() if path not in parts for run in found]

    def around(self, path: str) -> list[Run]:
        """Every run that starts in a folder above the file, nearest first."""
        folder = dirname(path)
        if folder not in self._around:
            above = map(self._at, folders_above(path))
            self._around[folder] = [run for each in above for run in (*each.scripted, *each.unscripted)]
        return self._around[folder]

    def of(self, path: str) -> dict[Run, bool]:
        """The ways in which a file is run, each with whether that is certain."""
        if not self.around(path):
            return {}
        # A resolver may outlive an edit to the file.
        key = path, hash(self._manifests.files.own_text(path))
        if key not in self._chosen:
            self._chosen[key] = self._choose(path)
        return self._chosen[key]

    def _choose(self, path: str) -> dict[Run, bool]:
        """Those of the nearest package that has any: its scripts, and its nearest config that no script uses.

        A script outranks the default config beside it. With none of these, someone names the file to a runner, with
        a config that takes it.
        """
        able = self._able(path)
        folders = [self._at(folder) for folder in folders_above(path)]
        used = {config for folder in folders for config in folder.used}

        def taking(runs: list[Run], answer: Callable[[Run, str], Answer]) -> dict[Run, bool]:
            answers = {run: answer(run, path) for run in runs if run in able}
            return {run: bool(taken) for run, taken in answers.items() if taken is not False}

        unscripted: dict[Run, bool] = {}
        for name, folder in zip(folders_above(path), folders, strict=True):
            others = [run for run in folder.unscripted if run.config not in used]
            scripted = taking(folder.scripted, _is_asked)
            if any(scripted.values()):
                others = [run for run in others if not _DEFAULT_NAME.fullmatch(basename(run.config))]
            unscripted = unscripted or taking(others, _takes)
            found = scripted | unscripted
            if found and (not name or self._manifests.package_at(name)):
                return found
        for folder in folders:
            if found := taking([*folder.scripted, *folder.unscripted], _takes):
                return found
        for folder in folders:
            if found := taking([run for run in folder.unscripted if run.by_name], _takes_by_name):
                return found
        return {}

    def _able(self, path: str) -> set[Run]:
        """The runs around a file that its own text allows. Bun also runs what is written for Jest and Vitest."""
        text, runs = self._manifests.files.own_text(path), self.around(path)
        named = {_LIBRARIES[library] for library in _IMPORTED.findall(text)}
        named = named or {_OBJECTS[name] for name in _OBJECT.findall(text)}
        if named:
            named |= {"bun"} if named & {"jest", "vitest"} else set()
            return {run for run in runs if run.runner in named}
        able = set(filter(_is_for_tests, runs))
        needs_globals = _CALLS_TEST.search(text) and not _BINDS_TEST.search(text)
        return {run for run in able if run.has_globals or not needs_globals} or able

    def passes_over(self, path: str) -> bool:
        """Whether there are configs around the file, and none of them finds it."""
        is_found = any(_takes(run, path) is not False for run in self.of(path))
        return not is_found and any(map(_is_for_tests, self.around(path)))

    def leaves_out(self, path: str) -> bool:
        """Whether the configs find others of a file's suite and not this one, and no test near it may load it."""
        suite, files = suite_folder(path), self._manifests.files
        if not suite or not self.passes_over(path):
            return False
        home = dirname(dirname(suite)) + "/" if dirname(dirname(suite)) else suite
        near = sorted(each for each in files.paths - {path} if each.startswith(home) and each.endswith(_ENDINGS))
        stem = basename(dirname(path)) if basename(path).startswith("index.") else basename(path).partition(".")[0]
        if any(f"/{stem}" in text or _LOADS_MANY.search(text) for text in map(files.text, near)):
            return False
        inside, able = (each for each in near if each.startswith(suite)), self._able(path)
        return any(_takes(run, each) is True for each in inside for run in self.of(each) if run in able)

    def ignores(self, path: str) -> bool:
        """Whether a run is told to leave the file out, and none takes it but the same config without its script."""
        told = [run for run in self.around(path) if run.ignores(path) and run.includes(path)]
        if not told:
            return False
        folders = [self._at(folder) for folder in folders_above(path)]
        configs = {run.config for each in folders for run in each.scripted if run in told and run.ignores(path)}
        bare = [run for each in folders for run in each.unscripted if run.config in configs]
        if any(run.ignores(path) is not True and run not in bare for run in self.of(path)):
            return False
        return not self._able(path).isdisjoint(told)


def _is_for_tests(run: Run) -> bool:
    """A config of Vite's may be there only to build the product."""
    return not re.match(r"vite\b", basename(run.config)) or bool(run.setup or run.options or run.has_own_patterns)


def _takes(run: Run, path: str) -> Answer:
    included = run.includes(path)
    return False if included is False else all_of(included, negated(run.ignores(path)))


def _is_asked(run: Run, path: str) -> Answer:
    return all_of(_takes(run, path), run.asks(path))


def _takes_by_name(run: Run, path: str) -> Answer:
    """A config that lists other files may well be for those alone."""
    return None if run.has_own_patterns else True
