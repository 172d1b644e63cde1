"""Public names: scripts."""

__all__: list[str] = []
