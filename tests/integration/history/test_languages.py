"""Every history rule in every language. The commits are listed in `commits/`."""

import tomllib
from pathlib import Path

import pytest

LANGUAGES = ["python", "typescript", "go", "rust"]


def commits_of(language):
    return tomllib.loads((Path(__file__).parent / "commits" / f"{language}.toml").read_text(encoding="utf-8"))


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_commit_gets_exactly_its_findings(make_history, language):
    table = commits_of(language)
    history = make_history(table["base"], language)
    made = {}
    for name, case in table["cases"].items():
        for edit in case["edits"]:
            history.edit(*[table["file"], *edit][-3:])
        for old, new in case.get("moves", ()):
            history.project.write({new: history.project.read(old).encode(), old: None})
        made[name] = history.commit(case.get("phase", "GREEN"))
        history.project.git("revert", "--no-edit", "HEAD")

    findings = history.report()["findings"]

    wrong = {}
    for name, commit in made.items():
        found = [each for each in findings if each["commit"] == commit and each["severity"] == "blocking"]
        if table["cases"][name].get("phase") == "":
            found = [each for each in findings if each["commit"] == commit]
        expected = [each.split(" ", 1) for each in table["cases"][name].get("expect", ())]
        pairs = zip(expected, found, strict=False)
        if len(found) != len(expected) or any(
            f["rule"] != rule or words not in f["message"] for (rule, words), f in pairs
        ):
            wrong[name] = [f"{each['rule']} {each['message']}" for each in found]
    assert wrong == {}


@pytest.mark.parametrize("language", LANGUAGES)
def test_intents_and_rounds(make_history, language):
    table = commits_of(language)
    history = make_history({**table["base"], "audit.toml": "require-intent = true\nmax-rounds = 1\n"}, language)
    made = []
    for kind in ("stated", "unstated"):
        made.append(history.edit(table["file"], "", table["intent"][kind]).commit("RED"))
        made.append(history.edit(f"{kind}.txt", "", "defence").commit("GREEN"))

    report = history.report()

    found = [(each["rule"], each["severity"], each["commit"]) for each in report["findings"]]
    assert found == [("missing-intent", "blocking", made[2]), ("too-many-rounds", "advisory", made[3])]
    rounds = [
        ([a["intent"] for a in each["attacks"]], each["defence"], each["total_attacks"]) for each in report["rounds"]
    ]
    assert rounds == [(["give it nothing — it refuses"], ["stated.txt"], 1), ([None], ["unstated.txt"], 2)]
