"""From bytes to facts."""

from __future__ import annotations

from functools import cache

from tree_sitter import Language
from tree_sitter import Node as Syntax

from auditor.languages.lowering import Table
from auditor.languages.syntax import find_comments, syntax_problem, too_deep
from auditor.languages.typescript import annotations as types
from auditor.languages.typescript import declarations, expressions, literals, modules, statements
from auditor.languages.typescript.assembled import unshown_names
from auditor.languages.typescript.lowering import ScriptLowering
from auditor.languages.typescript.names import looks_private
from auditor.languages.typescript.parsing import is_known_gap, parse
from auditor.model import facts as f


@cache
def table_for(grammar: Language) -> Table:
    return Table(
        grammar,
        literals.VALUES | expressions.VALUES | types.VALUES | declarations.VALUES,
        statements.STATEMENTS | modules.STATEMENTS | types.STATEMENTS | declarations.STATEMENTS,
        {"comment", "html_comment", "hash_bang_line"},
    )


def extract(source: bytes, dialect: str) -> f.FileFacts:
    tree = parse(source, dialect)
    root = tree.root_node
    if problem := too_deep(root):
        return f.FileFacts(problem=problem)
    cx = ScriptLowering(source, table_for(tree.language))
    body = declarations.scope(cx.statements([root] if root.is_error else root.named_children) + _stranded(cx, root))
    names = {name for node in body if not isinstance(node, f.Import | f.Name) for name in modules.declared_names(node)}
    return f.FileFacts(
        body=body,
        comments=find_comments(root, source, (b"//", b"/*"), ("comment",), ("decorator",)),
        exports=cx.exports,
        private=frozenset(cx.private.union(filter(looks_private, names))),
        problem=syntax_problem(root, is_known_gap),
        unshown=unshown_names(source, body, cx.exports),
    )


def _stranded(cx: ScriptLowering, root: Syntax) -> list[f.Node]:
    """The contents of skipped text that hangs where no construct looks for a child."""
    found: list[f.Node] = []
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        if node.is_error and node.id not in cx.salvaged and not is_known_gap(node):
            found += cx.statements([node])
        pending += [child for child in reversed(node.children) if child.has_error]
    return found
