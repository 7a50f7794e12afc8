"""The libraries that a product publishes. Such an entrypoint excuses every call of an export, so it takes evidence."""

from __future__ import annotations

import re
from collections.abc import Iterator
from posixpath import dirname
from typing import NamedTuple

from auditor.adoption import knowledge, manual
from auditor.adoption.covers import cover, literal
from auditor.adoption.graph import Graph
from auditor.adoption.proposal import ProposedEntry, Spot
from auditor.languages.adopting import Library
from auditor.model.facts import Class, Function
from auditor.model.globs import Globs
from auditor.model.nodes import name_of
from auditor.output.words import counted

_MOST_APART = 3
_FEWEST_FILES_TO_NARROW = 10
_REFERENCED = re.compile(r"""(?:^\s*\.\. \w+::|^:::) +([\w.]+)|"([\w.-]+/[\w./-]+)"$""", re.MULTILINE)
_IMPORTED = re.compile(r"^[ \t>]*(?:from|import) +([\w.]+)(?: +import +(\([^()]*\)|.*))?", re.MULTILINE)
_FIRST_WORD = re.compile(r"(?:^|[(,])\s*(\w+)")


class _Shown(NamedTuple):
    """The modules that have an entry in the manual's reference, and the names that its examples import from each."""

    referenced: set[str]
    imported: dict[str, list[str]]


def entries(graph: Graph, language: str, offers: list[Library], ways: list[ProposedEntry]) -> list[ProposedEntry]:
    """`ways` are the programs and applications. The packages that are only parts of theirs go behind them."""
    own = [entry for entry in ways if entry.language == language and not entry.optional]
    offers = [offer for offer in offers if offer.files or offer.spellings]
    inner = {offer.folder for offer in offers if offer.is_inner and not knowledge.is_aside(offer.folder + "/")}
    if own or any(not offer.is_inner and not knowledge.is_aside(offer.folder + "/") for offer in offers):
        offers = [offer for offer in offers if not offer.is_inner]
    for entry in own:
        entry.parts = inner - {"", *(way.folder for way in own)}
    shown = _read_manual(graph) if any(offer.spellings for offer in offers) else _Shown(set(), {})
    narrowed = (offer._replace(files=_public(graph, language, offer, ways, shown)) for offer in offers)
    published = [offer for offer in narrowed if offer.files]
    central = [offer for offer in published if not all(map(knowledge.is_aside, offer.files))]
    groups = [central] if len(central) > _MOST_APART else [[offer] for offer in central]
    groups += [[offer] for offer in published if offer not in central]
    found = [_entry(graph, language, group) for group in groups]
    started = {spot.path for entry in ways for spot in (*entry.starts, *entry.builders)}
    for entry, group in zip(found, groups, strict=True):
        for spot in (spot for offer in group for spot in _shown_names(graph, offer, shown) if spot.path not in started):
            entry.add_handler(spot, "the manual's examples import it")
    return found


def _read_manual(graph: Graph) -> _Shown:
    shown = _Shown(set(), {})
    for _, text in manual.sections(graph.project):
        for dotted, path in _REFERENCED.findall(text):
            shown.referenced.update((path, dotted, dotted.rpartition(".")[0]))
        for module, names in _IMPORTED.findall(text):
            shown.imported.setdefault(module, []).extend(_FIRST_WORD.findall(re.sub("#.*", "", names)))
    return shown


def _shown_names(graph: Graph, offer: Library, shown: _Shown) -> Iterator[Spot]:
    """What the manual offers from modules that are not public as a whole, such as the classes for plugins."""
    for path, module in offer.spellings.items():
        if module in shown.imported and path not in offer.files and _can_be_api(graph, offer, path):
            declared = {name_of(node) for node in graph.project.facts(path).body if isinstance(node, Class | Function)}
            spots = (Spot(path, name) for name in sorted(declared.intersection(shown.imported[module])))
            yield from (spot for spot in spots if not graph.looks_private(spot))


def _public(graph: Graph, language: str, offer: Library, ways: list[ProposedEntry], shown: _Shown) -> tuple[str, ...]:
    """Beside a program or a server, only an API that the package declares."""
    near = [entry for entry in ways if entry.folder == offer.folder]
    if offer.doubtful and any(entry.is_the_product and entry.type != "cli" for entry in near):
        return ()  # In any language: the manifest that builds a server's front end has a `main` too.
    near = [entry for entry in near if entry.language == language]
    rivals = [entry for entry in near if entry.is_the_product or (not offer.api and _builds_an_application(entry))]
    documented = [path for path, name in offer.spellings.items() if name in shown.referenced]
    files = [*offer.files, *documented, *(path for path, name in offer.spellings.items() if name in shown.imported)]
    if rivals:
        started = {spot.path for entry in rivals for spot in entry.starts if not spot.name}
        started |= {spot.path for entry in rivals for spot in entry.builders if entry.type != "cli" and offer.spellings}
        declares = offer.names is None or not all(map(knowledge.is_commonplace, offer.names))
        is_for_others = declares and not knowledge.is_central(offer.name)
        files = [path for path in (*offer.api, *documented) if is_for_others and path not in started]
    return tuple(path for path in dict.fromkeys(files) if _can_be_api(graph, offer, path))


def _builds_an_application(entry: ProposedEntry) -> bool:
    return any(not knowledge.is_aside(spot.path, entry.folder) for spot in entry.builders)


def _can_be_api(graph: Graph, offer: Library, path: str) -> bool:
    if path not in graph.product or knowledge.is_double(path):
        return False
    # A folder of examples in a module can be imported, but a `tools` package inside a library is API.
    is_example = not offer.manifest and knowledge.is_example(path, offer.folder)
    return not is_example or graph.project.resolver_for(path).is_published(path)


def _entry(graph: Graph, language: str, group: list[Library]) -> ProposedEntry:
    first, public = group[0], [path for offer in group for path in offer.files]
    entry = ProposedEntry(
        first.name, "library", language, first.folder, first.evidence, "its public API", list(map(Spot, public))
    )
    if len(group) > 1:
        entry.name, entry.folder = "packages", ""
        entry.evidence = f"{counted(len(group), 'package')} can be imported; for one, {first.evidence}"
    resolver = graph.project.resolver(language)
    whole = [each for each in group if each.manifest and set(resolver.public_files(each.manifest)) <= set(each.files)]
    spelt = [path for offer in group if offer not in whole for path in offer.files]
    # Test files never count as handlers, but a harness package would.
    own = {dirname(path) for path in graph.product}
    apart = (path for path in graph.project.code if dirname(path) not in own and graph.layout.role(path) != "test")
    others = [path for path in (*graph.product, *apart) if graph.project.code[path] == language]
    globs = [*(literal(offer.manifest) for offer in whole), *cover(spelt, others, by_ending=True)]
    entry.handlers = dict.fromkeys(globs, "")
    entry.optional = all(map(knowledge.is_aside, public))
    return entry


def cautions(entries: list[ProposedEntry], graph: Graph) -> Iterator[str]:
    """Say where a library leaves so little behind it that going through it shows next to nothing."""
    for entry in (entry for entry in entries if entry.type == "library"):
        scoped = set(filter(Globs(entry.scope).match, graph.product))
        public = len(scoped.intersection(spot.path for spot in entry.starts if not spot.name))
        if public >= _FEWEST_FILES_TO_NARROW and public * 2 > len(scoped):
            entry.caution = (
                f"`{entry.name}` proves little: {public} of the {len(scoped)} files in its scope are handlers, so "
                "most direct calls pass. Narrow `handler` to the modules that users are meant to import."
            )
            yield entry.caution
