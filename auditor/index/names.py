"""The one walk from a name to where it is defined, through imports, stars and re-exports.

A name may have several candidates. They are given in the order in which the language would try them, and it is for
the caller to take the first, to take all, or to insist that there is only one.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from auditor.index.mentions import Mentions, likeliest_first
from auditor.index.units import Definition, ImportSite, Unit
from auditor.languages.base import Module
from auditor.model import facts as f
from auditor.model.symbols import Symbol
from auditor.model.tree import whole_folder
from auditor.project.layout import Layout

DEFAULT = "default"
"""The member that stands for the module itself where it has none of that name. No star brings it."""


class Space(NamedTuple):
    """Something that has names in it: a module, or the inline module `unit` of one."""

    module: Module
    unit: Unit | None = None


class Named(NamedTuple):
    """The top-level `name` of a unit, or with a `member`, that member of its value.

    `stars` are the star imports that led here, outermost first. One that `is_renamed` is exported under another name.
    """

    unit: Unit
    name: str
    stars: tuple[ImportSite, ...] = ()
    member: str = ""
    is_renamed: bool = False

    @property
    def definitions(self) -> Sequence[Definition]:
        return self.unit.definitions.get(self.name, ())


class Nested(NamedTuple):
    """A module that is a member of another."""

    space: Space
    stars: tuple[ImportSite, ...] = ()


Candidate = Named | Nested


class Index:
    """Resolves names to their definitions. It reads a file at first need, and an answer depends only on files."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.project = layout.project
        self._units: dict[str, Unit] = {}
        self._folder_needs: dict[str, set[str]] = {}
        self._submodules: set[str] = set()
        self._module_needs: dict[str, set[str]] = {}
        self._declaring: dict[tuple[tuple[str, ...], str, bool], Unit | None] = {}
        self.mentioning = Mentions(layout.project).files_with
        self._following: set[object] = set()
        self._star_sources: dict[ImportSite, Space | None] = {}

    def unit(self, path: str) -> Unit:
        unit = self._units.get(path)
        if unit is None:
            unit = self._units[path] = Unit(self.layout, path)
            if unit.module.key != path:
                own, unit.needs = unit.needs, self._module_needs.setdefault(unit.module.key, unit.needs)
                unit.needs |= own
                self._folder_needs.setdefault(whole_folder(path), set()).add(unit.module.key)
        return unit

    def has_read(self, path: str) -> bool:
        return path in self._units

    def forget(self, path: str) -> None:
        unit = self._units.pop(path, None)
        if unit:
            for site in unit.sites.values():
                self._star_sources.pop(site, None)

    def needs(self, paths: Iterable[str]) -> set[str]:
        """The files, and whole folders, on which the answers about these have depended so far."""
        found = set(paths)
        pending = set(found)
        taken: set[int] = set()  # The files of one module share their set.
        while pending:
            path = pending.pop()
            unit = self._units.get(path)
            for needed in (self._folder_needs.get(path), unit.needs if unit else self._module_needs.get(path)):
                if needed and id(needed) not in taken:
                    taken.add(id(needed))
                    pending |= needed - found
                    found |= needed
        code = self.project.code
        return {path for path in found if path in code or path.endswith("*")}

    def is_needed(self, path: str, needs: Iterable[str]) -> bool:
        """Whether a file is in a cycle: another of the files that it `needs` needs it too."""
        if path in self._units and len(self._units[path].module.files) > 1:
            return True
        others = [self._units[other].needs for other in needs if other != path and other in self._units]
        return path in self._submodules or any(path in needed for needed in others)

    def declaring(self, paths: tuple[str, ...], name: str, test_side: bool = False) -> Unit | None:
        """The first of these files, or of their `test_side`, to define the name. Only those that have it are parsed."""
        key = paths, name, test_side
        if key in self._declaring:
            return self._declaring[key]
        mentioning = self.mentioning(paths, name.rstrip("!"))
        found = None
        for path in likeliest_first(self.project, mentioning, name):
            if not (test_side and self.layout.is_product(path)) and self.unit(path).declares(name):
                found = self.unit(path)
                break
        if len(paths) > 1 and not name.endswith("!"):  # Files that are no module's may yet be forgotten.
            self._declaring[key] = found
        return found

    def home_of(self, unit: Unit, name: str) -> Unit | None:
        """The unit that defines or imports a name which this one sees, stars aside."""
        if name in unit.definitions:
            return unit
        if unit.outer is not None:
            return self.home_of(unit.outer, name)
        if name not in unit.homes:
            nearby = unit.module.files if len(unit.module.files) > 1 else ()
            if name.endswith("!"):
                nearby += tuple(unit.resolver.ambient(unit.path))
                unit.needs.update(nearby)
            unit.homes[name] = self.declaring(nearby, name)
        return unit.homes[name]

    def visible(self, unit: Unit, name: str, test_side: bool = False) -> Iterator[Candidate]:
        """What a name may mean at the top level of a unit. With `test_side`, its package's product is not read."""
        if test_side and name not in unit.definitions and unit.outer is None and not name.endswith("!"):
            home = self.declaring(unit.module.files, name, test_side=True)
        else:
            home = self.home_of(unit, name)
        if home is not None:
            yield Named(home, name)
        for around in unit.outward():
            yield from self.loosely_imported(around, name)

    def loosely_imported(self, unit: Unit, name: str) -> Iterator[Candidate]:
        """What a name may mean by a star import, or as a package whose name differs from its path."""
        for node, binding in unit.guessed:
            site = unit.site(node, binding)
            if site.resolution.module is not None and site.resolution.module.name == name:
                yield Nested(Space(site.resolution.module), (site,))
        yield from self._starred(unit, name, (), frozenset())

    def members(self, space: Space, name: str) -> Iterator[Candidate]:
        """What a module's member may be. A `Named` without definitions is one that running code may yet supply."""
        return self._members(space, name, (), frozenset())

    def _members(
        self, space: Space, name: str, stars: tuple[ImportSite, ...], seen: frozenset[str]
    ) -> Iterator[Candidate]:
        files = space.module.files
        unit = space.unit or (self.unit(files[0]) if len(files) == 1 else self.declaring(files, name))
        if unit is not None:
            local = name if space.unit else unit.facts.exports.get(name, name)
            if name in unit.facts.exports or not (unit.language.keeps_imports and unit.only_imports(name)):
                yield Named(unit, local, stars, is_renamed=local != name)
        child = self.submodule(space, name)
        if child is not None:
            yield Nested(child, stars)
        if unit is None or space.module.key in seen:
            return
        seen |= {space.module.key}
        if space.unit is None and (home := self.hoisted(unit).get(name)):
            yield from self._members(Space(self.unit(home).module), name, stars, seen)
        if name != DEFAULT:
            yield from self._starred(unit, name, stars, seen)
        whole = unit.facts.exports.get(f.WHOLE) if len(files) == 1 and space.unit is None else None
        if whole and name == DEFAULT:
            yield Named(unit, whole, stars)
        elif whole and (replacement := self._space_named(Named(unit, whole))):
            yield from self._members(replacement, name, stars, seen)
        elif whole:
            yield Named(unit, whole, stars, name)

    def _starred(
        self, unit: Unit, name: str, stars: tuple[ImportSite, ...], seen: frozenset[str]
    ) -> Iterator[Candidate]:
        for node, binding in unit.stars:
            site = unit.site(node, binding)
            source = self.star_source(site)
            if source is None:
                continue
            for candidate in self._members(source, name, (*stars, site), seen):
                if not (site.resolution.only_exports and _is_private_import(candidate)):
                    yield candidate

    def submodule(self, space: Space, name: str) -> Space | None:
        """A module that is a member of another by the layout alone."""
        files = space.module.files
        language = self.project.code.get(files[0]) if files else None
        for reader in [language] if language else self.project.languages:
            child = self.project.resolver(reader).submodule(space.module, name)
            if child is not None:
                self._folder_needs.setdefault(space.module.key, set()).update(child.files, [child.key])
                self._submodules.update(child.files)
                return Space(child)
        return None

    def namesake(self, unit: Unit, name: str) -> Space | None:
        """The module, where it shares its name with a value: `mod run; use run::run;`."""
        definitions = unit.definitions.get(name, ())
        if len(definitions) < 2:
            return None
        for written in definitions:
            if isinstance(written, f.Namespace):
                return Space(unit.module, unit.inner(written))
            if isinstance(written, tuple) and written[0].kind == "child":
                module = unit.site(*written).resolution.module
                if module is not None:
                    return Space(module)
        return None

    def route(self, site: ImportSite) -> list[Space]:
        """The module that an import starts from, and then those that its steps name, as far as they are modules."""
        start = self._in_scope(site) if site.node.lexical else None
        if start is None and site.resolution.module is not None:
            start = Space(site.resolution.module)
        spaces = [start] if start else []
        if start is None or site.binding is None:
            return spaces
        for step in site.binding.steps:
            child = self.submodule(spaces[-1], step.id) if site.binding.modules else None
            child = child or self.inner_module(spaces[-1], step.id)
            if child is None:
                break
            spaces.append(child)
        return spaces

    def inner_module(self, space: Space, name: str) -> Space | None:
        """The member of a module, if it is a module too."""
        return self._first_space(self.members(space, name))

    def space_of(self, site: ImportSite) -> Space | None:
        """The module that an import binds, if it binds one."""
        if site in self._following:
            return None
        self._following.add(site)
        try:
            spaces = self.route(site)
        finally:
            self._following.remove(site)
        if spaces and site.binding is not None and site.binding.head:
            return spaces[0]
        steps = len(site.binding.steps) if site.binding else 0
        return spaces[-1] if len(spaces) > steps else None

    def star_source(self, site: ImportSite) -> Space | None:
        """The module whose names a star import brings."""
        if site in self._following:
            return None
        if site not in self._star_sources:
            self._star_sources[site] = self.space_of(site)
        return self._star_sources[site]

    def _in_scope(self, site: ImportSite) -> Space | None:
        name = site.node.specifier.id
        if site.resolution.module is not None and self.home_of(site.unit, name) is None:
            return None
        return self._first_space(self.visible(site.unit, name))

    def _first_space(self, candidates: Iterator[Candidate]) -> Space | None:
        for candidate in candidates:
            space = candidate.space if isinstance(candidate, Nested) else self._space_named(candidate)
            if space is not None or (isinstance(candidate, Named) and self._is_value(candidate)):
                return space
        return None

    def _is_value(self, named: Named) -> bool:
        """Whether a name is declared here or where it is imported from, and so hides a submodule of that name."""
        unit, key = named.unit, (named.unit, named.name)
        if unit.declares(named.name):
            return True
        if key in self._following:
            return False
        self._following.add(key)
        try:
            sites = [unit.site(*written) for written in named.definitions if isinstance(written, tuple)]
            sources = [next(self.imported(site), None) for site in sites]
            return any(isinstance(source, Named) and self._is_value(source) for source in sources)
        finally:
            self._following.remove(key)

    def _space_named(self, named: Named) -> Space | None:
        """The module that a top-level name stands for, if it stands for one."""
        unit, key = named.unit, (named.unit, named.name)
        if named.member or key in self._following:
            return None
        self._following.add(key)
        try:
            for written in reversed(named.definitions):
                if isinstance(written, f.Namespace):
                    return Space(unit.module, unit.inner(written))
                if isinstance(written, tuple) and (space := self.space_of(unit.site(*written))):
                    return space
                if isinstance(written, f.Assign) and (space := self._space_spelt(unit, written.value)):
                    return space
        finally:
            self._following.remove(key)
        return None

    def _space_spelt(self, unit: Unit, node: f.Node | None) -> Space | None:
        if isinstance(node, f.Import) and node.bindings:
            return self.space_of(unit.site(node, node.bindings[0]))
        if isinstance(node, f.Name):
            return self._first_space(self.visible(unit, node.id))
        if isinstance(node, f.Attr) and (owner := self._space_spelt(unit, node.target)):
            return self.inner_module(owner, node.name)
        return None

    def imported(self, site: ImportSite) -> Iterator[Candidate]:
        """What an import may bind. Where its steps go on into a value, as into an enum, that value."""
        spaces = self.route(site)
        steps = site.binding.steps if site.binding else ()
        if not spaces:
            yield from self.visible(site.unit, site.node.specifier.id) if site.node.lexical else ()
        elif site.binding is not None and site.binding.head:
            yield Nested(spaces[0])
        elif len(spaces) > len(steps):
            yield Nested(spaces[-1])
        else:
            name = steps[len(spaces) - 1].id
            yield from self.members(spaces[-1], name)
            if name == DEFAULT:
                yield Nested(spaces[-1])

    def hoisted(self, unit: Unit) -> dict[str, str]:
        """The names that count as the unit's own although other files define them, each with its file."""
        homes = unit.resolver.hoisted(unit.path)
        unit.needs.update(homes.values())
        return homes

    def symbol_of(self, space: Space) -> Symbol | None:
        """The module as a symbol, if it is the product's."""
        if space.unit is not None:
            return Symbol(space.unit.path, "", "module") if space.unit.is_product else None
        for path in space.module.files:
            if self.layout.is_product(path):
                return Symbol(path, "", "module")
        return None


def _is_private_import(candidate: Candidate) -> bool:
    """Whether a file imports a name, or declares a module of that name, and keeps it to itself."""
    if not isinstance(candidate, Named) or candidate.unit.outer is not None or not candidate.definitions:
        return False
    return candidate.unit.only_imports(candidate.name) and candidate.name not in candidate.unit.facts.exports.values()
