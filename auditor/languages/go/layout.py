"""Which files form each package, and which folder each import path names."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from auditor.languages.base import Files
from auditor.languages.go.constraints import constraint_of, may_hold
from auditor.languages.go.header import Header, read_header
from auditor.languages.go.manifests import Manifest, inside, is_relative, parse_manifest


class Place(NamedTuple):
    """Where an import path leads: to a `folder` of Go files or, without one, to a library or to nothing."""

    folder: str | None = None
    first_party: bool = False


def is_test(path: str) -> bool:
    return path.endswith("_test.go")


def _upward(path: str) -> Iterator[str]:
    """A slash-separated path and each shorter one, down to the empty one."""
    while path:
        yield path
        path = path.rpartition("/")[0]
    yield ""


class GoLayout:
    def __init__(self, files: Files) -> None:
        self.files = files
        self._headers: dict[str, Header] = {}
        self._importable: dict[str, str | None] = {}
        self._manifests: dict[str, Manifest] = {}
        self._packages: dict[str, dict[str, tuple[str, ...]]] = {}
        self._visible: dict[str, dict[str, str | None]] = {}

    @cached_property
    def folders(self) -> dict[str, list[str]]:
        """The Go files of each folder that has any."""
        folders: dict[str, list[str]] = {}
        for path in sorted(path for path in self.files.paths if path.endswith(".go")):
            folders.setdefault(path.rpartition("/")[0], []).append(path)
        return folders

    def header(self, path: str) -> Header:
        if path not in self._headers:
            self._headers[path] = read_header(self.files.text(path))
        return self._headers[path]

    def constraint(self, path: str) -> str:
        return constraint_of(path, self.header(path).constraint)

    def is_built(self, path: str) -> bool:
        return posixpath.basename(path)[0] not in "_." and may_hold(self.constraint(path))

    def packages(self, folder: str) -> dict[str, tuple[str, ...]]:
        """The folder's files by package clause, without those that Go never builds."""
        if folder not in self._packages:
            found: dict[str, list[str]] = {}
            for path in self.folders.get(folder, ()):
                if (name := self.header(path).package) and self.is_built(path):
                    found.setdefault(name, []).append(path)
            self._packages[folder] = {name: tuple(paths) for name, paths in found.items()}
        return self._packages[folder]

    def importable(self, folder: str) -> str | None:
        """The package that an import of the folder gives. A stray `main` beside a library is a tagged script."""
        if folder not in self._importable:
            sizes = {name: sum(not is_test(path) for path in paths) for name, paths in self.packages(folder).items()}
            names = [name for name in sizes if sizes[name] or not name.endswith("_test")]
            ranked = max(names, key=lambda name: (sizes[name] > 0, name != "main", sizes[name]), default=None)
            self._importable[folder] = ranked
        return self._importable[folder]

    def manifest(self, folder: str, name: str = "go.mod") -> Manifest:
        path = posixpath.join(folder, name)
        if path not in self._manifests:
            try:
                manifest = parse_manifest(path, self.files.text(path)) if path in self.files.paths else Manifest()
            except ValueError as error:
                self.files.note(f"`{path}` was skipped, as {error}")
                manifest = Manifest()
            self._manifests[path] = manifest
        return self._manifests[path]

    def nearest(self, folder: str, name: str = "go.mod") -> str:
        """The closest folder upward that holds the manifest, or else the root."""
        return next((above for above in _upward(folder) if posixpath.join(above, name) in self.files.paths), "")

    @cached_property
    def modules(self) -> dict[str, list[str]]:
        """The folders that declare each module path. Sample modules in `testdata` are not the project's."""
        modules: dict[str, list[str]] = {}
        for path in sorted(path for path in self.files.paths if path == "go.mod" or path.endswith("/go.mod")):
            folder = posixpath.dirname(path)
            if "testdata" not in folder.split("/") and (module := self.manifest(folder).module):
                modules.setdefault(module, []).append(folder)
        return modules

    def _visible_from(self, home: str) -> dict[str, str | None]:
        """The modules that a module's manifests name, each with its folder, or None for a library."""
        if home not in self._visible:
            own = self.manifest(home)
            visible: dict[str, str | None] = {**dict.fromkeys(own.requires), **own.replaces}
            if own.module:
                visible[own.module] = home
            self._visible[home] = visible
        return self._visible[home]

    def _workspace(self, folder: str) -> dict[str, str | None]:
        """Likewise for a `go.work`, whose entries outrank those of its members."""
        key = posixpath.join(folder, "go.work")
        if key not in self._visible:
            work = self.manifest(folder, "go.work")
            visible: dict[str, str | None] = {}
            for member in work.uses:
                visible |= self.manifest(member).replaces
            visible |= work.replaces
            self._visible[key] = visible | {name: used for used in work.uses if (name := self.manifest(used).module)}
        return self._visible[key]

    def locate(self, folder: str, specifier: str) -> Place:
        """Follow an import path that is written in the folder. The longest module path that has it wins."""
        if is_relative(specifier):
            target = inside(folder, specifier)
            return Place(target if target in self.folders else None, True)
        home = self.nearest(folder)
        own, work = self._visible_from(home), self._workspace(self.nearest(home, "go.work"))
        first_party = False
        for module in _upward(specifier):
            rest = specifier[len(module) + 1 :]
            base = home if own.get(module) == home else work.get(module, own.get(module))
            if base is not None:
                if (target := self._within(base, rest)) is not None:
                    return Place(target, True)
                first_party = first_party or self.nearest(base) == base
            elif module in work or module in self.manifest(home).replaces:
                break
            elif (target := self._sibling(module, rest)) is not None:
                return Place(target, True)
            elif module in own:
                break
        return Place(None, first_party)

    def _sibling(self, module: str, rest: str) -> str | None:
        """A module of the project that no manifest points to is still its own, as `go.work` is often not committed."""
        bases = self.modules.get(module, ()) if "." in module.partition("/")[0] else ()
        return self._within(bases[0], rest) if len(bases) == 1 else None

    def _within(self, base: str, rest: str) -> str | None:
        """A package's folder in the module at `base`, which ends where a nested module begins."""
        target = inside(base, rest)
        return target if target is not None and target in self.folders and self.nearest(target) == base else None
