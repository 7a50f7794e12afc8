"""Import resolution, and what counts as going past a package's published surface."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from posixpath import dirname

from auditor.languages.base import (
    HOLE,
    ROOT,
    DoubleOption,
    FileRole,
    Files,
    Hook,
    Launch,
    Module,
    Resolution,
    Resolver,
    Swap,
)
from auditor.languages.samples import Samples
from auditor.languages.typescript.aliases import Aliases
from auditor.languages.typescript.builds import Builds
from auditor.languages.typescript.manifests import Manifests, Package, is_within, join, table
from auditor.languages.typescript.names import file_role
from auditor.languages.typescript.patterns import placed
from auditor.languages.typescript.programs import Programs
from auditor.languages.typescript.runners import Runners
from auditor.languages.typescript.runs import Run
from auditor.languages.typescript.sources import CODE, Sources
from auditor.languages.typescript.subpaths import export_map, look_up, split_package
from auditor.languages.typescript.support import Support
from auditor.languages.typescript.swaps import Swaps
from auditor.model.facts import ImportKind
from auditor.model.findings import Breach

# These built-in modules exist only under the prefix; the bare names belong to other packages.
_PREFIX_ONLY = ("node:test", "node:sqlite", "node:sea")
# No published package can be called so. By custom they stand for the package's `src`.
_CUSTOMARY = ("@/", "~/")
_DECLARES_TESTS = re.compile(r"^(?:describe|it|test|suite)\b[\w.]*\(", re.MULTILINE)


def _title(package: Package) -> str:
    return f"`{package.name or package.folder or 'package.json'}`"


class NodeResolver(Resolver):
    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self._manifests = Manifests(files)
        self._runners = Runners(self._manifests)
        self._aliases = Aliases(self._manifests)
        self._sources = Sources(self._manifests, self._aliases)
        self._programs = Programs(self._manifests, self._sources, Builds(self._manifests, self._aliases))
        self._support = Support(files, self._runners, self._setup_file)
        self._samples = Samples(
            files, lambda path: path.endswith(CODE) and self.role(path) == "test", self._runners.ignores
        )
        self._swaps = Swaps(files, self._runners, self._sources.find, self._unmapped, self.role)
        self._resolved: dict[tuple[str, str, tuple[Run, ...]], Resolution] = {}
        self._roles: dict[str, FileRole] = {}

    def resolve(self, importer: str, specifier: str, kind: ImportKind = "module") -> Resolution:
        runs = () if specifier.startswith((".", ROOT, "node:")) else self._runs_loading(importer)
        key = dirname(importer), specifier, runs
        if key not in self._resolved:
            self._resolved[key] = self._resolve(importer, specifier.removeprefix("file://").partition("?")[0], runs)
        return self._resolved[key]

    def _unmapped(self, importer: str, specifier: str) -> Resolution:
        return self._resolve(importer, specifier, ())

    def _runs_loading(self, path: str) -> tuple[Run, ...]:
        """A test file is loaded by its own runs, and any other by whichever lie around it."""
        own = self._runners.of(path) if file_role(path) == "test" else None
        return tuple(own or self._runners.around(path))

    def _conditions(self, importer: str, runs: Sequence[Run]) -> set[str]:
        """Without a runner to say, the compiler's are the best guess at what is set."""
        if runs:
            return {condition for run in runs for condition in run.conditions}
        projects = self._aliases.projects(dirname(importer))
        return {condition for options in projects for condition in options.get("customConditions", ())}

    def _resolve(self, importer: str, specifier: str, runs: Sequence[Run]) -> Resolution:
        if specifier.startswith(ROOT):
            return self._by_path(importer, join(".", specifier.removeprefix(ROOT)))
        if specifier.partition("/")[0] in (".", ".."):
            path = join(dirname(importer), specifier)
            twins = self._aliases.twins(importer, path)
            return self._by_path(importer, next(filter(self._sources.find, [path, *twins]), path) if twins else path)
        if specifier.startswith("node:"):
            return Resolution(external=specifier if specifier.startswith(_PREFIX_ONLY) else specifier[len("node:") :])
        owners = self._manifests.owners(importer)
        conditions = self._conditions(importer, runs)
        if specifier.startswith("#"):
            for owner in owners:
                written = look_up(table(owner.manifest.get("imports")), specifier, conditions)
                paths = [join(owner.folder, target) for target in written if target.startswith(".")]
                if paths:
                    return self._by_path(importer, next(filter(self._sources.find, paths), paths[0]))
                if written and not written[0].startswith("#"):
                    return self._resolve(importer, written[0], runs)
        name, subpath = split_package(specifier)
        candidates = self._aliases.candidates(importer, specifier, runs)
        places = [candidate.path for candidate in candidates]
        if specifier.startswith(_CUSTOMARY):
            places += [join(owner.folder, root, specifier[2:]) for owner in owners[:1] for root in ("src", "")]
        aliased = next(filter(None, map(self._sources.find, places)), None)
        package = self._manifests.named(importer, name)
        if package is None and aliased:
            package = next((owner for owner in self._manifests.owners(aliased) if owner.name == name), None)
        if package:
            return self._by_name(package, subpath, aliased, conditions)
        is_dependency = any(owner.dependency(name) for owner in owners)
        if aliased and (not is_dependency or any(candidate.certain for candidate in candidates)):
            return self._by_path(importer, aliased)
        certain = [candidate.path for candidate in candidates if candidate.certain]
        if certain and not is_dependency:
            return self._by_path(importer, certain[0])
        return Resolution() if specifier.startswith(("#", *_CUSTOMARY)) else Resolution(external=specifier)

    def _found(self, path: str, breach: Breach | None) -> Resolution:
        return Resolution(self.module_of(path), breach=breach) if path.endswith(CODE) else Resolution(external=path)

    def _by_path(self, importer: str, path: str) -> Resolution:
        if found := self._sources.find(path):
            return self._found(found, self._trespass(importer, found))
        name, subpath = split_package(f"/{path}".rpartition("/node_modules/")[2])
        if package := self._manifests.named(importer, name):
            return self._by_name(package, subpath, None)
        is_foreign = self._sources.is_built(path) and not path.endswith(CODE)
        return Resolution(external=path) if is_foreign or "node_modules" in path.split("/") else Resolution()

    def _trespass(self, importer: str, path: str) -> Breach | None:
        package = next(iter(self._manifests.owners(path)), None)
        if package is None:
            return None
        title = _title(package)
        # A package around the test's own, such as the one above a private `e2e` folder, is its own too.
        if not is_within(importer, package.folder):
            return Breach(f"is a path into another package, {title}", f"import {title} by its name")
        if package.exports is None or path in (published := self._sources.published(package)):
            return None
        # With no export traced to a source, this file may be one.
        return self._unpublished(package)._replace(severity="blocking" if published else "uncertain")

    @staticmethod
    def _unpublished(package: Package) -> Breach:
        title = _title(package)
        return Breach(f"is not among the exports of {title}", f"drive the behaviour through what {title} exports")

    def _by_name(
        self, package: Package, subpath: str, aliased: str | None, conditions: Collection[str] = ()
    ) -> Resolution:
        breach = None
        if package.exports is not None and look_up(export_map(package.exports), subpath):
            found = next(iter(self._sources.exported(package, subpath, conditions)), aliased)
            # What is published and has no source that can be told is a bundle or an asset.
            return self._found(found, None) if found else Resolution(external=join(package.name, subpath))
        if package.exports is not None:
            breach = self._unpublished(package)
        elif "src" in subpath.split("/"):
            breach = Breach(f"reaches into the source of {_title(package)}", f"import {_title(package)} by its name")
        places = [join(package.folder, root, subpath) for root in ("", "src", "dist")]
        found = aliased or next(filter(None, map(self._sources.find, places)), None)
        if found:
            return self._found(found, breach)
        if breach is None and (subpath == "." or self._sources.is_built(places[0])):
            return Resolution(external=join(package.name, subpath))
        return Resolution(breach=breach)

    def module_of(self, path: str) -> Module:
        return Module(path, (path,), path)

    def role(self, path: str) -> FileRole:
        if path not in self._roles:
            role = file_role(path)
            if role == "source" and self._is_configured_test(path):
                role = "test"
            elif role == "source" and self._support.is_setup(path):
                role = "support"
            self._roles[path] = role
        return self._roles[path]

    def _is_configured_test(self, path: str) -> bool:
        """A config's own pattern, such as `tests/**`, may also fit helpers."""
        is_included = any(run.has_own_patterns and run.includes(path) for run in self._runners.around(path))
        return is_included and _DECLARES_TESTS.search(self.files.text(path)) is not None

    def is_built(self, path: str) -> bool:
        return not self._samples.holds(path)

    def is_ignored(self, path: str) -> bool:
        return self._runners.ignores(path)

    def is_left_out(self, path: str) -> bool:
        return self.role(path) != "test" and self._runners.leaves_out(path)

    def is_passed_over(self, path: str) -> bool:
        return self._runners.passes_over(path)

    def package_of(self, path: str) -> str:
        return next((owner.folder for owner in self._manifests.owners(path)), "")

    def launches(self, words: Sequence[str], caller: str) -> list[Launch]:
        return [Launch(path) for path in dict.fromkeys(self._programs.started(words, caller))]

    def ambient(self, path: str) -> list[str]:
        return list(self._support.files(path))

    def doubtful_support(self, path: str) -> list[str]:
        return [file for file, certain in self._support.files(path).items() if not certain]

    def silencers(self, path: str) -> list[str]:
        return self._support.silencers(path)

    def hooks(self, path: str) -> list[Hook]:
        return self._support.hooks(path)

    def swapped_files(self, path: str) -> list[Swap]:
        return self._swaps.of(path)

    def expect_throws(self, path: str) -> bool:
        if any(run.runner == "jasmine" for run in self._runs_loading(path)):
            return False
        owners = self._manifests.owners(path)
        return not any(package.dependency(name) for package in owners for name in ("jasmine", "jasmine-core"))

    def double_options(self, path: str) -> list[DoubleOption]:
        return self._support.options(path)

    def _setup_file(self, run: Run, written: str) -> str | None:
        """A path from the run's folder, or else a module's name."""
        found = self._sources.find(placed(run.folder, written))
        if found is None and (module := self._resolve(join(run.folder, "package.json"), written, [run]).module):
            found = module.key
        return found if found and found.endswith(CODE) else None

    def is_published(self, path: str) -> bool:
        package = next(iter(self._manifests.owners(path)), None)
        if package is None or package.exports is None or not path.endswith(CODE) or file_role(path) != "source":
            return False
        inside = len(package.folder) + 1 if package.folder else 0
        roots = {file[inside:].partition("/")[0] for file in self._sources.published(package)}
        return path[inside:].partition("/")[0] in roots | {"src", "lib"}

    def public_files(self, manifest: str) -> list[str]:
        package = self._manifests.package_at(dirname(manifest))
        return list(self._sources.published(package)) if package else []

    def may_be_first_party(self, importer: str, pattern: str) -> bool:
        known = pattern.partition(HOLE)[0]
        if pattern.endswith((".json", ".css", ".node", ".wasm")):
            return False
        if not known or known.startswith((".", "#", ROOT, "file:", *_CUSTOMARY)):
            return True
        if any(name.startswith(known) or known.startswith(name + "/") for name in self._manifests.by_name):
            return True
        return any(candidate.certain for candidate in self._aliases.candidates(importer, pattern, ()))
