"""Pointing an import, a re-export or a `require` at what a package publishes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from posixpath import dirname, relpath, splitext

from auditor.languages.adopting import Route, Splice, line_break, line_start, without_items
from auditor.languages.base import Resolver
from auditor.languages.typescript.manifests import Manifests, is_within, join
from auditor.languages.typescript.sources import CODE
from auditor.languages.typescript.subpaths import export_map
from auditor.model.facts import Binding, Import, Node

_COMPILED_TO = {".ts": ".js", ".tsx": ".js", ".mts": ".mjs", ".cts": ".cjs"}
_OPENING = re.compile(rb"[ \t]*((?:import|export)\s+(?:type\s+(?=\{))?|(?:const|let|var)\s+)(?:[\w$]+\s*,\s*)?\{( ?)")
_INLINE_TYPE = re.compile(rb"(?:\btype\s+)?\Z")


def modules(resolver: Resolver, importer: str, node: Import, binding: Binding, file: str) -> Iterator[Route]:
    """A path into the test's own package stays a path, so that it still needs no build."""
    package = next(iter(Manifests(resolver.files).owners(file)), None)
    if package is None:
        return
    written = node.specifier.id
    sources = resolver.public_files(join(package.folder, "package.json"))
    if written.startswith(".") and is_within(importer, package.folder):
        for source in sorted(sources, key=lambda path: (path != file, path.count("/"), "/index." not in path, path)):
            yield Route(_relative(importer, source, splitext(written)[1]))
    elif package.name:
        subpaths = [key for key in export_map(package.exports) if "*" not in key]
        stems = [splitext(source)[0].split("/") for source in sources]
        tails = ["/".join(stem[start:]) for stem in stems for start in range(len(stem))]
        subpaths += (key.replace("*", tail) for key in export_map(package.exports) if "*" in key for tail in tails)
        yield from (Route(package.name + subpath[1:]) for subpath in sorted(set(subpaths), key=lambda s: (len(s), s)))


def _relative(importer: str, source: str, written_ending: str) -> str:
    """A path to the source, with the kind of ending that the import had."""
    stem, ending = splitext(relpath(f"/{source}", f"/{dirname(importer)}"))
    if written_ending not in CODE:
        ending = ""
    elif written_ending not in _COMPILED_TO:
        ending = _COMPILED_TO.get(ending, ending)
    return (stem if stem.startswith("../") else f"./{stem}") + ending


def is_conditional(data: bytes, node: Node) -> bool:
    return False


def rewrite(data: bytes, node: Import, moves: dict[Binding, Route]) -> list[Splice]:
    literal = data[node.specifier.start : node.specifier.end].decode()
    if literal[1:-1] != node.specifier.id or any(
        re.search(r"""['"`\\\n]""", each.specifier) for each in moves.values()
    ):
        return []
    groups: dict[str, list[Binding]] = {}
    for binding, route in moves.items():
        groups.setdefault(route.specifier, []).append(binding)
    splices = []
    if len(moves) == len(node.bindings):
        specifier = next(iter(groups))
        splices.append(Splice(node.specifier.start + 1, node.specifier.end - 1, specifier))
        for binding in (each for each in groups.pop(specifier) if _is_renamed(each, moves[each])):
            renaming = _renaming(data, node, binding, moves[binding].steps[0])
            if renaming is None:
                return []
            splices.append(renaming)
    split = _split(data, node, groups, moves) if groups else []
    return [] if groups and not split else [*splices, *split]


def _is_renamed(binding: Binding, route: Route) -> bool:
    return tuple(step.id for step in binding.steps) != route.steps


def _is_listed(data: bytes, node: Import, binding: Binding) -> bool:
    """Whether the binding is a plain item between the statement's braces."""
    opens, closes = (
        data.find(b"{", node.start, node.specifier.start),
        data.rfind(b"}", node.start, node.specifier.start),
    )
    is_plain = len(binding.steps) == 1 and data[binding.end : closes + 1].lstrip()[:1] in (b",", b"}", b"/")
    return is_plain and 0 <= opens < binding.steps[0].start < closes and data.count(b"{", opens, closes) == 1


def _item(data: bytes, node: Import, binding: Binding, name: str) -> str:
    local = re.split(r"\s+", data[binding.start : binding.end].decode())[-1]
    is_pattern = data[node.start : node.start + 1] == b"{"
    return name if name == local else f"{name}: {local}" if is_pattern else f"{name} as {local}"


def _renaming(data: bytes, node: Import, binding: Binding, name: str) -> Splice | None:
    if not name.isidentifier():
        return None
    if _is_listed(data, node, binding):
        return Splice(binding.steps[0].start, binding.end, _item(data, node, binding, name))
    step = binding.steps[0]
    if step.start > node.specifier.end and data[step.start - 1 : step.start] == b".":
        return Splice(step.start, step.end, name)
    if step.id == "default" and len(node.bindings) == 1 and data.startswith(b"import ", node.start):
        return Splice(binding.start, binding.end, f"{{ {_item(data, node, binding, name)} }}")
    return None


def _split(data: bytes, node: Import, groups: dict[str, list[Binding]], moves: dict[Binding, Route]) -> list[Splice]:
    """Give each group a statement of its own, above this one."""
    opening = _OPENING.match(data, line_start(data, node.start))
    leaving = [binding for group in groups.values() for binding in group]
    if opening is None or not all(_is_listed(data, node, binding) for binding in leaving):
        return []
    closes = data.rfind(b"}", node.start, node.specifier.start)
    before = data[closes : node.specifier.start + 1].decode()
    after = data[node.specifier.end - 1 : node.end].decode() + ";" * data.startswith(b";", node.end)
    pad = "" if opening[2] == b"" and not data[opening.end() :][:1].isspace() else " "
    spans, statements = [], []
    for specifier, group in groups.items():
        items = []
        for binding in group:
            start = binding.steps[0].start
            modifier = _INLINE_TYPE.search(data, opening.end(), start)
            spans.append((modifier.start() if modifier else start, binding.end))
            items.append(data[spans[-1][0] : start].decode() + _item(data, node, binding, moves[binding].steps[0]))
        statements.append(f"{opening[1].decode()}{{{pad}{', '.join(items)}{pad}{before}{specifier}{after}")
    separator = line_break(data, opening.start(1)) or " "
    inserted = Splice(opening.start(1), opening.start(1), "".join(each + separator for each in statements))
    return [inserted, *without_items(data, spans)]
