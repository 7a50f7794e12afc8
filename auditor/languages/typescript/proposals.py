"""The programs and libraries that a repository's package.json files declare."""

from __future__ import annotations

from collections.abc import Iterator
from posixpath import basename

from auditor.languages.adopting import Offer
from auditor.languages.base import Resolver
from auditor.languages.typescript.manifests import Manifests, join, table


def offers(resolver: Resolver) -> Iterator[Offer]:
    for package in Manifests(resolver.files).packages:
        manifest = join(package.folder, "package.json")
        title = package.name or basename(package.folder) or "library"
        declared = package.manifest.get("bin")
        started = set()
        for name in table(declared) or ([basename(title)] if declared else []):
            for launch in resolver.launches([name], manifest):
                if resolver.package_of(launch.path) == package.folder:
                    started.add(launch.path)
                    evidence = f"{manifest} declares the `bin` `{name}`"
                    yield Offer(name, "cli", package.folder, (launch.path,), evidence, installed=True)
        public = tuple(resolver.public_files(manifest))
        if package.exports is not None and public:
            evidence = f"the `exports` of {manifest}"
            yield Offer(title, "library", package.folder, public, evidence, manifest=manifest)
        elif public and not started.issuperset(public):
            # `npm init` writes a `main` for every package, so it takes more than that to show a library.
            is_meant = bool({"types", "typings", "module", "peerDependencies"} & package.manifest.keys())
            evidence = f"the `main` of {manifest}"
            yield Offer(title, "library", package.folder, public, evidence, manifest=manifest, doubtful=not is_meant)
