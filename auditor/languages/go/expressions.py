"""Lowers expressions."""

from __future__ import annotations

import re

from tree_sitter import Node as Syntax

from auditor.languages.go.literals import number_value, string_value
from auditor.languages.go.lowering import Lowering, as_types, core_type, group, is_builtin, named_in, other, parts
from auditor.model.facts import Attr, Block, Call, Cast, Const, Index, Items, Name, Node, Op, Record, TypeUse

_OPERATORS = {"&&": "and", "||": "or"}
_PREFIXES = {"!": "not", "-": "neg", "^": "other"}
_KEYWORDS = {"true": True, "false": False, "nil": None}
_FLOATING = re.compile(rb"[Ff]loat|NaN|\bnan\b|math\.")
_SEQUENCES = frozenset({"slice_type", "array_type", "implicit_length_array_type"})


def channel_slot(node: Syntax, channel: Node) -> Index:
    """A channel is modelled as a container, written and read at unknown places, so no two receives are the same."""
    return Index(node.start_byte, node.end_byte, channel, other(node))


def is_member(node: Node, package: str, name: str) -> bool:
    return type(node) is Attr and node.name == name and type(node.target) is Name and node.target.id == package


def _head(node: Node) -> str | None:
    """The first name of `a.b.c`; None for any other shape."""
    while isinstance(node, Attr):
        node = node.target
    return node.id if isinstance(node, Name) else None


class Expressions(Lowering):
    iota = 0

    def on_identifier(self, node: Syntax) -> Node:
        name = self.name(node)
        name.id = self.scopes.resolve(name.id)
        return name

    def on_iota(self, node: Syntax) -> Node:
        return Const(node.start_byte, node.end_byte, self.iota)

    def on_nil(self, node: Syntax) -> Node:
        return Const(node.start_byte, node.end_byte, _KEYWORDS[node.type])

    on_true = on_false = on_nil

    def on_int_literal(self, node: Syntax) -> Node:
        value = number_value(self.text(node))
        return other(node) if value is None else Const(node.start_byte, node.end_byte, value)

    on_float_literal = on_int_literal

    def on_interpreted_string_literal(self, node: Syntax) -> Node:
        start, end = node.start_byte, node.end_byte
        return Const(start, end, string_value(self.source[start:end]))

    on_raw_string_literal = on_rune_literal = on_interpreted_string_literal

    def on_parenthesized_expression(self, node: Syntax) -> Node:
        return group(node, self.each(node))

    on_literal_element = on_parenthesized_expression

    def on_selector_expression(self, node: Syntax) -> Node:
        name = self.text(node.child_by_field_name("field"))
        return Attr(node.start_byte, node.end_byte, self.field(node, "operand"), name)

    def on_index_expression(self, node: Syntax) -> Node:
        return Index(node.start_byte, node.end_byte, self.field(node, "operand"), self.field(node, "index"))

    def on_unary_expression(self, node: Syntax) -> Node:
        operator = self.text(node.child_by_field_name("operator"))
        operand = self.field(node, "operand")
        if operator == "<-":
            return channel_slot(node, operand)
        if operator == "!" and type(operand) is Op and operand.operator == "==":
            return self._differ(node, operand.operands)
        if operator in _PREFIXES:
            return Op(node.start_byte, node.end_byte, _PREFIXES[operator], [operand])
        return operand

    def on_binary_expression(self, node: Syntax) -> Node:
        operator = self.text(node.child_by_field_name("operator"))
        operands = [self.field(node, "left"), self.field(node, "right")]
        if operator == "!=":
            return self._differ(node, operands)
        return Op(node.start_byte, node.end_byte, _OPERATORS.get(operator, operator), operands)

    def _differ(self, node: Syntax, operands: list[Node]) -> Node:
        """`x != x` is false, unless it asks for NaN; only the words of its function can tell."""
        start, end = node.start_byte, node.end_byte
        test, (left, right) = Op(start, end, "!=", operands), operands
        if type(left) is Name and type(right) is Name and left.id == right.id:
            around = node
            while around.parent and around.parent.parent:
                around = around.parent
            if not _FLOATING.search(self.source, around.start_byte, around.end_byte):
                return Op(start, end, "and", [test, Const(start, end, False)])
        return test

    def on_variadic_argument(self, node: Syntax) -> Node:
        return Op(node.start_byte, node.end_byte, "spread", self.each(node))

    def on_type_assertion_expression(self, node: Syntax) -> Node:
        value, hint = self.field(node, "operand"), self.annotation(node)
        cast = Cast(node.start_byte, node.end_byte, value, hint) if hint else value
        holder = node.parent.parent if node.parent and node.parent.type == "expression_list" else None
        targets = (parts(holder.child_by_field_name("left")) or named_in(holder, "name")) if holder else []
        # Assigned without an `ok`, it panics on another type.
        return Op(node.start_byte, node.end_byte, "try", [cast]) if len(targets) == 1 else cast

    def on_type_instantiation_expression(self, node: Syntax) -> Node:
        generic, *arguments = parts(node)
        return self._instance(node, self.named_type(generic) or self.lower(generic), arguments)

    def _instance(self, node: Syntax, generic: Node, arguments: list[Syntax]) -> Node:
        """The generic itself, last in a block with its type arguments, unless this is an index after all."""
        key = self.named_type(arguments[0]) if len(arguments) == 1 else None
        if key and self._is_index(generic, key):
            return Index(node.start_byte, node.end_byte, generic, key)
        return group(node, [*self.uses(*arguments), generic])

    def _is_index(self, target: Node, key: Node) -> bool:
        heads = (_head(target), _head(key))
        return None in heads or not self.variables.isdisjoint(heads)

    def on_type_conversion_expression(self, node: Syntax) -> Node:
        """The grammar also reads `f[T](x)` and `table[key](x)` as conversions."""
        start, end = node.start_byte, node.end_byte
        value, written = self.field(node, "operand"), node.child_by_field_name("type")
        if written and written.type == "generic_type" and (generic := self.named_type(written)):
            arguments = [
                inner for outer in parts(written.child_by_field_name("type_arguments")) for inner in parts(outer)
            ]
            callee = self._instance(written, generic, arguments)
            if isinstance(callee, Index):
                return Call(start, end, callee, [value])
            return group(node, [*self.uses(*arguments), Call(start, end, generic, [value])])
        return Cast(start, end, value, self.type_use(written)) if written and self.mentioned(written) else value

    def on_call_expression(self, node: Syntax) -> Node:
        start, end = node.start_byte, node.end_byte
        callee = self.field(node, "function")
        written = parts(node.child_by_field_name("arguments"))
        if type(callee) is Name and written and (built := self._builtin(node, callee, written)):
            return built
        args = [self.lower(argument) for argument in written]
        if len(args) == 2 and is_member(callee, "reflect", "DeepEqual"):
            return Op(start, end, "==", args)
        if len(args) == 1 and self.source.startswith(b"(*", start) and self._may_be_type(node, callee):
            return Cast(start, end, args[0], TypeUse(callee.start, callee.end, callee, []))
        if type(callee) is Index and not self._is_index(callee.target, callee.key):
            return group(node, [*as_types([callee.key]), Call(start, end, callee.target, args)])
        call = Call(start, end, callee, args)
        type_arguments = node.child_by_field_name("type_arguments")
        if type_arguments is None:
            return call
        instance = self._instance(node, callee, [inner for outer in parts(type_arguments) for inner in parts(outer)])
        if isinstance(instance, Index):
            return Call(start, end, instance, args)
        return group(node, [*self.uses(type_arguments), call])

    def _may_be_type(self, call: Syntax, callee: Node) -> bool:
        """Whether `(*x)(y)` converts to a pointer type, and does not call through a pointer."""
        head = _head(callee)
        return callee.start > call.start_byte and head is not None and head not in self.variables

    def _builtin(self, node: Syntax, callee: Name, written: list[Syntax]) -> Node | None:
        first = written[0]
        if callee.id in self.variables:
            return None
        if is_builtin(callee) and len(written) == 1:
            value = self.lower(first)
            # A number may lose bits, so what is converted is not written the same as the original.
            is_lossy = callee.id[-1].isdigit() and isinstance(value, (Name, Attr, Index))
            return Block(node.start_byte, node.end_byte, [value]) if is_lossy else value
        if callee.id == "new":
            value = self.lower(first)
            if not isinstance(value, TypeUse):
                return value
            if value.main and _head(value.main) in self.variables and self.source[first.start_byte] != ord("*"):
                return value.main
            return group(node, [*as_types(value.others), Record(node.start_byte, node.end_byte, [], value.main)])
        if callee.id == "make" and first.type in ("map_type", "channel_type"):
            sizes = self.block(written[1:])
            return group(node, [*self.uses(first), *sizes, Record(node.start_byte, node.end_byte, [])])
        return None

    def on_composite_literal(self, node: Syntax) -> Node:
        written, body = node.child_by_field_name("type"), node.child_by_field_name("body")
        if written is None or body is None:
            return other(node, self.each(node))
        value = self._composite(body, written)
        value.start = node.start_byte
        return group(node, [*as_types(self.type_use(written).others), value])

    def on_literal_value(self, node: Syntax) -> Node:
        return self._composite(node, None)

    def _composite(self, body: Syntax, written: Syntax | None) -> Node:
        start, end = body.start_byte, body.end_byte
        core = core_type(written)
        rows = [
            (row.child_by_field_name("key"), row.child_by_field_name("value") or row)
            if row.type == "keyed_element"
            else (None, row)
            for row in parts(body)
        ]
        if core and core.type in _SEQUENCES:
            element = core.child_by_field_name("element")
            items = [self._element(value, element) for _, value in rows]
            indexes = self.block(key for key, _ in rows)
            return group(body, [*indexes, Items(start, end, items)])
        fields: list[tuple[Node | None, Node]] = []
        if core and core.type == "map_type":
            keys, values = core.child_by_field_name("key"), core.child_by_field_name("value")
            fields += [(key and self._element(key, keys), self._element(value, values)) for key, value in rows]
            return Record(start, end, fields)
        names = [name.id for name, _ in self.struct_fields(core)] if core and core.type == "struct_type" else []
        for position, (key, value) in enumerate(rows):
            label = self.lower(key) if key else None
            if label is None:
                label = Const(
                    value.start_byte, value.start_byte, names[position] if position < len(names) else position
                )
            elif type(label) is Name:
                label = Const(label.start, label.end, self.written(label))
            fields.append((label, self.lower(value)))
        return Record(start, end, fields, self.named_type(core))

    def _element(self, element: Syntax, written: Syntax | None) -> Node:
        """Lower a row, which takes the given type if it leaves out its own."""
        inner = element.named_child(0) if element.named_child_count else None
        return self._composite(inner, written) if inner and inner.type == "literal_value" else self.lower(element)

    def struct_fields(self, struct: Syntax) -> list[tuple[Name, Syntax]]:
        """Each field's name and declaration, in order. An embedded field is named after its type."""
        fields: list[tuple[Name, Syntax]] = []
        for declaration in (inner for outer in parts(struct) for inner in parts(outer)):
            names = named_in(declaration, "name")
            if not names and (core := core_type(declaration.child_by_field_name("type"))):
                names = [core.child_by_field_name("name") or core]
            fields += [(self.name(name), declaration) for name in names]
        return fields
