"""The progress bar, on a clock that the test moves."""

import sys
from types import SimpleNamespace

from auditor.cli import terminal


def test_there_is_no_progress_without_a_terminal(capsys):
    with terminal.Progress() as advance:
        assert advance is None


def test_the_bar_appears_only_after_a_second(capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    clock = SimpleNamespace(monotonic=lambda: 0.0)
    monkeypatch.setattr(terminal, "time", clock)
    with terminal.Progress() as advance:
        advance(1, 9)
        assert capsys.readouterr().err == ""
        clock.monotonic = lambda: 1.5
        advance(2, 9)
        assert "2/9" in capsys.readouterr().err
