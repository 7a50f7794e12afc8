"""What a module publishes, and what it may publish that its source does not show."""

from __future__ import annotations

from auditor.index.names import Index, Space
from auditor.index.units import Unit
from auditor.model import facts as f
from auditor.model.symbols import Symbol


def unit_of(index: Index, space: Space) -> Unit | None:
    """The unit that is the whole of a module, if one is."""
    return space.unit or (index.unit(space.module.files[0]) if len(space.module.files) == 1 else None)


def _units(index: Index, space: Space) -> list[Unit]:
    return [space.unit] if space.unit else [index.unit(path) for path in space.module.files]


def exporting(index: Index, space: Space) -> list[Space]:
    """A module, and those that it re-exports whole."""
    found = [space]
    for each in found:
        for unit in _units(index, each):
            sources = [index.star_source(unit.site(node, bound)) for node, bound in unit.stars if bound.reexport]
            found += [source for source in dict.fromkeys(sources) if source and source not in found]
    return found


def exported_names(index: Index, space: Space) -> list[str]:
    """The names that a module publishes on purpose, with those of the modules that it re-exports whole."""
    names: list[str] = []
    for unit in [unit for source in exporting(index, space) for unit in _units(index, source)]:
        if unit.namespace is None:
            names += [*unit.facts.exports, *index.hoisted(unit)]
        else:
            names += unit.definitions if unit.namespace.exports is None else unit.namespace.exports
    return names


def public_modules(index: Index, space: Space) -> list[Space]:
    """The submodules that a module declares as public, with each file that a build may take for one."""
    found: list[Space] = []
    for unit in _units(index, space):
        for name in (unit.namespace or unit.facts).modules:
            for written in unit.definitions.get(name, ()):
                if isinstance(written, f.Namespace):
                    found.append(Space(unit.module, unit.inner(written)))
                elif isinstance(written, tuple) and written[0].kind != "module":
                    module = unit.site(*written).resolution.module
                    if module:
                        found.append(Space(module))
    return found


def unshown_in(index: Index, unit: Unit) -> list[f.Unshown]:
    """What may give a file names that its source does not show."""
    found = list(unit.facts.unshown)
    if unit.facts.problem is not None:
        found.append(f.Unshown(*f.NOWHERE, "it could not be read in full", None, frozenset()))
    for node, binding in unit.stars:
        if binding.reexport and index.star_source(unit.site(node, binding)) is None:
            reason = f"what it takes from `{node.specifier.id}` is not known"
            found.append(f.Unshown(node.start, node.end, reason, None, frozenset()))
    return found


def why_unshown(index: Index, symbol: Symbol) -> str:
    """Why a name that its file lacks may exist all the same; empty if nothing could supply it."""
    for source in exporting(index, Space(index.unit(symbol.path).module)):
        for unshown in [each for unit in _units(index, source) for each in unshown_in(index, unit)]:
            if unshown.names is None or symbol.root in unshown.names:
                return unshown.reason
    return ""
