"""What the manifests in one folder say about a Python project."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from auditor.languages.base import Files
from auditor.model.facts import Assign, Attr, Call, Const, Items, Name, Node, Record, walk

DISTRIBUTIONS = ("pyproject.toml", "setup.cfg", "setup.py")
PYTEST_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "tox.ini")
REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt")
MANIFESTS = (*DISTRIBUTIONS, *PYTEST_FILES, *REQUIREMENTS)

_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)")


@dataclass(slots=True)
class Project:
    """Paths are relative to the audit's root. Names of distributions are spelled as they would be imported."""

    folder: str
    name: str = ""
    is_distribution: bool = False
    roots: list[str] = field(default_factory=list)
    """The folders that are declared to hold its packages."""
    mounts: dict[str, str] = field(default_factory=dict)
    """The folders of packages that are installed under another name."""
    packages: set[str] = field(default_factory=set)
    """The top-level packages and modules that it names."""
    pythonpath: list[str] = field(default_factory=list)
    testpaths: list[str] = field(default_factory=list)
    norecursedirs: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    """The paths and globs that its options keep pytest out of."""
    python_files: list[str] = field(default_factory=list)
    python_classes: list[str] = field(default_factory=list)
    python_functions: list[str] = field(default_factory=list)
    plugins: list[str] = field(default_factory=list)
    """The modules that pytest loads for it."""
    scripts: dict[str, str] = field(default_factory=dict)
    requires: set[str] = field(default_factory=set)

    def path(self, relative: str) -> str:
        return join(self.folder, relative)


class _WrongType(ValueError):
    """A manifest parses, but a value is not of the kind that its tool takes."""


def join(folder: str, relative: str) -> str:
    """A normalised path, in which the root is the empty string."""
    path = posixpath.normpath(posixpath.join(folder, relative.replace("\\", "/")))
    return "" if path == "." else path


def read_project(files: Files, folder: str) -> Project:
    project = Project(folder)
    for name in MANIFESTS:
        path = project.path(name)
        if path in files.paths:
            try:
                _READERS.get(posixpath.splitext(name)[1], _read_ini)(project, files, path)
            except (ValueError, RecursionError) as error:
                files.note(f"skipped `{path}`, which cannot be parsed: {str(error).splitlines()[0]}")
    return project


def _table(data: Any, keys: str) -> dict[str, Any]:
    for key in keys.split("."):
        data = data.get(key, {})
        if not isinstance(data, dict):
            raise _WrongType(f"`{key}` is not a table")
    return dict(data)


def _list(table: dict[str, Any], key: str) -> list[Any]:
    """A list, for which a string of words may stand."""
    value = table.get(key, [])
    if not isinstance(value, (str, list)):
        raise _WrongType(f"`{key}` is not a list")
    return value.split() if isinstance(value, str) else value


def _strings(table: dict[str, Any], key: str) -> list[str]:
    values = _list(table, key)
    if not all(isinstance(value, str) for value in values):
        raise _WrongType(f"`{key}` is not a list of strings")
    return values


def _import_name(requirement: object) -> str:
    found = _REQUIREMENT.match(requirement) if isinstance(requirement, str) else None
    return re.sub(r"[-.]", "_", found[1]).lower() if found else ""


def _pairs(lines: object) -> dict[str, str]:
    """`key = value` lines, as one text or as a list."""
    written = lines.splitlines() if isinstance(lines, str) else lines if isinstance(lines, list) else []
    split = (line.partition("=") for line in written if isinstance(line, str))
    return {key.strip(): value.strip() for key, equals, value in split if equals}


def _add_folders(project: Project, folders: dict[str, Any]) -> None:
    """setuptools' `package_dir`."""
    for package, folder in folders.items():
        if not isinstance(folder, str):
            raise _WrongType(f"the folder of `{package}` is not a string")
        if package:
            project.mounts[package] = project.path(folder)
        else:
            project.roots.append(project.path(folder))


def _add_packages(project: Project, names: list[str]) -> None:
    project.packages.update(re.split(r"[./*]", name)[0].strip(",") for name in names)


def _add_pytest(project: Project, options: dict[str, Any]) -> None:
    project.pythonpath += map(project.path, _strings(options, "pythonpath"))
    project.testpaths += map(project.path, _strings(options, "testpaths"))
    project.norecursedirs += _strings(options, "norecursedirs")
    words = [part.strip("\"'") for word in _strings(options, "addopts") for part in word.split("=", 1)]
    project.ignored += [project.path(path) for flag, path in pairwise(words) if flag in ("--ignore", "--ignore-glob")]
    project.python_files += _strings(options, "python_files")
    project.python_classes += _strings(options, "python_classes")
    project.python_functions += _strings(options, "python_functions")
    project.plugins += [name for flag, name in pairwise(_strings(options, "addopts")) if flag == "-p"]


def _read_toml(project: Project, files: Files, path: str) -> None:
    import tomllib

    data = tomllib.loads(files.text(path))
    if not path.endswith("pyproject.toml"):
        _add_pytest(project, _table(data, "pytest"))
        return
    _add_pytest(project, _table(data, "tool.pytest") | _table(data, "tool.pytest.ini_options"))
    standard, poetry = _table(data, "project"), _table(data, "tool.poetry")
    project.name = _import_name(standard.get("name") or poetry.get("name"))
    project.is_distribution = bool(standard or poetry or "build-system" in data)
    for key in ("project.entry-points.pytest11", "tool.poetry.plugins.pytest11"):
        project.plugins += [str(target).partition(":")[0] for target in _table(data, key).values()]
    for key in ("project.scripts", "project.gui-scripts", "tool.poetry.scripts"):
        for name, target in _table(data, key).items():
            reference = target.get("reference") or target.get("callable") if isinstance(target, dict) else target
            if isinstance(reference, str):
                project.scripts[name] = reference
    groups = _table(data, "project.optional-dependencies") | _table(data, "dependency-groups")
    required = [*_list(standard, "dependencies"), *(one for group in groups for one in _list(groups, group))]
    for owner in (poetry, *_table(poetry, "group").values()):
        required += _table(owner, "dependencies") if isinstance(owner, dict) else ()
    project.requires.update(map(_import_name, required))
    _read_backends(project, _table(data, "tool"))


def _read_backends(project: Project, tools: dict[str, Any]) -> None:
    setuptools = _table(tools, "setuptools")
    _add_folders(project, _table(setuptools, "package-dir"))
    roots: list[str] = []
    if isinstance(setuptools.get("packages"), dict):
        roots += _strings(_table(setuptools, "packages.find"), "where")
        _add_packages(project, _strings(_table(setuptools, "packages.find"), "include"))
    else:
        _add_packages(project, _strings(setuptools, "packages"))
    _add_packages(project, _strings(setuptools, "py-modules"))
    for package in _list(_table(tools, "poetry"), "packages"):
        if isinstance(package, dict):
            roots += _strings(package, "from")
            _add_packages(project, _strings(package, "include"))
    for hatch in (_table(tools, "hatch.build"), _table(tools, "hatch.build.targets.wheel")):
        packages = [package.strip("/") for package in _strings(hatch, "packages")]
        roots += map(posixpath.dirname, packages)
        _add_packages(project, [posixpath.basename(package) for package in packages])
        roots += _table(hatch, "sources") if isinstance(hatch.get("sources"), dict) else _strings(hatch, "sources")
    for tool, key in (("pdm.build", "package-dir"), ("maturin", "python-source"), ("uv.build-backend", "module-root")):
        roots += _strings(_table(tools, tool), key)
    _add_packages(project, _strings(_table(tools, "flit.module"), "name"))
    project.roots += map(project.path, roots)


def _read_ini(project: Project, files: Files, path: str) -> None:
    import configparser

    parser = configparser.RawConfigParser(strict=False, allow_no_value=True)
    try:
        parser.read_string(files.text(path), path)
    # A continued line after a key without a value is an AttributeError before Python 3.13.
    except (configparser.Error, AttributeError) as error:
        raise ValueError(str(error)) from error
    data = {name: {key: value or "" for key, value in parser.items(name)} for name in parser.sections()}
    _add_pytest(project, data.get("pytest", {}) | data.get("tool:pytest", {}))
    if path.endswith("setup.cfg") and ("metadata" in data or "options" in data):
        options = data.get("options", {})
        _add_setup(
            project,
            {
                **options,
                "name": data.get("metadata", {}).get("name"),
                "package_dir": _pairs(options.get("package_dir")),
                "entry_points": data.get("options.entry_points"),
            },
        )
        project.roots += map(project.path, _strings(data.get("options.packages.find", {}), "where"))


def _add_setup(project: Project, options: dict[str, Any]) -> None:
    """The arguments of setuptools' `setup`. One that is computed is None."""
    known = {key: value for key, value in options.items() if value is not None}
    project.is_distribution = True
    project.name = project.name or _import_name(known.get("name"))
    _add_folders(project, _table(known, "package_dir"))
    _add_packages(project, _strings(known, "packages") + _strings(known, "py_modules"))
    project.requires.update(map(_import_name, _list(known, "install_requires")))
    points = known.get("entry_points")
    for group in (points.get("console_scripts"), points.get("gui_scripts")) if isinstance(points, dict) else (points,):
        project.scripts.update(_pairs(group))


def _read_setup_script(project: Project, files: Files, path: str) -> None:
    facts = files.facts(path)
    if facts.problem:
        raise ValueError(facts.problem.reason)
    variables = {
        node.target.id: node.value for node in facts.body if isinstance(node, Assign) and isinstance(node.target, Name)
    }
    for node in walk(*facts.body):
        match node:
            case Call(callee=Name(id="setup") | Attr(name="setup")):
                given = {key: variables.get(one.id) if isinstance(one, Name) else one for key, one in node.keywords}
                _add_setup(project, {key: _literal(value) for key, value in given.items()})


def _literal(node: Node | None) -> Any:
    """The value of a literal, without its computed parts."""
    if isinstance(node, Items):
        return [value for item in node.items if (value := _literal(item)) is not None]
    if isinstance(node, Record):
        fields = ((_literal(key), _literal(value)) for key, value in node.fields)
        return {key: value for key, value in fields if isinstance(key, str) and value is not None}
    return node.value if isinstance(node, Const) else None


def _read_requirements(project: Project, files: Files, path: str) -> None:
    project.requires.update(map(_import_name, files.text(path).splitlines()))


_READERS: dict[str, Callable[[Project, Files, str], None]] = {
    ".toml": _read_toml,
    ".py": _read_setup_script,
    ".txt": _read_requirements,
}
