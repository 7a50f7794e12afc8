"""What `audit` says of a project, from the JSON of its commands alone."""

import json
import os
import pkgutil
import shutil
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from conformance import processes
from conformance.project import Project

_RULES = ("forbidden-mock", "vacuous-assertion", "never-run")
_NOT_NEEDED = {"__main__", "adoption", "lsp", "mutation", "rewriting"}

Json = dict[str, Any]


class AuditFailed(Exception):
    pass


@dataclass(frozen=True)
class Opinion:
    """What `audit` holds of one test."""

    runs: bool
    through: str
    blocking: frozenset[str]
    uncertain: frozenset[str]


@dataclass(frozen=True)
class Audit:
    opinions: dict[int, Opinion]
    strangers: list[str]  # Listed as running, though the project has no such test.


def audit(project: Project, scratch: Path) -> Audit:
    folder = scratch / "audited"
    shutil.rmtree(folder, ignore_errors=True)
    project.write(folder / "shop")
    _import_auditor()
    # The three commands share a cache that starts empty, as they would for a user.
    env = {"PATH": os.environ["PATH"], "XDG_CACHE_HOME": str(folder / "cache")}
    answers = []
    for command in ("check", "tests", "claims"):
        arguments = [command, "--format", "json", "--allow-empty", "--jobs", "1", "--root", "."]
        finished = processes.run(["python", "-m", "auditor", *arguments], folder / "shop", env)
        if finished.status not in (0, 1):
            raise AuditFailed(f"`audit {command}` ended with status {finished.status}: {finished.stderr.strip()}")
        answers.append(json.loads(finished.stdout))
    return read(project.tests, answers[0]["findings"], answers[1]["tests"], answers[2]["claims"])


def read(numbers: tuple[int, ...], findings: list[Json], tests: list[Json], claims: list[Json]) -> Audit:
    findings = [finding for finding in findings if finding["rule"] in _RULES]
    never_run = [test for finding in findings if finding["rule"] == "never-run" for test in _named(finding, tests)]
    running = [test for test in tests if not test["skipped"] and test not in never_run]
    through = {claim["id"]: claim["through"] for claim in claims}
    opinions = {}
    for number in numbers:
        claim = f"R-{number}"
        own = [finding for finding in findings if claim in _claims_of(finding, tests)]
        opinions[number] = Opinion(
            runs=any(claim in test["claims"] for test in running),
            through=through[claim],
            blocking=frozenset(finding["rule"] for finding in own if finding["severity"] == "blocking"),
            uncertain=frozenset(finding["rule"] for finding in own if finding["severity"] == "uncertain"),
        )
    return Audit(opinions, [test["id"] for test in running if not test["claims"]])


def _claims_of(finding: Json, tests: list[Json]) -> list[str]:
    return finding["claims"] or [claim for test in _named(finding, tests) for claim in test["claims"]]


def _named(finding: Json, tests: list[Json]) -> list[Json]:
    """The tests that a finding is about. Of namesakes in its file, that is the last which starts at or above it."""
    named = [test for test in tests if test["name"] == finding["test"]] or tests
    above = [test for test in named if test["path"] == finding["path"] and test["line"] <= finding["line"]]
    if not above:
        return [test for test in tests if test["name"] == finding["test"]]
    line = max(test["line"] for test in above)
    return [test for test in above if test["line"] == line]


@cache
def _import_auditor() -> None:
    """Import, and call nothing: each command starts from the state that it would have after its own imports."""
    for module in pkgutil.walk_packages(import_module("auditor").__path__, "auditor."):
        if _NOT_NEEDED.isdisjoint(module.name.split(".")):
            import_module(module.name)
    for library in ("markdown_it", "pathspec", "yaml"):
        import_module(library)
