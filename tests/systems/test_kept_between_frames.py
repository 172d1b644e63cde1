"""What a planner keeps from frame to frame gives what a new planner would, whatever has changed."""

import copy

import numpy as np
import pytest

import stepframe as sf
from stepframe.engine.poses.composer import Composer
from stepframe.systems.hud.layout import Layout
from stepframe.systems.render.listing import Listing
from support.pictures import looking
from support.scenes import flat, front_camera, quad, skinned_quad
from support.sounds import tone

SIZE = 96, 64
CUBE = sf.Mesh.cube()
MORPHING = quad(morph_positions=np.ones((1, 4, 3)))
LOOKS = [flat(color, mesh) for color in ("red", "blue") for mesh in (CUBE, quad(), MORPHING)]
LOOKS.append(sf.Renderable(CUBE, sf.Material((1, 1, 1, 0.5), alpha_mode="blend", unlit=True)))


def choose(rng, options):
    return options[rng.integers(len(options))]


def outcome(frame):
    """All that a frame draws. Where a skin's joints lie in their buffer is each planner's own."""
    instances = frame.instances.copy()
    instances["joint"] = instances["joint"] >= 0
    batches = [data for op, data in frame.commands if op is sf.RenderOp.RENDER_GEOMETRY]
    views = [
        (view.camera, view.area, view.entities.tolist(), view.projection_matrix.tolist())
        for view in frame.views
    ]
    return views, batches, instances.tobytes(), frame.glows


def town(world, rng, count=1300):
    """Enough still things to be passed over in blocks: houses, and a roof under each."""
    camera = world.spawn(looking((0, 5, 30), (0, 0, 0)), sf.Camera())
    world.spawn(looking((1, 3, 2), (0, 0, 0)), sf.DirectionalLight(shadows=True))
    places = sf.Transform.many(position=rng.uniform(-30, 30, (count, 3)))
    houses = world.spawn_many(count, places, LOOKS[0]).tolist()
    lots = world.spawn_many(count, places).tolist()
    roofs = [world.spawn(sf.Transform((0, 1, 0)), LOOKS[1], parent=lot) for lot in lots]
    return camera, houses + lots + roofs


class Meddler:
    """Changes a world at random, in each way that something kept depends on."""

    def __init__(self, rng):
        self.rng = rng
        self.world = sf.Game(fixed=[self.in_a_step]).start()
        self.camera, self.things = town(self.world, rng)
        self.pliable = quad(dynamic=True)
        self.snapshot = self.world.snapshot()
        self.busy = []
        """Some are changed again and again, so that changes meet."""

    def thing(self):
        self.busy = [each for each in self.busy[-6:] if self.world.exists(each)]
        entity = choose(
            self.rng, self.busy if self.busy and self.rng.random() < 0.6 else self.things
        )
        if not (self.world.exists(entity) and self.world.has(entity, sf.Transform)):
            return self.thing()
        self.busy.append(entity)
        return entity

    def move(self):
        self.world.get(self.thing(), sf.Transform).position = self.rng.uniform(-20, 20, 3)

    def in_a_step(self, _):
        for _ in range(self.rng.integers(3)):
            self.move()

    def mirror(self):
        self.world.get(self.thing(), sf.Transform).scale.x *= -1

    def spawn(self):
        self.busy.append(self.world.spawn(sf.Transform(), choose(self.rng, LOOKS)))

    def spawn_many(self):
        self.world.spawn_many(400, sf.Transform(), sf.Tint(), choose(self.rng, LOOKS))

    def despawn(self):
        self.world.despawn(self.thing())

    def restyle(self):
        unique = flat(tuple(self.rng.uniform(size=3)), sf.Mesh.cube(self.rng.uniform(1, 40)))
        self.world.add(self.thing(), choose(self.rng, [*LOOKS, unique, flat("red", self.pliable)]))

    def toggle(self):
        entity = self.thing()
        part = choose(self.rng, [sf.Hidden(), sf.Layers(2), sf.Morph([9.0]), LOOKS[2]])
        if self.world.has(entity, type(part)):
            self.world.remove(entity, type(part))
        else:
            self.world.add(entity, part)

    def reparent(self):
        child, parent = self.thing(), self.thing()
        if not self.world.children(child) and child != parent:
            self.world.set_parent(child, parent)

    def add_a_skin(self):
        self.busy += skinned_quad(self.world)[:1]

    def drop_a_skin(self):
        for entity, _ in list(self.world.query(sf.Skin))[:1]:
            self.world.remove(entity, sf.Skin)

    def reshape(self):
        corners = self.rng.uniform(-30, 30, (choose(self.rng, [0, 3]), 3))
        self.pliable.update(corners)

    def adjust_the_camera(self):
        name, values = choose(
            self.rng,
            [
                ("layer_mask", [1, sf.ALL_LAYERS]),
                ("fov_y", [0.5, 1.2]),
                ("bloom", [0, 0.5]),
                ("viewport", [None, sf.Viewport((0, 0, 0.5, 1))]),
            ],
        )
        setattr(self.world.get(self.camera, sf.Camera), name, choose(self.rng, values))

    def replace_the_camera(self):
        self.world.add(self.camera, sf.Camera())

    def take_a_snapshot(self):
        self.snapshot = self.world.snapshot()

    def restore(self):
        self.world.restore(self.snapshot, smooth=bool(self.rng.integers(2)))

    def change_something(self):
        calm = [self.world.step] * 8 + [self.move, self.mirror, self.world.poses.capture, tuple]
        others = [
            *(self.spawn, self.spawn_many, self.despawn, self.reparent, self.reshape),
            *(self.restyle, self.toggle) * 3,
            *(self.add_a_skin, self.drop_a_skin, self.take_a_snapshot, self.restore),
            *(self.adjust_the_camera, self.adjust_the_camera, self.replace_the_camera),
        ]
        choose(self.rng, calm if self.rng.random() < 0.55 else others)()


@pytest.mark.parametrize("seed", range(2))
def test_a_planner_plans_what_a_new_one_would_after_any_changes(seed):
    rng = np.random.default_rng(seed)
    meddler, planner = Meddler(rng), sf.FramePlanner()
    for number in range(130):
        for _ in range(choose(rng, [1, 1, 1, 3])):
            meddler.change_something()
        size, alpha = choose(rng, [SIZE] * 9 + [(64, 64)]), choose(rng, [0.3, 0.8, 1])

        kept = outcome(planner.plan(meddler.world, size, alpha=alpha))

        is_same = kept == outcome(sf.FramePlanner().plan(meddler.world, size, alpha=alpha))
        assert is_same, f"frame {number}"


def seen(planner, world):
    return planner.plan(world, SIZE).views[0].entities.tolist()


def test_a_renderable_that_takes_over_a_number_gets_its_own_bounds(world):
    front_camera(world)
    entity, planner = world.spawn(sf.Transform((20, 0, 0)), flat("red")), sf.FramePlanner()
    snapshot = world.snapshot()
    assert seen(planner, world) == []

    world.add(entity, flat("red", sf.Mesh.cube(30)))
    assert seen(planner, world) == [entity]
    world.restore(snapshot)
    assert seen(planner, world) == []


def test_a_mesh_whose_parent_loses_its_morph_shrinks_back_out_of_view(world):
    front_camera(world)
    parent, planner = world.spawn(sf.Transform((-20, 0, 0)), sf.Morph([19.0])), sf.FramePlanner()
    child = world.spawn(flat("red", MORPHING), parent=parent)
    world.step(2)
    assert seen(planner, world) == [child]
    stays = world.spawn(sf.Transform((-20, 0, 0)), sf.Morph([19.0]))

    world.remove(parent, sf.Morph)

    assert seen(planner, world) == []
    world.set_parent(child, stays)
    assert seen(planner, world) == [child]


def test_a_camera_that_was_replaced_by_an_equal_one_has_no_further_say(world):
    camera, planner = front_camera(world), sf.FramePlanner()
    entity, old = world.spawn(sf.Transform(), flat("red")), world.get(camera, sf.Camera)
    planner.plan(world, SIZE)

    world.add(camera, copy.copy(old))
    old.layer_mask = 0

    assert seen(planner, world) == [entity]


def test_a_frame_looks_only_near_what_moved_and_lists_only_what_changed(world, rng, monkeypatch):
    _, things = town(world, rng, 4000)
    planner, looked_at, listed = sf.FramePlanner(), [], []
    for _ in range(3):
        world.step()
        planner.plan(world, SIZE)
    compose, update = Composer.compose, Listing.update
    monkeypatch.setattr(Composer, "compose", lambda *a: looked_at.append(len(a[1])) or compose(*a))
    monkeypatch.setattr(Listing, "update", lambda *a: listed.append(update(*a)) or listed[-1])

    world.get(things[5000], sf.Transform).position.y += 1  # The parent of a roof.
    planner.plan(world, SIZE)
    assert 0 < looked_at[0] <= 1024

    snapshot = world.snapshot()
    world.spawn(sf.Transform(), LOOKS[3])
    planner.plan(world, SIZE)
    world.restore(snapshot)
    planner.plan(world, SIZE)
    assert [len(rows) for rows in listed] == [1, 0]


def test_each_step_starts_from_where_things_were_though_their_rows_move(rng):
    def meddle(world):
        for entity in rng.choice(list(places), 3).tolist():
            world.get(entity, sf.Transform).position = rng.uniform(size=3)
            if rng.random() < 0.15:  # It goes to another table, and so to another block of rows.
                world.add(entity, sf.Tint())

    def drawn_at(alpha):
        listed = sf.build_interpolated_render_list(world, world.poses, alpha)
        return dict(zip(listed.entities.tolist(), listed.world_matrices[:, 0, 3], strict=True))

    world = sf.Game(fixed=[meddle]).start()
    world.spawn_many(3000, sf.Transform(), LOOKS[0])
    places, snapshot = drawn_at(1), world.snapshot()
    for _ in range(60):
        if rng.random() < 0.2:
            snapshot = world.snapshot()
        elif rng.random() < 0.3:
            world.restore(snapshot)
        elif rng.random() < 0.4:  # Between steps, one that is moving leaves its block.
            for entity, _ in sorted(drawn_at(0).items() - drawn_at(1).items())[:1]:
                world.add(entity, sf.Layers(1))
        places = drawn_at(1)

        world.step()

        assert drawn_at(0) == places


def hud_quads(planner, world):
    commands = planner.plan(world, SIZE).commands
    return [data.quads[:, :4].tolist() + data.quads[:, 8:].tolist() for _, data in commands]


def test_a_hud_is_as_a_new_world_would_show_it_after_any_edits_and_restores(rng):
    game = sf.Game()
    world, planner = game.start(), sf.FramePlanner()
    holders = [world.spawn(), world.spawn(sf.Hud("center"), sf.Panel("blue"))]
    labels = [world.spawn(sf.Text("0"), sf.Bar(0.5), parent=each) for each in holders]
    snapshots = [world.snapshot()]

    def toggle_hidden(entity):
        if world.has(entity, sf.Hidden):
            world.remove(entity, sf.Hidden)
        else:
            world.add(entity, sf.Hidden())

    changes = [
        lambda label: setattr(world.get(label, sf.Text), "text", choose(rng, ["0", "11"])),
        lambda label: setattr(world.get(label, sf.Bar), "value", choose(rng, [0.5, 1])),
        lambda _: world.restore(choose(rng, snapshots[-2:])),
    ] * 4
    changes += [
        lambda label: world.add(label, sf.Text("0")),
        lambda label: world.set_parent(label, choose(rng, holders)),
        lambda label: toggle_hidden(choose(rng, [label, *holders])),
        lambda _: world.set_parent(holders[0], choose(rng, [None, holders[1]])),
        lambda _: snapshots.append(world.snapshot()),
    ]
    fresh_planner = sf.FramePlanner()
    for _ in range(100):
        for _ in range(rng.integers(1, 4)):
            choose(rng, changes)(choose(rng, labels))
        fresh = game.start()
        fresh.restore(world.snapshot())

        assert hud_quads(planner, world) == hud_quads(fresh_planner, fresh)


def test_an_edit_after_a_restore_is_not_taken_for_the_edit_that_it_undid(world):
    world.input.window_size = SIZE
    bar, planner = world.spawn(sf.Bar(0.1)), sf.FramePlanner()
    snapshot, pictures = world.snapshot(), []
    for value in (0.2, 0.3, 0.4):
        world.restore(snapshot)
        sf.hud_rect(world, bar)  # The layout is looked at, but nothing is painted.
        world.get(bar, sf.Bar).value = value
        pictures.append(hud_quads(planner, world))

    assert pictures[0] != pictures[1] != pictures[2]


def test_a_hud_that_ends_each_rollback_the_same_is_not_laid_out_again(world, monkeypatch):
    label, planner = world.spawn(sf.Text("old")), sf.FramePlanner()
    snapshot, laid_out, lay_out = world.snapshot(), [], Layout._lay_out
    monkeypatch.setattr(Layout, "_lay_out", lambda *a: laid_out.append(lay_out(*a)))
    for _ in range(5):
        world.restore(snapshot)
        world.get(label, sf.Text).text = "new"
        planner.plan(world, SIZE)

    assert len(laid_out) == 1


def test_the_sounds_that_play_are_those_of_the_sources_after_any_changes(world, rng):
    sounds = [tone(seconds=1, hertz=hertz) for hertz in (100, 200)]
    world.spawn(sf.Transform(), sf.Listener())
    entities = [world.spawn(sf.SoundSource(sounds[0], loop=True)) for _ in range(3)]
    snapshot, planner = world.snapshot(), sf.SoundPlanner()

    def take(entity, kind):
        if world.has(entity, kind):
            world.remove(entity, kind)

    def edit(entity, name, value):
        if world.has(entity, sf.SoundSource):
            setattr(world.get(entity, sf.SoundSource), name, value)

    changes = [
        lambda entity: edit(entity, "sound", choose(rng, sounds)),
        lambda entity: edit(entity, "volume", rng.uniform()),
        lambda entity: world.add(entity, sf.SoundSource(choose(rng, sounds), loop=True)),
        lambda entity: world.add(entity, sf.Transform(rng.uniform(0, 9, 3))),
        lambda entity: take(entity, choose(rng, [sf.Transform, sf.SoundSource])),
        lambda _: world.restore(snapshot),
    ]

    def heard(frame):
        return sorted((id(each.sound), each.gain, each.position or ()) for each in frame.voices)

    for _ in range(200):
        choose(rng, changes)(choose(rng, entities))

        assert heard(planner.plan(world, 0)) == heard(sf.SoundPlanner().plan(world, 0))
