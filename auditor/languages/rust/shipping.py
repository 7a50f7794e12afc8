"""A file as a build without tests sees it."""

from __future__ import annotations

from collections.abc import Iterator

from tree_sitter import Node as Syntax

from auditor.languages.rust.attributes import needs_test
from auditor.languages.rust.extract import TABLE
from auditor.languages.rust.grammar import COMMENTS, TRIVIA, parse_file
from auditor.languages.rust.lowering import RustLowering
from auditor.languages.rust.tokens import inside, split

_ATTRIBUTES = frozenset({"attribute_item", "inner_attribute_item"})
_PREFIXES = _ATTRIBUTES | COMMENTS | {"visibility_modifier"}


def shipped(source: bytes) -> bytes:
    """With spaces in place of what `#[cfg(test)]` leaves out, be it an item, a field or a statement."""
    if b"cfg" not in source:
        return source
    root, spelled = parse_file(source)
    kept = bytearray(source)
    for start, end in _test_only(RustLowering(source, TABLE, spelled), root):
        kept[start:end] = b" " * (end - start)
    return bytes(kept)


def _test_only(cx: RustLowering, root: Syntax) -> Iterator[tuple[int, int]]:
    pending = [root]
    for node in pending:
        condition = _condition(cx, node) if node.type in _ATTRIBUTES else ""
        if condition == "cfg":
            yield _governed(node)
        elif condition == "cfg_attr":
            yield node.start_byte, node.end_byte
        else:
            pending += node.named_children


def _condition(cx: RustLowering, item: Syntax) -> str:
    """The name of an attribute whose first argument holds only in tests."""
    tokens = [token for attribute in cx.parts(item) for token in attribute.children]
    if len(tokens) != 2 or cx.raw(tokens[0]) not in (b"cfg", b"cfg_attr"):
        return ""
    predicates = split(cx, inside(tokens[1]), {","})
    return cx.text(tokens[0]) if predicates and needs_test(cx, predicates[0]) else ""


def _governed(attribute: Syntax) -> tuple[int, int]:
    """What an attribute applies to, with its other attributes and the comma after it."""
    first = last = attribute
    holder = attribute.parent or attribute
    if attribute.type == "inner_attribute_item":
        first = last = holder.parent or holder
    elif holder.type in ("field_initializer", "shorthand_field_initializer", "match_arm"):
        first = last = holder
    while last.next_sibling and last.type in _PREFIXES:
        last = last.next_sibling
    if last.next_sibling and last.next_sibling.type in (",", ";"):
        last = last.next_sibling
    while first.prev_sibling and first.prev_sibling.type in TRIVIA:
        first = first.prev_sibling
    return first.start_byte, last.end_byte
