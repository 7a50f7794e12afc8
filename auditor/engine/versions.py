"""A project as some tree has it, ready to be linked as far as it is asked about."""

from __future__ import annotations

from typing import NamedTuple

from auditor.engine.memory import Inputs
from auditor.engine.updating import Updater
from auditor.linker import Linker
from auditor.model.config import Config
from auditor.model.documents import Documents
from auditor.model.errors import AuditError
from auditor.model.tree import Tree
from auditor.project.files import Project

# What a helper checks depends on its arguments, and a long test may make all its checks through one.
_MAX_CALLS = 400


class Version(NamedTuple):
    """With a `fault`, the config or a document is invalid, and the project has only what could be read."""

    linker: Linker
    fault: AuditError | None


class _Reading(NamedTuple):
    paths: frozenset[str]
    digests: dict[str, str]
    inputs: Inputs


class Versions:
    """Versions differ in few files, so they share their facts and, while those are unchanged, their inputs."""

    def __init__(self, updater: Updater) -> None:
        self._updater = updater
        self._last: _Reading | None = None

    def of(self, tree: Tree) -> Version:
        config, documents, fault = Config(), Documents(), None
        try:
            config = self._updater.read_config(tree)
            documents = self._inputs(tree).documents
        except AuditError as error:
            fault = error
        project = Project(tree, config, documents, self._updater.facts.extract)
        return Version(Linker(project, thorough=True, max_calls=_MAX_CALLS), fault)

    def _inputs(self, tree: Tree) -> Inputs:
        memory = self._updater.memory
        known = [self._last] if self._last else []
        if memory.inputs is not None:
            digests = {path: memory.digests.get(path, "") for path in memory.inputs.read}
            known.append(_Reading(memory.paths, digests, memory.inputs))
        for paths, digests, inputs in known:
            if paths == tree.paths and all(tree.digest(path) == digest for path, digest in digests.items()):
                return inputs
        inputs, digests = self._updater.read_inputs(tree)
        self._last = _Reading(frozenset(tree.paths), digests, inputs)
        return inputs
