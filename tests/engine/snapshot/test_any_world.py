"""Any world that the public API can reach saves, loads and plays on, and a refusal changes nothing.

STEPFRAME_SEEDS sets how many worlds are tried.
"""

import inspect
import os
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import stepframe as sf
from support import random_calls
from support.asset_samples import rich_gltf
from support.looks import looks_of
from support.random_calls import KINDS, TYPES, random_call

# Wild numbers overflow, and the engine warns of poses that cannot be drawn.
pytestmark = pytest.mark.filterwarnings(
    "ignore::RuntimeWarning", "ignore::stepframe.StepframeWarning"
)

SHOWN_ONLY = sf.Hud, sf.Text, sf.Panel, sf.Bar, sf.HudImage


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return sf.load_model(rich_gltf().write(tmp_path_factory.mktemp("model") / "thing.glb"))


@pytest.fixture(scope="module")
def game(model):
    def meddle(world):
        """The same calls from inside a step, where no row may move."""
        for _ in range(world.rng.integers(3)):
            with suppress(sf.Error):
                random_call(world, world.rng, model)[1]()

    def setup(world):
        world.spawn(sf.Transform((0, -3, 0)), sf.Collider.box((40, 1, 40)))
        world.set_resource(sf.NavMesh.bake(world, cell_size=0.5))

    states = [sf.State("play", late=[meddle]), sf.State("pause", frozen=True)]
    return sf.Game(setup, fixed=[meddle], states=states, types=TYPES)


def state_of(world):
    """The checksum, and what that leaves out."""
    return world.checksum(), repr([list(world.query(kind)) for kind in SHOWN_ONLY])


def play(world, frames):
    """A step may refuse what a view wrote. Then it must do so in the same words."""
    story = []
    for seconds in frames:
        try:
            world.step() if seconds is None else world.advance(seconds)
        except sf.Error as error:
            story.append(str(error))
        story.append(state_of(world))
    return story


class Explorer:
    def __init__(self, game, model, seed, path):
        self.game, self.model, self.path = game, model, path
        self.world, self.rng = game.start(seed), np.random.default_rng(seed)
        self.kept = [(self.world.snapshot(), state_of(self.world))]
        self.tally = Counter()

    def call(self):
        name, call = random_call(self.world, self.rng, self.model)
        before = state_of(self.world)
        try:
            call()
        except sf.Error as error:
            self.tally["refused"] += 1
            # A change of state runs systems, whose errors are not refusals of the call. And esper
            # has given an id out before the world can refuse the entity.
            is_a_systems = "Raised in the system" in "".join(getattr(error, "__notes__", ()))
            if not (is_a_systems or getattr(call, "uses_an_id", False)):
                assert state_of(self.world) == before, f"{name} was refused, but changed the world"
        else:
            self.tally["made"] += 1

    def save_and_play_on(self):
        world, frames = self.world, [None, 0.03, None]
        world.save(self.path)
        start, snapshot = state_of(world), world.snapshot()
        loaded, restored = self.game.load(self.path), self.game.start(99)
        restored.restore(snapshot)
        assert state_of(loaded) == state_of(restored) == start
        assert looks_of(loaded) == looks_of(restored) == looks_of(world)

        story = play(world, frames)

        assert play(loaded, frames) == story
        assert play(restored, frames) == story
        world.restore(snapshot) if self.rng.random() < 0.5 else world.load(self.path)
        assert state_of(world) == start
        assert play(world, frames) == story
        with suppress(sf.Error):
            sf.FramePlanner().plan(world, (32, 32))
        self.tally["stuck" if len(story) > len(frames) else "ran"] += 1
        self.go_back() if len(story) > len(frames) else self.keep()

    def keep(self):
        self.kept.append((self.world.snapshot(), state_of(self.world)))

    def go_back(self):
        snapshot, state = self.kept[-1 - self.rng.integers(min(len(self.kept), 2))]
        self.world.restore(snapshot)
        assert state_of(self.world) == state

    def take_everything_apart(self):
        world = self.world
        for (entity,) in world.query():
            for kind in self.rng.permutation(KINDS)[:20]:
                if world.has(entity, kind):
                    world.remove(entity, kind)
        self.save_and_play_on()
        for (entity,) in world.query():
            world.despawn(entity)
        assert world.count() == 0


@pytest.mark.parametrize("seed", range(int(os.environ.get("STEPFRAME_SEEDS", "4"))))
def test_any_world_saves_loads_and_plays_on_and_no_refusal_changes_it(game, model, seed, tmp_path):
    explorer = Explorer(game, model, seed, tmp_path / "any.save")

    for _ in range(10):
        for _ in range(25):
            explorer.call()
        explorer.save_and_play_on()
    explorer.take_everything_apart()

    assert explorer.tally["ran"] >= 3
    assert explorer.tally["made"] > 100
    assert explorer.tally["refused"] > 20


def test_the_random_calls_reach_every_component_and_every_method_of_a_world():
    source = Path(random_calls.__file__).read_text("utf-8") + Path(__file__).read_text("utf-8")
    methods = [name for name, _ in inspect.getmembers(sf.World, inspect.isfunction)]
    public = {name for name in methods if not name.startswith("_")} - {"current"}
    exported = (getattr(sf, name) for name in sf.__all__)
    homes = {kind: kind.__module__ for kind in exported if isinstance(kind, type)}
    ours = {kind for kind, home in homes.items() if home.startswith("stepframe.components.")}
    events = {kind for kind in ours if getattr(kind, "__dataclass_params__", None)}
    events = {kind for kind in events if kind.__dataclass_params__.frozen}
    made_otherwise = {sf.Gravity, sf.ModelInstance, sf.SpriteSheet, sf.Viewport}

    assert {name for name in public if f"world.{name}" not in source} == set()
    made_otherwise |= {sf.DesignSize, sf.NineSlice, sf.Span}  # A resource, and parts of fields.
    made_otherwise |= {kind for kind in ours if issubclass(kind, sf.Step)}  # Parts of a Script.
    assert ours - events - made_otherwise - set(KINDS) == set()
