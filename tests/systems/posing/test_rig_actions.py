import pytest

import stepframe as sf
from stepframe import testing

ACTIONS = {"look": sf.RIGHT_STICK, "fire": "space", "aim": [sf.RIGHT_STICK, sf.MouseLook()]}
STATES = [sf.State("playing"), sf.State("talking", modal=True), sf.State("paused", frozen=True)]


def looking(kind=sf.Orbit, **options):
    world = sf.Game(actions=ACTIONS, states=STATES).start()
    rig = kind(world.spawn(sf.Transform()), **{"pitch": 0, "action": "look"} | options)
    world.spawn(sf.Camera(), rig, name="camera")
    return world, rig


def seat(world):
    for player in range(3):  # The third never comes.
        hero = world.spawn(sf.Transform(), sf.ForPlayer(player))
        world.spawn(sf.Camera(), sf.Orbit(hero, pitch=0, action="look"), parent=hero)


def angles(world):
    return [angle for _, rig in world.query(sf.Orbit) for angle in (rig.yaw, rig.pitch)]


@pytest.mark.parametrize("kind", [sf.Orbit, sf.FirstPerson])
@pytest.mark.parametrize(("setting", "own", "sign"), [(0, 0, 1), (1, 0, -1), (0, 1, -1), (1, 1, 1)])
def test_a_stick_turns_a_rig_under_the_players_settings(kind, setting, own, sign):
    world, rig = looking(kind, turn_speed=1, invert_y=bool(own), drag="mouse_right")
    world.settings.sensitivity, world.settings.invert_y = 2, bool(setting)

    world.input.player(0).set(look=(0.5, 0.25))
    world.step(60)

    assert (rig.yaw, rig.pitch) == pytest.approx((-1, sign * 0.25))


def test_frames_interpolate_a_sticks_turn():
    world, rig = looking(sf.FirstPerson, turn_speed=6)
    world.step()
    world.input.move_stick("right", -1, 0)

    world.advance(1.5 / 60)

    assert rig.yaw == pytest.approx(0.1)
    assert sf.aim_ray(world, world.find("camera"))[1].x == pytest.approx(-0.05, abs=1e-4)


@pytest.mark.parametrize("state", ["talking", "paused"])
def test_nothing_turns_a_rig_in_a_modal_or_frozen_state(state):
    world, rig = looking()
    world.push_state(state)
    world.input.move_stick("right", 1, 0)
    world.input.move_mouse(100, 0)

    assert sf.aim_ray(world, world.find("camera"))[1].x == 0
    world.step(5)
    assert rig.yaw == 0

    world.pop_state()
    world.step()
    assert rig.yaw == pytest.approx(-2.5 / 60)


@pytest.mark.parametrize("action", ["fire", "aim", "lok"])
def test_an_action_that_is_no_stick_is_refused(action):
    world, _ = looking(action=action)

    with pytest.raises(sf.Error, match=f"Orbit of .*camera.*'{action}'.*RIGHT_STICK"):
        world.step()


def test_in_a_split_screen_each_pad_turns_its_own_rig():
    world = sf.Game(seat, actions=ACTIONS, players=2).start()

    world.input.move_stick("right", 1, 0, pad=1)
    world.step(60)

    assert angles(world) == pytest.approx([0, 0, -2.5, 0, 0, 0])


def test_online_each_players_own_settings_turn_their_rig_on_every_machine():
    match = testing.Match(sf.Game(seat, actions=ACTIONS, players=2), 2)
    match.advance(0.5)
    worlds = [peer.world for peer in match.peers]
    worlds[1].settings.sensitivity, worlds[1].settings.invert_y = 2, True

    for stick in ((0.3, 0.2), (0, 0)):
        for player, world in enumerate(worlds):
            world.input.player(player).set(look=stick)
        match.advance(0.5)

    expected = [-0.375, 0.125, -0.75, -0.25, 0, 0]
    assert angles(worlds[0]) == angles(worlds[1]) == pytest.approx(expected, rel=0.05)


def test_a_save_keeps_a_rigs_action(tmp_path):
    world, _ = looking(turn_speed=1)
    world.save(tmp_path / "save")

    loaded = sf.Game(actions=ACTIONS, states=STATES).load(tmp_path / "save")

    rig = loaded.get(loaded.find("camera"), sf.Orbit)
    assert (rig.action, rig.turn_speed) == ("look", 1)
