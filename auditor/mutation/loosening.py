"""The operator that leaves a test with one check, which any status or exit code passes."""

from __future__ import annotations

from collections.abc import Iterator
from random import Random

from auditor.languages.planting import Change
from auditor.model import facts as f
from auditor.model.nodes import dotted, is_dotted
from auditor.model.symbols import has
from auditor.model.timeline import Checked, Requested, Spawned
from auditor.mutation.subjects import Subject
from auditor.mutation.trial import Mutant

_LIMITS = {"status": 600, "exit": 256}
_KINDS = {"status": ("status",), "exit": ("exit-code", "process-status")}


def loosen(operator: str, subject: Subject, random: Random) -> Iterator[Mutant | None]:
    test, timeline = subject.test, subject.test.timeline
    telling = [check for check in test.checks if check.expectations or not check.weak]
    dropped = subject.statements_behind(telling)
    driving = subject.statements_behind([*timeline.did(Requested), *timeline.did(Spawned)])
    if not dropped or driving is None or dropped & driving or test.closing_checks or timeline.hides("check", "code"):
        return
    for check in reversed(telling):
        if loose := _loose_condition(subject, check):
            code = subject.planter.check_equal(subject.body, loose, subject.planter.true)
            change = code and Change(code, max(dropped), dropped)
            yield change and subject.mutant(operator, change, "weak-assertion", None, "advisory")
            return


def _loose_condition(subject: Subject, check: Checked) -> str:
    """A bound on the code that a check compares, if a variable from an earlier statement holds the reply or run."""
    stated = [each for each in check.expectations if has(each.source, "reply", "run") and not each.is_enforced]
    if not stated or check.loose or check.vacuous or not check.when.certain or not subject.test.extent.holds(check.at):
        return ""
    unit, facet = subject.linker.index.unit(subject.path), stated[0].facet
    start, end = subject.body.statements[min(subject.statements_behind([check]) or ())]
    nodes = [node for node in f.walk(*unit.facts.body) if start <= node.start and node.end <= end]
    if any(isinstance(node, f.Assign | f.Function) for node in nodes):
        return ""
    for node in nodes:
        is_read = isinstance(node, f.Attr | f.Call) and _only_reads(node)
        if is_read and not unit.idioms.kinds(f"?.{dotted(node)}").isdisjoint(_KINDS[facet]):
            return f"({subject.body.source.text(node.start, node.end)} < {_LIMITS[facet]})"
    return ""


def _only_reads(node: f.Node) -> bool:
    if isinstance(node, f.Call):
        return not node.args and isinstance(node.callee, f.Attr) and _only_reads(node.callee)
    return is_dotted(node) or (isinstance(node, f.Attr) and _only_reads(node.target))
