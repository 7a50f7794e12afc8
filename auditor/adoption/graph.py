"""What the product's own code imports and refers to, which an audit never needs to ask."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from auditor import languages
from auditor.adoption import knowledge
from auditor.adoption.proposal import Spot
from auditor.linker import Linker
from auditor.linker.product import Meaning
from auditor.model import facts as f
from auditor.model.nodes import defines, dotted, is_dotted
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
    """The first word of a dotted name or a chain of calls. Empty if it starts with an import, as a full path does."""
    while isinstance(node, f.Attr | f.Call):
        node = node.target if isinstance(node, f.Attr) else node.callee
    return node.id if isinstance(node, f.Name) else ""


def _built_by(node: f.Node) -> list[f.Node]:
    """What a call, a struct literal or a subclass makes an instance of."""
    if isinstance(node, f.Call):
        return [node.callee]
    if isinstance(node, f.Record):
        return [node.type] if node.type else []
    return node.bases if isinstance(node, f.Class) else []


class Graph:
    def __init__(self, linker: Linker) -> None:
        self.project = linker.project
        self.layout = linker.layout
        self.linker = linker
        self._index = linker.index
        self._imported = cache(self._imported_by)
        self._mentions = cache(self._mentioned_in)
        self._uses = cache(lambda path, names: list(self._uses_in(path, names)))

    @cached_property
    def product(self) -> dict[str, str]:
        """The folder of each product file's package."""
        files = (path for path in self.layout.product_files() if not self.layout.is_sample(path))
        return {path: self.project.resolver_for(path).package_of(path) for path in files}

    def _imported_by(self, path: str) -> set[str]:
        """The files that a file imports. To declare a module is not to import it."""
        sites = (site for site in self._index.unit(path).all_sites() if site.node.kind != "child")
        return {file for site in sites for space in self._index.route(site) for file in space.module.files}

    def is_imported(self, files: list[str], importers: list[str], *places: str) -> bool:
        """Whether any of these files, which lie at those places, is imported or shares a module with an importer."""
        if not set(self.project.resolver_for(files[0]).module_of(files[0]).files).isdisjoint(importers):
            return True
        # Only the first few files that seem to name the place are parsed.
        for stem in {knowledge.stem(place).encode() for place in places}:
            naming = re.compile(_IMPORT_LINE + re.escape(stem) + rb"\b", re.MULTILINE)
            sources = ((path, self.project.source(path).data) for path in importers)
            likely = (path for path, data in sources if stem in data and naming.search(data))
            if any(not self._imported(path).isdisjoint(files) for path in islice(likely, _MOST_FILES_ASKED)):
                return True
        return False

    def text(self, path: str, node: f.Node) -> str:
        return self.project.source(path).data[node.start : node.end].decode(errors="replace")

    def package_of(self, path: str) -> tuple[str, str]:
        """A file's language, and the folder of its package."""
        return self.project.code[path], self.project.resolver_for(path).package_of(path)

    def looks_private(self, spot: Spot) -> bool:
        return languages.load(self.project.code[spot.path]).looks_private(spot.name)

    def library_uses(self, path: str, wanted: Iterable[str]) -> list[Use]:
        """Where a file uses one of these library names, or a member of one."""
        names = tuple(name for name in wanted if knowledge.may_spell(self.project.source(path).data, name))
        return self._uses(path, names) if names else []

    def _uses_in(self, path: str, names: tuple[str, ...]) -> Iterator[Use]:
        sites = self._index.unit(path).all_sites()
        # What any other name means need not be worked out, which would take reading the rest of the product.
        heads = {site.binding.local for site in sites if site.binding and not site.resolution.module}
        heads.update([""], (word for name in names for word in re.split("[./]", name)))
        prefixes = tuple(name + end for name in names for end in "./")
        for name, part in self.parts(path):
            nodes = list(f.walk(part))
            builders = {each: node for node in nodes for each in _built_by(node)}
            named = [node for node in nodes if is_dotted(node) and head_of(node) in heads]
            for node, meaning in zip(named, self.meanings(path, part, named) if named else (), strict=True):
                is_global = head_of(node) in knowledge.words("global") and not meaning.symbols
                library = meaning.library or (dotted(node) if is_global else "")
                if f"{library}.".startswith(prefixes):
                    yield Use(library, name, part, builders.get(node))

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
        files = self._index.unit(spot.path).module.files if spot.name else ()
        others = (
            path for path in files if path in self.product and spot.name.encode() in self.project.source(path).data
        )
        return {each for path in {spot.path, *others} for each in self._mentions(Spot(path, spot.name))} - {spot}

    def _mentioned_in(self, spot: Spot) -> set[Spot]:
        """The same for one file alone, since a type's methods may fill many. `app.use(x)` is a part of `app`."""
        found: set[Spot] = set()
        for part in (node for name, node in self.parts(spot.path) if spot.name in ("", name or head_of(node))):
            names = {dotted(node) if head_of(node) else node: node for node in f.walk(part) if is_dotted(node)}
            found.update(*map(self.spots, self.meanings(spot.path, part, names.values())))
        return found

    def reach(self, spots: Iterable[Spot], depth: int) -> set[Spot]:
        """What these mention, directly or through at most `depth - 1` others."""
        found: set[Spot] = set()
        latest = set(spots)
        for _ in range(depth):
            latest = {each for spot in latest if spot.path in self.product for each in self.references(spot)} - found
            found |= latest
        return found
