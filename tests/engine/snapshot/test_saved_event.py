"""`sf.Saved`, and saving from a menu."""

import io

import pytest

import stepframe as sf
from stepframe import testing
from stepframe.engine.replay.player import Player, Recording
from stepframe.engine.replay.recorder import Recorder
from support.kinds import Note


def save_and_leave(world):
    world.pop_state("paused")
    sf.save_slot(world, "quick")


def announce(world):
    for event in world.events(sf.Saved):
        world.spawn(Note(event.path))
    if world.input.pressed("f5"):
        world.push_state("paused")
        world.push_state("slots")


def notes(world):
    return [note.value for _, note in world.query(Note)]


STATES = [sf.State("playing"), sf.State("paused"), sf.State("slots", fixed=[save_and_leave])]
GAME = sf.Game(fixed=[announce], states=STATES, types=[Note])


def test_a_save_from_a_menu_holds_neither_the_menu_nor_the_news_of_itself():
    world = GAME.start()
    world.input.press("f5")
    world.step(2)
    as_saved, snapshot = world.checksum(), world.snapshot()
    world.step(3)
    assert notes(world) == ["quick"]

    sf.load_slot(world, "quick")
    assert (world.state, world.checksum()) == ("playing", as_saved)
    world.step(3)
    assert notes(world) == []

    for each in world, GAME.start():
        each.restore(snapshot)
        each.step()
        assert notes(each) == ["quick"]


def test_a_replay_hears_of_the_save_too(tmp_path):
    world = GAME.start()
    with Recorder(world, tmp_path / "a.rec"):
        world.input.press("f5")
        world.step(5)
    player = Player(Recording(tmp_path / "a.rec"), GAME.start())

    list(player.frames())

    assert (player.matched, notes(player.world)) == (5, ["quick"])


def test_the_event_leaves_the_checksum_as_it_was_among_other_events():
    def run(saves):
        def early(world):
            world.emit(Note("early"))
            if saves:
                world.save(io.BytesIO())

        world = sf.Game(fixed=[early], late=[lambda w: w.emit(Note("late"))], types=[Note]).start()
        return [(world.step(), world.emit(Note("outside")), world.checksum()) for _ in range(3)]

    assert run(saves=True) == run(saves=False)


def test_online_only_frames_hear_how_a_save_ended(tmp_path):
    def autosave(world):
        assert not world.events(sf.Saved) + world.events(sf.SaveFailed)
        if world.time.tick == 20:
            sf.save_slot(world, "auto")
            world.save(tmp_path / "no folder" / "a")

    def show(world):
        events = world.events(sf.Saved) + world.events(sf.SaveFailed)
        heard.extend((world.local_player, type(event).__name__) for event in events)

    heard = []
    match = testing.Match(sf.Game(fixed=[autosave], frame=[show], players=2), 2)
    with pytest.warns(sf.StepframeWarning, match="cannot be written"):
        match.advance(1)

    assert sorted(heard) == [(0, "SaveFailed"), (0, "Saved"), (1, "SaveFailed"), (1, "Saved")]
