"""The audited project's files, facts and resolvers, each loaded at first need."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from auditor import languages
from auditor.languages import dialect_of
from auditor.languages.base import Language, Resolver
from auditor.model.config import Config
from auditor.model.documents import Documents
from auditor.model.facts import FileFacts, Problem
from auditor.model.findings import Place
from auditor.model.symbols import At
from auditor.model.text import Source, decode
from auditor.model.tree import MAX_BYTES, Tree
from auditor.project.idioms import Idioms, idioms_of

Extractor = Callable[[Language, bytes, str], FileFacts]


def extract(language: Language, data: bytes, dialect: str) -> FileFacts:
    return language.extract(data, dialect)


class Project:
    """`extractor` lets the engine put a cache in front of the front ends."""

    def __init__(self, tree: Tree, config: Config, documents: Documents, extractor: Extractor = extract) -> None:
        self.tree = tree
        self.config = config
        self.documents = documents
        self.notes: dict[str, None] = {}
        self.resolver_reads: set[str] = set()
        self.parsed_bytes = 0
        self._extract = extractor
        self._sources: dict[str, Source] = {}
        self._problems: dict[str, Problem] = {}
        self._facts: dict[str, FileFacts] = {}
        self._resolvers: dict[str, Resolver] = {}
        self._idioms: dict[str, Idioms] = {}

    @cached_property
    def code(self) -> dict[str, str]:
        """The language of each source file, in path order."""
        return {path: name for path in sorted(self.tree.paths) if (name := languages.language_of(path))}

    @cached_property
    def languages(self) -> list[str]:
        return sorted(set(self.code.values()))

    def source(self, path: str) -> Source:
        if path not in self._sources:
            self._sources[path] = Source(path, self._read(path))
        return self._sources[path]

    def _read(self, path: str) -> bytes:
        try:
            data = self.tree.read(path)
        except OSError as error:
            self._problems[path] = Problem(0, 0, f"it cannot be read ({error.strerror or error})")
            return b""
        if len(data) > MAX_BYTES:
            self._problems[path] = Problem(0, 0, "it is larger than 5 MB")
            return b""
        text, bad_line = decode(data, path)
        data = text.encode()
        if bad_line is not None:
            starts = Source(path, data).starts
            offset = starts[min(bad_line, len(starts)) - 1]
            self._problems[path] = Problem(offset, offset, "it cannot be decoded")
        return data

    def facts(self, path: str) -> FileFacts:
        if path not in self._facts:
            name = languages.language_of(path)
            data = self.source(path).data
            self._facts[path] = self._extract(languages.load(name), data, dialect_of(path)) if name else FileFacts()
            self.parsed_bytes += len(data)
        return self._facts[path]

    def problem(self, path: str) -> Problem | None:
        """Why the file could not be read in full."""
        parsed = self.facts(path).problem
        return self._problems.get(path) or parsed

    def forget(self, path: str) -> None:
        """Drop a file's text and facts, to be loaded again if they are needed."""
        if path in self._facts:
            self.parsed_bytes -= len(self._sources[path].data)
        for known in (self._sources, self._problems, self._facts):
            known.pop(path, None)

    def forget_all(self) -> None:
        for path in list(self._sources):
            self.forget(path)

    def holds(self, path: str) -> bool:
        return path in self._sources

    def place(self, at: At) -> Place:
        return self.source(at.path).place(at.start, at.end)

    def resolver(self, language: str) -> Resolver:
        if language not in self._resolvers:
            self._resolvers[language] = self.new_resolver(language)
        return self._resolvers[language]

    def new_resolver(self, language: str) -> Resolver:
        return languages.load(language).resolver(_ResolverFiles(self))

    def resolver_for(self, path: str) -> Resolver:
        return self.resolver(self.code[path])

    def idioms(self, language: str) -> Idioms:
        if language not in self._idioms:
            self._idioms[language] = idioms_of(language, self.config)
        return self._idioms[language]


class _ResolverFiles:
    """The project as a resolver sees it, noting what is read."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.paths = project.tree.paths

    def text(self, path: str) -> str:
        self._project.resolver_reads.add(path)
        return self.own_text(path)

    def own_text(self, path: str) -> str:
        return self._project.source(path).data.decode()

    def facts(self, path: str) -> FileFacts:
        self._project.resolver_reads.add(path)
        return self._project.facts(path)

    def note(self, message: str) -> None:
        self._project.notes[message] = None
