"""Which method and status go with which URL, where a test takes all three from a table.

A loop is run once, so its request has the methods of all rows and the URLs of all rows. The rows as they are written
tell which belong together.
"""

from __future__ import annotations

import re
from functools import lru_cache
from http import HTTPStatus
from typing import NamedTuple, TypeVar

from auditor.languages.base import HOLE
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.surface import Drive
from auditor.model.symbols import At

_PLACEHOLDER = re.compile(r"%\w|\{\w*\}")
_Value = TypeVar("_Value")
_LONGEST = 200
_MOST_HOLES = 4
_AFFIX = re.compile(r"^(?:method|status|http\d*)")


class _Row(NamedTuple):
    """`path` fits the end of its URL, and `words` are its cells, each as `_word` gives it."""

    start: int
    path: re.Pattern[str]
    is_fixed: bool
    words: set[str]


def split(drive: Drive, sent: set[str], facts: f.FileFacts, test: At) -> list[Drive]:
    """A drive for each URL. `sent` are all the methods of the call that made it."""
    words = {url: _words_beside(url, _rows(facts), test) for url in drive.texts}
    methods = _shared_out(words, {each: [each.lower()] for each in sent})
    codes = _shared_out(words, {each: _spellings(each) for each in drive.codes})
    drives = [
        drive._replace(texts=(url,), methods=tuple(filter(methods[url].__contains__, drive.methods)), codes=codes[url])
        for url in drive.texts
    ]
    return [each for each in drives if each.methods or not drive.methods]


def _shared_out(words: dict[str, set[str]], spellings: dict[_Value, list[str]]) -> dict[str, tuple[_Value, ...]]:
    """The values that each URL's rows name. Those that no row names go to the URLs without any, or else to all."""
    own = {url: tuple(each for each in spellings if not words[url].isdisjoint(spellings[each])) for url in words}
    rest = tuple(each for each in spellings if not any(each in named for named in own.values()))
    if all(own.values()):
        return {url: named + rest for url, named in own.items()}
    return {url: named or rest or tuple(spellings) for url, named in own.items()}


def _words_beside(url: str, rows: list[_Row], test: At) -> set[str]:
    """Of the fixed paths that a URL ends with, only the longest is its own."""
    fitting = [row for row in rows if row.path.search(url)]
    fitting = [row for row in fitting if test.start <= row.start < test.end] or fitting
    longest = max((len(row.path.pattern) for row in fitting if row.is_fixed), default=0)
    return {word for row in fitting if not row.is_fixed or len(row.path.pattern) == longest for word in row.words}


@lru_cache(maxsize=1)
def _rows(facts: f.FileFacts) -> list[_Row]:
    rows = []
    for node in f.walk(*facts.body):
        cells = _cells(node)
        for path in map(_template, cells):
            if "/" in path and len(path) < _LONGEST and path.count(HOLE) <= _MOST_HOLES:
                pattern = re.compile("[^/]*".join(map(re.escape, path.split(HOLE))) + "$")
                rows.append(_Row(node.start, pattern, HOLE not in path, set(map(_word, cells))))
    return rows


def _template(node: f.Node) -> str:
    """A text with `HOLE` for all that is computed."""
    if isinstance(node, f.Const):
        return _PLACEHOLDER.sub(HOLE, str(node.value))
    if isinstance(node, f.Text) or (isinstance(node, f.Op) and node.operator == "+"):
        return "".join(map(_template, node.parts if isinstance(node, f.Text) else node.operands))
    formats = [each for each in _cells(node)[:1] if isinstance(node, f.Call) and isinstance(each, f.Const)]
    return _template(formats[0]) if formats else HOLE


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
