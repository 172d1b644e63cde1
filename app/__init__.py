"""Stepframe."""
