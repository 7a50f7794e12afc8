"""Whether a test uses the code that a contract's Entry names, with the arguments that it names."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from auditor.checks.context import Context
from auditor.checks.entry_routes import Fit
from auditor.languages.base import HOLE
from auditor.model import facts as f
from auditor.model.documents import Invoked
from auditor.model.linked import LinkedTest
from auditor.model.nodes import is_dotted, names_in, spelling
from auditor.model.timeline import Called, Commanded, Entered

_OPPOSITE = {"True": "False", "False": "True"}


def uses(test: LinkedTest, term: str) -> bool:
    """The qualifiers in a term are only illustration."""
    return term.rpartition(".")[2] in _words_of(test)


def _words_of(test: LinkedTest) -> set[str]:
    """The names, and the words in strings, of all the code that runs for the test."""
    found: set[str] = set()
    for node in f.walk(*test.timeline.functions):
        if isinstance(node, f.Const) and isinstance(node.value, str):
            found.update(re.findall(r"\w+", node.value))
        found.add(spelling(node).rstrip("!"))
    symbols = [step.tag.symbol for step in test.timeline.reached(Entered)]
    symbols += [step.symbol for step in test.timeline.reached(Called)]
    return found.union(*(symbol.name.split(".") for symbol in symbols if symbol))


def best(fits: Sequence[Fit]) -> Fit:
    """With nothing to compare, it cannot be told."""
    return "yes" if "yes" in fits else "no" if fits and "maybe" not in fits else "maybe"


def command_fit(wanted: Invoked, step: Commanded) -> Fit:
    """Another subcommand or a missing flag is a difference. Another operand may be one, or be meant as an example."""
    fits: list[Fit] = []
    for line in step.lines:
        given = [piece for word in line for piece in word.split("=")]
        missing = [word for word in wanted.literals if word not in given]
        is_telling = any(word == wanted.literals[0] or word.startswith("--") for word in missing)
        fits.append("yes" if not missing else "no" if is_telling and HOLE not in "".join(line) else "maybe")
    return best(fits)


def call_fit(context: Context, test: LinkedTest, wanted: Invoked) -> Fit:
    """Whether any call of that name is given the same literals."""
    reader = _Arguments(context, test, set(re.findall(r"\w+", wanted.written)))
    fits: list[Fit] = []
    for function, call in reader.calls_of(wanted.name.rpartition(".")[2]):
        given = list(reader.literals([*call.args, *(value for _, value in call.keywords)], function))
        rest = iter(given)
        is_named = bool(call.keywords) or any(isinstance(arg, f.Record) for arg in call.args)
        missing = [literal for literal in wanted.literals if literal not in (given if is_named else rest)]
        may_be_default = all(literal in _OPPOSITE and _OPPOSITE[literal] not in given for literal in missing)
        fits.append("yes" if not missing else "maybe" if HOLE in given or may_be_default else "no")
    return best(fits)


class _Arguments:
    """Reads arguments back to literals, through variables, helpers and tables. `spelt` are the names in the Entry."""

    def __init__(self, context: Context, test: LinkedTest, spelt: set[str]) -> None:
        self._context = context
        self._paths = test.timeline.functions
        self._spelt = spelt
        self._following: set[tuple[f.Function, str]] = set()

    def calls_of(self, name: str) -> Iterator[tuple[f.Function, f.Call]]:
        for function in self._paths:
            for node in f.walk(*function.body):
                if isinstance(node, f.Call) and spelling(node.callee).rstrip("!") == name:
                    yield function, node

    def literals(self, nodes: Sequence[f.Node], function: f.Function) -> Iterator[str]:
        """In order, with a hole for each part that is not known."""
        for node in nodes:
            if isinstance(node, f.Const):
                yield str(node.value)
            elif isinstance(node, f.Items):
                yield from self.literals(node.items, function)
            elif isinstance(node, f.Record):
                yield from self.literals([part for field in node.fields for part in field if part], function)
            elif isinstance(node, f.Name) and (found := self._of_variable(node.id, function)):
                yield from found
            elif is_dotted(node) and (texts := self._context.product.meanings(self._paths[function], [node])[0].texts):
                yield from texts
            elif spelling(node) not in self._spelt:
                yield HOLE
                if isinstance(node, f.Op):
                    yield from self.literals(node.operands, function)
                elif isinstance(node, f.Call):  # As in `"a".to_string()` and `Path("a")`.
                    receiver = [node.callee.target] if isinstance(node.callee, f.Attr) else []
                    yield from self.literals([*receiver, *node.args], function)

    def _of_variable(self, name: str, function: f.Function) -> list[str]:
        if (function, name) in self._following:
            return [HOLE]
        self._following.add((function, name))
        found: list[str] = []
        for node in f.walk(*function.body):
            value = node.value if isinstance(node, f.Assign) else node.source if isinstance(node, f.Loop) else None
            if value and isinstance(node, f.Assign | f.Loop) and node.target and _binds(node.target, name):
                found += self.literals([value], function)
        for at, param in enumerate(function.params):
            if _binds(param.target, name):
                found += self._of_parameter(function, at, name)
        self._following.remove((function, name))
        return found

    def _of_parameter(self, function: f.Function, at: int, name: str) -> list[str]:
        found: list[str] = []
        if function.name:
            for caller, call in self.calls_of(function.name.id):
                given = call.args[at:] if function.params[at].rest else call.args[at : at + 1]
                found += self.literals([*given, *(value for key, value in call.keywords if key == name)], caller)
        rows = [arg for mark in function.decorators if isinstance(mark, f.Call) for arg in mark.args]
        return found or [HOLE, *self.literals(rows, function)]


def _binds(target: f.Node, name: str) -> bool:
    return any(bound.id == name for bound in names_in(target))
