"""What follows from a callee's name alone. It is worked out once, since most names are called many times."""

from __future__ import annotations

from auditor.linker.models import assertions, folders, programs, requests
from auditor.linker.models.table import plan_for
from auditor.project.doubles import DOUBLE_WORD
from auditor.project.idioms import Idioms, last_name

_NO_HIDDEN_REQUEST = assertions.KINDS | {"request", "request-verb", "join-path", "format", "spawn"}
_ONLY_OF_VALUES = frozenset({"payload", "raises-on-failure"})
"""These fit a name by a word in it, and do not make a call known."""

_KEEPS_FUNCTIONS = frozenset({"extend", "rows", "patch", "spy", "replace", "replace-module", "skip", "fixture"})


class Meaning:
    """`result` is the name of what the call gives."""

    def __init__(self, idioms: Idioms, name: str) -> None:
        kinds = self.kinds = idioms.kinds(name) - _ONLY_OF_VALUES
        self.plan = plan_for(kinds)
        self.result = idioms.aliases.get(name + "()", name + "()")
        self.is_assertion = not kinds.isdisjoint(assertions.KINDS)
        self.is_unknown = name[:1] == "?" and "plain-method" not in kinds
        self.names_double = DOUBLE_WORD.search(name) is not None
        self.serves = "connects" in kinds or not kinds.isdisjoint(requests.SERVING)
        self.runs_functions = kinds.isdisjoint(_KEEPS_FUNCTIONS) or "expect" in kinds
        self.may_act = "pure" not in kinds and not self.is_assertion
        self.may_check = kinds.isdisjoint(("expect", "pure", "double"))
        self.may_hide_request = kinds.isdisjoint(_NO_HIDDEN_REQUEST)
        self.names_folder = "change-folder" not in kinds and folders.is_named_for_it(name, idioms)
        self.may_move = (self.names_folder or (not kinds and "()" not in name)) and folders.may_change(name, idioms)
        self.starts: tuple[str, ...] = ()  # Any call may start a command that it has, unless it is known not to.
        if idioms.words("drafts-program") and ("calls-argument" in kinds or kinds.isdisjoint(programs.STARTS_NO_DRAFT)):
            self.starts = ("run", "reply") if last_name(name) in idioms.words("sends-draft") else ("run",)
        self.may_start = kinds <= programs.MAY_START | requests.SERVING
