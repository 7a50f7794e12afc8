"""What a project's documents promise: its entrypoints, claims and contracts.

The readers are imported at first need: compiling their expressions is a good part of a short run.
"""

from __future__ import annotations

import re

from auditor.documents.reading import read_text
from auditor.model.config import Config
from auditor.model.documents import Claim, Documents, Entrypoint
from auditor.model.errors import AuditError
from auditor.model.globs import Globs
from auditor.model.tree import Tree

_ARCHITECTURE_FOLDERS = ("", ".correctless", "docs")
DEFAULT_SPECS = (".correctless/specs/", "specs/", "docs/specs/", "CLAIMS.md")
_ANY_ID = re.compile(r"[A-Z0-9]-\d")
MARKDOWN = (".md", ".markdown", ".mdx")


def load_documents(tree: Tree, config: Config) -> Documents:
    from auditor.documents.entrypoints import read_entrypoints

    candidates = _architecture_files(tree, config)
    architecture = candidates[0] if candidates else None
    entrypoints: tuple[Entrypoint, ...] = ()
    read: list[str] = []
    for path in candidates:
        read.append(path)
        if entrypoints := read_entrypoints(read_text(tree, path), path, tree.paths):
            architecture = path
            break

    notes: list[str] = []
    claims: list[Claim] = []
    registries = _registry_files(tree, config)
    for path in sorted({*_spec_files(tree, config, architecture, notes), *registries}):
        read.append(path)
        found = _read_claims(read_text(tree, path), path, path in registries)
        claims += found
        if path in registries and not found:
            notes.append(f"the registry {path} holds no claim: each needs an `id`")
    return Documents(architecture, entrypoints, tuple(claims), tuple(sorted(set(read))), tuple(notes))


def _read_claims(text: str, path: str, is_registry: bool) -> list[Claim]:
    if is_registry and not path.lower().endswith(MARKDOWN):
        from auditor.documents.registries import read_registry

        return read_registry(text, path)
    if not _ANY_ID.search(text):
        return []
    from auditor.documents.specs import read_spec

    return [claim._replace(in_registry=is_registry) for claim in read_spec(text, path)]


def _architecture_files(tree: Tree, config: Config) -> list[str]:
    """The files to try for entrypoints, in order."""
    if config.architecture is None:
        names = [f"{folder}/architecture.md".lstrip("/") for folder in _ARCHITECTURE_FOLDERS]
        found = [path for path in tree.paths if path[-15:].lower() == names[0] and path.lower() in names]
        return sorted(found, key=lambda path: (names.index(path.lower()), path))
    if config.architecture not in tree.paths and not tree.digest(config.architecture):
        cause = f"the architecture file `{config.architecture}` does not exist"
        remedy = "correct `architecture`: it is a path from the root, which with --tracked-only git must track"
        raise AuditError(cause, remedy, config.path)
    return [config.architecture]


def _matching(tree: Tree, globs: tuple[str, ...], glob: str, suffixes: tuple[str, ...]) -> list[str]:
    """The files that one of a setting's globs names. A file named in full is read even if git ignores it."""
    if tree.digest(glob):
        return [glob]
    matcher = Globs([glob, *(other for other in globs if other.startswith("!"))])
    return [path for path in filter(matcher.match, tree.paths) if path.lower().endswith(suffixes)]


def _spec_files(tree: Tree, config: Config, architecture: str | None, notes: list[str]) -> list[str]:
    excluded = Globs(config.exclude).match
    if config.specs is None:
        found = [path for path in filter(Globs(DEFAULT_SPECS).match, tree.paths) if path.lower().endswith(MARKDOWN)]
        return [path for path in (*found, architecture) if path and not excluded(path)]
    paths: list[str] = []
    for glob in config.specs:
        found = _matching(tree, config.specs, glob, MARKDOWN)
        # `exclude` narrows a glob. It cannot be meant to cancel one.
        paths += [path for path in found if not excluded(path)] or found
        if not found and not glob.startswith("!"):
            notes.append(f"`{glob}` in `specs` matches no Markdown file")
    return paths


def _registry_files(tree: Tree, config: Config) -> set[str]:
    paths: set[str] = set()
    for glob in config.claims:
        from auditor.documents.registries import SUFFIXES

        found = _matching(tree, config.claims, glob, (*SUFFIXES, *MARKDOWN))
        if not found and not glob.startswith("!"):
            cause = f"`{glob}` in `claims` matches no registry"
            raise AuditError(cause, "name a YAML, JSON, TOML, JS or TS file by its path from the root", config.path)
        paths.update(found)
    return paths
