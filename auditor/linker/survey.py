"""Questions about the product as a whole, which no single test raises."""

from __future__ import annotations

import posixpath
import re
from functools import partial
from typing import TYPE_CHECKING

from auditor.languages.base import HOLE, ROOT
from auditor.linker import classes, modules
from auditor.linker.sites import site_of
from auditor.linker.values import ClassValue, Mod, Opaque
from auditor.model import facts as f
from auditor.model.symbols import Symbol

if TYPE_CHECKING:
    from auditor.linker.link import Linker


def declarer_of(linker: Linker, name: str, near: str) -> Symbol | None:
    """Where the product declares a private name that the file `near` could mean."""
    m = linker.machine
    unit = m.unit(near)
    if unit.language.private_to_package:
        files = [path for path in unit.module.files if name.encode() in linker.project.source(path).data]
        files = [path for path in files if linker.layout.is_product(path)]
    else:
        if (name, unit.language.name) not in m.declarers:
            likely = re.compile(rf"\b{re.escape(name)}\s*[=:(?!;]".encode())
            holding = linker.layout.product_files(unit.language.name, name)
            candidates = (path for path in holding if likely.search(linker.project.source(path).data))
            first = next((path for path in candidates if name in linker.project.facts(path).private), None)
            m.declarers[name, unit.language.name] = [first] if first else []
        files = m.declarers[name, unit.language.name]
        m.searched.setdefault(name, []).extend(files)
    return next((Symbol(path, name, "variable") for path in files if name in linker.project.facts(path).private), None)


def has_symbol(linker: Linker, path: str, name: str) -> bool:
    """Whether a file defines or re-exports a symbol or method. Where that cannot be told, it does."""
    m = linker.machine
    return m.quietly(partial(_has_symbol, linker, path, name))


def _has_symbol(linker: Linker, path: str, name: str) -> bool:
    m = linker.machine
    unit, parts = m.unit(path), name.split(".")
    if linker.project.problem(path) is not None:
        return True
    module = Mod(unit.module._replace(files=(path,)))
    if parts[0] in unit.facts.exports or parts[0] in unit.definitions or modules.exported_names(m, module, set()):
        owner = modules.member(m, module, parts[0])
        is_written = parts[0] in unit.definitions or parts[0] in unit.facts.exports
        if owner is not None and (is_written or f.WHOLE not in unit.facts.exports or not isinstance(owner, Opaque)):
            if isinstance(owner, ClassValue) and parts[1:]:
                return classes.lookup(m, owner, parts[1]) is not None or classes.foreign_base(m, owner) is not None
            return True
    if any(site_of(unit, *star).resolution.external for star in unit.stars if star[1].reexport):
        return True
    if len(parts) == 1 and name in _function_fields(unit.body):
        return True
    written = (node for node in f.walk(*unit.body) if isinstance(node, f.Function | f.Class) and node.name)
    owned = [node for node in written if node.name and node.name.id == parts[-1]]
    return any(len(parts) == 1 or getattr(node, "owner", None) == parts[-2] for node in owned)


def _function_fields(body: list[f.Node]) -> set[f.Scalar]:
    """The names of methods that are written as fields of a record, or assigned to a member."""
    names: set[f.Scalar] = set()
    for node in f.walk(*body):
        if isinstance(node, f.Record):
            names.update(k.value for k, v in node.fields if isinstance(k, f.Const) and isinstance(v, f.Function))
        elif isinstance(node, f.Assign) and isinstance(node.value, f.Function):
            names.add(node.target.name if isinstance(node.target, f.Attr) else getattr(node.target, "id", None))
    return names


def files_read(linker: Linker, path: str) -> list[str]:
    """The project's files that a path, perhaps with unknown parts, may be. None if it may lie anywhere."""
    if path.startswith("/") and not path.startswith(ROOT):
        return []
    relative = posixpath.normpath(path.removeprefix(ROOT).lstrip("/"))
    if HOLE not in relative:
        return [relative] if relative in linker.project.tree.paths else []
    prefix = relative[: relative.index(HOLE)]
    if "/" not in prefix:
        return []
    pattern = re.compile(".*".join(map(re.escape, relative.split(HOLE))))
    return sorted(each for each in linker.project.tree.paths if each.startswith(prefix) and pattern.fullmatch(each))
