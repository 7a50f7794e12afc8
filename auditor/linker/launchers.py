"""Product functions that start whichever program they are given, as a wrapper for terminals does."""

from __future__ import annotations

from typing import TYPE_CHECKING

from auditor.linker.events import Summary
from auditor.linker.values import Closure, Lit, Opaque
from auditor.model import facts as f

if TYPE_CHECKING:
    from auditor.linker.machine import Machine

_DEPTH = 2


def is_launcher(m: Machine, function: Closure) -> bool:
    summaries, key = function.scope.unit.summaries, (function.node, "launcher")
    if key not in summaries:
        is_plain = function.cls is None and bool(function.node.params)
        summaries[key] = Summary(Lit(is_plain and m.quietly(lambda: _spawns(m, function, function.node, _DEPTH))))
    known = summaries[key].value
    return isinstance(known, Lit) and bool(known.value)


def _spawns(m: Machine, home: Closure, function: f.Function, depth: int) -> bool:
    """Only libraries' functions and those of the same file are looked at."""
    unit = home.scope.unit
    libraries = {binding.local for node in unit.imports for binding in node.bindings}
    for call in (node for node in f.walk(*function.body) if isinstance(node, f.Call) and node.args):
        callee = call.callee
        if isinstance(callee, f.Name) and depth:
            local = (each for each in unit.definitions.get(callee.id, ()) if isinstance(each, f.Function))
            if any(_spawns(m, home, each, depth - 1) for each in local):
                return True
        elif isinstance(callee, f.Attr) and isinstance(callee.target, f.Name) and callee.target.id in libraries:
            names_program = any(isinstance(each, f.Const) for each in f.walk(*call.args[:2]))
            if not names_program and any(name.endswith(f".{callee.name}") for name in unit.idioms.words("spawn")):
                value = m.eval(callee, home.scope)
                if isinstance(value, Opaque) and "spawn" in unit.idioms.kinds(value.name):
                    return True
    return False
