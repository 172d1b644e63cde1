"""Public names: posing."""

from stepframe.components.animator import RootMotion
from stepframe.components.posing import Feet, JointOffset, LookAt, Reach

__all__ = ["Feet", "JointOffset", "LookAt", "Reach", "RootMotion"]
