"""A file as a build without tests sees it."""

from __future__ import annotations

from collections.abc import Iterator

from tree_sitter import Node as Syntax

from auditor.languages.rust.attributes import needs_test
from auditor.languages.rust.grammar import COMMENTS, parse_file, parts
from auditor.languages.rust.tokens import inside, split

_ATTRIBUTES = ("attribute_item", "inner_attribute_item")


def shipped(source: bytes) -> bytes:
    """With spaces in place of what `#[cfg(test)]` leaves out, be it an item, a field or a statement."""
    kept = bytearray(source)
    for start, end in _test_only(parse_file(source)[0]) if b"cfg" in source else ():
        kept[start:end] = b" " * (end - start)
    return bytes(kept)


def _test_only(root: Syntax) -> Iterator[tuple[int, int]]:
    pending = [root]
    for node in pending:
        condition = _condition(node) if node.type in _ATTRIBUTES else ""
        if condition == "cfg":
            yield _governed(node)
        elif condition == "cfg_attr":
            yield node.start_byte, node.end_byte
        else:
            pending += node.named_children


def _condition(item: Syntax) -> str:
    """The name of an attribute whose first argument holds only in tests."""
    tokens = [token for attribute in parts(item) for token in attribute.children]
    if len(tokens) != 2 or tokens[0].text not in (b"cfg", b"cfg_attr"):
        return ""
    predicates = split(inside(tokens[1]), {","})
    return tokens[0].text.decode() if predicates and needs_test(predicates[0]) else ""


def _governed(attribute: Syntax) -> tuple[int, int]:
    """What an attribute applies to, with its other attributes and the comma after it."""
    first = last = attribute
    holder = attribute.parent or attribute
    if attribute.type == "inner_attribute_item":
        first = last = holder.parent or holder
    elif holder.type in ("field_initializer", "shorthand_field_initializer", "match_arm"):
        first = last = holder
    while last.next_sibling and last.type in (*_ATTRIBUTES, *COMMENTS, "visibility_modifier"):
        last = last.next_sibling
    if last.next_sibling and last.next_sibling.type in (",", ";"):
        last = last.next_sibling
    while first.prev_sibling and first.prev_sibling.type in ("attribute_item", *COMMENTS):
        first = first.prev_sibling
    return first.start_byte, last.end_byte
