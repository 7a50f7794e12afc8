"""A static black-box auditor for test suites."""

__version__ = "0.1.0"
