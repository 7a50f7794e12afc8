"""Ranges, merges, the index, and repositories that are odd or unfit."""

import shlex
import sys

import pytest
import yaml

LOANS = "tests/integration/test_loans.py"
WEAKENED = [("weakened-test", "blocking")]


def test_a_bare_revision_starts_at_the_merge_base(history):
    project = history.project
    commit = history.edit(LOANS, "true}", "false}").commit()
    project.git("checkout", "-q", "main")
    history.edit(LOANS, "", "\n\ndef test_on_main(client):\n    assert client.get('/').status == 404\n").commit()
    project.git("checkout", "-q", "work")

    for revisions in ("main", "main..", "main...work"):
        assert [each["commit"] for each in history.report(revisions)["findings"]] == [commit]
    assert project.audit("history", "main").returncode == 0
    assert project.audit("history", "main", "--fail-on", "advisory").returncode == 1
    assert history.report("HEAD")["notes"] == ["`HEAD` holds no commit"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "pass `--staged`"),
        (["nowhere..HEAD"], "unknown revision `nowhere`"),
        (["main..--output=written"], "unknown revision `--output=written`"),
        (["--", "--all"], "unknown revision `--all`"),
        (["--staged", "main..HEAD"], "name the file of the commit message"),
        (["main", "--select", "weak"], "unknown rule"),
    ],
)
def test_bad_usage_is_refused(history, arguments, said):
    result = history.project.audit("history", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert said in result.stderr
    assert not (history.project.root / "written").exists()


def test_a_folder_without_git_is_refused(make_project):
    project = make_project({"audit.toml": ""}, git=False)
    result = project.audit("history", "main", env={"GIT_CEILING_DIRECTORIES": str(project.root.parent)})
    assert result.returncode == 2
    assert "no git repository" in result.stderr


def test_a_shallow_clone_is_refused(history, weaken, make_project):
    weaken(history).commit()
    clone = make_project(git=False)
    clone.git("clone", "-q", "--depth=1", history.project.root.as_uri(), ".")
    result = clone.audit("history", "HEAD~1..HEAD")
    assert result.returncode == 2
    assert "git fetch --unshallow" in result.stderr


def diverge(history, weaken):
    """Both branches change the same file, and `main` weakens a test in it."""
    history.edit(LOANS, "", "\n\ndef test_on_work(client):\n    assert client.get('/').status == 404\n").commit()
    history.project.git("checkout", "-q", "main")
    weaken(history).commit()
    history.project.git("checkout", "-q", "work")
    history.project.git("merge", "-q", "--no-commit", "main")


def test_a_merge_does_not_answer_for_what_it_brings_in(history, weaken):
    diverge(history, weaken)
    history.project.write({".git/MESSAGE": "tcr: merge"})
    assert history.verdicts("--staged", ".git/MESSAGE") == []
    history.commit("GREEN")
    assert history.verdicts() == []


def test_a_merge_answers_for_what_it_drops(history, weaken):
    diverge(history, weaken)
    history.project.git("checkout", "main", "--", LOANS)
    merge = history.commit("GREEN")
    found = [(each["message"], each["commit"]) for each in history.report()["findings"]]
    assert found == [("`test_on_work` is deleted", merge)]


def test_a_root_commit_only_adds(history):
    history.project.git("checkout", "-q", "--orphan", "fresh")
    history.commit("GREEN")
    report = history.report("main..fresh")
    assert (report["findings"], report["commits"], report["summary"]["tests"]) == ([], 1, 5)
    assert "shares no history" in history.project.audit("history", "main").stderr


def test_odd_files_are_read(make_history):
    name = 'tests/integration/test_-é "a\tb"\n*.py'
    history = make_history({name: "def test_odd(client):\n    assert client.get('/').status == 404\n"})
    history.edit(name, "404", "200").project.write({"logo.png": b"\x89PNG\0\xff", "src/lend/blob.py": b"\0\xff\xfe"})
    (history.project.root / "tests/integration/test_link.py").symlink_to("nowhere")
    history.commit("GREEN")
    assert [(each["rule"], each["path"]) for each in history.report()["findings"]] == [("weakened-test", name)]


def test_a_file_that_stops_parsing_is_not_passed_in_silence(history):
    history.edit(LOANS, "def test_borrowing_it_twice(client):", "def test_borrowing_it_twice(client:").commit()
    assert ("unparsed-file", "uncertain") in history.verdicts()


def test_a_config_that_was_once_invalid_is_a_note(history, weaken):
    history.edit("audit.toml", "", "nonsense = 1\n").commit()
    weaken(history).edit("audit.toml", "nonsense = 1\n", "").commit("GREEN")
    assert history.verdicts() == WEAKENED
    assert "unknown key `nonsense`" in history.report()["notes"][0]


def test_a_root_below_the_top_of_the_repository(make_project):
    project = make_project({"app/audit.toml": "", "app/test_a.py": "def test_a():\n    assert run() == 1\n"})
    project.write({"other/test_b.py": "def test_b():\n    assert run() == 1\n"}).commit()
    project.write({"app/test_a.py": None, "other/test_b.py": None}).git("add", "-A")
    staged = project.audit("history", "--staged", "--format", "concise", cwd="app").stdout
    project.commit()
    committed = project.audit("history", "HEAD~", "--format", "concise", cwd="app").stdout
    for output in (staged, committed):
        assert [line.split(":")[0] for line in output.splitlines() if "deleted" in line] == ["test_a.py"]


def test_staged_reads_the_index_and_not_the_work_tree(history):
    history.edit(LOANS, "true}", "false}")
    assert history.verdicts("--staged") == []
    history.project.git("add", "-A")
    history.edit(LOANS, "false}", "true}")
    assert [(each["severity"], each["commit"]) for each in history.report("--staged")["findings"]] == [
        ("advisory", "staged")
    ]
    draft = "Mend\n\nPhase: GREEN\n\n# A comment.\n# ------------------------ >8 ------------------------\nA diff.\n"
    history.project.write({".git/MESSAGE": draft})
    assert history.verdicts("--staged", ".git/MESSAGE") == WEAKENED
    for mark, remarks in (("#", ""), (";", "; A comment.\n"), ("auto", "; A comment.\n")):
        history.project.git("config", "core.commentChar", mark)
        history.project.write({".git/MESSAGE": f"#12 Mend\n\nPhase: GREEN\n\n{remarks}"})
        assert history.verdicts("--staged", ".git/MESSAGE") == WEAKENED


def test_staged_before_the_first_commit(make_project):
    project = make_project(clean="python")
    project.git("add", "-A")
    assert "5 tests compared" in project.audit("history", "--staged").stdout


def test_the_hook_stops_a_commit(history, weaken, checkout):
    project = history.project
    hooks = {hook["id"]: hook for hook in yaml.safe_load((checkout / ".pre-commit-hooks.yaml").read_text())}
    entry = hooks["audit-history"]["entry"].replace("audit", f"{shlex.quote(sys.executable)} -P -m auditor", 1)
    local = {**hooks["audit-history"], "entry": entry, "language": "system"}
    project.write(
        {".pre-commit-config.yaml": yaml.safe_dump({"repos": [{"repo": "local", "hooks": [local]}]})}
    ).commit()
    project.run(sys.executable, "-m", "pre_commit", "install", "--hook-type", "commit-msg").check_returncode()
    weaken(history)

    refused = project.run("git", "commit", "-a", "-m", "tcr: mend")
    excused = project.run("git", "commit", "-a", "-m", "tcr: mend", "-m", "Test-Edit: the spec changed")

    assert (refused.returncode, excused.returncode) == (1, 0)
    assert "blocking[weakened-test]" in refused.stderr
