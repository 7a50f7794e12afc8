"""Turns the bytes of a Go file into facts."""

from __future__ import annotations

import re
from urllib.parse import unquote

import tree_sitter_go
from tree_sitter import Language, Parser
from tree_sitter import Node as Syntax

from auditor.languages.go.declarations import Declarations, declared_names
from auditor.languages.go.header import read_header
from auditor.languages.go.lowering import parts
from auditor.languages.go.names import is_unexported
from auditor.languages.syntax import find_comments, syntax_problem, too_deep
from auditor.model.facts import Assign, Binding, Class, Comment, FileFacts, Function, Import, Name, Node, TypeUse, walk

_GRAMMAR = Language(tree_sitter_go.language())
_ALLOCATION = re.compile(rb"\b(?:new|make)\(")
_METHOD_TYPE_PARAMETERS = re.compile(rb"^func \([^()\n]*\) \w+(\[[^()\n]*\])\(", re.MULTILINE)
_LINKNAME = re.compile(rb"//go:linkname[ \t]+(\S+)[ \t]+((?:\S*/)?[^\s./]+)\.(\S+)")
_SYMBOL_STEP = re.compile(rb"[^.(*)]+")
_GROUPS = frozenset({"const_declaration", "var_spec_list", "type_declaration", "import_spec_list", "source_file"})


def extract(source: bytes) -> FileFacts:
    root = _parse(source)
    if problem := too_deep(root):
        return FileFacts(problem=problem)
    comments = find_comments(root, source, (b"//", b"/*"), ("comment",))
    body = _with_links(Declarations(source, root.has_error).block(parts(root)), comments, source)
    header = read_header(source.decode("utf-8", "replace"))
    top_level = declared_names([node for node in body if not (isinstance(node, Function) and node.owner is not None)])
    private = set(filter(is_unexported, declared_names(body))) - {"init"}
    return FileFacts(
        body=body,
        comments=comments,
        exports={name: name for name in top_level if not is_unexported(name)},
        private=frozenset(private.union(*(node.private for node in body if isinstance(node, Class)))),
        tags=header.tags,
        package=header.package,
        problem=syntax_problem(root, _lacks_only_a_terminator),
    )


def _parse(source: bytes) -> Syntax:
    """Parse the text, or else a copy of the same length without the forms that the grammar lacks.

    The grammar wants a type after `new(`, though Go also takes a value there, and it knows no type
    parameters on a method. Names are always read from the original text.
    """
    parser = Parser(_GRAMMAR)
    # The last declaration needs a line ending, which Go itself supplies.
    text = source if source.endswith(b"\n") else source + b"\n"
    root = parser.parse(text).root_node
    if not root.has_error:
        return root
    patched = bytearray(text)
    for found in _METHOD_TYPE_PARAMETERS.finditer(text):
        patched[found.start(1) : found.end(1)] = b" " * len(found[1])
    for found in _ALLOCATION.finditer(text):
        if not _takes_a_type(parser, text, found.start()):
            patched[found.start()] = ord("_")
    return root if patched == text else parser.parse(bytes(patched)).root_node


def _takes_a_type(parser: Parser, text: bytes, at: int) -> bool:
    """Whether the `new(` or `make(` at this offset is a call that the grammar accepts, taken alone."""
    depth = 0
    for bracket in re.finditer(rb"[()]", text[at : at + 2000]):
        depth += 1 if bracket[0] == b"(" else -1
        if depth == 0:
            return not parser.parse(b"var _ = " + text[at : at + bracket.end()] + b"\n").root_node.has_error
    return False


def _lacks_only_a_terminator(node: Syntax) -> bool:
    """The grammar wants a semicolon before the bracket of `const (a = 1)`, where Go lets it be left out."""
    return node.type in _GROUPS and node.child_count > 0 and node.children[-1].type == ")"


def _with_links(body: list[Node], comments: list[Comment], source: bytes) -> list[Node]:
    """Add an import for each `go:linkname`, in place of the empty declaration that it fills."""
    links: list[Node] = []
    linked: set[str] = set()
    for comment in comments:
        if found := _LINKNAME.match(source, comment.start, comment.end):
            local = found[1].decode("utf-8", "replace")
            specifier = Name(found.start(2), found.end(2), unquote(found[2]))
            steps = tuple(
                Name(step.start(), step.end(), step[0].decode("utf-8", "replace"))
                for step in _SYMBOL_STEP.finditer(source, found.start(3), found.end(3))
            )
            binding = Binding(found.start(1), found.end(3), local, steps)
            links.append(Import(comment.start, comment.end, specifier, [binding], "link"))
            linked.add(local)
    if not links:
        return body
    for node in body:
        if _is_empty(node) and not linked.isdisjoint(declared_names([node])):
            links += [part for part in walk(node) if isinstance(part, TypeUse)]
        else:
            links.append(node)
    return sorted(links, key=lambda node: node.start)


def _is_empty(node: Node) -> bool:
    if isinstance(node, Function):
        return node.owner is None and not node.body
    return isinstance(node, Assign) and node.value is None
