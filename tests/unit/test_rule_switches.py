"""The self-test notices a rule that has stopped working: with its check silenced, every language has a miss."""

from functools import cache
from importlib import import_module

import pytest

from auditor import checks
from auditor.catalog import rules
from auditor.cli import main
from auditor.engine.sifting import Suppressor
from auditor.history import selftest as history
from auditor.mutation import fixtures

load_once = cache(fixtures.load)


@pytest.fixture
def silence(monkeypatch):
    def switch_off(rule):
        if rules()[rule].command == "history":
            chosen = history.chosen_rules
            monkeypatch.setattr(history, "chosen_rules", lambda *given: tuple(set(chosen(*given)) - {rule}))
        elif rule == "bad-suppression":
            monkeypatch.setattr(Suppressor, "findings", lambda *_: [])
        else:
            monkeypatch.setattr(import_module(f"auditor.checks.{rule.replace('-', '_')}"), "check", lambda *_: [])
        checks.check_of.cache_clear()

    yield switch_off
    checks.check_of.cache_clear()


@pytest.mark.parametrize("rule", rules())
def test_the_self_test_fails_without_the_rule(rule, silence, capsys, monkeypatch):
    monkeypatch.setattr(fixtures, "load", load_once)
    silence(rule)

    for language in rules()[rule].languages:
        status = main(["selftest", "-k", f"{language}/planted/{rule}/", "--fail-fast"])

        printed = capsys.readouterr().out
        assert status == 1
        assert f"\nmiss: {language}/planted/{rule}/" in printed, printed
