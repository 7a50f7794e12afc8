"""A survivor as a JSON file, and back."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from auditor import __version__
from auditor.catalog import rules
from auditor.engine.atomic import write_file
from auditor.model.errors import AuditError
from auditor.model.findings import RANK, Severity
from auditor.model.tree import MAX_BYTES
from auditor.mutation.edits import REPLANT, Hunk
from auditor.mutation.trial import Expected, Mutant, Outcome
from auditor.project.files import Project

FORMAT = 1
T = TypeVar("T")


class Artifact(NamedTuple):
    """`hashes` holds None for a file that did not exist."""

    mutant: Mutant
    seed: int
    audit_version: str
    hashes: Mapping[str, str | None]


def hash_of(project: Project, path: str) -> str | None:
    try:
        return hashlib.sha256(project.tree.read(path)).hexdigest()
    except OSError:
        return None


def write(file: Path, root: Path, outcome: Outcome, seed: int, project: Project, command: str) -> None:
    mutant = outcome.mutant
    paths = {*(hunk.path for hunk in mutant.edit), *(mutant.target or ())[:1], *project.documents.paths}
    paths.add(project.config.path or "audit.toml")
    record = {
        "version": FORMAT,
        "audit_version": __version__,
        "seed": seed,
        "operator": mutant.operator,
        "test": {"path": mutant.file, "name": mutant.test},
        "target": mutant.target and {"path": mutant.target[0], "name": mutant.target[1]},
        "edit": [hunk._asdict() for hunk in mutant.edit],
        "expected": mutant.expected._asdict(),
        "actual": [
            {"rule": f.rule, "severity": f.severity, "path": f.place.path, "line": f.place.line, "message": f.message}
            for f in outcome.actual
        ],
        "cause": outcome.cause,
        "hashes": {path: hash_of(project, path) for path in sorted(paths)},
        "replay": command,
    }
    write_file(file, json.dumps(record, indent=2).encode() + b"\n", root)


def read(file: Path) -> Artifact:
    remedy = "name a file that `audit mutate` wrote"
    if not file.is_file():
        raise AuditError("no such file", remedy, str(file))
    if file.stat().st_size > MAX_BYTES:
        raise AuditError("is larger than 5 MB", remedy, str(file))
    try:
        record = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise AuditError("is not JSON", remedy, str(file), getattr(error, "lineno", None)) from None
    try:
        if (version := _field(record, "version", int)) != FORMAT:
            raise AuditError(f"has format {version}, and this `audit` reads format {FORMAT}", REPLANT, str(file))
        return _artifact(record)
    except KeyError as error:
        raise AuditError(f"`{error.args[0]}` is missing or not valid", remedy, str(file)) from None


def _field(record: Any, name: str, kind: type[T]) -> T:
    value = record.get(name) if isinstance(record, dict) else None
    if type(value) is not kind:
        raise KeyError(name)
    return value


def _lines(record: Any, name: str) -> tuple[str, ...]:
    lines = _field(record, name, list)
    if not all(isinstance(line, str) for line in lines):
        raise KeyError(name)
    return tuple(lines)


def _place(record: Any) -> tuple[str, int]:
    path, line = _field(record, "path", str), _field(record, "line", int)
    if {"", ".", ".."} & set(path.split("/")):
        raise KeyError("path")
    return path, line


def _named(record: Any) -> tuple[str, str]:
    return _field(record, "path", str), _field(record, "name", str)


def _artifact(record: dict[str, Any]) -> Artifact:
    edit = tuple(
        Hunk(*_place(hunk), *(_lines(hunk, name) for name in ("old", "new", "above", "below")))
        for hunk in _field(record, "edit", list)
    )
    wanted = _field(record, "expected", dict)
    rule, severity = _field(wanted, "rule", str), cast(Severity, _field(wanted, "severity", str))
    expected = Expected(rule, severity, *_place(wanted), _field(wanted, "text", str))
    if rule not in rules() or severity not in RANK or all(hunk.path != expected.path for hunk in edit):
        raise KeyError("expected")
    file, test = _named(_field(record, "test", dict))
    target = _named(record["target"]) if record["target"] is not None else None
    mutant = Mutant(_field(record, "operator", str), test, file, target, edit, expected)
    return Artifact(
        mutant, _field(record, "seed", int), _field(record, "audit_version", str), _field(record, "hashes", dict)
    )
