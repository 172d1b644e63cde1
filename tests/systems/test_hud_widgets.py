"""Sliders, checkboxes, choices, slots and scrolling boxes, by mouse, keys and pad."""

import io
import random

import pytest

import stepframe as sf
from stepframe import testing
from support.hud import Screen, form

EVERYTHING = [
    *(("volume", 0.25), ("mute", True), ("level", 1), ("level", 2)),
    *(("who", "Zo\u00eb"), ("ok", "click"), ("bag", "belt"), ("bag", None)),
]

MASHED = [
    *["mouse_left"] * 8,
    *("up", "down", "left", "right", "tab", "enter", "escape", "backspace", "page_down"),
    *("left_ctrl", "left_shift", "a", "x", "v", "pad_a", "pad_y", "pad_down", "pad_left_bumper"),
]


def use_everything(world):
    testing.set_slider(world, "volume", 0.25)
    testing.set_checkbox(world, "mute", True)
    testing.set_checkbox(world, "mute", True)
    testing.set_choice(world, "level", "high")
    testing.type_into(world, "who", "Zo\u00eb")
    testing.click_button(world, "ok")
    testing.drag_item(world, "bag", "belt")
    testing.drag_item(world, "bag", None)


def values(screen):
    return (
        screen["volume"].value,
        screen["mute"].checked,
        screen["level"].option,
        screen["who"].text,
    )


@pytest.mark.parametrize("window", [(1280, 720), (640, 360), (3840, 2160)])
@pytest.mark.parametrize("paused", [False, True])
def test_the_helpers_work_every_widget_at_any_size_even_while_paused(window, paused):
    screen = Screen(form)
    screen.world.set_resource(sf.DesignSize(1280, 720))
    screen.input.window_size, screen.world.time.paused = window, paused

    use_everything(screen.world)

    assert (screen.fixed, screen.frame) == ([] if paused else EVERYTHING, EVERYTHING)
    assert values(screen) == (0.25, True, "high", "Zo\u00eb")


def test_a_local_menus_widgets_reach_frames_only_and_stay_out_of_the_checksum():
    screen, calm = (Screen(lambda w: form(w, sf.LocalMenu()), players=2) for _ in range(2))
    screen.world.get(screen.world.find("form"), sf.LocalMenu).is_open = True

    use_everything(screen.world)
    calm.world.step(screen.world.time.tick)

    assert (screen.fixed, screen.frame) == ([], EVERYTHING)
    assert values(screen) == (0.25, True, "high", "Zo\u00eb")
    assert screen.world.checksum() == calm.world.checksum()


def test_a_shared_widgets_value_is_in_the_checksum_beside_a_local_menu():
    screen = Screen(lambda w: (form(w), w.spawn(sf.Slider(), sf.LocalMenu())))
    before = screen.world.checksum()

    screen["volume"].value = 0.75

    assert screen.world.checksum() != before


@pytest.mark.parametrize(
    ("slider", "across", "value"),
    [
        (sf.Slider(0), 0.75, 0.75),
        (sf.Slider(0, -10, 30), 0.1, -6),
        (sf.Slider(0, step=0.1), 0.33, 0.3),
        (sf.Slider(1, 1, 10, 2), 0.5, 5),
    ],
)
def test_a_click_moves_a_slider_to_the_pointer(slider, across, value):
    screen = Screen()
    entity = screen.world.spawn(sf.Hud("center", size=(300, 20)), slider, name="s")

    screen.click("s", across)

    assert screen.world.events(sf.Changed) == [sf.Changed(entity, "s", value)]
    assert slider.value == value


def test_a_slider_follows_a_drag_that_leaves_it_and_stops_at_the_release():
    screen = Screen(form)
    screen.point("volume", 0.1)
    screen.input.press("mouse_left")
    for across, down in ((0.1, 0.5), (0.6, 9), (7, 0), (7, 1)):
        screen.point("volume", across, down)
        screen.run()
    screen.input.release("mouse_left")
    screen.run()
    screen.point("volume", 0.2)
    screen.run()

    assert screen.fixed == [("volume", 0.1), ("volume", 0.6), ("volume", 1)]


@pytest.mark.parametrize("pad", ["", "pad_"])
def test_keys_and_a_pad_work_the_whole_form(pad):
    screen, enter = Screen(form), "pad_a" if pad else "enter"
    script = "right right left down A down left A down down A down A down A"

    testing.press_keys(screen.world, *(enter if k == "A" else pad + k for k in script.split()))

    assert screen.fixed == [
        *(("volume", 0.55), ("volume", 0.6), ("volume", 0.55), ("mute", True)),
        *(("level", 2), ("level", 0), ("ok", "click"), ("bag", "belt")),
    ]


def test_tab_goes_round_in_order_and_passes_over_what_is_disabled():
    screen = Screen(form)
    screen["mute"].enabled, seen = False, []
    for key in ("tab", "tab", "tab", "shift+tab", "shift+tab", "shift+tab", "shift+tab"):
        testing.press_keys(screen.world, key)
        seen += screen.focused()

    assert seen == ["level", "who", "ok", "who", "level", "volume", "belt"]


def test_a_click_on_a_choices_left_arrow_goes_back():
    screen = Screen(form)

    screen.click("level", 0.05)
    screen.click("level", 0.95)

    assert screen.fixed == [("level", 2), ("level", 0)]


@pytest.mark.parametrize("hz", [30, 60, 144])
def test_a_held_key_repeats_after_a_while_at_any_frame_rate(hz):
    screen = Screen(form)
    screen["volume"].step = 0.01
    screen.input.press("pad_right")
    for _ in range(hz):
        screen.world.advance(1 / hz)
    screen.input.release("pad_right")
    screen.run(30)

    # The press, and then twelve a second from 0.4 s until the sixtieth step.
    assert screen["volume"].value == 0.5 + 0.01 * (1 + 8)


def test_among_buttons_alone_tab_and_held_keys_do_what_they_always_did():
    screen = Screen()
    for y in range(3):
        place = sf.Hud(offset=(0, 50 * y), size=(90, 40))
        screen.world.spawn(place, sf.Button(focused=not y), name=str(y))

    testing.press_keys(screen.world, "tab")
    screen.input.press("down")
    screen.run(60)

    assert screen.focused() == ["1"]


def test_a_slot_takes_only_what_it_accepts_and_an_empty_one_gives_nothing():
    screen = Screen(form)
    screen["belt"].accepts = ["potion"]
    testing.drag_item(screen.world, "bag", "belt")
    testing.drag_item(screen.world, "belt", "bag")
    testing.drag_item(screen.world, "belt", None)
    testing.click_button(screen.world, "bag")
    testing.press_keys(screen.world, "enter", "down", "enter", "escape")
    screen["belt"].accepts = ["sword"]
    testing.press_keys(screen.world, "enter")

    assert screen.fixed == [("bag", "click"), ("belt", "click")]


def listing(world, count=20):
    world.spawn(sf.Hud(offset=(0, 110), size=(100, 30)), sf.Button(), name="back")
    box = world.spawn(sf.Hud(size=(114, 100), stack="column", gap=0), sf.Scroll(), name="list")
    for row in range(count):
        place = sf.Hud(size=("100%", 30))
        world.spawn(place, sf.Button(focused=not row), parent=box, name=f"row {row}")


def test_the_wheel_scrolls_a_list_as_far_as_it_goes_and_what_is_clipped_takes_no_click():
    screen = Screen(listing)
    screen.click("row 4")
    tops = []
    for notches in (-1, -99, 1, 99):
        screen.point("list")
        screen.input.scroll(0, notches)
        screen.run()
        tops.append(sf.hud_rect(screen.world, "row 0").y)
    testing.click_button(screen.world, "row 17")

    assert tops == [-48, -500, -452, 0]
    assert screen.fixed == [("back", "click"), ("row 17", "click")]
    assert sf.hud_rect(screen.world, "row 0").width == 100, "The bar has a gutter."


def test_the_focus_scrolls_a_list_and_leaves_it_only_at_its_end():
    screen = Screen(lambda world: listing(world, 6))

    testing.press_keys(screen.world, *["down"] * 4)
    assert (screen.focused(), screen["list"].offset) == (["row 4"], (0, 50))
    testing.press_keys(screen.world, "down", "down", "enter", "up", "page_up")
    assert (screen.fixed, screen.focused()) == ([("back", "click")], ["row 5"])
    assert screen["list"].offset == (0, 0)


def test_a_scroll_bar_is_dragged_from_where_it_is_held():
    screen = Screen(listing)
    screen.input.move_mouse(0, 0, to=(107, 3))
    screen.input.press("mouse_left")
    screen.run()
    assert screen["list"].offset == (0, 0)

    screen.input.move_mouse(300, 38)
    screen.run()

    assert screen["list"].offset == (0, 250), "Half of the 76 points that a thumb of 24 can go."


def test_keys_scroll_a_box_that_holds_no_widget():
    screen = Screen()
    box = screen.world.spawn(sf.Hud(size=(200, 50)), sf.Scroll(focused=True), name="credits")
    screen.world.spawn(sf.Text("name\n" * 20), parent=box)

    testing.press_keys(screen.world, "pad_down", "down", "up")

    assert screen["credits"].offset == (0, 48)


def test_a_drag_and_a_held_key_go_on_the_same_after_a_rollback_or_a_load():
    screen, file = Screen(form), io.BytesIO()
    screen["who"].text = "x" * 40
    testing.click_button(screen.world, "who")
    screen.input.press("end")
    screen.input.press("backspace")
    screen.run(20)
    snapshot = screen.world.snapshot()
    screen.world.save(file)

    def play_on(world):
        world.step(20)
        world.input.move_mouse(0, 0, to=sf.hud_rect(world, "volume").center)
        world.input.press("mouse_left")
        world.step()
        world.restore(world.snapshot())
        world.input.move_mouse(50, 200)
        world.step()
        parts = (("who", sf.TextField), ("volume", sf.Slider))
        field, slider = (world.get(world.find(name), kind) for name, kind in parts)
        return len(field.text), slider.value, world.checksum()

    first = play_on(screen.world)
    screen.world.restore(snapshot)

    assert first[:2] == (30, 0.75)
    assert play_on(screen.world) == first
    assert play_on(screen.game.load(io.BytesIO(file.getvalue()))) == first


def taking(*names, setup=form, **options):
    seen = {"fixed": [], "frame": []}

    def note(stage):
        return lambda world: seen[stage].append([n for n in names if world.input.taken(n)])

    actions = {"fire": "mouse_left", "move": sf.WASD}
    fixed = [*options.pop("fixed", ()), note("fixed")]
    return Screen(setup, fixed=fixed, frame=[note("frame")], actions=actions, **options), seen


def test_a_game_can_tell_that_the_hud_took_a_click_even_if_that_closed_the_menu():
    def close(world):
        if world.events(sf.Clicked):
            world.despawn(world.find("form"))

    screen, seen = taking("fire", fixed=[close])
    screen.click("ok", 3)
    screen.click("ok")
    screen.input.press("mouse_left")
    screen.run()

    assert seen["fixed"] == seen["frame"] == [[], ["fire"], []]


def test_a_panel_takes_a_click_for_as_long_as_it_is_held():
    screen, seen = taking(
        "fire", setup=lambda w: w.spawn(sf.Hud(size=(9, 9)), sf.Panel(), name="p")
    )
    screen.point("p")
    screen.input.press("mouse_left")

    screen.run(2)

    assert seen["fixed"] == [["fire"], ["fire"]]


def test_the_wheel_is_taken_over_the_hud_and_nowhere_else():
    screen, seen = taking("wheel", setup=listing)
    for across in (0.5, 9):
        screen.point("list", across)
        screen.input.scroll(0, 1)
        screen.run()

    assert seen["fixed"] == [["wheel"], []]


@pytest.mark.parametrize("marks", [[], [sf.LocalMenu]])
@pytest.mark.parametrize(("name", "turns"), [("volume", False), ("ok", True)])
def test_dragging_a_slider_does_not_drag_the_camera(name, turns, marks):
    screen = Screen(lambda world: form(world, *(kind() for kind in marks)))
    world = screen.world
    for _, menu in world.query(sf.LocalMenu):
        menu.is_open = True
    rig = sf.Orbit(world.spawn(sf.Transform()), sensitivity=0.01, drag="mouse_left")
    world.spawn(sf.Transform(), sf.Camera(), rig)
    screen.point(name)
    screen.input.press("mouse_left")
    screen.run()

    screen.input.move_mouse(20, 0)
    screen.run()

    assert bool(rig.yaw) == turns


def test_a_text_field_takes_the_keyboard_but_for_escape():
    screen, seen = taking("move", "escape", "right")
    testing.press_keys(screen.world, "w", "right")
    testing.click_button(screen.world, "who")
    screen.input.press("w")
    screen.input.press("escape")
    screen.run(2)
    screen.click("who", 3)

    assert seen["fixed"] == [[], ["right"], [], ["move"], ["move"], []]


def test_the_key_that_closes_a_local_menu_between_steps_clicks_nothing_under_it():
    def setup(world):
        world.spawn(sf.Hud("center"), sf.Button(focused=True), name="play")
        world.spawn(sf.Hud(), sf.Button(focused=True), sf.LocalMenu(), name="close")

    def close(world):
        menu.is_open &= not world.events(sf.Clicked)

    screen = Screen(setup, frame=[close], players=1)
    menu = screen.world.get(screen.world.find("close"), sf.LocalMenu)
    menu.is_open = True
    screen.input.press("enter")

    screen.world.advance(0)
    screen.run(2)

    assert (screen.fixed, screen.frame) == ([], [("close", "click")])


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: sf.Slider(5), r"Slider\.value, by its low and high, must be .* at most 1"),
        (lambda: sf.Slider(1, 1, 1), "its high must be greater"),
        (lambda: sf.Slider(step=0), r"Slider\.step"),
        (lambda: sf.Checkbox(1), r"Checkbox\.checked must be True or False"),
        (lambda: sf.Choice([]), r"Choice\.options is empty"),
        (lambda: sf.Choice("abc"), r"Choice\.options must be a list of str"),
        (lambda: sf.Choice(["a"], 1), r"Choice\.index, by its options,"),
        (lambda: sf.TextField(None), r"TextField\.text must be a str"),
        (lambda: sf.ItemSlot(accepts="gem"), r"ItemSlot\.accepts must be a list"),
        (lambda: sf.Scroll("z"), r"Scroll\.axes must be one of"),
        (lambda: sf.Hud(columns=0), r"Hud\.columns"),
        (lambda: sf.Hud(opacity=2), r"Hud\.opacity"),
        (lambda: sf.Pin("hero"), "use world.find"),
        (lambda: sf.NineSlice(sf.Texture([[0] * 4] * 4), 2), "leaves no middle in 4 x 4"),
        (lambda: sf.Span("a", icon=sf.Texture([[0]])), "both an icon and the text"),
        (lambda: sf.Text(spans=["a"]), r"Each of Text\.spans must be a Span"),
        (lambda: sf.Theme(accent_color="nice"), r"Theme\.accent_color"),
        (lambda: sf.DesignSize(0, 9), r"DesignSize\.width"),
        (lambda: testing.set_choice(Screen(form).world, "level", "hihg"), "Did you mean 'high'"),
        (lambda: testing.set_slider(Screen(form).world, "ok", 1), "no Slider on"),
    ],
)
def test_a_bad_value_is_named(make, words):
    with pytest.raises(sf.Error, match=words):
        make()


def mash(world, chance):
    """Feed a few random inputs, most of them at the widgets."""
    keys = world.input
    for _ in range(chance.randrange(4)):
        roll, key = chance.random(), chance.choice(MASHED)
        if roll < 0.3:
            keys.move_mouse(int(roll < 0.2), 0, to=(chance.uniform(0, 320), chance.uniform(0, 290)))
        elif roll < 0.85:
            (keys.release if keys.held(key) or roll < 0.4 else keys.press)(key)
        elif roll < 0.95:
            keys.type_text(chance.choice(["a", "e\u0301 ", "\u05d0", "\u0301", "\n\ud800"]))
        else:
            keys.scroll(0, chance.choice([-1, 1]))


def spoil(world):
    """A game that takes widgets from under the player's hands."""
    if world.time.tick % 23 == 0:
        name = ["volume", "who", "bag", "list"][world.rng.integers(4)]
        entity = world.find(name)
        world.remove(entity, sf.Hidden) if world.has(entity, sf.Hidden) else world.add(
            entity, sf.Hidden()
        )
    if world.time.tick % 150 == 0:
        world.set_state("menu")


@pytest.mark.parametrize("seed", range(2))
def test_any_input_replays_exactly_and_goes_on_the_same_after_a_load(seed, tmp_path):
    menu = sf.State("menu", enter=lambda world: (listing(world), form(world)))
    screen, chance = Screen(states=[menu], fixed=[spoil]), random.Random(seed)
    world, planner, file = screen.world, sf.FramePlanner(), io.BytesIO()
    with testing.record(world, tmp_path / "mash.rec"):
        for _ in range(300):
            mash(world, chance)
            world.time.paused ^= chance.random() < (0.2 if world.time.paused else 0.02)
            world.advance(chance.choice([0.3, 1, 2.5]) / 60)
            planner.plan(world, (1280, 720))
    assert testing.replay(screen.game, tmp_path / "mash.rec").checksum() == world.checksum()
    assert len({name for name, _ in screen.fixed}) >= 3

    world.save(file)
    worlds = world, screen.game.load(io.BytesIO(file.getvalue()))
    for each in worlds:
        chance = random.Random(seed)
        for _ in range(100):
            each.input.clipboard = "pasted"
            mash(each, chance)
            each.step()
    assert worlds[0].checksum() == worlds[1].checksum()


@pytest.mark.parametrize(("player", "offset"), [(0, 48), (1, 0)])
def test_the_wheel_scrolls_no_other_players_box(player, offset):
    screen = Screen(players=2)
    box = screen.world.spawn(sf.Hud(size=(99, 99)), sf.Scroll(), sf.ForPlayer(player), name="box")
    screen.world.spawn(sf.Hud(size=(50, 500)), parent=box)

    screen.point("box")
    screen.input.scroll(0, -1)
    screen.run()

    assert screen["box"].offset == (0, offset)
