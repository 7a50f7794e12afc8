"""Small questions about the nodes of `facts.py`."""

from __future__ import annotations

from collections.abc import Iterator

from auditor.model import facts as f


def spelling(node: f.Node) -> str:
    """The last name in an expression, such as the method of a call."""
    if isinstance(node, f.Attr):
        return node.name
    if isinstance(node, f.Import):
        steps = node.bindings[0].steps if node.bindings else ()
        return steps[-1].id if steps else node.specifier.id
    return node.id if isinstance(node, f.Name) else ""


def dotted(node: f.Node) -> str:
    """A chain of names, members and calls as it is written, without the arguments: `expect().not.toBe`."""
    if isinstance(node, f.Attr):
        return f"{dotted(node.target)}.{node.name}"
    return dotted(node.callee) + "()" if isinstance(node, f.Call) else spelling(node) or "?"


def names_in(target: f.Node) -> Iterator[f.Name]:
    """The names that an assignment target or a parameter binds."""
    if isinstance(target, f.Name):
        yield target
    elif isinstance(target, f.Record):
        for _, inner in target.fields:
            yield from names_in(inner)
    elif isinstance(target, f.Items | f.Op):
        for inner in target.items if isinstance(target, f.Items) else target.operands:
            yield from names_in(inner)
    elif isinstance(target, f.Assign):
        yield from names_in(target.target)


def inner_blocks(node: f.Node) -> list[list[f.Node]]:
    """The blocks of a compound statement."""
    if isinstance(node, f.If):
        return [node.then, node.otherwise]
    if isinstance(node, f.Try):
        return [node.body, *(handler.body for handler in node.handlers), node.after]
    return [node.body] if isinstance(node, f.With | f.Block | f.Loop) else []


def defines(node: f.Node) -> bool:
    """Whether a top-level statement only defines names, and so can wait until one of them is used."""
    if isinstance(node, f.Assign):
        return node.declares and any(name.id != f.DISCARD for name in names_in(node.target))
    if isinstance(node, f.Import):
        return any(binding.local for binding in node.bindings)
    return isinstance(node, f.Function | f.Class | f.Namespace) and node.name is not None


def statements_in(body: list[f.Node]) -> Iterator[f.Node]:
    """The statements of a block, and those of the compound statements in it."""
    for node in body:
        yield node
        for block in inner_blocks(node):
            yield from statements_in(block)


def is_dotted(node: f.Node) -> bool:
    """Whether an expression only names something, so that evaluating it runs nothing."""
    while isinstance(node, f.Attr):
        node = node.target
    return isinstance(node, f.Name | f.Import)


def name_of(node: f.Node) -> str:
    """The name that a declaration gives; empty for any other node."""
    if isinstance(node, f.Function | f.Class):
        return node.name.id if node.name else ""
    if isinstance(node, f.Assign) and node.declares:
        return next(iter([name.id for name in names_in(node.target) if name.id != f.DISCARD]), "")
    return ""


def written_as(node: f.Node) -> str:
    """A name and its members as the source has them; empty for any other expression."""
    if isinstance(node, f.Attr):
        owner = written_as(node.target)
        return f"{owner}.{node.name}" if owner else ""
    return node.id if isinstance(node, f.Name) else ""
