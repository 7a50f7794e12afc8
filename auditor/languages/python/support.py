"""The conftest files, plugins and packages that pytest loads for a test file, and the hooks that it calls in them."""

from __future__ import annotations

import re
from functools import cached_property
from posixpath import basename, dirname

from auditor.languages.base import Hook
from auditor.languages.python.collection import Collection
from auditor.languages.python.imports import Importer
from auditor.languages.python.layout import PythonLayout, ancestors, child
from auditor.languages.python.surface import defined_names, flatten
from auditor.languages.python.variables import listed
from auditor.model.facts import STAR, Assign, Const, Function, Import, Name, Node, walk
from auditor.model.nodes import spelling

Loaded = dict[str, bool]
"""Files in order, each with whether every run loads it."""

_SESSION_HOOKS = (
    *("pytest_configure", "pytest_sessionstart", "pytest_collection", "pytest_collection_modifyitems"),
    *("pytest_collection_finish", "pytest_runtestloop", "pytest_runtest_protocol", "pytest_runtest_setup"),
)
_CALL_HOOKS = ("pytest_runtest_call", "pytest_pyfunc_call")
_LATER_HOOKS = ("pytest_runtest_teardown", "pytest_sessionfinish", "pytest_unconfigure")
_LISTS_FILES = re.compile(r"\b(?:r?glob|iterdir|listdir|iter_modules)\(")
_PREPARES = re.compile(
    r"\b(?:setup_module|setUpModule|teardown_module|tearDownModule)\b|^\S.*\.start\(\)", re.MULTILINE
)
_ACTS = re.compile(r"^def pytest_|\bautouse\s*=\s*True", re.MULTILINE)
_NO_PLUGIN = re.compile(r"^(?:test_.*|.*_test|tests|conftest)\.py$")
_ADDS_FIXTURES = re.compile(r"\b(?:fixturenames|usefixtures|getfixturevalue)\b")


def _texts_of_hooks(body: list[Node]) -> list[str]:
    """Those in the hooks that mention fixtures, and in the definitions of the file that they use."""
    definitions = {spelling(node.target): node for node in body if isinstance(node, Assign)}
    functions = {node.name.id: node for node in body if isinstance(node, Function) and node.name}
    known: dict[str, Node] = {**definitions, **functions}
    found: list[str] = []
    for hook in [node for name, node in known.items() if name.startswith("pytest_")]:
        used, parts = [hook], []
        for node in used:
            inner = list(walk(node))
            parts += inner
            used += {known[each.id] for each in inner if isinstance(each, Name) and each.id in known} - set(used)
        texts = [each.value for each in parts if isinstance(each, Const) and isinstance(each.value, str)]
        if any(_ADDS_FIXTURES.fullmatch(word) for word in (*texts, *map(spelling, parts))):
            found += texts
    return sorted(found)


class Support:
    def __init__(self, layout: PythonLayout, importer: Importer, collection: Collection) -> None:
        self._layout = layout
        self._importer = importer
        self._collection = collection
        self._plugins: dict[str, Loaded] = {}
        self._packages: dict[str, Loaded] = {}
        self._acting: dict[str, list[str]] = {}
        self._texts: dict[str, list[str]] = {}
        self._defined: dict[str, set[str]] = {}

    def files(self, path: str) -> Loaded:
        return self.plugins(path) | {file: True for file in self._packages_of(path) if file != path}

    def plugins(self, path: str) -> Loaded:
        """The conftest files and the plugins. Of two fixtures with one name, that of the earlier file wins.

        Plugins and the conftest.py in the rootdir apply everywhere, and of these the last to be registered wins.
        """
        conftests = self._collection.conftests(path)
        everywhere = dict(self._plugins_for(path))
        top = child(self._collection.config(path).folder, "conftest.py")
        if top in conftests:
            everywhere[top] = conftests.pop(top)
        if "pytest_plugins" in self._layout.files.own_text(path):
            self._follow(path, True, everywhere, path)
        everywhere = dict.fromkeys(self._of_other_tests(path, everywhere), False) | everywhere
        found = conftests | dict(reversed(everywhere.items()))
        return {file: certain for file, certain in found.items() if file != path}

    def _plugins_for(self, path: str) -> Loaded:
        """In the order of registration: `-p`, entry points, and then what each conftest.py names."""
        folder = dirname(path)
        if folder not in self._plugins:
            loaded = self._plugins[folder] = {}
            config = self._collection.config(path)
            names = [name for name in config.given("-p") if not name.startswith("no:")]
            if not config.has("--disable-plugin-autoload"):
                names += self._entry_points(path)
            for name in names:
                self._load(name, path, True, loaded, path)
            for conftest, certain in reversed(self._collection.conftests(path).items()):
                self._follow(conftest, certain, loaded, path)
        return self._plugins[folder]

    def _of_other_tests(self, path: str, loaded: Loaded) -> list[str]:
        """The plugins that act unasked and that another test file names, which a run of both files applies to both."""
        folders = [folder for folder in ancestors(path) if "test" in folder]
        acting = [file for folder in folders for file in self._acting_in(folder) if file not in loaded]
        return [file for file in acting if file in self._named_by_tests]

    def _acting_in(self, folder: str) -> list[str]:
        """The support with a hook or an automatic fixture, in a folder and in those of its own that hold no tests."""
        if folder not in self._acting:
            listing, files = self._layout.folders, self._layout.files
            inner = [child(folder, name) for name in sorted(listing.get(folder, ()))]
            plain = [each for each in inner if each in listing and not any(map(_NO_PLUGIN.search, listing[each]))]
            found = inner + [child(each, name) for each in plain for name in sorted(listing[each])]
            modules = [file for file in found if file.endswith(".py") and not _NO_PLUGIN.search(basename(file))]
            self._acting[folder] = [file for file in modules if _ACTS.search(files.text(file))]
        return self._acting[folder]

    @cached_property
    def _named_by_tests(self) -> Loaded:
        """All results then depend on all test files, so this is asked only where there is such a plugin."""
        files = self._layout.files
        loaded: Loaded = {}
        for file in sorted(files.paths):
            if file.endswith(".py") and self._collection.file_pattern(file) and "pytest_plugins" in files.text(file):
                self._follow(file, False, loaded, file)
        return loaded

    def _entry_points(self, path: str) -> dict[str, str]:
        """Those of the projects around the file, and of the repository's others that these require."""
        around = self._layout.enclosing(path)
        required = {name for project in around for name in project.requires}
        others = [project for project in self._layout.projects if project.name and project.name in required]
        return {name: module for project in (*others, *around) for name, module in project.plugins.items()}

    def _follow(self, file: str, certain: bool, loaded: Loaded, test: str) -> None:
        plugins = listed(self._layout.files, file, "pytest_plugins")
        for names, always in (plugins or {}).items():
            for name in names.split(","):
                self._load(name, file, certain and always, loaded, test)
        if plugins is not None and _LISTS_FILES.search(self._layout.files.text(file)):
            for found in self._named_by_folder(file):
                loaded.setdefault(found, False)

    def _named_by_folder(self, file: str) -> list[str]:
        """The modules in the folders that a file's texts name, from which it may compute its plugins."""
        files = self._layout.files
        texts = [node.value for node in walk(*files.facts(file).body) if isinstance(node, Const)]
        names = {
            text.partition("*")[0].rpartition("/")[0] if "*" in text else text
            for text in texts
            if isinstance(text, str)
        }
        folders = {child(start, name) for name in names if name.strip("./") for start in ("", dirname(file))}
        modules = [path for path in sorted(files.paths) if dirname(path) in folders and path.endswith(".py")]
        return [path for path in modules if not path.endswith("conftest.py") and "fixture" in files.text(path)]

    def _load(self, name: str, importer: str, certain: bool, loaded: Loaded, test: str) -> None:
        flags = self._collection.config(test).given("-p")
        if f"no:{name}" in flags or f"no:{name.removeprefix('pytest_')}" in flags:
            return
        module = self._importer.find(importer, self._entry_points(test).get(name, name)).module
        if not module:
            return
        for file in module.files:
            if file not in loaded or (certain and not loaded[file]):
                loaded[file] = certain
                self._follow(file, certain, loaded, test)

    def _packages_of(self, path: str) -> Loaded:
        """The `__init__.py` files around a test that prepare anything for it."""
        folder, files = dirname(path), self._layout.files
        if folder not in self._packages:
            above = set(ancestors(self._collection.config(path).folder))
            found = (child(each, "__init__.py") for each in ancestors(path) if each not in above)
            self._packages[folder] = {
                file: True for file in found if file in files.paths and _PREPARES.search(files.text(file))
            }
        return self._packages[folder]

    def hooks(self, path: str) -> list[Hook]:
        """A conftest.py or a plugin has only pytest's hooks, and a package only its `setup_module` and its pair."""
        packages = list(self._packages_of(path))
        plugins = list(self.plugins(path))
        return [
            *self._named(plugins, _SESSION_HOOKS),
            *self._named(packages[::-1], ("setUpModule", "setup_module")),
            *self._named(plugins, _CALL_HOOKS),
            *self._named(packages, ("tearDownModule", "teardown_module"), after=True),
            *self._named(plugins, _LATER_HOOKS, after=True),
        ]

    def names_in_hooks(self, path: str) -> list[str]:
        """The texts that may be the names of fixtures which a hook gives to tests."""
        for file in self.plugins(path):
            if file not in self._texts:
                files = self._layout.files
                body = files.facts(file).body if _ADDS_FIXTURES.search(files.text(file)) else []
                self._texts[file] = _texts_of_hooks(body)
        return [text for file in self.plugins(path) for text in self._texts[file]]

    def _named(self, files: list[str], names: tuple[str, ...], after: bool = False) -> list[Hook]:
        for file in files:
            if file not in self._defined:
                body = self._layout.files.facts(file).body
                imported = (each.local for node in flatten(body) if isinstance(node, Import) for each in node.bindings)
                self._defined[file] = {*defined_names(body), *filter(None, imported)}
        hooks = (Hook(file, (name,), after) for name in names for file in files)
        return [hook for hook in hooks if not self._defined[hook.path].isdisjoint((*hook.names, STAR))]
