"""Which classes a runner takes for suites, and which functions for tests."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from auditor.index.units import Unit
from auditor.linker.interp import classes, entering
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.values import ClassValue, Closure, Lit, Opaque, Scope, Seq, Value
from auditor.linker.runners import marks
from auditor.model import facts as f
from auditor.model.nodes import is_dotted, spelling, statements_in


class Suite(NamedTuple):
    """`line` is the test-side part of the class's lineage.

    One that is collected `by_base` follows that base's rules. One that `is_plain` has no base that could bring any.
    """

    cls: ClassValue
    line: list[ClassValue]
    by_base: bool
    is_plain: bool


def is_named(unit: Unit, name: str, node: f.Function | f.Class) -> bool:
    """Whether the runner of a file collects a definition for the name that it has there."""
    is_class = isinstance(node, f.Class)
    by_default = node.is_suite if isinstance(node, f.Class) else node.role == "test"
    if by_default and node.name is not None and node.name.id == name:
        return not unit.resolver.passes_over(unit.path, name, is_class)
    return unit.language.rebinds_names and unit.resolver.collects(unit.path, name, is_class)


def is_test(m: Machine, unit: Unit, name: str, function: Closure, by_base: bool = False) -> bool:
    """Whether a function that has this name in a collected file, or in a suite of it, is a test."""
    node = function.node
    if node.role == "property":
        return False
    switch = _switches(function.scope, function.cls).get(function.name)
    if switch is None:
        switch = node.role == "test" if by_base else is_named(unit, name, node)
    return switch or marks.is_named(node, m.project.config.test_functions)


def is_switched_off(unit: Unit) -> bool:
    """Whether a file tells the runner that it holds no tests."""
    settings = [node for node in unit.body if isinstance(node, f.Assign) and isinstance(node.target, f.Name)]
    values = [node.value for node in settings if spelling(node.target) in unit.idioms.words("test-switch")]
    return any(isinstance(value, f.Const) and not value.value for value in values[-1:])


def _switches(scope: Scope, cls: ClassValue | None = None) -> dict[str, bool]:
    """The names, in a file or in one of its classes, that a statement turns on or off for the runner."""
    known: dict[f.Class | None, dict[str, bool]] = scope.memo.others.setdefault("switches", {})
    key = cls.node if cls else None
    if key not in known:
        known[key] = {
            spelling(node.target.target): bool(node.value.value)
            for node in (key.body if key else scope.unit.body)
            if isinstance(node, f.Assign) and isinstance(node.target, f.Attr) and isinstance(node.value, f.Const)
            if node.target.name in scope.unit.idioms.words("test-switch")
        }
    return known[key]


def of(m: Machine, unit: Unit, name: str, cls: ClassValue) -> Suite | None:
    """The suite that the runner of a file makes of a class which has this name there."""
    return m.quietly(partial(_suite, m, unit, name, cls))


def _suite(m: Machine, unit: Unit, name: str, cls: ClassValue) -> Suite | None:
    lineage = classes.lineage(m, cls)
    line = [base for base in lineage if isinstance(base, ClassValue) and base.symbol is None]
    if not line:
        return None
    foreign = [base for base in lineage if isinstance(base, Opaque | ClassValue) and base not in line]
    by_base = any("suite-base" in unit.idioms.kinds(base.name) for base in foreign)
    libraries = [unit.idioms.kinds(base.name) for base in foreign if isinstance(base, Opaque)]
    is_plain = not by_base and all("plain-base" in kinds for kinds in libraries)
    switch = _switch(m, line)
    if switch is False or not (by_base or switch or is_named(unit, name, cls.node)):
        return None
    is_built_otherwise = any(classes.lookup(m, cls, word) for word in unit.idioms.words("constructor"))
    if (is_built_otherwise and not by_base) or _is_abstract(m, cls, line):
        return None
    return Suite(cls, line, by_base, is_plain)


def _switch(m: Machine, line: list[ClassValue]) -> bool | None:
    """What the nearest class that says so tells the runner. None also where code may set it for each subclass."""
    idioms = line[0].scope.unit.idioms
    for word in idioms.words("test-switch"):
        for position, cls in enumerate(line):
            value = classes.own_member(m, cls, word)
            switch = _switches(cls.scope).get(cls.name, bool(value.value) if isinstance(value, Lit) else None)
            if switch is False and position > 0 and any(_sets_switch(each.scope, word) for each in line):
                return None
            if switch is not None or value is not None:
                return switch
    return None


def _sets_switch(scope: Scope, word: str) -> bool:
    """Whether a function of a file sets the switch, as a metaclass or a decorator would."""
    known = scope.memo.others
    if word not in known:
        functions = [node for node in f.walk(*scope.unit.body) if isinstance(node, f.Function)]
        targets = [node.target for each in functions for node in statements_in(each.body) if isinstance(node, f.Assign)]
        known[word] = any(isinstance(target, f.Attr) and target.name == word for target in targets)
    return bool(known[word])


def _is_abstract(m: Machine, cls: ClassValue, line: list[ClassValue]) -> bool:
    idioms = cls.scope.unit.idioms

    def is_a(kind: str, values: list[Value]) -> bool:
        return any(isinstance(value, Opaque) and kind in idioms.kinds(value.name) for value in values)

    # A metaclass stands in the body of its class.
    metaclasses = [m.eval(node, each.scope) for each in line for node in each.node.body if is_dotted(node)]
    if not is_a("abstract-base", [*classes.lineage(m, cls), *metaclasses]):
        return False
    for method in methods(m, line):
        decorators = entering.decorators_of(m, method.node, method.scope).value
        if isinstance(decorators, Seq) and is_a("abstract-method", decorators.items):
            return True
    return False


def methods(m: Machine, line: list[ClassValue]) -> list[Closure]:
    """The methods of some classes that no nearer class overrides, with a method or with a value."""
    found: list[Closure] = []
    taken: set[str] = set()
    for cls in line:
        own = classes.methods(m, cls)
        found += [method for method in own if method.name not in taken]
        values = [node for node in statements_in(cls.node.body) if isinstance(node, f.Assign) and node.value]
        taken.update([method.name for method in own])
        taken.update([spelling(node.target) for node in values if isinstance(node.value, f.Const)])
    return found
