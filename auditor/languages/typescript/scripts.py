"""How the scripts of a package.json start test runners."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from posixpath import basename

from auditor.languages.typescript.manifests import Json, join, strings

_RUNNERS = {
    **{name: name for name in ("jest", "vitest", "mocha", "jasmine", "tape")},
    **dict.fromkeys(("_mocha", "ts-mocha"), "mocha"),
}
_SUBCOMMANDS = {"playwright": "test", "bun": "test"}
_NODES = ("node", "tsx")
_MANAGERS = ("npm", "pnpm", "yarn")
_NOT_RUNNING = ("echo", "rm", "rimraf", "cd", "eslint", "prettier")
_LONG = {
    "jest": {"-c": "config"},
    "vitest": {"-c": "config", "-r": "root"},
    "playwright": {"-c": "config"},
    "mocha": {"-r": "require", "-p": "parallel"},
    "node": {"-r": "require", "-C": "conditions"},
    "bun": {"-r": "preload"},
    "jasmine": {},
    "tape": {"-r": "require"},
}
_LISTS = frozenset(
    {"projects", "selectProjects", "ignoreProjects", "roots", "testMatch", "testRegex"}
    | {"testPathIgnorePatterns", "testPathPattern", "testPathPatterns", "setupFiles", "setupFilesAfterEnv"}
    | {"modulePaths", "moduleDirectories", "reporters", "coverageReporters"}
)
_TAKE_VALUE = frozenset(
    {"config", "root", "rootDir", "dir", "project", "exclude", "ignore", "require", "import", "file", "spec"}
    | {"extension", "preload", "conditions", "loader", "reporter", "reporterOption", "reporterOptions", "timeout"}
    | {"testTimeout", "slow", "retries", "retry", "grep", "fgrep", "testNamePattern", "env", "environment"}
    | {"testEnvironment", "maxWorkers", "workers", "jobs", "shard", "pool", "mode", "outputFile"}
    | {"coverageDirectory", "package", "collectCoverageFrom", "testReporter", "testReporterDestination"}
    | {"testConcurrency", "envFile", "experimentalLoader", "nodeOption", "watchFiles", "workspace", "grepInvert"}
    | {"maxConcurrency", "testRunner"}
)
_SHORT_VALUES = {"mocha": "RgutsjOn", "jest": "tw", "vitest": "t", "playwright": "gj"}
_DASHED = re.compile(r"-([a-z])")
_MAX_COMMANDS = 50


@dataclass
class Command:
    """`flags` are in camel case, and have no values if they are switches. `operands` choose the files."""

    runner: str
    folder: str
    flags: dict[str, list[str]] = field(default_factory=dict)
    operands: list[str] = field(default_factory=list)

    def last(self, flag: str) -> str:
        return next(reversed(self.flags.get(flag, ())), "")

    def given(self, *flags: str) -> list[str]:
        return [value for flag in flags for value in self.flags.get(flag, ())]


def commands(folder: str, scripts: Json) -> list[Command]:
    found = []
    for name in scripts:
        working = folder
        for words in _expanded(scripts, name):
            if words[0] == "cd" and len(words) == 2:
                working = join(working, words[1])
            elif words[0] not in _NOT_RUNNING and (command := _command(words, working)) and command not in found:
                found.append(command)
    return found


def _expanded(scripts: Json, name: str) -> list[list[str]]:
    """A script's commands, with those of the scripts that it calls in their place."""
    done: list[list[str]] = []
    pending = list(_split(scripts[name]))
    for _ in range(_MAX_COMMANDS):
        if not pending:
            break
        words = pending.pop(0)
        at = next((number for number, word in enumerate(words) if word in _MANAGERS), len(words))
        rest = [word for word in words[at + 1 :] if word not in ("run", "--", "-s", "--silent")]
        inner = list(_split(scripts.get(rest[0]))) if rest and rest[0] != name else []
        if inner:
            inner[-1] = [*words[:at], *inner[-1], *rest[1:]]
            pending[:0] = inner
        else:
            done.append(words)
    return done


def _split(script: object) -> Iterator[list[str]]:
    for line in strings(script):
        lexer = shlex.shlex(line, posix=True, punctuation_chars="&|;")
        lexer.whitespace_split = True
        lexer.commenters = ""
        words: list[str] = []
        try:
            for word in lexer:
                if word.strip("&|;"):
                    words.append(word)
                elif words:
                    yield words
                    words = []
        except ValueError:
            return
        if words:
            yield words


def _command(words: list[str], folder: str) -> Command | None:
    options = [each for word in words if word.startswith("NODE_OPTIONS=") for each in word.partition("=")[2].split()]
    names = [basename(word).removesuffix(".js").removesuffix(".mjs") for word in words]
    node = next((number + 1 for number, name in enumerate(names) if name in _NODES), len(words))
    for number, name in enumerate(names):
        rest = words[number + 1 :]
        if name in _RUNNERS:
            rest = rest[1:] if name == "vitest" and rest[:1] in (["run"], ["watch"], ["dev"]) else rest
            return _parsed(_RUNNERS[name], folder, options + words[node:number], rest)
        if name in _SUBCOMMANDS and rest[:1] == [_SUBCOMMANDS[name]]:
            return _parsed(name, folder, options, rest[1:])
    return _parsed("node", folder, options, words[node:]) if "--test" in words[node:] else None


def _parsed(runner: str, folder: str, node_options: list[str], words: list[str]) -> Command:
    command = Command(runner, folder)
    # Jest and Vitest load each test in a context of its own, which a module that Node preloads does not share.
    if runner in ("node", "mocha", "jasmine", "tape") and node_options:
        command.flags = _parsed("node", folder, [], node_options).flags
    receiver, is_list = command.operands, False
    for word in words:
        if word.startswith("-"):
            written, equals, value = word.partition("=")
            name = _LONG[runner].get(written) or _DASHED.sub(lambda dashed: dashed[1].upper(), written.lstrip("-"))
            values = command.flags.setdefault(name, [])
            is_list = name in _LISTS and not equals
            takes_value = is_list or name in _TAKE_VALUE or (len(name) == 1 and name in _SHORT_VALUES.get(runner, ""))
            if equals:
                values.append(value)
            receiver = values if takes_value and not equals else command.operands
        elif word.startswith((">", "2>")):
            break
        elif word in ("true", "false") or word.rstrip("%").isdigit():
            receiver = command.operands
        else:
            receiver.append(word)
            receiver = receiver if is_list else command.operands
    return command
