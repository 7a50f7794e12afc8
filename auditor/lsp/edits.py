"""Making insertions, and seeing what they lead to before they are offered."""

import re

from auditor.adoption.fixes import Edit
from auditor.model.findings import Place

LINE_END = re.compile(r"\r\n?|\n")


def insertion(path: str, line: int, column: int, text: str) -> Edit:
    return Edit(Place.on_line(path, line, column), text)


def line_ending(text: str) -> str:
    first = LINE_END.search(text)
    return first[0] if first else "\n"


def applied(text: str, *insertions: Edit) -> str:
    starts = [0, *(end.end() for end in LINE_END.finditer(text))]
    for place, inserted in sorted(insertions, reverse=True):
        offset = starts[place.line - 1] + place.column - 1
        text = text[:offset] + inserted + text[offset:]
    return text
