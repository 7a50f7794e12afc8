"""The values of a config that is written as code, and what the functions that configs commonly call give."""

from __future__ import annotations

from dataclasses import dataclass
from posixpath import basename, dirname, normpath

from auditor.languages.base import ROOT
from auditor.languages.typescript.manifests import Json, table
from auditor.languages.typescript.patterns import Regex, absolute, placed


@dataclass(frozen=True)
class Unknown:
    """`name` is known for what a library or the platform provides, as in `path.join`."""

    name: str = ""


UNKNOWN = Unknown()
VITEST_INCLUDE = ["**/*.{test,spec}.?(c|m)[jt]s?(x)"]
_CONSTANTS: Json = {
    "configDefaults.include": VITEST_INCLUDE,
    "configDefaults.exclude": [],
    "defaultInclude": VITEST_INCLUDE,
    "defaultExclude": [],
}
_MAX_ITEMS = 2000


def provided(name: str) -> object:
    constant = _CONSTANTS.get(name.removeprefix("vitest/config.")) if name.startswith("vitest/config.") else None
    return Unknown(name) if constant is None else list(constant)


def entries(value: object) -> list[object]:
    """A list, or the one value that stands for it."""
    return value if isinstance(value, list) else [] if value is None else [value]


def bounded(value: str | list[object]) -> object:
    """A few lines that each double a value would fill any memory."""
    return value if len(value) <= _MAX_ITEMS else UNKNOWN


def merged(base: Json, own: Json, depth: int = 3) -> Json:
    """Vite's `mergeConfig`: lists add up, tables merge, and the later aliases come first."""
    found = dict(base)
    for key, value in own.items():
        before = found.get(key)
        if value is None:
            continue
        if key == "alias":
            value = bounded(aliases(value) + aliases(before))
        elif isinstance(before, list) or isinstance(value, list):
            value = bounded(entries(before) + entries(value))
        elif isinstance(before, dict) and isinstance(value, dict) and depth:
            value = merged(before, value, depth - 1)
        found[key] = value
    return found


def aliases(value: object) -> list[object]:
    """Vite's aliases in their long form."""
    if isinstance(value, dict):
        return [{"find": find, "replacement": replacement} for find, replacement in value.items()]
    return entries(value)


def called(name: str, args: list[object], folder: str) -> object:
    """What a library's function returns to a config in the folder. Any other that is given a table only wraps it."""
    function = name.rpartition(".")[2]
    first = args[0] if args else None
    if function in ("join", "resolve"):
        return _path(args, folder, is_absolute=function == "resolve")
    if function == "cwd":
        return absolute(folder)
    if function == "mergeConfig" or (function == "defineConfig" and len(args) == 2):
        return merged(table(first), table(args[-1] if len(args) < 3 else args[1]))
    if name == "Object.assign" and isinstance(first, dict):
        for other in args[1:]:
            first.update(table(other))
        return first
    if isinstance(first, str):
        return _from_text(function, first, args[1:], folder)
    if function.startswith("define") or name == "Object.freeze":
        return first
    return first if isinstance(first, dict) and function != "pathsToModuleNameMapper" else UNKNOWN


def _from_text(function: str, text: str, others: list[object], folder: str) -> object:
    if function == "URL":
        base = others[0] if others else ""
        start = placed("", dirname(base)) if isinstance(base, str) else folder
        return absolute(placed(start, text)) + ("/" if text.endswith("/") or text in (".", "..") else "")
    if function == "RegExp":
        return Regex(text, others[:1] == ["i"])
    results = {"dirname": dirname(text), "basename": basename(text), "fileURLToPath": text, "normalizePath": text}
    return results.get(function, UNKNOWN)


def _path(parts: list[object], folder: str, is_absolute: bool) -> object:
    """A start that is not known is taken for the config's folder, which it nearly always is."""
    if len(parts) > 1 and isinstance(parts[0], Unknown):
        parts = [absolute(folder), *parts[1:]]
    texts = [part for part in parts if isinstance(part, str)]
    if len(texts) < len(parts):
        return UNKNOWN
    whole = "/".join(texts)
    whole = whole[max(whole.rfind(ROOT), 0) :]
    return bounded(absolute(placed(folder, whole)) if is_absolute else normpath(whole))
