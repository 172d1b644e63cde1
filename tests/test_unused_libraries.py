"""A game pays for no library whose feature it does not use."""

import json
import subprocess
import sys

from stepframe.engine.jit import target

LIBRARIES = {
    "physics": {"rapier3d"},
    "sound": {"soundfile", "cyal", "pyalsoft", "stepframe.engine.audio.openal"},
    "text": {"freetype", "uharfbuzz", "regex", "stepframe.systems.hud.drawing"},
    "widgets": {"stepframe.engine.text.editing", "stepframe.systems.hud.pins"},
    "models": {
        "DracoPy",
        "meshopt",
        "mapbox_earcut",
        "opengl_basisu",
        "stepframe.engine.assets.gltf.reader",
    },
    "online": {"aioquic", "stepframe.engine.net.session"},
    "compiling": {"numba", "filelock", *["llvmlite"] * target.usable()[0].is_x86},
}
"""Pillow is not among them: every game loads it, for the names of colours."""

GAME = """
import json, sys
import stepframe as sf
from stepframe.engine.replay.recorder import Recorder

def setup(world):
    cube = world.spawn(sf.Transform(), sf.Renderable(sf.Mesh.cube(), sf.Material("red")))
    world.spawn(sf.Transform(), sf.Camera(), sf.Orbit(cube, 5), sf.DirectionalLight())
    world.spawn(sf.Transform(), sf.Emitter(rate=60), sf.Timer(steps=100))

game = sf.Game(setup)
world = game.start()
with sf.Renderer.offscreen((16, 16)) as renderer, sf.Mixer() as mixer:
    for _ in range(3):
        world.advance(1 / 60)
        renderer.draw(world)
        mixer.play(world)
assert "importlib.metadata" not in sys.modules, "It takes a tenth of a launch."
world.restore(world.snapshot())
world.checksum()
Recorder(game.start(), sys.argv[1]).close(whole=True)
world.save(sys.argv[1])
game.load(sys.argv[1]).step()
print(json.dumps(list(sys.modules)))

world.spawn(sf.Transform(), sf.Collider.box())
world.spawn(sf.Transform((0, 0.5, 0)), sf.Character())
world.step()
sf.cast_ray(world, (0, 5, 0), (0, -1, 0))
print(json.dumps(list(sys.modules)))

world.spawn(sf.Transform(), sf.RigidBody())
world.step()
print(json.dumps(list(sys.modules)))
assert list(sys.modules["stepframe.engine.jit.supply"]._supplies) == ["core"]
"""


def test_a_game_of_shapes_and_particles_loads_no_library_of_another_feature(tmp_path):
    command = [sys.executable, "-c", GAME, str(tmp_path / "plain.save")]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    plain, with_a_character, with_a_body = (
        set(json.loads(line)) for line in done.stdout.splitlines()
    )

    unused = set().union(*LIBRARIES.values())
    assert plain & unused == set()
    assert "stepframe.engine.collision.parts" not in plain
    assert with_a_character & unused == set()
    assert with_a_body & unused == LIBRARIES["physics"]
