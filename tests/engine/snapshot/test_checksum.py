import esper
import numpy as np
import pytest

import stepframe as sf
from stepframe.engine.snapshot.differences import first_difference
from support.busy_game import BLOB, Counter, Hit, Mood, Score, game
from support.kinds import Health, Note, Tag, Velocity, position
from support.scenes import quad


def summary(world):
    return world._saving().summary()


def mover(world):
    return next(world.query(Velocity))[0]


def reorder_rows(world):
    entity = min(entity for entity, _ in world.query(Velocity, without=Tag))
    world.add(entity, Tag())
    world._entities.settle()
    world.remove(entity, Tag)


def bump_processor(world):
    with world.activate():
        esper.get_processor(Counter).hits += 1


CHANGES = {
    "entity 2 ('body'): Transform.position": lambda w: position(w, 2).fill(1e-30),
    "Health.armour": lambda w: setattr(w.get(mover(w), Health), "armour", 0.25),
    "Note.value[0]": lambda w: w.get(mover(w), Note).value.__setitem__(0, -1),
    "Camera.near": lambda w: setattr(w.get(1, sf.Camera), "near", 1),
    "DirectionalLight.intensity": lambda w: setattr(w.get(1, sf.DirectionalLight), "intensity", 1),
    "Layers": lambda w: w.add(2, sf.Layers(1)),
    "entity 3 ('hand'): Renderable": lambda w: w.add(3, BLOB.replace(mesh=quad())),
    "Morph.weights": lambda w: w.get(3, sf.Morph).weights.fill(7),
    "Animator._tracks": lambda w: w.get(2, sf.Animator).stop(),
    "Timer.counted": lambda w: setattr(w.get(mover(w), sf.Timer), "counted", 0),
    "has Tag in only one": lambda w: w.add(1, Tag()),
    "exists in only one": lambda w: w.despawn(mover(w)),
    "its parent": lambda w: w.set_parent(1, 2),
    "its previous pose": lambda w: w.poses.snap(mover(w)),
    "its pose tracking": lambda w: w.poses.untrack(1),
    "the depth of its state": lambda w: w.disown(mover(w)),
    "the next entity id": lambda w: w.despawn(w.spawn()),
    "another order": reorder_rows,
    "Score.mood": lambda w: setattr(w.resource(Score), "mood", Mood.CALM),
    "Score.seen": lambda w: w.resource(Score).seen.add("more"),
    "the resource Tag exists in only one": lambda w: w.set_resource(Tag()),
    "Counter.hits": bump_processor,
    "the events": lambda w: w.emit(Hit(1)),
    "world.rng": lambda w: w.rng.random(),
    "world.time scale": lambda w: setattr(w.time, "scale", 2),
    "world.time paused": lambda w: setattr(w.time, "paused", True),
    "the stack of states": lambda w: w.push_state("paused"),
}


@pytest.mark.parametrize("words", CHANGES)
def test_changing_any_one_thing_changes_the_checksum_and_is_named(words):
    world = game.start()
    world.step(30)
    before, document = world.checksum(), summary(world)

    CHANGES[words](world)

    assert world.checksum() != before
    assert words in first_difference(document, summary(world))


def grid_with_a_one():
    grid = np.zeros((40, 30))
    grid[3, 4] = 1
    return grid


@pytest.mark.parametrize(
    ("one", "other", "words"),
    [
        (np.zeros((40, 30)), grid_with_a_one(), "Note.value[3, 4] is 0.0 in one and 1.0 in"),
        (np.zeros((4, 3)), np.zeros((3, 4)), "Note.value.shape is [4, 3] in one and [3, 4] in"),
        (
            sf.Vec3(1, 2, 3),
            sf.Vec3(1, 2, 4),
            "Note.value is [1.0, 2.0, 3.0] in one and [1.0, 2.0, 4",
        ),
        ({"a": 1, "b": [2]}, {"a": 1, "b": [3]}, "Note.value['b'][0] is 2 in one and 3 in"),
        ({(0, 5): 1}, {(0, 5): 2}, "Note.value[(0, 5)] is 1 in one and 2 in"),
        ({"a": 1}, {"b": 1}, "Note.value.keys()[0] is 'a' in one and 'b' in"),
    ],
)
def test_a_difference_is_named_down_to_the_element_or_the_key(one, other, words):
    worlds = sf.Game().start(), sf.Game().start()
    for world, value in zip(worlds, (one, other), strict=True):
        world.set_resource(Note(value))

    assert first_difference(*map(summary, worlds)).startswith(f"the resource {words}")


def test_a_difference_is_named_rightly_among_widgets_that_a_local_menu_leaves_out():
    def setup(world):
        menu = world.spawn(sf.Hud(), sf.LocalMenu())
        world.spawn(sf.Slider(0.1), parent=menu, name="own")
        world.spawn(sf.Slider(0.2), parent=world.spawn(sf.Hud()), name="shared")

    one, other = (sf.Game(setup).start() for _ in range(2))
    other.get(other.find("own"), sf.Slider).value = 1
    assert first_difference(summary(one), summary(other)) is None

    other.get(other.find("shared"), sf.Slider).value = 0.5
    assert "('shared'): Slider.value is 0.2" in first_difference(summary(one), summary(other))


def test_a_difference_names_a_public_field_before_the_private_ones_that_follow_from_it():
    one, other = sf.Game().start(), sf.Game().start()
    for world, goal in ((one, (3, 0, 1)), (other, (1, 0, 3))):
        world.set_resource(sf.NavMesh([(0, 0, 0), (0, 0, 9), (9, 0, 0)], [[0, 1, 2]]))
        agent = world.spawn(sf.Transform((1, 0, 1)), sf.NavAgent())
        world.get(agent, sf.NavAgent).go_to(goal)
        world.step()

    assert "NavAgent.goal is" in first_difference(summary(one), summary(other))


def test_input_counts_once_a_step_has_had_it_and_the_tick_always(world):
    other = sf.Game().start()
    world.input.press("a")
    world.advance(0.001)
    assert world.checksum() == other.checksum()

    other.step()
    assert world.checksum() != other.checksum()
    world.step()
    assert world.checksum() != other.checksum()


def test_frames_and_drawing_do_not_show(renderer):
    sums = set()
    for frames in ([1 / 32] * 32, [1 / 256] * 256, [0, 0.11, 0.003] * 9, [9] * 8):
        world = game.start()
        for seconds in frames:
            world.advance(seconds)
            if len(frames) == 27:
                renderer.draw(world)
        world.step(70 - world.time.tick)
        sums.add(world.checksum())

    assert len(sums) == 1


def test_what_the_hud_shows_is_restored_but_not_summed(world):
    text = sf.Text("59 fps")
    world.spawn(sf.Hud(), text)
    before, snapshot = world.checksum(), world.snapshot()

    text.text = "60 fps"
    assert world.checksum() == before

    world.restore(snapshot)
    assert text.text == "59 fps"
