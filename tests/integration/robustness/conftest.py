import sys

import pytest


@pytest.fixture
def suite(lending, bypass):
    """Enough test files for two workers. Forty of them bypass the entrypoint."""
    return lending.write({f"tests/integration/test_fine_{number}.py": bypass() for number in range(40)})


@pytest.fixture
def check_after():
    """`check_after(project, code, *arguments)`: `audit check`, in a process that has first run some code."""

    def check(project, code, *arguments):
        program = f"import os, resource, runpy, signal, sys\n{code}\nrunpy.run_module('auditor', run_name='__main__')"
        return project.run(sys.executable, "-P", "-c", program, "check", *arguments)

    return check
