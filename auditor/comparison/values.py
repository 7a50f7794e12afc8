"""How two expected values relate, going by how a `Relation` spells them."""

from __future__ import annotations

import re
from collections import Counter
from difflib import SequenceMatcher
from itertools import pairwise

from auditor.comparison.demands import PATTERN
from auditor.comparison.inputs import TEXT, words
from auditor.languages.base import ROOT
from auditor.model.timeline import UNKNOWN

GAP = r"\x00"
"""How an expected text spells a part that is not known."""

PART = re.compile(rf"{TEXT.pattern}|[\w.?-]+|\S")
WORD = re.compile(r"[\w.?-]+|[{}\[\]:|]")

_OPENING_BREAK = re.compile(r"""(?<=^['"])\\n(?=.{2})""")
_VERSION = re.compile(r"(?<![\d.])\d{1,9}\.\d{1,9}\.\d{1,9}(?!\.?\d)")
_MOST_GAPS = 6
_LONG_TEXT = 20
_LONGEST_COMPARED = 500


def readable(value: str) -> str:
    return value.replace(GAP, "…").replace(repr(ROOT)[1:-1], "…")


def may_agree(old: str, new: str) -> bool:
    """Whether two values differ only where one is not known: in a gap of a text, an item, or as a named constant.

    A line break that opens a text is as a rule taken off by whatever removes its margin.
    """
    was, now = PART.findall(old), PART.findall(new)
    if len(was) == len(now) > 1 and all(map(may_agree, was, now)):
        return True
    return _OPENING_BREAK.sub("", old) == _OPENING_BREAK.sub("", new) or _may_be(old, new) or _may_be(new, old)


def _may_be(vague: str, other: str) -> bool:
    if vague.isidentifier():
        return vague not in ("None", "True", "False") and _may_name(vague, other)
    known = PART.sub(lambda part: GAP if part[0] == UNKNOWN else part[0], vague).split(GAP)
    return 1 < len(known) <= _MOST_GAPS + 1 and re.fullmatch(".*".join(map(re.escape, known)), other) is not None


def _may_name(name: str, value: str) -> bool:
    """A text lends its words to its name. Zero is too often the opposite of a named code."""
    if TEXT.fullmatch(value):
        return bool(spelt := [*words([value])]) and all(word.lower() in name.lower() for word in spelt)
    return value.isdigit() and value != "0"


def items(value: str) -> list[str] | None:
    """Those of a list. None for any other value."""
    if value[:1] != "[":
        return None
    found, depth = [""], 0
    for part in PART.findall(value[1:-1]):
        depth += (part in "([{") - (part in ")]}")
        if part == "," and not depth:
            found.append("")
        else:
            found[-1] += part
    return [each for each in found if each]


def gained_items(old: str, new: str) -> list[str]:
    """What a list gains, if it had items and keeps them in order."""
    owed, gained = items(old) or [], []
    for each in (items(new) or []) if owed else ():
        if owed and each == owed[0]:
            owed.pop(0)
        else:
            gained.append(each)
    return [] if owed else gained


def reorders(old: str, new: str) -> bool:
    was, now = items(old) or [], items(new) or []
    return was != now and sorted(was) == sorted(now)


def only_brackets(old: str, new: str) -> bool:
    """Whether a value keeps its parts in their order, and has them inside a further list."""
    was, now = ([part for part in PART.findall(each) if part not in ("[", "]")] for each in (old, new))
    return was == now and len(old) < len(new) and any(part[0].isalnum() or TEXT.match(part) for part in was)


def has_more_lines(old: str, new: str) -> bool:
    """Whether a long text keeps all its lines in order, however they are aligned or end, and gains others."""
    was, now = ([line.replace(" ", "").rstrip(",") for line in each.split(r"\n")] for each in (old, new))
    rest = iter(now)
    return _LONG_TEXT <= len(was) < len(now) and all(line in rest for line in was)


def raises_versions(old: str, new: str) -> bool:
    """Whether two values differ only in version numbers, each of which goes up."""
    was, now = ([[*map(int, each.split("."))] for each in _VERSION.findall(value)] for value in (old, new))
    return _VERSION.split(old) == _VERSION.split(new) and was != now and all(map(list.__le__, was, now))


def renames_fields(old: str, new: str) -> bool:
    """Whether structs hold the same values under other names, as they must once their type has changed."""
    was, now = (PART.findall(each) for each in (old, new))
    held = [Counter(part for part, after in pairwise(parts) if after != ":") for parts in (was, now)]
    is_struct = any(part.isidentifier() and after == "{" for part, after in pairwise(was))
    return is_struct and held[0] == held[1] and Counter(was) != Counter(now)


def holds(whole: str, value: str) -> bool:
    """Whether a value is an item, a field or an alternative in another."""
    return any(f"{left}{value}{right}" in f" {whole} " for left in " [(|" for right in " ,])}|")


def extends(old: str, new: str) -> bool:
    if old.startswith(PATTERN):
        return _narrows_pattern(old, new)
    bare = _without_new_bodies(old, new)
    is_same = bare != new and WORD.findall(bare) == WORD.findall(old)
    return is_same or _has_more_rows(old, new) or _has_more_fields(old, bare)


def wraps(old: str, new: str) -> bool:
    """Whether a struct has a list or another struct as one of its fields."""
    is_struct = re.fullmatch(r"\w+\{.*\}", new) is not None
    return is_struct and old[-1:] in "]}" and any(f": {old}{end}" in new for end in ",}")


def _without_new_bodies(old: str, new: str) -> str:
    """A value without the fields of those variants that had none."""
    was = PART.findall(old)
    bare = {*filter(str.isidentifier, was)} - {part for part, after in pairwise(was) if after == "{"}
    kept, depth, start = [], 0, 0
    for part, after in pairwise(PART.finditer(new)):
        if depth:
            depth += (after[0] == "{") - (after[0] == "}")
            start = after.end()
        elif part[0] in bare and after[0] == "{":
            kept.append(new[start : after.start()])
            depth = 1
    return "".join([*kept, new[start:]])


def _narrows_pattern(old: str, new: str) -> bool:
    """Whether a pattern names all that it did, and more that is no alternative."""
    was, now = PART.findall(old), PART.findall(new)
    rest = iter(now)
    return was.count("|") == now.count("|") and all(part in rest for part in was)


def _has_more_fields(old: str, new: str) -> bool:
    """Whether a record, or the text of one, keeps all its fields and gains others. It then demands no less."""
    was, now = (WORD.findall(value) for value in (old, new))
    if "{" not in was or ":" not in was or not len(was) < len(now) <= _LONGEST_COMPARED:
        return False
    edits = [(how, now[start:end]) for how, _, _, start, end in SequenceMatcher(None, was, now, False).get_opcodes()]
    return all(how == "equal" or (how == "insert" and _is_fields(added)) for how, added in edits)


def _is_fields(added: list[str]) -> bool:
    """A whole record is one more item, and no field."""
    return ":" in added and "{" not in added[: added.index(":")] and "}" not in added[: added.index(":")]


def _has_more_rows(old: str, new: str) -> bool:
    """Whether a value is the old one with more alternatives inside it, as when a table that fills it grows."""
    was, now = (Counter(PART.findall(value)) for value in (old, new))
    return not was - now and now["|"] > was["|"]
