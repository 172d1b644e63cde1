import ctypes
import ctypes.util

import pytest
from PIL import ImageFont

import stepframe as sf
from stepframe.engine.text.bidi import embedding_levels, visual_order
from stepframe.engine.text.font import default_font
from stepframe.engine.text.shaping import shape
from support.fonts import dejavu_path
from support.needs import lacking

ALEF, BET, GIMEL = "\u05d0\u05d1\u05d2"
BEH = "\u0628"


@pytest.fixture(scope="module")
def dejavu():
    return sf.load_font(dejavu_path())


def numbers(text, *fonts):
    return [glyph.number for glyph in shape(text, fonts).lines[0].glyphs]


def nominal(font, text):
    """By FreeType's character map, which shaping does not use."""
    return [font._outlines.get_char_index(each) for each in text]


def wrapped(text, like):
    """The number of glyphs on each line, at the width of the string `like`."""
    return [len(line.glyphs) for line in shape(text, (), shape(like, ()).width).lines]


def test_widths_and_line_height_match_pillow():
    reference = ImageFont.truetype(default_font().path, 1000, layout_engine=ImageFont.Layout.BASIC)

    block = shape("minimum", ())

    assert block.width * 1000 == pytest.approx(reference.getlength("minimum"), abs=1)
    assert block.line_height * 1000 == pytest.approx(sum(reference.getmetrics()), abs=1)


def test_a_kerned_pair_is_narrower_than_its_letters():
    assert shape("To", ()).width < shape("T", ()).width + shape("o", ()).width - 0.03


def test_a_combining_mark_joins_its_letter():
    assert numbers("e\u0301") == nominal(default_font(), "\u00e9")
    assert len(numbers("q\u0301")) == 2
    assert shape("q\u0301", ()).width == shape("q", ()).width


def test_right_to_left_words_are_reversed_and_their_digits_are_not(dejavu):
    line = shape(f"{ALEF}{BET} 12 ({GIMEL})", (dejavu,)).lines[0]

    assert line.right_to_left
    assert [glyph.number for glyph in line.glyphs] == nominal(dejavu, f"({GIMEL}) 12 {BET}{ALEF}")


def test_arabic_letters_take_their_joined_forms(dejavu):
    assert numbers(BEH * 3, dejavu) == nominal(dejavu, "\ufe90\ufe92\ufe91")


def test_the_default_font_supplies_what_the_games_font_lacks(dejavu):
    mono = sf.load_font(dejavu_path("DejaVuSansMono.ttf"))
    lacked = "\u1ea4"
    assert nominal(mono, lacked + ALEF) == [0, 0]

    fonts = [glyph.font for glyph in shape(f"a{lacked}b", (mono,)).lines[0].glyphs]

    assert fonts == [mono, default_font(), mono]
    assert shape(ALEF, (mono, dejavu)).lines[0].glyphs[0].font is dejavu


def test_a_character_that_no_font_has_is_the_default_fonts_box(dejavu):
    (glyph,) = shape("\u6f22", (dejavu,)).lines[0].glyphs

    assert (glyph.font, glyph.number) == (default_font(), 0)


def test_lines_break_after_spaces_and_hyphens_and_long_words_are_cut():
    assert wrapped("nnn nnn nnn", like="nnn nnn") == [7, 3]
    assert wrapped("nnn   nnnn", like="nnn nn") == [3, 4]
    assert wrapped("nnn-nnn", like="nnn-n") == [4, 3]
    assert wrapped("nnn -11", like="nnn -1") == [3, 3]
    assert wrapped("nn nn\u00a0nn", like="nn nnn") == [2, 5]
    assert wrapped("nnnnnnn", like="nnn") == [3, 3, 1]
    assert wrapped("q\u0301q\u0301", like="") == [2, 2]


def test_japanese_breaks_anywhere_but_before_a_full_stop():
    assert wrapped("\u3042" * 3 + "\u3002\u3042", like="\u3042" * 3) == [2, 3]


def test_every_kind_of_line_end_starts_a_line():
    assert [len(line.glyphs) for line in shape("a\r\n\nbb\n", ()).lines] == [1, 0, 2, 0]


def test_any_string_can_be_shaped_within_a_width(rng, dejavu):
    alphabet = list(f"ab 1-()\n\t\0\u0301\u200d\u202e\ud800\U0001f600\u3042{ALEF}{BEH}")
    for _ in range(300):
        text = "".join(alphabet[each] for each in rng.integers(len(alphabet), size=12))
        assert shape(text, (dejavu,), 3).width < 3.5


def test_characters_are_ordered_as_fribidi_orders_them(rng):
    library = ctypes.CDLL(ctypes.util.find_library("fribidi") or lacking("libfribidi"))
    alphabet = list(f"ab12 ,.+$!{ALEF}{BET}{BEH}\u0661\u0301")
    for turn in range(2000):
        parts = ["".join(rng.choice(alphabet, rng.integers(1, 5))) for _ in range(3)]
        # FriBidi 1.0 strays from the standard where brackets are next to marks.
        text = "{}({})x{}".format(*parts).replace("\u0301", "") if turn % 2 else "".join(parts)
        count, text = len(text) + 1, f"{text}!"
        order, automatic = (ctypes.c_int * count)(), ctypes.c_uint32(0x40)
        codes = (ctypes.c_uint32 * count)(*map(ord, text))
        library.fribidi_log2vis(codes, count, ctypes.byref(automatic), None, None, order, None)

        ours = visual_order(embedding_levels(text)[1])

        # It also puts each mark after its letter, which HarfBuzz does for us.
        letters = ([at for at in each if text[at] != "\u0301"] for each in (ours, order))
        assert next(letters) == next(letters), ascii(text)
