"""From a package's `bin` to the source that it is built from. A like file name proves nothing."""

from __future__ import annotations

import re
from posixpath import basename, dirname, splitext

from auditor.languages.typescript.aliases import Aliases
from auditor.languages.typescript.manifests import Manifests, Package, is_within, join, strings, table
from auditor.languages.typescript.names import file_role
from auditor.languages.typescript.sources import BUILT, CODE

_BUILD_FILE = re.compile(
    r"(?:tsdown|tsup|rollup|rolldown|vite|webpack|rspack|rslib|esbuild|bunup|build|bundle)\b.*\.[cm]?[jt]s"
)
_BUNDLING = re.compile(r"\b(?:tsdown|tsup|rollup|rolldown|esbuild|bunup|ncc build|bun build)\b[^&|;]*")
_SOURCE = r"[\w./@-]+\.[cm]?[jt]sx?\b"
_NAMED_ENTRY = re.compile(rf"""["']?([\w./-]+)["']?\s*[:=]\s*(?:[\w.]+\([^()'"]*)?["']?({_SOURCE})""")
_COMMENT_LINE = re.compile(r"^\s*(?://|#|/?\*).*", re.MULTILINE)
_VARIABLE_FOLDER = re.compile(r"^\w*/(?=\.\./)|^/")
_SIDE_FOLDERS = frozenset({"scripts", "tools", "test", "tests", "examples"})


def bins_of(package: Package) -> dict[str, list[str]]:
    declared = package.manifest.get("bin")
    named = table(declared) or {basename(package.name): declared}
    return {name: [join(package.folder, path) for path in strings(paths)] for name, paths in named.items()}


def _stem(path: str) -> str:
    return splitext(basename(path))[0]


class Builds:
    def __init__(self, manifests: Manifests, aliases: Aliases) -> None:
        self._files = manifests.files
        self._manifests = manifests
        self._aliases = aliases

    def source_of(self, package: Package, built: str) -> str:
        """Empty if it cannot be traced."""
        is_present = built in self._files.paths
        if is_present and BUILT.isdisjoint(built[len(package.folder) :].split("/")[:-1]):
            return built
        found = self._bundled(package, built) or self._compiled(package, built)
        return found or (built if is_present else self._by_shebang(package, built))

    def launched_by(self, package: Package, script: str) -> str:
        """For a script with no ending of code, the one source that it names, as written or as built; else empty."""
        written = re.findall(_SOURCE, _COMMENT_LINE.sub("", self._files.text(script)))
        homes = (package.folder, dirname(script))
        named = {join(home, _VARIABLE_FOLDER.sub("", path)) for path in written for home in homes}
        found = {self._compiled(package, path) or path for path in named if is_within(path, package.folder)}
        sources = [path for path in found if path in self._files.paths and file_role(path) == "source"]
        return sources[0] if len(sources) == 1 else ""

    def _bundled(self, package: Package, built: str) -> str:
        """The entry that a bundler's config or command line gives the output's name, or that stands nearest to it."""
        folders = (package.folder, join(package.folder, "scripts"))
        configs = sorted(p for p in self._files.paths if dirname(p) in folders and _BUILD_FILE.fullmatch(basename(p)))
        scripts = [line for each in table(package.manifest.get("scripts")).values() for line in strings(each)]
        texts = [*map(self._files.text, configs), *(command for line in scripts for command in _BUNDLING.findall(line))]
        for text in (*texts, repr(package.manifest.get("tsup") or package.manifest.get("tsdown") or "")):
            places = {join(package.folder, match[0]): match.start() for match in re.finditer(_SOURCE, text)}
            entries = [path for path in places if path in self._files.paths and path != built and path not in configs]
            named = {_stem(key): join(package.folder, path) for key, path in _NAMED_ENTRY.findall(text)}
            if named.get(_stem(built)) in entries:
                return named[_stem(built)]
            outputs = [
                place for path, place in places.items() if basename(path) == basename(built) and path not in entries
            ]
            if entries and outputs:
                before = [path for path in entries if places[path] < outputs[0]]
                return before[-1] if before else entries[0]
            alike = [path for path in entries if _stem(path) == _stem(built)]
            if alike:
                return next((path for path in alike if basename(dirname(path)) == basename(dirname(built))), alike[0])
        return ""

    def _compiled(self, package: Package, built: str) -> str:
        """The file at the same place below the compiler's root."""
        for options in self._aliases.projects(package.folder):
            if (out := options.get("outDir")) and is_within(built, out):
                stem = splitext(built[len(out) :].lstrip("/"))[0]
                roots = strings(options.get("rootDir")) or (join(package.folder, "src"), package.folder)
                for path in (join(root, stem + ending) for root in roots for ending in CODE):
                    if path in self._files.paths:
                        return path
        return ""

    def _by_shebang(self, package: Package, built: str) -> str:
        """The script of that name, or else the only one apart from the package's tools."""
        own = (path for path in self._files.paths if path.endswith(CODE) and is_within(path, package.folder))
        sources = (path for path in own if file_role(path) == "source" and self._manifests.owners(path)[0] == package)
        scripts = sorted(path for path in sources if self._files.text(path).startswith("#!"))
        central = [path for path in scripts if _SIDE_FOLDERS.isdisjoint(path[len(package.folder) :].split("/"))]
        is_only_bin = len({path for paths in bins_of(package).values() for path in paths}) == 1
        choices = [[path for path in scripts if _stem(path) == _stem(built)], central if is_only_bin else []]
        return next((found[0] for found in choices if len(found) == 1), "")
