"""Imports and exports, of ES modules and of CommonJS."""

from __future__ import annotations

from collections.abc import Iterator

from tree_sitter import Node as Syntax

from auditor.languages.typescript.lowering import Lowering, parts, statement, tokens
from auditor.model.facts import (
    STAR,
    WHOLE,
    Assign,
    Attr,
    Binding,
    Call,
    Cast,
    Class,
    Const,
    Function,
    Import,
    Index,
    Items,
    Name,
    Namespace,
    Node,
    Op,
    Record,
)


def declared_names(node: Node | None) -> Iterator[str]:
    """The names that a declaration, or a target, binds."""
    if isinstance(node, Name):
        yield node.id
    elif isinstance(node, Function | Class | Namespace):
        yield from declared_names(node.name)
    elif isinstance(node, Assign) and node.declares:
        yield from declared_names(node.target)
    elif isinstance(node, Import):
        yield from (binding.local for binding in node.bindings if binding.local and binding.local != STAR)
    elif isinstance(node, Record):
        for _, target in node.fields:
            yield from declared_names(target)
    elif isinstance(node, Items) or (isinstance(node, Op) and node.operator == "spread"):
        for target in node.items if isinstance(node, Items) else node.operands:
            yield from declared_names(target)


def _invent(cx: Lowering, exported: str, at: Node) -> Name:
    cx.note_field(exported)
    cx.exports[exported] = f"<export {exported}>"
    return Name(at.start, at.end, cx.exports[exported])


def _pairs(cx: Lowering, clause: Syntax) -> Iterator[tuple[Name, Name, bool]]:
    """Each `type a as b` between braces."""
    for child in parts(clause):
        if name := cx.label(child.child_by_field_name("name")):
            alias = cx.label(child.child_by_field_name("alias")) or name
            yield name, alias, child.start_byte < name.start


def import_from(cx: Lowering, node: Syntax, clause: Syntax | None, source: Syntax | None, typed: bool) -> list[Node]:
    specifier = cx.label(source)
    if specifier is None:
        return []
    if clause and parts(clause) and specifier.id.startswith(".") and specifier.id.endswith("?raw"):
        # A bundler gives the file's text.
        path = Const(specifier.start, specifier.end, specifier.id.removesuffix("?raw"))
        read = Call(node.start_byte, node.end_byte, Name(specifier.start, specifier.end, "<raw>"), [path])
        return [Assign(node.start_byte, node.end_byte, cx.name(parts(clause)[0]), read)]
    bindings = []
    for child in parts(clause) if clause else ():
        if child.type == "named_imports":
            bindings += [Binding(a.start, b.end, b.id, (a,), typed or inline) for a, b, inline in _pairs(cx, child)]
        else:
            local = cx.name((parts(child) or [child])[0])
            steps = (Name(local.start, local.end, "default"),) if child.type == "identifier" else ()
            bindings.append(Binding(local.start, local.end, local.id, steps, typed))
    return [Import(node.start_byte, node.end_byte, specifier, bindings)] if bindings or not typed else []


@statement("import_statement")
def _import(cx: Lowering, node: Syntax) -> list[Node]:
    children = {child.type: child for child in node.children}
    typed = "type" in children or "typeof" in children
    if (clause := children.get("import_require_clause")) is None:
        return import_from(cx, node, children.get("import_clause"), node.child_by_field_name("source"), typed)
    local, specifier = cx.name(parts(clause)[0]), cx.label(clause.child_by_field_name("source"))
    binding = Binding(local.start, local.end, local.id, type_only=typed)
    return [Import(node.start_byte, node.end_byte, specifier, [binding])] if specifier else []


@statement("import_alias")
def _alias(cx: Lowering, node: Syntax) -> list[Node]:
    pieces = parts(node)
    return [Assign(node.start_byte, node.end_byte, cx.name(pieces[0]), cx.value(pieces[-1]))]


@statement("export_statement")
def _export(cx: Lowering, node: Syntax) -> list[Node]:
    if not cx.depth:
        return _publish(cx, node)
    # A namespace's exports are not the file's.
    outer, cx.exports = cx.exports, {}
    body = _publish(cx, node)
    cx.exports = outer
    return body


def _publish(cx: Lowering, node: Syntax) -> list[Node]:
    keywords = tokens(node)
    if (specifier := cx.label(node.child_by_field_name("source"))) is not None:
        return [Import(node.start_byte, node.end_byte, specifier, _reexports(cx, node))]
    if (declaration := node.child_by_field_name("declaration")) is not None:
        body = cx.statements(parts(declaration) if declaration.type == "ambient_declaration" else (declaration,))
        names = [name for item in body for name in declared_names(item)]
        if not names and (signature := _signature_name(cx, declaration)):
            names = [signature.id]
            if declaration.type == "ambient_declaration":
                body.append(Function(node.start_byte, node.end_byte, signature, [], []))
        cx.exports.update({"default" if "default" in keywords else name: name for name in names})
        for item in body:
            if isinstance(item, Class) and "decorator" in keywords:
                item.start = node.start_byte
                item.decorators = (*map(cx.value, node.children_by_field_name("decorator")), *item.decorators)
        return body
    pieces = parts(node)
    if "export_clause" in keywords:
        cx.exports.update({alias.id: name.id for name, alias, _ in _pairs(cx, pieces[0])})
    elif pieces and keywords & {"default", "="}:
        value = cx.value(pieces[-1])
        at = Node(node.start_byte, value.start)
        return _export_whole(cx, at, value) if "=" in keywords else _export_value(cx, "default", at, value)
    return []


def _signature_name(cx: Lowering, node: Syntax) -> Name | None:
    inner = [child for child in (node, *parts(node)) if child.type == "function_signature"]
    return cx.label(inner[0].child_by_field_name("name")) if inner else None


def _reexports(cx: Lowering, node: Syntax) -> list[Binding]:
    start, end = node.start_byte, node.end_byte
    # Read from the text, since the keyword is hidden from the parser in `export type *`.
    typed = cx.source[start + len("export") : end].lstrip().startswith(b"type")
    clause = parts(node)[0]
    if clause.type == "export_clause":
        return [
            Binding(name.start, alias.end, _invent(cx, alias.id, alias).id, (name,), typed or inline)
            for name, alias, inline in _pairs(cx, clause)
        ]
    if clause.type == "namespace_export":
        last = clause.children[-1]
        alias = cx.label(last) or cx.name(last)
        return [Binding(alias.start, alias.end, _invent(cx, alias.id, alias).id, type_only=typed)]
    return [Binding(start, end, STAR, type_only=typed, reexport=True)]


def makes_require(value: Node | None) -> bool:
    callee = value.callee if isinstance(value, Call) else None
    return (callee.name if isinstance(callee, Attr) else isinstance(callee, Name) and callee.id) == "createRequire"


def loaded(cx: Lowering, value: Node | None) -> tuple[Import, tuple[Name, ...]] | None:
    """The import and the members taken from it, if the value is such as `require("m").a` or `await import("m")`."""
    if isinstance(value, Attr) and (inner := loaded(cx, value.target)):
        return inner[0], (*inner[1], Name(value.end - len(value.name.encode()), value.end, value.name))
    if isinstance(value, Cast) and (inner := loaded(cx, value.value)):
        cx.before.append(value.type)
        return inner
    if isinstance(value, Op) and value.operator == "await" and value.operands:
        return (value.operands[0], ()) if isinstance(value.operands[0], Import) else None
    is_promise = value is not None and cx.source.startswith(b"import", value.start)
    return (value, ()) if isinstance(value, Import) and not is_promise else None


def _bindings(target: Node, steps: tuple[Name, ...]) -> list[Binding] | None:
    if isinstance(target, Name):
        return [Binding(target.start, target.end, target.id, steps)]
    if not isinstance(target, Record):
        return None
    found = []
    for key, inner in target.fields:
        if key is None:
            more = _bindings(inner, steps)
        else:
            more = _bindings(inner, (*steps, Name(key.start, key.end, str(key.value)))) if type(key) is Const else None
        if more is None:
            return None
        found += more
    return found


def as_import(cx: Lowering, declaration: Assign) -> Node:
    """A declaration whose value is a loaded module is an import with bindings."""
    found = loaded(cx, declaration.value)
    if found is None or (bindings := _bindings(declaration.target, found[1])) is None:
        return declaration
    if declaration.type:
        cx.before.append(declaration.type)
    return Import(declaration.start, declaration.end, found[0].specifier, bindings)


def _is_whole(node: Node) -> bool:
    return type(node) is Attr and node.name == "exports" and type(node.target) is Name and node.target.id == "module"


def _export_key(target: Node) -> str | None:
    """The export that `module.exports`, `exports.x` or `module.exports["x"]` stands for."""
    if _is_whole(target):
        return WHOLE
    if isinstance(target, Attr | Index) and (
        _is_whole(target.target) or (type(target.target) is Name and target.target.id == "exports")
    ):
        if isinstance(target, Attr):
            return target.name
        return str(target.key.value) if isinstance(target.key, Const) else None
    return None


def exported_value(cx: Lowering, read: Attr) -> Node:
    """`exports.x`, once assigned, is the top-level name that holds it."""
    return Name(read.start, read.end, cx.exports[read.name]) if _export_key(read) == read.name else read


def exported_as(cx: Lowering, target: Node) -> Name | None:
    """The name to bind for an assignment to a CommonJS export."""
    key = _export_key(target)
    if isinstance(target, Name) and cx.source.startswith((b"exports.", b"module.exports."), target.start):
        key = cx.source[target.start : target.end].rpartition(b".")[2].decode("utf-8", "replace")
    return None if key is None else _invent(cx, key, target)


def commonjs_export(cx: Lowering, assignment: Assign) -> list[Node] | None:
    """What a whole statement that assigns to a CommonJS export comes to."""
    target, value = assignment.target, assignment.value
    if isinstance(target, Name) and target.id == "exports" and isinstance(value, Assign):
        return commonjs_export(cx, value)
    if value is None or not isinstance(target, Name) or not target.id.startswith("<export "):
        return None
    key = target.id[len("<export ") : -1]
    if key != WHOLE:
        return _export_value(cx, key, target, value)
    if isinstance(value, Assign) and isinstance(value.target, Name) and value.target.id == "exports":
        value = value.value or value
    del cx.exports[WHOLE]
    return _export_whole(cx, target, value)


def _export_value(cx: Lowering, key: str, at: Node, value: Node) -> list[Node]:
    if isinstance(value, Name):
        cx.exports[key] = value.id
        return []
    return [as_import(cx, Assign(at.start, value.end, _invent(cx, key, at), value))]


def _export_whole(cx: Lowering, at: Node, value: Node) -> list[Node]:
    if isinstance(value, Import):
        whole = Binding(at.start, at.end, _invent(cx, WHOLE, at).id)
        return [Import(at.start, value.end, value.specifier, [whole, Binding(at.start, at.end, STAR, reexport=True)])]
    if not isinstance(value, Record):
        return _export_value(cx, WHOLE, at, value)
    body: list[Node] = []
    fields: list[tuple[Node | None, Node]] = []
    complete = True
    for key, item in value.fields:
        if isinstance(key, Const):
            body += _export_value(cx, str(key.value), key, item)
            fields.append((key, Name(item.start, item.end, cx.exports[str(key.value)])))
        elif key is None and isinstance(item, Import):
            star = Binding(item.start, item.end, STAR, reexport=True)
            body.append(Import(item.start, item.end, item.specifier, [star]))
        else:
            fields.append((key, item))
            complete = False
    # Keys that only evaluation can tell are found through the object as a whole.
    return body if complete else body + _export_value(cx, WHOLE, at, Record(value.start, value.end, fields))
