"""What the manifests in one folder say about a Python project."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Callable, Set
from dataclasses import dataclass, field
from typing import Any

from auditor.languages.base import Files
from auditor.model.facts import Assign, Attr, Call, Const, Items, Name, Node, Record, walk

DISTRIBUTIONS = ("pyproject.toml", "setup.cfg", "setup.py")
PYTEST_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "tox.ini")
REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt")
MANIFESTS = (*DISTRIBUTIONS, *PYTEST_FILES, *REQUIREMENTS)

_PYTEST_ORDER = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_PYTEST_LISTS = (
    *("addopts", "norecursedirs", "pythonpath", "testpaths", "usefixtures"),
    *("python_files", "python_classes", "python_functions"),
)
_PYTEST_SWITCHES = ("collect_imported_tests",)
_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)")


@dataclass(slots=True)
class PythonProject:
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
    pytest_files: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    """The options in each file that configures pytest, by the file's name."""
    plugins: dict[str, str] = field(default_factory=dict)
    """The module of each of its `pytest11` entry points."""
    scripts: dict[str, str] = field(default_factory=dict)
    requires: set[str] = field(default_factory=set)

    def path(self, relative: str) -> str:
        return join(self.folder, relative)

    @property
    def pytest(self) -> dict[str, list[str]]:
        """The options of the one file here that pytest reads. It never merges two."""
        return next((self.pytest_files[name] for name in _PYTEST_ORDER if name in self.pytest_files), {})

    @property
    def pythonpath(self) -> list[str]:
        return [self.path(folder) for folder in self.pytest.get("pythonpath", ())]


class _WrongType(ValueError):
    """A manifest parses, but a value is not of the kind that its tool takes."""


def join(folder: str, relative: str) -> str:
    """A normalised path, in which the root is the empty string."""
    path = posixpath.normpath(posixpath.join(folder, relative.replace("\\", "/")))
    return "" if path == "." else path


def read_project(files: Files, folder: str) -> PythonProject:
    project = PythonProject(folder)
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


def _add_folders(project: PythonProject, folders: dict[str, Any]) -> None:
    """setuptools' `package_dir`."""
    for package, folder in folders.items():
        if not isinstance(folder, str):
            raise _WrongType(f"the folder of `{package}` is not a string")
        if package:
            project.mounts[package] = project.path(folder)
        else:
            project.roots.append(project.path(folder))


def _add_packages(project: PythonProject, names: list[str]) -> None:
    project.packages.update(re.split(r"[./*]", name)[0].strip(",") for name in names)


def _add_pytest(project: PythonProject, path: str, options: dict[str, Any]) -> None:
    """pytest splits a list that is written as one text as a shell would."""
    project.pytest_files[posixpath.basename(path)] = {
        key: shlex.split(value) if isinstance(value, str) else _strings(options, key)
        for key, value in options.items()
        if key in _PYTEST_LISTS
    } | {key: [str(options[key])] for key in _PYTEST_SWITCHES if key in options}


def _add_plugins(project: PythonProject, points: dict[str, Any]) -> None:
    project.plugins |= {name: str(target).partition(":")[0].strip() for name, target in points.items()}


def _read_toml(project: PythonProject, files: Files, path: str) -> None:
    import tomli

    data = tomli.loads(files.text(path))
    if not path.endswith("pyproject.toml"):
        _add_pytest(project, path, _table(data, "pytest"))
        return
    if pytest := _table(data, "tool.pytest"):
        _add_pytest(project, path, pytest | _table(pytest, "ini_options"))
    standard, poetry = _table(data, "project"), _table(data, "tool.poetry")
    project.name = _import_name(standard.get("name") or poetry.get("name"))
    project.is_distribution = bool(standard or poetry or "build-system" in data)
    for key in ("project.entry-points.pytest11", "tool.poetry.plugins.pytest11"):
        _add_plugins(project, _table(data, key))
    for key in ("project.scripts", "project.gui-scripts", "tool.poetry.scripts"):
        for name, target in _table(data, key).items():
            reference = target.get("reference") or target.get("callable") if isinstance(target, dict) else target
            if isinstance(reference, str):
                project.scripts[name] = reference
    groups = _table(data, "project.optional-dependencies") | _table(data, "dependency-groups")
    required = [*_list(standard, "dependencies"), *(one for group in groups for one in _list(groups, group))]
    for owner in (poetry, *_table(poetry, "group").values()):
        if isinstance(owner, dict):
            required += _table(owner, "dependencies")
    project.requires.update(map(_import_name, required))
    _read_backends(project, _table(data, "tool"))
    if "scikit-build" in _table(data, "tool") or "scikit_build_core" in str(data.get("build-system")):
        _read_scikit_build(project, _table(data, "tool.scikit-build.wheel"), files.paths)


def _read_backends(project: PythonProject, tools: dict[str, Any]) -> None:
    setuptools = _table(tools, "setuptools")
    _add_folders(project, _table(setuptools, "package-dir"))
    roots: list[str] = []
    if isinstance(setuptools.get("packages"), dict):
        roots += _strings(_table(setuptools, "packages.find"), "where")
        _add_packages(project, _strings(_table(setuptools, "packages.find"), "include"))
    else:
        _add_packages(project, _strings(setuptools, "packages"))
    _add_packages(project, _strings(setuptools, "py-modules"))
    _read_poetry(project, _table(tools, "poetry"))
    _read_hatch(project, _table(tools, "hatch.build") | _table(tools, "hatch.build.targets.wheel"))
    for tool, key in (("pdm.build", "package-dir"), ("maturin", "python-source"), ("uv.build-backend", "module-root")):
        roots += _strings(_table(tools, tool), key)
    _add_packages(project, _strings(_table(tools, "flit.module"), "name"))
    project.roots += map(project.path, roots)


def _install(project: PythonProject, folder: str, destination: str) -> None:
    """Note where in the wheel a folder of the project ends up."""
    source, target = join("", folder.strip("/")), join("", destination.strip("/"))
    if not target:
        project.roots.append(project.path(source))
    elif f"/{source}".endswith(f"/{target}"):
        project.roots.append(project.path(source.removesuffix(target)))
        _add_packages(project, [target])
    else:
        project.mounts[target.removesuffix(".py").replace("/", ".")] = project.path(source.removesuffix(".py"))


def _read_poetry(project: PythonProject, poetry: dict[str, Any]) -> None:
    for package in _list(poetry, "packages"):
        if isinstance(package, dict) and "wheel" in _strings({"format": "wheel"} | package, "format"):
            start, star, _ = str(package.get("include", "")).partition("*")
            name = posixpath.dirname(start) if star else start
            _install(project, join(str(package.get("from", "")), name), join(str(package.get("to", "")), name))


def _read_hatch(project: PythonProject, wheel: dict[str, Any]) -> None:
    """`sources` rewrites the start of each path, and the first of them in sorted order that fits applies."""
    is_table = isinstance(wheel.get("sources"), dict)
    written = _table(wheel, "sources") if is_table else dict.fromkeys(_strings(wheel, "sources"), "")
    sources = {join("", folder.strip("/")): str(target) for folder, target in written.items()}
    packages = [join("", package.strip("/")) for package in _strings(wheel, "packages")]
    for package in packages:
        if package not in sources and "/" in package:
            sources[posixpath.dirname(package)] = ""
    for package in (*packages, *_strings(wheel, "only-include")):
        prefix = next((one for one in sorted(sources) if not one or f"{package}/".startswith(f"{one}/")), "")
        if prefix in sources or package in packages:
            _install(project, package, join(sources.get(prefix, ""), package.removeprefix(prefix).strip("/")))
    for folder, target in sources.items():
        if folder:
            _install(project, folder, target)
    for folder, target in _table(wheel, "force-include").items():
        if posixpath.splitext(folder)[1] in ("", ".py") and not folder.startswith(("/", "~")):
            _install(project, folder, str(target))


def _read_scikit_build(project: PythonProject, wheel: dict[str, Any], paths: Set[str]) -> None:
    if isinstance(wheel.get("packages"), dict):
        for target, folder in wheel["packages"].items():
            _install(project, str(folder), target)
    elif "packages" in wheel:
        for folder in _strings(wheel, "packages"):
            _install(project, folder, posixpath.basename(folder.rstrip("/")))
    elif project.path(f"python/{project.name}/__init__.py") in paths:
        _install(project, f"python/{project.name}", project.name)


def _read_ini(project: PythonProject, files: Files, path: str) -> None:
    import configparser

    parser = configparser.RawConfigParser(strict=False, allow_no_value=True)
    try:
        parser.read_file(files.text(path).splitlines(), path)
    # A continued line after a key without a value is an AttributeError before Python 3.13.
    except (configparser.Error, AttributeError) as error:
        raise ValueError(str(error)) from error
    data = {name: {key: value or "" for key, value in parser.items(name)} for name in parser.sections()}
    section = "tool:pytest" if path.endswith(".cfg") else "pytest"
    if section in data or path.endswith("pytest.ini"):
        _add_pytest(project, path, data.get(section, {}))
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


def _add_setup(project: PythonProject, options: dict[str, Any]) -> None:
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
    if isinstance(points, dict):
        _add_plugins(project, _pairs(points.get("pytest11")))


def _read_setup_script(project: PythonProject, files: Files, path: str) -> None:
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


def _read_requirements(project: PythonProject, files: Files, path: str) -> None:
    project.requires.update(map(_import_name, files.text(path).splitlines()))


_READERS: dict[str, Callable[[PythonProject, Files, str], None]] = {
    ".toml": _read_toml,
    ".py": _read_setup_script,
    ".txt": _read_requirements,
}
