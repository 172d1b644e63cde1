"""Edits of Python reach a running game, which keeps its state."""

from textwrap import dedent

import pytest

import stepframe as sf

ENDING = """
def setup(world):
    world.spawn(sf.Transform(), name="it")

def move(world):
    world.get(world.find("it"), sf.Transform).position += (speed(), 0, 0)

game = sf.Game(setup, fixed=[move])

if __name__ == "__main__":
    game.run()
    raise AssertionError("This is for when the window has closed")
"""
SPEEDS = {
    "a constant": "S = 2\ndef speed(): return S",
    "one worked out": "A = 2\nB = A * 1\nS = B + 0\ndef speed(): return S",
    "a body": "def speed(): return 2",
    "a default": "def speed(by=2): return by",
    "a constant in a default": "S = 2\ndef speed(*, by=S): return by",
    "a lambda": "speed = lambda: 2",
    "a closure": "def make():\n    k = 1\n    return lambda: 2 * k\nspeed = make()",
    "what a factory is given": "def make(k): return lambda: k\nspeed = make(2)",
    "a function's result": "def f(): return 2\ndef g(): return f()\nS = g()\nspeed = lambda: S",
    "a cached function": "S = 2\n@functools.cache\ndef speed(): return S",
    "a decorated one": "def d(f): return lambda: f()\n@d\ndef speed(): return 2",
    "a partial": "speed = functools.partial(max, 0, 2)",
    "a list built up": "L = []\nL.append(2)\nL.append(0)\ndef speed(): return sum(L)",
    "a list of a constant": "S = 2\nL = []\nL.append(S)\ndef speed(): return sum(L)",
    "a loop": "T = {}\nfor k in 'ab':\n    T[k] = 2\ndef speed(): return T['b']",
    "a class's constant": "class C:\n    S = 2\nS = C.S\ndef speed(): return S",
    "a method": "class C:\n    def f(self): return 2\nspeed = C().f",
    "a property": "class C:\n    @property\n    def s(self): return 2\nc = C()\nspeed=lambda: c.s",
    "a dataclass's default": "@dataclass\nclass C:\n    s: int = 2\nc = C()\nspeed = lambda: c.s",
    "an enum's value": "class E(enum.IntEnum):\n    A = 2\ndef speed(): return int(E.A)",
    "a branch": "if True:\n    S = 2\nelse:\n    S = 0\ndef speed(): return S",
}


def x_of(world):
    return world.get(world.find("it"), sf.Transform).position.x


@pytest.mark.parametrize("start", SPEEDS.values(), ids=SPEEDS)
def test_a_speed_changes_wherever_it_is_written(edited, start):
    world = edited.start(start + ENDING)
    edited.play(3)

    for old, new in ("27", "79"):
        edited.edit(old, new)
        edited.play()

    assert (edited.said, edited.watch.notices, x_of(world)) == ("", [], 3 * 2 + 7 + 9)


@pytest.mark.parametrize(
    "start",
    [
        "from tuning import S\ndef speed(): return S",
        "from tuning import *\ndef speed(): return S",
        "from tuning import S as T\ndef speed(by=T): return by",
        "import tuning\nS = tuning.S\ndef speed(): return S",
        "import tuning\nS = tuning.get()\ndef speed(): return S",
        "from middle import M\ndef speed(): return M",
        "def speed():\n    import tuning\n    return tuning.S",
    ],
)
def test_an_edit_of_a_helper_reaches_those_that_import_it(edited, start):
    helpers = {"tuning": "S = 2\ndef get(): return S", "middle": "from tuning import S\nM = S"}
    world = edited.start(start + ENDING, **helpers)
    edited.play(3)

    edited.edit("2", "7", "tuning.py")
    edited.play()

    assert (edited.said, x_of(world)) == ("", 3 * 2 + 7)


def test_statements_that_an_edit_does_not_reach_do_not_run_again(edited):
    start = """
        RUNS, S = [], 2
        calls = 0
        MESH = sf.Mesh.cube()
        class Tally:
            def add(self): return 1
        tally = Tally()
        def speed():
            global calls
            calls += tally.add()
            return 2
    """
    edited.start(dedent(start) + ENDING)
    edited.play(3)
    before = edited.main.MESH, edited.main.tally, edited.main.game

    edited.edit("return 1", "return 10")
    edited.edit("def speed", "# A comment.\n\ndef speed")
    edited.play()

    assert (edited.main.MESH, edited.main.tally, edited.main.game) == before
    assert edited.main.calls == 13


@pytest.mark.parametrize(
    "launch",
    [
        "game = sf.Game(setup, fixed=[move])\ngame.run()",
        "sf.Game(setup, fixed=[move]).run()",
        "if __name__ == '__main__':\n    game = sf.Game(setup, fixed=[move])\n    game.run()",
        "def main():\n    sf.Game(setup, fixed=[move]).run()\nmain()",
        "def make(): return sf.Game(setup, fixed=[move])\ngame = make()\ngame.run()",
        "ALL = [move]\ntry:\n    sf.Game(setup, fixed=ALL).run()\nexcept Exception:\n    pass",
        "def main():\n    global g\n    g = sf.Game(setup, fixed=[move])\n    g.run()\nmain()",
        "game = sf.Game(setup)\ngame.fixed = [move]\ngame.run()",
    ],
)
def test_a_system_is_added_and_taken_out_however_the_script_launches(edited, launch):
    systems = ENDING.partition("game =")[0]
    world = edited.start(f"def speed(): return 1\n{systems}{launch}\nassert False")
    edited.play(2)

    edited.edit("def speed", "def leap(w): [move(w) for _ in range(10)]\ndef speed")
    edited.edit("[move]", "[move, leap]")
    edited.play()
    edited.edit("[move, leap]", "[leap]")
    edited.play()

    assert (edited.said, x_of(world)) == ("", 2 + 11 + 10)


def test_a_system_misses_no_event_when_another_is_added(edited):
    world = edited.start("""
        got = []
        def hear(world): got.extend(world.events(int))
        def tell(world): world.emit(world.time.tick)
        game = sf.Game(fixed=[hear, tell], frame=[lambda world: world.frozen and hear(world)])
        game.run()
    """)
    edited.play(2)

    edited.edit("[hear,", "[lambda world: None, hear,")
    edited.play(2)

    assert (edited.main.got, world.time.tick) == ([1, 2, 3], 4)


def test_actions_can_be_added_and_rebound(edited):
    world = edited.start("game = sf.Game(actions={'hop': 'space'})\ngame.run()")
    world.input.press("space")
    edited.play()

    edited.edit("'hop': 'space'", "'jump': 'j'")
    world.input.press("j")
    edited.play()

    assert (edited.said, world.input.presses) == ("", {"j", "jump"})


def test_settings_can_be_edited_and_what_the_player_chose_stays(edited):
    world = edited.start("""
        class Options(sf.Settings):
            speed: float = 1.0
            lives: int = 3
        game = sf.Game(actions={'hop': 'space'}, settings=Options)
        game.run()
    """)
    options = world.settings
    options.lives, options.volume = 5, 0.5
    world.input.bind("hop", "j")

    edited.edit("speed: float = 1.0", "speed: float = 2.0; music: bool = True")
    edited.edit("lives: int = 3", "lives: int = sf.setting(3, 1, 4)")
    edited.edit("'space'", "'space', 'duck': 'c'")
    edited.play()

    assert edited.said == ""
    assert (options.speed, options.music, options.lives, options.volume) == (2, True, 3, 0.5)
    assert world.input.bindings == {"hop": ("j",), "duck": ("c",)}


def test_a_processor_keeps_its_attributes_but_for_those_that_were_edited(edited):
    world = edited.start("""
        class Count(esper.Processor):
            def __init__(self, by):
                self.by, self.total = by, 0
            def process(self):
                self.total += self.by
        game = sf.Game(fixed=[Count(2)])
        game.run()
    """)
    edited.play(3)

    edited.edit("Count(2)", "Count(10)")
    edited.play()
    edited.write("game.py", (edited.folder / "game.py").read_bytes().replace(b"by, 0", b"by, 0;X"))
    edited.edit(";X\n", "\n        self.seen = []\n")
    edited.edit("self.total += self.by", "self.seen.append(self.total)")
    edited.play()

    with world.activate():
        count = edited.main.esper.get_processor(edited.main.Count)
    assert (edited.said, count.seen) == ("", [16])


STATEFUL = """
    class Mood(enum.Enum):
        CALM = 1
        CROSS = 2
    class Coin(sf.ColumnComponent):
        spin: sf.Float = 0
    @dataclass
    class Purse:
        gold: int = 0
        mood: Mood = Mood.CALM
    class Notes(sf.Transient):
        pass
    def setup(world):
        world.spawn(Coin(), Purse(), name="it")
        world.set_resource(Purse())
        world.set_resource(Notes())
    def earn(world):
        for _, coin, purse in world.query(Coin, Purse):
            coin.spin += 1
            purse.gold += 1
            purse.mood = Mood.CROSS
        world.resource(Purse).gold += 1
        world.resource(Notes).seen = True
    game = sf.Game(setup, fixed=[earn])
    game.run()
"""


@pytest.mark.parametrize(
    ("old", "new", "holds"),
    [
        ("sf.Float = 0", "sf.Float = 0\n    worth: sf.Int = 5", "coin.worth == 5"),
        (
            "gold: int = 0",
            "bag: list = field(default_factory=list)\n    gold: int = 0",
            "purse.bag == []",
        ),
        ("CALM = 1", "GLAD = 0\n    CALM = 7", "purse.mood is Mood.CROSS and Mood.GLAD"),
        (
            "CROSS = 2",
            "CROSS = 2\n    def up(self): return self.name",
            "purse.mood.up() == 'CROSS'",
        ),
        (
            "sf.Float = 0",
            "sf.Float = 0\n    def __str__(s): return super().__repr__()",
            "'3' in str(coin)",
        ),
        ("@dataclass", "@dataclass(slots=True)", "not hasattr(purse, '__dict__')"),
        ("Coin", "Ducat", "type(coin).__name__ == 'Ducat'"),
        ("(sf.Transient)", "(sf.Transient, esper.Processor)", "world.resource(Notes).seen"),
    ],
)
def test_components_take_a_new_form_of_their_class_and_keep_their_values(edited, old, new, holds):
    world = edited.start(STATEFUL)
    edited.play(3)

    edited.edit(old, new)

    purse = world.get(world.find("it"), edited.main.Purse)
    (coin,) = (each for each in world.components(world.find("it")).values() if each is not purse)
    assert (edited.said, edited.watch.notices) == ("", [])
    assert eval(holds, vars(edited.main), locals())
    edited.play()
    assert (coin.spin, purse.gold, world.resource(edited.main.Purse).gold) == (4, 4, 4)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (
            "gold: int = 0",
            "owner: str\n    gold: int = 0",
            "no Purse.owner. Give that field a default",
        ),
        ("CROSS", "ANGRY", "holds Mood.CROSS"),
        ("[earn])", "[earn], hz=30)", "hz"),
        ("[earn])", "[earn], states=[sf.State('menu')])", "states"),
        ("[earn])", "[earn], features=[sf.Feature('wind')])", "Close the game and run it again"),
        ("game = sf.Game(setup, fixed=[earn])", "game = None", "no longer has the Game `game`"),
        ("def earn", "def gain", "name 'earn' is not defined"),
    ],
)
def test_an_edit_that_cannot_be_taken_says_why_and_changes_nothing(edited, old, new, words):
    world = edited.start(STATEFUL)
    edited.play(3)
    text, names, checksum = (
        (edited.folder / "game.py").read_bytes(),
        dict(vars(edited.main)),
        world.checksum(),
    )

    edited.edit(old, new)
    edited.play(2)

    assert words in edited.said
    assert (dict(vars(edited.main)), world.checksum()) == (names, checksum)
    edited.save("game.py", text)
    edited.play()
    assert (edited.said, world.resource(edited.main.Purse).gold) == ("", 4)


def test_f12_starts_again_with_an_edit_that_the_state_could_not_take(edited):
    world = edited.start(STATEFUL)
    edited.play(9)
    edited.edit("CROSS", "ANGRY")

    edited.press("f12")

    fresh = edited.main.game.start()
    fresh.advance(1 / 60)
    purses = [each.get(each.find("it"), edited.main.Purse) for each in (world, fresh)]
    assert (edited.said, world.time.tick, purses[0]) == ("", 1, purses[1])


SCENE = """
    @dataclass
    class Rules:
        lives: int = 3
        score: int = 0
    made = []
    def setup(world):
        world.set_resource(Rules())
        look = sf.Renderable(sf.Mesh.cube(), sf.Material("red"))
        it = world.spawn(sf.Transform(scale=2), look, sf.PointLight(intensity=4), name="it")
        world.spawn(sf.Hud(), sf.Text("Lives"), name="label")
        made.append(world.get(it, sf.Transform))
    def move(world):
        made[-1].position += (1, 0, 0)
        world.resource(Rules).score += 1
    game = sf.Game(setup, fixed=[move])
    game.run()
"""


@pytest.mark.parametrize(
    ("old", "new", "holds"),
    [
        ('"red"', '"blue"', "get(sf.Renderable).material == sf.Material('blue')"),
        ("cube()", "cube(6)", "get(sf.Renderable).mesh.positions.max() == 3"),
        ("scale=2", "scale=5", "get(sf.Transform).scale.x == 5"),
        ("intensity=4", "intensity=9", "get(sf.PointLight).intensity == 9"),
        (
            "sf.PointLight(intensity=4)",
            "sf.Tint('lime')",
            "get(sf.Tint) and not world.count(sf.PointLight)",
        ),
        ('"Lives"', '"Hearts"', "world.get(2, sf.Text).text == 'Hearts'"),
        ("lives: int = 3", "lives: int = 9", "world.resource(Rules).lives == 9"),
    ],
)
def test_an_edit_of_setup_changes_what_it_made_and_leaves_what_play_did(edited, old, new, holds):
    world = edited.start(SCENE)
    edited.play(3)

    edited.edit(old, new)
    edited.play()

    assert (edited.said, edited.watch.notices) == ("", [])
    names = {"world": world, "get": lambda kind: world.get(world.find("it"), kind)}
    assert eval(holds, vars(edited.main), names)
    assert (x_of(world), world.resource(edited.main.Rules).score) == (4, 4)


def test_a_setup_that_spawns_more_waits_for_a_restart(edited):
    world = edited.start(SCENE)
    edited.play(3)

    edited.edit("    look =", "    world.spawn(name='more')\n    look =")
    edited.play()

    assert "F12" in edited.watch.notices[0]
    assert (world.count(), x_of(world)) == (2, 4)
    edited.press("f12")
    assert (world.name(1), x_of(world), edited.watch.notices) == ("more", 1, [])


def test_a_constant_material_changes_on_entities_that_systems_spawned(edited):
    world = edited.start("""
        LOOKS = {"shot": sf.Material("red")}
        def shoot(world):
            world.spawn(sf.Renderable(sf.Mesh.cube(), LOOKS["shot"]))
            world.spawn(sf.Renderable(sf.Mesh.cube(2), sf.Material("green")))
        game = sf.Game(fixed=[shoot])
        game.run()
    """)
    edited.play(2)

    edited.edit("red", "blue")

    looks = [look.material for _, look in world.query(sf.Renderable)]
    assert sorted(map(looks.count, (sf.Material("blue"), sf.Material("green")))) == [2, 2]


def test_a_snapshot_that_the_game_has_kept_is_restored_in_its_present_form(edited):
    world = edited.start(STATEFUL)
    edited.play(2)
    checkpoint = world.snapshot()
    edited.play(5)

    edited.edit("[earn]", "[earn, earn]")
    edited.edit("sf.Float = 0", "sf.Float = 0\n    worth: sf.Int = 5")
    edited.edit("sf.Int = 5", "sf.Int = 5\n    age: sf.Int = 1")
    world.restore(checkpoint)
    edited.play()

    coin = world.get(world.find("it"), edited.main.Coin)
    assert (edited.said, coin.spin, coin.worth, coin.age) == ("", 4, 5, 1)


def test_what_was_derived_or_cached_is_worked_out_again_and_saves(edited):
    world = edited.start("""
        @sf.derived
        def rock(size: float): return sf.Mesh.cube(size * 2)
        def grid(world): return 2
        def drop(world):
            world.spawn(sf.Renderable(rock(world.time.tick), sf.Material()))
        game = sf.Game(fixed=[drop], types=[rock])
        game.run()
    """)
    edited.play(2)
    assert world.cached(edited.main.grid) == 2

    edited.edit("2", "20")
    world.save(edited.folder / "a.save")

    loaded = edited.main.game.load(edited.folder / "a.save")
    sizes = sorted(look.mesh.positions.max() for _, look in world.query(sf.Renderable))
    assert (sizes, world.cached(edited.main.grid)) == ([10, 20], 20)
    assert loaded.checksum() == world.checksum()


def test_a_constant_that_names_another_thing_leaves_the_first_as_it_is(edited):
    world = edited.start("""
        class Goblin: pass
        class Troll: pass
        RED, BLUE = sf.Material("red"), sf.Material("blue")
        ENEMY, PAINT, SHAPE = Goblin, RED, sf.Mesh.cube()
        def breed(world):
            world.spawn(Goblin(), sf.Renderable(sf.Mesh.cube(), RED))
        sf.Game(fixed=[breed]).run()
    """)
    edited.play()

    edited.edit("Goblin, RED, sf.Mesh.cube()", "Troll, BLUE, sf.Mesh.sphere()")

    assert world.has(1, edited.main.Goblin)
    assert world.get(1, sf.Renderable) == sf.Renderable(sf.Mesh.cube(), sf.Material("red"))


def test_the_game_may_be_renamed_along_with_its_launch(edited):
    world = edited.start(STATEFUL)

    edited.edit("game", "coins")
    edited.edit("[earn]", "[earn, earn]")
    edited.play()

    assert (edited.said, world.resource(edited.main.Purse).gold) == ("", 2)


def test_players_keep_their_seats_and_get_new_actions(edited):
    world = edited.start("""
        joined = []
        def greet(world): joined.extend(event.player for event in world.events(sf.PlayerJoined))
        game = sf.Game(fixed=[greet], players=2, actions={"hop": "space"})
        game.run()
    """)
    edited.play(2)

    edited.edit('"hop"', '"jump"')
    world.input.player(1).set(jump=True)
    edited.play()

    assert (edited.said, edited.main.joined) == ("", [0, 1])
    assert world.input.player(1).held("jump")


def test_a_list_that_a_decorator_fills_has_each_system_once(edited):
    edited.start("""
        SYSTEMS = []
        ran = []
        def system(function):
            SYSTEMS.append(function)
            return function
        @system
        def first(world): ran.append(1)
        game = sf.Game(fixed=SYSTEMS)
        game.run()
    """)

    edited.edit("game =", "@system\ndef second(world): ran.append(2)\ngame =")
    edited.edit("append(1)", "append(3)")
    edited.play()
    assert edited.main.ran == [3, 2]
    edited.edit("@system\ndef first", "def first")
    edited.play()

    assert edited.main.ran == [3, 2, 2]
