"""The edits that add items to an entrypoint's `allow`, in whichever form its block is written."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence

import yaml

from auditor.adoption.fixes import Edit
from auditor.documents.architecture import Block, find_blocks
from auditor.documents.entrypoints import read_entrypoints
from auditor.documents.markdown import field_name
from auditor.lsp.edits import LINE_END, applied, insertion, line_ending
from auditor.model.documents import Entrypoint
from auditor.model.errors import AuditError

_PIPE = re.compile(r"(?<!\\)\|")
_Insertion = tuple[int, int, str]  # A line from 1, a column from 0, and the text.


def allowance(entry: Entrypoint, items: Sequence[str], text: str) -> list[Edit]:
    """`text` is the architecture file. Nothing is offered unless the result reads back as just that change."""
    path, plain = entry.place.path, LINE_END.sub("\n", text)
    lines = plain.split("\n")
    try:
        block = next(block for block in find_blocks(plain, path) if entry.place.line in block.lines)
        found = _in_table(block, entry, items, lines) if block.rows else _in_yaml(block, entry, items, lines)
        edits = [insertion(path, line, column + 1, new) for line, column, new in found]
        before, after = (_allowed(version, path) for version in (plain, applied(plain, *edits)))
    except (AuditError, yaml.YAMLError):
        return []
    if after != before | {entry.name: [*before[entry.name], *items]}:
        return []
    return [edit._replace(text=edit.text.replace("\n", line_ending(text))) for edit in edits]


def _allowed(text: str, path: str) -> dict[str, list[str]]:
    return {
        entry.name: [":".join(filter(None, (target.path, target.symbol))) for target in entry.allow]
        for entry in read_entrypoints(text, path, set())
    }


def _in_yaml(block: Block, entry: Entrypoint, items: Sequence[str], lines: list[str]) -> Iterator[_Insertion]:
    own_lines = block.yaml.split("\n")

    def at(mark: yaml.Mark, text: str) -> _Insertion:
        """A fence may be indented or quoted, and the YAML then lacks the start of each line."""
        line = block.lines.start + mark.line
        return line, len(lines[line - 1]) - len(own_lines[mark.line]) + mark.column, text

    def line_break(mark: yaml.Mark) -> str:
        """What starts a new line at this mark's column."""
        line, column, _ = at(mark, "")
        return "\n" + re.sub(r"[^\s>]", " ", lines[line - 1][:column])

    quoted = [json.dumps(item, ensure_ascii=False) for item in items]
    listed = ", ".join(quoted)
    for document in yaml.compose_all(block.yaml, yaml.SafeLoader):
        for record in document.value:
            fields = {field_name(str(key.value)): (key, value) for key, value in record.value}
            if "name" not in fields or block.lines.start + fields["name"][1].start_mark.line != entry.place.line:
                continue
            if "allow" not in fields:
                key, value = record.value[-1]
                if record.flow_style:
                    yield at(value.end_mark, f", allow: [{listed}]")
                elif key.start_mark.line == value.end_mark.line:
                    line = at(key.start_mark, "")[0]
                    yield line, len(lines[line - 1]), f"{line_break(key.start_mark)}allow: [{listed}]"
                else:
                    yield at(key.start_mark, f"allow: [{listed}]{line_break(key.start_mark)}")
                continue
            value = fields["allow"][1]
            if value.value == "":
                yield at(value.end_mark, f" [{listed}]")
            elif not isinstance(value, yaml.SequenceNode):
                yield at(value.start_mark, "[")
                yield at(value.end_mark, f", {listed}]")
            elif not value.value:
                line, column, _ = at(value.end_mark, "")
                yield line, column - 1, listed
            elif value.flow_style:
                yield at(value.value[-1].end_mark, f", {listed}")
            else:
                line = at(value.value[-1].end_mark, "")[0]
                indent = lines[line - 1].partition("-")[0]
                yield line, len(lines[line - 1]), "".join(f"\n{indent}- {item}" for item in quoted)


def _in_table(block: Block, entry: Entrypoint, items: Sequence[str], lines: list[str]) -> Iterator[_Insertion]:
    listed = ", ".join(f"`{item}`" for item in items)
    header = block.rows[0]
    names = list(map(field_name, header.cells))
    if "allow" not in names:
        cells = {header.line: "Allow", header.line + 1: "---", entry.place.line: listed}
        for number in block.lines:
            line = lines[number - 1].rstrip()
            yield number, len(line), f"{'' if line.endswith('|') else ' |'} {cells.get(number, '')} |"
        return
    line = lines[entry.place.line - 1].rstrip()
    ends = [pipe.start() for pipe in _PIPE.finditer(line) if line[: pipe.start()].strip(" >")] + [len(line)]
    end = ends[min(names.index("allow"), len(ends) - 1)]
    yield entry.place.line, len(line[:end].rstrip()), f", {listed}" if entry.allow else f" {listed}"
