"""What the real runner does with a project. It is cached by the project's content and the runners' versions."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib import import_module, metadata
from pathlib import Path

from conformance import processes
from conformance.project import Project

NODE_MODULES = Path(__file__).with_name("node_modules")
_OLDEST_NODE = (22, 20)
_SETTINGS = {
    "CI": "",  # Some runners refuse `.only` in CI.
    "NO_COLOR": "1",
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    "GOFLAGS": "-vet=off -count=1 -ldflags=-s -buildvcs=false",
    "GOPROXY": "off",
    "GOTOOLCHAIN": "local",
    "CGO_ENABLED": "0",
    "CARGO_NET_OFFLINE": "true",
    "CARGO_INCREMENTAL": "0",
    "RUSTFLAGS": "-C debuginfo=0 -C prefer-dynamic -A warnings",
}
_INHERITED = ("HOME", "LANG", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "GOROOT", "GOCACHE")


class MissingRunner(Exception):
    pass


@dataclass(frozen=True)
class Observation:
    green: bool
    drives: Counter[int]  # How often each test entered the product.
    real: Counter[int]  # How often the real component then ran.
    output: str


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "audit-conformance"


@cache
def versions(language: str) -> str:
    """The versions of a language's runners, on one line."""
    try:
        if language == "python":
            libraries = [f"{name} {metadata.version(name)}" for name in ("pytest", "pytest-mock", "flexmock")]
            return ", ".join([f"Python {sys.version.split()[0]}", *libraries])
        if language == "typescript":
            return _node_versions()
        return _output_of("go", "version") if language == "go" else _output_of("cargo", "--version")
    except (OSError, subprocess.CalledProcessError, metadata.PackageNotFoundError) as error:
        raise MissingRunner(f"the runners of {language} are not installed: {error}") from error


def observe(project: Project, scratch: Path, broken: Collection[int] = ()) -> Observation:
    """Run the project's tests. For the tests in `broken`, the product gives the wrong answer."""
    key = json.dumps([project.digest, sorted(broken), versions(project.language), _SETTINGS])
    entry = cache_folder() / f"{sha256(key.encode()).hexdigest()}.json"
    if entry.exists():
        green, records, output = json.loads(entry.read_text())
    else:
        finished, records = _run(project, scratch, broken)
        green, output = finished.status == 0, finished.stdout + finished.stderr
        # A red run may be the machine's fault, so it is kept only if the broken product was reached.
        if green or (finished.status > 0 and any(f"drive {number}" in records for number in broken)):
            entry.parent.mkdir(parents=True, exist_ok=True)
            draft = entry.with_suffix(f".{os.getpid()}")
            draft.write_text(json.dumps([green, records, output]))
            draft.replace(entry)
    counts: dict[str, Counter[int]] = {"drive": Counter(), "real": Counter()}
    for event, number in map(str.split, records):
        counts[event][int(number)] += 1
    return Observation(green, counts["drive"], counts["real"], output)


def _run(project: Project, scratch: Path, broken: Collection[int]) -> tuple[processes.Finished, list[str]]:
    # Always the same path, so that the runners' own caches of compiled files are of use.
    folder, log = scratch / "run", scratch / "records"
    shutil.rmtree(folder, ignore_errors=True)
    project.write(folder)
    log.write_text("")
    if not (scratch / "node_modules").is_symlink():
        (scratch / "node_modules").symlink_to(NODE_MODULES)
    if project.language == "python":
        _import_pytest()
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ} | _SETTINGS
    env |= {
        "PATH": os.pathsep.join([str(NODE_MODULES / ".bin"), os.environ["PATH"]]),
        "TMPDIR": str(scratch),
        "NODE_COMPILE_CACHE": str(cache_folder() / "node"),
        "GOGC": "off",
        "SHOP_LOG": str(log),
        "SHOP_BROKEN": " ".join(map(str, broken)),
    }
    command = shlex.split(project.command)
    while "=" in command[0]:
        name, value = command.pop(0).split("=", 1)
        env[name] = value
    finished = processes.run(command, folder, env)
    return finished, log.read_text().splitlines()


@cache
def _import_pytest() -> None:
    for plugin in import_module("_pytest.config").default_plugins:
        import_module(f"_pytest.{plugin}")
    for name in ("pytest", "unittest.mock", "pdb"):
        import_module(name)


def _node_versions() -> str:
    node = _output_of("node", "--version").removeprefix("v")
    if tuple(map(int, node.split(".")[:2])) < _OLDEST_NODE:
        raise MissingRunner(f"the runners of typescript need Node.js {'.'.join(map(str, _OLDEST_NODE))}, not {node}")
    names = json.loads(NODE_MODULES.with_name("package.json").read_text())["devDependencies"]
    found = [f"{name} {json.loads((NODE_MODULES / name / 'package.json').read_text())['version']}" for name in names]
    return ", ".join([f"Node.js {node}", *found])


def _output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
