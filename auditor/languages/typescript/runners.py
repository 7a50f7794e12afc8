"""What the configs of Jest, Vitest and Mocha say literally. Those written as code are read, never run."""

from __future__ import annotations

import re
from functools import cached_property
from posixpath import split

from auditor.languages.typescript.manifests import Json, Manifests, join, strings, table
from auditor.model.facts import Call, Const, Items, Node, Record, walk

_CONFIG = re.compile(r"(?:jest[\w.-]*|vite(?:st)?[\w.-]*\.config|\.mocharc)\.(?:jsonc?|ya?ml|[cm]?[jt]s)")
_SETUP_KEYS = ("setupFiles", "setupFilesAfterEnv", "require", "file")
_KEYS = frozenset({*_SETUP_KEYS, "rootDir", "moduleNameMapper", "modulePaths", "alias"})


def _literal(node: Node) -> object:
    """A call such as `path.resolve(__dirname, "src")` stands for the path that its strings spell."""
    if isinstance(node, Items):
        return [_literal(item) for item in node.items]
    if isinstance(node, Record):
        return {str(key.value): _literal(value) for key, value in node.fields if isinstance(key, Const)}
    if isinstance(node, Call):
        return "/".join(str(part.value) for part in walk(node) if isinstance(part, Const)) or None
    return node.value if isinstance(node, Const) else None


class Runners:
    def __init__(self, manifests: Manifests) -> None:
        self._manifests = manifests
        self._settings: dict[str, list[tuple[str, Json]]] = {}

    @cached_property
    def _configs(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._manifests.files.paths:
            folder, name = split(path)
            if _CONFIG.fullmatch(name) and (name.endswith("json") or "config" in name or name[0] == "."):
                found.setdefault(folder, []).append(path)
        return found

    def at(self, folder: str) -> list[tuple[str, Json]]:
        """The settings of each config in the folder, with the folder that their paths start from."""
        if folder not in self._settings:
            manifest = self._manifests.read(join(folder, "package.json"))
            found = [self._read(path) for path in sorted(self._configs.get(folder, ()))]
            found += [table(manifest.get("jest")), table(manifest.get("mocha"))]
            self._settings[folder] = [(join(folder, *strings(one.get("rootDir"))), one) for one in found if one]
        return self._settings[folder]

    def _read(self, path: str) -> Json:
        if not path.endswith(("js", "ts")):
            return self._manifests.read(path)
        records = (node for node in walk(*self._manifests.files.facts(path).body) if isinstance(node, Record))
        return {key: value for record in records for key, value in table(_literal(record)).items() if key in _KEYS}

    def setup_paths(self, folder: str) -> list[str]:
        return [
            join(root, path.replace("<rootDir>", "."))
            for root, settings in self.at(folder)
            for key in _SETUP_KEYS
            for path in strings(settings.get(key))
        ]
