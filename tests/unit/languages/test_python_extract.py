import random

import pytest

from auditor.languages.python import LANGUAGE
from auditor.model.facts import Attr, Call, Class, Const, Function, Import, Name, Node, fields_of, walk


def extract(text, dialect=".py"):
    return LANGUAGE.extract(text.encode(), dialect)


def show(item):
    """A node as `Kind(field, ...)`, without its empty fields."""
    if isinstance(item, Name):
        return item.id
    if isinstance(item, Const):
        return repr(item.value)
    if isinstance(item, Attr):
        return f"{show(item.target)}.{item.name}"
    if isinstance(item, Node):
        fields = [(name, getattr(item, name)) for name in fields_of(item)]
        shown = [name if value is True else show(value) for name, value in fields if value and value != "module"]
        return f"{type(item).__name__}({', '.join(shown)})"
    return f"[{', '.join(map(show, item))}]" if isinstance(item, (list, tuple)) else str(item)


def every(kind, facts):
    return [node for node in walk(*facts.body) if isinstance(node, kind)]


LOWERED = {
    "import a.b.c, d.e as x": "Import(a, [Binding(a, [b, c], head, modules)]); Import(d, [Binding(x, [e], modules)])",
    "from ..a.b import (c as d, e)": "Import(..a.b, [Binding(d, [c]), Binding(e, [e])])",
    "from __future__ import x": "Import(__future__, [Binding(x, [x])])",
    "if t.TYPE_CHECKING: import a\nelse: import b": (
        "If(t.TYPE_CHECKING, [Import(a, [Binding(a, type_only)])], [Import(b, [Binding(b)])])"
    ),
    "f(a, *b.c(), k=1, **d)": "Call(f, [a, Op(spread, [Call(b.c)])], [[k, 1], [*, d]])",
    "[*a.b(), # why\n c]": "Items([Op(spread, [Call(a.b)]), c])",
    "a = b = f()": "Assign(b, Call(f), declares); Assign(a, b, declares)",
    "a += 1": "Assign(a, Op(+, [a, 1]), declares)",
    "a, *b = c": "Assign(Items([a, Op(spread, [b])], is_tuple), c, declares)",
    "def f():\n global a\n a = 1": "Function(f, [Assign(a, 1)])",
    "type(m).size = f()": "Assign(Call(type, [m]).size, Call(f), declares)",
    "a < b is not c": "Op(and, [Op(<, [a, b]), Op(!=, [b, c])])",
    "a not in b": "Op(not in, [a, b])",
    "isinstance(a, (B, C | D))": "Op(instanceof, [a, B, C, D])",
    "super().f()": "Call(<super>.f)",
    r"""f('a\x41\N{BULLET}' r'\n', b'\u1', 0x10, 1_0.5)""": r"Call(f, ['aA•\\n', '\\u1', 16, 10.5])",
    "f'/a/{b!r}{{' 'c'": "Text(['/a/', b, '{', 'c'])",
    "[f(x) for x in y if x]": "Loop(x, y, [If(x, [Call(f, [x])])], collects)",
    "{**a, 'k': b}": "Record([[None, a], ['k', b]])",
    "del a.b, c": "Op(delete, [a.b, c])",
    "assert (a, 'why')": "Assert(Items([a, 'why'], is_tuple))",
    "with (a() as b, c): pass": "With([[Call(a), b], [c, None]])",
    "try: a\nexcept (B, C) as e: ...\nfinally: d": "Try([a], [Handler([B, C], e)], [d])",
    "match a:\n case 1: b\n case _: c": "Assign(<subject>, a, declares); If(Op(==, [<subject>, 1]), [b], [c])",
    "a: 'Optional[m.B]'": "Assign(a, declares, TypeUse(m.B, [Optional]))",
    "a: list[B] | None": "Assign(a, declares, TypeUse(list, [B]))",
    "a: Literal['B']": "Assign(a, declares, TypeUse(Literal))",
    "type A = B": "Class(A, [TypeUse(B)], type)",
    "from typing import cast\ncast(A, b)": "Import(typing, [Binding(cast, [cast])]); Cast(b, TypeUse(A))",
    "lambda *a, b=1: a": "Function([Param(a, positional), Param(b, 1)], [Return(a)])",
}


@pytest.mark.parametrize("text", LOWERED)
def test_lowering(text):
    facts = extract(text + "\n")
    assert facts.problem is None
    assert "; ".join(map(show, facts.body)) == LOWERED[text]


SUITE = '''\
class TestDesk(Base[Row]):
    """Tests R-1."""
    _limit = 1

    @classmethod
    def setUpClass(cls): cls._shared = 1

    @staticmethod
    def build(a): ...

    @property
    def size(self): return 1

    @size.setter
    def size(self, value): self._size = value  # kept

    @mark
    async def test_it(self, client):
        def test_inner(): pass
'''


def test_methods():
    found = every(Function, extract(SUITE))
    assert [(show(one.name), one.role, one.receiver, one.static, len(one.params)) for one in found] == [
        ("setUpClass", "setup", "cls", True, 0),
        ("build", "", None, True, 1),
        ("size", "property", "self", False, 0),
        ("None", "", "self", False, 1),
        ("test_it", "test", "self", False, 1),
        ("test_inner", "", None, False, 0),
    ]
    assert found[4].start == SUITE.index("@mark")


def test_class_and_comments():
    facts = extract(SUITE)
    [suite] = every(Class, facts)
    assert (show(suite.bases), suite.is_suite, suite.private) == ("[Base]", True, {"_limit", "_shared", "_size"})
    assert [(one.text, one.docstring) for one in facts.comments] == [('"""Tests R-1."""', True), ("# kept", False)]


def test_kinds_of_class():
    facts = extract("class A(enum.Enum): pass\nclass B(A): pass\nclass C(Protocol[T]): pass\nclass D(C): pass\n")
    assert [one.kind for one in every(Class, facts)] == ["enum", "enum", "type", "class"]


@pytest.mark.parametrize(
    ("text", "dialect", "exports", "hidden"),
    [
        ("from a import b, c as c\nd = _e = 1", ".py", "c d", ""),
        ("from a import b, _c", "__init__.py", "b", ""),
        ("from a import b\n__all__ = ['b']\n__all__ += ['c']\nc = d = 1", ".py", "b c d", "d"),
        ("__all__ = ['b'] + other.__all__\nb = c = 1", ".py", "b c", ""),
    ],
)
def test_surface(text, dialect, exports, hidden):
    facts = extract(text, dialect)
    assert (sorted(facts.exports), sorted(facts.hidden)) == (exports.split(), hidden.split())


@pytest.mark.parametrize(
    "text",
    [
        "def f[T = int, *Ts = *tuple[int]](a: T): pass",
        "def f():\n    (a.  # why\n  b)\n    return 1",
        "try: pass\nexcept A, B: pass",
        "t'{a}'",
        "if a:\r  b\r",
    ],
)
def test_valid_code_is_no_problem(text):
    facts = extract(text + "\nimport last\n")
    assert facts.problem is None
    assert facts.body[-1].specifier.id == "last"


def test_the_rest_of_a_broken_file_is_read():
    text = "import a\ndef test_one(x:\n    from b import c\n\n@mark\ndef test_two():\n    run()\n"
    facts = extract(text)
    assert text.count("\n", 0, facts.problem.start) == 1
    assert {one.specifier.id for one in every(Import, facts)} == {"a", "b"}
    assert "test_two" in [one.name.id for one in every(Function, facts)]
    assert "Call(run)" in map(show, every(Call, facts))


@pytest.mark.parametrize(("text", "word"), [("(" * 600 + "1" + ")" * 600, "nested"), ("print 'a'", "Python 2")])
def test_problems(text, word):
    assert word in extract(text).problem.reason


def test_damaged_text_gives_nodes_inside_it():
    chance = random.Random(1)
    whole = SUITE + "\n".join(LOWERED)
    for _ in range(150):
        at = chance.randrange(len(whole))
        text = whole[:at] + chance.choice("(['\":=,*\n\\") + whole[at + chance.randrange(9) :]
        assert all(0 <= node.start <= node.end <= len(text.encode()) for node in walk(*extract(text).body))
