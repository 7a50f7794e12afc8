"""Reading a folder of self-test fixtures into cases, each with the findings that its markers ask for."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from auditor.catalog import rule_named
from auditor.model.errors import AuditError
from auditor.model.findings import RANK
from auditor.mutation import results

CLEAN, PLANTED, ALLOWED = "clean", "planted", "allowed"

_MARKER = re.compile(rb"[ \t]*(?:#|//|<!--)[ \t]*expect:([^\r\n]*)")
_LEFT_BY_TOOLS = frozenset({".git", "__pycache__", "node_modules"})
_LAYOUT = "lay it out as LANGUAGE/clean, LANGUAGE/planted/RULE/CASE and LANGUAGE/allowed/RULE/CASE"


class Mark(NamedTuple):
    """A finding, as far as a marker describes one."""

    path: str
    line: int
    rule: str
    severity: str


class Case(NamedTuple):
    """`files` is the whole project, with no marker left in it. `own` are those in the case's folder.

    A clean case has no `rule`. `recorded` is what its language's record holds for it, and None if there is no record.

    A case of a history rule is a commit: `before` is the project as it was, and `message` says why it changed.
    """

    name: str
    language: str
    kind: str
    rule: str
    files: Mapping[str, bytes]
    own: frozenset[str]
    recorded: Sequence[str] | None = None
    marks: tuple[Mark, ...] = ()
    before: Mapping[str, bytes] | None = None
    message: str = ""


def languages_in(folder: Path) -> list[Path]:
    """`folder` holds language folders, or is one."""
    if not folder.is_dir():
        raise AuditError("no such folder", "give `--fixtures` a folder of fixtures", str(folder))
    candidates = [folder.resolve()] if (folder / CLEAN).is_dir() else _folders(folder)
    languages = [child for child in candidates if any((child / kind).is_dir() for kind in (CLEAN, PLANTED))]
    if not languages:
        raise AuditError("holds no fixtures", _LAYOUT, str(folder))
    return languages


def load(folder: Path) -> list[Case]:
    """Every case. A clean project precedes what is laid over it."""
    cases: list[Case] = []
    for language in languages_in(folder):
        record = results.read(language)
        for case in _cases(language):
            cases.append(case if record is None else case._replace(recorded=record.get(case.name, ())))
    return cases


def _cases(language: Path) -> Iterator[Case]:
    if not (language / CLEAN).is_dir():
        raise AuditError("has no `clean` project", _LAYOUT, str(language))
    files, _ = _read(language / CLEAN)
    clean = Case(f"{language.name}/{CLEAN}", language.name, CLEAN, "", files, frozenset(files))
    yield clean
    for kind in (PLANTED, ALLOWED):
        for rule in _folders(language / kind):
            _require_rule(rule.name, str(rule))
            for folder in _folders(rule):
                name = f"{language.name}/{kind}/{rule.name}/{folder.name}"
                yield _lay_over(clean._replace(name=name, kind=kind, rule=rule.name), folder)


def _lay_over(case: Case, folder: Path) -> Case:
    top = folder
    if rule_named(case.rule).command == "history":
        top = folder / "after"
        if not top.is_dir():
            raise AuditError("has no `after` folder", "give it `before`, `after` and `message`", str(folder))
        before = {**case.files, **_read(folder / "before")[0]}
        message = (folder / "message").read_text("utf-8", "replace") if (folder / "message").is_file() else ""
        case = case._replace(files=before, before=before, message=message)
    files, marks = _read(top)
    if case.kind == PLANTED and all(mark.rule != case.rule for mark in marks):
        raise AuditError(f"no marker names `{case.rule}`", f"end the line with `expect: {case.rule}`", str(folder))
    if case.kind == ALLOWED and marks:
        raise AuditError(
            "an allowed case has a marker", "move it to `planted`", str(top / marks[0].path), marks[0].line
        )
    return case._replace(files={**case.files, **files}, own=frozenset(files), marks=tuple(marks))


def _folders(parent: Path) -> list[Path]:
    children = sorted(parent.iterdir()) if parent.is_dir() else []
    return [child for child in children if child.is_dir() and not _is_litter(child)]


def _is_litter(folder: Path) -> bool:
    """Running a project's tests leaves folders behind, and an installer compiles the Python ones."""
    return folder.name in _LEFT_BY_TOOLS or (folder / "CACHEDIR.TAG").exists()


def _read(folder: Path) -> tuple[dict[str, bytes], list[Mark]]:
    files: dict[str, bytes] = {}
    marks: list[Mark] = []
    for parent, children, names in os.walk(folder):
        children[:] = sorted(child for child in children if not _is_litter(Path(parent, child)))
        for file in (Path(parent, name) for name in sorted(names)):
            if file.is_file() and not file.is_symlink():
                path, data = file.relative_to(folder).as_posix(), file.read_bytes()
                marks += _marks(file, path, data)
                files[path] = _MARKER.sub(b"", data)
    return files, marks


def _marks(file: Path, path: str, data: bytes) -> Iterator[Mark]:
    for number, line in enumerate(data.splitlines(), 1):
        marker = _MARKER.search(line)
        if not marker:
            continue
        for word in marker[1].decode("utf-8", "replace").replace("-->", "").split():
            rule, _, severity = word.partition(":")
            _require_rule(rule, str(file), number)
            if severity and severity not in RANK:
                raise AuditError(f"unknown severity `{severity}`", f"use one of {', '.join(RANK)}", str(file), number)
            yield Mark(path, number, rule, severity or "blocking")


def _require_rule(name: str, path: str, line: int | None = None) -> None:
    try:
        rule_named(name)
    except AuditError as error:
        raise AuditError(error.cause, error.remedy, path, line) from None
