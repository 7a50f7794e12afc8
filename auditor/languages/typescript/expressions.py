"""Names, calls, operators, patterns and assignments."""

from __future__ import annotations

from tree_sitter import Node as Syntax

from auditor.languages.typescript.annotations import note_types, type_use
from auditor.languages.typescript.lowering import Lowering, expression, parts
from auditor.languages.typescript.modules import exported_as, exported_value, makes_require
from auditor.languages.typescript.rephrasing import chained_subject, known_early, plain_call
from auditor.model.facts import (
    DISCARD,
    SUPER,
    Assign,
    Attr,
    Binding,
    Block,
    Call,
    Cast,
    Const,
    If,
    Import,
    Index,
    Items,
    Name,
    Node,
    Op,
    Record,
)

# `/` and `%` are only arithmetic here; under their own names they would join paths and format strings.
_BINARY = {"===": "==", "!==": "!=", "&&": "and", "||": "or", "??": "or", "/": "divide", "%": "remainder"}
_UNARY = {"!": "not", "-": "neg", "+": "number"}
_PREFIXES = {"await_expression": "await", "yield_expression": "yield", "spread_element": "spread"}
_LOCATIONS = frozenset({"url", "dirname", "filename"})

expression(
    "identifier",
    "this",
    "import",
    "meta_property",
    "shorthand_property_identifier_pattern",
    "private_property_identifier",
)(Lowering.name)


@expression("super")
def _super(cx: Lowering, node: Syntax) -> Node:
    return Name(node.start_byte, node.end_byte, SUPER)


@expression("member_expression", "nested_identifier")
def _member(cx: Lowering, node: Syntax) -> Node:
    target = cx.field(node, "object")
    member = node.child_by_field_name("property")
    name = "" if member is None else cx.text(member)
    target = chained_subject(target)
    if type(target) is Name:
        if target.id == "import.meta" and name in _LOCATIONS:
            return Name(node.start_byte, node.end_byte, f"import.meta.{name}")
        if target.id != "exports" and target.id != "module":
            return Attr(node.start_byte, node.end_byte, target, name)
    found = Attr(node.start_byte, node.end_byte, target, name)
    return exported_value(cx, found) if name in cx.exports else found


@expression("subscript_expression")
def _subscript(cx: Lowering, node: Syntax) -> Node:
    return Index(node.start_byte, node.end_byte, cx.field(node, "object"), cx.field(node, "index"))


@expression("call_expression", "new_expression")
def _call(cx: Lowering, node: Syntax) -> Node:
    start, end = node.start_byte, node.end_byte
    callee = cx.field(node, "function" if node.type == "call_expression" else "constructor")
    written = node.child_by_field_name("arguments")
    arguments: list[Node] = []
    if written is not None:
        arguments = cx.values(written) if written.type == "arguments" else [cx.value(written)]
    if node.child_count > 2:
        note_types(cx, node, "type_arguments")
    if arguments and _loads(cx, callee):
        first = arguments[0]
        if isinstance(first, Const) and isinstance(first.value, str):
            return Import(start, end, Name(first.start, first.end, first.value), [Binding(start, end, None)])
        if not (isinstance(callee, Name) and callee.id == "import"):
            callee = Name(callee.start, callee.end, "require")
    if type(callee) is Op and callee.operator == "await" and cx.source[callee.end : callee.end + 1] == b"<":
        # The grammar reads `await f<T>(x)` as `(await f)<T>(x)`.
        return Op(start, end, "await", [Call(inner.start, end, inner, arguments) for inner in callee.operands])
    return plain_call(Call(start, end, callee, arguments), cx.depth > 0)


def _loads(cx: Lowering, callee: Node) -> bool:
    if type(callee) is Name:
        return callee.id in cx.loaders or callee.id == "import"
    return type(callee) is Call and makes_require(callee)


@expression("parenthesized_expression", "non_null_expression", "computed_property_name", "jsx_expression", "decorator")
def _inner(cx: Lowering, node: Syntax) -> Node:
    found = cx.values(node)
    return found[0] if len(found) == 1 else Op(node.start_byte, node.end_byte, "other", found)


@expression("as_expression", "satisfies_expression", "instantiation_expression", "type_assertion")
def _typed(cx: Lowering, node: Syntax) -> Node:
    pieces = parts(node)
    if node.type == "type_assertion":
        pieces.reverse()
    value = cx.value(pieces[0])
    if len(pieces) == 1:
        return value
    declared = type_use(cx, pieces[1])
    if node.type in ("as_expression", "type_assertion"):
        return Cast(node.start_byte, node.end_byte, value, declared)
    cx.before.append(declared)
    return value


@expression(*_PREFIXES)
def _prefixed(cx: Lowering, node: Syntax) -> Node:
    return Op(node.start_byte, node.end_byte, _PREFIXES[node.type], cx.values(node))


def _operator(cx: Lowering, node: Syntax) -> str:
    token = node.child_by_field_name("operator")
    return "other" if token is None else cx.text(token)


@expression("binary_expression")
def _binary(cx: Lowering, node: Syntax) -> Node:
    operator = _operator(cx, node)
    operands = [cx.field(node, "left"), cx.field(node, "right")]
    return Op(node.start_byte, node.end_byte, _BINARY.get(operator, operator), operands)


@expression("unary_expression")
def _unary(cx: Lowering, node: Syntax) -> Node:
    operator = _operator(cx, node)
    return Op(node.start_byte, node.end_byte, _UNARY.get(operator, operator), [cx.field(node, "argument")])


@expression("ternary_expression")
def _ternary(cx: Lowering, node: Syntax) -> Node:
    test, then, otherwise = (cx.field(node, name) for name in ("condition", "consequence", "alternative"))
    return If(node.start_byte, node.end_byte, test, [then], [otherwise])


@expression("sequence_expression")
def _sequence(cx: Lowering, node: Syntax) -> Node:
    return Block(node.start_byte, node.end_byte, cx.values(node))


@expression("assignment_expression")
def _assignment(cx: Lowering, node: Syntax) -> Node:
    start, end = node.start_byte, node.end_byte
    target, value = cx.field(node, "left"), cx.field(node, "right")
    if not cx.depth and (local := exported_as(cx, target)):
        return Assign(start, end, local, value)
    if isinstance(target, Attr):
        cx.note_field(target.name)
    # The TypeScript grammar reads a `using` declaration as an assignment that starts with the keyword.
    declares = target.start > start and cx.source.startswith(b"using", start)
    assignment = Assign(start, end, target.value if isinstance(target, Cast) else target, value, declares)
    return known_early(assignment) if cx.depth else assignment


@expression("augmented_assignment_expression", "update_expression")
def _update(cx: Lowering, node: Syntax) -> Node:
    start, end = node.start_byte, node.end_byte
    operator = _operator(cx, node)[:-1]
    if node.type == "update_expression":
        operands = [cx.field(node, "argument"), Const(end, end, 1)]
    else:
        operands = [cx.field(node, "left"), cx.field(node, "right")]
    return Assign(start, end, operands[0], Op(start, end, _BINARY.get(operator, operator), operands), declares=False)


@expression("assignment_pattern", "object_assignment_pattern")
def _defaulted(cx: Lowering, node: Syntax) -> Node:
    """A target has no place for its default, so `{a = 1}` is followed by `a = a ?? 1`."""
    start, end = node.start_byte, node.end_byte
    target, default = cx.field(node, "left"), cx.field(node, "right")
    if isinstance(target, Name):
        default = Assign(start, end, target, Op(start, end, "or", [target, default]), declares=False)
    cx.after.append(default)
    return target


@expression("rest_pattern")
def _rest(cx: Lowering, node: Syntax) -> Node:
    return Op(node.start_byte, node.end_byte, "spread", cx.values(node))


@expression("array_pattern")
def _array_pattern(cx: Lowering, node: Syntax) -> Node:
    items: list[Node] = []
    vacant = True
    for child in node.children:
        if child.type == ",":
            if vacant:
                items.append(Name(child.start_byte, child.start_byte, DISCARD))
            vacant = True
        elif child.is_named and not child.is_extra:
            items.append(cx.value(child))
            vacant = False
    return Items(node.start_byte, node.end_byte, items)


@expression("object_pattern")
def _object_pattern(cx: Lowering, node: Syntax) -> Node:
    fields: list[tuple[Node | None, Node]] = []
    for child in parts(node):
        if child.type == "pair_pattern":
            fields.append((cx.key(child.child_by_field_name("key")), cx.field(child, "value")))
        elif child.type == "rest_pattern":
            fields += [(None, rest) for rest in cx.values(child)]
        else:
            fields.append((cx.key(child.child_by_field_name("left") or child), cx.value(child)))
    return Record(node.start_byte, node.end_byte, fields)
