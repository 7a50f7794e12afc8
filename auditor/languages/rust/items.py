"""Blocks, and the declarations in them."""

from __future__ import annotations

import posixpath
from collections.abc import Callable

from tree_sitter import Node as Syntax

from auditor.languages.lowering import by_kind, last_name
from auditor.languages.rust import macro_rules
from auditor.languages.rust.attributes import Attributes, attributed, inner_flags
from auditor.languages.rust.contexts import context_fixtures
from auditor.languages.rust.functions import function, mention_bounds
from auditor.languages.rust.lowering import InlineModule, RustLowering
from auditor.languages.rust.macros import maker, mock_class
from auditor.languages.rust.markers import MACRO_USE, MACROS_OF, OFF, TEST_ONLY
from auditor.languages.rust.paths import imports, leaves, type_names, type_of, type_use
from auditor.model import facts as f


def block(cx: RustLowering, node: Syntax) -> list[f.Node]:
    """The statements of a file, module or block. Inside a function, items come first, as they hold throughout."""
    entries = attributed(cx, node)
    for child, _ in entries:
        _declare(cx, child)
    if cx.in_function:
        entries.sort(key=lambda entry: entry[0].type not in _HOISTED)
    outer, cx.mentions = cx.mentions, []
    body: list[f.Node] = []
    attached: list[tuple[str, f.Node]] = []
    rewritten: list[tuple[str, f.Node]] = []
    for child, attributes in entries:
        kind = child.type
        if kind == "impl_item":
            lowered = _impl(cx, child, attached)
            owners = {each.owner for each in lowered if isinstance(each, f.Function) and each.owner}
            rewritten += [(owner, macro) for owner in owners for macro in attributes.rewriters]
        elif kind in _ITEMS:
            lowered = _ITEMS[kind](cx, child, attributes)
        else:
            lowered = cx.statement(child)
            if cx.in_function and "cfg" in attributes.flags:  # Some builds leave the statement out.
                start, end = child.byte_range
                lowered = [f.If(start, end, f.Op(start, start, "other", []), lowered, [])]
        body += cx.mentions
        body += lowered
        cx.mentions.clear()
    cx.mentions = outer
    if attached or rewritten:
        _attach(body, attached, rewritten)
    if body and type(body[-1]) is f.Return and node.children[0].type == "label":  # A `break` may leave it first.
        return [f.Loop(*node.byte_range, None, None, body)]
    return body


def _declare(cx: RustLowering, node: Syntax) -> None:
    """Note the names that a path or invocation may use before the line that declares them."""
    kind = node.type
    if kind == "use_declaration":
        for names, local in leaves(cx, node.child_by_field_name("argument"), []):
            # After `use anyhow::anyhow` the head `anyhow` is still the crate.
            (cx.functions if local == names[0].id else cx.declared).add(local)
    elif kind in ("mod_item", "extern_crate_declaration", "function_item", "macro_definition"):
        alias = node.child_by_field_name("alias")
        name = _name(cx, node).id if alias is None else cx.name(alias).id
        if kind == "macro_definition":
            cx.macros[name] = macro_rules.read_arms(cx, node)
            cx.macro_texts[name] = cx.text(node)
        elif kind == "function_item":
            cx.functions.add(name)
        elif kind == "mod_item" or alias is not None:
            cx.declared.add(name)


def _name(cx: RustLowering, node: Syntax) -> f.Name:
    written = node.child_by_field_name("name")
    return f.Name(*node.byte_range, f.DISCARD) if written is None else cx.name(written)


def _span(node: Syntax, attributes: Attributes) -> tuple[int, int]:
    start, end = node.byte_range
    return start if attributes.start is None else attributes.start, end


def _is_public(cx: RustLowering, node: Syntax) -> bool:
    first = node.child(0)
    return first is not None and first.type == "visibility_modifier" and cx.raw(first) == b"pub"


def _publish(cx: RustLowering, name: str, attributes: Attributes, exported: bool) -> None:
    if cx.in_function or name in (f.DISCARD, f.STAR):
        return
    if exported:
        cx.export(name)
    if "hidden" in attributes.flags and not cx.modules:
        cx.hidden.add(name)


def _function(cx: RustLowering, node: Syntax, attributes: Attributes) -> list[f.Node]:
    _publish(cx, _name(cx, node).id, attributes, _is_public(cx, node))
    lowered = function(cx, node, attributes)
    return [*context_fixtures(lowered), lowered]


def _constant(cx: RustLowering, node: Syntax, attributes: Attributes) -> list[f.Node]:
    _publish(cx, _name(cx, node).id, attributes, _is_public(cx, node))
    return [_variable(cx, node)]


def _variable(cx: RustLowering, node: Syntax) -> f.Assign:
    return f.Assign(*node.byte_range, _name(cx, node), cx.optional(node, "value"), type=type_of(cx, node))


def _fields(cx: RustLowering, body: Syntax) -> list[f.Node]:
    if body.type == "ordered_field_declaration_list":
        return [
            f.Assign(*child.byte_range, f.Name(*child.byte_range, str(index)), None, type=type_use(cx, child))
            for index, child in enumerate(body.children_by_field_name("type"))
        ]
    fields = [child for child in body.named_children if child.type in ("field_declaration", "enum_variant")]
    for child in fields:
        if (payload := child.child_by_field_name("body")) is not None:
            cx.mention(type_names(cx, payload))
    return [_variable(cx, child) for child in fields]


def _described_fields(cx: RustLowering, body: Syntax) -> list[f.Assign]:
    """The fields or variants with their attributes, and each variant with its own fields."""
    if body.type == "ordered_field_declaration_list":
        return [field for field in _fields(cx, body) if isinstance(field, f.Assign)]
    fields = []
    for child, attributes in attributed(cx, body):
        if child.type in ("field_declaration", "enum_variant"):
            field, payload = _variable(cx, child), child.child_by_field_name("body")
            field.decorators = tuple(attributes.decorators)
            field.fields = () if payload is None else tuple(_described_fields(cx, payload))
            fields.append(field)
    return fields


def _members(cx: RustLowering, node: Syntax, owner: str) -> list[f.Node]:
    """What a trait or `impl` block holds."""
    body = node.child_by_field_name("body")
    if body is None:
        return []
    members: list[f.Node] = []
    for child, attributes in attributed(cx, body):
        if child.type in ("function_item", "function_signature_item"):
            members.append(function(cx, child, attributes))
        elif child.type == "const_item":
            members.append(_variable(cx, child))
        elif child.type in ("type_item", "associated_type"):
            cx.mention(type_names(cx, child)[1:])
        else:
            members += cx.statement(child)
    for member in members:
        if isinstance(member, f.Function):
            member.static = member.receiver is None
            member.owner = owner if node.type == "impl_item" else None
    return members


def _type(cx: RustLowering, node: Syntax, attributes: Attributes) -> list[f.Node]:
    name, span, kind = _name(cx, node), _span(node, attributes), node.type
    _publish(cx, name.id, attributes, _is_public(cx, node))
    outer, cx.owner = cx.owner, name.id
    mention_bounds(cx, node)
    declared = f.Class(*span, name, [], [], kind="enum" if kind == "enum_item" else "class")
    declared.derives = tuple(attributes.derives)
    if kind == "trait_item":
        declared.kind, declared.body = "type", _members(cx, node, name.id)
    elif (aliased := type_of(cx, node)) is not None:
        declared.kind, declared.bases = "type", [aliased]
    elif (body := node.child_by_field_name("body")) is not None:
        declared.body = _fields(cx, body)
        if "command line" in attributes.flags:
            declared.decorators, declared.body = tuple(attributes.decorators), [*_described_fields(cx, body)]
    if kind == "struct_item" and "default" in attributes.flags:
        declared.body.append(maker(span, "default", name))
    cx.owner = outer
    if "automock" not in attributes.flags:
        return [declared]
    _publish(cx, "Mock" + name.id, attributes, _is_public(cx, node))
    return [declared, mock_class(span, name, [name])]


def _type_name(node: f.Node | None) -> str:
    if isinstance(node, f.Import) and len(node.bindings) == 1 and node.bindings[0].steps:
        node = node.bindings[0].steps[-1]
    return last_name(node) if isinstance(node, (f.Name, f.Attr)) else "<type>"


def _impl(cx: RustLowering, node: Syntax, attached: list[tuple[str, f.Node]]) -> list[f.Node]:
    """The methods. The trait and the constants are left in `attached`, for the type's own declaration."""
    subject, trait = type_of(cx, node), type_of(cx, node, "trait")
    owner = _type_name(subject.main if subject else None)
    mention_bounds(cx, node)
    outer, cx.owner = cx.owner, owner
    members = _members(cx, node, owner)
    cx.owner = outer
    if trait is not None and trait.main is not None:
        attached.append((owner, trait.main))
    attached += [(owner, member) for member in members if isinstance(member, f.Assign)]
    hints: list[f.Node] = [hint for hint in (trait, subject) if hint is not None]
    return hints + [member for member in members if not isinstance(member, f.Assign)]


def _attach(body: list[f.Node], attached: list[tuple[str, f.Node]], rewritten: list[tuple[str, f.Node]]) -> None:
    """`rewritten` has the attribute macros on each type's `impl` blocks, which may write methods as a derive does."""
    classes = {node.name.id: node for node in body if isinstance(node, f.Class) and node.name}
    for owner, macro in rewritten:
        if owner in classes:
            classes[owner].derives += (macro,)
    for owner, member in attached:
        declared = classes.get(owner)
        if not isinstance(member, f.Assign):
            if declared is not None:
                declared.implements += (member,)
        elif declared is not None:
            declared.body.append(member)
        else:
            member.target = f.Name(member.target.start, member.target.end, f"{owner}::{_type_name(member.target)}")
            body.append(member)


def _use(cx: RustLowering, node: Syntax, attributes: Attributes) -> list[f.Node]:
    found, public = leaves(cx, node.child_by_field_name("argument"), []), _is_public(cx, node)
    for _, local in found:
        _publish(cx, local, attributes, public)
    first = node.child(0)
    return imports(cx, node, found, public, first is not None and first.type == "visibility_modifier")


def _markers(span: tuple[int, int], attributes: Attributes) -> list[f.Node]:
    marks = (("cfg(test)", TEST_ONLY), ("off", OFF), ("macro_use", MACRO_USE))
    return [f.Const(*span, marker) for flag, marker in marks if flag in attributes.flags]


def _extern_crate(cx: RustLowering, node: Syntax, attributes: Attributes) -> list[f.Node]:
    span, name, alias = node.byte_range, _name(cx, node), node.child_by_field_name("alias")
    local = name.id if alias is None else cx.name(alias).id
    if alias is None and not _is_public(cx, node):
        # No import: it only names a dependency, to which paths lead without it.
        return [f.Const(*span, MACROS_OF + name.id)] if "macro_use" in attributes.flags else []
    _publish(cx, local, attributes, _is_public(cx, node))
    if name.id == "self":
        name.id = "crate"
    return [*_markers(span, attributes), f.Import(*span, name, [f.Binding(name.start, name.end, local)])]


def _module(cx: RustLowering, node: Syntax, attributes: Attributes) -> list[f.Node]:
    name, span = _name(cx, node), _span(node, attributes)
    _publish(cx, name.id, attributes, exported=False)
    if _is_public(cx, node) and not cx.in_function and attributes.flags.isdisjoint(("hidden", "cfg(test)")):
        (cx.modules[-1].modules if cx.modules else cx.public_modules).append(name.id)
    written = attributes.path or name
    place = posixpath.join(cx.modules[-1].folder if cx.modules else "", written.id)
    body = node.child_by_field_name("body")
    if body is None:
        specifier, bindings = f.Name(written.start, written.end, place), [f.Binding(name.start, name.end, name.id)]
        declared = f.Import(*span, specifier, bindings, "path" if attributes.path else "child")
        return [*_markers(span, attributes), declared]
    own = {_name(cx, child).id for child in body.named_children if child.type in _ITEMS}
    cx.modules.append(InlineModule(place, own, [], []))
    flags = attributes.flags | inner_flags(cx, body)
    inner = [] if "off" in flags else block(cx, body)
    module, for_tests = cx.modules.pop(), "cfg(test)" in flags
    return [f.Namespace(*span, name, inner, for_tests, tuple(module.exports), tuple(module.modules))]


def _macro(cx: RustLowering, node: Syntax, attributes: Attributes) -> list[f.Node]:
    name = _name(cx, node)
    cx.macros[name.id] = macro_rules.read_arms(cx, node)
    if "macro_export" in attributes.flags or (cx.is_wrapped and not cx.in_function):
        # An import spells the macro without its `!`.
        cx.exports[name.id + "!"] = name.id + "!"
        cx.exports.setdefault(name.id, name.id + "!")
    name.id += "!"
    _publish(cx, name.id, attributes, exported=False)
    return macro_rules.definition(cx, node, name, _span(node, attributes)[0])


_ITEMS: dict[str, Callable[[RustLowering, Syntax, Attributes], list[f.Node]]] = by_kind(
    {
        "function_item function_signature_item": _function,
        "const_item static_item": _constant,
        "struct_item union_item enum_item trait_item type_item": _type,
        "use_declaration": _use,
        "extern_crate_declaration": _extern_crate,
        "mod_item": _module,
        "macro_definition": _macro,
        "foreign_mod_item": lambda cx, node, attributes: cx.block(node, "body"),
    }
)
_HOISTED = (frozenset(_ITEMS) - {"macro_definition"}) | {"impl_item"}
