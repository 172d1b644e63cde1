"""The workloads on many things at once do what they say, at a tiny size."""

import importlib
from pathlib import Path

import pytest

from support.needs import models_folder


@pytest.fixture
def figures(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    bulk = importlib.import_module("bulk")

    def run(name, n, frames=2):
        frame, finish = getattr(bulk, name)(n)
        for _ in range(frames):
            frame()
        return finish(None)

    yield run
    bulk.esper.clear_database()


@pytest.mark.parametrize(
    ("name", "peer"), [("waves", "esper"), ("nearest", "scipy"), ("pairs", "scipy")]
)
def test_a_workload_ends_as_its_peers_does(figures, name, peer):
    ours = figures(name, 200)

    assert ours == figures(f"{name}_{peer}", 200)
    assert all(ours.values())


@pytest.mark.parametrize("name", ["one_among", "hits"])
def test_the_number_of_entities_holds(figures, name):
    assert figures(name, 20) == {"entities": 20}


def test_each_frame_spawns_that_many_knights(figures):
    models_folder()
    assert figures("knights", 3) == {"models": 6}


@pytest.mark.parametrize(("name", "calls"), [("bursts", 1), ("bursts_mixed", 2), ("bursts_at", 1)])
def test_every_burst_is_drawn_in_few_calls(figures, offscreen, name, calls):
    drawn = figures(name, 4)

    assert (drawn["instances"], drawn["draw_calls"]) == (2 * 4 * 12, calls)
