"""Sounds made from sines and noise, and the effects that the arena and the dungeon share."""

import numpy as np
from numpy.typing import NDArray

import stepframe as sf

RATE = 22_050
Wave = NDArray[np.floating]


def fade(count: int) -> Wave:
    """Up in 4 ms and down to nothing, so that neither end clicks."""
    return np.minimum(np.arange(count) / (0.004 * RATE), np.linspace(1, 0, count) ** 2)


def tone(seconds: float, hertz: float, to: float | None = None) -> Wave:
    phase = np.cumsum(np.geomspace(hertz, to or hertz, int(seconds * RATE))) * 2 * np.pi / RATE
    return np.asarray((np.sin(phase) + 0.3 * np.sin(2 * phase)) * fade(len(phase)) / 1.3)


def hiss(seconds: float, dullness: int) -> Wave:
    noise = np.random.default_rng(dullness).normal(size=int(seconds * RATE))
    noise = np.convolve(noise, np.hanning(dullness), "same")
    return np.asarray(noise / np.abs(noise).max())


def tune(notes: str, beat: float, key: float, ring: float = 2) -> Wave:
    """`notes` are semitones above `key` hertz, or "." for a rest. Each rings for some beats."""
    steps, stride = notes.split(), int(beat * RATE)
    played = {note: tone(ring * beat, key * 2 ** (int(note) / 12)) for note in set(steps) - {"."}}
    wave = np.zeros(len(steps) * stride)
    for index, note in enumerate(steps):
        if note != ".":
            part = played[note][: len(wave) - index * stride]
            wave[index * stride :][: len(part)] += part
    return wave


FIRE = sf.Sound(0.3 * hiss(2, 90) + hiss(2, 4) ** 9, RATE)
SWISH = sf.Sound(0.4 * hiss(0.2, 9) * np.hanning(int(0.2 * RATE)), RATE)
HIT = sf.Sound(0.5 * tone(0.2, 260, 60) + 0.4 * hiss(0.2, 6) * fade(int(0.2 * RATE)) ** 3, RATE)
HURT = sf.Sound(0.6 * tone(0.35, 330, 90), RATE)
CHIME = sf.Sound(0.25 * tune("0 7 . . .", 0.06, 990, 4), RATE)
FANFARE = sf.Sound(0.35 * tune("0 4 7 12 . 7 12 . . .", 0.12, 392, 4), RATE)
LAMENT = sf.Sound(0.4 * tune("7 6 5 0 . .", 0.28, 196, 3), RATE)
