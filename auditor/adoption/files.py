"""Changing a text file without changing its encoding, its line endings or what links to it."""

from __future__ import annotations

import codecs
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from auditor.engine.atomic import writable_target, write_file
from auditor.model.errors import AuditError
from auditor.model.text import encoding_of
from auditor.model.tree import Tree

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


class Text(NamedTuple):
    """A file's text, without its byte order `mark`. Bytes that do not decode are kept as lone surrogates."""

    path: str
    text: str = ""
    mark: bytes = b""
    codec: str = "utf-8"

    @classmethod
    def read(cls, tree: Tree, path: str) -> Text:
        """A file that does not exist is empty."""
        try:
            data = tree.read(path)
        except FileNotFoundError:
            return cls(path)
        mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
        codec = _MARKS.get(mark) or encoding_of(data, path)
        try:
            found = cls(path, data[len(mark) :].decode(codec, "surrogateescape"), mark, codec)
            if found.encode(found.text) == data:
                return found
        except (LookupError, ValueError):
            pass
        raise AuditError("its encoding would not survive a rewrite", "save it as UTF-8", path)

    @property
    def newline(self) -> str:
        first = re.search(r"\r\n?|\n", self.text)
        return first[0] if first else "\n"

    def encode(self, text: str) -> bytes:
        try:
            return self.mark + text.encode(self.codec, "surrogateescape")
        except UnicodeError:
            raise AuditError(f"the new text does not fit {self.codec}", "save it as UTF-8", self.path) from None


def write_files(root: Path, contents: Mapping[str, bytes], before: Mapping[str, Text]) -> list[str]:
    """Gives the files that were skipped, since they are no longer as they were `before`.

    If one of the files may not be written, none is.
    """
    for path in contents:
        writable_target(root / path, root)
    return [
        path
        for path, data in contents.items()
        if not write_file(root / path, data, root, before=before[path].encode(before[path].text))
    ]
