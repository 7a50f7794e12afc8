"""A file as its declarations and statements, each of which can change by itself."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from auditor.history.shapes import Shape, shape_of
from auditor.linker.units import names_in
from auditor.linker.values import At
from auditor.model import facts as f
from auditor.model.text import Source

_REMEMBERED = 100_000


@dataclass(slots=True, eq=False)
class Piece:
    """`name` is empty for a statement that declares nothing, and `owner` is the class of a member.

    A class is a piece without its body, and a variable is one by its value.
    """

    at: At
    name: str
    owner: str
    node: f.Node
    shape: Shape

    @property
    def title(self) -> str:
        return ".".join(filter(None, (self.owner, self.name)))


class Cutter:
    """Most of a file is the same from commit to commit, so a shape is remembered by the text that it came from."""

    def __init__(self) -> None:
        self._shapes: dict[tuple[object, ...], Shape] = {}

    def piece(self, source: Source, node: f.Node, owner: str = "") -> Piece:
        name = name_of(node)
        at = At(source.path, node.start, node.end)
        if isinstance(node, f.Function):
            owner = node.owner or owner
        if isinstance(node, f.Class):
            node = replace(node, body=[])
        key = (source.path.rpartition(".")[2], type(node), name, source.data[at.start : at.end])
        if key not in self._shapes:
            if len(self._shapes) > _REMEMBERED:
                self._shapes.clear()
            self._shapes[key] = shape_of(node)
        return Piece(at, name, owner, node, self._shapes[key])

    def cut(self, source: Source, body: Sequence[f.Node], owner: str = "", tests: bool = True) -> Iterator[Piece]:
        """Without `tests`, what is compiled only for tests is left out."""
        for node in body:
            if isinstance(node, f.Namespace):
                if tests or not node.for_tests:
                    yield from self.cut(source, node.body, owner, tests)
            elif tests or not (isinstance(node, f.Function) and node.role == "test" and node.decorators):
                yield self.piece(source, node, owner)
                if isinstance(node, f.Class):
                    yield from self.cut(source, node.body, name_of(node), tests)


def name_of(node: f.Node) -> str:
    if isinstance(node, f.Function | f.Class):
        return node.name.id if node.name else ""
    if isinstance(node, f.Assign) and node.declares:
        return next((name.id for name in names_in(node.target) if name.id != f.DISCARD), "")
    return ""
