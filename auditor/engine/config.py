"""Finding the root, and reading and validating the settings."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from auditor.documents.reading import parse_toml, read_text, skim, suggest, text_of
from auditor.engine.git import is_untracked
from auditor.engine.tree import DiskTree
from auditor.languages import SUFFIXES
from auditor.model.config import Config
from auditor.model.errors import AuditError
from auditor.model.findings import RANK
from auditor.model.globs import clean, expand
from auditor.model.tree import Tree

_OWN_FILE = "audit.toml"
_PYPROJECT = "pyproject.toml"
_WORKFLOW_FILE = ".correctless/config/workflow-config.json"
_AUDIT_TABLE = re.compile(r"""^[ \t]*\[[ \t]*tool[ \t]*\.[ \t]*["']?audit(?![\w-])""", re.MULTILINE)

_Key = tuple[str, ...]


def find_root(start: Path, tracked_only: bool = False) -> Path:
    """The nearest folder, from `start` upward, with settings or `.git`; else where the search began."""
    first = Path(os.path.realpath(start))
    if not os.path.isdir(first):
        first = first.parent
    return next((folder for folder in (first, *first.parents) if _is_root(folder, tracked_only)), first)


def _is_root(folder: Path, tracked_only: bool) -> bool:
    if os.path.exists(folder / ".git"):
        return True
    return any(not (tracked_only and is_untracked(file)) for file in settings_files(folder))


def settings_files(folder: Path) -> Iterator[Path]:
    if os.path.isfile(folder / _OWN_FILE) and folder.name != ".cargo":
        yield folder / _OWN_FILE
    with suppress(AuditError):  # The table is there. Loading it says what is wrong with it.
        if _pyproject_settings(DiskTree(folder)) is None:
            return
    yield folder / _PYPROJECT


def load_config(tree: Tree, root: Path, explicit: Path | None = None) -> Config:
    """The settings in `explicit`, else in `audit.toml`, else under `[tool.audit]` in `pyproject.toml`."""
    if explicit is not None:
        settings: _Settings | None = _explicit_settings(tree, root, explicit)
    elif root.name != ".cargo" and (tree.digest(_OWN_FILE) or _OWN_FILE in tree.paths):
        settings = _Settings(_OWN_FILE, read_text(tree, _OWN_FILE))
    else:
        settings = _pyproject_settings(tree)
    return _with_workflow_helpers(tree, settings.config() if settings else Config())


def require_one_config(tree: Tree, config: Config) -> None:
    """Raise if `audit.toml` was found, and `[tool.audit]` holds settings that it hides."""
    hidden = _pyproject_settings(tree) if config.path == _OWN_FILE else None
    if hidden and hidden.values:
        remedy = f"move these settings to {_OWN_FILE}, or delete that file"
        raise AuditError(f"`[tool.audit]` is hidden by {_OWN_FILE}", remedy, _PYPROJECT, hidden.line_of(()))


def line_of_glob(tree: Tree, config: Config, key: str, glob: str) -> int | None:
    """The line of the config file that has a glob of a setting, or else the setting."""
    try:
        settings = _Settings(config.path or "", read_text(tree, config.path or ""))
    except AuditError:
        return None  # The file lies outside the root.
    first = settings.line_of((key,)) or 1
    lines = enumerate(settings.text.split("\n")[first - 1 :], first)
    return next((number for number, line in lines if glob in map(clean, re.split("[\"']", line))), first)


def _explicit_settings(tree: Tree, root: Path, explicit: Path) -> _Settings:
    full, root = Path(os.path.realpath(explicit)), Path(os.path.realpath(root))
    if full.is_relative_to(root):
        name = shown = full.relative_to(root).as_posix()
        if not tree.digest(name):
            tree = DiskTree(root)  # Having been named, it counts even if it is not tracked.
    else:
        tree, name, shown = DiskTree(full.parent), full.name, full.as_posix()
    if full.parts[-2:] == (".cargo", _OWN_FILE):
        raise AuditError("this file belongs to cargo-audit", "name another file with `--config`", shown)
    try:
        text = read_text(tree, name)
    except AuditError as error:
        raise AuditError(error.cause, f"{error.remedy}, or leave out `--config`", shown) from None
    settings = _Settings(shown, text)
    if full.name == _PYPROJECT and not settings.prefix:
        raise AuditError("the file has no `[tool.audit]` table", "add one, or leave out `--config`", shown)
    return settings


def _pyproject_settings(tree: Tree) -> _Settings | None:
    try:
        data = tree.read(_PYPROJECT)
    except OSError:
        return None
    text = skim(data, _PYPROJECT)
    if "audit" not in text:
        return None
    try:
        settings = _Settings(_PYPROJECT, text_of(data, _PYPROJECT))
    except AuditError:
        if _AUDIT_TABLE.search(text):
            raise
        return None
    return settings if settings.prefix else None


def _with_workflow_helpers(tree: Tree, config: Config) -> Config:
    """Add the helper globs of the Correctless workflow. That file is another tool's, so it never stops a run."""
    if not tree.digest(_WORKFLOW_FILE):
        return config
    import json

    try:
        helpers = json.loads(read_text(tree, _WORKFLOW_FILE)).get("workflow", {}).get("test_helpers") or []
        globs = [clean(glob).lstrip("/") for glob in ([helpers] if isinstance(helpers, str) else helpers)]
    except (AuditError, AttributeError, RecursionError, TypeError, ValueError):
        return config._replace(notes=(f"{_WORKFLOW_FILE} could not be parsed, so its test helpers were skipped",))
    return config._replace(importable=tuple(f"**/{glob}" for glob in globs if glob))


class _Settings:
    """A parsed config file. `prefix` is the key of the table that holds the settings."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        document = parse_toml(text, path)
        tool = document.get("tool")
        nested = isinstance(tool, dict) and "audit" in tool
        self.prefix: _Key = ("tool", "audit") if nested else ()
        self.values = document["tool"]["audit"] if nested else document
        self._outside = set(document) if nested and path.endswith(_OWN_FILE) else set()

    def config(self) -> Config:
        readers: dict[str, Callable[[_Key, object], object]] = {
            "architecture": self._path,
            **dict.fromkeys(("specs", "claims", "exclude", "helpers", "probes"), self._globs),
            **dict.fromkeys(("integration", "mixed", "unit"), self._globs),
            **dict.fromkeys(("test-functions", "assertions", "allow-private"), self._strings),
            **dict.fromkeys(("require-claims", "require-intent"), self._boolean),
            **dict.fromkeys(("red-patterns", "green-patterns"), self._expressions),
            "fail-on": lambda key, value: self._choice(key, value, list(reversed(RANK))),
            "max-rounds": self._count,
            "rules": self._rules,
            "idioms": self._idioms,
        }
        if name := min(self._outside & readers.keys(), default=""):
            raise AuditError(
                f"`{name}` is hidden by `[tool.audit]`",
                "move it into that table",
                self.path,
                _line_of(self.text, (name,)),
            )
        fields: dict[str, Any] = {}
        for name, value in self._table((), self.values).items():
            if name not in readers:
                remedy = suggest(name, readers, f"use one of {', '.join(sorted(readers))}")
                raise self._error((name,), f"unknown key `{name}`", remedy)
            fields[name.replace("-", "_")] = readers[name]((name,), value)
        return Config(path=self.path, **fields)

    def line_of(self, key: _Key) -> int | None:
        return _line_of(self.text, self.prefix + key)

    def _error(self, key: _Key, cause: str, remedy: str) -> AuditError:
        return AuditError(cause, remedy, self.path, self.line_of(key))

    def _wrong(self, key: _Key, wanted: str, example: str) -> AuditError:
        key_shown = key or self.prefix
        return self._error(key, f"`{'.'.join(key_shown)}` must be {wanted}", f"write `{key_shown[-1]} = {example}`")

    def _table(self, key: _Key, value: object) -> dict[str, object]:
        if not isinstance(value, dict):
            name = ".".join(self.prefix + key)
            raise self._error(key, f"`{name}` must be a table", f"put its keys under a line `[{name}]`")
        return value

    def _path(self, key: _Key, value: object) -> str:
        if not isinstance(value, str) or not value.strip():
            raise self._wrong(key, "the path of a file", '"docs/design.md"')
        return clean(value)

    def _strings(self, key: _Key, value: object) -> tuple[str, ...]:
        items = [value] if isinstance(value, str) else value
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            raise self._wrong(key, "a list of strings", '["first", "second"]')
        return tuple(items)

    def _globs(self, key: _Key, value: object) -> tuple[str, ...]:
        globs = tuple(filter(None, map(clean, self._strings(key, value))))
        try:
            for glob in globs:
                expand(glob)
        except AuditError as error:
            raise self._error(key, error.cause, error.remedy) from None
        return globs

    def _expressions(self, key: _Key, value: object) -> tuple[str, ...]:
        patterns = self._strings(key, value)
        for pattern in patterns:
            try:
                re.compile(pattern)
            except (re.error, OverflowError, RecursionError) as error:
                cause = f"`{pattern}` in `{key[-1]}` is not a regular expression: {error}"
                raise self._error(key, cause, "correct it, or escape its special characters") from None
        return patterns

    def _boolean(self, key: _Key, value: object) -> bool:
        if not isinstance(value, bool):
            raise self._wrong(key, "true or false, without quotes", "true")
        return value

    def _count(self, key: _Key, value: object) -> int:
        if isinstance(value, bool) or not isinstance(value, int) or value < 1:
            raise self._wrong(key, "a whole number above zero", "5")
        return value

    def _choice(self, key: _Key, value: object, choices: list[str]) -> str:
        if not isinstance(value, str) or value not in choices:
            cause = f"`{'.'.join(key)}` is `{value}`, and must be one of {', '.join(choices)}"
            raise self._error(key, cause, suggest(str(value), choices, f'write `{key[-1]} = "{choices[0]}"`'))
        return value

    def _rules(self, key: _Key, value: object) -> dict[str, str]:
        from auditor.catalog import rules

        table = self._table(key, value)
        for name in table:
            if name in rules():
                continue
            remedy = suggest(name, rules(), "`audit explain` lists the rules")
            if name.replace("-", "_") in Config._fields:
                remedy = "it is a setting, so move it above the table of rules"
            raise self._error((*key, name), f"unknown rule `{name}`", remedy)
        return {name: self._choice((*key, name), level, [*reversed(RANK), "off"]) for name, level in table.items()}

    def _idioms(self, key: _Key, value: object) -> dict[str, dict[str, tuple[str, ...]]]:
        idioms = {}
        for language, kinds in self._table(key, value).items():
            below = (*key, language)
            if language not in SUFFIXES:
                remedy = f"use one of {', '.join(SUFFIXES)} (typescript covers JavaScript)"
                raise self._error(below, f"unknown language `{language}` in `idioms`", remedy)
            table = self._table(below, kinds)
            idioms[language] = {kind: self._strings((*below, kind), names) for kind, names in table.items()}
        return idioms


def _line_of(text: str, key: _Key) -> int | None:
    """The line that sets a key, or the nearest table around it. `tomllib` keeps no positions."""
    table: _Key = ()
    best, found = 0, None
    for number, line in enumerate(text.split("\n"), 1):
        header = re.match(r"\s*\[+([^\]=,]+)\]+\s*(?:#|$)", line)
        name = header[1] if header else line.partition("=")[0] if "=" in line else None
        if name is None:
            continue
        parts = tuple(part.strip().strip("\"'") for part in name.split("."))
        if header:
            table = parts
        written = parts if header else table + parts
        shared = min(len(written), len(key))
        if shared > best and written[:shared] == key[:shared]:
            best, found = shared, number
    return found
