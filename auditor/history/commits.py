"""One pass over some commits, which gathers their findings and rounds."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from auditor.catalog import rule_named, rules
from auditor.comparison import settings
from auditor.comparison.message import EDIT_LOG, MESSAGE, Message, Phase, logged_reason
from auditor.comparison.repository import Commit, Step
from auditor.comparison.snapshot import Snapshot, Snapshots
from auditor.comparison.suite import MAX_DEPENDENTS, SuiteChange, is_deletion
from auditor.comparison.weighing import weighed
from auditor.engine.sifting import configured
from auditor.history.covered import covered_claims
from auditor.history.intents import Attack, attack_of, missing_intent
from auditor.history.rounds import Round, record, too_many_rounds
from auditor.history.stubs import implementation_in_red
from auditor.languages import language_of
from auditor.model.config import Config
from auditor.model.findings import Finding
from auditor.model.text import decode
from auditor.model.tree import Tree

_BORROWED = ("unknown-claim", "unparsed-file", "untested-claim")
_EXCUSABLE = ("weakened-test", "test-edited-in-green", "weakened-audit")
_READ_BY_AUDIT = (".md", ".markdown", ".mdx", ".toml", ".json", ".yaml", ".yml")


class Shown(NamedTuple):
    """A finding, with the tree in which its places lie."""

    finding: Finding
    tree: Tree


@dataclass(slots=True)
class Outcome:
    """`tests` counts comparisons, so a test counts once for each commit that can affect it."""

    shown: list[Shown] = field(default_factory=list)
    rounds: list[Round] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    messages: dict[str, str] = field(default_factory=dict)
    tests: int = 0
    files: set[str] = field(default_factory=set)

    def text_of(self, shown: Shown, path: str) -> str:
        return self.messages[shown.finding.commit or ""] if path == MESSAGE else _text(shown.tree, path)


def chosen_rules(config: Config, select: Collection[str] | None, ignore: Collection[str] = ()) -> tuple[str, ...]:
    """`weakened-audit` stays when the config switches it off, so that switching it off is reported."""
    known = [name for name, rule in rules().items() if rule.command == "history" or name in _BORROWED]
    enabled = [name for name in known if config.rules.get(name) != "off" or name == settings.RULE]
    chosen = {rule_named(name).name for name in (enabled if select is None else select)}
    return tuple(name for name in known if name in chosen - {rule_named(name).name for name in ignore})


class History:
    """`config` holds the settings to judge by, `tip` the last commit's files, and `logs` the edit logs beside git's."""

    def __init__(
        self, snapshots: Snapshots, config: Config, chosen: Sequence[str], tip: Tree, logs: Sequence[Tree]
    ) -> None:
        self._snapshots = snapshots
        self._config = config
        self._chosen = chosen
        self._tip = tip
        self._logs = logs
        self._outcome = Outcome()
        self._unstated: dict[str, Shown] = {}
        self._faults: dict[str, str] = {}
        self._cut_short: list[str] = []

    def add(self, commit: Commit) -> None:
        message = Message(commit.message)
        self._outcome.messages[commit.id] = message.text
        step = commit.steps[0]
        is_relevant = any(language_of(path) or path.lower().endswith(_READ_BY_AUDIT) for path in step.paths)
        # The parent's patterns count too, or a commit could leave its phase by deleting one.
        phase = message.phase([self._config, *([self._snapshot(step.before).config] if is_relevant else [])])
        attacks: list[Attack] = []
        found: list[tuple[Finding, Tree]] = []
        if is_relevant and not commit.inherited:
            change = self._suite_change(step, phase, commit.id)
            found = list(self._judge(step, change, phase))
            attacks = self._follow_intents(change, commit)
        elif is_relevant:
            found = self._judge_merge(commit, phase)
        if message.trailers("rules-covered"):
            snapshots = [self._snapshot(step.after), self._snapshot(self._tip)]
            found += ((finding, step.after) for finding in covered_claims(message, snapshots))
        for finding, tree in found:
            marked = finding._replace(commit=commit.id)
            if finding.rule not in _EXCUSABLE:
                self._keep(marked, tree)
            elif finding.rule in self._chosen and (kept := self._weighed(marked, message, phase, step.after)):
                self._outcome.shown.append(Shown(kept, tree))
        if phase and not commit.inherited:
            record(self._outcome.rounds, commit.id, phase, attacks, sorted(step.paths))

    def finish(self) -> Outcome:
        outcome = self._outcome
        for shown in self._unstated.values():
            self._keep(*shown)
        if finding := too_many_rounds(outcome.rounds, self._config.max_rounds):
            self._keep(finding, self._tip)
        order = {commit: index for index, commit in enumerate(self._outcome.messages)}
        outcome.shown.sort(key=lambda each: (order[each.finding.commit or ""], each.finding.place, each.finding.rule))
        outcome.notes += (f"settings were not compared around {at[:12]}: {fault}" for fault, at in self._faults.items())
        if self._cut_short:
            listed = ", ".join(commit[:12] for commit in self._cut_short)
            searched = f"no test in the {MAX_DEPENDENTS} likeliest files reaches"
            outcome.notes.append(f"changed test support that {searched} was not judged, in {listed}")
        return outcome

    def _snapshot(self, tree: Tree) -> Snapshot:
        return self._snapshots.of(tree)

    def _suite_change(self, step: Step, phase: Phase, commit: str) -> SuiteChange:
        before, after = self._snapshot(step.before), self._snapshot(step.after)
        change = SuiteChange(before, after, step.paths, is_green=phase == "GREEN", is_exhaustive=phase == "GREEN")
        for fault in filter(None, (before.fault, after.fault)):
            self._faults.setdefault(str(fault), commit)
        if change.is_cut_short and commit not in self._cut_short:
            self._cut_short.append(commit)
        self._outcome.tests += len(change.pairing.pairs) + len(change.pairing.gone) + len(change.pairing.added)
        self._outcome.files.update(change.files)
        return change

    def _judge(self, step: Step, change: SuiteChange, phase: Phase) -> Iterator[tuple[Finding, Tree]]:
        found = [*change.findings(), *change.unparsed(), *settings.weakened_audit(change.before, change.after)]
        if phase == "RED":
            found += implementation_in_red(change.before, change.after, step.paths)
        return ((finding, step.before if is_deletion(finding) else step.after) for finding in found)

    def _judge_merge(self, commit: Commit, phase: Phase) -> list[tuple[Finding, Tree]]:
        """A merge answers for what it does to one parent that the other parents' own commits did not do."""

        def judged(step: Step) -> dict[tuple[str, str, str], tuple[Finding, Tree]]:
            found = self._judge(step, self._suite_change(step, phase, commit.id), phase)
            return {
                (each.rule, each.subject, cause): (each, tree)
                for each, tree in found
                for cause in each.cause.split(", ")
            }

        own: dict[tuple[str, str], tuple[Finding, Tree]] = {}
        for index, step in enumerate(commit.steps):
            found = judged(step)
            others = (each for position, each in enumerate(commit.inherited) if position != index and found)
            for key in sorted(found.keys() - {key for other in others for key in judged(other)}):
                own.setdefault(key[:2], found[key])
        return list(own.values())

    def _follow_intents(self, change: SuiteChange, commit: Commit) -> list[Attack]:
        """The tests that a commit adds. One without an intent is watched, since a later commit may give it one."""
        pairs, gone, added = change.pairing
        watched = [(self._unstated.pop(old.linked.id), new) for old, new in pairs if old.linked.id in self._unstated]
        for test in gone:
            self._unstated.pop(test.linked.id, None)
        for shown, test in watched:
            if not attack_of(change.after, test).intent:
                self._unstated[test.linked.id] = shown
        attacks = {test: attack_of(change.after, test) for test in added}
        if self._config.require_intent:
            for test, attack in attacks.items():
                if not attack.intent and not change.after.run(test).starts_suite:
                    finding = missing_intent(attack)._replace(commit=commit.id)
                    self._unstated[test.linked.id] = Shown(finding, change.after.tree)
        return list(attacks.values())

    def _weighed(self, finding: Finding, message: Message, phase: Phase, tree: Tree) -> Finding | None:
        paths = dict.fromkeys([finding.place.path, *(user.partition("::")[0] for user in finding.users)])
        logs = (_text(each, EDIT_LOG) for each in (tree, *self._logs))
        logged = (logged_reason(log, path) for log in logs for path in paths)
        reason = message.edit_reason or next(filter(None, logged), "")
        return weighed(finding, self._config, "blocking" if phase == "GREEN" else "advisory", reason)

    def _keep(self, finding: Finding, tree: Tree) -> None:
        if finding.rule in self._chosen:
            self._outcome.shown.append(Shown(configured(finding, self._config), tree))


def _text(tree: Tree, path: str) -> str:
    return decode(tree.read(path), path)[0] if tree.digest(path) else ""
