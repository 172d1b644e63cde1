"""An endless world of blocks. Chunks come and go around the player, who can dig and build.

`chunk_mesh` is derived, so a save holds the blocks and none of the meshes or colliders.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

import stepframe as sf
from stepframe.demos.common import quit_on_escape, spawn_caption

Blocks = NDArray[np.uint8]
"""A chunk's, by x, y and z."""
Cell = tuple[int, int]
"""A chunk's place in the grid of chunks, as x and z."""

SIDE, HEIGHT = 16, 32
SIGHT, REACH = 3.2, 6.0
"""How many chunks away they are loaded, and how many metres away a block can be changed."""
AIR, STONE, DIRT, GRASS, BRICK = range(5)
COLORS = np.array(
    [(0, 0, 0), (0.3, 0.3, 0.33), (0.26, 0.14, 0.06), (0.13, 0.36, 0.06), (0.6, 0.1, 0.05)]
)
MATERIAL = sf.Material(roughness=1)
SKY, SAVE = "#b9d4ee", "voxel.save"
NEARBY = sorted(
    ((x, z) for x in range(-4, 5) for z in range(-4, 5) if x * x + z * z <= SIGHT * SIGHT),
    key=lambda cell: cell[0] ** 2 + cell[1] ** 2,
)


@dataclass
class Land:
    seed: int
    chunks: dict[Cell, int] = field(default_factory=dict)
    """The entity of each chunk that is loaded."""
    edited: dict[Cell, Blocks] = field(default_factory=dict)
    """The blocks of each chunk that the player has changed. The others come from the seed."""

    def blocks(self, cell: Cell) -> Blocks:
        if cell in self.edited:
            return self.edited[cell]
        x, z = np.meshgrid(*(SIDE * part + np.arange(SIDE) for part in cell), indexing="ij")
        ground = 3 + 15 * noise(x, z, 29, self.seed) + 4 * noise(x, z, 9, self.seed + 1)
        depth = ground.astype(int)[:, None, :] - np.arange(HEIGHT)[:, None]
        return np.select([depth > 2, depth > 0, depth == 0], [STONE, DIRT, GRASS]).astype(np.uint8)


def noise(x: NDArray[np.int64], z: NDArray[np.int64], width: int, seed: int) -> NDArray[np.float64]:
    """From 0 to 1, blended between random values that are `width` blocks apart."""
    total = np.zeros(x.shape)
    for corner_x, corner_z in ((0, 0), (0, 1), (1, 0), (1, 1)):
        mixed = (x // width + corner_x) * 73856093 ^ (z // width + corner_z) * 19349663 ^ seed
        weight = (1 - abs(x % width / width - corner_x)) * (1 - abs(z % width / width - corner_z))
        total += weight * ((mixed % 65521) ** 2 % 1009) / 1009
    return total


@sf.derived
def chunk_mesh(blocks: Blocks) -> sf.Mesh:
    """A square for each face of a block that has air, or the chunk's edge, beyond it."""
    padded = np.pad(blocks, 1)
    corners, normals, colors = [], [], []
    for axis in range(3):
        along, across, up = np.roll(np.eye(3), -axis, axis=0)
        square = np.array([0 * up, across, across + up, up])
        for way in (1, -1):
            beyond = np.roll(padded, -way, axis)[1:-1, 1:-1, 1:-1]
            places = np.argwhere((blocks != AIR) & (beyond == AIR))
            corners.append(places[:, None] + square[::way] + along * (way > 0))
            normals.append(np.tile(way * along, (len(places), 1)))
            speckle = 0.85 + 0.05 * (places @ (3, 5, 1) % 7)
            kinds = blocks[tuple(places.T)]
            if (axis, way) != (1, 1):  # Grass grows only on top.
                kinds[kinds == GRASS] = DIRT
            colors.append(COLORS[kinds] * speckle[:, None])
    points = np.concatenate(corners).reshape(-1, 3)
    return sf.Mesh(
        points,
        np.arange(0, len(points), 4)[:, None] + (0, 1, 2, 0, 2, 3),
        normals=np.concatenate(normals).repeat(4, axis=0),
        colors=np.concatenate(colors).repeat(4, axis=0),
    )


def build_chunk(world: sf.World, cell: Cell) -> None:
    land = world.resource(Land)
    if cell not in land.chunks:
        land.chunks[cell] = world.spawn(sf.Transform((SIDE * cell[0], 0, SIDE * cell[1])))
    mesh = chunk_mesh(land.blocks(cell))
    world.add(land.chunks[cell], sf.Renderable(mesh, MATERIAL))
    world.add(land.chunks[cell], sf.Collider.mesh(mesh))


def setup(world: sf.World) -> None:
    world.set_resource(land := Land(int(world.rng.integers(1 << 30))))
    for cell in NEARBY[:9]:
        build_chunk(world, cell)
    ground = np.count_nonzero(land.blocks((0, 0))[8, :, 8])
    feet = sf.Transform((8.5, ground + 0.1, 8.5))
    player = world.spawn(feet, sf.Character(), name="player")
    world.spawn(sf.Transform(), sf.Camera(1.2), sf.FirstPerson(player, pitch=-0.2), name="eye")
    world.spawn(sf.Sky(sf.Panorama.gradient("#4f86d1", SKY, SKY)), sf.Fog(SKY, 0.09, start=22))
    sun = sf.DirectionalLight("#fff2dd", 2.2, shadows=True, shadow_distance=40)
    world.spawn(sf.Transform(rotation=sf.Quat.from_euler(-0.9, -0.7)), sun)
    world.spawn(sf.Hud("center"), sf.Text("+", 28))
    spawn_caption(
        world,
        "Chunks stream in and out. A save holds their blocks, not their meshes.",
        "WASD, space: move. Left, right click: dig, build. F5, F9: save, load.",
    )
    world.input.capture_mouse = True


def stream_chunks(world: sf.World) -> None:
    """They are built a few steps apart, unless one is underfoot, and go once out of sight."""
    land = world.resource(Land)
    feet = world.get(world.find("player"), sf.Transform).position
    x, z = int(feet.x // SIDE), int(feet.z // SIDE)
    for cell in list(land.chunks):
        if max(abs(cell[0] - x), abs(cell[1] - z)) > SIGHT + 1:
            world.despawn(land.chunks.pop(cell))
    wanted = ((x + across, z + ahead) for across, ahead in NEARBY)
    nearest = next((cell for cell in wanted if cell not in land.chunks), None)
    if nearest and (nearest == (x, z) or world.time.tick % 4 == 0):
        build_chunk(world, nearest)


def walk(world: sf.World) -> None:
    character = world.get(world.find("player"), sf.Character)
    rig = world.get(world.find("eye"), sf.FirstPerson)
    character.move(5 * rig.heading(world.input.axis2("move")))
    if world.input.held("space"):
        character.jump(1.3)


def dig_or_build(world: sf.World) -> None:
    builds = world.input.pressed("mouse_right")
    if not (builds or world.input.pressed("mouse_left")):
        return
    player, rig = world.find("player"), world.get(world.find("eye"), sf.FirstPerson)
    feet = world.get(player, sf.Transform).position
    hit = sf.cast_ray(world, feet + rig.offset, rig.forward, REACH, ignore=player)
    if hit is None:
        return
    place = np.floor(hit.point + hit.normal * (0.5 if builds else -0.5))
    x, y, z = place.astype(int).tolist()
    is_on_player = (abs(place + 0.5 - feet - (0, 0.9, 0)) < (0.8, 1.35, 0.8)).all()
    if 0 < y < HEIGHT and not (builds and is_on_player):  # The lowest layer stays, as a floor.
        land, cell = world.resource(Land), (x // SIDE, z // SIDE)
        land.edited[cell] = land.blocks(cell)
        land.edited[cell][x % SIDE, y, z % SIDE] = BRICK if builds else AIR
        build_chunk(world, cell)


def save_or_load(world: sf.World) -> None:
    try:
        if world.input.pressed("f5"):
            world.save(SAVE)
        elif world.input.pressed("f9"):
            world.load(SAVE)
    except sf.AssetError as error:
        world.get(world.find("caption"), sf.Text).text = str(error)


game = sf.Game(
    setup,
    fixed=[stream_chunks, walk, dig_or_build],
    frame=[save_or_load, quit_on_escape],
    actions={"move": sf.WASD},
    types=[Land, chunk_mesh],
    title="Stepframe: voxel",
)

if __name__ == "__main__":
    game.run()
