"""`audit why`."""

import json
from pathlib import Path

TEST = "tests/integration/test_returns.py"
TEXT = """
    from unittest.mock import patch

    import acme
    import pytest

    from lending.cli import main


    @pytest.fixture
    def desk():
        yield
        main(["return", "--days-late", "0"])


    def test_return(desk):
        with patch("lending.cli.fine_for"):
            code = main(["return"])
        acme.verify(code)
        assert code == 0
    """


def test_the_steps_are_in_order_with_their_phases_and_origins(lending):
    (test,) = json.loads(lending.write({TEST: TEXT}).audit("why", f"{TEST}:17", "--format", "json").stdout)["tests"]
    (listed,) = json.loads(lending.audit("tests", "--format", "json").stdout)["tests"]

    steps = test.pop("steps")
    assert test == listed
    assert {step["path"] for step in steps} == {TEST}
    told = [(step["kind"], step["phase"], step["line"]) for step in steps if step["kind"] != "restore"]
    assert [step for step in told if step != ("call", "body", 18)] == [
        ("replace", "body", 16),
        ("drive", "body", 17),
        ("gap", "body", 18),
        ("check", "body", 19),
        ("call", "clean-up", 12),
    ]
    assert "exit code == 0 (from #2)" in [step["text"] for step in steps]


def test_the_manual_shows_real_output(project):
    printed = project.copy("examples/lending").audit("why", "test_early_return_is_free").stdout

    assert printed.startswith("test_early_return_is_free")
    assert printed in (Path(__file__).parents[2] / "docs/tests.md").read_text(encoding="utf-8")


def test_a_unit_test_and_an_inherited_one_are_found(lending):
    base = "from lending.cli import main\n\nclass Returns:\n    def test_it(self):\n        assert main([]) == 0\n"
    lending.write(
        {
            "tests/unit/test_fines.py": "def test_sum():\n    assert sum([1]) == 1\n",
            "tests/integration/shared.py": base,
            TEST: "from shared import Returns\n\nclass TestDesk(Returns):\n    pass\n",
        }
    )

    assert "so it is not judged" in lending.audit("why", "test_sum").stdout
    for asked in ("test_it", "TestDesk::test_it", "tests/integration/shared.py:5"):
        assert "through: #1 drives `cli`" in lending.audit("why", asked).stdout


def test_what_names_no_test_is_an_error(lending):
    for asked, cause in {f"{TEST}:1": "line 1 is in no test", "test_nothing": "neither a file nor the name"}.items():
        result = lending.audit("why", asked)
        assert (result.returncode, cause in result.stderr) == (2, True)
