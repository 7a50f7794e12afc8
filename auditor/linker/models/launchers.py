"""Product functions that start whichever program they are given, as a wrapper for terminals does."""

from __future__ import annotations

from auditor.linker.interp.host import Host
from auditor.linker.interp.values import Closure, Opaque, Scope
from auditor.model import facts as f

_DEPTH = 2


class Launchers:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._known: dict[f.Function, bool] = {}

    def is_launcher(self, function: Closure) -> bool:
        node = function.node
        if node not in self._known:
            is_plain = function.cls is None and bool(node.params)
            self._known[node] = is_plain and self._spawns(node, function.scope, _DEPTH)
        return self._known[node]

    def _spawns(self, function: f.Function, scope: Scope, depth: int) -> bool:
        """Only libraries' functions and those of the same file are looked at."""
        unit = scope.unit
        for call in [node for node in f.walk(*function.body) if isinstance(node, f.Call) and node.args]:
            callee = call.callee
            if isinstance(callee, f.Name) and depth:
                local = [node for node in unit.definitions.get(callee.id, ()) if isinstance(node, f.Function)]
                if any(self._spawns(node, scope, depth - 1) for node in local):
                    return True
            elif isinstance(callee, f.Attr) and self._starts_any_program(call, callee, scope):
                return True
        return False

    def _starts_any_program(self, call: f.Call, callee: f.Attr, scope: Scope) -> bool:
        idioms = scope.unit.idioms
        if not any(name.endswith(f".{callee.name}") for name in idioms.words("spawn")):
            return False
        imported = {binding.local for node in scope.unit.imports for binding in node.bindings}
        if not isinstance(callee.target, f.Name) or callee.target.id not in imported:
            return False
        if any(isinstance(node, f.Const) for node in f.walk(*call.args[:2])):
            return False
        value = self._host.peek(callee, scope)
        return isinstance(value, Opaque) and "spawn" in idioms.kinds(value.name)
