"""Widgets in a match, over a line with delay and loss."""

import pytest

import stepframe as sf
from stepframe import testing
from stepframe.engine.input.intent import Click, Intent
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
