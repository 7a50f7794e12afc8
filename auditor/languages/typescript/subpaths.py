"""Node's algorithm for the `exports` and `imports` of a package.json."""

from __future__ import annotations

from collections.abc import Iterable

from auditor.languages.typescript.manifests import Json

# Conditions that a test runner is least likely to set. Their targets come last.
_UNLIKELY = frozenset(
    {"types", "browser", "react-native", "worker", "workerd", "edge-light", "electron", "deno", "bun"}
)


def export_map(exports: object) -> Json:
    """Spell out the short forms, which only describe `.`."""
    return exports if isinstance(exports, dict) and any(key[:1] == "." for key in exports) else {".": exports}


def best_match(keys: Iterable[str], request: str) -> tuple[str, str] | None:
    """The exact key, else the pattern with the longest prefix, and what its `*` stands for."""
    found = []
    for key in keys:
        prefix, star, suffix = key.partition("*")
        if not star and key == request:
            return key, ""
        if star and len(request) >= len(key) and request.startswith(prefix) and request.endswith(suffix):
            found.append((len(prefix), len(key), key, request[len(prefix) : len(request) - len(suffix)]))
    return max(found)[2:] if found else None


def targets(entry: object) -> list[str]:
    """Every path that an entry gives under some conditions. Which hold depends on the runner, so none is ruled out."""
    if isinstance(entry, dict):
        reachable = list(entry)[: list(entry).index("default") + 1] if "default" in entry else entry
        entry = [entry[condition] for condition in sorted(reachable, key=_UNLIKELY.__contains__)]
    if isinstance(entry, list):
        return [target for choice in entry for target in targets(choice)]
    return [entry] if isinstance(entry, str) else []


def look_up(entries: Json, request: str) -> list[str]:
    """Where a subpath leads; nowhere if it is not published."""
    match = best_match(entries, request)
    if match is None or {".", "..", "node_modules"} & set(match[1].split("/")):
        return []
    return [target.replace("*", match[1]) for target in targets(entries[match[0]])]
