"""Decoding a file, and turning byte offsets into lines and columns."""

from __future__ import annotations

import codecs
import re
from bisect import bisect_right

from auditor.model.findings import Place

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_CODING_LINE = re.compile(rb"(?:[ \t\f]*(?:#[^\n]*)?\r?\n)??[ \t\f]*#[^\n]*?coding[:=][ \t]*([-\w.]+)")
_LINE_END = re.compile(rb"\r\n?|\n")


def encoding_of(data: bytes, path: str) -> str:
    """The codec that a byte order mark or, in a Python file, a coding line names; else UTF-8."""
    for mark, name in _MARKS:
        if data.startswith(mark):
            return name
    declared = _CODING_LINE.match(data[:400]) if path.endswith(".py") else None
    return declared[1].decode("ascii") if declared else "utf-8"


def decode(data: bytes, path: str) -> tuple[str, int | None]:
    """The text, and the line of the first byte that had to be replaced to get it, if any."""
    try:
        text = data.decode(encoding_of(data, path))
        if not text.isascii():
            text.encode()  # Some codecs let lone surrogates through, which no output could hold.
    except UnicodeDecodeError as error:
        return data.decode("utf-8-sig", "replace"), data.count(b"\n", 0, error.start) + 1
    except (LookupError, ValueError):
        return data.decode("utf-8-sig", "replace"), 1
    return text, None


class Source:
    """A file's text as the UTF-8 bytes that offsets in facts refer to."""

    __slots__ = ("_starts", "data", "path")

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = data
        self._starts: list[int] = []

    @property
    def starts(self) -> list[int]:
        """The offset of each line."""
        if not self._starts:
            self._starts = [0, *(end.end() for end in _LINE_END.finditer(self.data))]
        return self._starts

    def line(self, offset: int) -> int:
        return bisect_right(self.starts, offset)

    def text(self, start: int, end: int) -> str:
        return self.data[start:end].decode("utf-8", "replace")

    def place(self, start: int, end: int) -> Place:
        first, last = self.line(start), self.line(end)
        column = len(self.text(self._starts[first - 1], start)) + 1
        return Place(self.path, first, column, last, len(self.text(self._starts[last - 1], end)) + 1)
