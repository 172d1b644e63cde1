import numpy as np
import pytest

import stepframe as sf
from support.kinds import Note, position, running
from support.scenes import flat


def test_systems_run_in_the_order_given():
    ran = []
    a, b, c, d, e = (lambda _, name=name: ran.append(name) for name in "abcde")

    sf.Game(a, fixed=[b, c], late=[d], frame=[e]).start().advance(2 / 60)

    assert "".join(ran) == "abcdbcde"


def test_two_worlds_stepped_in_turn_do_not_affect_each_other():
    game = sf.Game(fixed=[lambda world: world.spawn(Note(world.rng.random()))])
    alone, one, other = game.start(5), game.start(5), game.start(6)

    alone.step(10)
    for _ in range(10):
        one.step()
        other.step()

    assert list(one.query(Note)) == list(alone.query(Note)) != list(other.query(Note))


def test_an_error_in_a_system_is_the_games_own_with_a_note():
    def divide(world):
        return 1 / (3 - world.time.tick)

    world = sf.Game(fixed=[divide]).start()
    with pytest.raises(ZeroDivisionError) as caught:
        world.step(5)

    assert caught.traceback[-1].name == "divide"
    assert "divide, at tick 3" in caught.value.__notes__[0]
    world.step()
    assert world.time.tick == 4


def test_a_system_cannot_step_its_own_world():
    with pytest.raises(sf.Error, match=r"called world\.step"):
        running(lambda world: world.step())


def test_nan_in_a_position_is_named_once_and_the_rest_is_still_listed():
    world = sf.Game(fixed=[lambda world: position(world, 1).fill(np.nan)]).start()
    world.spawn(sf.Transform(), flat("red"), name="bad")
    good = world.spawn(sf.Transform(), flat("red"))

    with pytest.warns(sf.StepframeWarning, match=r"entity 1 \('bad'\)") as caught:
        world.step(3)

    assert len(caught) == 1
    assert sf.build_render_list(world).entities.tolist() == [good]


def generator(world):
    yield


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"fixed": [None]}, "without parentheses"),
        ({"fixed": [lambda: None]}, "one argument"),
        ({"fixed": generator}, "list of systems"),
        ({"late": [generator]}, "never run"),
        ({"frame": [Note]}, "Pass an instance"),
        ({"hz": 0}, "hz"),
        ({"actions": {"jump": ["spce"]}}, "Did you mean 'space'"),
    ],
)
def test_a_bad_game_is_refused_when_it_is_made(options, words):
    with pytest.raises(sf.Error, match=words):
        sf.Game(**options)
