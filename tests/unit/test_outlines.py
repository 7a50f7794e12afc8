"""Which changes to the product let a review link only some tests."""

import pytest

from auditor.comparison.snapshot import Snapshots
from auditor.engine.pipeline import Engine
from auditor.engine.tree import MemoryTree
from auditor.review.outlines import changed_names

TILL = """\
import os
from shop.coins import Coin

RATE = 25


class Till(Coin):
    def total(self, days):
        return days * RATE


def main():
    return Till()
"""


@pytest.mark.parametrize(
    ("old", "new", "names"),
    [
        ("days * RATE", "RATE * days  # in cents", {"total"}),
        ("days * RATE", "os.getpid() * RATE", {"total", "os", "getpid"}),
        ("import os\n", "import sys\n", {"os", "sys"}),
        ("RATE = 25\n", "RATE = 25\n_CAP = 9\n", {"_CAP"}),
        ("RATE = 25", "RATE = 26", None),
        ("self, days", "self, days, cap", None),
        ("Till(Coin)", "Till", None),
        ("shop.coins", "shop.notes", None),
        ("import Coin", "import *", None),
        ("days * RATE", "Coin(days)", None),
        ("return Till()", "return Till().total(1)", None),
        ("    def total", "    def __call__(self):\n        pass\n\n    def total", None),
        ("RATE = 25\n", "RATE = 25\nos.chdir('/')\n", None),
    ],
)
def test_the_names_that_an_edit_concerns(tmp_path, old, new, names):
    snapshots = Snapshots(Engine(tmp_path, cache=False))
    before, after = (
        snapshots.of(MemoryTree({"shop/till.py": text.encode()})) for text in (TILL, TILL.replace(old, new))
    )
    assert changed_names(before, after, "shop/till.py") == names
