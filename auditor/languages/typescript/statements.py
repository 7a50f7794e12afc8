"""Variables, control flow, and what can be saved of text that does not parse."""

from __future__ import annotations

from tree_sitter import Node as Syntax

from auditor.languages.lowering import StatementHandler, chained, other
from auditor.languages.typescript.annotations import annotation
from auditor.languages.typescript.lowering import ScriptLowering, tokens
from auditor.languages.typescript.modules import as_import, commonjs_export, import_from, makes_require
from auditor.languages.typescript.rephrasing import as_try, known_early
from auditor.model import facts as f

_SUBJECT = "<switch>"
_CAUGHT = "<caught>"


def _block(cx: ScriptLowering, node: Syntax) -> list[f.Node]:
    return cx.statements(node.named_children)


def _labeled(cx: ScriptLowering, node: Syntax) -> list[f.Node]:
    """A `break` may leave a block that has a label, so a `return` at its end does not end the function."""
    body = cx.block(node, "body")
    ends = bool(body) and isinstance(body[-1], f.Return | f.Raise)
    return [f.Loop(node.start_byte, node.end_byte, None, None, body)] if ends else body


def _expression(cx: ScriptLowering, node: Syntax) -> list[f.Node]:
    body: list[f.Node] = []
    for value in cx.each(node):
        for item in value.body if type(value) is f.Block else (value,):
            inner = item.operands[0] if type(item) is f.Op and item.operator == "await" and item.operands else item
            if type(item) is f.Op and item.operator == "void" and type(item.operands[0]) in (f.Attr, f.Call):
                body += item.operands  # A matcher that is a property, or a promise, marked for a linter.
            elif type(inner) is f.Import:
                body.append(f.Import(item.start, item.end, inner.specifier, []))
            elif type(inner) is f.Assign:
                exported = None if cx.depth else commonjs_export(cx, inner)
                body += [inner] if exported is None else exported
            else:
                body.append(as_try(item))
    return body


def _variables(cx: ScriptLowering, node: Syntax) -> list[f.Node]:
    return [declared for child in cx.parts(node) for declared in _variable(cx, child)]


def _variable(cx: ScriptLowering, node: Syntax) -> list[f.Node]:
    target, value = cx.field(node, "name"), cx.optional(node, "value")
    if isinstance(target, f.Name) and makes_require(value):
        cx.loaders.add(target.id)
    declaration = f.Assign(node.start_byte, node.end_byte, target, value, type=annotation(cx, node))
    if isinstance(value, f.Assign) and isinstance(target, f.Name) and (exported := _also_exported(cx, value)):
        # `const app = module.exports = express()`
        cx.exports[exported] = target.id
        declaration.value = value.value
    return [as_import(cx, known_early(declaration) if cx.depth else declaration)]


def _also_exported(cx: ScriptLowering, assignment: f.Assign) -> str | None:
    local = assignment.target.id if assignment.declares and isinstance(assignment.target, f.Name) else None
    return next((name for name, held in cx.exports.items() if held == local), None)


def _leave(cx: ScriptLowering, node: Syntax) -> list[f.Node]:
    values = cx.each(node)
    value = values.pop() if values else None
    kind = f.Return if node.type == "return_statement" else f.Raise
    return [*values, kind(node.start_byte, node.end_byte, value)]


def _if(cx: ScriptLowering, node: Syntax) -> list[f.Node]:
    test = cx.field(node, "condition")
    return [f.If(node.start_byte, node.end_byte, test, cx.block(node, "consequence"), cx.block(node, "alternative"))]


def _switch(cx: ScriptLowering, node: Syntax) -> list[f.Node]:
    value = cx.field(node, "value")
    subject = f.Name(value.start, value.end, _SUBJECT)
    arms: list[f.If] = []
    chain: list[f.Node] = []
    tests: list[f.Node] = []
    cases = node.child_by_field_name("body")
    for case in cx.parts(cases):
        start, end = case.start_byte, case.end_byte
        body = cx.statements(case.children_by_field_name("body"))
        if (label := cx.optional(case, "value")) is None:
            chain = body
        else:
            test = f.Op(label.start, label.end, "==", [subject, label])
            tests = [f.Op(tests[0].start, label.end, "or", [*tests, test])] if tests else [test]
        if tests and (body or label is None):
            arms.append(f.If(start, end, tests.pop(), body if label else [], []))
    return [f.Assign(value.start, value.end, subject, value), *chained(arms, tests + chain)]


def _for_each(cx: ScriptLowering, node: Syntax) -> list[f.Node]:
    source = cx.field(node, "right")
    if "in" in tokens(node):
        source = f.Op(source.start, source.end, "keys", [source])
    known = len(cx.after)
    target = cx.field(node, "left")
    defaults = cx.after[known:]
    del cx.after[known:]
    return [f.Loop(node.start_byte, node.end_byte, target, source, defaults + cx.block(node, "body"))]


def _while(cx: ScriptLowering, node: Syntax) -> list[f.Node]:
    start = cx.block(node, "initializer")
    first = cx.block(node, "condition")
    test = first.pop() if first else None
    body = cx.block(node, "body") + cx.block(node, "increment")
    return [*start, *first, f.Loop(node.start_byte, node.end_byte, None, test, body)]


def _do(cx: ScriptLowering, node: Syntax) -> list[f.Node]:
    """The body runs whatever the condition is, so the loop has none."""
    return [f.Loop(node.start_byte, node.end_byte, None, None, cx.block(node, "body") + cx.block(node, "condition"))]


def _jump(cx: ScriptLowering, node: Syntax) -> list[f.Node]:
    return [other(node, [])]


def _try(cx: ScriptLowering, node: Syntax) -> list[f.Node]:
    body = cx.block(node, "body")
    handlers = [_catch(cx, clause) for clause in node.children_by_field_name("handler")]
    return [f.Try(node.start_byte, node.end_byte, body, handlers, cx.block(node, "finalizer"))]


def _catch(cx: ScriptLowering, node: Syntax) -> f.Handler:
    target, body = cx.optional(node, "parameter"), cx.block(node, "body")
    if target is None or isinstance(target, f.Name):
        return f.Handler(node.start_byte, node.end_byte, [], target.id if target else None, body)
    unpack = f.Assign(target.start, target.end, target, f.Name(target.start, target.end, _CAUGHT))
    return f.Handler(node.start_byte, node.end_byte, [], _CAUGHT, [unpack, *body])


def _skipped(cx: ScriptLowering, node: Syntax) -> list[f.Node]:
    """Lower the pieces, and put together the imports that the parser left in parts."""
    cx.salvaged.add(node.id)
    body: list[f.Node] = []
    clause = None
    previous = ""
    for child in node.children:
        if child.type == "import_clause":
            clause = child
        elif child.type == "string" and previous in ("from", "import"):
            body += import_from(cx, child, clause, child, typed=False)
            clause = None
        elif child.is_named:
            body += cx.statements([child])
        previous = child.type
    return body


STATEMENTS: dict[str, StatementHandler] = {
    "statement_block else_clause empty_statement": _block,
    "labeled_statement finally_clause": _labeled,
    "expression_statement": _expression,
    "lexical_declaration variable_declaration using_declaration": _variables,
    "variable_declarator": _variable,
    "return_statement throw_statement": _leave,
    "if_statement": _if,
    "switch_statement": _switch,
    "for_in_statement": _for_each,
    "for_statement while_statement": _while,
    "do_statement": _do,
    "break_statement continue_statement": _jump,
    "try_statement": _try,
    "ERROR": _skipped,
}
