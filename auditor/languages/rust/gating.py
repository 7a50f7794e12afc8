"""The `cfg` attributes by which only some builds for tests have a file or a module."""

from __future__ import annotations

from collections.abc import Iterator

from tree_sitter import Node as Syntax

from auditor.languages.base import Gate
from auditor.languages.rust.attributes import Attributes, attributed
from auditor.languages.rust.extract import TABLE
from auditor.languages.rust.grammar import parse_file
from auditor.languages.rust.lowering import RustLowering


def module_gates(source: bytes) -> list[Gate]:
    root, spelled = parse_file(source)
    return list(_within(RustLowering(source, TABLE, spelled), source, root, (0, len(source))))


def _within(cx: RustLowering, source: bytes, body: Syntax, span: tuple[int, int]) -> Iterator[Gate]:
    inner = Attributes()
    for child in body.named_children:
        if child.type == "inner_attribute_item":
            inner.add(cx, child)
    yield from _gates(source, inner, span)
    for child, attributes in attributed(cx, body):
        if child.type == "mod_item":
            extent = attributes.start or child.start_byte, child.end_byte
            yield from _gates(source, attributes, extent)
            if (items := child.child_by_field_name("body")) is not None:
                yield from _within(cx, source, items, extent)


def _gates(source: bytes, attributes: Attributes, span: tuple[int, int]) -> Iterator[Gate]:
    for each in attributes.conditions:
        yield Gate(" ".join(source[each.start : each.end].decode().split()).replace("#![", "#[", 1), *span)
