"""The language server: the engine's findings for the files that are open in an editor."""
