"""package.json, workspaces and tsconfig, read at first need."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from functools import cached_property
from posixpath import dirname, normpath
from typing import Any, NamedTuple

from auditor.languages.base import Files
from auditor.languages.typescript.patterns import fits, split_negation

Json = dict[str, Any]

_STRING = r'("(?:[^"\\\n]|\\.)*")'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[}\]])")
_GLOB_SIGN = re.compile(r"[*?\[{(]")
_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")


def join(*pieces: str) -> str:
    """A normal path from the root, which is itself empty."""
    path = normpath("/".join(filter(None, pieces)))
    return "" if path == "." else path


def folders_above(path: str) -> list[str]:
    """Nearest first, ending with the root."""
    names = path.split("/")
    return ["/".join(names[:count]) for count in range(len(names) - 1, -1, -1)]


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")


def table(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def strings(value: object) -> list[str]:
    """A string, or the strings of a list."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


class Package(NamedTuple):
    folder: str
    name: str
    manifest: Json

    @property
    def exports(self) -> object:
        return self.manifest.get("exports")

    def dependency(self, name: str) -> str | None:
        """The version asked for, if the package depends on that name."""
        return next((v for kind in _DEPENDENCIES for v in strings(table(self.manifest.get(kind)).get(name))), None)


class Manifests:
    def __init__(self, files: Files) -> None:
        self.files = files
        self._documents: dict[str, Json] = {}
        self._sources: dict[str, bytes] = {}
        self._owners: dict[str, list[Package]] = {}

    def read(self, path: str) -> Json:
        """JSON with comments and trailing commas, YAML or TOML. Empty if it is absent or broken."""
        if path not in self._documents:
            document = self._parse(path) if path in self.files.paths else {}
            if not isinstance(document, dict):
                self.files.note(f"`{path}` could not be parsed and was skipped")
            self._documents[path] = table(document)
        return self._documents[path]

    def _parse(self, path: str) -> object:
        text = self.files.text(path)
        if path.endswith((".yaml", ".yml")):
            import yaml

            try:
                return yaml.safe_load(text) or {}
            except (yaml.YAMLError, ValueError, RecursionError):
                return None
        try:
            if path.endswith(".toml"):
                import tomli

                return tomli.loads(text)
            return json.loads(_TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text)))
        except (ValueError, RecursionError):
            return None

    def source(self, path: str) -> bytes:
        """The bytes that the offsets in a file's facts count."""
        if path not in self._sources:
            self._sources[path] = self.files.text(path).encode()
        return self._sources[path]

    def first(self, folder: str, names: Iterable[str]) -> str:
        """The first of these files that the folder has; empty if it has none."""
        prefix = f"{folder}/" if folder else ""
        return next((prefix + name for name in names if prefix + name in self.files.paths), "")

    @cached_property
    def folders(self) -> set[str]:
        return {above for folder in set(map(dirname, self.files.paths)) for above in folders_above(folder + "/")}

    def expand(self, glob: str) -> list[str]:
        """The files and folders that fit a glob."""
        if glob in self.files.paths or glob in self.folders:
            return [glob]
        start = _GLOB_SIGN.split(glob)[0]
        return sorted(
            path for path in (*self.files.paths, *self.folders) if path.startswith(start) and fits(glob, path)
        )

    def package_at(self, folder: str) -> Package | None:
        """A manifest that only sets the module `type` of a folder makes no package."""
        manifest = self.read(join(folder, "package.json"))
        if not manifest.keys() - {"type", "sideEffects"}:
            return None
        return Package(folder, next(iter(strings(manifest.get("name"))), ""), manifest)

    def owners(self, path: str) -> list[Package]:
        """The packages that hold the file, nearest first."""
        folder = dirname(path)
        if folder not in self._owners:
            self._owners[folder] = list(filter(None, map(self.package_at, folders_above(path))))
        return self._owners[folder]

    @cached_property
    def packages(self) -> list[Package]:
        found = sorted(dirname(path) for path in self.files.paths if path.rpartition("/")[2] == "package.json")
        return list(filter(None, map(self.package_at, found)))

    @cached_property
    def by_name(self) -> dict[str, list[Package]]:
        found: dict[str, list[Package]] = {}
        for package in self.packages:
            if package.name:
                found.setdefault(package.name, []).append(package)
        return found

    def named(self, importer: str, name: str) -> Package | None:
        """The first-party package that the name means, seen from that file."""
        owners = self.owners(importer)
        for owner in owners:
            version = owner.dependency(name)
            if owner.name == name and (owner.exports is not None or version is None):
                return owner
            protocol, _, place = (version or "").partition(":")
            is_folder = protocol in ("file", "link", "portal") or (protocol == "workspace" and place.startswith("."))
            if is_folder and (linked := self.package_at(join(owner.folder, place))):
                return linked
            if protocol == "workspace" and (found := self.by_name.get(place.rpartition("@")[0] or name)):
                return found[0]
        candidates = self.by_name.get(name, [])
        if not candidates:
            return None
        for folder in folders_above(importer):
            for package in candidates:
                if self._is_member(folder, package.folder):
                    return package
        return None

    def _is_member(self, root: str, folder: str) -> bool:
        if not is_within(folder, root):
            return False
        declared = self.read(join(root, "package.json")).get("workspaces")
        globs = strings(table(declared).get("packages", declared))
        inside = folder[len(root) :].strip("/")
        pnpm, lerna = (self.read(join(root, name)) for name in ("pnpm-workspace.yaml", "lerna.json"))
        lerna_globs = strings(lerna.get("packages", "packages/*" if lerna and not globs and not pnpm else None))
        # For npm, a later glob takes a folder in again. For the others, one that is taken out stays out.
        if _signs(globs, inside)[-1:] == [True]:
            return True
        return any(set(_signs(listed, inside)) == {True} for listed in (strings(pnpm.get("packages")), lerna_globs))


def _signs(globs: list[str], folder: str) -> list[bool]:
    """For each workspace glob that fits a folder, whether it takes the folder in."""
    manifest = join(folder, "package.json")
    signed = (split_negation(glob.replace("\\", "/")) for glob in globs)
    return [not is_negative for is_negative, glob in signed if fits(join(glob.lstrip("/"), "package.json"), manifest)]
