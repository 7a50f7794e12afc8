"""A test that checks nothing."""

from collections.abc import Iterator

from auditor.checks.context import Context, listed
from auditor.model import facts as f
from auditor.model.findings import Finding
from auditor.model.linked import LinkedTest
from auditor.model.nodes import spelling
from auditor.model.symbols import At
from auditor.model.timeline import Requested, Spawned


def check(context: Context, test: LinkedTest) -> Iterator[Finding]:
    if test.checks or not test.is_readable:
        return
    if test.is_empty:
        yield context.about(test, "no-assertion", "blocking", f"`{test.name}` is empty")
    elif test.claims:
        claims = listed([claim.id for claim in test.claims])
        yield context.about(test, "no-assertion", "blocking", f"`{test.name}` cites {claims} and checks nothing")
    elif not _only_compiles(context, test):
        yield context.about(test, "no-assertion", "advisory", f"`{test.name}` checks nothing")


def _only_compiles(context: Context, test: LinkedTest) -> bool:
    """Whether a test stays in its process, and has a statement that is only there for the type checker."""
    timeline = test.timeline
    if not context.index.unit(test.at.path).language.checks_types or any(
        isinstance(step, Requested | Spawned) for step in timeline.steps
    ):
        return False
    functions = [each for each, path in timeline.functions.items() if test.extent.holds(At(path, each.start, each.end))]
    names = [node.id for node in f.walk(*functions[:1]) if isinstance(node, f.Name)]
    if not functions:
        return False
    for node in functions[0].body:
        if isinstance(node, f.Assign) and node.type is not None:
            if spelling(node.target) == f.DISCARD or names.count(spelling(node.target)) == 1:
                return True
        elif (isinstance(node, f.Class) and node.kind == "type") or (isinstance(node, f.Function) and not node.body):
            return True
    return False
