"""`audit: ignore[...]` directives, in source comments and in documents."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from auditor.documents import markdown
from auditor.model.findings import Place
from auditor.model.text import Source

if TYPE_CHECKING:
    from auditor.model.facts import Comment

# After a quote or a backtick a directive is only being talked about.
_DIRECTIVE = re.compile(r"""(?<![\w`"'-])audit: {0,3}ignore(-file)?(?![\w-])(?: ?\[([^\[\]\r\n]{0,500})\])?""")
_OPENERS = "#/*!<-; \t"
_LINE_END = re.compile(r"\r\n?|\n")
_HASH_COMMENT = re.compile(r"""(?:"(?:[^"\\]|\\.)*+"|(?<!\w)'[^']*+'|[^#]|(?<=\S)#(?! ))*+(?=#)""")
_HTML_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_COVERED_BLOCKS = ("list_item_open", "heading_open", "paragraph_open", "table_open", "fence")


class Suppression(NamedTuple):
    """A directive and the lines that it covers. A malformed one has no `rules`."""

    rules: tuple[str, ...]
    reason: str
    place: Place
    first_line: int
    last_line: int
    whole_file: bool


def read_suppressions(source: Source, comments: Sequence[Comment]) -> list[Suppression]:
    found: list[Suppression] = []
    for comment in comments:
        if "audit:" in comment.text and not comment.docstring:
            start = source.place(comment.start, comment.start)
            last_line = source.line(comment.covers - 1) if comment.alone else 0
            found += _directives(source.path, comment.text, start.line, start.column, last_line)
    return found


def document_suppressions(source: Source) -> list[Suppression]:
    """The directives of a Markdown, YAML or TOML file. Raises `AuditError` for unpaired entrypoints markers."""
    if b"audit:" not in source.data:
        return []
    text = _LINE_END.sub("\n", source.text(0, len(source.data)))
    if not _DIRECTIVE.search(text):
        return []
    lines = text.split("\n")
    suffix = source.path.rpartition(".")[2].lower()
    if suffix in ("yaml", "yml", "toml"):
        return list(_hash_comments(source.path, lines, range(1, len(lines) + 1)))
    if suffix not in ("md", "markdown", "mdx"):
        return []
    from auditor.documents.architecture import find_blocks

    found = list(_html_comments(source.path, text, lines))
    for block in find_blocks(text, source.path):
        if block.yaml:
            found += _hash_comments(source.path, lines, block.lines)
    return sorted(found, key=lambda suppression: suppression.place)


def _directives(path: str, comment: str, first_line: int, column: int, last_line: int) -> Iterator[Suppression]:
    """Those in a comment that starts at this line and column. Each covers from its own line to `last_line`."""
    for number, text in enumerate(_LINE_END.split(comment), first_line):
        matches = list(_DIRECTIVE.finditer(text))
        for index, match in enumerate(matches, 1):
            if match[2] is None and text[: match.start()].rstrip()[-1:] not in _OPENERS:
                continue  # Without brackets and in mid-sentence, it is prose.
            rest = text[match.end() : matches[index].start() if index < len(matches) else None]
            reason = re.split(r"\*/|-->", rest)[0].lstrip(" \t:-\u2013\u2014#/").rstrip(" \t#/")
            yield Suppression(
                rules=tuple(re.findall(r"[^\s,]+", match[2] or "")),
                reason=reason if any(map(str.isalnum, reason)) else "",
                place=Place.on_line(
                    path, number, match.start() + (column if number == first_line else 1), len(match[0])
                ),
                first_line=number,
                last_line=max(number, last_line),
                whole_file=bool(match[1]),
            )


def _hash_comments(path: str, lines: list[str], within: range) -> Iterator[Suppression]:
    for number in within:
        line = lines[number - 1]
        if "audit:" in line and (code := _HASH_COMMENT.match(line)):
            last_line = 0 if code[0].strip() else _end_of_next_value(lines, range(number + 1, within.stop))
            yield from _directives(path, line[code.end() :], number, code.end() + 1, last_line)


def _end_of_next_value(lines: list[str], within: range) -> int:
    """The last line of the first YAML item or key, or TOML table or key, among these lines."""
    first, last = "", 0
    for number in within:
        line = lines[number - 1]
        if line.strip()[:1] in ("", "#"):
            continue
        if first.startswith("["):
            if line.startswith("["):
                break
        elif first:
            deeper = (len(line) - len(line.lstrip())) - (len(first) - len(first.lstrip()))
            # YAML lets the items of a key's list stand at the key's own indent.
            is_own_item = deeper == 0 and line.lstrip().startswith("- ") and not first.lstrip().startswith("- ")
            if deeper <= 0 and not is_own_item:
                break
        first, last = first or line, number
    return last


def _html_comments(path: str, text: str, lines: list[str]) -> Iterator[Suppression]:
    prose = dict(markdown.prose_lines(text))
    masked = "\n".join(prose.get(number, " " * len(line)) for number, line in enumerate(lines, 1))
    blocks = [markdown.lines_of(token) for token in markdown.parse(text) if token.type in _COVERED_BLOCKS]
    number, counted = 1, 0
    for comment in _HTML_COMMENT.finditer(masked):
        if not _DIRECTIVE.search(comment[0]):
            continue
        number, counted = number + text.count("\n", counted, comment.start()), comment.start()
        before = text[text.rfind("\n", 0, counted) + 1 : counted]
        alone = not before.strip() and lines[number - 1 + comment[0].count("\n")].rstrip().endswith("-->")
        following = bisect_right(blocks, number, key=lambda block: block.start)
        last_line = blocks[following].stop - 1 if alone and following < len(blocks) else 0
        yield from _directives(path, text[counted : comment.end()], number, len(before) + 1, last_line)
