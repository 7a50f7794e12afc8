"""Getting a project started: proposing its entrypoints and config, and fixing what can be fixed."""
