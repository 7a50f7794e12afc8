"""Short lists of globs that match some files and miss others."""

from __future__ import annotations

import re
from collections.abc import Iterable
from posixpath import basename, commonpath, dirname, join, splitext

from auditor.project.layout import folders_of

_FEWEST_FOR_A_WILDCARD = 3


def literal(path: str) -> str:
    """A glob for one path. Globs have no escapes, so an awkward character becomes a wildcard."""
    return re.sub(r"[*{}:#\\`]|^!", "?", path)


def cover(wanted: Iterable[str], avoided: Iterable[str], by_ending: bool = False) -> list[str]:
    """Other files may be matched or not. With `by_ending`, a folder's glob names the files' ending too."""
    kept = set(wanted)
    others: dict[str, list[str]] = {}
    mixed: set[str] = set()
    for path in set(avoided) - kept:
        others.setdefault(dirname(path), []).append(basename(path))
        mixed.update(folders_of(path))
    whole: dict[str, list[str]] = {}
    loose: dict[str, list[str]] = {}
    for path in sorted(kept):
        top = next((folder for folder in folders_of(path) if folder not in mixed), None)
        if top is None:
            loose.setdefault(dirname(path), []).append(basename(path))
        else:
            whole.setdefault(top, []).append(path)
    globs = [glob for folder, names in loose.items() for glob in _in_folder(folder, names, others.get(folder, []))]
    for paths in whole.values():
        folder = literal(commonpath(list(map(dirname, paths))))
        if not by_ending:
            globs.append(f"{folder}/**")
        elif len(paths) == 1:
            globs.append(literal(paths[0]))
        else:
            globs += {f"{folder}/**/*{splitext(path)[1]}" for path in paths}
    return sorted(globs)


def _in_folder(folder: str, names: list[str], others: list[str]) -> list[str]:
    prefix = literal(folder) or "/"
    globs = []
    for ending in sorted({splitext(name)[1] for name in names}):
        for start, left_out in (("*", ()), ("[!_]*", ("_",))):
            matched = [name for name in names if name.endswith(ending) and not name.startswith(left_out)]
            clashes = any(name.endswith(ending) and not name.startswith(left_out) for name in others)
            if len(matched) >= _FEWEST_FOR_A_WILDCARD and not clashes:
                globs.append(join(prefix, start + ending))
                names = [name for name in names if name not in matched]
    return [*globs, *(literal(join(folder, name)) for name in names)]
