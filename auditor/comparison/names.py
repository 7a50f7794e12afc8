"""The library and tool names of rules/idioms/history.toml."""

import re
import tomllib
from functools import cache

from auditor.resources import data_folder


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    table = tomllib.loads((data_folder("rules") / "idioms" / "history.toml").read_text(encoding="utf-8"))
    return {kind: re.compile("|".join(names), re.IGNORECASE) for kind, names in table.items()}


def is_named(kind: str, name: str) -> bool:
    return _patterns()[kind].fullmatch(name) is not None
