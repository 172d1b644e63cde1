"""Football for two to four. Even players are red, and odd ones blue.

It has no network code. On one machine the players with pads split the screen with the one at the
keyboard. Online, one runs it with `--host` and the others with `--join`.
"""

import math
from dataclasses import dataclass, field

import numpy as np

import stepframe as sf
from stepframe.demos.common import quit_on_escape, spawn_caption

WIDTH, LENGTH, GOAL_WIDTH = 18, 28, 6
SPEED, REACH, BALL_RADIUS = 7, 1.7, 0.55
TEAMS = ("Red", "#f2545b"), ("Blue", "#3fa7d6")
STONE = "#e2d6bd"

_SECONDS = np.arange(16_000) / 22_050
THUD = sf.Sound(np.sin(700 * _SECONDS) * np.exp(-25 * _SECONDS), 22_050)
WHISTLE = sf.Sound(np.sin(16_000 * _SECONDS) * np.hanning(len(_SECONDS)) / 4, 22_050)


@dataclass
class Score:
    goals: list[int] = field(default_factory=lambda: [0, 0])


def setup(world: sf.World) -> None:
    world.set_resource(Score())
    world.spawn(sf.Sky())
    sun = sf.DirectionalLight("#fff1dc", 2.6, shadows=True, shadow_distance=50)
    world.spawn(sf.Transform(rotation=sf.Quat.from_euler(-0.9, 0.7)), sun)
    build_pitch(world)
    patches = sf.Texture([[255, 60], [60, 255]], filter="nearest", scale=(3, 2))
    world.spawn(
        sf.Transform((0, 2, 0)),
        sf.Renderable(sf.Mesh.sphere(BALL_RADIUS), sf.Material(texture=patches, roughness=0.4)),
        sf.Collider.sphere(BALL_RADIUS, bounce=0.6),
        sf.RigidBody(damping=0.3, angular_damping=0.8),
        name="ball",
    )
    board = sf.Hud("top", (0, 12), padding=(18, 6)), sf.Panel("#10141ce8", radius=8)
    world.spawn(*board, sf.Text("", 30), name="score")
    keys = "WASD: run. Arrows, or the right mouse button: turn. Space: kick."
    spawn_caption(
        world, "Move to take the field. Pads work too, and so do --host and --join.", keys
    )


def build_pitch(world: sf.World) -> None:
    stripes = sf.Texture([[255], [225]], filter="nearest", scale=(1, 50))
    grass = sf.Material("#74a856", roughness=1, texture=stripes)
    world.spawn(sf.Transform(), sf.Renderable(sf.Mesh.plane(400), grass))
    world.spawn(sf.Transform((0, -1, 0)), sf.Collider.box((60, 2, 60)))
    post = (WIDTH - GOAL_WIDTH) / 2
    for team, side in enumerate((1, -1)):
        build_wall(world, side * WIDTH / 2, 0, 0.4, LENGTH, STONE)
        build_wall(world, 0, side * (LENGTH / 2 + 2), GOAL_WIDTH, 0.4, TEAMS[team][1])
        for x in (-1, 1):
            build_wall(world, x * (WIDTH - post) / 2, side * (LENGTH / 2 + 1), post, 2, STONE)


def build_wall(
    world: sf.World, x: float, z: float, across: float, along: float, color: str
) -> None:
    """Its collider is far higher than it looks, so that the ball stays in."""
    size = across, 2 if color == STONE else 6, along
    look = sf.Renderable(sf.Mesh.cube(size), sf.Material(color, roughness=0.8))
    world.spawn(sf.Transform((x, 0, z)), look, sf.Collider.box((across, 60, along)))


def seat_players(world: sf.World) -> None:
    """Offline all four join at once, so all but the first wait until they move."""
    for event in world.events(sf.PlayerLeft):
        for hero, _, owner in list(world.query(sf.Character, sf.ForPlayer)):
            if owner.player == event.player:
                world.despawn(hero)
    playing = {owner.player for _, _, owner in world.query(sf.Character, sf.ForPlayer)}
    for player in world.players:
        keys = world.input.player(player)
        if player not in playing and (player == 0 or keys.pressed("move") or keys.held("move")):
            spawn_hero(world, player)


def spawn_hero(world: sf.World, player: int) -> None:
    team, side = player % 2, -1 if player % 2 else 1
    start = sf.Transform((side * (3 * (player // 2) - 1.5), 0, side * 6))
    hero = world.spawn(start, sf.Character(height=1.7, radius=0.45), sf.ForPlayer(player))
    body = sf.Renderable(sf.Mesh.capsule(0.45, 1.7), sf.Material(TEAMS[team][1], roughness=0.35))
    world.spawn(sf.Transform((0, 0.85, 0)), body, parent=hero)
    rig = sf.Orbit(hero, 8, offset=(0, 1.4, 0), yaw=math.pi * team, drag="mouse_right", walls=0)
    world.add(hero, rig)
    world.add(hero, sf.Camera())


def play(world: sf.World) -> None:
    ball = world.find("ball")
    ball_at = world.get(ball, sf.Transform).position
    for _, pose, hero, rig, owner in world.query(
        sf.Transform, sf.Character, sf.Orbit, sf.ForPlayer
    ):
        keys = world.input.player(owner.player)
        rig.yaw -= keys.axis2("turn")[0] * 3 * world.time.dt
        hero.move(rig.heading(keys.axis2("move")) * SPEED)
        if keys.pressed("kick") and (ball_at - pose.position).length() < REACH:
            world.get(ball, sf.RigidBody).velocity = rig.heading() * 15 + (0, 4, 0)
            sf.play_sound(world, THUD, at=ball)


def referee(world: sf.World) -> None:
    ball = world.find("ball")
    pose, body = world.get(ball, sf.Transform), world.get(ball, sf.RigidBody)
    if abs(pose.position.z) > LENGTH / 2 + BALL_RADIUS:
        world.resource(Score).goals[int(pose.position.z > 0)] += 1
        sf.play_sound(world, WHISTLE)
        pose.position = 0, 4, 0
        body.velocity = body.angular_velocity = 0, 0, 0
        world.poses.snap(ball)


def show_score(world: sf.World) -> None:
    red, blue = world.resource(Score).goals
    world.get(world.find("score"), sf.Text).text = f"{TEAMS[0][0]} {red} : {blue} {TEAMS[1][0]}"


game = sf.Game(
    setup,
    fixed=[seat_players, play],
    late=[referee],
    frame=[show_score, quit_on_escape],
    actions={
        "move": [sf.WASD, sf.LEFT_STICK],
        "turn": [sf.ARROWS, sf.RIGHT_STICK],
        "kick": ["space", "mouse_left", "pad_a"],
    },
    types=[Score],
    players=4,
    title="Stepframe: football",
)

if __name__ == "__main__":
    game.run()
