"""The items' pictures, drawn as rows of letters."""

import numpy as np

import stepframe as sf

INKS = {
    ".": (0, 0, 0, 0),
    "w": (215, 220, 230, 255),
    "b": (90, 230, 255, 255),
    "g": (240, 190, 70, 255),
    "r": (225, 50, 60, 255),
    "k": (130, 85, 50, 255),
}
SWORD = "......ww .....www ....www. .g.www.. .ggww... ..gg.... .k.gg... k......."
KEY = "........ ........ ggg..... g.gggggg g.g..g.g ggg..g.g ........ ........"
POTION = "...kk... ...ww... ...ww... ..wrrw.. .wrrrrw. .wrrrrw. .wrrrrw. ..wwww.."


def icon(rows: str) -> sf.Texture:
    pixels = np.array([[INKS[letter] for letter in row] for row in rows.split()], np.uint8)
    return sf.Texture(np.pad(pixels, ((1, 1), (1, 1), (0, 0))), filter="nearest")


ICONS = {
    None: icon("."),
    "sword": icon(SWORD),
    "runeblade": icon(SWORD.replace("w", "b")),
    "key": icon(KEY),
    "potion": icon(POTION),
}
