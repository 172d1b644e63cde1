"""Navigation: a mesh of where one can walk, paths over it, and agents that follow them."""

from stepframe.components import navigation as marks
from stepframe.components.nav_agent import Arrived, NavAgent, Unreachable
from stepframe.engine.features.feature import newer_built_in

navigation = newer_built_in("navigation", types=[Arrived, NavAgent, Unreachable, *marks.TYPES])
