"""Rewriting an import that goes past a published surface, where a public path gives the same symbol."""

from __future__ import annotations

from auditor.adoption.origins import Origins
from auditor.index.names import Space
from auditor.index.units import Unit
from auditor.languages.adopting import Rewriter, Route, Splice, rewriter
from auditor.linker import Linker
from auditor.model import facts as f
from auditor.model.findings import Place


def import_splices(linker: Linker, place: Place) -> list[Splice]:
    """The fix of the import statement whose module is named at this place."""
    project, path = linker.project, place.path
    language = rewriter(project.code[path]) if path in project.code and not project.problem(path) else None
    if language is None:
        return []
    unit, source = linker.index.unit(path), project.source(path)
    for node in f.walk(*unit.body):
        if not isinstance(node, f.Import) or node.kind != "module":
            continue
        names = (node.specifier, *(step for binding in node.bindings for step in binding.steps))
        if any(source.place(name.start, name.end)[:3] == place[:3] for name in names):
            if _may_be_replaced(unit, node):
                return []
            finder = _Finder(linker, language, unit, node)
            moves = {binding: route for binding in node.bindings if (route := finder.public_route(binding))}
            return language.rewrite(source.data, node, moves) if moves else []
    return []


def _may_be_replaced(unit: Unit, node: f.Import) -> bool:
    """Whether the file names the module in a string, as a mock does. The public path may then miss the mock."""
    written, runs_late = node.specifier.id, node not in unit.imports
    strings = (each.value for each in f.walk(*unit.body) if isinstance(each, f.Const) and isinstance(each.value, str))
    return any(text == written or (runs_late and text.startswith(written + ".")) for text in strings)


class _Finder:
    def __init__(self, linker: Linker, language: Rewriter, unit: Unit, node: f.Import) -> None:
        self._index = linker.index
        self._language = language
        self._unit = unit
        self._node = node
        self._origins = Origins(linker.index, language)

    def public_route(self, binding: f.Binding) -> Route | None:
        written = Route(self._node.specifier.id, tuple(step.id for step in binding.steps))
        chain, is_breach = self._follow(written)
        if not chain or not is_breach or binding.head or not chain[-1].module.files:
            return None
        owner, rest = chain[-1], written.steps[len(chain) - 1 :]
        unit, file = self._unit, owner.module.files[0]
        for route in self._language.modules(unit.resolver, unit.path, self._node, binding, file):
            reached, is_hidden = self._follow(route)
            if is_hidden or len(reached) <= len(route.steps):
                continue
            if not written.steps and reached[-1] == owner:
                return route
            if rest and (name := self._public_name(reached[-1], owner, rest[0], binding)):
                return route._replace(steps=(*route.steps, name, *rest[1:]))
        return None

    def _follow(self, route: Route) -> tuple[list[Space], bool]:
        """The modules along a route, and whether it goes past a published surface."""
        resolution = self._unit.resolve(route.specifier)
        if resolution.module is None:
            return [], False
        chain, is_breach = [Space(resolution.module)], resolution.breach is not None
        for name in route.steps:
            is_breach |= self._conceals(chain[-1], name)
            inner = self._index.inner_module(chain[-1], name)
            if inner is None:
                break
            chain.append(inner)
        return chain, is_breach

    def _conceals(self, module: Space, name: str) -> bool:
        project = self._index.project
        hidden = any(name in project.facts(path).hidden for path in module.module.files)
        is_excused = name in project.config.allow_private
        return not is_excused and self._unit.resolver.conceals(module.module, name, hidden) is not None

    def _public_name(self, public: Space, owner: Space, name: str, binding: f.Binding) -> str | None:
        """What a public module calls the thing that `owner` calls `name`."""
        is_same_module = public == owner
        if is_same_module and not self._conceals(public, name):
            return name
        wanted = self._origins.of(owner, name)
        if wanted is None:
            return None
        is_type = binding.type_only or (isinstance(wanted.node, f.Class) and wanted.node.kind == "type")
        for each in sorted(self._origins.published(public), key=lambda each: (each != name, each)):
            found = self._origins.of(public, each) if each.isidentifier() and not self._conceals(public, each) else None
            if (
                found is not None
                and (found.node, found.name) == (wanted.node, wanted.name)
                and (is_type or not found.as_type)
            ):
                return each
        return None
