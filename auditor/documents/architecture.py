"""Finding the entrypoints block in a Markdown file, in any of its forms."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from auditor.documents import markdown
from auditor.documents.data import Datum, parse_yaml
from auditor.model.errors import AuditError

REQUIRED = ("name", "type", "handler", "test_via", "scope")
_HINT = re.compile(r"entry[ \t-]?points", re.IGNORECASE)
_MARKER = re.compile(r"<!--\s*(audit|correctless):entrypoints:(start|end)\s*-->", re.IGNORECASE)
_HEADING = re.compile(r"[\W\d_]*entry[ \t-]?points[\W_]*(?:\(.*\)|\{.*\})?", re.IGNORECASE)
_COMMENT = re.compile(r"<!--.{0,2000}?-->")
_YAML = ("yaml", "yml")


class Block(NamedTuple):
    """A fence's YAML or a table's rows. `lines` are those of the file that hold them."""

    lines: range
    yaml: str = ""
    rows: tuple[markdown.Row, ...] = ()
    can_plan: bool = True

    def records(self, path: str) -> list[Datum]:
        """One mapping for each entrypoint, not yet validated."""
        if self.rows:
            header, *rows = self.rows
            return [
                Datum(
                    {name: _cell(cell, row.line) for name, cell in zip(header.cells, row.cells, strict=False)}, row.line
                )
                for row in rows
                if any(row.cells)
            ]
        records: list[Datum] = []
        for document in parse_yaml(self.yaml, path, self.lines.start):
            if isinstance(document.value, list):
                records += document.value
            elif document.value != "":
                remedy = "start each entrypoint with `- name:`, at the top level"
                raise AuditError("the entrypoints block is not a YAML list", remedy, path, document.line)
        return records


def _cell(text: str, line: int) -> Datum:
    text = re.sub(r"<br\s*/?>", ", ", _COMMENT.sub("", text)).strip()
    text = re.sub(r"^\[([^\]]+)\]\([^)]*\)", r"\1", text).replace("\\*", "*").replace("\\_", "_")
    return Datum("" if text in ("-", "\u2013", "\u2014") else text, line)


def find_blocks(text: str, path: str) -> list[Block]:
    """The marked blocks, this tool's before those of Correctless; with none, the block under the heading."""
    if not _HINT.search(text):
        return []
    regions = sorted(_marked_regions(text, path), key=lambda region: not region[1])
    if regions:
        return [block._replace(can_plan=own) for lines, own in regions for block in _marked(text, path, lines)]
    for section in _sections(text):
        for block in _blocks(text, section, _YAML):
            return [block]
    return []


def _marked_regions(text: str, path: str) -> Iterator[tuple[range, bool]]:
    """The lines between each pair of markers, and whether the markers are this tool's own."""
    opened: tuple[int, str] | None = None
    for number, line in markdown.prose_lines(text):
        for marker in _MARKER.finditer(line):
            tool, starts = marker[1].lower(), marker[2].lower() == "start"
            if starts and opened:
                raise _unclosed(path, *opened)
            if starts:
                opened = number, tool
            elif opened:
                yield range(opened[0] + 1, number), opened[1] == "audit"
                opened = None
            else:
                remedy = f"put `<!-- {tool}:entrypoints:start -->` above the block"
                raise AuditError("the entrypoints end marker has no start marker", remedy, path, number)
    if opened:
        raise _unclosed(path, *opened)


def _unclosed(path: str, line: int, tool: str) -> AuditError:
    remedy = f"close the fence, then add `<!-- {tool}:entrypoints:end -->`"
    return AuditError("the entrypoints start marker has no end marker", remedy, path, line)


def _marked(text: str, path: str, lines: range) -> list[Block]:
    blocks = list(_blocks(text, lines, (*_YAML, "", "json")))
    between = "\n".join(text.split("\n")[lines.start - 1 : lines.stop - 1])
    if not blocks and re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", between).strip():
        remedy = "put the list in a fence that opens with ```yaml, with a blank line above any HTML before it"
        raise AuditError("there is no YAML fence between the entrypoints markers", remedy, path, lines.start - 1)
    return blocks


def _sections(text: str) -> Iterator[range]:
    """The lines under each heading that says "Entrypoints", with its subsections."""
    tokens = markdown.parse(text)
    opened: tuple[int, str] | None = None
    for index, token in enumerate(tokens):
        if token.type != "heading_open":
            continue
        line = markdown.lines_of(token).start
        if opened and token.tag <= opened[1]:
            yield range(opened[0], line)
            opened = None
        if not opened and _HEADING.fullmatch(tokens[index + 1].content[:200]):
            opened = line, token.tag
    if opened:
        yield range(opened[0], text.count("\n") + 2)


def _blocks(text: str, within: range, languages: tuple[str, ...]) -> Iterator[Block]:
    tokens = markdown.parse(text)
    for index, token in enumerate(tokens):
        if token.type not in ("fence", "table_open") or (lines := markdown.lines_of(token)).start not in within:
            continue
        if token.type == "fence":
            if token.info.strip().partition(" ")[0].lower() in languages:
                yield Block(lines[1:], token.content)
            continue
        rows = markdown.table_at(tokens, index)
        # With one column short the table is meant as the block, and is told so. Other tables are prose.
        if len(set(REQUIRED) - set(map(markdown.field_name, rows[0].cells))) <= 1:
            yield Block(lines, rows=tuple(rows))
