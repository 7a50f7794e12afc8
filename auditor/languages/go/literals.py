"""The values of Go's literals and simple constant expressions."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable

from auditor.model import facts as f

_ESCAPE = re.compile(rb"\\(?:([0-3][0-7]{2})|x([0-9a-fA-F]{2})|(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|(.))")
_CONTROLS = {b"a": b"\a", b"b": b"\b", b"f": b"\f", b"n": b"\n", b"r": b"\r", b"t": b"\t", b"v": b"\v"}
_WORD_BITS = 64
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "<<": operator.lshift,
}


def string_value(written: bytes) -> str:
    """Decode a string or rune literal, given with its quotes."""
    content = written[1:-1]
    if written.startswith(b"`"):
        content = content.replace(b"\r", b"")
    elif b"\\" in content:
        content = _ESCAPE.sub(_unescape, content)
    return content.decode("utf-8", "replace")


def _unescape(escape: re.Match[bytes]) -> bytes:
    octal, byte, point, letter = escape.groups()
    if letter:
        return _CONTROLS.get(letter, letter)
    if point:
        return chr(min(int(point[1:], 16), 0x10FFFF)).encode("utf-8", "replace")
    return bytes([int(octal, 8) if octal else int(byte, 16)])


def number_value(written: bytes) -> int | float | None:
    """None for an imaginary number, or one that is malformed or too large."""
    digits = written.decode("utf-8", "replace").replace("_", "").lower()
    try:
        if digits.startswith("0x"):
            return float.fromhex(digits) if "p" in digits else int(digits, 16)
        if "." in digits or "e" in digits:
            return float(digits)
        return int(digits, 8 if digits.startswith("0") and digits.isdigit() else 0)
    except (ValueError, OverflowError):
        return None


def folded(node: f.Node) -> f.Node:
    """Work out the whole-number arithmetic that is usual around `iota`; leave anything else as it is."""
    if isinstance(node, f.Op) and node.operator in _ARITHMETIC:
        match [folded(operand) for operand in node.operands]:
            case [f.Const(value=int(left)), f.Const(value=int(right))] if (
                node.operator != "<<" or 0 <= right <= _WORD_BITS
            ):
                return f.Const(node.start, node.end, _ARITHMETIC[node.operator](left, right))
    return node
