"""The rules, as their pages declare them."""

from __future__ import annotations

import os
from functools import cache
from typing import Literal, NamedTuple, cast

from auditor.model.errors import AuditError
from auditor.model.findings import RANK, Severity
from auditor.resources import data_folder

_FENCE = "---\n"
_LANGUAGES = "python, typescript, go, rust"


class Rule(NamedTuple):
    """`enabled` is whether it runs unasked, `command` what runs it, and `path` the file of its page."""

    name: str
    severity: Severity
    summary: str
    help: str
    enabled: bool
    command: Literal["check", "history"]
    languages: tuple[str, ...]
    path: str

    @property
    def page(self) -> str:
        """The page's Markdown, without the header."""
        return _split(self.path)[1]


@cache
def rules() -> dict[str, Rule]:
    """Every rule, in the order of their names."""
    folder = data_folder("rules")
    names = sorted(name.removesuffix(".md") for name in os.listdir(folder) if name.endswith(".md"))
    return {name: _declared(name, os.path.join(folder, f"{name}.md")) for name in names}


def rule_named(name: str) -> Rule:
    """The rule that a user named, or an error that suggests the nearest."""
    if name in rules():
        return rules()[name]
    from difflib import get_close_matches

    nearest = "".join(f"did you mean `{match}`? " for match in get_close_matches(name, rules(), n=1))
    raise AuditError(f"unknown rule `{name}`", f"{nearest}`audit explain` lists the rules")


def _split(path: str) -> tuple[str, str]:
    with open(path, encoding="utf-8") as page:
        header, _, body = page.read().removeprefix(_FENCE).partition(_FENCE)
    return header, body.lstrip("\n")


def _declared(name: str, path: str) -> Rule:
    # One `key: value` a line, since importing a YAML parser would cost more than a whole warm run.
    fields = {key: value.strip() for key, _, value in (line.partition(":") for line in _split(path)[0].splitlines())}
    if fields.get("severity") not in RANK or not fields.get("summary") or not fields.get("help"):
        raise AuditError("the header needs `severity`, `summary` and `help`", "repair the page or reinstall", path, 1)
    return Rule(
        name=name,
        severity=cast(Severity, fields["severity"]),
        summary=fields["summary"],
        help=fields["help"],
        enabled=fields.get("enabled") != "false",
        command="history" if fields.get("command") == "history" else "check",
        languages=tuple(fields.get("languages", _LANGUAGES).replace(",", " ").split()),
        path=path,
    )
