"""The values of top-level names, imports and modules' members. The index says where they are defined."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from auditor.index.names import DEFAULT, Candidate, Nested, Space
from auditor.index.units import Definition, ImportSite, Unit
from auditor.languages.base import ROOT, Module
from auditor.linker.interp import members, outlines
from auditor.linker.interp.events import Summary
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.operations import external, is_none, join
from auditor.linker.interp.values import UNKNOWN, ClassValue, Closure, Lit, Mod, Opaque, Scope, Value
from auditor.model import facts as f
from auditor.model.nodes import defines

_NOWHERE = f.Node(*f.NOWHERE)
_EFFECTS = "effects"


def home_of(m: Machine, unit: Unit, name: str) -> Unit | None:
    """The unit that has a name which this one sees without an import, also where only running code put it there."""
    if name in unit.definitions or name in m.top(unit).vars:
        return unit
    return home_of(m, unit.outer, name) if unit.outer else m.index.home_of(unit, name)


def global_name(m: Machine, top: Scope, node: f.Name) -> Value:
    """The value of a name that no function's scope holds."""
    name, unit = node.id, top.unit
    if name not in top.vars:
        if (known := top.memo.libraries.get(name)) is not None:
            _load_if_support(m, top)
            return known
        if name not in unit.definitions and (known := m.globals.vars.get(name) or top.memo.builtins.get(name)):
            return known
    home = unit if name in unit.definitions else home_of(m, unit, name)
    if home is not None and (value := defined(m, home, name)) is not None:
        _note_imports(m, home, name, node, unit)
        if home is unit and name not in top.vars and _is_from_library(unit, name):
            top.memo.libraries[name] = value
        return value
    for around in unit.outward():
        if (around.stars or around.guessed) and (value := _loosely_imported(m, around, node)) is not None:
            return value
    if kind := unit.language.path_names.get(name):
        places = {"file": unit.path, "folder": unit.path.rpartition("/")[0]}
        return Lit(f"{ROOT}/{places[kind] if kind in places else unit.resolver.package_of(unit.path)}".rstrip("/"))
    value = external(unit, name, imported=False)
    if home is None and not unit.stars and unit.outer is None:
        top.memo.builtins[name] = value
    return value


def _is_from_library(unit: Unit, name: str) -> bool:
    definitions = unit.definitions[name]
    written = definitions[0]
    if len(definitions) > 1 or not isinstance(written, tuple) or written[0].lexical:
        return False
    resolution = unit.site(*written).resolution
    return bool(resolution.external) and resolution.module is None


def _load_if_support(m: Machine, top: Scope) -> None:
    if not top.unit.is_product and top.unit.path != m.auditing:
        m.include(top.memo.summaries.get(_EFFECTS) or effects(m, top.unit))


def _note_imports(m: Machine, home: Unit, name: str, node: f.Node, user: Unit) -> None:
    if m.run.quiet or home.is_product:
        return
    definitions = home.definitions.get(name, ())
    for definition in definitions:
        # Which of `import a.b` and `import a.c` is used shows only when a member of `a` is read.
        if type(definition) is tuple and not (definition[1].head and len(definitions) > 1):
            m.note_use(home.site(*definition), node, user)


def site_for(m: Machine, site: ImportSite, name: str, module: Module) -> ImportSite:
    """Of the imports that bind the same name as `site`, the shortest that leads to the submodule `name`."""
    unit, local = site.unit, site.binding.local if site.binding else None
    imports = [written for written in unit.definitions.get(local or "", ()) if isinstance(written, tuple)]
    for node, binding in sorted(imports, key=lambda written: len(written[1].steps)):
        if binding.head and any(step.id == name for step in binding.steps):
            other = unit.site(node, binding)
            if any(space.module.key == module.key for space in m.index.route(other)):
                return other
    return site


def _loosely_imported(m: Machine, unit: Unit, node: f.Name) -> Value | None:
    for candidate in m.index.loosely_imported(unit, node.id):
        site = candidate.stars[0]
        if isinstance(candidate, Nested) and site.binding is not None and site.binding.local != f.STAR:
            m.note_use(site, node, unit)
            return Mod(candidate.space, site)
        value = _first_value(m, [candidate._replace(stars=candidate.stars[1:])])
        if value is not None:
            m.note_use(site, node, unit, value)
            return value
    sources = [_library_behind(m, unit.site(*star)) for star in unit.stars]
    possible = [external(unit, f"{source.name}.{node.id}".lstrip(".")) for source in sources if source is not None]
    plain = unit.idioms.kinds(node.id) | {"pure"}
    known = [value for value in possible if unit.idioms.kinds(value.name) - plain]
    known += [value for value in possible if value.name + "()" in unit.idioms.aliases]
    return known[0] if known else None


def _library_behind(m: Machine, star: ImportSite) -> Opaque | None:
    if m.index.star_source(star) is not None:
        return None
    top = m.top(star.unit)
    source = m.include(m.once(top, star, partial(imported, m, star, top), star.unit.is_product))
    return source if isinstance(source, Opaque) and source.origin == "library" else None


def defined(m: Machine, unit: Unit, name: str) -> Value | None:
    """The value of one of a unit's own top-level names, worked out once."""
    top = m.top(unit)
    _load_if_support(m, top)
    value = top.vars.get(name)
    if value is not None:
        return value
    known = top.memo.values
    if name not in known:
        definitions = unit.definitions.get(name)
        if not definitions:
            return None
        known[name] = None
        known[name] = m.summarise(partial(_evaluate, m, unit, name, definitions), unit.is_product)
    summary = known[name]
    return None if summary is None else m.include(summary)


def _evaluate(m: Machine, unit: Unit, name: str, definitions: list[Definition]) -> Value:
    functions = [node for node in definitions if isinstance(node, f.Function) and node.role != "macro"]
    if unit.is_product and functions == definitions and all(node.for_tests for node in functions):
        aside = f.Namespace(*f.NOWHERE, f.Name(*f.NOWHERE, name), [*functions], True)
        return defined(m, unit.inner(aside), name) or UNKNOWN
    implementation = [node for node in functions if node.body][-1:] or functions[-1:]
    values: list[Value] = []
    for node in definitions:
        if isinstance(node, tuple):
            values.append(imported(m, unit.site(*node), m.top(unit)))
        elif isinstance(node, f.Namespace):
            values.append(Mod(Space(unit.module, unit.inner(node))))
        elif isinstance(node, f.Assign):
            bound = m.include(assigned(m, unit, node, {name: join(values)} if values else {}))
            values.append(outlines.variable(unit, name, node, bound))
        elif node not in functions or node in implementation:
            values.append(outlines.declared(m, node, m.top(unit)))
    # `try: import x` with a fallback to None, and a type declared beside a value, are one definition.
    real = [value for value in values if not is_none(value) and not _is_type(value)]
    if m.index.namesake(unit, name) is not None:
        real = [value for value in real if not isinstance(value, Mod)] or real
    packages = [value for value in real if isinstance(value, Mod) and value.site]
    if len(packages) == len(real) > 1 and len({package.space.module.key for package in packages}) == 1:
        return min(packages, key=_is_bound_by_head)
    return (real or values)[-1] if unit.is_product else join(real or values)


def _is_type(value: Value) -> bool:
    return type(value) is ClassValue and value.node.kind == "type"


def _is_bound_by_head(module: Mod) -> bool:
    return bool(module.site and module.site.binding and module.site.binding.head)


def assigned(m: Machine, unit: Unit, node: f.Assign, earlier: dict[str, Value]) -> Summary:
    """Run a top-level assignment once. Its value is a record of the names that it binds."""
    top = m.top(unit)
    return m.once(top, node, partial(outlines.bound_by, m, node, top, earlier), unit.is_product)


def effects(m: Machine, unit: Unit) -> Summary:
    """What loading a test-side file does, beyond defining names."""
    top = m.top(unit)
    return m.once(top, _EFFECTS, partial(_load, m, unit))


def _load(m: Machine, unit: Unit) -> Value:
    for node in unit.body:
        if isinstance(node, f.Import):
            site = unit.site(node, node.bindings[0] if node.bindings else None)
            if not node.bindings:
                m.note_import(site, unit.at(node))
            load_imported(m, site)
        elif not defines(node):
            m.run.statement = node
            m.eval(node, m.top(unit))
    return UNKNOWN


def load_imported(m: Machine, site: ImportSite) -> None:
    """An import runs its module, unless it only names something in scope or in the same unit."""
    if site.node.kind == "module" and not site.node.lexical:
        load_support(m, site.resolution.module)


def load_support(m: Machine, module: Module | None) -> None:
    if module is not None and len(module.files) == 1 and not m.index.layout.is_product(module.files[0]):
        m.include(effects(m, m.index.unit(module.files[0])))


def route(m: Machine, site: ImportSite, scope: Scope) -> list[Value]:
    """What an import's specifier stands for, and then each of its steps."""
    unit, resolution = site.unit, site.resolution
    start = _in_scope(m, site, scope) if site.node.lexical else None
    if start is None and resolution.module is not None:
        start = Mod(Space(resolution.module))
    elif start is None:
        start = external(unit, resolution.external) if resolution.external else Opaque(origin="missing")
    values = [start]
    if site.binding is None:
        return values
    for step in site.binding.steps:
        owner, inner = values[-1], None
        if type(owner) is Mod and site.binding.modules:
            inner = m.index.submodule(owner.space, step.id)
        elif type(owner) is Mod and len(owner.files) == 1 and step is not site.binding.steps[-1]:
            inner = m.index.namesake(owner.space.unit or m.index.unit(owner.files[0]), step.id)
        values.append(Mod(inner) if inner else _step(m, unit, owner, step.id))
    return values


def _in_scope(m: Machine, site: ImportSite, scope: Scope) -> Value | None:
    name = site.node.specifier
    while scope.parent is not None:
        if isinstance(found := scope.vars.get(name.id), Mod | ClassValue):
            return found
        scope = scope.parent
    home = home_of(m, site.unit, name.id)
    if home is None and site.resolution.module is not None:
        return None
    if home is not None and site.binding and site.binding.steps and (inner := m.index.namesake(home, name.id)):
        return Mod(inner)
    if home is not None and (site.node, site.binding) in home.definitions.get(name.id, ()):
        return None
    value = global_name(m, m.top(site.unit), name)
    is_library = isinstance(value, Opaque) and value.origin == "library"
    return value if is_library or isinstance(value, Mod | ClassValue) else None


def _step(m: Machine, unit: Unit, value: Value, name: str) -> Value:
    if isinstance(value, Mod):
        return member(m, value, name) or (value if name == DEFAULT else absent(m, value, name))
    if isinstance(value, Opaque) and value.origin == "library" and name == DEFAULT:
        return value
    found = members.find(m, value, name, unit)
    if name in unit.idioms.words("runner-name") and isinstance(value, Opaque) and value.origin == "library":
        is_unknown = isinstance(found, Opaque) and found.name == f"{value.name}.{name}"
        return external(unit, name) if is_unknown else found
    return found


def imported(m: Machine, site: ImportSite, scope: Scope) -> Value:
    """The value that an import binds."""
    values = route(m, site, scope)
    value = values[0] if site.binding and site.binding.head else values[-1]
    if isinstance(value, Mod) and not site.unit.is_product:
        value = value.twin()
        value.site = site
    return value


def member(m: Machine, module: Mod, name: str) -> Value | None:
    return _first_value(m, m.index.members(module.space, name))


def _first_value(m: Machine, candidates: Iterable[Candidate]) -> Value | None:
    """The value of the first candidate that has one. Taking it uses the imports of the test support on the way."""
    for candidate in candidates:
        value = _value_of(m, candidate)
        if value is not None:
            for star in reversed(candidate.stars):
                if not star.unit.is_product:
                    m.note_use(star, star.node, star.unit, value)
            return value
    return None


def _value_of(m: Machine, candidate: Candidate) -> Value | None:
    if isinstance(candidate, Nested):
        return Mod(candidate.space)
    unit, name = candidate.unit, candidate.name
    value = defined(m, unit, name)
    if value is None and candidate.is_renamed and name not in unit.definitions:
        value = global_name(m, m.top(unit), f.Name(*f.NOWHERE, name))
    if value is not None and candidate.member:
        return None if isinstance(value, Mod) else members.find(m, value, candidate.member, unit)
    if value is not None:
        _note_imports(m, unit, name, _NOWHERE, unit)
    return value


def absent(m: Machine, module: Mod, name: str) -> Value:
    """A member that the module's source does not show: it is generated, or comes from a library."""
    symbol = m.index.symbol_of(module.space)
    if module.files:
        unit = module.space.unit or m.index.unit(module.files[0])
        for node, binding in unit.stars:
            library = unit.site(node, binding).resolution.external
            if library and (symbol is None or binding.reexport):
                steps = "".join([f".{step.id}" for step in binding.steps])
                return members.find(m, external(unit, library + steps), name, unit)
    value = Opaque(f"?.{name}", origin="product" if symbol else "missing")
    value.symbol = symbol.child(name, "unshown") if symbol else None
    return value


def whole(m: Machine, module: Mod) -> Value | None:
    """The value that a module has put in its own place (`module.exports = app`)."""
    if len(module.files) != 1 or module.space.unit is not None:
        return None
    unit = m.index.unit(module.files[0])
    local = unit.facts.exports.get(f.WHOLE)
    return defined(m, unit, local) if local else None


def hidden_by(m: Machine, module: Mod) -> Value | None:
    """The function that a star brings under the name of an imported module, where the two do not clash."""
    site = module.site
    spaces = m.index.route(site) if site and site.unit.language.methods_apart else []
    if site is None or site.binding is None or not 0 < len(site.binding.steps) < len(spaces):
        return None
    return function_in(m, spaces[-2], site.binding.steps[-1].id)


def function_in(m: Machine, space: Space, name: str) -> Value | None:
    """A module's function of some name, whatever else it has under that name."""
    values = [_value_of(m, each) for each in m.index.members(space, name)]
    return next((value for value in values if isinstance(value, Closure)), None)


def is_circular(m: Machine, module: Mod) -> bool:
    """Whether the modules that stand in one another's place, from this one on, never come to a value."""
    seen: set[Space] = set()
    found: Value | None = module
    while isinstance(found, Mod) and found.space not in seen:
        seen.add(found.space)
        found = whole(m, found)
    return isinstance(found, Mod)
