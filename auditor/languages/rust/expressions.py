"""Expressions, control flow and `let`."""

from __future__ import annotations

from tree_sitter import Node as Syntax

from auditor.languages.rust import patterns
from auditor.languages.rust.grammar import parts
from auditor.languages.rust.lowering import Handler, Lowering, joined, spliced
from auditor.languages.rust.paths import mention_types, path, type_of
from auditor.model.facts import (
    Assign,
    Attr,
    Block,
    Call,
    Cast,
    Const,
    If,
    Index,
    Items,
    Loop,
    Name,
    Node,
    Op,
    Record,
    Return,
    Try,
)
from auditor.model.facts import Handler as Catch

_OPERATORS = {"&&": "and", "||": "or"}
# Arms nest by `otherwise`, so a generated `match` with thousands is cut into several chains.
_LONGEST_CHAIN = 100


def _inner(cx: Lowering, node: Syntax) -> Node:
    """An operand whose wrapping means nothing to the linker."""
    inner = [cx.lower(child) for child in parts(node) if child.type != "mutable_specifier"]
    return joined(*cx.span(node), inner)


def _operator(operator: str) -> Handler:
    return lambda cx, node: Op(*cx.span(node), operator, cx.each(node))


def _unary(cx: Lowering, node: Syntax) -> Node:
    sign = node.children[0].type
    if sign == "*":
        return _inner(cx, node)
    return Op(*cx.span(node), "not" if sign == "!" else "neg", cx.each(node))


def _binary(cx: Lowering, node: Syntax) -> Node:
    token = node.child_by_field_name("operator")
    sign = "other" if token is None else token.type
    start, end = cx.span(node)
    left, right = cx.child(node, "left"), cx.child(node, "right")
    if node.type == "compound_assignment_expr":
        return Assign(start, end, left, Op(start, end, sign[:-1], [left, right]), declares=False)
    return Op(start, end, _OPERATORS.get(sign, sign), [left, right, *_skipped(cx, node)])


def _skipped(cx: Lowering, node: Syntax) -> list[Node]:
    """What the parser set aside between the fields of a broken node."""
    return [cx.lower(child) for child in node.children if child.is_error] if node.has_error else []


def _assignment(cx: Lowering, node: Syntax) -> Node:
    return Assign(*cx.span(node), cx.child(node, "left"), cx.child(node, "right"), declares=False)


def argument(cx: Lowering, value: Node) -> Node:
    if isinstance(value, Name) and value.start in cx.file.spreads:
        return Op(value.start, value.end, "spread", [value])
    return value


def _arguments(cx: Lowering, node: Syntax | None) -> list[Node]:
    values = [] if node is None else cx.each(node)
    return [argument(cx, value) for value in values] if cx.file.spreads else values


def _call(cx: Lowering, node: Syntax) -> Node:
    callee = cx.child(node, "function")
    return Call(*cx.span(node), callee, _arguments(cx, node.child_by_field_name("arguments")) + _skipped(cx, node))


def _field(cx: Lowering, node: Syntax) -> Node:
    name = node.child_by_field_name("field")
    return Attr(*cx.span(node), cx.child(node, "value"), "" if name is None else cx.name(name).id)


def _turbofish(cx: Lowering, node: Syntax) -> Node:
    mention_types(cx, node.child_by_field_name("type_arguments"))
    return cx.child(node, "function")


def _index(cx: Lowering, node: Syntax) -> Node:
    inner = cx.each(node)
    return Index(*cx.span(node), inner[0], inner[1]) if len(inner) == 2 else Op(*cx.span(node), "other", inner)


def _array(cx: Lowering, node: Syntax) -> Node:
    if node.child_by_field_name("length") is not None:
        return Op(*cx.span(node), "other", cx.each(node))
    return Items(*cx.span(node), _arguments(cx, node), is_tuple=node.type == "tuple_expression")


def _struct(cx: Lowering, node: Syntax) -> Node:
    name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    fields: list[tuple[Node | None, Node]] = []
    for child in parts(body) if body is not None else []:
        if (key := child.child_by_field_name("field")) is not None:
            fields.append((Const(*cx.span(key), cx.name(key).id), cx.child(child, "value")))
            continue
        value = _inner(cx, child)
        shorthand = child.type == "shorthand_field_initializer" and isinstance(value, Name)
        fields.append((Const(value.start, value.end, cx.name(parts(child)[-1]).id) if shorthand else None, value))
    return Record(*cx.span(node), fields, None if name is None else path(cx, name))


def _cast(cx: Lowering, node: Syntax) -> Node:
    value, hint = cx.child(node, "value"), type_of(cx, node)
    return value if hint is None else Cast(*cx.span(node), value, hint)


def _return(cx: Lowering, node: Syntax) -> Node:
    return Return(*cx.span(node), _inner(cx, node) if parts(node) else None)


def _jump(cx: Lowering, node: Syntax) -> Node:
    return Op(*cx.span(node), "other", [cx.lower(child) for child in parts(node) if child.type != "label"])


def _matching(cx: Lowering, node: Syntax) -> tuple[list[Node], Node]:
    """The bindings and the test of `let pattern = value` where it may fail."""
    value, pattern = cx.child(node, "value"), node.child_by_field_name("pattern")
    if pattern is None:
        return [], value
    before, holder = patterns.held(value)
    test = patterns.test(cx, pattern, holder) or Const(*cx.span(pattern), True)
    return before + patterns.bindings(cx, pattern, holder), test


def _condition(cx: Lowering, node: Syntax) -> tuple[list[Node], Node]:
    if node.type == "let_condition":
        return _matching(cx, node)
    if node.type != "let_chain":
        return [], cx.lower(node)
    links = [_condition(cx, child) for child in parts(node)]
    return [step for before, _ in links for step in before], Op(*cx.span(node), "and", [test for _, test in links])


def _condition_value(cx: Lowering, node: Syntax) -> Node:
    before, test = _condition(cx, node)
    return Block(*cx.span(node), [*before, test])


def _if(cx: Lowering, node: Syntax) -> Node:
    start, end = cx.span(node)
    condition = node.child_by_field_name("condition")
    before, test = _condition(cx, condition) if condition is not None else ([], Op(start, end, "other", []))
    branches = If(start, end, test, cx.block(node, "consequence"), cx.block(node, "alternative"))
    return joined(start, end, [*before, branches])


def _match(cx: Lowering, node: Syntax) -> Node:
    result, holder = patterns.held(cx.child(node, "value"))
    body = node.child_by_field_name("body")
    chain = result
    for index, arm in enumerate(parts(body) if body is not None else []):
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
            branch = If(*cx.span(arm), test, cx.block(arm, "value"), [])
            chain.append(branch)
            chain = branch.otherwise
    return Block(*cx.span(node), result)


def _loop(cx: Lowering, node: Syntax) -> Node:
    pattern = node.child_by_field_name("pattern")
    source = cx.optional(node, "condition" if pattern is None else "value")
    return Loop(*cx.span(node), pattern and patterns.declared(cx, pattern), source, cx.block(node, "body"))


def _let(cx: Lowering, node: Syntax) -> Node:
    start, end = cx.span(node)
    pattern = node.child_by_field_name("pattern")
    if pattern is None:
        return Op(start, end, "other", cx.each(node))
    if node.child_by_field_name("alternative") is not None:
        mention_types(cx, node.child_by_field_name("type"))
        before, test = _matching(cx, node)
        failure = If(start, end, Op(test.start, test.end, "not", [test]), cx.block(node, "alternative"), [])
        return Block(start, end, [*before, failure])
    binding = Assign(start, end, patterns.declared(cx, pattern), cx.optional(node, "value"), type=type_of(cx, node))
    if pattern.type == "_" and isinstance(binding.value, Call) and _catches(cx, binding.value):
        return Try(start, end, [binding.value], [Catch(end, end, [], None, [])], [])
    return joined(start, end, [*_skipped(cx, node), binding])


def _catches(cx: Lowering, call: Call) -> bool:
    return cx.file.source.endswith(b"catch_unwind", 0, call.callee.end)


def _statement(cx: Lowering, node: Syntax) -> Node:
    return joined(*cx.span(node), [step for child in cx.each(node) for step in spliced(child)])


EXPRESSIONS: dict[str, Handler] = {
    **dict.fromkeys(("identifier", "self", "metavariable", "primitive_type"), Lowering.name),
    **dict.fromkeys(("parenthesized_expression", "reference_expression", "else_clause"), _inner),
    **dict.fromkeys(("unsafe_block", "async_block", "const_block", "try_block", "gen_block"), _inner),
    **dict.fromkeys(("for_expression", "while_expression", "loop_expression"), _loop),
    **dict.fromkeys(("binary_expression", "compound_assignment_expr"), _binary),
    **dict.fromkeys(("array_expression", "tuple_expression"), _array),
    **dict.fromkeys(("break_expression", "continue_expression"), _jump),
    **dict.fromkeys(("let_condition", "let_chain"), _condition_value),
    "scoped_identifier": path,
    "expression_statement": _statement,
    "unit_expression": lambda cx, node: Const(*cx.span(node), None),
    "await_expression": _operator("await"),
    "try_expression": _operator("try"),
    "yield_expression": _operator("yield"),
    "unary_expression": _unary,
    "assignment_expression": _assignment,
    "call_expression": _call,
    "field_expression": _field,
    "generic_function": _turbofish,
    "index_expression": _index,
    "struct_expression": _struct,
    "type_cast_expression": _cast,
    "return_expression": _return,
    "if_expression": _if,
    "match_expression": _match,
    "let_declaration": _let,
}
