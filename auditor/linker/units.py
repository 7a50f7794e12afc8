"""The top-level definitions of a file or inline module, indexed by name."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from auditor import languages
from auditor.languages.base import Module
from auditor.linker.values import Scope, Value
from auditor.model import facts as f
from auditor.model.nodes import inner_blocks, names_in

if TYPE_CHECKING:
    from auditor.linker.events import ImportSite, Summary
    from auditor.project.layout import Layout

Definition = f.Function | f.Class | f.Assign | f.Namespace | tuple[f.Import, f.Binding]


class Unit:
    """`needs` are the files that evaluating this unit has looked into, which results then depend on."""

    def __init__(self, layout: Layout, path: str, outer: Unit | None = None, node: f.Namespace | None = None) -> None:
        project = layout.project
        name = project.code.get(path) or (languages.language_of(path) or "python")
        self.path = path
        self.outer = outer
        self.language = languages.load(name)
        self.idioms = project.idioms(name)
        self.resolver = project.resolver(name)
        self.facts = project.facts(path)
        self.body = node.body if node else self.facts.body
        self.is_product: bool = (outer.is_product if outer else layout.is_product(path)) and not (
            node and node.for_tests
        )
        self.module: Module = self.resolver.module_of(path)
        self.scope = Scope(None, None, self)
        self.needs: set[str] = outer.needs if outer else set(self.module.files)
        self.definitions: dict[str, list[Definition]] = {}
        self.methods: dict[str, dict[str, f.Function]] = {}
        self.imports: list[f.Import] = []
        self.stars: list[tuple[f.Import, f.Binding]] = []
        self.guessed: list[tuple[f.Import, f.Binding]] = []
        self.values: dict[str, Summary | None] = {}
        self.builtins: dict[str, Value] = {}
        self.homes: dict[str, Unit | None] = {}
        self.summaries: dict[object, Summary] = {}
        self.sites: dict[object, ImportSite] = {}
        self.carried: dict[f.Loop, list[str]] = {}
        self.class_bodies: dict[f.Class, dict[str, list[f.Node]]] = {}
        self.inner: dict[f.Namespace, Unit] = {}
        self._index(self.body)

    def _index(self, body: list[f.Node]) -> None:
        for node in body:
            if isinstance(node, f.Import):
                self.imports.append(node)
                for binding in node.bindings:
                    if binding.local == f.STAR:
                        self.stars.append((node, binding))
                    elif binding.local:
                        self.definitions.setdefault(binding.local, []).append((node, binding))
                    if binding.guessed:
                        self.guessed.append((node, binding))
            elif isinstance(node, f.Function) and node.owner and node.name:
                self.methods.setdefault(node.owner, {})[node.name.id] = node
            elif isinstance(node, f.Function | f.Class | f.Namespace) and node.name:
                self.definitions.setdefault(node.name.id, []).append(node)
            elif isinstance(node, f.Assign) and node.declares:
                for name in names_in(node.target):
                    self.definitions.setdefault(name.id, []).append(node)
            elif not isinstance(node, f.Loop):
                for block in inner_blocks(node):
                    self._index(block)

    def declares(self, name: str) -> bool:
        """Whether the unit defines the name itself, and does not merely import it."""
        return any(not isinstance(each, tuple) or each[0].kind == "link" for each in self.definitions.get(name, ()))

    def declarations(self) -> Iterator[f.Function | f.Class | f.Namespace]:
        for definitions in self.definitions.values():
            for node in definitions:
                if isinstance(node, f.Function | f.Class | f.Namespace):
                    yield node

    @cached_property
    def trait_methods(self) -> dict[str, list[f.Function]]:
        """The methods that its traits and interfaces declare, by name."""
        found: dict[str, list[f.Function]] = {}
        for trait in (node for node in self.declarations() if isinstance(node, f.Class) and node.kind == "type"):
            for node in trait.body:
                if isinstance(node, f.Function) and node.name:
                    found.setdefault(node.name.id, []).append(node)
        return found
