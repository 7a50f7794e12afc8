import random

import pytest

from auditor.languages.rust import LANGUAGE
from auditor.model import facts as f


def extract(text):
    return LANGUAGE.extract(text.encode(), ".rs")


def show(node):
    """A compact spelling of facts."""
    match node:
        case None:
            return "-"
        case list() | tuple():
            return ", ".join(map(show, node))
        case f.Name():
            return "it" if node.id.startswith("<matched") else node.id
        case f.Const():
            return repr(node.value)
        case f.Attr():
            return f"{show(node.target)}.{node.name}"
        case f.Call():
            given = [*map(show, node.args), *(f"{key}={show(value)}" for key, value in node.keywords)]
            return f"{show(node.callee)}({', '.join(given)})"
        case f.Op():
            return f"{node.operator}[{show(node.operands)}]"
        case f.Items():
            return f"[{show(node.items)}]"
        case f.Record():
            return show(node.type) + "{" + ", ".join(f"{show(k)}: {show(v)}" for k, v in node.fields) + "}"
        case f.Assign():
            return f"{show(node.target)} = {show(node.value)}"
        case f.Binding():
            return ".".join(step.id for step in node.steps) + (f">{node.local}" if node.local else "")
        case f.Import():
            return f"{node.kind}{'?' * node.lexical} {node.specifier.id}<{show(node.bindings)}>"
        case f.Param():
            return "*" * bool(node.rest) + show(node.target) + (f"={show(node.default)}" if node.default else "")
        case f.Function():
            head = " ".join(filter(None, [*map(show, node.decorators), node.role, node.owner, show(node.name)]))
            return f"{head}({show(node.params)}){{{show(node.body)}}}"
        case f.Class():
            return f"{node.kind} {node.name.id}:{show(node.implements)}{{{show(node.body)}}}"
        case f.Namespace():
            return f"{'test ' * node.for_tests}mod {node.name.id}{{{show(node.body)}}}"
    values = [getattr(node, name) for name in f.fields_of(node)]
    return f"{type(node).__name__}({'; '.join(show(value) for value in values if not isinstance(value, bool))})"


ITEMS = {
    "use a::{b::c, d as e, f::*, g::{self}, T as _};": "module? a<b.c>c, d>e, f>*, g>g, T>_>",
    "use {::a::b, super::super::c};": "module a<b>b>, module super::super<c>c>",
    "use rstest::rstest;": "module rstest<rstest>rstest>",
    "#[macro_use] extern crate x as y;": "'#[macro_use]', module x<>y>",
    "#[cfg(all(test, unix))] mod t;": "'#[cfg(test)]', child t<>t>",
    'mod api { mod h; #[path = "x.rs"] mod y; }': "mod api{child api/h<>h>, path api/x.rs<>y>}",
    'include!("../src/a.rs");': "path ../src/a.rs<>*>",
    "#[cfg(test)] mod t { use super::*; use super::a; fn f() { super::g(); super::f(); super::super::h(); } }": (
        "test mod t{f(){g(), module self<f>(), module super<h>()}}"
    ),
    "struct S(u8); impl T for S { fn new() -> Self { Self(1) } }": (
        "class S:T{0 = -}, TypeUse(T; ), TypeUse(S; ), S new(){Return(S(1))}"
    ),
    "mod app; fn f() { let app = app::new(); app::stop(app); }": (
        "child app<>app>, f(){r#app = app.new(), app.stop(r#app)}"
    ),
    "fn shop() { shop::run(); }": "shop(){module shop<run>()}",
    '#[tokio::test] #[should_panic(expected = "x")] #[cfg_attr(unix, ignore)] async fn t() {}': (
        "#should_panic(expected='x') #cfg_attr() test t(){}"
    ),
    '#[rstest] #[case::one(1)] #[ignore = "slow"] fn t(#[case] n: u8) {}': (
        "#rstest() #case(1) #ignore('slow') test t(n){}"
    ),
    "lazy_static! { static ref A: B = b(); }": "A = b()",
    "proptest! { #![proptest_config(c())] #[test] fn t(n in any()) { g(n); } }": "test t(n=any()){g(n)}",
    "cfg_if! { if #[cfg(unix)] { mod a; } else { mod b; } }": "child a<>a>, child b<>b>",
    "macro_rules! m { ($a:expr) => { $a + 1 }; ($f:ident; $($x:expr),*) => { $crate::g($f, $($x),*); }; }": (
        "macro m!($a){Return(+[$a, 1])}, macro m!($f, *$x){module $crate<g>($f, spread[$x])}"
    ),
    "macro_rules! m { ($run:ident; $($n:ident: $v:expr,)*) => { $(#[test] fn $n() { $run($v); })* } }"
    "m! { go; a: |x, y| x, b: 2, }": (
        "macro m!($n, $run, $v){test $n(){$run($v)}}, m!(a, go, -(x, y){Return(x)}), m!(b, go, 2)"
    ),
    "other! { one: f(1), two => 2; three }": "other!(one, f(1), two, 2, three)",
}

EXPRESSIONS = {
    "std::fs::read(&*p).await?": "try[await[module? std<fs.read>(p)]]",
    "Vec::<u8>::new().iter().sum::<a::T>()": "TypeUse(-; module? a<T>), Vec.new().iter().sum()",
    r'("a\n\u{e9}", r#"\n"#, b"x", 0x10u8, 1_0.5f32, u8::MAX)': r"['a\né', '\\n', 'x', 16, 10.5, u8.MAX]",
    "S { a, b: 1, ..c }": "S{'a': a, 'b': 1, -: c}",
    "if let Some(x) = f() { g(x) }": "it = f(), x = it, If(matches[it]; g(x); )",
    "let Ok(200) = f() else { return }": "it = f(), If(not[==[it, 200]]; Return(-); )",
    "match f() { 1 | 2 => a(), E::B(x) if x => b(), _ => c() }": (
        "it = f(), If(in[it, [1, 2]]; a(); -{'0': x} = it, If(and[matches[it, E.B], x]; b(); c()))"
    ),
    "for (a, _) in rows { n += a }": "Loop([a, _]; rows; n = +[n, a])",
    'format!("{base}/{}/{{{id}}}", f(), id = 1)': "Text(base, '/', f(), '/{', 1, '}')",
    'assert_eq!(a.b(), vec![1], "got {a}")': "assert_eq!(a.b(), [1], Text('got ', a))",
    "matches!(f(), Some(E::A))": "it = f(), ==[it, E.A]",
    'json!({"a": [1, null], "b": f(1, 2)})': "-{'a': [1, None], 'b': f(1, 2)}",
    'concat!(env!("CARGO_MANIFEST_DIR"), env!("CARGO_BIN_EXE_x"))': "Text(CARGO_MANIFEST_DIR, 'CARGO_BIN_EXE_x')",
    'insta::assert_snapshot!(f(), @"x")': "module? insta<assert_snapshot!>(f(), other['x'])",
    "html! { <p id=a::b(1).c()> }": "html!(other[p, id, module? a<b>(1).c()])",
    "stringify!(a::b())": "stringify!()",
}


@pytest.mark.parametrize(("source", "expected"), ITEMS.items())
def test_items(source, expected):
    facts = extract(source)
    assert (show(facts.body), facts.problem) == (expected, None)


@pytest.mark.parametrize(("source", "expected"), EXPRESSIONS.items())
def test_expressions(source, expected):
    assert show(extract(f"fn t() {{ {source}; }}").body[0].body) == expected


def test_the_main_type_is_unwrapped():
    returns = extract("fn f() -> io::Result<Option<&'a Box<dyn App>>> {}").body[0].returns
    assert show(returns) == "TypeUse(App; module? io<Result>, Option, Box)"


def test_exports_and_hidden_names():
    facts = extract(
        "pub mod a; pub(crate) fn b() {} pub fn c() {} pub use a::d as e; pub extern crate x;"
        "#[doc(hidden)] pub mod h; #[macro_export] macro_rules! m { () => {} }"
    )
    assert facts.exports == {"c": "c", "e": "e", "m": "m!", "m!": "m!", "x": "x"}
    assert facts.hidden == {"h"}


def test_offsets_survive_reparsing():
    source = 'fn t() { /* é */ assert!(wrap!(inner(format!("é{name}")))); }'
    names = [node for node in f.walk(*extract(source).body) if isinstance(node, f.Name)]
    assert [source.encode()[name.start : name.end] for name in names] == [b"t", b"assert", b"wrap", b"inner", b"name"]


@pytest.mark.parametrize(
    "source",
    [
        'unsafe extern "C" { pub safe fn f(); }',
        'fn f() { try!(g()); check(str![["a"]]); m!(~ $ a); }',
        "fn f() { let S { #[cfg(unix)] x, .. } = s; }",
        "struct S<T> where T: X; fn f() where (): X {}",
    ],
)
def test_gaps_in_the_grammar_are_no_problem(source):
    facts = extract(source + " use a::b;")
    assert (facts.problem, show(facts.body[-1])) == (None, "module? a<b>b>")


def test_a_broken_file_keeps_its_imports_and_calls():
    facts = extract("use a::b;\nfn t() { let x = ; c::d(1); e(2);")
    assert facts.problem is not None
    assert all(part in show(facts.body) for part in ("a<b>b>", "c<d>", "e(2)"))


def test_deep_nesting_is_a_problem():
    assert "nested" in extract("const A: u8 = " + "(" * 600 + "1" + ")" * 600 + ";").problem.reason


def test_damaged_source_gives_nodes_inside_the_file():
    rng = random.Random(1)
    samples = [*ITEMS, *(f"fn t() {{ {text}; }}" for text in EXPRESSIONS)]
    for _ in range(1500):
        text, other = rng.choice(samples), rng.choice(samples)
        cut, start = rng.randrange(len(text)), rng.randrange(len(other))
        text = text[:cut] + other[start : start + rng.randrange(6)] + text[cut + rng.randrange(6) :]
        assert all(0 <= node.start <= len(text.encode()) + 4 for node in f.walk(*extract(text).body)), text
