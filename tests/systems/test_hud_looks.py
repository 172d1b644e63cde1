"""Themes, frames, opacity, spans, clipping, pins and scale, in real pictures."""

import numpy as np
import pytest

import stepframe as sf
from stepframe import testing
from support.scenes import BLACK, BLUE, GREEN, RED, WHITE, drawn, front_camera, srgb

YELLOW = 255, 255, 0


@pytest.fixture
def world(world):
    world.input.window_size = 64, 64
    world.input.move_mouse(-9, -9)
    return world


def ink(picture, color):
    """The left, top, right and bottom of the pixels of a colour, or None."""
    rows, columns = np.nonzero((picture[..., :3] == color).all(2))
    return (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1) if len(rows) else None


def test_a_theme_stands_in_for_defaults_and_the_nearest_one_counts(world, renderer):
    world.set_resource(sf.Theme(button_color="red", radius=0))
    group = world.spawn(sf.Theme(button_color="lime", radius=0))
    for x, button, parent in ((0, sf.Button(), None), (9, sf.Button(), group)):
        world.spawn(sf.Hud(offset=(x, 0), size=(9, 9)), button, parent=parent)
    world.spawn(sf.Hud(offset=(18, 0), size=(9, 9)), sf.Button("blue"))
    picture = drawn(renderer, world)
    assert [ink(picture, each)[::2] for each in (RED, GREEN, BLUE)] == [(0, 9), (9, 18), (18, 27)]

    world.remove(group, sf.Theme)
    world.set_resource(world.resource(sf.Theme).replace(button_color="white"))

    assert ink(drawn(renderer, world), WHITE) == (0, 0, 18, 9)


def test_a_themes_text_size_lays_text_out_again(world):
    label = world.spawn(sf.Text("1"))
    before = sf.hud_rect(world, label).width

    world.set_resource(sf.Theme(text_size=40))

    assert sf.hud_rect(world, label).width == 2 * before


def test_widgets_show_their_values(world, renderer):
    world.set_resource(sf.Theme(accent_color="red", field_color="blue", radius=0))
    slider, checkbox = sf.Slider(0), sf.Checkbox()
    world.spawn(sf.Hud(size=(60, 10)), slider)
    assert ink(drawn(renderer, world), RED) == (0, 0, 10, 10)
    slider.value = 0.5
    assert ink(drawn(renderer, world), RED) == (0, 0, 35, 10)

    world.spawn(sf.Hud("bottom_left"), checkbox)
    assert ink(drawn(renderer, world)[20:], RED) is None
    checkbox.checked = True
    assert ink(drawn(renderer, world)[20:], RED) == (3, 23, 21, 41)


def test_a_field_clips_its_text_and_shows_its_selection_and_caret(world, renderer):
    world.set_resource(sf.Theme(text_color="lime", accent_color="red", field_color="#0000"))
    field = sf.TextField("H" * 30)
    world.spawn(sf.Hud(size=(50, None)), field)
    lit = drawn(renderer, world)[..., 1].any(axis=0)
    assert not lit[:10].any() | lit[40:].any()
    assert lit[10:40].sum() > 15

    field.text, field.focused, field.selection_anchor = "  ", True, 1
    picture = drawn(renderer, world)

    assert ink(picture, GREEN)[::2] == (18, 20), "Two spaces of 4 points, after 10 of padding."
    assert np.flatnonzero(picture[18, :, 0] > picture[18, :, 1]).tolist() == [14, 15, 16, 17]


def test_a_nine_slice_keeps_its_corners_and_stretches_the_rest(world, renderer):
    pixels = [[RED, GREEN, BLACK], [BLUE, WHITE, BLACK], [BLACK, BLACK, YELLOW]]
    image = sf.NineSlice(sf.Texture(pixels), 1, scale=4)
    world.spawn(sf.Hud(size=(40, 30), padding=9), sf.Panel(image=image))

    picture = drawn(renderer, world)

    assert [ink(picture, each) for each in (RED, GREEN, BLUE, WHITE, YELLOW)] == [
        *((0, 0, 4, 4), (4, 0, 36, 4), (0, 4, 4, 26)),
        *((4, 4, 36, 26), (36, 26, 40, 30)),
    ]


def test_opacity_multiplies_down_the_tree_and_at_nothing_takes_no_click(world, renderer):
    group = sf.Hud(size=(20, 20), opacity=0.5)
    parent = world.spawn(group)
    world.spawn(sf.Hud(size=(20, 20), opacity=0.5), sf.Button("red"), parent=parent, name="b")
    assert drawn(renderer, world)[9, 9, 0] == pytest.approx(srgb(0.25), abs=1)

    group.opacity = 0

    assert not drawn(renderer, world)[..., :3].any()
    with pytest.raises(sf.Error, match="wholly clear"):
        testing.click_button(world, "b")


def test_a_scrolling_box_shows_exactly_a_window_on_its_content(world, renderer):
    scroll, content = sf.Scroll("xy"), world.spawn(sf.Hud(size=(64, 64)))
    image = sf.HudImage(sf.Texture([[RED, GREEN], [BLUE, WHITE]]))
    world.spawn(sf.Hud(size=(64, 64)), image, sf.Panel("navy", radius=20), parent=content)
    world.spawn(sf.Text("Hgx\nyq", 24, outline=2), parent=content)
    whole = drawn(renderer, world)

    world.set_parent(content, world.spawn(sf.Hud(offset=(4, 6), size=(44, 44)), scroll))
    scroll.offset = 9, 17
    picture = drawn(renderer, world)

    assert np.abs(picture[6:36, 4:34].astype(int) - whole[17:47, 9:39]).max() <= 1
    assert not picture[:6, :, :3].any() | picture[:, :4, :3].any() | picture[50:, :, :3].any()


def test_spans_have_their_own_colour_weight_and_icons_and_no_text_is_markup(world, renderer):
    icon = sf.Texture([[BLUE, BLUE]])
    text = sf.Text("I", 24, "red", spans=[sf.Span("I", "lime", weight="black"), sf.Span(icon=icon)])
    world.spawn(text)
    picture = drawn(renderer, world)
    thin, thick, shown = (ink(picture, each) for each in (RED, GREEN, BLUE))
    assert thin[2] < thick[0] < thick[2] <= shown[0]
    assert thick[2] - thick[0] > thin[2] - thin[0]
    assert (shown[2] - shown[0], shown[3] - shown[1]) == (48, 24)

    typed = "[b]<b>{0}*a*\\n\ufffc"
    plain, spanned = world.spawn(sf.Text(typed)), world.spawn(sf.Text(spans=[sf.Span(typed)]))
    letters = [sf.hud_rect(world, world.spawn(sf.Text(each))).width for each in typed]
    assert sf.hud_rect(world, plain) == sf.hud_rect(world, spanned)
    assert sf.hud_rect(world, plain).width == pytest.approx(sum(letters), rel=0.03)


@pytest.mark.parametrize(
    "whole", ["one two three\nfour\r\n\nfive six", "ab \u05d0\u05d1 12 \u05d2 cd"]
)
def test_text_wraps_the_same_wherever_it_is_cut_into_spans(world, whole):
    def size(text):
        return sf.hud_rect(world, world.spawn(sf.Hud(size=(75, None)), text))[2:]

    for cut in range(len(whole)):
        spans = [sf.Span(whole[cut : cut + 3], "red"), sf.Span(whole[cut + 3 :])]
        assert size(sf.Text(whole[:cut], spans=spans)) == size(sf.Text(whole))


@pytest.mark.parametrize(
    ("window", "rect"),
    [((64, 32), (56, 24, 8, 8)), ((128, 128), (112, 112, 16, 16)), ((128, 16), (124, 12, 4, 4))],
)
def test_a_design_size_scales_the_hud_to_fit_and_anchors_still_meet_the_edges(
    world, offscreen, window, rect
):
    world.set_resource(sf.DesignSize(640, 320))
    square = world.spawn(sf.Hud("bottom_right", size=(80, 80)), sf.Panel("red"))
    world.input.window_size = window

    assert sf.hud_rect(world, square) == pytest.approx(rect)
    assert ink(drawn(offscreen(window), world), RED) == (*rect[:2], *window)


def pinned(world, *pin, **options):
    return world.spawn(sf.Pin(*pin, **options), sf.Hud(size=(4, 4)), sf.Panel("red"))


@pytest.mark.parametrize("lens", [{}, {"orthographic_height": 12}])
def test_a_pin_is_where_the_camera_shows_its_target_whatever_its_parent(world, renderer, lens):
    eye = sf.Transform((1, 2, 9))
    eye.look_at((0, 0, 0))
    camera = world.spawn(eye, sf.Camera(viewport=sf.Viewport((0, 0.25, 1, 0.75)), **lens))
    target = world.spawn(sf.Transform())
    label, group = pinned(world, target, (0, 1, 0)), world.spawn(sf.Hud("right", stack="row"))
    world.set_parent(label, group)
    assert sf.hud_rect(world, group).width == 0
    for x in (2, -3):
        world.get(target, sf.Transform).position.x = x
        seen = sf.world_to_screen(world, camera, (x, 1, 0), (64, 64))
        left, _, right, bottom = ink(drawn(renderer, world), RED)
        assert ((left + right) / 2, bottom) == pytest.approx(seen[:2], abs=0.5)
        assert sf.hud_rect(world, label)[:2] == pytest.approx(seen[:2] - (2, 4), abs=1e-3)


def test_a_pin_is_interpolated_as_its_target_is(renderer):
    def slide(world):
        world.get(target, sf.Transform).position.x += 2

    world = sf.Game(fixed=[slide]).start()
    world.input.window_size = 64, 64
    camera, target = world.spawn(sf.Transform((0, 0, 9)), sf.Camera()), world.spawn(sf.Transform())
    pinned(world, target)
    world.advance(2.25 / 60)

    left, _, right, _ = ink(drawn(renderer, world), RED)

    seen = sf.world_to_screen(world, camera, (2.5, 0, 0), (64, 64))
    assert (left + right) / 2 == pytest.approx(seen[0], abs=0.5)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda world, target: setattr(world.get(target, sf.Transform), "position", (0, 0, 99)),
        lambda world, target: world.despawn(target),
        lambda world, target: world.despawn(target - 1),
    ],
)
def test_a_pin_is_not_drawn_behind_the_camera_or_without_a_target_or_a_camera(
    world, renderer, spoil
):
    front_camera(world)
    target = world.spawn(sf.Transform())
    pinned(world, target)
    assert ink(drawn(renderer, world), RED)

    spoil(world, target)

    assert ink(drawn(renderer, world), RED) is None


def test_a_pin_goes_under_an_older_panel_of_the_same_order(world, renderer):
    front_camera(world)
    world.spawn(sf.Hud(size=(32, 64)), sf.Panel("blue"))
    pinned(world)

    assert ink(drawn(renderer, world), RED) == (32, 28, 34, 32)


def test_a_players_pin_is_in_their_own_view(renderer):
    world = sf.Game(players=2).start()
    world.input.window_size = 64, 64
    for player in (0, 1):
        world.spawn(sf.Transform((0, 0, 9)), sf.Camera(), sf.ForPlayer(player))
    world.add(pinned(world), sf.ForPlayer(1))

    assert ink(drawn(renderer, world), RED) == (46, 28, 50, 32)


@pytest.mark.parametrize("by", ["mouse", "keys"])
def test_a_tooltip_comes_after_its_delay_and_stays_in_the_window(world, renderer, by):
    world.set_resource(sf.Theme(panel_color="red"))
    tip = sf.Tooltip("tip", delay=0.1)
    world.spawn(sf.Hud("bottom_right", size=(9, 9)), sf.Button(focused=True), tip)
    world.input.move_mouse(69, 69) if by == "mouse" else world.input.press("down")
    world.advance(0.09)
    assert ink(drawn(renderer, world), RED) is None

    world.advance(0.02)

    assert ink(drawn(renderer, world), RED)[2:] == (63, 50), "Within its border, over the button."


def test_a_dragged_item_follows_the_pointer(world, renderer):
    slot = world.spawn(sf.Hud(size=(20, 20), padding=0), sf.ItemSlot("gem"))
    world.spawn(sf.Hud(size=(8, 8)), sf.HudImage(sf.Texture([[RED]])), parent=slot)
    world.input.move_mouse(0, 0, to=(5, 5))
    world.input.press("mouse_left")
    world.advance(1 / 60)
    assert ink(drawn(renderer, world), RED) == (0, 0, 8, 8)

    world.input.move_mouse(30, 40)
    world.advance(1 / 60)

    assert ink(drawn(renderer, world)[20:], RED) == (30, 20, 38, 28)
