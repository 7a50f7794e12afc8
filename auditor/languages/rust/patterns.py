"""Patterns: the names that one binds, and the test that it makes."""

from __future__ import annotations

from tree_sitter import Node as Syntax

from auditor.languages.rust.literals import LITERALS
from auditor.languages.rust.lowering import RustLowering
from auditor.languages.rust.paths import mention_types
from auditor.model import facts as f

_TRANSPARENT = frozenset({"ref_pattern", "mut_pattern", "reference_pattern"})


def _core(cx: RustLowering, node: Syntax) -> tuple[Syntax, bool]:
    """Look through references, `Some` and `Ok`, and say whether one of those could fail to match."""
    refutable = False
    while True:
        kind = node.type
        if kind not in _TRANSPARENT and kind != "tuple_struct_pattern":
            return node, refutable
        inner = cx.parts(node)
        if kind == "tuple_struct_pattern":
            if len(inner) != 2 or cx.raw(inner[0]) not in (b"Some", b"Ok"):
                return node, refutable
            refutable = True
        if not inner:
            return node, refutable
        node = inner[-1]


def _is_constant(cx: RustLowering, node: Syntax) -> bool:
    """Only the convention of capitals tells a constant or a variant from a new variable."""
    kind = node.type
    return kind in LITERALS or kind == "scoped_identifier" or (kind == "identifier" and cx.raw(node)[:1].isupper())


def target(cx: RustLowering, pattern: Syntax) -> f.Node:
    node, _ = _core(cx, pattern)
    kind = node.type
    if kind in ("identifier", "shorthand_field_identifier") and not _is_constant(cx, node):
        variable = cx.name(node)
        cx.variables.add(variable.id)
        return variable
    start, end = node.byte_range
    if kind in ("tuple_pattern", "slice_pattern"):
        return f.Items(start, end, _elements(cx, node), is_tuple=kind == "tuple_pattern")
    if kind == "tuple_struct_pattern":
        fields = enumerate(_elements(cx, node)[1:])
        return f.Record(start, end, [(f.Const(start, end, str(index)), item) for index, item in fields])
    if kind == "struct_pattern":
        named = [(child, name) for child in cx.parts(node) if (name := child.child_by_field_name("name"))]
        return f.Record(start, end, [_field(cx, child, name) for child, name in named])
    if kind in ("captured_pattern", "or_pattern") and (inner := cx.parts(node)):
        return target(cx, inner[0])
    return f.Name(start, end, f.DISCARD)


def _field(cx: RustLowering, node: Syntax, name: Syntax) -> tuple[f.Node | None, f.Node]:
    return f.Const(*name.byte_range, cx.name(name).id), target(cx, node.child_by_field_name("pattern") or name)


def _elements(cx: RustLowering, node: Syntax) -> list[f.Node]:
    return [
        target(cx, child) for child in node.children if child.type == "_" or (child.is_named and not child.is_extra)
    ]


def declared(cx: RustLowering, pattern: Syntax) -> f.Node:
    """The target of a pattern that cannot fail, whose paths are therefore only types."""
    if pattern.type != "identifier":
        cx.mention([node for node in _constants(cx, pattern) if not isinstance(node, f.Const)])
    return target(cx, pattern)


def bindings(cx: RustLowering, pattern: Syntax, value: f.Node) -> list[f.Node]:
    bound = target(cx, pattern)
    if any(isinstance(node, f.Name) and node.id != f.DISCARD for node in f.walk(bound)):
        return [f.Assign(bound.start, bound.end, bound, value)]
    return []


def _constants(cx: RustLowering, node: Syntax) -> list[f.Node]:
    if _is_constant(cx, node) or node.type == "macro_invocation":
        return [cx.lower(node)]
    if node.type in ("type_identifier", "scoped_type_identifier"):
        mention_types(cx, node)
        return []
    return [found for child in cx.parts(node) for found in _constants(cx, child)]


def _alternatives(cx: RustLowering, node: Syntax) -> list[Syntax]:
    node, _ = _core(cx, node)
    return (
        [leaf for child in cx.parts(node) for leaf in _alternatives(cx, child)] if node.type == "or_pattern" else [node]
    )


def _range(cx: RustLowering, node: Syntax) -> f.Node | None:
    bounds = _constants(cx, node) if node.type == "range_pattern" else []
    is_open = any(child.type == ".." for child in node.children)
    return f.Op(*node.byte_range, ".." if is_open else "..=", bounds) if len(bounds) == 2 else None


def test(cx: RustLowering, pattern: Syntax, value: f.Node) -> f.Node | None:
    """Whether the value matches, naming it once. None for a pattern that takes anything."""
    start, end = pattern.byte_range
    node, refutable = _core(cx, pattern)
    choices = _alternatives(cx, node)
    if choices and all(_is_constant(cx, choice) for choice in choices):
        expected = [cx.lower(choice) for choice in choices]
        if len(expected) == 1:
            return f.Op(start, end, "==", [value, expected[0]])
        return f.Op(start, end, "in", [value, f.Items(start, end, expected)])
    ranges = [_range(cx, choice) for choice in choices]
    if any(ranges) and all(each or _is_constant(cx, choice) for each, choice in zip(ranges, choices, strict=True)):
        expected = [each or cx.lower(choice) for each, choice in zip(ranges, choices, strict=True)]
        return f.Op(start, end, "in", [value, f.Items(start, end, expected)])
    if not refutable and node.type in ("_", "identifier"):
        return None
    return f.Op(start, end, "matches", [value, *_constants(cx, node)])


def guarded(cx: RustLowering, arm: Syntax, value: f.Node) -> tuple[list[f.Node], f.Node | None]:
    """The bindings and the test of a `match_pattern`, which may end in an `if` guard."""
    pattern = arm.children[0] if arm.child_count else arm
    bound, matches = bindings(cx, pattern, value), test(cx, pattern, value)
    guard = cx.optional(arm, "condition")
    if matches is not None and guard is not None:
        return bound, f.Op(*arm.byte_range, "and", [matches, guard])
    return bound, matches or guard


def held(value: f.Node) -> tuple[list[f.Node], f.Node]:
    """Keep a value in a variable, so that several patterns can look at it and it is evaluated once."""
    holder = f.Name(value.start, value.end, f"<matched at {value.start}>")
    return [f.Assign(value.start, value.end, holder, value)], holder
