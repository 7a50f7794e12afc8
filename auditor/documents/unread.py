"""Entrypoints and claims that are written down and not read. Without them an audit would pass, and prove less."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from auditor.documents import MARKDOWN, markdown
from auditor.documents.architecture import REQUIRED, Block, find_blocks
from auditor.documents.ids import ID
from auditor.documents.reading import read_text
from auditor.model.config import Config
from auditor.model.documents import Claim, Documents
from auditor.model.errors import AuditError
from auditor.model.globs import Globs, clean
from auditor.model.tree import Tree

_HANDLER = re.compile(r"handler", re.IGNORECASE)
_KEY = re.compile(r"(?<![\w-])(name|type|handler|test[ _-]via|scope)[\"']? ?:", re.IGNORECASE)
_KEY_LINE = re.compile(r"""[\s>\[{"'-]*(?:name|type|handler|test[ _-]via|scope)["']? ?:""", re.IGNORECASE)
_RECORD_LINES = 12
_EXAMPLE = re.compile(r"^\s*(?:```|~~~|<!--)", re.MULTILINE)
_COMMENTED_OUT = re.compile(r"\s*<!--(?!\s*\w+:\S)")
_MAY_DEFINE = re.compile(
    rf"^[^A-Za-z\n]{{0,24}}(?:[xX]\]|Claim|Rule|Invariant|Requirement|a [^<>\n]*>(?:</a>)?)?\W{{0,6}}({ID})",
    re.MULTILINE,
)
_PATH = re.compile(r"[\w./-]+\.\w+")
_MANIFESTS = ("pyproject.toml", "setup.py", "package.json", "go.mod", "Cargo.toml")
_NOT_ABOUT_THE_PROJECT = re.compile(
    r"(?:^|/)(?:testdata|_*fixtures_*|_*snapshots_*|changelog\b|changes\b|history\b|news\b)", re.IGNORECASE
)


def require_blocks_read(tree: Tree, config: Config, documents: Documents) -> None:
    """Raise for a block in the architecture file that was not read or, if none was read, for one elsewhere."""
    for path in documents.paths:
        if path == documents.architecture or (not documents.entrypoints and path.lower().endswith("architecture.md")):
            text = read_text(tree, path)
            if line := _unread_block(text, find_blocks(text, path)):
                remedy = (
                    "put it, unindented, between `<!-- audit:entrypoints:start -->` and "
                    "`<!-- audit:entrypoints:end -->`, or in a ````markdown fence if it is only an example"
                )
                raise AuditError("this looks like an entrypoints block, and is not read", remedy, path, line)
    if documents.entrypoints:
        return
    for path, text in _markdown(tree, config):
        block = _first_block(text, path) if path != documents.architecture else None
        if block and not _is_nested(tree, path, text.split("\n")[block.lines.start - 1 : block.lines.stop]):
            cause = "no entrypoints were read, and this block is not in the architecture file"
            remedy = f'set `architecture = "{path}"` in the config, or add the file to `exclude`'
            raise AuditError(cause, remedy, path, block.lines.start)


def unread_claims(tree: Tree, config: Config, documents: Documents) -> tuple[Claim, ...]:
    """The claims that only documents outside `specs` define. An empty `specs` says that there are none."""
    if config.specs == ():
        return ()
    known = {claim.id for claim in documents.claims}
    claims: list[Claim] = []
    for path, text in _markdown(tree, config):
        if not known.issuperset(_MAY_DEFINE.findall(text)) and not _is_nested(tree, path):
            from auditor.documents.specs import read_spec

            claims += (claim for claim in read_spec(text, path) if claim.id not in known)
    return tuple(claims)


def _markdown(tree: Tree, config: Config) -> Iterator[tuple[str, str]]:
    excluded = Globs(config.exclude).match
    for path in sorted(path for path in tree.paths if path[-9:].lower().endswith(MARKDOWN)):
        if excluded(path) or _NOT_ABOUT_THE_PROJECT.search(path):
            continue
        try:
            text = read_text(tree, path)
        except AuditError:
            continue  # Nothing says that the audit needs this file.
        yield path, text


def _first_block(text: str, path: str) -> Block | None:
    try:
        blocks = find_blocks(text, path) if _HANDLER.search(text) else []
    except AuditError:
        return None
    lines = text.split("\n")
    return next((block for block in blocks if block.rows or _record_in(lines, block.lines)), None)


def _unread_block(text: str, read: list[Block]) -> int | None:
    """The first line of what has an entrypoint's fields, outside the blocks that are read and outside examples."""
    if not _HANDLER.search(text):
        return None
    settled = {line for block in read for line in block.lines}
    for token in markdown.parse(text):
        is_example = token.type == "fence" and (token.info in ("markdown", "md") or _EXAMPLE.search(token.content))
        if is_example or (token.type == "html_block" and _COMMENTED_OUT.match(token.content)):
            settled.update(markdown.lines_of(token))
    lines = text.split("\n")
    return _record_in(lines, (number for number in range(1, len(lines) + 1) if number not in settled))


def _record_in(lines: list[str], numbers: Iterable[int]) -> int | None:
    """Where all but one of the required fields stand close together, as keys or as the heads of columns."""
    latest: dict[str, int] = {}
    for number in numbers:
        line = lines[number - 1]
        columns = {markdown.field_name(cell) for cell in line.lstrip("> \t").split("|")} & set(REQUIRED)
        if "test_via" in columns and len(columns) >= len(REQUIRED) - 1:
            return number
        if _KEY_LINE.match(line):
            latest = {key: at for key, at in latest.items() if number - at < _RECORD_LINES}
            latest.update(dict.fromkeys(map(markdown.field_name, _KEY.findall(line)), number))
            if "handler" in latest and len(latest) >= len(REQUIRED) - 1:
                return min(latest.values())
    return None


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
