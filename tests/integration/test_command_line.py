"""Usage, exit statuses, path arguments and the terminal."""

import json
import os
import pty
import signal
import subprocess
import sys

import pytest

FINE = "tests/integration/test_fine.py"
BYPASS = ("entrypoint-bypass", "blocking", FINE, 4)
AUDIT = [sys.executable, "-P", "-m", "auditor"]


def test_version_and_help(project):
    assert project.audit("--version").stdout.startswith("audit 0.")
    assert "audit explain entrypoint-bypass" in project.audit("--help").stdout
    assert "audit check --changed-since origin/main" in project.audit("check", "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("", "a command must come first"),
        ("chek", "did you mean `check`?"),
        ("check --frobnicate", "--frobnicate"),
        ("check --format yaml", "invalid choice"),
        ("check --jobs 0", "above 0"),
        ("check --select ,", "names no rule"),
        ("check --select internal-imports", "internal-imports"),
        ("check --select weakened-test", "a rule of `audit history`"),
        ("check tests/missing.py", "tests/missing.py: no such file"),
        ("check . ..", "outside the root"),
        ("check --root missing", "no such folder"),
        ("check --config missing.toml", "no such config"),
        ("check --output src", "cannot be written"),
        ("check -", "--stdin-filename"),
        ("check src --stdin-filename a.py", "one file"),
        ("explain no-asertion", "did you mean `no-assertion`?"),
    ],
)
def test_bad_usage_is_status_2_with_one_message(lending, arguments, said):
    result = lending.audit(*arguments.split())
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert said in result.stderr


def test_a_clean_project_passes_and_says_what_was_examined(lending):
    result = lending.audit("check")
    assert result.returncode == 0
    assert "examined 1 integration test in 1 file: 1 through, 0 bypass, 0 unverified\nno findings\n" in result.stdout


def test_no_integration_test_is_no_pass(project):
    assert project.audit("check").returncode == 2
    assert project.audit("check", ".").returncode == 2
    assert project.audit("check", "--allow-empty").returncode == 0


def test_fail_on_comes_from_the_flag_and_then_the_config(lending, bypass):
    lending.write({FINE: bypass(), "audit.toml": '[rules]\nentrypoint-bypass = "advisory"\n'})
    only = ("--select", "entrypoint-bypass")
    assert lending.audit("check", *only).returncode == 0
    assert lending.audit("check", *only, "--fail-on", "advisory").returncode == 1
    lending.write({"audit.toml": 'fail-on = "advisory"\n' + lending.read("audit.toml")})
    assert lending.audit("check", *only).returncode == 1
    assert lending.audit("check", *only, "--fail-on", "uncertain").returncode == 0


def test_paths_choose_what_is_reported_from_any_folder(lending, bypass):
    lending.write({FINE: bypass()})
    assert lending.findings("tests/integration/test_returns.py") == []
    assert lending.findings("integration", cwd="tests") == [BYPASS]
    assert lending.findings(str(lending.root / FINE), cwd="..") == [BYPASS]
    assert lending.findings("src", "--no-cache", FINE) == [BYPASS]


def test_stdin_stands_in_for_a_file_that_need_not_exist(lending, bypass):
    assert lending.findings("--stdin-filename", FINE, "-", stdin=bypass()) == [BYPASS]
    assert not (lending.root / FINE).exists()


@pytest.mark.parametrize("form", ["text", "concise", "json", "sarif", "github", "gitlab", "junit", "markdown", "lsp"])
def test_each_format_is_the_same_in_a_file_as_on_stdout(lending, bypass, form):
    printed = lending.write({FINE: bypass()}).audit("check", "--format", form)
    written = lending.audit("check", "--format", form, "--output", "out/report")
    assert (printed.returncode, written.returncode, written.stdout) == (1, 1, "")
    assert "entrypoint-bypass" in printed.stdout
    assert lending.read("out/report") == printed.stdout
    assert "examined 2 integration tests" in written.stderr


def test_stdin_may_be_named_from_a_root_that_is_given(lending, bypass):
    for name in (FINE, f"{lending.root.name}/{FINE}"):
        arguments = ("--root", lending.root.name, "--stdin-filename", name)
        assert lending.findings(*arguments, stdin=bypass(), cwd="..") == [BYPASS]


def test_rules_that_were_not_run_are_noted(lending):
    (note,) = lending.check("--select", "no-assertion,weakened-test")["notes"]
    assert note == "`weakened-test` is a rule of `audit history`, and was not run"
    assert lending.check("--select", "no-action", "--ignore", "no-action")["notes"] == ["every rule is switched off"]


def test_a_dash_for_output_is_stdout(lending):
    assert lending.check("--output", "-")["summary"]["tests"] == 1
    assert not (lending.root / "-").exists()


def test_accents_survive_the_c_locale(lending, bypass):
    lending.write({"tests/integration/test_café.py": bypass("test_é")})
    result = lending.audit("check", env={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"})
    assert result.returncode == 1
    assert "def test_é():" in result.stdout


def test_a_module_of_the_audited_project_never_shadows_one_of_ours(lending):
    lending.write({"argparse.py": "raise SystemExit(9)\n", "yaml.py": "raise SystemExit(9)\n"})
    assert lending.run(sys.executable, "-m", "auditor", "check").returncode == 0


def on_a_terminal(project, *arguments, **env):
    ours, theirs = pty.openpty()
    env = project.env | {"TERM": "xterm", "NO_COLOR": ""} | env
    with subprocess.Popen([*AUDIT, *arguments], cwd=project.root, env=env, stdout=theirs), open(ours, "rb") as screen:
        os.close(theirs)
        shown = b""
        try:
            while chunk := screen.read1():
                shown += chunk
        except OSError:  # How Linux says that the other end has closed.
            return shown
    return shown


def test_colour_is_only_for_a_terminal(lending, bypass):
    lending.write({FINE: bypass()})
    assert b"\x1b[1;31mblocking" in on_a_terminal(lending, "check")
    assert b"\x1b[" in on_a_terminal(lending, "explain", "no-action")
    assert b"\x1b" not in on_a_terminal(lending, "check", NO_COLOR="1")
    assert "\x1b" not in lending.audit("check").stdout


def test_a_plain_run_does_not_load_rich(lending):
    imported = lending.audit("check", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "argparse" in imported
    assert " rich" not in imported


def test_a_closed_pipe_ends_quietly(lending):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*AUDIT, "check"], cwd=lending.root, env=lending.env, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


def test_ctrl_c_ends_quietly(lending):
    with subprocess.Popen(
        [*AUDIT, "check", "--stdin-filename", FINE],
        cwd=lending.root,
        env=lending.env,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits it ignored.
    ) as process:
        # More than a pipe holds, so the write returns only once the command has started and is reading.
        process.stdin.write(b"\n" * 1_000_000)
        process.send_signal(signal.SIGINT)
        _, said = process.communicate()
    assert (process.returncode, said) == (130, b"")


def test_tests_lists_each_verdict(project):
    project.copy("examples/lending")
    listed = {test["name"]: test for test in json.loads(project.audit("tests", "--format", "json").stdout)["tests"]}
    honest = listed["test_late_return_is_fined"]
    assert (honest["verdict"], honest["entrypoints"], honest["claims"]) == ("through", ["cli"], ["R-001"])
    table = project.audit("tests")
    assert table.returncode == 0
    assert ["test_early_return_is_free", "bypass"] in [row.split()[1:3] for row in table.stdout.splitlines()]


def test_claims_lists_the_state_of_each_contract(project):
    project.copy("examples/lending")
    claims = json.loads(project.audit("claims", "--format", "json").stdout)["claims"]
    assert [(claim["id"], claim["entry"], claim["through"], claim["exit"]) for claim in claims] == [
        ("R-001", "met", "met", "met"),
        ("R-002", "met", "broken", "met"),
    ]
    row = project.audit("claims").stdout.splitlines()[2].split()
    assert row == ["R-002", "specs/returns.md:8", "integration", "met", "broken", "met", "test_fine_is_capped"]


def test_the_table_of_claims_names_five_tests_and_the_json_all(project):
    tests = "".join(f"# Tests R-002\ndef test_{letter}():\n    pass\n\n\n" for letter in "abcdef")
    project.copy("examples/lending").write({"tests/integration/test_many.py": tests})
    assert "test_a, test_b, test_c, test_d, test_e, and 2 more" in project.audit("claims").stdout
    assert len(json.loads(project.audit("claims", "--format", "json").stdout)["claims"][1]["tests"]) == 7


def test_the_demo_has_its_three_faults(project):
    rules = [rule for rule, *_ in project.copy("examples/lending").findings()]
    assert rules == ["forbidden-mock", "entrypoint-bypass", "vacuous-assertion"]


def test_a_closed_stdout_leaves_the_status_to_tell(lending, bypass):
    lending.write({"tests/integration/test_fine.py": bypass()})
    result = lending.run("sh", "-c", '"$0" -P -m auditor check >&-', sys.executable)
    assert (result.returncode, result.stderr) == (1, "")
