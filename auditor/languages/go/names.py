"""What Go makes of a name or an import path by its spelling."""

from __future__ import annotations

import re
from functools import cache

_MAJOR_VERSION = re.compile(r"/v(?:[2-9]|[1-9][0-9]+)$")


@cache
def is_unexported(name: str) -> bool:
    return bool(name) and not name[0].isupper()


def has_prefix(name: str, prefix: str) -> bool:
    """As `go test` reads names: `Testing` is no test."""
    return name.startswith(prefix) and not name[len(prefix) : len(prefix) + 1].islower()


def without_version(path: str) -> str:
    """Drop a major version. `/v1` is never one, so there it is the package's name."""
    return _MAJOR_VERSION.sub("", path)


def last_element(path: str) -> str:
    return without_version(path).rpartition("/")[2]


def guess_package(path: str) -> str:
    """The name that the package at an import path most likely declares."""
    return last_element(path).removeprefix("go-").removeprefix("go.").partition(".")[0].partition("-")[0]
