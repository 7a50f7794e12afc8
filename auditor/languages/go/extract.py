"""Turns the bytes of a Go file into facts."""

from __future__ import annotations

import re
from urllib.parse import unquote

from auditor.languages.base import HOLE
from auditor.languages.go import declarations, expressions, statements
from auditor.languages.go.declarations import declared_names, mark_check_suites
from auditor.languages.go.examples import mark_examples
from auditor.languages.go.header import read_header
from auditor.languages.go.lowering import GoLowering
from auditor.languages.go.names import is_unexported
from auditor.languages.go.parsing import GRAMMAR, parse
from auditor.languages.lowering import Table
from auditor.languages.syntax import find_comments, too_deep
from auditor.model import facts as f

# Statements too are listed as values, so that each goes through the error recovery of `GoLowering`.
TABLE = Table(GRAMMAR, expressions.VALUES | statements.VALUES | declarations.VALUES, {}, {"comment"})

_LINKNAME = re.compile(rb"//go:linkname[ \t]+(\S+)[ \t]+((?:\S*/)?[^\s./]+)\.(\S+)")
_EMBEDDED = re.compile(rb"[ \t]+[\"`]?([^\s\"`]+)")
_SYMBOL_STEP = re.compile(rb"[^.(*)]+")


def extract(source: bytes) -> f.FileFacts:
    root, pieces, problem = parse(source)
    if excess := next(filter(None, map(too_deep, pieces)), None):
        return f.FileFacts(problem=excess)
    comments = find_comments(root, source, (b"//", b"/*"), ("comment",))
    cx = GoLowering(source, TABLE, root.has_error)
    lowered = cx.statements([node for piece in pieces for node in cx.parts(piece)])
    body = _with_links(lowered, comments, source)
    _embed(body, comments, source)
    mark_check_suites(body)
    mark_examples(body, comments, source)
    header = read_header(source.decode("utf-8", "replace"))
    top_level = declared_names([node for node in body if not (isinstance(node, f.Function) and node.owner is not None)])
    private = set(filter(is_unexported, declared_names(body))) - {"init"}
    return f.FileFacts(
        body=body,
        comments=comments,
        exports={name: name for name in top_level if not is_unexported(name)},
        private=frozenset(private.union(*(node.private for node in body if isinstance(node, f.Class)))),
        tags=header.tags,
        package=header.package,
        problem=problem,
    )


def _with_links(body: list[f.Node], comments: list[f.Comment], source: bytes) -> list[f.Node]:
    """Add an import for each `go:linkname`, in place of the empty declaration that it fills."""
    links: list[f.Node] = []
    linked: set[str] = set()
    for comment in comments:
        if found := _LINKNAME.match(source, comment.start, comment.end):
            local = found[1].decode("utf-8", "replace")
            specifier = f.Name(found.start(2), found.end(2), unquote(found[2]))
            steps = tuple(
                f.Name(step.start(), step.end(), step[0].decode("utf-8", "replace"))
                for step in _SYMBOL_STEP.finditer(source, found.start(3), found.end(3))
            )
            binding = f.Binding(found.start(1), found.end(3), local, steps)
            links.append(f.Import(comment.start, comment.end, specifier, [binding], "link"))
            linked.add(local)
    if not links:
        return body
    for node in body:
        if _is_empty(node) and not linked.isdisjoint(declared_names([node])):
            links += [part for part in f.walk(node) if isinstance(part, f.TypeUse)]
        else:
            links.append(node)
    return sorted(links, key=lambda node: node.start)


def _embed(body: list[f.Node], comments: list[f.Comment], source: bytes) -> None:
    """Give the variable below each `go:embed` a read of the files that it names."""
    for comment in (each for each in comments if each.text.startswith("//go:embed")):
        variable = next((node for node in body if node.start > comment.start), None)
        if isinstance(variable, f.Assign):
            reads = [variable.value] if variable.value else []
            for found in _EMBEDDED.finditer(source, comment.start, comment.end):
                path = f.Const(*found.span(1), found[1].decode("utf-8", "replace").replace("*", HOLE))
                reads.append(f.Call(path.start, path.end, f.Name(path.start, path.start, "<embed>"), [path]))
            variable.value = f.Block(variable.start, variable.end, reads)


def _is_empty(node: f.Node) -> bool:
    if isinstance(node, f.Function):
        return node.owner is None and not node.body
    return isinstance(node, f.Assign) and node.value is None
