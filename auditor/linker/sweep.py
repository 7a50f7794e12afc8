"""Evaluating the code of a file that no test ran, to see how it uses the file's imports."""

from __future__ import annotations

from functools import partial

from auditor.index.units import Unit
from auditor.linker.interp import classes, entering, names
from auditor.linker.interp.events import Summary
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.operations import options
from auditor.linker.interp.values import UNKNOWN, ClassValue, Closure, Value
from auditor.model import facts as f


def unused_code(m: Machine, unit: Unit) -> Summary:
    return m.summarise(partial(_sweep, m, unit), in_test=True)


def _sweep(m: Machine, unit: Unit) -> Value:
    homes = [unit]
    for home in homes:
        homes += home.inline_modules()
        _gather(m, home)
    done: set[f.Node] = set()
    while pending := [code for code in (*m.unswept, *m.unentered.values()) if code and code.node not in done]:
        for code in pending:
            if code.node in done:
                continue
            done.add(code.node)
            if code.node.decorators:
                m.include(entering.decorators_of(m, code.node, code.scope))
            if isinstance(code, ClassValue):
                _sweep_class(m, code)
            elif m.unentered.get(code.node) is not None:
                entering.enter(m, code, None)
    return UNKNOWN


def _gather(m: Machine, home: Unit) -> None:
    """Evaluate a unit's top-level names, and note its classes and functions."""
    for name in [name for name in home.definitions if home.declares(name)]:
        for value in options(names.defined(m, home, name) or UNKNOWN):
            if isinstance(value, ClassValue) and value.scope.unit is home:
                m.unswept.append(value)
            elif isinstance(value, Closure) and value.scope.unit is home:
                m.unentered.setdefault(value.node, value)
    for methods in home.methods.values():
        for node in methods.values():
            m.unentered.setdefault(node, Closure(node, m.top(home)))
    for statement in home.body:
        if isinstance(statement, f.TypeUse):
            m.eval(statement, m.top(home))


def _sweep_class(m: Machine, cls: ClassValue) -> None:
    classes.bases(m, cls)
    scope = m.scope(cls.scope)
    for node in (*cls.node.implements, *cls.node.body):
        if isinstance(node, f.Function):
            m.unentered.setdefault(node, Closure(node, cls.scope, cls))
        else:
            m.eval(node, scope)
