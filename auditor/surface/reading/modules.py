"""Loading files, and the values of their top-level names.

A file with signs of registration runs when it is imported. Any other is only read when one of its names is needed, and
then its definitions wait until they are asked for. So most of a product is never parsed.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from auditor.index.names import DEFAULT, Candidate, Named, Nested, Space
from auditor.index.units import ImportSite, Unit
from auditor.languages.base import HOLE, ROOT
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.surface.frameworks import helpers
from auditor.surface.reading import calls, members
from auditor.surface.reading.values import UNKNOWN, Arguments, ClassValue, Closure, Library, Scope, Value

if TYPE_CHECKING:
    from auditor.surface.reading.reader import Reader


def load(reader: Reader, unit: Unit) -> Scope:
    """Run a file or an inline module, once."""
    if unit in reader.scopes:
        return reader.scopes[unit]
    scope = reader.scopes[unit] = Scope(unit)
    is_eager = reader.has_signs(unit.path) or unit.path in reader.programs
    if not is_eager:
        written = (each for definitions in unit.definitions.values() for each in definitions)
        reader.on_demand.update(each for each in written if not isinstance(each, tuple))
    for node in unit.body:  # Some languages let a function be called above its declaration.
        if isinstance(node, f.Function) and node.name and not (node.owner or node.decorators or node.for_tests):
            scope.variables.setdefault(node.name.id, Closure(node, scope))
    blind_calls, reader.blind_calls = reader.blind_calls, 0
    is_first = unit.module.files not in reader.loading
    reader.loading.setdefault(unit.module.files, []).append(scope)
    reader.block(unit.body, scope)
    if is_first:
        _finish_package(reader, unit)
    reader.blind_calls = blind_calls
    return scope


def _finish_package(reader: Reader, unit: Unit) -> None:
    """The variables of all of a package's files get their values before any of its start-up functions runs."""
    if len(unit.module.files) > 1:
        _load_signed(reader, Space(unit.module))
    for scope in sorted(reader.loading.pop(unit.module.files), key=lambda scope: scope.unit.path):
        for node in scope.unit.body:
            if isinstance(node, f.Function) and node.role == "setup" and _runs_on_load(node):
                calls.call(reader, Closure(node, scope), Arguments(scope.unit.at(node)), scope)


def _runs_on_load(function: f.Function) -> bool:
    return not function.owner and function.name is not None and helpers("functions").get(function.name.id) == "on-load"


def _load_signed(reader: Reader, space: Space) -> None:
    for path in space.module.files:
        if reader.index.layout.is_product(path) and reader.has_signs(path):
            load(reader, reader.index.unit(path))


def asks_if_main(comparison: f.Op) -> bool:
    return any(helpers("functions").get(spelling(each)) == "own-module" for each in comparison.operands)


def home_scope(reader: Reader, scope: Scope, name: str) -> Scope:
    """Where an assignment goes that declares nothing, and whose name no enclosing scope holds yet."""
    home = reader.index.home_of(scope.unit, name)
    return load(reader, home) if home else scope


def run_import(reader: Reader, node: f.Import, scope: Scope) -> Value:
    if not node.specifier.id or HOLE in node.specifier.id:
        return UNKNOWN
    only_binds = scope.parent is None and node.bindings and all(each.local for each in node.bindings)
    if only_binds and not _may_name_signed(reader, node):
        return UNKNOWN
    value: Value = UNKNOWN
    for site in scope.unit.sites_of(node):
        _run_effects(reader, site)
        local = site.binding.local if site.binding else None
        if local is None:
            value = imported(reader, site)
        elif scope.parent is not None and local != f.STAR:
            scope.variables[local] = imported(reader, site)
    return value


def _may_name_signed(reader: Reader, node: f.Import) -> bool:
    """Whether an import may lead to a file with signs, by its spelling alone. To resolve it costs far more."""
    words = node.specifier.id.rpartition("/")[2].split(".")
    steps = [step.id for binding in node.bindings for step in binding.steps]
    return not any(words) or not reader.signed_names.isdisjoint([*words, *steps])


def _run_effects(reader: Reader, site: ImportSite) -> None:
    module = site.resolution.module
    if module is None or (site.binding and site.binding.type_only):
        return
    space: Space | None = Space(module)
    if site.binding is None and len(module.files) == 1 and module.files[0] in reader.project.code:
        load(reader, reader.index.unit(module.files[0]))
    steps = list(site.binding.steps) if site.binding else []
    while space is not None:
        _load_signed(reader, space)
        space = reader.index.submodule(space, steps.pop(0).id) if steps else None


def imported(reader: Reader, site: ImportSite) -> Value:
    steps = [step.id for step in site.binding.steps] if site.binding and not site.binding.head else []
    head = site.node.specifier.id
    value: Value
    if site.node.lexical and _is_declared_here(reader, site):
        value = reader.index.namesake(site.unit, head) or global_name(reader, site.unit, head)
    elif site.resolution.module is not None:
        spaces = reader.index.route(site)
        passed = min(len(spaces) - 1, len(steps))
        value, steps = (spaces[passed], steps[passed:]) if spaces else (UNKNOWN, [])
    elif site.resolution.external:
        value = Library(site.resolution.external)
    else:
        value = global_name(reader, site.unit, head) if site.node.lexical else UNKNOWN
    for step in steps:
        if isinstance(value, Space) and step != steps[-1] and (inner := _namesake(reader, value, step)):
            value = inner
        elif step != DEFAULT or not isinstance(value, Library):
            value = members.member(reader, value, step)
    return value


def _namesake(reader: Reader, space: Space, name: str) -> Space | None:
    files = space.module.files
    return reader.index.namesake(space.unit or reader.index.unit(files[0]), name) if len(files) == 1 else None


def _is_declared_here(reader: Reader, site: ImportSite) -> bool:
    """Whether the head of a path is a name of the file, other than the one that this import binds."""
    home = reader.index.home_of(site.unit, site.node.specifier.id)
    return home is not None and (site.node, site.binding) not in home.definitions[site.node.specifier.id]


def global_name(reader: Reader, unit: Unit, name: str) -> Value:
    if name not in unit.definitions and len(unit.module.files) > 1 and name in helpers("functions"):
        return Library(name)  # To look for it among the package's files would be to parse them all.
    key = unit, name
    if key in reader.remembered:
        return reader.remembered[key]
    reader.remembered[key] = UNKNOWN  # It may be defined by way of itself.
    found = _first_defined(reader, reader.index.visible(unit, name))
    del reader.remembered[key]
    if found:
        return found[0]
    if name in helpers("members") and helpers("members")[name] != "same":
        return members.member(reader, Space(unit.module), name)
    if kind := unit.language.path_names.get(name):
        places = {"file": unit.path, "folder": unit.path.rpartition("/")[0]}
        return f"{ROOT}/{places[kind] if kind in places else unit.resolver.package_of(unit.path)}".rstrip("/")
    for around in unit.outward():
        for node, binding in around.stars:
            library = around.site(node, binding).resolution.external
            dotted = ".".join([library, *(step.id for step in binding.steps), name])
            if library and any(f"{known}.".startswith(f"{dotted}.") for known in reader.calls):
                return Library(dotted)
    return Library(name)


def member(reader: Reader, space: Space, name: str) -> Value:
    found = _first_defined(reader, reader.index.members(space, name))
    if found:
        return found[0]
    return space if name == DEFAULT else UNKNOWN


def whole(reader: Reader, value: Value) -> Value:
    """What a module has put in its own place or exports by default, else the value itself."""
    return member(reader, value, DEFAULT) if isinstance(value, Space) else value


def _first_defined(reader: Reader, candidates: Iterator[Candidate]) -> list[Value]:
    """The value of the first candidate that has one, in a list that is otherwise empty."""
    for candidate in candidates:
        if isinstance(candidate, Nested):
            _load_signed(reader, candidate.space)
            return [candidate.space]
        if candidate.definitions and (found := _defined(reader, candidate)):
            return [members.member(reader, found[0], candidate.member)] if candidate.member else found
    return []


def _defined(reader: Reader, named: Named) -> list[Value]:
    unit, name = named.unit, named.name
    scope = load(reader, unit)
    if name not in scope.variables:
        for written in named.definitions:
            if isinstance(written, f.Namespace):
                scope.variables.setdefault(name, Space(unit.module, unit.inner(written)))
            elif isinstance(written, tuple):
                if written[1] not in reader.evaluated and isinstance(scope.variables.get(name), Space | None):
                    reader.evaluated.add(written[1])
                    scope.variables[name] = imported(reader, unit.site(*written))
            elif written not in reader.evaluated and not _only_names_type(written, named):
                reader.on_demand.add(written)
                reader.evaluate(written, scope)
    return [scope.variables[name]] if name in scope.variables else []


def _only_names_type(written: f.Node, named: Named) -> bool:
    return isinstance(written, f.Class) and written.kind == "type" and len(named.definitions) > 1


def by_name(reader: Reader, unit: Unit, specifier: str) -> Value:
    """The module that a string names."""
    if HOLE in specifier:
        return UNKNOWN
    resolution = unit.resolve(specifier, "path" if specifier.startswith(ROOT) else "module")
    if resolution.module is None:
        return Library(specifier) if resolution.external else UNKNOWN
    _load_signed(reader, Space(resolution.module))
    return Space(resolution.module)


def declared_in(reader: Reader, unit: Unit) -> list[Closure | ClassValue]:
    """A file's top-level functions and classes, as they are before any decorator."""
    scope = load(reader, unit)
    found: list[Closure | ClassValue] = []
    for node in unit.declarations():
        if isinstance(node, f.Function) and not node.for_tests:
            found.append(Closure(node, scope))
        elif isinstance(node, f.Class) and node.name:
            value = global_name(reader, unit, node.name.id)
            if isinstance(value, ClassValue):
                found.append(value)
    return found
