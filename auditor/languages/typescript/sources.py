"""From a path as written to the source file behind it, whether or not the project has been built."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cached_property
from posixpath import splitext

from auditor.languages import SUFFIXES
from auditor.languages.typescript.aliases import Aliases
from auditor.languages.typescript.manifests import Manifests, Package, folders_above, is_within, join, strings, table
from auditor.languages.typescript.names import DECLARATIONS, file_role
from auditor.languages.typescript.subpaths import export_map, look_up, targets

CODE = SUFFIXES["typescript"]
BUILT = frozenset({"dist", "build", "out", "lib", "esm", "cjs", "es", "fesm2022", "distribution"})
_FORMATS = BUILT | {"types", "commonjs", "module", "umd", "node", "mjs", "src"}
_COMPILED_FROM = {".js": (".ts", ".tsx"), ".jsx": (".tsx",), ".mjs": (".mts",), ".cjs": (".cts",)}


def _stem(path: str) -> str:
    return next((path.removesuffix(ending) for ending in (*DECLARATIONS, *CODE) if path.endswith(ending)), path)


class Sources:
    def __init__(self, manifests: Manifests, aliases: Aliases) -> None:
        self._manifests = manifests
        self._aliases = aliases
        self._published: dict[str, list[str]] = {}

    def _file(self, path: str) -> str | None:
        stem, ending = splitext(path)
        choices = [stem + source for source in _COMPILED_FROM.get(ending, ())]
        choices += [path, *(base + suffix for base in (path, join(path, "index")) for suffix in CODE)]
        return self._first(choices)

    def _first(self, choices: list[str]) -> str | None:
        paths = self._manifests.files.paths
        return next((choice for choice in choices if choice in paths), None)

    def find(self, path: str) -> str | None:
        """The file that the path means, which may be data. Source wins over what was built from it."""
        found = next(filter(None, map(self._file, self._origins(path))), None) or self._file(path)
        if found is None and (package := self._manifests.package_at(path)):
            found = self.entry(package)
        return found or self._first([path + ".json", _stem(path) + ".d.ts", join(path, "index.d.ts")])

    def _origins(self, path: str) -> Iterator[str]:
        """Where the source would be, without its ending, if the path is that of a build's output."""
        home = next((owner.folder for owner in self._manifests.owners(path + "/")), "")
        stem = _stem(path)
        for options in self._aliases.projects(home):
            if (out := options.get("outDir")) and out != home and is_within(stem, out):
                for root in strings(options.get("rootDir")) or (join(home, "src"), home):
                    yield join(root, stem[len(out) + 1 :])
        first, *rest = stem[len(home) :].strip("/").split("/")
        if first not in BUILT or (stem != path and not rest):  # `build.js` is no folder of output.
            return
        # A `lib` that is present is as often the source itself; only TypeScript beside it shows otherwise.
        is_source = first == "lib" and self._file(path) is not None
        while True:
            for root in ("src", "source") if first == "lib" else ("src", "source", "lib", ""):
                origin = join(home, root, *rest)
                if not is_source or (self._file(origin) or "").endswith(("ts", "tsx")):
                    yield origin
            if not rest or rest[0] not in _FORMATS:
                return
            rest = rest[1:]

    def is_built(self, path: str) -> bool:
        """Whether the path lies in a folder of generated files that is absent."""
        generated = BUILT | {"generated", "__generated__", "node_modules", "vendor", ".next"}
        return any(
            folder.rpartition("/")[2] in generated and folder not in self._manifests.folders
            for folder in folders_above(path + "/")
        )

    def entry(self, package: Package) -> str | None:
        """The source of a package's `main`."""
        named = [path for key in ("source", "main", "module", "types") for path in strings(package.manifest.get(key))]
        for path in (join(package.folder, path) for path in (*named, "index", "src/index")):
            if path != package.folder and not self._manifests.package_at(path) and (found := self.find(path)):
                return found
        return None

    def exported(self, package: Package, subpath: str, conditions: Collection[str] = ()) -> list[str]:
        """The sources of a published subpath. A bundle is matched to its source by the subpath's own name."""
        written = look_up(export_map(package.exports), subpath, conditions)
        found = [self.find(join(package.folder, target)) for target in written]
        if written and not any(found):
            folder = join(package.folder, subpath)
            angular = table(self._manifests.read(join(folder, "ng-package.json")).get("lib")).get("entryFile")
            guesses = [join(folder, entry) for entry in strings(angular)]
            found = [self._file(guess) for guess in (*guesses, join(package.folder, "src", _stem(subpath)))]
        return list(dict.fromkeys(filter(None, found)))

    def published(self, package: Package) -> list[str]:
        """The code behind all of `exports`, else behind `main`."""
        if package.folder not in self._published:
            found = [self.entry(package)] if package.exports is None else []
            for key, entry in export_map(package.exports).items():
                for subpath in self._subpaths(package, key, targets(entry)) if "*" in key else (key,):
                    found += self.exported(package, subpath)
            self._published[package.folder] = sorted({path for path in found if path and path.endswith(CODE)})
        return self._published[package.folder]

    def _subpaths(self, package: Package, key: str, patterns: list[str]) -> set[str]:
        """The subpaths that a pattern may stand for, going by the files that exist."""
        found: set[str] = set()
        for pattern in patterns:
            target = join(package.folder, pattern)
            layouts = (self._starred(package, place) for place in (*self._origins(target), _stem(target)))
            for middle, ending in next(filter(None, layouts), []):
                found.add(key.replace("*", middle + ending if pattern.endswith("*") else middle))
        return found

    def _starred(self, package: Package, place: str) -> list[tuple[str, str]]:
        """What the `*` stands for, and the ending, in each source file that matches."""
        prefix, star, suffix = place.partition("*")
        return [
            (stem[len(prefix) : len(stem) - len(suffix)], splitext(path)[1])
            for path in self._code.get(package.folder, ())
            if star and (stem := _stem(path)).startswith(prefix) and stem.endswith(suffix)
        ]

    @cached_property
    def _code(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._manifests.files.paths:
            if path.endswith(CODE) and file_role(path) == "source":
                for owner in self._manifests.owners(path)[:1]:
                    found.setdefault(owner.folder, []).append(path)
        return found
