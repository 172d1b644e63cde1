import os

import numpy as np
import pytest
import soundfile

import stepframe as sf
from stepframe.engine.assets import limits
from support.sounds import sine


@pytest.mark.parametrize(
    ("name", "subtype", "error"),
    [
        ("a.wav", "PCM_16", 1e-4),
        ("a.WAV", "PCM_U8", 0.01),
        ("a.wav", "FLOAT", 0),
        ("a.flac", None, 1e-4),
        ("a.ogg", "VORBIS", 0.03),
        ("a.mp3", None, 0.03),
    ],
)
def test_a_file_gives_back_what_was_written(tmp_path, name, subtype, error):
    written = np.column_stack([sine(440, 0.5, 22_050), sine(660, 0.5, 22_050, 0.25)])
    soundfile.write(tmp_path / name, written, 22_050, subtype)

    sound, music = (sf.load_sound(tmp_path / name, stream=stream) for stream in (False, True))

    for each in (sound, music):
        assert (each.rate, each.channels, each.duration) == (22_050, 2, 0.5)
        assert each.path == tmp_path.resolve() / name
    assert np.abs(sound.samples - written)[1000:-1000].max() <= error
    assert (sound.streamed, music.streamed, music.samples) == (False, True, None)


def test_a_relative_path_is_found_and_read_once_until_it_changes(tmp_path, monkeypatch):
    soundfile.write(tmp_path / "a.wav", sine(), 48_000)
    monkeypatch.chdir(tmp_path)
    first = sf.load_sound("a.wav")
    assert sf.load_sound(tmp_path / "a.wav") is first

    soundfile.write(tmp_path / "a.wav", sine(seconds=0.2), 48_000)

    assert (first.duration, sf.load_sound("a.wav").duration) == (0.1, 0.2)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("write", "said"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.write_bytes(b""), "not a sound file"),
        (lambda path: path.write_bytes(b"RIFF" + bytes(100)), "not a sound file"),
        (lambda path: path.write_bytes(b"version https://git-lfs"), "Git LFS"),
        (os.mkdir, "folder"),
        (lambda path: soundfile.write(path, np.zeros(0), 8000), "no samples"),
        (lambda path: soundfile.write(path, np.zeros((9, 6)), 8000), "6 channels"),
        (lambda path: soundfile.write(path, np.zeros(9), 10), "10 samples a second"),
        (lambda path: soundfile.write(path, np.full(9, np.nan), 8000, "FLOAT"), "NaN"),
    ],
)
def test_an_unreadable_file_is_named(tmp_path, write, said, stream):
    write(tmp_path / "bad.wav")

    with pytest.raises(sf.AssetError, match=rf"bad\.wav: .*{said}"):
        sf.load_sound(tmp_path / "bad.wav", stream=stream)


@pytest.mark.parametrize("name", ["a.wav", "a.ogg", "a.mp3", "a.flac"])
def test_a_cut_or_scrambled_file_loads_or_is_refused(tmp_path, rng, name):
    soundfile.write(tmp_path / name, sine(seconds=0.5), 48_000)
    whole, refused = (tmp_path / name).read_bytes(), 0
    for trial in range(24):
        data = np.frombuffer(whole[: 10 + trial * len(whole) // 23], np.uint8).copy()
        data[rng.integers(len(data), size=trial % 3)] = 255
        (path := tmp_path / f"{trial}{name}").write_bytes(data)
        for stream in (False, True):
            try:
                sound = sf.load_sound(path, stream=stream)
            except sf.AssetError:
                refused += 1
            else:
                assert sound.duration > 0
    assert refused


def test_a_file_too_long_to_decode_can_be_streamed(tmp_path, monkeypatch):
    soundfile.write(tmp_path / "a.ogg", sine(seconds=1), 48_000)
    monkeypatch.setattr(limits, "DECODED_BYTES", 100_000)

    with pytest.raises(sf.AssetError, match="stream=True"):
        sf.load_sound(tmp_path / "a.ogg")
    assert sf.load_sound(tmp_path / "a.ogg", stream=True).duration == 1


def test_samples_are_copied_and_int16_is_scaled():
    given = np.int16([0, 16384, -32768])
    sound = sf.Sound(given, 3000)
    given[:] = 0

    assert sound.samples.tolist() == [[0], [0.5], [-1]]
    assert (sound.duration, sound.path, sound.samples.flags.writeable) == (0.001, None, False)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (([],), "n above 0"),
        ((np.zeros((2, 100)),), r"not \(2, 100\)"),
        (([0.0, np.nan],), "NaN"),
        (([0, 1000],), "floats from -1 to 1, or int16"),
        (([0.0, 32767.0],), "Scale them"),
        (("beep.wav",), "load_sound"),
        (([0.0], 0), "rate"),
    ],
)
def test_bad_samples_are_refused(arguments, said):
    with pytest.raises(sf.Error, match=said):
        sf.Sound(*arguments)
