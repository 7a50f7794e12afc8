"""The weaknesses that as a rule take nothing from a test, and so weigh less.

Each is known by the words that complete "the test …". What gives such words gives none for any other weakness.
"""

LISTS_MORE = "expects more names in a list"
MORE_LINES = "expects more lines in a long text"
OTHER_ORDER = "expects the same calls of a double in another order"
COUNTS_FILES = "expects a size that follows the data files of its folder"
LATER_VERSION = "expects a later version"
MAY_AGREE = "expects a value that may be the same"
FOLLOWS_INPUT = "has an expected value changed as its own inputs are"
FOLLOWS_PRODUCT = "expects a name that the product renames"
REWORDED = "checks the same in another way"
NEEDLESS = "drops a check of a value that it still checks more closely"
REPEATED = "drops the copy of a check that it still makes"
WRAPPED = "expects the same inside a struct or a list"
RETIMED = "checks the time in another way"
UNTIMED = "trades a check of the clock for another"
FORKS_ROWS = "has a check put behind a condition that sets its new rows apart"
TABLED = "has its values moved into a table"
DROPS_STEP = "drops a set-up step with its guard"
STEP_BY_CASE = "has a set-up step put behind a condition with its guard"
UNGUARDS = "drops the guard of a step that is not known to touch the product"
FEWER_CALLS = "drops one call of a helper that only stops on an error"
CANNOT_FAIL = "drops the guard of a call that no longer fails"
MOCKS_NEW = "mocks what the product only now uses"
MOCKS_LIBRARY = "is a unit test and gains a mock that replaces no product code"
SWAPS_MOCK = "trades one mock for another"
SHARES_MOCK = "shares a mock with the new tests of its file"
USUAL_MOCK = "shares a mock of a kind that its file already had"
SETS_DOUBLE = "sets a member of what is already a double"
FIXES_TIME = "fixes the time"
FILLS_NULL = "passes a double where it passed nothing"
NAMED_ONLY = "passes a plain record that is named like a double"
JOINS_UNITS = "goes through no entrypoint and moves to the unit tests"
UNPROVEN = frozenset({MAY_AGREE, REWORDED, NEEDLESS, REPEATED, RETIMED, FORKS_ROWS, TABLED})
"""With these, the test may demand exactly what it did."""

MILD = UNPROVEN.union(
    [LISTS_MORE, MORE_LINES, FOLLOWS_INPUT, FOLLOWS_PRODUCT, LATER_VERSION, WRAPPED, OTHER_ORDER, COUNTS_FILES],
    [UNTIMED, DROPS_STEP, STEP_BY_CASE, UNGUARDS, FEWER_CALLS, CANNOT_FAIL],
    [MOCKS_NEW, MOCKS_LIBRARY, SWAPS_MOCK, SHARES_MOCK, USUAL_MOCK],
    [SETS_DOUBLE, FIXES_TIME, FILLS_NULL, NAMED_ONLY, JOINS_UNITS],
)

MAY_EXPECT = "has a constant changed that may be an expected value"
"""It is not mild. But the constant may be an input, so it is no proof either."""
