"""Following a module's name to its definition, strictly enough to rewrite an import by.

The linker takes the likeliest meaning of a name. Here anything short of one certain meaning is None:
a conditional or repeated definition, a name that is written to later, a star import that may cover it.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from auditor.index.exports import exported_names
from auditor.index.names import DEFAULT, Index, Space
from auditor.index.units import Unit
from auditor.languages.adopting import Rewriter
from auditor.model import facts as f
from auditor.model.nodes import names_in

_MOST_HOPS = 50


class Origin(NamedTuple):
    """`as_type`: some re-export on the way passes on only the type."""

    node: f.Node
    path: str
    name: str
    as_type: bool = False


class Origins:
    def __init__(self, index: Index, rewriter: Rewriter) -> None:
        self._index = index
        self._rewriter = rewriter
        self._rewritten = cache(_rewritten_names)

    def of(self, module: Space, name: str, seen: frozenset[tuple[Unit, str]] = frozenset()) -> Origin | None:
        if module.unit is None and len(module.module.files) != 1:
            return None
        unit = module.unit or self._index.unit(module.module.files[0])
        local = name if module.unit else unit.facts.exports.get(name, name)
        origin = self._local(unit, local, seen)
        # Loading a submodule sets the attribute of its name, unless the package has loaded it already.
        rival = unit.resolver.submodule(module.module, name)
        return None if rival is not None and origin is not None and origin.path not in rival.files else origin

    def _local(self, unit: Unit, name: str, seen: frozenset[tuple[Unit, str]]) -> Origin | None:
        if (unit, name) in seen or len(seen) > _MOST_HOPS or name in self._rewritten(unit) or unit.facts.problem:
            return None
        seen |= {(unit, name)}
        definitions = unit.definitions.get(name, [])
        found: list[Origin | None] = []
        if len(definitions) > 1 and all(isinstance(each, f.Function | f.Class) for each in definitions):
            definitions = definitions[-1:]  # Overloads: whichever of them holds, it holds by every path.
        for each in definitions:
            if isinstance(each, tuple):
                found.append(self._imported(unit, *each, seen))
            elif isinstance(each, f.Assign) and isinstance(each.value, f.Name) and isinstance(each.target, f.Name):
                found.append(self._local(unit, each.value.id, seen) if self._is_certain(unit, each) else None)
            else:
                found.append(Origin(each, unit.path, name))
        if name != DEFAULT:
            for node, binding in unit.stars:
                source = self._index.star_source(unit.site(node, binding))
                if source is None and (not definitions or node.start > _start(definitions[-1])):
                    return None
                if source is not None and name in self.published(source):
                    found.append(self.of(source, name, seen) if self._is_certain(unit, node) else None)
        return found[0] if len(set(found)) == 1 else None

    def _imported(
        self, unit: Unit, node: f.Import, binding: f.Binding, seen: frozenset[tuple[Unit, str]]
    ) -> Origin | None:
        route, steps = self._index.route(unit.site(node, binding)), len(binding.steps)
        if not 0 < steps <= len(route) or binding.head or not self._is_certain(unit, node):
            return None
        origin = self.of(route[steps - 1], binding.steps[-1].id, seen)
        return origin._replace(as_type=True) if origin and binding.type_only else origin

    def _is_certain(self, unit: Unit, node: f.Node) -> bool:
        return node in unit.body and not self._rewriter.is_conditional(self._index.project.source(unit.path).data, node)

    def published(self, space: Space) -> list[str]:
        """The names that a module exports on purpose, and does not hide."""
        hidden = {name for path in space.module.files for name in self._index.project.facts(path).hidden}
        return [name for name in exported_names(self._index, space) if name not in hidden]


def _start(definition: f.Node | tuple[f.Import, f.Binding]) -> int:
    return (definition[0] if isinstance(definition, tuple) else definition).start


def _rewritten_names(unit: Unit) -> set[str]:
    """Names that the file assigns to or deletes, apart from declaring them."""
    targets: list[f.Node] = []
    for node in f.walk(*unit.body):
        if isinstance(node, f.Assign) and not node.declares:
            targets.append(node.target)
        elif isinstance(node, f.Op) and node.operator == "delete":
            targets += node.operands
    return {name.id for target in targets for name in names_in(target)}
