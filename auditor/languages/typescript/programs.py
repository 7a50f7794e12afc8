"""Which first-party program a command line starts."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from functools import cached_property
from posixpath import basename

from auditor.languages.base import HOLE, ROOT
from auditor.languages.typescript.builds import Builds, bins_of
from auditor.languages.typescript.manifests import Manifests, folders_above, join, strings, table
from auditor.languages.typescript.sources import CODE, Sources

_INTERPRETERS = frozenset(
    {"node", "nodejs", "tsx", "ts-node", "ts-node-esm", "vite-node", "babel-node", "jiti", "esno", "bun", "deno"}
    | {"nodemon", HOLE, "process.execPath"}
)
_WRAPPERS = frozenset({"npx", "bunx", "env", "cross-env", "exec", "run", "run-script", "watch", "dlx", "c8", "nyc"})
_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun"})
_TAKES_VALUE = frozenset(
    {"-r", "--require", "--import", "--loader", "--experimental-loader", "--env-file", "--conditions", "-C"}
    | {"-p", "-P", "--project", "--package", "--tsconfig", "--config", "--prefix", "--filter", "-F", "--cwd", "--dir"}
    | {"workspace", "--workspace", "-w"}
)
_UPWARD = re.compile(r"^(?:\.\./)+")
_SEPARATOR = re.compile(r"&&|\|\|?|;")


class Programs:
    def __init__(self, manifests: Manifests, sources: Sources, builds: Builds) -> None:
        self._builds = builds
        self._manifests = manifests
        self._sources = sources
        self._traced: dict[str, str | None] = {}

    @cached_property
    def _bins(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for package in self._manifests.packages:
            for name, paths in bins_of(package).items():
                found.setdefault(name, []).extend(paths)
        return found

    def _source(self, path: str) -> str | None:
        """A `bin` may be built from a file of any name."""
        if path not in self._traced:
            owners = (
                each for each in self._manifests.owners(path) if any(path in paths for paths in bins_of(each).values())
            )
            package = next(owners, None)
            self._traced[path] = (package and self._builds.source_of(package, path)) or self._sources.find(path)
        return self._traced[path]

    def started(self, words: Sequence[str], caller: str, scripts: frozenset[str] = frozenset()) -> list[str]:
        """`scripts` are the package scripts already being followed."""
        commands: list[list[str]] = [[]]
        for word in words:
            first, *others = (piece.strip("\"'") for piece in _SEPARATOR.split(word))
            commands[-1].append(first)
            commands += ([other] for other in others)
        found = [path for command in commands for path in self._command(list(filter(None, command)), caller, scripts)]
        return list(dict.fromkeys([*found, *filter(None, map(self._launched, found))]))

    def _launched(self, script: str) -> str:
        """The source behind a `bin` that has no ending of code."""
        owners = () if script.endswith(CODE) else self._manifests.owners(script)
        package = next((each for each in owners if any(script in paths for paths in bins_of(each).values())), None)
        return self._builds.launched_by(package, script) if package else ""

    def _command(self, words: list[str], caller: str, scripts: frozenset[str]) -> list[str]:
        managed = interpreted = False
        remaining = iter(words)
        for word in remaining:
            name = basename(word).removesuffix(".exe").removesuffix(".cmd")
            if word in ("-e", "--eval"):
                break
            if word in _TAKES_VALUE:
                next(remaining, None)
            elif word in _WRAPPERS or word.startswith("-") or "=" in word:
                continue
            elif name in _MANAGERS or (name in _INTERPRETERS and not (interpreted and "/" in word)):
                managed |= name in _MANAGERS
                interpreted |= name in _INTERPRETERS
            elif managed and word not in scripts and (found := self._script(word, caller, scripts)):
                return found
            elif not interpreted and (name == word or ".bin/" in word) and self._bins.get(name):
                return list(filter(None, map(self._source, self._bins[name])))
            else:
                return self._file(word, caller) if interpreted or "/" in word or word.endswith(CODE) else []
        return []

    def _script(self, name: str, caller: str, scripts: frozenset[str]) -> list[str]:
        for package in self._manifests.owners(caller):
            for line in strings(table(package.manifest.get("scripts")).get(name)):
                home = join(package.folder, "package.json")
                try:
                    words = shlex.split(line)
                except ValueError:
                    return []
                return self.started(words, home, scripts | {name})
        return []

    def _file(self, word: str, caller: str) -> list[str]:
        """The working folder is not known, so a relative path is tried from each folder above the caller."""
        if word.endswith("/" + HOLE) and ".bin" in self._manifests.files.text(caller):
            # The caller looks the path up in the manifest.
            package = self._manifests.package_at(join(word.removeprefix(ROOT).removesuffix(HOLE).strip("/")))
            paths = [path for paths in bins_of(package).values() for path in paths] if package else []
            return list(filter(None, map(self._source, paths)))
        tail = word.removeprefix(ROOT).rpartition(HOLE)[2].lstrip("/")
        tail = _UPWARD.sub("", tail) if word.startswith("..") else tail
        for folder in [""] if word.startswith(ROOT) and HOLE not in word else folders_above(caller):
            found = self._source(join(folder, tail)) if tail or word == ROOT else None
            if found and (found.endswith(CODE) or "node" in self._manifests.files.text(found).partition("\n")[0]):
                return [found]
        return []
