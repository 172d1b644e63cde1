import pytest

import stepframe as sf
from stepframe import testing
from support.hud import Screen

DIGIT = 0.497 * 20
FAMILY = "\U0001f468\u200d\U0001f469\u200d\U0001f467"
FLAGS = "\U0001f1eb\U0001f1f7", "\U0001f1ef\U0001f1f5"


def with_field(text="", actions=None, **options):
    def setup(world):
        field = sf.TextField(text, **{"focused": True} | options)
        world.spawn(sf.Hud(size=(220, None)), field, name="field")
        world.spawn(sf.Hud(offset=(0, 60), size=(220, 30)), sf.Button(), name="ok")

    return Screen(setup, actions=actions)


def play(screen, script):
    """A word in quotes is typed, and any other is a chord."""
    for word in script.split():
        if word.startswith("'"):
            screen.input.type_text(word[1:-1])
            screen.run()
        else:
            testing.press_keys(screen.world, word)
    return screen["field"].text


@pytest.mark.parametrize(
    ("before", "script", "after"),
    [
        ("ac", "left 'b' end 'd' home delete", "bcd"),
        ("one two", "ctrl+backspace 'six'", "one six"),
        ("one two, six", "home ctrl+right ctrl+shift+right 'x'", "onex, six"),
        ("abcd", "shift+left shift+left left 'x'", "abxcd"),
        ("abcd", "home right shift+end backspace backspace backspace", ""),
        ("abc", "ctrl+a ctrl+c end ctrl+v", "abcabc"),
        ("abc", "shift+left ctrl+x home ctrl+v ctrl+c ctrl+v", "ccab"),
        ("abc", "ctrl+a ctrl+v", "abc"),
        ("", "'e' '\u0301' 'x'", "e\u0301x"),
        ("ae\u0301", "backspace", "a"),
        (f"a{FAMILY}b", "left left 'x' delete", "axb"),
        ("".join(FLAGS), "left 'x'", "x".join(FLAGS)),
        ("\u1112\u1161\u11ab!", "home delete", "!"),
        ("\u05d0\u05d1", "right 'x'", "\u05d0x\u05d1"),
        ("", "pad_y pad_right_bumper pad_y pad_y pad_x pad_left pad_left_bumper", "AA"),
    ],
)
def test_keys_edit_by_whole_graphemes(before, script, after):
    assert play(with_field(before), script) == after


def test_what_happens_within_one_step_happens_in_its_order():
    screen = with_field()
    for text in ("ab", "cd", "ef"):
        screen.input.type_text(text)
        screen.input.press("backspace")
        screen.input.release("backspace")
    screen.point("ok")
    screen.input.press("mouse_left")
    screen.input.type_text("late")
    screen.world.step()

    assert (screen["field"].text, screen.focused()) == ("ace", ["ok"])


def test_actions_that_hide_keys_do_not_edit():
    screen = with_field("ab", actions={"left": "a", "down": "s", "delete": "x", "home": "h"})

    assert play(screen, "a s h x 'c' left 'd'") == "abdc"
    assert screen.focused() == ["field"]


def test_a_held_backspace_goes_on_deleting():
    screen = with_field("x" * 50)
    screen.input.press("backspace")
    lengths = []
    for steps in (24, 1, 60):
        screen.world.step(steps)
        lengths.append(len(screen["field"].text))

    assert lengths == [49, 48, 18]


def test_a_click_places_the_caret_and_a_drag_selects():
    screen = with_field("0123456789", focused=False)
    screen.input.move_mouse(0, 0, to=(10 + 2.4 * DIGIT, 15))
    screen.input.press("mouse_left")
    screen.run()
    assert (screen["field"].caret, screen.focused()) == (2, ["field"])

    screen.input.move_mouse(3.2 * DIGIT, 0)
    screen.input.release("mouse_left")
    screen.run()

    assert play(screen, "'-'") == "01-6789"


def test_a_click_in_a_long_text_counts_what_has_scrolled_off():
    screen = with_field("0123456789" * 5)
    screen.input.move_mouse(0, 0, to=(208 - 3 * DIGIT, 15))
    testing.press_keys(screen.world, "mouse_left")

    assert play(screen, "'-'").endswith("6-789")


def test_a_click_can_split_a_ligature_and_finds_its_way_in_right_to_left_text():
    screen = with_field("ff")
    width = sf.hud_rect(screen.world, screen.world.spawn(sf.Text("ff"))).width
    screen.input.move_mouse(0, 0, to=(10 + width / 2, 15))
    assert play(screen, "mouse_left 'x'") == "fxf"

    screen["field"].text = "\u05d0\u05d1"
    screen.point("field", 0.99)
    assert play(screen, "mouse_left '\u05d2'") == "\u05d2\u05d0\u05d1"


def test_a_paste_is_put_on_one_line_and_cut_to_length_between_graphemes():
    screen = with_field(max_length=6)
    screen.input.clipboard = "a\r\nb\tce\u0301f"

    assert play(screen, "ctrl+v") == "a b c"


def test_enter_clicks_and_down_leaves_without_touching_the_next_widget():
    screen = with_field()

    play(screen, "'a' enter down 'b'")

    assert (screen.fixed, screen.focused()) == ([("field", "a"), ("field", "click")], ["ok"])


def test_the_pointer_passing_over_a_button_does_not_end_the_typing():
    screen = with_field()
    screen.input.move_mouse(*sf.hud_rect(screen.world, "ok").center)
    screen.run()

    assert play(screen, "'a'") == "a"


def test_a_replay_pastes_what_was_pasted_and_holds_nothing_else_of_the_clipboard(tmp_path):
    screen, path = with_field(focused=False), tmp_path / "typed.rec"
    with testing.record(screen.world, path):
        screen.input.clipboard = "secret"
        testing.press_keys(screen.world, "ctrl+v")
        testing.click_button(screen.world, "field")
        screen.input.clipboard = "from outside the game"
        testing.press_keys(screen.world, "ctrl+v")
        screen.input.press("backspace")
        screen.run(41)

    replayed = testing.replay(screen.game, path)

    assert replayed.get(replayed.find("field"), sf.TextField).text == "from outside"[:11]
    assert "secret" not in path.read_text("utf-8")


def test_typing_that_no_step_has_had_survives_a_save(tmp_path):
    screen = with_field("ab")
    screen.input.press("backspace")
    screen.input.type_text("c")
    screen.world.save(tmp_path / "a.save")

    loaded = screen.game.load(tmp_path / "a.save")
    loaded.step()

    assert loaded.get(loaded.find("field"), sf.TextField).text == "ac"


def test_a_step_cannot_read_the_clipboard():
    with pytest.raises(sf.Error, match="A step cannot read the clipboard"):
        sf.Game(fixed=[lambda world: world.input.clipboard]).start().step()
