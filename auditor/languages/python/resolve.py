"""The Python resolver: modules, their published surface, and pytest's view of the files."""

from __future__ import annotations

from collections.abc import Sequence
from fnmatch import fnmatchcase
from posixpath import basename, dirname, join, normpath

from auditor.languages.base import HOLE, ROOT, Breach, FileRole, Files, Launch, Module, Resolution, Resolver
from auditor.languages.python.imports import Importer
from auditor.languages.python.kits import Kits
from auditor.languages.python.layout import TEST_FOLDERS, Layout, child
from auditor.languages.python.programs import Programs
from auditor.languages.python.surface import bound_names, flatten, is_private, strings_in
from auditor.model.facts import Assign, Class, Function, Import, ImportKind, walk

_DEFAULT_TEST_FILES = ("test_*.py", "*_test.py")
_DEFAULT_NAMES = ("test", "test*", "Test", "Test*")  # The facts already say what these collect.
_USE_PUBLIC = "use the package's public names, or list the name in `allow-private` if it is public API"
_BY_PATH = Breach("is a product file loaded by its path", "import the package by its public name")


def _covers(globs: list[str], path: str) -> bool:
    """Whether a glob matches the path, or a folder above it."""
    return any(glob in ("", ".") or fnmatchcase(f"{path}/", f"{glob}/*") for glob in globs)


class PythonResolver(Resolver):
    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self._layout = Layout(files)
        self._importer = Importer(self._layout)
        self._programs = Programs(self._importer)
        self._kits = Kits(self._layout)
        self._resolved: dict[tuple[str, str], Resolution] = {}
        self._roles: dict[str, FileRole] = {}
        self._ambient: dict[str, list[str]] = {}
        self._names: dict[tuple[str, type], list[str]] = {}
        self._patterns: dict[str, Sequence[str]] = {}

    def resolve(self, importer: str, specifier: str, kind: ImportKind = "module") -> Resolution:
        if kind == "path":
            return self._by_path(importer, specifier)
        # Files of a folder resolve alike, except that `redis.py` does not mean itself by `import redis`.
        folder, _, name = importer.rpartition("/")
        key = importer if name[:-3] == specifier.partition(".")[0] else folder, specifier
        if key not in self._resolved:
            found = self._importer.find(importer, specifier)
            if found.module is not None:
                dotted = found.module.name if specifier.startswith(".") else specifier
                found = found._replace(breach=_private_module(dotted))
            self._resolved[key] = found
        found = self._resolved[key]
        if found.external and (module := self._importer.on_own_path(importer, specifier)):
            return Resolution(module, breach=_private_module(specifier))
        return found

    def _by_path(self, importer: str, specifier: str) -> Resolution:
        path = self._programs.locate(specifier, (dirname(importer), self.package_of(importer), ""))
        if path is not None:
            return Resolution(self.module_of(path), breach=_BY_PATH)
        # A file outside the project, or one that the test writes, is no concern of the audit.
        inside = specifier.startswith((ROOT, "./", "../")) and specifier.endswith(".py") and HOLE not in specifier
        return Resolution() if inside else Resolution(external=specifier)

    def module_of(self, path: str) -> Module:
        return self._layout.module(path)

    def submodule(self, module: Module, name: str) -> Module | None:
        if not name or "/" in name or "." in name or name == "__init__":
            return None
        if module.files:
            return self._layout.at(child(dirname(module.key), name)) if basename(module.key) == "__init__.py" else None
        # The portions of a namespace package may lie in several projects.
        places = self._importer.installed([*module.name.split("."), name])
        portions = (self._importer.follow(stem, rest) for stem, rest in places)
        return self._layout.at(child(module.key, name)) or next(filter(None, portions), None)

    def conceals(self, module: Module, name: str, hidden: bool) -> Breach | None:
        if is_private(name):
            return Breach(f"is private to `{module.name}`", _USE_PUBLIC)
        if hidden:
            remedy = "use a name that the module lists, or add this one to `__all__`"
            return Breach(f"is not in the `__all__` of `{module.name}`", remedy, "advisory")
        return None

    def role(self, path: str) -> FileRole:
        if path not in self._roles:
            is_support = basename(path) == "conftest.py"
            if not is_support and self._is_collected(path):
                self._roles[path] = "test"
            else:
                is_kit = "/tests/" not in f"/{path}" and self._kits.holds(path)
                self._roles[path] = "support" if is_support or is_kit else "source"
        return self._roles[path]

    def _is_collected(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        if folder not in self._patterns:
            configured = (project.python_files for project in self._layout.enclosing(path))
            self._patterns[folder] = next(filter(None, configured), _DEFAULT_TEST_FILES)
        in_tests = not TEST_FOLDERS.isdisjoint(folder.split("/"))
        for pattern in self._patterns[folder]:
            if fnmatchcase(f"/{path}", f"*/{pattern}") if "/" in pattern else fnmatchcase(name, pattern):
                # `python_files = *.py` relies on `testpaths` to keep pytest out of the product.
                return pattern != "*.py" or in_tests
        if not name.startswith("test"):
            return False
        # unittest's `test*.py` also matches `testing.py` and the like, which only their contents tell apart.
        return (in_tests and name.startswith(("tests.", "tests_", "test_"))) or self._declares_tests(path)

    def is_passed_over(self, path: str) -> bool:
        projects = self._layout.enclosing(path)
        wanted = next(filter(None, (project.testpaths for project in projects)), [])
        ignored = [glob for project in projects for glob in project.ignored]
        for conftest in self._layout.conftests(path):
            names = self._assigned(conftest, "collect_ignore") + self._assigned(conftest, "collect_ignore_glob")
            ignored += [normpath(join(dirname(conftest), name)) for name in names]
        folders = [f"*/{name.strip('/')}" for project in projects for name in project.norecursedirs]
        if _covers(ignored, path) or _covers(folders, f"/{dirname(path)}"):
            return True
        return bool(wanted) and not _covers(wanted, path)

    def collects(self, path: str, node: Function | Class) -> bool:
        key = dirname(path), type(node)
        if key not in self._names:
            projects = self._layout.enclosing(path)
            configured = (one.python_classes if isinstance(node, Class) else one.python_functions for one in projects)
            self._names[key] = [each for each in next(filter(None, configured), []) if each not in _DEFAULT_NAMES]
        name = node.name.id if node.name else ""
        return any(name.startswith(pattern) or fnmatchcase(name, pattern) for pattern in self._names[key])

    def _declares_tests(self, path: str) -> bool:
        body = list(flatten(self.files.facts(path).body))
        if not any(isinstance(node, Function) and node.role == "test" for node in walk(*body)):
            return False
        return not self._layout.is_shipped(path) or any(
            (isinstance(node, Import) and node.specifier.id == "pytest")
            or (isinstance(node, Class) and any(isinstance(one, Function) and one.role == "test" for one in node.body))
            for node in body
        )

    def package_of(self, path: str) -> str:
        return self._layout.owner(path)

    def launches(self, words: Sequence[str], caller: str) -> list[Launch]:
        return self._programs.launches(words, caller)

    def ambient(self, path: str) -> list[str]:
        folder = dirname(path)
        if folder not in self._ambient:
            found = self._ambient[folder] = self._layout.conftests(path)
            found += self._files_of(path, [name for one in self._layout.enclosing(path) for name in one.plugins])
            # The list grows as it is read, since a plugin may name further plugins.
            for file in found:
                found += [plugin for plugin in self._plugins(file) if plugin not in found]
        return [file for file in self._ambient[folder] if file != path]

    def _plugins(self, path: str) -> list[str]:
        return self._files_of(path, self._assigned(path, "pytest_plugins"))

    def _assigned(self, path: str, variable: str) -> list[str]:
        """The strings that a module assigns to one of its variables."""
        return [
            text
            for node in flatten(self.files.facts(path).body)
            if isinstance(node, Assign) and node.value and variable in bound_names(node.target)
            for text in strings_in(node.value)
        ]

    def _files_of(self, path: str, names: list[str]) -> list[str]:
        modules = (self.resolve(path, name).module for name in dict.fromkeys(names))
        return [file for module in modules if module is not None for file in module.files]

    def is_published(self, path: str) -> bool:
        return path.endswith(".py") and self._layout.is_shipped(path) and self.role(path) == "source"

    def may_be_first_party(self, importer: str, pattern: str) -> bool:
        known = pattern.partition(HOLE)[0]
        if not known or known.startswith("."):
            return True
        if "." in known or known == pattern:
            return not self.resolve(importer, known.partition(".")[0]).external
        near, _ = self._importer.roots(importer)
        local = (name for root in near for name in self._layout.folders.get(root, ()))
        return any(name.startswith(known) for name in (*self._layout.installed, *local))


def _private_module(dotted: str) -> Breach | None:
    names = dotted.split(".")
    for depth, name in enumerate(names, 1):
        if is_private(name):
            inside = f"is inside the private module `{'.'.join(names[:depth])}`"
            return Breach("is a private module" if depth == len(names) else inside, _USE_PUBLIC)
    return None
