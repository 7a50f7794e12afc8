"""Paths as frameworks write them, turned into fixed texts and parameters."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from auditor.languages.base import HOLE
from auditor.model.surface import Parameter, Shape

UNREAD = Parameter("…", spans=True)
"""A part of a path that the product computes."""

REST = Parameter("rest", spans=True)
_MOST_SHAPES = 16
_PLAIN = re.compile(r"[-\w./]*")
_UUID = r"[0-9a-fA-F-]{32,36}"
_CONVERTERS = {"int": r"\d+", "float": r"[\d.]+", "uuid": _UUID, "slug": r"[-\w]+", "str": "", "string": ""}
_NESTED = r"(?:[^{}]|\{[^{}]*\})*"
_GROUP = r"(?:[^()\\]|\\.|\((?:[^()\\]|\\.)*\))*"

Choices = list[Shape]
"""What one token may stand for. An optional one has the empty shape among them."""


def _parameter(name: str, constraint: str | None = None) -> Parameter:
    """`constraint` is the name of a converter or a regular expression."""
    if constraint in ("path", ".*", ".+", ".*?", ".+?"):
        return Parameter(name, spans=True)
    if not constraint or constraint.isidentifier():
        return Parameter(name, _CONVERTERS.get(constraint or "", ""))
    return Parameter(name, constraint.strip("^$"))


def _braces(token: re.Match[str]) -> Choices:
    name, _, constraint = token[0][1:-1].partition(":")
    if name == "$":
        return [()]
    return [(_parameter(name.strip("*."), "path" if name.strip("*.") != name else constraint),)]


def _angles(token: re.Match[str]) -> Choices:
    converter, _, name = token[0][1:-1].rpartition(":")
    return [(_parameter(name, converter.partition("(")[0]),)]


def _colon(token: re.Match[str]) -> Choices:
    constraint = (token["limit"] or "")[1:-1]
    parameter = _parameter(token["name"], "path" if token["count"] in ("*", "+") else constraint)
    shape: Shape = (token["slash"], parameter)
    return [shape, ()] if token["count"] in ("?", "*") else [shape]


def _star(token: re.Match[str]) -> Choices:
    return [(Parameter(token[0][1:] or REST.name, spans=True),)]


def _optional(token: re.Match[str]) -> Choices:
    return [*parse(token[0][1:-1], ("colon", "star")), ()]


def _brackets(token: re.Match[str]) -> Choices:
    shape: Shape = (token["slash"], Parameter(token[0].strip("/[.]"), spans="..." in token[0]))
    return [shape, ()] if "[[" in token[0] else [shape]


def _regex(token: re.Match[str]) -> Choices:
    written, optional = token["atom"], [()] if token["count"] in ("?", "*") else []
    if written in ("^", "$", r"\Z", r"\A"):
        return [()]
    if named := re.fullmatch(r"\(\?P?<(\w+)>(.*)\)", written):
        return [(_parameter(named[1], named[2] if not named[2].isidentifier() else f"(?:{named[2]})"),), *optional]
    if written.startswith("(?:") and "|" not in written:
        return [*parse(written[3:-1], ("regex",)), *optional]
    if written.startswith(("(?!", "(?=", "(?i)")):
        return [()]
    is_class = written[0] in "([" or (written[0] == "\\" and written[1].isalpha())
    if is_class or (written == "." and token["count"] in ("*", "+")):
        return [(_parameter("value", written[1:-1] if written[0] == "(" and written[1] != "?" else token[0]),)]
    return [(written[-1],), *optional]


_SYNTAXES: dict[str, tuple[str, Callable[[re.Match[str]], Choices]]] = {
    "braces": (rf"\{{{_NESTED}\}}", _braces),
    "tail": (r"\{\w+\}\*$", lambda token: [(Parameter(token[0][1:-2], spans=True),)]),
    "angles": (r"<[^<>]+>", _angles),
    "colon": (
        rf"(?P<slash>/?):(?P<name>[A-Za-z_]\w*)(?P<limit>\({_GROUP}\)|\{{(?![/.]){_NESTED}\}})?(?P<count>[?*+]?)",
        _colon,
    ),
    "star": (r"\*\w*", _star),
    "optional": (r"\{[^{}]*\}", _optional),
    "brackets": (r"(?P<slash>/?)\[+[^\]]*\]+", _brackets),
    "regex": (rf"(?P<atom>\({_GROUP}\)|\[[^\]]*\]|\\.|[^{HOLE}])(?P<count>[?*+]|\{{[\d,]+\}})?", _regex),
}


@lru_cache(maxsize=4096)
def parse(path: str, syntaxes: tuple[str, ...]) -> Sequence[Shape]:
    """The shapes of a path, the one with every optional part first."""
    if "regex" not in syntaxes and _PLAIN.fullmatch(path):
        return [joined((), (path,))]
    tokens = [(re.compile(_SYNTAXES[name][0]), _SYNTAXES[name][1]) for name in syntaxes if name in _SYNTAXES]
    shapes: list[Shape] = [()]
    position = 0
    while position < len(path):
        choices: Choices = [(UNREAD if path[position] == HOLE else path[position],)]
        end = position + 1
        for pattern, meaning in tokens:
            if token := pattern.match(path, position):
                choices, end = meaning(token), token.end()
                break
        shapes = [joined(shape, choice) for shape in shapes for choice in choices][:_MOST_SHAPES]
        position = end
    return shapes


def joined(left: Shape, right: Shape) -> Shape:
    """One shape after another, with neighbouring texts as one."""
    parts = list(left)
    for part in right:
        if isinstance(part, str) and parts and isinstance(parts[-1], str):
            parts[-1] += part
        elif part:
            parts.append(part)
    return tuple(parts)


def below(prefix: Shape, path: Shape, style: str) -> Shape:
    """A path below a prefix: as `text`, with one `slash` between, or so and with a lone slash left out (`bare`)."""
    if style == "text":
        return joined(prefix, path)
    if not path or (style == "bare" and path == ("/",)):
        return prefix
    has_slash = isinstance(path[0], str) and path[0].startswith("/")
    whole = joined(prefix, path if has_slash else ("/", *path))
    return tuple(re.sub("//+", "/", part) if isinstance(part, str) else part for part in whole)


def with_suffix(shape: Shape) -> Shape:
    last = shape[-1].removesuffix("/") if isinstance(shape[-1], str) else shape[-1]
    return joined(shape[:-1], (last, ".", Parameter("format", "[a-z0-9]+")))


def lowered(shape: Shape) -> Shape:
    return tuple(part.lower() if isinstance(part, str) else part for part in shape)


def spelt(shape: Shape) -> str:
    return "".join([part if isinstance(part, str) else "…" if part == UNREAD else f"{{{part.name}}}" for part in shape])
