"""The music, and the slimes' noises. The other effects are in `demos/synth.py`."""

import numpy as np

import stepframe as sf
from stepframe.demos.synth import RATE, tone, tune


def music() -> sf.Sound:
    roots, beat = (0, -4, 3, -2) * 2, 0.21
    bass = "".join(f"{root} . {root} {root + 12} . {root} {root + 7} . " for root in roots)
    melody = (
        "12 . 7 12 15 . 14 12  8 . 12 . 15 12 8 .  10 . 7 10 15 . 14 15  14 . 10 . 5 7 10 . "
        "12 . 7 12 15 . 17 19  20 . 19 . 15 . 12 .  19 . 15 19 22 . 19 15  17 . 14 . 10 14 . ."
    )
    drums = np.tile(tune("0 . . . 0 . 0 .", beat, 55, 0.6), len(roots))
    wave = 0.4 * tune(bass, beat, 110, 1.5) + 0.3 * tune(melody, beat, 220, 2.8) + 0.4 * drums
    return sf.Sound(wave, RATE)


MUSIC = music()
POP = sf.Sound(0.5 * tone(0.22, 160, 900), RATE)
BOING = sf.Sound(0.16 * tone(0.16, 180, 420), RATE)
