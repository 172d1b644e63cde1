"""`preload` and `preload_status`. A reader that waits at a gate stands for a slow file."""

import gc
import io
import multiprocessing
import sys
import threading
import warnings
import weakref
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import stepframe as sf
from stepframe import testing
from stepframe.engine.assets import pacing
from stepframe.engine.replay.player import Player, Recording
from stepframe.engine.replay.recorder import Recorder
from stepframe.host import sessions
from stepframe.systems.loading import preloading
from support.asset_samples import rich_gltf
from support.display import wait_for


class Slow:
    def __init__(self):
        self.gate, self.entered, self.reads = threading.Event(), threading.Event(), 0
        self.feature = sf.Feature("slow", readers={".slow": self.read})

    def read(self, path):
        self.reads += 1
        self.entered.set()
        assert self.gate.wait(20)
        return sf.make_model([sf.Node(path.stem)])

    def open_when_waited_for(self):
        def open_gate():
            wait_for(lambda: pacing._waiting, "a thread that waits for the load")
            self.gate.set()

        threading.Thread(target=open_gate).start()


@pytest.fixture
def slow(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("level.slow").write_text("")
    slow = Slow()
    yield slow
    slow.gate.set()
    for thread in threading.enumerate():
        if thread.name == "stepframe loading":
            thread.join()


def loading_game(slow, *files, seconds=0):
    def begin(world):
        sf.preload(world, *files or ["level.slow"], seconds=seconds)
        world.spawn(sf.Hud(), sf.Bar(0), name="bar")

    def show(world):
        world.get(world.find("bar"), sf.Bar).value = sf.preload_status(world).progress

    def leave(world):
        world.rng.random()
        if sf.preload_status(world).done:
            world.set_state("level")

    def enter_level(world):
        sf.spawn_model(world, sf.load_model("level.slow"), name=f"at {world.time.tick}")

    states = [
        sf.State("loading", enter=begin, fixed=[leave], frame=[show]),
        sf.State("level", enter=enter_level),
    ]
    return sf.Game(states=states, features=[slow.feature])


def finish_reading(world):
    wait_for(lambda: not sf.preload_status(world).waiting, "the load")


@pytest.mark.parametrize(("seconds", "tick"), [(0, 8), (0.5, 30)])
def test_a_load_ends_at_its_tick_however_late_its_file_is(slow, seconds, tick):
    world = loading_game(slow, seconds=seconds).start()
    world.step(tick - 1)
    assert (world.state, sf.preload_status(world)) == ("loading", (False, (), 0, True))

    slow.open_when_waited_for()
    world.step()

    assert world.find(f"at {tick}")
    assert (slow.reads, sf.preload_status(world)) == (1, (True, (), 1, False))


def test_a_loading_screen_is_deterministic_and_survives_a_save(slow):
    slow.gate.set()
    game = loading_game(slow)
    testing.assert_deterministic(game, steps=12)
    world, file = game.start(), io.BytesIO()
    world.step(3)
    world.save(file)
    loaded = sf.Game(states=game.states, features=game.features).start()
    loaded.step(20)
    loaded.load(io.BytesIO(file.getvalue()))

    for each in (world, loaded):
        each.step(9)
    assert loaded.find("at 8")
    assert loaded.checksum() == world.checksum()


def test_a_save_makes_the_game_read_no_file_outside_its_folders(slow, tmp_path):
    world, file = sf.Game().start(), io.BytesIO()
    sf.preload(world, tmp_path / "a.png", "../b.png", "~/c.png", "art/d.png")
    world.save(file)
    loaded = sf.Game().load(io.BytesIO(file.getvalue()))
    for each in (world, loaded):
        each.step(8)

    assert len(sf.preload_status(world).errors) == 4
    assert [error.partition(":")[0] for error in sf.preload_status(loaded).errors] == ["art/d.png"]


def test_a_window_holds_the_steps_for_a_late_file_and_its_recording_replays(slow, monkeypatch):
    clock = iter(np.arange(0, 100, 0.05).tolist())
    monkeypatch.setattr(sessions, "perf_counter", lambda: next(clock))
    game = loading_game(slow, seconds=0.25)
    world = game.start()
    live = sessions.Live(world, False, Recorder(world, Path("a.rec")))
    live.start_clock()
    for _ in range(20):
        live.advance()
    assert (world.time.tick, world.state) == (9, "loading")  # 15 may be one frame away.

    slow.gate.set()
    finish_reading(world)
    for _ in range(3):
        live.advance()
    live.close(normally=True)
    player = Player(Recording(Path("a.rec")), game.start())
    list(player.frames())

    assert world.find("at 15")
    assert (player.matched, player.world.checksum()) == (18, world.checksum())


def test_peers_leave_a_loading_screen_at_one_tick(slow):
    slow.gate.set()
    offline = loading_game(slow, seconds=0.25)
    game = sf.Game(states=offline.states, features=offline.features, players=2)
    match = testing.Match(game, 2, latency=0.05)

    match.advance(0.5)
    match.settle()

    assert all(peer.world.find("at 15") for peer in match.peers)


def test_a_step_sees_nothing_of_how_far_the_load_is(slow):
    seen = []
    world = sf.Game(fixed=[lambda world: seen.append(sf.preload_status(world))]).start()
    sf.preload(world, "absent.png")

    world.step(7)

    assert set(seen) == {(False, (), 0, False)}
    assert sf.preload_status(world).progress > 0


def test_asking_for_a_file_that_is_being_read_waits_and_shares_it(slow):
    world = loading_game(slow).start()
    assert slow.entered.wait(20)

    slow.open_when_waited_for()
    model = sf.load_model("level.slow", features=[slow.feature])
    world.step(8)

    assert slow.reads == 1
    assert world.get(world.find("at 8"), sf.ModelInstance).model is model


def test_bad_files_are_listed_and_a_second_try_reads_them_again(slow, world):
    Path("bad.png").write_text("no picture")
    rich_gltf().write(Path("good.glb"))
    sf.preload(world, "bad.png", "good.glb")
    sf.preload(world, Path("absent.ogg"))  # It takes the first two over.
    world.step(8)

    bad, absent = sf.preload_status(world).errors
    assert "bad.png: the file is not an image" in bad
    assert absent.startswith("absent.ogg: there is no such file")

    Image.new("RGB", (2, 2)).save("bad.png")
    sf.preload(world, "bad.png")
    assert not sf.preload_status(world).done
    world.step(8)
    assert sf.preload_status(world)[:2] == (True, ())


def test_a_fault_in_a_reader_is_raised_in_the_games_thread(slow):
    wrong = sf.Feature("wrong", readers={".slow": lambda path: None})
    world = sf.Game(features=[wrong]).start()
    sf.preload(world, "level.slow")
    world.step(8)

    with pytest.raises(sf.Error, match="A reader returns a Model"):
        sf.preload_status(world)


@pytest.mark.skipif(sys.platform != "linux", reason="fork is unsafe elsewhere")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_waits_for_a_load_so_that_the_child_gets_no_reader_halfway(slow):
    world = sf.Game(features=[slow.feature]).start()
    sf.preload(world, "level.slow")
    assert slow.entered.wait(20)
    slow.open_when_waited_for()
    job = world.cached(preloading._Running)._job

    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(not job.has_ended))
    child.start()
    child.join()

    assert child.exitcode == 0


def test_assets_are_kept_until_the_next_load_has_ended_and_no_world_is(slow):
    world = sf.Game().start()
    Image.new("RGB", (2, 2)).save("a.png")
    sf.preload(world, "a.png", "absent.png")
    world.step(8)
    sf.preload_status(world)
    image = weakref.ref(sf.load_texture("a.png").image)
    sf.preload(world)
    assert image() is not None

    world.step(8)
    sf.preload_status(world)
    assert image() is None

    sf.preload(world, "absent.png")
    gc.disable()
    try:
        dropped, world = weakref.ref(world), None
        assert dropped() is None
    finally:
        gc.enable()


def test_an_image_that_is_being_decoded_hides_none_of_the_games_warnings(slow, world, monkeypatch):
    def open_slowly(*arguments, real=Image.open, **options):
        slow.read(Path("a"))
        return real(*arguments, **options)

    Image.new("RGB", (2, 2)).save("a.png")
    monkeypatch.setattr(Image, "open", open_slowly)
    sf.preload(world, "a.png")
    assert slow.entered.wait(20)

    with pytest.raises(UserWarning):  # The tests turn warnings into errors.
        warnings.warn("mine", stacklevel=1)


def test_only_the_loading_thread_rests_and_not_while_it_is_waited_for(slow, world, monkeypatch):
    rests = []
    monkeypatch.setattr(pacing, "_WORK_SECONDS", 0)
    monkeypatch.setattr(pacing, "sleep", lambda _: rests.append(threading.current_thread()))
    for name in "abc":
        rich_gltf().write(Path(f"{name}.glb"))
    sf.load_model("a.glb")
    with pacing.hurrying():
        sf.preload(world, "b.glb")
        finish_reading(world)
    assert rests == []

    sf.preload(world, "c.glb")
    finish_reading(world)
    assert len(rests) > 10
    assert threading.current_thread() not in rests


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda world: sf.preload(world, "a.png", "notes.txt"), "what kind of file notes.txt is"),
        (lambda world: sf.preload(world, ["a.png"]), "must be a string or a Path"),
        (lambda world: sf.preload(world, "a.png", seconds=-1), "preload's seconds"),
        (lambda world: sf.preload("a.png"), "world"),
        (sf.preload_status, "Call sf.preload"),
        (lambda world: sf.warm(world, "a.png"), "use sf.preload"),
        (lambda world: sf.warm(world, [sf.Emitter()]), "an argument of its own"),
    ],
)
def test_a_bad_call_is_refused_and_changes_nothing(world, call, words):
    before = world.checksum()

    with pytest.raises(sf.Error, match=words):
        call(world)
    assert world.checksum() == before
