"""HTTP statuses by their names."""

from __future__ import annotations

import re
from functools import cache
from http import HTTPStatus

_NUMBERED = re.compile(r"HTTP_(\d{3})(?:_\w+)?", re.IGNORECASE)


@cache
def _by_name() -> dict[str, int]:
    renamed = {"PAYLOADTOOLARGE": 413, "CONTENTTOOLARGE": 413, "UNPROCESSABLECONTENT": 422, "TEAPOT": 418}
    return {name.replace("_", ""): int(code) for name, code in HTTPStatus.__members__.items()} | renamed


def status_named(name: str) -> int | None:
    """404 for `NOT_FOUND`, `StatusNotFound` or `HTTP_404_NOT_FOUND`."""
    if spelt := _NUMBERED.fullmatch(name):
        return int(spelt[1])
    return _by_name().get(name.upper().replace("_", "").removeprefix("STATUS"))
