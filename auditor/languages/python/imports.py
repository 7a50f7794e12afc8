"""Finding the module that a dotted name means to a file, without knowing the real import path."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import cached_property
from posixpath import dirname

from auditor.languages.base import Module, Resolution
from auditor.languages.python.layout import TEST_FOLDERS, PythonLayout, ancestors, child

# Modules that a build writes, or that discovery leaves out.
_ABSENT_NAMES = ("_version", "__version__", "version", "vendor")
_ABSENT_ENDINGS = ("_pb2", "_pb2_grpc")
_COMPILED = (".pyi", ".pyx", ".c", ".cpp", ".rs")
# Libraries whose users keep a folder of the same name.
_TOOL_FOLDERS = frozenset(("alembic", "ansible", "airflow", "docker", "gunicorn", "kubernetes", "locust"))

Place = tuple[str, list[str]]
"""The path, less `.py`, of a top-level module, and the names to follow from it."""


class Importer:
    """Tries the roots that are nearest to the importing file first."""

    def __init__(self, layout: PythonLayout) -> None:
        self.layout = layout
        self._roots: dict[str, tuple[list[str], list[str]]] = {}

    def find(self, importer: str, specifier: str) -> Resolution:
        dotted = specifier.lstrip(".")
        names = dotted.split(".") if dotted else []
        if not specifier or not all(names) or "/" in specifier:
            return Resolution() if specifier.startswith(".") else Resolution(external=specifier or "?")
        if level := len(specifier) - len(dotted):
            return self._relative(importer, specifier, level, names)
        near, around = self.roots(importer)
        if names[0] in sys.stdlib_module_names:
            # Only a module beside the importer or at a root of its project takes the place of a standard one.
            places = [place for place in self._places(near, names) if self._is_regular(place[0], importer)]
            return self._first(places, specifier) or Resolution(external=specifier)
        places = [place for place in self._places(near + around, names) if f"{place[0]}.py" != importer]
        found = self._first(places, specifier)
        if found is not None and found.module and found.module.files:
            return found
        places += self.installed(names)
        return self._first(places, specifier) or self._namespace(importer, places, specifier, names)

    def on_own_path(self, importer: str, specifier: str) -> Module | None:
        """The module in a folder that the importing file itself adds to `sys.path`."""
        names = specifier.split(".")
        # Every result depends on a file that is read here, so the name must first be a likely one.
        if names[0] not in self._own_names or self.layout.is_shipped(importer):
            return None
        places = self._places(self.layout.inserted(importer), names)
        return next(filter(None, (self.follow(*place) for place in places)), None)

    @cached_property
    def _own_names(self) -> set[str]:
        """The names of modules and folders outside the tests, but for those that a library also has."""
        folders = self.layout.folders.items()
        entries = (entries for folder, entries in folders if TEST_FOLDERS.isdisjoint(folder.split("/")))
        required = {name for project in self.layout.projects for name in project.requires}
        return {name.removesuffix(".py") for each in entries for name in each} - required - sys.stdlib_module_names

    def roots(self, importer: str) -> tuple[list[str], list[str]]:
        """The folders that are surely on a file's import path, and those that may be."""
        layout, folder = self.layout, dirname(importer)
        if folder not in self._roots:
            projects = layout.enclosing(importer)
            declared = [root for one in projects for root in (*one.pythonpath, *one.roots, one.folder)]
            conftests = layout.conftests(importer)
            around = [root for conftest in conftests for root in layout.inserted(conftest)]
            near = declared
            # The folders of a namespace package are not roots, although they have no `__init__.py`.
            if not layout.is_shipped(importer) or not TEST_FOLDERS.isdisjoint(folder.split("/")):
                near = [*map(layout.base_folder, (importer, *conftests)), *declared]
                around += [one for one in ancestors(importer) if not layout.is_package(one)]
            around += [child(one.folder, name) for one in projects for name in ("src", "lib")]
            self._roots[folder] = list(dict.fromkeys(near)), [one for one in dict.fromkeys(around) if one not in near]
        return self._roots[folder]

    def _places(self, roots: list[str], names: list[str]) -> Iterator[Place]:
        head, folders = names[0], self.layout.folders
        for root in roots:
            entries = folders.get(root, ())
            if head in entries or f"{head}.py" in entries:
                yield child(root, head), names[1:]

    def installed(self, names: list[str]) -> Iterator[Place]:
        """Where the projects of the repository would put a dotted name."""
        for name, stem in self.layout.installed.get(names[0], ()):
            prefix = name.split(".")
            if names[: len(prefix)] == prefix:
                yield stem, names[len(prefix) :]

    def _is_regular(self, stem: str, importer: str = "") -> bool:
        module = self.layout.at(stem)
        return module is not None and bool(module.files) and (module.key != importer or self.layout.is_package(stem))

    def follow(self, stem: str, names: list[str]) -> Module | None:
        return self.layout.at("/".join(filter(None, (stem, *names))))

    def _first(self, places: list[Place], specifier: str) -> Resolution | None:
        """The module in the first place that has it. None unless some place is in a regular package or module."""
        for stem, names in places:
            module = self.follow(stem, names)
            if module is not None and (module.files or self._is_owned(stem, names)):
                return Resolution(module)
        owned = [place for place in places if self._is_owned(*place)]
        return self._missing(owned, specifier) if owned else None

    def _is_owned(self, stem: str, names: list[str]) -> bool:
        """Whether the way passes a regular package or module, into which no other distribution can install."""
        return any(self._is_regular("/".join((stem, *names[:depth]))) for depth in range(len(names) + 1))

    def _missing(self, places: list[Place], specifier: str) -> Resolution:
        """A first-party name without a file is an error, unless a build would make it."""
        for stem, names in places:
            for name in names:
                stem = child(stem, name)
                if self.layout.at(stem) is None:
                    built = any(stem + ending in self.layout.files.paths for ending in _COMPILED)
                    if (
                        built
                        or name in _ABSENT_NAMES
                        or names[-1].endswith(_ABSENT_ENDINGS)
                        or "six.moves" in specifier
                    ):
                        return Resolution(external=specifier)
                    break
        return Resolution()

    def _relative(self, importer: str, specifier: str, level: int, names: list[str]) -> Resolution:
        above = list(ancestors(importer))
        if level > len(above):
            return Resolution()
        folder = above[level - 1]
        module = self.follow(folder, names)
        if module is not None and not names and module.key == f"{folder}.py":
            module = self.layout.module(folder)
        return Resolution(module) if module else self._missing([(folder, names)], specifier)

    def _namespace(self, importer: str, places: list[Place], specifier: str, names: list[str]) -> Resolution:
        """Folders without `__init__.py` lose to an installed library of the same name, and may be shared with one."""
        head = names[0].lower()
        projects = self.layout.enclosing(importer)
        required = {name for project in projects for name in project.requires} if places else set()
        if head in _TOOL_FOLDERS or (head in required and head not in self._distributions):
            return Resolution(external=specifier)
        for stem, rest in places:
            module = self.follow(stem, rest)
            if module is not None and self._holds_more_than_tests(module.key):
                return Resolution(module)
        shared = any(name.startswith(f"{head}_") for name in required - self._distributions)
        if not shared and len(names) > 1:
            for stem, rest in places:
                entries = self.layout.folders.get(stem, ())
                if any(map(_is_plain_module, entries)) or head in self._distributions:
                    return self._missing([(stem, rest)], specifier)
        return Resolution(external=specifier)

    @cached_property
    def _distributions(self) -> set[str]:
        return {project.name for project in self.layout.projects}

    def _holds_more_than_tests(self, folder: str) -> bool:
        """`tests/redis/`, with nothing but tests in it, is not what `import redis` means."""
        entries = self.layout.folders.get(folder, ())
        return folder.rpartition("/")[2] in TEST_FOLDERS or any(
            _is_plain_module(entry) or not entry.endswith(".py") for entry in entries
        )


def _is_plain_module(name: str) -> bool:
    return name.endswith(".py") and not name.startswith(("test_", "conftest")) and not name.endswith("_test.py")
