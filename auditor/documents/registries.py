"""Claims kept as data: YAML, JSON, TOML, or an array of objects in JavaScript or TypeScript."""

from __future__ import annotations

import re
from collections.abc import Iterator

from auditor import languages
from auditor.documents.data import Datum, parse_yaml
from auditor.documents.ids import ID, level_named, level_of_approach, level_tagged, spec_name
from auditor.documents.markdown import field_name
from auditor.documents.reading import parse_toml, place_of
from auditor.model.documents import Claim, Clause
from auditor.model.errors import AuditError
from auditor.model.text import Source

SUFFIXES = (".yaml", ".yml", ".json", ".toml", *languages.SUFFIXES["typescript"])
_IS_ID = re.compile(ID)
_WRITTEN_ID = re.compile(rf"""\b(?i:id)["']?\s*[:=]\s*["']?([^"'\s,}}]+)|["'\[.]?({ID})""")
_TITLES = ("title", "statement", "summary", "description", "text", "claim", "name")

_Fields = dict[str, Datum]


def read_registry(text: str, path: str) -> list[Claim]:
    try:
        records = [record for datum in _parse(text, path) for record in _records(datum)]
    except RecursionError:
        raise AuditError("the registry is nested too deeply", "flatten it to a list of claims", path) from None
    lines = text.split("\n")
    claims: dict[str, Claim] = {}
    for fields in records:
        if fields["id"].text not in claims:
            claims[fields["id"].text] = _claim(fields, path, lines)
    return list(claims.values())


def _parse(text: str, path: str) -> list[Datum]:
    suffix = path[path.rfind(".") :].lower()
    if suffix not in SUFFIXES:
        raise AuditError("the format of this registry is not known", "use YAML, JSON, TOML, JS or TS", path)
    if suffix in (".yaml", ".yml"):
        return parse_yaml(text, path)
    if suffix not in (".json", ".toml"):
        return _script_objects(text, path, suffix)
    return [_located(parse_toml(text, path) if suffix == ".toml" else _parse_json(text, path), _id_lines(text), 1)]


def _parse_json(text: str, path: str) -> object:
    import json

    try:
        return json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        remedy = "correct the syntax: JSON has plain double quotes, no comments and no trailing commas"
        raise AuditError(f"invalid JSON: {error.msg.lower()}", remedy, path, error.lineno) from None


def _id_lines(text: str) -> dict[str, int]:
    """The line of each id, for formats whose parsers keep no positions. An `id` field wins over a mention."""
    declared: dict[str, int] = {}
    mentioned: dict[str, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        for as_field, elsewhere in _WRITTEN_ID.findall("" if line.lstrip().startswith("#") else line):
            (declared if as_field else mentioned).setdefault(as_field or elsewhere, number)
    return mentioned | declared


def _located(value: object, lines: dict[str, int], line: int) -> Datum:
    """Parsed data, in which each value has the line of the id that it belongs to."""
    if isinstance(value, dict):
        line = lines.get(str(value.get("id")), line)
        return Datum({key: _located(item, lines, lines.get(key, line)) for key, item in value.items()}, line)
    if isinstance(value, list):
        return Datum([_located(item, lines, line) for item in value], line)
    text = "" if value is None else str(value).encode("utf-8", "replace").decode()
    return Datum(text, lines.get(text, line))


def _script_objects(text: str, path: str, suffix: str) -> list[Datum]:
    """The outermost object literals that have an `id`. The script is parsed and never run."""
    from auditor.model import facts

    source = Source(path, text.encode())

    def convert(node: facts.Node) -> Datum:
        line = source.line(node.start)
        match node:
            case facts.Cast():
                return convert(node.value)
            case facts.Record():
                return Datum({convert(key).text: convert(value) for key, value in node.fields if key}, line)
            case facts.Items():
                return Datum([convert(item) for item in node.items], line)
            case facts.Text(parts=parts) | facts.Op(operator="+", operands=parts):
                return Datum("".join(value for part in parts if isinstance(value := convert(part).value, str)), line)
            case facts.Const(value=str(value)):
                return Datum(value, line)
        return Datum("", line)

    extracted = languages.load("typescript").extract(source.data, suffix)
    if extracted.problem:
        cause = f"the registry cannot be read in full: {extracted.problem.reason}"
        raise AuditError(cause, "correct it, or keep the claims as YAML", path, source.line(extracted.problem.start))
    objects: list[tuple[str, Datum]] = []
    taken = range(0)
    for node in facts.walk(*extracted.body):
        if isinstance(node, facts.Record) and node.start not in taken:
            datum = convert(node)
            if isinstance(datum.value, dict) and "id" in datum.value and (name := datum.value["id"].text):
                objects.append((name, datum))
                taken = range(node.start, node.end)
    # A script may hold other tables with ids, such as its areas. Ids of the usual shape tell the claims apart.
    return [datum for name, datum in objects if _IS_ID.fullmatch(name)] or [datum for _, datum in objects]


def _records(datum: Datum) -> Iterator[_Fields]:
    """Objects with an `id`, objects keyed by an id, and bare ids in a list, at any depth."""
    if isinstance(datum.value, list):
        for item in datum.value:
            yield from [{"id": item}] if _IS_ID.fullmatch(item.text) else _records(item)
    elif isinstance(datum.value, dict):
        fields = _fields(datum)
        if "claims" in fields and not fields["claims"].text:
            yield from _records(fields["claims"])
        elif "id" in fields and fields["id"].text:
            yield fields
        else:
            for key, item in datum.value.items():
                if _IS_ID.fullmatch(key):
                    yield {"title": item} | _fields(item) | {"id": Datum(key, item.line)}
                else:
                    yield from _records(item)


def _fields(datum: Datum | None) -> _Fields:
    items = datum.value.items() if datum and isinstance(datum.value, dict) else ()
    return {field_name(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key)): item for key, item in items}


def _text(datum: Datum | None) -> str:
    if datum and isinstance(datum.value, list):
        return ", ".join(item.text for item in datum.value if item.text)
    return datum.text if datum else ""


def _claim(fields: _Fields, path: str, lines: list[str]) -> Claim:
    name = fields["id"]
    title = next(filter(None, (_text(fields.get(key)) for key in _TITLES)), "")
    levels = (level_of_approach(_text(fields.get(key))) for key in ("level", "test_approach"))
    level = level_named(filter(None, (*levels, level_tagged(title))))
    contract = fields | _fields(fields.get("contract") or fields.get("integration_contract"))
    entry, through, outcome = (
        Clause(_text(datum), place_of(path, lines, datum.line, datum.text)) if datum and _text(datum) else None
        for datum in map(contract.get, ("entry", "through", "exit"))
    )
    place = place_of(path, lines, name.line, name.text)
    return Claim(name.text, spec_name(path), title, level, place, True, entry, through, outcome)
