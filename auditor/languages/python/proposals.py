"""The programs and libraries that a repository's Python projects declare."""

from __future__ import annotations

from collections.abc import Iterator
from posixpath import basename, dirname

from auditor.languages.adopting import Offer
from auditor.languages.base import Resolver
from auditor.languages.python.layout import Layout, child
from auditor.languages.python.manifests import DISTRIBUTIONS, Project
from auditor.languages.python.surface import bound_names, flatten, is_private, strings_in
from auditor.model.facts import STAR, Assign, Const, If, Import, Name, walk

# A package that gathers this many names at its top is there to be imported.
_FEWEST_EXPORTS = 3


def offers(resolver: Resolver) -> Iterator[Offer]:
    layout = Layout(resolver.files)
    sources = sorted(path for path in resolver.files.paths if path.endswith(".py") and resolver.role(path) == "source")
    shipped: dict[str, list[str]] = {}
    for path in filter(layout.is_shipped, sources):
        shipped.setdefault(layout.owner(path), []).append(path)
    for project in layout.projects:
        manifest = next((path for path in map(project.path, DISTRIBUTIONS) if path in resolver.files.paths), "")
        for name in project.scripts:
            for launch in resolver.launches([name], manifest):
                evidence = f"{manifest} declares the script `{name}`"
                yield Offer(name, "cli", project.folder, (launch.path,), evidence, launch.symbol, installed=True)
        if project.folder in shipped:
            yield from _library(layout, project, manifest, shipped[project.folder])
    for path in sources:
        folder, package = layout.owner(path), layout.module(path).name.rpartition(".")[0]
        if basename(path) == "__main__.py" and package and not any(map(is_private, package.split("."))):
            yield Offer(package, "cli", folder, (path,), f"`python -m {package}` runs {path}")
        elif _is_script(layout, path, folder):
            yield Offer(
                basename(path).removesuffix(".py"), "cli", folder, (path,), f"{path} runs as a script", doubtful=True
            )


def _is_script(layout: Layout, path: str, folder: str) -> bool:
    """A module at the top of a project that tests whether it is the main one."""
    on_top = dirname(path) in (folder, child(folder, "src")) or basename(path) == "manage.py"
    if not on_top or basename(path) in ("setup.py", "noxfile.py") or "__main__" not in layout.files.text(path):
        return False
    tests = [node.test for node in layout.files.facts(path).body if isinstance(node, If)]
    words = {
        node.id if isinstance(node, Name) else node.value for node in walk(*tests) if isinstance(node, Name | Const)
    }
    return {"__name__", "__main__"} <= words


def _folders(project: Project, path: str) -> list[str]:
    return path[len(project.folder) :].lstrip("/").split("/")[:-1]


def _gathers(layout: Layout, path: str) -> bool:
    """Whether a package lists its API, or collects it from its own modules."""
    body, own = list(flatten(layout.files.facts(path).body)), layout.module(path).name
    imports = (node for node in body if isinstance(node, Import) and node.specifier.id.partition(".")[0] in ("", own))
    names = [binding.local for node in imports for binding in node.bindings if not is_private(binding.local or "")]
    lists = [node.value for node in body if isinstance(node, Assign) and bound_names(node.target) == ["__all__"]]
    return STAR in names or max(len(names), len(strings_in(*filter(None, lists)))) >= _FEWEST_EXPORTS


def _is_public(name: str) -> bool:
    """A template folder such as `01-basic` cannot be imported at all."""
    return name.isidentifier() and not is_private(name) and name != "__main__"


def _library(layout: Layout, project: Project, manifest: str, shipped: list[str]) -> Iterator[Offer]:
    names = {path: layout.module(path).name.split(".") for path in shipped}
    public = [path for path in shipped if all(map(_is_public, (*names[path], *_folders(project, path)[1:])))]
    if not public:
        return
    depth = min(len(names[path]) for path in public)
    tops = [path for path in public if len(names[path]) == depth]
    gathers = any(_gathers(layout, path) for path in tops if basename(path) == "__init__.py")
    name = ".".join(names[tops[0]]) if len(tops) == 1 else project.name or names[tops[0]][0]
    evidence = f"{manifest} ships `{name}`, whose modules are public unless their names start with `_`"
    yield Offer(name, "library", project.folder, tuple(public), evidence, doubtful=not gathers)
