"""Moving the names of a `from … import` statement to public modules, with its comments and layout kept."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from posixpath import dirname

import libcst as cst

from auditor.languages.adopting import Route, Splice, line_break
from auditor.languages.base import Resolver
from auditor.languages.python.surface import is_private
from auditor.model.facts import Binding, Import, Node

_Space = cst.BaseParenthesizableWhitespace


def modules(resolver: Resolver, importer: str, node: Import, binding: Binding, file: str) -> Iterator[Route]:
    """The packages above the file, outermost first, and then the package's other modules that mention the name."""
    names = resolver.module_of(file).name.split(".")
    yield from (Route(".".join(names[:depth])) for depth in range(1, len(names) + 1))
    top = resolver.resolve(importer, names[0]).module
    if top is not None and top.key.endswith("__init__.py") and binding.steps:
        inside = sorted(path for path in resolver.files.paths if path.startswith(dirname(top.key) + "/"))
        for path in (path for path in inside if path.endswith(".py") and resolver.role(path) == "source"):
            name = resolver.module_of(path).name
            if not any(map(is_private, name.split("."))) and binding.steps[-1].id in resolver.files.text(path):
                yield Route(name)


def is_conditional(data: bytes, node: Node) -> bool:
    return False


def rewrite(data: bytes, node: Import, moves: dict[Binding, Route]) -> list[Splice]:
    text = data[node.start : node.end].decode()
    try:
        parsed = cst.parse_module(text)
    except cst.ParserSyntaxError:
        return []
    line = parsed.body[0]
    statement = line.body[0] if isinstance(line, cst.SimpleStatementLine) else None
    if not isinstance(statement, cst.ImportFrom) or isinstance(statement.names, cst.ImportStar):
        return []
    groups: dict[str | None, list[int]] = {}
    aliases = list(statement.names)
    if len(aliases) != len(node.bindings):
        return []
    for index, binding in enumerate(node.bindings):
        route = moves.get(binding)
        groups.setdefault(route and route.specifier, []).append(index)
        if route is not None:
            aliases[index] = _renamed(aliases[index], route.steps[-1], binding.local or "")
    # What stays comes last, so that a comment after the statement stays with it.
    order = sorted(groups, key=lambda specifier: specifier is None)
    statements = [_with_names(statement, aliases, groups[each], each == order[-1]) for each in order]
    written = [parsed.code_for_node(_from(part, each)) for part, each in zip(statements, order, strict=True)]
    return [Splice(node.start, node.end, (line_break(data, node.start) or "; ").join(written))]


def _renamed(alias: cst.ImportAlias, name: str, local: str) -> cst.ImportAlias:
    if alias.evaluated_name == name:
        return alias
    kept = None if local == name else alias.asname or cst.AsName(cst.Name(local))
    return alias.with_changes(name=cst.Name(name), asname=kept)


def _from(statement: cst.ImportFrom, specifier: str | None) -> cst.ImportFrom:
    if specifier is None:
        return statement
    space = cst.SimpleWhitespace(" ")
    return statement.with_changes(module=cst.parse_expression(specifier), relative=[], whitespace_after_from=space)


def _with_names(
    statement: cst.ImportFrom, aliases: Sequence[cst.ImportAlias], chosen: list[int], keeps_head: bool
) -> cst.ImportFrom:
    """The statement with some of its names. Each takes along the comments that follow it."""
    if len(chosen) == len(aliases):
        return statement.with_changes(names=aliases)
    if statement.lpar is None or statement.rpar is None:
        bare = [aliases[index].with_changes(comma=cst.MaybeSentinel.DEFAULT) for index in chosen]
        return statement.with_changes(names=bare)
    last = aliases[-1].comma
    closing = last.whitespace_after if isinstance(last, cst.Comma) else statement.rpar.whitespace_before
    opening = statement.lpar.whitespace_after
    after = [alias.comma.whitespace_after if isinstance(alias.comma, cst.Comma) else closing for alias in aliases]
    names = [aliases[index].with_changes(comma=cst.Comma(whitespace_after=after[index])) for index in chosen]
    ending = _ending(after[chosen[-1]], closing, chosen[-1] == len(aliases) - 1)
    has_comma = isinstance(ending, cst.ParenthesizedWhitespace)
    names[-1] = names[-1].with_changes(comma=cst.Comma() if has_comma else cst.MaybeSentinel.DEFAULT)
    return statement.with_changes(
        names=names, lpar=cst.LeftParen(opening if keeps_head else _bare(opening)), rpar=cst.RightParen(ending)
    )


def _ending(own: _Space, closing: _Space, is_last: bool) -> _Space:
    """What stands before the closing bracket: the name's own comments, and the indent that the bracket had."""
    if is_last:
        return closing
    if not isinstance(own, cst.ParenthesizedWhitespace):
        return _bare(closing)
    if isinstance(closing, cst.ParenthesizedWhitespace):
        return own.with_changes(last_line=closing.last_line)
    return own if own.first_line.comment or own.empty_lines else closing


def _bare(space: _Space) -> _Space:
    if not isinstance(space, cst.ParenthesizedWhitespace):
        return space
    return space.with_changes(first_line=cst.TrailingWhitespace(newline=space.first_line.newline), empty_lines=[])
