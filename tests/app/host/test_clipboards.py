from types import SimpleNamespace

import pytest

from stepframe.engine.input.strokes import Stroke
from stepframe.host import clipboards


def glfw_with(letters, down=()):
    """A stand-in whose key codes are their US letters."""
    codes = {f"KEY_{key.upper()}": key for key in ("a", "q", "v", "left_super", "right_super")}
    return SimpleNamespace(
        **codes,
        get_key_name=lambda code, _: letters.get(code, code),
        get_key=lambda _, code: code in down,
    )


@pytest.mark.parametrize(
    ("letters", "key", "command"),
    [
        ({}, "v", "paste"),
        ({}, "left_shift", None),
        ({"q": "a", "a": "q"}, "q", "select_all"),
        ({"q": "a", "a": "q"}, "a", None),
        ({"v": "\N{CYRILLIC SMALL LETTER EM}"}, "v", "paste"),
    ],
)
def test_a_shortcut_goes_by_the_letter_on_its_key(letters, key, command):
    clipboard = clipboards.GlfwClipboard(glfw_with(letters), None)

    assert clipboard.command_of(Stroke(key, ctrl=True)) == command
    assert clipboard.command_of(Stroke(key)) is None


@pytest.mark.parametrize(("platform", "command"), [("darwin", "paste"), ("linux", None)])
def test_command_counts_as_ctrl_on_a_mac_alone(monkeypatch, platform, command):
    monkeypatch.setattr(clipboards, "sys", SimpleNamespace(platform=platform))
    clipboard = clipboards.GlfwClipboard(glfw_with({}, down={"left_super"}), None)

    assert clipboard.command_of(Stroke("v")) == command
