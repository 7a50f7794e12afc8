"""Looking into values and combining them.

Where there are too many items or alternatives, the rest are merged into one, so that nothing is dropped.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar, cast

from auditor.index.units import Unit
from auditor.linker.interp.values import (
    UNKNOWN,
    ClassValue,
    Closure,
    Cond,
    Lit,
    Many,
    Mod,
    Obj,
    Opaque,
    Seq,
    Table,
    Value,
    union,
)
from auditor.model.symbols import LOST, NO_TAGS, Tags, has
from auditor.project.idioms import last_name

MAX_ITEMS = 200
MAX_OPTIONS = 256
_MAX_VAGUE = 4
_HOLDERS = frozenset({Obj, Seq, Many, Cond})
_NO_CODE = frozenset({Lit, Opaque})
V = TypeVar("V", bound=Value)


def deep_tags(values: Iterable[Value]) -> Tags:
    """The tags of the values and of all that they hold."""
    tags = NO_TAGS
    for value in values:
        held = union(flatten([value])) if type(value) in _HOLDERS else value.tags
        if held and not held <= tags:
            tags = tags | held if tags else held
    return tags


def contents(value: Value) -> Iterable[Value]:
    if type(value) is Obj:
        return value.store.vars.values()
    if type(value) is Seq:
        return value.items
    if type(value) is Many:
        return value.options
    return value.operands if type(value) is Cond else ()


def with_contents(values: list[Value]) -> list[Value]:
    """The values, and those that they hold directly."""
    return [part for value in values for part in (value, *contents(value))]


def flatten(values: Iterable[Value]) -> list[Value]:
    """The values and all that they hold, to any depth."""
    found: list[Value] = []
    _add_all(values, found, set())
    return found


def _add_all(values: Iterable[Value], found: list[Value], opened: set[object]) -> None:
    for value in values:
        found.append(value)
        if type(value) in _HOLDERS and (holder := value.store if type(value) is Obj else value) not in opened:
            opened.add(holder)
            _add_all(contents(value), found, opened)


def may_hold_code(values: list[Value]) -> bool:
    return not _NO_CODE.issuperset(map(type, values))


def tagged(value: V, tags: Tags) -> V:
    if tags <= value.tags:
        return value
    twin = value.twin()
    twin.tags = value.tags | tags
    if isinstance(twin, Many):
        twin.options = [tagged(option, tags) for option in twin.options]
    return cast(V, twin)


def unknown(tags: Tags) -> Opaque:
    return Opaque("?", tags) if tags else UNKNOWN


def external(unit: Unit, name: str, imported: bool = True) -> Opaque:
    aliases = unit.idioms.aliases
    name = name if imported else aliases.get(f".{name}", name)
    return Opaque(aliases.get(name, name), origin="library" if imported else "")


def is_test_handle(value: Value, unit: Unit) -> bool:
    return type(value) is Opaque and "test-handle" in unit.idioms.kinds(value.name)


def options(value: Value) -> list[Value]:
    return value.options if type(value) is Many else [value]


def is_none(value: Value) -> bool:
    return type(value) is Lit and value.value is None


def identity(value: Value) -> object:
    """Equal for values that the interpreter cannot tell apart, tags aside."""
    if type(value) is Lit:
        return (type(value.value), value.value)
    if type(value) is Opaque:
        return (value.name, value.symbol, value.type and value.type.node, value.origin)
    if type(value) is Closure:
        return (value.node, value.scope, value.receiver and identity(value.receiver))
    return value.store if type(value) is Obj else value


def join(values: list[Value]) -> Value:
    """A value that may be any of these."""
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
    if len(merged) > _MAX_VAGUE:
        merged = _fewer(merged)
    if len(merged) > 1:
        return Many(merged)
    return merged[0] if merged else UNKNOWN


def _fewer(alternatives: list[Value]) -> list[Value]:
    """Values that have only a name are soon merged. Code that is merged is `lost`, and calling it leaves a gap."""
    vague = [option for option in alternatives if type(option) is Opaque and _is_vague(option)]
    if len(vague) > _MAX_VAGUE:
        surplus = set(vague[_MAX_VAGUE - 1 :])
        alternatives = [*(option for option in alternatives if option not in surplus), unknown(union(surplus))]
    if len(alternatives) <= MAX_OPTIONS:
        return alternatives
    rest = alternatives[MAX_OPTIONS:]
    has_code = any(isinstance(value, Closure | ClassValue | Mod) for value in flatten(rest))
    return [*alternatives[:MAX_OPTIONS], unknown(deep_tags(rest) | (LOST if has_code else NO_TAGS))]


def _is_vague(value: Opaque) -> bool:
    """A library's own name, such as that of a function, says what calling it does."""
    return value.symbol is None and (value.origin != "library" or value.call is not None)


def bounded(items: list[Value]) -> list[Value]:
    """The items of a list, of which the last may stand for several."""
    return items if len(items) <= MAX_ITEMS + 1 else [*items[:MAX_ITEMS], join(items[MAX_ITEMS:])]


def element(value: Value) -> Value:
    """What iterating over a value gives."""
    if type(value) is Seq:
        return tagged(join(value.items), value.tags - union(value.items))
    if type(value) is Obj:
        rows = [row for row in value.store.vars.values() if type(row) in (Obj, Closure)]
        return join(rows) if rows and value.cls is None else unknown(deep_tags([value]))
    if type(value) is Many:
        return join([element(option) for option in value.options])
    if type(value) is Opaque:
        listed = value.inner.items if value.symbol and type(value.inner) is Seq else []
        if listed and all(type(item) is ClassValue for item in listed):
            return tagged(join(listed), value.tags)  # The product's own list of its classes.
        return Opaque(value.name + "[]", value.tags, value.origin)
    return unknown(value.tags) if type(value) in (Lit, Cond) else value


def entries(record: Obj) -> list[tuple[Value, Value]]:
    """A record's keys and values."""
    keys = record.store.keys if isinstance(record.store, Table) else {}
    fields = record.store.vars.items()
    return [(keys.get(name, UNKNOWN) if name[:1] == "<" else Lit(name), value) for name, value in fields]


def hinted(value: Value, hint: Value) -> Value:
    """A value of unknown origin takes the type that an annotation gives it."""
    if type(value) is not Opaque or hint is UNKNOWN or value.type or value.symbol:
        return value
    if value.tags and has(value.tags, "mock", "double"):
        return value
    is_library = isinstance(hint, Opaque) and hint.origin == "library"
    if is_library and (value.name[:1] != "?" or value.origin == "product" or (value.name != "?" and value.tags)):
        return value
    return tagged(hint, value.tags)


def short_name(value: Value) -> str:
    """The name of a class, or of whatever built a value, without its module."""
    if isinstance(value, ClassValue):
        return value.name
    if value.symbol is not None:
        return last_name(value.symbol.name)
    return last_name(value.name.removesuffix("()")) if isinstance(value, Opaque) else ""
