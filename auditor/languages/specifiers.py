"""Finding what a text may import without parsing it, for languages that quote their specifiers or have none."""

from __future__ import annotations

import re
from collections.abc import Iterator

_AFTER_KEYWORD = re.compile(rb"""(?:from|import|require)\s*\(?\s*["'`]([^"'`\s]+)["'`]""")
_COMPUTED = re.compile(rb"""\b(?:import|require)\s*\(\s*(?!["'][^"'\n]*["']\s*\))""")


def quoted(data: bytes, name: bytes) -> Iterator[str | None]:
    """The quoted words that end in the name."""
    if name in data:
        ending = rb"""["'`]((?:[^"'`\s]*/)?""" + re.escape(name) + rb"""(?:/index)?(?:\.\w+)?/?)["'`]"""
        yield from (word.decode() for word in re.findall(ending, data))


def quoted_or_aliased(data: bytes, name: bytes) -> Iterator[str | None]:
    """Also every specifier that is not relative, since an alias need not hold the name."""
    yield from quoted(data, name)
    yield from (word.decode() for word in _AFTER_KEYWORD.findall(data) if not word.startswith(b"."))
    if name in data and _COMPUTED.search(data):
        yield None


def mentioned(data: bytes, name: bytes) -> Iterator[str | None]:
    """Where a path can be written in any expression, the name anywhere may be one. So may a way upward."""
    if name in data or b"super::" in data or b"crate::" in data:
        yield None
