"""Definitions that lose their name to a later statement, in a language that allows it."""

from __future__ import annotations

from collections.abc import Iterator

from auditor.index.units import Unit
from auditor.linker.interp import entering
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.values import Opaque, Scope, Seq
from auditor.model import facts as f
from auditor.model.linked import Obstacle
from auditor.model.nodes import inner_blocks, names_in, statements_in

Definition = f.Function | f.Class


class Namesakes:
    """The fate of the functions and classes of one file's or class's body."""

    def __init__(self, m: Machine, body: list[f.Node], scope: Scope) -> None:
        self._m = m
        self._body = body
        self._scope = scope
        self._lost_to: dict[f.Node, f.Node] = {}
        if scope.unit.language.rebinds_names:
            self._follow(body)

    def _follow(self, block: list[f.Node]) -> dict[str, list[f.Node]]:
        """The definitions that may hold each name at the end of a block. One in a branch replaces none outside it."""
        holders: dict[str, list[f.Node]] = {}
        for node in block:
            for name in _bound_by(node):
                for earlier in holders.pop(name, ()):
                    self._lost_to[earlier] = node
            if isinstance(node, f.Function | f.Class) and node.name:
                holders[node.name.id] = [node]
            elif not isinstance(node, f.Loop):
                for inner in inner_blocks(node):
                    for name, nodes in self._follow(inner).items():
                        holders.setdefault(name, []).extend(nodes)
        return holders

    def is_deleted(self, node: Definition) -> bool:
        """That is how a base class is kept from the runner on purpose."""
        return isinstance(self._lost_to.get(node), f.Op)

    def obstacle(self, node: Definition) -> Obstacle | None:
        """None also if something takes hold of the definition before it is replaced."""
        later = self._lost_to.get(node)
        if later is None or node.name is None or self._is_read_before(later, node, node.name.id):
            return None
        unit, marks = self._scope.unit, entering.decorators_of(self._m, node, self._scope).value
        decorators = marks.items if isinstance(marks, Seq) else []
        known = [mark for mark in decorators if isinstance(mark, Opaque) and mark.origin == "library"]
        if any("copies-test" in unit.idioms.kinds(mark.name.removesuffix("()")) for mark in known):
            return None
        what = "its class" if isinstance(node, f.Class) else "it"
        place = later.name if isinstance(later, f.Function | f.Class) and later.name else later
        doubt = "a decorator may keep it" if len(known) < len(decorators) else ""
        return Obstacle("namesake", f"a later `{node.name.id}` replaces {what}", unit.at(place), doubt)

    def _is_read_before(self, later: f.Node, node: Definition, name: str) -> bool:
        between = [other for other in statements_in(self._body) if node.end <= other.start <= later.start]
        return any(isinstance(part, f.Name) and part.id == name for other in between for part in _read_at_once(other))


def hoisted_over(unit: Unit) -> Iterator[tuple[f.Function, Obstacle]]:
    """Where tests are declared by calls: the top-level functions in whose place a later one is always called."""
    last: dict[str, f.Name] = {}
    if not unit.idioms.words("test"):
        return
    for node in reversed(unit.body):
        if isinstance(node, f.Function) and node.name and node.body and not node.owner and not node.role:
            later = last.setdefault(node.name.id, node.name)
            if later is not node.name and later.id != f.DISCARD:
                reason = f"a later `{later.id}` replaces the function that declares it"
                yield node, Obstacle("namesake", reason, unit.at(later))


def _bound_by(node: f.Node) -> list[str]:
    """The names that a statement binds or deletes."""
    if isinstance(node, f.Function | f.Class):
        return [node.name.id] if node.name else []
    if isinstance(node, f.Import):
        return [binding.local for binding in node.bindings if binding.local]
    if isinstance(node, f.Assign) and node.value is not None:
        return [name.id for name in names_in(node.target)]
    return [name.id for name in names_in(node)] if isinstance(node, f.Op) and node.operator == "delete" else []


def _read_at_once(node: f.Node) -> Iterator[f.Node]:
    """The nodes that are evaluated when a statement runs, which those in a function's body are not."""
    if isinstance(node, f.Function):
        yield from f.walk(*node.decorators, *[param.default for param in node.params if param.default])
    elif isinstance(node, f.Class):
        yield from f.walk(*node.decorators, *node.bases)
        for member in node.body:
            yield from _read_at_once(member)
    elif isinstance(node, f.Assign):
        yield from f.walk(node.value) if node.value else ()
    elif not isinstance(node, f.Import):
        yield from f.walk(node)
