"""One gate on a change: what it brings, and what it takes from the tests and from the audit."""
