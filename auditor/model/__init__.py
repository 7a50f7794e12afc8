"""Plain typed data that every other layer shares. Nothing here reads a file."""
