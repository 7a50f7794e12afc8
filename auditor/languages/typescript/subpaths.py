"""Node's algorithm for the `exports` and `imports` of a package.json."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from auditor.languages.typescript.manifests import Json

_ALWAYS = frozenset({"node", "node-addons", "import", "require", "module-sync", "default"})


def split_package(specifier: str) -> tuple[str, str]:
    """The package's name, and the subpath as `exports` spells it."""
    names = specifier.split("/")
    count = 2 if specifier.startswith("@") else 1
    return "/".join(names[:count]), "/".join([".", *names[count:]])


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


def targets(entry: object, conditions: Collection[str] = ()) -> list[str]:
    """Every path that an entry gives. Those under Node's conditions or the given ones come first.

    So does a `source`, which nobody need set, since it names what the others are built from.
    """

    def is_unset(condition: str) -> bool:
        return condition not in _ALWAYS and condition not in conditions and not condition.endswith("source")

    if isinstance(entry, dict):
        reachable = list(entry)[: list(entry).index("default") + 1] if "default" in entry else entry
        entry = [entry[condition] for condition in sorted(reachable, key=is_unset)]
    if isinstance(entry, list):
        return [target for choice in entry for target in targets(choice, conditions)]
    return [entry] if isinstance(entry, str) else []


def look_up(entries: Json, request: str, conditions: Collection[str] = ()) -> list[str]:
    """Where a subpath leads; nowhere if it is not published."""
    match = best_match(entries, request)
    if match is None or {".", "..", "node_modules"} & set(match[1].split("/")):
        return []
    return [target.replace("*", match[1]) for target in targets(entries[match[0]], conditions)]
