"""The build hook that compiles the hot modules with mypyc. `MYPYC_OPT_LEVEL` is the C compiler's `-O`.

It stands in for hatch-mypyc, which takes no level from outside and mistakes the mapped `rules` folder for the source.
"""

from __future__ import annotations

import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from mypyc.build import mypycify
from setuptools import Distribution


class CompileHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._work = TemporaryDirectory()
        work = Path(self._work.name)
        sources = sorted(str(path) for pattern in self.config["include"] for path in Path().glob(pattern))
        extensions = mypycify(
            [f"--cache-dir={work / 'types'}", *sources],
            opt_level=os.environ.get("MYPYC_OPT_LEVEL", "1"),
            debug_level="0",
            target_dir=str(work / "c"),
            group_name="auditor_compiled",
        )
        if os.name == "posix":  # GCC spends minutes on warnings in so long a file, and nobody wrote its code.
            for extension in extensions:
                extension.extra_compile_args += ["-w", "-Wno-misleading-indentation", "-pipe"]
        build = Distribution({"ext_modules": extensions}).get_command_obj("build_ext")
        build.build_lib, build.build_temp = str(work / "lib"), str(work / "objects")
        build.ensure_finalized()
        build.run()
        for built in build.get_outputs():
            build_data["force_include"][built] = Path(built).relative_to(build.build_lib).as_posix()
        build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._work.cleanup()
