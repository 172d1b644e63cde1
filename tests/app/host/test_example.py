"""The smallest whole game. It is a test, a script, and must pass `mypy --strict`."""

import stepframe as sf


class Velocity(sf.ColumnComponent):
    linear: sf.Vec3 = sf.Vec3(0, 0, 0)


def setup(world: sf.World) -> None:
    world.spawn(sf.Transform(position=(0, 0, 10)), sf.Camera())
    world.spawn(sf.Transform(), sf.DirectionalLight())
    cube = sf.Renderable(sf.Mesh.cube(), sf.Material(color="gold"))
    world.spawn(sf.Transform(), cube, Velocity(linear=sf.Vec3(1, 0, 0)), name="cube")


def move(world: sf.World) -> None:
    for transform, velocity in world.columns(sf.Transform, Velocity):
        transform.position += velocity.linear * world.time.dt


game = sf.Game(setup, fixed=[move])


def test_the_cube_covers_a_metre_in_a_second() -> None:
    world = game.start()
    world.step(60)
    assert abs(world.get(world.find("cube"), sf.Transform).position.x - 1) < 1e-5


if __name__ == "__main__":
    game.run()
