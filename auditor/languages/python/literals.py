"""What the bytes of numbers, strings and dotted names say."""

from __future__ import annotations

import re
import sys
import unicodedata
from functools import lru_cache

from auditor.model.facts import Scalar

_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})|N\{([^{}]*)\}|(.))", re.DOTALL)
_SIMPLE = dict(zip("abfnrtv\\'\"", "\a\b\f\n\r\t\v\\'\"", strict=True)) | {"\n": ""}
_LONGEST_NUMBER = 400


def number(written: bytes) -> Scalar:
    """An imaginary or enormous number stands as its text."""
    if len(written) <= _LONGEST_NUMBER:
        try:
            return int(written) if written.isdigit() else int(written, 0)
        except ValueError:
            try:
                return float(written)
            except ValueError:
                pass
    return written.decode("utf-8", "replace")


@lru_cache(maxsize=8192)
def chain_of(written: bytes) -> tuple[tuple[str, int], ...]:
    """Each name of a plain `a.b.c` with the offset of its end; nothing for any other attribute."""
    if not written.isascii() or written.endswith(b".") or b"(" in written:
        return ()
    chain = []
    stop = -1
    for name in written.decode().split("."):
        if not name.isidentifier() or name in ("None", "True", "False"):
            return ()
        stop += len(name) + 1
        chain.append((sys.intern(name), stop))
    return tuple(chain)


def content(written: bytes, prefix: bytes) -> str:
    """The value of the text between the quotes of a string with this lowercase prefix."""
    text = written.decode("utf-8", "replace")
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if "\\" not in text or b"r" in prefix:
        return text
    return _ESCAPE.sub(_byte_escape if b"b" in prefix else _escape, text)


def _byte_escape(found: re.Match[str]) -> str:
    return found[0] if found[0][1] in "uUN" else _escape(found)


def _escape(found: re.Match[str]) -> str:
    octal, hexadecimal, name, letter = found.groups()
    if letter is not None:
        return _SIMPLE.get(letter, found[0])
    if name is not None:
        try:
            return unicodedata.lookup(name)
        except KeyError:
            return found[0]
    code = int(octal, 8) if octal else int(hexadecimal[1:], 16)
    # No output could hold a lone surrogate.
    return "\ufffd" if code > sys.maxunicode or 0xD800 <= code <= 0xDFFF else chr(code)
