"""Which library names are checks, and how the patterns that say so are matched."""

import pytest

from auditor.linker.models.assertions import KINDS
from auditor.model.config import Config
from auditor.model.errors import AuditError
from auditor.project.idioms import Idioms, validate

CHECKS = {
    "typescript": "assert assert.match assert.doesNotThrow assert.isNull assert.lengthOf assert.includeMembers "
    "assert.partialDeepStrictEqual sinon.assert.calledOnce fast-check.assert <context>.snapshot assertEquals",
    "python": "numpy.testing.assert_allclose pandas.testing.assert_frame_equal pytest_django.asserts.assertNumQueries "
    "sqlalchemy.testing.assertions.assert_raises unittest.TestCase().assertLogs",
    "go": "testify.Len testify.Eventually suite.Suite().ElementsMatch library.AssertGolden",
    "rust": "assert! insta.assert_snapshot! assert_json_diff.assert_json_eq! assert_matches.assert_matches! "
    "claims.assert_ok! assert_cmd.Command.new().unwrap_err",
}
OTHERS = {
    "typescript": "assert.AssertionError assert.throws().message.trim assertions.reset",
    "python": "AssertionError assertions.reset unittest.TestCase().assertLogs().output.pop",
    "go": "testify.New suite.Suite().T",
    "rust": "assert_cmd.Command.new assert_fs.TempDir.new",
}


@pytest.mark.parametrize("language", CHECKS)
def test_the_checks_of_well_known_libraries(language):
    idioms = Idioms(language, Config())
    names = f"{CHECKS[language]} {OTHERS[language]}".split()

    assert [name for name in names if idioms.kinds(name) & KINDS] == CHECKS[language].split()


def test_the_config_overrides_what_is_shipped():
    config = Config(assertions=("assertions.reset",), idioms={"python": {"spawn": ["!os.system"]}})
    idioms = Idioms("python", config)

    assert (idioms.kinds("assertions.reset"), idioms.kinds("os.system")) == ({"assert"}, frozenset())


@pytest.mark.parametrize(
    ("pattern", "fitting", "others"),
    [
        ("ab*ba", "abba ab.ba", "aba abb bba"),
        ("a*b*c", "abc a.b.c", "ac acb"),
        ("*q*q", "qq q.q", "q .q"),
        ("*qr*rs", "qrrs", "qrs"),
        ("*qr*rst", "qrrst .qr.rst", "qrst .qrst ..qrst ...qrst"),
    ],
)
def test_the_parts_of_a_pattern_do_not_overlap(pattern, fitting, others):
    idioms = Idioms("python", Config(idioms={"python": {"split": [pattern]}}))

    assert [name for name in f"{fitting} {others}".split() if "split" in idioms.kinds(name)] == fitting.split()


def test_a_folder_is_known_by_a_whole_word_of_its_name():
    idioms = Idioms("rust", Config(idioms={"rust": {"parked-folder": ["<path>.attic", "!<path>.wip"]}}))
    parked = ["tests/old/a.rs", "tests/cli_disabled/x/a.rs", "archived-2020/a.rs", "tests/attic/a.rs"]
    others = ["tests/golden/a.rs", "tests/older/a.rs", "tests/old", "tests/wip/a.rs"]

    assert [path for path in parked + others if idioms.lies_in("parked-folder", path)] == parked


def test_an_unknown_kind_is_named_with_the_nearest():
    with pytest.raises(AuditError) as raised:
        validate(Config(idioms={"python": {"spawns": []}}), ["python"])

    assert (raised.value.cause, raised.value.remedy) == (
        "`[idioms]` has the unknown key `spawns`",
        "did you mean `spawn`?",
    )
