"""Finding the applications that frameworks build or serve."""

from __future__ import annotations

from collections.abc import Iterator
from fnmatch import fnmatchcase
from posixpath import basename, dirname
from typing import NamedTuple

from auditor.adoption import knowledge
from auditor.adoption.graph import Graph
from auditor.adoption.knowledge import Framework
from auditor.adoption.proposal import ProposedEntry, Spot
from auditor.index.names import DEFAULT
from auditor.model import facts as f
from auditor.model.nodes import is_dotted, spelling

_MOUNTING_DEPTH = 3
_NOUNS = ("application", "served", "server")


class Maker(NamedTuple):
    """A definition in which a framework `builds` an application, or only serves one."""

    spot: Spot
    framework: Framework
    evidence: str
    builds: bool = True


def find(graph: Graph, language: str) -> list[ProposedEntry]:
    groups: dict[tuple[str, str, str, str], list[Maker]] = {}
    for maker in _makers(graph, language):
        path, framework = maker.spot.path, maker.framework
        if path in graph.product and not is_a_part(maker.spot) and not _is_private_server(graph, maker):
            aside = dirname(path) if knowledge.is_aside(path, graph.product[path]) else ""
            groups.setdefault((graph.product[path], aside, framework.type, framework.name), []).append(maker)
    return [_entry(graph, language, group) for group in groups.values()]


def _is_private_server(graph: Graph, maker: Maker) -> bool:
    """A command may listen for a moment, as for a login's callback, or in a function that is not there to serve."""
    spot = maker.spot
    is_for_login = knowledge.suggests("login", str(spot)[len(graph.product[spot.path]) :])
    is_start = spot.name == "main" or knowledge.is_factory(spot.name)
    return (is_for_login and not is_start) or not (maker.builds or is_named_to_serve(spot))


def is_named_to_serve(spot: Spot) -> bool:
    name = f"{knowledge.stem(spot.path)} {spot.name}"
    is_named_so = any(knowledge.suggests(kind, name) for kind in ("start", "listen", *_NOUNS))
    return not spot.name or (is_named_so and not spot.name.startswith("_"))


def _entry(graph: Graph, language: str, group: list[Maker]) -> ProposedEntry:
    """The way in is the outermost application, or else the outermost server. The routers that it mounts are none."""
    builders = [maker for maker in group if maker.builds]
    outer = _outermost(graph, builders or group) or group[:1]
    ranks = {maker.spot: _rank(graph, maker.spot) for maker in outer}
    best = max(ranks.values())
    outer = [maker for maker in outer if ranks[maker.spot] == best or maker.framework.files or maker.framework.argument]
    (path, _), framework, evidence, _ = outer[0]
    name = framework.name or ("api" if framework.type == "http" else framework.type)
    entry = ProposedEntry(name, framework.type, language, graph.product[path], evidence, framework.test_via)
    for maker in outer:
        entry.add_handler(maker.spot, maker.evidence)
    for spot in sorted(graph.reach({Spot(maker.spot.path) for maker in builders if maker.framework.plugins}, 1)):
        is_default = graph.project.facts(spot.path).exports.get(DEFAULT) == spot.name
        if is_default and knowledge.is_factory(knowledge.stem(spot.path)):
            entry.add_handler(spot, "the application that the handler registers")
    entry.makers, entry.builders = {maker.spot for maker in group}, {maker.spot for maker in builders}
    entry.via = dict.fromkeys(framework.via, "the framework's own way in")
    entry.finds_by_name = any(maker.framework.whole for maker in group)
    entry.is_front_end = all(maker.framework.front_end for maker in group)
    entry.optional = knowledge.is_aside(path)
    is_deployed = entry.finds_by_name or any(_is_deployed(graph, spot) for spot in entry.makers)
    entry.is_the_product = is_deployed and not entry.is_front_end and not knowledge.is_aside(path, entry.folder)
    return entry


def _rank(graph: Graph, spot: Spot) -> tuple[bool, ...]:
    """How like the real application it looks. A lesser one beside it is a route's own router, or for a preview."""
    name = spot.name or knowledge.stem(spot.path)
    is_named_so = knowledge.is_only(name, "start") or any(knowledge.suggests(kind, name) for kind in _NOUNS)
    is_real = is_the_server(spot) or _is_deployed(graph, spot) or not spot.name
    return not knowledge.suggests("work", dirname(spot.path)), is_real, is_named_so


def _outermost(graph: Graph, group: list[Maker]) -> list[Maker]:
    spots = {maker.spot for maker in group if not maker.framework.files}
    reached = {spot: graph.reach([spot], _MOUNTING_DEPTH) for spot in spots} if len(spots) > 1 else {}
    for spot, found in reached.items():  # A default export goes by its file.
        found |= {Spot(each.path) for each in found if each.path != spot.path}
    inner = {each for spot, found in reached.items() for each in found & spots if spot not in reached[each]}
    return [maker for maker in group if maker.spot not in inner or maker.framework.argument]


def _is_deployed(graph: Graph, spot: Spot) -> bool:
    """Libraries and tools build servers too, but not on import or in an application factory."""
    for name, part in graph.parts(spot.path):
        if name == spot.name and isinstance(part, f.Assign) and not isinstance(part.value, f.Function):
            return True
    is_function = spot.name not in graph.linker.index.unit(spot.path).methods and not spot.name.istitle()
    return is_function and knowledge.is_factory(spot.name)


def is_the_server(spot: Spot) -> bool:
    """Whether it lies in a folder such as `server`, or in a file of that name among the central source."""
    folder = dirname(spot.path)
    return knowledge.names_module("server", spot.path if knowledge.is_central(folder) else folder + "/")


def is_a_part(spot: Spot) -> bool:
    """A middleware may keep a private router, and a double may run a server."""
    is_for_tests = knowledge.is_double(spot.path) or knowledge.names_kit(spot.path)
    return is_for_tests or knowledge.suggests("double", spot.name) or knowledge.suggests("part", str(spot))


def is_maker(graph: Graph, spot: Spot) -> bool:
    return any(maker.spot == spot for maker in _in_file(graph, spot.path) if maker.framework.type != "cli")


def _makers(graph: Graph, language: str) -> Iterator[Maker]:
    frameworks = knowledge.frameworks(language)
    for path, folder in graph.product.items():
        if graph.project.code[path] != language:
            continue
        if dirname(path) == folder:
            for framework in frameworks:
                if any(fnmatchcase(basename(path), pattern) for pattern in framework.files):
                    yield Maker(Spot(path), framework, f"{path} configures a web application")
        yield from _in_file(graph, path)
        for framework in (each for each in frameworks if basename(path) in each.modules):
            yield from _by_convention(graph, path, framework)


def _by_convention(graph: Graph, path: str, framework: Framework) -> Iterator[Maker]:
    """The application that a server loads from this file, and the product's functions that build it."""
    for name, part in graph.parts(path):
        if isinstance(part, f.Assign) and knowledge.is_factory(name):
            evidence = f"a server loads `{name}` from {path}"
            calls = [node for node in f.walk(part) if isinstance(node, f.Call) and is_dotted(node.callee)]
            # Of several nested calls, one builds the application and the others wrap or configure it.
            callees = [call.callee for call in calls if len(calls) == 1 or knowledge.is_factory(spelling(call.callee))]
            builders = [spot for value in graph.meanings(path, part, callees) for spot in sorted(graph.spots(value))]
            yield from (Maker(spot, framework, evidence) for spot in (Spot(path, name), *builders))


def uses_library(graph: Graph, spot: Spot, kind: str) -> bool:
    """Whether a definition is built or decorated by a library for `commands`, or one of the `parsers` of arguments."""
    known = knowledge.libraries(kind, graph.project.code[spot.path])
    return any(spot.name in ("", use.name) and use.builder for use in graph.library_uses(spot.path, known))


def _in_file(graph: Graph, path: str) -> Iterator[Maker]:
    by_name = knowledge.makers(graph.project.code[path])
    for library, name, part, node in graph.library_uses(path, by_name):
        if node and (framework := by_name.get(library)):
            spot, evidence = graph.home(Spot(path, name if name.isidentifier() else "")), f"{path} uses `{library}`"
            for each in _factories_around(graph, spot) or [spot]:
                yield Maker(each, framework, evidence, library not in framework.servers)
            given = filter(is_dotted, node.args[:1]) if framework.argument and isinstance(node, f.Call) else ()
            for argument in graph.meanings(path, part, given):
                yield from (Maker(spot, framework, evidence) for spot in sorted(graph.spots(argument)))


def _factories_around(graph: Graph, spot: Spot) -> list[Spot]:
    """A function that only makes an empty router or application is a helper of the factories in its file."""
    functions = [Spot(spot.path, name) for name, part in graph.parts(spot.path) if isinstance(part, f.Function)]
    if spot not in functions or (knowledge.suggests("start", spot.name) and not graph.looks_private(spot)):
        return []
    public = (each for each in functions if knowledge.suggests("filler", each.name) and not graph.looks_private(each))
    return [each for each in public if knowledge.suggests("application", each.name) and spot in graph.reach([each], 2)]
