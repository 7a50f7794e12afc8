"""Answers questions about a Rust project from its Cargo manifests and `mod` trees."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

from auditor.languages.base import FileRole, Files, Gate, Launch, Module, Resolution, Resolver
from auditor.languages.rust.manifests import Cargo, Package, crate_name
from auditor.languages.rust.markers import MACROS_CRATE, MACROS_OF
from auditor.languages.rust.programs import Programs
from auditor.languages.rust.strays import Strays
from auditor.languages.rust.trees import Trees, declarations
from auditor.model.facts import Assign, Const, Import, ImportKind, Name
from auditor.model.findings import Breach

_BUILT_IN = frozenset({"std", "core", "alloc", "proc_macro", "test"})
_IMPLEMENTS = re.compile(r"^(?:impl|(?:pub\S* )?trait)\b", re.MULTILINE)
_MAY_GATE = re.compile(r"#!?\[\s*cfg\s*\((?!test\))")
_HIDDEN = Breach("is marked `#[doc(hidden)]`", "use the crate's documented API", "advisory")


class RustResolver(Resolver):
    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self._cargo = Cargo(files)
        self._trees = Trees(files, self._cargo)
        self._strays = Strays(files, self._cargo, self._trees)
        self._programs = Programs(self._cargo)
        self._resolved: dict[tuple[str, str, ImportKind], Resolution] = {}
        self._macros_in_scope = cache(self._find_macros_in_scope)
        self._imported_macros = cache(self._find_imported_macros)
        self._module_gates = cache(self._find_module_gates)
        self._exporters: dict[str, list[str]] = {}
        self._implementers: dict[str, list[str]] = {}

    def resolve(self, importer: str, specifier: str, kind: ImportKind = "module") -> Resolution:
        key = (importer, specifier, kind)
        if key not in self._resolved:
            by_name = kind == "module"
            self._resolved[key] = self._head(importer, specifier) if by_name else self._file(importer, specifier, kind)
        return self._resolved[key]

    def _at(self, path: str | None) -> Resolution:
        return Resolution(self.module_of(path)) if path else Resolution()

    def _file(self, importer: str, specifier: str, kind: ImportKind) -> Resolution:
        path = self._trees.locate(importer, specifier, kind)
        if path is None:
            return Resolution()
        if not path.endswith(".rs"):
            return Resolution(external=posixpath.basename(path))
        owner = self._producer(path) if kind == "path" else None
        if owner is None or owner is self._producer(importer, test_only=True):
            return self._at(path)
        crate = f"`{owner.name}`" if owner.name else "a crate"
        reason = f"is production source of {crate}, compiled into the test"
        return Resolution(self.module_of(path), breach=Breach(reason, "use the crate's public API", absolute=True))

    def _producer(self, path: str, test_only: bool = False) -> Package | None:
        """The package whose library or binaries the file is part of."""
        if place := self._trees.place(path):
            counts = place.target.kind in ("lib", "bin") and (test_only or not place.test_only)
            return place.package if counts else None
        package = self._cargo.package_of(path)
        return package if package and package.holds(path, "src") else None

    def _head(self, importer: str, specifier: str) -> Resolution:
        if specifier == "self":
            return self._at(importer)
        if specifier == "crate":
            return self._at(self._trees.ancestors(importer)[-1])
        if specifier == MACROS_CRATE:
            return self._at(self._trees.including_target(self._trees.ancestors(importer)[-1]))
        if specifier.partition("::")[0] == "super":
            above = self._trees.ancestors(importer)[specifier.count("super") :]
            return self._at(above[0] if above else None)
        return self._crate(importer, specifier) or self._undeclared(importer, specifier)

    def _crate(self, importer: str, name: str) -> Resolution | None:
        package = self._owner(importer)
        found = self._cargo.dependencies(package).get(name) if package else None
        if isinstance(found, Package):
            return self._at(found.library and found.library.root)._replace(only_exports=True)
        return Resolution(external=found or name) if found or name in _BUILT_IN else None

    def _owner(self, path: str) -> Package | None:
        package = self._cargo.package_of(path)
        place = None if package else self._trees.place(path)
        return place.package if place else package

    def _undeclared(self, importer: str, name: str) -> Resolution:
        """A head that no manifest lists: an `extern crate` alias, or a module of the root, as in edition 2015."""
        root = self._trees.ancestors(importer)[-1]
        for declared in declarations(self.files.facts(root).body):
            node = declared.node
            if not declared.inline and any(bound.local == name and not bound.steps for bound in node.bindings):
                if node.kind != "module" or node.specifier.id == "crate":
                    return self.resolve(root, node.specifier.id, node.kind)._replace(breach=None)
                return self._crate(root, node.specifier.id) or Resolution(external=node.specifier.id)
        package = self._cargo.libraries.get(name)
        return self._at(package.library.root) if package and package.library else Resolution(external=name)

    def module_of(self, path: str) -> Module:
        place = self._trees.place(path)
        name = "::".join((crate_name(place.target.name) or "crate", *place.names)) if place else path
        return Module(path, (path,), name)

    def role(self, path: str) -> FileRole:
        if place := self._trees.place(path):
            return "test" if place.target.kind == "test" or place.test_only else "source"
        package = self._cargo.package_of(path)
        return "support" if package and package.holds(path, "tests") else "source"

    def never_compiled(self, path: str) -> str:
        if self._strays.lacks_harness(path):
            return "its Cargo target has `harness = false`"
        return "no Cargo target compiles its file" if self._strays.holds(path) else ""

    def gates(self, path: str) -> list[Gate]:
        place = self._trees.place(path)
        features = place.target.features if place else ()
        found = [*self._module_gates(path), *(Gate(f'required-features = ["{name}"]') for name in features)]
        for child, parent in pairwise(self._trees.ancestors(path)):
            declared = [each.node.end for file, each in self._trees.children(parent) if file == child][:1]
            found += (
                Gate(text) for text, start, end in self._module_gates(parent) for at in declared if start < at <= end
            )
        return found

    def _find_module_gates(self, path: str) -> list[Gate]:
        text = self.files.text(path)
        if not _MAY_GATE.search(text):
            return []
        from auditor.languages.rust.gating import module_gates

        return module_gates(text.encode())

    def is_built(self, path: str) -> bool:
        place = self._trees.place(path)
        if place is not None:
            return not place.is_off
        package = self._cargo.package_of(path)
        return package is None or not package.holds(path, "examples")  # What is there and in no target is a sample.

    def package_of(self, path: str) -> str:
        package = self._owner(path)
        return package.folder if package else ""

    def launches(self, words: Sequence[str], caller: str) -> list[Launch]:
        return self._programs.launches(words, caller)

    def submodule(self, module: Module, name: str) -> Module | None:
        child = self._trees.gathered(module.files[0]).get(name) if module.files else None
        return self.module_of(child) if child else None

    def conceals(self, module: Module, name: str, hidden: bool) -> Breach | None:
        return _HIDDEN if hidden else None

    def integration_reason(self, path: str) -> str:
        place = self._trees.place(path)
        if place is not None:
            return "in a Cargo test target" if place.target.kind == "test" else ""
        is_lost = self.role(path) == "support" and "test]" in self.files.text(path) and self._strays.holds(path)
        return "in Cargo's `tests` folder" if is_lost else ""

    def is_published(self, path: str) -> bool:
        package = self._producer(path)
        place = self._trees.place(path)
        return bool(package and package.library and (place is None or place.target.kind == "lib"))

    def public_files(self, manifest: str) -> list[str]:
        package = self._cargo.package_at(posixpath.dirname(manifest))
        return [package.library.root] if package and package.library else []

    def ambient(self, path: str) -> list[str]:
        ancestors = self._trees.ancestors(path)
        found = [file for above in ancestors for file in self._macros_in_scope(above)]
        found += self._macro_exporters(ancestors[-1])
        for importer in dict.fromkeys((path, ancestors[-1])):
            found += self._imported_macros(importer)
        return [file for file in dict.fromkeys(found) if file != path]

    def hoisted(self, path: str) -> dict[str, str]:
        """`#[macro_export]` puts a macro in the crate's root, wherever it is written."""
        place = self._trees.place(path)
        if place is None or place.target.root != path:
            return {}
        exports = ((file, self.files.facts(file).exports) for file in self._macro_exporters(path) if file != path)
        return {name: file for file, names in exports for name, local in names.items() if local.endswith("!")}

    def implementers(self, path: str) -> list[str]:
        root = self._trees.ancestors(path)[-1]
        if root not in self._implementers:
            files = self._trees.descendants(root)
            self._implementers[root] = [file for file in files if _IMPLEMENTS.search(self.files.text(file))]
        return self._implementers[root]

    def _find_macros_in_scope(self, path: str) -> list[str]:
        return [file for file in self._in_textual_scope(path, {path}) if "macro_rules" in self.files.text(file)]

    def _in_textual_scope(self, path: str, seen: set[str]) -> Iterator[str]:
        yield path
        for child, declared in self._trees.children(path):
            if (declared.macro_use or declared.node.bindings[0].reexport) and child not in seen:
                seen.add(child)
                yield from self._in_textual_scope(child, seen)

    def _macro_exporters(self, root: str) -> list[str]:
        """The files of a crate that give a macro a path, by `#[macro_export]` or by `use`."""
        if root not in self._exporters:
            defining = [path for path in self._trees.descendants(root) if "macro_rules" in self.files.text(path)]
            self._exporters[root] = [path for path in defining if self._macros_with_paths(path)]
        return self._exporters[root]

    def _macros_with_paths(self, path: str) -> set[str]:
        facts = self.files.facts(path)
        aliased = [node.value.id for node in facts.body if isinstance(node, Assign) and isinstance(node.value, Name)]
        return {name[:-1] for name in (*facts.exports, *aliased) if name.endswith("!")}

    def _find_imported_macros(self, importer: str) -> list[str]:
        """The files of the project's other crates whose macros the importer brings in."""
        body = self.files.facts(importer).body
        wanted = [
            (each.node.specifier.id, {"*"} if each.macro_use else {bound.local for bound in each.node.bindings})
            for each in declarations(body)
            if each.node.kind == "module"
        ]
        # After `use shop as it`, any import may be one of that crate's.
        names = {local for _, brought in wanted for local in brought if local != "*"}
        imports = [each.node for each in declarations(body) if each.node.kind == "module"]
        wanted += [(node.specifier.id, names) for node in imports if _renames_crate(node)]
        marks = (str(node.value) for node in body if isinstance(node, Const))
        wanted += [(mark.removeprefix(MACROS_OF), {"*"}) for mark in marks if mark.startswith(MACROS_OF)]
        found = []
        for name, brought in wanted:
            crate = self._crate(importer, name)
            if crate is not None and crate.module is not None:
                exporters = self._macro_exporters(crate.module.key)
                found += [path for path in exporters if "*" in brought or brought & self._macros_with_paths(path)]
        return found


def _renames_crate(node: Import) -> bool:
    return any(not bound.steps and bound.local not in ("*", node.specifier.id) for bound in node.bindings)
