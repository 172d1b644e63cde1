"""The example's task and its benchmarks, without torch. `run.py train` tests the learning."""

import importlib
import sys
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="module")
def agents():
    before = sys.path.copy()
    sys.path.insert(0, str(Path(__file__).parents[3] / "benchmarks"))
    try:
        return importlib.import_module("agents")
    finally:
        sys.path[:] = before


def test_a_player_and_an_agent_among_many_have_the_same_task(agents):
    reach, outcomes = agents.reach, set()
    one, many = reach.make_env(1), reach.make_vector_env(1, 1)
    for seed in range(6):
        one.reset(seed=seed)
        many.reset(seed=seed)
        many.world.rng = np.random.default_rng(seed)
        many.reset(options={"reset_mask": np.array([True])})
        one.world.rng = np.random.default_rng(seed)
        reach.furnish(one.world, np.arange(1))
        observation, is_done = reach.observe(one.world), False
        while not is_done:
            action = observation[-3:-1] * np.float32([1, -1])
            observation, reward, is_done, *_ = one.step(action)
            seen, rewards, are_done, *_ = many.step(action[None])

            assert np.allclose([*seen[0], *rewards], [*observation, reward], atol=1e-4)
            assert are_done[0] == is_done
        outcomes.add(reach.has_arrived(one.world))
    assert outcomes == {False, True}


@pytest.mark.usefixtures("offscreen")
def test_the_benchmarks_do_what_they_say(agents, monkeypatch):
    monkeypatch.setattr(agents.reaching, "STEPS", 40)

    assert agents.reaching_alone(4)[1](None)["episodes"] > 0
    step, finish = agents.reaching_together(3)
    step()
    assert finish(None) == {"agents": 3}
    assert agents.views(2)[0]().entity.any(axis=(1, 2)).tolist() == [True, True]
