"""Cameras, rigs, HUD elements and clicks that belong to a player, or to one machine."""

import io

import numpy as np
import pytest

import stepframe as sf
from stepframe import testing
from stepframe.engine.input.intent import Click, Intent
from stepframe.systems.hud.layout import layout_of
from stepframe.systems.render.cameras import viewports
from stepframe.systems.rigs.owners import shown_cameras
from support.rollback import ACTIONS, Peer

SIZE = 1280, 720


def heroes(world, count=2, **rig):
    for player in range(count):
        hero = world.spawn(
            sf.Transform((10 * player, 0, 0)), sf.Renderable(sf.Mesh.cube(), sf.Material())
        )
        eye = sf.Orbit(hero, sensitivity=0.01, pitch=0, **rig)
        world.spawn(sf.Transform(), sf.Camera(), eye, sf.ForPlayer(player), name=f"eye {player}")


def areas(world):
    found = viewports(shown_cameras(world), SIZE)
    return {world.name(entity): tuple(area[:4]) for area, layers in found for entity, _ in layers}


def yaws(world):
    return [round(rig.yaw, 6) for _, rig in world.query(sf.Orbit)]


def shown_yaw(world, player):
    direction = sf.aim_ray(world, world.find(f"eye {player}"))[1]
    return round(float(np.arctan2(-direction.x, -direction.z)), 4)


def test_offline_the_players_with_cameras_split_the_screen():
    world = sf.Game(lambda w: heroes(w, 3), players=4).start()
    assert list(areas(world).values()) == [
        (0, 0, 640, 360),
        (640, 0, 640, 360),
        (0, 360, 1280, 360),
    ]

    world.despawn(world.find("eye 1"))
    world.get(world.find("eye 2"), sf.Camera).viewport = sf.Viewport((0.5, 0, 0.5, 0.5))

    assert areas(world) == {"eye 0": (0, 0, 640, 720), "eye 2": (960, 0, 320, 360)}
    assert np.allclose(
        sf.world_to_screen(world, world.find("eye 0"), (0, 0, 0), SIZE), (320, 360, 5)
    )
    assert sf.entity_at(world, (1120, 180), SIZE) == world.find("eye 2") - 1


@pytest.mark.parametrize(("local", "eye"), [(0, "eye 0"), (1, "eye 1"), (None, "eye 0")])
def test_online_each_machine_has_one_players_camera_on_the_whole_screen(local, eye):
    assert areas(Peer(heroes, local=local).world) == {eye: (0, 0, *SIZE)}


def test_a_watcher_prefers_a_camera_that_is_nobodys():
    world = Peer(heroes, local=None).world
    world.spawn(sf.Transform(), sf.Camera(), name="stands")

    assert list(areas(world)) == ["stands"]


def test_offline_the_mouse_turns_only_player_0s_rig():
    world = sf.Game(heroes, players=2).start()
    world.input.move_mouse(10, 0)
    assert [shown_yaw(world, player) for player in (0, 1)] == [-0.1, 0]
    world.step()

    assert yaws(world) == [-0.1, 0]


def test_online_a_players_mouse_turns_their_rig_everywhere_and_their_view_at_once():
    sender, other = Peer(heroes, local=1), Peer(heroes)
    sender.world.input.move_mouse(10, 0)
    views = [shown_yaw(sender.world, 1)]
    sender.inputs[3] = other.inputs[3] = {1: sender.link.sample(3)}
    for _ in range(4):
        sender.step()
        other.step()
        views.append(shown_yaw(sender.world, 1))

    assert views == [-0.1] * 5
    assert yaws(sender.world) == yaws(other.world) == [0, -0.1]


def test_the_mouse_is_sent_for_a_rig_only_while_it_is_dragged():
    peer = Peer(lambda w: heroes(w, drag="mouse_right"), local=1)
    peer.world.input.move_mouse(10, 0, to=(640, 360))
    assert peer.sample() == b""
    peer.world.input.press("mouse_right")
    peer.world.input.move_mouse(20, 0, to=(640, 360))
    peer.inputs[1] = {1: peer.sample()}
    peer.step()

    assert yaws(peer.world) == [0, -0.2]


@pytest.mark.parametrize("lens", [{}, {"orthographic_height": 8}])
@pytest.mark.parametrize("is_online", [False, True])
def test_an_aim_gives_the_ray_through_the_pointer(lens, is_online):
    rays = []

    def setup(world):
        heroes(world, yaw=0.7)
        world.add(world.find("eye 0"), sf.Camera(viewport=sf.Viewport((0.1, 0, 0.9, 0.8)), **lens))

    def aim(world):
        rays.append(sf.aim_ray(world, world.find("eye 0"), world.input.player(0).axis2("aim")))

    peer = Peer(setup, fixed=[aim])
    world = peer.world
    world.input.window_size = 900, 500
    world.input.move_mouse(0, 0, to=(130, 310))
    if is_online:
        peer.inputs[1] = {0: peer.sample()}
    else:
        world._go_offline()
    peer.step()

    expected = sf.screen_ray(world, world.find("eye 0"), (130, 310), (900, 500))
    assert np.allclose(rays[0], expected, atol=3e-3)


def button(world, name, *more, at=(0, 0), parent=None, **options):
    hud = sf.Hud("center", at, size=(100, 40))
    return world.spawn(hud, sf.Button(**options), *more, name=name, parent=parent)


def menus(world):
    button(world, "start", focused=True)
    button(world, "level", at=(0, 50))
    for player in (0, 1):
        button(world, f"ready {player}", sf.ForPlayer(player), at=(0, 150))
    menu = world.spawn(sf.LocalMenu(), name="settings")
    button(world, "louder", parent=menu, at=(0, -200), focused=True)
    button(world, "quit", parent=menu, at=(0, -150))


def noting(seen):
    return [lambda w: seen.extend((each.name, each.player) for each in w.events(sf.Clicked))]


def settings(world):
    return world.get(world.find("settings"), sf.LocalMenu)


def visible(world):
    return [world.name(each.entity) for each in layout_of(world).shown]


def tap(world, key, pad=0):
    world.input.press(key, pad=pad)
    world.input.release(key, pad=pad)


def click_on(peer, name):
    keys = peer.world.input
    keys.move_mouse(0, 0, to=sf.hud_rect(peer.world, name).center)
    tap(peer.world, "mouse_left")
    peer.frame()


def test_a_players_hud_is_in_their_share_offline_and_only_on_their_machine_online():
    world = sf.Game(lambda w: (menus(w), heroes(w)), players=2).start()
    centres = [sf.hud_rect(world, name).center[0] for name in ("start", "ready 0", "ready 1")]
    assert centres == [640, 320, 960]

    world._go_online(1)

    assert visible(world) == ["start", "level", "ready 1"]
    assert sf.hud_rect(world, "ready 1").center[0] == 640


@pytest.mark.parametrize("by", ["mouse", "keys"])
def test_a_click_reaches_every_machine_whatever_its_window(by):
    seen = [], []
    clicker, other = Peer(menus, local=1, fixed=noting(seen[0])), Peer(menus, fixed=noting(seen[1]))
    clicker.world.input.window_size = 500, 400
    if by == "mouse":
        click_on(clicker, "level")
    else:
        for key in ("down", "enter"):
            tap(clicker.world, key)
            clicker.frame()
            clicker.step()
            other.step()
    given = {1: clicker.sample()}
    for peer in (clicker, other):
        peer.inputs[peer.world.time.tick + 1] = given
        peer.step(2)

    assert seen == ([("level", 1)], [("level", 1)])
    assert clicker.world.checksum() == other.world.checksum()


def test_a_peer_cannot_click_what_it_is_not_offered():
    seen = []
    peer = Peer(menus, fixed=noting(seen), local=1)
    world = peer.world
    click_on(peer, "level")
    data = peer.sample()
    click = peer.link._packing.unpack(data).click
    click_on(peer, "ready 1")
    attempts = [{0: peer.sample()}, {1: peer.link._packing.pack(Intent(click=Click(999, 1)))}]
    for tick, given in enumerate([*attempts, {1: data}, {1: data}], 1):
        peer.inputs[tick] = given
    peer.step(2)
    world.get(click.entity, sf.Button).enabled = False
    peer.step()
    world.add(click.entity, sf.Button())
    world.add(click.entity, sf.Hidden())
    peer.step()

    assert seen == []


def test_a_click_finds_its_button_after_a_rollback_has_changed_the_ids():
    seen = []
    clicker = Peer(menus)
    other = Peer(lambda w: (w.spawn(), menus(w)), fixed=noting(seen))
    click_on(clicker, "level")
    other.inputs[1] = {0: clicker.sample()}
    other.step()

    assert seen == [("level", 0)]


@pytest.mark.parametrize("is_online", [False, True])
def test_a_local_menu_stays_out_of_the_simulation_and_through_rollbacks(is_online):
    in_steps, in_frames = [], []
    peer = Peer(menus, fixed=noting(in_steps), frame=noting(in_frames))
    calm = Peer(menus, fixed=noting([]))
    for each in () if is_online else (peer, calm):
        each.world._go_offline()
    assert "quit" not in visible(peer.world)
    peer.step()
    settings(peer.world).is_open = True
    peer.roll_back(1)
    click_on(peer, "louder")
    for key in ("down", "enter"):
        tap(peer.world, key)
        peer.step()
        peer.frame()
    calm.step(3)

    assert (in_steps, in_frames) == ([], [("louder", 0), ("quit", 0)])
    assert peer.world.checksum() == calm.world.checksum()


def test_actions_rest_while_a_local_menu_is_open():
    seen = []
    peer = Peer(
        menus, fixed=[lambda w: seen.append((w.input.held("fire"), w.input.released("fire")))]
    )
    peer.world.input.press("space")
    for tick, is_open in enumerate([False, True, True, False], 1):
        settings(peer.world).is_open = is_open
        peer.inputs[tick] = {0: peer.sample()}
        peer.step()

    assert seen == [(True, False), (False, True), (False, False), (True, False)]


def test_a_step_cannot_ask_whether_a_local_menu_is_open():
    with pytest.raises(sf.Error, match="a step cannot use it"):
        Peer(menus, fixed=[lambda w: settings(w).is_open]).step()


def test_offline_a_pad_works_its_own_players_buttons_and_the_shared_ones():
    def setup(world):
        heroes(world)
        for player in (0, 1):
            button(world, f"a{player}", sf.ForPlayer(player), focused=True)
            button(world, f"b{player}", sf.ForPlayer(player), at=(0, 50))

    seen = []
    world = sf.Game(setup, fixed=noting(seen), players=2).start()
    for key, pad in (("pad_down", 1), ("pad_a", 1), ("enter", 0)):
        tap(world, key, pad)
        world.step()
    with pytest.raises(sf.Error, match="player 1's, who has no mouse"):
        testing.click_button(world, "a1")
    shared = sf.Game(menus, fixed=noting(seen), players=2).start()
    tap(shared, "pad_a", 1)
    shared.step()

    assert seen == [("b1", 1), ("a0", 0), ("start", 1)]


def test_owners_menus_and_a_pending_click_survive_a_save():
    game = sf.Game(lambda w: (menus(w), heroes(w)), actions=ACTIONS, players=2)
    world, file = game.start(), io.BytesIO()
    tap(world, "pad_a", 1)
    world.step()
    world.save(file)
    loaded = game.load(io.BytesIO(file.getvalue()))

    assert loaded.checksum() == world.checksum()
    assert areas(loaded) == areas(world)
    assert visible(loaded) == visible(world)


def test_a_camera_is_not_missed_until_the_players_have_joined():
    world, planner = sf.Game(players=2).start(), sf.FramePlanner()
    world.spawn(sf.Transform(), sf.Renderable(sf.Mesh.cube(), sf.Material(unlit=True)))
    planner.plan(world, SIZE)  # A warning would fail the test.

    world.step()
    with pytest.warns(sf.StepframeWarning, match="no camera"):
        planner.plan(world, SIZE)
