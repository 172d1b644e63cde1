"""Two players and a minimap. One moves with WASD, the other with the arrow keys.

Layer masks decide who sees what: each player sees only the coins that they may take, and only the
map sees the markers over the players.
"""

from dataclasses import dataclass

import numpy as np

import stepframe as sf
from stepframe.demos.common import quit_on_escape, spawn_caption

FIELD, SPEED = 18, 6
WORLD, MAP = 0, 3
"""Layers. Each player has the layer of their own number."""
PLAYERS = {1: ("#f2545b", (-2.5, 0, 5)), 2: ("#3fa7d6", (2.5, 0, 3))}


@dataclass
class Player:
    number: int


class Coin(sf.ColumnComponent):
    owner: sf.Int


def setup(world: sf.World) -> None:
    world.spawn(sf.Sky())
    world.spawn(sf.Fog(density=0.012, start=25, layer_mask=sf.Layers.of(*PLAYERS)))
    sun = sf.DirectionalLight("#fff1dc", 2.6, shadows=True, shadow_distance=60)
    world.spawn(sf.Transform(rotation=sf.Quat.from_euler(-0.8, 0.9)), sun)
    build_field(world)
    for number, (color, start) in PLAYERS.items():
        spawn_player(world, number, color, start)
    above = sf.Transform(position=(0, 20, 0))
    above.look_at((0, 0, 0), up=(0, 0, -1))
    corner = sf.Viewport((0.41, 0.02, 0.18, 0.32), order=1)
    seen = sf.Layers.of(WORLD, MAP)
    world.spawn(
        above, sf.Camera(orthographic_height=2.2 * FIELD, far=30, layer_mask=seen, viewport=corner)
    )
    spawn_caption(world, "Each player sees only their own coins.", "WASD: red. Arrows: blue.")


def build_field(world: sf.World) -> None:
    rng, n = world.rng, 36
    mown = sf.Texture([[255, 232], [232, 255]], filter="nearest", scale=(150, 150))
    grass = sf.Material("#86ad62", roughness=1, texture=mown)
    world.spawn(sf.Transform(), sf.Renderable(sf.Mesh.plane(900), grass))
    size = rng.uniform((0.8, 0.6, 0.8), (2.2, 3.2, 2.2), (n, 3))
    angle, radius = rng.uniform(0, 2 * np.pi, n), rng.uniform(0.7, 1.1, n) * FIELD
    position = np.column_stack([radius * np.cos(angle), size[:, 1] / 2, radius * np.sin(angle)])
    world.spawn_many(
        n,
        sf.Transform.many(position=position, scale=size, rotation=sf.Quat.from_euler(y=angle)),
        sf.Renderable(sf.Mesh.cube(), sf.Material("#e2d6bd", roughness=0.8)),
        sf.Tint.many(color=rng.uniform(0.5, 1, (n, 1)) * np.ones(3)),
    )


def spawn_player(world: sf.World, number: int, color: str, start: tuple[float, ...]) -> None:
    player = world.spawn(sf.Transform(position=start), Player(number))
    body = sf.Renderable(sf.Mesh.capsule(0.4, 1.6), sf.Material(color, roughness=0.35))
    world.spawn(sf.Transform(position=(0, 0.8, 0)), body, parent=player)
    marker = sf.Renderable(sf.Mesh.sphere(1.2), sf.Material(color, unlit=True), cast_shadows=False)
    world.spawn(sf.Transform(position=(0, 6, 0)), marker, sf.Layers.of(MAP), parent=player)
    half = sf.Viewport((0.502 * (number - 1), 0, 0.498, 1))
    camera = sf.Camera(layer_mask=sf.Layers.of(WORLD, number), viewport=half)
    world.spawn(sf.Transform(), camera, sf.Follow(player, offset=(0, 3.6, 8)))
    places = world.rng.uniform((-12, 0.7, -12), (12, 0.7, 12), (24, 3))
    world.spawn_many(
        len(places),
        sf.Transform.many(position=places, rotation=sf.Quat.from_euler(x=np.pi / 2)),
        sf.Renderable(
            sf.Mesh.cylinder(0.35, 0.08), sf.Material(color, metallic=0.3, roughness=0.3)
        ),
        sf.Layers.of(number),
        Coin(owner=number),
    )


def play(world: sf.World) -> None:
    dt = world.time.dt
    for transform, _ in world.columns(sf.Transform, Coin):
        transform.rotate((0, 1, 0), 2 * dt)
    for _, pose, player in world.query(sf.Transform, Player):
        right, forward = world.input.axis2(f"move{player.number}")
        pose.position = np.clip(
            pose.position + np.array((right, 0, -forward)) * SPEED * dt, -12, 12
        )
        for transform, coin in world.columns(sf.Transform, Coin):
            near = np.linalg.norm(transform.position - pose.position, axis=1) < 1.1
            for entity in coin.entities[near & (coin.owner == player.number)]:
                world.despawn(entity)


game = sf.Game(
    setup,
    fixed=[play],
    frame=[quit_on_escape],
    actions={"move1": sf.WASD, "move2": sf.ARROWS},
    title="Stepframe: split screen",
)

if __name__ == "__main__":
    game.run()
