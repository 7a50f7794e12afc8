"""The tree-sitter chores that all front ends share."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator

from tree_sitter import Node

from auditor.model.facts import Comment, Problem

MAX_DEPTH = 500


def too_deep(root: Node) -> Problem | None:
    """Check the nesting limit, looking only into subtrees that are large enough to break it."""
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        if depth > MAX_DEPTH:
            return Problem(node.start_byte, node.start_byte, f"it is nested more than {MAX_DEPTH} deep")
        needed = MAX_DEPTH - depth
        pending.extend((child, depth + 1) for child in node.children if child.descendant_count > needed)
    return None


def error_nodes(root: Node) -> Iterator[Node]:
    """The outermost nodes that the parser skipped or had to invent, in source order."""
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        faulty = [child for child in node.children if child.has_error]
        if node.is_error or node.is_missing or not faulty:
            yield node
        else:
            pending.extend(reversed(faulty))


def syntax_problem(root: Node, is_known_gap: Callable[[Node], bool] | None = None) -> Problem | None:
    """The first syntax error that is not a known gap in the grammar."""
    for node in error_nodes(root):
        if is_known_gap is None or not is_known_gap(node):
            return Problem(node.start_byte, node.start_byte, "its syntax is not valid")
    return None


def find_comments(
    root: Node, source: bytes, openers: Collection[bytes], kinds: Collection[str], prefixes: Collection[str] = ()
) -> list[Comment]:
    """Every comment, in order.

    The text is searched for `openers` and the tree says which of them start a node of one of the `kinds`,
    which is far quicker than visiting every node. `prefixes` are the kinds, such as attributes, that
    belong to the declaration after them.
    """
    found: dict[int, Comment] = {}
    for opener in openers:
        at = source.find(opener)
        while at >= 0:
            node = root.named_descendant_for_byte_range(at, at + len(opener))
            after = at + len(opener)
            if node is not None and node.type in kinds:
                after = max(after, node.end_byte)
                found.setdefault(node.start_byte, _comment(root, node, source, kinds, prefixes))
            at = source.find(opener, after)
    return [found[start] for start in sorted(found)]


def _comment(root: Node, node: Node, source: bytes, kinds: Collection[str], prefixes: Collection[str]) -> Comment:
    start = node.start_byte
    written = source[start : node.end_byte].rstrip()
    end = start + len(written)
    line_end = source.find(b"\n", end)
    around = source[source.rfind(b"\n", 0, start) + 1 : start] + source[end : line_end if line_end >= 0 else None]
    alone = not around.strip()
    covers = _statement_end(root, source, end, kinds, prefixes) if alone and b"audit:" in written else end
    return Comment(start, end, written.decode("utf-8", "replace"), alone, covers)


_BODIES = ("block", "statement_list", "class_body", "declaration_list")


def _statement_end(root: Node, source: bytes, at: int, kinds: Collection[str], prefixes: Collection[str]) -> int:
    """Where the next statement ends. It is found by position, as grammars hang comments in odd places."""
    while True:
        while source[at : at + 1].isspace():
            at += 1
        node = root.descendant_for_byte_range(at, at + 1) if at < len(source) else None
        if node is None or node == root:
            return at
        while (outer := node.parent) and outer.start_byte == at and outer != root and outer.type not in _BODIES:
            node = outer
        if (node.type not in kinds and node.type not in prefixes) or node.end_byte <= at:
            return node.end_byte
        at = node.end_byte
