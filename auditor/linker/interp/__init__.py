"""An abstract interpreter of facts. It knows no language, library or runner."""
