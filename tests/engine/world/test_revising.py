"""A world that has been through a revision plays on as one that has not."""

from stepframe.engine.world import revising
from support import busy_game, everything
from support.looks import looks_of


def assert_unharmed(game):
    revised, control = game.start(), game.start()
    for world in (revised, control):
        world.step(12)

    revising.adopt_systems(revised, game._assemble()[1], {})
    revising.carry_over(revised.snapshot(), revised, revising.Revision())

    for _ in range(2):
        assert looks_of(revised) == looks_of(control)
        for world in (revised, control):
            world.step(12)


def test_every_built_in_component_comes_through(tmp_path):
    everything.write_files(tmp_path)

    assert_unharmed(everything.game_in(tmp_path))


def test_every_kind_of_a_games_own_state_comes_through():
    assert_unharmed(busy_game.game)
