import json
from itertools import count

import pytest

import stepframe as sf
from stepframe import testing
from stepframe.engine.replay import recorder
from support.busy_game import game
from support.kinds import Health, Note


@pytest.fixture
def played(tmp_path, rng):
    """A world that was played with uneven frames, input and a pause, and its recording."""
    world, path = game.start(7, hz=50), tmp_path / "run.rec"
    with testing.record(world, path):
        for frame in range(60):
            (world.input.press if rng.random() < 0.5 else world.input.release)("space")
            world.input.move_mouse(*rng.normal(size=2))
            world.time.paused = 20 <= frame < 25
            world.step(int(frame == 22))
            world.advance(rng.uniform(0, 0.05))
    return world, path


def test_a_replay_ends_where_the_recording_did(played):
    world, path = played

    again = testing.replay(game, path)

    assert (again.checksum(), again.time.alpha) == (world.checksum(), world.time.alpha)
    assert again.time.tick > 50


@pytest.mark.parametrize(
    ("entities", "words"), [(1, "at step 17"), (2500, "between steps 13 and 18")]
)
def test_the_first_step_that_differs_is_reported(tmp_path, entities, words):
    def versions(tick):
        def setup(world):
            world.spawn_many(entities, Health())

        return sf.Game(setup, fixed=[lambda w: w.time.tick == tick and w.despawn(1)])

    with testing.record(world := versions(99).start(), tmp_path / "a"):
        world.step(30)

    with pytest.raises(AssertionError, match=words):
        testing.replay(versions(17), tmp_path / "a")
    assert not testing.replay(versions(17), tmp_path / "a", check=False).exists(1)


def test_a_recording_cut_anywhere_plays_as_far_as_it_goes(played, rng):
    whole = played[1].read_bytes()
    ticks = []

    for length in sorted(rng.integers(whole.index(b"\n"), len(whole), 8)):
        played[1].write_bytes(whole[:length])
        ticks.append(testing.replay(game, played[1]).time.tick)

    assert ticks == sorted(ticks)
    assert ticks[0] < ticks[-1]


def test_the_frame_that_crashed_is_in_the_file_before_anything_closes_it(tmp_path):
    fragile = sf.Game(fixed=[lambda world: 1 / (not world.input.pressed("x"))])
    with testing.record(world := fragile.start(), tmp_path / "a"):
        world.advance(0.1)
        world.input.press("x")
        with pytest.raises(ZeroDivisionError):
            world.advance(0.1)

        with pytest.raises(ZeroDivisionError):
            testing.replay(fragile, tmp_path / "a")


def test_input_that_a_system_feeds_is_not_fed_twice(tmp_path):
    bot = sf.Game(
        fixed=[lambda w: w.input.move_mouse(1, 0), lambda w: w.spawn(Note(w.input.mouse_delta))]
    )
    with testing.record(world := bot.start(), tmp_path / "a"):
        world.advance(0.1)

    assert testing.replay(bot, tmp_path / "a").checksum() == world.checksum()


@pytest.mark.parametrize(
    ("line", "text", "words"),
    [
        (0, "hello", "not a Stepframe recording"),
        (0, {"format": "stepframe recording", "version": 3}, "format 3.*Upgrade"),
        (0, {"format": "stepframe recording", "version": 1}, "its seed"),
        (5, ["frame", -1], "line 6 is damaged"),
        (5, ["input", "press", "nokey", 0], "line 6 is damaged"),
        (5, ["dance"], "line 6 is damaged.*frame.*dance"),
    ],
)
def test_a_damaged_or_newer_file_is_explained(played, line, text, words):
    lines = played[1].read_text().splitlines()
    lines[line] = json.dumps(text)
    played[1].write_text("\n".join(lines))

    with pytest.raises(sf.AssetError, match=words):
        testing.replay(game, played[1])


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_a_recording_that_an_editor_saved_again_plays_the_same(tmp_path, encoding, newline):
    with testing.record(world := game.start(), path := tmp_path / "a"):
        world.input.type_text("\xe9\u2028\x85")
        world.step()
    lines = [
        json.dumps(json.loads(each), ensure_ascii=False) for each in path.read_text().splitlines()
    ]
    path.write_bytes(newline.join(["", *lines]).encode(encoding))

    assert testing.replay(game, path).input.text == "\xe9\u2028\x85"


@pytest.mark.parametrize(
    ("live", "cost", "checked"),
    [(True, 0.001, range(12)), (True, 0.011, [0, 1, 2, 5, 8, 11]), (False, 0.011, range(12))],
)
def test_slow_checksums_are_thinned_only_while_someone_plays(
    world, tmp_path, monkeypatch, live, cost, checked
):
    monkeypatch.setattr(recorder, "perf_counter", count(0, cost).__next__)

    with recorder.Recorder(world, tmp_path / "a", live=live):
        world.step(11)

    lines = map(json.loads, (tmp_path / "a").read_text().splitlines()[1:])
    assert [line[1] for line in lines if line[0] == "check"] == list(checked)


def test_only_a_fresh_world_can_be_recorded(world, tmp_path):
    world.step()

    with pytest.raises(sf.Error, match="fresh from"):
        testing.record(world, tmp_path / "a")


def test_a_pause_by_a_system_that_is_undone_from_outside_is_undone_in_the_replay(tmp_path):
    pausing = sf.Game(frame=[lambda world: setattr(world.time, "paused", True)])
    with testing.record(world := pausing.start(), tmp_path / "a"):
        for _ in range(3):
            world.time.paused = False
            world.advance(1 / 60)

    assert testing.replay(pausing, tmp_path / "a").time.tick == 3


def test_the_end_is_checked_even_if_no_step_of_a_large_world_was(tmp_path):
    def version(points):
        return sf.Game(
            lambda world: world.spawn_many(2500, Health()),
            fixed=[lambda world: world.add(1, Health(points=points))],
        )

    with testing.record(world := version(1).start(), tmp_path / "a"):
        world.step(2)

    with pytest.raises(AssertionError, match="between steps 1 and 2"):
        testing.replay(version(2), tmp_path / "a")


def test_input_from_before_a_recording_is_refused_unless_setup_fed_it(tmp_path):
    eager = sf.Game(lambda world: world.input.press("a"))
    world = eager.start()
    with testing.record(world, tmp_path / "run.rec"):
        world.step()
    assert testing.replay(eager, tmp_path / "run.rec").input.held("a")

    world = eager.start()
    world.input.press("b")
    with pytest.raises(sf.Error, match="Record first"):
        testing.record(world, tmp_path / "other.rec")
