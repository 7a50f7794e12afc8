"""Cargo manifests: packages, their targets and their dependencies."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import tomli

from auditor.languages.base import Files

MANIFEST = "Cargo.toml"
Table = dict[str, Any]

_TARGET_FOLDERS = {"bin": "src/bin", "test": "tests", "example": "examples", "bench": "benches"}
_DEPENDENCIES = ("dependencies", "dev-dependencies", "dev_dependencies", "build-dependencies")


class CargoTarget(NamedTuple):
    """`kind` is `lib`, `build`, or a key of `_TARGET_FOLDERS`. `root` is the crate's first file.

    `features` are those that it requires, and that are not on by default.
    """

    kind: str
    name: str
    root: str
    has_harness: bool = True
    features: tuple[str, ...] = ()


@dataclass(eq=False)
class Package:
    """`targets` is keyed by root file, with the library first."""

    folder: str
    name: str
    manifest: Table
    targets: dict[str, CargoTarget]

    @cached_property
    def library(self) -> CargoTarget | None:
        return next(iter(self.of_kind("lib")), None)

    @cached_property
    def binaries(self) -> list[CargoTarget]:
        return self.of_kind("bin")

    def of_kind(self, *kinds: str) -> list[CargoTarget]:
        return [target for target in self.targets.values() if target.kind in kinds]

    def holds(self, path: str, folder: str) -> bool:
        return path.startswith(join(self.folder, folder) + "/")


def join(folder: str, *rest: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, *rest).replace("\\", "/"))
    return "" if joined == "." else joined


def folders_above(path: str) -> Iterator[str]:
    """The folders that hold a path, from the nearest to the root."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def crate_name(name: str) -> str:
    return name.replace("-", "_")


def table(data: object, *keys: str) -> Table:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def string(data: Table, key: str) -> str:
    value = data.get(key)
    return value if isinstance(value, str) else ""


def _strings(data: Table, key: str) -> list[str]:
    value = data.get(key)
    return [each for each in value if isinstance(each, str)] if isinstance(value, list) else []


def _fault(data: Table) -> str:
    for key in ("package", "lib", "workspace", "target", "patch", *_DEPENDENCIES):
        if not isinstance(data.get(key, {}), dict):
            return f"`{key}` is not a table"
    for key in _TARGET_FOLDERS:
        listed = data.get(key, [])
        if not isinstance(listed, list) or not all(isinstance(entry, dict) for entry in listed):
            return f"`{key}` is not an array of tables"
    return "`package.name` is not a string" if "package" in data and not string(data["package"], "name") else ""


class Cargo:
    """The project's packages, each read at first need."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._manifests: dict[str, Table | None] = {}
        self._packages: dict[str, Package | None] = {}
        self._dependencies: dict[str, dict[str, Package | str]] = {}

    def _manifest(self, folder: str) -> Table | None:
        """None if there is none, and empty if it was skipped."""
        if folder not in self._manifests:
            path = join(folder, MANIFEST)
            self._manifests[folder] = self._read(path) if path in self._files.paths else None
        return self._manifests[folder]

    def _read(self, path: str) -> Table:
        try:
            # Cargo reads TOML 1.1, which `tomllib` refuses.
            data = tomli.loads(self._files.text(path))
            fault = _fault(data)
        except (ValueError, RecursionError) as error:
            data, fault = {}, f"it is not valid TOML: {error}"
        if fault:
            self._files.note(f"skipped `{path}`: {fault}")
        return {} if fault else data

    def package_at(self, folder: str) -> Package | None:
        """A skipped manifest still gives a package: one with no name, laid out by Cargo's defaults."""
        if folder not in self._packages:
            data = self._manifest(folder)
            package = None
            if data is not None and ("package" in data or "workspace" not in data):
                name = string(table(data, "package"), "name")
                package = Package(folder, name, data, {})
                for target in self._targets(package):
                    if target.root in self._files.paths:
                        package.targets.setdefault(target.root, target)
            self._packages[folder] = package
        return self._packages[folder]

    def package_of(self, path: str) -> Package | None:
        return next(filter(None, map(self.package_at, folders_above(path))), None)

    @cached_property
    def packages(self) -> list[Package]:
        manifests = sorted(path for path in self._files.paths if path.rpartition("/")[2] == MANIFEST)
        return [package for path in manifests if (package := self.package_at(posixpath.dirname(path)))]

    @cached_property
    def libraries(self) -> dict[str, Package]:
        return {package.library.name: package for package in reversed(self.packages) if package.library}

    @cached_property
    def _crate_roots(self) -> dict[str, dict[str, str]]:
        """For each folder, the crates that Cargo would discover in it: `x.rs` and `x/main.rs`."""
        found: dict[str, dict[str, str]] = {}
        for path in sorted(path for path in self._files.paths if path.endswith(".rs")):
            folder, _, name = path.rpartition("/")
            if not name.startswith("."):
                found.setdefault(folder, {})[name.removesuffix(".rs")] = path
            if name == "main.rs":
                outer, _, inner = folder.rpartition("/")
                found.setdefault(outer, {}).setdefault(inner, path)
        return found

    def _targets(self, package: Package) -> Iterator[CargoTarget]:
        data, folder = package.manifest, package.folder
        settings, library = table(data, "package"), table(data, "lib")
        if "lib" in data or settings.get("autolib") is not False:
            name = crate_name(string(library, "name") or package.name)
            yield CargoTarget("lib", name, join(folder, string(library, "path") or "src/lib.rs"))
        defaults = ["default"]
        for feature in defaults:
            defaults += [each for each in _strings(table(data, "features"), feature) if each not in defaults]
        for kind, home in _TARGET_FOLDERS.items():
            discovered = dict(self._crate_roots.get(join(folder, home), {}))
            main = join(folder, "src/main.rs")
            if kind == "bin" and main in self._files.paths:
                discovered = {package.name: main, **discovered}
            for entry in data.get(kind, []):
                name, written = string(entry, "name"), string(entry, "path")
                usual = discovered.pop(name, main if kind == "bin" else "")
                root = join(folder, written) if written else usual
                features = tuple(each for each in _strings(entry, "required-features") if each not in defaults)
                yield CargoTarget(kind, name, root, entry.get("harness") is not False, features)
            # In the 2015 edition, to list one test target is to list them all.
            by_default = kind != "test" or kind not in data or settings.get("edition", "2015") != "2015"
            if settings.get("autobenches" if kind == "bench" else f"auto{kind}s", by_default) is not False:
                yield from (CargoTarget(kind, name, root) for name, root in discovered.items())
        yield CargoTarget("build", "build", join(folder, string(settings, "build") or "build.rs"))

    def _workspace(self, package: Package) -> tuple[str, Table]:
        named = string(table(package.manifest, "package"), "workspace")
        for folder in [join(package.folder, named)] if named else folders_above(join(package.folder, MANIFEST)):
            data = self._manifest(folder)
            if data and "workspace" in data:
                return folder, data
        return package.folder, package.manifest

    def field(self, package: Package, key: str) -> object:
        """A value under `[package]`, which may be inherited from the workspace."""
        own = table(package.manifest, "package").get(key)
        return table(self._workspace(package)[1], "workspace", "package").get(key) if isinstance(own, dict) else own

    def dependencies(self, package: Package) -> dict[str, Package | str]:
        """By the name that code uses: a package of the project, or the real name of an outside crate."""
        if package.folder not in self._dependencies:
            sections = [package.manifest, *table(package.manifest, "target").values()]
            listed = [item for section in sections for key in _DEPENDENCIES for item in table(section, key).items()]
            found = dict(self._dependency(package, key, table(entry)) for key, entry in listed)
            if package.library:
                found[package.library.name] = package
            self._dependencies[package.folder] = found
        return self._dependencies[package.folder]

    def _dependency(self, package: Package, key: str, entry: Table) -> tuple[str, Package | str]:
        top, workspace = self._workspace(package)
        folder = package.folder
        if entry.get("workspace") is True:
            folder, entry = top, table(workspace, "workspace", "dependencies", key)
        renamed = string(entry, "package")
        path = string(entry, "path")
        if not path:
            patches = (table(source, renamed or key) for source in table(workspace, "patch").values())
            folder, path = top, next(filter(None, (string(patch, "path") for patch in patches)), "")
        local = self.package_at(join(folder, path)) if path else None
        if local is None or local.library is None:
            return crate_name(key), crate_name(renamed or key)
        return crate_name(key if renamed or not local.library.name else local.library.name), local
