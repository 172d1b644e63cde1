import subprocess
import sys

import pytest

import stepframe as sf
from stepframe.engine.text.font import default_font


def test_a_font_loads_once_by_a_relative_path_and_keeps_the_path(tmp_path, monkeypatch):
    (tmp_path / "mine.ttf").write_bytes(default_font().data)
    monkeypatch.chdir(tmp_path)

    font = sf.load_font("mine.ttf")

    assert font is sf.load_font(tmp_path / "mine.ttf")
    assert (font.path, font.name) == ((tmp_path / "mine.ttf").resolve(), "Source Sans Pro")


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda data: b"", "not a font"),
        (lambda data: b"<html>Not found</html>", "not a font"),
        (lambda data: b"wOF2" + data[4:], "web font"),
        (lambda data: b"ttcf", "cut short"),
        (lambda data: data[:20], "cut short"),
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: data.replace(b"head", b"hexd", 1), "damaged"),
        (lambda data: data.replace(b"cmap", b"cmaq", 1), "damaged|no Unicode"),
    ],
)
def test_an_unreadable_font_is_named(tmp_path, damage, words):
    (tmp_path / "bad.ttf").write_bytes(damage(default_font().data))

    with pytest.raises(sf.AssetError, match=rf"bad\.ttf: .*({words})"):
        sf.load_font(tmp_path / "bad.ttf")


def test_a_missing_font_is_named():
    with pytest.raises(sf.AssetError, match=r"nowhere\.ttf: there is no such file"):
        sf.load_font("nowhere.ttf")


def test_no_font_library_loads_until_text_is_laid_out():
    script = """
import sys, stepframe as sf
loaded = lambda: print(sum(name in sys.modules for name in ("freetype", "uharfbuzz")))
world = sf.Game().start()
label, panel = sf.Text("Hello"), world.spawn(sf.Panel())
sf.hud_rect(world, panel)
loaded()
sf.hud_rect(world, world.spawn(label))
loaded()
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["0", "2"]
