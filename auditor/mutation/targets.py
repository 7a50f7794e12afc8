"""What in the product a violation can be aimed at. No scope rules a file out, or no gap in them could show."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from random import Random

from auditor import languages
from auditor.languages.planting import ProductName
from auditor.model import facts as f
from auditor.project.files import Project
from auditor.project.layout import Layout

_FILES_TRIED = 8


class Targets:
    """The product of one language. It includes what only `helpers` or `probes` takes out of it."""

    def __init__(self, project: Project, language: str, area_of: Callable[[str], str]) -> None:
        self._project = project
        self._language = language
        self._area_of = area_of
        self._deck: list[str] = []

    @cached_property
    def _files(self) -> list[str]:
        project = self._project
        config = project.config._replace(helpers=(), probes=())
        layout = Layout(Project(project.tree, config, project.documents))
        return [path for path in layout.product_files(self._language) if not layout.is_sample(path)]

    def _grouped(self, key: Callable[[str], str]) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for path in self._files:
            groups.setdefault(key(path), []).append(path)
        return groups

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        return self._grouped(posixpath.dirname)

    @cached_property
    def _areas(self) -> dict[str, list[str]]:
        return self._grouped(self._area_of)

    def draw(self, random: Random) -> list[ProductName]:
        """The functions of a file in the next area.

        Each has its turn, so a small folder is not overlooked, and a tree of examples is one gap and not fifty.
        """
        if not self._deck:
            self._deck = random.sample(list(self._areas), len(self._areas))
        files = self._areas[self._deck.pop()] if self._deck else []
        tried = random.sample(files, min(len(files), _FILES_TRIED))
        return next(filter(None, (list(self._callables(path)) for path in tried)), [])

    def _callables(self, path: str) -> Iterator[ProductName]:
        """Nothing inert. A class with a base may be an exception, and one with no constructor cannot be called."""
        for target, node in self._exported(path):
            is_plain_class = isinstance(node, f.Class) and node.kind == "class" and node.constructor and not node.bases
            if is_plain_class or isinstance(node, f.Function):
                yield target

    def _exported(self, path: str) -> Iterator[tuple[ProductName, f.Node]]:
        defined = self._defined(path)
        for name, local in self._project.facts(path).exports.items():
            if local in defined and not name.startswith("_") and not name.endswith("!"):
                target, node = defined[local]
                yield target._replace(name="default" if name == f.WHOLE else name, is_whole=name == f.WHOLE), node

    def _defined(self, path: str) -> dict[str, tuple[ProductName, f.Node]]:
        found: dict[str, tuple[ProductName, f.Node]] = {}
        for node in self._project.facts(path).body:
            if isinstance(node, f.Function) and node.name and not node.owner:
                found[node.name.id] = ProductName(path, node.name.id, "function"), node
            elif isinstance(node, f.Class) and node.name:
                found[node.name.id] = ProductName(path, node.name.id, "class" if node.kind == "class" else "type"), node
            elif isinstance(node, f.Assign) and isinstance(node.target, f.Name):
                found[node.target.id] = ProductName(path, node.target.id, "variable"), node.value or node
        return found

    def private(self, random: Random, near: str) -> list[ProductName]:
        """The private names of one file: its own, and the members of the classes that it exports."""
        language = languages.load(self._language)
        files = self._folders.get(posixpath.dirname(near), []) if language.private_to_package else self._files
        for path in random.sample(files, min(len(files), _FILES_TRIED)):
            found = [target for name, (target, _) in self._defined(path).items() if language.looks_private(name)]
            for target, node in self._exported(path):
                if isinstance(node, f.Class) and target.kind == "class":
                    found += [target._replace(member=name) for name in sorted(node.private)]
            if found:
                return found
        return []

    def _holding(self, word: str) -> Iterator[str]:
        return (path for path in self._files if word.encode() in self._project.source(path).data)

    def named(self, term: str) -> ProductName | None:
        """The one definition that a contract's term, such as `billing.charge`, names. A class comes with a method."""
        *qualifiers, name = re.findall(r"[\w$]+", term) or [""]
        found = [
            (target, node)
            for path in (self._holding(name) if name else ())
            for target, node in self._exported(path)
            if target.name == name and set(qualifiers) <= set(re.findall(r"\w+", f"{path} {self._module_name(path)}"))
        ]
        if len(found) != 1:
            return None
        return _with_method(*found[0])

    def replaceable(self, random: Random) -> list[ProductName]:
        """The functions, the variables that hold one, and the classes and interfaces of some files, shuffled."""
        found = [
            _with_method(target, node)
            for path in random.sample(self._files, min(len(self._files), _FILES_TRIED))
            for target, node in self._exported(path)
            if isinstance(node, f.Function) or (isinstance(node, f.Class) and node.kind != "enum" and not node.bases)
        ]
        return random.sample(found, len(found))

    def _module_name(self, path: str) -> str:
        return self._project.resolver_for(path).module_of(path).name

    def takers(self, name: str) -> list[ProductName]:
        """The functions, and the methods that need no instance, with a parameter of this type."""
        found = []
        for path in self._holding(name):
            exports = self._project.facts(path).exports
            for node in self._project.facts(path).body:
                if isinstance(node, f.Function) and node.name and not node.receiver:
                    types = f.walk(*(param.type for param in node.params if param.type))
                    is_taker = any(name in (getattr(each, "id", ""), getattr(each, "name", "")) for each in types)
                    if is_taker and (node.owner or node.name.id) in exports:
                        member = node.name.id if node.owner else ""
                        found.append(ProductName(path, node.owner or node.name.id, "function", member))
        return found


def _with_method(target: ProductName, node: f.Node) -> ProductName:
    if not isinstance(node, f.Class):
        return target
    methods = (each.name.id for each in node.body if isinstance(each, f.Function) and each.name)
    return target._replace(member=next((each for each in methods if each.isalnum() and each != node.constructor), ""))
