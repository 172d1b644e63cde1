"""Scripts in saves, rollbacks, recordings and matches."""

import enum
import io
import pickle
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

import stepframe as sf
from stepframe import testing
from stepframe.engine.kernels import scripts as k
from support.saves import array_of, columns_of, edit_save
from support.scripted import Notes, Poked, note, notes, noting, slide

ROOT = Path(__file__).parents[3]
WAVE = sf.Clip("wave", [sf.Channel(None, "scale", [0, 0.2], [(1, 1, 1), (2, 2, 2)])])


class Mood(enum.Enum):
    CALM = 1


@dataclass
class Purse:
    gold: int = 0


def is_rich(world, gold):
    return world.resource(Purse).gold >= gold


def spark(world, owner, tint):
    place = sf.Transform(world.rng.uniform(-1, 1, 3))
    fade = sf.Tween(sf.SELF, sf.Tint, "alpha", 0, 0.15, "expo_out")
    world.spawn(place, tint, sf.Script(fade, despawn=True), parent=owner)


def setup(world):
    world.set_resource(Purse())
    caption = world.spawn(sf.Hud(), sf.Text())
    actor = world.spawn(sf.Transform(), sf.Animator([WAVE]))
    turn = sf.Quat.from_axis_angle((0, 1, 0), 2)
    scene = sf.Script(
        sf.Together(
            sf.Repeat(sf.Tween(actor, sf.Transform, "rotation", turn, 0.2, relative=True), times=3),
            sf.Tween(None, Purse, "gold", 50, 0.5, "bounce_out"),
            [sf.WaitUntil(is_rich, 30), sf.Emit(Poked(actor)), sf.PlayClip(actor, "wave")],
            [sf.WaitFor(Poked, entity=actor), sf.Tween(caption, sf.Text, "color", "red", 0.3)],
            [sf.Wait(0.1), slide(5, 30, actor), noting([Mood.CALM, sf.Vec3(1, 2, 3), {"a": None}])],
        ),
        sf.Repeat(sf.Call(spark, actor, sf.Tint("gold")), sf.Wait(0.05)),
    )
    world.spawn(scene, name="scene")


def nudge(world):
    for player in world.players:
        if world.input.player(player).pressed("jump"):
            world.spawn(sf.Script(slide(player, 9, 2), despawn=True))


TYPES = [Mood, Notes, Poked, Purse, is_rich, note, spark]


def scene_game(**more):
    return sf.Game(setup, fixed=[nudge], actions={"jump": ["space"]}, **{"types": TYPES} | more)


def saved(world):
    file = io.BytesIO()
    world.save(file)
    return file


def test_a_scene_is_the_same_at_any_frame_rate_and_through_rollbacks():
    testing.assert_deterministic(scene_game(), steps=60)


def test_a_scene_goes_on_bit_for_bit_from_a_save_or_a_snapshot_of_any_step():
    game = scene_game()
    world, marks, sums = game.start(), [], []
    for tick in range(60):
        if tick % 7 == 0:
            marks.append((tick, saved(world), world.snapshot()))
        world.step()
        sums.append(world.checksum())

    for tick, file, snapshot in marks:
        loaded, other = game.load(file), game.start()
        other.restore(snapshot)
        world.restore(snapshot)
        for each in (loaded, other, world):
            each.step(60 - tick)
            assert each.checksum() == sums[-1], tick
            assert each.get(1, sf.Text).color == (1, 0, 0, 1)
    assert world.count(sf.Tint) == 3


def test_a_scene_that_is_saved_halfway_goes_on_in_a_new_process(tmp_path):
    world = scene_game().start()
    world.step(20)
    world.save(tmp_path / "half.save")
    world.step(50)
    program = (
        "import runpy, sys; sys.path.append('tests')\n"
        "world = runpy.run_path(sys.argv[1])['scene_game']().load(sys.argv[2])\n"
        "world.step(50); print(world.checksum())"
    )
    command = [sys.executable, "-c", program, __file__, str(tmp_path / "half.save")]

    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)

    assert result.stdout.strip() == world.checksum(), result.stderr


def test_a_scene_plays_in_a_match_with_rollbacks_and_a_late_joiner():
    match = testing.Match(scene_game(players=3), 2, latency=0.06)
    for round_ in range(6):
        keys = match.peers[round_ % 2].input
        keys.press("space") if round_ % 4 < 2 else keys.release("space")
        match.advance(0.1)
        if round_ == 1:
            match.join()
    match.advance(0.5)
    match.settle()

    assert len({peer.world.checksum() for peer in match.peers}) == 1
    assert all(len(notes(peer.world)) == 1 for peer in match.peers)
    assert sum(peer.rollbacks for peer in match.peers)


def test_a_recording_of_a_scene_replays(tmp_path):
    world = scene_game().start()
    with testing.record(world, tmp_path / "scene.rec"):
        for frame in range(30):
            world.input.press("space") if frame % 8 < 4 else world.input.release("space")
            world.advance(0.023)

    assert testing.replay(scene_game(), tmp_path / "scene.rec").checksum() == world.checksum()


def test_a_checksum_tells_apart_steps_that_have_yet_to_run():
    steps = [noting(1), noting(2), sf.Call(is_rich, 1), sf.Emit(Poked(1)), sf.Emit(Poked(2))]
    worlds = [sf.Game().start() for _ in steps]
    for world, step in zip(worlds, steps, strict=True):
        world.spawn(sf.Script(sf.Wait(1), step))

    assert len({world.checksum() for world in worlds}) == len(steps)


@pytest.mark.parametrize("missing", [spark, Poked, Mood])
def test_a_save_and_a_load_name_what_the_game_has_not_listed(missing):
    lacking = scene_game(types=[each for each in TYPES if each is not missing])

    with pytest.raises(sf.Error, match=rf"types=\[{missing.__name__}\]"):
        saved(lacking.start())
    with pytest.raises(sf.AssetError, match=f"{missing.__name__}, which this game does not know"):
        lacking.load(saved(scene_game().start()))


@pytest.mark.parametrize("name", ["print", "World.save", "setup", "Purse", "py.list", "sf.Call"])
def test_a_save_can_call_nothing_but_a_listed_function(tmp_path, name):
    def redirect(document, _):
        calls = (each["arguments"] for each in document["objects"] if each["type"] == "sf.Call")
        next(calls)["function"] = {"function": name}

    scene_game().start().save(tmp_path / "a.save")
    edit_save(tmp_path / "a.save", redirect)

    with pytest.raises(sf.AssetError, match=r"does not know|which that is not"):
        scene_game().load(tmp_path / "a.save")


@pytest.mark.parametrize(
    ("column", "value"),
    [(k.AT, 999), (k.AT, -1), (k.AT, 1.5), (k.AT, 4), (k.COUNTED, -1), (k.START, float("nan"))],
)
def test_a_save_with_a_script_at_no_step_of_its_own_is_refused(tmp_path, column, value):
    def damage(document, arrays):
        array_of(columns_of(document, "Script")["_lanes"]["items"], arrays)[column] = value

    world = scene_game().start()
    world.step(3)
    world.save(tmp_path / "a.save")
    edit_save(tmp_path / "a.save", damage)

    with pytest.raises(sf.AssetError, match="A Script is at a step"):
        world.load(tmp_path / "a.save")


def test_engine_functions_can_be_listed_and_called():
    game = sf.Game(types=[sf.World.add, sf.fade_to], states=[sf.State("a"), sf.State("b")])
    world = game.start()
    steps = sf.Call(sf.fade_to, "b", 0.1), sf.Call(sf.World.add, sf.SELF, sf.Script(sf.Wait(0)))
    world.spawn(sf.Script(steps))

    world = game.load(saved(world))
    world.step(9)

    assert (world.state, world.get(1, sf.Script).steps) == ("b", (sf.Wait(0),))


def test_types_refuses_a_function_that_a_script_could_not_call():
    with pytest.raises(sf.Error, match="first parameter world"):
        sf.Game(types=[scene_game])
    with pytest.raises(sf.Error, match="a lambda"):
        sf.Game(types=[lambda world: None])


@dataclass
class Wallet:
    coins: int = 0
    debts: int = 4


def remark(world, what):
    note(world, what)


def test_a_saved_script_follows_renamed_functions_classes_and_fields():
    world = sf.Game(types=[Purse, note]).start()
    steps = sf.Tween(sf.SELF, Purse, "gold", 8, 0.1), sf.Emit(Purse(3)), sf.WaitFor(Purse, gold=3)
    world.spawn(Purse(), sf.Script(steps, noting(Purse(5))))
    world.step(2)
    renamed = {"note": "remark", "Purse": "Wallet", "Purse.gold": "Wallet.coins"}

    world = sf.Game(types=[Wallet, remark], renamed=renamed).load(saved(world))
    world.step(5)

    assert (world.get(1, Wallet), notes(world)) == (Wallet(8, 4), [(7, Wallet(5, 4))])


def greet(world, name, *, to, function=None):
    note(world, (name, to, function))
    return True


@pytest.mark.parametrize("kind", [sf.Call, sf.WaitUntil])
def test_keyword_arguments_are_passed_on_and_saved(kind):
    game = sf.Game(types=[greet])
    world = game.start()
    entity = world.spawn(sf.Script(kind(greet, "Ada", to=sf.SELF, function=[1])))

    world = game.load(io.BytesIO(saved(world).getvalue()))
    world.step()

    assert notes(world) == [(1, ("Ada", entity, [1]))]


def test_steps_can_be_pickled_for_a_worker_process():
    world = scene_game().start()
    *_, repeat = world.get(world.find("scene"), sf.Script).steps
    steps = repeat, slide(1, 2), sf.Emit(Poked()), sf.Together(sf.WaitFor(Poked, how="hard"))

    assert pickle.loads(pickle.dumps(steps)) == steps


def test_a_script_of_the_deepest_nesting_can_be_saved():
    step = sf.Wait(1)
    for _ in range(31):
        step = sf.Together(step)
    world = sf.Game().start()
    world.spawn(sf.Script(step))
    world.step()

    assert sf.Game().load(io.BytesIO(saved(world).getvalue())).checksum() == world.checksum()


PLAIN_GAME = """
import sys
import stepframe as sf

world = sf.Game().load(sys.argv[1])
world.step(45)
print(world.get(1, sf.Transform).position.x, world.get(2, sf.Hud).opacity)
"""


def test_waits_and_tweens_of_the_engines_components_load_in_a_game_that_lists_nothing(tmp_path):
    world = sf.Game().start()
    door, caption = world.spawn(sf.Transform()), world.spawn(sf.Hud())
    fade = sf.Tween(caption, sf.Hud, "opacity", 0, 1, "linear")
    world.spawn(sf.Script(sf.Wait(0.5), slide(4, 60, door), fade))
    world.step(60)
    world.save(tmp_path / "game.save")

    command = [sys.executable, "-c", PLAIN_GAME, tmp_path / "game.save"]
    done = subprocess.run(command, capture_output=True, text=True)

    assert done.stdout.split() == ["4.0", "0.75"], done.stderr
