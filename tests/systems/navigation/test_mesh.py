import io
import json
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import stepframe as sf
from stepframe import testing
from support.nav_layouts import mesh_of, random_cells, random_point

SQUARE = [(0, 0, 0), (0, 0, 1), (1, 0, 1), (1, 0, 0)]
LINK = {"link_ends": [SQUARE[:2]], "link_both_ways": [True], "link_entities": [1]}


def level(world, size=12):
    """It differs from seed to seed, so that a load cannot get the mesh from `setup`."""
    cells = random_cells(world.rng, size, 0.1)
    cells[0, 0], cells[-1, -1], cells[:, 6] = ".", ".", "0"
    door = world.spawn(sf.NavDoor(open=True), name="door")
    ends = (0.5, 0, 0.5), (5.5, 0, 0.5)
    link = world.spawn(sf.Transform(ends[0]), sf.NavLink(ends[1]))
    links = {"link_ends": [ends], "link_both_ways": [False], "link_entities": [link]}
    world.set_resource(mesh_of(cells, doors=[door], **links))
    world.spawn(sf.Transform(), name="marker")


def follow(world):
    mesh = world.resource(sf.NavMesh)
    world.get(world.find("door"), sf.NavDoor).open = world.time.tick % 3 > 0
    path = mesh.path((0.5, 0, 0.5), random_point(world.rng, mesh), world)
    if path is not None:
        world.get(world.find("marker"), sf.Transform).position = path.mean(axis=0)


def answers(mesh, world):
    rng = np.random.default_rng(0)
    paths = [mesh.path(random_point(rng, mesh), random_point(rng, mesh), world) for _ in range(20)]
    return [None if path is None else path.tolist() for path in paths]


def saved(world):
    world.save(file := io.BytesIO())
    return file.getvalue()


def test_it_cannot_be_changed_even_through_what_it_was_made_from():
    vertices = np.float32(SQUARE)
    mesh = sf.NavMesh(vertices, [[0, 1, 2, 3]])
    vertices += 5

    assert mesh.nearest((9, 0, 9)).tolist() == [1, 0, 1]
    with pytest.raises(sf.Error, match="immutable"):
        mesh.radius = 1
    with pytest.raises(ValueError, match="read-only"):
        mesh.polygons[0, 0] = 99


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"polygons": [[0, 1, 4]]}, "polygons must be an integer of at least -1 and at most 3"),
        ({"polygons": [[0, 1, -2]]}, "polygons must be an integer"),
        ({"polygons": [[0, 1, 2**32]]}, "polygons must be an integer"),
        ({"polygons": [[0, 1, -1, 2]]}, r"polygons\[0\] must be at least three"),
        ({"polygons": [[0, 1]]}, "a row of 3 to 6"),
        ({"polygons": [[0.0, 1.0, 2.0]]}, "must hold integers"),
        ({"polygons": [[0, 1, 2], [3, 2, 0]]}, r"polygons\[1\] must be convex"),
        ({"polygons": [[0, 1, 3, 2]]}, "must be convex"),
        ({"polygons": [[0, 1, 1, 2]]}, "must be convex"),
        ({"vertices": [(0, 0, z) for z in range(4)]}, "have an area"),
        ({"vertices": [(np.nan, 0, 0), *SQUARE[1:]]}, "vertices holds NaN"),
        ({"vertices": np.array(SQUARE) * 1e9}, "within 1,000,000 m"),
        ({"doors": [0]}, "doors must be an integer"),
        ({"doors": [0, 0], "door_entities": [1]}, r"doors must have shape \(1,\)"),
        ({"doors": [[]], "door_entities": [1]}, r"doors must have shape \(1,\) or \(1, n\)"),
        ({"doors": [[0, 1]], "door_entities": [1]}, r"Each of NavMesh.doors"),
        ({**LINK, "link_both_ways": []}, r"link_both_ways must have shape \(1,\)"),
        ({**LINK, "link_entities": [1, 2]}, r"link_entities must have shape \(1,\)"),
        ({**LINK, "link_ends": SQUARE}, r"link_ends must have shape \(n, 2, 3\)"),
        ({"radius": -1}, "radius must be"),
    ],
)
def test_arrays_that_are_no_mesh_are_refused_by_name(change, message):
    with pytest.raises(sf.Error, match=message):
        sf.NavMesh(**{"vertices": SQUARE, "polygons": [[0, 1, 2, 3]]} | change)


def test_polygons_that_overlap_and_share_edges_at_random_can_be_searched():
    rng = np.random.default_rng(0)
    for _ in range(20):
        vertices = rng.random((9, 3)).astype(np.float32) * (10, 1, 10)
        triangles = np.array([rng.choice(9, 3, replace=False) for _ in range(40)])
        a, b, c = vertices[triangles.T]
        mesh = sf.NavMesh(vertices, triangles[np.cross(b - a, c - a)[:, 1] > 0])

        for path in filter(None, answers(mesh, None)):
            assert mesh.nearest(path) == pytest.approx(np.array(path), abs=1e-3)


def test_a_game_that_asks_for_paths_is_deterministic():
    testing.assert_deterministic(sf.Game(level, fixed=[follow]), steps=20)


def test_snapshots_share_it_and_checksums_tell_it_from_another(world):
    world.set_resource(mesh := mesh_of("..."))
    snapshot, checksum = world.snapshot(), world.checksum()
    mesh.path((0, 0, 0), (3, 0, 1))
    assert world.checksum() == checksum

    world.set_resource(mesh_of(".#."))
    assert world.checksum() != checksum

    world.restore(snapshot)
    assert world.resource(sf.NavMesh) is mesh


def test_a_save_is_small_and_gives_the_same_answers():
    game = sf.Game(lambda world: level(world, 40))
    world = game.start(seed=5)
    mesh = world.resource(sf.NavMesh)
    file, expected, checksum = saved(world), answers(mesh, world), world.checksum()
    assert len(file) < 16 * len(mesh.polygons)
    del world, mesh

    loaded = game.load(io.BytesIO(file))

    assert answers(loaded.resource(sf.NavMesh), loaded) == expected
    assert loaded.checksum() == checksum


def test_a_load_gives_back_the_mesh_that_the_game_still_holds():
    world = sf.Game(level).start(seed=41)  # No other test leaves an equal mesh about.
    mesh = world.resource(sf.NavMesh)

    world.load(io.BytesIO(saved(world)))

    assert world.resource(sf.NavMesh) is mesh


def test_a_save_with_a_damaged_mesh_is_refused():
    world = sf.Game(level).start()
    checksum, damaged = world.checksum(), io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(saved(world))) as good, zipfile.ZipFile(damaged, "w") as bad:
        text, blob = good.read("state.json"), bytearray(good.read("arrays.bin"))
        (entry,) = (each for each in json.loads(text)["objects"] if each["type"] == "sf.NavMesh")
        blob[entry["arguments"]["polygons"]["at"] + 2] = 77
        bad.writestr("state.json", text)
        bad.writestr("arrays.bin", blob)

    with pytest.raises(sf.AssetError, match=r"NavMesh\.polygons"):
        world.load(io.BytesIO(damaged.getvalue()))
    assert world.checksum() == checksum


def test_another_process_gets_the_same_path_from_a_pickle():
    mesh = mesh_of(random_cells(np.random.default_rng(0), 12, 0.1))
    path = mesh.path((0, 0, 0), (12, 0, 12), within=3)
    code = "print(pickle.load(sys.stdin.buffer).path((0, 0, 0), (12, 0, 12), within=3).tolist())"

    printed = subprocess.check_output(
        [sys.executable, "-c", f"import pickle, sys; {code}"], input=pickle.dumps(mesh)
    )

    assert json.loads(printed) == path.tolist()


def test_a_late_joiner_gets_a_mesh_that_was_made_during_the_match():
    def play(world):
        if world.time.tick == 3:
            level(world)
        if world.has_resource(sf.NavMesh):
            follow(world)

    match = testing.Match(sf.Game(lambda world: None, fixed=[play], players=2), 1)
    match.advance(0.2)
    match.join()
    match.advance(0.6)
    match.settle()

    host, joiner = (peer.world for peer in match.peers)
    assert joiner.checksum() == host.checksum()
    assert answers(joiner.resource(sf.NavMesh), joiner) == answers(host.resource(sf.NavMesh), host)
