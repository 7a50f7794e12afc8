"""Adding a proposal to a project's files, with every byte that is there kept."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from auditor.adoption.files import Text, write_files
from auditor.adoption.proposal import Proposal
from auditor.documents.entrypoints import read_entrypoints
from auditor.engine.git import run_git
from auditor.engine.gitignore import IgnoreFile
from auditor.model.errors import AuditError
from auditor.project.files import Project

_TABLE = re.compile(r"""^[ \t]*\[[ \t]*tool[ \t]*\.[ \t]*["']?audit["']?[ \t]*\][^\r\n]*(?:\r\n?|\n)""", re.MULTILINE)
_IGNORES = ".gitignore"
_INTRODUCTION = "Integration tests reach the product only through these. `audit check` holds them to it."


class Destination:
    """The files that take the block and the config. `keys` are the settings that are there already."""

    def __init__(self, root: Path, project: Project) -> None:
        self._root = root
        self._tree = project.tree
        self.architecture = project.documents.architecture or "ARCHITECTURE.md"
        self.config = project.config.path or "audit.toml"
        if Path(self.config).is_absolute():
            raise AuditError("the config lies outside the root", "leave out `--config`, or move the file", self.config)
        if project.documents.architecture is None and os.path.lexists(root / self.architecture):
            cause = "it exists, but is ignored by git or is no file inside the root"
            raise AuditError(cause, "name the file to use with `architecture` in audit.toml", self.architecture)
        self._document = Text.read(project.tree, self.architecture)
        self._settings = Text.read(project.tree, self.config)
        self._nested, values = _settings_in(self._settings.text)
        self.keys = frozenset(values)

    def contents(self, proposal: Proposal) -> dict[str, bytes]:
        """The new bytes of each file that would change."""
        changed = {}
        if proposal.entries:
            changed[self.architecture] = self._document.encode(self._with_block(proposal.block()))
        if proposal.settings or proposal.unit:
            changed[self.config] = self._settings.encode(self._with_settings(proposal))
        return changed

    def save(self, contents: Mapping[str, bytes]) -> list[str]:
        """Gives the files written. A new one that git ignores would never be read, so it gets an exception."""
        before = {self.architecture: self._document, self.config: self._settings}
        if hidden := [path for path in contents if path not in self._tree.paths and self._is_ignored(path)]:
            rules = before[_IGNORES] = self._ignore_file()
            lines = ["\n"] if rules.text and not rules.text.endswith("\n") else []
            added = "".join([*lines, *(f"!/{path}\n" for path in hidden)]).replace("\n", rules.newline)
            contents = {**contents, _IGNORES: rules.encode(rules.text + added)}
        if changed := write_files(self._root, contents, before):
            raise AuditError("it changed during the run, and was left alone", "run `audit init` again", changed[0])
        return list(contents)

    def _ignore_file(self) -> Text:
        return Text.read(self._tree, _IGNORES)

    def _is_ignored(self, path: str) -> bool:
        with suppress(AuditError):  # Git is absent.
            status = run_git(self._root, "--no-literal-pathspecs", "check-ignore", "--quiet", "--", path).returncode
            if status in (0, 1):
                return status == 0
        return bool(IgnoreFile("", self._ignore_file().text).verdict(path, False))

    def _with_block(self, block: str) -> str:
        old = self._document.text
        lead = _gap(old) if old.strip() else "# Architecture\n\n"
        section = f"{lead}## Entrypoints\n\n{_INTRODUCTION}\n\n{block}"
        new = old + section.replace("\n", self._document.newline)
        with suppress(AuditError):
            if read_entrypoints(re.sub(r"\r\n?", "\n", new), self.architecture, self._tree.paths):
                return new
        cause = "a block at the end of this file would not be read"
        raise AuditError(cause, "close the code fence or comment that is left open", self.architecture)

    def _with_settings(self, proposal: Proposal) -> str:
        old, lines = self._settings.text, proposal.config()
        table = _TABLE.search(old) if self._nested else None
        if self._nested and table is None:
            ends_in_header = _TABLE.search(old + "\n")
            at, lines = len(old), "\n" + lines if ends_in_header else f"{_gap(old)}[tool.audit]\n{lines}"
        else:
            # A key at the end of the file would belong to its last table.
            at = table.end() if table else 0
        new = old[:at] + lines.replace("\n", self._settings.newline) + old[at:]
        with suppress(tomllib.TOMLDecodeError):
            if _settings_in(new)[1].keys() >= proposal.settings.keys():
                return new
        raise AuditError("keys cannot be added to these settings", "write them under `[tool.audit]`", self.config)


def _gap(text: str) -> str:
    """What it takes to end a text with an empty line."""
    ending = re.sub(r"\r\n?", "\n", text[-4:])
    return "" if ending.endswith("\n\n") else "\n" if ending.endswith("\n") else "\n\n"


def _settings_in(text: str) -> tuple[bool, dict[str, object]]:
    """Whether the settings stand under `[tool.audit]`, and what they are."""
    document = tomllib.loads(text)
    tool = document.get("tool")
    return (True, tool["audit"]) if isinstance(tool, dict) and "audit" in tool else (False, document)
