"""What a commit's message and the log of test edits declare."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from auditor.model.config import Config
from auditor.model.findings import Place

Phase = Literal["RED", "GREEN", ""]

MESSAGE = "COMMIT_MSG"
"""The path of a finding that stands on the commit's message."""

EDIT_LOG = ".correctless/artifacts/tdd-test-edits.log"

_TRAILER = re.compile(r"([A-Za-z][\w-]*)[ \t]*:[ \t]*(.*)")
_PHASE = re.compile(r"(RED|GREEN)\b", re.IGNORECASE)
_IMPLEMENTS = re.compile(r"(?:feat|fix)\([^()]+\)!?:")
# The workflow's own hook logs every edit with these words, which explain nothing.
_NO_REASON = re.compile(r"edited during (?:the )?GREEN(?: phase)?|\breason\b[ \t]*[:=]", re.IGNORECASE)
_TIME = re.compile(r"\[?\d{4}-\d\d-\d\d(?:[T ][\d:.]+(?:Z|[+-][\d:]+)?)?\]?")
_PUNCTUATION = " \t\r:|,;-\u2013\u2014\"'`"


class Trailer(NamedTuple):
    key: str
    value: str
    place: Place


class Message:
    def __init__(self, text: str) -> None:
        self.text = text.replace("\r\n", "\n")
        self.subject = self.text.lstrip().partition("\n")[0]
        self._trailers = sorted(_trailers(self.text.split("\n")), key=lambda trailer: trailer.place)

    def trailers(self, key: str) -> list[Trailer]:
        return [trailer for trailer in self._trailers if trailer.key == key]

    def phase(self, configs: Iterable[Config]) -> Phase:
        """A trailer wins over the subject and the patterns."""
        for trailer in reversed(self.trailers("phase")):
            if named := _PHASE.match(trailer.value):
                return "RED" if named[1].upper() == "RED" else "GREEN"
        if self.subject.lower().startswith("tcr:"):
            return "GREEN"
        for config in configs:
            if self._matches(config.green_patterns):
                return "GREEN"
            if self._matches(config.red_patterns):
                return "RED"
        # Correctless marks only its RED commits.
        is_implementation = _IMPLEMENTS.match(self.subject) and self.trailers("spec") and not self.trailers("phase")
        return "GREEN" if is_implementation else ""

    def _matches(self, patterns: Iterable[str]) -> bool:
        return any(re.search(pattern, self.text, re.MULTILINE) for pattern in patterns)

    @property
    def edit_reason(self) -> str:
        return "; ".join(each.value for each in self.trailers("test-edit") if any(map(str.isalnum, each.value)))


def _trailers(lines: list[str]) -> Iterator[Trailer]:
    """Those of the closing paragraphs. Git reads only the last, but each `-m` starts a paragraph of its own."""
    paragraphs: list[list[tuple[int, str]]] = [[]]
    for number, line in enumerate(lines, 1):
        if not line.strip():
            paragraphs.append([])
        elif line[0] in " \t" and paragraphs[-1]:
            first, text = paragraphs[-1].pop()
            paragraphs[-1].append((first, f"{text} {line.strip()}"))
        elif not line.startswith("(cherry picked from"):
            paragraphs[-1].append((number, line.rstrip()))
    for paragraph in reversed([each for each in paragraphs if each][1:]):
        found = [(number, match) for number, line in paragraph if (match := _TRAILER.fullmatch(line))]
        if len(found) * 4 < len(paragraph):
            return
        for number, match in found:
            yield Trailer(match[1].lower(), match[2], Place.on_line(MESSAGE, number, match.start(2) + 1, len(match[2])))


def logged_reason(log: str, path: str) -> str:
    """The reason in the latest line of the log that names the file and gives one."""
    named = re.compile(rf"(?<![\w./-])(?:\./)?{re.escape(path)}(?::\d+|::\S+)?(?![\w/]|[.-]\w)")
    for line in reversed(log.split("\n")):
        if path in line and (match := named.search(line)) and not line.startswith("#"):
            reason = _NO_REASON.sub("", _TIME.sub("", line[match.end() :])).strip(_PUNCTUATION)
            if any(map(str.isalpha, reason)):
                return reason
    return ""
