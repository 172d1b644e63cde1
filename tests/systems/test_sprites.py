import copy

import numpy as np
import pytest

import stepframe as sf

SHEET = sf.SpriteSheet(sf.Texture(np.zeros((32, 32), np.uint8)), 4, 2)


def frames(world, sprite, steps):
    shown = [sprite.frame]
    for _ in range(steps):
        world.step()
        shown.append(sprite.frame)
    return shown


@pytest.fixture
def sprite(world):
    return world.get(world.spawn(sf.Sprite(SHEET)), sf.Sprite)


def test_a_sprite_is_a_metre_high_with_its_frames_shape():
    assert sf.Sprite(SHEET).size.tolist() == [0.5, 1]
    assert sf.Sprite(SHEET.texture, size=3).size.tolist() == [3, 3]


@pytest.mark.parametrize("fps", [6, 7, 12, 60, 150])
def test_a_loop_shows_each_frame_at_its_time(world, sprite, fps):
    sprite.play(range(2, 7), fps=fps)

    assert frames(world, sprite, 600) == [2 + step * fps // 60 % 5 for step in range(601)]


def test_frames_that_do_not_loop_stop_once_the_last_has_had_its_time(world, sprite):
    sprite.play(range(6, 0, -2), fps=30, loop=False)

    assert (frames(world, sprite, 5), sprite.playing) == ([6, 6, 4, 4, 2, 2], True)
    assert (frames(world, sprite, 2), sprite.playing) == ([2, 2, 2], False)
    sprite.play(range(6, 0, -2), fps=30, loop=False)
    assert frames(world, sprite, 2) == [6, 6, 4]


def test_playing_the_same_frames_goes_on_and_others_start_afresh(world, sprite):
    for _ in range(3):
        sprite.play(fps=60)
        world.step()
    sprite.play(fps=120)
    assert frames(world, sprite, 1) == [3, 5]
    sprite.playing = False
    assert frames(world, sprite, 1) == [5, 5]

    sprite.play(range(1, 3), fps=60)

    assert frames(world, sprite, 2) == [1, 2, 1]


def test_a_batch_plays_and_each_keeps_its_own_rate(world):
    template = sf.Sprite(SHEET, facing="upright")
    template.play(fps=60)
    world.spawn_many(3, template)
    world.step()
    for (sprites,) in world.columns(sf.Sprite):
        sprites.play(fps=1)
        sprites.fps = [0, 60, 180]
    world.step(2)

    ((sprites,),) = world.columns(sf.Sprite)
    assert (sprites.frame.tolist(), sprites.facing.tolist()) == ([1, 3, 7], ["upright"] * 3)


def test_a_copy_goes_on_where_its_original_was(world, sprite):
    sprite.play(fps=7)
    world.step(13)
    twin = copy.copy(sprite)
    world.spawn(twin)
    world.step(47)

    assert twin.frame == sprite.frame == 7


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: sf.Sprite("hero.png"), "must be a Texture or a SpriteSheet"),
        (lambda: sf.Sprite(SHEET, frame=8), r"Sprite\.frame .* at most 7"),
        (lambda: sf.Sprite(SHEET, facing="me"), r"Sprite\.facing must be one of"),
        (lambda: sf.Sprite(SHEET, size=(1, np.nan)), r"Sprite\.size"),
        (lambda: sf.Sprite(SHEET).play(range(4, 9)), r"range\(4, 9\), but .* range\(8\)"),
        (lambda: sf.Sprite(SHEET).play(range(0)), "at least one"),
        (lambda: sf.Sprite(SHEET).play(fps=-1), "fps"),
        (lambda: sf.SpriteSheet(SHEET.texture, 0), r"SpriteSheet\.columns"),
    ],
)
def test_a_bad_value_is_named(make, words):
    with pytest.raises(sf.Error, match=words):
        make()
