import io
import runpy

import pytest

import stepframe as sf
from stepframe import testing
from stepframe.scaffold import write_game
from support.options import ACTIONS, Options, Run, Shadows, begin, make_game


def show(world):
    begin(world)
    sf.spawn_settings(world)


def said(world, name):
    return world.get(world.find(name), sf.Text).text


def use_every_kind(world):
    testing.set_slider(world, "volume", 0.25)
    testing.set_slider(world, "lives", 7)
    testing.set_checkbox(world, "subtitles", False)
    testing.set_choice(world, "shadows", "Off")
    testing.type_into(world, "nickname", "Zoë")
    testing.click_button(world, "jump 0")
    assert said(world, "jump 0") == "Press a key…"
    testing.press_keys(world, "w")


def assert_every_kind_changed(world):
    chosen = world.settings
    assert (chosen.volume, chosen.lives, chosen.subtitles) == (0.25, 7, False)
    assert (chosen.shadows, chosen.nickname) == (Shadows.OFF, "Zoë")
    assert (said(world, "jump 0"), said(world, "move 0 up")) == ("W", "Space")


@pytest.fixture
def game():
    return make_game(setup=show)


@pytest.mark.parametrize("paused", [False, True])
def test_each_widget_changes_its_setting_and_a_replay_does_too(game, tmp_path, paused):
    world = game.start(settings={"volume": 0.5})
    assert world.get(world.find("volume"), sf.Slider).value == 0.5
    with testing.record(world, tmp_path / "run.rec"):
        world.time.paused = paused
        use_every_kind(world)
        world.time.paused = False
        world.advance(0.1)

    for each in world, testing.replay(game, tmp_path / "run.rec"):
        assert_every_kind_changed(each)
        assert (each.input.pending_binding, each.resource(Run).jumps) == (None, 0)
        assert {"25%", "7", "Extra lives"} <= {text.text for _, text in each.query(sf.Text)}


def test_a_gamepad_alone_reaches_a_button_and_rebinds_it_without_moving_the_focus():
    def setup(world):
        begin(world)
        sf.spawn_settings(world, settings=["volume"], actions={"jump": "Hop"})

    world = make_game(setup=setup).start()

    testing.press_keys(world, "pad_left", "pad_down", "pad_right", "pad_a", "pad_up")

    assert (world.settings.volume, world.input.bindings["jump"]) == (0.75, ("space", "pad_up"))
    assert world.get(world.find("jump 1"), sf.Button).focused


@pytest.mark.parametrize("paused", [False, True])
def test_a_save_that_was_made_at_the_screen_shows_todays_settings(world, paused):
    save = io.BytesIO()
    world.time.paused = paused
    use_every_kind(world)
    world.save(save)
    world.settings.reset()

    world.load(save)
    world.time.paused = False
    world.advance(0.1)

    assert (world.settings.volume, world.input.pending_binding) == (0.8, None)
    assert world.get(world.find("volume"), sf.Slider).value == 0.8
    assert said(world, "jump 0") == "Space"


def online_game(*on_the_menu):
    def setup(world):
        sf.spawn_settings(world, world.spawn(sf.Hud("center"), *on_the_menu, name="menu"))

    return sf.Game(setup, actions=ACTIONS, settings=Options, players=2)


def test_online_a_local_menu_changes_only_its_own_players_settings():
    match = testing.Match(online_game(sf.LocalMenu()), 2)
    host, guest = (peer.world for peer in match.peers)
    match.advance(0.1)
    guest.get(guest.find("menu"), sf.LocalMenu).is_open = True

    use_every_kind(guest)
    host.input.press("space")
    match.advance(0.5)
    match.settle()

    assert_every_kind_changed(guest)
    assert (host.settings.volume, host.input.label("jump")) == (0.8, "Space")


def test_online_a_shared_widget_warns_and_changes_no_setting():
    match = testing.Match(online_game(), 2)
    match.advance(0.1)

    with pytest.warns(sf.StepframeWarning, match="'volume'.*sf.LocalMenu"):
        testing.set_slider(match.peers[0].world, "volume", 0.25)
    match.settle()

    assert [peer.world.settings.volume for peer in match.peers] == [0.8, 0.8]


def test_a_games_own_widgets_keep_their_words_and_cannot_leave_a_settings_range():
    world = make_game().start(settings={"difficulty": "hard"})
    column = world.spawn(sf.Hud(stack="column"))
    choice = sf.Choice(["Facile", "Difficile"])
    world.spawn(choice, sf.ForSetting("difficulty"), parent=column)
    world.spawn(sf.Slider(0, 0, 99), sf.ForSetting("lives"), parent=column, name="lives")

    testing.set_slider(world, "lives", 50)

    assert (choice.option, world.settings.lives) == ("Difficile", 9)


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ((sf.Slider(), sf.ForSetting("volme")), "'mine'.*Did you mean 'volume'"),
        ((sf.Slider(), sf.ForSetting("subtitles")), "'mine'.*Give it a Checkbox"),
        ((sf.Text(), sf.ForKey("jmup")), "Did you mean 'jump'"),
        ((sf.Text(), sf.ForKey("move")), "'move' has no key with the index and direction 0 None"),
    ],
)
def test_a_tie_to_what_the_game_lacks_is_an_error(parts, words):
    world = make_game().start()
    world.spawn(*parts, name="mine")

    with pytest.raises(sf.Error, match=words):
        world.advance(1 / 60)


@pytest.mark.parametrize(
    "options", [{"settings": "volume"}, {"settings": ["x"]}, {"actions": ["x"]}, {"size": 3}]
)
def test_a_bad_screen_spawns_nothing(options):
    world = make_game().start()

    with pytest.raises(sf.Error):
        sf.spawn_settings(world, **options)

    assert world.count() == 0


def test_a_new_game_has_a_screen_at_which_a_key_can_be_chosen(tmp_path):
    write_game(tmp_path)
    world = runpy.run_path(str(tmp_path / "game.py"))["game"].start()

    testing.press_keys(world, "escape")
    testing.click_button(world, "move 0 right")
    testing.press_keys(world, "l", "escape")
    world.input.press("l")
    world.step(30)

    assert world.get(world.find("player"), sf.Transform).position.x == pytest.approx(3)


@pytest.mark.parametrize("is_hidden", [False, True])
def test_the_wait_for_a_key_ends_with_its_screen(is_hidden, tmp_path):
    def shut(world):
        if world.time.tick == 10:
            ((screen, _),) = world.query(sf.Scroll)
            world.add(screen, sf.Hidden()) if is_hidden else world.despawn(screen)

    game = sf.Game(sf.spawn_settings, fixed=[shut], actions={"jump": "space"})
    world = game.start()
    with testing.record(world, tmp_path / "wait.rec"):
        testing.click_button(world, "jump 0")
        world.advance(1 / 60)
        assert world.input.pending_binding == ("jump", 0, None)
        for _ in range(10):
            world.advance(1 / 60)
        testing.press_keys(world, "w")

    assert world.input.label("jump") == "Space"
    assert testing.replay(game, tmp_path / "wait.rec").input.label("jump") == "Space"


def test_keys_move_a_games_own_slider_for_a_whole_number():
    world = make_game().start()
    world.spawn(sf.Slider(3, 1, 9, focused=True), sf.ForSetting("lives"))

    testing.press_keys(world, "right", "right", "right", "left")

    assert world.settings.lives == 5


@pytest.mark.parametrize(
    ("declared", "shown"),
    [
        ((0.002, 0.0005, 0.004), "0.002"),
        ((0.025, 0, 1, 0.005), "2.5%"),
        ((1.0, 0, 1), "100%"),
        ((1.2345, 0, 10), "1.23"),
        ((-0.001, -1, 1), "0"),
        ((1234560.0,), "1234560"),
    ],
)
def test_a_number_is_shown_with_the_digits_that_its_slider_changes(declared, shown):
    class Fine(sf.Settings):
        amount: float = sf.setting(*declared)

    world = sf.Game(settings=Fine).start()
    world.spawn(sf.Text(), sf.ForSetting("amount"), name="amount")
    world.advance(1 / 60)

    assert said(world, "amount") == shown
