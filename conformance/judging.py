"""Compare what `audit` says with what the runner did."""

from dataclasses import dataclass
from pathlib import Path

from conformance.auditing import AuditFailed, Opinion, audit
from conformance.project import Project
from conformance.runners import Observation, observe

INVALID = "invalid project"
AUDIT_FAILED = "audit failed"
FALSE_BLOCK = "false block"
FALSE_MET = "false met"
WRONG_LIST = "wrong list of running tests"
UNCERTAIN = "uncertain"
KINDS = (INVALID, AUDIT_FAILED, FALSE_BLOCK, FALSE_MET, WRONG_LIST, UNCERTAIN)


@dataclass(frozen=True)
class Disagreement:
    kind: str
    what: str
    detail: str = ""  # The test's claim, or a program's output.

    @property
    def symptom(self) -> tuple[str, str]:
        return self.kind, self.what


def judge(project: Project, seen: Observation, scratch: Path) -> list[Disagreement]:
    if not seen.green:
        return [Disagreement(INVALID, "its tests fail with the product whole", seen.output)]
    try:
        said = audit(project, scratch)
    except AuditFailed as failure:
        return [Disagreement(AUDIT_FAILED, "it could not audit the project", str(failure))]

    found = [Disagreement(WRONG_LIST, "something that is no test is listed", name) for name in said.strangers]
    for number, opinion in said.opinions.items():
        symptoms = compare(opinion, seen.drives[number], seen.real[number])
        # The whole run must stay green, since some failures, such as an unhandled rejection, belong to no test.
        if "vacuous-assertion" in opinion.blocking and not observe(project, scratch, broken=[number]).green:
            symptoms.append((FALSE_BLOCK, "vacuous-assertion, but the run fails with the product broken"))
        found += [Disagreement(kind, what, f"R-{number}") for kind, what in symptoms]
    return found


def compare(opinion: Opinion, drives: int, real: int) -> list[tuple[str, str]]:
    """The symptoms of one test, which entered the product `drives` times and the real component `real` times."""
    if not drives:
        symptoms = [(WRONG_LIST, "listed as running, but it did not run")] if opinion.runs else []
        if opinion.through == "met":
            symptoms.append((FALSE_MET, "Through is met, but the test did not run"))
        return symptoms

    symptoms = []
    if not opinion.runs:
        symptoms.append((WRONG_LIST, "it ran, but is not listed as running"))
    if "never-run" in opinion.blocking:
        symptoms.append((FALSE_BLOCK, "never-run, but the test ran"))
    if real >= drives and ("forbidden-mock" in opinion.blocking or opinion.through == "broken"):
        symptoms.append((FALSE_BLOCK, "forbidden-mock, but the real component ran"))
    if real < drives and opinion.through == "met":
        symptoms.append((FALSE_MET, "Through is met, but the real component did not run"))
    symptoms += [(UNCERTAIN, f"{rule} is uncertain") for rule in sorted(opinion.uncertain)]
    if opinion.runs and opinion.through not in ("met", "broken") and "forbidden-mock" not in opinion.uncertain:
        symptoms.append((UNCERTAIN, "Through is not provable"))
    return symptoms
