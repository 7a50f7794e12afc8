"""What the runs of a test file load before it, and what they do to its doubles."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from typing import TypeVar

from auditor.languages import SUFFIXES
from auditor.languages.base import DoubleOption, Files, Hook
from auditor.languages.typescript.runners import Runners
from auditor.languages.typescript.runs import Run

_T = TypeVar("_T", bound=Hashable)
_ROOT_HOOK = re.compile(r"^(?:before|beforeAll|beforeEach|afterEach|suiteSetup|setup|teardown)\(", re.MULTILINE)
_FOCUS = re.compile(r"\.only\b|\bf(?:it|describe)\(")
_FOR_TESTS = re.compile(
    r"""\b(?:jest|vi|sinon)\.\w|\bmochaHooks\b|\bbeforeEach\(|["'](?:vitest|node:test|bun:test)["']"""
)
_MOCHA_HOOKS = (
    (("mochaGlobalSetup",), False),
    (("mochaHooks", "beforeAll"), False),
    (("mochaHooks", "beforeEach"), False),
    (("mochaHooks", "afterEach"), True),
    (("mochaHooks", "afterAll"), True),
    (("mochaGlobalTeardown",), True),
)


class Support:
    def __init__(self, files: Files, runners: Runners, locate: Callable[[Run, str], str | None]) -> None:
        self._files = files
        self._runners = runners
        self._locate = locate
        self._named: dict[Run, list[str]] = {}
        self._loaded: dict[Run, list[str]] = {}
        self._focusing: dict[Run, list[str]] = {}

    def _agreed(self, path: str, part: Callable[[Run], list[_T]]) -> dict[_T, bool]:
        """What any run of the file has, each with whether all have it and one of them is certain."""
        runs = self._runners.of(path)
        parts = [part(run) for run in runs]
        common = set(parts[0]).intersection(*parts) if any(runs.values()) else set()
        return {each: each in common for found in parts for each in found}

    def files(self, path: str) -> dict[str, bool]:
        """Last loaded first, each with whether it is certain."""
        return {file: certain for file, certain in reversed(self._agreed(path, self._load).items()) if file != path}

    def _load(self, run: Run) -> list[str]:
        if run not in self._loaded:
            self._loaded[run] = self._setup(run) + (self._with_root_hooks(run) if run.shares_process else [])
        return self._loaded[run]

    def _setup(self, run: Run) -> list[str]:
        if run not in self._named:
            self._named[run] = [file for written in run.setup if (file := self._locate(run, written))]
        return self._named[run]

    def is_setup(self, path: str) -> bool:
        """A config may also load a file of the product, such as its polyfills, which knows of no runner."""
        is_named = any(path in self._setup(run) for run in self._runners.around(path) if run.setup)
        return is_named and _FOR_TESTS.search(self._files.text(path)) is not None

    def _with_root_hooks(self, run: Run) -> list[str]:
        """In Mocha and Jasmine, a hook outside any `describe` applies to the tests of every file."""
        return self._specs_with(_ROOT_HOOK, run)

    def _specs_with(self, pattern: re.Pattern[str], run: Run) -> list[str]:
        code = sorted(path for path in self._files.paths if path.endswith(SUFFIXES["typescript"]))
        specs = (path for path in code if run.includes(path) and run.ignores(path) is False)
        return [path for path in specs if pattern.search(self._files.text(path))]

    def silencers(self, path: str) -> list[str]:
        return [file for file, certain in self._agreed(path, self._may_focus).items() if certain and file != path]

    def _may_focus(self, run: Run) -> list[str]:
        if run not in self._focusing:
            self._focusing[run] = self._specs_with(_FOCUS, run) if run.shares_focus else []
        return self._focusing[run]

    def hooks(self, path: str) -> list[Hook]:
        required = self._agreed(path, lambda run: self._setup(run) if run.runner == "mocha" else [])
        facts = {file: self._files.facts(file) for file in required}
        return [
            Hook(file, (facts[file].exports[name], *members), after)
            for (name, *members), after in _MOCHA_HOOKS
            for file in required
            if name in facts[file].exports
        ]

    def options(self, path: str) -> list[DoubleOption]:
        effects = self._agreed(path, lambda run: [option.effect for option in run.options])
        options = {option.effect: option for run in self._runners.of(path) for option in run.options}
        return [options[effect]._replace(certain=certain) for effect, certain in effects.items()]
