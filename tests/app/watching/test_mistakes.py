"""A mistake stops the game at its last good step, and says where it is."""

import os

import pytest

import stepframe as sf
from stepframe.watching import checkpoints, polling

GAME = """
    def setup(world):
        world.spawn(sf.Transform(), name="it")
    def move(world):
        it = world.get(world.find("it"), sf.Transform)
        it.position += (world.rng.random(), world.input.held("w"), world.input.pressed("space"))
        world.spawn()
        assert world.time.tick != -1, "in a step"
    def show(world):
        assert world.time.tick != -2, "in a frame"
    game = sf.Game(setup, fixed=[move], frame=[show])
    game.run()
"""


def feed(world, tick):
    for key, at in (("w", 4), ("space", 8)):
        if tick == at:
            world.input.press(key)


def state(world):
    position = world.get(world.find("it"), sf.Transform).position.tolist()
    return world.time.tick, position, world.count(), world.rng.bit_generator.state


@pytest.mark.parametrize("share", [1e-9, 1e9], ids=["one snapshot", "one each frame"])
@pytest.mark.parametrize(
    ("old", "new", "last_good", "place"),
    [
        ("-1", "9", 8, "line 8, in move"),
        ("-1", "11", 10, "line 8, in move"),
        ("-2", "12", 12, "line 10, in show"),
    ],
)
def test_the_fix_goes_on_as_if_there_had_been_no_mistake(
    edited, monkeypatch, share, old, new, last_good, place
):
    monkeypatch.setattr(checkpoints, "_SHARE", share)
    monkeypatch.setattr(checkpoints, "_LONGEST_GAP", 1e9)
    world = edited.start(GAME)
    faultless = edited.main.game.start()
    expected = [state(faultless)]
    for tick in range(last_good + 1):
        feed(faultless, tick)
        faultless.step()
        expected.append(state(faultless))

    edited.edit(old, new)
    for frame in range(5):
        feed(world, 4 * frame)
        edited.play(seconds=4 / 60)

    assert f"game.py, {place}: assert world.time.tick != {new}" in edited.said
    assert state(world) == expected[last_good]
    edited.edit(f"!= {new}", "!= 0")
    edited.play()
    assert (edited.said, state(world)) == ("", expected[last_good + 1])


def test_a_slow_snapshot_is_taken_seldom(edited, monkeypatch):
    world, now, taken = edited.start(GAME), [0.0], []
    snapshot = world.snapshot

    def slow_snapshot():
        now[0] += 0.01
        taken.append(now[0])
        return snapshot()

    monkeypatch.setattr(checkpoints, "perf_counter", lambda: now[0])
    monkeypatch.setattr(world, "snapshot", slow_snapshot)
    for _ in range(120):
        now[0] += 1 / 60
        edited.play()

    assert len(taken) == 4


def test_what_is_pressed_during_the_stop_reaches_no_step(edited):
    world = edited.start(GAME.replace("-1", "2"))
    edited.play(3)

    edited.press("space")
    world.input.press("w")
    edited.edit("!= 2", "!= 0")
    edited.play()

    assert state(world)[1][1:] == [1, 0]


def test_a_syntax_error_names_its_line_and_holds_back_other_edits(edited):
    world = edited.start("import tuning\n" + GAME.replace("\n    ", "\n"), tuning="S = 1")
    edited.play()

    edited.edit("world.spawn()", "world.spawn(]")
    edited.edit("S = 1", "S = 2", "tuning.py")
    edited.play(3)

    assert edited.said.startswith("SyntaxError: closing parenthesis")
    assert "game.py, line 9: world.spawn(]" in edited.said
    assert (world.time.tick, edited.main.tuning.S) == (1, 1)
    edited.edit("(]", "()")
    edited.play()
    assert (edited.said, world.time.tick, edited.main.tuning.S) == ("", 2, 2)


def test_lines_are_right_in_a_function_that_has_only_moved(edited):
    edited.start(GAME.replace("-1", "3"))

    edited.edit("def setup", "\n" * 10 + "def setup")
    edited.play(3)

    assert "line 18, in move" in edited.said


def test_a_module_that_is_missing_then_broken_is_imported_once_mended(edited):
    edited.start(GAME)

    edited.edit("def setup", "import fresh\ndef setup")
    assert "No module named 'fresh'" in edited.said
    edited.write("fresh.py", "S = 1 / 0")
    os.utime(edited.folder, (1, 1))
    edited.play()
    assert "fresh.py, line 2: S = 1 / 0" in edited.said
    edited.edit("1 / 0", "5", "fresh.py")
    edited.edit("5", "6", "fresh.py")

    assert (edited.said, edited.main.fresh.S) == ("", 6)


def test_windows_line_ends_and_a_byte_order_mark_are_no_edit(edited):
    edited.start("MESH = sf.Mesh([(0, 0, 0)], mode='points')\nS = '''a\nb'''\nsf.Game().run()")
    mesh, text = edited.main.MESH, (edited.folder / "game.py").read_bytes()

    edited.save("game.py", b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n").replace(b"'a", b"'c"))

    assert (edited.said, edited.main.MESH, edited.main.S) == ("", mesh, "c\nb")


@pytest.mark.parametrize("junk", [b"S = '\xff'", b"S = 1\0", b"# coding: none\n"])
def test_a_file_that_is_not_python_is_a_mistake_like_any_other(edited, junk):
    edited.start("import tuning\nsf.Game().run()", tuning="S = 1")

    edited.save("tuning.py", junk)
    assert "Error" in edited.said
    edited.save("tuning.py", "S = 2")

    assert (edited.said, edited.main.tuning.S) == ("", 2)


def test_a_deleted_file_leaves_the_game_running_and_is_taken_when_it_is_back(edited):
    world = edited.start("import tuning\nsf.Game().run()", tuning="S = 1")

    (edited.folder / "tuning.py").unlink()
    edited.play()
    assert (edited.said, world.time.tick) == ("", 1)
    assert "tuning.py has gone" in edited.watch.notices[0]
    edited.save("tuning.py", "S = 2")

    assert edited.main.tuning.S == 2


def test_a_world_that_no_snapshot_can_hold_still_takes_edits(edited):
    world = edited.start("""
        def setup(world): world.set_resource(each for each in "abc")
        def check(world): assert world.time.tick < 3
        sf.Game(setup, fixed=[check]).run()
    """)
    edited.play(5)
    assert "cannot go back" in edited.watch.notices[0]

    edited.edit("< 3", "< 30")
    edited.play()

    assert (edited.said, world.time.tick) == ("", 4)


def test_a_save_is_reported_once_when_the_editor_has_done(tmp_path, monkeypatch):
    path, poller, now = tmp_path / "a.py", polling.Poller(), [0.0]
    monkeypatch.setattr(polling.time, "monotonic", lambda: now[0])
    monkeypatch.setattr(polling.time, "time", lambda: 0.0)  # As if the file's clock were ahead.
    path.write_text("old")
    files, reports = {path: polling.stamp(path)}, []

    def wait(seconds):
        reports.append(poller.saved(files))
        now[0] += seconds
        reports.append(poller.saved(files))

    path.rename(tmp_path / "a.py~")
    wait(0.2)
    path.write_text("")
    wait(0.2)
    path.write_text("new,")
    wait(0.01)
    path.write_text("new, and formatted")
    wait(0.05)
    wait(9)

    assert reports == [[]] * 7 + [[path], [], []]
