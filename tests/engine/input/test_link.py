"""A player's input as bytes, and what a step can read while online."""

import io
import math
import random

import pytest

import stepframe as sf

ACTIONS = {"move": [sf.WASD, sf.LEFT_STICK], "jump": ["space", "pad_a"], "gas": "pad_right_trigger"}
WITH_MOUSE = ACTIONS | {"look": sf.MouseLook(1), "aim": sf.MouseAim()}


def online(actions=ACTIONS, local=1, **options):
    world = sf.Game(actions=actions, players=3, **options).start()
    return world, world._go_online(local)


def step(world, link, inputs):
    link.give(inputs)
    world.step()


def reading(keys):
    flags = keys.held("jump"), keys.pressed("jump"), keys.released("jump"), keys.held("move")
    return (*keys.axis2("move"), keys.value("move"), keys.value("gas"), *flags)


def test_a_peer_reads_what_the_sender_would_offline_to_within_rounding():
    chance, seen = random.Random(1), []
    offline = sf.Game(actions=ACTIONS).start()
    sender, out = online()
    peer, link = online(local=0, fixed=[lambda w: seen.append(reading(w.input.player(1)))])
    for tick in range(1, 300):
        for _ in range(chance.randrange(3)):
            x, y = chance.uniform(-1, 1), chance.uniform(-1, 1)
            key = chance.choice(["w", "a", "s", "d", "space", "pad_a", "f1"])
            name, *arguments = chance.choice(
                [
                    ("press", key),
                    ("release", key),
                    ("release", key),
                    ("release_all",),
                    ("move_stick", "left", x, y),
                    ("move_trigger", "right", abs(x)),
                ]
            )
            getattr(offline.input, name)(*arguments)
            getattr(sender.input, name)(*arguments)
        data = out.sample(tick)
        offline.step()
        step(peer, link, {1: data})

        assert seen[-1] == pytest.approx(reading(offline.input), abs=5e-4)
        assert math.hypot(*seen[-1][:2]) <= 1
        assert len(data) <= 9


def test_keys_and_round_numbers_arrive_exactly_in_few_bytes():
    seen = []
    world, link = online(fixed=[lambda w: seen.append(w.input.player(1).axis2("move"))])
    assert link.sample(1) == b""
    world.input.press("w")
    world.input.press("d")
    keys = link.sample(2)
    world.input.player(1).set(move=(0.1, -0.333))
    for data in (keys, link.sample(3)):
        step(world, link, {1: data})

    assert len(keys) <= 2
    assert seen == [(1 / math.sqrt(2),) * 2, (0.1, -0.333)]


def test_what_no_action_uses_is_not_sent():
    world, link = online()
    world.input.press("f7")
    world.input.move_mouse(30, 4)
    world.input.scroll(0, 1)
    world.input.type_text("secret")
    world.input.window_size = 10, 10

    assert link.sample(1) == b""


def test_a_prediction_keeps_what_is_held_and_repeats_no_press_or_movement():
    seen = []

    def read(world):
        keys = world.input.player(1)
        seen.append(
            (keys.held("jump"), keys.pressed("jump"), keys.axis2("look"), keys.axis2("aim"))
        )

    world, link = online(WITH_MOUSE, fixed=[read])
    world.input.press("space")
    world.input.move_mouse(3, 4, to=(640 + 180, 360))
    data = link.sample(1)
    step(world, link, {1: data})
    step(world, link, {1: link.predict(data)})

    assert seen == [(True, True, (3, -4), (0.5, 0)), (True, False, (0, 0), (0.5, 0))]
    assert link.predict(data) == link.sample(2)


def test_slow_mouse_movement_adds_up():
    seen = []
    world, link = online(WITH_MOUSE, fixed=[lambda w: seen.append(w.input.axis2("look")[0])])
    for tick in range(100):
        world.input.move_mouse(0.01, 0)
        step(world, link, {1: link.sample(tick)})

    assert sum(seen) == 1


def test_any_bytes_are_either_refused_or_within_range():
    chance, seen = random.Random(2), []
    world, link = online(WITH_MOUSE, fixed=[lambda w: seen.append(reading(w.input.player(0)))])
    for _ in range(3000):
        data = chance.randbytes(chance.choice([1, 2, 3, 5, 8, link.max_bytes + 1]))
        try:
            link.check(data)
        except sf.Error:
            continue
        link.check(link.predict(data))
        step(world, link, {0: data})

    assert 20 < len(seen) < 1500
    assert all(abs(x) <= 1 and abs(y) <= 1 and 0 <= gas <= 1 for x, y, _, gas, *_ in seen)


def test_the_signature_follows_the_actions_and_not_their_keys():
    signature = online()[1].signature

    assert online(ACTIONS | {"jump": "j"})[1].signature == signature
    assert online(ACTIONS | {"jump": sf.ARROWS})[1].signature != signature


def test_joining_and_leaving_follow_from_who_is_given_and_roll_back():
    seen = []
    kinds = sf.PlayerJoined, sf.PlayerLeft
    world, link = online(fixed=[lambda w: seen.append([e for k in kinds for e in w.events(k)])])
    step(world, link, {1: b"", 0: b""})
    before = world.snapshot()
    step(world, link, {0: b"", 2: b""})
    assert world.players == (0, 2)
    world.restore(before)
    step(world, link, {0: b"", 1: b""})

    joined, left = kinds
    assert seen == [[joined(0), joined(1)], [joined(2), left(1)], []]


def test_a_rollback_or_a_load_leaves_this_machines_devices_alone():
    world, link = online()
    before, file = world.snapshot(), io.BytesIO()
    world.save(file)
    world.input.press("space")
    world.input.window_size = 10, 20
    world.restore(before)
    world.load(io.BytesIO(file.getvalue()))

    assert world.input.held("jump")
    assert world.input.window_size == (10, 20)
    assert link.predict(data := link.sample(1)) != data != b""


def test_a_save_holds_nothing_of_the_hosts_devices():
    world, _ = online()
    world.input.press("space")
    world.input.type_text("secret")
    file = io.BytesIO()
    world.save(file)
    loaded = sf.Game(actions=ACTIONS, players=3).load(io.BytesIO(file.getvalue()))
    loaded.step()

    assert not loaded.input.held("space")
    assert not loaded.input.text


@pytest.mark.parametrize(
    "read",
    [
        *(f"keys.{name}" for name in ("mouse_delta", "mouse_position", "wheel", "text", "pads")),
        *("keys.window_size", "keys.held('w')", "keys.value('jump', pad=0)"),
        *("keys.player(1).pressed('space')", "keys.press('w')", "keys.player(2).set(jump=True)"),
    ],
)
def test_a_step_that_uses_devices_gets_an_error(read):
    world, link = online(fixed=[lambda w: eval(read, {"keys": w.input})])

    with pytest.raises(sf.Error, match=r"A step cannot .* in an online game"):
        step(world, link, {1: b""})


def test_a_step_that_names_no_player_reads_them_all():
    seen = []
    world, link = online(fixed=[lambda w: seen.append((w.input.pressed("jump"), w.input.presses))])
    world.input.press("space")
    data = link.sample(1)
    step(world, link, {0: b"", 1: b""})
    step(world, link, {0: data, 1: b""})

    assert seen == [(False, set()), (True, {"jump"})]


def test_a_frame_gets_another_players_press_once_however_often_its_step_runs():
    seen = []
    world, link = online(frame=[lambda w: seen.append(w.input.player(0).pressed("jump"))])
    world.input.press("space")
    data, before = link.sample(1), world.snapshot()
    for given in (b"", data, data):
        world.restore(before)
        step(world, link, {0: given})
        world.advance(0)

    assert seen == [False, True, False]


def test_another_players_input_cannot_be_set():
    with pytest.raises(sf.Error, match="Player 0 is not at this machine"):
        online()[0].input.player(0).set(jump=True)
