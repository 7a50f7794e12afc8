"""Functions and closures."""

from __future__ import annotations

from tree_sitter import Node as Syntax

from auditor.languages.rust import patterns
from auditor.languages.rust.attributes import Attributes
from auditor.languages.rust.grammar import COMMENTS, parts
from auditor.languages.rust.lowering import Lowering
from auditor.languages.rust.paths import mention_types, type_of
from auditor.model.facts import Assign, Class, Function, Loop, Node, Param, Return, TypeUse


def returning(body: list[Node]) -> list[Node]:
    """Make the last node of a body its result, unless it is of a kind that has no value."""
    last = body[-1] if body else None
    is_declaration = isinstance(last, (Assign, Class, TypeUse)) or (isinstance(last, Function) and last.name)
    if last is None or is_declaration or isinstance(last, (Return, Loop)):
        return body
    return [*body[:-1], Return(last.start, last.end, last)]


def mention_bounds(cx: Lowering, node: Syntax) -> None:
    for child in node.named_children:
        if child.type in ("type_parameters", "where_clause", "trait_bounds"):
            mention_types(cx, child)


def _parameters(cx: Lowering, node: Syntax) -> tuple[list[Param], bool]:
    """The parameters, and whether `self` comes before them."""
    params: list[Param] = []
    takes_self = False
    pending = Attributes()
    listed = node.child_by_field_name("parameters")
    for child in listed.children if listed is not None else []:
        kind = child.type
        if kind == "attribute_item":
            pending.add(cx, child)
        elif kind == "_" or (child.is_named and kind not in COMMENTS):
            typed = kind == "parameter"
            pattern = (child.child_by_field_name("pattern") if typed else None) or child
            if kind == "self_parameter" or pattern.type == "self":
                takes_self = True
                continue
            start, end = cx.span(child)
            hint, default = type_of(cx, child) if typed else None, cx.file.defaults.get(end)
            params.append(
                Param(start, end, patterns.declared(cx, pattern), hint, default, "", tuple(pending.decorators))
            )
            pending = Attributes()
    return params, takes_self


def _body(cx: Lowering, node: Syntax) -> list[Node]:
    block = node.child_by_field_name("body")
    if block is None:
        return []
    outer, cx.file.in_function = cx.file.in_function, True
    body = cx.block(node, "body")
    cx.file.in_function = outer
    tail = parts(block)[-1:] if block.type == "block" else [block]
    return returning(body) if tail and not cx.file.source.endswith(b";", 0, cx.span(tail[0])[1]) else body


def closure(cx: Lowering, node: Syntax) -> Node:
    params, _ = _parameters(cx, node)
    is_async = any(child.type == "async" for child in node.children)
    return Function(
        *cx.span(node), None, params, _body(cx, node), (), type_of(cx, node, "return_type"), is_async=is_async
    )


def function(cx: Lowering, node: Syntax, attributes: Attributes) -> Function:
    start, end = cx.span(node)
    written = node.child_by_field_name("name")
    name = None if written is None else cx.name(written)
    mention_bounds(cx, node)
    params, takes_self = _parameters(cx, node)
    return Function(
        start if attributes.start is None else attributes.start,
        end,
        name,
        params,
        _body(cx, node),
        tuple(attributes.decorators),
        type_of(cx, node, "return_type"),
        receiver="self" if takes_self else None,
        is_async=any(child.type == "function_modifiers" and b"async" in cx.raw(child) for child in node.children),
        role="test" if "test" in attributes.flags and "template" not in attributes.flags else "",
        for_tests="cfg(test)" in attributes.flags,
    )
