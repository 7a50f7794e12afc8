"""Type positions, and declarations that have no value at run time."""

from __future__ import annotations

import re

from tree_sitter import Node as Syntax

from auditor.languages.lowering import Handler, StatementHandler
from auditor.languages.typescript.lowering import ScriptLowering
from auditor.model import facts as f

_DOTTED = frozenset({"nested_type_identifier", "nested_identifier", "member_expression"})
_TRANSPARENT = frozenset({"type_annotation", "parenthesized_type", "readonly_type", "union_type", "type_arguments"})
_WRAPPERS = frozenset(
    {"Promise", "PromiseLike", "Awaited", "Readonly", "Partial", "Required", "NonNullable"}
    | {"Generator", "AsyncGenerator"}
)
_IMPORT_TYPE = re.compile(rb"""import\s*\(\s*("[^"]*"|'[^']*')""")


def _reference(cx: ScriptLowering, node: Syntax) -> f.Node:
    """A plain or dotted name, whose head may be `import("x")`."""
    start, end = node.start_byte, node.end_byte
    if node.type in _DOTTED and len(pieces := cx.parts(node)) > 1:
        head, member = _reference(cx, pieces[0]), cx.name(pieces[-1])
        if isinstance(head, f.Import):
            binding = f.Binding(start, end, None, (*head.bindings[0].steps, member), type_only=True)
            return f.Import(start, end, head.specifier, [binding])
        return f.Attr(start, end, head, member.id)
    if match := _IMPORT_TYPE.match(cx.source, start, end):
        specifier = f.Name(match.start(1), match.end(1), match[1][1:-1].decode("utf-8", "replace"))
        return f.Import(start, end, specifier, [f.Binding(start, end, None, type_only=True)])
    return cx.name(node)


def _mentions(cx: ScriptLowering, root: Syntax) -> list[f.Node]:
    found = []
    pending = [root]
    while pending:
        node = pending.pop()
        kind = node.type
        if kind == "type_identifier" or kind in _DOTTED:
            found.append(_reference(cx, node))
            continue
        if kind == "property_identifier":
            cx.note_field(cx.text(node))
        children = node.named_children
        if kind in ("type_query", "computed_property_name", "instantiation_expression"):
            found += [_reference(cx, child) for child in children if child.type in ("identifier", "call_expression")]
        elif kind == "type_parameter":
            children = children[1:]
        pending += reversed(children)
    return found


def _main(cx: ScriptLowering, node: Syntax) -> Syntax | None:
    kind = node.type
    if kind in ("type_identifier", "nested_type_identifier"):
        return node
    if kind in _TRANSPARENT:
        choices = [child for child in cx.parts(node) if cx.text(child) not in ("null", "undefined", "void")]
        return _main(cx, choices[0]) if len(choices) == 1 else None
    if kind == "generic_type" and len(pieces := cx.parts(node)) == 2:
        if cx.text(pieces[0]) not in _WRAPPERS:
            return pieces[0]
        return next((_main(cx, first) for first in cx.parts(pieces[1])), None)
    return None


def type_use(cx: ScriptLowering, node: Syntax) -> f.TypeUse:
    others = _mentions(cx, node)
    main = _main(cx, node) if others else None
    chosen = None if main is None else next((name for name in others if name.start == main.start_byte), None)
    return f.TypeUse(node.start_byte, node.end_byte, chosen, [name for name in others if name is not chosen])


def annotation(cx: ScriptLowering, node: Syntax, field: str = "type") -> f.TypeUse | None:
    child = node.child_by_field_name(field)
    return None if child is None else type_use(cx, child)


def note_types(cx: ScriptLowering, node: Syntax, field: str) -> None:
    """Keep the names in type arguments or type parameters, which have no place of their own."""
    child = node.child_by_field_name(field)
    if child is not None and (names := _mentions(cx, child)):
        cx.before.append(f.TypeUse(child.start_byte, child.end_byte, None, names))


def only_types(cx: ScriptLowering, node: Syntax) -> f.Node:
    return f.TypeUse(node.start_byte, node.end_byte, None, _mentions(cx, node))


def _ambient(cx: ScriptLowering, node: Syntax) -> list[f.Node]:
    """An overload, or a `declare` of something that is defined elsewhere, binds nothing."""
    return [only_types(cx, node)]


def _type_declaration(cx: ScriptLowering, node: Syntax) -> list[f.Node]:
    name, *rest = cx.parts(node) or [node]
    bases: list[f.Node] = []
    body: list[f.Node] = []
    for child in rest:
        if child.type in ("interface_body", "object_type"):
            body += [_member(cx, member) for member in cx.parts(child)]
        elif child.type == "extends_type_clause":
            bases += [type_use(cx, base) for base in cx.parts(child)]
        else:
            body.append(type_use(cx, child))
    private = frozenset(
        member.target.id
        for member in body
        if isinstance(member, f.Assign) and isinstance(member.target, f.Name) and member.target.id in cx.private
    )
    return [f.Class(node.start_byte, node.end_byte, cx.name(name), bases, body, kind="type", private=private)]


def _member(cx: ScriptLowering, node: Syntax) -> f.Node:
    name = cx.label(node.child_by_field_name("name")) if node.type.startswith(("property", "method")) else None
    if name is None:
        return only_types(cx, node)
    cx.note_field(name.id)
    declared = annotation(cx, node) if node.type == "property_signature" else type_use(cx, node)
    return f.Assign(node.start_byte, node.end_byte, name, None, type=declared)


VALUES: dict[str, Handler] = {
    "type_identifier nested_type_identifier type_annotation type_arguments type_parameters": only_types,
}


STATEMENTS: dict[str, StatementHandler] = {
    "function_signature ambient_declaration": _ambient,
    "interface_declaration type_alias_declaration": _type_declaration,
}
