"""Compiler options, and the other names that tsconfig and the runners give to project files."""

from __future__ import annotations

from collections.abc import Sequence
from posixpath import dirname
from typing import NamedTuple

from auditor.languages.typescript.manifests import Json, Manifests, folders_above, is_within, join, strings, table
from auditor.languages.typescript.patterns import placed, search
from auditor.languages.typescript.runs import Run
from auditor.languages.typescript.subpaths import best_match, export_map, look_up, split_package

_FOLDER_OPTIONS = ("baseUrl", "outDir", "rootDir")
_CONFIG_FOLDER = "${configDir}"


class Candidate(NamedTuple):
    """A place to look. `certain` says that the specifier can only mean project code."""

    path: str
    certain: bool = False


class Aliases:
    def __init__(self, manifests: Manifests) -> None:
        self._manifests = manifests
        self._options: dict[str, Json] = {}
        self._nearest: dict[str, list[Json]] = {}

    def options(self, config: str) -> Json:
        """Compiler options with `extends` applied and folders made relative to the root."""
        inherited = {key: value for key, value in self._inherited(config).items() if value is not None}
        folder = dirname(config)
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
            # A null clears what is inherited, also from an earlier entry of `extends`.
            merged |= {key: None for key in _FOLDER_OPTIONS if key in own}
            if "rootDirs" in own:
                merged["rootDirs"] = [_anchored(folder, each) for each in strings(own["rootDirs"])]
            if "customConditions" in own:
                merged["customConditions"] = strings(own["customConditions"])
            for key in _FOLDER_OPTIONS:
                for value in strings(own.get(key)):
                    merged[key] = _anchored(folder, value)
            if "paths" in own:
                merged |= {"paths": table(own["paths"]), "pathsFolder": folder}
            self._options[config] = merged
        return self._options[config]

    def _locate(self, config: str, written: str) -> str:
        base = join(dirname(config), written)
        name, subpath = split_package(written)
        if not written.startswith(".") and (package := self._manifests.named(config, name)):
            named = look_up(export_map(package.exports), subpath)
            if subpath == ".":
                named += strings(package.manifest.get("tsconfig"))
            base = join(package.folder, next((each for each in named if each.endswith(".json")), subpath))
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
                if isinstance(references, list):
                    for reference in references:
                        located = [self._locate(config, "./" + path) for path in strings(table(reference).get("path"))]
                        configs.extend(path for path in located if path and path not in configs)
            found = [self.options(config) for config in configs]
            self._nearest[folder] = found or (self.projects(dirname(folder)) if folder else [])
        return self._nearest[folder]

    def twins(self, importer: str, path: str) -> list[str]:
        """The same place in each of the `rootDirs`, which the compiler takes for one folder."""
        found = []
        for options in self.projects(dirname(importer)):
            roots = [_placed(root, "", options["folder"]) for root in options.get("rootDirs", ())]
            if holding := [root for root in roots if is_within(path, root)]:
                rest = path.removeprefix(max(holding, key=len)).lstrip("/")
                found += [join(root, rest) for root in roots]
        return found

    def candidates(self, importer: str, specifier: str, runs: Sequence[Run]) -> list[Candidate]:
        """A runner's own mapping comes first, since it decides what is loaded."""
        found = [Candidate(path) for run in runs for path in _aliased(run, specifier)]
        for options in self.projects(dirname(importer)):
            if match := best_match(options.get("paths", ()), specifier):
                base = options["baseUrl" if "baseUrl" in options else "pathsFolder"]
                for target in strings(options["paths"][match[0]]):
                    path = _placed(target.replace("*", match[1]), base, options["folder"])
                    found.append(Candidate(path, not match[0].startswith("*") and "node_modules" not in path))
            if "baseUrl" in options:
                found.append(Candidate(join(options["baseUrl"], specifier)))
        for run in runs:
            folders = [join(above, name) for above in folders_above(importer) for name in run.module_names]
            found += [Candidate(join(folder, specifier)) for folder in (*folders, *run.module_folders)]
        return found


def _anchored(folder: str, path: str) -> str:
    return path if path.startswith(_CONFIG_FOLDER) else join(folder, path)


def _placed(path: str, base: str, config_folder: str) -> str:
    """`${configDir}` is the folder of the config in use, even where one that it extends wrote the path."""
    is_anchored = path.startswith(_CONFIG_FOLDER)
    return join(config_folder, "." + path.removeprefix(_CONFIG_FOLDER)) if is_anchored else join(base, path)


def _aliased(run: Run, specifier: str) -> list[str]:
    """The targets of the first alias that fits."""
    for alias in run.aliases:
        if (match := search(alias.find, specifier)) and match.groups:
            before, after = ("", "") if alias.replaces_all else (match.before, match.after)
            return [placed(alias.folder, before + match.filled(target) + after) for target in alias.targets]
    return []
