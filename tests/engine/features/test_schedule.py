"""When a feature's systems and hooks run."""

import itertools
from dataclasses import dataclass, field

import pytest

import stepframe as sf
from stepframe import testing
from support.kinds import Tag


@pytest.fixture
def ran():
    return []


@pytest.fixture
def says(ran):
    return lambda word: lambda world: ran.append(word)


def test_a_bare_function_follows_the_games_own_systems_of_its_list(ran, says):
    parts = "setup", "fixed", "late", "frame"
    own, its = ({part: says(f"{who} {part}") for part in parts} for who in ("own", "its"))
    feature = sf.Feature(
        "a",
        setup=its.pop("setup"),
        after_setup=says("its after_setup"),
        **{part: [system] for part, system in its.items()},
    )
    game = sf.Game(own.pop("setup"), features=[feature], **{k: [v] for k, v in own.items()})

    game.start().advance(1 / 60)

    assert ran == [
        *("its setup", "own setup", "its after_setup"),
        *("own fixed", "its fixed", "own late", "its late", "own frame", "its frame"),
    ]


@pytest.mark.parametrize(
    ("place", "has_fallen"),
    [
        ({}, False),
        ({"before": "physics"}, False),
        ({"after": "animation", "before": "physics"}, False),
        ({"after": "physics"}, True),
        ({"after": ["animation", "physics"]}, True),
        ({"after": "late"}, True),
    ],
)
def test_a_system_stands_on_the_side_of_physics_that_it_names(place, has_fallen):
    heights = []

    def look(world):
        heights.append(world.get(world.find("ball"), sf.Transform).position.y)

    def setup(world):
        world.spawn(sf.Transform(), sf.RigidBody(), sf.Collider.sphere(), name="ball")

    sf.Game(setup, features=[sf.Feature("a", fixed=[sf.Scheduled(look, **place)])]).start().step()

    assert (heights[0] < 0) == has_fallen


def test_any_set_of_orders_that_can_be_met_is_met(rng, ran, says):
    for _ in range(40):
        wanted = rng.permutation([*"abcdef", "fixed"]).tolist()
        pairs = [pair for pair in itertools.combinations(wanted, 2) if rng.random() < 0.4]
        places = {name: {"before": [], "after": []} for name in "abcdef"}
        for first, second in pairs:
            if second == "fixed" or (first != "fixed" and rng.random() < 0.5):
                places[first]["before"].append(second)
            else:
                places[second]["after"].append(first)
        for name in wanted[: wanted.index("fixed")]:  # With no place, it would follow "fixed".
            places[name]["before"].append("fixed")
        features = [
            sf.Feature(name, fixed=[sf.Scheduled(says(name), **place)])
            for name, place in places.items()
        ]
        ran.clear()

        sf.Game(fixed=[says("fixed")], features=features).start().step()

        assert sorted(ran) == sorted(wanted)
        assert [(a, b) for a, b in pairs if ran.index(a) > ran.index(b)] == []


def test_features_never_change_the_order_of_the_built_in_systems(says):
    def built_in(game):
        return [line.split() for line in game.schedule().splitlines() if "lambda" not in line]

    names = "rigs", "hud", "timers", "fixed", "animation", "physics", "sprites", "late"
    for word, name in itertools.product(("before", "after"), names):
        feature = sf.Feature("a", fixed=[sf.Scheduled(says(""), **{word: name})])
        assert built_in(sf.Game(features=[feature])) == built_in(sf.Game()), (word, name)


def test_a_needed_feature_comes_along_once_and_first(ran, says):
    grid = sf.Feature("grid", setup=says("grid"), fixed=[says("grid")])
    crowd = sf.Feature("crowd", setup=says("crowd"), fixed=[says("crowd")], needs=[grid, "physics"])

    for given in ([crowd], [crowd, grid], [grid, crowd, crowd]):
        ran.clear()
        sf.Game(features=given).start().step()
        assert ran == ["grid", "crowd"] * 2


def test_a_place_can_be_given_by_the_feature_itself(ran, says):
    grid = sf.Feature("grid", fixed=[says("grid")])
    crowd = sf.Feature("crowd", fixed=[sf.Scheduled(says("crowd"), before=grid)], needs=[grid])

    sf.Game(features=[crowd]).start().step()

    assert ran == ["crowd", "grid"]


def test_a_game_runs_the_systems_that_it_has_now_even_if_the_old_ones_were_equal():
    @dataclass
    class Counts:
        calls: int = field(default=0, compare=False)

        def __call__(self, world):
            self.calls += 1

    old, new, added = Counts(), Counts(), Counts()
    game = sf.Game(fixed=[old], states=[state := sf.State("playing")])
    state.fixed = []
    game.start()

    game.fixed = [new]
    game.start().step()
    state.fixed.append(added)
    game.start().step()

    assert (old.calls, new.calls, added.calls) == (0, 2, 1)


def test_a_cache_whose_maker_is_new_each_time_is_refused(world):
    def get():
        return world.cached(lambda world: [])

    get()
    with pytest.raises(sf.Error, match="new lambda"):
        get()


def test_only_a_system_that_freezes_stands_still_in_a_frozen_state(ran, says):
    feature = sf.Feature("a", fixed=[says("always"), sf.Scheduled(says("thawed"), freezes=True)])
    states = [sf.State("playing"), sf.State("menu", frozen=True)]
    world = sf.Game(states=states, features=[feature]).start()
    playing = world.snapshot()

    world.push_state("menu")
    world.step()
    world.restore(playing)
    world.step()

    assert ran == ["always", "always", "thawed"]


def test_a_system_runs_only_while_the_world_has_what_it_uses():
    @dataclass
    class Weather:
        pass

    ticks = []
    system = sf.Scheduled(lambda world: ticks.append(world.time.tick), uses=[Tag, Weather])
    world = sf.Game(features=[sf.Feature("a", fixed=[system])]).start()

    for change in (
        lambda: None,
        lambda: world.spawn(Tag()),
        lambda: world.despawn(1),
        lambda: world.set_resource(Weather()),
        lambda: world.remove_resource(Weather),
    ):
        change()
        world.step()

    assert ticks == [2, 4]


def test_the_schedule_lists_systems_in_the_order_in_which_they_run(ran):
    def named(name):
        def system(world):
            ran.append(name)

        system.__name__ = system.__qualname__ = name
        return system

    crowd = sf.Feature(
        "crowd",
        fixed=[named("flock"), sf.Scheduled(named("steer"), before="fixed", freezes=True)],
        frame=[named("wave")],
    )
    game = sf.Game(fixed=[named("play")], late=[named("judge")], features=[crowd])

    game.start().advance(1 / 60)

    rows = [line.split() for line in game.schedule().splitlines()]
    assert [row[1] for row in rows if row[0] in ("crowd", "fixed", "late")] == ran
    assert ["crowd", "steer", "freezes"] in rows


class Diary(sf.Watcher):
    def __init__(self):
        self.lines = []

    def before_frame(self, world, seconds):
        self.lines.append(("frame", seconds))

    def before_manual_steps(self, world, count):
        self.lines.append(("steps", count))

    def after_step(self, world):
        self.lines.append(("stepped", world.time.tick))

    def on_input(self, world, event):
        self.lines.append(event[:2])


def test_several_watchers_and_a_recorder_each_hear_everything(tmp_path):
    first, second = Diary(), Diary()
    game = sf.Game(features=[sf.Feature("a", setup=lambda world: world.watch(first))])
    world = game.start()

    with testing.record(world, tmp_path / "a"):
        world.watch(second)
        world.input.press("w")
        world.advance(1 / 30)
        world.unwatch(second)
        world.step()

    heard = [("press", "w"), ("frame", 1 / 30), ("stepped", 1), ("stepped", 2)]
    assert second.lines == heard
    assert first.lines == [*heard, ("steps", 1), ("stepped", 3)]
    assert testing.replay(game, tmp_path / "a").checksum() == world.checksum()


def test_each_world_has_its_own_cache_which_is_not_state():
    def notes(world):
        return []

    one, other = sf.World(), sf.World()
    before = one.snapshot()

    one.cached(notes).append(1)
    one.restore(before)

    assert (one.cached(notes), other.cached(notes)) == ([1], [])
    assert one.checksum() == other.checksum()
