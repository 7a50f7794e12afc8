"""The entrypoints that manifests and frameworks suggest, before any test is looked at."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from posixpath import basename, dirname

from auditor.adoption import applications, knowledge
from auditor.adoption.applications import Maker
from auditor.adoption.covers import cover, literal
from auditor.adoption.graph import Graph
from auditor.adoption.proposal import Entry, Spot
from auditor.languages.adopting import Offer, offers
from auditor.model.facts import Assign, Function
from auditor.output.words import counted
from auditor.project.layout import folders_of

_MOST_PROGRAMS = 6
_MOST_LIBRARIES = 3
_MOST_SCOPE_GLOBS = 10
_SERVING_DEPTH = 4


class Candidates:
    """`reserve` holds the libraries that only tests can show to be libraries, and whether each is doubtful.

    `makers` are where each application is built. `by_name` are the entries whose framework needs no imports.
    `sealed` are each library's packages of which tests can name only what is public.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._behind: dict[Entry, set[str]] = {}
        self.sealed: dict[Entry, set[str]] = {}
        self.by_name: set[Entry] = set()
        self._scripts: list[Entry] = []
        self.entries: list[Entry] = []
        self.reserve: dict[Entry, bool] = {}
        self.makers: dict[Entry, set[Spot]] = {}
        for language in graph.project.languages:
            self._add_language(language)
        if any(not entry.optional for entry in self.entries if entry not in self._scripts):
            for entry in self._scripts:
                entry.optional = True
        _name_apart([*self.entries, *self.reserve])

    def _add_language(self, language: str) -> None:
        graph = self._graph
        declared = [
            offer._replace(files=files)
            for offer in offers(language, graph.project.resolver(language))
            if (files := tuple(path for path in offer.files if self._can_start(offer, path)))
        ]
        served = self._applications(language, applications.makers(graph, language))
        programs = self._programs(language, [offer for offer in declared if offer.type == "cli"], served)
        libraries = []
        for offer in (offer for offer in declared if offer.type == "library"):
            rivals = [
                entry
                for entry in (*served, *programs)
                if entry.folder == offer.folder and entry not in self._scripts
                if not knowledge.is_aside(entry.starts[0].path, entry.folder)
            ]
            own = (entry for entry in rivals if entry in served and not self._is_showcase(entry, offer))
            is_served = any(map(self._is_deployed, own))
            if is_served and offer.doubtful:
                continue
            if (rivals and offer.doubtful) or (is_served and not offer.manifest):
                self.reserve[self._library(language, [offer])] = offer.doubtful
            else:
                libraries.append(offer)
                for entry in rivals:
                    entry.optional |= entry in served and not self._is_deployed(entry)
        central = [offer for offer in libraries if not all(map(knowledge.is_aside, offer.files))]
        groups = [central] if len(central) > _MOST_LIBRARIES else [[offer] for offer in central]
        groups += [[offer] for offer in libraries if offer not in central]
        self.entries += [*served, *programs, *(self._library(language, group) for group in groups)]
        for entry in (*served, *programs):
            self.set_scope(entry)

    def _is_showcase(self, entry: Entry, offer: Offer) -> bool:
        """Whether an application lies in a folder apart from what the manifest ships, as a sandbox site does."""
        path = entry.starts[0].path
        top = _source_root(path, offer.folder, bool)
        is_apart = top != path and not any(file.startswith(top + "/") for file in offer.files)
        return is_apart and self._graph.project.resolver_for(path).is_published(offer.files[0])

    def _is_deployed(self, entry: Entry) -> bool:
        """Libraries build servers too, but not as a program, on import, or in an application factory."""
        for spot in self.makers[entry]:
            for part in (part for name, part in self._graph.parts(spot.path) if name == spot.name):
                value = part.value if isinstance(part, Assign) else part
                is_function = isinstance(value, Function) and not value.owner
                if knowledge.is_factory(spot.name) if is_function else isinstance(part, Assign):
                    return True
        return bool(entry.commands)

    def add_application(self, spot: Spot, evidence: str) -> None:
        language, folder = self._graph.project.code[spot.path], self._graph.product[spot.path]
        entry = Entry("api", "http", language, folder, evidence, "requests to the application", [])
        entry.add_handler(spot)
        self.set_scope(entry)
        self.makers[entry] = {spot}
        self.entries.append(entry)
        _name_apart([*self.entries, *self.reserve])

    def _can_start(self, offer: Offer, path: str) -> bool:
        if offer.type == "library" and not offer.manifest and knowledge.is_example(path, offer.folder):
            # A folder of examples in a module can be imported, but a `tools` package inside a library is API.
            return path in self._graph.product and self._graph.project.resolver_for(path).is_published(path)
        return path in self._graph.product

    def _applications(self, language: str, makers: Iterable[Maker]) -> list[Entry]:
        graph = self._graph
        groups: dict[tuple[str, str, str, str], dict[Spot, Maker]] = {}
        for maker in makers:
            path, framework = maker.spot.path, maker.framework
            aside = dirname(path) if knowledge.is_aside(path, graph.product[path]) else ""
            key = (graph.product[path], aside, framework.type, framework.name)
            groups.setdefault(key, {}).setdefault(maker.spot, maker)
        entries = []
        for (folder, _, kind, name), group in groups.items():
            # Of a server and the routers that it mounts, only the outermost is the way in.
            inner = graph.reach([spot for spot in group if spot.name], 2) if len(group) > 1 else set()
            outer = [maker for spot, maker in group.items() if spot not in inner or maker.framework.argument]
            first = (outer or list(group.values()))[0]
            name = name or ("api" if kind == "http" else kind)
            entry = Entry(name, kind, language, folder, first.evidence, first.framework.test_via, [])
            for maker in outer or [first]:
                entry.add_handler(maker.spot, maker.evidence if maker.evidence != first.evidence else "")
            entry.optional = knowledge.is_aside(first.spot.path)
            if first.framework.whole:
                self._behind[entry] = self._all_beside(entry, first.spot.path)
                self.by_name.add(entry)
            entry.via = dict.fromkeys(first.framework.via, "the framework's own way in")
            self.makers[entry] = set(group)
            entries.append(entry)
        return entries

    def _all_beside(self, entry: Entry, start: str) -> set[str]:
        """The package's code in folders, for a framework that finds it without imports."""
        code = self._graph.project.code
        return {
            path
            for path, folder in self._graph.product.items()
            if folder == entry.folder and code[path] == entry.language and dirname(path) != folder
            if knowledge.is_aside(path, folder) <= knowledge.is_aside(start, folder)
        }

    def _programs(self, language: str, declared: list[Offer], served: list[Entry]) -> list[Entry]:
        entries: list[Entry] = []
        for offer in sorted(declared, key=lambda offer: (not offer.installed, offer.doubtful)):
            spot = Spot(offer.files[0], offer.symbol or "")
            is_aside = knowledge.is_aside(offer.folder + "/" if offer.installed else spot.path)
            same = self._same_program(offer, spot, entries)
            homes = [same] if same else [] if is_aside else self._servers_of(offer, spot, served)
            if not homes:
                homes = [
                    Entry(offer.name, "cli", language, offer.folder, offer.evidence, f"the {offer.name} command", [])
                ]
                homes[0].optional = is_aside
                entries += homes
                self._scripts += homes if offer.doubtful else ()
            for entry in homes:
                if spot.name or not any(start.path == spot.path for start in entry.starts):
                    entry.add_handler(spot, offer.evidence if offer.evidence != entry.evidence else "")
                entry.commands.add(offer.name)
        central = [entry for entry in entries if not entry.optional]
        for entry in sorted(central, key=lambda entry: entry.starts[0].path.count("/"))[_MOST_PROGRAMS:]:
            entry.optional = True
        return entries

    def _same_program(self, offer: Offer, spot: Spot, entries: list[Entry]) -> Entry | None:
        started = set() if spot.name else self._graph.references(spot)
        for entry in entries:
            same_start = any(start.path == spot.path and spot.name in ("", start.name) for start in entry.starts)
            same_name = entry.folder == offer.folder and offer.name in entry.commands and not spot.name
            if same_start or same_name or not started.isdisjoint(entry.starts):
                return entry
        return None

    def _servers_of(self, offer: Offer, spot: Spot, served: list[Entry]) -> list[Entry]:
        """The applications that a program is only there to serve. What it imports lies behind each."""
        graph = self._graph
        reached = {spot, *graph.reach([spot], _SERVING_DEPTH)} if served else set()
        own = (
            entry
            for entry in served
            if any(maker in reached or Spot(maker.path) == spot for maker in self.makers[entry])
        )
        found = list(own)
        for entry in found:
            self._behind.setdefault(entry, set()).add(spot.path)
        if not found or offer.installed:
            return []
        near = (each for each in (spot, *graph.reach([spot], 2)) if each.path in graph.product)
        if not any(applications.defines_command(graph, each) for each in near):
            return found
        # A command-line tool may start a server on the side, for metrics or a login.
        for entry in found:
            entry.optional |= not self._is_deployed(entry)
        return []

    def _library(self, language: str, group: list[Offer]) -> Entry:
        first, graph = group[0], self._graph
        public = [path for offer in group for path in offer.files]
        entry = Entry(first.name, "library", language, first.folder, first.evidence, "its public API", [])
        if len(group) > 1:
            entry.name, entry.folder = "packages", ""
            entry.evidence = f"{counted(len(group), 'package')} can be imported; for one, {first.evidence}"
        entry.starts = [Spot(path) for path in public]
        spelled = [path for offer in group if not offer.manifest for path in offer.files]
        # Test files never count as handlers, but a harness package would.
        own = {dirname(path) for path in graph.product}
        apart = (path for path in graph.project.code if dirname(path) not in own and graph.layout.role(path) != "test")
        others = [path for path in (*graph.product, *apart) if graph.project.code[path] == language]
        globs = [literal(offer.manifest) for offer in group if offer.manifest] + cover(spelled, others, by_ending=True)
        entry.handlers = dict.fromkeys(globs, "")
        entry.optional = all(map(knowledge.is_aside, public))
        folders = {offer.folder for offer in group}
        self.sealed[entry] = {offer.folder for offer in group if offer.sealed}
        self._spread(entry, {path for path in graph.closure(public) if graph.product[path] in folders})
        return entry

    def set_scope(self, entry: Entry) -> None:
        self._spread(entry, self._graph.closure({spot.path for spot in entry.starts} | self._behind.get(entry, set())))

    def _spread(self, entry: Entry, reached: set[str]) -> None:
        """Widen the imported files to their folders: code that is loaded by name lies beside code that is not."""
        product, code = self._graph.product, self._graph.project.code
        own = [path for path in product if code[path] == entry.language]
        holding = {dirname(path) for path in own}
        for is_root in (holding.__contains__, bool):
            roots = {(product[path], _source_root(path, product[path], is_root)) for path in reached}
            inside = [path for path in own if any((product[path], each) in roots for each in (path, *folders_of(path)))]
            entry.scope = cover(inside, [*own, *(f"{product[path]}/." for path in reached)])
            if len(entry.scope) <= _MOST_SCOPE_GLOBS:
                break
        entry.scope_evidence = f"its code and what that imports: {counted(len(reached), 'file')}"
        if entry in self.by_name:
            entry.scope_evidence = "the framework finds this code by name"


def _source_root(path: str, package: str, is_root: Callable[[str], bool]) -> str:
    return next((folder for folder in folders_of(path) if len(folder) > len(package) and is_root(folder)), path)


def _name_apart(entries: list[Entry]) -> None:
    """Where names clash, add the package's folder, then the type, then a number."""
    for longer in (_with_folder, _with_type):
        counts = Counter(entry.name for entry in entries)
        for entry in entries:
            if counts[entry.name] > 1:
                entry.name = longer(entry)
    seen: Counter[str] = Counter()
    for entry in entries:
        seen[entry.name] += 1
        entry.name += f"-{seen[entry.name]}" if seen[entry.name] > 1 else ""


def _with_folder(entry: Entry) -> str:
    folder = basename(dirname(entry.starts[0].path) if entry.optional and not entry.folder else entry.folder)
    return (
        f"{folder}-{entry.name}"
        if folder not in ("", entry.name) and entry.type not in ("cli", "library")
        else entry.name
    )


def _with_type(entry: Entry) -> str:
    return f"{entry.name}-library" if entry.type == "library" else entry.name
