"""What a module defines, publishes and keeps private, read from its lowered body."""

from __future__ import annotations

from collections.abc import Container, Iterator

from auditor.model import facts as f


def _is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def is_private(name: str) -> bool:
    return name.startswith("_") and name != "_" and not _is_dunder(name)


def flatten(body: list[f.Node]) -> Iterator[f.Node]:
    """The statements of one scope, with those inside its compound statements."""
    pending = body[::-1]
    while pending:
        node = pending.pop()
        if isinstance(node, f.If):
            pending += reversed([*node.then, *node.otherwise])
        elif isinstance(node, f.Try):
            pending += reversed([*node.body, *(one for handler in node.handlers for one in handler.body), *node.after])
        elif isinstance(node, (f.With, f.Loop)):
            pending += reversed(node.body)
        else:
            yield node


def bound_names(target: f.Node) -> list[str]:
    if isinstance(target, f.Name):
        return [target.id]
    inner = target.items if isinstance(target, f.Items) else target.operands if isinstance(target, f.Op) else []
    return [name for one in inner for name in bound_names(one)]


def defined_names(body: list[f.Node]) -> list[str]:
    """The functions, classes and variables of one scope."""
    names: list[str] = []
    for node in flatten(body):
        if isinstance(node, f.Assign):
            names += bound_names(node.target)
        elif isinstance(node, (f.Function, f.Class)) and node.name:
            names.append(node.name.id)
    return names


def strings_in(*roots: f.Node) -> list[str]:
    return [node.value for node in f.walk(*roots) if isinstance(node, f.Const) and isinstance(node.value, str)]


def _is_all(node: f.Node) -> bool:
    return isinstance(node, f.Name) and node.id == "__all__"


def _listed(body: list[f.Node]) -> tuple[list[str], bool]:
    """The names in `__all__`, and whether the module has one that is spelled out in full."""
    values: list[f.Node] = []
    for node in flatten(body):
        if isinstance(node, f.Assign) and node.value and _is_all(node.target):
            values.append(node.value)
        elif isinstance(node, f.Call) and isinstance(node.callee, f.Attr) and _is_all(node.callee.target):
            values += node.args if node.callee.name in ("append", "extend") else []
    literal = all(
        isinstance(node, (f.Items, f.Const)) or _is_all(node) or (isinstance(node, f.Op) and node.operator == "+")
        for node in f.walk(*values)
    )
    return strings_in(*values), literal and bool(values)


def describe(facts: f.FileFacts, is_package: bool, republished: Container[int]) -> None:
    """Fill in `exports` and `hidden`, and add the top-level names to `private`.

    `republished` holds the starts of the bindings that are written `x as x`.
    """
    defined = defined_names(facts.body)
    public = [name for name in defined if not name.startswith("_")]
    listed, literal = _listed(facts.body)
    exported = [*public, *listed, *(name for name in defined if _is_dunder(name) and name != "__all__")]
    for binding in (one for node in flatten(facts.body) if isinstance(node, f.Import) for one in node.bindings):
        local = binding.local
        if local is None or local == f.STAR or binding.head:
            continue
        if not is_private(local):
            if is_package or binding.start in republished:
                exported.append(local)
        elif not binding.steps or binding.steps[-1].id != local:
            defined.append(local)
    facts.exports = {name: name for name in exported}
    facts.hidden = frozenset(public).difference(listed) if literal else frozenset()
    facts.private = facts.private.union(filter(is_private, defined))
