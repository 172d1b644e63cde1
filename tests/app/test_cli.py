"""The `stepframe` command, and games in folders of their own."""

import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import stepframe as sf
from stepframe import cli, doctor
from stepframe.viewer import viewer
from support.display import without_display

pytestmark = pytest.mark.usefixtures("no_display")
TRIANGLE = "v -1 0 0\nv 1 0 0\nv 0 2 0\nf 1 2 3\n"


def python(*words, cwd=None):
    command = [sys.executable, *map(str, words)]
    done = subprocess.run(command, cwd=cwd, env=without_display(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("dmeo", "Did you mean 'demo'?"),
        ("demo swram", "Did you mean 'swarm'?"),
        ("demo judder --frames 0", "from 1 up"),
        ("view", "Name the model"),
        ("view absent.glb", "no such file"),
        ("view broken.glb", "broken.glb: "),
        ("view good.obj --clip walk", "walk"),
        ("new", "Name one folder"),
        ("new one two", "Name one folder"),
        ("new good.obj", "Cannot write a game"),
        ("doctor --mend", "only --compile"),
    ],
)
def test_bad_input_is_one_line_and_a_failing_status(words, said, capsys):
    Path("broken.glb").write_bytes(b"glTF\2\0\0\0\xff\xff")
    Path("good.obj").write_text(TRIANGLE)

    with pytest.raises(SystemExit) as exit:
        cli.main(words.split())

    (line,) = capsys.readouterr().err.splitlines()
    assert exit.value.code in (1, 2)
    assert line.startswith("stepframe: error: ")
    assert said in line


@pytest.mark.parametrize(
    "words",
    [
        "--traceback view absent.glb",
        "view absent.glb --traceback",
        "new one two --traceback",
        "--traceback demo judder --replay absent.rec",
    ],
)
def test_the_traceback_flag_shows_where_any_command_failed(words, capsys):
    with pytest.raises(SystemExit, match="1"):
        cli.main(words.split())

    lines = capsys.readouterr().err.splitlines()
    assert "Traceback (most recent call last):" in lines
    assert lines[-1].startswith("stepframe.engine.errors.")


@pytest.mark.usefixtures("offscreen")
def test_with_no_display_the_viewer_saves_a_picture_and_says_where(capsys):
    Path("sail.obj").write_text(TRIANGLE)

    cli.main(["view", "sail.obj", "--size", "200x400", "--frames", "1"])

    assert str(Path("sail.png").absolute()) in capsys.readouterr().out
    picture = np.asarray(Image.open("sail.png")).astype(int)
    assert np.abs(picture[200, 100] - picture[200, 2]).max() > 10


def test_the_viewer_names_its_model_and_quits_on_escape():
    Path("sail.obj").write_text(TRIANGLE)
    world = viewer(sf.load_model(Path("sail.obj").absolute())).start()
    world.input.press("escape")

    world.advance(0)

    assert world.events(sf.Quit)
    assert world.get(world.find("help"), sf.Text).text.startswith("sail.obj\n")


@pytest.mark.usefixtures("offscreen")
def test_a_new_game_passes_its_tests_with_the_plugins_fixtures():
    cli.main(["new", "games/my game"])

    assert "5 passed" in python("-m", "pytest", "-W", "error", cwd="games/my game")


def test_a_new_game_and_the_smallest_one_pass_mypy_strict(pytestconfig, tmp_path):
    cli.main(["new", "."])
    files = *tmp_path.glob("*.py"), Path(__file__).parent / "host" / "test_example.py"

    assert "3 source files" in python("-m", "mypy", "--strict", *files, cwd=pytestconfig.rootpath)


def test_a_name_outside_the_code_page_of_redirected_output_is_escaped(monkeypatch):
    out = io.TextIOWrapper(io.BytesIO(), "cp1252")
    monkeypatch.setattr(sys, "stdout", out)

    cli.main(["new", "\u904a\u622f"])

    out.flush()
    assert out.buffer.getvalue().startswith(rb"Wrote a game in \u904a\u622f.")
    assert out.errors == "strict"


def test_new_overwrites_nothing(capsys, tmp_path):
    Path("README.md").write_text("Mine")

    with pytest.raises(SystemExit, match="1"):
        cli.main(["new", "."])

    assert "has README.md already" in capsys.readouterr().err
    assert [each.read_text() for each in tmp_path.iterdir()] == ["Mine"]


@pytest.mark.usefixtures("offscreen")
def test_a_game_with_modules_named_as_ours_runs_from_elsewhere_and_imports_lightly(tmp_path):
    files = {
        "art/sail.obj": TRIANGLE,
        "engine.py": "COLOR = 'blue'",
        "components.py": "class Sail: pass",
        "systems.py": (
            "import stepframe as sf, components, engine\n"
            "def setup(world):\n"
            "    sf.spawn_model(world, sf.load_model('art/sail.obj'), components.Sail())\n"
            "    world.spawn(sf.AmbientLight('red', 1))\n"
            "    viewport = sf.Viewport(clear_color=engine.COLOR)\n"
            "    world.spawn(sf.Transform((0, 1, 4)), sf.Camera(tonemap='none', viewport=viewport))"
        ),
        "main.py": (
            "import json, sys, stepframe as sf, stepframe.testing, systems\n"
            "print(json.dumps(list(sys.modules)))\n"
            "sf.Game(systems.setup).run()"
        ),
    }
    (tmp_path / "game" / "art").mkdir(parents=True)
    for name, text in files.items():
        (tmp_path / "game" / name).write_text(text)

    said = python("game/main.py", "--window=headless", "--size=32x32", "--screenshot=a.png")

    picture = Image.open("a.png")
    red, _, blue = picture.getpixel((16, 16))
    assert (picture.getpixel((0, 0)), red > 100, blue) == ((0, 0, 255), True, 0)
    loaded = {name.partition(".")[0] for name in json.loads(said.splitlines()[0])}
    heavy = {"moderngl", "glcontext", "moderngl_window", "glfw", "pyglet", "rapier3d", "soundfile"}
    heavy |= {"cyal", "pyalsoft", "freetype", "uharfbuzz", "font_source_sans_pro"}
    assert loaded & (heavy | {"stepframe"}) == {"stepframe"}


@pytest.mark.usefixtures("offscreen")
def test_the_doctor_reports_each_part_and_how_to_get_sound(capsys, monkeypatch):
    monkeypatch.setenv("STEPFRAME_OPENAL", "absent.so")
    doctor.compile_kernels()
    capsys.readouterr()

    cli.main(["doctor"])

    lines = {line.split()[1]: line for line in capsys.readouterr().out.splitlines()}
    assert f"numpy {np.__version__}" in lines["Libraries"]
    assert "OpenGL " in lines["Offscreen"]
    assert "OpenAL Soft was not found" in lines["Sound"]
    assert lines["Kernels"].startswith("ok")
    assert Path(lines["Kernels"].partition(", in ")[2]).stat().st_size > 100_000


@pytest.mark.skipif(sys.platform != "linux", reason="needs EGL")
def test_the_doctor_fails_with_the_fix_if_there_is_no_driver(capsys, monkeypatch):
    monkeypatch.setenv("__EGL_VENDOR_LIBRARY_FILENAMES", "absent.json")
    monkeypatch.setattr(doctor.audio, "status", lambda: "OpenAL")

    with pytest.raises(SystemExit, match="1"):
        cli.main(["doctor"])

    (line,) = (line for line in capsys.readouterr().out.splitlines() if line.startswith("FAIL"))
    assert "Offscreen" in line
    assert "Install a driver" in line
