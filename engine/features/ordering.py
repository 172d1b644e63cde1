"""Putting the systems of a game and of its features into one order.

Each runs as near to its usual place as `before` and `after` allow. The usual order is the game's
own systems of a list, then its features', then the built-in ones, for "fixed" and then for "late".
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from itertools import pairwise

from stepframe.engine.errors import BadValueError, NotFoundError, suggest
from stepframe.engine.features.feature import LISTS, Feature, Scheduled, full_name
from stepframe.engine.features.systems import name_of_system


@dataclass(eq=False)
class Entry:
    """One system of a feature, or one whole list of the game's own."""

    list_name: str
    feature: Feature | None = None
    scheduled: Scheduled | None = None
    is_built_in: bool = False
    follows: list["Entry"] = field(default_factory=list)
    precedes: list["Entry"] = field(default_factory=list)
    """Those that its own `before` names."""

    def __str__(self) -> str:
        if self.feature is None or self.scheduled is None:
            return f"the game's {self.list_name}"
        return f"{name_of_system(self.scheduled.system)} of the feature {self.feature.name!r}"


def in_order(
    built_in: Sequence[Feature], features: Sequence[Feature]
) -> tuple[list[Entry], list[Entry]]:
    """The entries of a step, and those of a frame."""
    entries = []
    for name in LISTS:
        entries.append(Entry(name))
        for feature in (*features, *built_in):
            is_built_in = feature in built_in
            entries += (Entry(name, feature, it, is_built_in) for it in getattr(feature, name))
    own = {each.list_name: each for each in entries if each.feature is None}
    own["late"].follows.append(own["fixed"])
    groups: dict[str, list[Entry]] = {name: [each] for name, each in own.items()}
    for feature in (*built_in, *features):
        groups[feature.name] = [each for each in entries if each.feature is feature]
    for entry in entries:
        _link(entry, groups)
    if features:
        _keep_built_in_order(entries, built_in)
    step = [each for each in entries if each.list_name != "frame"]
    return _sorted(step), _sorted(entries[len(step) :])


def _keep_built_in_order(entries: list[Entry], built_in: Sequence[Feature]) -> None:
    """Other features go between the built-in systems, and never make two of those swap."""
    by_key = {(each.list_name, each.scheduled): each for each in entries}
    for alone in in_order(built_in, ()):
        for first, second in pairwise(by_key[each.list_name, each.scheduled] for each in alone):
            second.follows.append(first)


def _link(entry: Entry, groups: dict[str, list[Entry]]) -> None:
    if entry.scheduled is None:
        return
    before, after = entry.scheduled.before, entry.scheduled.after
    for name in after or (() if before else (entry.list_name,)):
        entry.follows += _named(entry, name, groups, is_before=False)
    for name in before:
        for other in _named(entry, name, groups, is_before=True):
            other.follows.append(entry)
            entry.precedes.append(other)


def _named(entry: Entry, name: str, groups: dict[str, list[Entry]], is_before: bool) -> list[Entry]:
    """A feature's systems in the entry's own list, or if it has none there, in the same loop."""
    word = "before" if is_before else "after"
    name = full_name(name, groups)
    if name not in groups:
        raise NotFoundError(
            f"The system {entry} runs {word} {name!r}, which is no feature of this game. "
            f"{suggest(name, groups, 20)}"
        )
    in_frame = entry.list_name == "frame"
    near = [each for each in groups[name] if (each.list_name == "frame") == in_frame]
    if groups[name] and not near and is_before == in_frame:
        raise BadValueError(
            f"The system {entry} cannot run {word} {name!r}, since a frame's systems follow its "
            "steps. Move it to another list."
        )
    return [each for each in near if each.list_name == entry.list_name] or near


def _sorted(entries: list[Entry]) -> list[Entry]:
    """`entries` are in their usual order."""
    graph = {each: each.follows for each in entries}
    try:
        possible = list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        cycle = ", which runs before ".join(map(str, error.args[1]))
        raise BadValueError(
            f"The order of systems has a cycle: {cycle}. Drop a `before` or an `after`."
        ) from None
    usual = {each: index for index, each in enumerate(entries)}
    # `before` draws a system forward to what it names, and `after` holds it back for that.
    due: dict[Entry, int] = {}
    for each in reversed(possible):
        due[each] = min([usual[each], *(due[other] for other in each.precedes)])
    sorter, order = TopologicalSorter(graph), []
    ready: list[tuple[int, bool, int]] = []
    sorter.prepare()
    while sorter.is_active():
        for each in sorter.get_ready():
            heappush(ready, (due[each], not each.is_built_in, usual[each]))
        order.append(entries[heappop(ready)[-1]])
        sorter.done(order[-1])
    return order
