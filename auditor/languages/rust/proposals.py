"""The binaries and libraries of a repository's Cargo packages."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from auditor.languages.adopting import Offer
from auditor.languages.base import Files, Resolver
from auditor.languages.rust.manifests import MANIFEST, Cargo, join
from auditor.languages.rust.trees import Trees
from auditor.model.facts import Node

# Re-exports and crate documentation are written for those who import the crate.
_CURATED = re.compile(r"^(?:pub use |//!|/\*!|#!\[doc)", re.MULTILINE)


def offers(resolver: Resolver) -> Iterator[Offer]:
    cargo = Cargo(resolver.files)
    trees = Trees(resolver.files, cargo)
    for package in cargo.packages:
        manifest = join(package.folder, MANIFEST)
        for target in package.binaries:
            evidence = f"{manifest} builds the binary `{target.name}`"
            yield Offer(target.name or "main", "cli", package.folder, (target.root,), evidence, "main")
        if package.library:
            name = package.library.name or "library"
            # An exported macro belongs to the crate's root, however private its module is.
            macros = (
                path
                for path in trees.descendants(package.library.root)
                if "#[macro_export" in resolver.files.text(path)
            )
            public = tuple(dict.fromkeys([*public_modules(resolver.files, trees, package.library.root), *macros]))
            evidence = f"{manifest} builds the library `{name}`, with its `pub mod`s"
            # A program is often split into a library and a binary only so that its tests can start it.
            root = resolver.files.text(package.library.root)
            is_doubtful = bool(package.binaries) and _CURATED.search(root) is None
            yield Offer(name, "library", package.folder, public, evidence, doubtful=is_doubtful, sealed=True)


def public_modules(
    files: Files, trees: Trees, root: str, accepts: Callable[[str, Node], bool] | None = None
) -> dict[str, tuple[str, ...]]:
    """The crate's root and each file that a chain of documented `pub mod`s leads to, with that chain's names."""
    found: dict[str, tuple[str, ...]] = {root: ()}
    pending = [root]
    for path in pending:
        for child, declared in trees.children(path):
            name = declared.node.bindings[0].local or ""
            is_public = re.search(rf"\bpub\s+mod\s+(?:r#)?{re.escape(name)}\s*;", files.text(path))
            is_shown = is_public and not declared.test_only and name not in files.facts(path).hidden
            if is_shown and child not in found and (accepts is None or accepts(path, declared.node)):
                found[child] = (*found[path], *declared.inline, name)
                pending.append(child)
    return found
