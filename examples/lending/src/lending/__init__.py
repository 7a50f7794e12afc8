"""Fines for late library books."""
