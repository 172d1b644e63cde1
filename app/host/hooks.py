"""What features add to a run: their own flags, and what they do as it starts and ends."""

import argparse
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, ExitStack
from typing import Any

from stepframe.engine.errors import BadValueError
from stepframe.engine.features.feature import Feature
from stepframe.engine.world.world import World

_SET_BY_THE_HOST = "recording", "multisamples", "feature_actions"
"""Attributes of the parsed flags that no flag sets."""


def add_feature_flags(parser: argparse.ArgumentParser, features: Iterable[Feature]) -> None:
    """Call each feature's `flags`, after the engine's flags have been added."""
    actions = parser._actions  # argparse has no public list of a parser's flags.
    owners = dict.fromkeys((*_SET_BY_THE_HOST, *(each.dest for each in actions)), "the engine")
    first = len(actions)
    for feature in features:
        if feature.flags is None:
            continue
        owner, before = f"the feature {feature.name!r}", len(actions)
        try:
            feature.flags(parser)
        except argparse.ArgumentError as error:
            raise BadValueError(
                f"The feature {feature.name!r} adds a flag that is taken ({error}). Rename it."
            ) from None
        for action in actions[before:]:
            if owners.setdefault(action.dest, owner) != owner:
                raise BadValueError(
                    f"The feature {feature.name!r} keeps a flag's value as {action.dest!r}, and so "
                    f"does {owners[action.dest]}. Give the flag another dest."
                )
    parser.set_defaults(feature_actions=actions[first:])


def add_newer_flags(parser: argparse.ArgumentParser, flags: Mapping[str, dict[str, Any]]) -> None:
    """Add flags of the engine's that give way to all others. Each has `add_argument`'s options.

    An abbreviation that meant another flag goes on meaning it. If `--NAME` itself meant another,
    the engine's is `--sf-NAME`. Either way its value is `sf_NAME`.

    They are added as parsing begins, since a `WindowConfig`'s subclass adds its own after ours.
    """

    def parse_known_args(*args: Any, **named: Any) -> Any:
        del parser.parse_known_args
        for name, options in flags.items():
            flag = f"--sf-{name}" if _meaning(parser, f"--{name}") else f"--{name}"
            for length in range(len("--x"), len(flag)):
                if action := _meaning(parser, flag[:length]):
                    # argparse tries this table before abbreviations, and --help does not show it.
                    parser._option_string_actions[flag[:length]] = action
            parser.add_argument(flag, dest=f"sf_{name.replace('-', '_')}", **options)
        return parser.parse_known_args(*args, **named)

    parser.parse_known_args = parse_known_args  # type: ignore[method-assign]


def _meaning(parser: argparse.ArgumentParser, word: str) -> argparse.Action | None:
    """The flag that a word names or abbreviates. None if there is none, or there are several."""
    known = parser._option_string_actions
    if word in known:
        return known[word]
    matches = {action for name, action in known.items() if name.startswith(word)}
    return matches.pop() if len(matches) == 1 else None


def feature_flags_given(flags: argparse.Namespace) -> list[str]:
    """The features' flags that do not have their default values, each as in "--wind 3.0"."""
    given = {}
    for action in flags.feature_actions:
        value = getattr(flags, action.dest, action.default)
        if value != action.default and (action.nargs != 0 or action.const in (None, value)):
            name = max(action.option_strings, key=len, default=action.dest)
            given[action.dest] = name if action.nargs == 0 else f"{name} {value}"
    return list(given.values())


def launch_features(world: World, flags: argparse.Namespace, until: ExitStack) -> None:
    """Call each feature's `launch`. A context manager that one returns ends when `until` does."""
    for feature in world.features:
        if feature.launch is None:
            continue
        try:
            result = feature.launch(world, flags)
            if isinstance(result, AbstractContextManager):
                until.enter_context(result)
        except Exception as error:
            error.add_note(f"Raised in the launch of the feature {feature.name!r}.")
            raise
