"""Functions, classes, enums and namespaces: all that opens a scope."""

from __future__ import annotations

from tree_sitter import Node as Syntax

from auditor.languages.lowering import Handler, StatementHandler
from auditor.languages.typescript.annotations import annotation, note_types, only_types, type_use
from auditor.languages.typescript.lowering import ScriptLowering, tokens
from auditor.languages.typescript.modules import declared_names
from auditor.languages.typescript.names import looks_private
from auditor.model import facts as f

_PROPERTY_MARKS = frozenset({"accessibility_modifier", "readonly", "override_modifier"})


def scope(body: list[f.Node]) -> list[f.Node]:
    """Hoist function declarations, and keep a type or namespace from hiding the value that shares its name."""
    hoisted: list[f.Node] = []
    rest: list[f.Node] = []
    merged: list[f.Class | f.Namespace] = []
    for node in body:
        (hoisted if type(node) is f.Function and node.name else rest).append(node)
        if type(node) is f.Namespace or (type(node) is f.Class and node.kind == "type"):
            merged.append(node)
    if merged:
        others = set(body).difference(merged)
        values = {name for node in others if not isinstance(node, f.Name) for name in declared_names(node)}
        for twin in merged:
            if twin.name and twin.name.id in values:
                twin.name.id = f"<type {twin.name.id}>"
    return hoisted + rest


def _decorators(cx: ScriptLowering, node: Syntax) -> tuple[f.Node, ...]:
    return tuple(cx.lower(decorator) for decorator in node.children_by_field_name("decorator"))


def _parameter(cx: ScriptLowering, node: Syntax) -> f.Param:
    start, end = node.start_byte, node.end_byte
    if node.type in ("required_parameter", "optional_parameter"):
        target = cx.field(node, "pattern")
        param = f.Param(start, end, target, annotation(cx, node), cx.optional(node, "value"), "", _decorators(cx, node))
    elif node.type == "assignment_pattern":
        param = f.Param(start, end, cx.field(node, "left"), default=cx.field(node, "right"))
    else:
        param = f.Param(start, end, cx.lower(node))
    if isinstance(param.target, f.Op) and param.target.operands:
        param.target, param.rest = param.target.operands[0], "positional"
    return param


def _function(cx: ScriptLowering, node: Syntax) -> f.Function:
    start, end = node.start_byte, node.end_byte
    outer = cx.before, cx.after
    cx.before, cx.after = [], []
    cx.depth += 1
    listed = node.child_by_field_name("parameters")
    single = node.child_by_field_name("parameter") if listed is None else None
    params = [_parameter(cx, child) for child in ([single] if single else cx.parts(listed))]
    if params and isinstance(first := params[0].target, f.Name) and first.id == "this":
        cx.before += filter(None, [params.pop(0).type])
    note_types(cx, node, "type_parameters")
    written = node.child_by_field_name("body")
    if written is None:
        body = []
    elif written.type == "statement_block":
        body = scope(cx.statements(written.named_children))
    else:
        body = [f.Return(written.start_byte, written.end_byte, cx.lower(written))]
    # Types go outside, so that a body is empty exactly when it was written so.
    outer[0].extend(cx.before)
    function = f.Function(start, end, None, params, cx.after + body, returns=annotation(cx, node, "return_type"))
    cx.before, cx.after = outer
    cx.depth -= 1
    if node.type == "arrow_function":
        function.is_async = cx.source.startswith(b"async", start) and "async" in tokens(node)
    else:
        keywords = tokens(node)
        function.receiver = "this"
        function.is_async = "async" in keywords
        function.static = "static" in keywords or "static get" in keywords
        function.role = "property" if "get" in keywords or "static get" in keywords else ""
    return function


def _function_declaration(cx: ScriptLowering, node: Syntax) -> list[f.Node]:
    function = _function(cx, node)
    function.name = cx.label(node.child_by_field_name("name"))
    if function.name:
        cx.loaders.discard(function.name.id)
    return [function]


def _class(cx: ScriptLowering, node: Syntax) -> f.Class:
    found = f.Class(node.start_byte, node.end_byte, None, [], [], _decorators(cx, node), constructor="constructor")
    note_types(cx, node, "type_parameters")
    for clause in (clause for child in cx.parts(node) if child.type == "class_heritage" for clause in cx.parts(child)):
        if clause.type == "implements_clause":
            found.implements = tuple(type_use(cx, interface) for interface in cx.parts(clause))
        elif clause.type == "extends_clause":
            found.bases.append(cx.field(clause, "value"))
            note_types(cx, clause, "type_arguments")
        else:
            found.bases.append(cx.lower(clause))
    private: set[str] = set()
    decorators: list[Syntax] = []
    written = node.child_by_field_name("body")
    cx.depth += 1
    for member in cx.parts(written):
        if member.type == "decorator":
            decorators.append(member)
        else:
            found.body += _member(cx, member, decorators + member.children_by_field_name("decorator"), private)
            decorators = []
    cx.depth -= 1
    found.private = frozenset(private)
    cx.private |= private
    return found


def _is_private(cx: ScriptLowering, member: Syntax, name: str) -> bool:
    return looks_private(name) or any(
        child.type == "accessibility_modifier" and cx.text(child) == "private" for child in member.named_children
    )


def _member(cx: ScriptLowering, node: Syntax, decorators: list[Syntax], private: set[str]) -> list[f.Node]:
    if node.type == "class_static_block":
        return cx.block(node, "body")
    written = node.child_by_field_name("name") or node.child_by_field_name("property")
    if written is None or node.type == "index_signature":
        return [only_types(cx, node)]
    name = cx.label(written)
    if name is None:
        cx.before.append(cx.lower(written))
        name = f.Name(written.start_byte, written.end_byte, cx.text(written))
    if name.id != "constructor" and _is_private(cx, node, name.id):
        private.add(name.id)
    if node.type.endswith("signature"):
        return [only_types(cx, node)]
    applied = tuple(map(cx.lower, decorators))
    start = min(child.start_byte for child in (node, *decorators))
    if node.type == "method_definition":
        method = _function(cx, node)
        if "set" in tokens(node):
            name.id = f"<set {name.id}>"
        fields = _parameter_properties(cx, node, method, private) if name.id == "constructor" else []
        private.update(_own_fields(method.body).intersection(cx.private))
    else:
        value, declared = cx.optional(node, "value"), annotation(cx, node)
        if not isinstance(value, f.Function):
            return [*applied, f.Assign(start, node.end_byte, name, value, type=declared)]
        # A function in a field sees the instance as `this`, just as a method does.
        method, fields = value, [declared] if declared else []
        method.receiver, method.static = "this", "static" in tokens(node)
    method.start, method.name, method.decorators = start, name, applied
    return [*fields, method]


def _own_fields(body: list[f.Node]) -> set[str]:
    """The underscore fields that these statements set on `this`."""
    found = set()
    for node in body:
        match node:
            case f.Assign(target=f.Attr(target=f.Name(id="this"), name=name)) if looks_private(name):
                found.add(name)
    return found


def _parameter_properties(cx: ScriptLowering, node: Syntax, constructor: f.Function, private: set[str]) -> list[f.Node]:
    """Give `constructor(private a: A)` its assignment, and return the fields that it declares."""
    listed = node.child_by_field_name("parameters")
    written = {child.start_byte: child for child in (cx.parts(listed))}
    fields: list[f.Node] = []
    for param in constructor.params:
        name, start, end = param.target, param.start, param.end
        if isinstance(name, f.Name) and start in written and tokens(written[start]) & _PROPERTY_MARKS:
            target = f.Attr(name.start, name.end, f.Name(name.start, name.start, "this"), name.id)
            constructor.body.insert(len(fields), f.Assign(start, end, target, name, declares=False))
            fields.append(f.Assign(start, end, name, None, type=param.type))
            if _is_private(cx, written[start], name.id):
                private.add(name.id)
    return fields


def _class_declaration(cx: ScriptLowering, node: Syntax) -> list[f.Node]:
    found = _class(cx, node)
    found.name = cx.label(node.child_by_field_name("name"))
    return [found]


def _enum(cx: ScriptLowering, node: Syntax) -> list[f.Node]:
    body: list[f.Node] = []
    following: int | None = 0
    listed = node.child_by_field_name("body")
    for member in cx.parts(listed):
        start, end = member.start_byte, member.end_byte
        value = cx.optional(member, "value") or (None if following is None else f.Const(start, end, following))
        following = value.value + 1 if isinstance(value, f.Const) and isinstance(value.value, int) else None
        name = cx.label(member.child_by_field_name("name") or member) or cx.name(member)
        body.append(f.Assign(start, end, name, value))
    return [f.Class(node.start_byte, node.end_byte, cx.label(node.child_by_field_name("name")), [], body, kind="enum")]


def _namespace(cx: ScriptLowering, node: Syntax) -> list[f.Node]:
    cx.depth += 1
    body = scope(cx.block(node, "body"))
    cx.depth -= 1
    name = cx.name(node.child_by_field_name("name") or node)
    for part in reversed(name.id.split(".")):
        body = [f.Namespace(node.start_byte, node.end_byte, f.Name(name.start, name.end, part), body)]
    return body


VALUES: dict[str, Handler] = {
    "arrow_function function_expression generator_function method_definition": _function,
    "class": _class,
}


STATEMENTS: dict[str, StatementHandler] = {
    "function_declaration generator_function_declaration": _function_declaration,
    "class_declaration abstract_class_declaration": _class_declaration,
    "enum_declaration": _enum,
    "internal_module module": _namespace,
}
