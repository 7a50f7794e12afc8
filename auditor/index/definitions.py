"""The test-side code that a name stands for, and the members of a test-side module or class."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

from auditor.index.names import Candidate, Index, Named, Nested, Space
from auditor.index.units import ImportSite, Unit
from auditor.model import facts as f
from auditor.model.nodes import name_of


class Defined(NamedTuple):
    """`owner` is the class of a member."""

    unit: Unit
    node: f.Node
    owner: str = ""


Meaning = Defined | Space


def named(index: Index, unit: Unit, name: str) -> list[Meaning]:
    """What a name means at the top level of a unit. No product file is read for it."""
    return _first(index, index.visible(unit, name, test_side=True), set())


def imported(index: Index, site: ImportSite, seen: set[Candidate]) -> list[Meaning]:
    module = site.resolution.module
    if module is not None and module.files and not _test_side(index, module.files):
        return []
    return _first(index, index.imported(site), seen)


def _first(index: Index, candidates: Iterable[Candidate], seen: set[Candidate]) -> list[Meaning]:
    """What the first candidate that is defined stands for, with imports followed."""
    for candidate in candidates:
        if isinstance(candidate, Nested):
            found: list[Meaning] = [candidate.space]
            for unit in _units(index, candidate.space):
                if whole := unit.facts.exports.get(f.WHOLE):
                    found += _first(index, [Named(unit, whole)], seen)
            return found
        if candidate.definitions and candidate not in seen:
            seen.add(candidate)
            return [] if candidate.unit.is_product else _written(index, candidate, seen)
    return []


def _written(index: Index, candidate: Named, seen: set[Candidate]) -> list[Meaning]:
    """An import that renames what it brings is part of what the name means."""
    home = candidate.unit
    found: list[Meaning] = []
    for definition in candidate.definitions:
        if isinstance(definition, tuple):
            found += imported(index, home.site(*definition), seen)
            binding = definition[1]
            if binding.steps and not binding.head and binding.steps[-1].id not in (binding.local, "default"):
                found.append(Defined(home, binding))
        elif isinstance(definition, f.Namespace):
            found.append(Space(home.module, home.inner(definition)))
        else:
            found.append(Defined(home, definition))
    return found


def module_members(index: Index, space: Space, names: Set[str]) -> list[Meaning]:
    """What those of some names mean that a module has."""
    found: list[Meaning] = []
    for unit in _units(index, space):
        for name in sorted((unit.definitions.keys() & names) | (unit.facts.exports.keys() & names)):
            found += named(index, unit, unit.facts.exports.get(name, name))
    return found


def class_members(index: Index, unit: Unit, cls: f.Class) -> list[Defined]:
    """Also the methods that are written outside the class, in any test-side file of its module."""
    owner = name_of(cls)
    homes = dict.fromkeys([unit, *_test_side(index, unit.module.files)])
    outside = [Defined(home, node, owner) for home in homes for node in home.methods.get(owner, {}).values()]
    return [*[Defined(unit, node, owner) for node in cls.body], *outside]


def functions(unit: Unit) -> Iterator[Defined]:
    """The functions and methods that a unit declares."""
    for methods in unit.methods.values():
        yield from [Defined(unit, method) for method in methods.values()]
    for node in unit.declarations():
        if isinstance(node, f.Namespace):
            yield from functions(unit.inner(node))
        elif isinstance(node, f.Class):
            yield from [Defined(unit, each, name_of(node)) for each in node.body if isinstance(each, f.Function)]
        else:
            yield Defined(unit, node)


def _units(index: Index, space: Space) -> list[Unit]:
    return [space.unit] if space.unit else _test_side(index, space.module.files)


def _test_side(index: Index, paths: Iterable[str]) -> list[Unit]:
    return [index.unit(path) for path in paths if not index.layout.is_product(path)]
