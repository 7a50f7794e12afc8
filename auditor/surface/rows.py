"""Which method and status go with which URL, where a test takes all three from a table.

A loop is run once, so its request has the methods of all rows and the URLs of all rows. The rows as they are written
tell which belong together.
"""

from __future__ import annotations

import re
from functools import lru_cache
from http import HTTPStatus
from typing import NamedTuple

from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.surface import Drive
from auditor.model.symbols import At

_PLACEHOLDER = re.compile(r"%\w|\{\w*\}")
_AFFIX = re.compile(r"^(?:method|status|http\d*)")


class _Row(NamedTuple):
    """`pieces` are the fixed texts of its path, and `words` its other cells, each as `_word` gives it."""

    start: int
    pieces: list[str]
    words: set[str]


def split(drive: Drive, sent: set[str], facts: f.FileFacts, test: At) -> list[Drive]:
    """A drive for each URL. `sent` are all the methods of the call that made it. What no row speaks of is kept."""
    drives = []
    for url in drive.texts:
        fitting = [row for row in _rows(facts) if all(piece in url for piece in row.pieces)]
        fitting = [row for row in fitting if test.start <= row.start < test.end] or fitting
        longest = max((len("".join(row.pieces)) for row in fitting), default=0)
        words = {word for row in fitting if len("".join(row.pieces)) == longest for word in row.words}
        stated = {each for each in sent if each.lower() in words} or sent
        methods = tuple(each for each in drive.methods if each in stated)
        codes = tuple(each for each in drive.codes if not words.isdisjoint(_spellings(each)))
        if methods or not drive.methods:
            drives.append(drive._replace(texts=(url,), methods=methods, codes=codes or drive.codes))
    return drives


@lru_cache(maxsize=1)
def _rows(facts: f.FileFacts) -> list[_Row]:
    rows = []
    for node in f.walk(*facts.body):
        cells = _cells(node)
        for cell in cells:
            is_text = isinstance(cell, f.Const | f.Text | f.Op | f.Call)
            parts = [each.value for each in f.walk(cell) if isinstance(each, f.Const)] if is_text else []
            if parts and isinstance(parts[0], str) and parts[0].startswith("/"):
                pieces = [piece for part in parts if isinstance(part, str) for piece in _PLACEHOLDER.split(part)]
                rows.append(_Row(node.start, pieces, set(map(_word, cells))))
    return rows


def _cells(node: f.Node) -> list[f.Node]:
    if isinstance(node, f.Record):
        return [value for _, value in node.fields]
    return node.items if isinstance(node, f.Items) else node.args if isinstance(node, f.Call) else []


def _word(cell: f.Node) -> str:
    """`get` for `"GET"` or `MethodGet`, and `notfound` for `StatusNotFound` or `HTTP_404_NOT_FOUND`."""
    written = str(cell.value) if isinstance(cell, f.Const) else spelling(cell)
    return _AFFIX.sub("", written.lower().replace("_", ""))


def _spellings(code: int) -> list[str]:
    return [str(code), *(each.name.lower().replace("_", "") for each in HTTPStatus if each == code)]
