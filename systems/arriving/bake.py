"""Public names: bake."""

from stepframe.components.navigation import NavDoor, NavLink

__all__ = ["NavDoor", "NavLink"]
