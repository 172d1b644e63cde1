import pytest

import stepframe as sf
from support.kinds import Note


class Loud(Note):
    pass


def reader(into):
    return lambda world: into.extend(note.value for note in world.events(Note))


def test_a_fixed_system_reads_all_240_of_a_seconds_frames_in_order():
    read, numbers = [], iter(range(999))
    world = sf.Game(fixed=[reader(read)], frame=[lambda w: w.emit(Note(next(numbers)))]).start()

    for _ in range(240):
        world.advance(1 / 240)
    world.step()

    assert read == list(range(240))


@pytest.mark.parametrize("fps", [10, 60, 144])
def test_systems_before_and_after_the_sender_each_get_every_event_once(fps):
    before, after, framed = [], [], []
    systems = [reader(before), lambda w: w.emit(Note(w.time.tick)), reader(after)]
    world = sf.Game(fixed=systems, frame=[reader(framed)]).start()

    for _ in range(fps):
        world.advance(1 / fps)

    assert after == framed == list(range(1, 61))
    assert before == list(range(1, 60))


def test_a_frame_system_gets_at_most_max_steps_worth():
    framed = []
    game = sf.Game(fixed=[lambda w: w.emit(Note(w.time.tick))], frame=[reader(framed)], max_steps=3)
    world = game.start()

    world.step(100)
    world.advance(0)

    assert framed == [98, 99, 100]


def test_outside_a_system_events_are_those_of_the_latest_call():
    world = sf.Game(fixed=[lambda w: w.emit((Note, Loud)[w.time.tick % 2](w.time.tick))]).start()

    world.step(5)
    world.step(3)

    assert [note.value for note in world.events(Note)] == [6, 7, 8]
    assert world.events(Loud) == [Loud(7)]


def test_events_that_all_have_had_are_let_go():
    world = sf.Game(fixed=[lambda w: w.emit(Note())], frame=[lambda _: None]).start()

    for _ in range(200):
        world.advance(1 / 60)

    assert len(world._events.by_type[Note]) < 5
