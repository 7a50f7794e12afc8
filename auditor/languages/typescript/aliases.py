"""Compiler options, and the other names that tsconfig and Jest give to project files."""

from __future__ import annotations

import re
from posixpath import dirname
from typing import NamedTuple

from auditor.languages.typescript.manifests import Json, Manifests, folders_above, join, strings, table
from auditor.languages.typescript.runners import Runners
from auditor.languages.typescript.subpaths import best_match

_FOLDER_OPTIONS = ("baseUrl", "outDir", "rootDir")
_CONFIG_FOLDER = "${configDir}"
# Only mappings of this plain shape are followed: running a project's own expression could take any time.
_MAPPING = re.compile(r"\^?((?:[\w@~#/-]|\\[./$@-])+)(\(\.[*+]\)|\(\|/\.\*\))?\$?")


class Candidate(NamedTuple):
    """A place to look. `certain` says that the specifier can only mean project code."""

    path: str
    certain: bool = False


class Aliases:
    def __init__(self, manifests: Manifests, runners: Runners) -> None:
        self._manifests = manifests
        self._runners = runners
        self._options: dict[str, Json] = {}
        self._nearest: dict[str, list[Json]] = {}

    def options(self, config: str) -> Json:
        """Compiler options with `extends` applied and folders made relative to the root."""
        inherited, folder = self._inherited(config), dirname(config)
        folders = {key: _placed(inherited[key], "", folder) for key in _FOLDER_OPTIONS if key in inherited}
        return inherited | folders | {"folder": folder}

    def _inherited(self, config: str) -> Json:
        if config not in self._options:
            self._options[config] = {}  # Ends a cycle of `extends`.
            document, folder = self._manifests.read(config), dirname(config)
            merged: Json = {}
            for parent in strings(document.get("extends")):
                merged |= self._inherited(self._locate(config, parent))
            own = table(document.get("compilerOptions"))
            for key in _FOLDER_OPTIONS:
                for value in strings(own.get(key)):
                    merged[key] = value if value.startswith(_CONFIG_FOLDER) else join(folder, value)
            if "paths" in own:
                merged |= {"paths": table(own["paths"]), "pathsFolder": folder}
            self._options[config] = merged
        return self._options[config]

    def _locate(self, config: str, written: str) -> str:
        base = join(dirname(config), written)
        name, subpath = split_package(written)
        if not written.startswith(".") and (package := self._manifests.named(config, name)):
            base = join(package.folder, subpath)
        choices = (base, base + ".json", join(base, "tsconfig.json"))
        return next((choice for choice in choices if choice in self._manifests.files.paths), "")

    def projects(self, folder: str) -> list[Json]:
        """The options of the nearest config, of those it references, and of its variants for tests and builds."""
        if folder not in self._nearest:
            names = [f"tsconfig{kind}.json" for kind in ("", ".test", ".spec", ".e2e", ".build", ".lib", ".base")]
            configs = [join(folder, name) for name in (*names, "jsconfig.json")]
            configs = [config for config in configs if config in self._manifests.files.paths]
            for config in configs:
                references = self._manifests.read(config).get("references")
                for reference in references if isinstance(references, list) else ():
                    located = [self._locate(config, "./" + path) for path in strings(table(reference).get("path"))]
                    configs.extend(path for path in located if path and path not in configs)
            found = [self.options(config) for config in configs]
            self._nearest[folder] = found or (self.projects(dirname(folder)) if folder else [])
        return self._nearest[folder]

    def candidates(self, importer: str, specifier: str) -> list[Candidate]:
        found = []
        for options in self.projects(dirname(importer)):
            if match := best_match(options.get("paths", ()), specifier):
                base = options["baseUrl" if "baseUrl" in options else "pathsFolder"]
                for target in strings(options["paths"][match[0]]):
                    path = _placed(target.replace("*", match[1]), base, options["folder"])
                    found.append(Candidate(path, not match[0].startswith("*") and "node_modules" not in path))
            if "baseUrl" in options:
                found.append(Candidate(join(options["baseUrl"], specifier)))
        for folder in folders_above(importer):
            for root, settings in self._runners.at(folder):
                places = _mapped(settings, specifier)
                found += [Candidate(join(root, place.replace("<rootDir>", "."))) for place in places]
        return found


def _placed(path: str, base: str, config_folder: str) -> str:
    """`${configDir}` is the folder of the config in use, even where one that it extends wrote the path."""
    is_anchored = path.startswith(_CONFIG_FOLDER)
    return join(config_folder, "." + path.removeprefix(_CONFIG_FOLDER)) if is_anchored else join(base, path)


def _mapped(settings: Json, specifier: str) -> list[str]:
    found = []
    for pattern, replacements in table(settings.get("moduleNameMapper")).items():
        if shape := _MAPPING.fullmatch(pattern):
            prefix = shape[1].replace("\\", "")
            if specifier == prefix or (shape[2] and specifier.startswith(prefix)):
                found += [path.replace("$1", specifier[len(prefix) :]) for path in strings(replacements)]
    aliases = settings.get("alias")
    if isinstance(aliases, list):
        aliases = {name: table(one).get("replacement") for one in aliases for name in strings(table(one).get("find"))}
    for prefix, replacement in table(aliases).items():
        if specifier == prefix or specifier.startswith(prefix.rstrip("/") + "/"):
            found += [f"./{path}/{specifier[len(prefix) :]}" for path in strings(replacement)]
    return found + [f"{folder}/{specifier}" for folder in strings(settings.get("modulePaths"))]


def split_package(specifier: str) -> tuple[str, str]:
    """The package's name, and the subpath as `exports` spells it."""
    names = specifier.split("/")
    count = 2 if specifier.startswith("@") else 1
    return "/".join(names[:count]), "/".join([".", *names[count:]])
