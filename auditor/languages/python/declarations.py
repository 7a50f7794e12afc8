"""Lowering imports, functions and classes."""

from __future__ import annotations

from collections.abc import Iterator
from sys import intern

from tree_sitter import Node as Syntax

from auditor.languages.lowering import Handler, StatementHandler, last_name, other, unwrapped
from auditor.languages.python.expressions import annotation, arguments, as_type, parameters
from auditor.languages.python.lowering import PythonLowering, Scope
from auditor.languages.python.surface import bound_names, defined_names, flatten, is_private, strings_in
from auditor.model import facts as f

_SETUP = ("setUp", "setUpClass", "setUpTestData", "setUpModule", "asyncSetUp")
_TEARDOWN = ("tearDown", "tearDownClass", "tearDownModule", "asyncTearDown")
_LEVELS = ("method", "class", "function", "module")
_HOOKS: dict[str, f.FunctionRole] = {
    **dict.fromkeys((*_SETUP, *(f"setup_{level}" for level in _LEVELS)), "setup"),
    **dict.fromkeys((*_TEARDOWN, *(f"teardown_{level}" for level in _LEVELS)), "teardown"),
}
_PROPERTIES = frozenset(("property", "cached_property"))
_BUILTIN_DECORATORS = _PROPERTIES | {"staticmethod", "classmethod"}
_TYPING = ("typing", "typing_extensions")


def _imported(cx: PythonLowering, node: Syntax) -> list[tuple[f.Binding, bool]]:
    """A binding for each `a.b` or `a.b as c` of a statement, and whether it has an alias."""
    found = []
    for child in node.children_by_field_name("name"):
        alias = child.child_by_field_name("alias")
        steps = tuple(cx.name(step) for step in cx.parts(child.child_by_field_name("name") or child))
        if steps:
            local = cx.name(alias).id if alias else steps[0].id
            found.append((f.Binding(child.start_byte, child.end_byte, local, steps, cx.type_only), bool(alias)))
            if alias and local == steps[-1].id:
                cx.republished.add(child.start_byte)
    return found


def _import_statement(cx: PythonLowering, node: Syntax) -> list[f.Node]:
    found: list[f.Node] = []
    for binding, aliased in _imported(cx, node):
        module, binding.steps = binding.steps[0], binding.steps[1:]
        binding.modules = bool(binding.steps)
        binding.head = binding.modules and not aliased
        if module.id in _TYPING:
            cx.casts.add(f"{binding.local}.cast")
        found.append(f.Import(node.start_byte, node.end_byte, module, [binding]))
    return found


def _import_from_statement(cx: PythonLowering, node: Syntax) -> f.Node:
    # `__future__` is a keyword of the grammar, and so not in the field.
    written = node.child_by_field_name("module_name") or node.children[1]
    specifier = "".join(cx.text(written).replace("\\", "").split())
    module = f.Name(written.start_byte, written.end_byte, intern(specifier))
    bindings = [binding for binding, _ in _imported(cx, node)]
    bindings += [
        f.Binding(star.start_byte, star.end_byte, f.STAR, type_only=cx.type_only, reexport=cx.is_package)
        for star in node.named_children
        if star.type == "wildcard_import"
    ]
    if specifier in _TYPING:
        cx.casts.update(one.local for one in bindings if one.local and one.steps and one.steps[0].id == "cast")
    return f.Import(node.start_byte, node.end_byte, module, bindings)


def _decorated_definition(cx: PythonLowering, node: Syntax) -> f.Node:
    decorators = tuple(unwrapped(cx, child) for child in node.named_children if child.type == "decorator")
    definition = node.child_by_field_name("definition")
    if definition is None:
        return other(node, list(decorators))
    lower = _class_definition if definition.type == "class_definition" else _function_definition
    found = lower(cx, definition, decorators)
    found.start = node.start_byte
    return found


def _declared(cx: PythonLowering, node: Syntax) -> f.Name:
    return cx.name(node.child_by_field_name("name") or node)


def _bounds(cx: PythonLowering, node: Syntax) -> list[f.TypeUse]:
    """The types that the type parameters of a declaration mention."""
    written = node.child_by_field_name("type_parameters")
    return [] if written is None else [as_type(cx, other(written, cx.each(written)))]


def _scoped_body(cx: PythonLowering, node: Syntax, scope: Scope) -> list[f.Node]:
    around, cx.scope = cx.scope, scope
    body = cx.suite(node.child_by_field_name("body"), documented=True)
    cx.scope = around
    return body


def _function_definition(cx: PythonLowering, node: Syntax, decorators: tuple[f.Node, ...] = ()) -> f.Node:
    name = _declared(cx, node)
    found = f.Function(node.start_byte, node.end_byte, name, parameters(cx, node.child_by_field_name("parameters")), [])
    found.is_async = cx.source.startswith(b"async", found.start)
    found.returns = annotation(cx, node, "return_type")
    for bounds in _bounds(cx, node):
        found.returns = found.returns or f.TypeUse(bounds.start, bounds.end, None, [])
        found.returns.others += bounds.others
    if cx.scope.kind != "function":
        found.role = "test" if name.id.startswith("test") else _HOOKS.get(name.id, "")
    found.decorators = decorators
    receiver = cx.scope.receiver
    if cx.scope.kind == "class":
        _make_method(found, name.id)
        receiver = found.receiver
    found.body = _scoped_body(cx, node, Scope("function", receiver, cx.scope.attributes))
    return found


def _class_definition(cx: PythonLowering, node: Syntax, decorators: tuple[f.Node, ...] = ()) -> f.Node:
    name = _declared(cx, node)
    found = f.Class(node.start_byte, node.end_byte, name, [], [*_bounds(cx, node)], decorators, constructor="__init__")
    _inherit(cx, found, node.child_by_field_name("superclasses"))
    if found.kind == "enum":
        cx.class_kinds[name.id] = "enum"
    members: set[str] = set()
    found.body += _scoped_body(cx, node, Scope("class", None, members))
    members.update(defined_names(found.body))
    found.is_suite = name.id.startswith("Test") and "__init__" not in members  # pytest cannot build such a class.
    for member in flatten(found.body):
        if isinstance(member, f.Assign) and member.value:
            if "__slots__" in bound_names(member.target):
                members.update(strings_in(member.value))
            elif "__test__" in bound_names(member.target) and isinstance(member.value, f.Const):
                found.is_suite = bool(member.value.value)
    if any("Test" in last_name(each) for each in (name, *found.bases)):
        _mark_wrapping_hooks(found)
    elif "__init__" in members:
        found.body += list(_typed_fields(found.body))
    private = set(filter(is_private, members))
    private.update([f"_{name.id.lstrip('_')}{member}" for member in private if member.startswith("__")])
    found.private = frozenset(private)
    cx.private |= private
    return found


def _inherit(cx: PythonLowering, found: f.Class, written: Syntax | None) -> None:
    bases, keywords = arguments(cx, written)
    found.body += [value for _, value in keywords]
    for base in bases:
        if isinstance(base, f.Index):
            found.body.append(as_type(cx, base.key))
            base = base.target
        found.bases.append(base)
        found.kind = cx.class_kinds.get(last_name(base), found.kind)


def _make_method(method: f.Function, name: str) -> None:
    applied = {last_name(decorator) for decorator in method.decorators}
    if applied:
        method.decorators = tuple(one for one in method.decorators if last_name(one) not in _BUILTIN_DECORATORS)
        method.static = "staticmethod" in applied or "classmethod" in applied
        if applied & _PROPERTIES:
            method.role = "property"
        # A setter or deleter has the name of its property, which it must not replace.
        if any(isinstance(one, f.Attr) and last_name(one.target) == name for one in method.decorators):
            method.name, method.role = None, ""
    if method.params and not method.params[0].rest and "staticmethod" not in applied:
        method.receiver = last_name(method.params.pop(0).target)


def _mark_wrapping_hooks(suite: f.Class) -> None:
    """Older runners call `setup` too, and a suite may wrap each test by overriding `__init__` or `run`."""
    for method in (node for node in suite.body if type(node) is f.Function and not node.role):
        signature = [last_name(method.name), *(last_name(param.target) for param in method.params)]
        if signature[0] == "__init__" or signature in (["setup"], ["run", "result"]):
            method.role = "setup"


def _typed_fields(body: list[f.Node]) -> Iterator[f.Assign]:
    """A declaration for each field whose class the constructor shows, by an annotation or by building it."""
    for method in (node for node in body if type(node) is f.Function and last_name(node.name) == "__init__"):
        given = {last_name(param.target): param.type for param in method.params}
        for node in method.body:
            match node:
                case f.Assign(target=f.Attr(target=f.Name(id=method.receiver)) as field, value=value):
                    kind = node.type or _type_of(value, given)
                    if kind is not None and field.name not in defined_names(body):
                        yield f.Assign(
                            node.start, node.end, f.Name(field.start, field.end, field.name), None, type=kind
                        )


def _type_of(value: f.Node | None, given: dict[str, f.TypeUse | None]) -> f.TypeUse | None:
    match value:
        case f.Name():
            return given.get(value.id)
        case f.Call() if last_name(value.callee)[:1].isupper():
            return f.TypeUse(value.start, value.end, value.callee, [])
        case f.Op(operator="or", operands=[first, second]):
            return _type_of(first, given) or _type_of(second, given)
    return None


VALUES: dict[str, Handler] = {
    "import_from_statement future_import_statement": _import_from_statement,
    "decorated_definition": _decorated_definition,
    "function_definition": _function_definition,
    "class_definition": _class_definition,
}
STATEMENTS: dict[str, StatementHandler] = {"import_statement": _import_statement}
