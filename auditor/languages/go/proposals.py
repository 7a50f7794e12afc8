"""The `main` packages of a repository's Go modules, and the packages that others can import."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator

from auditor.languages.adopting import Offer
from auditor.languages.base import ROOT, Resolver
from auditor.languages.go.layout import Layout, is_test
from auditor.languages.go.names import last_element


def offers(resolver: Resolver) -> Iterator[Offer]:
    layout = Layout(resolver.files)
    public: dict[str, list[str]] = {}
    for folder in layout.folders:
        home, package = layout.nearest(folder), layout.importable(folder)
        if package == "main":
            name = last_element(layout.manifest(folder).module or folder) or "main"
            for launch in resolver.launches(["go", "run", f"{ROOT}/{folder}"], ""):
                yield Offer(name, "cli", home, (launch.path,), f"{launch.path} is in a `main` package", "main")
        elif package and "internal" not in folder[len(home) :].split("/"):
            public.setdefault(home, []).extend(path for path in layout.packages(folder)[package] if not is_test(path))
    for home, files in public.items():
        module = layout.manifest(home).module
        on_top = any(posixpath.dirname(path) == home for path in files)
        evidence = f"other modules can import the packages of `{module or home or '.'}` that are not `internal`"
        yield Offer(last_element(module) or "library", "library", home, tuple(files), evidence, doubtful=not on_top)
