"""The functions and classes that a file has by an import or an assignment, which a runner collects like its own."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from auditor.index.units import Definition, Unit
from auditor.linker.interp import names
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.operations import options
from auditor.linker.interp.values import NONE, ClassValue, Closure
from auditor.linker.runners.fixtures import support_file
from auditor.model import facts as f
from auditor.model.nodes import names_in


def definitions(m: Machine, unit: Unit) -> Iterator[tuple[str, Closure | ClassValue]]:
    """Each with its name in the file. Only those that may be tests or suites are evaluated."""
    homes = {name: unit for name, written in unit.definitions.items() if not any(map(_is_declaration, written))}
    takes_imports = unit.resolver.collects_imports(unit.path)
    if takes_imports:
        for source in _star_sources(m, unit):
            for name in source.definitions:
                if name not in unit.definitions and name not in source.facts.hidden and not name.startswith("_"):
                    homes.setdefault(name, source)
    deletions = [node for node in unit.body if isinstance(node, f.Op) and node.operator == "delete"]
    deleted = {name.id for node in deletions for name in names_in(node)}
    for name, home in homes.items():
        if name not in deleted and _may_be_collected(m, unit, name, home):
            for value in options(m.quietly(partial(names.defined, m, home, name)) or NONE):
                if not isinstance(value, Closure | ClassValue) or value.scope.unit.is_product:
                    continue
                if takes_imports or value.scope.unit is unit:
                    yield name, value


def _is_declaration(definition: Definition) -> bool:
    return isinstance(definition, f.Function | f.Class)


def _star_sources(m: Machine, unit: Unit) -> list[Unit]:
    """The test-side files whose names a file's stars bring, directly or not, the later star first."""
    found = [unit]
    for importer in found:
        for node, binding in reversed(importer.stars):
            path = support_file(m, importer, node, binding)
            if path and m.index.unit(path) not in found:
                found.append(m.index.unit(path))
    return found[1:]


def _may_be_collected(m: Machine, unit: Unit, name: str, home: Unit) -> bool:
    written = home.definitions[name][-1]
    if isinstance(written, tuple):
        return bool(support_file(m, home, *written))
    if isinstance(written, f.Assign):
        is_made = isinstance(written.value, f.Call | f.Name | f.Attr)
        return is_made and any(unit.resolver.collects(unit.path, name, is_class) for is_class in (False, True))
    return True
