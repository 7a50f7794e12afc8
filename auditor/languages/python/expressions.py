"""Lowering expressions.

This is the hot path of a cold run. Asking tree-sitter for a node costs more than anything done with it, so plain
strings and dotted names are read from their bytes once the tree has said what they are.
"""

from __future__ import annotations

from sys import intern

from tree_sitter import Node as Syntax

from auditor.languages.lowering import (
    Handler,
    built,
    constant,
    dotted,
    last_name,
    literal,
    operation,
    operator_of,
    other,
    unwrapped,
)
from auditor.languages.python import literals
from auditor.languages.python.annotations import type_use
from auditor.languages.python.grammar import GRAMMAR, parse
from auditor.languages.python.lowering import PythonLowering
from auditor.model import facts as f

_KEYWORD_ARGUMENT = GRAMMAR.id_for_node_kind("keyword_argument", True)
_QUOTES = b"\"'"
_COMPARISONS = {"is": "==", "is not": "!=", "<>": "!="}
_SPECIAL_CALLS = frozenset(("super", "isinstance", "issubclass"))
_LONGEST_DOTTED_NAME = 80


def annotation(cx: PythonLowering, node: Syntax, name: str) -> f.TypeUse | None:
    written = cx.optional(node, name)
    return None if written is None else as_type(cx, written)


def as_type(cx: PythonLowering, written: f.Node) -> f.TypeUse:
    return type_use(written, lambda string: _unquote(cx, string))


def _unquote(cx: PythonLowering, string: f.Const) -> f.Node | None:
    written = cx.source[string.start : string.end]
    quote = written[-1:]
    start = string.end - len(written.lstrip(b"rRuU").lstrip(quote).lstrip())
    end = string.start + len(written.rstrip(quote))
    if start >= end:
        return None
    root = parse(cx.source, (start, end))
    statements = cx.parts(root)
    if root.has_error or len(statements) != 1 or statements[0].type != "expression_statement":
        return None
    return unwrapped(cx, statements[0])


def elements(cx: PythonLowering, children: list[Syntax]) -> list[f.Node]:
    """The grammar may bind the star of `*a.b()` to `a` alone, so a spread is known by its first byte."""
    found = []
    for child in children:
        kind = child.kind_id
        if kind not in cx.table.trivia:
            value, start = cx.handlers[kind](cx, child), child.start_byte
            is_spread = cx.source[start : start + 1] == b"*"
            found.append(f.Op(start, child.end_byte, "spread", [value]) if is_spread else value)
    return found


def parameters(cx: PythonLowering, node: Syntax | None) -> list[f.Param]:
    found = []
    for child in cx.parts(node):
        kind, start, end = child.type, child.start_byte, child.end_byte
        if kind == "identifier":
            found.append(f.Param(start, end, cx.name(child)))
        elif not kind.endswith("_separator") and not child.is_error and (inner := cx.parts(child)):
            type_, default = annotation(cx, child, "type"), cx.optional(child, "value")
            param = f.Param(start, end, cx.lower(inner[0]), type_, default)
            if cx.source.startswith(b"*", start):
                param.rest = "keywords" if cx.source.startswith(b"**", start) else "positional"
            found.append(param)
    return found


def _attribute(cx: PythonLowering, node: Syntax) -> f.Node:
    start, end = node.start_byte, node.end_byte
    chain = literals.chain_of(cx.source[start:end]) if end - start <= _LONGEST_DOTTED_NAME else ()
    if not chain:
        return f.Attr(start, end, cx.field(node, "object"), cx.text(node.child_by_field_name("attribute")))
    name, stop = chain[0]
    found: f.Node = f.Name(start, start + stop, name)
    for name, stop in chain[1:]:
        found = f.Attr(start, start + stop, found, name)
    return found


def _member_type(cx: PythonLowering, node: Syntax) -> f.Node:
    inner = cx.parts(node)
    return f.Attr(node.start_byte, node.end_byte, cx.lower(inner[0]), cx.name(inner[-1]).id)


def _call(cx: PythonLowering, node: Syntax) -> f.Node:
    callee = cx.field(node, "function")
    args, keywords = arguments(cx, node.child_by_field_name("arguments"))
    start, end = node.start_byte, node.end_byte
    if type(callee) is f.Name and callee.id in _SPECIAL_CALLS:
        if callee.id == "super":
            return f.Name(start, end, f.SUPER)
        if len(args) == 2:
            return f.Op(start, end, "instanceof", [args[0], *alternatives(args[1])])
    if cx.casts and len(args) == 2 and last_name(callee):
        written = cx.source[callee.start : callee.end].decode("utf-8", "replace")
        if written in cx.casts:
            return f.Cast(start, end, args[1], as_type(cx, args[0]))
    return f.Call(start, end, callee, args, tuple(keywords))


def arguments(cx: PythonLowering, node: Syntax | None) -> tuple[list[f.Node], list[tuple[str, f.Node]]]:
    """Those by position, and those by keyword."""
    if node is None:
        return [], []
    if node.type != "argument_list":
        return [cx.lower(node)], []
    positional: list[f.Node] = []
    keywords: list[tuple[str, f.Node]] = []
    for child in node.named_children:
        kind = child.kind_id
        if kind == _KEYWORD_ARGUMENT:
            keywords.append((cx.text(child.child(0)), cx.field(child, "value")))
        elif kind not in cx.table.trivia:
            value, start = cx.handlers[kind](cx, child), child.start_byte
            if cx.source[start : start + 1] != b"*":
                positional.append(value)
            elif cx.source.startswith(b"**", start):
                keywords.append((f.STAR, value))
            else:
                positional.append(f.Op(start, child.end_byte, "spread", [value]))
    return positional, keywords


def _subscript(cx: PythonLowering, node: Syntax) -> f.Node:
    found = _index(cx, node, cx.field(node, "value"), node.children_by_field_name("subscript"))
    match found:
        case f.Index(
            target=f.Attr(name="__dict__", target=owner) | f.Call(callee=f.Name(id="vars"), args=[owner]),
            key=f.Const(value=str(name)),
        ) if found.key.end - found.key.start == len(name.encode()) + 2:
            return f.Attr(found.start, found.key.end - 1, owner, name)
    return found


def _generic_type(cx: PythonLowering, node: Syntax) -> f.Node:
    inner = cx.parts(node)
    return _index(cx, node, cx.lower(inner[0]), inner[-1].named_children)


def _index(cx: PythonLowering, node: Syntax, target: f.Node, written: list[Syntax]) -> f.Node:
    keys, end = elements(cx, written), node.end_byte
    return f.Index(node.start_byte, end, target, keys[0] if len(keys) == 1 else f.Items(target.end, end, keys, True))


def _string(cx: PythonLowering, node: Syntax) -> f.Node:
    start, end = node.start_byte, node.end_byte
    written = cx.source[start:end]
    prefix = b""
    if written[:1] not in _QUOTES:
        quoted = written.lstrip(b"rRbBuUfFtT")
        prefix, written = written[: -len(quoted)].lower(), quoted
        if b"f" in prefix or b"t" in prefix:
            return _joined(node, _pieces(cx, node, prefix))
    inner = written[3:-3] if written.startswith((b'"""', b"'''")) else written[1:-1]
    return f.Const(start, end, literals.content(inner, prefix))


def _pieces(cx: PythonLowering, node: Syntax, prefix: bytes) -> list[f.Node]:
    pieces: list[f.Node] = []
    for child in node.named_children:
        start, end = child.start_byte, child.end_byte
        if child.type == "interpolation":
            pieces.append(_interpolation(cx, child))
        elif child.type == "string_content":
            written = cx.source[start:end].replace(b"{{", b"{").replace(b"}}", b"}")
            pieces.append(f.Const(start, end, literals.content(written, prefix)))
    return pieces


def _interpolation(cx: PythonLowering, node: Syntax) -> f.Node:
    value = cx.field(node, "expression")
    layout = node.child_by_field_name("format_specifier")
    nested = cx.each(layout)
    return other(node, [value, *nested]) if nested else value


def _concatenated_string(cx: PythonLowering, node: Syntax) -> f.Node:
    strings = cx.each(node)
    return _joined(node, [piece for one in strings for piece in (one.parts if isinstance(one, f.Text) else [one])])


def _list(cx: PythonLowering, node: Syntax) -> f.Node:
    return f.Items(node.start_byte, node.end_byte, elements(cx, node.named_children))


def tuple_of(cx: PythonLowering, node: Syntax) -> f.Node:
    return f.Items(node.start_byte, node.end_byte, elements(cx, node.named_children), True)


def _tuple_pattern(cx: PythonLowering, node: Syntax) -> f.Node:
    # `(name) = value` unpacks nothing.
    return unwrapped(cx, node) if node.child_count == 3 else tuple_of(cx, node)


def _dictionary(cx: PythonLowering, node: Syntax) -> f.Node:
    fields: list[tuple[f.Node | None, f.Node]] = [
        (cx.field(child, "key"), cx.field(child, "value")) if child.type == "pair" else (None, cx.lower(child))
        for child in cx.parts(node)
    ]
    return f.Record(node.start_byte, node.end_byte, fields)


def _list_comprehension(cx: PythonLowering, node: Syntax) -> f.Node:
    start, end = node.start_byte, node.end_byte
    found = cx.field(node, "body")
    for clause in reversed(cx.parts(node)):
        if clause.type == "if_clause":
            found = f.If(start, end, unwrapped(cx, clause), [found], [])
        elif clause.type == "for_in_clause":
            loop = f.Loop(start, end, cx.field(clause, "left"), cx.field(clause, "right"), [found], True)
            loop.is_lazy = node.type == "generator_expression"
            found = f.Op(start, end, "spread", [loop])
    # Only the inner loops are flattened into the list around them.
    return found.operands[0] if isinstance(found, f.Op) and found.operator == "spread" else found


def _comparison_operator(cx: PythonLowering, node: Syntax) -> f.Node:
    found: f.Node | None = None
    operands = cx.each(node)
    operators = node.children_by_field_name("operators")
    if len(operands) != len(operators) + 1:
        return other(node, operands)
    lefts, rights = operands[:-1], operands[1:]
    for position, middle in enumerate(operands[1:-1]):
        if any(type(part) is f.Call for part in f.walk(middle)):  # It is evaluated only once.
            lefts[position + 1] = f.Name(middle.start, middle.end, f"<middle {position}>")
            rights[position] = f.Assign(middle.start, middle.end, lefts[position + 1], middle)
    for left, operator, right in zip(lefts, operators, rights, strict=True):
        link = f.Op(left.start, right.end, _COMPARISONS.get(operator.type) or intern(operator.type), [left, right])
        found = link if found is None else f.Op(found.start, link.end, "and", [found, link])
    return found or operands[0]


def _not_operator(cx: PythonLowering, node: Syntax) -> f.Node:
    return f.Op(node.start_byte, node.end_byte, "not", [cx.field(node, "argument")])


def _unary_operator(cx: PythonLowering, node: Syntax) -> f.Node:
    operator = "neg" if cx.source.startswith(b"-", node.start_byte) else "other"
    return f.Op(node.start_byte, node.end_byte, operator, [cx.field(node, "argument")])


def _conditional_expression(cx: PythonLowering, node: Syntax) -> f.Node:
    inner = cx.each(node)
    if len(inner) != 3:
        return other(node, inner)
    return f.If(node.start_byte, node.end_byte, inner[1], [inner[0]], [inner[2]])


def _dotted_name(cx: PythonLowering, node: Syntax) -> f.Node:
    names = [cx.name(child) for child in cx.parts(node)] or [cx.name(node)]
    return dotted(names[0], names[1:], names[0].start)


def _as_pattern(cx: PythonLowering, node: Syntax) -> f.Node:
    return f.Assign(node.start_byte, node.end_byte, cx.field(node, "alias"), cx.lower(cx.parts(node)[0]))


def _lambda(cx: PythonLowering, node: Syntax) -> f.Node:
    body = cx.field(node, "body")
    params = parameters(cx, node.child_by_field_name("parameters"))
    return f.Function(node.start_byte, node.end_byte, None, params, [f.Return(body.start, body.end, body)])


def alternatives(types: f.Node) -> list[f.Node]:
    """The members of `(A, B)` or `A | B`."""
    match types:
        case f.Items(items=members) | f.Op(operator="|", operands=members):
            return [one for member in members for one in alternatives(member)]
    return [types]


def _joined(node: Syntax, pieces: list[f.Node]) -> f.Node:
    texts = [piece.value for piece in pieces if isinstance(piece, f.Const) and isinstance(piece.value, str)]
    if len(texts) == len(pieces):
        return f.Const(node.start_byte, node.end_byte, "".join(texts))
    return f.Text(node.start_byte, node.end_byte, pieces)


VALUES: dict[str, Handler] = {
    "identifier": PythonLowering.name,
    "dotted_name": _dotted_name,
    "attribute": _attribute,
    "member_type": _member_type,
    "call": _call,
    "subscript": _subscript,
    "generic_type": _generic_type,
    "parenthesized_expression parenthesized_list_splat as_pattern_target type decorator if_clause": unwrapped,
    "list_splat list_splat_pattern dictionary_splat dictionary_splat_pattern splat_type": unwrapped,
    "true": constant(True),
    "false": constant(False),
    "none": constant(None),
    "ellipsis": constant("..."),
    "integer float": literal(literals.number),
    "string": _string,
    "concatenated_string": _concatenated_string,
    "interpolation format_expression": _interpolation,
    "list set list_pattern": _list,
    "tuple expression_list pattern_list pair": tuple_of,
    "tuple_pattern": _tuple_pattern,
    "dictionary": _dictionary,
    "list_comprehension set_comprehension dictionary_comprehension generator_expression": _list_comprehension,
    "binary_operator boolean_operator": operator_of({}, "left", "right"),
    "comparison_operator": _comparison_operator,
    "not_operator": _not_operator,
    "unary_operator": _unary_operator,
    "union_type": operation("|"),
    "await": operation("await"),
    "yield": operation("yield"),
    "conditional_expression": _conditional_expression,
    "named_expression": built(f.Assign, "name", "value"),
    "as_pattern": _as_pattern,
    "lambda": _lambda,
}
