"""Public names: posing."""

__all__: list[str] = []
