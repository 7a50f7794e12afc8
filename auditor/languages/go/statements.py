"""Lowers assignments and control flow."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tree_sitter import Node as Syntax

from auditor.languages.go.expressions import Expressions, channel_slot, is_member
from auditor.languages.go.lowering import group, named_in, other, parts
from auditor.model.facts import (
    DISCARD,
    Assign,
    Attr,
    Block,
    Call,
    Cast,
    Const,
    If,
    Index,
    Items,
    Loop,
    Name,
    Node,
    Op,
    Return,
    TypeUse,
)

_Arm = tuple[Node, list[Node]]
"""The test of a `case`, and what happens before its statements."""

_CASES = frozenset({"expression_case", "type_case", "communication_case"})


def _several(nodes: list[Node]) -> Node:
    return nodes[0] if len(nodes) == 1 else Items(nodes[0].start, nodes[-1].end, nodes, is_tuple=True)


def _either(tests: list[Node]) -> Node:
    """Join tests with `or`, as a balanced tree, since generated code lists thousands in one `case`."""
    if len(tests) == 1:
        return tests[0]
    middle = len(tests) // 2
    return Op(tests[0].start, tests[-1].end, "or", [_either(tests[:middle]), _either(tests[middle:])])


class Statements(Expressions):
    results: Sequence[Name] = ()
    """The named results of the function being lowered."""

    def on_block(self, node: Syntax) -> Node:
        written = parts(node)
        body: list[Node] = []
        for statement, following in zip(written, [*written[1:], None], strict=False):
            lowered = self.block([statement])
            if statement.type == "return_statement" and following and following.type == "labeled_statement":
                # A `goto` may jump over this return, so what follows is reachable.
                lowered = [If(statement.start_byte, statement.end_byte, other(statement), lowered, [])]
            body += lowered
        return Block(node.start_byte, node.end_byte, body)

    on_statement_list = on_labeled_statement = on_ERROR = on_block
    on_import_declaration = on_import_spec_list = on_block
    on_var_declaration = on_var_spec_list = on_type_declaration = on_block

    def on_expression_statement(self, node: Syntax) -> Node:
        return group(node, self.each(node))

    on_go_statement = on_defer_statement = on_expression_statement

    def on_empty_statement(self, node: Syntax) -> Node:
        return group(node, [])

    on_break_statement = on_continue_statement = on_goto_statement = on_fallthrough_statement = on_empty_statement
    on_label_name = on_package_clause = on_empty_statement

    def on_return_statement(self, node: Syntax) -> Node:
        start, end = node.start_byte, node.end_byte
        values = [value for listed in parts(node) for value in self.each(listed)]
        values = values or [Name(start, end, result.id) for result in self.results]
        return Return(start, end, _several(values) if values else None)

    def on_send_statement(self, node: Syntax) -> Node:
        slot = channel_slot(node, self.field(node, "channel"))
        return Assign(node.start_byte, node.end_byte, slot, self.field(node, "value"), declares=False)

    def on_inc_statement(self, node: Syntax) -> Node:
        one = Const(node.end_byte, node.end_byte, 1)
        return self._update(node, group(node, self.each(node)), "+" if node.type == "inc_statement" else "-", one)

    on_dec_statement = on_inc_statement

    def _update(self, node: Syntax, target: Node, operator: str, value: Node) -> Node:
        start, end = node.start_byte, node.end_byte
        return Assign(start, end, target, Op(start, end, operator, [target, value]), declares=False)

    def on_assignment_statement(self, node: Syntax) -> Node:
        operator = self.text(node.child_by_field_name("operator"))
        targets, values = self.each(node.child_by_field_name("left")), self.each(node.child_by_field_name("right"))
        if operator != "=" and len(targets) == len(values) == 1:
            return self._update(node, targets[0], operator[:-1], values[0])
        if len(targets) == 1 and type(targets[0]) is Name and targets[0].id == DISCARD and _builds_error(values):
            return values[0]
        return self.bind(node, targets, values, declares=False)

    def on_short_var_declaration(self, node: Syntax) -> Node:
        values = self.each(node.child_by_field_name("right"))
        return self.bind(node, self.each(node.child_by_field_name("left")), values, declares=True)

    def on_receive_statement(self, node: Syntax) -> Node:
        targets = self.each(node.child_by_field_name("left"))
        return self.bind(node, targets, [self.field(node, "right")], _declares(node))

    def declare(self, targets: Sequence[Node]) -> None:
        for target in targets:
            if type(target) is Name:
                self.scopes.declare(target, self.written(target))
                self.variables.add(target.id)

    def bind(
        self, node: Syntax, targets: list[Node], values: list[Node], declares: bool, hint: TypeUse | None = None
    ) -> Node:
        start, end = node.start_byte, node.end_byte
        if declares:
            self.declare(targets)
        if not targets:
            return group(node, values)
        if not values:
            return group(node, [Assign(start, end, target, None, declares, hint) for target in targets])
        if len(targets) == 2 and len(values) == 1 and isinstance(values[0], (Index, Cast)):
            # `v, ok := m[k]` unpacks nothing: `ok` only says something about the value.
            first, flag = targets
            if isinstance(first, Name) and first.id == DISCARD:
                return Assign(start, end, flag, other(node, values), declares)
            targets, values = [first, flag], [values[0], other(node, [first])]
        elif not declares or len(targets) != len(values):
            return Assign(start, end, _several(targets), _several(values), declares, hint)
        pairs = zip(targets, values, strict=True)
        return group(node, [Assign(start, end, target, value, declares, hint) for target, value in pairs])

    def _clause(self, node: Syntax, field: str) -> list[Node]:
        return self.block([node.child_by_field_name(field)])

    def on_if_statement(self, node: Syntax) -> Node:
        before = self._clause(node, "initializer")
        test = self.field(node, "condition")
        branches = self._clause(node, "consequence"), self._clause(node, "alternative")
        return group(node, [*before, If(node.start_byte, node.end_byte, test, *branches)])

    def on_for_statement(self, node: Syntax) -> Node:
        start, end = node.start_byte, node.end_byte
        head = next((child for child in parts(node) if child.type not in ("block", "ERROR")), None)
        if head and head.type == "range_clause":
            return self._range(node, head)
        if head and head.type == "for_clause":
            before = self._clause(head, "initializer")
            condition = head.child_by_field_name("condition")
            body = self._clause(node, "body") + self._clause(head, "update")
            return group(node, [*before, Loop(start, end, None, condition and self.lower(condition), body)])
        return Loop(start, end, None, head and self.lower(head), self._clause(node, "body"))

    def _range(self, node: Syntax, head: Syntax) -> Node:
        source = self.field(head, "right")
        *keys, target = self.each(head.child_by_field_name("left")) or [Name(head.start_byte, head.start_byte, DISCARD)]
        self.declare([*keys, target])
        if not keys:
            # A lone variable is an index, a key or an element, depending on a type that is not known here.
            source = other(head, [source])
        body: list[Node] = [
            Assign(key.start, key.end, key, None) for key in keys if not (isinstance(key, Name) and key.id == DISCARD)
        ]
        return Loop(node.start_byte, node.end_byte, target, source, body + self._clause(node, "body"))

    def _subject(self, node: Syntax) -> tuple[list[Node], Node | None]:
        """What precedes a switch's cases, and an expression for its value that repeats no call."""
        before = self._clause(node, "initializer")
        written = node.child_by_field_name("value")
        if written is None:
            return before, None
        value = root = self.lower(written)
        while isinstance(root, Attr):
            root = root.target
        if isinstance(root, (Name, Const)) and any(child.type in _CASES for child in node.named_children):
            return before, value
        held = Name(value.start, value.end, f"<switch {value.start}>")
        return [*before, Assign(value.start, value.end, held, value)], held

    def on_expression_switch_statement(self, node: Syntax) -> Node:
        before, subject = self._subject(node)

        def arm(case: Syntax) -> _Arm:
            tests = self.each(case.child_by_field_name("value")) or [other(case)]
            if subject:
                tests = [Op(test.start, test.end, "==", [subject, test]) for test in tests]
            return _either(tests), []

        return group(node, before + self._chain(node, arm))

    def on_type_switch_statement(self, node: Syntax) -> Node:
        before, held = self._subject(node)
        subject = held or other(node)
        aliases = self.each(node.child_by_field_name("alias"))
        self.declare(aliases)

        def bound(value: Node) -> list[Node]:
            return [Assign(alias.start, alias.end, alias, value) for alias in aliases]

        def arm(case: Syntax) -> _Arm:
            types = [self.type_use(written) for written in named_in(case, "type")]
            test = Op(case.start_byte, types[-1].end if types else case.end_byte, "instanceof", [subject, *types])
            return test, bound(Cast(test.start, test.end, subject, types[0])) if len(types) == 1 else []

        return group(node, before + bound(subject) + self._chain(node, arm))

    def on_select_statement(self, node: Syntax) -> Node:
        return group(node, self._chain(node, lambda case: (other(case, self._clause(case, "communication")), [])))

    def _chain(self, node: Syntax, arm: Callable[[Syntax], _Arm]) -> list[Node]:
        """The cases as nested `If` nodes, with `default` last wherever it is written."""
        branches: list[If] = []
        rest: list[Node] = []
        for case in node.named_children:
            statements = (child for child in case.named_children if child.type == "statement_list")
            if case.type == "default_case":
                rest += self.block(statements)
            elif case.type in _CASES:
                test, first = arm(case)
                branches.append(If(case.start_byte, case.end_byte, test, first + self.block(statements), []))
        for branch in reversed(branches):
            branch.otherwise, rest = rest, [branch]
        return rest


def _declares(node: Syntax) -> bool:
    return any(child.type == ":=" for child in node.children)


def _builds_error(values: list[Node]) -> bool:
    """Assigning a new error to `_` silences `go vet`, and drops the error all the same."""
    callees = (value.callee for value in values if type(value) is Call)
    return any(is_member(callee, "fmt", "Errorf") or is_member(callee, "errors", "New") for callee in callees)
