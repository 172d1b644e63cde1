import re
import tomllib

import pytest

import stepframe as sf
from support.options import Options, Shadows, make_game

GAME = make_game()
DEFAULTS = repr(GAME.start().settings)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "settings.toml"


def start(file, game=GAME, **more):
    return game.start(user_folder=file.parent, **more)


def values(file):
    return tomllib.loads(file.read_text("utf-8"))


def test_the_next_run_has_each_kind_of_setting_and_key(tmp_path):
    file = tmp_path / "not" / "yet" / "settings.toml"
    world = start(file)
    chosen = {"speed": 0.1, "lives": 9, "difficulty": "hard", "subtitles": False}
    chosen |= {"nickname": 'Zoë "\\\n#\x1b\x7f\0 日本'}
    for name, value in (chosen | {"shadows": Shadows.OFF}).items():
        setattr(world.settings, name, value)
    world.input.bind("jump", [])
    world.input.bind("look", sf.Axis2("j", "l", "k", "i"))

    world.advance(1 / 60)

    keys = {"jump": [], "look": [{"left": "j", "right": "l", "down": "k", "up": "i"}]}
    assert values(file) == chosen | {"shadows": "OFF", "keys": keys}
    later = start(file)
    assert repr(later.settings) == repr(world.settings)
    assert later.input.bindings == world.input.bindings


def test_every_default_is_a_comment_that_works_once_its_mark_is_removed(file):
    sf.save_settings(start(file))
    assert values(file) == {"keys": {}}

    file.write_text(re.sub(r"(?m)^# (\w+ = )", r"\1", file.read_text()))

    assert (len(values(file)), len(values(file)["keys"])) == (11, 3)
    assert (repr(start(file).settings), start(file).input.bindings) == (DEFAULTS, GAME.actions)


def test_a_new_default_reaches_a_player_who_has_not_changed_that_setting(file):
    class Patched(Options):
        speed, lives = 2.0, 4

    world = start(file)
    world.settings.lives = 8
    sf.save_settings(world)

    later = start(file, make_game(settings=Patched))

    assert (later.settings.speed, later.settings.lives) == (2, 8)


def test_a_setting_that_changes_in_every_frame_is_written_once_a_second(file):
    world, written = start(file), set()
    for frame in range(20):
        world.settings.speed = frame / 2
        world.advance(1 / 8)
        written.add(values(file)["speed"])

    assert written == {0, 4, 8}


def test_writing_keeps_what_others_wrote_and_leaves_out_what_was_for_one_run(file):
    file.write_text("speed = 2\nlives = 4\n")
    world = start(file, settings={"difficulty": "hard"})
    file.write_text("speed = 3\nlives = 4\n[mod]\nlist = [{a = 1}]\n[keys]\n'roll over' = 'r'\n")
    world.settings.lives, world.settings.volume = 3, 0.5

    sf.save_settings(world)

    others = {"speed": 3, "mod": {"list": [{"a": 1}]}, "keys": {"roll over": "r"}}
    assert values(file) == others | {"volume": 0.5}


@pytest.mark.parametrize(
    "content",
    [
        *(b"speed = 2\nlives = ", b"\0" * 64, b"keys = 3", b"a = " + b"[" * 9000),
        *(b"a" + b".a" * 500 + b" = 1", b"lives = 0x" + b"f" * 4000),
    ],
    ids=lambda content: repr(content[:12]),
)
def test_a_damaged_file_gives_the_defaults_and_is_kept_aside(file, content):
    for number in 1, 2:
        file.write_bytes(content)
        with pytest.warns(sf.StepframeWarning, match=f"is damaged.*damaged-{number}.toml"):
            world = start(file)
        sf.save_settings(world)

        assert repr(world.settings) == DEFAULTS
        assert file.with_name(f"settings.damaged-{number}.toml").read_bytes() == content
        assert values(file) == {"keys": {}}


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("volume = 7", "'volume' is ignored.*at most 1"),
        ("volume = nan", "finite"),
        ("volume = '0.5'", "must be a number"),
        ("volume = 2001-01-01", "must be a number"),
        ("Volume = 0.5", "Did you mean 'volume'"),
        ("difficulty = ['hard']", "one of 'easy', 'hard'"),
        ("keys.jump = ['j', 'Space']", "Did you mean 'space'"),
        ("keys.jump = 1", "is a name"),
        ("keys.move = {left = 'j'}", "four keys left, right, down, up"),
        ("keys.move = ['j', 'l', 'k', 'i']", "has a direction"),
        ("keys.roll = 'r'", "no action named 'roll'"),
    ],
)
def test_one_bad_line_costs_only_its_own_setting_and_stays_in_the_file(file, line, said):
    file.write_text(f"speed = 2\n{line}\n")
    before = {"keys": {}} | values(file)

    with pytest.warns(sf.StepframeWarning, match=said):
        world = start(file)
    world.settings.lives = 1
    sf.save_settings(world)

    assert (world.settings.speed, world.settings.volume) == (2, 0.8)
    assert world.input.bindings == GAME.actions
    assert repr(sorted(values(file).items())) == repr(sorted((before | {"lives": 1}).items()))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_notepad_is_read(file, encoding):
    file.write_bytes("nickname = 'Zoë'\r\n[keys]\r\njump = 'j'".encode(encoding))

    world = start(file)

    assert (world.settings.nickname, world.input.bindings["jump"]) == ("Zoë", ("j",))


def test_a_folder_that_cannot_be_made_gives_one_warning_and_a_later_write_has_the_change(tmp_path):
    (tmp_path / "taken").touch()
    world = GAME.start(user_folder=tmp_path / "taken")
    world.settings.speed = 2

    with pytest.warns(sf.StepframeWarning, match="not saved.*taken cannot be made"):
        world.advance(1)
    world.advance(1)

    (tmp_path / "taken").unlink()
    sf.save_settings(world)

    assert values(tmp_path / "taken" / "settings.toml")["speed"] == 2


def test_a_game_that_declares_no_settings_has_no_file(file):
    world = start(file, make_game(settings=None, setup=None))
    world.input.bind("jump", "j")

    sf.save_settings(world)

    assert list(file.parent.iterdir()) == []


def test_a_games_folder_is_named_for_its_title_or_else_its_script():
    assert sf.Game(title="Doom: the ../Return?")._name == "Doom the .. Return"
    assert sf.Game()._name == sf.Game(title="..")._name == "profile test_settings_file"
    for name in "", "..", "a/b":
        with pytest.raises(sf.Error, match="cannot be a folder's"):
            sf.Game(name=name)
