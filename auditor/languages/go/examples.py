"""Examples, which `go test` runs as tests if their last comment says what they print."""

from __future__ import annotations

import re
from bisect import bisect_left

from auditor.languages.go.names import has_prefix
from auditor.languages.lowering import last_name
from auditor.model import facts as f

_OUTPUT = re.compile(r"\s*(?:unordered )?output:(.*)", re.IGNORECASE | re.DOTALL)
_PRINTERS = ("Print", "Printf", "Println")
_PRINTED = "<printed>"


def mark_examples(body: list[f.Node], comments: list[f.Comment], source: bytes) -> None:
    for node in body:
        if not isinstance(node, f.Function) or node.name is None or not has_prefix(node.name.id, "Example"):
            continue
        group = _last_group(node, comments, source)
        text = "\n".join(comment.text[2:].removesuffix("*/").removeprefix(" ") for comment in group)
        if (found := _OUTPUT.match(text)) and not (node.owner or node.params or node.returns):
            node.role = "test"
            _compare_output(node, f.Const(group[0].start, group[-1].end, found[1].strip()))


def _last_group(function: f.Function, comments: list[f.Comment], source: bytes) -> list[f.Comment]:
    """The last comments of a function that no code or blank line parts."""
    group: list[f.Comment] = []
    first, end = (bisect_left(comments, at, key=lambda comment: comment.start) for at in (function.start, function.end))
    for comment in reversed(comments[first:end]):
        gap = source[comment.end : group[0].start] if group else b""
        if gap.strip() or gap.count(b"\n") > 1:
            break
        group.insert(0, comment)
    return group


def _compare_output(function: f.Function, expected: f.Const) -> None:
    """Gather what the example prints in a variable, and end with the runner's check of it."""
    at = expected.start, expected.end
    printed = f.Name(*at, _PRINTED)
    for call in [node for node in f.walk(*function.body) if isinstance(node, f.Call)]:
        if last_name(call.callee) in _PRINTERS:
            gathered = f.Op(call.start, call.end, "other", [printed, *call.args])
            call.args = [f.Assign(call.start, call.end, printed, gathered, declares=False)]
    start = f.Assign(*at, printed, f.Op(*at, "other", []))
    function.body = [start, *function.body, f.Assert(*at, f.Op(*at, "==", [printed, expected]))]
