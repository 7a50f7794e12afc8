"""The Python resolver: modules, their published surface, and pytest's view of the files."""

from __future__ import annotations

from collections.abc import Sequence
from posixpath import basename, dirname

from auditor.languages.base import HOLE, ROOT, FileRole, Files, Hook, Launch, Module, Resolution, Resolver
from auditor.languages.python.collection import Collection
from auditor.languages.python.imports import Importer
from auditor.languages.python.kits import Kits
from auditor.languages.python.layout import TEST_FOLDERS, PythonLayout, child
from auditor.languages.python.programs import Programs
from auditor.languages.python.support import Support
from auditor.languages.python.surface import flatten, is_private
from auditor.languages.samples import Samples
from auditor.model.facts import Class, Function, Import, ImportKind, walk
from auditor.model.findings import Breach

_USE_PUBLIC = "use the package's public names, or list the name in `allow-private` if it is public API"
_BY_PATH = Breach("is a product file loaded by its path", "import the package by its public name", by_path=True)


class PythonResolver(Resolver):
    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self._layout = PythonLayout(files)
        self._importer = Importer(self._layout)
        self._programs = Programs(self._importer)
        self._kits = Kits(self._layout)
        self._resolved: dict[tuple[str, str], Resolution] = {}
        self._roles: dict[str, FileRole] = {}
        self._collection = Collection(self._layout)
        self._support = Support(self._layout, self._importer, self._collection)
        self._samples = Samples(files, self._is_test_file, self._collection.is_ignored)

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
        if hidden and self.submodule(module, name) is None:
            remedy = "use a name that the module lists, or import this one from the module that publishes it"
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
        in_tests = not TEST_FOLDERS.isdisjoint(folder.split("/"))
        if pattern := self._collection.file_pattern(path):
            # `python_files = *.py` relies on `testpaths` to keep pytest out of the product.
            return pattern != "*.py" or in_tests
        if not name.startswith("test"):
            return False
        # unittest's `test*.py` also matches `testing.py` and the like, which only their contents tell apart.
        return (in_tests and name.startswith(("tests.", "tests_", "test_"))) or self._declares_tests(path)

    def _is_test_file(self, path: str) -> bool:
        return path.endswith(".py") and self.role(path) == "test"

    def is_built(self, path: str) -> bool:
        return not self._samples.holds(path)

    def is_ignored(self, path: str) -> bool:
        return self._collection.is_ignored(path)

    def filters(self, path: str) -> tuple[str, ...]:
        from auditor.languages.python import selection

        return selection.filters(self._collection.config(path))

    def deselects(self, path: str, test_id: str, marks: tuple[str, ...]) -> bool:
        from auditor.languages.python import selection

        return selection.deselects(self._collection.config(path), test_id, marks)

    def is_passed_over(self, path: str) -> bool:
        return self._collection.is_ignored(path) or not self._collection.is_in_test_paths(path)

    def collects(self, path: str, name: str, is_class: bool) -> bool:
        return self._collection.collects(path, name, is_class)

    def collects_imports(self, path: str) -> bool:
        return not self._collection.config(path).is_off("collect_imported_tests")

    def passes_over(self, path: str, name: str, is_class: bool) -> bool:
        return self._collection.passes_over(path, name, is_class)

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
        return list(self._support.files(path))

    def fixture_files(self, path: str) -> list[str]:
        return list(self._support.plugins(path))

    def doubtful_support(self, path: str) -> list[str]:
        return [file for file, certain in self._support.files(path).items() if not certain]

    def hooks(self, path: str) -> list[Hook]:
        return self._support.hooks(path)

    def used_fixtures(self, path: str) -> list[str]:
        return self._collection.config(path).options.get("usefixtures", [])

    def doubtful_fixtures(self, path: str) -> list[str]:
        return self._support.names_in_hooks(path)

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
