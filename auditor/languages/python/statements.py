"""Lowering the statements that declare nothing but variables."""

from __future__ import annotations

from sys import intern

from tree_sitter import Node as Syntax

from auditor.languages.python.annotations import last_name
from auditor.languages.python.expressions import TRIVIA, Expressions, alternatives, kinds, parts
from auditor.languages.python.surface import bound_names
from auditor.languages.syntax import error_nodes
from auditor.model.facts import (
    Assert,
    Assign,
    Attr,
    Block,
    Call,
    Class,
    Handler,
    If,
    Index,
    Items,
    Loop,
    Name,
    Node,
    Op,
    Raise,
    Return,
    Try,
    With,
)

_PASS = kinds("pass_statement")
_ELLIPSIS = kinds("ellipsis")
_SUBJECT = "<subject>"


class Statements(Expressions):
    """A statement that lowers to several nodes, or to none, gives a `Block`, which `block` splices in."""

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.type_only = False
        self.outer: frozenset[str] = frozenset()
        """The names that the function being lowered declares `global` or `nonlocal`."""
        self.receiver: str | None = None
        self.attributes: set[str] = set()
        """What the methods of the class being lowered assign on their receiver."""
        self.obsolete: int | None = None
        """Where the first Python 2 statement is. The grammar accepts those."""
        self.misplaced: int | None = None
        """Where indentation first looks wrong. The grammar accepts much of that too."""

    def block(self, node: Syntax | None) -> list[Node]:
        return [] if node is None else self.statements(self.lines(node), node.has_error)

    def lines(self, node: Syntax) -> list[Syntax]:
        children = node.named_children
        if not children and self.misplaced is None and node.type == "block":
            self.misplaced = node.start_byte
        return children

    def statements(self, children: list[Syntax], broken: bool) -> list[Node]:
        body: list[Node] = []
        table, source, margin = self.table, self.source, None
        for child in children:
            kind = child.kind_id
            if kind in TRIVIA:
                continue
            start = child.start_byte
            before = source[source.rfind(b"\n", 0, start) + 1 : start]
            if margin is None:
                margin = before
            elif before != margin and self.misplaced is None and not before.strip():
                self.misplaced = start
            if kind in _PASS:
                continue
            lowered = table[kind](self, child)
            if type(lowered) is Block:
                body += lowered.body
            else:
                body.append(lowered)
            if broken:
                body += self.salvage(child)
        return body

    def salvage(self, node: Syntax) -> list[Node]:
        """The contents of syntax errors in places where the lowering of their parent does not look."""
        skipped = [error for error in error_nodes(node) if error.is_error and error.byte_range not in self.lowered]
        return [found for error in skipped for found in self.error(error).body]

    def error(self, node: Syntax) -> Block:
        self.lowered.add(node.byte_range)
        return self._block(node)

    def _block(self, node: Syntax) -> Block:
        return Block(node.start_byte, node.end_byte, self.block(node))

    def suite(self, node: Syntax | None, name: str = "body") -> list[Node]:
        return [] if node is None else self.block(node.child_by_field_name(name))

    def _expression_statement(self, node: Syntax) -> Node:
        child = node.child(0)
        if child is None or node.child_count > 1:
            return self._tuple(node)
        kind = child.kind_id
        return Block(node.start_byte, node.end_byte, []) if kind in _ELLIPSIS else self.table[kind](self, child)

    def assign(self, node: Syntax, target: Node, value: Node | None) -> Assign:
        if self.receiver is not None:
            for one in target.items if type(target) is Items else (target,):
                if type(one) is Attr and type(one.target) is Name and one.target.id == self.receiver:
                    self.attributes.add(one.name)
        declares = not self.outer or self.outer.isdisjoint(bound_names(target))
        return Assign(node.start_byte, node.end_byte, target, value, declares)

    def _assignment(self, node: Syntax) -> Node:
        target, value = self.field(node, "left"), self.optional(node, "right")
        if type(value) is Block:
            return self._chained(node, target, value.body)
        if type(value) is Assign and node.end_byte == value.end:
            return self._chained(node, target, [value])
        annotation = self.annotation(node, "type")
        if annotation and last_name(annotation.main) == "TypeAlias" and isinstance(target, Name) and value:
            return Class(node.start_byte, node.end_byte, target, [], [self.as_type(value)], kind="type")
        found = self.assign(node, target, value)
        found.type = annotation
        return found

    def _chained(self, node: Syntax, target: Node, rest: list[Node]) -> Node:
        """`a = b = value` is `b = value; a = b`, so that both are declarations and the value is there once."""
        first = rest[0] if rest else None
        if isinstance(first, Assign) and isinstance(target, Name) and not isinstance(first.target, Name):
            rest = [self.assign(node, target, first.value), self.assign(node, first.target, target), *rest[1:]]
        else:
            rest.append(self.assign(node, target, first.target if isinstance(first, Assign) else None))
        return Block(node.start_byte, node.end_byte, rest)

    def _augmented_assignment(self, node: Syntax) -> Node:
        target, operator = self.field(node, "left"), node.child_by_field_name("operator")
        symbol = intern(operator.type[:-1]) if operator else "other"
        return self.assign(node, target, Op(target.start, node.end_byte, symbol, [target, self.field(node, "right")]))

    def _type_alias_statement(self, node: Syntax) -> Node:
        start, end = node.start_byte, node.end_byte
        left, right = self.field(node, "left"), self.field(node, "right")
        written = node.child_by_field_name("left")
        if written is None or not self.source.startswith((b"(", b"[", b"."), written.start_byte):
            name = left.target if isinstance(left, Index) else left
            return Class(start, end, name if isinstance(name, Name) else None, [], [self.as_type(right)], kind="type")
        # The grammar takes `type(mock).size = 3` for an alias, and `(mock)` for the start of its name.
        inner = left
        while isinstance(inner, (Attr, Index)):
            inner.start = start
            if inner.target.start > written.start_byte:
                inner.target = Call(start, inner.target.end + 1, Name(start, start + 4, "type"), [inner.target])
            inner = inner.target
        return Assign(start, end, left, right)

    def _global_statement(self, node: Syntax) -> Node:
        self.outer |= {self.text(name) for name in parts(node)}
        return Block(node.start_byte, node.end_byte, [])

    _nonlocal_statement = _global_statement

    def _print_statement(self, node: Syntax) -> Node:
        # `print >> stream, text` is a valid tuple.
        if self.obsolete is None and all(child.type != "chevron" for child in node.named_children):
            self.obsolete = node.start_byte
        return self.other(node)

    _exec_statement = _print_statement

    def _return_statement(self, node: Syntax) -> Node:
        return Return(node.start_byte, node.end_byte, self.only(node) if parts(node) else None)

    def _raise_statement(self, node: Syntax) -> Node:
        start, end = node.start_byte, node.end_byte
        inner = self.each(node)
        return Block(start, end, [*inner[1:], Raise(start, end, inner[0] if inner else None)])

    def _assert_statement(self, node: Syntax) -> Node:
        inner = self.each(node) or [self.other(node)]
        return Assert(node.start_byte, node.end_byte, inner[0], inner[1] if len(inner) > 1 else None)

    def _delete_statement(self, node: Syntax) -> Node:
        targets = self.only(node)
        return Op(node.start_byte, node.end_byte, "delete", targets.items if isinstance(targets, Items) else [targets])

    def _if_statement(self, node: Syntax) -> Node:
        around = self.type_only
        found: list[Node] = []
        rest = found
        for clause in (node, *node.children_by_field_name("alternative")):
            if clause.type == "else_clause":
                rest += self.suite(clause)
                break
            test = self.field(clause, "condition")
            negated = isinstance(test, Op) and test.operator == "not" and _is_type_checking(test.operands[0])
            before = self.type_only
            self.type_only = before or _is_type_checking(test)
            branch = If(clause.start_byte, node.end_byte, test, self.suite(clause, "consequence"), [])
            self.type_only = before or negated
            rest.append(branch)
            rest = branch.otherwise
        self.type_only = around
        return found[0]

    def _for_statement(self, node: Syntax) -> Node:
        return self._loop(node, self.field(node, "left"), self.field(node, "right"))

    def _while_statement(self, node: Syntax) -> Node:
        return self._loop(node, None, self.field(node, "condition"))

    def _loop(self, node: Syntax, target: Node | None, source: Node) -> Node:
        loop = Loop(node.start_byte, node.end_byte, target, source, self.suite(node))
        return Block(loop.start, loop.end, [loop, *self.suite(node.child_by_field_name("alternative"))])

    def _try_statement(self, node: Syntax) -> Node:
        found = Try(node.start_byte, node.end_byte, self.suite(node), [], [])
        for clause in node.named_children:
            if clause.type == "except_clause":
                found.handlers.append(self._handler(clause))
            elif clause.type in ("else_clause", "finally_clause"):
                found.after += self._clause_body(clause)
        return found

    def _clause_body(self, clause: Syntax) -> list[Node]:
        return self.block(next((child for child in clause.named_children if child.type == "block"), None))

    def _handler(self, clause: Syntax) -> Handler:
        name = last_name(self.optional(clause, "alias"))
        types: list[Node] = []
        for caught in self.elements(clause.children_by_field_name("value")):
            if isinstance(caught, Assign) and caught.value:
                name, caught = last_name(caught.target), caught.value
            types += alternatives(caught)
        return Handler(clause.start_byte, clause.end_byte, types, name or None, self._clause_body(clause))

    def _with_statement(self, node: Syntax) -> Node:
        items: list[tuple[Node, Node | None]] = []
        for item in (item for clause in node.named_children if clause.type == "with_clause" for item in parts(clause)):
            value = self.only(item)
            for manager in value.items if isinstance(value, Items) else [value]:
                # In a walrus the target comes first.
                if isinstance(manager, Assign) and manager.value and manager.value.start < manager.target.start:
                    items.append((manager.value, manager.target))
                else:
                    items.append((manager, None))
        return With(node.start_byte, node.end_byte, items, self.suite(node))

    def _match_statement(self, node: Syntax) -> Node:
        start, end = node.start_byte, node.end_byte
        values = self.elements(node.children_by_field_name("subject"))
        subject = Name(start, start, _SUBJECT)
        found: list[Node] = [Assign(start, end, subject, values[0] if len(values) == 1 else Items(start, end, values))]
        rest = found
        arms = node.child_by_field_name("body")
        for arm in arms.children_by_field_name("alternative") if arms else ():
            patterns = [child for child in arm.named_children if child.type == "case_pattern"]
            whole = subject if len(patterns) == 1 else Op(start, start, "other", [subject])
            tests = [test for pattern in patterns for test in self._pattern(pattern, whole, rest)]
            tests += filter(None, [self.optional(arm, "guard")])
            body = self.suite(arm, "consequence")
            if not tests:
                rest += body
                continue
            test = tests[0] if len(tests) == 1 else Op(arm.start_byte, tests[-1].end, "other", tests)
            branch = If(arm.start_byte, end, test, body, [])
            rest.append(branch)
            rest = branch.otherwise
        return Block(start, end, found)

    def _pattern(self, node: Syntax, subject: Node, captures: list[Node]) -> list[Node]:
        """What a pattern tests of its subject. What it binds is added to `captures`."""
        kind, start, end, inner = node.type, node.start_byte, node.end_byte, parts(node)
        if kind == "identifier" or (kind == "dotted_name" and len(inner) == 1):
            captures.append(Assign(start, end, self.name(node), subject))
            return []
        if kind in ("dotted_name", "string", "concatenated_string", "integer", "float", "true", "false", "none"):
            value = self.lower(node)
            if self.source.endswith(b"-", 0, start):
                value = Op(start - 1, end, "neg", [value])
            return [Op(start, end, "==", [subject, value])]
        tests: list[Node] = []
        if kind == "class_pattern" and inner:
            tests.append(Op(start, end, "instanceof", [subject, self.lower(inner.pop(0))]))
        elif kind == "keyword_pattern" and inner:
            member = self.name(inner.pop(0))
            subject = Attr(start, member.end, subject, member.id)
        if kind in ("class_pattern", "list_pattern", "tuple_pattern", "dict_pattern"):
            subject = Op(start, end, "other", [subject])
            tests = tests or [subject]
        return tests + [test for child in inner for test in self._pattern(child, subject, captures)]

    def _dotted_name(self, node: Syntax) -> Node:
        head, *steps = [self.name(child) for child in parts(node)] or [self.name(node)]
        found: Node = head
        for step in steps:
            found = Attr(head.start, step.end, found, step.id)
        return found


def _is_type_checking(test: Node) -> bool:
    if isinstance(test, Op) and test.operator == "and":
        return any(map(_is_type_checking, test.operands))
    return last_name(test) == "TYPE_CHECKING"
