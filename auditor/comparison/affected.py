"""Which files hold the tests that a change to test support can affect."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence, Set

from auditor import languages
from auditor.comparison.pieces import Piece, runs_unasked
from auditor.comparison.snapshot import Snapshot
from auditor.model import facts as f

_SPACE = re.compile(rb"\s+")


def may_differ(before: Snapshot, after: Snapshot, path: str) -> bool:
    """Whether a changed file can matter to tests. Those in a product file follow the first sign of one."""
    if not (before.is_test_side(path) or after.is_test_side(path)):
        return False
    if not all(path in side.project.code and side.linker.layout.is_product(path) for side in (before, after)):
        return True
    markers = languages.load(after.project.code[path]).inline_tests
    old, new = (side.project.source(path).data for side in (before, after))
    return b"audit:" in new or _from_first(old, markers) != _from_first(new, markers)


def may_steer_runner(before: Snapshot, after: Snapshot, path: str) -> bool:
    if any(side.dependents.is_manifest(path) or side.linker.layout.role(path) == "support" for side in (after, before)):
        return True
    return path in before.project.code and bool(after.gates(path) - before.gates(path))


def passed_over(before: Snapshot, after: Snapshot) -> set[str]:
    """The files of tests that the runner's settings now leave out, or choose among otherwise."""
    kept = [
        path
        for path in before.dependents.candidates
        if path in after.project.code and not after.linker.layout.excluded(path)
    ]
    left_out = {path for path in kept if after.is_passed_over(path) and not before.is_passed_over(path)}
    filtered = {path for path in kept if after.filters(path) - before.filters(path)}
    return left_out | filtered | {path for path in kept if after.gates(path) - before.gates(path)}


def _from_first(data: bytes, markers: Sequence[bytes]) -> bytes:
    """From the paragraph of the first marker on."""
    first = min((at for marker in markers if (at := data.find(marker)) >= 0), default=0)
    return data[data.rfind(b"\n\n", 0, first) + 1 :]


def outside_tests(snapshot: Snapshot, path: str) -> bytes:
    """A file's text without its tests and its spaces. While this stays the same, no test's support has changed."""
    if path not in snapshot.project.code:
        return b""
    data, kept, end = snapshot.project.source(path).data, [], 0
    for extent in sorted(test.own.at for test in snapshot.tests(path) if test.own.at.path == path):
        kept.append(data[end : extent.start])
        end = max(end, extent.end)
    rest = b"".join([*kept, data[end:]])
    # Spaces inside a string, or at the start of a line, can matter. Those between two tests cannot.
    return b"\n".join(line for line in rest.split(b"\n") if _SPACE.sub(b"", line).strip(b";"))


def changed_support(before: Snapshot, after: Snapshot, paths: Sequence[str]) -> list[Piece]:
    """The pieces of support that a test in an untouched file may depend on, and that changed or went away."""
    old, new = ([piece for path in paths for piece in _support(side, path)] for side in (before, after))
    old_keys, new_keys = ({_key(side, piece) for piece in each} for side, each in ((before, old), (after, new)))
    titles = {(piece.at.path, piece.title) for piece in new}
    changed = [piece for piece in old if _key(before, piece) not in new_keys and piece.name]
    # An untouched file that still used a plain function which went away would no longer run.
    changed = [each for each in changed if (each.at.path, each.title) in titles or _may_override(each)]
    titles = {(piece.at.path, piece.title) for piece in old}
    added = (piece for piece in new if _key(after, piece) not in old_keys)
    return changed + [
        each for each in added if not each.name or ((each.at.path, each.title) not in titles and _may_override(each))
    ]


def _support(snapshot: Snapshot, path: str) -> Iterator[Piece]:
    if not snapshot.is_test_side(path) or snapshot.linker.layout.is_product(path):
        return
    own = {test.own.at for test in snapshot.tests(path)}
    for piece in snapshot.pieces(path):
        if piece.at not in own and (piece.name or not own) and not isinstance(piece.node, f.Import):
            yield piece


def _key(snapshot: Snapshot, piece: Piece) -> tuple[object, ...]:
    rules = [rule for each in snapshot.suppressions(piece.at.path) for rule in each.rules]
    return piece.at.path, piece.title, piece.shape.digest, *rules


def _may_override(piece: Piece) -> bool:
    """Whether it is a hook or may be a fixture, whose coming or going changes tests that stay as they are."""
    return runs_unasked(piece.node) or (not piece.owner and bool(getattr(piece.node, "decorators", ())))


def dependents(snapshot: Snapshot, changed: Sequence[Piece], done: Set[str]) -> Iterator[str]:
    """The files that may reach some pieces, likeliest first. They are found by their words, without linking."""
    project = snapshot.project
    spoken = {project.code.get(piece.at.path) for piece in changed}
    waiting = [path for path, name in project.code.items() if name in spoken or None in spoken]
    waiting = [path for path in waiting if path not in done and snapshot.is_test_side(path)]
    homes = {piece.at.path for piece in changed}
    if (importers := snapshot.dependents.of(homes)) is not None:
        waiting = [path for path in waiting if path in importers]
    stems = {_stem(path) for path in homes}
    names = {word for piece in changed for word in (piece.name.rstrip("!"), piece.owner) if word}
    seen, carriers = set(names), sorted(done & project.code.keys())

    def is_near(path: str) -> bool:
        resolver = project.resolver_for(path)
        beside = {*resolver.ambient(path), *resolver.module_of(path).files}
        return importers is not None or bool(homes & beside) or any(stem in project.source(path).data for stem in stems)

    if all(project.resolver_for(path).role(path) == "test" for path in homes if path in project.code):
        waiting = list(filter(is_near, waiting))  # No fixture hands on what a file of tests holds.
    while names:
        words = [name.encode() for name in names]
        scores = {path: sum(word in project.source(path).data for word in words) for path in waiting}
        hits = sorted((path for path in waiting if scores[path]), key=lambda path: (not is_near(path), -scores[path]))
        waiting = [path for path in waiting if not scores[path]]
        yield from filter(snapshot.holds_tests, hits)
        carriers += hits
        users = (piece for path in carriers for piece in _support(snapshot, path) if _mentions(piece, names))
        names = {piece.name.rstrip("!") for piece in users if piece.name} - seen
        seen |= names
    if any(not piece.name or runs_unasked(piece.node) for piece in changed):
        yield from (path for path in waiting if snapshot.holds_tests(path) and is_near(path))


def _stem(path: str) -> bytes:
    """The word by which a file is imported: its folder's name where the file stands for the folder."""
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    return (posixpath.basename(folder) if name in ("__init__", "index", "mod") else name).encode("utf-8", "replace")


def _mentions(piece: Piece, names: Set[str]) -> bool:
    node = piece.node
    params = [getattr(param.target, "id", "") for param in node.params] if isinstance(node, f.Function) else []
    return any(not names.isdisjoint(each) for each in (piece.shape.names, piece.shape.members, params))
