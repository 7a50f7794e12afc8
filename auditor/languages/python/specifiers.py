"""The dotted names by which a text may import a module, found without parsing it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from string import ascii_letters, digits

_DOTTED = f"{ascii_letters}{digits}_.".encode() + bytes(range(128, 256))
_FROM = re.compile(rb"from[ \t]+([\w.]+)[ \t]+import\b(?:[ \t]*\((?:[^)#]|#[^\n]*+)*+|(?:[\w \t,]|\\\r?\n)*+)\Z")
_IMPORT = re.compile(rb"\b(?:from|import)\b(?:[\w \t,.]|\\\r?\n)*+\Z")
_LOADS = b"import_module __import__ importorskip runpy spec_from_file_location FileLoader resolve_name".split()
_LOOKED_BACK = 400


def specifiers(data: bytes, name: bytes) -> Iterator[str | None]:
    may_be_computed = False
    for found in re.finditer(re.escape(name) + rb"\b", data):
        start = found.start()
        before = data[max(start - _LOOKED_BACK, 0) : start]
        outside = before.rstrip(_DOTTED)
        head, opener = before[len(outside) :], outside[-1:]
        if head and not head.endswith(b"."):
            continue
        if head or opener in b"\"'" or _IMPORT.search(outside):
            yield (head + name).decode(errors="replace")
        if not head and (owner := _from_import_around(data, start)):
            yield f"{owner}{'' if owner.endswith('.') else '.'}{name.decode()}"
        may_be_computed |= (not head or head.startswith(b".")) and opener in b"\"'}/"
    if may_be_computed and any(loader in data for loader in _LOADS):
        yield None


def _from_import_around(data: bytes, position: int) -> str:
    """The module of the `from` statement among whose names the position lies."""
    at = position
    while (at := data.rfind(b"from", 0, at)) >= 0:
        if statement := _FROM.match(data, at, position):
            return statement[1].decode()
        if b"#" not in data[data.rfind(b"\n", 0, at) + 1 : at]:
            break
    return ""
