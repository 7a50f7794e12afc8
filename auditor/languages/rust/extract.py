"""Rust source to facts."""

from __future__ import annotations

from auditor.languages.lowering import Table
from auditor.languages.rust import expressions
from auditor.languages.rust.attributes import inner_flags
from auditor.languages.rust.functions import closure
from auditor.languages.rust.grammar import COMMENTS, GRAMMAR, TRIVIA, is_known_gap, parse_file
from auditor.languages.rust.items import block
from auditor.languages.rust.literals import LITERALS
from auditor.languages.rust.lowering import RustLowering
from auditor.languages.rust.macros import invocation
from auditor.languages.syntax import find_comments, syntax_problem, too_deep
from auditor.model import facts as f

TABLE = Table(
    GRAMMAR,
    LITERALS | expressions.VALUES | {"closure_expression": closure, "macro_invocation": invocation},
    {"block declaration_list ERROR": block},
    TRIVIA,
)


def extract(source: bytes) -> f.FileFacts:
    root, spelled = parse_file(source)
    if problem := too_deep(root):
        return f.FileFacts(problem=problem)
    cx = RustLowering(source, TABLE, spelled)
    flags = inner_flags(cx, root)
    body = [] if "off" in flags else block(cx, root)
    _separate_namespaces(cx, body)
    return f.FileFacts(
        body=body,
        comments=find_comments(root, source, (b"//", b"/*"), COMMENTS, ("attribute_item",)),
        exports=cx.exports,
        hidden=frozenset(cx.hidden.union(cx.exports) if "hidden" in flags else cx.hidden),
        problem=syntax_problem(root, is_known_gap),
        modules=tuple(cx.public_modules),
        unshown=tuple(cx.unshown),
    )


def _separate_namespaces(cx: RustLowering, body: list[f.Node]) -> None:
    """Keep a value from hiding the crate or module of the same name, as in `let app = app::start()`."""
    values = (cx.functions | cx.variables) - cx.declared
    for found in cx.lexical_imports:
        if found.specifier.id in values:
            found.lexical = False
    clashing = {head.id for head in cx.module_heads} & (cx.variables - cx.functions)
    if not clashing:
        return
    modules: set[f.Node] = set(cx.module_heads)
    for node in f.walk(*body):
        if isinstance(node, f.Import):
            modules.update(f.walk(node))
        elif isinstance(node, f.Namespace):
            modules.add(node.name)
        elif isinstance(node, f.Class):
            modules.update(field.target for field in node.body if isinstance(field, f.Assign))
        elif isinstance(node, f.Function) and node.name:
            modules.add(node.name)
        elif isinstance(node, f.Name) and node.id in clashing and node not in modules:
            node.id = "r#" + node.id
