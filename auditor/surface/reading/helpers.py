"""The operators, and the few standard functions with which start-up code builds paths and lists."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from auditor.index.exports import exported_names
from auditor.index.names import Space
from auditor.languages.base import HOLE, ROOT
from auditor.model.surface import named_url
from auditor.surface.frameworks import helpers
from auditor.surface.reading import calls, members, modules
from auditor.surface.reading.values import (
    UNKNOWN,
    Arguments,
    Branch,
    ClassValue,
    Closure,
    Library,
    Method,
    Record,
    Scope,
    Value,
    best,
    branches_in,
    flattened,
    text,
)

if TYPE_CHECKING:
    from auditor.surface.reading.reader import Reader

_PERCENT = re.compile(r"%[sdv]")
_PLAIN = re.compile(r"[-\w ./:,]+")
_BRACES = re.compile(r"\{\{|\}\}|\{(\w*)\}")


def is_truthy(value: Value) -> bool | None:
    if value is UNKNOWN or isinstance(value, Library | Method) or (isinstance(value, str) and HOLE in value):
        return None
    return bool(value)


def are_equal(left: Value, right: Value) -> bool | None:
    return None if is_truthy(left) is None or is_truthy(right) is None else left == right


def operate(operator: str, operands: list[Value]) -> Value:
    if operator in ("await", "try", "spread", "yield") and operands:
        return operands[0]
    if operator == "or":
        return next((each for each in operands if is_truthy(each)), best(operands))
    if operator == "and":
        return operands[-1]
    if operator == "keys":
        return _keys(operands[0])
    if len(operands) != 2:
        return UNKNOWN
    left, right = operands
    if operator == "+" and (isinstance(left, str) or isinstance(right, str)):
        return text(left) + text(right)
    if operator == "+" and (isinstance(left, list | Branch) or isinstance(right, list | Branch)):
        return [each for side in operands for each in (side if isinstance(side, list) else [side])]
    if operator == "%" and isinstance(left, str):
        return _percent_format([left, *flattened(right)])
    return _join_paths(operands) if operator == "/" and isinstance(right, str) else UNKNOWN


def _keys(value: Value) -> Value:
    return list(value.fields) if isinstance(value, Record) else UNKNOWN


def _percent_format(values: list[Value]) -> Value:
    given = iter(values[1:])
    return _PERCENT.sub(lambda _: text(next(given, UNKNOWN)), text(values[0]))


def _join_paths(values: list[Value]) -> Value:
    return posixpath.normpath(re.sub("/+", "/", "/".join(map(text, values))))


def _fallback(values: list[Value]) -> Value:
    return values[1] if len(values) > 1 else UNKNOWN


def _appended(values: list[Value]) -> Value:
    return [*(values[0] if isinstance(values[0], list) else []), *values[1:]]


def _values(values: list[Value]) -> Value:
    return list(values[0].fields.values()) if isinstance(values[0], Record) else UNKNOWN


def _entries(values: list[Value]) -> Value:
    if isinstance(values[0], list):  # A mapping that was made from its pairs.
        return values[0]
    return [[key, value] for key, value in values[0].fields.items()] if isinstance(values[0], Record) else UNKNOWN


def _numbered(values: list[Value]) -> Value:
    return [[position, each] for position, each in enumerate(values[0])] if isinstance(values[0], list) else UNKNOWN


def _zipped(values: list[Value]) -> Value:
    lists = [each for each in values if isinstance(each, list)]
    return [list(row) for row in zip(*lists, strict=False)] if len(lists) == len(values) else UNKNOWN


def _merged(values: list[Value]) -> Value:
    for each in values[1:]:
        if isinstance(values[0], Record) and isinstance(each, Record):
            values[0].fields.update(each.fields)
        elif isinstance(values[0], Record):
            for pair in each if isinstance(each, list) else [each]:
                key, value = pair if isinstance(pair, list) and len(pair) == 2 else (UNKNOWN, UNKNOWN)
                values[0].fields[text(key)] = value
    return values[0]


def _join_texts(values: list[Value]) -> Value:
    lists = [each for each in values if isinstance(each, list)]
    separators = [each for each in values if isinstance(each, str)]
    return separators[0].join(map(text, lists[0])) if lists and separators else UNKNOWN


def _on_text(change: Callable[[str, str], str]) -> Callable[[list[Value]], Value]:
    def apply(values: list[Value]) -> Value:
        return change(values[0], text(values[1]) if len(values) > 1 else " ") if isinstance(values[0], str) else UNKNOWN

    return apply


def _replace(values: list[Value]) -> Value:
    """Only plain text is replaced: what looks like a regular expression gives an unknown result."""
    subject, old, new = map(text, [*values, UNKNOWN, UNKNOWN][:3])
    return subject.replace(old, new) if isinstance(values[0], str) and _PLAIN.fullmatch(old) else UNKNOWN


def _split(values: list[Value]) -> Value:
    subject, separator = text(values[0]), text(values[1]) if len(values) > 1 else " "
    return [*subject.split(separator)] if HOLE not in subject and _PLAIN.fullmatch(separator) else UNKNOWN


_PURE: dict[str, Callable[[list[Value]], Value]] = {
    "same": lambda values: values[0],
    "copy": lambda values: list(values[0]) if isinstance(values[0], list) else values[0],
    "percent-format": _percent_format,
    "join-paths": _join_paths,
    "join-texts": _join_texts,
    "folder": _on_text(lambda subject, _: posixpath.dirname(subject)),
    "base-name": _on_text(lambda subject, ending: posixpath.basename(subject).removesuffix(ending)),
    "split": _split,
    "fallback": _fallback,
    "decorators": lambda values: flattened(values),
    "named-url": lambda values: named_url(text(values[0]), None),
    "parse-path": lambda values: Record({"name": posixpath.splitext(posixpath.basename(text(values[0])))[0]}),
    "appended": _appended,
    "concatenated": lambda values: flattened(values),
    "keys": lambda values: _keys(values[0]),
    "values": _values,
    "entries": _entries,
    "numbered": _numbered,
    "merged": _merged,
    "zipped": _zipped,
    "lower": _on_text(lambda subject, _: subject.lower()),
    "upper": _on_text(lambda subject, _: subject.upper()),
    "strip": _on_text(str.strip),
    "strip-left": _on_text(str.lstrip),
    "strip-right": _on_text(str.rstrip),
    "replace": _replace,
}


def call_function(reader: Reader, callee: Library, arguments: Arguments, scope: Scope) -> list[Value]:
    """What a standard function gives, in a list that is empty for any other function."""
    values = arguments.values
    if isinstance(default := arguments.keywords.get("default"), str):
        return [default]  # A setting, read by whichever library.
    method = callee.name.rpartition(".")[2]
    if "()" in callee.name and helpers("methods").get(method) in ("or-else", "map") and not branches_in(callee):
        return [call_method(reader, UNKNOWN, method, arguments, scope)]
    meaning = helpers("functions").get(callee.name, "")
    if meaning in ("keys", "values", "entries") and values and isinstance(space := values[0], Space):
        values = [Record({name: modules.member(reader, space, name) for name in exported_names(reader.index, space)})]
    if meaning == "new-list" or (meaning == "copy" and not values):
        return [[]]
    if meaning == "pairs":
        pairs = _PURE["copy"](values or [[]])
        if isinstance(pairs, list):
            reader.pairs[id(pairs)] = pairs
        return [pairs]
    if meaning == "record":
        made = Record()
        _merged([made, *values, Record(arguments.keywords)])
        return [made]
    if meaning == "load-module" and values:
        return [modules.by_name(reader, scope.unit, text(values[0]))]
    if meaning == "list-folder" and values:
        return [_folder_listing(reader, text(values[0]))]
    if meaning == "list-modules" and values:
        names = flattened(_folder_listing(reader, text(next(iter(flattened(values)), None))))
        stems = [text(name).rpartition(".")[0] or UNKNOWN for name in names if name != "__init__.py"]
        return [[Record({"finder": UNKNOWN, "name": stem, "ispkg": False}) for stem in stems]]
    if meaning == "load-member" and values:
        module, _, name = text(values[0]).replace(":", ".").rpartition(".")
        return [members.member(reader, modules.by_name(reader, scope.unit, module), name)]
    if meaning == "instance" and values:
        return [calls.call(reader, values[0], Arguments(arguments.at), scope)]
    if meaning == "member" and len(values) > 1:
        return [members.member(reader, values[0], text(values[1]))]
    return [_PURE[meaning](values)] if meaning in _PURE and values else []


def _folder_listing(reader: Reader, folder: str) -> Value:
    """The names of the product's source files in a folder."""
    if not folder.startswith(ROOT) or HOLE in folder:
        return UNKNOWN
    files = reader.index.layout.product_files(reader.language)
    return [posixpath.basename(path) for path in files if posixpath.dirname(f"{ROOT}/{path}") == folder.rstrip("/")]


def _or_else(reader: Reader, default: Value, arguments: Arguments, scope: Scope) -> Value:
    return calls.call(reader, default, Arguments(arguments.at), scope) if isinstance(default, Closure) else default


def call_method(reader: Reader, owner: Value, name: str, arguments: Arguments, scope: Scope) -> Value:
    """A method of a text, a list, a mapping or a function."""
    meaning, values = helpers("methods").get(name, ""), arguments.values
    if id(owner) in reader.pairs and meaning in ("map", "keys", "values", "look-up"):
        mapping = Record()
        _merged([mapping, owner])
        if meaning != "map" or not values:
            return call_method(reader, mapping, name, arguments, scope)
        rows: list[list[Value]] = [[value, key] for key, value in mapping.fields.items()]
        return [calls.call(reader, values[0], Arguments(arguments.at, row, literal={0, 1}), scope) for row in rows]
    if meaning == "or-else":
        return _or_else(reader, values[0], arguments, scope) if owner is UNKNOWN and values else owner
    if meaning == "then" and values:
        return calls.call(reader, values[0], Arguments(arguments.at, [owner]), scope)
    if meaning == "map" and values:
        rounds = list(owner) if isinstance(owner, list) else [UNKNOWN]
        return [calls.call(reader, values[0], Arguments(arguments.at, [each], literal={0}), scope) for each in rounds]
    if meaning in ("fold", "reduce") and len(values) == 2:
        total, function = values if meaning == "fold" else values[::-1]
        for each in list(owner) if isinstance(owner, list) else [UNKNOWN]:
            total = calls.call(reader, function, Arguments(arguments.at, [total, each]), scope)
        return total
    if meaning == "subclasses" and isinstance(owner, ClassValue):
        return members.subclasses(reader, owner)
    if meaning == "look-up" and values:
        found = owner.fields.get(text(values[0]), UNKNOWN) if isinstance(owner, Record) else UNKNOWN
        return _fallback(values) if found is UNKNOWN else found
    if meaning == "brace-format" and isinstance(owner, str):
        return _brace_format(owner, arguments)
    if isinstance(owner, Record) and meaning == "merge":
        _merged([owner, *values, Record(arguments.keywords)])
    if isinstance(owner, Record) and meaning == "put-if-absent" and values:
        return owner.fields.setdefault(text(values[0]), _fallback(values))
    if isinstance(owner, list) and meaning == "append-pair":
        owner.append(values)
    if isinstance(owner, list) and meaning in ("append", "extend", "prepend"):
        added = [each for each in (flattened(values) if meaning == "extend" else values) if not isinstance(each, int)]
        position = 0 if meaning == "prepend" else len(owner)
        owner[position:position] = added
        return None
    return _PURE[meaning]([owner, *values]) if meaning in _PURE else UNKNOWN


def _brace_format(template: str, arguments: Arguments) -> str:
    given = iter(arguments.values)
    numbered = {str(position): value for position, value in enumerate(arguments.values)} | arguments.keywords

    def fill(field: re.Match[str]) -> str:
        if field[1] is None:
            return field[0][0]
        return text(numbered.get(field[1], UNKNOWN) if field[1] else next(given, UNKNOWN))

    return _BRACES.sub(fill, template)
