"""Validating the records of an entrypoints block."""

from __future__ import annotations

import re
from collections.abc import Set

from auditor.documents.architecture import REQUIRED, find_blocks
from auditor.documents.data import QUOTES_REMEDY, Datum
from auditor.documents.markdown import CODE_SPAN, field_name
from auditor.documents.reading import TYPOGRAPHIC_QUOTES, place_of, suggest
from auditor.model.documents import Entrypoint, Target
from auditor.model.errors import AuditError
from auditor.model.globs import Globs, clean, expand

TYPES = ("http", "cli", "grpc", "queue", "cron", "library", "websocket")
_EXAMPLES = {
    "name": "api",
    "type": "http",
    "handler": "src/app.py:create_app",
    "test_via": "how a test reaches it",
    "scope": '["src/**"]',
    "allow": '["src/models.py"]',
    "mockable": '["src/mailer.py"]',
    "via": '["client"]',
    "openapi": "docs/openapi.yaml",
}
_ITEM = re.compile(r"(?:`[^`]{0,500}`|\{[^{}]{0,500}\}|\([^()]{0,500}\)|[^,])+")
_SYMBOL = re.compile(r"(?::{1,2}|#)((?:\(\*?\w+\)\.)?(?!\d)[\w$]+(?:(?:::|[.#-])[\w$]+)*)")
_PATH_WORD = re.compile(r"(?:\{[^{}]{0,500}\}|[^\s:#])+")
_MAX_PATH_WORDS = 8


def read_entrypoints(text: str, path: str, files: Set[str]) -> tuple[Entrypoint, ...]:
    """`files` tell a space in a path from the start of prose."""
    found: dict[str, Entrypoint] = {}
    lines = text.split("\n")
    for block in find_blocks(text, path):
        for record in block.records(path):
            entrypoint = _Record(record, path, lines, files, bool(block.rows)).entrypoint(block.can_plan)
            first = found.setdefault(entrypoint.name, entrypoint)
            # A block of this tool's may restate, and so refine, an entrypoint of the Correctless block.
            if first is not entrypoint and first.can_plan == entrypoint.can_plan:
                cause = f"duplicate entrypoint name `{first.name}`, first used on line {first.place.line}"
                raise AuditError(cause, "give each entrypoint its own name", path, entrypoint.place.line)
    return tuple(found.values())


def _unquoted(text: str) -> str:
    """The code span that a value starts with, else the value."""
    span = CODE_SPAN.match(text)
    return span[2].strip() if span else text


class _Record:
    def __init__(self, record: Datum, path: str, lines: list[str], files: Set[str], in_table: bool) -> None:
        self.path, self.lines, self.files, self.in_table = path, lines, files, in_table
        self.line = record.line
        if not isinstance(record.value, dict):
            remedy = f"give it the fields {', '.join(REQUIRED)}"
            raise AuditError("an item of the entrypoints block is not a mapping", remedy, path, record.line)
        self.fields = {field_name(key): datum for key, datum in record.value.items() if datum.value}

    def entrypoint(self, can_plan: bool) -> Entrypoint:
        for field in REQUIRED:
            if not self._items(field, split=False):
                raise self._missing(field)
        name = self._word("name")
        return Entrypoint(
            name=name,
            type=self._type(),
            handlers=tuple(map(self._target, self._items("handler", split=self.in_table))),
            test_via=self._test_via(),
            scope=tuple(self._glob(_unquoted(item.text), None, item) for item in self._items("scope")),
            allow=tuple(map(self._target, self._items("allow"))),
            via=tuple(_unquoted(item.text).removesuffix("()") for item in self._items("via")),
            planned=self._planned(),
            can_plan=can_plan,
            place=place_of(self.path, self.lines, self.fields["name"].line, name),
            mockable=tuple(map(self._target, self._items("mockable"))),
            openapi=self._openapi(),
        )

    def _missing(self, field: str) -> AuditError:
        name = self.fields.get("name")
        subject = f"the entrypoint `{name.text}`" if name and name.text else "an entrypoint"
        remedy = f"fill in its `{field}` column" if self.in_table else f"add `{field}: {_EXAMPLES[field]}`"
        if any(key.startswith(tuple(TYPOGRAPHIC_QUOTES)) for key in self.fields):
            remedy = QUOTES_REMEDY
        return AuditError(f"{subject} has no `{field}`", remedy, self.path, self.line)

    def _items(self, field: str, split: bool = True) -> list[Datum]:
        """The non-empty strings of a field. With `split`, commas separate the items of a lone string."""
        datum = self.fields.get(field, Datum([], self.line))
        items = datum.value if isinstance(datum.value, list) else [datum]
        for item in items:
            if field == "test_via" and item.value:
                continue
            if not isinstance(item.value, str):
                remedy = f"write it like `{field}: {_EXAMPLES[field]}`, and quote a value that holds `: `"
                raise AuditError(f"`{field}` must hold only strings", remedy, self.path, item.line)
            if not item.quoted and item.text.startswith(tuple(TYPOGRAPHIC_QUOTES)):
                raise AuditError(f"`{field}` is in typographic quotes", QUOTES_REMEDY, self.path, item.line)
        if split and datum.text:
            items = [datum._replace(value=part) for part in _ITEM.findall(datum.text)]
        return [item for item in items if item.text or (field == "test_via" and item.value != "")]

    def _word(self, field: str) -> str:
        datum = self.fields[field]
        word = _unquoted(datum.text.strip("*") if self.in_table else datum.text)
        if not word:
            remedy = f"write it like `{field}: {_EXAMPLES[field]}`"
            raise AuditError(f"`{field}` must be one string", remedy, self.path, datum.line)
        return word

    def _type(self) -> str:
        kind = self._word("type").lower()
        if kind not in TYPES:
            cause = f"the entrypoint type `{kind}` is not one of {', '.join(TYPES)}"
            raise AuditError(cause, suggest(kind, TYPES, "use the closest one"), self.path, self.fields["type"].line)
        return kind

    def _test_via(self) -> str:
        """Free text, which YAML may have taken for a collection: then its line is used as written."""
        texts = (
            item.text or self.lines[min(item.line, len(self.lines)) - 1].strip(" -").removeprefix("test_via:").strip()
            for item in self._items("test_via", split=False)
        )
        text = "; ".join(texts)
        return _unquoted(text) if CODE_SPAN.fullmatch(text) and text.count("`") == 2 else text

    def _openapi(self) -> Target | None:
        if "openapi" not in self.fields:
            return None
        return self._glob(self._word("openapi"), None, self.fields["openapi"])

    def _planned(self) -> bool:
        datum = self.fields.get("planned", Datum("false", self.line))
        word = _unquoted(datum.text).lower()
        if word not in ("true", "yes", "on", "false", "no", "off"):
            raise AuditError("`planned` must be true or false", "write `planned: true`", self.path, datum.line)
        return word in ("true", "yes", "on")

    def _target(self, item: Datum) -> Target:
        """`path`, `path:symbol` or a glob. What follows it is prose."""
        text = _unquoted(item.text)
        first = _PATH_WORD.match(text)
        if first is None:
            remedy = "write a path from the root, then `:symbol` if it names one"
            raise AuditError(f"`{text[:80]}` does not start with a path", remedy, self.path, item.line)
        written = self._spaced_path(text, first[0]) or first[0]
        symbol = _SYMBOL.match(text, len(written))
        dotted = re.sub(r"::|#", ".", re.sub(r"[(*)]", "", symbol[1])) if symbol else None
        return self._glob(written if symbol else re.sub(r"(?<=\w)[,;.]$", "", written), dotted, item)

    def _spaced_path(self, text: str, first_word: str) -> str | None:
        """The longest run of leading words that names something in the project."""
        if not text.startswith(f"{first_word} ") or clean(first_word) in self.files:
            return None
        words = text.partition(":")[0].split(" ")[:_MAX_PATH_WORDS]
        for count in range(len(words), 1, -1):
            candidate = " ".join(words[:count])
            if any(map(Globs([candidate]).match, self.files)):
                return candidate
        return None

    def _glob(self, written: str, symbol: str | None, item: Datum) -> Target:
        try:
            expand(written)
        except AuditError as error:
            raise AuditError(error.cause, error.remedy, self.path, item.line) from None
        return Target(clean(written), symbol, place_of(self.path, self.lines, item.line, written))
