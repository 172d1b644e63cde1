"""A flag that the engine gains changes the meaning of no command line that worked before."""

import argparse

import pytest

import stepframe as sf
from stepframe.host import moderngl_window
from stepframe.host.flags import parse_flags, reconcile
from stepframe.host.hooks import add_newer_flags

OLDER = (
    "--window",
    "--hidden",
    "--hz",
    "--jobs",
    "--hostile",
    "--screenshot",
    "--seed",
    "--spectate",
)
NEWER = "watch", "host", "join", "schedule", "spectate", "jog"


def parser_with(newer):
    parser = argparse.ArgumentParser()
    add_newer_flags(parser, {name: {} for name in newer})
    for flag in OLDER:
        parser.add_argument(flag)
    return parser


def set_by(parser, word):
    try:
        return [name for name, value in vars(parser.parse_args([word, "1"])).items() if value]
    except SystemExit:
        return None


@pytest.mark.parametrize("released", range(len(NEWER)))
def test_every_abbreviation_that_worked_in_a_release_means_the_same_in_the_next(released):
    then, now = parser_with(NEWER[:released]), parser_with(NEWER)
    flags = [*OLDER, *(f"--{name}" for name in NEWER)]
    words = {flag[:length] for flag in flags for length in range(3, len(flag) + 1)}
    worked = {word: meaning for word in words if (meaning := set_by(then, word))}

    assert {"--w", "--j", "--ho", "--host", "--sc"} <= worked.keys()
    assert {word: set_by(now, word) for word in worked} == worked


def test_a_newer_flag_whose_name_is_taken_has_a_prefix():
    parser = parser_with(NEWER)

    for word in ("--watch", "--join", "--sf-host", "--sf-spectate"):
        assert set_by(parser, word) == [f"sf_{word.rpartition('-')[2]}"]


def test_the_window_keeps_its_abbreviations():
    flags = parse_flags(["--w", "headless", "--wa"], sf.Game())

    assert (flags.window, flags.sf_watch) == ("headless", True)


def test_a_feature_keeps_its_own_watch():
    own = sf.Feature("clock", flags=lambda parser: parser.add_argument("--watch"))
    game = sf.Game(features=[own])

    theirs, ours = parse_flags(["--watch", "gold"], game), parse_flags(["--sf-watch"], game)

    assert (theirs.watch, theirs.sf_watch, ours.watch, ours.sf_watch) == ("gold", False, None, True)


def test_a_window_config_keeps_the_flags_that_it_adds_after_ours():
    parser = moderngl_window.create_parser()
    sf.Game().window_config().add_arguments(parser)
    parser.add_argument("--watch")

    flags = parser.parse_args(["--wat", "gold"])

    assert (flags.watch, flags.sf_watch) == ("gold", False)


@pytest.mark.parametrize("flag", ["--record", "--replay"])
def test_watching_does_not_go_with_a_recording(flag, tmp_path):
    flags = parse_flags(["--watch", flag, tmp_path / "a.rec"])

    with pytest.raises(sf.Error, match=f"Leave out --watch or {flag}"):
        reconcile(flags)
