"""Functions and closures."""

from __future__ import annotations

from tree_sitter import Node as Syntax

from auditor.languages.rust import patterns
from auditor.languages.rust.attributes import Attributes
from auditor.languages.rust.grammar import COMMENTS
from auditor.languages.rust.lowering import RustLowering
from auditor.languages.rust.paths import mention_types, type_of
from auditor.model import facts as f


def returning(body: list[f.Node]) -> list[f.Node]:
    """Make the last node of a body its result, unless it is of a kind that has no value."""
    last = body[-1] if body else None
    is_declaration = isinstance(last, (f.Assign, f.Class, f.TypeUse)) or (isinstance(last, f.Function) and last.name)
    if last is None or is_declaration or isinstance(last, (f.Return, f.Loop)):
        return body
    return [*body[:-1], f.Return(last.start, last.end, last)]


def mention_bounds(cx: RustLowering, node: Syntax) -> None:
    for child in node.named_children:
        if child.type in ("type_parameters", "where_clause", "trait_bounds"):
            mention_types(cx, child)


def _parameters(cx: RustLowering, node: Syntax) -> tuple[list[f.Param], bool]:
    """The parameters, and whether `self` comes before them."""
    params: list[f.Param] = []
    takes_self = False
    pending = Attributes()
    listed = node.child_by_field_name("parameters")
    if listed is not None:
        for child in listed.children:
            kind = child.type
            if kind == "attribute_item":
                pending.add(cx, child)
            elif kind == "_" or (child.is_named and kind not in COMMENTS):
                typed = kind == "parameter"
                pattern = (child.child_by_field_name("pattern") if typed else None) or child
                if kind == "self_parameter" or pattern.type == "self":
                    takes_self = True
                    continue
                start, end = child.byte_range
                hint, default = type_of(cx, child) if typed else None, cx.defaults.get(end)
                params.append(
                    f.Param(start, end, patterns.declared(cx, pattern), hint, default, "", tuple(pending.decorators))
                )
                pending = Attributes()
    return params, takes_self


def _body(cx: RustLowering, node: Syntax) -> list[f.Node]:
    block = node.child_by_field_name("body")
    if block is None:
        return []
    outer, cx.in_function = cx.in_function, True
    body = cx.block(node, "body")
    cx.in_function = outer
    tail = cx.parts(block)[-1:] if block.type == "block" else [block]
    return returning(body) if tail and not cx.source.endswith(b";", 0, tail[0].end_byte) else body


def make_property(cx: RustLowering, test: f.Function) -> None:
    """As quickcheck runs it: its arguments are generated, so none is a fixture, and its result may fail it."""
    for param in test.params:
        param.default = f.Op(param.start, param.end, "other", [])
    returned = cx.source[test.returns.start : test.returns.end] if test.returns else b""
    test.gives_verdict = returned.endswith((b"bool", b"TestResult"))


def closure(cx: RustLowering, node: Syntax) -> f.Node:
    params, _ = _parameters(cx, node)
    is_async = any(child.type == "async" for child in node.children)
    return f.Function(
        *node.byte_range, None, params, _body(cx, node), (), type_of(cx, node, "return_type"), is_async=is_async
    )


def function(cx: RustLowering, node: Syntax, attributes: Attributes) -> f.Function:
    start, end = node.byte_range
    written = node.child_by_field_name("name")
    name = None if written is None else cx.name(written)
    mention_bounds(cx, node)
    params, takes_self = _parameters(cx, node)
    is_test = "test" in attributes.flags and attributes.flags.isdisjoint(("template", "cfg(not(test))"))
    lowered = f.Function(
        start if attributes.start is None else attributes.start,
        end,
        name,
        params,
        _body(cx, node),
        (*attributes.decorators, *(attributes.conditions if is_test else ())),
        type_of(cx, node, "return_type"),
        receiver="self" if takes_self else None,
        is_async=any(child.type == "function_modifiers" and b"async" in cx.raw(child) for child in node.children),
        role="test" if is_test else "",
        for_tests="cfg(test)" in attributes.flags,
    )
    lowered.rewriters = () if is_test else tuple(attributes.rewriters)
    if "quickcheck" in attributes.flags:
        make_property(cx, lowered)
    return lowered
