"""The block structure of Markdown. Inline markup is left as written."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`)(.{1,500}?)(?<!`)\1(?!`)")


class Row(NamedTuple):
    line: int
    cells: list[str]


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"], ignoreInvalid=True)


@lru_cache(maxsize=2)  # The architecture file is read for entrypoints, claims and suppressions in turn.
def parse(text: str) -> Sequence[Token]:
    return _parser().parse(text)


def lines_of(token: Token) -> range:
    """The lines of a block, counted from 1."""
    first, end = token.map or (0, 0)
    return range(first + 1, end + 1)


def blank_code(text: str) -> str:
    """The text with each code span replaced by as many backticks, so that offsets stay true."""
    return CODE_SPAN.sub(lambda span: "`" * len(span[0]), text) if "`" in text else text


def prose_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each numbered line outside code blocks, with its code spans blanked."""
    code = {line for token in parse(text) if token.type in ("fence", "code_block") for line in lines_of(token)}
    return ((number, blank_code(line)) for number, line in enumerate(text.split("\n"), 1) if number not in code)


def table_at(tokens: Sequence[Token], start: int) -> list[Row]:
    """The rows of the table that opens at this token, the header first."""
    rows: list[Row] = []
    for index in range(start, len(tokens)):
        token = tokens[index]
        if token.type == "table_close":
            break
        if token.type == "tr_open":
            rows.append(Row(lines_of(token).start, []))
        elif token.type == "inline":
            rows[-1].cells.append(token.content.strip())
    return rows


def field_name(text: str) -> str:
    """A key or column heading without its markup, in lower case and with `_` between words."""
    return re.sub(r"[\s-]+", "_", text.strip(" *_`:").lower())
