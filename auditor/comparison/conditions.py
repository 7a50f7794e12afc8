"""The conditions under which a check is passed by: those around it, and those of an early return before it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from auditor.comparison.demands import is_failure, is_idle
from auditor.comparison.names import is_named
from auditor.comparison.shapes import digest
from auditor.comparison.snapshot import Snapshot
from auditor.model import facts as f
from auditor.model.linked import LinkedTest
from auditor.model.nodes import spelling
from auditor.model.symbols import At
from auditor.model.timeline import Checked, Wording, outward

# Facts have no node for these, and all four languages spell them alike.
_JUMP = re.compile(rb"\b(?:continue|break)\b[ \t\w']*[;,]?\s*}?\s*\Z")


class Conditions:
    def __init__(self, snapshot: Snapshot, test: LinkedTest | None, starts: Sequence[At] = ()) -> None:
        """`starts` are the places where a hook starts the tests, which count as checks."""
        self._snapshot = snapshot
        self._returns_status = bool(starts)
        checks = [check for check in test.timeline.reached(Checked) if not is_idle(check)] if test else []
        self._sure = [check for check in checks if check.wording and _is_definite(check.wording)]
        self._checking = {at for check in checks for at in _places(check)} | {*starts}

    def of(self, check: Checked) -> list[At]:
        """A choice with a check on either side is none: the test fails or checks whichever way it goes."""
        return [] if check.when.certain else self.leading_to(_places(check), check)

    def leading_to(self, places: Sequence[At], check: Checked | None = None) -> list[At]:
        found = []
        for at in places:
            chain = self._snapshot.chain(at)
            for outer, inner in pairwise(chain):
                tests = list(self._before(at.path, outer, inner))
                # A bare failure checks the condition that leads to it.
                if not (check and at == check.at and inner is chain[-1] and is_failure(check, inner)):
                    tests += self._around(at.path, outer, inner)
                # As in `if (then) then()`, around a function that is seen to run.
                tests = [test for test in tests if not _is_callee(test, chain[-1])]
                found += [At(at.path, test.start, test.end) for test in tests if not self._is_settled(at.path, test)]
        return list(dict.fromkeys(found))

    def _is_settled(self, path: str, test: f.Node) -> bool:
        """Whether a condition is a check itself, or only repeats an earlier one, as for a type checker's sake."""
        if self._checks(path, [test]):
            return True
        operands = [test]
        while any(isinstance(each, f.Op) for each in operands):
            operands = [part for each in operands for part in (each.operands if isinstance(each, f.Op) else [each])]
        asked = {digest(each) for each in operands if not (isinstance(each, f.Const) and each.value is None)}
        for check in self._sure:
            if check.at.path == path and check.at.end <= test.start:
                nodes = list(f.walk(*self._snapshot.chain(check.at)[-1:]))
                owners = {node.target for node in nodes if isinstance(node, f.Attr)}
                if asked <= {digest(node) for node in (*nodes, *_fields_asked(nodes)) if node not in owners}:
                    return True
        return False

    def _around(self, path: str, outer: f.Node, inner: f.Node) -> Iterator[f.Node]:
        if isinstance(outer, f.If) and inner is not outer.test:
            if not self._checks(path, outer.otherwise if inner in outer.then else outer.then):
                yield outer.test
        elif isinstance(outer, f.Loop) and outer.target is None and inner in outer.body:
            if outer.source is not None and not isinstance(outer.source, f.Const) and not _counts(outer.source):
                yield outer.source
        elif isinstance(outer, f.Op) and outer.operator in ("and", "or") and inner is not outer.operands[0]:
            yield outer.operands[0]

    def _before(self, path: str, outer: f.Node, inner: f.Node) -> Iterator[f.Node]:
        for block in (getattr(outer, field, ()) for field in ("body", "then", "otherwise")):
            if inner in block:
                for node in block[: block.index(inner)]:
                    if isinstance(node, f.If | f.Try) and self._leaves(path, node) and not self._checks(path, [node]):
                        yield node.test if isinstance(node, f.If) else node

    def _leaves(self, path: str, node: f.Node) -> bool:
        if isinstance(node, f.Try):
            return any(self._leaves(path, last) for handler in node.handlers for last in handler.body[-1:])
        if not isinstance(node, f.If):
            return self._ends_well(node)
        if any(self._leaves(path, last) for last in (*node.then[-1:], *node.otherwise[-1:])):
            return True
        return _JUMP.search(self._snapshot.project.source(path).data, node.test.end, node.end) is not None

    def _ends_well(self, node: f.Node) -> bool:
        """A function that starts the tests fails the run by returning an error, or a status other than 0."""
        if isinstance(node, f.Return) and node.value is not None and self._returns_status:
            results = node.value.items if isinstance(node.value, f.Items) else [node.value]
            return all(isinstance(each, f.Const) and not each.value for each in results)
        return isinstance(node, f.Return) or exits_well(node)

    def _checks(self, path: str, block: Sequence[f.Node]) -> bool:
        return bool(block) and any(map(At(path, block[0].start, block[-1].end).holds, self._checking))


def _is_callee(test: f.Node, call: f.Node) -> bool:
    return isinstance(call, f.Call) and isinstance(test, f.Name) and digest(test) == digest(call.callee)


def _fields_asked(nodes: Sequence[f.Node]) -> Iterator[f.Node]:
    """A check that holds a value against a record is one of each field that the record has."""
    keys = [
        key.value for node in nodes if isinstance(node, f.Record) for key, _ in node.fields if isinstance(key, f.Const)
    ]
    for node in nodes:
        if isinstance(node, f.Name | f.Attr | f.Index):
            yield from (f.Attr(node.start, node.end, node, str(key)) for key in keys)


def exits_well(node: f.Node) -> bool:
    """Whether it ends the process with the status of success."""
    if not isinstance(node, f.Call) or not is_named("exiting-call", spelling(node.callee)):
        return False
    return [each.value if isinstance(each, f.Const) else None for each in node.args] == [0]


def _is_definite(wording: Wording) -> bool:
    """Whether a check leaves its subject one value, or settles whether it is there."""
    matchers = [relation.matcher for relation in wording.relations]
    return all(
        each in ("==", "true", "false", "instanceof")
        or is_named("null-matcher", each)
        or is_named("record-matcher", each)
        for each in matchers
    ) or ([(each.matcher, each.expected) for each in wording.relations] == [("!=", (frozenset({"None"}),))])


def _counts(test: f.Node) -> bool:
    """Whether a loop's condition is a counter's limit, as in `i < 3`."""
    return isinstance(test, f.Op) and test.operator in ("<", "<=") and isinstance(test.operands[-1], f.Const)


def _places(check: Checked) -> list[At]:
    return [check.at, *(hop.call for hop in outward(check.chain) if hop.call)]
