"""Contract prose with its code spans and quotations set aside, so that their words are not read as grammar."""

from __future__ import annotations

import re

from auditor.documents.markdown import CODE_SPAN

CODE = "\ue000\\d+\ue001"
QUOTE = "\ue002\\d+\ue003"
HELD = re.compile("[\ue000\ue002](\\d+)[\ue001\ue003]")
NAME = r"[^\W\d][\w$]*(?:(?:\.|::|#)[^\W\d][\w$]*)*"
DASH = r"[\u2014\u2013]| --? "
SENTENCE_END = r";|(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!?](?=\s|$)"
# Only a word that stands alone: `/not-found` and `--no-cache` deny nothing.
NEGATION = (
    r"(?<![\w/=-])(?:not|never|no|nor|neither|none|nothing|without|cannot|rather than|instead of|other than)"
    r"(?![\w/-]|\.\w)|n['\u2019]t\b"
)

_MAX_LENGTH = 4000
UNREAD = f"all after its first {_MAX_LENGTH} characters"
_ASIDE = re.compile(
    CODE_SPAN.pattern
    + r"""|(?<!\w)(?:"([^"]{1,300})"|\u201c([^\u201d]{1,300})\u201d|['\u2018]([^'\u2019]{1,300})['\u2019])(?!\w)"""
)
_EMPHASIS = re.compile(r"(?<![\w/*])(\*{1,2}|__)(?=\S)([^*]{1,200}?)\1(?![\w/*.]\w)")
_DATA_FILE = re.compile(r".*\.(?:json|jsonl|ya?ml|toml|md|txt|csv|ini|cfg|env|lock|log|html|xml|sql|sh|com|org|io)")


class Prose:
    """`text` has a placeholder that matches `CODE` or `QUOTE` for each part that was set aside."""

    def __init__(self, text: str) -> None:
        self._held: list[str] = []
        self.is_cut = len(text) > _MAX_LENGTH
        if self.is_cut:
            # Whole statements only: half of one could say the opposite.
            text = text[: max(text.rfind("; ", 0, _MAX_LENGTH), text.rfind(". ", 0, _MAX_LENGTH), 0)]
        text = re.sub(r"[\s\ue000-\ue003]+", " ", text)
        self.text = _EMPHASIS.sub(r"\2", _ASIDE.sub(self._set_aside, text))

    def _set_aside(self, match: re.Match[str]) -> str:
        self._held.append(match[2].strip() if match[2] else match[3] or match[4] or match[5])
        number = len(self._held) - 1
        return f"\ue000{number}\ue001" if match[2] else f"\ue002{number}\ue003"

    def restore(self, text: str) -> str:
        """A part of `text` with what was set aside put back, without backticks or quotes."""
        return HELD.sub(lambda held: self._held[int(held[1])], text)

    def as_written(self, text: str) -> str:
        """A part of `text` with its backticks and quotations put back, for a message."""
        marked = re.sub(CODE, r"`\g<0>`", re.sub(QUOTE, r"'\g<0>'", text))
        return " ".join(self.restore(marked).split()).strip(" ,;:.")


def symbol_in(code: str) -> str | None:
    """The name that a piece of code is or calls, with dots for `::` and `#`. None for anything else."""
    match = re.fullmatch(rf"(?:new |await |[@&*])?({NAME})(?:!?\(.*\)|<.*>)?", code)
    if match is None or _DATA_FILE.fullmatch(match[1]):
        return None
    return re.sub(r"::|#", ".", match[1])


def is_dotted(word: str) -> bool:
    """Whether a word of plain prose is a qualified name, and not "e.g" or "Node.js"."""
    return bool(re.search(r"\w\w(?:\.|::)\w|\w(?:\.|::)\w\w", word)) and not re.fullmatch(r"[A-Z][a-z]+\.js", word)
