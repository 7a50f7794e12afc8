"""When a hook that has to start the tests, such as Go's `TestMain`, ends well without doing so."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from auditor.comparison.conditions import Conditions, exits_well
from auditor.comparison.pieces import Piece
from auditor.comparison.snapshot import Snapshot
from auditor.model import facts as f
from auditor.model.nodes import spelling
from auditor.model.symbols import At


def start_conditions(snapshot: Snapshot, reach: Sequence[Piece]) -> list[At]:
    """Those on the surest way by which the hook uses the tests that it is handed."""
    unit = snapshot.linker.index.unit
    hooks = (piece for piece in reach if piece.name in unit(piece.at.path).idioms.words("wrapping-hook"))
    return min((way for hook in hooks for way in _ways(snapshot, hook, 0, reach)), key=len, default=[])


def _ways(snapshot: Snapshot, piece: Piece, position: int, reach: Sequence[Piece]) -> Iterator[list[At]]:
    """The conditions of each use of the parameter at a position, also in the functions that it is passed on to."""
    function, path = piece.node, piece.at.path
    if not isinstance(function, f.Function) or position >= len(function.params):
        return
    handed = spelling(function.params[position].target)
    uses = [node for node in f.walk(*function.body) if isinstance(node, f.Name) and node.id == handed]
    starts = [At(path, node.start, node.end) for node in uses]
    others = [each for each in reach if each is not piece]
    calls = list(_calls(function, others))
    for use, at in zip(uses, starts, strict=True):
        way = Conditions(snapshot, None, starts).leading_to([at])
        way += (end for call, callee in calls if call.end <= use.start for end in _exits(snapshot, callee, others))
        passed = ((callee, call.args.index(use)) for call, callee in calls if use in call.args)
        further = [rest for callee, index in passed for rest in _ways(snapshot, callee, index, others)]
        yield way + min(further, key=len, default=[])


def _exits(snapshot: Snapshot, piece: Piece, reach: Sequence[Piece]) -> Iterator[At]:
    """The conditions, or else the calls, by which a function or one that it calls ends the process with success."""
    for node in filter(exits_well, f.walk(piece.node)):
        at = At(piece.at.path, node.start, node.end)
        yield from Conditions(snapshot, None).leading_to([at]) or [at]
    others = [each for each in reach if each is not piece]
    for callee in dict.fromkeys(callee for _, callee in _calls(piece.node, others)):
        yield from _exits(snapshot, callee, others)


def _calls(function: f.Node, reach: Sequence[Piece]) -> Iterator[tuple[f.Call, Piece]]:
    declared = {piece.name: piece for piece in reach if isinstance(piece.node, f.Function)}
    for node in f.walk(function):
        if isinstance(node, f.Call) and (name := spelling(node.callee)) in declared:
            yield node, declared[name]
