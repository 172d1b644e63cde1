import pickle
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers.vector import RecordEpisodeStatistics

import stepframe as sf
from stepframe import learning
from support import corridor

AGENTS = 5


def positions(world):
    return next(world.columns(sf.Transform))[0].position


def act(world, actions):
    positions(world)[:, :2] += actions / 8


def reset(world, agents):
    positions(world)[agents] = 0


def make_env(num_envs=AGENTS, **options):
    usual = {
        "observe": lambda world: positions(world)[:, :2],
        "act": act,
        "reward": lambda world: positions(world).x,
        "done": lambda world: positions(world).x >= 1.25,
        "reset": reset,
        "action_space": spaces.Box(-1, 1, (2,)),
        "max_steps": 6,
    }
    game = sf.Game(lambda world: world.spawn_many(num_envs, sf.Transform()))
    return learning.VectorEnv(game, num_envs, **usual | options)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_agents_in_one_world_get_what_gymnasium_gives_agents_in_a_world_each(mode, rng):
    def observe(world):
        return corridor.position(world)[:2]

    single = partial(corridor.make_env, observe=observe, max_steps=6, info=lambda _: {"lives": 3})
    reference = SyncVectorEnv([single] * AGENTS, autoreset_mode=mode)
    env = make_env(autoreset_mode=mode, info=lambda _: {"lives": np.full(AGENTS, 3)})
    assert data_equivalence(env.reset(seed=0), reference.reset(seed=0))
    ends = np.zeros(2)

    for actions in rng.integers(-2, 12, (30, AGENTS, 2)).astype(np.float32) / 8:
        (seen, *results, infos), (wanted, *expected, their_infos) = (
            each.step(actions) for each in (env, reference)
        )

        assert data_equivalence(results, expected, exact=True)
        _, terminated, truncated = results
        ends += terminated.sum(), truncated.sum()
        # An agent that is done walks on until the end of the step.
        assert np.array_equal(seen[~terminated], wanted[~terminated])
        assert infos.keys() == their_infos.keys()
        if mode is AutoresetMode.SAME_STEP and "final_obs" in infos:
            assert np.array_equal(seen, wanted)
            assert np.array_equal(infos["_final_obs"], their_infos["_final_obs"])
            assert np.array_equal(infos["final_info"]["_lives"], terminated | truncated)
            for agent in np.flatnonzero(truncated):
                assert np.array_equal(infos["final_obs"][agent], their_infos["final_obs"][agent])
        if mode is AutoresetMode.DISABLED and (mask := terminated | truncated).any():
            with pytest.raises(sf.Error, match=f"agent {mask.argmax()} has ended"):
                env.step(actions)
            first, theirs = (each.reset(options={"reset_mask": mask}) for each in (env, reference))
            assert np.array_equal(first[0], theirs[0])
    assert ends.min() >= 2


def test_make_vec_and_a_wrapper_of_gymnasium_take_it():
    gymnasium.register("Crowd-v0", vector_entry_point=make_env)
    try:
        env = RecordEpisodeStatistics(gymnasium.make_vec("Crowd-v0", 3))
    finally:
        del gymnasium.registry["Crowd-v0"]
    assert env.reset()[0] in env.observation_space

    for _ in range(3):
        infos = env.step(np.float32([[1, 0], [0, 0], [0, 0]]))[-1]

    assert infos["_episode"].tolist() == [True, False, False]
    assert infos["episode"]["r"][0] == sum(range(11)) / 8


def test_a_seed_reaches_the_resets_of_a_pickled_copy():
    def scatter(world, agents):
        positions(world)[agents] = world.rng.random((len(agents), 3))

    env = make_env(reset=scatter, observe=lambda world: {"x": positions(world).x})
    other = pickle.loads(pickle.dumps(env))

    assert env.single_observation_space["x"].shape == (1,)
    assert data_equivalence(env.reset(seed=1), other.reset(seed=1), exact=True)
    assert not data_equivalence(env.reset(seed=1), other.reset(seed=2))


def nan_for_agent_3(world):
    return np.where(np.arange(AGENTS) == 3, np.nan if world.time.tick else 0, 0)


STILL = np.zeros((AGENTS, 2))


@pytest.mark.parametrize(
    ("options", "actions", "message"),
    [
        ({}, STILL[1:], r"action has shape \(4, 2\), but its space needs \(5, 2\)"),
        ({}, STILL + np.nan, r"action has NaN at \[0, 0\]"),
        ({"action_space": spaces.Discrete(3)}, [0, 1, 2, 3, 0], "agent 3 is 3, which is not in"),
        ({"action_space": spaces.Discrete(3)}, [0.5] * 5, "whole numbers"),
        ({"action_space": spaces.MultiDiscrete([2, 3])}, [[2, 2]] * 5, r"agent 0 is \[2, 2\]"),
        ({"observe": nan_for_agent_3}, STILL, r"observation has NaN at \[3\]"),
        ({"reward": nan_for_agent_3}, STILL, r"reward has NaN at \[3\]"),
        ({"reward": lambda world: 1.0}, STILL, r"reward must have shape \(5,\)"),
        ({"done": lambda world: np.zeros(AGENTS)}, STILL, "True or False"),
        ({"observe": lambda world: np.zeros(3)}, STILL, "a row for each of the 5 agents"),
        ({"info": lambda world: {"level": 1}}, STILL, r"info\['level'\] has shape \(\)"),
        ({"autoreset_mode": "never"}, STILL, "'NextStep', 'SameStep', 'Disabled'"),
    ],
)
def test_a_mistake_is_named(options, actions, message):
    def play():
        env = make_env(**options)
        env.reset()
        env.step(actions)

    with pytest.raises(sf.Error, match=message):
        play()
