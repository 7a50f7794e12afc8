"""Asking git questions without letting a repository's settings run anything."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from auditor.model.errors import AuditError

# Each of these could start a program that the repository names, or reach the network.
_SETTINGS = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "log.showSignature": "false",
    "protocol.allow": "never",
}
_ENVIRONMENT = {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
_FETCH_ALL = "fetch the history with `git fetch --unshallow` (`fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab)"


def run_git(
    root: Path, *arguments: str, stdin: bytes = b"", settings: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Run git in `root`, whatever its status. A revision from a user goes through `commit_of` first."""
    environment = os.environ | _ENVIRONMENT
    # Settings travel in the environment, after the user's own, since `-c` cannot hold a key with `=` in it.
    given = environment.get("GIT_CONFIG_COUNT", "")
    for index, (key, value) in enumerate({**_SETTINGS, **(settings or {})}.items(), int(given or 0)):
        environment[f"GIT_CONFIG_KEY_{index}"] = key
        environment[f"GIT_CONFIG_VALUE_{index}"] = value
        environment["GIT_CONFIG_COUNT"] = str(index + 1)
    command = ["git", "--no-pager", "--literal-pathspecs", *arguments]
    try:
        return subprocess.run(command, cwd=root, env=environment, input=stdin, capture_output=True, check=False)
    except OSError as error:
        raise AuditError(f"cannot run `git` ({error.strerror})", "install git and put it on PATH") from None


def git(root: Path, *arguments: str, stdin: bytes = b"", settings: Mapping[str, str] | None = None) -> bytes:
    """The output of a git command that has to succeed."""
    result = run_git(root, *arguments, stdin=stdin, settings=settings)
    if result.returncode:
        said = result.stderr.decode("utf-8", "replace").strip().partition("\n")[0].removeprefix("fatal: ")
        raise AuditError(f"`git {arguments[0]}` failed ({said})", "run this in a git checkout that git can read")
    return result.stdout


def is_shallow(root: Path) -> bool:
    return git(root, "rev-parse", "--is-shallow-repository").strip() == b"true"


def commit_of(root: Path, revision: str) -> str:
    """The id of the commit that a user's `revision` names. It is never taken for an option."""
    if not revision.startswith(("-", "^")):
        result = run_git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        if result.returncode == 0:
            return result.stdout.decode().strip()
    if is_shallow(root):
        raise AuditError(f"revision `{revision}` is not in this shallow clone", _FETCH_ALL)
    raise AuditError(f"unknown revision `{revision}`", "name a branch, tag or commit, and fetch it if it is remote")


def changed_since(root: Path, revision: str) -> list[str]:
    """Paths below `root` that differ from the merge base: committed, uncommitted, untracked or deleted."""
    base = run_git(root, "merge-base", commit_of(root, revision), commit_of(root, "HEAD")).stdout.decode().strip()
    if not base:
        if is_shallow(root):
            raise AuditError(f"this shallow clone does not reach the merge base with `{revision}`", _FETCH_ALL)
        raise AuditError(f"`{revision}` shares no history with HEAD", "name the branch that this one started from")
    options = ("--name-only", "-z", "--relative", "--no-renames", "--no-ext-diff", "--ignore-submodules=dirty")
    changed = git(root, "diff", *options, base, "--", settings=_without_filters(root))
    untracked = git(root, "ls-files", "-z", "--others", "--exclude-standard")
    return sorted(set(_names(changed + untracked)))


def _without_filters(root: Path) -> dict[str, str]:
    """Comparing the work tree would run each configured content filter, so they are all blanked."""
    keys = _names(run_git(root, "config", "-z", "--name-only", "--get-regexp", r"^filter\.").stdout)
    return {key: "false" if key.endswith(".required") else "" for key in keys}


def _names(output: bytes) -> list[str]:
    return [os.fsdecode(name) for name in output.split(b"\0") if name]
