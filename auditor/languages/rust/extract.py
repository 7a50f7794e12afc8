"""Rust source to facts."""

from __future__ import annotations

from auditor.languages.rust.attributes import inner_flags
from auditor.languages.rust.expressions import EXPRESSIONS
from auditor.languages.rust.functions import closure
from auditor.languages.rust.grammar import COMMENTS, is_known_gap, parse_file
from auditor.languages.rust.items import block
from auditor.languages.rust.literals import LITERALS
from auditor.languages.rust.lowering import File, Handler, Lowering
from auditor.languages.rust.macros import invocation
from auditor.languages.syntax import find_comments, syntax_problem, too_deep
from auditor.model.facts import Assign, Class, FileFacts, Function, Import, Name, Namespace, Node, walk

_HANDLERS: dict[str, Handler] = {
    **LITERALS,
    **EXPRESSIONS,
    **dict.fromkeys(("block", "declaration_list", "ERROR"), block),
    "closure_expression": closure,
    "macro_invocation": invocation,
}


def extract(source: bytes) -> FileFacts:
    root, spelled = parse_file(source)
    if problem := too_deep(root):
        return FileFacts(problem=problem)
    file = File(source, spelled, _HANDLERS)
    cx = Lowering(file)
    body = block(cx, root).body
    _separate_namespaces(file, body)
    return FileFacts(
        body=body,
        comments=find_comments(root, source, (b"//", b"/*"), COMMENTS, ("attribute_item",)),
        exports=file.exports,
        hidden=frozenset(file.hidden.union(file.exports) if "hidden" in inner_flags(cx, root) else file.hidden),
        problem=syntax_problem(root, is_known_gap),
    )


def _separate_namespaces(file: File, body: list[Node]) -> None:
    """Keep a value from hiding the crate or module of the same name, as in `let app = app::start()`."""
    values = (file.functions | file.variables) - file.declared
    for found in file.lexical_imports:
        if found.specifier.id in values:
            found.lexical = False
    clashing = {head.id for head in file.module_heads} & (file.variables - file.functions)
    if not clashing:
        return
    modules: set[Node] = set(file.module_heads)
    for node in walk(*body):
        if isinstance(node, Import):
            modules.update(walk(node))
        elif isinstance(node, Namespace):
            modules.add(node.name)
        elif isinstance(node, Class):
            modules.update(field.target for field in node.body if isinstance(field, Assign))
        elif isinstance(node, Function) and node.name:
            modules.add(node.name)
        elif isinstance(node, Name) and node.id in clashing and node not in modules:
            node.id = "r#" + node.id
