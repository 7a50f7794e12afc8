"""Holds `audit` to the real test runners, on generated projects. README.md beside this file has the method."""
