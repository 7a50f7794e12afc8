"""Whatever happens to the cache or to a worker, a run gives the right report or none."""

import json
import os
import shlex
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest


def folder_of(project):
    return Path(project.env["XDG_CACHE_HOME"], "blackbox-auditor")


def test_a_warm_run_loads_no_parser_and_no_linker(lending, bypass):
    cold = lending.write({"tests/integration/test_fine.py": bypass()}).audit("check")
    warm = lending.audit("check", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert (warm.returncode, warm.stdout) == (1, cold.stdout)
    assert "auditor.engine.cache" in warm.stderr
    for module in ("auditor.linker", "tree_sitter", "yaml", "markdown_it", "tomllib", "dataclasses"):
        assert module not in warm.stderr


def test_an_edit_that_keeps_size_and_time_is_seen(lending):
    assert lending.findings() == []
    file = lending.root / "src/lending/cli.py"
    status = file.stat()
    file.write_text(file.read_text().replace("def main", "def mean"))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert "stale-entrypoint" in [rule for rule, *_ in lending.findings()]


def test_a_config_outside_the_root_is_read_again(lending, bypass, tmp_path):
    config = tmp_path / "other.toml"
    config.write_text("")
    assert lending.write({"tests/integration/test_fine.py": bypass()}).findings("--config", str(config))
    config.write_text('exclude = ["tests/integration/test_fine.py"]')
    assert lending.findings("--config", str(config)) == []


def test_eight_runs_at_once_agree_with_one_alone(suite):
    alone = suite.check("--no-cache", "--jobs", "1")
    assert alone["summary"]["bypass"] == 40 and not folder_of(suite).exists()
    with ThreadPoolExecutor(8) as pool:
        reports = list(pool.map(lambda _: suite.check("--jobs", "2"), range(8)))
    assert [*reports, suite.check()] == [alone] * 9


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data.replace(b"bypass", b"bYpass")],
    ids=["emptied", "truncated", "altered"],
)
def test_a_damaged_entry_is_a_miss(lending, bypass, damage):
    before = lending.write({"tests/integration/test_fine.py": bypass()}).check()
    (entry,) = folder_of(lending).glob("*.entry")
    entry.write_bytes(damaged := damage(entry.read_bytes()))
    assert lending.check() == before
    assert entry.read_bytes() != damaged


def test_a_kill_in_mid_write_leaves_nothing_wrong(lending, bypass, check_after):
    assert lending.findings() == []
    lending.write({"tests/integration/test_fine.py": bypass()})
    dies = "sys.addaudithook(lambda event, _: event == 'os.rename' and signal.raise_signal(signal.SIGKILL))"
    assert check_after(lending, f"sys.dont_write_bytecode = True\n{dies}").returncode == -signal.SIGKILL
    assert list(folder_of(lending).glob("*.tmp"))
    assert lending.findings() == [("entrypoint-bypass", "blocking", "tests/integration/test_fine.py", 4)]


def test_a_full_disk_only_costs_time(lending, check_after):
    full = "sys.dont_write_bytecode = True\nresource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))"
    result = check_after(lending, full, "--format", "json")
    assert (result.returncode, result.stderr) == (0, "")
    assert [file for file in folder_of(lending).iterdir() if file.stat().st_size] == []
    assert json.loads(result.stdout) == lending.check()


@pytest.mark.parametrize("spoil", [lambda path: path.mkdir(0o500), Path.touch], ids=["read-only", "a file"])
def test_an_unusable_folder_only_costs_time(lending, spoil):
    spoil(folder_of(lending))
    result = lending.audit("check")
    assert (result.returncode, result.stderr) == (0, "")


def test_a_folder_that_others_could_write_is_not_used(lending):
    folder_of(lending).mkdir()
    folder_of(lending).chmod(0o777)
    assert lending.findings() == lending.findings(env={"XDG_CACHE_HOME": str(lending.root / "cache")}) == []
    assert list(folder_of(lending).iterdir()) == [] and not (lending.root / "cache").exists()


@pytest.mark.parametrize("death", ["signal.raise_signal(signal.SIGKILL)", "os._exit(0)"])
def test_a_dead_worker_is_status_2(suite, check_after, death):
    result = check_after(suite, f"os.register_at_fork(after_in_child=lambda: {death})", "--jobs", "2")
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("error: a worker process died") and result.stderr.count("\n") == 1


def test_ctrl_c_among_workers_ends_quietly(suite, check_after):
    interrupt = "os.setpgid(0, 0)\nos.register_at_fork(after_in_child=lambda: os.killpg(0, signal.SIGINT))"
    handled = "signal.signal(signal.SIGINT, signal.default_int_handler)"
    result = check_after(suite, f"{handled}\n{interrupt}", "--jobs", "2")
    assert (result.returncode, result.stdout, result.stderr) == (130, "", "")


def test_the_hook_sees_the_index_of_a_partial_commit(lending, bypass):
    lending.commit()
    hook = lending.root / ".git/hooks/pre-commit"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m auditor check --tracked-only\n")
    hook.chmod(0o755)
    lending.write({"tests/integration/test_fine.py": bypass(), "notes.txt": "later"}).git("add", "-A")
    assert lending.run("git", "commit", "-m", "Notes", "--", "notes.txt").returncode == 0
    refused = lending.run("git", "commit", "-m", "The rest")
    assert refused.returncode == 1 and "entrypoint-bypass" in refused.stderr


def test_a_checkout_at_another_path_is_warm_and_hides_no_difference(lending, bypass, make_project):
    def checkout():
        other = make_project()
        other.env = lending.env
        other.git("pull", "-q", str(lending.root))
        return other

    test = "tests/integration/test_returns.py"
    lending.commit()
    cold = lending.audit("check")
    warm = checkout().audit("check", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert (warm.returncode, warm.stdout) == (0, cold.stdout) and "tree_sitter" not in warm.stderr
    assert checkout().write({test: bypass()}).findings() == [("entrypoint-bypass", "blocking", test, 4)]
    assert lending.findings() == checkout().findings() == []
