"""Public names: agents."""

__all__: list[str] = []
