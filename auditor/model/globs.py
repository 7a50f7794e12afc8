"""Globs: gitignore syntax plus `{a,b}`, anchored at the root except for a bare wildcard name."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable
from functools import cache

from auditor.model.errors import AuditError

_MAX_ALTERNATIVES = 1024
_WILDCARD = re.compile(r"[*?\[]")
_BRACES = re.compile(r"\{([^{},]*,[^{}]*)\}")
_NAMED_GROUP = re.compile(r"\(\?P<\w+>")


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


class Globs:
    """A list of globs. The last one that matches a path decides, so that `!` can take files out again."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = tuple(pattern for pattern in map(clean, patterns) if pattern.strip("!"))
        self._runs: tuple[tuple[re.Pattern[str], bool], ...] | None = None

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def match(self, path: str) -> bool:
        if self._runs is None:
            self._runs = _compile(self._patterns)
        for regex, wanted in self._runs:
            if regex.match(path):
                return wanted
        return False


@cache
def _compile(patterns: tuple[str, ...]) -> tuple[tuple[re.Pattern[str], bool], ...]:
    """One expression for each run of patterns with the same sign, last run first."""
    runs: list[tuple[list[str], bool]] = []
    for pattern in reversed(patterns):
        wanted = not pattern.startswith("!")
        if not runs or runs[-1][1] != wanted:
            runs.append(([], wanted))
        for glob in expand(pattern.removeprefix("!")):
            runs[-1][0].extend(_expressions(clean(glob)))
    return tuple((any_of(parts), wanted) for parts, wanted in runs)


def _expressions(glob: str) -> list[str]:
    if not glob:
        return []
    # A plain file or folder, by far the commonest glob, is matched without the cost of importing pathspec.
    stem = glob.removesuffix("/**").removesuffix("/")
    if stem and not _WILDCARD.search(stem):
        return [re.escape(stem) + (r"(?:/|\Z)" if stem == glob else "/")]
    prefix = "" if glob.startswith("/") else "/" if "/" in glob.rstrip("/") else "**/"
    readings = [prefix + glob]
    if "[" in glob:
        # File-system routers put brackets in real names, as in `app/[id]/page.ts`.
        readings.append(prefix + re.sub(r"([\[\]])", r"\\\1", glob))
    return [expression for reading in readings if (expression := translate(reading))]


def translate(pattern: str, below: bool = True) -> str | None:
    """A regular expression for a gitignore pattern, to match from the start of a path.

    With `below`, a folder covers what is in it. None for a malformed pattern, which git passes over too.
    """
    from pathspec import GitIgnoreSpec

    try:
        with warnings.catch_warnings(action="ignore"):  # `re` warns of sets such as `[[a]]`.
            compiled = [rule.regex for rule in GitIgnoreSpec.from_lines([pattern]).patterns if rule.regex]
    except (ValueError, re.error):
        return None
    if not compiled:
        return None
    # The one named group of pathspec is the slash after a folder that matched.
    text = _NAMED_GROUP.sub("(?:" if below else "(?:(?!)", compiled[0].pattern)
    return text if text.startswith("^") else f".*?(?:{text})"


def any_of(expressions: Iterable[str]) -> re.Pattern[str]:
    with warnings.catch_warnings(action="ignore"):
        return re.compile("|".join(expressions) or "(?!)", re.DOTALL)
