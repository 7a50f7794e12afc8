"""The project's reference documentation, which can make a name public. Notes on changes and for developers cannot."""

from __future__ import annotations

import re
from collections.abc import Iterator

from auditor.adoption import knowledge
from auditor.project.files import Project

_PAGE = re.compile(r"(?:(?:.*/)?docs?/.*|README)\.(?:md|mdx|rst|txt)", re.IGNORECASE)
_DATED = re.compile(r"\d{4}-\d\d|(?:^|/)\[?v?\d+\.\d+(?:\.\d|\.\w+$|$)|(?i:what.?s.new)")
_HEADING = re.compile(r"^(#+) +(.*)$|^(\w.*)\n([=~^-])\4\4+ *$", re.MULTILINE)
_FENCE = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)


def _is_inward(name: str) -> bool:
    return knowledge.suggests("inward", name) or _DATED.search(name) is not None


def sections(project: Project) -> Iterator[tuple[str, str]]:
    """The text under each heading, with its page."""
    for path in sorted(filter(_PAGE.fullmatch, project.tree.paths)):
        if _is_inward(path):
            continue
        text = re.sub(r"\r\n?", "\n", project.source(path).data.decode())
        prose = _FENCE.sub(lambda code: " " * len(code[0]), text)
        start, inward_depth = 0, 0
        for heading in _HEADING.finditer(prose):
            if not inward_depth:
                yield path, text[start : heading.start()]
            depth = len(heading[1]) if heading[1] else "=-~^".index(heading[4]) + 1
            if not inward_depth or depth <= inward_depth:
                inward_depth = depth if _is_inward(heading[2] or heading[3] or "") else 0
            start = heading.start()
        if not inward_depth:
            yield path, text[start:]
