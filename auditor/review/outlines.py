"""What a change to a product file can mean to tests. They see its outline, and little of its functions' bodies."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from auditor.comparison.pieces import Piece
from auditor.comparison.shapes import digest
from auditor.comparison.snapshot import Snapshot
from auditor.model import facts as f
from auditor.model.nodes import spelling


def changed_names(before: Snapshot, after: Snapshot, path: str) -> set[str] | None:
    """A test that the change affects spells one of these, or cites a claim. None if it may affect any other.

    That is so unless the file only gains declarations, gains or loses imports, and has bodies edited.
    """
    sides = before, after
    if not all(_is_plain(side, path) for side in sides):
        return None
    was, now = (side.project.facts(path) for side in sides)
    if (was.tags, was.package, was.modules) != (now.tags, now.package, now.modules):
        return None
    if not was.exports.items() <= now.exports.items():
        return None
    old, new = ([each for each in side.pieces(path) if getattr(each.node, "role", "") != "test"] for side in sides)
    imported, importing = _imports(old), _imports(new)
    rebound = {name for name, _ in imported ^ importing}
    if f.STAR in rebound or rebound & {name for name, _ in imported} & {name for name, _ in importing}:
        return None
    old, new = ([each for each in pieces if not isinstance(each.node, f.Import)] for pieces in (old, new))
    kept = {(piece.title, piece.shape.digest) for piece in old} & {(piece.title, piece.shape.digest) for piece in new}
    edited, fresh = ([each for each in pieces if (each.title, each.shape.digest) not in kept] for pieces in (old, new))
    titles = {piece.title for piece in old} | {name for name, _ in imported}
    added = [piece for piece in fresh if piece.title not in titles]
    if Counter(map(_outline, edited)) != Counter(_outline(piece) for piece in fresh if piece not in added):
        return None
    if any(not piece.name or piece.name.lower() == "main" for piece in fresh) or any(map(_is_implicit, added)):
        return None
    visible = {name for side in sides for name in side.linker.index.unit(path).definitions}
    return {
        *rebound,
        *(piece.name.rstrip("!") for piece in fresh),
        *(now.exports.keys() - was.exports.keys()),
        *(was.private ^ now.private),
        *(was.hidden ^ now.hidden),
        *(_looked_up(edited, visible) ^ _looked_up(fresh, visible)),
    }


def _is_plain(snapshot: Snapshot, path: str) -> bool:
    project, linker = snapshot.project, snapshot.linker
    if path not in project.code or not linker.layout.is_product(path) or project.problem(path):
        return False
    return not project.facts(path).unshown and not snapshot.dependents.is_manifest(path)


def _imports(pieces: list[Piece]) -> set[tuple[str, int]]:
    """An import that binds no name is as far-reaching as a star."""
    nodes = [piece.node for piece in pieces if isinstance(piece.node, f.Import)]
    named = {
        (each.local or f.STAR, hash((node.specifier.id, digest(each)))) for node in nodes for each in node.bindings
    }
    return named | {(f.STAR, hash(node.specifier.id)) for node in nodes if not node.bindings}


def _outline(piece: Piece) -> tuple[str, int]:
    """Of a function's body only its imports stay, and what it builds, from which its type may be told."""
    node = piece.node
    function = node.value if isinstance(node, f.Assign) else node
    if not isinstance(function, f.Function) or function.role == "macro":
        return piece.title, piece.shape.digest
    inside = list(f.walk(*function.body))
    values = (each.value for each in inside if isinstance(each, f.Assign | f.Return) and function.returns is None)
    kinds = (each.callee if isinstance(each, f.Call) else getattr(each, "type", None) for each in values)
    built = [name for kind in kinds if kind and (name := spelling(kind))[:1].isupper()]
    imports = [each for each in inside if isinstance(each, f.Import) and not each.lexical]
    return piece.title, digest([replace(function, body=[]), bool(function.body), built, imports])


def _is_implicit(piece: Piece) -> bool:
    """A member that is used without its name, as a constructor is, or a field, which has a position."""
    return bool(piece.owner) and (not isinstance(piece.node, f.Function) or not piece.name[:2].strip("_"))


def _looked_up(pieces: list[Piece], visible: set[str]) -> set[str]:
    """The top-level names, and their members, that code uses. That decides whether a patch of one takes effect."""
    nodes = list(f.walk(*(piece.node for piece in pieces)))
    members = {node.name for node in nodes if isinstance(node, f.Attr) and spelling(node.target) in visible}
    return members | {node.id for node in nodes if isinstance(node, f.Name) and node.id in visible}
