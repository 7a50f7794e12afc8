"""The product functions to which a `main` handler only hands over."""

from __future__ import annotations

import re

from auditor.index.units import Unit
from auditor.linker.interp.machine import Machine
from auditor.linker.interp.values import Closure, Opaque
from auditor.model import facts as f
from auditor.model.nodes import defines, names_in, spelling
from auditor.model.symbols import Symbol

# A `main` that chooses among so many functions reads the command line, and a test that calls one skips that.
_FEWEST_SUBCOMMANDS = 3
_SETTER = re.compile(r"[sS]et(?!_?[uU]p)[_A-Z]")
_PREPARES = re.compile(
    r"_*(?i:init|initiali[sz]e|set_?up|configure|register|load)(?![a-z])"
    r"|_*(?i:parse|normali[sz]e|read|get)\w*?(?i:arg|flag)|.*(?:Register|Routes|Migrate|_routes|Init|_init|Setup|_setup)$"
)
_WORKS = re.compile("(?i)main|run|exec|serve|start|listen|dispatch|launch|^go$")


def of(m: Machine, unit: Unit, name: str | None, is_script: bool) -> list[Symbol]:
    """With no `name`, the handler is the file's `main` and, for a script, its top-level code."""
    mains = [node for node in unit.definitions.get(name or "main", ()) if isinstance(node, f.Function | f.Assign)]
    functions = [main.value if isinstance(main, f.Assign) else main for main in mains]
    body = [node for function in functions if isinstance(function, f.Function) for node in function.body]
    if name is None and is_script:
        body += [node for node in unit.body if not defines(node)]
    params = [param for function in functions if isinstance(function, f.Function) for param in function.params]
    flow = _Flow(body, {bound.id for param in params for bound in names_in(param.target)}, unit)
    calling = [node for node in body if any(isinstance(part, f.Call) for part in f.walk(node))]
    preparing = [node for node in calling[:-1] if isinstance(node, f.Call) and _PREPARES.match(spelling(node.callee))]
    scope = m.scope(m.top(unit))
    found: dict[f.Node, Symbol] = {}
    for node in flow.nodes:
        if isinstance(node, f.Import | f.Assign):
            m.eval(node, scope)
        elif (
            isinstance(node, f.Call)
            and flow.is_handed_on(node)
            and not flow.only_reports(node)
            and node not in preparing
        ):
            callee = m.eval(node.callee, scope)
            is_function = isinstance(callee, Closure) or (isinstance(callee, Opaque) and callee.type is None)
            if callee.symbol is not None and callee.symbol.kind in ("function", "variable", "unshown") and is_function:
                found[node] = callee.symbol
    chosen = {node for node in found if flow.is_in_a_branch(node)}
    is_dispatch = len({found[node] for node in chosen}) >= _FEWEST_SUBCOMMANDS
    callbacks = {node: callback for node in found if (callback := flow.callback_around(node))}
    if len(set(callbacks.values())) > 1:  # They are the actions of subcommands.
        found = {node: symbol for node, symbol in found.items() if node not in callbacks}
    names = {node: symbol.name.rpartition(".")[2] for node, symbol in found.items()}
    kept = [node for node in found if not (is_dispatch and node in chosen) and not _SETTER.match(names[node])]
    if not unit.language.private_to_package:  # A private step that is given what `main` worked out is not the program.
        kept = [node for node in kept if not (unit.language.looks_private(names[node]) and flow.takes_a_local(node))]
    # Beside a call that plainly does the work, one that is named as set-up or whose result is dropped only assists.
    plain = [node for node in kept if not _PREPARES.match(names[node])] or kept
    working = [node for node in plain if not flow.is_followed(node) or _WORKS.search(names[node])]
    is_one_step = len({found[node] for node in plain}) == 1  # Of several steps, none is the program.
    return [found[node] for node in working or (plain if is_one_step else [])]


class _Flow:
    """Where the values in a function's body go. `given` are its parameters."""

    def __init__(self, body: list[f.Node], given: set[str], unit: Unit) -> None:
        self.nodes = list(f.walk(*body))
        self._body = body
        self._given = given
        self._kinds = unit.idioms.kinds
        self._parents: dict[f.Node, f.Node] = {}
        for node in self.nodes:
            for child in _children(node):
                self._parents[child] = node

    def is_handed_on(self, node: f.Node, seen: frozenset[str] = frozenset()) -> bool:
        """Whether the value is only dropped, returned, exited with, checked for an error or served."""
        parent = self._parents.get(node)
        closure = self._parents.get(parent) if isinstance(parent, f.Return) else parent
        if isinstance(closure, f.Function) and isinstance(runner := self._parents.get(closure), f.Call):
            return self.is_handed_on(runner, seen)  # What a closure gives may come back, as from a thread.
        holder = self._parents.get(closure) if isinstance(closure, f.Function) else None
        if isinstance(holder, f.Assign) and isinstance(holder.target, f.Attr) and holder.target.name.startswith("on"):
            return False  # It answers an event.
        if parent is None or isinstance(parent, f.Return | f.Raise | f.Function | f.Handler | f.Try | f.With):
            return True
        if isinstance(parent, f.If):
            return node is parent.test or self.is_handed_on(parent, seen)
        if isinstance(parent, f.Loop):
            return node is not parent.source
        if isinstance(parent, f.Block):
            return node is not parent.body[-1] or self.is_handed_on(parent, seen)
        if isinstance(parent, f.Assign):
            return node is parent.target or self._is_kept_plainly(parent, seen)
        if isinstance(parent, f.Call):
            passes = "hands-on" in self._kinds(f"?.{spelling(parent.callee)}")
            converts = node is parent.callee and all(isinstance(arg, f.Const | f.Function) for arg in parent.args)
            return (converts or passes) and self.is_handed_on(parent, seen)
        if isinstance(parent, f.Op):
            plain = parent.operator in ("await", "try", "void", "not", "==", "!=", "or", "and", "other", "matches")
            return plain and self.is_handed_on(parent, seen)
        return isinstance(parent, f.Attr | f.Cast | f.Record) and self.is_handed_on(parent, seen)

    def is_followed(self, call: f.Node) -> bool:
        """Whether a call is a statement, and a later one of its block makes another call."""
        parent = self._parents.get(call)
        if isinstance(parent, f.Op) and parent.operator in ("await", "try", "void"):
            return self.is_followed(parent)
        blocks = [self._body] if parent is None else [getattr(parent, name) for name in f.fields_of(parent)]
        if isinstance(parent, f.Call | f.Op | f.Items | f.Record):
            return False
        later = [block[block.index(call) + 1 :] for block in blocks if isinstance(block, list) and call in block]
        return any(isinstance(part, f.Call) for rest in later for part in f.walk(*rest))

    def takes_a_local(self, call: f.Node) -> bool:
        assigned = {name.id for node in self.nodes if isinstance(node, f.Assign) for name in names_in(node.target)}
        return any(isinstance(part, f.Name) and part.id in assigned - self._given for part in f.walk(call))

    def is_in_a_branch(self, node: f.Node) -> bool:
        parent = self._parents.get(node)
        if parent is None:
            return False
        return (isinstance(parent, f.If) and node is not parent.test) or self.is_in_a_branch(parent)

    def callback_around(self, node: f.Node) -> f.Function | None:
        """The innermost function around a node that is given to a call or a record, and so may never run."""
        parent = self._parents.get(node)
        is_given = isinstance(parent, f.Record) or (isinstance(parent, f.Call) and node is not parent.callee)
        if isinstance(node, f.Function) and is_given:
            return node
        return self.callback_around(parent) if parent else None

    def only_reports(self, call: f.Call) -> bool:
        """Whether the call logs, or looks at an error. Either would let any test that does so pass for the program."""
        takes_error = any(isinstance(arg, f.Name) and "error-name" in self._kinds(arg.id) for arg in call.args)
        return takes_error or "log" in self._kinds(f"?.{spelling(call.callee).lower()}")

    def _is_kept_plainly(self, assignment: f.Assign, seen: frozenset[str]) -> bool:
        if isinstance(assignment.target, f.Attr | f.Index):
            return "hands-on" in self._kinds(f"?.{spelling(assignment.target)}")
        names = {name.id for name in names_in(assignment.target) if "error-name" not in self._kinds(name.id)} - seen
        uses = (node for node in self.nodes if isinstance(node, f.Name) and node.id in names)
        targets = set(names_in(assignment.target))
        return all(use in targets or self.is_handed_on(use, seen | names) for use in uses)


def _children(node: f.Node) -> list[f.Node]:
    found, pending = [], [getattr(node, name) for name in f.fields_of(node)]
    for item in pending:
        if isinstance(item, f.Node):
            found.append(item)
        elif isinstance(item, list | tuple):
            pending.extend(item)
    return found
