"""Replacing a hidden path into a crate with a documented one."""

from __future__ import annotations

import re
from collections.abc import Iterator

from auditor.languages.adopting import Route, Splice, line_break, without_items
from auditor.languages.base import Resolver
from auditor.languages.rust.manifests import Cargo
from auditor.languages.rust.proposals import public_modules
from auditor.languages.rust.trees import Trees
from auditor.model.facts import Binding, Import, Name, Node

_ATTRIBUTES = re.compile(rb"(?:#\[[^\]]*\]\s*(?://[^\n]*\s*)*)+\Z")
_PATH = re.compile(rb"(?:r#)?\w+(?:::(?:r#)?\w+)*")
_ALIAS = re.compile(rb"\s+as\s+(?:r#)?\w+")
_USE = re.compile(rb"(?:pub\s*(?:\([^)]*\)\s*)?)?use\s+(?:::)?")
_LOOK_BACK = 2000


def modules(resolver: Resolver, importer: str, node: Import, binding: Binding, file: str) -> Iterator[Route]:
    crate = resolver.resolve(importer, node.specifier.id).module
    if crate is not None:
        trees = Trees(resolver.files, Cargo(resolver.files))

        def is_always_built(path: str, declaration: Node) -> bool:
            return not is_conditional(resolver.files.text(path).encode(), declaration)

        for names in public_modules(resolver.files, trees, crate.key, is_always_built).values():
            yield Route(node.specifier.id, names)


def is_conditional(data: bytes, node: Node) -> bool:
    return b"cfg(" in _attributes(data, node) or data.startswith(b"#[cfg(", node.start)


def _attributes(data: bytes, node: Node) -> bytes:
    found = _ATTRIBUTES.search(data, max(0, node.start - _LOOK_BACK), node.start)
    return found[0] if found else b""


def rewrite(data: bytes, node: Import, moves: dict[Binding, Route]) -> list[Splice]:
    """A path is edited where it stands, unless it shares its start with others that go elsewhere."""
    splices: list[Splice] = []
    leaving: list[Binding] = []
    branches: dict[int, list[Binding]] = {}
    for binding in (each for each in node.bindings if each.steps):
        branches.setdefault(binding.steps[0].start, []).append(binding)
    for branch in branches.values():
        moved = [binding for binding in branch if binding in moves]
        in_place = _in_place(data, branch, moves) if len(moved) == len(branch) else None
        if in_place:
            splices.append(in_place)
        else:
            leaving += moved
    if not leaving:
        return splices
    head, separator = _USE.match(data, node.start), line_break(data, node.start)
    if head is None or separator is None or _attributes(data, node):
        return []
    spans = [_leaf(data, binding) for binding in leaving]
    if any(data[start:end].startswith(b"self") for start, end in spans):
        return []
    paths = (_path(data, binding, moves[binding]) for binding in leaving)
    added = "".join(f"{head[0].decode()}{node.specifier.id}::{path};{separator}" for path in paths)
    return [Splice(node.start, node.start, added), *splices, *without_items(data, spans)]


def _is_plain(data: bytes, steps: tuple[Name, ...]) -> bool:
    return bool(steps) and _PATH.fullmatch(data, steps[0].start, steps[-1].end) is not None


def _in_place(data: bytes, branch: list[Binding], moves: dict[Binding, Route]) -> Splice | None:
    first = branch[0]
    if len(branch) == 1 and _is_plain(data, first.steps):
        return Splice(first.steps[0].start, _leaf(data, first)[1], _path(data, first, moves[first]))
    shared, prefix = first.steps[:-1], moves[first].steps[:-1]
    is_one_list = all(each.steps[:-1] and each.steps[-2].start == shared[-1].start for each in branch if shared)
    if not (_is_plain(data, shared) and is_one_list and data.startswith(b"::{", shared[-1].end)):
        return None
    if any(moves[each].steps != (*prefix, each.steps[-1].id) for each in branch):
        return None
    return Splice(shared[0].start, shared[-1].end + 2, "".join(f"{name}::" for name in prefix))


def _leaf(data: bytes, binding: Binding) -> tuple[int, int]:
    """The binding's own item in a list: the steps that it shares with no other, and its alias."""
    steps = binding.steps
    own = next(
        steps[index:] for index in range(len(steps)) if _is_plain(data, steps[index:]) or index == len(steps) - 1
    )
    alias = _ALIAS.match(data, steps[-1].end) if binding.local else None
    return own[0].start, alias.end() if alias else steps[-1].end


def _path(data: bytes, binding: Binding, route: Route) -> str:
    alias = _ALIAS.match(data, binding.steps[-1].end)
    renaming = (
        "" if binding.local in (None, route.steps[-1]) else alias[0].decode() if alias else f" as {binding.local}"
    )
    return "::".join(route.steps) + renaming
