"""Runs `python -m auditor` once for each line of its input, each time in a fork of a process that has done its imports.

Imports are most of what a small audit takes. Nothing of the auditor is called before a fork, so each run starts from
the state that it would have after its own imports. It answers each line with the exit status.
"""

# audit: ignore-file[internal-import, unresolved-import] it only loads the modules, and then runs the command

import gc
import json
import os
import pkgutil
import runpy
import signal
import sys
from importlib import import_module

NOT_IMPORTED = {"__main__", "lsp"}
LIBRARIES = ("markdown_it", "yaml")


def import_all():
    for module in pkgutil.walk_packages(import_module("auditor").__path__, "auditor."):
        if NOT_IMPORTED.isdisjoint(module.name.split(".")):
            import_module(module.name)
    for library in LIBRARIES:
        import_module(library)
    gc.freeze()  # Else each collection in a fork walks, and so copies, all that has been imported.


def become(arguments, cwd, env, streams, seconds):
    for number, path in enumerate(streams):
        opened = os.open(path, os.O_WRONLY if number else os.O_RDONLY)
        os.dup2(opened, number)
        os.close(opened)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    signal.alarm(seconds)
    sys.argv[1:] = arguments
    try:
        runpy.run_module("auditor", run_name="__main__", alter_sys=True)
    except SystemExit as end:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(end.code or 0)  # Python's own exit would copy all that has been imported, only to free it.


if __name__ == "__main__":
    import_all()
    for line in sys.stdin:
        if not (child := os.fork()):
            become(**json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
