"""The globs and regular expressions of a runner's config. Where one cannot be run, the answer is None."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache
from math import prod
from posixpath import normpath
from typing import TYPE_CHECKING, NamedTuple

from auditor.languages.base import ROOT

if TYPE_CHECKING:
    from regex import Pattern

Answer = bool | None

_SECONDS = 0.25
_MAX_LENGTH = 4000
_MAX_REPEATS = 10_000
_REPEATS = re.compile(r"\{(\d{1,20})")
_BARE_GROUP = re.compile(r"(?<![?*+@!\\])\((?=[^()]*\))")
_REFERENCE = re.compile(r"\$(\d|&)")
_too_slow: set[str] = set()


class Regex(NamedTuple):
    source: str
    ignores_case: bool = False


class Found(NamedTuple):
    """`groups` starts with the whole match, and is empty if there is none."""

    groups: tuple[str, ...] = ()
    before: str = ""
    after: str = ""

    def filled(self, template: str) -> str:
        by_sign = {str(number): group for number, group in enumerate(self.groups)} | {"&": self.groups[0]}
        return _REFERENCE.sub(lambda reference: by_sign.get(reference[1], ""), template)


def absolute(path: str) -> str:
    return f"{ROOT}/{path}" if path else ROOT


def placed(folder: str, written: str) -> str:
    """The path from the project's root of one that is absolute or starts in a folder."""
    whole = normpath(written if written.startswith(ROOT) else f"{absolute(folder)}/{written}")
    return whole.removeprefix(ROOT).removeprefix("/") if whole.startswith(ROOT) else f"..{whole}"


def any_of(answers: Iterable[Answer]) -> Answer:
    found = set(answers)
    return True if True in found else None if None in found else False


def all_of(*answers: Answer) -> Answer:
    return False if False in answers else None if None in answers else True


def negated(answer: Answer) -> Answer:
    return None if answer is None else not answer


@cache
def _compiled(expression: Regex) -> Pattern[str] | None:
    import regex

    # Counted repeats are written out in memory.
    repeats = prod(int(count) or 1 for count in _REPEATS.findall(expression.source))
    if len(expression.source) > _MAX_LENGTH or repeats > _MAX_REPEATS:
        return None
    try:
        return regex.compile(expression.source, regex.IGNORECASE if expression.ignores_case else 0)
    except (regex.error, RecursionError):
        return None


def search(expression: Regex, text: str) -> Found | None:
    """A project's own expression could take any time, so one that once runs too long is not tried again."""
    compiled = _compiled(expression)
    if compiled is None or expression.source in _too_slow:
        return None
    try:
        match = compiled.search(text, timeout=_SECONDS)
    except TimeoutError:
        _too_slow.add(expression.source)
        return None
    return Found((match[0], *match.groups("")), text[: match.start()], text[match.end() :]) if match else Found()


def holds(expression: Regex, text: str) -> Answer:
    found = search(expression, text)
    return None if found is None else bool(found.groups)


@cache
def _translated(pattern: str, ignores_case: bool) -> Regex | None:
    from wcmatch import glob

    if "[!" in pattern:
        return None  # The runners' libraries disagree on whether this negates.
    if pattern.startswith("**."):
        pattern = "**/*" + pattern.removeprefix("**")
    flags = glob.GLOBSTAR | glob.EXTGLOB | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX
    try:
        wanted, _ = glob.translate(_BARE_GROUP.sub("@(", pattern), flags=flags)
    except Exception:  # wcmatch exports no class for its errors, such as too many alternatives.
        return None
    return Regex("|".join(wanted) or "(?!)", ignores_case)


def fits(pattern: str, path: str, ignores_case: bool = False) -> Answer:
    """Whether the whole path fits a glob as picomatch reads it, where a bare `(a|b)` is a choice."""
    expression = _translated(pattern, ignores_case)
    return None if expression is None else holds(expression, path)


def fits_below(folder: str, pattern: str, path: str) -> Answer:
    """The same for a glob that is absolute or starts in a folder, whose own name is no glob."""
    if pattern.startswith((ROOT, "../")):
        folder, pattern = "", placed(folder, pattern)
    prefix = f"{folder}/" if folder else ""
    return path.startswith(prefix) and fits(normpath(pattern), path.removeprefix(prefix))


def split_negation(pattern: str) -> tuple[bool, str]:
    """Whether a glob takes files out, and the rest of it. `!(a)` is a choice, and no negation."""
    is_negative = pattern.startswith("!") and not pattern.startswith("!(")
    return is_negative, pattern[1:] if is_negative else pattern
