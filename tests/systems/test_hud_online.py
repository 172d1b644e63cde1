"""Widgets in a match, over a line with delay and loss."""

import io
import zipfile

import pytest

import stepframe as sf
from stepframe import testing
from stepframe.engine.input.intent import Click, Intent
from stepframe.engine.net.peer_saves import load_from_peer, save_of
from stepframe.systems.hud.sharing import _hash
from support.hud import Screen, form
from support.rollback import Peer


class Log:
    def __init__(self):
        self.events = []


def keep_log(world):
    for kind in (sf.Changed, sf.Clicked, sf.Dropped):
        world.resource(Log).events += [(kind.__name__, each.player) for each in world.events(kind)]


def match_with(*marks):
    def setup(world):
        world.set_resource(Log())
        form(world, *(kind() for kind in marks))

    game = sf.Game(setup, fixed=[keep_log], actions={"jump": "j"}, types=[Log], players=2)
    return testing.Match(game, 2, latency=0.06, jitter=0.02, loss=0.1)


def widget(world, name, kind):
    return world.get(world.find(name), kind)


def tap(match, peer, *keys):
    for key in keys:
        if key.startswith("'"):
            peer.input.type_text(key[1:-1])
        else:
            peer.input.press(key)
            peer.input.release(key)
        match.advance(1 / 60)


def test_a_guests_changes_reach_every_machine_however_fast_they_come():
    match = match_with()
    guest = match.peers[1]
    guest.input.window_size = 500, 400

    tap(match, guest, "right", "right", "right", "down", "enter", "down", "left", "down")
    tap(match, guest, "'ab'", "left", "'\u00e9'", "j", "'x'", "backspace", "enter")
    tap(match, guest, "down", "down", "enter", "down", "enter")
    match.advance(0.3)
    match.settle()

    for world in (peer.world for peer in match.peers):
        assert widget(world, "volume", sf.Slider).value == 0.65
        assert widget(world, "mute", sf.Checkbox).checked
        assert widget(world, "level", sf.Choice).index == 2
        assert widget(world, "who", sf.TextField).text == "a\u00e9b"
        assert world.resource(Log).events[-2:] == [("Clicked", 1), ("Dropped", 1)]


def test_a_shared_field_follows_the_other_player_and_holds_what_one_input_can_carry():
    match = match_with()
    host, guest = match.peers
    for peer, text in ((host, "'one '"), (guest, "'two'"), (host, f"'{'x' * 200}'"), (host, "'!'")):
        peer.input.move_mouse(0, 0, to=(290, sf.hud_rect(peer.world, "who").center[1]))
        tap(match, peer, "mouse_left", text)
        match.advance(0.4)
    match.settle()

    assert widget(guest.world, "who", sf.TextField).text == "one two!"


def test_a_local_menu_keeps_its_values_through_rollbacks():
    match = match_with(sf.LocalMenu)
    host, guest = match.peers
    widget(guest.world, "form", sf.LocalMenu).is_open = True
    for key in ("right", "down", "enter", "down", "down", "'hi'", *["f1"] * 20):
        tap(match, host, "j")
        tap(match, guest, key)
    match.settle()

    assert guest.rollbacks > 5
    assert [widget(peer.world, "volume", sf.Slider).value for peer in match.peers] == [0.5, 0.55]
    assert [widget(peer.world, "who", sf.TextField).text for peer in match.peers] == ["", "hi"]
    assert guest.world.resource(Log).events == []


def lobby(world):
    form(world, sf.LocalMenu())
    world.spawn(sf.Text("Invitation"), parent=world.find("form"), name="note")
    world.spawn(sf.TextField("Robin"), parent=world.find("form"))


def fill_in(world, secret):
    widget(world, "form", sf.LocalMenu).is_open = True
    widget(world, "note", sf.Text).text = secret
    testing.set_slider(world, "volume", 0.25)
    testing.type_into(world, "who", secret)


def entered(world):
    fields = sorted(field.text for _, field in world.query(sf.TextField))
    return widget(world, "volume", sf.Slider).value, widget(world, "note", sf.Text).text, fields


def test_a_guest_gets_nothing_that_the_host_entered_in_a_local_menu():
    match = testing.Match(sf.Game(lobby, players=2), 1)
    host = match.peers[0].world
    fill_in(host, "hunter2")
    match.advance(0.5)

    guest = match.join().world
    match.settle()

    assert entered(guest) == (0.5, "Invitation", ["", "Robin"])
    assert entered(host) == (0.25, "hunter2", ["Robin", "hunter2"])
    assert b"hunter2" not in zipfile.ZipFile(io.BytesIO(save_of(host))).read("state.json")


def test_a_guest_keeps_what_it_entered_and_takes_what_steps_wrote():
    def count(world):
        widget(world, "level", sf.Choice).options = [f"tick {world.time.tick}"]

    game = sf.Game(lobby, fixed=[count], players=2)
    host, guest = game.start(), game.start()
    fill_in(guest, "mine")
    fill_in(host, "theirs")
    widget(host, "level", sf.Choice).options = ["theirs"]
    testing.set_checkbox(host, "mute", True)

    load_from_peer(guest, save_of(host))

    assert entered(guest) == (0.25, "mine", ["Robin", "mine"])
    assert not widget(guest, "mute", sf.Checkbox).checked
    assert widget(guest, "level", sf.Choice).option == widget(host, "level", sf.Choice).option


def test_each_machine_changes_its_own_settings_and_keys_in_a_match():
    def setup(world):
        sf.spawn_settings(world, world.spawn(sf.Hud(), sf.LocalMenu(), name="menu"))

    def note_jumps(world):
        jumpers = [each for each in world.players if world.input.player(each).pressed("jump")]
        if jumpers:
            world.spawn(name=f"jump by {jumpers[0]}")

    game = sf.Game(setup, fixed=[note_jumps], actions={"jump": "space"}, players=2)
    match = testing.Match(game, 2)
    host, guest = match.peers
    menu = widget(guest.world, "menu", sf.LocalMenu)
    menu.is_open = True
    tap(match, guest, "left", *["down"] * 4, "enter", "j")
    menu.is_open = False
    tap(match, guest, "f1", "j")
    match.advance(0.3)
    match.settle()

    chosen = [(it.world.settings.volume, it.input.label("jump")) for it in (host, guest)]
    assert chosen == [(1, "Space"), (0.95, "J")]
    assert host.world.find("jump by 1")


@pytest.mark.parametrize("frames_held", [0, 6])
def test_the_button_that_shuts_a_local_menu_presses_no_action(frames_held):
    def setup(world):
        world.spawn(sf.Button(focused=True), sf.LocalMenu(), name="resume")

    def resume(world):
        if world.events(sf.Clicked):
            widget(world, "resume", sf.LocalMenu).is_open = False

    peer = Peer(setup, frame=[resume])
    world, menu = peer.world, widget(peer.world, "resume", sf.LocalMenu)
    world.input.bind("fire", "pad_a")
    at_rest = peer.sample()
    menu.is_open = True
    world.input.press("pad_a")
    peer.frame()
    samples = [peer.sample() for _ in range(frames_held)]
    world.input.release("pad_a")
    samples.append(peer.sample())
    world.input.press("pad_a")

    assert not menu.is_open
    assert set(samples) == {at_rest}
    assert peer.sample() != at_rest


def test_actions_rest_while_the_player_types():
    peer = Peer(form)
    widget(peer.world, "who", sf.TextField).focused = True
    peer.world.input.press("space")

    assert peer.sample() == b""


@pytest.mark.parametrize(
    ("name", "value", "told"),
    [
        ("volume", 99.0, [("volume", 1)]),
        ("volume", "loud", []),
        ("volume", None, []),
        ("level", 3.0, []),
        ("level", -1.0, []),
        ("who", "a\nb", [("who", "a b")]),
        ("who", 1.0, []),
        ("ok", 1.0, []),
        ("bag", 1e300, []),
        ("belt", 0.0, []),
    ],
)
def test_a_value_that_no_player_could_give_is_not_taken(name, value, told):
    screen = Screen(form, players=2)
    link = screen.world._go_online(0)
    data = link._packing.pack(Intent(click=Click(screen.world.find(name), _hash(name), value)))

    link.give({1: data})
    screen.world.step()

    assert screen.fixed == told
