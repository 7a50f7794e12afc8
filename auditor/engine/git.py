"""Asking git questions without letting a repository's settings run anything."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE

from auditor.model.errors import AuditError

# Each of these could start a program that the repository names, or reach the network.
_SETTINGS = ("core.fsmonitor=", f"core.hooksPath={os.devnull}", "log.showSignature=false")
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
# Git sets these for a hook. They describe the hook's repository, as seen from the hook's folder.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_PIPE_BYTES = 1024 * 1024
_FETCH_ALL = "fetch the history with `git fetch --unshallow` (`fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab)"


def run_git(
    root: Path, *arguments: str, stdin: bytes = b"", settings: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[bytes]:
    """Run git in `root`, whatever its status. A revision from a user goes through `commit_of` first."""
    with start_git(root, *arguments, settings=settings) as process:
        output, errors = process.communicate(stdin)
    return subprocess.CompletedProcess(process.args, process.returncode, output, errors)


def start_git(root: Path, *arguments: str, settings: Mapping[str, str] | None = None) -> subprocess.Popen[bytes]:
    """Start git with a pipe on each of its streams. It can write a long answer before that is read."""
    environment = _inherited(root) | _ENVIRONMENT
    # These settings travel in the environment, after the user's own, since `-c` cannot hold a key with `=` in it.
    given = environment.get("GIT_CONFIG_COUNT", "")
    for index, (key, value) in enumerate((settings or {}).items(), int(given or 0)):
        environment[f"GIT_CONFIG_KEY_{index}"] = key
        environment[f"GIT_CONFIG_VALUE_{index}"] = value
        environment["GIT_CONFIG_COUNT"] = str(index + 1)
    fixed = (word for setting in _SETTINGS for word in ("-c", setting))
    command = ["git", "--no-pager", "--literal-pathspecs", *fixed, *arguments]
    try:
        process = subprocess.Popen(command, cwd=root, env=environment, stdin=PIPE, stdout=PIPE, stderr=PIPE)
    except OSError as error:
        raise AuditError(f"cannot run `git` ({error.strerror})", "install git and put it on PATH") from None
    if sys.platform == "linux" and process.stdout:
        import fcntl

        with suppress(OSError):  # Unlike with `pipesize`, a refusal then only costs time.
            fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return process


def checkout_around(root: Path) -> Path | None:
    """The nearest folder, from `root` upward, that has a `.git`."""
    return next((folder for folder in (root, *root.parents) if os.path.exists(folder / ".git")), None)


def is_other_work_tree(folder: Path, checkout: Path) -> bool:
    """Whether a folder is a second work tree of a checkout's repository, or what is left of one."""
    own = _git_folder(folder)
    if not os.path.exists(own):
        return own.parent.name == "worktrees"
    return _common_folder(own) == _common_folder(_git_folder(checkout))


def is_stray_gitlink(root: Path, path: str, commit: str = "") -> bool:
    """Whether the `.gitmodules` of a commit, or else of the index, lacks a submodule. Nobody can check that out."""
    blob = f"{commit}:.gitmodules"
    if run_git(root, "rev-parse", "--quiet", "--verify", blob).returncode:
        return True
    listed = run_git(root, "config", "--blob", blob, "--list", "-z")
    settings = (entry.partition("\n") for entry in os.fsdecode(listed.stdout).split("\0"))
    top = checkout_around(root) or root
    return not listed.returncode and root / path not in [
        top / value for key, _, value in settings if key.endswith(".path")
    ]


def _git_folder(checkout: Path) -> Path:
    folder = checkout / ".git"
    with suppress(OSError, ValueError):  # In a submodule or a linked work tree, `.git` is a file that names the folder.
        return checkout / os.fsdecode(folder.read_bytes()).removeprefix("gitdir:").strip()
    return folder


def _common_folder(git_folder: Path) -> str:
    with suppress(OSError):
        git_folder /= os.fsdecode((git_folder / "commondir").read_bytes()).strip()
    return os.path.realpath(git_folder)


def _inherited(root: Path) -> dict[str, str]:
    """Our environment, such that git finds the repository around `root`, whichever one's hook started us.

    A hook's index is kept if it is that repository's: `git commit -- path` puts what it commits in one of its own.
    """
    checkout = checkout_around(root)
    if checkout is None:
        return dict(os.environ)
    environment = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    index = os.environ.get("GIT_INDEX_FILE")
    if index and os.path.dirname(os.path.realpath(index)) == os.path.realpath(_git_folder(checkout)):
        environment["GIT_INDEX_FILE"] = os.path.realpath(index)
    return environment


def git(root: Path, *arguments: str, stdin: bytes = b"", settings: Mapping[str, str] | None = None) -> bytes:
    """The output of a git command that has to succeed."""
    result = run_git(root, *arguments, stdin=stdin, settings=settings)
    if result.returncode:
        raise refusal(arguments[0], result.stderr)
    return result.stdout


def read_blobs(root: Path, blobs: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """Those that the clone has. In a partial clone git stops at one that it lacks, and is asked again for the rest."""
    waiting = list(reversed(blobs))
    while waiting:
        output = run_git(root, "cat-file", "--batch", stdin="\n".join([*reversed(waiting), ""]).encode()).stdout
        at = 0
        while at < len(output):
            start = output.index(b"\n", at) + 1
            blob, size, at = waiting.pop(), output[at:start].split()[-1], start
            if size.isdigit():
                at += int(size) + 1
                yield blob, output[start : at - 1]
        del waiting[-1:]


def refusal(command: str, errors: bytes) -> AuditError:
    said = errors.decode("utf-8", "replace").strip().partition("\n")[0].removeprefix("fatal: ")
    remedy = "run this in a git checkout that git can read"
    if b"safe.directory" in errors:
        remedy = "run this as its owner or, if you trust it, name it with `git config --global --add safe.directory`"
    return AuditError(f"`git {command}` failed ({said})", remedy)


def is_untracked(file: Path) -> bool:
    """Whether the file lies in a repository that does not track it."""
    real = Path(os.path.realpath(file))
    with suppress(AuditError):  # Git is absent.
        return run_git(real.parent, "ls-files", "--error-unmatch", "--", real.name).returncode == 1
    return False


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


def merge_base(root: Path, revision: str) -> str:
    """The last commit that HEAD shares with a user's `revision`."""
    base = run_git(root, "merge-base", commit_of(root, revision), commit_of(root, "HEAD")).stdout.decode().strip()
    if not base:
        if is_shallow(root):
            raise AuditError(f"this shallow clone does not reach the merge base with `{revision}`", _FETCH_ALL)
        raise AuditError(f"`{revision}` shares no history with HEAD", "name the branch that this one started from")
    return base


def differing(root: Path, base: str) -> list[str]:
    """Paths below `root` that differ from a commit: committed, uncommitted, untracked or deleted."""
    return sorted({*records(start_diff(root, base), "diff"), *untracked(root)})


def untracked(root: Path) -> list[str]:
    return _names(git(root, "ls-files", "-z", "--others", "--exclude-standard"))


def start_diff(root: Path, base: str) -> subprocess.Popen[bytes]:
    """It lists the tracked paths below `root` that differ from a commit, or that only the commit has."""
    options = ("--name-only", "-z", "--relative", "--no-renames", "--no-ext-diff", "--ignore-submodules=dirty")
    return start_git(root, "diff", *options, base, "--", settings=_without_filters(root))


def records(process: subprocess.Popen[bytes], command: str) -> list[str]:
    """The output of a git command with `-z` that was started, and has to succeed."""
    output, errors = process.communicate()
    if process.returncode:
        raise refusal(command, errors)
    return _names(output)


def _without_filters(root: Path) -> dict[str, str]:
    """Comparing the work tree would run each configured content filter, so they are all blanked."""
    keys = _names(run_git(root, "config", "-z", "--name-only", "--get-regexp", r"^filter\.").stdout)
    return {key: "false" if key.endswith(".required") else "" for key in keys}


def _names(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]
