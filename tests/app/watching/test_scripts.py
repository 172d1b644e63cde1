"""Running scripts go on through edits of the game."""

import stepframe as sf

GAME = """
@dataclass
class Purse:
    gold: int = 0

class Coin(enum.Enum):
    GOLD = 1

def pay(world, entity, coin):
    world.get(entity, sf.Transform).position.y += 1 * (coin is Coin.GOLD)

STEPS = sf.Repeat(sf.Tween(sf.SELF, sf.Transform, "position.x", 10, 1 / 6, "linear"))

def setup(world):
    saving = sf.Tween(sf.SELF, Purse, "gold", 10, 1 / 6, "linear")
    world.spawn(sf.Transform(), Purse(), sf.Script(saving, sf.Call(pay, sf.SELF, Coin.GOLD)))
    world.spawn(sf.Transform(), sf.Script(STEPS))

sf.Game(setup, types=[pay]).run()
"""


def edited_halfway(edited, old, new, frames=5):
    world = edited.start(GAME)
    edited.play(5)
    edited.edit(old, new)
    edited.play(frames)
    assert not edited.said
    return world


def test_a_running_script_calls_the_edited_function(edited):
    world = edited_halfway(edited, "+= 1 *", "+= 7 *")

    assert world.get(1, sf.Transform).position.y == 7


def test_a_tween_goes_on_when_its_components_class_gains_a_field(edited):
    world = edited_halfway(edited, "gold: int = 0", "gold: int = 0\n    debt: int = 2")

    assert vars(world.get(1, edited.main.Purse)) == {"gold": 10, "debt": 2}


def test_an_argument_follows_its_enum_when_that_gains_a_member(edited):
    world = edited_halfway(edited, "GOLD = 1", "GOLD = 1\n    TIN = 2")

    assert world.get(1, sf.Transform).position.y == 1


def test_steps_from_a_constant_take_its_new_values_and_keep_their_place(edited):
    world = edited_halfway(edited, '"position.x", 10', '"position.x", 20', frames=1)

    assert world.get(2, sf.Transform).position.x == 12


def test_a_script_starts_again_if_an_edit_gives_it_other_steps(edited):
    world = edited_halfway(edited, "sf.Repeat(", "sf.Repeat(sf.Together(sf.Wait(0), []), ", 3)

    assert world.get(2, sf.Transform).position.x == 6
