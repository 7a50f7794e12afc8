"""Resolves Go imports to packages."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence

from auditor.languages.base import FileRole, Files, Hook, Launch, Module, Resolution, Resolver
from auditor.languages.go.binaries import Binaries
from auditor.languages.go.constraints import may_hold
from auditor.languages.go.layout import GoLayout, Place, is_test
from auditor.languages.go.names import without_version
from auditor.languages.go.programs import Programs
from auditor.languages.samples import Samples
from auditor.model.facts import ImportKind
from auditor.model.findings import Breach

_LINKED = Breach(
    "is bound with `go:linkname`, past what its package exports",
    "remove the directive and reach the behaviour through an exported name or an entrypoint",
)


class GoResolver(Resolver):
    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self._layout = GoLayout(files)
        self._programs = Programs(self._layout)
        self._resolved: dict[tuple[str, str, ImportKind], Resolution] = {}
        self._modules: dict[tuple[str, str, str], Module] = {}
        self._binaries = Binaries(self._layout)
        self._samples = Samples(files, is_test, self.is_passed_over)

    def resolve(self, importer: str, specifier: str, kind: ImportKind = "module") -> Resolution:
        key = (posixpath.dirname(importer), specifier, kind)
        if key not in self._resolved:
            self._resolved[key] = self._resolve(*key)
        return self._resolved[key]

    def _resolve(self, folder: str, specifier: str, kind: ImportKind) -> Resolution:
        # The linker calls a program's own package `main`, whatever its import path.
        is_own_main = kind == "link" and specifier == "main" and "main" in self._layout.packages(folder)
        place = Place(folder, True) if is_own_main else self._layout.locate(folder, specifier)
        if not place.first_party:
            return Resolution(external=without_version(specifier))
        if place.folder is None or (name := self._layout.importable(place.folder)) is None:
            return Resolution()
        module = self._module(place.folder, name, with_tests=place.folder == folder)
        return Resolution(module, breach=_LINKED if kind == "link" else None) if module.files else Resolution()

    def _module(self, folder: str, name: str, with_tests: bool) -> Module:
        """The folder alone is the key of the package as others import it."""
        files = tuple(path for path in self._layout.packages(folder)[name] if with_tests or not is_test(path))
        key = folder or "."
        if any(map(is_test, files)) or name != self._layout.importable(folder):
            key = f"{key} [{name}]"
        return Module(key, files, name)

    def module_of(self, path: str) -> Module:
        """A test file does not see the test files that are never built together with it."""
        layout, folder = self._layout, posixpath.dirname(path)
        name = layout.header(path).package
        if not name or not layout.is_built(path):
            return Module(path, (path,), name or path)
        own = layout.constraint(path) if is_test(path) else ""
        if (folder, name, own) not in self._modules:
            whole = self._module(folder, name, with_tests=True)
            seen = (file for file in whole.files if not is_test(file) or may_hold(own, layout.constraint(file)))
            self._modules[folder, name, own] = whole._replace(files=tuple(seen))
        return self._modules[folder, name, own]

    def role(self, path: str) -> FileRole:
        return "test" if is_test(path) else "source"

    def is_built(self, path: str) -> bool:
        return self._layout.is_built(path) and not self._samples.holds(path)

    def ambient(self, path: str) -> list[str]:
        return self._binaries.start_up(path).others

    def namers(self, path: str) -> tuple[str, ...]:
        return self._binaries.test_files(posixpath.dirname(path))

    def companions(self, path: str) -> list[str]:
        return [file for file in self._binaries.start_up(path).own if file != path]

    def doubtful_support(self, path: str) -> list[str]:
        return self._binaries.start_up(path).doubtful

    def hooks(self, path: str) -> list[Hook]:
        return [hook for hook in self._binaries.start_up(path).hooks if hook.path != path]

    def is_passed_over(self, path: str) -> bool:
        *folders, _ = path.split("/")
        return "vendor" in folders[:-1] or any(name == "testdata" or name[0] in "_." for name in folders)

    def package_of(self, path: str) -> str:
        return self._layout.nearest(posixpath.dirname(path))

    def launches(self, words: Sequence[str], caller: str) -> list[Launch]:
        return self._programs.launches(words, caller)
