import importlib

import pyglet
import pytest

from stepframe.engine.input.keys import KEYBOARD, KEYS
from stepframe.host.keymap import key_names

pyglet.options["shadow_window"] = False  # Or importing its keys would open a display.


@pytest.mark.parametrize("window", ["glfw", "pyglet", "headless"])
def test_every_window_has_the_same_names_each_with_a_code_of_its_own(window):
    keys = importlib.import_module(f"moderngl_window.context.{window}.keys").Keys

    assert set(key_names(window, keys).values()) == set(KEYBOARD)


def test_the_names_are_distinct():
    assert len(set(KEYS)) == len(KEYS)
