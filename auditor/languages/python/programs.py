"""Which first-party program a command line starts."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby, pairwise
from posixpath import basename, dirname

from auditor.languages.base import HOLE, ROOT, Launch
from auditor.languages.python.imports import Importer
from auditor.languages.python.layout import child
from auditor.languages.python.manifests import PythonProject, join

_INTERPRETER = re.compile(rf"(?:python|pypy)[\d.]*[wt]?|py|sys\.executable|{HOLE}")
_VARIABLE = re.compile(r"\w+=")
_RUNNERS = frozenset(("uv", "poetry", "pdm", "hatch", "pipenv", "rye", "pipx"))
_WRAPPERS = frozenset(("env", "exec", "nohup", "uvx", "time", "xvfb-run"))
_SERVERS = frozenset(("uvicorn", "gunicorn", "hypercorn", "daphne", "granian", "waitress-serve"))
_APP_OPTIONS = {"flask": ("--app", "-A"), "celery": ("--app", "-A"), "quart": ("--app", "-A")}
_TAKES_A_VALUE = frozenset(
    (
        *("-W", "-X", "--source", "--rcfile", "--data-file", "--include", "--omit", "--context", "--concurrency"),
        *("--with", "--project", "--directory", "--package", "--python", "--extra", "--group", "--env-file", "--from"),
    )
)
_SEPARATORS = frozenset(("&&", "||", ";", "|"))
_FROM_IMPORT = re.compile(r"\bfrom ([\w.]+) import (\w+(?: as \w+)?(?:, ?\w+(?: as \w+)?)*)")
_QUALIFIED_CALL = re.compile(r"(?<![\w.])(\w[\w.]*)\.(\w+)\(")
_APPLICATION = re.compile(r"([A-Za-z_][\w.]*):([A-Za-z_]\w*)")


def _after_options(words: Sequence[str]) -> Sequence[str]:
    """The words from the first that is a program, or the `-m` or `-c` that brings one."""
    at = 0
    while at < len(words) and words[at] not in ("-m", "-c") and (words[at][:1] == "-" or _VARIABLE.match(words[at])):
        if re.fullmatch(r"-[BEIOPSbdsuq]+m", words[at]):
            return ["-m", *words[at + 1 :]]
        at += 2 if words[at] in _TAKES_A_VALUE else 1
    return words[at:]


class Programs:
    def __init__(self, importer: Importer) -> None:
        self.importer = importer
        self.layout = importer.layout

    @cached_property
    def _scripts(self) -> dict[str, list[PythonProject]]:
        found: dict[str, list[PythonProject]] = {}
        for project in self.layout.projects:
            for name in project.scripts:
                found.setdefault(name, []).append(project)
        return found

    def launches(self, words: Sequence[str], caller: str) -> list[Launch]:
        commands = (list(run) for is_between, run in groupby(words, _SEPARATORS.__contains__) if not is_between)
        return [launch for command in commands for launch in self._command(command, caller)]

    def _command(self, words: Sequence[str], caller: str) -> list[Launch]:
        words = _after_options(words)
        if not words:
            return []
        if words[0] == "-m":
            return self._module(words[1:], caller)
        program, rest = basename(words[0].replace("\\", "/")).removesuffix(".exe"), words[1:]
        if program in self._scripts:
            owners = self._scripts[program]
            nearest = [project for project in self.layout.enclosing(caller) if program in project.scripts]
            return [
                launch
                for project in nearest[:1] or owners
                for launch in self._reference(project.scripts[program], project.path("pyproject.toml"))
            ]
        if _INTERPRETER.fullmatch(program):
            return self._interpreted(rest, caller)
        return self._interpreted(words, caller) if program.endswith(".py") else self._tool(program, rest, caller)

    def _interpreted(self, words: Sequence[str], caller: str) -> list[Launch]:
        words = _after_options(words)
        if not words:
            return []
        if words[0] == "-m":
            return self._module(words[1:], caller)
        if words[0] == "-c":
            return self._snippet(" ".join(words[1:]), caller)
        command = self._management_command(words[1:]) if basename(words[0]) == "manage.py" else []
        return self._script(words[0], caller) + command

    def _tool(self, program: str, words: Sequence[str], caller: str) -> list[Launch]:
        """Third-party programs that start the one named in their arguments."""
        if program in _WRAPPERS:
            return self.launches(words, caller)
        if program in _RUNNERS and "run" in words:
            return self.launches(words[words.index("run") + 1 :], caller)
        if program == "coverage" and "run" in words:
            return self._interpreted(words[words.index("run") + 1 :], caller)
        if program in ("sh", "bash") and len(words) > 1 and words[0] == "-c":
            try:
                return self.launches(shlex.split(words[1]), caller)
            except ValueError:
                return []
        if program in ("django-admin", "django"):
            managers = [Launch(path) for path in self._django_files if basename(path) == "manage.py"]
            return managers + self._management_command(words)
        if program in _SERVERS:
            return [launch for word in words if _APPLICATION.match(word) for launch in self._reference(word, caller)]
        if program in ("fastapi", "streamlit"):
            return [launch for word in words if word.endswith(".py") for launch in self._script(word, caller)]
        split = [part for word in words for part in word.split("=", 1)]
        for option, value in pairwise(split):
            if option in _APP_OPTIONS.get(program, ()):
                return self._reference(value, caller)
        return []

    def _module(self, words: Sequence[str], caller: str) -> list[Launch]:
        if not words:
            return []
        for name in (f"{words[0]}.__main__", words[0]):
            module = self.importer.find(caller, name).module
            if module is not None and module.files and not module.key.endswith("__init__.py"):
                return [Launch(module.key)]
        return self._tool(words[0], words[1:], caller)

    def _reference(self, reference: str, caller: str) -> list[Launch]:
        """`package.module:object`, where a path may stand for the module and the object may be left out or called."""
        name, _, member = (part.strip() for part in reference.partition(":"))
        symbol = re.split(r"[\s(\[]", member)[0] or None
        if name.endswith(".py") or "/" in name:
            return [Launch(launch.path, symbol) for launch in self._script(name, caller)]
        module = self.importer.find(caller, name).module
        return [Launch(module.key, symbol)] if module is not None and module.files else []

    def _snippet(self, code: str, caller: str) -> list[Launch]:
        """The functions that the code of `python -c` imports and calls. Its line breaks are already lost."""
        references = [f"{module}:{name}" for module, name in _QUALIFIED_CALL.findall(code)]
        for module, names in _FROM_IMPORT.findall(code):
            for words in map(str.split, names.split(",")):
                if re.search(rf"\b{words[-1]}\(", code):
                    references.append(f"{module}:{words[0]}")
        return [launch for reference in references for launch in self._reference(reference, caller)]

    @cached_property
    def _django_files(self) -> list[str]:
        paths = self.layout.files.paths
        return sorted(path for path in paths if basename(path) == "manage.py" or "/management/commands/" in path)

    def _management_command(self, words: Sequence[str]) -> list[Launch]:
        """Django finds a command by the name of its file."""
        ending = f"/management/commands/{words[0]}.py" if words else HOLE
        return [Launch(path, "Command") for path in self._django_files if path.endswith(ending)]

    def _script(self, word: str, caller: str) -> list[Launch]:
        path = self.locate(word, (*(one.folder for one in self.layout.enclosing(caller)), dirname(caller)))
        return [Launch(path)] if path else []

    def locate(self, written: str, folders: Sequence[str]) -> str | None:
        """The Python file at a path, or the `__main__.py` of a folder. A relative one is tried in each of `folders`."""
        paths = self.layout.files.paths
        if written.startswith(ROOT):
            written, folders = written[len(ROOT) :].lstrip("/"), [""]
        if HOLE in written:
            # With its start unknown, a path is only as good as its end is unique.
            tail = written.rpartition(HOLE)[2]
            is_file = tail.startswith("/") and tail.endswith(".py")
            matches = [path for path in paths if f"/{path}".endswith(tail)] if is_file else []
            return matches[0] if len(matches) == 1 else None
        for folder in folders:
            path = join(folder, written)
            for candidate in (path, child(path, "__main__.py")):
                if candidate.endswith(".py") and candidate in paths:
                    return candidate
        return None
