"""What a commit's message, the edit log and the config make of a change."""

import json

import pytest

LOANS = "tests/integration/test_loans.py"
LOG = ".correctless/artifacts/tdd-test-edits.log"
NEW_TEST = '\n\ndef test_unknown(client):\n    assert client.get("/nowhere").status == 404\n'


def test_the_message_sets_the_phase(make_history):
    history = make_history({"audit.toml": "green-patterns = ['^impl:']\n"})
    severities = {
        "Mend\n\nPhase: GREEN": "blocking",
        "Mend\n\nphase: green\n\nSigned-off-by: Test <test@example.com>": "blocking",
        "tcr: mend": "blocking",
        "impl: mend": "blocking",
        "fix(loans): mend\n\nSpec: specs/lending.md": "blocking",
        "fix(loans): mend": "advisory",
        "tcr: attack\n\nPhase: RED": "advisory",
        "Mend\n\nPhase: GREEN\n\nThat line was only quoted.": "advisory",
        "Mend\n\nPhase: GREEN\nTest-Edit:": "blocking",
        "Mend\n\nPhase: GREEN\nTest-Edit: the spec\n  changed": "advisory",
    }
    for count, message in enumerate(severities):
        history.edit(LOANS, f"true{' ' * count}}}", f"true {' ' * count}}}").project.commit(message)

    findings = history.report()["findings"]

    assert [each["severity"] for each in findings] == list(severities.values())
    assert findings[-1]["message"].endswith("(reason given: the spec changed)")
    assert len({each["fingerprint"] for each in findings}) == len(findings)


@pytest.mark.parametrize(
    ("line", "is_committed", "severity"),
    [
        (f"[2026-01-05T10:00:00Z] {LOANS} — the status was a typo", True, "advisory"),
        (f"{LOANS}: the status was a typo", False, "advisory"),
        (f"[2026-01-05T10:00:00Z] {LOANS} — edited during GREEN phase", True, "blocking"),
        (f"other/{LOANS} — the status was a typo", True, "blocking"),
    ],
)
def test_the_log_excuses_a_file_with_a_reason(history, weaken, line, is_committed, severity):
    weaken(history).project.write({LOG: line} if is_committed else {})
    history.commit("GREEN")
    history.project.write({LOG: line})

    (finding,) = history.report()["findings"]

    assert (finding["severity"], "a typo" in finding["message"]) == (severity, severity == "advisory")


def test_a_claim_or_a_severity_that_is_set_holds_in_any_phase(history, weaken):
    weaken(history).edit(LOANS, "true}", "false}").commit()
    assert [severity for _, severity in history.verdicts()] == ["blocking", "advisory"]
    history.edit("audit.toml", "", '[rules]\nweakened-test = "uncertain"\n')
    assert [severity for _, severity in history.verdicts()] == ["uncertain", "uncertain"]


def test_a_reason_excuses_no_implementation(history):
    history.edit("src/lend/fees.py", "= 25", "= 30").commit("RED", "Test-Edit: needed")
    assert history.verdicts() == [("implementation-in-red", "blocking")]


def test_covered_rules_are_registered_and_cited(history):
    history.edit("specs/lending.md", "", "\n- **LEND-004** [unit]: Fees are capped\n")
    history.commit("RED", "Rules-covered: LEND-001 through LEND-004, LEND-009")

    found = [(each["rule"], each["severity"], each["claims"]) for each in history.report()["findings"]]

    assert found == [("unknown-claim", "blocking", ["LEND-009"]), ("untested-claim", "advisory", ["LEND-004"])]


def test_an_intent_is_asked_only_on_request_and_may_come_late(history):
    history.edit(LOANS, "", NEW_TEST).commit("RED")
    assert history.verdicts() == []
    history.edit("audit.toml", "", "require-intent = true\n").commit()
    assert history.verdicts() == [("missing-intent", "blocking")]
    history.edit(LOANS, "def test_unknown", "# Attack: a wrong path - not found\ndef test_no_such_path").commit()
    assert history.verdicts() == []


def test_each_weaker_setting_is_reported(make_history):
    history = make_history({"audit.toml": 'require-claims = true\nfail-on = "advisory"\n'})
    entry = {"path": LOANS, "rule": "no-action", "subject": "test", "cause": "", "severity": "advisory"}
    settings = """
        exclude = ["tests/integration/test_fees.py"]
        integration = ["tests/integration/test_fees.py"]
        allow-private = ["_capped"]
        max-rounds = 9
        """
    history.project.write(
        {"audit.toml": settings, ".audit-baseline.json": json.dumps({"version": 1, "findings": [entry]})}
    )
    history.edit("specs/lending.md", "**LEND-003** [integration]", "**LEND-003** [unit]").commit("GREEN")

    messages = [each["message"] for each in history.report()["findings"] if each["rule"] == "weakened-audit"]

    words = [
        "baseline",
        "fail-on",
        "require-claims",
        "exclude",
        "`integration` no",
        "allow-private",
        "max-rounds",
        "LEND-003",
    ]
    assert [word for word in words if not any(word in message for message in messages)] == []
    assert len(messages) == len(words)


def test_a_stricter_or_equal_audit_is_no_finding(history):
    history.edit("ARCHITECTURE.md", '"src/lend/**"', '"src/**"').edit("ARCHITECTURE.md", "name: cli", "name: command")
    history.edit("specs/lending.md", "Entry: `cli`", "Entry: `command`")
    history.edit("specs/lending.md", "status 409", 'the reply has status 409 and contains "out"')
    history.edit("audit.toml", "", '[rules]\nno-action = "blocking"\n').commit("GREEN")
    assert history.verdicts() == []


def test_a_commit_cannot_switch_off_its_own_judge(history, weaken):
    weaken(history).edit("audit.toml", "", '[rules]\nweakened-test = "off"\nweakened-audit = "off"\n').commit("GREEN")
    assert history.verdicts() == [("weakened-audit", "blocking")]


def test_rules_can_be_chosen(history, weaken):
    weaken(history).edit("ARCHITECTURE.md", '"src/lend/**"', '"src/lend/web.py"').commit("GREEN")
    assert history.verdicts("main", "--select", "weakened-test") == [("weakened-test", "blocking")]
    assert history.verdicts("main", "--ignore", "weakened-test") == [("weakened-audit", "blocking")]


def test_text_and_markdown_end_with_the_rounds(history, weaken):
    history.edit(LOANS, "", NEW_TEST.replace("def", "# Attack: a <wrong> path | any — not found\ndef")).commit("RED")
    green = weaken(history).edit("src/lend/fees.py", "= 25", "= 30").commit("GREEN")
    history.edit(LOANS, "def test_borrowing_a_book", "\n\n\ndef test_later_name").commit()

    text = history.project.audit("history", "main").stdout
    markdown = history.project.audit("history", "main", "--format", "markdown").stdout

    assert "7 | def test_borrowing_a_book(client):" in text
    assert f"commit: {green[:12]}" in text
    assert "examined 3 commits" in text
    assert "test_unknown: a <wrong> path | any — not found  src/lend/fees.py" in text.splitlines()[-2]
    assert markdown.splitlines()[-1].endswith("| 1 | 2 |")
    assert r"a &lt;wrong&gt; path \| any" in markdown.splitlines()[-1]


@pytest.mark.parametrize("form", ["concise", "sarif", "github", "gitlab", "junit", "lsp"])
def test_every_format_names_the_commit(history, weaken, form):
    commit = weaken(history).commit("GREEN")
    result = history.project.audit("history", "main", "--format", form, "--output", "out/result")
    assert result.returncode == 1
    assert commit[:12] in history.project.read("out/result")
    assert "examined 1 commit" in result.stderr


def test_selecting_only_a_rule_of_check_is_refused(history):
    result = history.project.audit("history", "main", "--select", "internal-import")
    assert (result.returncode, result.stdout) == (2, "")
    assert "`internal-import` is a rule of `audit check`" in result.stderr
