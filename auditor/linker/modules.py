"""Finding what a top-level name, an import or a module's member stands for."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from auditor.languages.base import ROOT, Module
from auditor.linker import outlines
from auditor.linker.events import Imported, ImportSite, Summary
from auditor.linker.operations import join
from auditor.linker.sites import note_use, site_of
from auditor.linker.summaries.recording import CURRENT
from auditor.linker.units import Definition, Unit
from auditor.linker.values import UNKNOWN, ClassValue, Lit, Mod, Opaque, Scope, Value
from auditor.model import facts as f
from auditor.model.nodes import defines
from auditor.model.symbols import At, Symbol

if TYPE_CHECKING:
    from auditor.linker.machine import Machine


def external(unit: Unit, name: str, imported: bool = True) -> Opaque:
    return Opaque(unit.idioms.aliases.get(name, name), origin="library" if imported else "")


def home_of(m: Machine, unit: Unit, name: str) -> Unit | None:
    """The unit that defines a name which this one sees without an import."""
    if name in unit.definitions or unit.scope.get(name) is not None:
        return unit
    if unit.outer is not None:
        return home_of(m, unit.outer, name)
    if name not in unit.homes:
        nearby = list(unit.module.files)
        if name.endswith("!"):
            nearby += unit.resolver.ambient(unit.path)
            unit.needs.update(nearby)
        unit.homes[name] = declaring(m, [path for path in nearby if path != unit.path], name)
    return unit.homes[name]


def declaring(m: Machine, paths: list[str] | tuple[str, ...], name: str) -> Unit | None:
    """The first of these files to define the name. Only files that mention it are parsed."""
    needle = name.rstrip("!").encode()
    mentioning = (m.unit(path) for path in paths if needle in m.project.source(path).data)
    return next((unit for unit in mentioning if unit.declares(name)), None)


def global_name(m: Machine, unit: Unit, node: f.Name) -> Value:
    """The value of a name that no function's scope holds."""
    name = node.id
    if name not in unit.definitions and (value := m.globals.get(name)) and unit.scope.get(name) is None:
        return value
    if name in unit.builtins and unit.scope.get(name) is None:
        return unit.builtins[name]
    home = home_of(m, unit, name)
    if home is not None and (value := defined(m, home, name)) is not None:
        _note_imports(m, home, name, node, unit)
        return value
    around: Unit | None = unit
    while around is not None:
        if (around.stars or around.guessed) and (value := _loosely_imported(m, around, node)) is not None:
            return value
        around = around.outer
    if kind := unit.language.path_names.get(name):
        places = {"file": unit.path, "folder": unit.path.rpartition("/")[0]}
        return Lit(f"{ROOT}/{places[kind] if kind in places else unit.resolver.package_of(unit.path)}".rstrip("/"))
    value = external(unit, name, imported=False)
    if home is None and not unit.stars and unit.outer is None:
        unit.builtins[name] = value
    return value


def _note_imports(m: Machine, home: Unit, name: str, node: f.Node, user: Unit) -> None:
    if not m.run.quiet and not home.is_product:
        definitions = home.definitions.get(name, ())
        for definition in definitions:
            # Which of `import a.b` and `import a.c` is used shows only when a member of `a` is read.
            if type(definition) is tuple and not (definition[1].head and len(definitions) > 1):
                note_use(m, site_of(home, *definition), node, user)


def site_for(m: Machine, site: ImportSite, name: str, module: Module) -> ImportSite:
    """Of the imports that bind the same name as `site`, the one that leads to the submodule `name`."""
    unit, local = site.unit, site.binding.local if site.binding else None
    written = (each for each in unit.definitions.get(local or "", ()) if type(each) is tuple and each[1].head)
    named = [site_of(unit, *each) for each in written if any(step.id == name for step in each[1].steps)]
    for other in sorted(named, key=lambda each: len(each.binding.steps) if each.binding else 0):
        way = m.quietly(partial(route, m, other, unit.scope))
        if any(isinstance(each, Mod) and each.module.key == module.key for each in way):
            return other
    return site


def _loosely_imported(m: Machine, unit: Unit, node: f.Name) -> Value | None:
    """A name that a star import brings, or that of a package which is not called what its path suggests."""
    for statement, binding in unit.guessed:
        site = site_of(unit, statement, binding)
        if site.resolution.module is not None and site.resolution.module.name == node.id:
            note_use(m, site, node, unit)
            return Mod(site.resolution.module, site)
    libraries = []
    for statement, binding in unit.stars:
        site = site_of(unit, statement, binding)
        source = _once(m, unit, binding, site)
        if isinstance(source, Mod) and (value := member(m, source, node.id)) is not None:
            note_use(m, site, node, unit, value)
            return value
        if isinstance(source, Opaque) and source.origin == "library":
            libraries.append(external(unit, f"{source.name}.{node.id}".lstrip(".")))
    plain = unit.idioms.kinds(node.id)
    known = (each for each in libraries if unit.idioms.kinds(each.name) - plain - {"pure"})
    return next(known, None) or next((each for each in libraries if each.name + "()" in unit.idioms.aliases), None)


def _once(m: Machine, unit: Unit, key: object, site: ImportSite) -> Value:
    if key not in unit.summaries:
        unit.summaries[key] = Summary()
        unit.summaries[key] = m.summarise(lambda: imported(m, site, unit.scope), unit.is_product)
    return m.include(unit.summaries[key])


def defined(m: Machine, unit: Unit, name: str) -> Value | None:
    """The value of one of a unit's own top-level names, worked out once."""
    if not unit.is_product:
        if (recording := CURRENT.get()) is not None:
            recording.paths.add(unit.path)
        if unit.path != m.auditing:
            m.include(effects(m, unit))
    value = unit.scope.get(name)
    if value is not None:
        return value
    if name not in unit.values:
        definitions = unit.definitions.get(name)
        if not definitions:
            return None
        unit.values[name] = None
        unit.values[name] = m.summarise(lambda: _evaluate(m, unit, name, definitions), unit.is_product)
    summary = unit.values[name]
    return None if summary is None else m.include(summary)


def _evaluate(m: Machine, unit: Unit, name: str, definitions: list[Definition]) -> Value:
    functions = [node for node in definitions if isinstance(node, f.Function) and node.role != "macro"]
    if unit.is_product and functions == definitions and all(node.for_tests for node in functions):
        aside = f.Namespace(*f.NOWHERE, f.Name(*f.NOWHERE, name), [*functions], True)
        return defined(m, namespace(m, unit, aside), name) or UNKNOWN
    written = [node for node in functions if node.body][-1:] or functions[-1:]
    values: list[Value] = []
    for node in definitions:
        if isinstance(node, tuple):
            values.append(imported(m, site_of(unit, *node), unit.scope))
        elif isinstance(node, f.Namespace):
            values.append(Mod(unit.module, None, namespace(m, unit, node)))
        elif isinstance(node, f.Assign):
            earlier = {name: join(values)} if values else {}
            value = m.include(assigned(m, unit, node, earlier))
            values.append(outlines.variable(m, unit, name, node, value))
        elif node not in functions or node in written:
            values.append(outlines.declared(m, node, unit.scope))
    # `try: import x` with a fallback to None, and a type declared beside a value, are one definition.
    real = [value for value in values if not (type(value) is Lit and value.value is None) and not _is_type(value)]
    if _namesake(m, unit, name) is not None:
        real = [value for value in real if not isinstance(value, Mod)] or real
    packages = [value for value in real if isinstance(value, Mod) and value.site]
    if len(packages) == len(real) > 1 and len({each.module.key for each in packages}) == 1:
        return min(packages, key=lambda each: bool(each.site and each.site.binding and each.site.binding.head))
    return (real or values)[-1] if unit.is_product else join(real or values)


def _is_type(value: Value) -> bool:
    return type(value) is ClassValue and value.node.kind == "type"


def assigned(m: Machine, unit: Unit, node: f.Assign, earlier: dict[str, Value]) -> Summary:
    """Run a top-level assignment once. Its value is a record of the names that it binds."""
    if node not in unit.summaries:
        unit.summaries[node] = Summary()
        unit.summaries[node] = m.summarise(lambda: outlines.bound_by(m, node, unit.scope, earlier), unit.is_product)
    return unit.summaries[node]


def namespace(m: Machine, unit: Unit, node: f.Namespace) -> Unit:
    if node not in unit.inner:
        unit.inner[node] = Unit(m.layout, unit.path, unit, node)
    return unit.inner[node]


def effects(m: Machine, unit: Unit) -> Summary:
    """What loading a test-side file does, beyond defining names."""
    if "effects" not in unit.summaries:
        unit.summaries["effects"] = Summary()
        unit.summaries["effects"] = m.summarise(lambda: _load(m, unit))
    return unit.summaries["effects"]


def _load(m: Machine, unit: Unit) -> Value:
    for node in unit.body:
        if isinstance(node, f.Import):
            site = site_of(unit, node, node.bindings[0] if node.bindings else None)
            if not node.bindings:
                m.emit(Imported(At(unit.path, node.start, node.end), site))
            load_imported(m, site)
        elif not defines(node):
            m.run.statement = node
            m.eval(node, unit.scope)
    return UNKNOWN


def load_imported(m: Machine, site: ImportSite) -> None:
    """An import runs its module, unless it only names something in scope or in the same unit."""
    if site.node.kind == "module" and not site.node.lexical:
        load_support(m, site.resolution.module)


def load_support(m: Machine, module: Module | None) -> None:
    if module is not None and len(module.files) == 1 and not m.layout.is_product(module.files[0]):
        m.include(effects(m, m.unit(module.files[0])))


def route(m: Machine, site: ImportSite, scope: Scope) -> list[Value]:
    """What an import's specifier stands for, and then each of its steps."""
    unit, node, resolution = site.unit, site.node, site.resolution
    start = _in_scope(m, site, scope) if node.lexical else None
    if start is None and resolution.module is not None:
        start = Mod(resolution.module)
    elif start is None:
        start = external(unit, resolution.external) if resolution.external else Opaque(origin="missing")
    values = [start]
    steps = site.binding.steps if site.binding else ()
    for step in steps:
        owner, inner = values[-1], None
        if type(owner) is Mod and site.binding and site.binding.modules:
            inner = _submodule(m, owner, step.id)
        elif step is not steps[-1] and type(owner) is Mod and len(owner.module.files) == 1:
            inner = _namesake(m, owner.unit or m.unit(owner.module.files[0]), step.id)
        values.append(inner or _step(m, unit, owner, step.id))
    return values


def _namesake(m: Machine, unit: Unit, name: str) -> Mod | None:
    """The module, where it shares its name with a value: `mod run; use run::run;`."""
    definitions = unit.definitions.get(name, ())
    for node in definitions if definitions[1:] else ():
        if isinstance(node, f.Namespace):
            return Mod(unit.module, None, namespace(m, unit, node))
        if isinstance(node, tuple) and node[0].kind == "child" and (module := site_of(unit, *node).resolution.module):
            return Mod(module)
    return None


def _in_scope(m: Machine, site: ImportSite, scope: Scope) -> Value | None:
    name = site.node.specifier
    around: Scope | None = scope
    while around is not None and around.parent is not None:
        if isinstance(found := around.get(name.id), Mod | ClassValue):
            return found
        around = around.parent
    home = home_of(m, site.unit, name.id)
    if home is None and site.resolution.module is not None:
        return None
    if home is not None and site.binding and site.binding.steps and (inner := _namesake(m, home, name.id)):
        return inner
    if home is not None and any(each == (site.node, site.binding) for each in home.definitions.get(name.id, ())):
        return None
    value = global_name(m, site.unit, name)
    is_library = isinstance(value, Opaque) and value.origin == "library"
    return value if is_library or isinstance(value, Mod | ClassValue) else None


def _step(m: Machine, unit: Unit, value: Value, name: str) -> Value:
    if isinstance(value, Mod):
        found = member(m, value, name)
        if found is None and name == "default":
            return value
        return found if found is not None else absent(m, value, name)
    if isinstance(value, Opaque) and value.origin == "library" and name == "default":
        return value
    return outlines.peek(m, value, name, unit)


def imported(m: Machine, site: ImportSite, scope: Scope) -> Value:
    """The value that an import binds."""
    values = route(m, site, scope)
    value = values[0] if site.binding and site.binding.head else values[-1]
    if isinstance(value, Mod) and not site.unit.is_product:
        value = value.twin()
        value.site = site
    return value


def absent(m: Machine, module: Mod, name: str) -> Value:
    """A member that the module's source does not show: it is generated, or comes from a library."""
    symbol = module_symbol(m, module)
    for path in module.module.files[:1]:
        unit = module.unit or m.unit(path)
        for node, binding in unit.stars:
            library = site_of(unit, node, binding).resolution.external
            if library and (symbol is None or binding.reexport):
                steps = "".join(f".{step.id}" for step in binding.steps)
                return outlines.peek(m, external(unit, library + steps), name, unit)
    value = Opaque(f"?.{name}", origin="product" if symbol else "missing")
    value.symbol = symbol and symbol.child(name, "variable")
    return value


def module_symbol(m: Machine, module: Mod) -> Symbol | None:
    """The module as a symbol, if it is the product's."""
    if module.unit is not None:
        return Symbol(module.unit.path, "", "module") if module.unit.is_product else None
    path = next((path for path in module.module.files if m.layout.is_product(path)), None)
    return Symbol(path, "", "module") if path else None


def whole(m: Machine, module: Mod) -> Value | None:
    """The value that a module has put in its own place (`module.exports = app`)."""
    if len(module.module.files) != 1 or module.unit is not None:
        return None
    unit = m.unit(module.module.files[0])
    local = unit.facts.exports.get(f.WHOLE)
    return defined(m, unit, local) if local else None


def is_circular(m: Machine, module: Mod) -> bool:
    """Whether the modules that stand in one another's place, from this one on, never come to a value."""
    seen: set[str] = set()
    found: Value | None = module
    while isinstance(found, Mod) and found.module.key not in seen:
        seen.add(found.module.key)
        found = whole(m, found)
    return isinstance(found, Mod)


def member(m: Machine, module: Mod, name: str, seen: frozenset[str] = frozenset()) -> Value | None:
    files = module.module.files
    if module.unit is not None:
        unit: Unit | None = module.unit
    else:
        unit = m.unit(files[0]) if len(files) == 1 else declaring(m, files, name)
    if unit is not None:
        local = unit.facts.exports.get(name, name) if module.unit is None else name
        value = defined(m, unit, local)
        if value is None and local != name and local not in unit.definitions:
            value = global_name(m, unit, f.Name(*f.NOWHERE, local))
        if value is not None:
            _note_imports(m, unit, local, f.Node(*f.NOWHERE), unit)
            return value
    if (child := _submodule(m, module, name)) is not None:
        return child
    if unit is None or module.module.key in seen:
        return None
    for node, binding in unit.stars if name != "default" else ():
        source = _once(m, unit, binding, site_of(unit, node, binding))
        if isinstance(source, Mod) and (value := member(m, source, name, seen | {module.module.key})) is not None:
            if not unit.is_product:
                note_use(m, site_of(unit, node, binding), node, unit, value)
            return value
    if module.unit is None and (home := _hoisted(unit).get(name)):
        return member(m, Mod(m.unit(home).module), name, seen | {module.module.key})
    replacement = whole(m, module)
    if replacement is None or name == "default":
        return replacement
    if isinstance(replacement, Mod):
        return member(m, replacement, name, seen | {module.module.key})
    return outlines.peek(m, replacement, name, unit)


def _submodule(m: Machine, module: Mod, name: str) -> Mod | None:
    files = module.module.files
    language = m.project.code.get(files[0]) if files else None
    for resolver in [m.project.resolver(each) for each in ([language] if language else m.project.languages)]:
        if (child := resolver.submodule(module.module, name)) is not None:
            m.folder_needs.setdefault(module.module.key, set()).update(child.files, [child.key])
            return Mod(child)
    return None


def _hoisted(unit: Unit) -> dict[str, str]:
    homes = unit.resolver.hoisted(unit.path)
    unit.needs.update(homes.values())
    return homes


def exported_names(m: Machine, module: Mod, seen: set[str]) -> list[str]:
    """The names that a module publishes on purpose, with those of the modules that it re-exports whole."""
    if module.module.key in seen:
        return []
    seen.add(module.module.key)
    if module.unit is not None:
        return list(module.unit.definitions)
    names: list[str] = []
    for unit in map(m.unit, module.module.files):
        names += [*unit.facts.exports, *_hoisted(unit)]
        for node, binding in unit.stars:
            source = _once(m, unit, binding, site_of(unit, node, binding)) if binding.reexport else None
            if isinstance(source, Mod):
                names += exported_names(m, source, seen)
    return names
