"""Taking a shell's line apart."""

from __future__ import annotations

_SEPARATORS = frozenset({"&&", "||", ";", "|", "&"})


def commands_in(words: list[str]) -> list[list[str]]:
    """Each command of a line such as `cd shop && MODE=test shop list | head`, without the variables set for it."""
    commands: list[list[str]] = [[]]
    for word in words:
        if word not in _SEPARATORS and (commands[-1] or "=" not in word):
            commands[-1].append(word.removesuffix(";").strip("\"'"))
        if word in _SEPARATORS or word.endswith(";"):
            commands.append([])
    return [command for command in commands if command]


def plugin_of(command: list[str]) -> list[str]:
    """The command that a tool with plugins would run: `git-shop list` for `git shop list`."""
    is_plain = len(command) > 1 and command[0].isalpha() and command[1].replace("-", "_").isidentifier()
    return [f"{command[0]}-{command[1]}", *command[2:]] if is_plain else []
