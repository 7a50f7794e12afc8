"""The `audit` command. Each subcommand is a module with `add_arguments(parser)` and `run(args) -> int`.

Only the module that is asked for is imported, since start-up is paid on every commit. A module's
`EXAMPLES`, if it has them, close its `--help`.
"""

from __future__ import annotations

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from auditor import __version__
from auditor.model.errors import AuditError

COMMANDS = {
    "check": "audit the integration tests",
    "review": "audit a change: what it brings, and what it takes from the tests",
    "hook": "answer a coding agent's hook event with the review",
    "tests": "list the integration tests, each with its verdict",
    "why": "show what a test does, step by step, and how its verdict follows",
    "claims": "list the claims, each with its tests and the state of its contract",
    "surface": "list the routes and commands, each with the tests that drive it",
    "explain": "show a rule's page, or list the rules",
    "init": "propose an entrypoints block and a config",
    "baseline": "record today's findings, so that only new ones fail",
    "report": "write the audit as one HTML page",
    "lsp": "run the language server on stdio",
    "selftest": "run the shipped fixtures with planted violations",
    "mutate": "plant violations in your own suite, in memory, and see them caught",
    "replay": "replay one planted violation",
    "history": "audit what a range of commits did to the tests",
}
_DESCRIPTION = "Proves, without running them, that integration tests use the product as an outsider would."
_EXAMPLES = """\
examples:
  audit init                        propose the entrypoints of this project
  audit check                       audit the whole project
  audit check tests/e2e             report on one folder
  audit explain entrypoint-bypass   read about a rule
  audit check --help                see a command's options

exit status: 0 passed, 1 a finding at or above --fail-on, 2 the audit could not be done"""

# What a shell reports for a process that SIGINT or SIGPIPE ended.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


class _Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str, epilog: str | None, usage: str | None = None) -> None:
        super().__init__(prog, usage, description, epilog, formatter_class=_Formatter, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise AuditError(message, f"see `{self.prog} --help`")


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        # Left to find the width itself, argparse imports `shutil` and three compressors on every run.
        super().__init__(prog, max_help_position=30, width=100)


def main(argv: Sequence[str] | None = None) -> int:
    # Else Python ends by walking and freeing all that a run has built, which takes longer than a warm run.
    atexit.register(gc.freeze)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # The shell closed it, and the exit status still tells the result.
            setattr(sys, name, io.StringIO())
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        try:
            return _dispatch(list(sys.argv[1:] if argv is None else argv))
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        _drop_output()
        return _PIPE_CLOSED
    except AuditError as error:
        return _refuse(error)
    except OSError as error:
        _drop_output()
        path = str(error.filename) if error.filename else None
        return _refuse(AuditError(error.strerror or str(error), "check permissions and free space", path))
    except Exception as error:
        if os.environ.get("AUDIT_DEBUG"):
            raise
        cause = f"internal error ({type(error).__name__}: {error})"
        return _refuse(AuditError(cause, "please report it; AUDIT_DEBUG=1 shows where it arose"))


def _dispatch(arguments: list[str]) -> int:
    if not arguments or arguments[0] not in COMMANDS:
        _without_command(arguments)
    name, *rest = arguments
    command = import_module(f"{__name__}.{name}")
    parser = _Parser(f"audit {name}", COMMANDS[name], getattr(command, "EXAMPLES", None))
    command.add_arguments(parser)
    try:
        args, unread = parser.parse_known_args(rest)
        # The slower parse accepts paths on both sides of an option, and rejects what is unknown.
        args = parser.parse_intermixed_args(rest) if unread else args
    except AuditError as error:
        status = _refuse(error)
        return int(getattr(command, "USAGE_STATUS", status))
    return int(command.run(args))


def _build() -> str:
    from importlib.util import find_spec

    return "compiled" if find_spec("auditor_compiled__mypyc") else "pure Python"


def _without_command(arguments: list[str]) -> NoReturn:
    """Answer `--help` and `--version`, or say what is wrong."""
    listing = "\n".join(f"  {name:<10}{summary}" for name, summary in COMMANDS.items())
    parser = _Parser("audit", f"{_DESCRIPTION}\n\ncommands:\n{listing}", _EXAMPLES, "audit COMMAND [OPTIONS]")
    parser.add_argument("-V", "--version", action="version", version=f"audit {__version__} ({_build()})")
    parser.parse_known_args(arguments[:1])
    if not arguments or arguments[0].startswith("-"):
        parser.error("a command must come first, as in `audit check`")
    from difflib import get_close_matches

    nearest = "".join(f" (did you mean `{name}`?)" for name in get_close_matches(arguments[0], COMMANDS, n=1))
    parser.error(f"unknown command `{arguments[0]}`{nearest}")


def _refuse(error: AuditError) -> int:
    from auditor.output.words import printable

    print(f"error: {printable(str(error))}", file=sys.stderr)
    return 2


def _drop_output() -> None:
    """Python flushes stdout again as it exits, and would complain of the same failure."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
