"""`#[test_context(Rig)]`, which gives a test what `Rig::setup()` returns."""

from __future__ import annotations

from auditor.model import facts as f


def context_fixtures(test: f.Function) -> list[f.Node]:
    """A fixture for each context that a test takes. Its parameter is marked as standing for that fixture."""
    fixtures: list[f.Node] = []
    for mark in test.decorators:
        if isinstance(mark, f.Call) and isinstance(mark.callee, f.Name) and mark.callee.id == "#test_context":
            named = _names(*mark.args[:1])
            for param in test.params:
                if param.type and param.type.main and not named.isdisjoint(_names(param.type.main)):
                    name = f.Name(mark.start, mark.end, f"context of {test.name.id if test.name else ''}")
                    param.decorators += (_attribute(mark, "#from", name),)
                    fixtures.append(_fixture(mark, name, param.type.main))
                    break
    return fixtures


def _names(*nodes: f.Node) -> set[str]:
    return {node.id for node in f.walk(*nodes) if isinstance(node, f.Name)}


def _attribute(at: f.Node, name: str, *args: f.Node) -> f.Call:
    return f.Call(at.start, at.end, f.Name(at.start, at.end, name), list(args))


def _fixture(mark: f.Node, name: f.Name, context: f.Node) -> f.Function:
    span = mark.start, mark.end
    body: list[f.Node] = [f.Return(*span, f.Call(*span, f.Attr(*span, context, "setup"), []))]
    return f.Function(*span, name, [], body, (_attribute(mark, "#fixture"),))
