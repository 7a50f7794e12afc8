"""Block scopes. Facts have none, so a variable that hides another for only part of a function is renamed."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from auditor.model.facts import DISCARD, Name

# Idioms know `err` by its name, and it is always read straight after it is set.
_KEPT = frozenset({DISCARD, "err"})
_BODY = 1


class Scopes:
    """It sees the names that the file has declared so far, and none from the package's other files."""

    def __init__(self) -> None:
        self._names: list[dict[str, str]] = [{}]
        self._depth = 0

    @contextmanager
    def inner(self, is_function: bool) -> Iterator[None]:
        outer = self._depth
        self._depth = 0 if is_function else outer + 1
        self._names.append({})
        yield
        self._names.pop()
        self._depth = outer

    def declare(self, name: Name, written: str) -> None:
        own = self._names[-1]
        if written not in own:
            hides = self._depth > _BODY and written not in _KEPT and any(written in names for names in self._names)
            own[written] = f"{written}'{name.start}" if hides else written
        name.id = own[written]

    def resolve(self, written: str) -> str:
        return next((names[written] for names in reversed(self._names) if written in names), written)
