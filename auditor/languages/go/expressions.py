"""Lowers expressions."""

from __future__ import annotations

import re

from tree_sitter import Node as Syntax

from auditor.languages.go.annotations import (
    annotation,
    as_types,
    core_type,
    is_builtin,
    mentioned,
    named_type,
    struct_fields,
    type_use,
    uses,
)
from auditor.languages.go.literals import number_value, string_value
from auditor.languages.go.lowering import GoLowering, named_in, written_name
from auditor.languages.lowering import Handler, built, constant, group, literal, member, operation, other
from auditor.model import facts as f

_OPERATORS = {"&&": "and", "||": "or"}
_PREFIXES = {"!": "not", "-": "neg", "^": "other"}
_FLOATING = re.compile(rb"[Ff]loat|NaN|\bnan\b|math\.")
_SEQUENCES = frozenset({"slice_type", "array_type", "implicit_length_array_type"})


def channel_slot(node: Syntax, channel: f.Node) -> f.Index:
    """A channel is modelled as a container, written and read at unknown places, so no two receives are the same."""
    return f.Index(node.start_byte, node.end_byte, channel, other(node, []))


def is_member(node: f.Node, package: str, name: str) -> bool:
    return type(node) is f.Attr and node.name == name and type(node.target) is f.Name and node.target.id == package


def _head(node: f.Node) -> str | None:
    """The first name of `a.b.c`; None for any other shape."""
    while isinstance(node, f.Attr):
        node = node.target
    return node.id if isinstance(node, f.Name) else None


def _iota(cx: GoLowering, node: Syntax) -> f.Node:
    return f.Const(node.start_byte, node.end_byte, cx.iota)


def inner_value(cx: GoLowering, node: Syntax) -> f.Node:
    return group(node, cx.each(node))


def _unary(cx: GoLowering, node: Syntax) -> f.Node:
    operator = cx.sign(node)
    operand = cx.field(node, "operand")
    if operator == "<-":
        return channel_slot(node, operand)
    if operator == "!" and type(operand) is f.Op and operand.operator == "==":
        return _differ(cx, node, operand.operands)
    if operator in _PREFIXES:
        return f.Op(node.start_byte, node.end_byte, _PREFIXES[operator], [operand])
    return operand


def _binary(cx: GoLowering, node: Syntax) -> f.Node:
    operator = cx.sign(node)
    operands = [cx.field(node, "left"), cx.field(node, "right")]
    if operator == "!=":
        return _differ(cx, node, operands)
    return f.Op(node.start_byte, node.end_byte, _OPERATORS.get(operator, operator), operands)


def _differ(cx: GoLowering, node: Syntax, operands: list[f.Node]) -> f.Node:
    """`x != x` is false, unless it asks for NaN; only the words of its function can tell."""
    start, end = node.start_byte, node.end_byte
    test, (left, right) = f.Op(start, end, "!=", operands), operands
    if type(left) is f.Name and type(right) is f.Name and left.id == right.id:
        around = node
        while around.parent and around.parent.parent:
            around = around.parent
        if not _FLOATING.search(cx.source, around.start_byte, around.end_byte):
            return f.Op(start, end, "and", [test, f.Const(start, end, False)])
    return test


def _type_assertion(cx: GoLowering, node: Syntax) -> f.Node:
    value, hint = cx.field(node, "operand"), annotation(cx, node)
    cast = f.Cast(node.start_byte, node.end_byte, value, hint) if hint else value
    holder = node.parent.parent if node.parent and node.parent.type == "expression_list" else None
    targets = (cx.parts(holder.child_by_field_name("left")) or named_in(holder, "name")) if holder else []
    # Assigned without an `ok`, it panics on another type.
    return f.Op(node.start_byte, node.end_byte, "try", [cast]) if len(targets) == 1 else cast


def _type_instantiation(cx: GoLowering, node: Syntax) -> f.Node:
    generic, *arguments = cx.parts(node)
    return _instance(cx, node, named_type(cx, generic) or cx.lower(generic), arguments)


def _instance(cx: GoLowering, node: Syntax, generic: f.Node, arguments: list[Syntax]) -> f.Node:
    """The generic itself, last in a block with its type arguments, unless this is an index after all."""
    key = named_type(cx, arguments[0]) if len(arguments) == 1 else None
    if key and _is_index(cx, generic, key):
        return f.Index(node.start_byte, node.end_byte, generic, key)
    return group(node, [*uses(cx, *arguments), generic])


def _is_index(cx: GoLowering, target: f.Node, key: f.Node) -> bool:
    heads = (_head(target), _head(key))
    return None in heads or not cx.variables.isdisjoint(heads)


def _type_conversion(cx: GoLowering, node: Syntax) -> f.Node:
    """The grammar also reads `f[T](x)` and `table[key](x)` as conversions."""
    start, end = node.start_byte, node.end_byte
    value, written = cx.field(node, "operand"), node.child_by_field_name("type")
    if written and written.type == "generic_type" and (generic := named_type(cx, written)):
        arguments = [
            inner for outer in cx.parts(written.child_by_field_name("type_arguments")) for inner in cx.parts(outer)
        ]
        callee = _instance(cx, written, generic, arguments)
        if isinstance(callee, f.Index):
            return f.Call(start, end, callee, [value])
        return group(node, [*uses(cx, *arguments), f.Call(start, end, generic, [value])])
    return f.Cast(start, end, value, type_use(cx, written)) if written and mentioned(cx, written) else value


def _call(cx: GoLowering, node: Syntax) -> f.Node:
    start, end = node.start_byte, node.end_byte
    callee = cx.field(node, "function")
    written = cx.parts(node.child_by_field_name("arguments"))
    if type(callee) is f.Name and written and (built := _builtin(cx, node, callee, written)):
        return built
    args = [cx.lower(argument) for argument in written]
    if len(args) == 2 and is_member(callee, "reflect", "DeepEqual"):
        return f.Op(start, end, "==", args)
    if len(args) == 1 and cx.source.startswith(b"(*", start) and _may_be_type(cx, node, callee):
        return f.Cast(start, end, args[0], f.TypeUse(callee.start, callee.end, callee, []))
    if type(callee) is f.Index and not _is_index(cx, callee.target, callee.key):
        return group(node, [*as_types([callee.key]), f.Call(start, end, callee.target, args)])
    lent = tuple([position for position, each in enumerate(written) if cx.source.startswith(b"&", each.start_byte)])
    call = f.Call(start, end, callee, args, lent=lent)
    type_arguments = node.child_by_field_name("type_arguments")
    if type_arguments is None:
        return call
    instance = _instance(cx, node, callee, [inner for outer in cx.parts(type_arguments) for inner in cx.parts(outer)])
    if isinstance(instance, f.Index):
        return f.Call(start, end, instance, args)
    return group(node, [*uses(cx, type_arguments), call])


def _may_be_type(cx: GoLowering, call: Syntax, callee: f.Node) -> bool:
    """Whether `(*x)(y)` converts to a pointer type, and does not call through a pointer."""
    head = _head(callee)
    return callee.start > call.start_byte and head is not None and head not in cx.variables


def _builtin(cx: GoLowering, node: Syntax, callee: f.Name, written: list[Syntax]) -> f.Node | None:
    first = written[0]
    if callee.id in cx.variables:
        return None
    if is_builtin(callee) and len(written) == 1:
        value = cx.lower(first)
        # A number may lose bits, so what is converted is not written the same as the original.
        is_lossy = callee.id[-1].isdigit() and isinstance(value, (f.Name, f.Attr, f.Index))
        return f.Block(node.start_byte, node.end_byte, [value]) if is_lossy else value
    if callee.id == "new":
        value = cx.lower(first)
        if not isinstance(value, f.TypeUse):
            return value
        if value.main and _head(value.main) in cx.variables and cx.source[first.start_byte] != ord("*"):
            return value.main
        return group(node, [*as_types(value.others), f.Record(node.start_byte, node.end_byte, [], value.main)])
    if callee.id == "make" and first.type in ("map_type", "channel_type"):
        sizes = cx.statements(written[1:])
        return group(node, [*uses(cx, first), *sizes, f.Record(node.start_byte, node.end_byte, [])])
    return None


def _composite_literal(cx: GoLowering, node: Syntax) -> f.Node:
    written, body = node.child_by_field_name("type"), node.child_by_field_name("body")
    if written is None or body is None:
        return other(node, cx.each(node))
    value = _composite(cx, body, written)
    value.start = node.start_byte
    return group(node, [*as_types(type_use(cx, written).others), value])


def _composite(cx: GoLowering, body: Syntax, written: Syntax | None) -> f.Node:
    start, end = body.start_byte, body.end_byte
    core = core_type(cx, written)
    rows = [
        (row.child_by_field_name("key"), row.child_by_field_name("value") or row)
        if row.type == "keyed_element"
        else (None, row)
        for row in cx.parts(body)
    ]
    if core and core.type in _SEQUENCES:
        element = core.child_by_field_name("element")
        items = [_element(cx, value, element) for _, value in rows]
        indexes = cx.statements([key for key, _ in rows if key])
        return group(body, [*indexes, f.Items(start, end, items)])
    fields: list[tuple[f.Node | None, f.Node]] = []
    if core and core.type == "map_type":
        keys, values = core.child_by_field_name("key"), core.child_by_field_name("value")
        fields += [(_element(cx, key, keys) if key else None, _element(cx, value, values)) for key, value in rows]
        return f.Record(start, end, fields)
    names = [name.id for name, _ in struct_fields(cx, core)] if core and core.type == "struct_type" else []
    for position, (key, value) in enumerate(rows):
        label = cx.lower(key) if key else None
        if label is None:
            label = f.Const(value.start_byte, value.start_byte, names[position] if position < len(names) else position)
        elif type(label) is f.Name:
            label = f.Const(label.start, label.end, written_name(label))
        fields.append((label, cx.lower(value)))
    return f.Record(start, end, fields, named_type(cx, core))


def _element(cx: GoLowering, element: Syntax, written: Syntax | None) -> f.Node:
    """Lower a row, which takes the given type if it leaves out its own."""
    inner = element.named_child(0) if element.named_child_count else None
    return _composite(cx, inner, written) if inner and inner.type == "literal_value" else cx.lower(element)


VALUES: dict[str, Handler] = {
    "identifier": GoLowering.variable,
    "true": constant(True),
    "false": constant(False),
    "nil": constant(None),
    "iota": _iota,
    "int_literal float_literal": literal(number_value),
    "interpreted_string_literal raw_string_literal rune_literal": literal(string_value),
    "parenthesized_expression literal_element": inner_value,
    "selector_expression": member("operand", "field"),
    "index_expression": built(f.Index, "operand", "index"),
    "variadic_argument": operation("spread"),
    "unary_expression": _unary,
    "binary_expression": _binary,
    "type_assertion_expression": _type_assertion,
    "type_instantiation_expression": _type_instantiation,
    "type_conversion_expression": _type_conversion,
    "call_expression": _call,
    "composite_literal": _composite_literal,
    "literal_value": lambda cx, node: _composite(cx, node, None),
    "type_identifier qualified_type generic_type pointer_type parenthesized_type negated_type": type_use,
    "array_type implicit_length_array_type slice_type map_type channel_type": type_use,
    "struct_type interface_type function_type": type_use,
}
