"""Recordings that were made on another platform, or with other versions."""

import json
import platform
import re
from importlib.metadata import version

import pytest

import stepframe as sf
from stepframe import testing
from stepframe.engine.replay.origin import CHECKSUM_SCHEME, Origin
from stepframe.engine.snapshot.encoding import digest

STEPS = 30


def walking(slip_at=None):
    """Moves while W is held. At tick `slip_at` it rounds differently, as another machine might."""

    def setup(world):
        world.spawn(sf.Transform((0, 1e-6 * (slip_at == 0), 0)), name="walker")

    def walk(world):
        position = world.get(world.find("walker"), sf.Transform).position
        position.x += world.input.held("w")
        position.y += 1e-6 * (world.time.tick == slip_at)

    return sf.Game(setup, fixed=[walk])


@pytest.fixture
def path(tmp_path):
    """A recording in which W is held for the last five steps."""
    with testing.record(world := walking().start(), tmp_path / "a.rec"):
        world.step(STEPS - 5)
        world.input.press("w")
        world.step(5)
    return tmp_path / "a.rec"


def header_of(path):
    return json.loads(path.read_text().partition("\n")[0])


def rewrite(path, header):
    path.write_text(json.dumps(header) + "\n" + path.read_text().partition("\n")[2])


def replay_with_one_warning(game, path):
    """Checks that all of the input was played, and returns the warning."""
    with pytest.warns(sf.StepframeWarning) as caught:
        world = testing.replay(game, path)
    assert world.time.tick == STEPS
    assert world.get(world.find("walker"), sf.Transform).position.x == 5
    (warning,) = caught
    return str(warning.message)


def test_the_header_says_where_it_was_recorded(path):
    header = header_of(path)

    assert (header["version"], header["checksum_scheme"]) == (1, CHECKSUM_SCHEME)
    assert header["platform"]["Python"] == platform.python_version()
    assert header["platform"]["processor"].startswith(platform.machine())
    for library in ("numpy", "rapier3d"):
        assert header["platform"][library] == version(library)


@pytest.mark.parametrize("slip_at", [0, 1, 17, STEPS])
@pytest.mark.parametrize("part", ["system", "processor", "Python", "numpy", "rapier3d"])
def test_a_recording_from_elsewhere_plays_on_and_names_what_differs(path, part, slip_at):
    header = header_of(path)
    ours, header["platform"][part] = header["platform"][part], "other"
    rewrite(path, header)

    warning = replay_with_one_warning(walking(slip_at), path)

    assert f"at step {slip_at}. It was recorded with {part} other, not {ours}. It plays" in warning


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"stepframe": "9.0"}, "with Stepframe 9.0, not "),
        ({"checksum_scheme": 99}, f"with checksum scheme 99, not {CHECKSUM_SCHEME}."),
    ],
)
def test_a_recording_from_another_version_plays_on(path, change, words):
    rewrite(path, header_of(path) | change)

    assert words in replay_with_one_warning(walking(17), path)


def test_a_header_of_the_first_release_means_scheme_1_on_an_unknown_platform(path):
    header = header_of(path) | {"stepframe": "0.1.0"}
    del header["platform"], header["checksum_scheme"]
    rewrite(path, header)
    path.write_text(re.sub(r'"[0-9a-f]{32}"', f'"{"0" * 32}"', path.read_text()))

    warning = replay_with_one_warning(walking(), path)

    assert Origin.of_header(header).checksum_scheme == 1
    assert "that it does not name" in warning


@pytest.mark.parametrize("last", [["end", 31, ""], ["check", 31, ""]])
def test_another_number_of_steps_is_an_error_here_and_a_warning_from_elsewhere(path, last):
    lines = path.read_text().splitlines()
    path.write_text("\n".join([*lines[:-1], json.dumps(last)]))
    with pytest.raises(AssertionError, match="ran 30 steps, but the recording has 31"):
        testing.replay(walking(), path)

    rewrite(path, header_of(path) | {"stepframe": "9.0"})

    assert "ran 30 steps" in replay_with_one_warning(walking(), path)


def test_a_recording_from_elsewhere_that_matches_needs_no_warning(path, recwarn):
    rewrite(path, header_of(path) | {"stepframe": "9.0", "platform": {"system": "other"}})

    assert testing.replay(walking(), path).time.tick == STEPS
    assert not recwarn


@pytest.mark.parametrize("slip_at", [0, 17])
def test_a_difference_on_the_same_platform_and_versions_is_an_error(path, slip_at):
    with pytest.raises(AssertionError, match=f"at step {slip_at}.*not deterministic"):
        testing.replay(walking(slip_at), path)


@pytest.mark.parametrize("key", ["platform", "checksum_scheme"])
def test_a_damaged_origin_is_explained(path, key):
    rewrite(path, header_of(path) | {key: "x"})

    with pytest.raises(sf.AssetError, match=f"its {key} must be"):
        testing.replay(walking(), path)


def test_a_recording_of_scheme_1_is_checked_by_that_scheme(tmp_path):
    old, path = walking().start(), tmp_path / "old.rec"
    old.checksum = lambda: digest(old._saving().summary(with_looks=True))
    with testing.record(old, path):
        old.step(STEPS)
    rewrite(path, header_of(path) | {"checksum_scheme": 1})

    assert testing.replay(walking(), path).time.tick == STEPS
    with pytest.warns(sf.StepframeWarning, match="at step 17.*checksum scheme 1, not 2"):
        testing.replay(walking(17), path)
