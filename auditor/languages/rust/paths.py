"""Paths in expressions and types, and `use` declarations."""

from __future__ import annotations

from tree_sitter import Node as Syntax

from auditor.languages.lowering import dotted, other
from auditor.languages.rust.grammar import PRIMITIVES
from auditor.languages.rust.lowering import RustLowering
from auditor.languages.rust.markers import MACROS_CRATE
from auditor.model import facts as f

_SCOPED = frozenset({"scoped_identifier", "scoped_type_identifier"})
_GENERIC = frozenset({"generic_type", "generic_type_with_turbofish"})
_WORDS = frozenset({"identifier", "type_identifier", "primitive_type", "self", "super", "crate", "metavariable"})
_POINTERS = frozenset({"reference_type", "pointer_type"})
_WRAPPERS = frozenset({"Option", "Result", "Box", "Rc", "Arc", "Pin", "Future", "BoxFuture", "Cow"})
_GLOBAL = "::"

Leaf = tuple[list[f.Name], str]
"""One full path of a `use` tree and the name that it binds."""


def segments(cx: RustLowering, node: Syntax | None) -> list[f.Name]:
    """The names of a path. A leading `::` is a segment of its own."""
    found: list[f.Name] = []
    while node is not None:
        kind = node.type
        if kind in _WORDS:
            found.append(cx.name(node))
            break
        if kind in _SCOPED:
            if (last := node.child_by_field_name("name")) is not None:
                found.append(cx.name(last))
            start = node.start_byte
            node = node.child_by_field_name("path")
            if node is None:
                found.append(f.Name(start, start, _GLOBAL))
        elif kind in _GENERIC:
            mention_types(cx, node.child_by_field_name("type_arguments"))
            node = node.child_by_field_name("type")
        elif kind == "bracketed_type":
            node = next(iter(cx.parts(node)), None)
        elif kind == "qualified_type":
            mention_types(cx, node.child_by_field_name("alias"))
            node = node.child_by_field_name("type")
        else:
            mention_types(cx, node)
            found.append(f.Name(*node.byte_range, "<type>"))
            break
    found.reverse()
    return found


def _anchor(cx: RustLowering, names: list[f.Name], by_scope: bool = True) -> tuple[f.Name | None, list[f.Name]]:
    """Split off the head that says where a path starts. With None, the rest is looked up in scope."""
    head = names[0]
    if head.id == _GLOBAL and len(names) > 1:
        return names[1], names[2:]
    if head.id in ("crate", "$crate"):
        return f.Name(head.start, head.end, MACROS_CRATE if cx.in_macro else "crate"), names[1:]
    if head.id not in ("self", "super"):
        return None, names
    length = 1
    while length < len(names) and names[length].id == "super":
        length += 1
    rest, modules = names[length:], cx.modules
    ups = length - (head.id == "self")
    above = ups - len(modules)
    if above < 0 or (above == 0 and modules and by_scope and not (rest and rest[0].id in modules[-1].items)):
        return None, rest
    return f.Name(head.start, names[length - 1].end, "::".join(["super"] * above) or "self"), rest


def reference(cx: RustLowering, names: list[f.Name]) -> f.Node:
    """What a path of one or more segments stands for."""
    if len(names) == 1:
        return names[0]
    start, end = names[0].start, names[-1].end
    specifier, rest = _anchor(cx, names)
    if specifier is not None:
        return f.Import(start, end, specifier, [f.Binding(start, end, None, tuple(rest))])
    if not rest:
        return f.Op(start, end, "other", [])
    head = rest[0]
    if len(rest) > 1 and head.id.lstrip("_")[:1].islower() and head.id not in PRIMITIVES:
        if head.id not in cx.declared:
            found = f.Import(start, end, head, [f.Binding(start, end, None, tuple(rest[1:]))], lexical=True)
            cx.lexical_imports.append(found)
            return found
        cx.module_heads.append(head)
    return dotted(head, rest[1:], start)


def path(cx: RustLowering, node: Syntax) -> f.Node:
    names = segments(cx, node)
    return reference(cx, names) if names else other(node, [])


def type_of(cx: RustLowering, node: Syntax, field: str = "type") -> f.TypeUse | None:
    child = node.child_by_field_name(field)
    return None if child is None else type_use(cx, child)


def type_use(cx: RustLowering, node: Syntax) -> f.TypeUse:
    others: list[f.Node] = []
    return f.TypeUse(*node.byte_range, _main_type(cx, node, others), others)


def mention_types(cx: RustLowering, node: Syntax | None) -> None:
    if node is not None:
        cx.mention(type_names(cx, node))


def type_names(cx: RustLowering, node: Syntax) -> list[f.Node]:
    """Every name in a piece of type syntax."""
    kind = node.type
    if kind in ("type_identifier", "identifier") or kind in _SCOPED:
        return [] if cx.raw(node) == b"_" else [path(cx, node)]
    if kind in ("lifetime", "visibility_modifier", "token_tree"):
        return []
    return [name for child in cx.parts(node) for name in type_names(cx, child)]


def _main_type(cx: RustLowering, node: Syntax, others: list[f.Node]) -> f.Node | None:
    kind = node.type
    if kind == "type_identifier" or kind in _SCOPED:
        return next(iter(type_names(cx, node)), None)
    inner = [child for child in cx.parts(node) if child.type not in ("lifetime", "mutable_specifier")]
    if kind in _GENERIC and len(inner) == 2:
        if cx.text(inner[0]).rpartition("::")[2] in _WRAPPERS:
            others.extend(type_names(cx, inner[0]))
            return _main_type(cx, inner[1], others)
    elif kind == "type_binding":
        inner = inner[-1:]
    elif kind not in _POINTERS and kind not in ("abstract_type", "dynamic_type", "bounded_type", "type_arguments"):
        others.extend(type_names(cx, node))
        return None
    main = _main_type(cx, inner[0], others) if inner else None
    others.extend(name for child in inner[1:] for name in type_names(cx, child))
    return main


def leaves(cx: RustLowering, node: Syntax | None, prefix: list[f.Name]) -> list[Leaf]:
    """Flatten a `use` tree."""
    if node is None:
        return []
    kind = node.type
    if kind in ("use_list", "ERROR"):
        return [leaf for child in cx.parts(node) for leaf in leaves(cx, child, prefix)]
    if kind == "scoped_use_list":
        return leaves(cx, node.child_by_field_name("list"), prefix + segments(cx, node.child_by_field_name("path")))
    if kind == "use_wildcard":
        names = prefix + segments(cx, next(iter(cx.parts(node)), None))
        return [(names, f.STAR)] if names else []
    alias = node.child_by_field_name("alias")
    names = prefix + segments(cx, node if alias is None else node.child_by_field_name("path"))
    if len(names) > 1 and names[-1].id == "self":
        names.pop()
    return [(names, names[-1].id if alias is None else cx.name(alias).id)] if names else []


def imports(cx: RustLowering, node: Syntax, found: list[Leaf], public: bool, is_shared: bool) -> list[f.Node]:
    """One import for each head in a `use` declaration. One that `is_shared` has a visibility, such as `pub(crate)`."""
    start, end = node.byte_range
    result: list[f.Node] = []
    by_head: dict[int, f.Import] = {}
    for names, local in found:
        specifier, steps = _anchor(cx, names, by_scope=not is_shared)
        lexical = specifier is None
        if specifier is None:
            if not steps:
                continue
            specifier, steps = steps[0], steps[1:]
            if not steps and specifier.id in cx.macros and local not in (f.STAR, f.DISCARD):
                # `use m;` gives a macro a path.
                result.append(f.Assign(start, end, f.Name(start, end, local), f.Name(start, end, specifier.id + "!")))
                continue
            if not steps and local == specifier.id:
                if len(names) > 1:
                    continue
                lexical = False
        if specifier.start not in by_head:
            by_head[specifier.start] = f.Import(start, end, specifier, [], lexical=lexical)
            result.append(by_head[specifier.start])
            cx.lexical_imports.append(by_head[specifier.start])
        last = names[-1]
        binding = f.Binding(last.start, last.end, local, tuple(steps), reexport=public and local == f.STAR)
        by_head[specifier.start].bindings.append(binding)
    return result
