"""The exports that a CommonJS module assembles when it runs."""

from __future__ import annotations

import re

from auditor.model import facts as f
from auditor.model.nodes import spelling

_MAY_ASSEMBLE = re.compile(rb"\bexports\s*[\[,)]")
_WHOLE_NAMES = frozenset({"exports", f"<export {f.WHOLE}>"})


def unshown_names(source: bytes, body: list[f.Node], exports: dict[str, str]) -> tuple[f.Unshown, ...]:
    """Any module that the file loads may be where they come from."""
    whole = exports.get(f.WHOLE)
    built = [node for node in body if isinstance(node, f.Assign) and _is_built(node, whole)] if whole else []
    nodes = list(f.walk(*body)) if built or (b"exports" in source and _MAY_ASSEMBLE.search(source)) else []
    places = [*built, *filter(_adds_exports, nodes)]
    if not places:
        return ()
    words: set[str] = set()
    for node in nodes:
        if isinstance(node, f.Import):
            words.update(re.findall(r"[\w-]+", node.specifier.id))
    is_computed = any(isinstance(node, f.Call) and spelling(node.callee) == "require" for node in nodes)
    mentions = None if is_computed else frozenset(words)
    return (f.Unshown(places[0].start, places[0].end, "it assembles its exports at run time", None, mentions),)


def _is_built(node: f.Assign, whole: str) -> bool:
    """Whether the value that stands for the module is an object whose keys only running it can tell."""
    if spelling(node.target) != whole:
        return False
    if isinstance(node.value, f.Record):
        return not node.value.fields or any(not isinstance(key, f.Const) for key, _ in node.value.fields)
    return isinstance(node.value, f.Call) and any(
        isinstance(part, f.Record | f.Import | f.Function) for part in f.walk(*node.value.args)
    )


def _adds_exports(node: f.Node) -> bool:
    if isinstance(node, f.Assign):
        return isinstance(node.target, f.Index) and spelling(node.target.target) in _WHOLE_NAMES
    if not isinstance(node, f.Call) or not any(spelling(arg) in _WHOLE_NAMES for arg in node.args):
        return False
    return not any(isinstance(arg, f.Const) and arg.value == "__esModule" for arg in node.args)
