"""Where each name is defined, and what the documented entrypoints mean for it. Nothing here evaluates code."""
