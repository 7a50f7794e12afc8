"""Proof that no Cargo target compiles a file."""

from __future__ import annotations

import posixpath
import re

from auditor.languages.base import Files
from auditor.languages.rust.manifests import Cargo, Package, folders_above, join
from auditor.languages.rust.trees import Trees

_COMMENT = re.compile(r"^[ \t]*//.*", re.MULTILINE)
_STRING = re.compile(r'"([^"\n]*)"')
_DECLARED = re.compile(r"\bmod\s+(?:r#)?(\w+)\s*;")
# A macro that declares whichever modules it is given, or a file that the build script writes.
_COMPUTES_MODULES = re.compile(r"\bmod\s+(?:\$\w+|\[<[^>]*>\])\s*;|\binclude\s*!\s*\(\s*concat\s*!\s*\(\s*env\b")
# A harness of the project's choice may bring test attributes of its own.
_OWN_TESTS = re.compile(r"#\[(?!cfg|test\]|tokio::test\b)[\w:]*test|#\[macro_use\]\s*extern|\buse\s[^;]*\btest\b")


class Strays:
    """The `mod` trees miss what macros declare and what tests hand to the compiler, so any mention is an excuse."""

    def __init__(self, files: Files, cargo: Cargo, trees: Trees) -> None:
        self._files = files
        self._cargo = cargo
        self._trees = trees
        self._mentions: dict[str, set[str]] = {}

    def holds(self, path: str) -> bool:
        package = self._cargo.package_of(path)
        if package is None or not package.name or self._trees.place(path) is not None:
            return False
        if package.folder not in self._mentions:
            self._mentions[package.folder] = self._mentioned(package)
        mentioned = self._mentions[package.folder]
        if _any_in(package, path) in mentioned:
            return False
        files = self._trees.ancestors(path)
        unplaced = [file for file in files if self._trees.place(file) is None]
        top = join(package.folder, "tests")
        folders = set(folders_above(path)) - {*folders_above(join(package.folder, "x")), join(package.folder, "src")}
        names = {*map(_module_name, unplaced), *(f'"{posixpath.basename(folder)}"' for folder in folders - {top})}
        return mentioned.isdisjoint({*unplaced, *folders, *names}) and not self._is_borrowed(path, package)

    def lacks_harness(self, path: str) -> bool:
        """Whether only test targets without the harness have the file. The compiler drops their `#[test]` functions."""
        place = self._trees.place(path)
        if place is None or all(target.has_harness for target in place.package.of_kind("test")):
            return False
        for target in place.package.targets.values():
            files = self._trees.descendants(target.root)
            if path in files and (target.has_harness or any(_OWN_TESTS.search(self._files.text(f)) for f in files)):
                return False
        return not self._is_borrowed(path, place.package)

    def _is_borrowed(self, path: str, package: Package) -> bool:
        others = (other for other in self._cargo.packages if other is not package)
        return any(path in self._trees.descendants(root) for other in others for root in other.targets)

    def _mentioned(self, package: Package) -> set[str]:
        """The paths in the compiled files' strings, and the modules that they declare unseen."""
        found: set[str] = set()
        for file in {file for root in package.targets for file in self._trees.descendants(root)}:
            text = _COMMENT.sub("", self._files.text(file))
            if _COMPUTES_MODULES.search(text):
                found.add(_any_in(package, file))
            followed = {declared.node.bindings[0].local for _, declared in self._trees.children(file)}
            found.update(name for name in _DECLARED.findall(text) if name not in followed)
            for written in _STRING.findall(text):
                found.add(f'"{written}"')  # It may be one folder of a path that is joined.
                if "/" in written or written.endswith(".rs"):
                    start, star, _ = written.lstrip("/").partition("*")
                    named = posixpath.dirname(start) if star else start
                    found |= {join(package.folder, named), join(posixpath.dirname(file), named)} if named else set()
        return found


def _module_name(path: str) -> str:
    return posixpath.basename(path.removesuffix("/mod.rs")).removesuffix(".rs")


def _any_in(package: Package, path: str) -> str:
    """Stands for every file under the same top folder of the package, such as `src` or `tests`."""
    return path.removeprefix(package.folder).lstrip("/").partition("/")[0] + "/**"
