"""Public names: levels."""

__all__: list[str] = []
