"""Which tests exist and run, and with which fixtures, hooks and marks."""
