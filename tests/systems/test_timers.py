import pytest

import stepframe as sf


def ticks_fired(timer, steps, hz=60):
    fired = []
    game = sf.Game(
        fixed=[lambda w: fired.extend(w.time.tick for _ in w.events(sf.TimerFired))], hz=hz
    )
    world = game.start()
    world.spawn(timer)
    world.step(steps)
    return fired


@pytest.mark.parametrize(
    ("options", "ticks"),
    [
        ({"steps": 3}, [3]),
        ({"seconds": 0.1}, [6]),
        ({"seconds": 0.101}, [7]),
        ({"seconds": 0}, [1]),
        ({"seconds": 0.05, "repeat": True}, [3, 6, 9]),
        ({"steps": 1, "repeat": True}, list(range(1, 11))),
        ({"steps": 2, "repeat": True, "despawn": True}, [2]),
    ],
)
def test_a_timer_fires_on_the_step_worked_out(options, ticks):
    assert ticks_fired(sf.Timer(**options), 10) == ticks


def test_seconds_follow_the_step_rate():
    assert ticks_fired(sf.Timer(0.7), 10, hz=10) == [7]


def test_fired_is_true_for_one_step_and_a_reset_timer_fires_again(world):
    timer = world.get(world.spawn(sf.Timer(steps=2)), sf.Timer)
    seen = []
    for step in range(6):
        if step == 3:
            timer.counted = 0
        world.step()
        seen.append(timer.fired)

    assert seen == [False, True, False, False, True, False]


@pytest.mark.parametrize("options", [{}, {"seconds": 1, "steps": 1}, {"seconds": -1}, {"steps": 0}])
def test_a_bad_timer_is_refused(options):
    with pytest.raises(sf.Error, match="Timer"):
        sf.Timer(**options)
