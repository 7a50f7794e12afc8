"""The programs and libraries that a repository's package.json files declare."""

from __future__ import annotations

from collections.abc import Iterator
from posixpath import basename

from auditor.languages.adopting import Library, Offer, Program
from auditor.languages.base import Resolver
from auditor.languages.typescript.aliases import Aliases
from auditor.languages.typescript.builds import Builds, bins_of
from auditor.languages.typescript.manifests import Manifests, join, strings
from auditor.languages.typescript.sources import CODE
from auditor.languages.typescript.subpaths import export_map, targets
from auditor.model.facts import STAR, WHOLE, Import


def offers(resolver: Resolver) -> Iterator[Offer]:
    manifests = Manifests(resolver.files)
    builds = Builds(manifests, Aliases(manifests))
    for package in manifests.packages:
        manifest, fields = join(package.folder, "package.json"), package.manifest
        title = package.name or basename(package.folder) or "library"
        bins = {name or title: builds.source_of(package, paths[0]) for name, paths in bins_of(package).items() if paths}
        for name, script in bins.items():
            source = builds.launched_by(package, script) if script and not script.endswith(CODE) else script
            yield Program(name, package.folder, source, f"{manifest} declares the `bin` `{name}`", installed=True)
        named = [target for each in export_map(package.exports).values() for target in targets(each)]
        named = [path for path in named if not path.endswith(".json")] or strings(fields.get("main"))
        commands = {path for paths in bins_of(package).values() for path in paths}
        if named and commands.issuperset(join(package.folder, path) for path in named):
            continue  # All that it publishes is its command.
        public = tuple(resolver.public_files(manifest))
        if bins and all(path.endswith(".d.ts") for path in public):
            continue
        if package.exports is not None:
            yield Library(title, package.folder, f"the `exports` of {manifest}", public, public, manifest=manifest)
        else:
            # `npm init` writes a `main` for every package, so it takes more than that to show an API.
            is_typed = bool({"types", "typings", "module", "peerDependencies"} & fields.keys())
            is_named = is_typed or ("main" in fields and fields.get("private") is not True)
            names = tuple(name for path in public for name in _exported(resolver, path))
            yield Library(
                title,
                package.folder,
                f"the `main` of {manifest}",
                public,
                public if is_named else (),
                names,
                manifest=manifest,
                doubtful=not is_typed,
                has_program=bool(bins),
            )


def _exported(resolver: Resolver, path: str) -> list[str]:
    """A lone default export goes by its local name."""
    facts = resolver.files.facts(path)
    names = [name for name in facts.exports if name not in ("default", WHOLE)] or list(facts.exports.values())
    bindings = (binding for node in facts.body if isinstance(node, Import) for binding in node.bindings)
    return names + ["everything" for binding in bindings if binding.local == STAR and binding.reexport]
