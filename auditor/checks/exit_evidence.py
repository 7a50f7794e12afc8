"""Which of a test's checks can show an Exit, and what they show."""

from __future__ import annotations

import re
from collections.abc import Iterator

from auditor.checks.context import Context
from auditor.checks.entry_routes import Fit, fit_by_name, fit_in_table, rows_for
from auditor.checks.entry_terms import best, command_fit
from auditor.documents.contracts import read_entry
from auditor.languages.base import HOLE
from auditor.model import facts as f
from auditor.model.documents import Claim, Identifier
from auditor.model.linked import LinkedTest
from auditor.model.statuses import status_named
from auditor.model.symbols import Tag, Tags, has
from auditor.model.timeline import Called, Checked, Commanded, Expectation, Relation, Requested, Spawned, Step

_CHOICES = ("in", "has", "or")
_STREAMS = frozenset({"stdout", "stderr"})
_ELSEWHERE = re.compile(r"https?://(?!localhost)[a-z][\w.-]*\.[a-z]+(?:/|$)")
_DENIALS = ("!=", "lacks", "or")


class Evidence:
    """`checks` are those that can fail, and `strict` those of them that a failure of the product would not pass."""

    def __init__(self, context: Context, test: LinkedTest, claim: Claim) -> None:
        self.test = test
        self._context = context
        self._streams = _STREAMS.intersection(re.findall(r"\w+", claim.exit.text.lower() if claim.exit else ""))
        self.checks = [check for check in test.checks if not check.vacuous]
        self.strict = [check for check in self.checks if not check.loose and not check.is_avoidable]
        self._entry = entry = read_entry(claim, context.boundaries.entrypoints)
        self._fits: dict[Tag, list[Fit]] = {}
        if entry.routes or entry.route_names:
            for request in test.timeline.reached(Requested):
                fits = self._fits.setdefault(request.reply, [])
                fits += [fit_in_table(context, route, request) for route in entry.routes]
                fits += [fit_by_name(context, name, request) for name in entry.route_names]
        lines = test.timeline.reached(Commanded)
        commands = [*entry.commands, *[c for c in entry.calls if any(command_fit(c, each) == "yes" for each in lines)]]
        if commands:
            for step in lines:
                self._fits.setdefault(step.run, []).extend(command_fit(command, step) for command in commands)
        named = {call.name.rpartition(".")[2] for call in entry.calls}
        self._called = {
            each.symbol for each in test.timeline.did(Called) if each.symbol.name.rpartition(".")[2] in named
        }

    def may_raise_for_entry(self, check: Checked) -> bool:
        """Whether an exception is expected of the Entry's own call or request, if it is known of which."""
        sources = {tag.symbol for tag in check.tags if tag.kind in ("direct", "result") and tag.symbol}
        is_other = bool(sources and self._called) and sources.isdisjoint(self._called)
        return not is_other and self.is_own(check.tags) != "no"

    def is_own(self, source: Tags) -> Fit:
        """Whether a value comes from the Entry's own request or run. One that comes from none is taken to."""
        entered = {tag.name for tag in source if tag.kind == "entry"}
        if entered and self._entry.entrypoints and entered.isdisjoint(self._entry.entrypoints):
            return "no"
        if not entered and self._is_of_another_program(source):
            return "maybe"
        actions = [tag for tag in self._fits if tag in source]
        return best([fit for tag in actions for fit in self._fits[tag]]) if actions else "yes"

    def _is_of_another_program(self, source: Tags) -> bool:
        """Whether a value comes only from programs and servers that are known not to be the product."""
        timeline, drives = self.test.timeline, self.test.passage.drives
        started = [each for each in timeline.did(Spawned) if each not in drives]
        others: list[Step] = [each for each in started if each.words and HOLE not in each.words[0]]
        others += [each for each in timeline.did(Requested) if any(_ELSEWHERE.match(url) for url in each.urls)]
        actions = [tag for tag in source if tag.kind in ("reply", "run")]
        foreign = [tag for tag in actions if any(each.gives(tag) for each in others)]
        return bool(drives and actions) and foreign == actions

    def reads_other_stream(self, check: Checked) -> bool:
        """Whether Exit names one of a program's two outputs, and the check only the other."""
        read = _STREAMS.intersection([str(each).lower() for each in mentions(check)])
        return len(self._streams) == 1 and bool(read) and read.isdisjoint(self._streams)

    def is_own_code(self, expectation: Expectation) -> Fit:
        """A status belongs to some request, so one that is traced to none may be another's."""
        fit = self.is_own(expectation.source)
        if has(expectation.source, "mock") and not has(expectation.source, "reply", "run", "entry", "result", "direct"):
            return "maybe"
        is_traced = not self._fits or any(tag in expectation.source for tag in self._fits)
        is_alone = len(self._fits) == 1 and "yes" in next(iter(self._fits.values()))
        return "maybe" if fit == "yes" and not is_traced and not is_alone else fit

    def is_in_another_row(self, expectation: Expectation, wanted: tuple[int, ...]) -> bool:
        """Whether a table expects the wanted code only of other requests than the Entry's."""
        if len(set(expectation.values or ())) < 2 or not self._entry.routes:
            return False
        rows = [row for route in self._entry.routes for row in rows_for(self._context, self.test, route)]
        found = {code for row, has_method in rows if has_method for code in _statuses_in(row)}
        return not found.isdisjoint(expectation.values or ()) and found.isdisjoint(wanted)

    def stated(self, check: Checked) -> Iterator[Expectation]:
        """A helper's bound, as in `if status >= 400: raise`, may be what the test means to break."""
        is_written_here = self.test.extent.holds(check.at)
        for each in check.expectations:
            is_telling = is_written_here or is_any_failure(each) or each.operator == "=="
            yield each if is_telling else each._replace(values=None)
        yield from check.wording.possible if check.wording else ()


def _statuses_in(row: list[f.Node]) -> Iterator[int]:
    for cell in row:
        if isinstance(cell, f.Const) and isinstance(cell.value, int):
            yield cell.value
        elif isinstance(cell, f.Attr) and (status := status_named(cell.name)):
            yield status


def is_any_failure(expectation: Expectation) -> bool:
    return expectation.operator in ("!=", ">") and expectation.values == (0,)


def mentions(check: Checked) -> tuple[str | int, ...]:
    return check.wording.mentions if check.wording else ()


def is_of_own_data(check: Checked, word: str) -> bool:
    """Whether a check has a word only where it compares what the test wrote down."""

    def plain(text: str | int) -> str:
        return re.sub(r"[\\_]", "", str(text)).lower()

    observed = check.wording.observed if check.wording else ()
    return observed != mentions(check) and not any(plain(word.rpartition(".")[2]) in plain(each) for each in observed)


def _relations(check: Checked) -> tuple[Relation, ...]:
    return check.wording.relations if check.wording else ()


def demands_code(check: Checked, expectation: Expectation, wanted: tuple[int, ...]) -> bool:
    """Whether only a wanted code passes. Among the rows of a table one will do, but a list of choices must all be."""
    if expectation.operator != "==" or expectation.is_loose or not set(wanted).intersection(expectation.values or ()):
        return False
    if not any(_offers_codes(relation, expectation) for relation in _relations(check)):
        return True
    if any(relation.matcher == "or" and len(relation.subject) > 1 for relation in _relations(check)):
        return False
    alike = [each for each in check.expectations if each.facet == expectation.facet and each.operator == "=="]
    return all(each.values and set(each.values) <= set(wanted) for each in alike)


def _offers_codes(relation: Relation, expectation: Expectation) -> bool:
    return relation.matcher in _CHOICES and _expects(relation, str((expectation.values or (0,))[0]))


def _expects(relation: Relation, text: str) -> bool:
    return any(text in spelt.replace("\\", "") for options in relation.expected for spelt in options)


def _denies(relation: Relation) -> bool:
    return relation.matcher in _DENIALS or bool(re.match("(assert_?|does|to)?not", relation.matcher))


def accepts_others(check: Checked, wanted: set[str]) -> bool:
    """Whether a check takes any of a list of exceptions, of which some are not wanted."""
    lists = [
        each for relation in _relations(check) for options in relation.expected for each in options if each[:1] == "["
    ]
    return check.raises is not None and any(not wanted.issuperset(re.findall(r"\w+", each)) for each in lists)


def affirms(check: Checked, term: str | int) -> bool:
    """Whether a check involves a text or a number, other than to rule it out or as one choice of several."""
    if not any(str(term) in str(each).replace("\\", "") for each in mentions(check)):
        return False
    about = [relation for relation in _relations(check) if _expects(relation, str(term))]
    return not about or not all(map(_denies, about))


def _is_field_for(word: str, key: str) -> bool:
    """A key such as `is_paid` is decoded into a struct's field `IsPaid`."""
    return word[:1].isupper() and key[:1].islower() and word.lower() == key.replace("_", "").lower()


def shows(check: Checked, identifier: Identifier) -> bool:
    """Whether a check is about an identifier, and demands the value that Exit gives it."""
    name, value = identifier.name.rpartition(".")[2], identifier.value
    words = [each.replace('"', " ").replace(":", " ").split() for each in mentions(check) if isinstance(each, str)]
    alike = [word for each in words for word in each if word == name or _is_field_for(word, name)]
    if not any(affirms(check, word) for word in alike):
        return False
    if not value:
        return True
    pattern = re.escape(value).replace("'", "['\"]")
    if identifier.is_part:
        pattern = f"['\"][^'\"]*{re.escape(value[1:-1])}.*"
    field = re.compile(rf'\b{re.escape(name)}"?: ?{pattern}(?![\w.])', re.IGNORECASE)
    relations = _relations(check)
    about = [relation for relation in relations if not set(alike).isdisjoint(relation.subject)]
    for relation in about or relations:
        spelt = [each for options in relation.expected for each in options] if not _denies(relation) else []
        is_its_value = bool(about) or _may_be_of_field(relation, name, is_alone=len(relations) == 1)
        if is_its_value and relation.matcher == value.lower():
            return True
        is_held = identifier.is_part and any(value[1:-1] in each for each in spelt if each[:1] != "{")
        is_given = is_held or value in spelt
        if (is_its_value and is_given) or any(map(field.search, spelt)):
            return relation.matcher not in ("<", "<=", ">", ">=")
    return False


def _may_be_of_field(relation: Relation, name: str, is_alone: bool) -> bool:
    """Whether a relation names a field, or is all of its check and is about what a call or an index makes of one."""
    is_converted = all(subject.endswith(("()", "[]")) for subject in relation.subject)
    return _expects(relation, name) or (is_alone and is_converted)
