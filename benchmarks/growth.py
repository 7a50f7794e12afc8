"""What ten times the input costs: `python benchmarks/growth.py`.

Each ratio is of the user processor time of an `audit check --no-cache`, less that of the same project at size 1.
"""

import json
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

EXAMPLE = Path(__file__).parents[1] / "examples/lending"
IMPORTS = "from lending.cli import main\nfrom lending.fines import fine_for\n"


def audit(root: Path, *arguments: str) -> str:
    command = [sys.executable, "-P", "-m", "auditor", *arguments, "--no-cache", "--jobs=1"]
    return subprocess.run(command, cwd=root, capture_output=True, text=True).stdout


def renamed_folder(root: Path, size: int) -> str:
    folder = root / "tests/integration/old"
    folder.mkdir()
    for number in range(size):
        test = f"def test_{number}():\n    assert main(['return']) == fine_for(0)\n"
        (folder / f"test_{number}.py").write_text(IMPORTS + test)
    audit(root, "baseline")
    folder.rename(folder.with_name("new"))
    return "baselined"


def suppressions(root: Path, size: int) -> str:
    test = "# audit: ignore[entrypoint-bypass] why\ndef test_{}():\n    assert fine_for(1) == 25\n"
    (root / "tests/integration/test_many.py").write_text(IMPORTS + "".join(map(test.format, range(size))))
    return "suppressed"


def go_files(root: Path, size: int) -> str:
    folder = root / "tests/integration/shelves"
    folder.mkdir()
    (root / "go.mod").write_text("module example.com/lending\n")
    for number in range(size):
        helper = f'func count{number}() int {{ return len("Emma") }}'
        test = f"func Test{number}(t *testing.T) {{ if count{number // 2}() != 4 {{ t.Fatal() }} }}"
        (folder / f"shelf{number}_test.go").write_text(f'package shelves\nimport "testing"\n{helper}\n{test}\n')
    return "tests"


def entrypoints(root: Path, size: int) -> str:
    rows = []
    for name in (f"branch{number}" for number in range(size)):
        (root / name).mkdir()
        (root / name / "__init__.py").write_text("")
        (root / name / "cli.py").write_text("def main(arguments):\n    return len(arguments)\n")
        test = f"from {name}.cli import main\ndef test_it():\n    assert main([]) == 0\n"
        (root / f"tests/integration/test_{name}.py").write_text(test)
        rows.append(f"- {{name: {name}, type: cli, handler: '{name}/cli.py', test_via: main, scope: ['{name}/**']}}\n")
    document = root / "ARCHITECTURE.md"
    document.write_text(document.read_text().replace("```yaml\n", "```yaml\n" + "".join(rows), 1))
    return "through"


# Each lays out a project, and names the count of the summary that must reach its size.
CASES = {
    "a baselined folder that is renamed": (renamed_folder, 200),
    "suppressions in one file": (suppressions, 500),
    "Go test files in one package": (go_files, 200),
    "entrypoints, each with a test": (entrypoints, 200),
}


def seconds(lay_out: Callable[[Path, int], str], size: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(shutil.copytree(EXAMPLE, Path(folder, "project")))
        count = lay_out(root, size)
        start = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        summary = json.loads(audit(root, "check", "--format=json"))["summary"]
        if summary[count] < size:
            raise SystemExit(f"{lay_out.__name__} has {summary[count]} {count} of {size}")
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - start


def main() -> None:
    for label, (lay_out, size) in CASES.items():
        floor, one, ten = (min(seconds(lay_out, each) for _ in range(3)) for each in (1, size, 10 * size))
        print(f"{label}: {(ten - floor) / (one - floor):.1f} times from {size} to {10 * size}")


if __name__ == "__main__":
    main()
