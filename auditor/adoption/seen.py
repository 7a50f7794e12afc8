"""What tests show of the product, as plain data that a worker can hand back while it audits them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from auditor.adoption.proposal import Spot, Way


@dataclass
class Seen:
    """What one test file shows, or several together. Tests go by their ids, and entrypoints by their names."""

    # The tests that were followed; those that use a library, and serve it; and those that drive the rest.
    tests: set[str] = field(default_factory=set)
    through: set[str] = field(default_factory=set)
    serving: set[str] = field(default_factory=set)
    driving: set[str] = field(default_factory=set)
    # The entrypoints that they go through, those that they mean in particular, and the names that contracts give them.
    entered: set[str] = field(default_factory=set)
    meant: set[str] = field(default_factory=set)
    cited: set[tuple[str, str, str]] = field(default_factory=set)
    # What they call or import, and what they hand to a client.
    used: set[Spot] = field(default_factory=set)
    served: set[Spot] = field(default_factory=set)
    # The names that may be ways in, each with those to fall back on, and the helpers that start any program.
    ways: set[tuple[Way, ...]] = field(default_factory=set)
    runners: set[Spot] = field(default_factory=set)
    # What they arrange and observe with, and in which file; what they are about; what is private; and all of it.
    tools: set[tuple[Spot, str]] = field(default_factory=set)
    subjects: set[Spot] = field(default_factory=set)
    private: set[Spot] = field(default_factory=set)
    private_names: set[str] = field(default_factory=set)
    touched: set[Spot] = field(default_factory=set)
    # The test-side files that they need; the folders that drive the product and look inside; those with shortcuts.
    support: set[str] = field(default_factory=set)
    harnesses: set[str] = field(default_factory=set)
    shortcuts: set[str] = field(default_factory=set)

    @staticmethod
    def together(parts: Iterable[Seen]) -> Seen:
        whole = Seen()
        for part in parts:
            for name, items in vars(part).items():
                getattr(whole, name).update(items)
        return whole
