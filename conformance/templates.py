"""Text with slots. `<<name>>` is a slot's text, and `<<name word>>` is that text with `word` for each `<<it>>`."""

import re
from collections.abc import Mapping

_SLOT = re.compile(r"<<(?!imports>>)(\w+)(?: ([^<>]+))?>>")
_IMPORTS = "<<imports>>"


class MissingSlot(Exception):
    """A part asks for a slot that no other fills, as when a `with` block meets a double that is no context manager."""


def expand(text: str, slots: Mapping[str, str]) -> str:
    """A slot's later lines are indented like the line that it is on. A line of empty slots is dropped."""

    def fill(slot: re.Match[str]) -> str:
        name, word = slot.groups()
        if name not in slots:
            raise MissingSlot(name)
        return expand(slots[name].replace("<<it>>", word) if word else slots[name], slots)

    if "<<" not in text:
        return text
    lines = []
    for line in text.split("\n"):
        filled = _SLOT.sub(fill, line)
        if filled.strip() or not line.strip():
            indent = line[: len(line) - len(line.lstrip())]
            lines += [
                each.rstrip() if "\n" in filled else each for each in filled.replace("\n", f"\n{indent}").split("\n")
            ]
    return "\n".join(lines)


def with_imports(text: str, imports: Mapping[str, str], slots: Mapping[str, str]) -> str:
    """Add each import whose pattern the text uses, at `<<imports>>` or else on top. One may use an earlier one."""
    lines: list[str] = []
    for pattern, statement in reversed(list(imports.items())):
        # Not as a member, nor inside a path or a quoted name.
        if re.search(rf"""(?<![\w/"'-])(?<![\w*)]\.)(?:{pattern})""", "\n".join([text, *lines])):
            lines.insert(0, expand(statement, slots))
    block = "".join(f"{line}\n" for line in dict.fromkeys(lines) if line and line not in text)
    if _IMPORTS in text:
        return text.replace(_IMPORTS, block)
    return f"{block}\n{text}"
