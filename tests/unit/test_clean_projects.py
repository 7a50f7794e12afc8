"""The clean fixtures are real projects: their own tests pass under their own runners."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from auditor.resources import data_folder

RUNNERS = {
    "python": ([sys.executable, "-m", "pytest", "-q"], r"\b[1-9]\d* passed"),
    "typescript": (["node", "--test", "--test-reporter=tap"], r"# pass [1-9]"),
    "go": (["go", "test", "-v", "./..."], r"--- PASS"),
    "rust": (["cargo", "test", "--offline"], r"ok\. [1-9]\d* passed"),
}


@pytest.mark.parametrize("language", RUNNERS)
def test_its_own_tests_pass(language, tmp_path):
    command, some_passed = RUNNERS[language]
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    root = shutil.copytree(data_folder("fixtures") / language / "clean", tmp_path / "project")
    env = os.environ | {"GOTOOLCHAIN": "local", "GOPROXY": "off", "CGO_ENABLED": "0", "GOGC": "400"}

    result = subprocess.run(command, cwd=root, env=env, capture_output=True, text=True, timeout=600)

    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(some_passed, result.stdout), result.stdout
