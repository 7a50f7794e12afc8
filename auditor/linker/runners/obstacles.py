"""Proof that nothing starts the tests of a file or a suite."""

from __future__ import annotations

from functools import partial

from auditor.index.units import Unit
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.values import ClassValue, Opaque
from auditor.linker.runners import hooks
from auditor.model import facts as f
from auditor.model.linked import Obstacle
from auditor.model.nodes import is_dotted, spelling


def of_file(m: Machine, unit: Unit) -> Obstacle | None:
    if reason := unit.resolver.never_compiled(unit.path):
        return Obstacle("uncompiled", reason)
    if unit.resolver.is_left_out(unit.path):
        return Obstacle("unselected", "no runner's config selects its file", doubt="a command elsewhere may name it")
    wrappers = unit.idioms.words("wrapping-hook")
    if not wrappers:
        return None
    for hook in hooks.named_hooks(m, unit):
        if hook.names[0] in wrappers:
            for main in hooks.functions_of(m, hook):
                home, node = main.scope.unit, main.node
                if not _may_use(m, home, node, 0, set()) and home.path not in unit.resolver.doubtful_support(unit.path):
                    return Obstacle("main", f"`{main.name}` does not start the tests", home.at(node.name or node))
    return None


def _may_use(m: Machine, unit: Unit, function: f.Function, position: int, seen: set[tuple[f.Node, int]]) -> bool:
    """Whether a function does anything with a parameter, other than drop it or give it to a function that does."""
    if position >= len(function.params) or function.params[position].rest or m.project.problem(unit.path):
        return True
    if (function, position) in seen:
        return False
    seen.add((function, position))
    name = spelling(function.params[position].target)
    nodes = list(f.walk(*_reachable(m, unit, function.body)))
    uses = {node for node in nodes if isinstance(node, f.Name) and node.id == name != f.DISCARD}
    for node in nodes:
        if isinstance(node, f.Assign) and node.value in uses and _is_discard(node.target):
            uses -= {node.value}
        elif isinstance(node, f.Call) and isinstance(node.callee, f.Name) and not uses.isdisjoint(node.args):
            home = m.index.home_of(unit, node.callee.id)
            helper = home.definitions[node.callee.id][0] if home else None
            if home is not None and isinstance(helper, f.Function):
                given = [(at, arg) for at, arg in enumerate(node.args) if arg in uses]
                uses -= {arg for at, arg in given if not _may_use(m, home, helper, at, seen)}
    return bool(uses)


def _is_discard(target: f.Node) -> bool:
    return isinstance(target, f.Name) and target.id == f.DISCARD


def _reachable(m: Machine, unit: Unit, body: list[f.Node]) -> list[f.Node]:
    """The statements up to the first that ends the function or the process."""
    for count, node in enumerate(body, 1):
        callee = None
        if isinstance(node, f.Call) and is_dotted(node.callee):
            callee = m.quietly(partial(m.eval, node.callee, m.top(unit)))
        if isinstance(node, f.Return) or (isinstance(callee, Opaque) and "exits" in unit.idioms.kinds(callee.name)):
            return body[:count]
    return body


def of_suite(m: Machine, cls: ClassValue) -> Obstacle | None:
    """Where a test has to hand each suite to its runner, one that no running code names never starts."""
    unit = cls.scope.unit
    if not unit.idioms.words("suite-runner"):
        return None
    files = unit.resolver.namers(unit.path)
    unit.needs.update(files)
    wanted = [cls.name]
    for name in wanted:
        for path in m.index.mentioning(files, name):
            if m.project.problem(path):
                return None
            for node in m.index.unit(path).body:
                holder = _holder(node)
                if holder not in wanted and _mentions(node, name):
                    if not holder:
                        return None
                    wanted.append(holder)
    return Obstacle("suite", f"no test runs its suite `{cls.name}`", unit.at(cls.node.name or cls.node))


def _holder(node: f.Node) -> str:
    """The name that other code must use for a top-level statement to run. Empty if it runs by itself."""
    if isinstance(node, f.Function) and (node.owner or not node.role):
        return node.owner or spelling(node.name or node)
    return spelling(node.name or node) if isinstance(node, f.Class) else ""


def _mentions(node: f.Node, name: str) -> bool:
    if isinstance(node, f.Assign) and node.type is not None and _is_discard(node.target):
        return False  # It only has the compiler check that a type fits an interface.
    return any(isinstance(part, f.Name | f.Attr) and spelling(part) == name for part in f.walk(node))
