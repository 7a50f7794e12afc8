"""What the product's own code imports and refers to, which an audit never needs to ask."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from posixpath import dirname
from typing import NamedTuple

from auditor import languages
from auditor.adoption import knowledge
from auditor.adoption.proposal import Spot
from auditor.linker import Linker
from auditor.linker.product import Meaning
from auditor.model import facts as f
from auditor.model.nodes import defines, is_dotted
from auditor.model.symbols import Symbol

_MOST_FILES_ASKED = 12
_IMPORT_LINE = rb"""(?:\b(?:import|from|require|mod|use)\b|^\s*(?:\w+ )?").*?\b"""


class Use(NamedTuple):
    """A library name in the top-level `part` that has this `name`, with the node that calls or extends it, if any."""

    library: str
    name: str
    part: f.Node
    builder: f.Node | None


def spot_of(symbol: Symbol) -> Spot:
    return Spot(symbol.path, symbol.root)


def head_of(node: f.Node) -> str:
    """The first word of a dotted name. Empty if it starts with an import, as a full path does."""
    while isinstance(node, f.Attr):
        node = node.target
    return node.id if isinstance(node, f.Name) else ""


def _built_by(node: f.Node) -> list[f.Node]:
    """What a call, a struct literal or a subclass makes an instance of."""
    if isinstance(node, f.Call):
        return [node.callee]
    if isinstance(node, f.Record):
        return [node.type] if node.type else []
    return node.bases if isinstance(node, f.Class) else []


def _distinct_names(part: f.Node) -> Iterable[f.Node]:
    """One node for each dotted name that a statement spells."""

    def spelled(node: f.Node) -> object:
        if isinstance(node, f.Attr):
            return spelled(node.target), node.name
        return node.id if isinstance(node, f.Name) else node

    return {spelled(node): node for node in f.walk(part) if is_dotted(node)}.values()


class Graph:
    def __init__(self, linker: Linker) -> None:
        self.project = linker.project
        self.layout = linker.layout
        self.linker = linker
        self._index = linker.index
        self._imports: dict[str, set[str]] = {}
        self._references: dict[Spot, set[Spot]] = {}
        self._mentions: dict[Spot, set[Spot]] = {}

    @cached_property
    def product(self) -> dict[str, str]:
        """The folder of each product file's package."""
        files = (path for path in self.layout.product_files() if not self.layout.is_sample(path))
        return {path: self.project.resolver_for(path).package_of(path) for path in files}

    def imported(self, path: str) -> set[str]:
        """The files that a file imports or shares its module with."""
        if path not in self._imports:
            unit = self._index.unit(path)
            found = set(unit.module.files)
            for site in unit.all_sites():
                module = site.resolution.module
                for step in site.binding.steps if site.binding else ():
                    found.update(module.files if module else ())
                    module = module and unit.resolver.submodule(module, step.id)
                found.update(module.files if module else ())
            self._imports[path] = found
        return self._imports[path]

    def is_imported(self, files: list[str], importers: list[str], place: str) -> bool:
        """Whether any of these files, which lie at `place`, is imported."""
        if not set(self.project.resolver_for(files[0]).module_of(files[0]).files).isdisjoint(importers):
            return True
        return any(not self.imported(path).isdisjoint(files) for path in self._naming(place, importers))

    def is_used(self, files: list[str], importers: list[str]) -> bool:
        """The same, where declaring a module does not count, nor do the tests inside a file."""
        modules = [self.project.resolver_for(path).module_of(path) for path in files]
        if any(not set(module.files).isdisjoint(importers) for module in modules):
            return True
        for path in {each for place in {dirname(files[0]), *files} for each in self._naming(place, importers)}:
            unit = self._index.unit(path)
            sites = (site for node in unit.imports if node.kind == "module" for site in unit.sites_of(node))
            if any(
                not set(space.module.files).isdisjoint(files) for site in sites for space in self._index.route(site)
            ):
                return True
        return False

    def _naming(self, place: str, importers: list[str]) -> Iterator[str]:
        """The first few files that seem to import from a file or folder, which saves parsing the others."""
        stem = knowledge.stem(place).encode()
        naming = re.compile(_IMPORT_LINE + re.escape(stem) + rb"\b", re.MULTILINE)
        sources = ((path, self.project.source(path).data) for path in importers)
        return islice((path for path, data in sources if stem in data and naming.search(data)), _MOST_FILES_ASKED)

    def text(self, path: str, node: f.Node) -> str:
        return self.project.source(path).data[node.start : node.end].decode(errors="replace")

    def package_of(self, path: str) -> tuple[str, str]:
        """A file's language, and the folder of its package."""
        return self.project.code[path], self.project.resolver_for(path).package_of(path)

    def looks_private(self, spot: Spot) -> bool:
        return languages.load(self.project.code[spot.path]).looks_private(spot.name)

    def can_run(self, spot: Spot) -> bool:
        """False for a type with no methods, such as the one that holds a program's options."""
        parts = [part for name, part in self.parts(spot.path) if name == spot.name]
        return not all(isinstance(part, f.Class) for part in parts) or any(
            isinstance(node, f.Function) for node in f.walk(*parts)
        )

    def is_test_side(self, folder: str) -> bool:
        return self.layout.in_test_folder(folder + "/") or self.layout.is_sample(folder + "/")

    def library_uses(self, path: str, wanted: Iterable[str]) -> Iterator[Use]:
        """Where a file uses one of these library names, or a member of one."""
        names = [name for name in wanted if knowledge.may_spell(self.project.source(path).data, name)]
        sites = self._index.unit(path).all_sites() if names else ()
        # What any other name means need not be worked out, which would take reading the rest of the product.
        heads = {site.binding.local for site in sites if site.binding and not site.resolution.module}
        heads.update([""], (word for name in names for word in re.split("[./]", name)))
        prefixes = tuple(name + end for name in names for end in "./")
        for name, part in self.parts(path) if names else ():
            nodes = list(f.walk(part))
            builders = {each: node for node in nodes for each in _built_by(node)}
            named = [node for node in nodes if is_dotted(node) and head_of(node) in heads]
            for node, meaning in zip(named, self.meanings(path, part, named) if named else (), strict=True):
                if f"{meaning.library}.".startswith(prefixes):
                    yield Use(meaning.library, name, part, builders.get(node))

    def parts(self, path: str) -> Iterator[tuple[str, f.Node]]:
        """Each top-level definition by its name, a method by that of its type, and other statements by ""."""
        unit = self._index.unit(path)
        for name, definitions in unit.definitions.items():
            nodes = (node for node in definitions if not isinstance(node, tuple))
            yield from ((name, node) for node in nodes if not (isinstance(node, f.Namespace) and node.for_tests))
        for owner, methods in unit.methods.items():
            yield from ((owner, method) for method in methods.values())
        yield from (("", node) for node in unit.body if not defines(node))

    def home(self, spot: Spot) -> Spot:
        """Where a part is declared. A type's methods may lie in other files than the type."""
        unit = self._index.unit(spot.path)
        if not spot.name or spot.name not in unit.methods:
            return spot
        (meaning,) = self.meanings(spot.path, f.Node(*f.NOWHERE), [f.Name(*f.NOWHERE, spot.name)])
        return min(self.spots(meaning), default=spot)

    def meanings(self, path: str, within: f.Node, nodes: Iterable[f.Node]) -> list[Meaning]:
        """What dotted names inside a top-level statement stand for."""
        return self.linker.product.meanings(path, nodes, within)

    def spots(self, meaning: Meaning) -> set[Spot]:
        return set(map(spot_of, meaning.symbols))

    def references(self, spot: Spot) -> set[Spot]:
        """The product definitions that one mentions. A whole file mentions what any part of it does."""
        if spot not in self._references:
            found = self._references[spot] = set()
            for path in self._index.unit(spot.path).module.files if spot.name else (spot.path,):
                if path == spot.path or (path in self.product and spot.name.encode() in self.project.source(path).data):
                    found |= self._mentioned_in(Spot(path, spot.name))
            found.discard(spot)
        return self._references[spot]

    def _mentioned_in(self, spot: Spot) -> set[Spot]:
        """The same for one file alone. A type whose methods fill many files is asked about once for each of them."""
        if spot not in self._mentions:
            parts = (node for name, node in self.parts(spot.path) if spot.name in ("", name))
            values = (each for part in parts for each in self.meanings(spot.path, part, _distinct_names(part)))
            self._mentions[spot] = set().union(*map(self.spots, values))
        return self._mentions[spot]

    def reach(self, spots: Iterable[Spot], depth: int) -> set[Spot]:
        """What these mention, directly or through at most `depth - 1` others."""
        found: set[Spot] = set()
        latest = set(spots)
        for _ in range(depth):
            latest = {each for spot in latest if spot.path in self.product for each in self.references(spot)} - found
            found |= latest
        return found
