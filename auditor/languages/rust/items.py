"""Blocks, and the declarations in them."""

from __future__ import annotations

import posixpath
from collections.abc import Callable

from tree_sitter import Node as Syntax

from auditor.languages.rust import macro_rules
from auditor.languages.rust.attributes import Attributes, attributed, inner_flags
from auditor.languages.rust.contexts import context_fixtures
from auditor.languages.rust.functions import function, mention_bounds
from auditor.languages.rust.lowering import InlineModule, Lowering, spliced
from auditor.languages.rust.macros import maker, mock_class
from auditor.languages.rust.markers import MACRO_USE, MACROS_OF, TEST_ONLY
from auditor.languages.rust.paths import imports, leaves, type_names, type_of, type_use
from auditor.model.facts import (
    DISCARD,
    STAR,
    Assign,
    Attr,
    Binding,
    Block,
    Class,
    Const,
    Function,
    If,
    Import,
    Name,
    Namespace,
    Node,
    Op,
)


def block(cx: Lowering, node: Syntax) -> Block:
    """The statements of a file, module or block. Inside a function, items come first, as they hold throughout."""
    file = cx.file
    entries = attributed(cx, node)
    for child, _ in entries:
        _declare(cx, child)
    if file.in_function:
        entries.sort(key=lambda entry: entry[0].type not in _HOISTED)
    outer, file.mentions = file.mentions, []
    body: list[Node] = []
    attached: list[tuple[str, Node]] = []
    for child, attributes in entries:
        kind = child.type
        if kind == "impl_item":
            lowered = _impl(cx, child, attached)
        elif kind in _ITEMS:
            lowered = _ITEMS[kind](cx, child, attributes)
        else:
            lowered = spliced(cx.lower(child))
            if file.in_function and "cfg" in attributes.flags:  # Some builds leave the statement out.
                start, end = cx.span(child)
                lowered = [If(start, end, Op(start, start, "other", []), lowered, [])]
        body += file.mentions
        body += lowered
        file.mentions.clear()
    file.mentions = outer
    if attached:
        _attach(body, attached)
    return Block(*cx.span(node), body)


def _declare(cx: Lowering, node: Syntax) -> None:
    """Note the names that a path or invocation may use before the line that declares them."""
    kind = node.type
    if kind == "use_declaration":
        for names, local in leaves(cx, node.child_by_field_name("argument"), []):
            # After `use anyhow::anyhow` the head `anyhow` is still the crate.
            (cx.file.functions if local == names[0].id else cx.file.declared).add(local)
    elif kind in ("mod_item", "extern_crate_declaration", "function_item", "macro_definition"):
        alias = node.child_by_field_name("alias")
        name = _name(cx, node).id if alias is None else cx.name(alias).id
        if kind == "macro_definition":
            cx.file.macros[name] = macro_rules.read_arms(cx, node)
        elif kind == "function_item":
            cx.file.functions.add(name)
        elif kind == "mod_item" or alias is not None:
            cx.file.declared.add(name)


def _name(cx: Lowering, node: Syntax) -> Name:
    written = node.child_by_field_name("name")
    return Name(*cx.span(node), DISCARD) if written is None else cx.name(written)


def _span(cx: Lowering, node: Syntax, attributes: Attributes) -> tuple[int, int]:
    start, end = cx.span(node)
    return start if attributes.start is None else attributes.start, end


def _is_public(cx: Lowering, node: Syntax) -> bool:
    first = node.child(0)
    return first is not None and first.type == "visibility_modifier" and cx.raw(first) == b"pub"


def _publish(cx: Lowering, name: str, attributes: Attributes, exported: bool) -> None:
    file = cx.file
    if file.modules or file.in_function or name in (DISCARD, STAR):
        return
    if exported:
        file.exports[name] = name
    if "hidden" in attributes.flags:
        file.hidden.add(name)


def _function(cx: Lowering, node: Syntax, attributes: Attributes) -> list[Node]:
    _publish(cx, _name(cx, node).id, attributes, _is_public(cx, node))
    lowered = function(cx, node, attributes)
    return [*context_fixtures(lowered), lowered]


def _constant(cx: Lowering, node: Syntax, attributes: Attributes) -> list[Node]:
    _publish(cx, _name(cx, node).id, attributes, _is_public(cx, node))
    return [_variable(cx, node)]


def _variable(cx: Lowering, node: Syntax) -> Assign:
    return Assign(*cx.span(node), _name(cx, node), cx.optional(node, "value"), type=type_of(cx, node))


def _fields(cx: Lowering, body: Syntax) -> list[Node]:
    if body.type == "ordered_field_declaration_list":
        hints = [(cx.span(child), child) for child in body.children_by_field_name("type")]
        return [
            Assign(*span, Name(*span, str(index)), None, type=type_use(cx, child))
            for index, (span, child) in enumerate(hints)
        ]
    fields = [child for child in body.named_children if child.type in ("field_declaration", "enum_variant")]
    for child in fields:
        if (payload := child.child_by_field_name("body")) is not None:
            cx.mention(type_names(cx, payload))
    return [_variable(cx, child) for child in fields]


def _members(cx: Lowering, node: Syntax, owner: str) -> list[Node]:
    """What a trait or `impl` block holds."""
    body = node.child_by_field_name("body")
    members: list[Node] = []
    for child, attributes in attributed(cx, body) if body is not None else []:
        if child.type in ("function_item", "function_signature_item"):
            members.append(function(cx, child, attributes))
        elif child.type == "const_item":
            members.append(_variable(cx, child))
        elif child.type in ("type_item", "associated_type"):
            cx.mention(type_names(cx, child)[1:])
        else:
            members += spliced(cx.lower(child))
    for member in members:
        if isinstance(member, Function):
            member.static = member.receiver is None
            member.owner = owner if node.type == "impl_item" else None
    return members


def _type(cx: Lowering, node: Syntax, attributes: Attributes) -> list[Node]:
    name, span, kind = _name(cx, node), _span(cx, node, attributes), node.type
    _publish(cx, name.id, attributes, _is_public(cx, node))
    outer, cx.file.owner = cx.file.owner, name.id
    mention_bounds(cx, node)
    declared = Class(*span, name, [], [], kind="enum" if kind == "enum_item" else "class")
    if kind == "trait_item":
        declared.kind, declared.body = "type", _members(cx, node, name.id)
    elif (aliased := type_of(cx, node)) is not None:
        declared.kind, declared.bases = "type", [aliased]
    elif (body := node.child_by_field_name("body")) is not None:
        declared.body = _fields(cx, body)
    if kind == "struct_item" and "default" in attributes.flags:
        declared.body.append(maker(span, "default", name))
    cx.file.owner = outer
    if "automock" not in attributes.flags:
        return [declared]
    _publish(cx, "Mock" + name.id, attributes, _is_public(cx, node))
    return [declared, mock_class(span, name, [name])]


def _last_name(node: Node | None) -> str:
    match node:
        case Name(id=name) | Attr(name=name):
            return name
        case Import(bindings=[Binding(steps=[*_, last])]):
            return last.id
    return "<type>"


def _impl(cx: Lowering, node: Syntax, attached: list[tuple[str, Node]]) -> list[Node]:
    """The methods. The trait and the constants are left in `attached`, for the type's own declaration."""
    subject, trait = type_of(cx, node), type_of(cx, node, "trait")
    owner = _last_name(subject and subject.main)
    mention_bounds(cx, node)
    outer, cx.file.owner = cx.file.owner, owner
    members = _members(cx, node, owner)
    cx.file.owner = outer
    if trait is not None and trait.main is not None:
        attached.append((owner, trait.main))
    attached += [(owner, member) for member in members if isinstance(member, Assign)]
    hints: list[Node] = [hint for hint in (trait, subject) if hint is not None]
    return hints + [member for member in members if not isinstance(member, Assign)]


def _attach(body: list[Node], attached: list[tuple[str, Node]]) -> None:
    classes = {node.name.id: node for node in body if isinstance(node, Class) and node.name}
    for owner, member in attached:
        declared = classes.get(owner)
        if not isinstance(member, Assign):
            if declared is not None:
                declared.implements += (member,)
        elif declared is not None:
            declared.body.append(member)
        else:
            member.target = Name(member.target.start, member.target.end, f"{owner}::{_last_name(member.target)}")
            body.append(member)


def _use(cx: Lowering, node: Syntax, attributes: Attributes) -> list[Node]:
    found, public = leaves(cx, node.child_by_field_name("argument"), []), _is_public(cx, node)
    for _, local in found:
        _publish(cx, local, attributes, public)
    return imports(cx, node, found, public)


def _markers(span: tuple[int, int], attributes: Attributes) -> list[Node]:
    marks = (("cfg(test)", TEST_ONLY), ("macro_use", MACRO_USE))
    return [Const(*span, marker) for flag, marker in marks if flag in attributes.flags]


def _extern_crate(cx: Lowering, node: Syntax, attributes: Attributes) -> list[Node]:
    span, name, alias = cx.span(node), _name(cx, node), node.child_by_field_name("alias")
    local = name.id if alias is None else cx.name(alias).id
    if alias is None and not _is_public(cx, node):
        # No import: it only names a dependency, to which paths lead without it.
        return [Const(*span, MACROS_OF + name.id)] if "macro_use" in attributes.flags else []
    _publish(cx, local, attributes, exported=False)
    if name.id == "self":
        name.id = "crate"
    return [*_markers(span, attributes), Import(*span, name, [Binding(name.start, name.end, local)])]


def _module(cx: Lowering, node: Syntax, attributes: Attributes) -> list[Node]:
    file, name, span = cx.file, _name(cx, node), _span(cx, node, attributes)
    _publish(cx, name.id, attributes, exported=False)
    written = attributes.path or name
    place = posixpath.join(file.modules[-1].folder if file.modules else "", written.id)
    body = node.child_by_field_name("body")
    if body is None:
        specifier, bindings = Name(written.start, written.end, place), [Binding(name.start, name.end, name.id)]
        return [*_markers(span, attributes), Import(*span, specifier, bindings, "path" if attributes.path else "child")]
    own = {_name(cx, child).id for child in body.named_children if child.type in _ITEMS}
    file.modules.append(InlineModule(place, own))
    inner = block(cx, body).body
    file.modules.pop()
    return [Namespace(*span, name, inner, "cfg(test)" in attributes.flags | inner_flags(cx, body))]


def _macro(cx: Lowering, node: Syntax, attributes: Attributes) -> list[Node]:
    name = _name(cx, node)
    cx.file.macros[name.id] = macro_rules.read_arms(cx, node)
    if "macro_export" in attributes.flags:
        # An import spells the macro without its `!`.
        cx.file.exports[name.id + "!"] = name.id + "!"
        cx.file.exports.setdefault(name.id, name.id + "!")
    name.id += "!"
    _publish(cx, name.id, attributes, exported=False)
    return macro_rules.definition(cx, node, name, _span(cx, node, attributes)[0])


_ITEMS: dict[str, Callable[[Lowering, Syntax, Attributes], list[Node]]] = {
    **dict.fromkeys(("function_item", "function_signature_item"), _function),
    **dict.fromkeys(("const_item", "static_item"), _constant),
    **dict.fromkeys(("struct_item", "union_item", "enum_item", "trait_item", "type_item"), _type),
    "use_declaration": _use,
    "extern_crate_declaration": _extern_crate,
    "mod_item": _module,
    "macro_definition": _macro,
    "foreign_mod_item": lambda cx, node, attributes: cx.block(node, "body"),
}
_HOISTED = _ITEMS.keys() - {"macro_definition"} | {"impl_item"}
