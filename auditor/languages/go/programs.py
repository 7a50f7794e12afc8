"""Finds the `main` packages that a command line runs or builds."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Sequence
from functools import cached_property

from auditor.languages.base import HOLE, ROOT, Launch
from auditor.languages.go.layout import GoLayout, is_test
from auditor.languages.go.manifests import inside, is_relative
from auditor.languages.go.names import last_element
from auditor.model.facts import Function

_VERBS = ("run", "build", "install")
_FLAGS_WITH_VALUE = frozenset(
    {"C", "asmflags", "buildmode", "compiler", "covermode", "coverpkg", "exec", "gccgoflags", "gcflags"}
    | {"installsuffix", "ldflags", "mod", "modfile", "o", "overlay", "p", "pgo", "pkgdir", "tags", "toolexec"}
)


def _read_command(words: Sequence[str]) -> tuple[str, str, list[str]]:
    """The verb, the `-C` folder and the packages, from the words after `go`."""
    folder = "."
    plain: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if word.startswith("-"):
            flag, equals, value = word.lstrip("-").partition("=")
            if flag in _FLAGS_WITH_VALUE and not equals:
                value = next(remaining, "")
            folder = value if flag == "C" else folder
        elif word != HOLE or plain[:1] != ["run"]:
            plain.append(word)
            # What follows the package of `go run` belongs to the program, but for more of its files.
            if plain[0] == "run" and len(plain) > 1 and not word.endswith(".go"):
                return "run", folder, plain[1:-1] or [word]
    verb, *targets = plain or [""]
    return verb, folder, targets if targets or verb == "run" else ["."]


class Programs:
    def __init__(self, layout: GoLayout) -> None:
        self._layout = layout
        self._mains: dict[str, str | None] = {}

    def launches(self, words: Sequence[str], caller: str) -> list[Launch]:
        if not words:
            return []
        command = words[0].replace("\\", "/").rpartition("/")[2].rstrip(HOLE).removesuffix(".exe")
        if command != "go":
            return [Launch(path, "main") for path in self._main_files(self._by_name.get(command, ()))]
        verb, folder, targets = _read_command(words[1:])
        if verb not in _VERBS:
            return []
        found = (path for target in targets for path in self._find(target, folder, posixpath.dirname(caller)))
        return [Launch(path, "main", builds=verb != "run") for path in dict.fromkeys(found)]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        """Folders by the name that Go would give a binary built there."""
        named: dict[str, list[str]] = {}
        for folder in self._layout.folders:
            for name in {last_element(folder), last_element(self._layout.manifest(folder).module)} - {""}:
                named.setdefault(name, []).append(folder)
        return named

    def _find(self, target: str, changed_to: str, caller: str) -> list[str]:
        """The working folder is not known, so a relative target is tried from each likely one in turn."""
        layout = self._layout
        if not (is_relative(target) or target.endswith(".go") or target.startswith((ROOT, HOLE))):
            package = target.removesuffix("/...")
            folder = layout.locate(caller, package).folder
            return [] if folder is None else self._at(posixpath.join(folder, target[len(package) + 1 :]).rstrip("/"))
        path = target if target.startswith((ROOT, HOLE)) else posixpath.join(changed_to, target)
        bases = [caller, layout.nearest(caller), ""]
        if HOLE in path:
            path = path.rpartition(HOLE)[2]
            if not path.startswith("/"):
                return []
        elif path.startswith(ROOT):
            path, bases = path.removeprefix(ROOT), [""]
        for base in bases:
            place = inside(base, path.lstrip("/"))
            if place is not None and (found := self._at(place)):
                return found
        return []

    def _at(self, place: str) -> list[str]:
        """The `main` files at a file, a folder or a `/...` pattern."""
        if place.endswith(".go") and place in self._layout.files.paths:
            return [place] if self._declares_main(place) else []
        if posixpath.basename(place) == "...":
            prefix = place.removesuffix("...")
            below = (folder for folder in self._layout.folders if f"{folder}/".startswith(prefix))
            return self._main_files(folder for folder in below if "testdata" not in folder[len(prefix) :].split("/"))
        return self._main_files([place])

    def _main_files(self, folders: Iterable[str]) -> list[str]:
        found = []
        for folder in folders:
            if folder not in self._mains:
                paths = self._layout.packages(folder).get("main", ())
                self._mains[folder] = next(filter(self._declares_main, paths), None)
            if path := self._mains[folder]:
                found.append(path)
        return found

    def _declares_main(self, path: str) -> bool:
        files = self._layout.files
        if is_test(path) or "func main" not in files.text(path):
            return False
        functions = (node for node in files.facts(path).body if isinstance(node, Function))
        return any(node.name and node.name.id == "main" and node.owner is None for node in functions)
