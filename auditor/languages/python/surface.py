"""What a module defines, publishes and keeps private, read from its lowered body."""

from __future__ import annotations

from collections.abc import Container, Iterator
from functools import cache

from auditor.model import facts as f
from auditor.model.nodes import spelling

_LISTING_DECORATORS = frozenset({"public", "export"})
"""By custom, these add what they decorate to its module's `__all__`."""


def _is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


@cache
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


def _listed(body: list[f.Node], source: bytes) -> tuple[list[str], bool]:
    """The names that are written in `__all__`, and whether it may hold others."""
    values: list[f.Node] = []
    is_changed = False
    for node in flatten(body):
        if isinstance(node, f.Assign) and node.value and _is_all(node.target):
            values.append(node.value)
        elif isinstance(node, f.Call) and _changes_all(node):
            values += node.args if spelling(node.callee) in ("append", "extend") else [node]
        elif isinstance(node, f.Assign):
            is_changed |= any(map(_is_all, f.walk(node.target)))
        elif isinstance(node, f.Function | f.Class):
            is_changed |= any(spelling(mark) in _LISTING_DECORATORS for mark in node.decorators)
            is_changed |= b"__all__." in source[node.start : node.end]
    literal = all(
        isinstance(node, (f.Items, f.Const)) or _is_all(node) or (isinstance(node, f.Op) and node.operator == "+")
        for node in f.walk(*values)
    )
    return strings_in(*values), is_changed or not literal


def _lists_own_names(body: list[f.Node]) -> bool:
    """Whether `__all__` is made from all the names that the module has."""
    values = [node for node in flatten(body) if isinstance(node, f.Assign) and _is_all(node.target)]
    calls = [node for node in f.walk(*values) if isinstance(node, f.Call) and not node.args]
    return any(spelling(call.callee) in ("dir", "globals", "locals", "vars") for call in calls)


def _changes_all(node: f.Node) -> bool:
    return isinstance(node, f.Call) and isinstance(node.callee, f.Attr) and _is_all(node.callee.target)


def describe(facts: f.FileFacts, is_package: bool, republished: Container[int], source: bytes) -> None:
    """Fill in `exports` and `hidden`, and add the top-level names to `private`.

    `republished` holds the starts of the bindings that are written `x as x`.
    """
    defined = defined_names(facts.body)
    public = [name for name in defined if not name.startswith("_")]
    listed, is_computed = _listed(facts.body, source) if b"__all__" in source else ([], False)
    exported = [*public, *listed, *(name for name in defined if _is_dunder(name) and name != "__all__")]
    for binding in (one for node in flatten(facts.body) if isinstance(node, f.Import) for one in node.bindings):
        local = binding.local
        if local == f.STAR:
            binding.reexport |= is_computed
        if local is None or local == f.STAR or binding.head:
            continue
        if not is_private(local):
            public += [] if _is_dunder(local) else [local]
            if is_package or binding.start in republished:
                exported.append(local)
        elif not binding.steps or binding.steps[-1].id != local:
            defined.append(local)
    if is_computed and _lists_own_names(facts.body):
        exported += public
    elif is_computed and (imported := frozenset(public).difference(exported)):
        facts.unshown += (f.Unshown(*f.NOWHERE, "its `__all__` is computed", imported, imported),)
    facts.exports = {name: name for name in exported}
    facts.hidden = frozenset(public).difference(listed) if "__all__" in defined and not is_computed else frozenset()
    facts.private = facts.private.union(filter(is_private, defined))
