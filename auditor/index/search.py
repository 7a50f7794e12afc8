"""Looking through the whole product for a name."""

from __future__ import annotations

import posixpath
import re
from itertools import islice
from typing import Literal

from auditor.index.names import Index
from auditor.languages.base import HOLE, ROOT
from auditor.model import facts as f
from auditor.model.symbols import Symbol


class Search:
    """Searches of all product files. `sought` records each word and its hits, so that a change can void results."""

    def __init__(self, index: Index) -> None:
        self.sought: dict[str, list[str]] = {}
        self._index = index
        self._project = index.project
        self._declarers: dict[tuple[str, str], list[str]] = {}
        self._copied: dict[Symbol, tuple[bool, list[str]]] = {}
        self._mentioning: dict[str, list[str]] = {}

    def definers(self, name: str, near: str) -> list[str]:
        """The product files, in the language of the file `near`, that define a name."""
        holding = self._index.layout.product_files(self._project.code.get(near), name)
        files = [path for path in holding if self._index.unit(path).declares(name)]
        self.sought.setdefault(name, []).extend(files)
        return files

    def mentions(self, word: str) -> bool:
        """Whether the text of any product file holds a word."""
        if word not in self._mentioning:
            self._mentioning[word] = list(islice(self._index.layout.product_files(holding=word), 1))
        self.sought.setdefault(word, []).extend(self._mentioning[word])
        return bool(self._mentioning[word])

    def spells(self, word: str) -> bool:
        """Whether any product file holds a word, and not only as a part of a longer one."""
        whole = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)".encode())
        for path in self._index.layout.product_files(holding=word):
            if whole.search(self._project.source(path).data):
                self.sought.setdefault(word, []).append(path)
                return True
        self.sought.setdefault(word, [])
        return False

    def is_only_copied(self, symbol: Symbol) -> bool:
        """Whether the product uses a definition only through copies made at import, which a patch of it misses."""
        name = symbol.name
        if symbol not in self._copied:
            files = list(self._index.layout.product_files(self._project.code.get(symbol.path), name))
            uses = {self._use_of(name, path, symbol.path) for path in files}
            self._copied[symbol] = ("copy" in uses and "lookup" not in uses), files
        is_copied, files = self._copied[symbol]
        self.sought.setdefault(name, []).extend(files)
        return is_copied

    def _use_of(self, name: str, path: str, home: str) -> Literal["", "copy", "lookup"]:
        unit = self._index.unit(path)
        bodies = [node.body for node in f.walk(*unit.body) if isinstance(node, f.Function)]
        for node in f.walk(*[statement for body in bodies for statement in body]):
            is_own = isinstance(node, f.Name) and node.id == name and path == home
            if is_own or (isinstance(node, f.Attr | f.Import) and name in _names_taken(node)):
                return "lookup"
        text = self._project.source(path).data
        for site in unit.top_level_sites():
            if site.binding is not None and site.binding.steps and site.binding.steps[-1].id == name:
                written = text[site.node.start : site.node.end]
                return "copy" if any(word in written for word in unit.language.copying_imports) else "lookup"
        return ""

    def private_declarer(self, name: str, near: str) -> Symbol | None:
        """Where the product declares a private name that the file `near` could mean."""
        unit = self._index.unit(near)
        if unit.language.private_to_package:
            files = [path for path in unit.module.files if name.encode() in self._project.source(path).data]
            files = [path for path in files if self._index.layout.is_product(path) and self._keeps_private(path, name)]
        else:
            key = name, unit.language.name
            if key not in self._declarers:
                self._declarers[key] = self._first_declarer(*key)
            files = self._declarers[key]
            self.sought.setdefault(name, []).extend(files)
        return Symbol(files[0], name, "variable") if files else None

    def _first_declarer(self, name: str, language: str) -> list[str]:
        likely = re.compile(rf"\b{re.escape(name)}\s*[=:(?!;]".encode())
        for path in self._index.layout.product_files(language, name):
            if likely.search(self._project.source(path).data) and self._keeps_private(path, name):
                return [path]
        return []

    def _keeps_private(self, path: str, name: str) -> bool:
        return name in self._project.facts(path).private

    def files_read(self, path: str) -> list[str]:
        """The project's files that a path, perhaps with unknown parts, may be. None if it may lie anywhere."""
        if path.startswith("/") and not path.startswith(ROOT):
            return []
        paths, relative = self._project.tree.paths, posixpath.normpath(path.removeprefix(ROOT).lstrip("/"))
        if HOLE not in relative:
            return [relative] if relative in paths else []
        prefix = relative[: relative.index(HOLE)]
        if "/" not in prefix:
            return []
        pattern = re.compile(".*".join(map(re.escape, relative.split(HOLE))))
        return sorted([file for file in paths if file.startswith(prefix) and pattern.fullmatch(file)])


def _names_taken(node: f.Attr | f.Import) -> list[str]:
    if isinstance(node, f.Attr):
        return [node.name]
    return [step.id for binding in node.bindings for step in binding.steps]
