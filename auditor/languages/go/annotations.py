"""Types, and the names that they mention."""

from __future__ import annotations

from tree_sitter import Node as Syntax

from auditor.languages.go.lowering import GoLowering, named_in
from auditor.model import facts as f

BUILTIN_TYPES = frozenset(
    {"any", "bool", "byte", "comparable", "complex64", "complex128", "error", "float32", "float64", "rune", "string"}
    | {sign + "int" + bits for sign in ("", "u") for bits in ("", "8", "16", "32", "64")}
    | {"uintptr"}
)
_WRAPPERS = frozenset({"pointer_type", "parenthesized_type", "generic_type"})


def core_type(cx: GoLowering, node: Syntax | None) -> Syntax | None:
    """A type without its pointers, parentheses and type arguments."""
    while node and node.type in _WRAPPERS:
        node = next(iter(cx.parts(node)), None)
    return node


def named_type(cx: GoLowering, node: Syntax | None) -> f.Node | None:
    """The `Name` or `Attr` of the type's core, if that has a name."""
    core = core_type(cx, node)
    if core is None:
        return None
    if core.type == "qualified_type" and (package := core.child_by_field_name("package")):
        return f.Attr(core.start_byte, core.end_byte, cx.name(package), cx.text(core.child_by_field_name("name")))
    return cx.name(core) if core.type == "type_identifier" else None


def mentioned(cx: GoLowering, *nodes: Syntax | None) -> list[f.Node]:
    """Every name in the types and in the lengths of their arrays, but for the predeclared types."""
    found: list[f.Node] = []
    lengths: set[int] = set()
    pending = [node for node in reversed(nodes) if node]
    while pending:
        node = pending.pop()
        kind = node.type
        if kind in ("type_identifier", "qualified_type"):
            name = named_type(cx, node)
            if name and not is_builtin(name):
                found.append(name)
        elif kind in ("identifier", "selector_expression") and node.id in lengths:
            found.append(cx.lower(node))
        elif not node.is_error:
            children = node.named_children
            pending.extend(reversed(children))
            if kind == "array_type" or node.id in lengths:
                lengths.update(child.id for child in children if not child.type.endswith("_type"))
    return found


def type_use(cx: GoLowering, node: Syntax) -> f.TypeUse:
    if node.type == "type_identifier":
        return f.TypeUse(node.start_byte, node.end_byte, cx.name(node), [])
    main = named_type(cx, node)
    others = [name for name in mentioned(cx, node) if main is None or name.start != main.start]
    return f.TypeUse(node.start_byte, node.end_byte, main, others)


def annotation(cx: GoLowering, node: Syntax) -> f.TypeUse | None:
    written = node.child_by_field_name("type")
    return type_use(cx, written) if written else None


def uses(cx: GoLowering, *nodes: Syntax | None) -> list[f.Node]:
    """A block that mentions the types, which is empty if they name nothing."""
    return as_types(mentioned(cx, *nodes))


def as_types(names: list[f.Node]) -> list[f.Node]:
    return [f.TypeUse(names[0].start, names[-1].end, None, names)] if names else []


def is_builtin(name: f.Node) -> bool:
    return isinstance(name, f.Name) and name.id in BUILTIN_TYPES


def struct_fields(cx: GoLowering, struct: Syntax) -> list[tuple[f.Name, Syntax]]:
    """Each field's name and declaration, in order. An embedded field is named after its type."""
    fields: list[tuple[f.Name, Syntax]] = []
    for declaration in (inner for outer in cx.parts(struct) for inner in cx.parts(outer)):
        names = named_in(declaration, "name")
        if not names and (core := core_type(cx, declaration.child_by_field_name("type"))):
            names = [core.child_by_field_name("name") or core]
        fields += [(cx.name(name), declaration) for name in names]
    return fields
