"""Public names: paths."""

from stepframe.systems.navigation.mesh import NavMesh

__all__ = ["NavMesh"]
