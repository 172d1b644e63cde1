"""Stable-Baselines3 has a vector interface of its own, which is older than Gymnasium's."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv


class Adapter(VecEnv):  # type: ignore[misc]
    """Around a vector environment that resets an agent in the step that ends its episode.

    The agents share that one environment, so its attributes and methods stand for each agent's.
    """

    def __init__(self, env: Any) -> None:
        self.env = env
        self._actions: Any = None
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)
        self.metadata["render_fps"] = env.metadata["render_fps"]

    def reset(self) -> Any:
        observations, infos = self.env.reset(seed=self._seeds[0])
        self._reset_seeds()
        self._reset_options()
        self.reset_infos = self._listed(infos)
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Any, Any, Any, list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, infos = self.env.step(self._actions)
        ended = terminated | truncated
        # `final_info` is from before any reset, and so is this step's own for every agent.
        listed = self._listed(infos.get("final_info", infos))
        for agent in np.flatnonzero(ended).tolist():
            listed[agent]["terminal_observation"] = infos["final_obs"][agent]
            listed[agent]["TimeLimit.truncated"] = bool(truncated[agent])
        return observations, rewards.astype(np.float32), ended, listed

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> Any:
        return self.env.render()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return self._for_each(getattr(self.env, attr_name), indices)

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self.env, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        return self._for_each(getattr(self.env, method_name)(*args, **kwargs), indices)

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return self._for_each(False, indices)

    def _for_each(self, value: Any, indices: Any) -> list[Any]:
        return [value for _ in self._get_indices(indices)]

    def _listed(self, infos: dict[str, Any]) -> list[dict[str, Any]]:
        listed: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for key, values in infos.items():
            if not key.startswith("_"):
                for own, value in zip(listed, values, strict=True):
                    own[key] = value
        return listed
