"""The programs and libraries that a repository's package.json files declare."""

from __future__ import annotations

from collections.abc import Iterator
from posixpath import basename

from auditor.languages.adopting import Library, Offer, Program
from auditor.languages.base import Resolver
from auditor.languages.typescript.aliases import Aliases
from auditor.languages.typescript.builds import Builds, bins_of
from auditor.languages.typescript.manifests import Manifests, Package, join, strings, table
from auditor.languages.typescript.sources import CODE
from auditor.languages.typescript.subpaths import export_map, targets
from auditor.model.facts import STAR, WHOLE, Import


def offers(resolver: Resolver) -> Iterator[Offer]:
    manifests = Manifests(resolver.files)
    builds = Builds(manifests, Aliases(manifests))
    for package in manifests.packages:
        library = _library(resolver, package)
        yield from _programs(resolver, builds, package, library)
        if library:
            yield library


def _title(package: Package) -> str:
    return package.name or basename(package.folder) or "library"


def _programs(resolver: Resolver, builds: Builds, package: Package, library: Library | None) -> Iterator[Program]:
    manifest = join(package.folder, "package.json")
    bins = {name or _title(package): paths[0] for name, paths in bins_of(package).items() if paths}
    for name, built in bins.items():
        script, evidence = builds.source_of(package, built), f"{manifest} declares the `bin` `{name}`"
        source = builds.launched_by(package, script) if script and not script.endswith(CODE) else script
        yield Program(name, package.folder, source, evidence, installed=True)
    # The `bin` may only launch a binary that is compiled from the package's main file.
    if len(bins) == 1 and package.exports is None:
        for path in (path for path in resolver.public_files(manifest) if resolver.files.text(path).startswith("#!")):
            yield Program(min(bins), package.folder, path, f"{path} has a shebang", installed=True)
    has_start = not bins and "start" in table(package.manifest.get("scripts"))
    if has_start and (library is None or library.doubtful or library.names == ()):
        is_member = bool(package.folder) and package.manifest.get("private") is True
        started = (launch.path for launch in resolver.launches(["npm", "start"], manifest))
        for path in (path for path in started if not package.folder or path.startswith(f"{package.folder}/")):
            yield Program(
                basename(_title(package)), package.folder, path, f"`npm start` runs {path}", doubtful=is_member
            )


def _library(resolver: Resolver, package: Package) -> Library | None:
    """None if all that the package publishes is its command."""
    manifest, fields = join(package.folder, "package.json"), package.manifest
    named = [target for each in export_map(package.exports).values() for target in targets(each)]
    named = [path for path in named if not path.endswith(".json")] or strings(fields.get("main"))
    commands = {path for paths in bins_of(package).values() for path in paths}
    public = tuple(resolver.public_files(manifest))
    is_typed = bool({"types", "typings", "module", "peerDependencies"} & fields.keys())
    if commands and (
        (named and commands.issuperset(join(package.folder, path) for path in named))
        or not (named or is_typed)
        or all(path.endswith(".d.ts") for path in public)
    ):
        return None
    evidence, is_private = f"the `exports` of {manifest}", fields.get("private") is True
    library = Library(_title(package), package.folder, evidence, public, public, manifest=manifest, is_inner=is_private)
    if package.exports is not None:
        return library
    # `npm init` writes a `main` for every package, so it takes more than that to show an API.
    names = tuple(name for path in public for name in _exported(resolver, path))
    api = public if named or is_typed else ()
    return library._replace(evidence=f"the `main` of {manifest}", api=api, names=names, doubtful=not is_typed)


def _exported(resolver: Resolver, path: str) -> list[str]:
    """A lone default export goes by its local name."""
    facts = resolver.files.facts(path)
    names = [name for name in facts.exports if name not in ("default", WHOLE)] or list(facts.exports.values())
    bindings = (binding for node in facts.body if isinstance(node, Import) for binding in node.bindings)
    return names + ["everything" for binding in bindings if binding.local == STAR and binding.reexport]
