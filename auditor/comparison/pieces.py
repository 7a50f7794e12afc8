"""A file as its declarations and statements, each of which can change by itself."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from auditor.comparison.names import is_named
from auditor.comparison.shapes import Shape, shape_of
from auditor.model import facts as f
from auditor.model.nodes import name_of
from auditor.model.symbols import At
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

    @property
    def head(self) -> At:
        """Where its name is, or else all of it."""
        node = self.node
        named = (
            node.name
            if isinstance(node, f.Function | f.Class)
            else getattr(node, "target", None)
            if self.name
            else None
        )
        return At(self.at.path, named.start, named.end) if named else self.at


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
        # The arms of a macro all span its whole text.
        arm = node.body[0].start - node.start if isinstance(node, f.Function) and node.body else 0
        key = (source.path.rpartition(".")[2], type(node), name, arm, source.data[at.start : at.end])
        if key not in self._shapes:
            if len(self._shapes) > _REMEMBERED:
                self._shapes.clear()
            self._shapes[key] = shape_of(node)
        return Piece(at, name, owner, node, self._shapes[key])

    def cut(self, source: Source, body: Sequence[f.Node], owner: str = "") -> Iterator[Piece]:
        for node in body:
            if not isinstance(node, f.Namespace):
                yield self.piece(source, node, owner)
            if isinstance(node, f.Class | f.Namespace):
                yield from self.cut(source, node.body, name_of(node))


def runs_unasked(node: f.Node) -> bool:
    """Whether it is a hook or an automatic fixture, which a test does not have to name."""
    if not isinstance(node, f.Function):
        return False
    options = {name for each in node.decorators if isinstance(each, f.Call) for name, _ in each.keywords}
    return node.role in ("setup", "teardown") or any(is_named("automatic-keyword", name) for name in options)
