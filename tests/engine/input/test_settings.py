import io
from typing import ClassVar, Literal

import numpy as np
import pytest

import stepframe as sf
from stepframe import testing
from support.options import Options, Run, Shadows, make_game


@pytest.fixture
def game():
    return make_game()


def test_each_world_has_its_own_values_of_the_declared_types(game, world):
    options = world.settings
    options.speed, options.shadows, options.lives = 2, Shadows.OFF, np.int64(5)

    assert isinstance(options, Options)
    assert (options.speed, options.shadows, options.lives) == (2, Shadows.OFF, 5)
    assert (type(options.speed), type(options.lives)) == (float, int)
    assert (game.start().settings.speed, game.start().settings.volume) == (1, 0.8)
    world.input.bind("jump", "j")
    options.reset()
    assert world.input.bindings == game.actions
    assert repr(options) == repr(game.start().settings)


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("volume", 1.5, "'volume' must be a finite number of at least 0 and at most 1"),
        ("speed", float("nan"), "finite"),
        ("speed", "2", "must be a number"),
        ("lives", 2.5, "must be an integer"),
        ("lives", True, "must be an integer"),
        ("subtitles", 1, "True or False"),
        ("difficulty", "Hard", "one of 'easy', 'hard'"),
        ("shadows", 0, "one of 'OFF', 'SOFT'"),
        ("nickname", None, "must be a str"),
        ("volme", 0.5, "Did you mean 'volume'"),
    ],
)
def test_a_bad_value_is_refused(world, name, value, said):
    before = repr(world.settings)

    with pytest.raises(sf.Error, match=said):
        setattr(world.settings, name, value)

    assert repr(world.settings) == before


@pytest.mark.parametrize(
    ("annotations", "values", "said"),
    [
        ({"a": int}, {}, "needs a type and a default"),
        ({}, {"a": 1}, "needs a type and a default"),
        ({"a": list}, {"a": []}, "A setting is a bool"),
        ({"a": Literal[1.5]}, {"a": 1.5}, "A setting is a bool"),
        ({"a": "Unknown"}, {"a": 1}, "unknown type"),
        ({"a": int}, {"a": sf.setting(0, 1, 2)}, "The default of Mine.a"),
        ({"a": str}, {"a": sf.setting("", 1, 2)}, "takes no low"),
        ({"keys": int}, {"keys": 1}, "another name"),
        ({"volume": int}, {"volume": 1}, "Keep it a float"),
        ({}, {"sensitivity": sf.setting(1.0)}, "from 0 to 16"),
    ],
)
def test_a_bad_declaration_is_refused(annotations, values, said):
    with pytest.raises(sf.Error, match=said):
        type("Mine", (sf.Settings,), {"__annotations__": annotations, **values})


def test_a_class_may_have_constants_and_properties_and_extend_another():
    class More(Options):
        TOP: ClassVar[int] = 7
        speed = 3.0

        @property
        def top_speed(self):
            return self.speed * self.TOP

    options = make_game(settings=More).start().settings

    assert (options.top_speed, options.lives, hasattr(options, "absent")) == (21, 3, False)
    with pytest.raises(sf.Error, match="at most 10"):
        options.speed = 11
    with pytest.raises(sf.Error, match=r"Game\(settings=More\)"):
        More()


def test_a_recording_has_what_setup_and_the_steps_read(game, tmp_path):
    world = game.start(settings={"lives": 7, "speed": 2})
    world.settings.speed = 3
    with testing.record(world, tmp_path / "run.rec"):
        world.input.press("d")
        world.step()
        world.settings.speed = 1
        world.step()

    assert testing.replay(game, tmp_path / "run.rec").resource(Run) == Run(lives=7, x=4)
    with pytest.raises(sf.AssetError, match=r"run\.rec is of another game.*'lives'"):
        testing.replay(make_game(settings=None), tmp_path / "run.rec")


def test_sensitivity_scales_the_mouses_movement_once_and_not_its_position(game, tmp_path):
    world = game.start(settings={"sensitivity": 2, "invert_y": True})
    with testing.record(world, tmp_path / "run.rec"):
        world.input.move_mouse(10, 20)
        world.step()

    for each in world, testing.replay(game, tmp_path / "run.rec"):
        assert (each.input.mouse_delta, each.input.mouse_position) == ((20, -40), (10, 20))
        assert each.input.axis2("look") == (1, 2)


def test_the_volume_scales_every_sound(world):
    world.spawn(sf.SoundSource(sf.Sound(np.ones(800), 8000), volume=0.5))
    sf.set_volume(world, "master", 0.5)
    world.settings.volume = 0.2
    world.settings = {"volume": "An older game's own attribute."}

    (voice,) = sf.SoundPlanner().plan(world).voices

    assert voice.gain == pytest.approx(0.05)


def test_a_resource_that_holds_the_settings_is_saved_without_their_values(game, world):
    save = io.BytesIO()
    world.resource(Run).seen.append(world.settings)
    world.settings.speed = 5
    world.save(save)

    loaded = game.load(save)

    assert loaded.resource(Run).seen[0] is loaded.settings
    assert loaded.settings.speed == 1


def test_a_default_for_software_is_checked_as_the_other_is():
    with pytest.raises(sf.Error, match=r"Bad\.detail's software must be an integer"):

        class Bad(sf.Settings):
            detail: int = sf.setting(2, 1, 3, software=0)


def test_each_of_two_bases_gives_the_defaults_that_it_declares():
    class Rules(sf.Settings):
        lives: int = 2

    class Quiet(sf.Settings):
        volume = 0.3

    for bases in (Rules, Quiet), (Quiet, Rules):
        settings = sf.Game(settings=type("Both", bases, {})).start().settings
        assert (settings.volume, settings.lives) == (0.3, 2)
