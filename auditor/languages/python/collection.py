"""The config that pytest chooses for a file that is named to it, and what that config collects."""

from __future__ import annotations

from fnmatch import fnmatchcase
from itertools import pairwise
from posixpath import basename, dirname
from typing import NamedTuple

from auditor.languages.python.layout import PythonLayout, ancestors, child
from auditor.languages.python.manifests import DISTRIBUTIONS, PYTEST_FILES, join
from auditor.languages.python.variables import listed

_DEFAULT_FILES = ["test_*.py", "*_test.py"]
_DEFAULT_UNENTERED = ["*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv", "{arch}"]


class Config(NamedTuple):
    """`folder` is pytest's rootdir. Unless a config file `is_written` there, a run from higher up has another."""

    folder: str
    options: dict[str, list[str]]
    is_written: bool

    def has(self, flag: str) -> bool:
        return flag in self.options.get("addopts", ())

    def is_off(self, option: str) -> bool:
        return "".join(self.options.get(option, ())).lower() in ("false", "f", "no", "n", "off", "0")

    def given(self, flag: str) -> list[str]:
        """The values of a flag in `addopts`, written apart from it or attached."""
        words = self.options.get("addopts", [])
        attached = f"{flag}=" if flag.startswith("--") else flag
        found = []
        for word, following in pairwise([*words, ""]):
            if word == flag:
                found.append(following)
            elif word.startswith(attached):
                found.append(word.removeprefix(attached).strip())
        return found

    def overridden(self) -> Config:
        """The config with the options that `-o` in `addopts` sets."""
        settings = [each.partition("=") for flag in ("-o", "--override-ini") for each in self.given(flag)]
        return self._replace(options=self.options | {name: value.split() for name, _, value in settings})


def _fits(pattern: str, path: str) -> bool:
    """A pattern with a slash is for the end of the path, and any other for the name."""
    return fnmatchcase(f"/{path}", f"*/{pattern}") if "/" in pattern else fnmatchcase(basename(path), pattern)


def _is_named(name: str, patterns: list[str]) -> bool:
    return any(name.startswith(pattern) or fnmatchcase(name, pattern) for pattern in patterns)


class Collection:
    def __init__(self, layout: PythonLayout) -> None:
        self._layout = layout
        self._configs: dict[str, Config] = {}
        self._ignores: dict[str, tuple[list[str], list[str]]] = {}
        self._unentered: dict[tuple[str, str], bool] = {}

    def config(self, path: str) -> Config:
        folder = dirname(path)
        if folder not in self._configs:
            self._configs[folder] = self._choose(path)
        return self._configs[folder]

    def _choose(self, path: str) -> Config:
        def holding(*names: str) -> list[str]:
            paths = self._layout.files.paths
            return [folder for folder in ancestors(path) if any(child(folder, name) in paths for name in names)]

        for project in map(self._layout.project, holding(*PYTEST_FILES, *DISTRIBUTIONS)):
            if project.pytest_files:
                return Config(project.folder, project.pytest, is_written=True).overridden()
        return Config(next(iter(holding("pyproject.toml")), ""), {}, is_written=False)

    def conftests(self, path: str) -> dict[str, bool]:
        """Those that pytest may load for a file, nearest first, each with whether it surely does."""
        config = self.config(path)
        cuts = config.given("--confcutdir")
        above = set(ancestors(join(config.folder, cuts[-1]) if cuts else config.folder))
        loaded = {conftest: dirname(conftest) not in above for conftest in self._layout.conftests(path)}
        if config.has("--noconftest"):
            return {}
        return {conftest: certain for conftest, certain in loaded.items() if certain or not config.is_written}

    def file_pattern(self, path: str) -> str:
        """The pattern of `python_files` that the file fits, if any."""
        patterns = self.config(path).options.get("python_files", _DEFAULT_FILES)
        return next((pattern for pattern in patterns if _fits(pattern, path)), "")

    def _names(self, path: str, is_class: bool) -> list[str] | None:
        return self.config(path).options.get("python_classes" if is_class else "python_functions")

    def collects(self, path: str, name: str, is_class: bool) -> bool:
        patterns = self._names(path, is_class)
        return name.startswith("Test" if is_class else "test") if patterns is None else _is_named(name, patterns)

    def passes_over(self, path: str, name: str, is_class: bool) -> bool:
        patterns = self._names(path, is_class)
        return patterns is not None and not _is_named(name, patterns)

    def is_in_test_paths(self, path: str) -> bool:
        """Whether a run that is given no path comes to the file."""
        config = self.config(path)
        wanted = [join(config.folder, glob) for glob in config.options.get("testpaths", ["."])]
        return any(not glob or fnmatchcase(f"{path}/", f"{glob}/*") for glob in wanted)

    def is_ignored(self, path: str) -> bool:
        config = self.config(path)
        if "python_files" in config.options and basename(path).startswith("test") and not self.file_pattern(path):
            return True
        return self._is_listed(path, config) or self._is_unentered(dirname(path), config)

    def _is_unentered(self, folder: str, config: Config) -> bool:
        if folder == config.folder:
            return False
        key = folder, config.folder
        if key not in self._unentered:
            self._unentered[key] = (
                any(_fits(pattern, folder) for pattern in config.options.get("norecursedirs", _DEFAULT_UNENTERED))
                or self._is_listed(folder, config)
                or self._is_unentered(dirname(folder), config)
            )
        return self._unentered[key]

    def _is_listed(self, path: str, config: Config) -> bool:
        folder = dirname(path)
        if folder not in self._ignores:
            self._ignores[folder] = (
                self._ignored(path, config, "collect_ignore", "--ignore"),
                self._ignored(path, config, "collect_ignore_glob", "--ignore-glob"),
            )
        names, globs = self._ignores[folder]
        return path in names or any(fnmatchcase(path, glob) for glob in globs)

    def _ignored(self, path: str, config: Config, variable: str, flag: str) -> list[str]:
        """Only the nearest conftest.py that sets the variable counts. What it ignores on some machines still runs."""
        found = [join(config.folder, written) for written in config.given(flag)]
        for conftest, is_loaded in self.conftests(path).items():
            if is_loaded and (entries := listed(self._layout.files, conftest, variable)) is not None:
                return found + [join(dirname(conftest), written) for written, certain in entries.items() if certain]
        return found
