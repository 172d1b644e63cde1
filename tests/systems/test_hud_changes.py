"""A change costs only what it affects, and leaves the HUD as a new world would have it."""

import gc
import weakref

import numpy as np
import pytest

import stepframe as sf
from stepframe.systems.hud import layout, picture
from support.scenes import drawn

SIZE = 320, 200
TEXTURES = [sf.Texture([[shade]]) for shade in range(9)]


def outcome(planner, world):
    """The quads, less where their glyphs are in the planner's own atlas, and the textures."""
    commands = planner.plan(world, SIZE).commands
    batches = [data for op, data in commands if op is sf.RenderOp.RENDER_HUD]
    return [(np.delete(each.quads, np.s_[4:8], 1).tolist(), each.textures) for each in batches]


@pytest.mark.parametrize("seed", range(2))
def test_a_hud_is_as_a_new_world_would_show_it_after_any_changes(seed):
    rng = np.random.default_rng(seed)

    def pick(*options):
        return options[rng.integers(len(options))]

    def entity():
        return pick(*(each for each, _ in world.query(sf.Layers)))

    fields = {
        (sf.Hud, "offset"): lambda: (rng.uniform(0, 60), rng.integers(40)),
        (sf.Hud, "size"): lambda: (pick(None, 70, "50%"), pick(None, 45)),
        (sf.Hud, "stack"): lambda: pick(None, "row", "column"),
        (sf.Hud, "columns"): lambda: pick(None, None, 2),
        (sf.Hud, "order"): lambda: pick(-1, 0, 1),
        (sf.Hud, "opacity"): lambda: pick(1, 1, 0.5, 0),
        (sf.Hud, "anchor"): lambda: pick("top_left", "center"),
        (sf.Text, "text"): lambda: pick("", "a", "two words"),
        (sf.Text, "color"): lambda: pick("red", "white"),
        (sf.Scroll, "offset"): lambda: (0, rng.uniform(0, 30)),
        (sf.Slider, "value"): rng.uniform,
        (sf.Slider, "focused"): lambda: pick(True, False),
        (sf.HudImage, "texture"): lambda: pick(*TEXTURES),
    }
    makers = [
        *(sf.Hud, sf.Hud, sf.Panel, sf.Scroll, sf.Slider, sf.Hidden, sf.Pin),
        *(sf.LocalMenu, lambda: sf.ForPlayer(0)),
        lambda: sf.Text("a"),
        lambda: sf.HudImage(pick(*TEXTURES)),
        lambda: sf.Theme(text_size=pick(12, 30)),
    ]

    def edit():
        (kind, name), make = pick(*fields.items())
        if found := [part for _, part in world.query(kind)]:
            setattr(pick(*found), name, make())

    def spawn():
        parts = {type(part): part for part in (pick(*makers)() for _ in range(rng.integers(4)))}
        parts = {kind: it for kind, it in parts.items() if kind not in (sf.Hidden, sf.LocalMenu)}
        world.spawn(sf.Layers(1), *parts.values(), parent=pick(None, entity(), entity()))

    def take_off():
        if world.has(chosen := entity(), kind := pick(type(pick(*makers)()), sf.Hidden)):
            world.remove(chosen, kind)

    def reparent():
        older, younger = sorted([entity(), entity()])
        if older != younger:
            world.set_parent(younger, pick(older, None))

    changes = [edit] * 10 + [spawn] * 4 + [take_off, reparent]
    changes += [
        lambda: world.add(entity(), pick(*makers)()),
        lambda: (chosen := entity()) > 3 and world.despawn(chosen),
        lambda: world.restore(pick(*snapshots[-2:])),
        lambda: snapshots.append(world.snapshot()),
        lambda: world.pop_state() if world.state == "over" else world.push_state("over"),
    ]
    over = sf.State("over", enter=lambda _: spawn(), hides_below=True, modal=True)
    under = sf.State("under", enter=lambda w: w.spawn(sf.Layers(1), sf.Text("under")))
    camera = lambda w: w.spawn(sf.Transform((0, 0, 5)), sf.Camera(), sf.Layers(1))  # noqa: E731
    game = sf.Game(camera, states=[under, over])
    world, fresh_planner, planner, most = game.start(), sf.FramePlanner(), sf.FramePlanner(), 0
    for _ in range(12):
        spawn()
    snapshots = [world.snapshot()]
    for _ in range(50):
        for _ in range(rng.integers(1, 6)):
            pick(*changes)()
        fresh = game.start()
        fresh.restore(world.snapshot())

        shown = outcome(planner, world)
        assert shown == outcome(fresh_planner, fresh)
        most = max(most, sum(len(quads) for quads, _ in shown))
    assert most > 10


@pytest.fixture
def work(monkeypatch):
    """The entities that have been measured, and painted."""
    measured, painted = [], []
    measure, draw = layout.content_size, picture.draw_element
    monkeypatch.setattr(layout, "content_size", lambda e: measured.append(e.entity) or measure(e))
    monkeypatch.setattr(
        picture, "draw_element", lambda c, e, mood: painted.append(e.entity) or draw(c, e, mood)
    )
    return measured, painted


def test_only_what_has_changed_is_measured_or_painted_again(world, work):
    box = world.spawn(sf.Hud(size=(99, 99), stack="column"), sf.Scroll())
    rows = [world.spawn(sf.Hud("top"), sf.Text("row"), parent=box) for _ in range(20)]
    planner = sf.FramePlanner()

    def after(change):
        planner.plan(world, SIZE)
        for each in work:
            each.clear()
        change()
        planner.plan(world, SIZE)
        return tuple(map(sorted, work))

    text, hud = world.get(rows[3], sf.Text), world.get(rows[5], sf.Hud)
    assert after(lambda: setattr(text, "text", "wider")) == ([rows[3]], [rows[3]])
    assert after(lambda: setattr(text, "color", "red")) == ([], [rows[3]])
    assert after(lambda: setattr(hud, "offset", (3, 4))) == ([], [])
    assert after(lambda: setattr(hud, "opacity", 0.5)) == ([], [])
    assert after(lambda: setattr(world.get(box, sf.Scroll), "offset", (0, 9))) == ([box], [box])
    assert after(lambda: world.spawn(sf.Text("new"))) == ([rows[-1] + 1], [rows[-1] + 1])
    assert after(lambda: world.despawn(rows[0])) == ([], [box]), "Its thumb grows."
    assert after(lambda: world.restore(world.snapshot())) == ([], [])


def test_a_large_hud_uploads_only_the_quads_that_differ(world, offscreen):
    texts = [sf.Text("0123456789", 4) for _ in range(200)]
    for index, text in enumerate(texts):
        world.spawn(sf.Hud(offset=(index % 10 * 25, index // 10 * 6)), text)
    renderer = offscreen((256, 128))
    renderer.draw(world)

    texts[50].text = "9876543210"
    renderer.draw(world)
    uploaded = renderer.stats.uploaded_bytes
    texts[190].text, texts[180].color = "0", "red"
    patched = drawn(renderer, world)

    assert uploaded == 10 * 80
    with sf.Renderer.offscreen((256, 128)) as other:
        assert np.array_equal(patched, drawn(other, world))


def test_a_despawned_elements_texture_is_let_go(world):
    planner, texture = sf.FramePlanner(), sf.Texture([[7]])
    world.spawn(sf.Text("stays"))
    entity, image = world.spawn(sf.HudImage(texture)), weakref.ref(texture.image)
    planner.plan(world, SIZE)

    world.despawn(entity)
    world.step()
    planner.plan(world, SIZE)
    del texture
    gc.collect()

    assert image() is None


def test_a_grid_has_columns_as_wide_as_their_widest_and_closes_up(world):
    grid = world.spawn(sf.Hud(columns=2, gap=5, padding=1))
    sizes = [(10, 10), (20, 30), (99, 99), (40, 10), ("100%", "50%"), (10, 10)]
    cells = [world.spawn(sf.Hud("left", size=size), parent=grid) for size in sizes]
    world.add(cells.pop(2), sf.Hidden())

    assert sf.hud_rect(world, grid) == (0, 0, 67, 62)
    assert [sf.hud_rect(world, each) for each in cells] == [
        *((1, 11, 10, 10), (46, 1, 20, 30)),
        *((1, 36, 40, 10), (46, 38.5, 20, 5)),
        (1, 51, 10, 10),
    ]
