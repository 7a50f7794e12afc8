"""Strings, numbers, arrays, objects and JSX."""

from __future__ import annotations

import re

from tree_sitter import Node as Syntax

from auditor.languages.typescript.lowering import Lowering, expression, parts
from auditor.model.facts import Call, Const, Items, Name, Node, Op, Record, Text

_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,6})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(\r\n|.))", re.DOTALL)
_ESCAPED = dict(zip("nrtbfv0", "\n\r\t\b\f\v\0", strict=True)) | {"\n": "", "\r": "", "\r\n": ""}
_KEYWORDS = {"true": True, "false": False, "null": None, "undefined": None}


def _unescape(match: re.Match[str]) -> str:
    if match[4]:
        return _ESCAPED.get(match[4], match[4])
    return chr(min(int(match[1] or match[2] or match[3], 16), 0x10FFFF))


def decode(written: bytes) -> str:
    text = written.decode("utf-8", "replace")
    if "\\" not in text:
        return text
    # The round trip joins escaped surrogate pairs, and replaces lone ones, which could not be printed.
    return _ESCAPE.sub(_unescape, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


@expression("string")
def _string(cx: Lowering, node: Syntax) -> Node:
    start, end = node.start_byte, node.end_byte
    return Const(start, end, decode(cx.source[start + 1 : end - 1]))


@expression("template_string")
def _template(cx: Lowering, node: Syntax) -> Node:
    def written(start: int, end: int) -> list[Node]:
        return [Const(start, end, decode(cx.source[start:end].replace(b"\r\n", b"\n")))] if start < end else []

    pieces: list[Node] = []
    at = node.start_byte + 1
    for child in node.named_children:
        if child.type == "template_substitution":
            pieces += written(at, child.start_byte) + cx.values(child)
            at = child.end_byte
    if not pieces:
        return _string(cx, node)
    return Text(node.start_byte, node.end_byte, pieces + written(at, node.end_byte - 1))


@expression("regex")
def _regex(cx: Lowering, node: Syntax) -> Node:
    return Const(node.start_byte, node.end_byte, cx.text(node)[1:].rpartition("/")[0])


@expression("number")
def _number(cx: Lowering, node: Syntax) -> Node:
    start, end = node.start_byte, node.end_byte
    written = cx.source[start:end].rstrip(b"n")
    try:
        return Const(start, end, int(written, 0))
    except ValueError:
        try:
            return Const(start, end, float(written))
        except ValueError:
            return Op(start, end, "other", [])


@expression(*_KEYWORDS)
def _keyword(cx: Lowering, node: Syntax) -> Node:
    return Const(node.start_byte, node.end_byte, _KEYWORDS[node.type])


@expression("array")
def _array(cx: Lowering, node: Syntax) -> Node:
    return Items(node.start_byte, node.end_byte, cx.values(node))


@expression("object")
def _object(cx: Lowering, node: Syntax) -> Node:
    fields: list[tuple[Node | None, Node]] = []
    for child in parts(node):
        kind = child.type
        if kind == "pair":
            key, value = cx.key(child.child_by_field_name("key")), cx.field(child, "value")
        elif kind == "shorthand_property_identifier":
            key, value = cx.key(child), cx.name(child)
        elif kind == "method_definition":
            key, value = cx.key(child.child_by_field_name("name")), cx.value(child)
        else:
            fields += [(None, spread) for spread in cx.values(child)]
            continue
        if isinstance(key, Const):
            cx.note_field(key.value)
        fields.append((key, value))
    return Record(node.start_byte, node.end_byte, fields)


@expression("jsx_text", "html_character_reference")
def _jsx_text(cx: Lowering, node: Syntax) -> Node:
    return Const(node.start_byte, node.end_byte, " ".join(cx.text(node).split()))


@expression("jsx_element", "jsx_self_closing_element")
def _jsx(cx: Lowering, node: Syntax) -> Node:
    tag = node.child_by_field_name("open_tag") or node
    fields: list[tuple[Node | None, Node]] = []
    for attribute in tag.children_by_field_name("attribute"):
        pieces = parts(attribute)
        if attribute.type == "jsx_attribute" and pieces:
            key = Const(pieces[0].start_byte, pieces[0].end_byte, cx.text(pieces[0]))
            fields.append((key, cx.value(pieces[1]) if pieces[1:] else Const(key.start, key.end, True)))
        else:
            fields += [(None, spread) for piece in pieces for spread in cx.values(piece)]
    arguments: list[Node] = [Record(tag.start_byte, tag.end_byte, fields)]
    if tag is not node:
        arguments += [cx.value(child) for child in parts(node)[1:] if child.type != "jsx_closing_element"]
    if (types := tag.child_by_field_name("type_arguments")) is not None:
        cx.before.append(cx.value(types))
    component = cx.optional(tag, "name")
    if component is None or isinstance(component, Op) or (isinstance(component, Name) and component.id[:1].islower()):
        return Op(node.start_byte, node.end_byte, "other", arguments)
    return Call(node.start_byte, node.end_byte, component, arguments)
