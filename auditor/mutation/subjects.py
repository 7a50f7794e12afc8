"""A test that violations are planted in, and the turning of a change to it into a mutant."""

from __future__ import annotations

from collections.abc import Iterable

from auditor import languages
from auditor.languages.planting import Body, Change, Planter, ProductName
from auditor.linker import Linker
from auditor.model.findings import Severity
from auditor.model.linked import LinkedTest
from auditor.model.report import Report, TestReport
from auditor.model.timeline import Step, outward
from auditor.mutation import edits
from auditor.mutation.targets import Targets
from auditor.mutation.trial import Expected, Mutant


class Subject:
    """`report` is what the audit said of the test, and `test` all that it was seen to do. `audit` is the whole."""

    def __init__(
        self,
        linker: Linker,
        report: TestReport,
        test: LinkedTest,
        body: Body,
        planter: Planter,
        targets: Targets,
        audit: Report,
    ) -> None:
        self.audit = audit
        self.linker = linker
        self.report = report
        self.test = test
        self.body = body
        self.planter = planter
        self.targets = targets
        self.path = test.at.path

    def statements_behind(self, events: Iterable[Step]) -> frozenset[int] | None:
        """The test's statements that give rise to the events; None if one arises outside them, as in a wrapper."""
        found: set[int] = set()
        for event in events:
            sites = [
                at for at in (event.at, *(hop.call for hop in outward(event.chain) if hop.call)) if at.path == self.path
            ]
            spans = enumerate(self.body.statements)
            own = {index for index, (start, end) in spans if any(start <= at.start < end for at in sites)}
            if not own:
                return None
            found |= own
        return frozenset(found)

    def mutant(
        self,
        operator: str,
        change: Change,
        rule: str,
        target: ProductName | None = None,
        severity: Severity = "blocking",
    ) -> Mutant | None:
        """None unless all that it writes parses. Code with no `spot` expects its finding on the test's name."""
        code, source = change.code, self.body.source
        texts = {self.path: self.body.rewrite(change)}
        if code.helper:
            texts[code.helper[0]] = "".join(line + self.body.newline for line in code.helper[1]).encode()
        language = languages.load(self.test.language)
        if any(language.extract(data, path[path.rfind(".") :]).problem for path, data in texts.items()):
            return None
        edit: list[edits.Hunk] = []
        for path, data in texts.items():
            lines = edits.lines_of(data)
            hunks = list(edits.hunks_between(path, edits.lines_of(source.data) if path == self.path else [], lines))
            edit += hunks
        line = _line_of(code.spot, hunks) if code.spot else edits.moved(self.report.place.line, hunks)
        if not line or not hunks:
            return None
        aim = target and (target.path, ".".join(filter(None, (target.name, target.member))))
        expected = Expected(rule, severity, path, line, lines[line - 1].strip())
        return Mutant(operator, self.test.name, self.path, aim, tuple(edit), expected)


def _line_of(spot: str, hunks: Iterable[edits.Hunk]) -> int:
    shift = 0
    for hunk in hunks:
        for number, text in enumerate(hunk.new, hunk.line + shift):
            if spot in text:
                return number
        shift += len(hunk.new) - len(hunk.old)
    return 0
