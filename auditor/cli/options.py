"""Options that several commands share, and the engine that they describe."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from auditor.cli.terminal import Progress
from auditor.model.errors import AuditError
from auditor.model.report import Report, Request

if TYPE_CHECKING:
    from auditor.engine.pipeline import Engine


def add_project_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("project")
    group.add_argument("--root", type=Path, metavar="DIR", help="the project's root (default: found from the paths)")
    group.add_argument("--config", type=Path, metavar="FILE", help="the config file (default: the one in the root)")
    group.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")
    group.add_argument(
        "--jobs", "-j", type=positive, metavar="N", help="the most processes to use (default: all cores)"
    )


def add_paths(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files or folders to report on (default: all)")


def add_rule_options(parser: argparse.ArgumentParser) -> None:
    for flag, purpose in (("--select", "run only these rules"), ("--ignore", "do not run these rules")):
        parser.add_argument(flag, type=_comma_list, action="extend", metavar="RULE,...", help=purpose)


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"`{text}` is not a whole number above 0")
    return int(text)


def _comma_list(text: str) -> list[str]:
    names = text.replace(",", " ").split()
    if not names:
        raise argparse.ArgumentTypeError("it names no rule")
    return names


def project_root(args: argparse.Namespace, paths: Sequence[str] = ()) -> Path:
    """`--root`, else the root that is found upward from the first path or the current folder."""
    if args.root is not None:
        if not args.root.is_dir():
            raise AuditError("no such folder", "give `--root` the project's folder", str(args.root))
        return Path(args.root.resolve())
    from auditor.engine.config import find_root

    start = Path(os.path.abspath(paths[0] if paths else "."))
    while not start.is_dir():
        start = start.parent
    root = find_root(start.resolve(), getattr(args, "tracked_only", False))
    if Path.cwd().is_relative_to(root):
        return root
    from auditor.engine.roots import project_around

    return project_around(root, [Path.cwd()])


def make_engine(args: argparse.Namespace, root: Path, *, tracked_only: bool = False) -> Engine:
    from auditor.engine.pipeline import Engine

    if args.config is not None and not args.config.is_file():
        raise AuditError("no such config file", "give `--config` a TOML file", str(args.config))
    config = None if args.config is None else args.config.resolve()
    return Engine(root, config, cache=not args.no_cache, jobs=args.jobs, tracked_only=tracked_only)


def below_root(root: Path, path: str) -> str:
    """A path from the command line as the engine names it. The root itself is `.`."""
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(root):
        raise AuditError(f"lies outside the root {root}", "audit one project at a time, or pass `--root`", path)
    return real.relative_to(root).as_posix()


def chosen_paths(root: Path, paths: Sequence[str]) -> tuple[str, ...] | None:
    """What path arguments choose, or None for the whole project.

    A relative path starts at the current folder or, if nothing is there, at the root.
    """
    chosen = []
    for path in paths:
        found = next((place for place in (path, os.path.join(root, path)) if path and os.path.exists(place)), None)
        if found is None:
            raise AuditError("no such file or folder", "check the path's spelling", path or '""')
        chosen.append(below_root(root, found))
    return None if not chosen or "." in chosen else tuple(dict.fromkeys(chosen))


def with_rules(request: Request, args: argparse.Namespace) -> Request:
    """The request, narrowed by the options of `add_rule_options`."""
    return request._replace(select=tuple(args.select) if args.select else None, ignore=tuple(args.ignore or ()))


def run_engine(engine: Engine, request: Request) -> Report:
    with Progress() as progress:
        return engine.run(request._replace(progress=progress))


def audit_paths(args: argparse.Namespace, request: Request) -> Report:
    """Run a request for a command that has `add_paths` and `add_project_options`."""
    root = project_root(args, args.paths)
    return run_engine(make_engine(args, root), request._replace(paths=chosen_paths(root, args.paths)))
