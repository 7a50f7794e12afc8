"""The `mod` trees of Cargo targets: which crate a file is in, and under which parent."""

from __future__ import annotations

import posixpath
import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from auditor.languages.base import ROOT, Files
from auditor.languages.rust.manifests import Cargo, CargoTarget, Package, join
from auditor.languages.rust.markers import MACRO_USE, MANIFEST_DIR, OFF, TEST_ONLY
from auditor.model.facts import STAR, Binding, Const, Import, ImportKind, Name, Namespace, Node

# Only spares the parse of a file that cannot declare another.
_MAY_DECLARE = re.compile(r"\bmod\s+[\w#]+\s*;|\binclude\s*!")
_GATHERS = re.compile(r'^\s*automod::dir!\([^"\n]*"([^"\n]+)"', re.MULTILINE)
_FOLDER_OWNERS = ("mod.rs", "lib.rs", "main.rs")


class Declaration(NamedTuple):
    """An import outside any function. `inline` names the inline modules around it."""

    node: Import
    inline: tuple[str, ...]
    test_only: bool
    macro_use: bool
    is_off: bool = False


class Place(NamedTuple):
    """Where a file hangs. `names` is its module path below the crate."""

    package: Package
    target: CargoTarget
    parent: str | None = None
    names: tuple[str, ...] = ()
    test_only: bool = False
    is_off: bool = False


def declarations(body: list[Node], inline: tuple[str, ...] = (), test_only: bool = False) -> Iterator[Declaration]:
    marks: set[object] = set()
    for node in body:
        if isinstance(node, Const):
            marks.add(node.value)
            continue
        if isinstance(node, Import):
            yield Declaration(node, inline, test_only or TEST_ONLY in marks, MACRO_USE in marks, OFF in marks)
        elif isinstance(node, Namespace):
            yield from declarations(node.body, (*inline, node.name.id), test_only or node.for_tests)
        marks.clear()


class _Forest:
    """Some targets of one package, explored no further than it takes to find the file asked for."""

    def __init__(self, trees: Trees, package: Package, targets: list[CargoTarget]) -> None:
        self._trees = trees
        self._places = {target.root: Place(package, target) for target in targets}
        self._pending = deque(self._places)

    def find(self, path: str) -> Place | None:
        while path not in self._places and self._pending:
            parent = self._pending.popleft()
            above = self._places[parent]
            found = []
            for child, declared in self._trees.children(parent):
                if child in self._places or self._trees.borrows(above, parent, child, declared):
                    continue
                local = declared.node.bindings[0].local or STAR
                # An included file has no module of its own.
                outer, own = (above.parent, ()) if local == STAR else (parent, (local,))
                names = (*above.names, *declared.inline, *own)
                test_only, is_off = above.test_only or declared.test_only, above.is_off or declared.is_off
                self._places[child] = Place(*above[:2], outer, names, test_only, is_off)
                found.append(child)
            # Depth first, so that a file which the library and a binary share is the library's.
            self._pending.extendleft(reversed(found))
        return self._places.get(path)


class Trees:
    def __init__(self, files: Files, cargo: Cargo) -> None:
        self._files = files
        self._cargo = cargo
        self._forests: dict[tuple[str, tuple[str, ...]], _Forest] = {}
        self._children: dict[str, list[tuple[str, Declaration]]] = {}
        self._places: dict[str, Place | None] = {}

    def locate(self, importer: str, specifier: str, kind: ImportKind) -> str | None:
        """The file of a `mod x;`, `#[path]` or `include!`.

        A file loaded by `#[path]` keeps its children beside it and any other keeps them in a folder of its
        name. Trying both spares knowing how the importer was loaded.
        """
        package = self._cargo.package_of(importer)
        folders = [posixpath.dirname(importer), importer.removesuffix(".rs")]
        if kind == "child":
            if not (posixpath.basename(importer) == "mod.rs" or (package and importer in package.targets)):
                folders.reverse()
            candidates = [join(folder, specifier + ending) for folder in folders for ending in (".rs", "/mod.rs")]
        elif specifier.startswith(ROOT):
            candidates = [join(specifier.removeprefix(ROOT).lstrip("/"))]
        elif specifier.startswith(MANIFEST_DIR):
            candidates = [join(package.folder if package else "", specifier.removeprefix(MANIFEST_DIR).lstrip("/"))]
        else:
            candidates = [join(folder, specifier) for folder in folders]
        return next((path for path in candidates if path != importer and path in self._files.paths), None)

    def children(self, path: str) -> list[tuple[str, Declaration]]:
        if path not in self._children:
            body = self._files.facts(path).body if _MAY_DECLARE.search(self._files.text(path)) else []
            self._children[path] = [
                (child, declared)
                for declared in declarations(body)
                if declared.node.kind != "module"
                and (child := self.locate(path, declared.node.specifier.id, declared.node.kind))
                and child.endswith(".rs")
            ]
            for name, child in self.gathered(path).items():
                node = Import(0, 0, Name(0, 0, name), [Binding(0, 0, name)], "child")
                self._children[path].append((child, Declaration(node, (), test_only=False, macro_use=False)))
        return self._children[path]

    def gathered(self, path: str) -> dict[str, str]:
        """The modules that `automod::dir!` makes of a folder's files, by name."""
        text = self._files.text(path)
        if "automod" not in text or (package := self._cargo.package_of(path)) is None:
            return {}
        folders = {join(package.folder, folder) for folder in _GATHERS.findall(text)}
        files = (each for each in self._files.paths if posixpath.dirname(each) in folders and each != path)
        named = ((posixpath.basename(each), each) for each in sorted(files) if each.endswith(".rs"))
        return {name[:-3].replace("-", "_"): each for name, each in named if name not in _FOLDER_OWNERS}

    def descendants(self, root: str) -> list[str]:
        found = [root]
        seen = {root}
        for path in found:
            fresh = dict.fromkeys(child for child, _ in self.children(path) if child not in seen)
            seen.update(fresh)
            found.extend(fresh)
        return found

    def borrows(self, above: Place, parent: str, child: str, declared: Declaration) -> bool:
        """Whether a test target only borrows the file, which then stays production source."""
        if above.target.kind != "test" or declared.node.kind != "path":
            return False
        package = self._cargo.package_of(child)
        if package is None or package.holds(child, "tests"):
            return False
        in_source = package.holds(child, "src") and not package.holds(parent, "src")
        return in_source or self._find(package, child, "lib", "bin") is not None

    def _find(self, package: Package, path: str, *kinds: str) -> Place | None:
        key = (package.folder, kinds)
        if key not in self._forests:
            self._forests[key] = _Forest(self, package, package.of_kind(*kinds))
        return self._forests[key].find(path)

    def place(self, path: str) -> Place | None:
        if path not in self._places:
            self._places[path] = self._search(path)
        return self._places[path]

    def _search(self, path: str) -> Place | None:
        package = self._cargo.package_of(path)
        if package is None:
            # A workspace may keep tests and their support outside its members.
            return next(filter(None, (self._find(other, path, "test") for other in self._cargo.packages)), None)
        if path in package.targets:
            return Place(package, package.targets[path])
        groups = [("lib", "bin"), ("test",), ("example", "bench", "build")]
        if package.holds(path, "tests"):
            groups.insert(0, groups.pop(1))
        return next(filter(None, (self._find(package, path, *kinds) for kinds in groups)), None)

    def including_target(self, root: str) -> str:
        """The root of a test target that has this one as a module, as `mod support;` makes it. Else itself."""
        place = self.place(root)
        name = posixpath.basename(root).removesuffix(".rs")
        if place is None or place.target.kind != "test":
            return root
        for target in place.package.of_kind("test"):
            if name in self._files.text(target.root) and any(child == root for child, _ in self.children(target.root)):
                return target.root
        return root

    def parent(self, path: str) -> str | None:
        """The file of the enclosing module. For a file in no tree, the one that the layout suggests."""
        if place := self.place(path):
            return place.parent
        folder, name = posixpath.split(path)
        if name in ("lib.rs", "main.rs"):
            return None
        if name == "mod.rs":
            folder = posixpath.dirname(folder)
        candidates = [folder + ".rs", *(join(folder, owner) for owner in _FOLDER_OWNERS)]
        return next((other for other in candidates if other != path and other in self._files.paths), None)

    def ancestors(self, path: str) -> list[str]:
        """The file and those above it, ending with the crate's root."""
        found = [path]
        while (above := self.parent(found[-1])) and above not in found:
            found.append(above)
        place = self.place(found[-1])
        return [*found, place.target.root] if place and place.target.root not in found else found
