"""Paths in expressions and types, and `use` declarations."""

from __future__ import annotations

from tree_sitter import Node as Syntax

from auditor.languages.rust.grammar import PRIMITIVES, parts
from auditor.languages.rust.lowering import Lowering
from auditor.model.facts import DISCARD, STAR, Assign, Attr, Binding, Import, Name, Node, Op, TypeUse

_SCOPED = frozenset({"scoped_identifier", "scoped_type_identifier"})
_GENERIC = frozenset({"generic_type", "generic_type_with_turbofish"})
_WORDS = frozenset({"identifier", "type_identifier", "primitive_type", "self", "super", "crate", "metavariable"})
_POINTERS = frozenset({"reference_type", "pointer_type"})
_WRAPPERS = frozenset({"Option", "Result", "Box", "Rc", "Arc", "Pin", "Future", "BoxFuture", "Cow"})
_GLOBAL = "::"

Leaf = tuple[list[Name], str]
"""One full path of a `use` tree and the name that it binds."""


def segments(cx: Lowering, node: Syntax | None) -> list[Name]:
    """The names of a path. A leading `::` is a segment of its own."""
    found: list[Name] = []
    while node is not None:
        kind = node.type
        if kind in _WORDS:
            found.append(cx.name(node))
            break
        if kind in _SCOPED:
            if (last := node.child_by_field_name("name")) is not None:
                found.append(cx.name(last))
            start = node.start_byte + cx.base
            node = node.child_by_field_name("path")
            if node is None:
                found.append(Name(start, start, _GLOBAL))
        elif kind in _GENERIC:
            mention_types(cx, node.child_by_field_name("type_arguments"))
            node = node.child_by_field_name("type")
        elif kind == "bracketed_type":
            node = next(iter(parts(node)), None)
        elif kind == "qualified_type":
            mention_types(cx, node.child_by_field_name("alias"))
            node = node.child_by_field_name("type")
        else:
            mention_types(cx, node)
            found.append(Name(*cx.span(node), "<type>"))
            break
    found.reverse()
    return found


def _anchor(cx: Lowering, names: list[Name], by_scope: bool = True) -> tuple[Name | None, list[Name]]:
    """Split off the head that says where a path starts. With None, the rest is looked up in scope."""
    head = names[0]
    if head.id == _GLOBAL and len(names) > 1:
        return names[1], names[2:]
    if head.id in ("crate", "$crate"):
        return Name(head.start, head.end, "crate"), names[1:]
    if head.id not in ("self", "super"):
        return None, names
    length = 1
    while length < len(names) and names[length].id == "super":
        length += 1
    rest, modules = names[length:], cx.file.modules
    ups = length - (head.id == "self")
    above = ups - len(modules)
    if above < 0 or (above == 0 and modules and by_scope and not (rest and rest[0].id in modules[-1].items)):
        return None, rest
    return Name(head.start, names[length - 1].end, "::".join(["super"] * above) or "self"), rest


def reference(cx: Lowering, names: list[Name]) -> Node:
    """What a path of one or more segments stands for."""
    if len(names) == 1:
        return names[0]
    start, end = names[0].start, names[-1].end
    specifier, rest = _anchor(cx, names)
    if specifier is not None:
        return Import(start, end, specifier, [Binding(start, end, None, tuple(rest))])
    if not rest:
        return Op(start, end, "other", [])
    head = rest[0]
    if len(rest) > 1 and head.id.lstrip("_")[:1].islower() and head.id not in PRIMITIVES:
        if head.id not in cx.file.declared:
            found = Import(start, end, head, [Binding(start, end, None, tuple(rest[1:]))], lexical=True)
            cx.file.lexical_imports.append(found)
            return found
        cx.file.module_heads.append(head)
    chain: Node = head
    for name in rest[1:]:
        chain = Attr(start, name.end, chain, name.id)
    return chain


def path(cx: Lowering, node: Syntax) -> Node:
    names = segments(cx, node)
    return reference(cx, names) if names else Op(*cx.span(node), "other", [])


def type_of(cx: Lowering, node: Syntax, field: str = "type") -> TypeUse | None:
    child = node.child_by_field_name(field)
    return None if child is None else type_use(cx, child)


def type_use(cx: Lowering, node: Syntax) -> TypeUse:
    others: list[Node] = []
    return TypeUse(*cx.span(node), _main_type(cx, node, others), others)


def mention_types(cx: Lowering, node: Syntax | None) -> None:
    if node is not None:
        cx.mention(type_names(cx, node))


def type_names(cx: Lowering, node: Syntax) -> list[Node]:
    """Every name in a piece of type syntax."""
    kind = node.type
    if kind in ("type_identifier", "identifier") or kind in _SCOPED:
        return [] if cx.raw(node) == b"_" else [path(cx, node)]
    if kind in ("lifetime", "visibility_modifier", "token_tree"):
        return []
    return [name for child in parts(node) for name in type_names(cx, child)]


def _main_type(cx: Lowering, node: Syntax, others: list[Node]) -> Node | None:
    kind = node.type
    if kind == "type_identifier" or kind in _SCOPED:
        return next(iter(type_names(cx, node)), None)
    inner = [child for child in parts(node) if child.type not in ("lifetime", "mutable_specifier")]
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


def leaves(cx: Lowering, node: Syntax | None, prefix: list[Name]) -> list[Leaf]:
    """Flatten a `use` tree."""
    if node is None:
        return []
    kind = node.type
    if kind in ("use_list", "ERROR"):
        return [leaf for child in parts(node) for leaf in leaves(cx, child, prefix)]
    if kind == "scoped_use_list":
        return leaves(cx, node.child_by_field_name("list"), prefix + segments(cx, node.child_by_field_name("path")))
    if kind == "use_wildcard":
        names = prefix + segments(cx, next(iter(parts(node)), None))
        return [(names, STAR)] if names else []
    alias = node.child_by_field_name("alias")
    names = prefix + segments(cx, node if alias is None else node.child_by_field_name("path"))
    if len(names) > 1 and names[-1].id == "self":
        names.pop()
    return [(names, names[-1].id if alias is None else cx.name(alias).id)] if names else []


def imports(cx: Lowering, node: Syntax, found: list[Leaf], public: bool) -> list[Node]:
    """One import for each head in a `use` declaration."""
    start, end = cx.span(node)
    result: list[Node] = []
    by_head: dict[int, Import] = {}
    for names, local in found:
        specifier, steps = _anchor(cx, names, by_scope=not public)
        lexical = specifier is None
        if specifier is None:
            if not steps:
                continue
            specifier, steps = steps[0], steps[1:]
            if not steps and specifier.id in cx.file.macros and local not in (STAR, DISCARD):
                # `use m;` gives a macro a path.
                result.append(Assign(start, end, Name(start, end, local), Name(start, end, specifier.id + "!")))
                continue
            if not steps and local == specifier.id:
                if len(names) > 1:
                    continue
                lexical = False
        if specifier.start not in by_head:
            by_head[specifier.start] = Import(start, end, specifier, [], lexical=lexical)
            result.append(by_head[specifier.start])
            cx.file.lexical_imports.append(by_head[specifier.start])
        last = names[-1]
        binding = Binding(last.start, last.end, local, tuple(steps), reexport=public and local == STAR)
        by_head[specifier.start].bindings.append(binding)
    return result
