"""YAML as plain values that know their place."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from auditor.documents.reading import TYPOGRAPHIC_QUOTES
from auditor.model.errors import AuditError

if TYPE_CHECKING:
    import yaml

_MAX_NODES = 100_000
_MAX_DEPTH = 100
_NULLS = ("", "~", "null", "Null", "NULL")
QUOTES_REMEDY = 'replace the typographic quotes with plain ones (")'


class Datum(NamedTuple):
    """A value and its line. Every scalar is text, as written, and a null is empty."""

    value: str | list[Datum] | dict[str, Datum]
    line: int
    quoted: bool = False

    @property
    def text(self) -> str:
        """A scalar on one line. Empty for a list or a mapping."""
        return " ".join(self.value.split()) if isinstance(self.value, str) else ""


class _Open(NamedTuple):
    """A collection that is being read. `nodes` is how many nodes came before it."""

    items: list[Datum]
    is_mapping: bool
    line: int
    anchor: str | None
    nodes: int


def parse_yaml(text: str, path: str, first_line: int = 1) -> list[Datum]:
    """The documents in YAML text that starts on this line of a file. Tags are ignored, so nothing is run."""
    import yaml

    try:
        return _build(yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)), path, first_line)
    except yaml.YAMLError as error:
        raise _explain(error, text.rstrip("\n").split("\n"), path, first_line) from None


def _build(events: Iterable[yaml.Event], path: str, first_line: int) -> list[Datum]:
    """Works from events, without recursion, so that limits hold before anything large is made."""
    import yaml

    stack = [_Open([], False, first_line, None, 0)]
    anchors: dict[str | None, tuple[Datum, int]] = {}
    nodes = 0
    for event in events:
        line = first_line + (event.start_mark.line if event.start_mark else 0)
        if isinstance(event, yaml.CollectionStartEvent):
            if len(stack) > _MAX_DEPTH:
                raise AuditError(f"the YAML is nested over the limit of {_MAX_DEPTH} deep", "flatten it", path, line)
            stack.append(_Open([], isinstance(event, yaml.MappingStartEvent), line, event.anchor, nodes))
            nodes += 1
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            done = stack.pop()
            datum = Datum(_mapping(done.items, path) if done.is_mapping else done.items, done.line)
            anchors[done.anchor] = datum, nodes - done.nodes
        elif isinstance(event, yaml.ScalarEvent):
            value = "" if not event.style and event.value in _NULLS else event.value
            datum = Datum(value.encode("utf-8", "replace").decode(), line, bool(event.style))
            anchors[event.anchor] = datum, 1
            nodes += 1
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                cause = f"the YAML alias `*{event.anchor}` names no complete value above it"
                raise AuditError(cause, "define its anchor first, or quote a value that starts with `*`", path, line)
            datum, size = anchors[event.anchor]
            nodes += size
            if nodes > _MAX_NODES:
                cause = f"YAML aliases expand past the limit of {_MAX_NODES:,} nodes"
                raise AuditError(cause, "write the values out without nested aliases", path, line)
        else:
            continue
        stack[-1].items.append(datum)
    return stack[0].items


def _mapping(items: list[Datum], path: str) -> dict[str, Datum]:
    """A nested collection takes its key's line, which is where a reader looks for it."""
    merged: dict[str, Datum] = {}
    own: dict[str, Datum] = {}
    for key, datum in zip(items[::2], items[1::2], strict=True):
        if key.text == "<<":
            for base in datum.value if isinstance(datum.value, list) else [datum]:
                if isinstance(base.value, dict):
                    merged = base.value | merged
        elif key.text in own:
            remedy = "remove one, or start the next item with `- `"
            raise AuditError(f"the YAML key `{key.text}` appears twice", remedy, path, key.line)
        else:
            own[key.text] = datum if datum.text else datum._replace(line=key.line)
    return merged | own


def _explain(error: yaml.YAMLError, lines: list[str], path: str, first_line: int) -> AuditError:
    marks = [getattr(error, name, None) for name in ("problem_mark", "context_mark")]
    near = [min(mark.line, len(lines) - 1) for mark in marks if mark]
    problem = getattr(error, "problem", None) or "it holds a control character"
    if not near:
        near = [next((index for index, line in enumerate(lines) if not line.expandtabs().isprintable()), 0)]
    elif "flow" in (getattr(error, "context", None) or "") or "end of stream" in problem:
        near.reverse()  # What is never closed is best shown where it opens.
    for index in near:
        line = lines[index]
        if "\t" in line:
            return AuditError("invalid YAML: the line holds a tab", "indent with spaces", path, first_line + index)
        if any(quote in line for quote in TYPOGRAPHIC_QUOTES):
            cause = "invalid YAML: the line holds typographic quotes"
            return AuditError(cause, QUOTES_REMEDY, path, first_line + index)
    remedy = "check the indentation and brackets, and quote a value that holds `: ` or starts with a symbol"
    if "escape" in problem or "hex" in problem:
        remedy = "write paths with forward slashes, or put text with backslashes in single quotes"
    elif "nesting" in problem:
        remedy = "flatten it"
    elif re.search(r"[\s\[,]\*", lines[near[0]]):
        remedy = "put a glob that starts with `*` in quotes"
    return AuditError(f"invalid YAML: {problem}", remedy, path, first_line + near[0])
