"""`audit init`: propose the entrypoints block and the config."""

from __future__ import annotations

import argparse
import gc
import sys
from collections import Counter
from collections.abc import Iterator

from auditor.adoption.proposal import Proposal
from auditor.adoption.propose import propose
from auditor.adoption.saving import Destination
from auditor.cli import options
from auditor.cli.terminal import Progress
from auditor.model.errors import AuditError
from auditor.model.report import Report, Request
from auditor.output import fails
from auditor.output.words import closing_lines, counted, printable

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
    with Progress("trying entrypoints") as progress:
        proposal = propose(engine, linker, destination, progress)
    if not proposal.entries and not linker.project.documents.entrypoints:
        cause = "found no program, application or library to propose as an entrypoint"
        raise AuditError(cause, "write the block by hand, as docs/entrypoints.md shows")
    contents = destination.contents(proposal)
    report = options.run_engine(engine, Request(overlays=contents, allow_empty=True))
    if args.write:
        destination.save(contents)
    sys.stdout.write(_proposed(proposal, destination))
    print(*_outcome(report, proposal, list(contents), args.write), sep="\n")
    return 0


def _proposed(proposal: Proposal, destination: Destination) -> str:
    architecture, config = printable(destination.architecture), printable(destination.config)
    parts = [f"{architecture} has entrypoints already, which stay as they are.\n"]
    if proposal.entries:
        parts = [f"For {architecture}:\n", proposal.block()]
    if proposal.settings:
        parts += [f"For {config}:\n", proposal.config()]
    return "".join(f"{part}\n" for part in parts)


def _outcome(report: Report, proposal: Proposal, changed: list[str], written: bool) -> Iterator[str]:
    if changed and written:
        yield f"Wrote {printable(' and '.join(changed))}. `audit check` now says:"
    else:
        yield "With that, `audit check` would say:" if changed else "Nothing to add. `audit check` says:"
    yield from (f"  {line}" for line in closing_lines(report))
    failing = Counter(finding.rule for finding in report.findings if fails(finding, report))
    yield from (f"    {count} {rule}" for rule, count in failing.most_common())
    yield ""
    yield from (printable(entry.caution) for entry in proposal.entries if entry.caution)
    if report.summary.unverified * 2 > report.summary.tests:
        yield "Most tests are not seen to go through an entrypoint, so a pass proves little about them."
        yield "`audit tests` lists them as `unverified`; name the client, address or runner that they use in `via`."
    if changed and not written:
        yield "Run `audit init --write` to save it."
    if not report.summary.tests:
        yield "No test counts as an integration test yet: name the suite with `integration` in the config."
    elif failing:
        yield f"`audit check` shows the {counted(failing.total(), 'finding')} that would fail it."
        yield "`audit baseline` accepts today's findings, so that only new ones fail."
    else:
        yield "Nothing fails, so there is no need for `audit baseline`. Add `audit check` to CI."
