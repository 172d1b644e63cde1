"""The public names and built-in systems of each part of the engine."""
