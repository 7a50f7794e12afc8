"""The words by which the name of a file or folder tells what it holds."""

import re
from functools import cache

LEVEL_WORDS = frozenset({"integration", "e2e", "acceptance", "functional", "blackbox"})
TEST_WORDS = frozenset({"test", "tests", "spec", "specs", "cy", "e2e", "cypress", "testsuite", "unittests"})
SAMPLE_FOLDERS = frozenset({"testdata", "fixtures", "__fixtures__", "__snapshots__"})
SAMPLE_FOLDERS_AMONG_TESTS = frozenset({"data", "snapshots", "vendor"})
UNIT_FOLDER = re.compile(r"_*(?:tests?[-_.]?)?unit(?:[-_.]?(?:tests?|specs?))?_*", re.IGNORECASE)
_FOR_TESTS = re.compile(
    r"(?:^|/)_?test(?:ing|[-_]?(?:utils?|helpers?|support|fixtures))(?:/(?:mod|index|__init__))?\.\w+$", re.IGNORECASE
)
_TEST_AFFIX = re.compile(r"^test_|[._](?:test|spec)$")
_WORD = re.compile(r"[A-Z]?[a-z][a-z0-9]*|[A-Z0-9]+(?![a-z])")
_END_TO_END = re.compile(r"(?:(?<![A-Za-z])e|E)(?i:nd[-_ ]?to[-_ ]?end)(?![a-z])")


@cache
def words_of(name: str) -> frozenset[str]:
    """In lower case. `end-to-end` is the one word `e2e`."""
    return frozenset(word.lower() for word in _WORD.findall(_END_TO_END.sub("-e2e-", name)))


def is_level_name(name: str) -> bool:
    """Whether a mark or a label is that of integration tests."""
    return _END_TO_END.sub("e2e", name).lower() in LEVEL_WORDS


def is_for_tests(path: str) -> bool:
    """Whether a module's name says that it is there for tests to use, as `src/testing.rs` does."""
    return _FOR_TESTS.search(path) is not None


def is_named_after(test: str, module: str) -> bool:
    """Whether a test's file has the name of another file, as `test_fees.py` and `fees.spec.ts` have that of `fees`."""
    own, other = (path.rpartition("/")[2].rpartition(".")[0] for path in (test, module))
    return own != other and _TEST_AFFIX.sub("", own) == other
