"""Reads `go.mod` and `go.work`, which share one syntax."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_TOKEN = re.compile(r'//.*|"[^"]*"|`[^`]*`|=>|[()]|(?:(?!//|=>)[^\s()])+')


@dataclass(slots=True)
class Manifest:
    """Folders are relative to the root. A replacement is None where it is no folder of the project."""

    module: str = ""
    requires: list[str] = field(default_factory=list)
    replaces: dict[str, str | None] = field(default_factory=dict)
    uses: list[str] = field(default_factory=list)


def inside(folder: str, relative: str) -> str | None:
    """The path from the root, which is itself empty; None if it leads out of the project."""
    path = posixpath.normpath(posixpath.join(folder, relative.replace("\\", "/")))
    if path == ".." or path.startswith(("../", "/")):
        return None
    return "" if path == "." else path


def is_relative(path: str) -> bool:
    return path in (".", "..") or path.startswith(("./", "../", ".\\", "..\\"))


def parse_manifest(path: str, text: str) -> Manifest:
    """Raises `ValueError`, with a lowercase clause, for text that Go would reject."""
    folder, name = posixpath.split(path)
    manifest = Manifest()
    for verb, *words in _directives(text):
        if verb in ("module", "require", "use") and not words:
            raise ValueError(f"a `{verb}` line names nothing")
        if verb == "module":
            manifest.module = words[0]
        elif verb == "require":
            manifest.requires.append(words[0])
        elif verb == "use" and (used := inside(folder, words[0])) is not None:
            manifest.uses.append(used)
        elif verb == "replace":
            if "=>" not in words[1:-1]:
                raise ValueError("a `replace` line is not of the form `old => new`")
            target = words[words.index("=>") + 1]
            manifest.replaces[words[0]] = inside(folder, target) if is_relative(target) else None
    if name == "go.mod" and not manifest.module:
        raise ValueError("it has no `module` line")
    return manifest


def _directives(text: str) -> Iterator[list[str]]:
    """The words of each line. A line in a block gets the block's verb in front."""
    block: list[str] = []
    for line in text.removeprefix("\ufeff").splitlines():
        words = [word.strip('"`') for word in _TOKEN.findall(line) if not word.startswith("//")]
        if words == [")"]:
            block = []
        elif words[1:] == ["("]:
            block = words[:1]
        elif words and words[1:] != ["(", ")"]:
            yield block + words
    if block:
        raise ValueError(f"a `{block[0]}` block is never closed")
