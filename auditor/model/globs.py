"""Globs: gitignore syntax plus `{a,b}`, anchored at the root except for a bare wildcard name."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from fnmatch import translate
from functools import cache
from itertools import groupby
from typing import Generic, NamedTuple, TypeVar

from auditor.model.errors import AuditError

_MAX_ALTERNATIVES = 1024
T = TypeVar("T")
_WILDCARD = re.compile(r"[*?\[]")
_BRACES = re.compile(r"\{([^{},]*,[^{}]*)\}")
_NOT_PLAIN = re.compile(r"\[.*|[*?\\]")


def clean(pattern: str) -> str:
    """A path or glob with forward slashes and no `./`. A leading slash stays only where it anchors."""
    text = pattern.strip()
    if text.startswith("!"):
        return "!" + clean(text.lstrip("! "))
    if "/" in text:
        # Beside forward slashes, a backslash before a bracket is an escape and no separator.
        text = re.sub(r"\\([\[\]])", r"\1", text)
    text = text.replace("\\", "/")
    segments = [segment for segment in text.split("/") if segment not in ("", ".")]
    if not segments:
        return "**" if text else ""
    anchors = len(segments) == 1 and text.startswith(("/", "./")) and _WILDCARD.search(text)
    return ("/" if anchors else "") + "/".join(segments) + ("/" if text.endswith("/") else "")


def expand(pattern: str) -> list[str]:
    """The patterns that `{a,b}` stands for."""
    done: dict[str, None] = {}
    pending = [pattern]
    while pending:
        text = pending.pop()
        braces = _BRACES.search(text)
        if braces is None:
            done[text] = None
            continue
        pending += [text[: braces.start()] + part.strip() + text[braces.end() :] for part in braces[1].split(",")]
        if len(pending) + len(done) > _MAX_ALTERNATIVES or pattern.count("{") > 16:
            raise AuditError(f"the glob `{pattern[:80]}` has too many alternatives", "use a wildcard in their place")
    return list(done)


class Wildcard:
    """A pattern from the root, in which `**` stands for any number of folders.

    It is matched name by name with `fnmatch`. One regular expression for the whole path would take
    exponential time on a pattern with many stars.
    """

    def __init__(self, pattern: str) -> None:
        parts = pattern.split("/")
        if parts[-1] == "**":
            parts.insert(-1, "*")  # `src/**` is what lies in `src`, and not `src` itself.
        self._parts = [None if part == "**" else re.compile(translate(_for_fnmatch(part))) for part in parts]
        # Most paths lack the longest plain piece, which settles them at once.
        self._needle = max(_NOT_PLAIN.split(pattern), key=len).strip("/")

    def depths(self, path: str) -> Sequence[int]:
        """The lengths, in names, of each beginning of the path that matches."""
        if self._needle not in path:
            return ()
        names = path.split("/")
        depths: Sequence[int] = (0,)
        for part in self._parts:
            if part is None:
                depths = range(depths[0], len(names) + 1)
            else:
                depths = [depth + 1 for depth in depths if depth < len(names) and part.match(names[depth])]
            if not depths:
                break
        return depths


def _for_fnmatch(name: str) -> str:
    """`fnmatch` has no backslash escapes, and negates a set only with `!`."""
    return re.sub(r"\\([*?\[])|\\(.)", lambda escape: escape[2] or f"[{escape[1]}]", name.replace("[^", "[!"))


class _Run(NamedTuple):
    """Neighbouring globs of one sign. `files` and `folders` are those without a wildcard, by far the commonest."""

    wanted: bool
    files: frozenset[str]
    folders: tuple[str, ...]
    wildcards: tuple[Wildcard, ...]


class Globs:
    """A list of globs. The last one that matches a path decides, so that `!` can take files out again."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = tuple(pattern for pattern in map(clean, patterns) if pattern.strip("!"))
        self._runs: list[_Run] | None = None

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def match(self, path: str) -> bool:
        if self._runs is None:
            self._runs = _compile(self._patterns)
        for wanted, files, folders, wildcards in self._runs:
            if path in files or path.startswith(folders):
                return wanted
            for wildcard in wildcards:
                if wildcard.depths(path):
                    return wanted
        return False


def start_of(pattern: str) -> str:
    """A folder that holds all that a glob can match. Empty for the root."""
    literal = re.split(r"[*?\[{\\]", clean(pattern).removeprefix("/"))[0]
    return literal.rpartition("/")[0]


class GlobTable(Generic[T]):
    """Many lists of globs, each with a value. A path is tried only on those that start in a folder above it."""

    def __init__(self, rows: Iterable[tuple[Sequence[str], T]]) -> None:
        self._rows: list[tuple[Globs, T]] = []
        self._starting_in: dict[str, list[int]] = {}
        for number, (patterns, value) in enumerate(rows):
            self._rows.append((Globs(patterns), value))
            for folder in {start_of(pattern) for pattern in patterns if not pattern.startswith("!")}:
                self._starting_in.setdefault(folder, []).append(number)

    def matching(self, path: str) -> list[T]:
        """The values of the lists that match, in their order."""
        names = path.split("/")
        folders = ["/".join(names[:depth]) for depth in range(len(names))]
        numbers = sorted({number for folder in folders for number in self._starting_in.get(folder, ())})
        return [self._rows[number][1] for number in numbers if self._rows[number][0].match(path)]


@cache
def _compile(patterns: tuple[str, ...]) -> list[_Run]:
    """The last run comes first."""
    runs = []
    for is_negated, group in groupby(reversed(patterns), lambda pattern: pattern.startswith("!")):
        globs = [clean(glob) for pattern in group for glob in expand(pattern.removeprefix("!"))]
        files, folders, wildcards = [], [], []
        for glob in filter(None, globs):
            stem = glob.removesuffix("/**").removesuffix("/")
            if not stem or _WILDCARD.search(stem):
                wildcards += _readings(glob)
                continue
            folders.append(f"{stem}/")
            if stem == glob:
                files.append(glob)
        runs.append(_Run(not is_negated, frozenset(files), tuple(folders), tuple(wildcards)))
    return runs


def _readings(glob: str) -> list[Wildcard]:
    pattern = glob.removeprefix("/") if "/" in glob.rstrip("/") else f"**/{glob}"
    if pattern.endswith("/"):
        pattern += "**"
    # File-system routers put brackets in real names, as in `app/[id]/page.ts`.
    return [Wildcard(reading) for reading in dict.fromkeys([pattern, pattern.replace("[", "\\[")])]
