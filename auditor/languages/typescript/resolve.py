"""Import resolution, and what counts as going past a package's published surface."""

from __future__ import annotations

from collections.abc import Sequence
from posixpath import dirname

from auditor.languages.base import HOLE, ROOT, Breach, FileRole, Files, Launch, Module, Resolution, Resolver
from auditor.languages.typescript.aliases import Aliases, split_package
from auditor.languages.typescript.manifests import Manifests, Package, folders_above, is_within, join, table
from auditor.languages.typescript.names import file_role
from auditor.languages.typescript.programs import Programs
from auditor.languages.typescript.runners import Runners
from auditor.languages.typescript.sources import CODE, Sources
from auditor.languages.typescript.subpaths import export_map, look_up
from auditor.model.facts import ImportKind

# These built-in modules exist only under the prefix; the bare names belong to other packages.
_PREFIX_ONLY = ("node:test", "node:sqlite", "node:sea")
# No published package can be called so. By custom they stand for the package's `src`.
_CUSTOMARY = ("@/", "~/")


def _title(package: Package) -> str:
    return f"`{package.name or package.folder or 'package.json'}`"


class NodeResolver(Resolver):
    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self._manifests = Manifests(files)
        self._runners = Runners(self._manifests)
        self._aliases = Aliases(self._manifests, self._runners)
        self._sources = Sources(self._manifests, self._aliases)
        self._programs = Programs(self._manifests, self._sources)
        self._resolved: dict[tuple[str, str], Resolution] = {}

    def resolve(self, importer: str, specifier: str, kind: ImportKind = "module") -> Resolution:
        key = dirname(importer), specifier
        if key not in self._resolved:
            self._resolved[key] = self._resolve(importer, specifier.removeprefix("file://").partition("?")[0])
        return self._resolved[key]

    def _resolve(self, importer: str, specifier: str) -> Resolution:
        if specifier.startswith(ROOT):
            return self._by_path(importer, join(".", specifier.removeprefix(ROOT)))
        if specifier.partition("/")[0] in (".", ".."):
            return self._by_path(importer, join(dirname(importer), specifier))
        if specifier.startswith("node:"):
            return Resolution(external=specifier if specifier.startswith(_PREFIX_ONLY) else specifier[len("node:") :])
        owners = self._manifests.owners(importer)
        for owner in owners if specifier.startswith("#") else ():
            written = look_up(table(owner.manifest.get("imports")), specifier)
            paths = [join(owner.folder, target) for target in written if target.startswith(".")]
            if paths:
                return self._by_path(importer, next(filter(self._sources.find, paths), paths[0]))
            if written and not written[0].startswith("#"):
                return self._resolve(importer, written[0])
        name, subpath = split_package(specifier)
        candidates = self._aliases.candidates(importer, specifier)
        places = [candidate.path for candidate in candidates]
        if specifier.startswith(_CUSTOMARY):
            places += [join(owner.folder, root, specifier[2:]) for owner in owners[:1] for root in ("src", "")]
        aliased = next(filter(None, map(self._sources.find, places)), None)
        package = self._manifests.named(importer, name)
        if package is None and aliased:
            package = next((owner for owner in self._manifests.owners(aliased) if owner.name == name), None)
        if package:
            return self._by_name(package, subpath, aliased)
        is_dependency = any(owner.dependency(name) for owner in owners)
        if aliased and (not is_dependency or any(candidate.certain for candidate in candidates)):
            return self._by_path(importer, aliased)
        certain = [candidate.path for candidate in candidates if candidate.certain]
        if certain and not is_dependency:
            return self._by_path(importer, certain[0])
        return Resolution() if specifier.startswith(("#", *_CUSTOMARY)) else Resolution(external=specifier)

    def _found(self, path: str, breach: Breach | None) -> Resolution:
        return Resolution(self.module_of(path), breach=breach) if path.endswith(CODE) else Resolution(external=path)

    def _by_path(self, importer: str, path: str) -> Resolution:
        if found := self._sources.find(path):
            return self._found(found, self._trespass(importer, found))
        name, subpath = split_package(f"/{path}".rpartition("/node_modules/")[2])
        if package := self._manifests.named(importer, name):
            return self._by_name(package, subpath, None)
        is_foreign = self._sources.is_built(path) and not path.endswith(CODE)
        return Resolution(external=path) if is_foreign or "node_modules" in path.split("/") else Resolution()

    def _trespass(self, importer: str, path: str) -> Breach | None:
        package = next(iter(self._manifests.owners(path)), None)
        if package is None:
            return None
        title = _title(package)
        # A package around the test's own, such as the one above a private `e2e` folder, is its own too.
        if not is_within(importer, package.folder):
            return Breach(f"is a path into another package, {title}", f"import {title} by its name")
        if package.exports is None or path in (published := self._sources.published(package)):
            return None
        # With no export traced to a source, this file may be one.
        return self._unpublished(package)._replace(severity="blocking" if published else "uncertain")

    @staticmethod
    def _unpublished(package: Package) -> Breach:
        title = _title(package)
        return Breach(f"is not among the exports of {title}", f"use what {title} exports, or add it to `exports`")

    def _by_name(self, package: Package, subpath: str, aliased: str | None) -> Resolution:
        breach = None
        if package.exports is not None and look_up(export_map(package.exports), subpath):
            found = next(iter(self._sources.exported(package, subpath)), aliased)
            # What is published and has no source that can be told is a bundle or an asset.
            return self._found(found, None) if found else Resolution(external=join(package.name, subpath))
        if package.exports is not None:
            breach = self._unpublished(package)
        elif "src" in subpath.split("/"):
            breach = Breach(f"reaches into the source of {_title(package)}", f"import {_title(package)} by its name")
        places = [join(package.folder, root, subpath) for root in ("", "src", "dist")]
        found = aliased or next(filter(None, map(self._sources.find, places)), None)
        if found:
            return self._found(found, breach)
        if breach is None and (subpath == "." or self._sources.is_built(places[0])):
            return Resolution(external=join(package.name, subpath))
        return Resolution(breach=breach)

    def module_of(self, path: str) -> Module:
        return Module(path, (path,), path)

    def role(self, path: str) -> FileRole:
        return file_role(path)

    def is_passed_over(self, path: str) -> bool:
        return any(self._runners.passes_over(folder, path) for folder in folders_above(path))

    def package_of(self, path: str) -> str:
        return next((owner.folder for owner in self._manifests.owners(path)), "")

    def launches(self, words: Sequence[str], caller: str) -> list[Launch]:
        return [Launch(path) for path in dict.fromkeys(self._programs.started(words, caller))]

    def ambient(self, path: str) -> list[str]:
        """The setup files of the nearest folder whose configs name any for this file."""
        named = next(filter(None, (self._runners.setup_paths(folder, path) for folder in folders_above(path))), [])
        found = dict.fromkeys(map(self._sources.find, named))
        return [file for file in found if file and file != path and file.endswith(CODE)]

    def is_published(self, path: str) -> bool:
        package = next(iter(self._manifests.owners(path)), None)
        if package is None or package.exports is None or not path.endswith(CODE) or file_role(path) != "source":
            return False
        inside = len(package.folder) + 1 if package.folder else 0
        roots = {file[inside:].partition("/")[0] for file in self._sources.published(package)}
        return path[inside:].partition("/")[0] in roots | {"src", "lib"}

    def public_files(self, manifest: str) -> list[str]:
        package = self._manifests.package_at(dirname(manifest))
        return list(self._sources.published(package)) if package else []

    def may_be_first_party(self, importer: str, pattern: str) -> bool:
        known = pattern.partition(HOLE)[0]
        if pattern.endswith((".json", ".css", ".node", ".wasm")):
            return False
        if not known or known.startswith((".", "#", ROOT, "file:", *_CUSTOMARY)):
            return True
        if any(name.startswith(known) or known.startswith(name + "/") for name in self._manifests.by_name):
            return True
        return any(candidate.certain for candidate in self._aliases.candidates(importer, pattern))
