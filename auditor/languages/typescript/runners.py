"""What the configs of Jest, Vitest, Mocha and Cypress say literally. Those written as code are read, never run."""

from __future__ import annotations

import re
from functools import cached_property
from posixpath import split

from auditor.languages.typescript.manifests import Json, Manifests, join, strings, table
from auditor.model.facts import Assign, Call, Const, Items, Name, Node, Record, Text, walk
from auditor.model.globs import Globs

_CONFIG = re.compile(
    r"(?:jest[\w.-]*|(?:vite(?:st)?|cypress)[\w.-]*\.config[\w.-]*|vitest\.workspace|\.mocharc)\.(?:jsonc?|ya?ml|[cm]?[jt]s)"
)
_SETUP_KEYS = ("setupFiles", "setupFilesAfterEnv", "require", "file", "supportFile")
_CHOICE_KEYS = ("testMatch", "include", "roots", "spec", "specPattern")
_EXCLUSION_KEYS = ("exclude", "ignore", "testPathIgnorePatterns", "modulePathIgnorePatterns")
_KEYS = frozenset({*_SETUP_KEYS, "rootDir", "moduleNameMapper", "modulePaths", "alias"})
_EXTENDED_GLOB = re.compile(r"[?*+@!]\([^()]*\)")
_PLAIN_PIECE = re.compile(r"(?:[\w/-]|\\\.)+")
_UNREAD_PIECE = re.compile(r"<rootDir>|\([^()]*\)|\[[^\]]*\]|\\\w|.[?*]")


def _literal(node: Node) -> object:
    """A call such as `path.resolve(__dirname, "src")` stands for the path that its strings spell."""
    if isinstance(node, Items):
        return [_literal(item) for item in node.items]
    if isinstance(node, Record):
        return {str(key.value): _literal(value) for key, value in node.fields if isinstance(key, Const)}
    if isinstance(node, Call | Text):
        return "/".join(str(part.value) for part in walk(node) if isinstance(part, Const)) or None
    return node.value if isinstance(node, Const) else None


def _resembles(expression: str, path: str) -> bool:
    """Whether a path holds the plain text of a regular expression. Running a project's own could take any time."""
    plain = expression
    while (shorter := _UNREAD_PIECE.sub(" ", plain)) != plain:
        plain = shorter
    return any(
        all(piece.replace("\\", "") in f"/{path}" for piece in _PLAIN_PIECE.findall(choice))
        for choice in plain.split("|")
    )


def _runs(root: str, settings: Json, path: str) -> bool:
    """Whether a config's own choice of tests may include a file."""

    def matches(*keys: str) -> bool:
        written = (_EXTENDED_GLOB.sub("*", glob) for key in keys for glob in strings(settings.get(key)))
        return Globs(join(root, glob.replace("<rootDir>", ".")) for glob in written if glob[:1] != "!").match(path)

    for key in _CHOICE_KEYS:
        if strings(settings.get(key)) and not matches(key):
            return False
    wanted = strings(settings.get("testRegex"))
    ignored = [*strings(settings.get("testPathIgnorePatterns")), *strings(settings.get("modulePathIgnorePatterns"))]
    if wanted and not any(_resembles(expression, path) for expression in wanted):
        return False
    return not matches("exclude", "ignore") and not any(_resembles(expression, path) for expression in ignored)


class Runners:
    def __init__(self, manifests: Manifests) -> None:
        self._manifests = manifests
        self._settings: dict[str, list[tuple[str, Json]]] = {}

    @cached_property
    def _configs(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._manifests.files.paths:
            folder, name = split(path)
            if _CONFIG.fullmatch(name) and (name.endswith("json") or re.search(r"config|workspace|^\.", name)):
                found.setdefault(folder, []).append(path)
        return found

    def at(self, folder: str) -> list[tuple[str, Json]]:
        """The settings of each config in the folder and of its projects, each with the folder where its paths start."""
        if folder not in self._settings:
            manifest = self._manifests.read(join(folder, "package.json"))
            found = [one for path in sorted(self._configs.get(folder, ())) for one in self._read(path)]
            found += [table(manifest.get("jest")), table(manifest.get("mocha"))]
            self._settings[folder] = [
                (join(folder, *strings(one.get("rootDir", one.get("root")))), one) for one in found if one
            ]
        return self._settings[folder]

    def _read(self, path: str) -> list[Json]:
        if not path.endswith(("js", "ts")):
            return [self._manifests.read(path)]
        facts = self._manifests.files.facts(path)
        # `module.exports = {…}` has been taken apart into one export a key.
        exported = {local: name for name, local in facts.exports.items()}
        found: list[Json] = [
            {
                exported[node.target.id]: _literal(node.value)
                for node in facts.body
                if isinstance(node, Assign) and node.value and isinstance(node.target, Name)
                if node.target.id in exported
            }
        ]
        found += [table(_literal(node)) for node in walk(*facts.body) if isinstance(node, Record)]
        if split(path)[1].startswith("cypress"):
            found.append({"specPattern": "cypress", "supportFile": "cypress/support/e2e"})
        return [settings for settings in found if settings.keys() & {*_KEYS, *_CHOICE_KEYS, *_EXCLUSION_KEYS}]

    def passes_over(self, folder: str, path: str) -> bool:
        """Whether the folder has configs, and none of them runs the file."""
        configs = self.at(folder)
        return bool(configs) and not any(_runs(root, settings, path) for root, settings in configs)

    def setup_paths(self, folder: str, test: str) -> list[str]:
        """The setup files that the folder's configs name for a test file."""
        return [
            join(root, path.replace("<rootDir>", "."))
            for root, settings in self.at(folder)
            for key in _SETUP_KEYS
            for path in strings(settings.get(key))
            if _runs(root, settings, test)
        ]
