"""Lowers imports, constants, variables, types and functions."""

from __future__ import annotations

from tree_sitter import Node as Syntax

from auditor.languages.go.literals import folded, string_value
from auditor.languages.go.lowering import as_types, core_type, group, is_builtin, named_in, other, parts
from auditor.languages.go.names import guess_package, is_unexported
from auditor.languages.go.statements import Statements
from auditor.model.facts import (
    DISCARD,
    STAR,
    Assign,
    Attr,
    Binding,
    Class,
    Function,
    FunctionRole,
    Import,
    Items,
    Name,
    Node,
    Param,
    TypeUse,
)

_SUITE_HOOKS: dict[str, FunctionRole] = {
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


def _type_name(param: Param) -> str:
    """The last name of a parameter's type, so that the name under which `testing` is imported is no matter."""
    main = param.type.main if param.type else None
    return main.name if isinstance(main, Attr) else main.id if isinstance(main, Name) else ""


def _has_prefix(name: str, prefix: str) -> bool:
    return name.startswith(prefix) and not name[len(prefix) : len(prefix) + 1].islower()


def _role(name: str, function: Function) -> FunctionRole:
    if function.returns:
        return ""
    takes = [_type_name(param) for param in function.params]
    if function.owner is not None:
        return "test" if _has_prefix(name, "Test") and takes in ([], ["T"], ["C"]) else _SUITE_HOOKS.get(name, "")
    if name == "init" or (name == "TestMain" and takes == ["M"]):
        return "setup"
    is_test = (_has_prefix(name, "Test") and takes == ["T"]) or (_has_prefix(name, "Fuzz") and takes == ["F"])
    return "test" if is_test else ""


class Declarations(Statements):
    def on_import_spec(self, node: Syntax) -> Node:
        path, alias = node.child_by_field_name("path"), node.child_by_field_name("name")
        if path is None:
            return other(node)
        start, end = node.start_byte, node.end_byte
        specifier = Name(path.start_byte, path.end_byte, string_value(self.source[path.start_byte : path.end_byte]))
        local = self.text(alias) or guess_package(specifier.id)
        self.scopes.declare(Name(start, end, local), local)
        binding = Binding(start, end, STAR if local == "." else local, guessed=alias is None)
        return Import(start, end, specifier, [] if local == DISCARD else [binding])

    def _names(self, node: Syntax) -> list[Node]:
        return [self.name(name) for name in named_in(node, "name")]

    def on_var_spec(self, node: Syntax) -> Node:
        values = self.each(node.child_by_field_name("value"))
        return self.bind(node, self._names(node), values, True, self.annotation(node))

    def on_const_declaration(self, node: Syntax) -> Node:
        constants: list[Node] = []
        pattern = node
        for position, spec in enumerate(child for child in node.named_children if child.type == "const_spec"):
            self.iota = position
            # A constant without a value repeats the type and the expression of the one before it.
            pattern = spec if spec.child_by_field_name("value") else pattern
            values = [folded(value) for value in self.each(pattern.child_by_field_name("value"))]
            constants.append(self.bind(spec, self._names(spec), values, True, self.annotation(pattern)))
        return group(node, constants)

    def on_type_spec(self, node: Syntax) -> Node:
        name, written = node.child_by_field_name("name"), node.child_by_field_name("type")
        core = core_type(written)
        if name is None or written is None or core is None:
            return other(node, self.each(node))
        declared = Class(node.start_byte, node.end_byte, self.name(name), [], [])
        if core.type == "struct_type":
            self._struct(core, declared)
        elif core.type == "interface_type":
            self._interface(core, declared)
        else:
            self._inherit(self.type_use(written), declared)
        if core.type in ("interface_type", "function_type"):
            declared.kind = "type"
        elif core.type != "struct_type" and not declared.bases:
            declared.kind = "enum"  # As in `type State int`: calling it only converts a value.
        declared.body += self.uses(node.child_by_field_name("type_parameters"))
        declared.private = frozenset(filter(is_unexported, declared_names(declared.body)))
        return declared

    on_type_alias = on_type_spec

    def _inherit(self, base: TypeUse, declared: Class) -> None:
        if base.main and not is_builtin(base.main):
            declared.bases.append(base.main)
        declared.body += as_types(base.others)

    def _struct(self, struct: Syntax, declared: Class) -> None:
        """An embedded type is a base and also a field, as it has a name and a place in positional literals."""
        for name, field in self.struct_fields(struct):
            hint = self.annotation(field)
            declared.body.append(Assign(field.start_byte, field.end_byte, name, None, type=hint))
            if hint and hint.main and field.child_by_field_name("name") is None:
                declared.bases.append(hint.main)

    def _interface(self, interface: Syntax, declared: Class) -> None:
        for member in parts(interface):
            if member.type == "method_elem":
                method = self._function(member)
                method.receiver = DISCARD
                declared.body.append(method)
            elif len(alternatives := parts(member)) == 1:
                self._inherit(self.type_use(alternatives[0]), declared)
            else:
                declared.body += self.uses(member)

    def on_func_literal(self, node: Syntax) -> Node:
        return self._function(node)

    def on_function_declaration(self, node: Syntax) -> Node:
        outer, self.variables = self.variables, set(self.variables)
        receivers = self._params(node.child_by_field_name("receiver"))
        function = self._function(node)
        self.variables = outer
        for receiver in receivers:
            function.owner = _type_name(receiver)
            function.receiver = receiver.target.id if isinstance(receiver.target, Name) else DISCARD
        if function.name:
            function.role = _role(function.name.id, function)
        return function

    on_method_declaration = on_function_declaration

    def _function(self, node: Syntax) -> Function:
        name, result, block = (node.child_by_field_name(field) for field in ("name", "result", "body"))
        params = self._params(node.child_by_field_name("parameters"))
        body = self.uses(node.child_by_field_name("type_parameters"))
        returns = result and self.type_use(result)
        results: list[Name] = []
        if result and returns and result.type == "parameter_list" and (listed := self._params(result)):
            returns.main = listed[0].type.main if listed[0].type else None
            returns.others = [name for name in returns.others if not returns.main or name.start != returns.main.start]
            results = [param.target for param in listed if isinstance(param.target, Name)]
            body += [
                Assign(param.start, param.end, param.target, None, type=param.type)
                for param in listed
                if block and param.target.end > param.target.start
            ]
        outer, self.results = self.results, results
        body += self.block([block])
        self.results = outer
        return Function(node.start_byte, node.end_byte, name and self.name(name), params, body, returns=returns)

    def _params(self, listed: Syntax | None) -> list[Param]:
        params: list[Param] = []
        for declaration in parts(listed):
            start, end = declaration.start_byte, declaration.end_byte
            names = self._names(declaration) or [Name(start, start, DISCARD)]
            self.declare(names)
            if declaration.type == "variadic_parameter_declaration":
                hint = TypeUse(start, end, None, self.mentioned(declaration))
                params.append(Param(start, end, names[0], hint, rest="positional"))
            elif declaration.type == "parameter_declaration":
                params += [Param(start, end, name, self.annotation(declaration)) for name in names]
        return params


def mark_check_suites(body: list[Node]) -> None:
    """A gocheck suite embeds nothing. It is known by the `*C` that its tests take."""
    tests = (node for node in body if isinstance(node, Function) and node.role == "test")
    suites = {test.owner for test in tests if list(map(_type_name, test.params)) == ["C"]}
    for node in body:
        if isinstance(node, Class) and node.name and node.name.id in suites:
            node.is_suite = True


def declared_names(body: list[Node]) -> list[str]:
    """The names that a block declares directly, methods among them."""
    names: list[Node | None] = []
    for node in body:
        if isinstance(node, (Function, Class)):
            names.append(node.name)
        elif isinstance(node, Assign) and node.declares:
            names += node.target.items if isinstance(node.target, Items) else [node.target]
    return [name.id for name in names if isinstance(name, Name) and name.id != DISCARD]
