"""Lowering expressions.

This is the hot path of a cold run. Asking tree-sitter for a node costs more than anything done with it, so plain
strings and dotted names are read from their bytes once the tree has said what they are.
"""

from __future__ import annotations

from collections.abc import Callable
from sys import intern
from typing import Any, ClassVar

from tree_sitter import Node as Syntax

from auditor.languages.python import literals
from auditor.languages.python.annotations import last_name, type_use
from auditor.languages.python.grammar import KINDS, parse
from auditor.model.facts import (
    STAR,
    SUPER,
    Assign,
    Attr,
    Call,
    Cast,
    Const,
    Function,
    If,
    Index,
    Items,
    Loop,
    Name,
    Node,
    Op,
    Param,
    Record,
    Return,
    Text,
    TypeUse,
)


def kinds(*names: str) -> frozenset[int]:
    return frozenset(kind for kind, name in KINDS.items() if name in names)


TRIVIA = kinds("comment", "line_continuation")
_KEYWORD = kinds("keyword_argument")
_ARGUMENTS = kinds("argument_list")
_ASTERISK = ord("*")
_QUOTES = b"\"'"
_COMPARISONS = {"is": "==", "is not": "!=", "<>": "!="}
_WORDS = {"true": True, "false": False, "none": None, "ellipsis": "..."}
_SPECIAL_CALLS = frozenset(("super", "isinstance", "issubclass"))
_LONGEST_DOTTED_NAME = 80


def parts(node: Syntax) -> list[Syntax]:
    return [child for child in node.named_children if child.kind_id not in TRIVIA]


class Expressions:
    """A method `_<kind>` lowers the nodes of that kind; `other` lowers the rest."""

    table: ClassVar[dict[int, Callable[[Any, Syntax], Node]]]

    def __init__(self, source: bytes) -> None:
        self.source = source
        self.casts: set[str] = set()
        """How the file spells `typing.cast`."""
        self.lowered: set[tuple[int, int]] = set()
        """The spans of the syntax errors whose contents have been lowered."""
        self._names: dict[bytes, str] = {}
        self._chains: dict[bytes, tuple[tuple[str, int], ...]] = {}

    def lower(self, node: Syntax) -> Node:
        return self.table[node.kind_id](self, node)

    def field(self, node: Syntax, name: str) -> Node:
        """A child that only a syntax error can leave out."""
        child = node.child_by_field_name(name)
        if child is None:
            return Op(node.start_byte, node.end_byte, "other", [])
        return self.table[child.kind_id](self, child)

    def optional(self, node: Syntax, name: str) -> Node | None:
        child = node.child_by_field_name(name)
        return None if child is None else self.lower(child)

    def each(self, node: Syntax) -> list[Node]:
        table = self.table
        return [table[kind](self, child) for child in node.named_children if (kind := child.kind_id) not in TRIVIA]

    def other(self, node: Syntax) -> Node:
        return Op(node.start_byte, node.end_byte, "other", self.each(node))

    def only(self, node: Syntax) -> Node:
        """A node that merely wraps another."""
        inner = self.each(node)
        return inner[0] if len(inner) == 1 else Op(node.start_byte, node.end_byte, "other", inner)

    def text(self, node: Syntax) -> str:
        return self.source[node.start_byte : node.end_byte].decode("utf-8", "replace")

    def name(self, node: Syntax) -> Name:
        start, end = node.start_byte, node.end_byte
        written = self.source[start:end]
        name = self._names.get(written)
        if name is None:
            name = self._names[written] = intern(written.decode("utf-8", "replace"))
        return Name(start, end, name)

    def annotation(self, node: Syntax, name: str) -> TypeUse | None:
        written = self.optional(node, name)
        return None if written is None else self.as_type(written)

    def as_type(self, written: Node) -> TypeUse:
        return type_use(written, self._unquote)

    def _unquote(self, string: Const) -> Node | None:
        written = self.source[string.start : string.end]
        quote = written[-1:]
        start = string.end - len(written.lstrip(b"rRuU").lstrip(quote).lstrip())
        end = string.start + len(written.rstrip(quote))
        if start >= end:
            return None
        root = parse(self.source, (start, end))
        statements = parts(root)
        if root.has_error or len(statements) != 1 or statements[0].type != "expression_statement":
            return None
        return self.only(statements[0])

    def elements(self, children: list[Syntax]) -> list[Node]:
        """The grammar may bind the star of `*a.b()` to `a` alone, so a spread is known by its first byte."""
        found = []
        for child in children:
            kind = child.kind_id
            if kind not in TRIVIA:
                element = self.table[kind](self, child)
                start = child.start_byte
                if self.source.startswith(b"*", start):
                    element = Op(start, child.end_byte, "spread", [element])
                found.append(element)
        return found

    def parameters(self, node: Syntax | None) -> list[Param]:
        found = []
        for child in parts(node) if node else ():
            kind, start, end = child.type, child.start_byte, child.end_byte
            if kind == "identifier":
                found.append(Param(start, end, self.name(child)))
            elif not kind.endswith("_separator") and not child.is_error and (inner := parts(child)):
                type_, default = self.annotation(child, "type"), self.optional(child, "value")
                param = Param(start, end, self.lower(inner[0]), type_, default)
                if self.source.startswith(b"*", start):
                    param.rest = "keywords" if self.source.startswith(b"**", start) else "positional"
                found.append(param)
        return found

    _identifier = name
    _parenthesized_expression = _parenthesized_list_splat = _as_pattern_target = _type = _decorator = only
    _list_splat = _list_splat_pattern = _dictionary_splat = _dictionary_splat_pattern = _splat_type = only
    _if_clause = only

    def _attribute(self, node: Syntax) -> Node:
        start, end = node.start_byte, node.end_byte
        if end - start <= _LONGEST_DOTTED_NAME:
            written = self.source[start:end]
            chain = self._chains.get(written)
            if chain is None:
                chain = self._chains[written] = literals.chain_of(written)
            if chain:
                found: Node | None = None
                for name, stop in chain:
                    found = Name(start, start + stop, name) if found is None else Attr(start, start + stop, found, name)
                if found is not None:
                    return found
        member = node.child_by_field_name("attribute")
        return Attr(start, end, self.field(node, "object"), self.name(member).id if member else "")

    def _member_type(self, node: Syntax) -> Node:
        inner = parts(node)
        return Attr(node.start_byte, node.end_byte, self.lower(inner[0]), self.name(inner[-1]).id)

    def _call(self, node: Syntax) -> Node:
        callee = self.field(node, "function")
        args: list[Node] = []
        keywords: list[tuple[str, Node]] = []
        arguments = node.child_by_field_name("arguments")
        if arguments is not None:
            if arguments.kind_id in _ARGUMENTS:
                self.arguments(arguments, args, keywords)
            else:
                args.append(self.lower(arguments))
        start, end = node.start_byte, node.end_byte
        if type(callee) is Name and callee.id in _SPECIAL_CALLS:
            if callee.id == "super":
                return Name(start, end, SUPER)
            if len(args) == 2:
                return Op(start, end, "instanceof", [args[0], *alternatives(args[1])])
        if self.casts and len(args) == 2 and last_name(callee):
            written = self.source[callee.start : callee.end].decode("utf-8", "replace")
            if written in self.casts:
                return Cast(start, end, args[1], self.as_type(args[0]))
        return Call(start, end, callee, args, tuple(keywords))

    def arguments(self, node: Syntax, args: list[Node], keywords: list[tuple[str, Node]]) -> None:
        table, source = self.table, self.source
        for child in node.named_children:
            kind = child.kind_id
            if kind in _KEYWORD:
                key = child.child(0)
                keywords.append((self.name(key).id if key else "", self.field(child, "value")))
            elif kind not in TRIVIA:
                value = table[kind](self, child)
                start = child.start_byte
                if start == len(source) or source[start] != _ASTERISK:
                    args.append(value)
                elif source.startswith(b"**", start):
                    keywords.append((STAR, value))
                else:
                    args.append(Op(start, child.end_byte, "spread", [value]))

    def _subscript(self, node: Syntax) -> Node:
        found = self._index(node, self.field(node, "value"), node.children_by_field_name("subscript"))
        match found:
            case Index(
                target=Attr(name="__dict__", target=owner) | Call(callee=Name(id="vars"), args=[owner]),
                key=Const(value=str(name)),
            ) if found.key.end - found.key.start == len(name.encode()) + 2:
                return Attr(found.start, found.key.end - 1, owner, name)
        return found

    def _generic_type(self, node: Syntax) -> Node:
        inner = parts(node)
        return self._index(node, self.lower(inner[0]), inner[-1].named_children)

    def _index(self, node: Syntax, target: Node, written: list[Syntax]) -> Node:
        keys, end = self.elements(written), node.end_byte
        return Index(node.start_byte, end, target, keys[0] if len(keys) == 1 else Items(target.end, end, keys, True))

    def _string(self, node: Syntax) -> Node:
        start, end = node.start_byte, node.end_byte
        written = self.source[start:end]
        prefix = b""
        if written[:1] not in _QUOTES:
            quoted = written.lstrip(b"rRbBuUfFtT")
            prefix, written = written[: -len(quoted)].lower(), quoted
            if b"f" in prefix or b"t" in prefix:
                return _joined(node, self._pieces(node, prefix))
        inner = written[3:-3] if written.startswith((b'"""', b"'''")) else written[1:-1]
        return Const(start, end, literals.content(inner, prefix))

    def _pieces(self, node: Syntax, prefix: bytes) -> list[Node]:
        pieces: list[Node] = []
        for child in node.named_children:
            start, end = child.start_byte, child.end_byte
            if child.type == "interpolation":
                pieces.append(self._interpolation(child))
            elif child.type == "string_content":
                written = self.source[start:end].replace(b"{{", b"{").replace(b"}}", b"}")
                pieces.append(Const(start, end, literals.content(written, prefix)))
        return pieces

    def _interpolation(self, node: Syntax) -> Node:
        value = self.field(node, "expression")
        layout = node.child_by_field_name("format_specifier")
        nested = self.each(layout) if layout else []
        return Op(node.start_byte, node.end_byte, "other", [value, *nested]) if nested else value

    _format_expression = _interpolation

    def _concatenated_string(self, node: Syntax) -> Node:
        strings = self.each(node)
        return _joined(node, [piece for one in strings for piece in (one.parts if isinstance(one, Text) else [one])])

    def _integer(self, node: Syntax) -> Node:
        start, end = node.start_byte, node.end_byte
        return Const(start, end, literals.number(self.source[start:end]))

    _float = _integer

    def _true(self, node: Syntax) -> Node:
        return Const(node.start_byte, node.end_byte, _WORDS[node.type])

    _false = _none = _ellipsis = _true

    def _list(self, node: Syntax) -> Node:
        return Items(node.start_byte, node.end_byte, self.elements(node.named_children))

    def _tuple(self, node: Syntax) -> Node:
        return Items(node.start_byte, node.end_byte, self.elements(node.named_children), True)

    _set = _list_pattern = _list
    _expression_list = _pattern_list = _tuple

    def _tuple_pattern(self, node: Syntax) -> Node:
        # `(name) = value` unpacks nothing.
        return self.only(node) if node.child_count == 3 else self._tuple(node)

    def _dictionary(self, node: Syntax) -> Node:
        fields: list[tuple[Node | None, Node]] = [
            (self.field(child, "key"), self.field(child, "value"))
            if child.type == "pair"
            else (None, self.lower(child))
            for child in parts(node)
        ]
        return Record(node.start_byte, node.end_byte, fields)

    _pair = _tuple

    def _list_comprehension(self, node: Syntax) -> Node:
        start, end = node.start_byte, node.end_byte
        found = self.field(node, "body")
        for clause in reversed(parts(node)):
            if clause.type == "if_clause":
                found = If(start, end, self.only(clause), [found], [])
            elif clause.type == "for_in_clause":
                loop = Loop(start, end, self.field(clause, "left"), self.field(clause, "right"), [found], True)
                found = Op(start, end, "spread", [loop])
        # Only the inner loops are flattened into the list around them.
        return found.operands[0] if isinstance(found, Op) and found.operator == "spread" else found

    _set_comprehension = _dictionary_comprehension = _generator_expression = _list_comprehension

    def _binary_operator(self, node: Syntax) -> Node:
        operator = node.child_by_field_name("operator")
        operands = [self.field(node, "left"), self.field(node, "right")]
        return Op(node.start_byte, node.end_byte, intern(operator.type) if operator else "other", operands)

    _boolean_operator = _binary_operator

    def _union_type(self, node: Syntax) -> Node:
        return Op(node.start_byte, node.end_byte, "|", self.each(node))

    def _comparison_operator(self, node: Syntax) -> Node:
        found: Node | None = None
        operands = self.each(node)
        operators = node.children_by_field_name("operators")
        if len(operands) != len(operators) + 1:
            return Op(node.start_byte, node.end_byte, "other", operands)
        for left, operator, right in zip(operands, operators, operands[1:], strict=False):
            link = Op(left.start, right.end, _COMPARISONS.get(operator.type) or intern(operator.type), [left, right])
            found = link if found is None else Op(found.start, link.end, "and", [found, link])
        return found or operands[0]

    def _not_operator(self, node: Syntax) -> Node:
        return Op(node.start_byte, node.end_byte, "not", [self.field(node, "argument")])

    def _unary_operator(self, node: Syntax) -> Node:
        operator = "neg" if self.source.startswith(b"-", node.start_byte) else "other"
        return Op(node.start_byte, node.end_byte, operator, [self.field(node, "argument")])

    def _await(self, node: Syntax) -> Node:
        return Op(node.start_byte, node.end_byte, "await", self.each(node))

    def _yield(self, node: Syntax) -> Node:
        return Op(node.start_byte, node.end_byte, "yield", self.each(node))

    def _conditional_expression(self, node: Syntax) -> Node:
        inner = self.each(node)
        if len(inner) != 3:
            return Op(node.start_byte, node.end_byte, "other", inner)
        return If(node.start_byte, node.end_byte, inner[1], [inner[0]], [inner[2]])

    def _named_expression(self, node: Syntax) -> Node:
        return Assign(node.start_byte, node.end_byte, self.field(node, "name"), self.field(node, "value"))

    def _as_pattern(self, node: Syntax) -> Node:
        return Assign(node.start_byte, node.end_byte, self.field(node, "alias"), self.lower(parts(node)[0]))

    def _lambda(self, node: Syntax) -> Node:
        body = self.field(node, "body")
        params = self.parameters(node.child_by_field_name("parameters"))
        return Function(node.start_byte, node.end_byte, None, params, [Return(body.start, body.end, body)])


def alternatives(types: Node) -> list[Node]:
    """The members of `(A, B)` or `A | B`."""
    match types:
        case Items(items=members) | Op(operator="|", operands=members):
            return [one for member in members for one in alternatives(member)]
    return [types]


def _joined(node: Syntax, pieces: list[Node]) -> Node:
    texts = [piece.value for piece in pieces if isinstance(piece, Const) and isinstance(piece.value, str)]
    if len(texts) == len(pieces):
        return Const(node.start_byte, node.end_byte, "".join(texts))
    return Text(node.start_byte, node.end_byte, pieces)
