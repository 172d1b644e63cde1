import copy

import numpy as np
import pytest

import stepframe as sf
from stepframe.systems.hud.layout import layout_of

LINE = 1.257  # Source Sans Pro's, in ems.
DIGIT = 0.497


@pytest.fixture
def world(world):
    world.input.window_size = 800, 600
    return world


def box(world, *arguments, parent=None, **options):
    return world.spawn(sf.Hud(*arguments, **options), parent=parent)


def shown(world):
    return [element.entity for element in layout_of(world).shown]


@pytest.mark.parametrize(
    ("anchor", "corner"),
    [
        ("top_left", (0, 0)), ("top", (350, 0)), ("top_right", (700, 0)),
        ("left", (0, 280)), ("center", (350, 280)), ("right", (700, 280)),
        ("bottom_left", (0, 560)), ("bottom", (350, 560)), ("bottom_right", (700, 560)),
        ((0.25, 0.75), (175, 420)),
    ],
)  # fmt: skip
def test_an_anchor_puts_the_same_point_of_the_element_there(world, anchor, corner):
    element = box(world, anchor, (3, -5), size=(100, 40))

    assert sf.hud_rect(world, element) == (corner[0] + 3, corner[1] - 5, 100, 40)


def test_a_child_is_placed_inside_its_parents_padding(world):
    parent = box(world, "center", size=("50%", 200), padding=(10, 20))
    group = world.spawn(parent=parent)
    child = box(world, "bottom_right", size=("50%", "25%"), parent=group)
    above = box(world, "top", size=(20, 10), pivot="bottom", parent=child)

    assert sf.hud_rect(world, parent) == (200, 200, 400, 200)
    assert sf.hud_rect(world, child) == (400, 340, 190, 40)
    assert sf.hud_rect(world, above) == (485, 330, 20, 10)


def test_a_stack_fits_its_children_and_closes_up_over_hidden_ones(world):
    menu = box(world, "center", stack="column", gap=10, padding=5)
    wide, narrow = box(world, size=(200, 30), parent=menu), box(world, size=(50, 20), parent=menu)
    title = box(world, "top", size=(100, 40), order=-1, parent=menu)
    filling = box(world, size=("100%", 10), parent=menu)

    assert sf.hud_rect(world, menu) == (295, 230, 210, 140)
    assert sf.hud_rect(world, title) == (350, 235, 100, 40)
    assert sf.hud_rect(world, narrow) == (300, 325, 50, 20)
    assert sf.hud_rect(world, filling) == (300, 355, 200, 10)
    world.add(wide, sf.Hidden())
    assert sf.hud_rect(world, menu)[2:] == (110, 100)
    world.get(menu, sf.Hud).stack = "row"
    assert sf.hud_rect(world, narrow).x - sf.hud_rect(world, title).x == 110


def test_content_gives_an_element_its_size(world):
    image = sf.HudImage(sf.Texture(np.zeros((10, 40), np.uint8)))
    sizes = {
        world.spawn(sf.Text("123\n4", 100)): (300 * DIGIT, 200 * LINE),
        world.spawn(sf.Text("1\n2", 10, line_spacing=2)): (10 * DIGIT, 30 * LINE),
        world.spawn(sf.Text("1", 10), sf.Button()): (10 * DIGIT + 40, 10 * LINE + 16),
        world.spawn(sf.Text("11 22 33", 10), sf.Hud(size=(25, None))): (25, 20 * LINE),
        world.spawn(sf.Text("11 22", 10, wrap=False), sf.Hud(size=(9, None))): (9, 10 * LINE),
        world.spawn(sf.Bar(direction="up")): (16, 200),
        world.spawn(image): (40, 10),
        world.spawn(image, sf.Hud(size=(None, 30))): (120, 30),
    }

    for entity, size in sizes.items():
        assert sf.hud_rect(world, entity)[2:] == pytest.approx(size)


def test_parents_come_before_children_and_siblings_by_order_then_age(world):
    late, early, middle = box(world, order=1), box(world), box(world)
    child = box(world, order=9, parent=early)

    assert shown(world) == [early, child, middle, late]


def test_layout_follows_every_kind_of_change(world):
    group = world.spawn()
    parent = box(world, offset=(100, 0), size=(50, 50))
    label = world.spawn(sf.Hud("top_right"), sf.Text("1", 100), parent=group, name="label")
    assert sf.hud_rect(world, "label").x == pytest.approx(800 - 100 * DIGIT)

    world.get(label, sf.Text).text = "11"
    assert sf.hud_rect(world, label).x == pytest.approx(800 - 200 * DIGIT)
    world.input.window_size = 400, 600
    assert sf.hud_rect(world, label).x == pytest.approx(400 - 200 * DIGIT)
    world.add(group, sf.Hidden())
    assert shown(world) == [parent]
    world.remove(group, sf.Hidden)
    assert shown(world) == [parent, label]
    world.set_parent(label, parent)
    assert sf.hud_rect(world, label).x == pytest.approx(150 - 200 * DIGIT)
    world.add(label, sf.Hud())
    assert sf.hud_rect(world, label).x == 100
    world.despawn(parent)
    assert shown(world) == []


def test_what_moves_nothing_causes_no_new_layout(world):
    text, bar = sf.Text("1"), sf.Bar()
    world.spawn(text, bar)
    before = layout_of(world).shown

    text.text, text.color, bar.value = "1", "red", 0.5
    world.despawn(world.spawn(sf.Transform(), sf.Hidden()))
    world.step()

    assert layout_of(world).shown is before


def test_an_edit_lays_out_only_the_worlds_that_hold_the_component(world):
    other = sf.Game().start()
    own, shared = sf.Hud(), sf.Hud()
    world.spawn(own)
    entities = world.spawn(shared), other.spawn(shared)
    before, others_before = layout_of(world).shown, layout_of(other).shown

    own.offset = 5, 0
    assert layout_of(world).shown is not before
    assert layout_of(other).shown is others_before

    shared.offset = 7, 0
    assert [sf.hud_rect(*pair).x for pair in zip((world, other), entities, strict=True)] == [7, 7]


def test_a_copy_of_a_component_and_a_removed_one_cause_no_new_layout(world):
    kept, removed = sf.Hud(), sf.Hud()
    world.spawn(kept)
    entity = world.spawn(removed)
    layout_of(world)
    world.despawn(entity)
    before = layout_of(world).shown

    removed.offset = copy.copy(kept).offset = 5, 0

    assert layout_of(world).shown is before


def test_deep_nesting_does_not_recurse(world):
    entity = None
    for _ in range(2000):
        entity = box(world, offset=(1, 0), parent=entity)

    assert sf.hud_rect(world, entity).x == 2000


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: sf.Hud("middle"), r"Hud\.anchor must be one of 'top_left'"),
        (lambda: sf.Hud(offset=(0, np.nan)), r"Hud\.offset must be a finite"),
        (lambda: sf.Hud(size=100), r"Hud\.size must be \(width, height\)"),
        (lambda: sf.Hud(size=("half", 1)), r"Hud\.size must be points, None or a share"),
        (lambda: sf.Text(12), r"Text\.text must be a str"),
        (lambda: sf.Text("a", 0), r"Text\.size"),
        (lambda: sf.Text("a", font="a.ttf"), r"sf\.load_font\('a\.ttf'\)"),
        (lambda: sf.Panel((255, 0, 0)), r"Panel\.color"),
        (lambda: sf.Bar(np.nan), r"Bar\.value"),
        (lambda: sf.HudImage(sf.Texture([[0]]), region=(0, 0, 2, 1)), "1 x 1 texture"),
        (lambda: setattr(sf.Text(), "txt", "a"), "Did you mean 'text'"),
    ],
)
def test_a_bad_value_is_named(make, words):
    with pytest.raises(sf.Error, match=words):
        make()


def test_asking_for_the_box_of_what_is_no_element_says_so(world):
    with pytest.raises(KeyError, match=r"no HUD element on entity 1 \('rock'\)"):
        sf.hud_rect(world, world.spawn(sf.Transform(), name="rock"))


@pytest.mark.parametrize(("spare", "lines"), [(1, 1), (-1, 2)])
def test_text_wraps_at_the_width_that_its_side_padding_leaves(world, spare, lines):
    unwrapped = sf.hud_rect(world, world.spawn(sf.Text("two words")))
    hud = sf.Hud(size=(unwrapped.width + 2 * 30 + spare, None), padding=(30, 4))

    height = sf.hud_rect(world, world.spawn(hud, sf.Text("two words"))).height

    assert height == pytest.approx(lines * unwrapped.height + 2 * 4, abs=1)


@pytest.mark.parametrize("text", ["", "\n", "a\n\nb"])
def test_a_box_narrower_than_its_padding_keeps_its_empty_lines(world, text):
    narrow = world.spawn(sf.Hud(size=(10, None)), sf.Button(), sf.Text(text))
    wide = world.spawn(sf.Hud(size=(99, None)), sf.Button(), sf.Text(text))

    assert sf.hud_rect(world, narrow).height == sf.hud_rect(world, wide).height
