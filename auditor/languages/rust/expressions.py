"""Expressions, control flow and `let`."""

from __future__ import annotations

from tree_sitter import Node as Syntax

from auditor.languages.lowering import Handler, constant, group, joined, member, operation, other, spliced, updated
from auditor.languages.rust import patterns
from auditor.languages.rust.lowering import RustLowering
from auditor.languages.rust.paths import mention_types, path, type_of
from auditor.model import facts as f

_OPERATORS = {"&&": "and", "||": "or"}
# Arms nest by `otherwise`, so a generated `match` with thousands is cut into several chains.
_LONGEST_CHAIN = 100


def _inner(cx: RustLowering, node: Syntax) -> f.Node:
    """An operand whose wrapping means nothing to the linker."""
    inner = [cx.lower(child) for child in cx.parts(node) if child.type != "mutable_specifier"]
    return group(node, inner)


def _unary(cx: RustLowering, node: Syntax) -> f.Node:
    sign = node.children[0].type
    if sign == "*":
        return _inner(cx, node)
    return f.Op(*node.byte_range, "not" if sign == "!" else "neg", cx.each(node))


def _binary(cx: RustLowering, node: Syntax) -> f.Node:
    sign = cx.sign(node)
    operands = [cx.field(node, "left"), cx.field(node, "right"), *_skipped(cx, node)]
    return f.Op(*node.byte_range, _OPERATORS.get(sign, sign), operands)


def _compound_assignment(cx: RustLowering, node: Syntax) -> f.Node:
    return updated(node, cx.field(node, "left"), cx.sign(node)[:-1], cx.field(node, "right"))


def _skipped(cx: RustLowering, node: Syntax) -> list[f.Node]:
    """What the parser set aside between the fields of a broken node."""
    return [cx.lower(child) for child in node.children if child.is_error] if node.has_error else []


def _assignment(cx: RustLowering, node: Syntax) -> f.Node:
    return f.Assign(*node.byte_range, cx.field(node, "left"), cx.field(node, "right"), declares=False)


def argument(cx: RustLowering, value: f.Node) -> f.Node:
    if isinstance(value, f.Name) and value.start in cx.spreads:
        return f.Op(value.start, value.end, "spread", [value])
    return value


def _arguments(cx: RustLowering, node: Syntax | None) -> list[f.Node]:
    values = cx.each(node)
    return [argument(cx, value) for value in values] if cx.spreads else values


def _call(cx: RustLowering, node: Syntax) -> f.Node:
    callee = cx.field(node, "function")
    args = _arguments(cx, node.child_by_field_name("arguments")) + _skipped(cx, node)
    if type(callee) is f.Attr and callee.name == "contains" and len(args) == 1 and _is_range(callee.target):
        return f.Op(*node.byte_range, "in", [args[0], callee.target])
    return f.Call(*node.byte_range, callee, args)


def _range(cx: RustLowering, node: Syntax) -> f.Node:
    bounds = cx.each(node)
    if len(bounds) != 2:
        return other(node, bounds)
    return f.Op(*node.byte_range, "..=" if any(child.type == "..=" for child in node.children) else "..", bounds)


def _is_range(node: f.Node) -> bool:
    return type(node) is f.Op and node.operator in ("..", "..=")


def _turbofish(cx: RustLowering, node: Syntax) -> f.Node:
    mention_types(cx, node.child_by_field_name("type_arguments"))
    return cx.field(node, "function")


def _index(cx: RustLowering, node: Syntax) -> f.Node:
    inner = cx.each(node)
    return f.Index(*node.byte_range, inner[0], inner[1]) if len(inner) == 2 else other(node, inner)


def _array(cx: RustLowering, node: Syntax) -> f.Node:
    if node.child_by_field_name("length") is not None:
        return other(node, cx.each(node))
    return f.Items(*node.byte_range, _arguments(cx, node), is_tuple=node.type == "tuple_expression")


def _struct(cx: RustLowering, node: Syntax) -> f.Node:
    name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    fields: list[tuple[f.Node | None, f.Node]] = []
    for child in cx.parts(body):
        if (key := child.child_by_field_name("field")) is not None:
            fields.append((f.Const(*key.byte_range, cx.name(key).id), cx.field(child, "value")))
            continue
        value = _inner(cx, child)
        shorthand = child.type == "shorthand_field_initializer" and isinstance(value, f.Name)
        fields.append((f.Const(value.start, value.end, cx.name(cx.parts(child)[-1]).id) if shorthand else None, value))
    return f.Record(*node.byte_range, fields, None if name is None else path(cx, name))


def _cast(cx: RustLowering, node: Syntax) -> f.Node:
    value, hint = cx.field(node, "value"), type_of(cx, node)
    return value if hint is None else f.Cast(*node.byte_range, value, hint)


def _return(cx: RustLowering, node: Syntax) -> f.Node:
    return f.Return(*node.byte_range, _inner(cx, node) if cx.parts(node) else None)


def _jump(cx: RustLowering, node: Syntax) -> f.Node:
    return other(node, [cx.lower(child) for child in cx.parts(node) if child.type != "label"])


def _matching(cx: RustLowering, node: Syntax) -> tuple[list[f.Node], f.Node]:
    """The bindings and the test of `let pattern = value` where it may fail."""
    value, pattern = cx.field(node, "value"), node.child_by_field_name("pattern")
    if pattern is None:
        return [], value
    before, holder = patterns.held(value)
    test = patterns.test(cx, pattern, holder) or f.Const(*pattern.byte_range, True)
    return before + patterns.bindings(cx, pattern, holder), test


def _condition(cx: RustLowering, node: Syntax) -> tuple[list[f.Node], f.Node]:
    if node.type == "let_condition":
        return _matching(cx, node)
    if node.type != "let_chain":
        return [], cx.lower(node)
    links = [_condition(cx, child) for child in cx.parts(node)]
    return [step for before, _ in links for step in before], f.Op(*node.byte_range, "and", [test for _, test in links])


def _condition_value(cx: RustLowering, node: Syntax) -> f.Node:
    before, test = _condition(cx, node)
    return f.Block(*node.byte_range, [*before, test])


def _if(cx: RustLowering, node: Syntax) -> f.Node:
    start, end = node.byte_range
    condition = node.child_by_field_name("condition")
    before, test = _condition(cx, condition) if condition is not None else ([], f.Op(start, end, "other", []))
    branches = f.If(start, end, test, cx.block(node, "consequence"), cx.block(node, "alternative"))
    return joined(start, end, [*before, branches])


def _match(cx: RustLowering, node: Syntax) -> f.Node:
    result, holder = patterns.held(cx.field(node, "value"))
    body = node.child_by_field_name("body")
    chain = result
    for index, arm in enumerate(cx.parts(body)):
        pattern = arm.child_by_field_name("pattern")
        if pattern is None:
            chain.append(cx.lower(arm))
            continue
        if index % _LONGEST_CHAIN == 0:
            chain = result
        bound, test = patterns.guarded(cx, pattern, holder)
        chain.extend(bound)
        if test is None:
            chain.extend(cx.block(arm, "value"))
        else:
            branch = f.If(*arm.byte_range, test, cx.block(arm, "value"), [])
            chain.append(branch)
            chain = branch.otherwise
    return f.Block(*node.byte_range, result)


def _loop(cx: RustLowering, node: Syntax) -> f.Node:
    pattern = node.child_by_field_name("pattern")
    source = cx.optional(node, "condition" if pattern is None else "value")
    target = patterns.declared(cx, pattern) if pattern else None
    return f.Loop(*node.byte_range, target, source, cx.block(node, "body"))


def _let(cx: RustLowering, node: Syntax) -> f.Node:
    start, end = node.byte_range
    pattern = node.child_by_field_name("pattern")
    if pattern is None:
        return f.Op(start, end, "other", cx.each(node))
    if node.child_by_field_name("alternative") is not None:
        mention_types(cx, node.child_by_field_name("type"))
        before, test = _matching(cx, node)
        failure = f.If(start, end, f.Op(test.start, test.end, "not", [test]), cx.block(node, "alternative"), [])
        return f.Block(start, end, [*before, failure])
    binding = f.Assign(start, end, patterns.declared(cx, pattern), cx.optional(node, "value"), type=type_of(cx, node))
    if pattern.type == "_" and isinstance(binding.value, f.Call) and _catches(cx, binding.value):
        return f.Try(start, end, [binding.value], [f.Handler(end, end, [], None, [])], [])
    if pattern.type == "_" and (value := node.child_by_field_name("value")) and value.type == "async_block":
        return _never_polled(binding)
    return joined(start, end, [*_skipped(cx, node), binding])


def _never_polled(node: f.Node) -> f.Node:
    """An `async` block that is thrown away runs none of its code."""
    return f.If(node.start, node.end, f.Const(*f.NOWHERE, False), [node], [])


def _catches(cx: RustLowering, call: f.Call) -> bool:
    return cx.source.endswith(b"catch_unwind", 0, call.callee.end)


def _statement(cx: RustLowering, node: Syntax) -> f.Node:
    steps = group(node, [step for child in cx.each(node) for step in spliced(child)])
    is_dropped = node.children[0].type == "async_block" and b";" in cx.source[node.end_byte - 1 : node.end_byte + 1]
    return _never_polled(steps) if is_dropped else steps


VALUES: dict[str, Handler] = {
    "identifier self metavariable primitive_type": RustLowering.name,
    "parenthesized_expression reference_expression else_clause": _inner,
    "unsafe_block async_block const_block try_block gen_block": _inner,
    "for_expression while_expression loop_expression": _loop,
    "range_expression": _range,
    "binary_expression": _binary,
    "compound_assignment_expr": _compound_assignment,
    "array_expression tuple_expression": _array,
    "break_expression continue_expression": _jump,
    "let_condition let_chain": _condition_value,
    "scoped_identifier": path,
    "expression_statement": _statement,
    "unit_expression": constant(None),
    "await_expression": operation("await"),
    "try_expression": operation("try"),
    "yield_expression": operation("yield"),
    "unary_expression": _unary,
    "assignment_expression": _assignment,
    "call_expression": _call,
    "field_expression": member("value", "field"),
    "generic_function": _turbofish,
    "index_expression": _index,
    "struct_expression": _struct,
    "type_cast_expression": _cast,
    "return_expression": _return,
    "if_expression": _if,
    "match_expression": _match,
    "let_declaration": _let,
}
