"""A k-d tree of points, and searches in it for nearest neighbours and for close pairs.

Each node has the tight box of its points, and is cut across the middle of that box's longest side.
So empty space costs nothing, however the points are clustered or spread. Everything is in doubles,
and a box is never further than a point in it, even after rounding: results equal a brute force's.
A node is cut when a search first opens it, so a few searches do not pay for a whole tree.
"""

from typing import Any, NamedTuple

import numpy as np

from stepframe.engine.arrays import Doubles, Doubles2, Ints, Ints2, Longs2
from stepframe.engine.kernels.jit import helper, kernel, subroutine

LEAF = 16
"""A node with more points than this is cut, unless they all coincide."""
INDEX = 3
"""The column of a point that has its index in the caller's array, after x, y and z."""
# The columns of a node. Its second child follows the first, and has the points beyond the cut.
_START, _STOP, _CHILD, _AXIS = range(4)
# The columns of a box: its least x, y and z, its greatest, its longest side, and where that is cut.
_HIGH, _SIDE, _CUT = 3, 6, 7
_UNCUT = -1
"""In place of the child of a node that is to have some."""
_at = np.uint64
"""For an index that cannot be negative, which spares numba a test at each use."""


class PointTree(NamedTuple):
    """n points need fewer than 2 n nodes. Node 0 is the root, so a child of 0 marks a leaf."""

    points: Doubles2
    """(n, 4). A node's points are one run of rows, and a leaf's are by ascending index."""
    nodes: Ints2
    """(2 n, 4)."""
    boxes: Doubles2
    """(2 n, 8)."""
    spare: Doubles2
    """Scratch, of the shape of `points`."""
    used: Ints
    """(1,): how many nodes there are so far."""


class Found(NamedTuple):
    """(queries, k) each, nearest first."""

    indices: Longs2
    squares: Doubles2
    """Of the distances."""


class Search(NamedTuple):
    """Which pairs to look for."""

    reach: float
    """The greatest squared distance."""
    is_own: bool
    """Whether the two trees are one, so that a pair counts once."""
    most: int
    """Counting stops once it has passed this."""


class Waiting(NamedTuple):
    """A stack of nodes that are yet to be searched, with a floor for each squared distance."""

    nodes: Ints
    """(n + 1,), as is `squares`."""
    squares: Doubles


@helper
def _less(a: float, b: float) -> float:
    """`min` in one instruction. The built-in takes several, to deal with NaN."""
    return a if a < b else b


@helper
def _more(a: float, b: float) -> float:
    return a if a > b else b


@helper
def _fit_box(points: Doubles, start: Any, stop: Any, boxes: Doubles, node: int) -> None:
    x0 = y0 = z0 = np.inf
    x1 = y1 = z1 = -np.inf
    for i in range(start, stop):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        x0, y0, z0 = _less(x0, x), _less(y0, y), _less(z0, z)
        x1, y1, z1 = _more(x1, x), _more(y1, y), _more(z1, z)
    for column, value in enumerate((x0, y0, z0, x1, y1, z1)):
        boxes[node, column] = value


@helper
def _add_node(tree: PointTree, start: Any, stop: Any) -> None:
    node, nodes, boxes = tree.used[0], tree.nodes, tree.boxes
    tree.used[0] += 1
    _fit_box(tree.points, start, stop, boxes, node)
    axis, longest = 0, 0.0
    for each in range(3):
        if boxes[node, _HIGH + each] - boxes[node, each] > longest:
            axis, longest = each, boxes[node, _HIGH + each] - boxes[node, each]
    cut = boxes[node, axis] + longest / 2
    if cut >= boxes[node, _HIGH + axis]:  # Rounding must not leave a side empty.
        cut = boxes[node, axis]
    nodes[node, _START], nodes[node, _STOP], nodes[node, _AXIS] = start, stop, axis
    nodes[node, _CHILD] = _UNCUT if stop - start > LEAF and longest > 0 else 0
    boxes[node, _SIDE], boxes[node, _CUT] = longest, cut


@subroutine
def _cut(tree: PointTree, node: int) -> None:
    points, spare, nodes = tree.points, tree.spare, tree.nodes
    start, stop = _at(nodes[node, _START]), _at(nodes[node, _STOP])
    axis, cut = _at(nodes[node, _AXIS]), tree.boxes[node, _CUT]
    # Each point is written to both sides, which is quicker than a branch that is a toss-up.
    middle = start
    for i in range(start, stop):
        is_low = points[i, axis] <= cut
        point = points[i, 0], points[i, 1], points[i, 2], points[i, INDEX]
        for part in range(4):
            points[middle, part] = spare[i - middle, part] = point[part]
        middle += _at(is_low)
    for i in range(middle, stop):
        for part in range(4):
            points[i, part] = spare[i - middle, part]
    nodes[node, _CHILD] = tree.used[0]
    _add_node(tree, start, middle)
    _add_node(tree, middle, stop)


@helper
def _first_child(tree: PointTree, node: Any) -> Any:
    """Or 0, for a leaf."""
    if tree.nodes[node, _CHILD] == _UNCUT:
        _cut(tree, node)
    return tree.nodes[node, _CHILD]


@kernel
def number_points(given: Doubles2, largest: float, points: Doubles2) -> int:
    """Lay out 2D or 3D points as a tree's. Returns the first that is out of range, or -1."""
    for i in range(len(given)):
        x, y, z = given[i, 0], given[i, 1], given[i, 2] if given.shape[1] > 2 else 0.0
        if not (abs(x) <= largest) & (abs(y) <= largest) & (abs(z) <= largest):
            return i
        points[i, 0], points[i, 1], points[i, 2], points[i, INDEX] = x, y, z, i
    return -1


@kernel
def plant_tree(tree: PointTree, is_whole: bool) -> None:
    """Make the root of some points, and with `is_whole`, all the other nodes too."""
    tree.used[0] = 0
    _add_node(tree, _at(0), _at(len(tree.points)))
    node = 0
    while is_whole and node < tree.used[0]:
        _first_child(tree, node)
        node += 1


@helper
def _square_to_point(points: Doubles, i: Any, point: Any) -> Any:
    x, y, z = points[i, 0] - point[0], points[i, 1] - point[1], points[i, 2] - point[2]
    return x * x + y * y + z * z


@helper
def _square_to_box(boxes: Doubles, node: Any, low: Any, high: Any) -> Any:
    """The squared gap between a node's box and the box from `low` to `high`."""
    x = _more(_more(boxes[node, 0] - high[0], low[0] - boxes[node, _HIGH]), 0.0)
    y = _more(_more(boxes[node, 1] - high[1], low[1] - boxes[node, _HIGH + 1]), 0.0)
    z = _more(_more(boxes[node, 2] - high[2], low[2] - boxes[node, _HIGH + 2]), 0.0)
    return x * x + y * y + z * z


@helper
def _offer(found: Found, query: Any, square: float, index: float) -> None:
    """Put a point in its place among a query's best so far, unless it is behind them all."""
    indices, squares = found
    for place in range(indices.shape[1] - 1, -1, -1):
        held, held_square = indices[query, _at(place)], squares[query, _at(place)]
        if square > held_square or (square == held_square and 0 <= held < index):
            return
        if place + 1 < indices.shape[1]:
            indices[query, _at(place + 1)], squares[query, _at(place + 1)] = held, held_square
        indices[query, _at(place)], squares[query, _at(place)] = np.int64(index), square


@helper
def _search_leaf(
    points: Doubles, span: Any, point: Any, skip: float, found: Found, query: Any
) -> None:
    """Offer the points in `span`, but for the one whose index is `skip`."""
    start, stop = span
    k = found.indices.shape[1]
    if stop - start > LEAF:  # They coincide, so only the first few can win.
        stop = min(stop, start + _at(k + 1))
    if k == 1:  # The usual case: pick one to offer, with no branch to mispredict.
        least, best = np.inf, start
        for i in range(start, stop):
            square = _square_to_point(points, i, point) if points[i, INDEX] != skip else np.inf
            best += (i - best) * _at(square < least)
            least = _less(square, least)
        start, stop = best, best + _at(1)
    for i in range(start, stop):
        if points[i, INDEX] != skip:
            _offer(found, query, _square_to_point(points, i, point), points[i, INDEX])


@kernel
def find_nearest(
    tree: PointTree, queries: Doubles2, is_own: bool, waiting: Waiting, found: Found
) -> None:
    """Find the k nearest for each of `queries`, which are laid out as a tree's points.

    `found` starts as -1 and the greatest squared distance allowed, and gets squared distances.
    With `is_own` the queries are the points of a whole tree, and none finds itself.
    """
    points, nodes, boxes = tree.points, tree.nodes, tree.boxes
    last = _at(found.indices.shape[1] - 1)
    for row in range(len(queries)):
        point = queries[row, 0], queries[row, 1], queries[row, 2]
        query = _at(queries[row, INDEX])
        skip = queries[row, INDEX] if is_own else -1.0
        waiting.nodes[0], waiting.squares[0] = 0, 0.0
        count = 1
        while count:
            count -= 1
            node, bound = _at(waiting.nodes[_at(count)]), found.squares[query, last]
            if waiting.squares[_at(count)] > bound:
                continue
            while _square_to_box(boxes, node, point, point) <= bound:
                first = _at(_first_child(tree, node))
                if not first:
                    span = _at(nodes[node, _START]), _at(nodes[node, _STOP])
                    _search_leaf(points, span, point, skip, found, query)
                    break
                beyond = queries[row, _at(nodes[node, _AXIS])] - boxes[node, _CUT]
                node = first + _at(beyond > 0)
                waiting.nodes[_at(count)] = first + _at(beyond <= 0)
                waiting.squares[_at(count)] = beyond * beyond
                count += 1


@helper
def _pair_leaves(
    a: PointTree, b: PointTree, one: Any, other: Any, search: Search, pairs: Ints, count: Any
) -> Any:
    """Add the close pairs of two leaves. Past the end of `pairs` they are only counted."""
    last = _at(len(pairs) - 1)
    for i in range(_at(a.nodes[one, _START]), _at(a.nodes[one, _STOP])):
        point = a.points[i, 0], a.points[i, 1], a.points[i, 2]
        if _square_to_box(b.boxes, other, point, point) > search.reach:
            continue
        start = i + _at(1) if search.is_own and one == other else _at(b.nodes[other, _START])
        for j in range(start, _at(b.nodes[other, _STOP])):
            at = count if count < last else last  # Each is written, and only a close one is kept.
            pairs[at, 0], pairs[at, 1] = a.points[i, INDEX], b.points[j, INDEX]
            count += _at(_square_to_point(b.points, j, point) <= search.reach)
    return count


@kernel
def find_pairs(a: PointTree, b: PointTree, search: Search, waiting: Ints2, pairs: Ints2) -> int:
    """Count the close pairs of a point of `a` and a point of `b`.

    If the count is below the length of `pairs`, that has them all, in no order. `waiting` is a
    stack for pairs of nodes, of shape (2 (n + m), 2) for trees of n and m points.
    """
    count = _at(0)
    waiting[0, 0] = waiting[0, 1] = 0
    depth = 1
    while depth and count <= search.most:
        depth -= 1
        one, other = _at(waiting[depth, 0]), _at(waiting[depth, 1])
        low = a.boxes[one, 0], a.boxes[one, 1], a.boxes[one, 2]
        high = a.boxes[one, _HIGH], a.boxes[one, _HIGH + 1], a.boxes[one, _HIGH + 2]
        if _square_to_box(b.boxes, other, low, high) > search.reach:
            continue
        left, right = _first_child(a, one), _first_child(b, other)
        if not (left or right):
            count = _pair_leaves(a, b, one, other, search, pairs, count)
        elif search.is_own and one == other:
            for each in range(3):  # Each child with itself, and the first with the second.
                waiting[depth, 0], waiting[depth, 1] = left + each // 2, left + (each + 1) // 2
                depth += 1
        else:
            opens_one = not right or (left != 0 and a.boxes[one, _SIDE] > b.boxes[other, _SIDE])
            for each in range(2):
                waiting[depth, 0] = left + each if opens_one else np.int64(one)
                waiting[depth, 1] = np.int64(other) if opens_one else right + each
                depth += 1
    return np.int64(count)  # type: ignore[return-value]
