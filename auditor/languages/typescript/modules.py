"""Imports and exports, of ES modules and of CommonJS."""

from __future__ import annotations

from collections.abc import Iterator

from tree_sitter import Node as Syntax

from auditor.languages.lowering import StatementHandler, last_name
from auditor.languages.typescript.lowering import ScriptLowering, tokens
from auditor.model import facts as f


def declared_names(node: f.Node | None) -> Iterator[str]:
    """The names that a declaration, or a target, binds."""
    if isinstance(node, f.Name):
        yield node.id
    elif isinstance(node, f.Function | f.Class | f.Namespace):
        yield from declared_names(node.name)
    elif isinstance(node, f.Assign) and node.declares:
        yield from declared_names(node.target)
    elif isinstance(node, f.Import):
        yield from (binding.local for binding in node.bindings if binding.local and binding.local != f.STAR)
    elif isinstance(node, f.Record):
        for _, target in node.fields:
            yield from declared_names(target)
    elif isinstance(node, f.Items) or (isinstance(node, f.Op) and node.operator == "spread"):
        for target in node.items if isinstance(node, f.Items) else node.operands:
            yield from declared_names(target)


def _invent(cx: ScriptLowering, exported: str, at: f.Node) -> f.Name:
    cx.note_field(exported)
    cx.exports[exported] = f"<export {exported}>"
    return f.Name(at.start, at.end, cx.exports[exported])


def _pairs(cx: ScriptLowering, clause: Syntax) -> Iterator[tuple[f.Name, f.Name, bool]]:
    """Each `type a as b` between braces."""
    for child in cx.parts(clause):
        if name := cx.label(child.child_by_field_name("name")):
            alias = cx.label(child.child_by_field_name("alias")) or name
            yield name, alias, child.start_byte < name.start


def import_from(
    cx: ScriptLowering, node: Syntax, clause: Syntax | None, source: Syntax | None, typed: bool
) -> list[f.Node]:
    specifier = cx.label(source)
    if specifier is None:
        return []
    if clause and cx.parts(clause) and specifier.id.startswith(".") and specifier.id.endswith("?raw"):
        # A bundler gives the file's text.
        path = f.Const(specifier.start, specifier.end, specifier.id.removesuffix("?raw"))
        read = f.Call(node.start_byte, node.end_byte, f.Name(specifier.start, specifier.end, "<raw>"), [path])
        return [f.Assign(node.start_byte, node.end_byte, cx.name(cx.parts(clause)[0]), read)]
    bindings = []
    for child in cx.parts(clause):
        if child.type == "named_imports":
            bindings += [f.Binding(a.start, b.end, b.id, (a,), typed or inline) for a, b, inline in _pairs(cx, child)]
        else:
            local = cx.name((cx.parts(child) or [child])[0])
            steps = (f.Name(local.start, local.end, "default"),) if child.type == "identifier" else ()
            bindings.append(f.Binding(local.start, local.end, local.id, steps, typed))
    return [f.Import(node.start_byte, node.end_byte, specifier, bindings)] if bindings or not typed else []


def _import(cx: ScriptLowering, node: Syntax) -> list[f.Node]:
    children = {child.type: child for child in node.children}
    typed = "type" in children or "typeof" in children
    if (clause := children.get("import_require_clause")) is None:
        return import_from(cx, node, children.get("import_clause"), node.child_by_field_name("source"), typed)
    local, specifier = cx.name(cx.parts(clause)[0]), cx.label(clause.child_by_field_name("source"))
    binding = f.Binding(local.start, local.end, local.id, type_only=typed)
    return [f.Import(node.start_byte, node.end_byte, specifier, [binding])] if specifier else []


def _alias(cx: ScriptLowering, node: Syntax) -> list[f.Node]:
    pieces = cx.parts(node)
    return [f.Assign(node.start_byte, node.end_byte, cx.name(pieces[0]), cx.lower(pieces[-1]))]


def _export(cx: ScriptLowering, node: Syntax) -> list[f.Node]:
    if not cx.depth:
        return _publish(cx, node)
    # A namespace's exports are not the file's.
    outer, cx.exports = cx.exports, {}
    body = _publish(cx, node)
    cx.exports = outer
    return body


def _publish(cx: ScriptLowering, node: Syntax) -> list[f.Node]:
    keywords = tokens(node)
    if (specifier := cx.label(node.child_by_field_name("source"))) is not None:
        return [f.Import(node.start_byte, node.end_byte, specifier, _reexports(cx, node))]
    if (declaration := node.child_by_field_name("declaration")) is not None:
        body = cx.statements(cx.parts(declaration) if declaration.type == "ambient_declaration" else [declaration])
        names = [name for item in body for name in declared_names(item)]
        if not names and (signature := _signature_name(cx, declaration)):
            names = [signature.id]
            if declaration.type == "ambient_declaration":
                body.append(f.Function(node.start_byte, node.end_byte, signature, [], []))
        cx.exports.update({"default" if "default" in keywords else name: name for name in names})
        for item in body:
            if isinstance(item, f.Class) and "decorator" in keywords:
                item.start = node.start_byte
                item.decorators = (*map(cx.lower, node.children_by_field_name("decorator")), *item.decorators)
        return body
    pieces = cx.parts(node)
    if "export_clause" in keywords:
        cx.exports.update({alias.id: name.id for name, alias, _ in _pairs(cx, pieces[0])})
    elif pieces and keywords & {"default", "="}:
        value = cx.lower(pieces[-1])
        at = f.Node(node.start_byte, value.start)
        return _export_whole(cx, at, value) if "=" in keywords else _export_value(cx, "default", at, value)
    return []


def _signature_name(cx: ScriptLowering, node: Syntax) -> f.Name | None:
    inner = [child for child in (node, *cx.parts(node)) if child.type == "function_signature"]
    return cx.label(inner[0].child_by_field_name("name")) if inner else None


def _reexports(cx: ScriptLowering, node: Syntax) -> list[f.Binding]:
    start, end = node.start_byte, node.end_byte
    # Read from the text, since the keyword is hidden from the parser in `export type *`.
    typed = cx.source[start + len("export") : end].lstrip().startswith(b"type")
    clause = cx.parts(node)[0]
    if clause.type == "export_clause":
        return [
            f.Binding(name.start, alias.end, _invent(cx, alias.id, alias).id, (name,), typed or inline)
            for name, alias, inline in _pairs(cx, clause)
        ]
    if clause.type == "namespace_export":
        last = clause.children[-1]
        alias = cx.label(last) or cx.name(last)
        return [f.Binding(alias.start, alias.end, _invent(cx, alias.id, alias).id, type_only=typed)]
    return [f.Binding(start, end, f.STAR, type_only=typed, reexport=True)]


def makes_require(value: f.Node | None) -> bool:
    return isinstance(value, f.Call) and last_name(value.callee) == "createRequire"


def loaded(cx: ScriptLowering, value: f.Node | None) -> tuple[f.Import, tuple[f.Name, ...]] | None:
    """The import and the members taken from it, if the value is such as `require("m").a` or `await import("m")`."""
    if isinstance(value, f.Attr) and (inner := loaded(cx, value.target)):
        return inner[0], (*inner[1], f.Name(value.end - len(value.name.encode()), value.end, value.name))
    if isinstance(value, f.Cast) and (inner := loaded(cx, value.value)):
        cx.before.append(value.type)
        return inner
    if isinstance(value, f.Op) and value.operator == "await" and value.operands:
        return (value.operands[0], ()) if isinstance(value.operands[0], f.Import) else None
    is_promise = value is not None and cx.source.startswith(b"import", value.start)
    return (value, ()) if isinstance(value, f.Import) and not is_promise else None


def _bindings(target: f.Node, steps: tuple[f.Name, ...]) -> list[f.Binding] | None:
    if isinstance(target, f.Name):
        return [f.Binding(target.start, target.end, target.id, steps)]
    if not isinstance(target, f.Record):
        return None
    found = []
    for key, inner in target.fields:
        if key is None:
            more = _bindings(inner, steps)
        else:
            more = (
                _bindings(inner, (*steps, f.Name(key.start, key.end, str(key.value)))) if type(key) is f.Const else None
            )
        if more is None:
            return None
        found += more
    return found


def as_import(cx: ScriptLowering, declaration: f.Assign) -> f.Node:
    """A declaration whose value is a loaded module is an import with bindings."""
    found = loaded(cx, declaration.value)
    if found is None or (bindings := _bindings(declaration.target, found[1])) is None:
        return declaration
    if declaration.type:
        cx.before.append(declaration.type)
    return f.Import(declaration.start, declaration.end, found[0].specifier, bindings)


def _is_whole(node: f.Node) -> bool:
    return (
        type(node) is f.Attr and node.name == "exports" and type(node.target) is f.Name and node.target.id == "module"
    )


def _export_key(target: f.Node) -> str | None:
    """The export that `module.exports`, `exports.x` or `module.exports["x"]` stands for."""
    if _is_whole(target):
        return f.WHOLE
    if isinstance(target, f.Attr | f.Index) and (
        _is_whole(target.target) or (type(target.target) is f.Name and target.target.id == "exports")
    ):
        if isinstance(target, f.Attr):
            return target.name
        return str(target.key.value) if isinstance(target.key, f.Const) else None
    return None


def exported_value(cx: ScriptLowering, read: f.Attr) -> f.Node:
    """`exports.x`, once assigned, is the top-level name that holds it."""
    return f.Name(read.start, read.end, cx.exports[read.name]) if _export_key(read) == read.name else read


def exported_as(cx: ScriptLowering, target: f.Node) -> f.Name | None:
    """The name to bind for an assignment to a CommonJS export."""
    key = _export_key(target)
    if isinstance(target, f.Name) and cx.source.startswith((b"exports.", b"module.exports."), target.start):
        key = cx.source[target.start : target.end].rpartition(b".")[2].decode("utf-8", "replace")
    return None if key is None else _invent(cx, key, target)


def commonjs_export(cx: ScriptLowering, assignment: f.Assign) -> list[f.Node] | None:
    """What a whole statement that assigns to a CommonJS export comes to."""
    target, value = assignment.target, assignment.value
    if isinstance(target, f.Name) and target.id == "exports" and isinstance(value, f.Assign):
        return commonjs_export(cx, value)
    if value is None or not isinstance(target, f.Name) or not target.id.startswith("<export "):
        return None
    key = target.id[len("<export ") : -1]
    if key != f.WHOLE:
        return _export_value(cx, key, target, value)
    if isinstance(value, f.Assign) and isinstance(value.target, f.Name) and value.target.id == "exports":
        value = value.value or value
    del cx.exports[f.WHOLE]
    return _export_whole(cx, target, value)


def _export_value(cx: ScriptLowering, key: str, at: f.Node, value: f.Node) -> list[f.Node]:
    if isinstance(value, f.Name):
        cx.exports[key] = value.id
        return []
    return [as_import(cx, f.Assign(at.start, value.end, _invent(cx, key, at), value))]


def _export_whole(cx: ScriptLowering, at: f.Node, value: f.Node) -> list[f.Node]:
    if isinstance(value, f.Import):
        whole = f.Binding(at.start, at.end, _invent(cx, f.WHOLE, at).id)
        return [
            f.Import(at.start, value.end, value.specifier, [whole, f.Binding(at.start, at.end, f.STAR, reexport=True)])
        ]
    if not isinstance(value, f.Record):
        return _export_value(cx, f.WHOLE, at, value)
    body: list[f.Node] = []
    fields: list[tuple[f.Node | None, f.Node]] = []
    complete = True
    for key, item in value.fields:
        if isinstance(key, f.Const):
            body += _export_value(cx, str(key.value), key, item)
            fields.append((key, f.Name(item.start, item.end, cx.exports[str(key.value)])))
        elif key is None and isinstance(item, f.Import):
            star = f.Binding(item.start, item.end, f.STAR, reexport=True)
            body.append(f.Import(item.start, item.end, item.specifier, [star]))
        else:
            fields.append((key, item))
            complete = False
    # Keys that only evaluation can tell are found through the object as a whole.
    return body if complete else body + _export_value(cx, f.WHOLE, at, f.Record(value.start, value.end, fields))


STATEMENTS: dict[str, StatementHandler] = {
    "import_statement": _import,
    "import_alias": _alias,
    "export_statement": _export,
}
