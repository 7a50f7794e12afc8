"""`implementation-in-red`: product code that a RED commit changes, other than stubs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence, Set

from auditor.comparison.names import is_named
from auditor.comparison.pieces import Piece
from auditor.comparison.snapshot import Snapshot
from auditor.history.intents import comments_of
from auditor.model import facts as f
from auditor.model.findings import Finding, Place, Related
from auditor.model.nodes import names_in, spelling

_MARK = "STUB:TDD"


def implementation_in_red(before: Snapshot, after: Snapshot, paths: Set[str]) -> Iterator[Finding]:
    """One finding a file. Code is compared across the files, so that moving it changes nothing."""
    old, new = (
        [piece for path in sorted(paths) if _is_product(side, path) for piece in side.shipped_pieces(path)]
        for side in (before, after)
    )
    added, removed = _surplus(new, old), _surplus(old, new)
    has_stubs = any(_is_marked(after, piece) or _is_file_marked(after, piece.at.path) for piece in added)
    existing = {piece.title for piece in removed}
    titles = {piece.title for piece in added}
    faults: dict[str, list[Related]] = {}
    # The first fault is the one to be shown, and a mere mention of a type says least.
    for piece in sorted(added, key=lambda piece: isinstance(piece.node, f.TypeUse)):
        is_new = piece.title not in existing
        is_marked = _is_marked(after, piece) or (is_new and _is_file_marked(after, piece.at.path))
        if why := _fault(after, piece, is_marked, has_stubs):
            place = after.project.place(piece.head)
            faults.setdefault(piece.at.path, []).append(Related(place, f"{_name(piece)} {why}"))
    for piece in removed:
        if piece.title not in titles and not _is_declaration(piece):
            faults.setdefault(piece.at.path, []).append(Related(Place(piece.at.path, 1), f"{_name(piece)} is removed"))
    for path, (first, *others) in faults.items():
        message = f"a RED commit changes product code: {first.message}"
        yield Finding(
            "implementation-in-red", "blocking", first.place, message, subject=path, cause=path, related=tuple(others)
        )


def _is_product(snapshot: Snapshot, path: str) -> bool:
    if path not in snapshot.project.code:
        return False
    layout, (folder, _, name) = snapshot.linker.layout, path.rpartition("/")
    if is_named("tool-settings", name) and snapshot.project.resolver_for(path).package_of(path) == folder:
        return False
    return not layout.excluded(path) and not layout.is_sample(path) and layout.is_product(path)


def _name(piece: Piece) -> str:
    return f"`{piece.title}`" if piece.name else "a statement"


def _surplus(pieces: Sequence[Piece], others: Sequence[Piece]) -> list[Piece]:
    left = Counter((piece.title, piece.shape.digest) for piece in others)
    found = []
    for piece in pieces:
        left[piece.title, piece.shape.digest] -= 1
        if left[piece.title, piece.shape.digest] < 0:
            found.append(piece)
    return found


def _is_marked(snapshot: Snapshot, piece: Piece) -> bool:
    if _MARK in snapshot.project.source(piece.at.path).text(piece.at.start, piece.at.end):
        return True
    return any(_MARK in comment.text for comment in comments_of(snapshot, piece.at))


def _is_file_marked(snapshot: Snapshot, path: str) -> bool:
    """By a comment that belongs to no function, and so speaks for whatever is new in the file."""
    marks = {comment for comment in snapshot.project.facts(path).comments if _MARK in comment.text}
    functions = (each for each in snapshot.pieces(path) if _function_in(each.node)) if marks else ()
    return bool(marks - {comment for each in functions for comment in comments_of(snapshot, each.at)})


def _function_in(node: f.Node) -> f.Function | None:
    value = node.value if isinstance(node, f.Assign) else node
    return value if isinstance(value, f.Function) else None


def _is_declaration(piece: Piece) -> bool:
    """What a stub needs around it to compile and be found: an import, an export, a type or a field."""
    node = piece.node
    if isinstance(node, f.Assign):
        return node.value is None or (piece.name.startswith(("__", "<")) and _is_list(node.value))
    return isinstance(node, f.Import | f.Class | f.TypeUse)


def _is_list(value: f.Node) -> bool:
    return all(isinstance(node, f.Const | f.Name | f.Items | f.Record | f.Import | f.Binding) for node in f.walk(value))


def _fault(snapshot: Snapshot, piece: Piece, is_marked: bool, has_stubs: bool) -> str:
    node, function = piece.node, _function_in(piece.node)
    if _is_declaration(piece):
        return "" if has_stubs or isinstance(node, f.Import) else f"is not marked `{_MARK}`"
    if not _Logic(snapshot, piece, function).is_absent(function.body if function else [node]):
        return f"is marked `{_MARK}` but holds logic" if is_marked else "is no stub"
    if piece.owner:  # A field, a variant, a signature, or a constructor that only stores.
        serves_stubs = not function or all(isinstance(each, f.Assign) for each in function.body)
    else:  # An error value, or a statement that only makes the compiler check a type.
        serves_stubs = isinstance(node, f.Assign) and (not piece.name or isinstance(node.value, f.Call))
    return "" if is_marked or (has_stubs and serves_stubs) else f"is not marked `{_MARK}`"


class _Logic:
    """A stub raises, panics or returns a constant. It never branches, computes, or looks at what it is given."""

    def __init__(self, snapshot: Snapshot, piece: Piece, function: f.Function | None) -> None:
        self._product = snapshot.linker.product
        self._path = piece.at.path
        params = [name.id for param in function.params for name in names_in(param.target)] if function else []
        self._given = {*params, *filter(None, [function and function.receiver])}

    def is_absent(self, body: Sequence[f.Node]) -> bool:
        for node in body:
            if isinstance(node, f.Assign):
                if node.value is not None and not self._is_kept(node.value):
                    return False
            elif isinstance(node, f.Return | f.Raise):
                if node.value is not None and not self._is_inert(node.value, isinstance(node, f.Raise)):
                    return False
            elif not (self._is_inert(node) and (node is body[-1] or not isinstance(node, f.Call))):
                return False
        return True

    def _is_kept(self, value: f.Node) -> bool:
        """Storing or discarding a parameter is what a compiler or constructor asks for."""
        if isinstance(value, f.Items):
            return all(map(self._is_kept, value.items))
        return isinstance(value, f.Name) or self._is_inert(value)

    def _is_inert(self, node: f.Node, is_error: bool = False) -> bool:
        if isinstance(node, f.Name):
            return node.id not in self._given
        if isinstance(node, f.Attr):
            return self._is_inert(node.target)
        if isinstance(node, f.Cast):
            return self._is_inert(node.value)
        if isinstance(node, f.Items):
            return all(map(self._is_inert, node.items))
        if isinstance(node, f.Record):
            return all(self._is_kept(value) if node.type else self._is_inert(value) for _, value in node.fields)
        if isinstance(node, f.Op):
            return (
                node.operator in ("neg", "await", "other")
                and len(node.operands) < 2
                and all(map(self._is_inert, node.operands))
            )
        if isinstance(node, f.Call):
            values = [*node.args, *(value for _, value in node.keywords)]
            is_plain = self._is_inert(node.callee) and not self._is_product_function(node.callee)
            return is_plain and all(self._is_inert(each) or self._is_wording(each, is_error, node) for each in values)
        return isinstance(node, f.Const | f.Import | f.TypeUse)

    def _is_wording(self, node: f.Node, is_error: bool, call: f.Call) -> bool:
        """The message of an error or a panic may mention a parameter."""
        is_message = is_error or spelling(call.callee).endswith("!")
        return is_message and all(isinstance(each, f.Text | f.Name | f.Const) for each in f.walk(node))

    def _is_product_function(self, callee: f.Node) -> bool:
        return self._product.meanings(self._path, [callee])[0].is_function
