import pickle
from functools import partial

import numpy as np
import pytest
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test
from pettingzoo.utils import parallel_to_aec

import stepframe as sf
from stepframe import learning, testing
from support import corridor

make_env = partial(corridor.make_env, corridor.make_game(players=3), learning.ParallelEnv)


def speeds(*each):
    return {f"player_{player}": np.float32([speed, 0]) for player, speed in enumerate(each)}


@pytest.mark.parametrize("actions", [["move"], None])
def test_pettingzoos_checkers_pass(actions):
    make = partial(make_env, actions=actions, max_steps=20)

    parallel_api_test(make(), num_cycles=30)
    parallel_seed_test(make, num_cycles=10)


def test_it_passes_as_a_turn_based_environment_too():
    api_test(parallel_to_aec(make_env(max_steps=10)), num_cycles=15)


def test_a_player_who_is_done_rests_while_the_others_play_on(tmp_path):
    env = make_env(max_steps=4, info=lambda world, player: {"tick": world.time.tick})
    env.reset(seed=0)

    for _ in range(3):
        seen, rewards, terminated, truncated, infos = env.step(speeds(1, 0.5, 0))

    assert [each[0] for each in seen.values()] == [1.25, 0.75, 0]
    assert rewards == {"player_0": 19 / 8, "player_1": 42 / 16, "player_2": 0}
    assert [each["tick"] for each in infos.values()] == [11, 13, 13]
    assert (list(terminated.values()), any(truncated.values())) == ([True, False, False], False)
    assert env.agents == ["player_1", "player_2"]

    assert env.step(speeds(1, 0.5, 0))[3] == {"player_1": True, "player_2": True}
    assert (corridor.progress(env.world, 0), env.agents) == (1.25, [])
    with pytest.raises(sf.Error, match="has ended"):
        env.step({})
    env.save_recording(path := tmp_path / "match.rec")
    assert testing.replay(corridor.make_game(players=3), path).checksum() == env.world.checksum()


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        (speeds(1, 1), "player_2 has no action"),
        (speeds(1, 1, 1, 1), "no agent 'player_3'"),
        (speeds(1, 1) | {"player_2": [1]}, r"For player_2: .* shape \(2,\)"),
        ([[1, 0]] * 3, "dict by agent"),
    ],
)
def test_one_bad_action_feeds_nobody(actions, message):
    env = make_env()
    env.reset()

    with pytest.raises(sf.Error, match=message):
        env.step(actions)

    assert env.world.input.player(0).axis2("move") == (0, 0)


def test_nan_names_the_agent():
    env = make_env(observe=lambda world, player: np.nan if player == 1 else 0.0)

    with pytest.raises(sf.Error, match="observation of player_1 has NaN"):
        env.reset()


def test_keys_are_refused_for_players_without_a_keyboard():
    with pytest.raises(sf.Error, match="has no keyboard"):
        make_env(actions=["w"])


def test_a_pickled_one_plays_the_same():
    env = make_env()
    other = pickle.loads(pickle.dumps(env))

    for each in (env, other):
        each.reset(seed=2)
        each.step(speeds(1, 0.5, -1))

    assert other.world.checksum() == env.world.checksum()
