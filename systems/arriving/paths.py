"""Public names: paths."""

__all__: list[str] = []
