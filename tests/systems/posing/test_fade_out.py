import pytest

import stepframe as sf

IDLE = sf.Clip("idle", [sf.Channel(None, "position", [0, 1], [(1, 0, 0), (1, 0, 0)])])
SLASH = sf.Clip("slash", [sf.Channel(None, "position", [0, 0.5], [(5, 0, 0), (5, 0, 0)])])


def slashing(**options):
    world = sf.Game().start()
    animator = world.get(world.spawn(sf.Transform(), sf.Animator([IDLE, SLASH])), sf.Animator)
    animator.play("idle")
    animator.play("slash", layer=1, loop=False, **options)
    return world, animator


def path(world, steps):
    places = []
    for _ in range(steps):
        world.step()
        places.append(float(world.get(1, sf.Transform).position.x))
    return places


@pytest.mark.parametrize(("speed", "weight"), [(1, 1), (-1, 0.5)])
def test_a_clip_lets_go_evenly_once_it_has_ended(speed, weight):
    world, animator = slashing(fade_out=4 / 60, speed=speed, weight=weight)
    world.step(30)
    assert world.events(sf.ClipEnded) == [sf.ClipEnded(1, "slash")]

    assert path(world, 5) == pytest.approx([1 + weight * left for left in (3, 2, 1, 0, 0)])
    assert animator.playing(1) is None


@pytest.mark.parametrize(("fade_out", "place"), [(0, 1), (None, 5)])
def test_it_lets_go_at_once_or_never(fade_out, place):
    world, _ = slashing(fade_out=fade_out)

    assert path(world, 31)[-2:] == [5, place]


def test_a_save_keeps_the_fade_that_is_to_come(tmp_path):
    world, _ = slashing(fade_out=0.1)
    world.step(10)
    world.save(tmp_path / "save")

    assert path(sf.Game().load(tmp_path / "save"), 30) == path(world, 30)


def test_a_looping_clip_refuses_it():
    _, animator = slashing()

    with pytest.raises(sf.Error, match="loop=False"):
        animator.play("idle", fade_out=0.1)


def test_a_script_can_play_a_clip_that_lets_go():
    world, _ = slashing()
    world.add(1, sf.Script(sf.PlayClip(1, "slash", layer=1, fade_out=0.1)))

    places = path(world, 40)

    assert (places[25], places[-1]) == (5, 1)
