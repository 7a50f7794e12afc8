"""The driver that lowers a syntax tree to facts, and the table entries that several languages share.

A front end gives it a `Table` from the kinds of its grammar to handlers, and keeps in a subclass of `Lowering`
whatever its handlers must remember about the file. A kind that no table names becomes `Op("other", parts)`, so that
no call, name or import inside it is lost.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Set
from sys import intern
from typing import Any, TypeVar

from tree_sitter import Language
from tree_sitter import Node as Syntax

from auditor.languages.syntax import MAX_DEPTH
from auditor.model import facts as f

Handler = Callable[[Any, Syntax], f.Node]
"""Takes the front end's `Lowering`, and a node of its kind."""

StatementHandler = Callable[[Any, Syntax], list[f.Node]]
"""The same for a construct that comes to several nodes, or to none."""

_Entry = TypeVar("_Entry")
_ERROR = 0xFFFF
_FRAMES_PER_LEVEL = 12


def by_kind(rows: Mapping[str, _Entry]) -> dict[str, _Entry]:
    """A row may name several kinds, with spaces between them."""
    return {kind: entry for kinds, entry in rows.items() for kind in kinds.split()}


def other(node: Syntax, operands: list[f.Node]) -> f.Op:
    return f.Op(node.start_byte, node.end_byte, "other", operands)


def opaque(cx: Lowering, node: Syntax) -> f.Node:
    """The handler of every kind that has none of its own."""
    return other(node, cx.each(node))


def _as_block(cx: Lowering, node: Syntax) -> f.Node:
    return f.Block(node.start_byte, node.end_byte, cx.statements([node]))


class Table:
    """How to lower one grammar. `trivia` are the kinds, such as comments, that may stand anywhere and mean nothing.

    A value may stand as a statement, and statements where a value is wanted become a `Block`. Kinds are given by
    name and kept by number, since a node builds its kind's name anew each time that it is asked.
    """

    def __init__(
        self,
        grammar: Language,
        values: Mapping[str, Handler],
        statements: Mapping[str, StatementHandler],
        trivia: Set[str],
    ) -> None:
        kinds = {number: grammar.node_kind_for_id(number) or "" for number in range(grammar.node_kind_count)}
        kinds[_ERROR] = "ERROR"
        listed = by_kind(statements)
        handlers: dict[str, Handler] = dict.fromkeys(listed, _as_block)
        handlers.update(by_kind(values))
        self.names = frozenset(handlers).union(trivia)
        self.values = {number: handlers.get(kind, opaque) for number, kind in kinds.items()}
        self.statements = {number: listed[kind] for number, kind in kinds.items() if kind in listed}
        self.trivia = frozenset(number for number, kind in kinds.items() if kind in trivia)


class Lowering:
    """Lowers one file. Text is always read from `source`, since the parser may have been given a respelled copy."""

    def __init__(self, source: bytes, table: Table) -> None:
        self.source = source
        self.table = table
        self.handlers = table.values
        """Code that sees most nodes looks here itself, which saves it a call of `lower` for each."""
        sys.setrecursionlimit(max(sys.getrecursionlimit(), MAX_DEPTH * _FRAMES_PER_LEVEL))

    def lower(self, node: Syntax) -> f.Node:
        return self.handlers[node.kind_id](self, node)

    def statement(self, node: Syntax) -> list[f.Node]:
        kind = node.kind_id
        handler = self.table.statements.get(kind)
        return spliced(self.handlers[kind](self, node)) if handler is None else handler(self, node)

    def statements(self, nodes: list[Syntax]) -> list[f.Node]:
        body: list[f.Node] = []
        for node in nodes:
            body += self.statement(node)
        return body

    def parts(self, node: Syntax | None) -> list[Syntax]:
        """The named children, without trivia."""
        if node is None:
            return []
        trivia = self.table.trivia
        return [child for child in node.named_children if child.kind_id not in trivia]

    def each(self, node: Syntax | None) -> list[f.Node]:
        """The values of the named children, without trivia."""
        if node is None:
            return []
        values = []
        for child in node.named_children:
            kind = child.kind_id
            if kind not in self.table.trivia:
                values.append(self.handlers[kind](self, child))
        return values

    def field(self, node: Syntax, name: str) -> f.Node:
        """The value in a field that only broken code lacks."""
        child = node.child_by_field_name(name)
        return other(node, []) if child is None else self.handlers[child.kind_id](self, child)

    def optional(self, node: Syntax, name: str) -> f.Node | None:
        child = node.child_by_field_name(name)
        return None if child is None else self.lower(child)

    def listed(self, node: Syntax, name: str) -> list[f.Node]:
        """The values of the list in a field."""
        return self.each(node.child_by_field_name(name))

    def block(self, node: Syntax, name: str) -> list[f.Node]:
        """The statements in a field."""
        child = node.child_by_field_name(name)
        return [] if child is None else self.statements([child])

    def raw(self, node: Syntax) -> bytes:
        return self.source[node.start_byte : node.end_byte]

    def text(self, node: Syntax | None) -> str:
        return "" if node is None else intern(self.source[node.start_byte : node.end_byte].decode("utf-8", "replace"))

    def name(self, node: Syntax) -> f.Name:
        start, end = node.start_byte, node.end_byte
        return f.Name(start, end, intern(self.source[start:end].decode("utf-8", "replace")))

    def sign(self, node: Syntax) -> str:
        """The operator of an expression, as it is written."""
        return self.text(node.child_by_field_name("operator")) or "other"


def joined(start: int, end: int, nodes: list[f.Node]) -> f.Node:
    """Any number of nodes, where one is expected."""
    return nodes[0] if len(nodes) == 1 else f.Block(start, end, nodes)


def group(node: Syntax, nodes: list[f.Node]) -> f.Node:
    return joined(node.start_byte, node.end_byte, nodes)


def spliced(node: f.Node) -> list[f.Node]:
    return node.body if type(node) is f.Block else [node]


def updated(node: Syntax, target: f.Node, sign: str, value: f.Node) -> f.Node:
    """`x += y` is `x = x + y`."""
    start, end = node.start_byte, node.end_byte
    return f.Assign(start, end, target, f.Op(start, end, sign, [target, value]), False)


def chained(arms: list[f.If], otherwise: list[f.Node]) -> list[f.Node]:
    """The arms of a switch, each in the `otherwise` of the one before it."""
    for arm in reversed(arms):
        arm.otherwise = otherwise
        otherwise = [arm]
    return otherwise


def dotted(head: f.Node, steps: list[f.Name], start: int) -> f.Node:
    for step in steps:
        head = f.Attr(start, step.end, head, step.id)
    return head


def last_name(node: f.Node | None) -> str:
    """`c`, for both `c` and `a.b.c`."""
    if isinstance(node, f.Name):
        return node.id
    return node.name if isinstance(node, f.Attr) else ""


# Entries for a table. The strings that they take are the names of the grammar's fields, unless they say otherwise.


def nothing(cx: Lowering, node: Syntax) -> list[f.Node]:
    return []


def unwrapped(cx: Lowering, node: Syntax) -> f.Node:
    """The one value in a node that merely wraps it, such as parentheses."""
    inner = cx.each(node)
    return inner[0] if len(inner) == 1 else other(node, inner)


def constant(value: f.Scalar) -> Handler:
    return lambda cx, node: f.Const(node.start_byte, node.end_byte, value)


def literal(read: Callable[[bytes], f.Scalar]) -> Handler:
    """`read` gives the value of a literal's bytes, or None if it has none that facts can hold."""

    def handler(cx: Lowering, node: Syntax) -> f.Node:
        start, end = node.start_byte, node.end_byte
        value = read(cx.source[start:end])
        return other(node, []) if value is None else f.Const(start, end, value)

    return handler


def operation(operator: str) -> Handler:
    """An `Op` of all the node's parts."""

    def handler(cx: Lowering, node: Syntax) -> f.Node:
        return f.Op(node.start_byte, node.end_byte, operator, cx.each(node))

    return handler


def operator_of(spellings: Mapping[str, str], *operands: str) -> Handler:
    """An `Op` named by the node's own sign. `spellings` has the signs that facts spell differently."""

    def handler(cx: Lowering, node: Syntax) -> f.Node:
        sign = cx.sign(node)
        values = [cx.field(node, operand) for operand in operands]
        return f.Op(node.start_byte, node.end_byte, spellings.get(sign, sign), values)

    return handler


def member(target: str, name: str) -> Handler:
    def handler(cx: Lowering, node: Syntax) -> f.Node:
        written = node.child_by_field_name(name)
        label = "" if written is None else cx.name(written).id
        return f.Attr(node.start_byte, node.end_byte, cx.field(node, target), label)

    return handler


def built(kind: Callable[[int, int, f.Node, f.Node], f.Node], first: str, second: str) -> Handler:
    """A node, such as an `Index`, that is made of two values."""

    def handler(cx: Lowering, node: Syntax) -> f.Node:
        return kind(node.start_byte, node.end_byte, cx.field(node, first), cx.field(node, second))

    return handler
