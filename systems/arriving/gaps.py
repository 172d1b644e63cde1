"""Public names: saves."""

__all__: list[str] = []
