"""Physics in the fixed step, and questions about it. rapier is imported only when it is needed."""

from stepframe.systems.physics.queries import collider_lines

__all__ = ["collider_lines"]
