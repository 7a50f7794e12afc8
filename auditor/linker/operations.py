"""Looking into values and combining them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar

from auditor.languages.base import HOLE
from auditor.linker.values import UNKNOWN, ClassValue, Closure, Cond, Lit, Many, Obj, Opaque, Seq, Table, Value, union
from auditor.model.symbols import NO_TAGS, Tags

MAX_ITEMS = 200
MAX_OPTIONS = 64
MAX_COMBINATIONS = 12
_HOLDERS = frozenset({Obj, Seq, Many, Cond})
V = TypeVar("V", bound=Value)


def deep_tags(values: Iterable[Value], depth: int = 4) -> Tags:
    """The tags of the values and of all that they hold."""
    tags = NO_TAGS
    for value in values:
        if value.tags:
            tags = tags | value.tags if tags else value.tags
        if depth and type(value) in _HOLDERS and (inner := deep_tags(contents(value), depth - 1)):
            tags = tags | inner if tags else inner
    return tags


def contents(value: Value) -> Iterable[Value]:
    if type(value) is Obj:
        return value.store.vars.values()
    if type(value) is Seq:
        return value.items
    if type(value) is Many:
        return value.options
    return value.operands if type(value) is Cond else ()


def flatten(values: Iterable[Value], depth: int = 4) -> list[Value]:
    """The values and all that they hold."""
    found: list[Value] = []
    for value in values:
        found.append(value)
        if depth and type(value) in _HOLDERS:
            found += flatten(contents(value), depth - 1) if depth > 1 else contents(value)
    return found


def tagged(value: V, tags: Tags) -> V:
    if tags <= value.tags:
        return value
    twin = value.twin()
    twin.tags = value.tags | tags
    if isinstance(twin, Many):
        twin.options = [tagged(option, tags) for option in twin.options]
    return twin


def unknown(tags: Tags) -> Opaque:
    return Opaque("?", tags) if tags else UNKNOWN


def options(value: Value) -> list[Value]:
    return value.options if type(value) is Many else [value]


def identity(value: Value) -> object:
    """Equal for values that the interpreter cannot tell apart, tags aside."""
    if type(value) is Lit:
        return (type(value.value), value.value)
    if type(value) is Opaque:
        return (value.name, value.symbol, value.type and value.type.node, value.origin)
    if type(value) is Closure:
        return (value.node, value.scope, value.receiver and identity(value.receiver))
    return value.store if type(value) is Obj else value


def join(values: Iterable[Value]) -> Value:
    """A value that may be any of these."""
    values = list(values)
    if len(values) == 1 or (len(values) == 2 and values[0] is values[1]):
        return values[0]
    found: dict[object, Value] = {}
    for value in values:
        for option in value.options if type(value) is Many else (value,):
            key = identity(option)
            first = found.setdefault(key, option)
            if first is not option and not option.tags <= first.tags:
                found[key] = tagged(first, option.tags)
    merged = list(found.values())
    vague = [option for option in merged if type(option) is Opaque and option.symbol is None] if merged[4:] else []
    if len(vague) > 4:
        kept = [option for option in merged if option not in vague[3:]]
        merged = [*kept, unknown(union(vague[3:]))]
    if len(merged) > MAX_OPTIONS:
        merged = [*merged[:MAX_OPTIONS], unknown(deep_tags(merged[MAX_OPTIONS:]))]
    return Many(merged) if len(merged) > 1 else merged[0] if merged else UNKNOWN


def element(value: Value) -> Value:
    """What iterating over a value gives."""
    if type(value) is Seq:
        return tagged(join(value.items), value.tags - union(value.items))
    if type(value) is Obj:
        rows = [row for row in value.store.vars.values() if type(row) in (Obj, Closure)] if value.cls is None else []
        return join(rows) if rows else unknown(deep_tags([value]))
    if type(value) is Many:
        return join(element(option) for option in value.options)
    if type(value) is Opaque:
        listed = value.inner.items if value.symbol and type(value.inner) is Seq else []
        if listed and all(type(each) is ClassValue for each in listed):
            return tagged(join(listed), value.tags)  # The product's own list of its classes.
        return Opaque(value.name + "[]", value.tags, value.origin)
    return unknown(value.tags) if type(value) in (Lit, Cond) else value


def entries(record: Obj) -> list[tuple[Value, Value]]:
    """A record's keys and values."""
    keys = record.store.keys if isinstance(record.store, Table) else {}
    fields = record.store.vars.items()
    return [(keys.get(name, UNKNOWN) if name[:1] == "<" else Lit(name), value) for name, value in fields]


def text(value: Value | None) -> str | None:
    """The string that a value is, if it is certainly one."""
    return value.value if type(value) is Lit and isinstance(value.value, str) else None


def texts(value: Value) -> list[str]:
    """Each string that a value may be turned into, with `HOLE` for the unknown."""
    known = (option.value if type(option) is Lit else HOLE for option in options(value))
    return [str(each) for each in known if each is not None] or [HOLE]


def concatenate(parts: list[Value], separator: str = "") -> Value:
    results = [""]
    for index, part in enumerate(parts):
        endings = texts(part)
        if endings[1:] and len(results) > 1 and len(results) * len(endings) > MAX_COMBINATIONS:
            endings = [HOLE]
        results = [start + (separator if index else "") + ending for start in results for ending in endings]
    written = [option.at for part in parts for option in options(part) if type(option) is Lit and option.at]
    at, tags = written[-1] if written else None, union(parts)
    return join(Lit(result if len(result) < 4000 else result[:4000] + HOLE, at, tags) for result in results)
