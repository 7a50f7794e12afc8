"""`#[test_context(Rig)]`, which gives a test what `Rig::setup()` returns."""

from __future__ import annotations

from auditor.model.facts import Attr, Call, Function, Name, Node, Return, walk


def context_fixtures(test: Function) -> list[Node]:
    """A fixture for each context that a test takes. Its parameter is marked as standing for that fixture."""
    fixtures: list[Node] = []
    for mark in test.decorators:
        if isinstance(mark, Call) and isinstance(mark.callee, Name) and mark.callee.id == "#test_context":
            named = _names(*mark.args[:1])
            for param in test.params:
                if param.type and param.type.main and not named.isdisjoint(_names(param.type.main)):
                    name = Name(mark.start, mark.end, f"context of {test.name.id if test.name else ''}")
                    param.decorators += (_attribute(mark, "#from", name),)
                    fixtures.append(_fixture(mark, name, param.type.main))
                    break
    return fixtures


def _names(*nodes: Node) -> set[str]:
    return {node.id for node in walk(*nodes) if isinstance(node, Name)}


def _attribute(at: Node, name: str, *args: Node) -> Call:
    return Call(at.start, at.end, Name(at.start, at.end, name), list(args))


def _fixture(mark: Node, name: Name, context: Node) -> Function:
    span = mark.start, mark.end
    body: list[Node] = [Return(*span, Call(*span, Attr(*span, context, "setup"), []))]
    return Function(*span, name, [], body, (_attribute(mark, "#fixture"),))
