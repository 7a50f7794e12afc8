"""Whether a file's tests may drive a program or a server, judged by its words, which saves following unit tests.

A word leads in if it names a handler, a `via`, or a library's way to start a program or to get a client. So does the
name of any test support whose text has such a word. This errs towards yes: following the tests then decides.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from auditor.index.boundaries import Boundaries
from auditor.index.names import DEFAULT, Index, Space
from auditor.index.units import Unit
from auditor.model import facts as f
from auditor.model.nodes import defines, spelling

_WORD = re.compile(rb"\w+")
_PLACEHOLDER = re.compile(r"<\w+>|\w*\*(?:[A-Z]\w*)?")
_STARTING = ("spawn", "run-module", "run-file", "run-scripts")

Words = frozenset[bytes]


class _Part(NamedTuple):
    """A top-level statement: the `names` that it gives a value, and the `words` of its text."""

    names: Words
    words: Words


class _Support(NamedTuple):
    """A test-side file. `imports` pairs each name that stands for a whole module with that module's files."""

    words: Words
    parts: list[_Part]
    imports: list[tuple[bytes, list[str]]]


def _words(text: bytes) -> Words:
    return frozenset(_WORD.findall(text))


def support_of(index: Index, paths: list[str]) -> list[str]:
    """These files, and the test-side files that they see or import, directly or through others."""
    found, seen = list(paths), set(paths)
    for importer in found:
        unit = index.unit(importer)
        files = list(unit.module.files)
        for site in unit.top_level_sites():
            start = site.resolution.module
            # A package of the product holds no support, and need not be read to see where a step leads.
            if start is not None and index.symbol_of(Space(start)) is None:
                files += [file for space in index.route(site) for file in space.module.files]
        for file in files:
            if file not in seen and file in index.project.code and not index.layout.is_product(file):
                seen.add(file)
                found.append(file)
    return found


class Leads:
    """`read` are the files on which the latest answer depends."""

    def __init__(self, index: Index, boundaries: Boundaries) -> None:
        self.read: list[str] = []
        self._index = index
        self._boundaries = boundaries
        self._types = {entry.type for entry in boundaries.entrypoints} - {"library"}
        self._handlers: set[str] = set()
        self._scripts: set[str] = set()
        self._entry_words: Words | None = None
        self._inline_support: Words | None = None
        self._idioms: dict[tuple[str, str], list[list[bytes]]] = {}
        self._supports: dict[str, _Support] = {}
        self._leading: dict[frozenset[str], tuple[Words, set[str], Words]] = {}

    def may_drive(self, path: str) -> bool:
        self.read = []
        index = self._index
        if not self._types:
            return False
        words = _words(index.project.source(path).data)
        is_inline, names_a_way_in = index.layout.is_product(path), not words.isdisjoint(self._ways_in())
        if self._library_words(path, _STARTING, words) or (names_a_way_in and not is_inline):
            return True
        if is_inline and names_a_way_in and self._shares_a_package_with_a_handler(path):
            return True
        if is_inline and words.isdisjoint(self._support_among_product()):
            return False
        ambient = [file for file in index.unit(path).resolver.ambient(path) if file in index.project.code]
        self.read = support_of(index, [path, *ambient])[1:]
        names, files, seen = self._through(frozenset(self.read))
        if not words.isdisjoint(names) or not words.isdisjoint(self._client_words(path, words | seen)):
            return True
        return any(not files.isdisjoint(module) for _, module in self._whole_imports(index.unit(path)))

    def _ways_in(self) -> Words:
        if self._entry_words is None:
            names = [word for via, _ in self._boundaries.via for word in re.findall(r"\w+", via.split(" ")[0])[-1:]]
            for entry, path, name in self._boundaries.handlers:
                if entry.type != "library":
                    self._handlers.add(path)
                    names += self._boundaries.names_of_handler(entry, path, name)
                    if name is None and entry.type == "cli":
                        self._scripts.add(path)
            self._entry_words = _words(" ".join(names).encode()) - {DEFAULT.encode()}
        return self._entry_words

    def _shares_a_package_with_a_handler(self, path: str) -> bool:
        """The tests inside another package's code are of something that the handler uses."""
        package_of = self._index.project.resolver_for(path).package_of
        return any(package_of(handler) == package_of(path) for handler in self._handlers)

    def _support_among_product(self) -> Words:
        """The names of the modules of test support that the tests inside a product file can use."""
        if self._inline_support is None:
            layout = self._index.layout
            files = [path for path in layout.project.code if not layout.in_test_folder(path)]
            modules = [
                layout.project.resolver_for(path).module_of(path) for path in files if not layout.is_product(path)
            ]
            self._inline_support = frozenset(
                [word for each in modules for word in _WORD.findall(each.name.encode())[-1:]]
            )
        return self._inline_support

    def _library_words(self, path: str, kinds: tuple[str, ...], present: Words) -> Words:
        """The last word of each idiom of these kinds whose words are all present."""
        language = self._index.project.code[path]
        found: list[bytes] = []
        for kind in kinds:
            if (language, kind) not in self._idioms:
                patterns = self._index.project.idioms(language).words(kind)
                spelt = [_PLACEHOLDER.sub("", name) or name for name in patterns]
                self._idioms[language, kind] = [_WORD.findall(name.encode()) for name in spelt]
            found += [idiom[-1] for idiom in self._idioms[language, kind] if idiom and present.issuperset(idiom)]
        return frozenset(found)

    def _client_words(self, path: str, present: Words) -> Words:
        is_served = not self._types.isdisjoint(("http", "websocket"))
        return self._library_words(path, ("client",) if is_served else (), present)

    def _through(self, paths: frozenset[str]) -> tuple[Words, set[str], Words]:
        """The names in some support that lead in, the files that have one, and all the words of that support."""
        if paths not in self._leading:
            supports = {path: self._support(path) for path in paths}
            seen = frozenset([word for support in supports.values() for word in support.words])
            own = {
                path: self._library_words(path, _STARTING, support.words) | self._client_words(path, seen)
                for path, support in supports.items()
            }
            names, files = set(self._ways_in()), set(self._handlers)
            size = -1
            while size < len(names) + len(files):
                size = len(names) + len(files)
                for path, support in supports.items():
                    local = own[path].union([name for name, module in support.imports if not files.isdisjoint(module)])
                    for part in support.parts:
                        if not part.words.isdisjoint(names) or not part.words.isdisjoint(local):
                            names |= part.names
                            files.add(path)
            self._leading[paths] = frozenset(names), files, seen
        return self._leading[paths]

    def _support(self, path: str) -> _Support:
        if path not in self._supports:
            unit, data = self._index.unit(path), self._index.project.source(path).data
            parts = [_Part(_names_given(node), _words(data[node.start : node.end])) for node in unit.body]
            renamed = [
                (binding.local, binding.steps[-1].id)
                for node in unit.imports
                for binding in node.bindings
                if binding.steps
            ]
            for name, original in [*renamed, *unit.facts.exports.items()]:
                parts.append(_Part(frozenset([(name or "").encode()]), frozenset([original.encode()])))
            self._supports[path] = _Support(_words(data), parts, self._whole_imports(unit))
        return self._supports[path]

    def _whole_imports(self, unit: Unit) -> list[tuple[bytes, list[str]]]:
        """Such an import may take a value under any name. So does any import from a script."""
        found = []
        for site in unit.all_sites():
            module, binding = site.resolution.module, site.binding
            steps = [step.id for step in binding.steps] if binding else []
            is_whole = steps in ([], [DEFAULT]) and not unit.language.private_to_package
            if module is not None and (is_whole or not self._scripts.isdisjoint(module.files)):
                found.append((((binding.local if binding else "") or "").encode(), list(module.files)))
        return found


def _names_given(statement: f.Node) -> Words:
    """The names that a statement declares, and those of the shared variables that it writes."""
    names = [statement.name.id] if isinstance(statement, f.Function | f.Class) and statement.name else []
    if isinstance(statement, f.Import):
        return frozenset()
    for node in f.walk(statement):
        if not isinstance(node, f.Assign):
            continue
        is_shared = not node.declares and isinstance(node.target, f.Name | f.Items)
        if is_shared or node is statement or not defines(statement):
            names += [spelling(target) for target in f.walk(node.target)]
    return frozenset([name.encode() for name in names if name])
