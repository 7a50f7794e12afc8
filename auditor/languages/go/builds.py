"""The names that a repository's build files and instructions give to its programs with `go build -o`."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from auditor.languages.base import Files, Resolver

_BUILD_FILE = re.compile(
    r"(?i)(?:^|/)(?:(?:gnu)?makefile|\.?justfile|taskfile\.ya?ml|dockerfile|[^/]+\.(?:mk|sh))$"
    r"|^\.github/workflows/[^/]+\.ya?ml$|^[^/]+\.md$"
)
_BUILD = re.compile(r"(?:\bgo|\$[({]GO[)}])[ \t]+build[ \t]+([^\n;&|#`]*)")
_SETTING = re.compile(r"""(?m)^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*(?:[:?]?=|:)[ \t]*["']?([\w./-]+)["']?[ \t\r]*$""")
_VARIABLE = re.compile(r"\$[({](\w+)[)}]|\$(\w+)|\{\{\s*\.?(\w+)\s*\}\}")
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s"'])+""")
_PLAIN_NAME = re.compile(r"\w[\w.-]*")


def built_names(resolver: Resolver) -> dict[str, set[str]]:
    """For each `main` file, the names of the binaries that are built from it."""
    found: dict[str, set[str]] = {}
    for path, words in _builds(resolver.files):
        name = posixpath.basename(_output(words)).removesuffix(".exe")
        if _PLAIN_NAME.fullmatch(name):
            for launch in resolver.launches(["go", "build", *words], path):
                found.setdefault(launch.path, set()).add(name)
    return found


def _builds(files: Files) -> Iterator[tuple[str, list[str]]]:
    """Each `go build` with its file, and the words after it. Variables that the file sets plainly are filled in."""
    for path in filter(_BUILD_FILE.search, files.paths):
        text = re.sub(r"\\\r?\n", " ", files.text(path))
        for line in _BUILD.findall(text):
            words = _WORD.findall(_filled_in(line, dict(_SETTING.findall(text))))
            # A variable that stays unknown most often holds flags, and in no case a package that could be found.
            kept = [word for before, word in zip(["", *words], words, strict=False) if _is_telling(word, before)]
            yield path, [re.sub("[\"']", "", word) for word in kept]


def _filled_in(line: str, settings: dict[str, str]) -> str:
    return _VARIABLE.sub(lambda use: settings.get(use[1] or use[2] or use[3], "$"), line)


def _is_telling(word: str, before: str) -> bool:
    return word != "$" or before in ("-o", "-ldflags", "-gcflags", "-tags")


def _output(words: list[str]) -> str:
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word == "-o" or word.startswith("-o="):
            return word[3:] or following
    return ""
