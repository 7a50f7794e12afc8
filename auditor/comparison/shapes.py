"""Facts without their positions, so that formatting and comments make no difference."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from auditor.model import facts as f
from auditor.model.nodes import names_in

# What a declaration is called, and where it lives, is not what it does.
_PLACING = frozenset({"name", "owner", "receiver", "role", "static", "is_suite", "private"})
_OFFSET = re.compile(r"\d+>$")
_WAY_UP = re.compile(r"^(?:\.+/?|super::)+")


class Shape(NamedTuple):
    """`names` are the names that the code takes from outside, and `members` those after a dot."""

    digest: int
    names: frozenset[str]
    members: frozenset[str]


def parts_of(node: f.Node) -> list[object]:
    """The values of the fields that say what a node does."""
    if type(node) is f.Name:
        # A front end numbers the names that it invents by their offset.
        return [_OFFSET.sub("", node.id) if node.id.startswith("<") else node.id]
    if type(node) is f.Const:
        return [repr(node.value)]
    if type(node) is f.Import:
        return [without_way_up(node.specifier.id), node.bindings]
    skipped = _PLACING if type(node) in (f.Function, f.Class) else ()
    return [getattr(node, name) for name in f.fields_of(node) if name not in skipped]


def without_way_up(path: str) -> str:
    """A relative path without the steps that change when its file moves."""
    return _WAY_UP.sub("", path)


def digest(item: object) -> int:
    """Equal for equal structure. It is only good within one process."""
    if isinstance(item, f.Node):
        return hash((type(item), *map(digest, parts_of(item))))
    if not isinstance(item, list | tuple):
        return hash(item)
    # Formatters sort imports.
    imports = [each for each in item if type(each) is f.Binding or (type(each) is f.Import and _binds(each))]
    return hash((*sorted(map(digest, imports)), *(digest(each) for each in item if each not in imports)))


def _binds(node: f.Import) -> bool:
    """Whether it is a statement, and no path in an expression."""
    return any(binding.local for binding in node.bindings)


def children(node: f.Node) -> Iterator[f.Node]:
    pending = [getattr(node, name) for name in reversed(f.fields_of(node))]
    while pending:
        item = pending.pop()
        if isinstance(item, f.Node):
            yield item
        elif isinstance(item, list | tuple):
            pending.extend(reversed(item))


def shape_of(root: f.Node) -> Shape:
    names: set[str] = set()
    bound: set[str] = set()
    members: set[str] = set()
    for node in f.walk(root):
        if type(node) is f.Name:
            names.add(node.id)
        elif type(node) is f.Attr:
            members.add(node.name)
        elif type(node) is f.Binding:
            members.update(step.id for step in node.steps)
        elif type(node) is f.Function or type(node) is f.Class:
            if node.name:
                bound.add(node.name.id)
        elif isinstance(node, f.Param | f.Assign | f.Loop) and node.target and getattr(node, "declares", True):
            bound.update(name.id for name in names_in(node.target))
    return Shape(digest(root), frozenset(names - bound), frozenset(members))


def literals(*roots: f.Node) -> list[str]:
    """The constants in some code, as written in Python."""
    return [repr(node.value) for node in constant_nodes(*roots)]


def constant_nodes(*roots: f.Node) -> list[f.Const]:
    """Without the names of a record's fields."""
    nodes = list(f.walk(*roots))
    keys = {key for node in nodes if isinstance(node, f.Record) for key, _ in node.fields}
    return [node for node in nodes if isinstance(node, f.Const) and node not in keys]
