"""What is worked out from a world, and kept, follows the world back to a snapshot."""

import stepframe as sf
from support.kinds import Note
from support.scenes import skinned_quad


def test_a_skeleton_hangs_from_the_root_that_its_joints_had_then(world):
    _, joint, _ = skinned_quad(world)
    elsewhere = world.spawn(sf.Transform((5, 0, 0)))
    snapshot, listed = world.snapshot(), sf.RenderList()
    world.set_parent(joint, elsewhere)
    assert sf.build_render_list(world, listed).world_matrices[0, 0, 3] == 5

    world.restore(snapshot)

    assert sf.build_render_list(world, listed).world_matrices[0, 0, 3] == 0
    assert listed.palette(0)[0, 0, 3] == 0


def test_frame_systems_get_the_events_of_steps_that_are_run_again():
    heard = []

    def count(world):
        world.emit(Note(world.time.tick))

    def listen(world):
        heard.extend(note.value for note in world.events(Note))

    world = sf.Game(fixed=[count], frame=[listen]).start()
    snapshot = world.snapshot()
    world.step(20)

    world.restore(snapshot)
    world.advance(2 / 60)

    assert heard == [1, 2]


def test_a_resting_character_that_is_moved_by_minus_zero_is_the_same_after_a_rollback():
    def setup(world):
        world.spawn(sf.Transform((0, -0.5, 0)), sf.Collider.box((9, 1, 9)))
        world.spawn(sf.Transform(), sf.Character(), name="hero")

    def stand(world):
        world.get(world.find("hero"), sf.Character).move((0, 0, -0.0))

    world = sf.Game(setup, fixed=[stand]).start()
    world.step(20)
    rested = world.snapshot()
    world.step()
    once = world.checksum()
    world.get(world.find("hero"), sf.Character).move((1, 0, 0))
    world.get(world.find("hero"), sf.Transform).position.x = 1
    world.step()
    world.restore(rested)
    world.step()

    assert world.checksum() == once
