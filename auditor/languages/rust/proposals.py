"""The binaries and libraries of a repository's Cargo packages."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from auditor.languages.adopting import Library, Offer, Program
from auditor.languages.base import Files, Resolver
from auditor.languages.rust.manifests import MANIFEST, Cargo, Package, join, table
from auditor.languages.rust.trees import Trees
from auditor.model.facts import Node

_PUBLIC_ITEM = re.compile(
    r"^(///.*\n|.*\*/\s*\n)?(?:#\[.*\n)*pub (?:async |const |unsafe )*(?:fn|struct|enum|trait) (?!main\b|run\b)",
    re.MULTILINE,
)
_CRATE_DOCS = re.compile(r"^//!.*|^/\*![\s\S]*?\*/", re.MULTILINE)
_DISCLAIMER = re.compile(
    r"internal (?:use|library|api|crate)|not (?:a |part of (?:a|the) )?(?:public|stable)|not (?:intended|meant)"
    r"|no (?:stability|semver)|(?:for|so|by)\b.{0,30}\b(?:tests|binary)\b",
    re.IGNORECASE,
)
_PRIVATE = re.compile(
    r"implementation\s+detail|(?:do\s+not|don't)\s+(?:use|depend\s+on)\s+(?:this|it|directly)"
    r"|internal\s+(?:use|crate)",
    re.IGNORECASE,
)
_OFFERED = re.compile(r"docs\.rs|cargo add|\[dependencies\]|as a (?:rust )?(?:library|crate)|^use \w+::", re.I | re.M)


def offers(resolver: Resolver) -> Iterator[Offer]:
    cargo = Cargo(resolver.files)
    trees = Trees(resolver.files, cargo)
    for package in cargo.packages:
        manifest = join(package.folder, MANIFEST)
        for target in package.binaries:
            if "#![no_main]" in resolver.files.text(target.root):
                continue  # A fuzzer or a firmware image supplies its own start.
            start = "main" if "fn main" in resolver.files.text(target.root) else None
            evidence = f"{manifest} builds the binary `{target.name}`"
            yield Program(target.name or "main", package.folder, target.root, evidence, start)
        if package.library and not _is_private(package):
            name = package.library.name or "library"
            public = tuple(public_modules(resolver.files, trees, package.library.root))
            evidence = f"{manifest} builds the library `{name}`, with its `pub mod`s"
            is_declared = _is_published(resolver.files, package, package.library.root, public)
            root = (package.library.root,) if is_declared or not _is_part_of_program(cargo, package) else ()
            is_inner = not root and _is_withheld(package)
            yield Library(name, package.folder, evidence, root, root if is_declared else (), is_inner=is_inner)


def _is_private(package: Package) -> bool:
    """Whether its description warns users off a crate that has no tests of its own to let in."""
    description = str(table(package.manifest, "package").get("description", ""))
    return bool(_PRIVATE.search(description)) and not package.of_kind("test") and not _is_withheld(package)


def _is_withheld(package: Package) -> bool:
    return table(package.manifest, "package").get("publish") in (False, [])


def _is_part_of_program(cargo: Cargo, library: Package) -> bool:
    """Whether only a program's tests use a crate. As an entrypoint, any constant of it would pass them all."""
    users = [package for package in cargo.packages if library in cargo.dependencies(package).values()]
    is_tested = any(package.of_kind("test") and not package.binaries for package in (library, *users))
    return not is_tested and any(package.binaries for package in users if package is not library)


def _is_published(files: Files, package: Package, root: str, public: tuple[str, ...]) -> bool:
    """Whether the library is there for others. Many exist only so that their own binary and tests can use them."""
    docs = "\n".join(_CRATE_DOCS.findall(files.text(root)))
    if _is_withheld(package) or _DISCLAIMER.search(docs):
        return False
    readme = files.text(join(package.folder, "README.md"))
    if readme and not _OFFERED.search(readme) and "```" not in docs:
        return False
    items = [comment for path in public for comment in _PUBLIC_ITEM.findall(files.text(path).replace("\r", ""))]
    return 2 * sum(map(bool, items)) >= len(items) if items else bool(docs) and "pub use " in files.text(root)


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
