"""Temporal anti-aliasing, against pictures with 64 samples to a pixel."""

import numpy as np
import pytest
from scipy import ndimage

import stepframe as sf
from support.pictures import linear, put
from support.scenes import drawn, front_camera, skinned_quad

TILTED = sf.Quat.from_euler(z=0.3)


def supersampled(offscreen, world):
    cameras = [camera for _, camera in world.query(sf.Camera) if camera.temporal_antialiasing]
    for camera in cameras:
        camera.temporal_antialiasing = False
    fine = linear(drawn(offscreen((512, 512)), world, alpha=1)[..., :3])
    for camera in cameras:
        camera.temporal_antialiasing = True
    offscreen()
    return fine.reshape(64, 8, 64, 8, 3).mean(axis=(1, 3))


def after(frames, renderer, world):
    for _ in range(frames):
        world.step()
        renderer.draw(world, alpha=1)
    return linear(renderer.read()[..., :3])


def rms(difference):
    return np.sqrt(np.mean(difference**2))


def noisy_backdrop(world, rng):
    """Grey noise is the hard case: any grey is among a pixel's neighbours, so none looks stale."""
    noise = sf.Texture(rng.integers(0, 256, (96, 96), np.uint8), filter="nearest")
    put(world, sf.Material(texture=noise, unlit=True), z=-1, size=12)


@pytest.mark.parametrize(
    "options",
    [{}, {"orthographic_height": None, "viewport": sf.Viewport((0.25, 0, 0.75, 0.75))}],
)
def test_a_still_picture_converges_on_a_supersampled_one(world, renderer, offscreen, options):
    camera = world.get(front_camera(world, **options), sf.Camera)
    put(world, "white", -1, size=3, rotation=TILTED)
    put(world, "orange", 2.5, size=(0.05, 6, 1), rotation=sf.Quat.from_euler(z=0.05))  # A wire.
    truth = supersampled(offscreen, world)
    aliased = after(1, renderer, world)
    camera.temporal_antialiasing = True

    early, late = after(4, renderer, world), after(44, renderer, world)

    assert rms(late - truth) < rms(early - truth) / 2 < rms(aliased - truth) / 3
    assert np.abs(late - truth).max() < 0.12 < 0.4 < np.abs(aliased - truth).max()


def test_a_picture_stays_smooth_and_softens_by_half_a_pixel_while_the_camera_pans(
    world, renderer, offscreen
):
    eye = front_camera(world, temporal_antialiasing=True)
    put(world, "white", size=3, rotation=TILTED)
    for _ in range(24):
        world.get(eye, sf.Transform).position += (0.053, 0.02, 0)
        smooth = after(1, renderer, world)
    truth = supersampled(offscreen, world)
    world.get(eye, sf.Camera).temporal_antialiasing = False

    softened = ndimage.gaussian_filter(truth, (0.5, 0.5, 0))
    assert rms(smooth - softened) < 0.65 * rms(after(1, renderer, world) - truth)


@pytest.mark.parametrize("pixels_a_frame", [1, 3])
def test_a_skinned_runner_leaves_no_ghost(world, renderer, rng, pixels_a_frame):
    def run(color):
        """Both runs have the same jitter, so they differ only by what the runner leaves."""
        world.restore(start)
        world.add(mesh, world.get(mesh, sf.Renderable).replace(material=color))
        world.poses.snap(eye)
        after(6, renderer, world)
        for _ in range(24 // pixels_a_frame):
            world.get(joint, sf.Transform).position.x += pixels_a_frame / 8
            picture = after(1, renderer, world)
        return picture

    eye = front_camera(world, temporal_antialiasing=True)
    noisy_backdrop(world, rng)
    _, joint, mesh = skinned_quad(world)
    start = world.snapshot()

    light, dark = (run(sf.Material((grey,) * 3, unlit=True)) for grey in (0.5, 0.1))

    assert np.abs(light - dark)[29:35, 53:59].min() > 0.3  # It is here now.
    assert np.abs(light - dark)[:, :50].max() < 0.02


def test_a_moving_sprite_is_drawn_as_it_is_without_it(world, renderer, rng):
    camera = world.get(front_camera(world, temporal_antialiasing=True), sf.Camera)
    noise = sf.Texture(rng.integers(0, 256, (16, 16), np.uint8))
    sprite = world.spawn(sf.Transform((-2, 0, 0), scale=3), sf.Sprite(noise))
    for _ in range(10):
        world.get(sprite, sf.Transform).position.x += 0.21
        with_it = after(1, renderer, world)
    camera.temporal_antialiasing = False

    assert with_it.max() > 0.5
    assert np.abs(with_it - after(1, renderer, world)).max() < 0.02


def test_a_change_of_colour_shows_at_once(world, renderer):
    front_camera(world, temporal_antialiasing=True)
    square = put(world, "white", 0, 0, 0, sf.Tint("red"), size=4)
    after(8, renderer, world)
    world.get(square, sf.Tint).color = "blue"

    assert np.abs(after(1, renderer, world)[18:46, 18:46] - (0, 0, 1)).max() < 0.01


def test_a_cut_forgets_the_frames_before(world, renderer, rng):
    eye = front_camera(world, temporal_antialiasing=True)
    noisy_backdrop(world, rng)
    first = after(1, renderer, world)
    assert rms(after(5, renderer, world) - first) > 0.02

    world.poses.snap(eye)

    assert np.array_equal(after(1, renderer, world), first)


def test_the_jitter_is_in_no_motion_vector_and_no_projection(world, offscreen):
    renderer, planner = offscreen(motion_vectors=True), sf.FramePlanner()
    eye = front_camera(world)
    plain = planner.plan(world, (64, 64)).views[0].projection_matrix
    world.get(eye, sf.Camera).temporal_antialiasing = True
    put(world, "red", -2)
    moving = put(world, "red", 2)
    after(2, renderer, world)
    world.get(moving, sf.Transform).position.y += 0.25
    renderer.draw(world)

    assert renderer.read_motion()[32, [16, 48]] == pytest.approx(
        np.array([(0, 0), (0, -2)]), abs=0.01
    )
    assert np.array_equal(planner.plan(world, (64, 64)).views[0].projection_matrix, plain)


def test_a_layer_leaves_the_picture_under_it_alone(world, renderer, rng):
    under = front_camera(world, layer_mask=1)
    noisy_backdrop(world, rng)
    front_camera(world, layer_mask=2, order=1, temporal_antialiasing=True)
    after(3, renderer, world)
    world.get(under, sf.Transform).position.x += 1 / 8
    layered = after(1, renderer, world)
    for _, camera in world.query(sf.Camera):
        camera.temporal_antialiasing = False

    assert np.abs(layered - after(1, renderer, world)).max() < 0.01
