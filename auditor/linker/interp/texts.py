"""Strings and paths that are partly known, and the operators that build them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import product

from auditor.languages.base import HOLE, ROOT
from auditor.linker.interp.operations import bounded, element, join, options, unknown
from auditor.linker.interp.values import Lit, Many, Obj, Opaque, Seq, Value, union
from auditor.model.symbols import has

NUMBER = "<number>"
HUNDREDS = ".<hundreds>"
"""Ends the name of a value that was divided by 100."""
_DIVISIONS = ("/", "//", "divide")
_MAX_COMBINATIONS = 12
_LONGEST = 4000
_PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[-+# 0-9.]*[a-zA-Z]|\{[^{}]*\}")
_PLACEHOLDER_KEY = re.compile(r"^(?:%\(|\{)(\w*).*")


def text(value: Value | None) -> str | None:
    """The string that a value is, if it is certainly one."""
    return value.value if type(value) is Lit and isinstance(value.value, str) else None


def texts(value: Value) -> list[str]:
    """Each string that a value may be turned into, with `HOLE` for the unknown."""
    if type(value) is not Many:
        return [str(value.value) if type(value) is Lit and value.value is not None else HOLE]
    known = [option.value if type(option) is Lit else HOLE for option in value.options]
    return [str(scalar) for scalar in known if scalar is not None] or [HOLE]


def may_be_text(value: Value) -> bool:
    if type(value) is Many:
        return any(text(option) is not None for option in value.options)
    return text(value) is not None


def concatenate(parts: list[Value], separator: str = "") -> Value:
    """A part that would make too many combinations, and the end of a very long text, become a `HOLE`."""
    columns, count, at = [], 1, None
    for part in parts:
        endings = texts(part)
        if len(endings) > 1 and count > 1 and count * len(endings) > _MAX_COMBINATIONS:
            endings = [HOLE]
        columns.append(endings)
        count *= len(endings)
        for option in options(part):
            if type(option) is Lit and option.at:
                at = option.at
    results, tags = map(separator.join, product(*columns)), union(parts)
    return join([Lit(result if len(result) < _LONGEST else result[:_LONGEST] + HOLE, at, tags) for result in results])


def joined_path(parts: list[Value]) -> Value:
    absolute = [index for index, part in enumerate(parts) if (text(part) or "").startswith(ROOT)]
    return concatenate(parts[absolute[-1] :] if absolute else parts, "/")


def filled(template: Value, given: list[Value], named: Mapping[str, Value]) -> Value:
    """A template with its `%s` or `{}` placeholders filled in."""
    keys, (first, *pieces) = _parsed(texts(template)[0])
    values = {str(position): value for position, value in enumerate(given)} | dict(named)
    at = template.at if isinstance(template, Lit) else None
    parts: list[Value] = [Lit(first, at, template.tags)]
    for position, piece in enumerate(pieces):
        parts.append(values.get(keys[position]) or values.get(str(position)) or unknown(union(values.values())))
        parts.append(Lit(piece, at, template.tags))
    return concatenate(parts)


@lru_cache(maxsize=1024)
def _parsed(template: str) -> tuple[list[str], list[str]]:
    """The key of each placeholder, and the texts around them."""
    keys = [_PLACEHOLDER_KEY.sub(r"\1", placeholder) for placeholder in _PLACEHOLDER.findall(template)]
    return keys, _PLACEHOLDER.split(template)


def operate(operator: str, values: list[Value]) -> Value:
    """The result of an arithmetic operator."""
    first = values[0]
    if operator == "neg" and isinstance(first, Lit) and isinstance(first.value, int | float):
        return Lit(-first.value)
    if operator == "+" and any(isinstance(value, Seq) for value in values):
        items = [item for value in values for item in (value.items if isinstance(value, Seq) else [element(value)])]
        kept = bounded(items)
        return Seq(kept, kept is items and all(isinstance(value, Seq) and value.exact for value in values))
    if operator in ("+", "/") and any(may_be_text(value) for value in values):
        return concatenate(values) if operator == "+" else joined_path(values)
    if operator == "%" and len(values) == 2 and text(first) is not None:
        named = values[1].store.vars if isinstance(values[1], Obj) else {}
        return filled(first, values[1].items if isinstance(values[1], Seq) else values[1:], named)
    if operator in _DIVISIONS and type(first) is Opaque and has(first.tags, "reply") and texts(values[-1]) == ["100"]:
        return Opaque(first.name + HUNDREDS, first.tags)
    if all(isinstance(value, Lit) or _may_be_number(value) for value in values):
        return Opaque(NUMBER, union(values))
    return unknown(union(values))


def _may_be_number(value: Value) -> bool:
    return isinstance(value, Opaque) and (value.name == NUMBER or (value.origin == "library" and value.call is None))


def constant_texts(value: Value) -> list[str]:
    """The strings that a constant may be, with the default of a look-up in the environment."""
    candidates: list[Value] = []
    for option in options(value):
        candidates.append(option)
        if isinstance(option, Opaque) and option.call and option.call.values:
            candidates += options(option.call.values[-1])
    return [string for string in map(text, candidates) if string is not None]
