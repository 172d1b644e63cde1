"""Public names: agents."""

from stepframe.components.nav_agent import Arrived, NavAgent, Unreachable

__all__ = ["Arrived", "NavAgent", "Unreachable"]
