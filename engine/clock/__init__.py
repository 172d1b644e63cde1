"""Simulation time."""
