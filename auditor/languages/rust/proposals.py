"""The binaries and libraries of a repository's Cargo packages."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from auditor.languages.adopting import Library, Offer, Program
from auditor.languages.base import Files, Resolver
from auditor.languages.rust.manifests import MANIFEST, Cargo, CargoTarget, Package, join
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
_OFFERED = r"cargo add {0}(?![\w-])|^{0}\s*=\s*[\"{{]|\buse {0}::|as a (?:rust )?(?:library|crate)"
_SHOWN = r"docs\.rs/{0}(?![\w-])|\b{0}::"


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
        if library := package.library:
            name, root = library.name or "library", (library.root,)
            evidence = f"{manifest} builds the library `{name}`, with its `pub mod`s"
            readme = _readme(resolver.files, package)
            is_offered = _mentions(_OFFERED, library, readme)
            is_declared = is_offered or _is_documented(resolver.files, trees, package, library)
            yield Library(
                name,
                package.folder,
                evidence,
                root,
                root if is_declared else (),
                doubtful=bool(package.binaries) and not is_offered,
                is_inner=_is_inner(cargo, package, is_declared),
            )


def _readme(files: Files, package: Package) -> str:
    """A workspace's README speaks for its program."""
    return files.text(join(package.folder, "README.md")) or (files.text("README.md") if package.binaries else "")


def _mentions(pattern: str, library: CargoTarget, text: str) -> bool:
    name = re.escape(library.name).replace("_", "[-_]")
    return re.search(pattern.format(name), text, re.IGNORECASE | re.MULTILINE) is not None


def _is_inner(cargo: Cargo, package: Package, is_declared: bool) -> bool:
    """Whether a crate is not published, or only for the sake of another. crates.io takes none without a description."""
    description, is_tested = cargo.field(package, "description"), bool(package.of_kind("test"))
    if cargo.field(package, "publish") in (False, []) or (_PRIVATE.search(str(description)) and not is_tested):
        return True
    programs = (other for other in cargo.packages if other.binaries and other is not package)
    serves_a_program = any(package in cargo.dependencies(program).values() for program in programs)
    return serves_a_program and not (description and (is_declared or is_tested))


def _is_documented(files: Files, trees: Trees, package: Package, library: CargoTarget) -> bool:
    """Whether the library is there for others. Many exist only so that their own binary and tests can use them."""
    texts = [files.text(path).replace("\r", "") for path in public_modules(files, trees, library.root)]
    comments = [comment for text in texts for comment in _PUBLIC_ITEM.findall(text)]
    docs, readme = "\n".join(_CRATE_DOCS.findall(texts[0])), _readme(files, package)
    is_shown = not readme or _mentions(_SHOWN, library, readme + docs) or package.of_kind("example")
    if not is_shown or _DISCLAIMER.search(docs):
        return False
    return 2 * sum(map(bool, comments)) >= len(comments) if comments else bool(docs) and "pub use " in texts[0]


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
