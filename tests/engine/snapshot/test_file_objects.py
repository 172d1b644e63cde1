import gzip
import io

import numpy as np
import pytest
from PIL import Image

import stepframe as sf
from support.kinds import Note

GAME = sf.Game(lambda world: world.spawn(Note([1])), types=[Note])


class Pipe(io.RawIOBase):
    """It cannot seek, and moves a few bytes at a time."""

    def __init__(self, room=10**6):
        self.content, self.room = bytearray(), room

    def write(self, data):
        part = data[: min(100, self.room - len(self.content))]
        self.content += part
        return len(part)

    def readinto(self, buffer):
        part = self.content[: min(100, len(buffer))]
        buffer[: len(part)] = part
        del self.content[: len(part)]
        return len(part)


def closed():
    (file := io.BytesIO()).close()
    return file


@pytest.mark.parametrize("make", [io.BytesIO, Pipe])
def test_a_save_goes_through_a_file_object_which_stays_open(make):
    world, file = GAME.start(5), make()
    world.step(3)
    before = world.checksum()

    world.save(file)
    assert GAME.load(file).checksum() == before
    world.save(file)
    world.step()
    world.load(file)

    assert (world.checksum(), file.closed) == (before, False)


def test_paths_and_file_objects_hold_the_same_saves(tmp_path):
    world = GAME.start()
    world.save(tmp_path / "a")
    with open(tmp_path / "b", "wb") as plain, gzip.open(tmp_path / "c", "wb") as packed:
        world.save(plain)
        world.save(packed)
        assert GAME.load(tmp_path / "b").checksum() == world.checksum()

    with open(tmp_path / "a", "rb") as plain, gzip.open(tmp_path / "c") as packed:
        assert GAME.load(plain).checksum() == GAME.load(packed).checksum() == world.checksum()


def test_a_save_can_follow_a_header_and_replace_a_longer_save():
    world, file = GAME.start(), io.BytesIO()
    for value in (world.rng.random(500), 7):
        world.get(1, Note).value = value
        file.seek(0)
        file.write(b"slot")
        world.save(file)

    file.seek(0)

    assert file.read(4) == b"slot"
    assert GAME.load(file).get(1, Note).value == 7


def test_assets_are_found_from_the_game_and_from_the_folder_of_an_open_file(tmp_path):
    (old := tmp_path / "old").mkdir()
    Image.fromarray(np.full((1, 1, 3), 9, np.uint8)).save(old / "a.png")
    world = GAME.start()
    world.get(1, Note).value = sf.load_texture(old / "a.png")
    world.save(memory := io.BytesIO())
    with open(old / "a.save", "wb") as file:
        world.save(file)

    assert GAME.load(memory).get(1, Note).value == world.get(1, Note).value
    old.rename(tmp_path / "new")
    with open(tmp_path / "new" / "a.save", "rb") as file:
        assert GAME.load(file).get(1, Note).value.image.pixels[0, 0, 0] == 9
    with pytest.raises(sf.AssetError, match=r"<BytesIO>: it needs the file .*a\.png"):
        GAME.load(memory)


def test_in_a_step_it_is_written_at_the_end_and_read_at_the_call():
    file = io.BytesIO()

    def save_then_load(world):
        if world.time.tick == 1:
            world.save(file)
            world.get(1, Note).value.append(len(file.getvalue()))
        else:
            with io.BytesIO(file.getvalue()) as copy:
                world.load(copy)

    world = sf.Game(GAME.setup, fixed=[save_then_load], types=[Note]).start()
    world.step(2)

    assert (world.time.tick, world.get(1, Note).value) == (1, [1, 0])


def test_a_file_that_is_closed_before_the_step_ends_is_an_event_and_a_warning():
    def save(world):
        with io.BytesIO() as file:
            world.save(file)

    world = sf.Game(fixed=[save]).start()
    with pytest.warns(sf.StepframeWarning, match="Keep it open until the save is written"):
        world.step()

    assert [event.path for event in world.events(sf.SaveFailed)] == ["<BytesIO>"]


@pytest.mark.parametrize("in_step", [False, True])
@pytest.mark.parametrize(
    ("call", "make", "error", "words"),
    [
        ("save", io.StringIO, TypeError, "is a text file.*'wb'"),
        ("load", io.StringIO, TypeError, "is a text file.*'rb'"),
        ("save", closed, sf.AssetError, "cannot be written.*Keep it open"),
        ("load", closed, sf.AssetError, "cannot be read"),
        ("save", lambda: io.BufferedReader(io.BytesIO()), sf.AssetError, "open for writing"),
        ("load", lambda: io.BufferedWriter(io.BytesIO()), sf.AssetError, "open for reading"),
        ("load", io.BytesIO, sf.AssetError, "<BytesIO>: it is empty"),
        ("load", lambda: io.BytesIO(b"PK\3\4"), sf.AssetError, "<BytesIO>: it is cut short"),
        ("load", lambda: b"PK\3\4", TypeError, "Wrap a save's content in io.BytesIO"),
        ("save", lambda: io.BytesIO, TypeError, "or else a binary file"),
    ],
)
def test_an_unusable_file_is_explained_at_the_call(call, make, error, words, in_step):
    def attempt(world):
        with pytest.raises(error, match=words) as raised:
            getattr(world, call)(make())
        assert isinstance(raised.value, sf.Error)

    world = sf.Game(GAME.setup, fixed=[attempt], types=[Note]).start()
    world.step() if in_step else attempt(world)

    assert world.get(1, Note).value == [1]


def test_a_file_that_fills_up_is_an_error_and_a_refused_save_writes_nothing():
    world = GAME.start()
    with pytest.raises(sf.AssetError, match="takes no more bytes"):
        world.save(Pipe(room=150))

    world.get(1, Note).value = print
    with pytest.raises(TypeError, match="cannot hold"):
        world.save(file := io.BytesIO(b"earlier"))
    assert file.getvalue() == b"earlier"
