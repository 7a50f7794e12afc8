"""The message of a commit that is being made. A `commit-msg` hook sees it before git takes the comments out."""

from __future__ import annotations

import os
import re
from pathlib import Path

from auditor.engine.git import git, run_git
from auditor.model.errors import AuditError

_SCISSORS = re.compile(r"^\S+ -+ >8 -+$", re.MULTILINE)
_CHOSEN_BY_AUTO = "#;@!$%^&|:"


def draft_message(root: Path, file: Path | None = None) -> str:
    """The message in `file`, or else the one that git has last written for a commit or a merge."""
    file = file or _last_written(root)
    try:
        draft = file.read_bytes().decode("utf-8-sig", "replace")
    except OSError as error:
        remedy = "after `--staged`, name the file of the commit message and no range"
        raise AuditError(f"cannot be read ({error.strerror})", remedy, str(file)) from None
    subject, *lines = _SCISSORS.split(draft.replace("\r\n", "\n"))[0].lstrip("\n").split("\n")
    mark = _comment_mark(root, lines)
    # Git keeps a subject such as `#12 totals` unless it was typed in an editor.
    return "\n".join([subject, *(line for line in lines if not (mark and line.startswith(mark)))])


def _last_written(root: Path) -> Path:
    names = os.fsdecode(git(root, "rev-parse", "--git-path", "COMMIT_EDITMSG", "--git-path", "MERGE_MSG")).splitlines()
    files = [root / name for name in names if (root / name).exists()]
    if not files:
        raise AuditError("no commit is being made", "use `--draft` only in a commit-msg hook")
    return max(files, key=lambda file: file.stat().st_mtime_ns)


def _comment_mark(root: Path, lines: list[str]) -> str:
    """With `auto`, git picks one that no line of the message starts with, and its own remarks come last."""
    values = run_git(root, "config", "-z", "--get-regexp", r"^core\.comment(char|string)$").stdout.split(b"\0")[:-1]
    mark = values[-1].partition(b"\n")[2].decode("utf-8", "replace") if values else "#"
    if mark.lower() != "auto":
        return mark
    last = next((line[0] for line in reversed(lines) if line), "")
    return last if last in _CHOSEN_BY_AUTO else ""
