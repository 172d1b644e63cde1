import copy
import pickle
import subprocess
import sys
from dataclasses import dataclass
from functools import partial

import esper
import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env

import stepframe as sf
from stepframe import learning, testing
from stepframe.demos import arena
from support import corridor
from support.corridor import chase, make_env, make_game, position, runner
from support.display import without_display

RIGHT = np.float32([1, 0])


def started(*arguments, **options):
    env = make_env(*arguments, **options)
    env.reset(seed=1)
    return env


@pytest.fixture
def registered(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    functions = {"observe": position, "reward": corridor.progress}
    gymnasium.register("Corridor-v0", learning.Env, kwargs={"game": make_game(), **functions})
    yield "Corridor-v0"
    del gymnasium.registry["Corridor-v0"]


@pytest.mark.usefixtures("offscreen")
@pytest.mark.parametrize("options", [{"actions": ["move"]}, {}, {"flat_actions": True}])
def test_gymnasiums_checker_has_no_error_and_no_warning(registered, options):
    check_env(gymnasium.make(registered, render_size=(16, 16), **options).unwrapped)


def test_a_step_sums_the_rewards_of_its_world_steps():
    env = started()

    observation, reward, terminated, truncated, info = env.step(RIGHT)

    assert env.world.time.tick == 4
    assert (observation[0], reward) == (0.5, (1 + 2 + 3 + 4) / 8)
    assert (terminated, truncated, info) == (False, False, {})


def test_done_cuts_a_step_short_and_the_next_is_refused():
    env = started(max_steps=3)

    results = [env.step(RIGHT)[1:4] for _ in range(3)]

    assert results[-1] == ((9 + 10) / 8, True, False)
    assert env.world.time.tick == 10
    with pytest.raises(sf.Error, match=r"has ended. Call env.reset\(\)"):
        env.step(RIGHT)


def test_max_steps_counts_the_environments_steps_and_truncates():
    env = started(max_steps=2, repeat=3)

    assert [env.step(-RIGHT)[2:4] for _ in range(2)] == [(False, False), (False, True)]
    assert env.world.time.tick == 6
    with pytest.raises(sf.Error, match="has ended"):
        env.step(RIGHT)


def test_a_reward_gets_each_event_once():
    game = make_game(late=[lambda world: world.emit(sf.Quit())])

    assert started(game, reward=lambda world: len(world.events(sf.Quit))).step(RIGHT)[1] == 4


def test_a_step_before_any_reset_is_refused():
    with pytest.raises(sf.Error, match=r"Call env.reset\(\) first"):
        make_env().step(RIGHT)


def test_each_kind_of_action_has_its_space_and_reaches_the_game():
    env = started(actions=None)
    boxes = {"move": spaces.Box(-1, 1, (2,)), "gas": spaces.Box(0, 1, (1,))}

    assert env.action_space == spaces.Dict(boxes | {"jump": spaces.Discrete(2)})
    for jump in (1, 1, 0, True):
        env.step({"move": [0.0625, -7], "jump": jump, "gas": [0.25]})
    assert position(env.world)[:2].tolist() == [0.125, -2]  # No dead zone, and -7 is clipped.
    assert (runner(env.world).jumps, runner(env.world).gas) == (2, 0.25)


def test_flat_actions_are_one_box_in_the_order_named():
    env = started(actions=["jump", "move", "gas"], flat_actions=True)

    env.step([0.1, 1, 0, -0.5])

    assert env.action_space == spaces.Box(-1, 1, (4,))
    assert (position(env.world).x, runner(env.world).jumps, runner(env.world).gas) == (0.5, 1, 0.25)


def test_a_game_without_actions_is_played_by_its_keys():
    env = learning.Env(sf.Game(), lambda world: world.input.held("w"), lambda _: 0, actions=["w"])
    env.reset()

    assert [env.step(down)[0].tolist() for down in (1, 0)] == [[1], [0]]


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ({"move": [1, 0, 0], "jump": 1}, r"move must have shape \(2,\), not \(3,\)"),
        ({"move": [[1, 0]], "jump": 1}, r"not \(1, 2\)"),
        ({"move": [np.nan, 0], "jump": 1}, "NaN"),
        ({"move": "left", "jump": 1}, "must hold numbers"),
        ({"move": [1, 0], "jump": 2}, "jump is a button, so it takes 0 or 1, not 2"),
        ({"move": [1, 0], "jump": [1, 1]}, "takes 0 or 1"),
        ({"move": [1, 0]}, r"keys \['move', 'jump'\]"),
        (RIGHT, "must be a dict"),
    ],
)
def test_a_bad_action_is_refused_and_changes_nothing(action, message):
    env = started(actions=["move", "jump"])

    with pytest.raises(sf.Error, match=message):
        env.step(action)

    assert (env.world.time.tick, env.world.input.axis2("move")) == (0, (0, 0))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"actions": ["mvoe"]}, "Did you mean 'move'"),
        ({"actions": "move"}, "must be a list"),
        ({"actions": []}, "no actions"),
        ({"actions": ["move", "move"]}, "twice"),
        ({"repeat": 0}, "repeat must be"),
        ({"max_steps": 0}, "max_steps must be"),
        ({"player": 1}, "player"),
        ({"reward": 3}, "reward must be callable"),
        ({"observe": lambda world: None}, "must hold numbers"),
        ({"observe": lambda world: [position(world), 1]}, "np.hstack"),
        ({"observe": lambda world: []}, "at least one number"),
        ({"observation_space": (3,)}, "gymnasium.spaces"),
        ({"render_mode": "ansi"}, "render_mode"),
    ],
)
def test_a_bad_argument_is_named(options, message):
    with pytest.raises(sf.Error, match=message):
        make_env(**options)


def after_the_start(first, later):
    return lambda world: later if world.time.tick else first


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"observe": after_the_start([0, 0], [0, np.nan])}, r"observation has NaN at \[1\]"),
        ({"observe": after_the_start({"a": 0}, {"a": 1e300})}, r"\['a'\] has infinity"),
        ({"observe": after_the_start([0, 0], [0])}, r"shape \(1,\), but its space needs \(2,\)"),
        ({"observe": after_the_start({"a": 0}, {"b": 0})}, r"keys \['a'\], not \['b'\]"),
        ({"observe": after_the_start(np.uint8([0]), [256])}, "fit uint8"),
        ({"reward": lambda world: np.nan}, "reward is NaN"),
        ({"reward": lambda world: None}, "reward must be a number"),
        ({"done": lambda world: None}, "True or False"),
        ({"info": after_the_start({}, 3)}, "info must return a dict"),
    ],
)
def test_a_bad_result_of_the_games_functions_is_named(options, message):
    env = started(**options)

    with pytest.raises(sf.Error, match=message):
        env.step(RIGHT)


def test_the_observation_space_follows_a_first_observation():
    def observe(world):
        return {"at": position(world), "tick": world.time.tick, "eye": np.zeros((2, 2, 3), "u1")}

    env = started(observe=observe)
    first, second = env.step(RIGHT)[0], env.step(RIGHT)[0]

    assert env.observation_space["eye"] == spaces.Box(0, 255, (2, 2, 3), np.uint8)
    assert first in env.observation_space
    assert (first["at"][0], second["at"][0], first["tick"].tolist()) == (0.5, 1, [4])
    assert type(first["at"]) is np.ndarray


def test_a_given_space_sets_the_types():
    space = spaces.Tuple([spaces.Discrete(9), spaces.Box(-9, 9, (3,), np.float64)])
    env = started(observe=lambda world: [world.time.tick, position(world)], observation_space=space)

    observation = env.step(RIGHT)[0]

    assert observation in space
    assert (observation[0], observation[1].dtype) == (4, np.float64)


def test_resets_without_a_seed_are_a_series_that_the_last_seed_sets():
    def starts(seed):
        env = make_env()
        return [env.reset(seed=each)[0][2] for each in (seed, None, None)]

    assert starts(np.int64(5)) == starts(5)
    assert len({*starts(5), *starts(6)}) == 6


def test_an_agent_may_be_any_player_and_all_have_joined_at_its_first_look():
    env = make_env(make_game(players=2), observe=partial(position, player=1), player=1)

    assert env.reset()[0][1] == 1
    assert (env.step(RIGHT)[0][0], position(env.world, 0).x) == (0.5, 0)


def tumble(world):
    corridor.setup(world)
    world.spawn(sf.Transform((0, -1, 0)), sf.Collider.box((9, 1, 9)))
    for _ in range(world.rng.integers(1, 6)):
        world.spawn(sf.Transform(world.rng.random(3)), sf.Collider.box(0.4), sf.RigidBody())
    world.spawn(sf.Transform((2, 0, 0)), sf.Character(), sf.Emitter(rate=60), sf.Timer(steps=5))


@pytest.mark.parametrize(
    "game", [sf.Game(tumble, fixed=[corridor.run], actions=corridor.ACTIONS), arena.game]
)
def test_an_episode_in_a_reused_world_is_as_in_a_new_one(game):
    def new_env():
        return learning.Env(game, lambda _: 0, lambda _: 0, actions=["move", "enter"], repeat=8)

    def play(env, seed):
        env.reset(seed=seed)
        assert env.world.checksum() == game.start(seed).checksum()
        for down in (1, 0, 1):
            env.step({"move": RIGHT, "enter": down})
        return env.world.checksum()

    env = new_env()
    play(env, 1)
    world = env.world

    assert play(env, 2) == play(new_env(), 2)
    assert env.world is world or game is arena.game


class Memory(sf.Transient):
    def __init__(self, world=None):
        self.calls = 0


def in_a_resource(world):
    if not world.has_resource(Memory):
        world.set_resource(Memory())
    return world.resource(Memory)


@pytest.mark.parametrize("find", [in_a_resource, lambda world: world.cached(Memory)])
def test_what_a_restore_would_leave_does_not_reach_the_next_episode(find):
    def count(world):
        find(world).calls += 1
        return find(world).calls

    env = make_env(observe=count)

    assert [env.reset()[0][0] for _ in range(3)] == [1, 1, 1]


def test_what_is_not_simulation_state_does_not_reach_the_next_episode_either():
    def loose_ends(world):
        devices = world.input.dead_zone, world.input.capture_mouse
        return hasattr(world, "best"), type(world.settings), sf.get_volume(world, "music"), devices

    env = started()
    world = env.world
    world.best, world.settings = 3, {"of": "an older game"}
    world.input.dead_zone, world.input.capture_mouse = 0.5, True
    sf.set_volume(world, "music", 0.2)

    env.reset()

    assert env.world is world
    assert loose_ends(world) == loose_ends(make_game().start())


@dataclass
class Bells:
    rung: int = 0


class Ringer(esper.Processor):
    def __init__(self):
        esper.set_handler("ring", self.on_ring)

    def process(self):
        sf.World.current().set_resource(Bells())
        esper.dispatch_event("ring")

    def on_ring(self):
        sf.World.current().resource(Bells).rung += 1


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_the_same_even_with_lambdas_and_esper_handlers(clone):
    env = started(make_game(late=[Ringer()]), reward=lambda world: world.resource(Bells).rung)
    other = clone(env)

    with pytest.raises(sf.Error, match="no episode"):
        other.step(RIGHT)
    other.reset(seed=1)
    assert other.step(RIGHT)[1] == env.step(RIGHT)[1] == 4
    assert other.world.checksum() == env.world.checksum()


WORKERS = """
import sys
import stepframe as sf
assert not {"gymnasium", "pettingzoo", "cloudpickle"} & set(sys.modules)
import gymnasium, numpy as np
from stepframe import learning
assert not {"moderngl", "torch"} & set(sys.modules)

class Speed(sf.ColumnComponent):
    most: sf.Float = 6.0

FLOOR, EYES = sf.Collider.box((9, 1, 9)), learning.RayFan(4, pitch=-0.5, offset=(0, 1, 0))

def setup(world):
    world.spawn(sf.Transform((0, -0.5, 0)), FLOOR)
    world.spawn(sf.Transform((0, 0, world.rng.random())), sf.Character(), Speed())

def walk(world):
    way = sf.Vec3(*world.input.axis2("move"), 0)
    world.get(2, sf.Character).move(way * world.get(2, Speed).most)

game = sf.Game(setup, fixed=[walk], actions={"move": sf.WASD})

def make():
    see = lambda world: np.hstack([world.get(2, sf.Transform).position, EYES.fractions(world, 2)])
    return learning.Env(game, see, lambda world: 1, max_steps=2)

def play(envs):
    seen = [envs.reset(seed=3)[0], *(envs.step(np.ones((1, 2)))[0] for _ in range(4))]
    envs.close()
    return np.array(seen)

if __name__ == "__main__":
    expected = play(gymnasium.vector.SyncVectorEnv([make]))
    assert np.allclose(expected[:, 0, 0], [0, 0.4, 0.8, 0, 0.4])
    for context in sys.argv[1:]:
        workers = gymnasium.vector.AsyncVectorEnv([make], context=context)
        assert np.array_equal(play(workers), expected)
"""


def test_workers_play_the_same_under_fork_and_spawn(tmp_path):
    (script := tmp_path / "workers.py").write_text(WORKERS)
    contexts = ["spawn"] if sys.platform == "win32" else ["fork", "spawn"]

    command = [sys.executable, script, *contexts]
    done = subprocess.run(command, capture_output=True, text=True, env=without_display())

    assert done.returncode == 0, done.stderr


@pytest.mark.usefixtures("offscreen")
def test_a_picture_shows_the_latest_step():
    env = started(render_mode="rgb_array", render_size=(64, 32))

    def middle():
        return np.nonzero(env.render()[16, :, 0])[0].mean()

    before = middle()
    env.step(RIGHT)
    env.step(RIGHT)

    assert env.render().shape == (32, 64, 3)
    assert (before, env.metadata["render_fps"]) == (31.5, 15)
    assert middle() - before == pytest.approx(16 / np.tan(np.pi / 6) / 7.5, abs=1)
    env.close()
    env.close()


@pytest.mark.parametrize("players", [None, 2])
def test_any_episode_replays_from_its_recording_a_frame_for_each_step(tmp_path, players):
    env = started(game := make_game(players=players))
    env.step(RIGHT)
    observation, _ = env.reset()
    for _ in range(3):
        observation = env.step(chase(observation))[0]

    env.save_recording(path := tmp_path / "episode.rec")

    assert testing.replay(game, path).checksum() == env.world.checksum()
    assert path.read_text().count('["frame"') == env.world.time.tick


def test_a_recording_that_is_not_the_episode_says_where_they_part(tmp_path):
    env = started()
    runner(env.world).jumps = 7

    with pytest.warns(sf.StepframeWarning, match="ends differently.*jumps"):
        env.save_recording(tmp_path / "episode.rec")


@pytest.mark.parametrize("players", [None, 2])
def test_a_pilot_plays_as_its_policy_did_in_the_environment(players):
    env = make_env(make_game(players=players), repeat=3)
    observation, _ = env.reset(seed=4)
    for _ in range(5):
        observation = env.step(chase(observation))[0]
    game = make_game(
        players=players, features=[learning.pilot(chase, position, actions=["move"], repeat=3)]
    )

    world = game.start(4)
    world.step(env.world.time.tick)

    assert position(world).tolist() == observation.tolist()
    assert observation[1] != 0
    testing.assert_deterministic(game, steps=8)


@pytest.mark.parametrize("is_frozen", [False, True])
def test_a_pilot_answers_a_dialogue_as_its_policy_did_in_the_environment(is_frozen):
    def interrupt(world):
        if world.time.tick % 6 == 0:
            world.push_state("dialogue")

    def hear(world):
        if world.input.pressed("answer"):
            world.pop_state()

    def game_with(*features):
        dialogue = sf.State("dialogue", fixed=[hear], frozen=is_frozen)
        states = [sf.State("play", fixed=[interrupt]), dialogue]
        return sf.Game(states=states, actions={"answer": "e"}, features=features)

    def is_asked(world):
        return world.state == "dialogue"

    def policy(observation):
        return int(observation[0])

    env = learning.Env(game_with(), is_asked, is_asked, repeat=3)
    observation, _ = env.reset(seed=0)
    world = game_with(learning.pilot(policy, is_asked, repeat=3)).start()
    rewards = []
    for _ in range(6):
        observation, reward, *_ = env.step(policy(observation))
        rewards.append(reward)
        assert sum(world.step() or is_asked(world) for _ in range(3)) == reward

    assert rewards == [0, 1] * 3
