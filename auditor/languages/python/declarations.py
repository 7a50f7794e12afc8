"""Lowering imports, functions and classes."""

from __future__ import annotations

from collections.abc import Iterator
from sys import intern

from tree_sitter import Node as Syntax

from auditor.languages.python.annotations import last_name
from auditor.languages.python.expressions import TRIVIA, parts
from auditor.languages.python.grammar import GRAMMAR, KINDS
from auditor.languages.python.statements import Statements
from auditor.languages.python.surface import bound_names, defined_names, flatten, is_private, strings_in
from auditor.model.facts import (
    STAR,
    Assign,
    Attr,
    Binding,
    Block,
    Call,
    Class,
    ClassKind,
    Comment,
    Const,
    Function,
    FunctionRole,
    Import,
    Index,
    Name,
    Node,
    Op,
    TypeUse,
)

_SETUP = ("setUp", "setUpClass", "setUpTestData", "setUpModule", "asyncSetUp")
_TEARDOWN = ("tearDown", "tearDownClass", "tearDownModule", "asyncTearDown")
_LEVELS = ("method", "class", "function", "module")
_HOOKS: dict[str, FunctionRole] = {
    **dict.fromkeys((*_SETUP, *(f"setup_{level}" for level in _LEVELS)), "setup"),
    **dict.fromkeys((*_TEARDOWN, *(f"teardown_{level}" for level in _LEVELS)), "teardown"),
}
_PROPERTIES = frozenset(("property", "cached_property"))
_BUILTIN_DECORATORS = _PROPERTIES | {"staticmethod", "classmethod"}
_ENUMS = ("Enum", "IntEnum", "StrEnum", "ReprEnum", "Flag", "IntFlag", "TextChoices", "IntegerChoices")
_TYPING = ("typing", "typing_extensions")
_ERROR = 0xFFFF


class Lowering(Statements):
    """Lowers one file."""

    def __init__(self, source: bytes, is_package: bool) -> None:
        super().__init__(source)
        self.is_package = is_package
        self.docstrings: list[Comment] = []
        self.private: set[str] = set()
        """The private members of all classes."""
        self.republished: set[int] = set()
        """The start of each binding written `x as x`."""
        self._scope = "module"
        self._kinds: dict[str, ClassKind] = dict.fromkeys(_ENUMS, "enum")
        self._kinds.update(Protocol="type", TypedDict="type")

    def documented(self, node: Syntax | None) -> list[Node]:
        """A body that may open with a docstring."""
        if node is None:
            return []
        children = self.lines(node)
        first = next((child for child in children if child.kind_id not in TRIVIA), None)
        if first is not None and first.type == "expression_statement" and first.child_count == 1:
            string = first.children[0]
            if string.type in ("string", "concatenated_string") and isinstance(self.lower(string), Const):
                end = string.end_byte
                self.docstrings.append(Comment(string.start_byte, end, self.text(string), True, end, docstring=True))
                children = [child for child in children if child is not first]
        return self.statements(children, node.has_error)

    def _imported(self, node: Syntax) -> list[tuple[Binding, bool]]:
        """A binding for each `a.b` or `a.b as c` of a statement, and whether it has an alias."""
        found = []
        for child in node.children_by_field_name("name"):
            alias = child.child_by_field_name("alias")
            steps = tuple(self.name(step) for step in parts(child.child_by_field_name("name") or child))
            if steps:
                local = self.name(alias).id if alias else steps[0].id
                found.append((Binding(child.start_byte, child.end_byte, local, steps, self.type_only), bool(alias)))
                if alias and local == steps[-1].id:
                    self.republished.add(child.start_byte)
        return found

    def _import_statement(self, node: Syntax) -> Node:
        found: list[Node] = []
        for binding, aliased in self._imported(node):
            module, binding.steps = binding.steps[0], binding.steps[1:]
            binding.modules = bool(binding.steps)
            binding.head = binding.modules and not aliased
            if module.id in _TYPING:
                self.casts.add(f"{binding.local}.cast")
            found.append(Import(node.start_byte, node.end_byte, module, [binding]))
        return Block(node.start_byte, node.end_byte, found)

    def _import_from_statement(self, node: Syntax) -> Node:
        # `__future__` is a keyword of the grammar, and so not in the field.
        written = node.child_by_field_name("module_name") or node.children[1]
        dotted = "".join(self.text(written).replace("\\", "").split())
        module = Name(written.start_byte, written.end_byte, intern(dotted))
        bindings = [binding for binding, _ in self._imported(node)]
        bindings += [
            Binding(star.start_byte, star.end_byte, STAR, type_only=self.type_only, reexport=self.is_package)
            for star in node.named_children
            if star.type == "wildcard_import"
        ]
        if dotted in _TYPING:
            self.casts.update(one.local for one in bindings if one.local and one.steps and one.steps[0].id == "cast")
        return Import(node.start_byte, node.end_byte, module, bindings)

    _future_import_statement = _import_from_statement

    def _decorated_definition(self, node: Syntax) -> Node:
        decorators = tuple(self.only(child) for child in node.named_children if child.type == "decorator")
        definition = node.child_by_field_name("definition")
        if definition is None:
            return Op(node.start_byte, node.end_byte, "other", list(decorators))
        lower = self._class_definition if definition.type == "class_definition" else self._function_definition
        found = lower(definition, decorators)
        found.start = node.start_byte
        return found

    def _declared(self, node: Syntax) -> Name:
        return self.name(node.child_by_field_name("name") or node)

    def _bounds(self, node: Syntax) -> list[TypeUse]:
        """The types that the type parameters of a declaration mention."""
        written = node.child_by_field_name("type_parameters")
        return [] if written is None else [self.as_type(self.other(written))]

    def _function_definition(self, node: Syntax, decorators: tuple[Node, ...] = ()) -> Node:
        name = self._declared(node)
        found = Function(
            node.start_byte, node.end_byte, name, self.parameters(node.child_by_field_name("parameters")), []
        )
        found.is_async = self.source.startswith(b"async", found.start)
        found.returns = self.annotation(node, "return_type")
        for bounds in self._bounds(node):
            found.returns = found.returns or TypeUse(bounds.start, bounds.end, None, [])
            found.returns.others += bounds.others
        if self._scope != "function":
            found.role = "test" if name.id.startswith("test") else _HOOKS.get(name.id, "")
        found.decorators = decorators
        around = self._scope, self.outer, self.receiver
        if self._scope == "class":
            _make_method(found, name.id)
            self.receiver = found.receiver
        self._scope, self.outer = "function", frozenset()
        found.body = self.documented(node.child_by_field_name("body"))
        self._scope, self.outer, self.receiver = around
        return found

    def _class_definition(self, node: Syntax, decorators: tuple[Node, ...] = ()) -> Node:
        name = self._declared(node)
        found = Class(
            node.start_byte, node.end_byte, name, [], [*self._bounds(node)], decorators, constructor="__init__"
        )
        self._inherit(found, node.child_by_field_name("superclasses"))
        if found.kind == "enum":
            self._kinds[name.id] = "enum"
        around = self._scope, self.outer, self.receiver, self.attributes
        self._scope, self.outer, self.receiver, self.attributes = "class", frozenset(), None, set()
        found.body += self.documented(node.child_by_field_name("body"))
        members = self.attributes.union(defined_names(found.body))
        self._scope, self.outer, self.receiver, self.attributes = around
        found.is_suite = name.id.startswith("Test") and "__init__" not in members  # pytest cannot build such a class.
        for member in flatten(found.body):
            if isinstance(member, Assign) and member.value:
                if "__slots__" in bound_names(member.target):
                    members.update(strings_in(member.value))
                elif "__test__" in bound_names(member.target) and isinstance(member.value, Const):
                    found.is_suite = bool(member.value.value)
        if any("Test" in last_name(each) for each in (name, *found.bases)):
            _mark_wrapping_hooks(found)
        elif "__init__" in members:
            found.body += list(_typed_fields(found.body))
        private = set(filter(is_private, members))
        private.update([f"_{name.id.lstrip('_')}{member}" for member in private if member.startswith("__")])
        found.private = frozenset(private)
        self.private |= private
        return found

    def _inherit(self, found: Class, written: Syntax | None) -> None:
        bases: list[Node] = []
        keywords: list[tuple[str, Node]] = []
        if written is not None:
            self.arguments(written, bases, keywords)
        found.body += [value for _, value in keywords]
        for base in bases:
            if isinstance(base, Index):
                found.body.append(self.as_type(base.key))
                base = base.target
            found.bases.append(base)
            found.kind = self._kinds.get(last_name(base), found.kind)


def _make_method(method: Function, name: str) -> None:
    applied = {last_name(decorator) for decorator in method.decorators}
    if applied:
        method.decorators = tuple(one for one in method.decorators if last_name(one) not in _BUILTIN_DECORATORS)
        method.static = "staticmethod" in applied or "classmethod" in applied
        if applied & _PROPERTIES:
            method.role = "property"
        # A setter or deleter has the name of its property, which it must not replace.
        if any(isinstance(one, Attr) and last_name(one.target) == name for one in method.decorators):
            method.name, method.role = None, ""
    if method.params and not method.params[0].rest and "staticmethod" not in applied:
        method.receiver = last_name(method.params.pop(0).target)


def _mark_wrapping_hooks(suite: Class) -> None:
    """Older runners call `setup` too, and a suite may wrap each test by overriding `__init__` or `run`."""
    for method in (node for node in suite.body if type(node) is Function and not node.role):
        signature = [last_name(method.name), *(last_name(param.target) for param in method.params)]
        if signature[0] == "__init__" or signature in (["setup"], ["run", "result"]):
            method.role = "setup"


def _typed_fields(body: list[Node]) -> Iterator[Assign]:
    """A declaration for each field whose class the constructor shows, by an annotation or by building it."""
    for method in (node for node in body if type(node) is Function and last_name(node.name) == "__init__"):
        given = {last_name(param.target): param.type for param in method.params}
        for node in method.body:
            match node:
                case Assign(target=Attr(target=Name(id=method.receiver)) as field, value=value):
                    kind = node.type or _type_of(value, given)
                    if kind is not None and field.name not in defined_names(body):
                        yield Assign(node.start, node.end, Name(field.start, field.end, field.name), None, type=kind)


def _type_of(value: Node | None, given: dict[str, TypeUse | None]) -> TypeUse | None:
    match value:
        case Name():
            return given.get(value.id)
        case Call() if last_name(value.callee)[:1].isupper():
            return TypeUse(value.start, value.end, value.callee, [])
        case Op(operator="or", operands=[first, second]):
            return _type_of(first, given) or _type_of(second, given)
    return None


Lowering.table = {
    kind: getattr(Lowering, f"_{name}", Lowering.other) if GRAMMAR.node_kind_is_named(kind) else Lowering.other
    for kind, name in KINDS.items()
} | {_ERROR: Lowering.error}
