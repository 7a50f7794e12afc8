"""Which of the project's binaries a command line runs."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from auditor.languages.base import HOLE, ROOT, Launch
from auditor.languages.rust.manifests import Cargo, CargoTarget, Package, join, string, table
from auditor.languages.rust.markers import BINARY_PREFIX, PACKAGE_NAME

_SUBCOMMANDS = {"run": False, "r": False, "build": True, "b": True, "install": True}


def _base_name(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].replace(HOLE, "").removesuffix(".exe")


def _option(words: Sequence[str], *flags: str) -> str:
    for word, following in zip(words, [*words[1:], ""], strict=False):
        flag, equals, value = word.partition("=")
        if flag in flags:
            return value if equals else following
    return ""


class Programs:
    def __init__(self, cargo: Cargo) -> None:
        self._cargo = cargo

    @cached_property
    def _by_name(self) -> dict[str, list[CargoTarget]]:
        found: dict[str, list[CargoTarget]] = {}
        for package in self._cargo.packages:
            for target in package.binaries:
                found.setdefault(target.name, []).append(target)
        return found

    def launches(self, words: Sequence[str], caller: str) -> list[Launch]:
        package = self._cargo.package_of(caller)
        if package is not None:
            words = [word.replace(PACKAGE_NAME, package.name) for word in words]
        builds = False
        if not words:
            targets = self._default(package)
        elif named := [word.partition(BINARY_PREFIX)[2] for word in words if BINARY_PREFIX in word]:
            targets = [target for name in named for target in self._named(name, package)]
        elif _base_name(words[0]) in ("cargo", "CARGO"):
            own = words[: words.index("--")] if "--" in words else words
            subcommand = next((word for word in own[1:] if not word.startswith(("-", "+"))), "")
            builds = _SUBCOMMANDS.get(subcommand, False)
            targets = self._selected(own, package, builds) if subcommand in _SUBCOMMANDS else []
        else:
            targets = self._named(_base_name(words[0]), package)
        return [Launch(target.root, "main", builds) for target in targets]

    def _named(self, name: str, package: Package | None) -> list[CargoTarget]:
        if not name:
            return []
        own = [target for target in package.binaries if target.name == name] if package else []
        return own or self._by_name.get(name, [])

    def _binaries(self, package: Package | None) -> list[CargoTarget]:
        """A package that only holds tests, like a workspace's root, runs the binaries of the others."""
        if package is not None and package.binaries:
            return package.binaries
        return [target for targets in self._by_name.values() for target in targets]

    def _default(self, package: Package | None) -> list[CargoTarget]:
        chosen = string(table(package.manifest, "package"), "default-run") if package else ""
        targets = self._named(chosen, package) or self._binaries(package)
        return targets if len(targets) == 1 else []

    def _selected(self, words: Sequence[str], package: Package | None, builds: bool) -> list[CargoTarget]:
        if manifest := _option(words, "--manifest-path"):
            start = package.folder if package and not manifest.startswith(ROOT) else ""
            package = self._cargo.package_of(join(start, manifest.removeprefix(ROOT).lstrip("/"))) or package
        if name := _option(words, "-p", "--package"):
            package = next((other for other in self._cargo.packages if other.name == name), None)
            if package is None or not package.binaries:
                return []
        if name := _option(words, "--example"):
            return [target for target in package.of_kind("example") if target.name == name] if package else []
        if name := _option(words, "--bin"):
            return self._named(name, package)
        return self._binaries(package) if builds else self._default(package)
