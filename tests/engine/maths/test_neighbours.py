import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

import stepframe as sf
from stepframe.engine.maths import neighbours

CLOUDS = {
    "even": lambda rng, n: rng.uniform(-4, 4, (n, 3)).astype(np.float32),
    "lattice": lambda rng, n: rng.integers(-3, 3, (n, 3)),
    "2D lattice": lambda rng, n: rng.integers(0, 9, (n, 2), np.uint8),
    "flat": lambda rng, n: rng.uniform(-9, 9, (n, 3)) * (1, 0, 1),
    "line": lambda rng, n: rng.uniform(-9, 9, (n, 1)) * (1, 2, 3),
    "piles": lambda rng, n: rng.normal(size=(3, 3))[rng.integers(3, size=n)],
    "one pile": lambda rng, n: np.ones((n, 3)),
    "spread": lambda rng, n: rng.normal(size=(n, 3)) * 10 ** rng.uniform(-30, 90, (n, 1)),
    "far off": lambda rng, n: rng.normal(size=(n, 3)) + rng.normal(size=3) * 1e6,
    "last bits": lambda rng, n: 1 + rng.integers(3, size=(n, 3)) * 2.0**-52,
}


@pytest.fixture(params=CLOUDS)
def clouds(request, rng):
    return CLOUDS[request.param](rng, 150), CLOUDS[request.param](rng, 211)


def brute_nearest(points, others, k, within):
    squares = cdist(points, points if others is None else others, "sqeuclidean")
    if others is None:
        np.fill_diagonal(squares, np.inf)
    squares[np.sqrt(squares) > within] = np.inf
    indices = np.argsort(squares, axis=1, kind="stable")[:, :k]
    distances = np.sqrt(np.take_along_axis(squares, indices, 1))
    return np.where(distances < np.inf, indices, -1), distances


def test_the_nearest_are_a_brute_forces_and_ties_go_to_the_lower_index(clouds):
    points = clouds[0]
    for others in (clouds[1], None):
        for k, within in ((1, np.inf), (1, 1), (5, np.inf), (40, 2), (2, 0)):
            indices, distances = sf.nearest(points, others, k=k, within=within)

            expected = brute_nearest(points, others, k, within)
            np.testing.assert_array_equal(indices, expected[0])
            np.testing.assert_allclose(distances, expected[1], rtol=1e-15)


@pytest.mark.parametrize("distance", [0, 1, 2.5, np.inf])
def test_the_pairs_are_a_brute_forces_in_order(clouds, distance):
    points, others = clouds

    among = np.argwhere(np.triu(cdist(points, points) <= distance, 1))
    between = np.argwhere(cdist(points, others) <= distance)

    np.testing.assert_array_equal(sf.pairs_within(points, distance), among)
    np.testing.assert_array_equal(sf.pairs_within(points, distance, others), between)


def test_a_battles_worth_agrees_with_scipy_and_is_left_as_it_was(rng):
    ours, theirs = rng.uniform(-50, 50, (2, 5000, 3)) * (1, 0.05, 1)
    before = ours.copy()

    indices, distances = sf.nearest(ours, theirs)

    expected = cKDTree(theirs).query(ours)
    assert (indices.tolist(), distances) == (expected[1].tolist(), pytest.approx(expected[0]))
    assert list(map(tuple, sf.pairs_within(ours, 2))) == sorted(cKDTree(ours).query_pairs(2))
    assert np.array_equal(ours, before)


def test_a_point_is_within_the_very_distance_that_was_given_for_it(rng):
    for point, other in rng.normal(size=(100, 2, 1, 3)):
        distance = sf.nearest(point, other)[1][0]
        assert sf.nearest(point, other, within=distance)[0] == 0
        assert sf.nearest(point, other, within=np.nextafter(distance, 0))[0] == -1


def test_where_there_are_too_few_the_index_is_minus_one():
    two = [(0, 0), (3, 4)]

    assert np.array(sf.nearest(two, k=2)).tolist() == [[[1, -1], [0, -1]], [[5, np.inf]] * 2]
    assert np.array(sf.nearest(two, [])).tolist() == [[-1, -1], [np.inf, np.inf]]
    assert sf.nearest(two[:1])[0].tolist() == [-1]
    assert sf.nearest([], two, k=3)[0].shape == (0, 3)
    assert sf.pairs_within([], 1).shape == sf.pairs_within(two, 1, []).shape == (0, 2)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: sf.nearest([(0, 0), (np.nan, 0)]), r"points have \[nan, 0.0\] at index 1"),
        (lambda: sf.nearest([(0, 0)], np.float32([(0, np.inf)])), "others have .* finite"),
        (lambda: sf.nearest([(0, 0)], [(0, 0, 0)]), "both in 2D"),
        (lambda: sf.nearest((0, 0, 0)), r"shape \(n, 3\)"),
        (lambda: sf.nearest([("a", "b")]), "must hold numbers"),
        (lambda: sf.nearest([(0, 0)], k=0), "k must be"),
        (lambda: sf.nearest([(0, 0)], k=10**12), "k must be"),
        (lambda: sf.nearest([(0, 0)], within=np.nan), "within must be"),
        (lambda: sf.pairs_within([(0, 0)], -1), "distance must be"),
        (lambda: sf.pairs_within(np.zeros((3, 4)), 1), r"shape \(n, 3\)"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(sf.Error, match=words):
        call()


def test_more_pairs_than_memory_should_hold_are_refused(monkeypatch):
    monkeypatch.setattr(neighbours, "MAX_RESULTS", 45)
    assert len(sf.pairs_within(np.zeros((10, 3)), 1)) == 45

    with pytest.raises(sf.Error, match="More than 45 pairs"):
        sf.pairs_within(np.zeros((11, 3)), 1)
