"""What every check may ask, and how findings name and place things."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from auditor.index.exports import why_unshown
from auditor.linker import Linker
from auditor.model.documents import Entrypoint
from auditor.model.findings import Finding, Related, Severity
from auditor.model.linked import LinkedTest
from auditor.model.symbols import At, Symbol
from auditor.model.timeline import Hop, outward

if TYPE_CHECKING:
    from auditor.surface.routes import Router

_MAX_CHAIN = 8


class Context:
    """`routers` gives the route table of each entrypoint. A result that asks for it depends on all routes."""

    def __init__(self, linker: Linker, routers: Callable[[], Sequence[Router]] = tuple) -> None:
        self.routers = routers
        self.project = linker.project
        self.config = linker.project.config
        self.layout = linker.layout
        self.boundaries = linker.boundaries
        self.index = linker.index
        self.search = linker.search
        self.product = linker.product
        self.claims = linker.claims
        self.place = linker.project.place

    def name_of(self, symbol: Symbol) -> str:
        """A symbol as a user would write it."""
        module = self.project.resolver_for(symbol.path).module_of(symbol.path).name or symbol.path
        joint = "::" if "::" in module else ":" if module == symbol.path or "/" in module else "."
        name = symbol.name.replace(".", joint) if joint == "::" else symbol.name
        return f"{module}{joint}{name}" if name else module

    def shown(self, symbol: Symbol) -> Symbol:
        """A symbol for a message: its module, if it does not exist."""
        if symbol.kind != "unshown" or self.index.unit(symbol.path).language.generates_names:
            return symbol
        return symbol if why_unshown(self.index, symbol) else Symbol(symbol.path, "", "module")

    def ways_in(self, symbol: Symbol) -> tuple[str, ...]:
        """The entrypoints that cover a symbol, if there is a choice among them."""
        names = tuple(entry.name for entry in self.boundaries.covering(symbol.path))
        return names if len(names) > 1 else ()

    def chain(self, innermost: Hop | None) -> tuple[Related, ...]:
        """The helpers, fixtures and hooks by which a test gets somewhere, outermost first."""
        steps = []
        for hop in outward(innermost):
            if hop.call is not None and hop.label and not hop.is_callback:
                steps.append(Related(self.place(hop.call), f"by way of `{hop.label}`"))
            elif hop.call is None and hop.label:
                name = hop.function.name or hop.function
                steps.append(Related(self.place(At(hop.path, name.start, name.end)), f"by way of {hop.label}"))
        steps.reverse()
        return tuple(steps if len(steps) <= _MAX_CHAIN else [*steps[: _MAX_CHAIN - 2], *steps[-2:]])

    def about(
        self, test: LinkedTest, rule: str, severity: Severity, message: str, at: At | None = None, **details: Any
    ) -> Finding:
        """A finding that concerns a test, standing on its name unless `at` says otherwise."""
        subject = test.id.partition("::")[2] if at is None or test.extent.holds(at) else ""
        claims = tuple(claim.id for claim in test.claims)
        details = {"subject": subject, "test": test.name, "claims": claims, "users": (test.id,), **details}
        return Finding(rule, severity, self.place(at or test.at), message, **details)


def documented(entry: Entrypoint) -> Related:
    return Related(entry.place, f"`{entry.name}` is documented here")


def listed(names: list[str] | tuple[str, ...], joint: str = "and") -> str:
    quoted = [f"`{name}`" for name in dict.fromkeys(names)]
    shown = quoted if len(quoted) <= 4 else [*quoted[:3], f"{len(quoted) - 3} more"]
    return f" {joint} ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
