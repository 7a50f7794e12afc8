"""Entrypoints and claims that are written down and not read. Without them an audit would pass, and prove less."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import takewhile
from typing import TYPE_CHECKING

from auditor.documents import MARKDOWN, markdown
from auditor.documents.architecture import REQUIRED, Block, find_blocks
from auditor.documents.ids import ID
from auditor.documents.reading import read_text, skim
from auditor.model.config import Config
from auditor.model.documents import Claim, Documents
from auditor.model.errors import AuditError
from auditor.model.globs import Globs, clean
from auditor.model.tree import MAX_BYTES, Tree

if TYPE_CHECKING:
    from markdown_it.token import Token

_HANDLER = re.compile(r"handler", re.IGNORECASE)
_KEY = re.compile(r"(?<![\w-])(name|type|handler|test[ _-]via|scope)[\"']? ?:", re.IGNORECASE)
_KEY_LINE = re.compile(r"""[\s>\[{"'-]*(?:name|type|handler|test[ _-]via|scope)["']? ?:""", re.IGNORECASE)
_RECORD_LINES = 12
_MARKER_LINES = 4
_LIKE_A_MARKER = re.compile(r"\b(?:audit|correctless) ?: ?entr[\w -]{0,12}: ?(?:start|begin)", re.IGNORECASE)
_ANNOUNCEMENT = re.compile(r"entry[ _-]?p|\b(?:audit|correctless):", re.IGNORECASE)
_END_MARKER = re.compile(r": ?end ?-->", re.IGNORECASE)
_OTHER_SUFFIX = re.compile(r"architecture(?:\.(?:txt|rst|adoc|md\.\w+))?")
_EXAMPLE = re.compile(r"^\s*(?:```|~~~|<!--)", re.MULTILINE)
_COMMENTED_OUT = re.compile(r"\s*<!--(?!\s*\w+:\S)")
_MAY_DEFINE = re.compile(
    rf"^[^A-Za-z\n]{{0,24}}(?:[xX]\]|Claim|Rule|Invariant|Requirement|a [^<>\n]*>(?:</a>)?)?\W{{0,6}}({ID})",
    re.MULTILINE,
)
_PATH = re.compile(r"[\w./-]+\.\w+")
_MANIFESTS = ("pyproject.toml", "setup.py", "package.json", "go.mod", "Cargo.toml")
_NOT_ABOUT_THE_PROJECT = re.compile(
    r"(?i:(?:^|/)(?:(?:testdata|_*fixtures_*|_*snapshots_*)/|changelog\b)|^(?:docs?/)?(?:changes|history|news)\.)"
    r"|(?:^|/)(?:CHANGES|HISTORY|NEWS)\."
)


def require_blocks_read(tree: Tree, config: Config, documents: Documents) -> None:
    """Raise for a block in the architecture file that was not read or, if none was read, for one elsewhere."""
    for path in documents.paths:
        if path == documents.architecture or (not documents.entrypoints and path.lower().endswith("architecture.md")):
            text = read_text(tree, path)
            blocks = find_blocks(text, path)
            line = _unread_block(text, blocks) or (None if documents.entrypoints else _disabled_block(tree, text))
            if line:
                remedy = (
                    "put it, unindented and uncommented, between `<!-- audit:entrypoints:start -->` and "
                    "`<!-- audit:entrypoints:end -->`, or in a ````markdown fence if it is only an example"
                )
                raise AuditError("this looks like an entrypoints block, and is not read", remedy, path, line)
    if documents.entrypoints:
        return
    misnamed = [path for path in tree.paths if _OTHER_SUFFIX.fullmatch(path.lower().removeprefix("docs/"))]
    for path, text in _texts(tree, config, [*_markdown(tree), *sorted(misnamed)]):
        block = _first_block(text, path) if path != documents.architecture else None
        if block and not _is_nested(tree, path, text.split("\n")[block.start - 1 : block.stop]):
            cause = "no entrypoints were read, and this block is not in the architecture file"
            remedy = f'set `architecture = "{path}"` in the config, or add the file to `exclude`'
            raise AuditError(cause, remedy, path, block.start)


def unread_claims(tree: Tree, config: Config, documents: Documents) -> tuple[Claim, ...]:
    """The claims that only documents outside `specs` define. An empty `specs` says that there are none."""
    if config.specs == ():
        return ()
    known = {claim.id for claim in documents.claims}
    claims: list[Claim] = []
    for path, text in _texts(tree, config, _markdown(tree)):
        if not known.issuperset(_MAY_DEFINE.findall(text)) and not _is_nested(tree, path):
            from auditor.documents.specs import read_spec

            claims += (claim for claim in read_spec(text, path) if claim.id not in known)
    return tuple(claims)


def _markdown(tree: Tree) -> list[str]:
    return sorted(path for path in tree.paths if path[-9:].lower().endswith(MARKDOWN))


def _texts(tree: Tree, config: Config, paths: list[str]) -> Iterator[tuple[str, str]]:
    excluded = Globs(config.exclude).match
    for path in paths:
        if excluded(path) or _NOT_ABOUT_THE_PROJECT.search(path):
            continue
        try:
            data = tree.read(path)
        except OSError:
            continue  # Nothing says that the audit needs this file.
        if len(data) <= MAX_BYTES:
            yield path, skim(data, path)


def _first_block(text: str, path: str) -> range | None:
    """The lines of a block that would be read in the architecture file, or of one whose markers are faulty."""
    if not _HANDLER.search(text):
        return None
    lines = text.split("\n")
    with suppress(AuditError):
        for block in find_blocks(text, path):
            if block.rows or _record_in(lines, block.lines):
                return block.lines
    if _LIKE_A_MARKER.search(text):
        for number, line in markdown.prose_lines(text):
            following = range(number, min(number + _RECORD_LINES, len(lines)) + 1)
            if _LIKE_A_MARKER.search(line) and _record_in(lines, following):
                return following
    return None


def _unread_block(text: str, read: list[Block]) -> int | None:
    """The first line of what has an entrypoint's fields, outside the blocks that are read and outside examples."""
    if not _HANDLER.search(text):
        return None
    settled = {line for block in read for line in block.lines}
    for token in markdown.parse(text):
        is_example = token.type == "fence" and (token.info in ("markdown", "md") or _EXAMPLE.search(token.content))
        if is_example or _is_comment(token):
            settled.update(markdown.lines_of(token))
    lines = text.split("\n")
    return _record_in(lines, (number for number in range(1, len(lines) + 1) if number not in settled))


def _disabled_block(tree: Tree, text: str) -> int | None:
    """The first line of a block that is commented out. One whose handler is a file of the project is no example."""
    if not _HANDLER.search(text):
        return None
    lines = text.split("\n")
    uncommented = [line.lstrip().lstrip("#") for line in lines]
    for token in markdown.parse(text):
        if _is_comment(token) or (token.type == "fence" and token.info in ("yaml", "yml")):
            numbers = markdown.lines_of(token)
            handlers = (lines[number - 1] for number in numbers if _HANDLER.search(lines[number - 1]))
            is_real = any(clean(name) in tree.paths for line in handlers for name in _PATH.findall(line))
            if is_real and (first := _record_in(uncommented, numbers)):
                return first
    return None


def _is_comment(token: Token) -> bool:
    return token.type == "html_block" and bool(_COMMENTED_OUT.match(token.content))


def _record_in(lines: list[str], numbers: Iterable[int]) -> int | None:
    """Where an entrypoint's fields stand close together, as keys or as the heads of columns."""
    latest: dict[str, int] = {}
    for number in numbers:
        line = lines[number - 1]
        columns = {markdown.field_name(cell) for cell in line.lstrip("> \t").split("|")} & set(REQUIRED)
        if "test_via" in columns and len(columns) >= len(REQUIRED) - 1:
            return number
        if _KEY_LINE.match(line):
            latest = {key: at for key, at in latest.items() if number - at < _RECORD_LINES}
            latest.update(dict.fromkeys(map(markdown.field_name, _KEY.findall(line)), number))
            first = min(latest.values(), default=number)
            if _is_entrypoint(set(latest), lines[max(first - 1 - _RECORD_LINES, 0) : first - 1]):
                return first
    return None


def _is_entrypoint(keys: set[str], above: list[str]) -> bool:
    """Other tools' settings also have a name, a type, a handler and a scope, so those need a sign above them."""
    if "handler" not in keys:
        return False
    nearest_first = list(takewhile(lambda line: not _END_MARKER.search(line), reversed(above)))
    if any(map(_LIKE_A_MARKER.search, nearest_first[:_MARKER_LINES])):
        return len(keys) >= 2
    if "test_via" in keys:
        return len(keys) >= 3
    return len(keys) >= 4 and any(map(_ANNOUNCEMENT.search, nearest_first))


def _is_nested(tree: Tree, path: str, block: Iterable[str] = ()) -> bool:
    """Whether a document is that of a project below the root. The files that its block names tell best."""
    named = [clean(name) for line in block for name in _PATH.findall(line)]
    is_rooted = any(name in tree.paths for name in named)
    folder = path
    while folder := folder.rpartition("/")[0]:
        if f"{folder}/audit.toml" in tree.paths or any(f"{folder}/{name}" in tree.paths for name in named):
            return True
        if not is_rooted and folder != "docs" and any(f"{folder}/{name}" in tree.paths for name in _MANIFESTS):
            return True
    return False
