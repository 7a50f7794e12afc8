"""Strings, numbers, arrays, objects and JSX."""

from __future__ import annotations

import re

from tree_sitter import Node as Syntax

from auditor.languages.lowering import Handler, constant, literal, other
from auditor.languages.typescript.lowering import ScriptLowering
from auditor.model import facts as f

_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,6})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(\r\n|.))", re.DOTALL)
_ESCAPED = dict(zip("nrtbfv0", "\n\r\t\b\f\v\0", strict=True)) | {"\n": "", "\r": "", "\r\n": ""}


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


def _template(cx: ScriptLowering, node: Syntax) -> f.Node:
    def written(start: int, end: int) -> list[f.Node]:
        return [f.Const(start, end, decode(cx.source[start:end].replace(b"\r\n", b"\n")))] if start < end else []

    pieces: list[f.Node] = []
    at = node.start_byte + 1
    for child in node.named_children:
        if child.type == "template_substitution":
            pieces += written(at, child.start_byte) + cx.each(child)
            at = child.end_byte
    if not pieces:
        return f.Const(node.start_byte, node.end_byte, _string(cx.raw(node)))
    return f.Text(node.start_byte, node.end_byte, pieces + written(at, node.end_byte - 1))


def _string(written: bytes) -> str:
    return decode(written[1:-1])


def _regex(written: bytes) -> str:
    return written[1:].rpartition(b"/")[0].decode("utf-8", "replace")


def _jsx_text(written: bytes) -> str:
    return " ".join(written.decode("utf-8", "replace").split())


def _number(written: bytes) -> int | float | None:
    digits = written.rstrip(b"n")
    try:
        return int(digits, 0)
    except ValueError:
        try:
            return float(digits)
        except ValueError:
            return None


def _array(cx: ScriptLowering, node: Syntax) -> f.Node:
    return f.Items(node.start_byte, node.end_byte, cx.each(node))


def _object(cx: ScriptLowering, node: Syntax) -> f.Node:
    fields: list[tuple[f.Node | None, f.Node]] = []
    for child in cx.parts(node):
        kind = child.type
        if kind == "pair":
            key, value = cx.key(child.child_by_field_name("key")), cx.field(child, "value")
        elif kind == "shorthand_property_identifier":
            key, value = cx.key(child), cx.name(child)
        elif kind == "method_definition":
            key, value = cx.key(child.child_by_field_name("name")), cx.lower(child)
        else:
            fields += [(None, spread) for spread in cx.each(child)]
            continue
        if isinstance(key, f.Const):
            cx.note_field(key.value)
        fields.append((key, value))
    return f.Record(node.start_byte, node.end_byte, fields)


def _jsx(cx: ScriptLowering, node: Syntax) -> f.Node:
    tag = node.child_by_field_name("open_tag") or node
    fields: list[tuple[f.Node | None, f.Node]] = []
    for attribute in tag.children_by_field_name("attribute"):
        pieces = cx.parts(attribute)
        if attribute.type == "jsx_attribute" and pieces:
            key = f.Const(pieces[0].start_byte, pieces[0].end_byte, cx.text(pieces[0]))
            fields.append((key, cx.lower(pieces[1]) if pieces[1:] else f.Const(key.start, key.end, True)))
        else:
            fields += [(None, spread) for piece in pieces for spread in cx.each(piece)]
    arguments: list[f.Node] = [f.Record(tag.start_byte, tag.end_byte, fields)]
    if tag is not node:
        arguments += [cx.lower(child) for child in cx.parts(node)[1:] if child.type != "jsx_closing_element"]
    if (types := tag.child_by_field_name("type_arguments")) is not None:
        cx.before.append(cx.lower(types))
    component = cx.optional(tag, "name")
    if (
        component is None
        or isinstance(component, f.Op)
        or (isinstance(component, f.Name) and component.id[:1].islower())
    ):
        return other(node, arguments)
    return f.Call(node.start_byte, node.end_byte, component, arguments)


VALUES: dict[str, Handler] = {
    "true": constant(True),
    "false": constant(False),
    "null undefined": constant(None),
    "number": literal(_number),
    "string": literal(_string),
    "regex": literal(_regex),
    "jsx_text html_character_reference": literal(_jsx_text),
    "template_string": _template,
    "array": _array,
    "object": _object,
    "jsx_element jsx_self_closing_element": _jsx,
}
