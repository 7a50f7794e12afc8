"""Judging the parts of a project that could not be read. One that may hold integration tests ends the audit."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, islice
from pathlib import Path

from auditor.documents import DEFAULT_SPECS
from auditor.engine.foreign import FOREIGN
from auditor.engine.listing import Gap
from auditor.engine.results import FileAudit
from auditor.languages import language_of
from auditor.model.config import Config
from auditor.model.documents import Documents
from auditor.model.errors import AuditError
from auditor.model.globs import Globs, expand
from auditor.project.naming import LEVEL_WORDS, SAMPLE_FOLDERS, SAMPLE_FOLDERS_AMONG_TESTS, TEST_WORDS, words_of

_FAULTS = {
    "submodule": ("is a submodule that is not checked out", "run `git submodule update --init`"),
    "stray gitlink": ("is a submodule that .gitmodules does not list", "list it there"),
    "sparse": ("is outside the sparse checkout", "add it with `git sparse-checkout add`"),
    "link": ("is a link that is not followed", "name its target in `integration`, with a root that holds both"),
    "broken link": ("is a link that leads nowhere", "restore its target"),
    "unreadable": ("cannot be read", "check its permissions and its owner"),
}
_LINKS = ("link", "broken link")
_SAMPLE_WORDS = SAMPLE_FOLDERS | SAMPLE_FOLDERS_AMONG_TESTS
_TOOL_WORDS = frozenset(
    {"bats", "shunit2", "sharness", "googletest", "helper", "helpers", "support", "libs", "deps", "third", "tools"}
)
_SETTINGS = re.compile(r"audit\.toml|(?:docs/|\.correctless/)?architecture\.md|(?:[^/]*/)?specs/.*\.md", re.IGNORECASE)
_MAX_LINKED_FILES = 10_000


def gap_notes(
    root: Path,
    gaps: Sequence[Gap],
    config: Config,
    documents: Documents,
    audits: Sequence[FileAudit],
    chosen: Sequence[str] | None,
) -> list[str]:
    """Notes on the gaps that the audit can do without; any other raises. `chosen` are the paths to report on."""
    suite = _Suite(root, config, documents, audits)
    spared: dict[str, list[str]] = {}
    for gap in gaps:
        if suite.is_excluded(gap.path + "/x" * gap.is_folder):
            continue
        fault, remedy = _FAULTS[gap.kind]
        is_chosen = chosen is None or any(_overlap(gap.path, path) for path in chosen)
        if reason := suite.need_of(gap, is_chosen):
            raise AuditError(f"{fault}, and {reason}", f"{remedy}, or add it to `exclude`", gap.path)
        if gap.kind not in _LINKS and (gap.is_folder or language_of(gap.path)):
            spared.setdefault(fault, []).append(gap.path)
    return [
        f"not audited: {paths[0]} {fault}" + (f" (and {len(paths) - 1} more)" if paths[1:] else "")
        for fault, paths in spared.items()
    ]


class _Suite:
    """Where the tests may be, judged by names alone, since nothing of a gap can be read."""

    def __init__(self, root: Path, config: Config, documents: Documents, audits: Sequence[FileAudit]) -> None:
        self.is_excluded = Globs(config.exclude).match
        self._root = root
        self._integration = config.integration
        self._is_declared = Globs(config.integration or ()).match
        self._mixed = config.mixed
        self._is_mixed = Globs(config.mixed).match
        self._is_unit = Globs(config.unit).match
        self._specs = [*(DEFAULT_SPECS if config.specs is None else config.specs), *config.claims]
        self._is_spec = Globs([*(config.specs or ()), *config.claims]).match
        self._is_scoped = Globs(target.path for entry in documents.entrypoints for target in entry.scope).match
        self._examined = {path for audit in audits for path in audit.examined}
        self._support = {path for audit in audits if audit.verdicts for path in audit.support}
        self._lacks_claims = any(test.citations and not test.claims for audit in audits for test in audit.citing)
        self._lacks_imports = any(each.rule == "unresolved-import" for audit in audits for each in audit.findings)

    def need_of(self, gap: Gap, is_chosen: bool) -> str:
        """Why the audit cannot do without a gap; empty if it can."""
        if gap.kind == "stray gitlink":
            return ""  # It is empty in every clone, so no runner finds tests there either.
        if not gap.is_folder and (_SETTINGS.fullmatch(gap.path) or self._is_spec(gap.path)):
            return "the audit rests on it"
        if gap.is_folder and self._lacks_claims and self._holds_specs(gap.path):
            return "it may hold the claims that tests cite"
        if gap == Gap("pyproject.toml", "unreadable", False):
            return "it may hold settings"
        if is_chosen and self._may_hold_tests(gap):
            return "it may hold integration tests"
        if is_chosen and gap.path in self._support:
            return "integration tests load it"
        if self._lacks_imports and gap.kind not in _LINKS and self._is_scoped(gap.path + "/x" * gap.is_folder):
            return "tests import product code that is missing"
        return ""

    def _holds_specs(self, folder: str) -> bool:
        return Globs(self._specs).match(f"{folder}/x.md") or any(glob.startswith(f"{folder}/") for glob in self._specs)

    def _may_hold_tests(self, gap: Gap) -> bool:
        if gap.kind == "broken link" and not self._names_tests(gap.path):
            return False
        if not gap.is_folder:
            return self._is_test(gap.path)
        if gap.kind == "link":
            is_near = self._holds_suite(gap.path) or bool(words_of(gap.path) & TEST_WORDS)
            return is_near and any(map(self._is_missed_test, self._linked_files(gap.path)))
        return self._holds_suite(gap.path)

    def _names_tests(self, link: str) -> bool:
        """Whether a link or its target is named for tests, unlike one to a build's output or an editor's lock."""
        names = [link.rpartition("/")[2], os.path.basename(os.readlink(self._root / link).rstrip("/"))]
        return not names[0].startswith(".") and any(words_of(name) & (TEST_WORDS | LEVEL_WORDS) for name in names)

    def _is_test(self, path: str) -> bool:
        """A test file anywhere may have a mark or a citation that makes it an integration test."""
        if not language_of(path) or self.is_excluded(path) or self._is_unit(path):
            return False
        folder, _, name = path.rpartition("/")
        if self._is_in_suite(path) and not words_of(folder) & _SAMPLE_WORDS:
            return True
        is_test = bool(words_of(name) & TEST_WORDS or words_of(folder.rpartition("/")[2]) == {"tests"})
        return is_test and not words_of(folder) & {"unit", "testdata"}

    def _is_in_suite(self, path: str) -> bool:
        if self._is_mixed(path):
            return True
        if self._integration is not None:
            return self._is_declared(path)
        # `src/integration` is product code, and `integration` at the top or among tests is not.
        words = words_of(path)
        return bool(words & LEVEL_WORDS and (words & TEST_WORDS or words_of(path.partition("/")[0]) <= LEVEL_WORDS))

    def _holds_suite(self, folder: str) -> bool:
        globs = [each for glob in (*(self._integration or ()), *self._mixed) for each in expand(glob)]
        if folder == "." or any(f"{glob}/".startswith(f"{folder}/") for glob in globs):
            return True
        if self._is_unit(f"{folder}/x") or words_of(folder) & {"unit", *_SAMPLE_WORDS} or _is_of_tools(folder):
            return False
        # A glob that names files, such as `tests/**/*_it.py`, reaches into every folder that its first part does.
        if self._is_in_suite(f"{folder}/x") or Globs(map(_folders_of, globs)).match(f"{folder}/x"):
            return True
        # Where the suite is guessed from paths, any folder of tests may have one inside it.
        return self._integration is None and bool(words_of(folder) & {"test", "tests"})

    def _linked_files(self, link: str) -> Iterator[str]:
        def files() -> Iterator[str]:
            for folder, inner, names in os.walk(self._root / link):
                inner[:] = [name for name in inner if name not in FOREIGN]
                yield from (Path(folder, name).relative_to(self._root).as_posix() for name in names)

        return islice(files(), _MAX_LINKED_FILES)

    def _is_missed_test(self, path: str) -> bool:
        """Whether a test behind a link is not also judged under its own name."""
        is_named = bool(words_of(path.rpartition("/")[2]) & TEST_WORDS) or path.endswith(".rs")
        if not is_named or not self._is_test(path):
            return False
        real = Path(os.path.realpath(self._root / path))
        if not real.is_relative_to(self._root):
            return True
        own = real.relative_to(self._root).as_posix()
        return self._is_in_suite(path) and own not in self._examined and not self._is_in_suite(own)


def _is_of_tools(folder: str) -> bool:
    """Whether a folder among the tests is named for what they run on, as `test/bats` and `tests/libs/shunit2` are."""
    inner = dropwhile(lambda words: not words & (TEST_WORDS | LEVEL_WORDS), map(words_of, folder.split("/")))
    names = list(inner)[1:]
    return any(words & _TOOL_WORDS for words in names) and not any(words & LEVEL_WORDS for words in names)


def _folders_of(glob: str) -> str:
    """The part of a glob that names folders, if that has a plain name and a wildcard."""
    folders = glob.rpartition("/")[0]
    return folders if "*" in folders and folders.strip("*/") else ""


def _overlap(one: str, other: str) -> bool:
    return f"{one}/".startswith(f"{other}/") or f"{other}/".startswith(f"{one}/")
