"""What the documented entrypoints mean for a symbol: its way in, what guards it, what excuses it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import partial
from posixpath import basename, split
from typing import Protocol

from auditor.index.command_lines import commands_in, plugin_of
from auditor.index.exports import why_unshown
from auditor.index.handlers import ANY, Handler, HandlerFinder, Key
from auditor.index.names import DEFAULT, Index
from auditor.index.units import Unit
from auditor.languages.base import HOLE, Launch
from auditor.model import facts as f
from auditor.model.documents import Entrypoint, Target, WaysIn
from auditor.model.globs import Globs, GlobTable
from auditor.model.nodes import defines
from auditor.model.surface import KINDS, Kind
from auditor.model.symbols import NO_TAGS, Symbol, Tag, Tags
from auditor.project.naming import is_for_tests

DOUBTED = "?"
"""Stands for the file of a name that may be exported. The name is `ANY` for all, and `module.*` for all of a module."""


class Definitions(Protocol):
    """The questions that take evaluating a name, which the linker answers."""

    def homes(self, path: str, exported: Sequence[str]) -> set[Key]:
        """Where some names of a file are defined."""

    def exports(self, path: str, with_modules: bool) -> set[Key]:
        """Where all that a file exports is defined."""

    def delegates(self, path: str, name: str | None, is_command: bool) -> list[Symbol]:
        """The functions to which a `main` handler only hands over."""

    def member(self, path: str, name: str) -> Symbol | None: ...

    def imported_files(self, path: str) -> list[str]: ...


def _names(symbol: Symbol, wanted: str) -> bool:
    """Whether a symbol is the one that a document names, or a member of it."""
    return symbol.name == wanted or symbol.name.startswith(wanted + ".") or symbol.name.endswith("." + wanted)


class Boundaries:
    """Says of a symbol whether it is a handler, lies in a scope, or is allowed.

    `ways_in` remembers the symbols that the handlers resolve to. `consulted` are the files read to find them, on which
    every answer depends.
    """

    def __init__(self, index: Index, definitions: Callable[[], Definitions]) -> None:
        self._index = index
        self._project = index.project
        self._layout = index.layout
        self._definitions = definitions
        self.entrypoints = index.project.documents.entrypoints
        self.types = {entry.name: entry.type for entry in self.entrypoints}
        self.has_library = "library" in self.types.values()
        self.offering: dict[Kind, dict[str, None]] = {"route": {}, "command": {}}  # The names of those with operations.
        for entry in self.entrypoints:
            if kind := "route" if entry.openapi else KINDS.get(entry.type):
                self.offering[kind][entry.name] = None
        self.consulted: set[str] = set()
        self.ways_in: WaysIn = {}
        self._scopes = GlobTable([([target.path for target in entry.scope], entry) for entry in self.entrypoints])
        allowed = [target for entry in self.entrypoints for target in entry.allow]
        self._allowed_files = Globs(target.path for target in allowed if not target.symbol)
        self._allowed_symbols = GlobTable([([target.path], target.symbol) for target in allowed if target.symbol])
        self._mockable = [(Globs([each.path]), each) for entry in self.entrypoints for each in entry.mockable]
        self._commands = [(name, entry.name) for entry in self.entrypoints for name in entry.via]
        self.via = [(name.replace("::", "."), entry) for name, entry in self._commands]
        self.via_names = frozenset([name.rpartition(".")[2] for name, _ in self.via])
        self._handlers: list[Handler] | None = None
        self._handler_files: set[str] | None = None
        self._handlers_of: dict[str, list[Handler]] = {}
        self._finder: HandlerFinder | None = None
        self._allowed_elsewhere: set[Key] | None = None
        self._covering: dict[str, tuple[Entrypoint, ...]] = {}
        self._tags: dict[Symbol, Tags] = {}
        self._client_tags: dict[tuple[str, str], Tags] = {}
        self._guarded: dict[Symbol, bool] = {}
        self._trusted: dict[str, bool] = {}
        self._launched: dict[tuple[tuple[str, ...], str], list[Launch]] = {}
        self._started: dict[Launch, list[str]] = {}
        self._exports: dict[tuple[str, bool], frozenset[Key]] = {}

    def files_of(self, target: Target) -> list[str]:
        """The files that a handler names: itself, a glob's matches, or what a manifest publishes."""
        project = self._project
        matched = [target.path]
        if target.path not in project.tree.paths:
            glob = Globs([target.path if "/" in target.path or "*" in target.path else "/" + target.path])
            matched = [path for path in sorted(project.tree.paths) if glob.match(path)]
        files = [path for path in matched if path in project.code]
        for manifest in (path for path in matched if path not in project.code):
            files += [path for name in project.languages for path in project.resolver(name).public_files(manifest)]
        return files if len(files) < 2 else [path for path in files if not self._layout.is_named_test(path)]

    @property
    def handlers(self) -> list[Handler]:
        """Each handler's entrypoint, file and symbol."""
        if self._handlers is None:
            targets = [(entry, target) for entry in self.entrypoints for target in entry.handlers]
            self._handlers = [
                (entry, path, target.symbol) for entry, target in targets for path in self.files_of(target)
            ]
        return self._handlers

    def handlers_of(self, entrypoint: str) -> list[Handler]:
        if not self._handlers_of:
            for handler in self.handlers:
                self._handlers_of.setdefault(handler[0].name, []).append(handler)
        return self._handlers_of.get(entrypoint, [])

    def is_trusted(self, path: str) -> bool:
        """Whether a file is in `helpers` or `probes`, and so may look inside the product."""
        if path not in self._trusted:
            self._trusted[path] = self._layout.is_helper(path) or self._layout.is_probe(path)
        return self._trusted[path]

    def is_handler_file(self, path: str) -> bool:
        if self._handler_files is None:
            modules = [self._project.resolver_for(file).module_of(file) for _, file, _ in self.handlers]
            self._handler_files = {file for module in modules for file in module.files}
        return path in self._handler_files

    def is_script(self, path: str) -> bool:
        """Whether a file is the handler of a command, and its top level makes a call when it is loaded."""
        if not any(file == path and entry.type == "cli" for entry, file, _ in self.handlers):
            return False
        self.consulted.add(path)
        statements = [node for node in self._index.unit(path).body if not defines(node)]
        return any(type(node) is f.Call for node in f.walk(*statements))

    def covering(self, path: str) -> tuple[Entrypoint, ...]:
        """The entrypoints in whose scope a product file lies."""
        if path not in self._covering:
            found = tuple(self._scopes.matching(path))
            self._covering[path] = found if found and not self._layout.excluded(path) else ()
        return self._covering[path]

    def is_allowed(self, symbol: Symbol) -> bool:
        return self._allowed_files.match(symbol.path) or is_for_tests(symbol.path) or self.is_allowed_by_name(symbol)

    def is_allowed_by_name(self, symbol: Symbol, exactly: bool = False) -> bool:
        """Whether `allow` names the symbol or, unless `exactly`, something that it is a member of."""
        named = [name for name in self._allowed_symbols.matching(symbol.path) if _names(symbol, name)]
        if exactly:
            return any(f".{symbol.name}".endswith(f".{name}") for name in named)
        return bool(named) or self._is_among(symbol, self._allowed_by_reexport())

    def _allowed_by_reexport(self) -> set[Key]:
        """`allow` may name a symbol by the file that re-exports it."""
        if self._allowed_elsewhere is None:
            self._allowed_elsewhere = set()
            for target in [target for entry in self.entrypoints for target in entry.allow]:
                if target.symbol and "." not in target.symbol:
                    for path in self.files_of(target):
                        self._allowed_elsewhere |= self._named(path, target.symbol)
        return self._allowed_elsewhere

    def is_mockable(self, symbol: Symbol) -> bool:
        """Whether `mockable` lists a symbol, what holds it, or a name under which it is re-exported."""
        for files, target in self._mockable:
            if files.match(symbol.path) and (not target.symbol or _names(symbol, target.symbol)):
                return True
            name = target.symbol
            if name and any((symbol.path, symbol.root) in self._named(path, name) for path in self.files_of(target)):
                return True
        return False

    def is_guarded(self, symbol: Symbol) -> bool:
        """Whether tests must not use a symbol: it is in a scope, and not allowed, a handler or a library's export."""
        guarded = self._guarded.get(symbol)
        if guarded is None:
            guarded = self._guarded[symbol] = bool(self.covering(symbol.path)) and not (
                self.is_allowed(symbol) or self.entry_tags(symbol) or self.is_library_export(symbol)
            )
        return guarded

    def is_command(self, symbol: Symbol) -> bool:
        return any(self.types[tag.name] == "cli" for tag in self.entry_tags(symbol))

    def is_library_export(self, symbol: Symbol) -> bool:
        handlers = self._nearest_first(symbol)
        return any(entry.type == "library" and self._exports_symbol(entry, path, symbol) for entry, path, _ in handlers)

    def is_in_doubt(self, symbol: Symbol) -> bool:
        """Whether a symbol may be a way in or be allowed, by an export that cannot be traced."""
        if symbol.kind == "unshown" and why_unshown(self._index, symbol):
            return True
        language, (folder, file) = self._index.unit(symbol.path).language, split(symbol.path)
        stem = file.partition(".")[0]
        module = basename(folder) if stem in language.folder_files else stem
        doubts = {(DOUBTED, symbol.root), (DOUBTED, f"{module}.{ANY}")}
        if not language.looks_private(symbol.root):
            doubts.add((DOUBTED, ANY))
        handlers = [handler for entry in self.covering(symbol.path) for handler in self.handlers_of(entry.name)]
        for entry, path, name in handlers:
            if name or entry.type == "library":
                found = self._named(path, name) if name else self._exported(entry, path)
                if not doubts.isdisjoint(found):
                    return True
        return not doubts.isdisjoint(self._allowed_by_reexport())

    def is_named_handler(self, symbol: Symbol) -> bool:
        """Whether the symbol is named as a handler, or is a function that a `main` handler hands over to."""
        return any(
            (name and path == symbol.path and symbol.name.rpartition(".")[2] == name.rpartition(".")[2])
            or (symbol.path, symbol.name) in self._delegates(entry, path, name)
            for entry, path, name in self._nearest_first(symbol)
        )

    def entry_tags(self, symbol: Symbol) -> Tags:
        """A tag for each entrypoint that using this symbol goes through."""
        tags = self._tags.get(symbol)
        if tags is None:
            self._tags[symbol] = NO_TAGS
            entered: set[str] = set()
            for entry, path, name in self._nearest_first(symbol):
                if entry.name not in entered and self._enters(symbol, entry, path, name):
                    entered.add(entry.name)
                    if len(entered) == len(self.entrypoints):
                        break
            tags = self._tags[symbol] = frozenset(Tag("entry", name, symbol) for name in entered)
        return tags

    def _nearest_first(self, symbol: Symbol) -> Iterator[Handler]:
        if self._finder is None:
            self._finder = HandlerFinder(self.handlers, self._project.code, self._leads_to)
        return self._finder.candidates(symbol)

    def _leads_to(self, entry: Entrypoint, path: str, name: str | None) -> frozenset[Key]:
        homes = self._exported(entry, path) if name is None else self._named(path, name)
        return homes | self._delegates(entry, path, name)

    def _enters(self, symbol: Symbol, entry: Entrypoint, path: str, name: str | None) -> bool:
        if self._project.code.get(symbol.path) != self._project.code[path] or not symbol.name:
            return False
        if name is None:
            if self._exports_symbol(entry, path, symbol) and not self._only_assists(entry, path, symbol):
                return True
        elif (path == symbol.path and _names(symbol, name)) or self._is_among(symbol, self._named(path, name)):
            return True
        found = self._delegates(entry, path, name)
        return (symbol.path, symbol.name) in found or (symbol.path, symbol.root) in found

    def _only_assists(self, entry: Entrypoint, path: str, export: Symbol) -> bool:
        """Whether an export of a program's file is a constant or, in a script, a helper that is not the command."""
        if entry.type == "library" or export.kind == "constant":
            return entry.type != "library"
        if entry.type != "cli" or export.kind not in ("function", "class") or not self.is_script(path):
            return False
        unit = self._index.unit(export.path)
        if "names-program" in unit.idioms.kinds(f"<name>.{export.root.lower()}"):
            return False
        if (export.path, export.root) in self._named(path, DEFAULT):
            return False
        written = unit.definitions.get(export.root, ())
        return not any(isinstance(node, f.Function) and node.decorators for node in written)

    def _learnt(self, path: str, question: str, work: Callable[[], Iterable[Key]]) -> frozenset[Key]:
        known = self.ways_in.get((path, question))
        if known is None:
            self.consulted.add(path)
            self.ways_in[path, question] = frozenset()
            known = self.ways_in[path, question] = frozenset(work())
        return known

    def _named(self, path: str, name: str) -> frozenset[Key]:
        return self._learnt(path, name, partial(self._definitions().homes, path, [name] if "." not in name else []))

    def _exported(self, entry: Entrypoint, path: str) -> frozenset[Key]:
        is_library = entry.type == "library"
        if (path, is_library) not in self._exports:
            work = partial(self._definitions().exports, path, is_library)
            self._exports[path, is_library] = self._learnt(path, f"<exports, as {entry.type}>", work)
        return self._exports[path, is_library]

    def _exports_symbol(self, entry: Entrypoint, path: str, symbol: Symbol) -> bool:
        if self._project.code.get(symbol.path) != self._project.code[path]:
            return False
        exported = self._exported(entry, path)
        return self._is_among(symbol, exported) or (symbol.kind == "unshown" and (symbol.path, ANY) in exported)

    def _is_among(self, symbol: Symbol, homes: Set[Key]) -> bool:
        """A method goes with its type, in whichever file of the package it is written."""
        if (symbol.path, symbol.root) in homes:
            return True
        if not homes or "." not in symbol.name:
            return False
        siblings = self._project.resolver_for(symbol.path).module_of(symbol.path).files
        return any((file, symbol.root) in homes for file in siblings)

    def _delegates(self, entry: Entrypoint, path: str, name: str | None) -> frozenset[Key]:
        if (name or "main").lower() != "main" or (name is None and entry.type == "library"):
            return frozenset()

        def find() -> list[Key]:
            found = self._definitions().delegates(path, name, entry.type == "cli")
            return [(symbol.path, symbol.name) for symbol in found]

        return self._learnt(path, f"<delegates of {name}, as {entry.type}>", find)

    def names_of_handler(self, entry: Entrypoint, path: str, name: str | None) -> list[str]:
        """The top-level names by which a test can use a handler: its own or its file's exports, and its delegates.

        A script's variables are left out, since they have everyday names and are not there to be imported.
        """
        homes = self._exported(entry, path) if name is None else self._named(path, name) | {(path, name)}
        if name is None and entry.type == "cli":
            functions = {node.name.id for node in self._index.unit(path).declarations() if node.name}
            homes = frozenset([home for home in homes if home[0] != path or home[1] in functions])
        return [found for _, found in homes | self._delegates(entry, path, name) if found not in ("", ANY)]

    def via_tags(self, name: str) -> Tags:
        """A tag for each entrypoint whose `via` has this name."""
        if name.rpartition(".")[2] not in self.via_names:
            return NO_TAGS
        return frozenset([Tag("entry", entry) for via, entry in self.via if via == name])

    def client_tags(self, unit: Unit) -> Tags:
        """Tags for the nearest HTTP entrypoints, to which a framework's own test client is bound."""
        key = unit.language.name, unit.resolver.package_of(unit.path)
        if key not in self._client_tags:
            self._client_tags[key] = self._nearest_servers(unit)
        return self._client_tags[key]

    def _nearest_servers(self, unit: Unit) -> Tags:
        project = self._project
        served = [(entry.name, path) for entry, path, _ in self.handlers if entry.type in ("http", "websocket")]
        alike = [(name, path) for name, path in served if project.code[path] == unit.language.name]
        package = unit.resolver.package_of(unit.path)
        near = [(name, path) for name, path in alike if unit.resolver.package_of(path) == package]
        names = [name for name, _ in near or alike or served] or [e.name for e in self.entrypoints if e.type == "http"]
        return frozenset(Tag("entry", name) for name in names)

    def launched(self, words: list[str], caller: str) -> tuple[Tags, tuple[str, ...]]:
        """The entrypoints whose program a command line runs, and those whose program it only builds."""
        runs: set[str] = set()
        builds: set[str] = set()
        line = " ".join([words[0].rpartition("/")[2], *words[1:], ""]) if words else ""
        runs.update(entry for name, entry in self._commands if line.startswith(name + " ") and HOLE not in name)
        for launch in self._launches(words, caller):
            if launch not in self._started:
                self._started[launch] = self._started_by(launch)
            (builds if launch.builds else runs).update(self._started[launch])
        return frozenset(Tag("entry", name) for name in runs), tuple(sorted(builds))

    def runs_scoped_program(self, words: list[str], caller: str) -> bool:
        """Whether a command line runs a program of the product, which may be a way in that is not documented."""
        return any(self._layout.is_product(each.path) for each in self._launches(words, caller) if not each.builds)

    def _launches(self, words: list[str], caller: str) -> list[Launch]:
        project, key = self._project, (tuple(words), caller)
        if key not in self._launched:
            languages = [name for name in project.languages if words or name == project.code.get(caller)]
            resolvers = [project.resolver(name) for name in languages] if self.entrypoints else []
            lines = [words, *[command for command in commands_in(words) if command != words]]
            lines += [plugin for line in lines if (plugin := plugin_of(line))]
            found = [launch for each in resolvers for line in lines for launch in each.launches(line, caller)]
            self._launched[key] = list(dict.fromkeys(found))
        return self._launched[key]

    def _only_loads(self, entry: Entrypoint, handler: str, path: str) -> bool:
        """Whether a command's handler is a launcher that loads just this file, and takes no name from it."""
        if entry.type != "cli":
            return False
        self.consulted.add(handler)
        sites = [site for site in self._index.unit(handler).all_sites() if site.resolution.module]
        files = {file for site in sites if site.resolution.module for file in site.resolution.module.files}
        return files == {path} and not any(
            site.binding and (site.binding.local or site.binding.steps) for site in sites
        )

    def _started_by(self, launch: Launch) -> list[str]:
        if launch.path not in self._project.code:
            return [entry.name for entry in self.entrypoints if any(h.path == launch.path for h in entry.handlers)]
        self.consulted.add(launch.path)
        files = set(self._index.unit(launch.path).module.files)
        direct = [(entry, name) for entry, path, name in self.handlers if path in files]
        exact = [entry.name for entry, name in direct if name == launch.symbol]
        if direct:
            return exact or [entry.name for entry, _ in direct]
        started = self._definitions().member(launch.path, launch.symbol) if launch.symbol else None
        if started is not None and (tags := self.entry_tags(started)):
            return [tag.name for tag in tags]
        if behind := [entry.name for entry, path, _ in self.handlers if self._only_loads(entry, path, launch.path)]:
            return behind
        for _ in range(2):  # A launcher script imports the handler's file, directly or through one more.
            files = {file for path in sorted(files) for file in self._definitions().imported_files(path)}
            reached = [entry for entry, path, _ in self.handlers if path in files]
            if reached:
                return [entry.name for entry in [entry for entry in reached if entry.type != "library"] or reached]
        return []
