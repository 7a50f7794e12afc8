"""The tests that `--deselect`, `-k` and `-m` in pytest's `addopts` leave out."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Sequence

from auditor.languages.python.collection import Config

_FLAGS = ("--deselect", "-k", "-m")
_TERM = re.compile(r"[^\s()]+")


def filters(config: Config) -> tuple[str, ...]:
    return tuple(f"{flag} {value}" for flag in _FLAGS for value in config.given(flag))


def deselects(config: Config, test_id: str, marks: Sequence[str]) -> bool:
    node = test_id.removeprefix(f"{config.folder}/")
    if any(prefix and node.startswith(prefix) for prefix in config.given("--deselect")):
        return True
    words = [word.lower() for word in (*re.split("/|::", node), *marks)]
    by_name = (
        _holds(each, lambda term: any(term.lower() in word for word in words)) for each in config.given("-k")[-1:]
    )
    by_mark = (_holds(each, marks.__contains__) for each in config.given("-m")[-1:])
    return not all((*by_name, *by_mark))


def _holds(expression: str, matches: Callable[[str], bool]) -> bool:
    """An expression that is empty, or that is not understood, selects all."""
    plain = _TERM.sub(lambda term: term[0] if term[0] in ("and", "or", "not") else str(matches(term[0])), expression)
    try:
        return _value(ast.parse(plain.strip(), mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return True


def _value(node: ast.expr) -> bool:
    if isinstance(node, ast.BoolOp):
        return (all if isinstance(node.op, ast.And) else any)(map(_value, node.values))
    return not _value(node.operand) if isinstance(node, ast.UnaryOp) else bool(ast.literal_eval(node))
