"""The top-level definitions and the imports of a file or an inline module."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from auditor import languages
from auditor.languages.base import Module, Resolution
from auditor.model import facts as f
from auditor.model.nodes import inner_blocks, names_in
from auditor.model.symbols import At
from auditor.model.tree import whole_folder
from auditor.project.layout import Layout

Definition = f.Function | f.Class | f.Assign | f.Namespace | tuple[f.Import, f.Binding]

_MOST_FILES_LISTED = 64


def needs_of(module: Module) -> tuple[str, ...]:
    """A module's files. A large package is named by its folder, or each of its files' results would list them all."""
    return module.files if len(module.files) <= _MOST_FILES_LISTED else (whole_folder(module.files[0]),)


@dataclass(slots=True, eq=False, repr=False)
class ImportSite:
    """One binding of an import, resolved. `binding` is None where the import is only for its side effects."""

    unit: Unit
    node: f.Import
    binding: f.Binding | None
    resolution: Resolution
    computed: bool = False


class Unit:
    """A file or an inline module.

    For the inline module `namespace`, `outer` is the unit around it. `needs` are the files that answers about it depend
    on.
    """

    def __init__(self, layout: Layout, path: str, outer: Unit | None = None, node: f.Namespace | None = None) -> None:
        project = layout.project
        language = languages.reader_of(path)
        self.path = path
        self.outer = outer
        self.namespace = node
        self.language = languages.load(language)
        self.idioms = project.idioms(language)
        self.resolver = project.resolver(language)
        self.facts = project.facts(path)
        self.body = node.body if node else self.facts.body
        is_in_product = outer.is_product if outer else layout.is_product(path)
        self.is_product: bool = is_in_product and not (node and node.for_tests)
        self.module: Module = self.resolver.module_of(path)
        self.needs: set[str] = outer.needs if outer else set(needs_of(self.module))
        self.definitions: dict[str, list[Definition]] = {}
        self.methods: dict[str, dict[str, f.Function]] = {}
        self.trait_methods: dict[str, list[f.Function]] = {}
        self.imports: list[f.Import] = []
        self.renamed: dict[str, str] = {}  # The names that its imports have at home, where they differ.
        self.stars: list[tuple[f.Import, f.Binding]] = []
        self.guessed: list[tuple[f.Import, f.Binding]] = []
        self.sites: dict[object, ImportSite] = {}
        self.homes: dict[str, Unit | None] = {}
        self._layout = layout
        self._inner: dict[f.Namespace, Unit] = {}
        self._add_block(self.body)

    def _add_block(self, body: list[f.Node]) -> None:
        for node in body:
            if isinstance(node, f.Import):
                self._add_import(node)
            elif isinstance(node, f.Function) and node.owner and node.name:
                self.methods.setdefault(node.owner, {})[node.name.id] = node
            elif isinstance(node, f.Function | f.Class | f.Namespace) and node.name:
                self.definitions.setdefault(node.name.id, []).append(node)
                if isinstance(node, f.Class) and node.kind == "type":
                    self._add_trait(node)
            elif isinstance(node, f.Assign) and node.declares:
                for name in names_in(node.target):
                    self.definitions.setdefault(name.id, []).append(node)
            elif not isinstance(node, f.Loop):
                for block in inner_blocks(node):
                    self._add_block(block)

    def _add_import(self, node: f.Import) -> None:
        self.imports.append(node)
        for binding in node.bindings:
            if binding.local == f.STAR:
                self.stars.append((node, binding))
            elif binding.local:
                self.definitions.setdefault(binding.local, []).append((node, binding))
                if binding.steps and binding.steps[-1].id != binding.local:
                    self.renamed.setdefault(binding.local, binding.steps[-1].id)
            if binding.guessed:
                self.guessed.append((node, binding))

    def _add_trait(self, trait: f.Class) -> None:
        for node in trait.body:
            if isinstance(node, f.Function) and node.name:
                self.trait_methods.setdefault(node.name.id, []).append(node)

    def at(self, node: f.Node) -> At:
        return At(self.path, node.start, node.end)

    def declares(self, name: str) -> bool:
        """Whether the unit defines the name itself, and does not merely import it."""
        definitions = self.definitions.get(name, ())
        return any(not isinstance(written, tuple) or written[0].kind == "link" for written in definitions)

    def declarations(self) -> Iterator[f.Function | f.Class | f.Namespace]:
        for definitions in self.definitions.values():
            for node in definitions:
                if isinstance(node, f.Function | f.Class | f.Namespace):
                    yield node

    def inner(self, node: f.Namespace) -> Unit:
        if node not in self._inner:
            self._inner[node] = Unit(self._layout, self.path, self, node)
        return self._inner[node]

    def inline_modules(self) -> list[Unit]:
        return [self.inner(node) for node in self.declarations() if isinstance(node, f.Namespace)]

    def outward(self) -> list[Unit]:
        """This unit and those around it, innermost first."""
        return [self, *self.outer.outward()] if self.outer else [self]

    def resolve(self, specifier: str, kind: f.ImportKind = "module") -> Resolution:
        resolution = self.resolver.resolve(self.path, specifier, kind)
        if resolution.module is not None:
            self.needs.update(needs_of(resolution.module), [resolution.module.key])
        return resolution

    def site(self, node: f.Import, binding: f.Binding | None) -> ImportSite:
        site = self.sites.get(binding or node)
        if site is None:
            resolution = self.resolve(node.specifier.id, node.kind)
            site = self.sites[binding or node] = ImportSite(self, node, binding, resolution)
        return site

    def sites_of(self, node: f.Import) -> list[ImportSite]:
        return [self.site(node, binding) for binding in node.bindings] or [self.site(node, None)]

    def only_imports(self, name: str) -> bool:
        definitions = self.definitions.get(name)
        return bool(definitions) and all(isinstance(each, tuple) for each in definitions or ())

    def top_level_sites(self) -> list[ImportSite]:
        """The imports outside any function, with those of its inline modules."""
        homes = (self, *self.inline_modules())
        return [site for home in homes for node in home.imports for site in home.sites_of(node)]

    def all_sites(self) -> list[ImportSite]:
        """Every import that is written in the unit, however deep."""
        return [site for node in f.walk(*self.body) if isinstance(node, f.Import) for site in self.sites_of(node)]
