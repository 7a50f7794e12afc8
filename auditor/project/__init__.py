"""The audited project: its files, which of them are tests, and what its libraries' names mean."""
