"""`audit init`: propose the entrypoints block and the config."""

from __future__ import annotations

import argparse
import gc
import sys
from collections import Counter
from collections.abc import Iterator

from auditor.adoption.proposal import Proposal
from auditor.adoption.propose import Proposer
from auditor.adoption.saving import Destination
from auditor.cli import options
from auditor.cli.terminal import Progress
from auditor.model.report import Report
from auditor.output import fails
from auditor.output.words import counted, printable

EXAMPLES = """\
examples:
  audit init           print the proposal, and what `audit check` would find with it
  audit init --write   add it to ARCHITECTURE.md and the config; nothing that is there is replaced"""

# Linked tests are kept to the end, so frequent collections would only walk them again and again.
_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--write", action="store_true", help="save the proposal")
    options.add_project_options(parser)


def run(args: argparse.Namespace) -> int:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    root = options.project_root(args)
    engine = options.make_engine(args, root)
    linker = engine.link()
    destination = Destination(root, linker.project)
    with Progress() as progress:
        proposal, report = Proposer(engine, linker, destination).propose(progress)
    contents = destination.contents(proposal)
    changed = destination.save(contents) if args.write else list(contents)
    sys.stdout.write(_proposed(proposal, destination, bool(report.entrypoints)))
    print(*_outcome(report, proposal, changed, args.write), sep="\n")
    return 0


def _proposed(proposal: Proposal, destination: Destination, has_entrypoints: bool) -> str:
    architecture, config = printable(destination.architecture), printable(destination.config)
    parts = [f"{architecture} has entrypoints already, which stay as they are.\n"] if has_entrypoints else []
    if proposal.entries:
        parts = [f"For {architecture}:\n", proposal.block()]
    if proposal.settings or proposal.unit:
        parts += [f"For {config}:\n", proposal.config()]
    return "".join(f"{part}\n" for part in parts)


def _outcome(report: Report, proposal: Proposal, changed: list[str], written: bool) -> Iterator[str]:
    """How the tests stand with the proposal, and the next step."""
    summary = report.summary
    if changed and written:
        yield f"Wrote {printable(' and '.join(changed))}."
    elif not changed:
        yield "Nothing to add."
    yield from (f"note: {printable(note)}" for note in (*proposal.notes, *report.notes) if "`audit init`" not in note)
    yield from (f"note: {printable(each.message)}" for each in report.findings if each.rule == "unsupported-language")
    verdicts = f"{summary.through} through, {summary.bypass} bypass, {summary.unverified} unverified"
    yield f"{counted(summary.tests, 'integration test')}: {verdicts}"
    others = f", and the unit tests in {counted(proposal.unit_files, 'file')}" if proposal.unit_files else ""
    driving = counted(report.unjudged, "test")
    yield f"not judged: {driving} driving an entrypoint{others}"
    failing = Counter(finding.rule for finding in report.findings if fails(finding, report))
    if failing:
        rules = ", ".join(f"{count} {rule}" for rule, count in failing.most_common())
        yield f"{counted(failing.total(), 'finding')} would fail the audit: {rules}"
    yield ""
    if summary.unverified * 2 > summary.tests:
        yield "Most tests are not seen to go through an entrypoint, so a pass proves little about them."
        yield "`audit tests` lists them as `unverified`; name the client, address or runner that they use in `via`."
    if changed and not written:
        yield "Run `audit init --write` to save the proposal."
    if not report.entrypoints:
        yield "No entrypoint could be proposed. Write the block by hand, as docs/entrypoints.md shows."
    elif not summary.tests:
        yield "No test is judged yet. Write one that goes through an entrypoint, in a folder such as tests/integration,"
        yield "or name a suite with `integration = [...]` in the config."
    elif failing:
        yield "Read the findings with `audit check`. Then `audit baseline` accepts them, so that only new ones fail."
    else:
        yield "Nothing blocks. Add `audit check` to CI."
