"""Compiled loops over arrays. Callers own the outputs and validate the indices."""
