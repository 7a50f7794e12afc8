"""Run a command in a process of its own. A Python command is forked from this one, which saves importing it again."""

import gc
import os
import runpy
import signal
import sys
import tempfile
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

_SECONDS = 300


@dataclass(frozen=True)
class Finished:
    status: int
    stdout: str
    stderr: str


def run(command: Sequence[str], folder: Path, env: Mapping[str, str]) -> Finished:
    """The status is negative if a signal ended the command, as one does after `_SECONDS`."""
    sys.stdout.flush()
    sys.stderr.flush()
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        if not (child := os.fork()):
            status = 127
            try:
                os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
                os.dup2(stdout.fileno(), 1)
                os.dup2(stderr.fileno(), 2)
                os.chdir(folder)
                os.environ.clear()
                os.environ.update(env)
                signal.alarm(_SECONDS)
                status = _become(list(command))
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(status)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        stdout.seek(0)
        stderr.seek(0)
        return Finished(status, stdout.read().decode(errors="replace"), stderr.read().decode(errors="replace"))


def _become(command: list[str]) -> int:
    if command[:2] != ["python", "-m"]:
        os.execvp(command[0], command)
    gc.freeze()  # Else each collection walks, and so copies, all the memory of the process that was forked.
    sys.argv = command[2:]
    if "PYTHONPATH" in os.environ:
        sys.path.insert(0, os.path.abspath(os.environ["PYTHONPATH"]))
    sys.path.insert(0, os.getcwd())
    sys.dont_write_bytecode = True
    try:
        runpy.run_module(command[2], run_name="__main__", alter_sys=True)
    except SystemExit as end:
        return int(end.code or 0)
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
    return 0
