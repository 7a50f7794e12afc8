"""Lowers imports, constants, variables, types and functions."""

from __future__ import annotations

from tree_sitter import Node as Syntax

from auditor.languages.go.annotations import (
    annotation,
    as_types,
    core_type,
    is_builtin,
    mentioned,
    struct_fields,
    type_use,
    uses,
)
from auditor.languages.go.literals import folded, string_value
from auditor.languages.go.lowering import GoLowering, named_in, scoped
from auditor.languages.go.names import guess_package, has_prefix, is_unexported
from auditor.languages.go.statements import bind, sequence
from auditor.languages.lowering import Handler, group, last_name, other
from auditor.model import facts as f

_SUITE_HOOKS: dict[str, f.FunctionRole] = {
    "SetupSuite": "setup",
    "SetupTest": "setup",
    "SetUpSuite": "setup",
    "SetUpTest": "setup",
    "SetupSubTest": "setup",
    "BeforeTest": "setup",
    "TearDownSuite": "teardown",
    "TearDownTest": "teardown",
    "TearDownSubTest": "teardown",
    "AfterTest": "teardown",
}


def _type_name(param: f.Param) -> str:
    """The last name of a parameter's type, so that the name under which `testing` is imported is no matter."""
    return last_name(param.type.main) if param.type else ""


def _role(name: str, function: f.Function) -> f.FunctionRole:
    if function.returns:
        return ""
    takes = [_type_name(param) for param in function.params]
    if function.owner is not None:
        return "test" if has_prefix(name, "Test") and takes in ([], ["T"], ["C"]) else _SUITE_HOOKS.get(name, "")
    if name == "init" or (name == "TestMain" and takes == ["M"]):
        return "setup"
    is_test = (has_prefix(name, "Test") and takes == ["T"]) or (has_prefix(name, "Fuzz") and takes == ["F"])
    return "test" if is_test else ""


def _import_spec(cx: GoLowering, node: Syntax) -> f.Node:
    path, alias = node.child_by_field_name("path"), node.child_by_field_name("name")
    if path is None:
        return other(node, [])
    start, end = node.start_byte, node.end_byte
    specifier = f.Name(path.start_byte, path.end_byte, string_value(cx.source[path.start_byte : path.end_byte]))
    local = cx.text(alias) or guess_package(specifier.id)
    cx.scopes[-1].setdefault(local, local)
    binding = f.Binding(start, end, f.STAR if local == "." else local, guessed=alias is None)
    return f.Import(start, end, specifier, [] if local == f.DISCARD else [binding])


def _names(cx: GoLowering, node: Syntax) -> list[f.Node]:
    return [cx.name(name) for name in named_in(node, "name")]


def _var_spec(cx: GoLowering, node: Syntax) -> f.Node:
    values = cx.listed(node, "value")
    return bind(cx, node, _names(cx, node), values, True, annotation(cx, node))


def _const_declaration(cx: GoLowering, node: Syntax) -> f.Node:
    constants: list[f.Node] = []
    pattern = node
    for position, spec in enumerate(child for child in node.named_children if child.type == "const_spec"):
        cx.iota = position
        # A constant without a value repeats the type and the expression of the one before it.
        pattern = spec if spec.child_by_field_name("value") else pattern
        values = [folded(value) for value in cx.listed(pattern, "value")]
        constants.append(bind(cx, spec, _names(cx, spec), values, True, annotation(cx, pattern)))
    return group(node, constants)


def _type_spec(cx: GoLowering, node: Syntax) -> f.Node:
    name, written = node.child_by_field_name("name"), node.child_by_field_name("type")
    core = core_type(cx, written)
    if name is None or written is None or core is None:
        return other(node, cx.each(node))
    declared = f.Class(node.start_byte, node.end_byte, cx.name(name), [], [])
    if core.type == "struct_type":
        _struct(cx, core, declared)
    elif core.type == "interface_type":
        _interface(cx, core, declared)
    else:
        _inherit(cx, type_use(cx, written), declared)
    if core.type in ("interface_type", "function_type"):
        declared.kind = "type"
    elif core.type != "struct_type" and not declared.bases:
        declared.kind = "enum"  # As in `type State int`: calling it only converts a value.
    declared.body += uses(cx, node.child_by_field_name("type_parameters"))
    declared.private = frozenset(filter(is_unexported, declared_names(declared.body)))
    return declared


def _inherit(cx: GoLowering, base: f.TypeUse, declared: f.Class) -> None:
    if base.main and not is_builtin(base.main):
        declared.bases.append(base.main)
    declared.body += as_types(base.others)


def _struct(cx: GoLowering, struct: Syntax, declared: f.Class) -> None:
    """An embedded type is a base and also a field, as it has a name and a place in positional literals."""
    for name, field in struct_fields(cx, struct):
        hint = annotation(cx, field)
        declared.body.append(f.Assign(field.start_byte, field.end_byte, name, None, type=hint))
        if hint and hint.main and field.child_by_field_name("name") is None:
            declared.bases.append(hint.main)


def _interface(cx: GoLowering, interface: Syntax, declared: f.Class) -> None:
    for member in cx.parts(interface):
        if member.type == "method_elem":
            method = _function(cx, member)
            method.receiver = f.DISCARD
            declared.body.append(method)
        elif len(alternatives := cx.parts(member)) == 1:
            _inherit(cx, type_use(cx, alternatives[0]), declared)
        else:
            declared.body += uses(cx, member)


def _function_declaration(cx: GoLowering, node: Syntax) -> f.Node:
    outer, cx.variables = cx.variables, set(cx.variables)
    receivers = _params(cx, node.child_by_field_name("receiver"))
    function = _function(cx, node)
    cx.variables = outer
    for receiver in receivers:
        function.owner = _type_name(receiver)
        function.receiver = receiver.target.id if isinstance(receiver.target, f.Name) else f.DISCARD
    if function.name:
        function.role = _role(function.name.id, function)
    return function


def _function(cx: GoLowering, node: Syntax) -> f.Function:
    name, result = node.child_by_field_name("name"), node.child_by_field_name("result")
    params = _params(cx, node.child_by_field_name("parameters"))
    body = uses(cx, node.child_by_field_name("type_parameters"))
    returns = type_use(cx, result) if result else None
    results: list[f.Name] = []
    if result and returns and result.type == "parameter_list" and (listed := _params(cx, result)):
        returns.main = listed[0].type.main if listed[0].type else None
        returns.others = [name for name in returns.others if not returns.main or name.start != returns.main.start]
        results = [param.target for param in listed if isinstance(param.target, f.Name)]
        body += [
            f.Assign(param.start, param.end, param.target, None, type=param.type)
            for param in listed
            if node.child_by_field_name("body") and param.target.end > param.target.start
        ]
    outer, cx.results = cx.results, results
    body += cx.block(node, "body")
    cx.results = outer
    return f.Function(node.start_byte, node.end_byte, cx.name(name) if name else None, params, body, returns=returns)


def _params(cx: GoLowering, listed: Syntax | None) -> list[f.Param]:
    params: list[f.Param] = []
    for declaration in cx.parts(listed):
        start, end = declaration.start_byte, declaration.end_byte
        names = _names(cx, declaration) or [f.Name(start, start, f.DISCARD)]
        cx.declare(names)
        if declaration.type == "variadic_parameter_declaration":
            hint = f.TypeUse(start, end, None, mentioned(cx, declaration))
            params.append(f.Param(start, end, names[0], hint, rest="positional"))
        elif declaration.type == "parameter_declaration":
            params += [f.Param(start, end, name, annotation(cx, declaration)) for name in names]
    return params


def mark_check_suites(body: list[f.Node]) -> None:
    """A gocheck suite embeds nothing. It is known by the `*C` that its tests take."""
    tests = (node for node in body if isinstance(node, f.Function) and node.role == "test")
    suites = {test.owner for test in tests if list(map(_type_name, test.params)) == ["C"]}
    for node in body:
        if isinstance(node, f.Class) and node.name and node.name.id in suites:
            node.is_suite = True


def declared_names(body: list[f.Node]) -> list[str]:
    """The names that a block declares directly, methods among them."""
    names: list[f.Node | None] = []
    for node in body:
        if isinstance(node, (f.Function, f.Class)):
            names.append(node.name)
        elif isinstance(node, f.Assign) and node.declares:
            names += node.target.items if isinstance(node.target, f.Items) else [node.target]
    return [name.id for name in names if isinstance(name, f.Name) and name.id != f.DISCARD]


VALUES: dict[str, Handler] = {
    "import_declaration import_spec_list var_declaration var_spec_list type_declaration": sequence,
    "import_spec": _import_spec,
    "var_spec": _var_spec,
    "const_declaration": _const_declaration,
    "type_spec type_alias": _type_spec,
    "func_literal": scoped(_function, is_function=True),
    "function_declaration method_declaration": scoped(_function_declaration, is_function=True),
}
