"""Where a repository's Python projects, packages and import roots are."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from posixpath import basename, dirname

from auditor.languages.base import Files, Module
from auditor.languages.python.manifests import DISTRIBUTIONS, MANIFESTS, PythonProject, join, read_project
from auditor.languages.python.surface import strings_in
from auditor.model.facts import Attr, Call, Name, walk

TEST_FOLDERS = frozenset(("test", "tests", "e2e", "integration", "functional", "acceptance", "unit"))
_SAMPLE_FOLDERS = frozenset(("data", "testdata", "fixtures", "__fixtures__", "snapshots", "test", "tests"))
_NOT_SHIPPED = TEST_FOLDERS | {"docs", "doc", "examples", "scripts", "tools", "benchmarks", "setup", "conftest"}
_MARKERS = frozenset((*MANIFESTS, "manage.py"))


def ancestors(path: str) -> Iterator[str]:
    """The folders above a path, from the nearest to the root."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def child(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def _below(path: str, folder: str) -> str | None:
    if not folder:
        return path
    return path[len(folder) + 1 :] if f"{path}/".startswith(f"{folder}/") else None


class PythonLayout:
    """Manifests are read when a file of their project is first asked about."""

    def __init__(self, files: Files) -> None:
        self.files = files
        self._projects: dict[str, PythonProject] = {}
        self._modules: dict[str, Module] = {}
        self._inserted: dict[str, list[str]] = {}

    @cached_property
    def folders(self) -> dict[str, set[str]]:
        """The names of the Python files, and of the folders with any below them, in each folder."""
        found: dict[str, set[str]] = {}
        for path in self.files.paths:
            if path.endswith(".py"):
                for folder in ancestors(path):
                    known = folder in found
                    found.setdefault(folder, set()).add(basename(path))
                    if known:
                        break
                    path = folder
        return found

    @cached_property
    def _project_folders(self) -> set[str]:
        found = {""}
        for path in self.files.paths:
            folder, _, name = path.rpartition("/")
            # Inside a package, `setup.py` and `manage.py` are modules like any other.
            if name in _MARKERS and (name == "pyproject.toml" or not self.is_package(folder)):
                found.add(folder)
        return found

    def is_package(self, folder: str) -> bool:
        return child(folder, "__init__.py") in self.files.paths

    def project(self, folder: str) -> PythonProject:
        if folder not in self._projects:
            project = self._projects[folder] = read_project(self.files, folder)
            source = child(folder, "src")
            if source in self.folders and not self.is_package(source):
                project.roots.append(source)
            project.roots = [root for root in dict.fromkeys(project.roots) if root != folder]
        return self._projects[folder]

    def enclosing(self, path: str) -> list[PythonProject]:
        """The projects around a file, nearest first. The root always counts as one."""
        return [self.project(folder) for folder in ancestors(path or ".") if folder in self._project_folders]

    def owner(self, path: str) -> str:
        """The folder of the nearest packaging manifest."""
        marked = (folder for folder in ancestors(path) if folder in self._project_folders)
        return next((one for one in marked if any(child(one, name) in self.files.paths for name in DISTRIBUTIONS)), "")

    @cached_property
    def projects(self) -> list[PythonProject]:
        """All projects but those that are sample data for tests."""
        real = (folder for folder in self._project_folders if _SAMPLE_FOLDERS.isdisjoint(folder.split("/")[:-1]))
        return [self.project(folder) for folder in sorted(real)]

    @cached_property
    def installed(self) -> dict[str, list[tuple[str, str]]]:
        """For each top-level name that a project provides: the dotted name and the path, less `.py`, of each copy."""
        found: dict[str, list[tuple[str, str]]] = {}
        for project in self.projects:
            provided = list(project.mounts.items())
            for root in (*project.roots, project.folder):
                names = sorted({entry.removesuffix(".py") for entry in self.folders.get(root, ())})
                provided += [(name, child(root, name)) for name in names if self._ships(project, root, name)]
            for name, stem in provided:
                found.setdefault(name.partition(".")[0], []).append((name, stem))
        return found

    def _ships(self, project: PythonProject, root: str, name: str) -> bool:
        if name in project.packages or name.lower() == project.name:
            return True
        if name in _NOT_SHIPPED:
            return False
        if root != project.folder:
            return True
        is_namespace = project.name.startswith(f"{name}_") and child(root, name) in self.folders
        return is_namespace or (not project.roots and self.is_package(child(root, name)))

    def is_shipped(self, path: str) -> bool:
        """Whether the file is in the packages of a distribution."""
        project = self.project(self.owner(path))
        if not project.is_distribution:
            return False
        if any(_below(path, folder) for folder in project.mounts.values()):
            return True
        root, relative = self._placed(project, path)
        return self._ships(project, root, relative.partition("/")[0].removesuffix(".py"))

    def _placed(self, project: PythonProject, path: str) -> tuple[str, str]:
        """The root of the project that holds a path, and the rest of the path."""
        for root in sorted(project.roots, key=len, reverse=True):
            if relative := _below(path, root):
                return root, relative
        root = dirname(project.folder) if self.is_package(project.folder) else project.folder
        return root, _below(path, root) or ""

    def module(self, key: str) -> Module:
        """The module of a file, or of a folder that has no `__init__.py`."""
        if key not in self._modules:
            is_file = key not in self.folders
            stem = key.removesuffix(".py").removesuffix("/__init__") if is_file else key
            self._modules[key] = Module(key, (key,) if is_file else (), self._name(key, stem))
        return self._modules[key]

    def _name(self, key: str, stem: str) -> str:
        projects = self.enclosing(key)
        for project in projects:
            for name, folder in project.mounts.items():
                if (relative := _below(stem, folder)) is not None:
                    return ".".join(filter(None, (name, *relative.split("/"))))
        inside = (one for one in projects if any(_below(stem, root) for root in one.roots))
        return self._placed(next(inside, projects[0]), stem)[1].replace("/", ".")

    def at(self, stem: str) -> Module | None:
        """The package, module or namespace at a path without `.py`, in Python's order of preference."""
        for key in (child(stem, "__init__.py"), f"{stem}.py"):
            if key in self.files.paths:
                return self.module(key)
        return self.module(stem) if stem in self.folders else None

    def conftests(self, path: str) -> list[str]:
        found = (child(folder, "conftest.py") for folder in ancestors(path))
        return [conftest for conftest in found if conftest in self.files.paths]

    def base_folder(self, path: str) -> str:
        """The folder that pytest puts on the import path for a file: the nearest that is not a package."""
        return next((folder for folder in ancestors(path) if not self.is_package(folder)), "")

    def inserted(self, path: str) -> list[str]:
        """The folders that a file adds to `sys.path`, judged by the strings in the call."""
        if path not in self._inserted:
            self._inserted[path] = list(self._added_by(path)) if "sys.path" in self.files.text(path) else []
        return self._inserted[path]

    def _added_by(self, path: str) -> Iterator[str]:
        for node in walk(*self.files.facts(path).body):
            match node:
                case Call(callee=Attr(name="insert" | "append", target=Attr(name="path", target=Name(id="sys")))):
                    words = [word for text in strings_in(*node.args) for word in text.split("/") if word.strip(".")]
                    guesses = (join(folder, "/".join(words)) for folder in ancestors(path) if words)
                    yield from [guess for guess in guesses if guess in self.folders][:1]
