"""Writing a command's result to a file, which is never one that the audit reads."""

import os
from fnmatch import fnmatch
from pathlib import Path

from auditor import languages
from auditor.engine.atomic import writable_target, write_file
from auditor.engine.baseline import BASELINE
from auditor.engine.git import checkout_around
from auditor.model.errors import AuditError
from auditor.model.report import Report

_OWN_FILES = (BASELINE, "audit.toml", "architecture.md")
_REMEDY = "choose another `--output`"


def save(text: str, file: Path, report: Report) -> None:
    root = Path(report.root)
    project = checkout_around(root) or root
    is_broken_link = os.path.islink(file) and not os.path.exists(file)
    if os.path.isfile(file) or is_broken_link:
        target = writable_target(file, project)
        if _is_input(target, project, report):
            raise AuditError("it is a source file, a setting or a document of the audit", _REMEDY, str(file))
        if target.suffix != file.suffix and Path(os.path.realpath(file.parent)).is_relative_to(project):
            raise AuditError(f"it is a link to a file of another kind, {target}", _REMEDY, str(file))
    write_file(file, text.encode("utf-8", "backslashreplace"), project)


def _is_input(target: Path, project: Path, report: Report) -> bool:
    if any(target == Path(os.path.realpath(Path(report.root, path))) for path in (*report.documents, BASELINE)):
        return True
    if not target.is_relative_to(project):
        return False
    if target.name.lower() in _OWN_FILES or languages.language_of(target.name):
        return True
    return any(fnmatch(target.name, name) for each in languages.SUFFIXES for name in languages.load(each).manifests)
