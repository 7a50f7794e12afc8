"""Names, calls, operators, patterns and assignments."""

from __future__ import annotations

from tree_sitter import Node as Syntax

from auditor.languages.lowering import Handler, built, operation, operator_of, unwrapped, updated
from auditor.languages.typescript.annotations import note_types, type_use
from auditor.languages.typescript.lowering import ScriptLowering
from auditor.languages.typescript.modules import exported_as, exported_value, makes_require
from auditor.languages.typescript.rephrasing import chained_subject, known_early, plain_call
from auditor.model import facts as f
from auditor.model.nodes import dotted

# `/` and `%` are only arithmetic here; under their own names they would join paths and format strings.
_BINARY = {"===": "==", "!==": "!=", "&&": "and", "||": "or", "??": "or", "/": "divide", "%": "remainder"}
_UNARY = {"!": "not", "-": "neg", "+": "number"}
_LOCATIONS = frozenset({"url", "dirname", "filename"})


def _super(cx: ScriptLowering, node: Syntax) -> f.Node:
    return f.Name(node.start_byte, node.end_byte, f.SUPER)


def _member(cx: ScriptLowering, node: Syntax) -> f.Node:
    target = chained_subject(cx.field(node, "object"))
    name = cx.text(node.child_by_field_name("property"))
    if type(target) is f.Name:
        if target.id == "import.meta" and name in _LOCATIONS:
            return f.Name(node.start_byte, node.end_byte, f"import.meta.{name}")
        if target.id != "exports" and target.id != "module":
            return f.Attr(node.start_byte, node.end_byte, target, name)
    found = f.Attr(node.start_byte, node.end_byte, target, name)
    return exported_value(cx, found) if name in cx.exports else found


def _call(cx: ScriptLowering, node: Syntax) -> f.Node:
    start, end = node.start_byte, node.end_byte
    callee = cx.field(node, "function" if node.type == "call_expression" else "constructor")
    written = node.child_by_field_name("arguments")
    arguments: list[f.Node] = []
    if written is not None:
        arguments = cx.each(written) if written.type == "arguments" else [cx.lower(written)]
        if written.type == "template_string" and type(arguments[0]) is f.Const and dotted(callee) == "String.raw":
            return f.Const(start, end, cx.text(written)[1:-1])
    if node.child_count > 2:
        note_types(cx, node, "type_arguments")
    if arguments and _loads(cx, callee):
        first = arguments[0]
        if isinstance(first, f.Const) and isinstance(first.value, str):
            return f.Import(start, end, f.Name(first.start, first.end, first.value), [f.Binding(start, end, None)])
        if not (isinstance(callee, f.Name) and callee.id == "import"):
            callee = f.Name(callee.start, callee.end, "require")
    if type(callee) is f.Op and callee.operator == "await" and cx.source[callee.end : callee.end + 1] == b"<":
        # The grammar reads `await f<T>(x)` as `(await f)<T>(x)`.
        return f.Op(start, end, "await", [f.Call(inner.start, end, inner, arguments) for inner in callee.operands])
    return plain_call(f.Call(start, end, callee, arguments), cx.depth > 0)


def _loads(cx: ScriptLowering, callee: f.Node) -> bool:
    if type(callee) is f.Name:
        return callee.id in cx.loaders or callee.id == "import"
    return type(callee) is f.Call and makes_require(callee)


def _typed(cx: ScriptLowering, node: Syntax) -> f.Node:
    pieces = cx.parts(node)
    if node.type == "type_assertion":
        pieces.reverse()
    value = cx.lower(pieces[0])
    if len(pieces) == 1:
        return value
    declared = type_use(cx, pieces[1])
    if node.type in ("as_expression", "type_assertion"):
        return f.Cast(node.start_byte, node.end_byte, value, declared)
    cx.before.append(declared)
    return value


def _ternary(cx: ScriptLowering, node: Syntax) -> f.Node:
    test = cx.field(node, "condition")
    return f.If(node.start_byte, node.end_byte, test, [cx.field(node, "consequence")], [cx.field(node, "alternative")])


def _sequence(cx: ScriptLowering, node: Syntax) -> f.Node:
    return f.Block(node.start_byte, node.end_byte, cx.each(node))


def _assignment(cx: ScriptLowering, node: Syntax) -> f.Node:
    start, end = node.start_byte, node.end_byte
    target, value = cx.field(node, "left"), cx.field(node, "right")
    if not cx.depth and (local := exported_as(cx, target)):
        return f.Assign(start, end, local, value)
    if isinstance(target, f.Attr):
        cx.note_field(target.name)
    # The TypeScript grammar reads a `using` declaration as an assignment that starts with the keyword.
    declares = target.start > start and cx.source.startswith(b"using", start)
    assignment = f.Assign(start, end, target.value if isinstance(target, f.Cast) else target, value, declares)
    return known_early(assignment) if cx.depth else assignment


def _update(cx: ScriptLowering, node: Syntax) -> f.Node:
    sign = cx.sign(node)[:-1]
    if node.type == "update_expression":
        return updated(node, cx.field(node, "argument"), sign, f.Const(node.end_byte, node.end_byte, 1))
    return updated(node, cx.field(node, "left"), _BINARY.get(sign, sign), cx.field(node, "right"))


def _defaulted(cx: ScriptLowering, node: Syntax) -> f.Node:
    """A target has no place for its default, so `{a = 1}` is followed by `a = a ?? 1`."""
    start, end = node.start_byte, node.end_byte
    target, default = cx.field(node, "left"), cx.field(node, "right")
    if isinstance(target, f.Name):
        default = f.Assign(start, end, target, f.Op(start, end, "or", [target, default]), declares=False)
    cx.after.append(default)
    return target


def _array_pattern(cx: ScriptLowering, node: Syntax) -> f.Node:
    items: list[f.Node] = []
    vacant = True
    for child in node.children:
        if child.type == ",":
            if vacant:
                items.append(f.Name(child.start_byte, child.start_byte, f.DISCARD))
            vacant = True
        elif child.is_named and not child.is_extra:
            items.append(cx.lower(child))
            vacant = False
    return f.Items(node.start_byte, node.end_byte, items)


def _object_pattern(cx: ScriptLowering, node: Syntax) -> f.Node:
    fields: list[tuple[f.Node | None, f.Node]] = []
    for child in cx.parts(node):
        if child.type == "pair_pattern":
            fields.append((cx.key(child.child_by_field_name("key")), cx.field(child, "value")))
        elif child.type == "rest_pattern":
            fields += [(None, rest) for rest in cx.each(child)]
        else:
            fields.append((cx.key(child.child_by_field_name("left") or child), cx.lower(child)))
    return f.Record(node.start_byte, node.end_byte, fields)


VALUES: dict[str, Handler] = {
    "identifier this import meta_property": ScriptLowering.name,
    "shorthand_property_identifier_pattern private_property_identifier": ScriptLowering.name,
    "parenthesized_expression non_null_expression computed_property_name jsx_expression decorator": unwrapped,
    "subscript_expression": built(f.Index, "object", "index"),
    "binary_expression": operator_of(_BINARY, "left", "right"),
    "unary_expression": operator_of(_UNARY, "argument"),
    "await_expression": operation("await"),
    "yield_expression": operation("yield"),
    "spread_element rest_pattern": operation("spread"),
    "super": _super,
    "member_expression nested_identifier": _member,
    "call_expression new_expression": _call,
    "as_expression satisfies_expression instantiation_expression type_assertion": _typed,
    "ternary_expression": _ternary,
    "sequence_expression": _sequence,
    "assignment_expression": _assignment,
    "augmented_assignment_expression update_expression": _update,
    "assignment_pattern object_assignment_pattern": _defaulted,
    "array_pattern": _array_pattern,
    "object_pattern": _object_pattern,
}
