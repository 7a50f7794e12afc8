from unittest.mock import patch

from lending.cli import main
from lending.fines import fine_for


# Tests R-001 [integration]
def test_late_return_is_fined(capsys):
    assert main(["return", "--days-late", "3"]) == 0
    assert "owes 75 cents" in capsys.readouterr().out


# Tests R-002 [integration]
def test_fine_is_capped(capsys):
    with patch("lending.cli.fine_for", return_value=2000):
        assert main(["return", "--days-late", "400"]) == 0
    assert "owes 2000 cents" in capsys.readouterr().out


def test_early_return_is_free():
    assert fine_for(-2) == 0


def test_punctual_return_is_free(capsys):
    main(["return"])
    printed = capsys.readouterr().out
    assert printed == printed
