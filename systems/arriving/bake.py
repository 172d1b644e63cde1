"""Public names: bake."""

__all__: list[str] = []
