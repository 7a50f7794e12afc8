"""Literals, and the placeholders of format strings."""

from __future__ import annotations

import re
from itertools import count

from auditor.languages.lowering import Handler, joined, literal
from auditor.languages.rust.lowering import RustLowering
from auditor.model import facts as f

_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u\{([0-9a-fA-F_]{1,12})\}|\n\s*|(.))")
_SIMPLE = {"n": "\n", "r": "\r", "t": "\t", "0": "\0"}
_SUFFIX = re.compile(r"[iu](?:8|16|32|64|128|size)$")
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{\s*(\w*)\s*(:[^{}]*)?\}")


def _unescape(found: re.Match[str]) -> str:
    if digits := (found[1] or found[2] or "").replace("_", ""):
        point = int(digits, 16)
        return chr(point) if point < 0xD800 or 0xE000 <= point <= 0x10FFFF else "\ufffd"
    return _SIMPLE.get(found[3], found[3] or "")


def _quoted(raw: bytes) -> str:
    written = raw.decode("utf-8", "replace").lstrip("bc").replace("\r\n", "\n")
    if written.startswith("r"):
        return written[1:].strip("#")[1:-1]
    inner = written[1:-1]
    return _ESCAPE.sub(_unescape, inner) if "\\" in inner else inner


def _number(raw: bytes) -> int | float | None:
    digits = _SUFFIX.sub("", raw.decode("utf-8", "replace").replace("_", ""))
    try:
        if digits.isdigit() or digits.startswith(("0x", "0o", "0b")):
            return int(digits, 10 if digits.isdigit() else 0)
        return float(digits.partition("f")[0])
    except ValueError:
        return None


def formatted(cx: RustLowering, args: list[f.Node], keywords: dict[str, f.Node]) -> f.Node | None:
    """The string that a template and its arguments make; None if the template is not a literal."""
    template = args[0] if args else None
    if not isinstance(template, f.Const) or not isinstance(template.value, str):
        return None
    start, end, text = template.start, template.end, template.value
    values = {str(index): value for index, value in enumerate(args[1:])} | keywords
    unused = dict(values)
    positions = count()
    pieces: list[f.Node] = []
    done = 0
    cursor = start
    for found in _PLACEHOLDER.finditer(text):
        if found[1] is None:
            pieces.append(f.Const(start, end, text[done : found.start() + 1]))
        else:
            pieces.append(f.Const(start, end, text[done : found.start()]))
            key = found[1] or str(next(positions))
            if key in values or key.isdigit():
                # An argument is evaluated once, however often it is shown.
                value = unused.pop(key, None) or values.get(key)
                repeated = any(value is piece for piece in pieces) and not isinstance(value, (f.Name, f.Const))
                pieces.append(f.Op(start, end, "other", []) if value is None or repeated else value)
            else:
                written = key.encode()
                cursor = max(cx.source.find(b"{" + written, cursor, end) + 1, cursor)
                pieces.append(f.Name(cursor, min(cursor + len(written), end), key))
        done = found.end()
    pieces.append(f.Const(start, end, text[done:]))
    pieces = [piece for piece in pieces if not (isinstance(piece, f.Const) and piece.value == "")]
    end = max(node.end for node in (template, *values.values()))
    return joined(start, end, [*unused.values(), f.Text(start, end, pieces) if done else template])


LITERALS: dict[str, Handler] = {
    "string_literal": literal(_quoted),
    "raw_string_literal": literal(_quoted),
    "char_literal": literal(_quoted),
    "integer_literal": literal(_number),
    "float_literal": literal(_number),
    "negative_literal": literal(_number),
    "boolean_literal": literal(lambda raw: raw == b"true"),
}
