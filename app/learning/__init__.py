"""Any game as an environment for reinforcement learning, and sensors for its agents.

env, parallel, vector   one agent; an agent for each player; many agents in one world
base                    what those three share, with `episodes` and `showing`
actions, observations   between a game and Gymnasium's spaces
rays, cameras           the sensors, which `mounts` places
pilots                  a policy that plays in a running game
stable_baselines        a `VectorEnv` as that library wants it
"""

from stepframe.learning import extra as extra  # It is first, to say which packages are missing.
from stepframe.learning.cameras import CameraSensor, Pictures
from stepframe.learning.env import Env
from stepframe.learning.parallel import ParallelEnv
from stepframe.learning.pilots import pilot
from stepframe.learning.rays import RayFan
from stepframe.learning.vector import VectorEnv

__all__ = ["CameraSensor", "Env", "ParallelEnv", "Pictures", "RayFan", "VectorEnv", "pilot"]
