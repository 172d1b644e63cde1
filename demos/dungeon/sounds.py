"""The music, and the noises of bones and iron. The other effects are in `demos/synth.py`."""

import numpy as np

import stepframe as sf
from stepframe.demos.synth import RATE, fade, hiss, tone, tune

_BASS = "0 . . . 0 . . . -4 . . . -5 . . . " * 2
_BELLS = "12 . 15 . 19 . 18 . 15 . . 12 11 . . . 12 . 15 . 20 . 19 . 15 . 14 . 11 . . ."


@sf.derived
def music() -> sf.Sound:
    """Since it is derived, a save holds this call, and not half a megabyte of samples."""
    bass, bells = tune(_BASS, 0.42, 73.4, 4), tune(_BELLS, 0.42, 146.8, 3)
    return sf.Sound(0.45 * bass + 0.16 * bells, RATE)


MUSIC = music()
CLICK = sf.Sound(0.2 * tone(0.06, 660), RATE)
CLANG = sf.Sound(0.15 * (tone(0.4, 820) + tone(0.4, 1310) + tone(0.4, 2170)), RATE)
RATTLE = sf.Sound(0.3 * tune("0 5 2 . 7 1 . 4", 0.04, 700, 0.5), RATE)
GROWL = sf.Sound(0.4 * tone(0.9, 95, 55) * (1 + hiss(0.9, 120)), RATE)
RUMBLE = sf.Sound(0.6 * hiss(1.6, 70) * np.sqrt(fade(int(1.6 * RATE))), RATE)
