"""Combining values keeps where they came from, and stays within bounds."""

from auditor.languages.base import HOLE
from auditor.linker.interp import operations as do
from auditor.linker.interp.texts import concatenate, text, texts
from auditor.linker.interp.values import UNKNOWN, Cond, Lit, Many, Obj, Opaque, Seq, Store
from auditor.model.symbols import ACTED, MOCK, NO_TAGS, RESULT, At, Symbol


def choice(*scalars):
    return do.join(list(map(Lit, scalars)))


def record(**fields):
    store = Store(None)
    store.vars.update(fields)
    return Obj(store)


def nested(value, depth):
    return nested(record(inner=value), depth - 1) if depth else value


def test_a_span_holds_those_within_it_in_the_same_file():
    inside = [At("b", 300, 400), At("b", 301, 399)]
    outside = [At("b", 299, 400), At("b", 300, 401), At("a", 300, 400), At("c", 300, 400)]

    assert [each for each in inside + outside if At("b", 300, 400).holds(each)] == inside


def test_tags_and_contents_are_followed_to_any_depth_and_round_a_cycle():
    tagged = Opaque("?", MOCK)
    ring = record(held=tagged)
    ring.store.vars["itself"] = ring

    assert do.deep_tags([nested(tagged, 40)]) == MOCK
    assert tagged in do.flatten([nested(tagged, 40)])
    assert do.flatten([ring]) == [ring, tagged, ring]
    assert do.deep_tags([tagged, Opaque("?", ACTED), record(a=tagged), tagged]) == MOCK | ACTED
    assert Seq([tagged, Opaque("?", MOCK | ACTED), Opaque("?", RESULT), tagged]).tags == MOCK | ACTED | RESULT


def test_tagging_copies_only_when_it_adds():
    value = do.tagged(do.tagged(choice("a", "b"), MOCK), MOCK | ACTED)

    assert [each.tags for each in (value, *value.options)] == [MOCK | ACTED] * 3
    assert do.tagged(value, MOCK) is value
    assert do.tagged(value, MOCK | ACTED) is value
    assert do.tagged(value, RESULT).tags == MOCK | ACTED | RESULT


def test_a_join_merges_what_is_alike_and_keeps_the_tags_of_all():
    one, row = Lit(1, None, MOCK), record()

    assert do.join([]) is UNKNOWN
    assert do.join([one, one]) is one
    assert do.join([one, Lit(1)]) is one
    assert do.join([one, Lit(1, None, ACTED), Lit(1, None, RESULT)]).tags == MOCK | ACTED | RESULT
    assert do.join([Lit(1), one]).tags == MOCK
    assert texts(do.join([one, one, choice(True, "a"), Lit("a")])) == ["1", "True", "a"]
    assert do.join([row, Obj(row.store)]) is row


def test_a_join_keeps_four_nameless_values_and_a_bounded_number_of_others():
    named = Opaque("e")
    named.symbol = Symbol("a.py", "e", "variable")
    vague = [Opaque("a", ACTED), Opaque("b"), Opaque("c", RESULT), Opaque("d", MOCK)]

    assert do.join([*vague, named]).options == [*vague, named]
    *kept, rest = do.join([*vague, Opaque("e")]).options
    assert (kept, rest.name, rest.tags) == (vague[:3], "?", MOCK)
    assert texts(choice(*range(256))) == [str(number) for number in range(256)]
    assert texts(choice(*range(257)))[255:] == ["255", HOLE]


def test_the_elements_of_each_shape():
    row = record()

    assert do.element(do.tagged(Seq([Lit(1, None, MOCK)]), ACTED)).tags == MOCK | ACTED
    assert [each.tags for each in do.element(Seq([Lit(1, None, MOCK), Lit(2)])).options] == [MOCK, NO_TAGS]
    assert do.element(record(a=row, b=Lit(1))) is row
    assert do.element(record(a=Lit(1, None, MOCK))).tags == MOCK
    assert texts(do.element(Many([Seq([Lit("a")]), Seq([Lit("b")])]))) == ["a", "b"]
    assert do.element(Opaque("rows")).name == "rows[]"
    assert [do.element(each) for each in (Lit("text"), Cond("not", []))] == [UNKNOWN, UNKNOWN]


def test_texts_are_combined_up_to_a_bound():
    three, four, many = choice(*"abc"), choice(*"1234"), choice(*"abcdefghijklm")

    assert len(texts(concatenate([three, four]))) == 12
    assert texts(concatenate([four, four], "/")) == [f"{digit}/{HOLE}" for digit in "1234"]
    assert texts(concatenate([choice(*"ab"), choice(*"1234567")])) == [f"a{HOLE}", f"b{HOLE}"]
    assert texts(concatenate([many, choice(*"12")]))[:2] == [f"a{HOLE}", f"b{HOLE}"]
    assert texts(concatenate([Lit("<"), many, Lit(">")]))[-1] == "<m>"
    assert texts(concatenate([Lit(None), choice(None, "a")])) == [f"{HOLE}a"]
    assert [text(concatenate([Lit("a" * size)])).partition(HOLE)[1:] for size in (3999, 4000)] == [
        ("", ""),
        (HOLE, ""),
    ]
    assert text(concatenate([Lit("a" * 5000)])) == "a" * 4000 + HOLE


def test_a_long_history_keeps_only_its_last_names():
    assert Opaque("a" * 199).name == "a" * 199
    assert Opaque("a" * 196 + ".get").name == "?.get"
    assert Opaque("a" * 100 + ".b" * 100).name == "?" + ".b" * 60
    assert Opaque("a" * 100 + ".b" * 100 + "c").name == "?" + ".b" * 59 + "c"
