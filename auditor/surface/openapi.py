"""The routes of an OpenAPI or Swagger document."""

from __future__ import annotations

import json
import re
from typing import Any

import yaml

from auditor.model.documents import Entrypoint, Target
from auditor.model.errors import AuditError
from auditor.model.findings import Place
from auditor.model.surface import Gap, Operation, Table
from auditor.project.files import Project
from auditor.surface import shapes
from auditor.surface.reading.registering import VERBS


def read(project: Project, entrypoint: Entrypoint, document: Target) -> Table:
    text, root = _load(project, entrypoint, document)
    operations, gaps = [], []
    paths = [path for path in root["paths"] if isinstance(path, str) and path.startswith("/")]
    starts = [_key_at(text, "paths", 0, len(text))]
    for path in paths:
        starts.append(_key_at(text, path, starts[-1], len(text)))
    for path, position, end in zip(paths, starts[1:], [*starts[2:], len(text)], strict=False):
        item = _followed(root, root["paths"][path])
        if not isinstance(item, dict) or "$ref" in item:
            reason = f"the operations of `{path}` are not in this document"
            gaps.append(Gap(entrypoint.name, path.partition("{")[0], _place(document, text, position), reason))
            continue
        own = shapes.parse(path, ("braces",))[0]
        bases = _bases(item) or _bases(root) or [""]
        found = [shapes.below(("/",), shapes.joined((base,), own), "slash") for base in bases]
        for verb in (key for key in item if str(key).upper() in VERBS):
            place = _place(document, text, _key_at(text, verb, position, end))
            name = shapes.spelt(found[0])
            operations.append(Operation(entrypoint.name, "route", verb.upper(), name, place, (*found, own)))
    return Table(tuple(operations), tuple(gaps))


def _key_at(text: str, key: str, start: int, end: int) -> int:
    """Where a key is written between two offsets, or else the first of them. The parsers keep no places."""
    found = re.compile(rf"""(?<![\w/}}]){re.escape(key)}["']?\s*:""").search(text, start, end)
    return found.start() if found else start


def _load(project: Project, entrypoint: Entrypoint, document: Target) -> tuple[str, dict[str, Any]]:
    path = document.path
    if path not in project.tree.paths:
        cause = f"the `openapi` document of `{entrypoint.name}`, {path}, is not in the project"
        raise AuditError(cause, "give its path from the root", document.place.path, document.place.line)
    text = project.source(path).data.decode()
    if problem := project.problem(path):
        raise AuditError(f"the OpenAPI document was not read: {problem.reason}", "fix it, or remove `openapi`", path)
    try:
        root = json.loads(text) if path.lower().endswith(".json") else yaml.safe_load(text)
    except json.JSONDecodeError as error:
        raise AuditError(f"invalid JSON: {error.msg}", "fix the OpenAPI document", path, error.lineno) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise AuditError(f"invalid YAML: {error.problem}", "fix the OpenAPI document", path, line) from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise AuditError(f"the OpenAPI document cannot be read: {error}", "fix the document", path) from None
    if not isinstance(root, dict) or not isinstance(root.get("paths"), dict):
        raise AuditError("the document has no `paths`", "name an OpenAPI or Swagger document in `openapi`", path)
    return text, root


def _followed(root: dict[str, Any], item: object) -> object:
    """What a reference within the document stands for. Any other value is given as it is."""
    reference = item.get("$ref") if isinstance(item, dict) else None
    if not isinstance(reference, str) or not reference.startswith("#/"):
        return item
    found: object = root
    for step in reference[2:].split("/"):
        found = found.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(found, dict) else None
    return found


def _bases(owner: dict[str, Any]) -> list[str]:
    """The paths of the servers, with their variables at the default."""
    if isinstance(owner.get("basePath"), str):
        return [owner["basePath"]]
    servers = owner["servers"] if isinstance(owner.get("servers"), list) else []
    found = []
    for server in servers:
        if isinstance(server, dict) and isinstance(url := server.get("url"), str):
            variables = server["variables"] if isinstance(server.get("variables"), dict) else {}
            for name, variable in variables.items():
                url = url.replace(f"{{{name}}}", str(variable.get("default", "")) if isinstance(variable, dict) else "")
            found.append("/" + url.partition("//")[2].partition("/")[2] if "//" in url else url)
    return list(dict.fromkeys(found))


def _place(document: Target, text: str, offset: int) -> Place:
    return Place.on_line(document.path, text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))
