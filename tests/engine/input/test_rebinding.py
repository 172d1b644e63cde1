import io

import pytest

import stepframe as sf
from stepframe import testing
from support.options import ACTIONS, Run, make_game, tap

IJKL = sf.Axis2("j", "l", "k", "i")


@pytest.fixture
def game():
    return make_game()


def test_the_new_key_drives_the_action_and_the_old_one_does_not(game, world):
    world.input.bind("jump", "j")
    world.input.bind("move", [IJKL])

    tap(world, "space", "pad_a", "j")
    world.input.press("a")
    world.input.press("l")
    world.step(2)

    assert (world.resource(Run).jumps, world.resource(Run).x) == (1, 2)
    assert game.start().input.bindings["jump"] == game.actions["jump"] == ("space", "pad_a")


def test_none_gives_the_games_own_keys_back_and_an_empty_list_none(world):
    world.input.bind("move", [])
    world.input.press("d")
    assert world.input.axis2("move") == (0, 0)

    world.input.bind("move", None)

    assert world.input.axis2("move") == (1, 0)


def test_a_held_key_releases_the_action_that_it_loses_and_presses_none_that_it_gains(world):
    world.input.press("space")
    world.input.press("j")
    world.step()

    world.input.bind("jump", "k")
    world.step()
    assert (world.input.held("jump"), world.input.released("jump")) == (False, True)

    world.input.bind("jump", "j")
    world.step()
    assert (world.input.held("jump"), world.input.pressed("jump")) == (True, False)


def test_an_action_keeps_the_mouse(world):
    world.input.bind("look", IJKL)
    assert world.input.bindings["look"] == (sf.MouseLook(), IJKL)

    world.input.bind("look", ACTIONS["look"])
    assert world.input.bindings["look"] == tuple(ACTIONS["look"])


@pytest.mark.parametrize(
    ("action", "keys", "said"),
    [
        ("jmup", "j", "Did you mean 'jump'"),
        ("space", "j", "no action named 'space'"),
        (3, "j", "must be a str"),
        ("jump", ["j", "spcae"], "Did you mean 'space'"),
        ("jump", 7, "is a name"),
        ("jump", sf.WASD, "has no direction"),
        ("move", "j", "has a direction"),
        ("move", sf.MouseLook(), "settings.sensitivity"),
        ("look", sf.MouseLook(1), "settings.sensitivity"),
    ],
)
def test_a_bad_binding_is_refused_whole(game, world, action, keys, said):
    with pytest.raises(sf.Error, match=said):
        world.input.bind(action, keys)

    assert world.input.bindings == game.actions


@pytest.mark.parametrize(
    ("place", "key", "changed"),
    [
        (("jump",), "j", {"jump": ("j", "pad_a")}),
        (("jump",), "space", {}),
        (("jump",), "escape", {}),
        (("jump",), "pad_b", {}),
        (("jump", 1), "j", {}),
        (("jump", 2), "pad_b", {"jump": ("space", "pad_a", "pad_b")}),
        (("move", 0, "up"), "s", {"move": (sf.Axis2("a", "d", "w", "s"), sf.LEFT_STICK)}),
        (
            ("jump",),
            "w",
            {"jump": ("w", "pad_a"), "move": (sf.Axis2("a", "d", "s", "space"), sf.LEFT_STICK)},
        ),
    ],
)
def test_the_next_key_is_bound_or_swapped_or_cancels_and_presses_nothing(
    game, world, place, key, changed
):
    world.input.bind_next(*place)
    world.input.move_mouse(5, 5)
    assert world.input.pending_binding[: len(place)] == place

    tap(world, key)

    assert (world.input.presses, world.input.pending_binding) == (set(), None)
    assert world.input.bindings == game.actions | changed


def test_a_trigger_can_be_chosen_and_actions_that_share_a_key_by_design_are_not_swapped():
    actions = {"jump": ["space", "pad_a"], "talk": "space", "pause": "escape"}
    world = sf.Game(actions=actions).start()
    keys = world.input
    for action, key in ("jump", "j"), ("jump", "space"), ("pause", "p"), ("pause", "escape"):
        keys.bind_next(action)
        tap(world, key)
    keys.bind_next("jump", 1)
    keys.move_trigger("left", 0.3)
    keys.move_trigger("right", 1)

    changed = {"jump": ("space", "pad_right_trigger"), "talk": ("space",), "pause": ("escape",)}
    assert keys.bindings == changed


def test_a_place_that_an_action_lacks_is_refused_and_a_wait_can_be_ended(world):
    for place in ("move", 0), ("look", 0, "up"), ("jump", 0, "up"), ("jump", -1), ("roll",):
        with pytest.raises(sf.Error, match=r"index|no action"):
            world.input.bind_next(*place)
    world.input.bind_next("jump")
    world.input.bind_next(None)

    tap(world, "j")

    assert world.input.presses == {"j"}


def test_labels_follow_the_layout_and_the_bindings(world):
    keys = world.input
    names = "w", "left_shift", "slash", "numpad_1", "mouse_left", "jump", "move", "look"
    shown = "W", "Left Shift", "/", "Numpad 1", "Left click", "Space", "WASD", "Mouse"
    assert tuple(map(keys.label, names)) == shown
    assert [keys.label(name, gamepad=True) for name in ACTIONS] == ["Pad A", "Left stick", ""]

    for key, label in ("w", "Z"), ("a", "Q"):
        keys._feed(("label", key, label))
    keys.bind("jump", ["pad_y", "w"])

    assert (keys.label("move"), keys.label("jump")) == ("ZQSD", "Z")


def test_a_recording_has_the_keys_from_before_it_began_and_each_change(tmp_path):
    def rebind(world):
        if world.input.pressed("r"):
            world.input.bind("jump", "n")

    game = make_game(rebind)
    world = game.start()
    world.input.bind("jump", "j")
    with testing.record(world, tmp_path / "run.rec"):
        tap(world, "j", "space")
        world.input.bind_next("jump")
        tap(world, "k", "j", "k", "r", "k", "n")

    again = testing.replay(game, tmp_path / "run.rec")

    assert again.resource(Run).jumps == world.resource(Run).jumps == 3
    assert again.input.bindings["jump"] == ("n",)


def test_a_rollback_runs_its_steps_with_the_keys_and_settings_that_they_had(game):
    def play(world):
        if world.time.tick == 15:
            world.input.bind("move", IJKL)
        if world.time.tick == 5:
            world.settings.speed = 4
        world.input.press("d")

    testing.assert_deterministic(game, steps=20, play=play)


def test_neither_a_load_nor_a_games_own_rewind_brings_old_choices_back():
    kept = []
    game = make_game(lambda world: world.input.pressed("r") and world.restore(kept[0]))
    world, save = game.start(), io.BytesIO()
    kept.append(world.snapshot())
    world.save(save)
    before = world.checksum()
    world.input.bind("jump", "j")
    world.settings.speed = 4
    assert world.checksum() == before

    tap(world, "w", "r")
    assert (world.time.tick, world.settings.speed) == (0, 4)
    world.load(save)
    tap(world, "j")

    assert (world.resource(Run).jumps, world.settings.speed) == (1, 4)


def online_game(*systems):
    def begin(world):
        for player in range(2):
            hero = world.spawn(sf.Transform(), Run(0), name=f"hero {player}")
            rig = sf.FirstPerson(hero, sensitivity=0.001)
            world.spawn(sf.Transform(), sf.Camera(), rig, sf.ForPlayer(player))

    def jump(world):
        for player in world.players:
            run = world.get(world.find(f"hero {player}"), Run)
            run.jumps += world.input.player(player).pressed("jump")

    return sf.Game(begin, fixed=[jump, *systems], actions=ACTIONS, types=[Run], players=2)


def test_online_each_player_has_their_own_keys_and_mouse():
    match = testing.Match(online_game(), 2)
    guest = match.peers[1].world
    match.advance(0.1)
    guest.input.bind("jump", "j")
    guest.settings.sensitivity, guest.settings.invert_y = 3, True
    for peer in match.peers:
        peer.input.press("j")
        peer.input.move_mouse(10, 20)
    match.advance(0.3)
    match.settle()

    for peer in match.peers:
        assert [run.jumps for _, run in peer.world.query(Run)] == [0, 1]
        turns = [
            angle for _, it in peer.world.query(sf.FirstPerson) for angle in (it.yaw, it.pitch)
        ]
        assert turns == pytest.approx([-0.01, -0.02, -0.03, 0.06])
    assert match.peers[0].rollbacks
    assert (guest.settings.sensitivity, guest.input.bindings["jump"]) == (3, ("j",))


@pytest.mark.parametrize(
    "use",
    [
        lambda world: world.settings.volume,
        lambda world: world.settings.reset(),
        lambda world: world.input.bind("jump", "j"),
        lambda world: world.input.bindings,
        lambda world: world.input.label("jump"),
        sf.list_slots,
        lambda world: sf.delete_slot(world, "a"),
    ],
)
def test_an_online_step_cannot_use_what_only_one_machine_has(use):
    with pytest.raises(sf.Error, match=r"A step cannot .* in an online game"):
        testing.Match(online_game(use), 1).advance(0.1)


def choose(world, key, *place):
    world.input.bind_next(*place)
    tap(world, key)


def test_an_action_that_lost_its_only_keyboard_key_can_be_given_another():
    world = sf.Game(actions={"jump": ["space", "pad_a"], "use": "e"}).start()
    choose(world, "space", "use", 1)
    assert world.input.bindings["jump"] == ("pad_a",)

    choose(world, "pad_b", "jump", 1)
    choose(world, "j", "jump", 1)

    assert world.input.bindings["jump"] == ("pad_a", "j")


def test_a_chosen_key_never_costs_an_action_its_mouse_or_its_direction():
    actions = {"aim": ["q", "r", sf.MouseAim()], "move": ["z", sf.WASD], "use": "e"}
    world = sf.Game(actions=actions).start()
    for index, key in enumerate("qrz", 1):
        choose(world, key, "use", index)

    choose(world, "x", "aim", 1)
    choose(world, "i", "move", 1, "up")

    assert world.input.bindings["aim"] == ("x", sf.MouseAim())
    assert world.input.bindings["move"] == ("z", sf.Axis2("a", "d", "s", "i"))
    world.input.bind("move", sf.ARROWS)
    choose(world, "c", "move", 0)
    assert world.input.bindings["move"] == ("c", sf.ARROWS)
