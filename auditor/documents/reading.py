"""What the readers of config and documents share: decoding, limits, TOML and suggestions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any

from auditor.model.errors import AuditError
from auditor.model.findings import Place
from auditor.model.text import decode
from auditor.model.tree import MAX_BYTES, Tree

_TOML_POSITION = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")
# Text pasted from a web page has these for spaces. In quotes they may be meant.
_NO_BREAK_SPACE = re.compile(r"""("[^"\r\n]*"|`[^`\r\n]*`)|[\u00a0\u2007\u202f]""")
TYPOGRAPHIC_QUOTES = "\u201c\u201d\u2018\u2019\u201e"


def read_text(tree: Tree, path: str) -> str:
    """A document's text, with `\\n` for every line ending."""
    try:
        data = tree.read(path)
    except OSError as error:
        reason = (error.strerror or "it cannot be opened").lower()
        raise AuditError(f"the file cannot be read: {reason}", "check its path and permissions", path) from None
    return text_of(data, path)


def text_of(data: bytes, path: str) -> str:
    if len(data) > MAX_BYTES:
        raise AuditError(f"the file is over the limit of {MAX_BYTES >> 20} MB", "split it or shorten it", path)
    text, damaged = decode(data, path)
    if damaged is not None or "\0" in text:
        raise AuditError("the file is not UTF-8 text", "save it as UTF-8", path, damaged)
    return _tidied(text)


def skim(data: bytes, path: str) -> str:
    """Enough of a file's text to tell whether the audit needs the file. Nothing in it is an error."""
    return _tidied(decode(data, path)[0])


def _tidied(text: str) -> str:
    if not text.isascii():
        text = _NO_BREAK_SPACE.sub(lambda match: match[1] or " ", text)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse_toml(text: str, path: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text)
    except RecursionError:
        raise AuditError("the TOML is nested too deeply", "flatten it", path) from None
    except ValueError as error:
        lines = text.rstrip("\n").split("\n")
        position = _TOML_POSITION.search(str(error))
        line = min(int(position[1]), len(lines)) if position and position[1] else len(lines)
        reason = _TOML_POSITION.sub("", str(error))
        remedy = "correct the syntax on this line"
        if any(quote in lines[line - 1] for quote in TYPOGRAPHIC_QUOTES):
            remedy = 'replace the typographic quotes with plain ones (")'
        elif "\\" in lines[line - 1]:
            remedy = "write paths with forward slashes, or put text with backslashes in single quotes"
        raise AuditError(f"invalid TOML: {reason[:1].lower()}{reason[1:]}", remedy, path, line) from None


def suggest(word: str, known: Iterable[str], otherwise: str) -> str:
    """A remedy that names the known word nearest to a misspelt one."""
    from difflib import get_close_matches

    nearest = get_close_matches(word[:80].lower().replace("_", "-"), sorted(known), n=1)
    return f"did you mean `{nearest[0]}`?" if nearest else otherwise


def place_of(path: str, lines: Sequence[str], line: int, written: str) -> Place:
    """Where some text stands on a line; the whole line, less its indent, if it is spelt otherwise there."""
    text = lines[line - 1] if line <= len(lines) else ""
    if not written or written not in text:
        written = text.strip()
    return Place.on_line(path, line, text.find(written) + 1, len(written))
