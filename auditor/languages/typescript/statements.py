"""Variables, control flow, and what can be saved of text that does not parse."""

from __future__ import annotations

from tree_sitter import Node as Syntax

from auditor.languages.typescript.annotations import annotation
from auditor.languages.typescript.lowering import Lowering, parts, statement, tokens
from auditor.languages.typescript.modules import as_import, commonjs_export, import_from, makes_require
from auditor.languages.typescript.rephrasing import as_try, known_early
from auditor.model.facts import Assign, Attr, Block, Handler, If, Import, Loop, Name, Node, Op, Raise, Return, Try

_SUBJECT = "<switch>"
_CAUGHT = "<caught>"


@statement("statement_block", "else_clause", "empty_statement")
def _block(cx: Lowering, node: Syntax) -> list[Node]:
    return cx.statements(node.named_children)


@statement("labeled_statement", "finally_clause")
def _labeled(cx: Lowering, node: Syntax) -> list[Node]:
    return cx.block(node, "body")


@statement("expression_statement")
def _expression(cx: Lowering, node: Syntax) -> list[Node]:
    body: list[Node] = []
    for value in cx.values(node):
        for item in value.body if type(value) is Block else (value,):
            inner = item.operands[0] if type(item) is Op and item.operator == "await" and item.operands else item
            if type(item) is Op and item.operator == "void" and type(item.operands[0]) is Attr:
                body += item.operands  # A matcher that is a property, marked for a linter.
            elif type(inner) is Import:
                body.append(Import(item.start, item.end, inner.specifier, []))
            elif type(inner) is Assign:
                exported = None if cx.depth else commonjs_export(cx, inner)
                body += [inner] if exported is None else exported
            else:
                body.append(as_try(item))
    return body


@statement("lexical_declaration", "variable_declaration", "using_declaration")
def _variables(cx: Lowering, node: Syntax) -> list[Node]:
    return [declared for child in parts(node) for declared in _variable(cx, child)]


@statement("variable_declarator")
def _variable(cx: Lowering, node: Syntax) -> list[Node]:
    target, value = cx.field(node, "name"), cx.optional(node, "value")
    if isinstance(target, Name) and makes_require(value):
        cx.loaders.add(target.id)
    declaration = Assign(node.start_byte, node.end_byte, target, value, type=annotation(cx, node))
    if isinstance(value, Assign) and isinstance(target, Name) and (exported := _also_exported(cx, value)):
        # `const app = module.exports = express()`
        cx.exports[exported] = target.id
        declaration.value = value.value
    return [as_import(cx, known_early(declaration) if cx.depth else declaration)]


def _also_exported(cx: Lowering, assignment: Assign) -> str | None:
    local = assignment.target.id if assignment.declares and isinstance(assignment.target, Name) else None
    return next((name for name, held in cx.exports.items() if held == local), None)


@statement("return_statement", "throw_statement")
def _leave(cx: Lowering, node: Syntax) -> list[Node]:
    values = cx.values(node)
    value = values.pop() if values else None
    kind = Return if node.type == "return_statement" else Raise
    return [*values, kind(node.start_byte, node.end_byte, value)]


@statement("if_statement")
def _if(cx: Lowering, node: Syntax) -> list[Node]:
    test = cx.field(node, "condition")
    return [If(node.start_byte, node.end_byte, test, cx.block(node, "consequence"), cx.block(node, "alternative"))]


@statement("switch_statement")
def _switch(cx: Lowering, node: Syntax) -> list[Node]:
    value = cx.field(node, "value")
    subject = Name(value.start, value.end, _SUBJECT)
    arms: list[If] = []
    chain: list[Node] = []
    tests: list[Node] = []
    cases = node.child_by_field_name("body")
    for case in parts(cases) if cases else ():
        start, end = case.start_byte, case.end_byte
        body = cx.statements(case.children_by_field_name("body"))
        if (label := cx.optional(case, "value")) is None:
            chain = body
        else:
            test = Op(label.start, label.end, "==", [subject, label])
            tests = [Op(tests[0].start, label.end, "or", [*tests, test])] if tests else [test]
        if tests and (body or label is None):
            arms.append(If(start, end, tests.pop(), body if label else [], []))
    chain = tests + chain
    for arm in reversed(arms):
        arm.otherwise, chain = chain, [arm]
    return [Assign(value.start, value.end, subject, value), *chain]


@statement("for_in_statement")
def _for_each(cx: Lowering, node: Syntax) -> list[Node]:
    source = cx.field(node, "right")
    if "in" in tokens(node):
        source = Op(source.start, source.end, "keys", [source])
    known = len(cx.after)
    target = cx.field(node, "left")
    defaults = cx.after[known:]
    del cx.after[known:]
    return [Loop(node.start_byte, node.end_byte, target, source, defaults + cx.block(node, "body"))]


@statement("for_statement", "while_statement")
def _while(cx: Lowering, node: Syntax) -> list[Node]:
    start = cx.block(node, "initializer")
    first = cx.block(node, "condition")
    test = first.pop() if first else None
    body = cx.block(node, "body") + cx.block(node, "increment")
    return [*start, *first, Loop(node.start_byte, node.end_byte, None, test, body)]


@statement("do_statement")
def _do(cx: Lowering, node: Syntax) -> list[Node]:
    """The body runs whatever the condition is, so the loop has none."""
    return [Loop(node.start_byte, node.end_byte, None, None, cx.block(node, "body") + cx.block(node, "condition"))]


@statement("break_statement", "continue_statement")
def _jump(cx: Lowering, node: Syntax) -> list[Node]:
    return [Op(node.start_byte, node.end_byte, "other", [])]


@statement("try_statement")
def _try(cx: Lowering, node: Syntax) -> list[Node]:
    body = cx.block(node, "body")
    handlers = [_catch(cx, clause) for clause in node.children_by_field_name("handler")]
    return [Try(node.start_byte, node.end_byte, body, handlers, cx.block(node, "finalizer"))]


def _catch(cx: Lowering, node: Syntax) -> Handler:
    target, body = cx.optional(node, "parameter"), cx.block(node, "body")
    if target is None or isinstance(target, Name):
        return Handler(node.start_byte, node.end_byte, [], target.id if target else None, body)
    unpack = Assign(target.start, target.end, target, Name(target.start, target.end, _CAUGHT))
    return Handler(node.start_byte, node.end_byte, [], _CAUGHT, [unpack, *body])


@statement("ERROR")
def _skipped(cx: Lowering, node: Syntax) -> list[Node]:
    """Lower the pieces, and put together the imports that the parser left in parts."""
    cx.salvaged.add(node.id)
    body: list[Node] = []
    clause = None
    previous = ""
    for child in node.children:
        if child.type == "import_clause":
            clause = child
        elif child.type == "string" and previous in ("from", "import"):
            body += import_from(cx, child, clause, child, typed=False)
            clause = None
        elif child.is_named:
            body += cx.statements((child,))
        previous = child.type
    return body
