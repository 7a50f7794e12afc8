import random

import pytest

from auditor.languages.go import LANGUAGE
from auditor.model import facts as f


def extract(text):
    return LANGUAGE.extract(text.encode(), ".go")


def show(item):
    """A node as its kind and those of its fields that are set, with names and constants bare."""
    match item:
        case f.Name():
            return item.id
        case f.Const():
            return repr(item.value)
        case f.Attr():
            return f"{show(item.target)}.{item.name}"
        case f.Assign():
            hint = f" {show(item.type)}" if item.type else ""
            return f"{show(item.target)}{hint} {':=' if item.declares else '='} {show(item.value)}"
        case f.TypeUse():
            return f"<{show(item.main)}{''.join(' ' + show(name) for name in item.others)}>"
        case f.Node():
            values = [getattr(item, name) for name in f.fields_of(item)]
            return f"{type(item).__name__}({', '.join(show(value) for value in values if value)})"
        case list() | tuple():
            return f"[{', '.join(map(show, item))}]"
    return "?" if item is None else str(item)


@pytest.mark.parametrize(
    ("code", "lowered"),
    [
        (r'a, b := "\u00e9\xc3\xa9\n", `\n`', r"a := 'éé\n'; b := '\\n'"),
        ("f(0x1e, 017, 1_0, 1e2, 'a', nil)", "Call(f, [30, 15, 10, 100.0, 'a', None])"),
        ("a, b = b, a", "Items([a, b], True) = Items([b, a], True)"),
        ("v, ok := x.(*p.T)", "v := Cast(x, <p.T>); ok := Op(other, [v])"),
        ("n++", "n = Op(+, [n, 1])"),
        ("*p = &(x)", "p = x"),
        ("f([]byte(x), string(y), new(p.T), z...)", "Call(f, [x, y, Record(p.T), Op(spread, [z])])"),
        ("x := (*p.T)(nil)", "x := Cast(None, <p.T>)"),
        ("x := new(f(1)); y := new([]p.T)", "x := Call(f, [1]); y := Block([<? p.T>, Record()])"),
        ("p.Map[int](x); p.Zero[q.T]()", "Call(p.Map, [x]); <? q.T>; Call(p.Zero)"),
        ("k := 1; table[k](x)", "k := 1; Call(Index(table, k), [x])"),
        ("x := []*T{{a: 1}}", "x := Block([<? T>, Items([Record([['a', 1]], T)])])"),
        ("x := []struct{ a, b int }{{1, 2}}", "x := Items([Record([['a', 1], ['b', 2]])])"),
        ("x := map[string]int{k: 1}", "x := Record([[k, 1]])"),
        ("var x [2 * p.N]func(a T)", "x <? p.N T> := ?"),
        ("go f(); defer g()", "Call(f); Op(defer, [Call(g)])"),
        ("c <- 1; x = <-c", "Index(c, Op(other)) = 1; x = Index(c, Op(other))"),
        ("if e := f(); !e { a() } else { b() }", "e := Call(f); If(Op(not, [e]), [Call(a)], [Call(b)])"),
        (
            "switch x { default: d(); case 1, 2: a() }",
            "If(Op(or, [Op(==, [x, 1]), Op(==, [x, 2])]), [Call(a)], [Call(d)])",
        ),
        ("switch v := x.(type) { case T: }", "v := x; If(Op(instanceof, [x, <T>]), [v := Cast(x, <T>)])"),
        ("select { case v := <-c: a() }", "If(Op(other, [v := Index(c, Op(other))]), [Call(a)])"),
        ("for k, v := range xs { a() }", "Loop(v, xs, [k := ?, Call(a)])"),
        ("for i := range xs {}", "Loop(i, Op(other, [xs]))"),
        ("for i := 0; more(); i-- {}", "i := 0; Loop(Call(more), [i = Op(-, [i, 1])])"),
        ("const (a T = iota + 1; b)", "a <T> := 1; b <T> := 2"),
        ("f := func() (r *T) { return }", "f := Function([r <T> := ?, Return(r)], <T>)"),
    ],
)
def test_lowering(code, lowered):
    facts = extract(f"package p\nfunc main() {{\n{code}\n}}")
    assert facts.problem is None
    assert "; ".join(map(show, facts.body[0].body)) == lowered


def test_a_switch_calls_its_subject_once():
    facts = extract("package p\nfunc main() { switch f() { case 1: case 2: } }")
    assert sum(isinstance(node, f.Call) for node in f.walk(*facts.body)) == 1


def test_imports_stand_at_their_paths():
    text = 'package p\nimport ("a.io/go-chi/v5"; "b.io/yaml.v3"; x "c"; . "d"; _ "e")'
    imports = extract(text).body
    assert [text[node.specifier.start : node.specifier.end] for node in imports][2:] == ['"c"', '"d"', '"e"']
    assert [[(binding.local, binding.guessed) for binding in node.bindings] for node in imports] == [
        [("chi", True)],
        [("yaml", True)],
        [("x", False)],
        [(f.STAR, False)],
        [],
    ]


def test_a_linkname_takes_the_place_of_its_empty_declaration():
    facts = extract("package p\n//go:linkname peek a.io/b.(*T).peek\nfunc peek()\nvar s = `\n//go:linkname x y.z`")
    assert list(map(show, facts.body))[:-1] == ["Import(a.io/b, [Binding(peek, [T, peek])], link)"]


def test_types_and_visibility():
    facts = extract(
        "package p\ntype S[T any] struct { *q.Base; n, M int }\ntype I interface { run() }\ntype id q.ID\n"
        "func (s *S[T]) Do[U any](u U) {}\nfunc (S[T]) undo() {}\nvar A, b = f()\nfunc init() {}"
    )
    struct, interface, named, method = facts.body[:4]
    assert facts.problem is None
    assert show([struct.bases, struct.body]) == "[[q.Base], [Base <q.Base> := ?, n <int> := ?, M <int> := ?]]"
    assert (interface.kind, named.kind, show(named.bases)) == ("type", "class", "[q.ID]")
    assert (method.owner, method.receiver) == ("S", "s")
    assert set(facts.exports) == {"S", "I", "A"}
    assert facts.private == {"n", "run", "id", "undo", "b"}


@pytest.mark.parametrize(
    ("signature", "role"),
    [
        ("TestA(t *testing.T)", "test"),
        ("Test_a(*T)", "test"),
        ("FuzzA(f *testing.F)", "test"),
        ("(s *S) TestA()", "test"),
        ("TestMain(m *testing.M)", "setup"),
        ("init()", "setup"),
        ("(s *S) SetupTest()", "setup"),
        ("(s *S) AfterTest(a, b string)", "teardown"),
        ("Testify(t *testing.T)", ""),
        ("TestA(t *testing.T, n int)", ""),
        ("(h *H) TestServer() *Server", ""),
        ("BenchmarkA(b *testing.B)", ""),
    ],
)
def test_roles(signature, role):
    assert extract(f"package p\nfunc {signature} {{}}").body[0].role == role


@pytest.mark.parametrize(
    ("header", "tags"),
    [
        ("//go:build integration || e2e", {"integration", "e2e"}),
        ("/* licence */\n//go:build !(e2e || slow) && linux\r", {"linux"}),
        ("// +build a,!b c", {"a", "c"}),
        ("// see //go:build e2e", set()),
    ],
)
def test_positive_tags(header, tags):
    facts = extract(f"{header}\n\npackage p\n//go:build late\n")
    assert (facts.package, facts.tags) == ("p", tags)


@pytest.mark.parametrize("broken", ["func A() { x := := 1 }", "func A() { f(1, }", "func A() { if x {", "var = )"])
def test_the_rest_of_a_broken_file_is_kept(broken):
    facts = extract(f'package p\nimport "a"\n{broken}\n\nfunc TestB(t *testing.T) {{\n\ta.Kept()\n}}\n')
    assert facts.problem
    assert isinstance(facts.body[0], f.Import)
    assert "Call(a.Kept)" in show([node for node in facts.body if getattr(node, "role", "") == "test"])


def test_nesting_past_the_limit_is_only_a_problem():
    facts = extract("package p\nvar x = " + "(" * 600 + "1" + ")" * 600)
    assert (facts.body, facts.problem.reason) == ([], "it is nested more than 500 deep")


def test_damaged_text_gives_facts_within_the_text():
    text = (
        b'package p\nimport x "y"\ntype S struct { *E; a []T }\ntype I interface { M(a ...X) (r R); E }\n'
        b"const (A = 1 << iota; B)\nfunc (s *S) M[T any]() { switch v := f[T](new(1)).(type) { case A: }\n"
        b"for k, v := range map[K]V{{1}: {a: 'c'}} { select { case x, ok := <-c: g[A, B](); default: i++ } } }\n"
    )
    chance = random.Random(1)
    for _ in range(400):
        start = chance.randrange(len(text))
        damaged = text[:start] + chance.randbytes(chance.randrange(2)) + text[start + chance.randrange(12) :]
        nodes = f.walk(*LANGUAGE.extract(damaged, ".go").body)
        assert all(0 <= node.start <= node.end <= len(damaged) + 1 for node in nodes), damaged
