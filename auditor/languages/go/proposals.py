"""The `main` packages of a repository's Go modules, and the packages that others can import."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from auditor.languages.adopting import Library, Offer, Program
from auditor.languages.base import ROOT, Resolver
from auditor.languages.go.builds import built_names
from auditor.languages.go.layout import GoLayout, is_test
from auditor.languages.go.names import last_element

_PACKAGE_COMMENT = re.compile(r"^(?://|/\*)?\s*Package \w+ ", re.MULTILINE)
_SHIPPING_FILE = re.compile(r"(?i)^readme\.md$|^\.?goreleaser[^/]*\.ya?ml$|(?:^|/)dockerfile[^/]*$")
_SERVICES = frozenset({"cmd", "cli", "app", "api", "server", "web", "worker", "agent", "daemon"})
_EXPORTED = re.compile(r"^(?:func|type) ([A-Z]\w*)", re.MULTILINE)
_IMPORT = re.compile(r'^\s*(?:import[\s(]+)?(?:(\w+)\s+)?"([^"\s]+)"', re.MULTILINE)
_EXPORTED_PARAMETERS = re.compile(r"^func (?:\((?:\w+ )?\*?[A-Z][^)]*\) )?[A-Z]\w*[^(\n]*\(([^)]*)", re.MULTILINE)


def offers(resolver: Resolver) -> Iterator[Offer]:
    layout, binaries = GoLayout(resolver.files), built_names(resolver)
    public: dict[str, list[str]] = {}
    programs: list[Program] = []
    for folder in layout.folders:
        home, package = layout.nearest(folder), layout.importable(folder)
        if package == "main":
            name = last_element(layout.manifest(folder).module or folder) or "main"
            for launch in resolver.launches(["go", "run", f"{ROOT}/{folder}"], ""):
                built_as = tuple(sorted(binaries.get(launch.path, ())))
                evidence = f"{launch.path} is in a `main` package"
                programs.append(Program(name, home, launch.path, evidence, "main", built_as=built_as))
        elif package and "internal" not in _import_path(layout, folder).split("/"):
            public.setdefault(home, []).extend(path for path in layout.packages(folder)[package] if not is_test(path))
    shipping = "\n".join(map(resolver.files.text, filter(_SHIPPING_FILE.search, resolver.files.paths)))
    for_users = [program for program in programs if _is_for_users(layout, program, shipping)] or programs
    yield from (program._replace(doubtful=program not in for_users) for program in programs)
    for home, files in public.items():
        module = layout.manifest(home).module
        on_top = tuple(path for path in files if posixpath.dirname(path) == home)
        is_documented = any(_PACKAGE_COMMENT.search(resolver.files.text(path)) for path in on_top)
        spellings = {path: _import_path(layout, posixpath.dirname(path)) for path in files}
        evidence = f"other modules can import these packages of `{module or home or '.'}`"
        name = last_element(module) or "library"
        needed = {folder for path in on_top for folder in _in_signatures(layout, path)}
        api = (*on_top, *(path for path in files if posixpath.dirname(path) in needed))
        names = tuple(name for path in on_top for name in _EXPORTED.findall(resolver.files.text(path)))
        yield Library(
            name, home, evidence, tuple(files), api, names if on_top else None, spellings, doubtful=not is_documented
        )


def _is_for_users(layout: GoLayout, program: Program, shipping: str) -> bool:
    """Many a `main` package is a tool for the project's own developers. `shipping` is what tells of the others."""
    folder, module = posixpath.dirname(program.path), last_element(layout.manifest(program.folder).module)
    is_namesake = bool(module) and (program.name.startswith(module) or module.startswith(program.name))
    is_shipped = re.search(rf"(?<![\w-]){re.escape('/'.join(folder.split('/')[-2:]))}(?:[/@\"'`]|\s|$)", shipping)
    return folder == program.folder or is_namesake or program.name in _SERVICES or bool(is_shipped and "/" in folder)


def _import_path(layout: GoLayout, folder: str) -> str:
    home = layout.nearest(folder)
    return posixpath.join(layout.manifest(home).module, folder[len(home) :].lstrip("/")).rstrip("/")


def _in_signatures(layout: GoLayout, path: str) -> Iterator[str]:
    """The folders whose types a file's exported functions take. Nobody can call those without them."""
    text = layout.files.text(path)
    signatures = " ".join(_EXPORTED_PARAMETERS.findall(text))
    for alias, specifier in _IMPORT.findall(text):
        folder = layout.locate(posixpath.dirname(path), specifier).folder
        if folder and re.search(rf"\b{alias or layout.importable(folder)}\.[A-Z]", signatures):
            yield folder
