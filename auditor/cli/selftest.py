"""`audit selftest`: the shipped fixtures, or a user's own."""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from auditor.catalog import rules
from auditor.cli.terminal import Progress, wants_colour
from auditor.model.errors import AuditError
from auditor.model.findings import Finding
from auditor.mutation import fixtures
from auditor.mutation import results as records
from auditor.mutation.selftest import Fault, Result, Runner, empty_cells
from auditor.output.styled import Line, paint, table
from auditor.output.words import counted
from auditor.resources import data_folder

EXAMPLES = """\
examples:
  audit selftest
  audit selftest -k rust -k forbidden-mock
  audit selftest --fixtures audit-fixtures --allow-empty

exit status: 0 every case gave its markers and its recorded result, 1 one did not, 2 the fixtures could not be read"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--fixtures", type=Path, metavar="DIR", help="run the fixtures in this folder (default: the shipped ones)")
    add("-k", action="append", default=[], dest="words", metavar="WORD", help="run only cases with WORD in their path")
    add("--fail-fast", "-x", action="store_true", help="stop at the first case with a fault")
    add("--allow-empty", action="store_true", help="pass even if a rule has no case in some language")
    add("--record", action="store_true", help=f"write what each case gives to its language's {records.FILE}")


def run(args: argparse.Namespace) -> int:
    folder = args.fixtures or data_folder("fixtures")
    every = fixtures.load(folder)
    cases = [case for case in every if _is_chosen(case.name, args.words)]
    if not cases:
        raise AuditError(f"no case has `{'` and `'.join(args.words)}` in its path", "give `-k` a language or a rule")
    languages = {case.language for case in cases}
    if args.fixtures is None and not args.words:
        # An installation that lost a whole language must not pass on the others.
        languages.update(language for rule in rules().values() for language in rule.languages)
    columns = sorted(languages)
    gaps = [gap for gap in empty_cells(every, columns) if _is_chosen(gap.case, args.words) and not args.allow_empty]

    runner = Runner(folder.resolve(), _audit_pair)
    results = []
    with Progress("testing") as progress:
        for case in cases:
            results.append(runner.run(case._replace(recorded=None) if args.record else case))
            if progress:
                progress(len(results), len(cases))
            if args.fail_fast and results[-1].faults:
                break

    if args.record:
        _record(folder, every, results)
    faults = [*(fault for result in results for fault in result.faults), *gaps]
    lines = [*_table(results, gaps, columns), [], *(line for fault in faults for line in _fault_lines(fault))]
    lines.append(_summary(results, faults))
    sys.stdout.write(paint(lines, wants_colour(sys.stdout)))
    return int(bool(faults))


def _record(folder: Path, cases: Sequence[fixtures.Case], results: Sequence[Result]) -> None:
    """A case that did not run, or that goes against its markers, keeps what was recorded for it."""
    fresh = {result.case.name: result.lines for result in results if not result.faults}
    for language in fixtures.languages_in(folder):
        own = {case.name: fresh.get(case.name, case.recorded) for case in cases if case.language == language.name}
        if own.keys() & fresh.keys():
            records.write(language, {name: lines for name, lines in own.items() if lines})


def _audit_pair(
    before: Mapping[str, bytes], after: Mapping[str, bytes], message: str, select: Sequence[str]
) -> list[Finding]:
    from auditor.history.selftest import audit_pair

    return audit_pair(before, after, message, select)


def _is_chosen(name: str, words: Sequence[str]) -> bool:
    return all(word in name for word in words)


def _table(results: Sequence[Result], gaps: Sequence[Fault], languages: Sequence[str]) -> list[Line]:
    empty = {(gap.case.split("/")[0], gap.case.split("/")[-1]) for gap in gaps}

    def cell(rule: str, language: str) -> str:
        own = [result for result in results if (result.case.rule, result.case.language) == (rule, language)]
        if (language, rule) in empty:
            return "EMPTY"
        passed = sum(not result.faults for result in own)
        return f"{'ok' if passed == len(own) else 'FAIL'} {passed}/{len(own)}" if own else "-"

    names = sorted({result.case.rule for result in results} | {rule for _, rule in empty})
    rows = [[name or "(clean project)", *(cell(name, language) for language in languages)] for name in names]
    return table(["rule", *languages], rows)


def _fault_lines(fault: Fault) -> list[Line]:
    where = "".join(f"{part}:" for part in (fault.path, fault.line) if part)
    head = [(fault.kind, "bold red"), (" ".join(filter(None, (f": {fault.case}:", where, fault.detail))), "")]
    return [head, *([(f"  {line}", "red" if line[0] == "-" else "green")] for line in fault.changes)]


def _summary(results: Sequence[Result], faults: Sequence[Fault]) -> Line:
    kinds = Counter(result.case.kind for result in results)
    ran = f"ran {counted(len(results), 'case')} ({', '.join(f'{count} {kind}' for kind, count in kinds.items())})"
    if not faults:
        return [(f"{ran}: no faults", "bold green")]
    tally = ", ".join(f"{kind} {count}" for kind, count in Counter(fault.kind for fault in faults).items())
    return [(f"{ran}: {counted(len(faults), 'fault')} ({tally})", "bold red")]
