import shutil
import zipfile
from datetime import UTC, datetime

import numpy as np
import pytest

import stepframe as sf
from stepframe import testing
from stepframe.engine.snapshot import archive
from support.options import Run, begin, make_game, tap

RED = np.full((900, 1600, 3), (200, 30, 30), np.uint8)


def use_slots(world):
    run, keys = world.resource(Run), world.input
    try:
        if keys.pressed("f5"):
            sf.save_slot(world, "quick", f"{run.jumps} jumps", picture=RED[:9, :16])
        if keys.pressed("f9"):
            sf.load_slot(world, "quick")
        if keys.pressed("delete"):
            sf.delete_slot(world, "quick")
    except sf.AssetError as error:
        run.seen.append(str(error))
    if keys.pressed("l"):
        run.seen.append(sf.list_slots(world))


def begin_with_a_list(world):
    begin(world)
    world.resource(Run).seen.append(sf.list_slots(world))


@pytest.fixture
def game():
    return make_game(use_slots, setup=begin_with_a_list)


@pytest.fixture(params=["folder", "memory"])
def world(request, game, tmp_path):
    return game.start(user_folder=tmp_path / "user" if request.param == "folder" else None)


def test_slots_are_listed_newest_first_without_reading_their_saves(world, monkeypatch):
    before = datetime.now(UTC)
    world.step(120)
    sf.save_slot(world, "b", "Château, 2F", picture=RED)
    sf.save_slot(world, "Slot 1")
    monkeypatch.delattr(archive, "read")

    new, old = sf.list_slots(world)

    assert (new.name, new.label, new.picture) == ("Slot 1", "", None)
    assert (old.name, old.label, old.elapsed) == ("b", "Château, 2F", 2)
    assert before <= old.time < new.time <= datetime.now(UTC)
    assert old.picture.image.size == (480, 270)
    assert old.picture.image.pixels[100, 100] == pytest.approx((200, 30, 30, 255), abs=3)
    assert sf.list_slots(world)[1].picture is old.picture


def test_a_step_saves_loads_and_deletes_and_the_settings_stay(world):
    tap(world, "space", "f5", "space", "f5", "space")
    world.settings.speed = 5

    tap(world, "f9")
    assert (world.resource(Run).jumps, world.settings.speed) == (2, 5)
    assert [slot.label for slot in sf.list_slots(world)] == ["2 jumps"]

    tap(world, "delete", "delete", "f9")
    assert sf.list_slots(world) == []
    assert "The slot 'quick': there is no such slot" in world.resource(Run).seen[-1]


def test_a_slot_is_an_ordinary_save_which_a_later_run_finds(game, tmp_path):
    world = game.start(user_folder=tmp_path)
    tap(world, "space")
    sf.save_slot(world, "con")

    assert game.load(tmp_path / "slot-con.save").checksum() == world.checksum()
    assert [slot.name for slot in sf.list_slots(game.start(user_folder=tmp_path))] == ["con"]
    assert sf.list_slots(game.start()) == []


@pytest.mark.parametrize("name", ["", " ", "../up", "a/b", "a.b", "x" * 51, "a\n", 1])
def test_a_name_that_is_no_plain_word_is_refused(game, name):
    for call in sf.save_slot, sf.load_slot, sf.delete_slot:
        with pytest.raises(sf.Error, match="A slot's name"):
            call(game.start(), name)


def test_a_name_may_be_in_any_script_and_begin_with_any_of_its_characters(game, tmp_path):
    world, names = game.start(user_folder=tmp_path), {"खेल", "บันทึก", "Zoe\u0308", "-1"}
    for name in names:
        sf.save_slot(world, name)

    assert {slot.name for slot in sf.list_slots(world)} == names


def test_a_damaged_slot_hides_no_other_and_a_damaged_picture_costs_only_that(game, tmp_path):
    world = game.start(user_folder=tmp_path)
    sf.save_slot(world, "good")
    with zipfile.ZipFile(tmp_path / "slot-good.save", "a") as file:
        file.writestr("picture.jpg", b"\xff\xd8\xff nonsense")
    (tmp_path / "slot-cut.save").write_bytes((tmp_path / "slot-good.save").read_bytes()[:200])
    with zipfile.ZipFile(tmp_path / "slot-odd.save", "w") as file:
        file.writestr("slot.json", "[]")
    before = world.checksum()

    with pytest.warns(sf.StepframeWarning, match="The slot '(cut|odd)' is not listed") as warned:
        (slot,) = sf.list_slots(world)
    with pytest.raises(sf.AssetError, match="The slot 'cut': it is cut short"):
        sf.load_slot(world, "cut")

    assert (slot.name, slot.picture, len(warned), world.checksum()) == ("good", None, 2, before)


def test_a_replay_has_the_slots_that_its_player_had_and_touches_no_folder(game, tmp_path):
    folder, recording = tmp_path / "user", tmp_path / "run.rec"
    tap(game.start(user_folder=folder), "space", "space", "f5")
    world = game.start(user_folder=folder)
    with testing.record(world, recording):
        tap(world, "l", "f9", "space", "f5", "l", "l", "space", "f9", "l", "delete", "l", "f9")
    shutil.rmtree(folder)

    again = testing.replay(game, recording)

    assert (again.resource(Run).jumps, again.checksum()) == (3, world.checksum())
    assert again.resource(Run).seen[1][0].time == world.resource(Run).seen[1][0].time
    assert recording.read_text().count('"picture.jpg quick"') == 1
    assert not folder.exists()


def test_a_save_that_failed_fails_in_the_replay_too(game, tmp_path):
    (tmp_path / "taken").touch()
    world = game.start(user_folder=tmp_path / "taken")
    with testing.record(world, tmp_path / "run.rec"):
        tap(world, "f5")

    assert "cannot be made" in testing.replay(game, tmp_path / "run.rec").resource(Run).seen[-1]


def test_online_each_machine_saves_the_confirmed_tick():
    def save(world):
        if world.time.tick == 10:
            sf.save_slot(world, "auto")

    match = testing.Match(sf.Game(fixed=[save], players=2), 2)
    match.advance(0.5)

    for peer in match.peers:
        assert [slot.elapsed for slot in sf.list_slots(peer.world)] == [pytest.approx(10 / 60)]
