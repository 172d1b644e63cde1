"""Installs made as a user makes them, but with this environment's dependencies and no network."""

import os
import shutil
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from support.display import without_display
from support.installing import pip, run, skip_under_wine
from support.needs import lacking

ROOT = Path(__file__).parent.parent
FOLDERS = {"app": "", **{name: f"{name}/" for name in ("engine", "components", "systems", "demos")}}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """A copy of the sources as they are now."""
    skip_under_wine()
    copy = tmp_path_factory.mktemp("sources")
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    return copy


@pytest.fixture
def repository(sources):
    """That copy, committed."""
    if not shutil.which("git"):
        lacking("git")
    git = "git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"
    env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    for words in (["init"], ["add", "."], ["commit", "-m", "Sources"]):
        run(*git, *words, cwd=sources, env=env)
    return sources


def assert_runs_a_demo(target, folder):
    script = (
        "import stepframe.cli as cli; print(cli.__file__); cli.main(['new', 'game']);"
        "cli.main('demo judder --size 320x240 --frames 2 --window headless "
        "--screenshot judder.png'.split())"
    )

    said = run(
        sys.executable, "-c", script, cwd=folder, env=without_display(PYTHONPATH=str(target))
    )

    assert said.startswith(str(target / "stepframe"))
    assert len(Image.open(folder / "judder.png").getcolors(320 * 240)) > 20
    assert (folder / "game" / "test_game.py").exists()


def test_each_release_is_built_in_a_folder_of_its_own():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))

    folder = settings["tool"]["distutils"]["build"]["build-base"]
    assert folder == f"build/{settings['project']['version']}"


@pytest.mark.usefixtures("offscreen")
def test_a_wheel_has_every_file_under_one_name_and_runs_a_demo(sources, tmp_path):
    stale = sources / "build" / "lib" / "stepframe" / "gone.py"  # As installing 0.1.0 left it.
    stale.parent.mkdir(parents=True)
    stale.touch()

    pip("wheel", sources, "--wheel-dir", tmp_path)
    (wheel,) = tmp_path.glob("*.whl")

    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
        archive.extractall(tmp_path / "site")

    assert packed == {
        f"stepframe/{prefix}{path.relative_to(sources / folder).as_posix()}"
        for folder, prefix in FOLDERS.items()
        for path in (sources / folder).rglob("*")
        if path.is_file() and not path.name.startswith(".")
    }
    assert_runs_a_demo(tmp_path / "site", tmp_path)


@pytest.mark.usefixtures("offscreen")
def test_an_install_from_a_git_url_has_the_command_and_runs_a_demo(repository, tmp_path):
    pip("install", f"git+{repository.as_uri()}", "--no-compile", "--target", tmp_path / "site")

    assert list((tmp_path / "site").glob("bin/stepframe*"))
    assert_runs_a_demo(tmp_path / "site", tmp_path)
