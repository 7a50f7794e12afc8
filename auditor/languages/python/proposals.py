"""The programs and libraries that a repository's Python projects declare."""

from __future__ import annotations

from collections.abc import Iterator
from posixpath import basename, dirname

from auditor.languages.adopting import Library, Offer, Program
from auditor.languages.base import Resolver
from auditor.languages.python.layout import PythonLayout, child
from auditor.languages.python.manifests import DISTRIBUTIONS, PythonProject
from auditor.languages.python.surface import bound_names, flatten, is_private, strings_in
from auditor.model.facts import STAR, Assign, Const, If, Import, Name, walk

_INNER_FOLDERS = frozenset({"internal", "internals", "impl", "vendor", "vendored", "migrations"})
_STARTS = ("cli.py", "main.py", "app.py", "server.py", "bot.py")


def offers(resolver: Resolver) -> Iterator[Offer]:
    layout = PythonLayout(resolver.files)
    sources = sorted(path for path in resolver.files.paths if path.endswith(".py") and resolver.role(path) == "source")
    shipped: dict[str, list[str]] = {}
    for path in filter(layout.is_shipped, sources):
        shipped.setdefault(layout.owner(path), []).append(path)
    for project in layout.projects:
        manifest = next((path for path in map(project.path, DISTRIBUTIONS) if path in resolver.files.paths), "")
        for name in project.scripts:
            for launch in resolver.launches([name], manifest):
                evidence = f"{manifest} declares the script `{name}`"
                yield Program(name, project.folder, launch.path, evidence, launch.symbol, installed=True)
        if project.folder in shipped:
            yield from _library(layout, project, manifest, shipped[project.folder])
    for path in sources:
        folder, package = layout.owner(path), layout.module(path).name.rpartition(".")[0]
        if basename(path) == "__main__.py" and package and not any(map(is_private, package.split("."))):
            yield Program(package, folder, path, f"`python -m {package}` runs {path}")
        elif _is_script(layout, path, folder):
            name, is_start = basename(path).removesuffix(".py"), basename(path) in _STARTS
            yield Program(name, folder, path, f"{path} runs as a script", doubtful=not is_start)


def _is_script(layout: PythonLayout, path: str, folder: str) -> bool:
    """A module at the top of a project, or named as its start, that tests whether it is the main one."""
    on_top = dirname(path) in (folder, child(folder, "src")) or basename(path) == "manage.py"
    on_top |= basename(path) in _STARTS and layout.module(path).name.count(".") == 1
    if not on_top or basename(path) in ("setup.py", "noxfile.py") or "__main__" not in layout.files.text(path):
        return False
    tests = [node.test for node in layout.files.facts(path).body if isinstance(node, If)]
    words = {
        node.id if isinstance(node, Name) else node.value for node in walk(*tests) if isinstance(node, Name | Const)
    }
    return {"__name__", "__main__"} <= words


def _folders(project: PythonProject, path: str) -> list[str]:
    return path[len(project.folder) :].lstrip("/").split("/")[:-1]


def _own_imports(layout: PythonLayout, path: str) -> list[Import]:
    own = layout.module(path).name.partition(".")[0]
    imports = (node for node in flatten(layout.files.facts(path).body) if isinstance(node, Import))
    return [node for node in imports if node.specifier.id.partition(".")[0] in ("", own)]


def _declared(layout: PythonLayout, path: str) -> list[str]:
    """The names in a module's `__all__`, or else those that a package takes from its modules only to pass them on."""
    if basename(path) != "__init__.py" and "__all__" not in layout.files.text(path):
        return []
    body = list(flatten(layout.files.facts(path).body))
    lists = [node.value for node in body if isinstance(node, Assign) and bound_names(node.target) == ["__all__"]]
    if (listed := list(strings_in(*filter(None, lists)))) or basename(path) != "__init__.py":
        return listed
    in_imports = set(walk(*(each for each in body if isinstance(each, Import))))
    used = {node.id for node in set(walk(*layout.files.facts(path).body)) - in_imports if isinstance(node, Name)}
    bindings = (binding for node in _own_imports(layout, path) for binding in node.bindings if not binding.head)
    names = ["everything" if binding.local == STAR else binding.local or "" for binding in bindings]
    return [name for name in names if name not in used and not _is_module(layout, child(dirname(path), name))]


def _is_module(layout: PythonLayout, stem: str) -> bool:
    return f"{stem}.py" in layout.files.paths or f"{stem}/__init__.py" in layout.files.paths


def _is_public(name: str) -> bool:
    """A template folder such as `01-basic` cannot be imported at all."""
    return name.isidentifier() and not is_private(name) and name != "__main__" and name not in _INNER_FOLDERS


def _library(layout: PythonLayout, project: PythonProject, manifest: str, shipped: list[str]) -> Iterator[Offer]:
    names = {path: layout.module(path).name.split(".") for path in shipped}
    public = [path for path in shipped if all(map(_is_public, (*names[path], *_folders(project, path)[1:])))]
    if not public:
        return
    depth = min(len(names[path]) for path in public)
    tops = [path for path in public if len(names[path]) == depth]
    main = [path for path in tops if names[path][0] == (project.name or "").replace("-", "_")]
    api = tuple(path for path in main or tops if any(not name.startswith("_") for name in _declared(layout, path)))
    # A module's name says nothing of what it holds, and one folder among many may be any layer of a program.
    offered = ((path, name) for path in api if main or len(tops) == 1 for name in _declared(layout, path))
    exported = tuple(name for path, name in offered if not _is_module(layout, child(dirname(path), name)))
    sources = [node.specifier.id.strip(".").split(".") for path in api for node in _own_imports(layout, path)]
    # A package that keeps the code of its API in `_modules` marks what is private. Others say what is public.
    if api and not any(is_private(part) and "version" not in part for source in sources for part in source):
        files = tuple(path for path in public if path in tops or _declared(layout, path))
    else:
        files = tuple(public)
    name = ".".join(names[tops[0]]) if len(tops) == 1 else project.name or names[tops[0]][0]
    evidence = f"{manifest} ships `{name}`, " + ("with a declared API" if api else "and hides only its `_` modules")
    spellings = {path: ".".join(names[path]) for path in public}
    yield Library(name, project.folder, evidence, files, api, exported, spellings)
