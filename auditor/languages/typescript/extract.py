"""From bytes to facts."""

from __future__ import annotations

from tree_sitter import Node as Syntax

from auditor.languages.syntax import find_comments, syntax_problem, too_deep

# Importing these fills the tables that `Lowering` dispatches on.
from auditor.languages.typescript import expressions, literals, statements  # noqa: F401
from auditor.languages.typescript.declarations import scope
from auditor.languages.typescript.lowering import Lowering
from auditor.languages.typescript.modules import declared_names
from auditor.languages.typescript.names import looks_private
from auditor.languages.typescript.parsing import is_known_gap, parse
from auditor.model.facts import FileFacts, Import, Name, Node


def extract(source: bytes, dialect: str) -> FileFacts:
    root = parse(source, dialect)
    if problem := too_deep(root):
        return FileFacts(problem=problem)
    cx = Lowering(source)
    body = scope(cx.statements((root,) if root.is_error else root.named_children) + _stranded(cx, root))
    names = {name for node in body if not isinstance(node, Import | Name) for name in declared_names(node)}
    return FileFacts(
        body=body,
        comments=find_comments(root, source, (b"//", b"/*"), ("comment",), ("decorator",)),
        exports=cx.exports,
        private=frozenset(cx.private.union(filter(looks_private, names))),
        problem=syntax_problem(root, is_known_gap),
    )


def _stranded(cx: Lowering, root: Syntax) -> list[Node]:
    """The contents of skipped text that hangs where no construct looks for a child."""
    found: list[Node] = []
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        if node.is_error and node.id not in cx.salvaged and not is_known_gap(node):
            found += cx.statements((node,))
        pending += [child for child in reversed(node.children) if child.has_error]
    return found
