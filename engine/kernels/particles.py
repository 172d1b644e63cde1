"""Particles under constant gravity and linear drag, moved by the exact solution.

A particle is kept as it was when the latest step began, and a frame carries it forward by alpha.
One that was born during that step is kept as at its birth, with a negative age. So no second
copy is needed for interpolation, and births and deaths fall between steps as they should.
One that `Emitter.burst_at` has asked for waits behind the others, with the age `UNBORN`.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from stepframe.engine.arrays import Bools, Doubles, Floats, Floats2, Ints, Ints2, Longs, Longs2
from stepframe.engine.kernels import affine, lanes, layout
from stepframe.engine.kernels.affine import ONE, ZERO, Parts, load3, load4, single, store3, store4
from stepframe.engine.kernels.capture import local_matrix
from stepframe.engine.kernels.compose import parent_row
from stepframe.engine.kernels.jit import helper, kernel
from stepframe.engine.kernels.layout import History, Poses, Tree

WIDTH = 8
"""Floats in a particle."""
POSITION, VELOCITY = 0, 3
AGE, LIFE = 6, 7
"""A particle's age and lifetime, both in steps."""
UNBORN = -2
"""The age of a particle that the next step is to emit, at its position and along its velocity."""
_LAST_FOUR = WIDTH - 4  # Lanes load four floats at once. The last four end with age and lifetime.
SPAN_START, SPAN_LENGTH = range(2)  # The columns of a span.
_LEAST, _MOST = range(2)  # The columns of a range, such as an emitter's speed.
NOTICE_ROW, NOTICE_NEEDED = range(2)
"""The columns of `step_emitters`' notices."""
_EARLY = 1e-6  # In particles: rates that add up to a whole one fall short of it by rounding.


class Emitters(NamedTuple):
    """The columns of `Emitter`, by row. A span is a start and a length in its pool, in floats."""

    rate: Doubles
    burst: Longs
    duration: Doubles
    limit: Longs
    lifetime: Floats2
    speed: Floats2
    direction: Floats2
    spread: Floats
    radius: Floats
    gravity: Floats2
    drag: Floats
    local: Bools
    despawn: Bools
    seed: Longs
    alive: Longs
    """The particles that outlive the latest step."""
    kept: Longs
    """The particles in the pool: also those that died in that step, which frames may still show."""
    born: Longs
    """All that it has ever emitted, which numbers each particle's random values."""
    owed: Doubles
    """The fraction of a particle that its rate has built up."""
    spans: Ints2
    particles: Floats2
    """(n, WIDTH)."""


class Looks(NamedTuple):
    """The columns and pools of `Emitter` that drawing needs."""

    gravity: Floats2
    drag: Floats
    local: Bools
    kept: Longs
    spans: Ints2
    particles: Floats2
    size_spans: Ints2
    sizes: Floats
    color_spans: Ints2
    colors: Floats


@helper
def _random(seed: Any, counter: Any) -> Parts:
    """Three numbers in [0, 1) from output `counter` of SplitMix64."""
    z = seed + (np.uint64(counter) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    z = _mixed(z)
    bits = np.uint64(0x1FFFFF)  # Each number takes 21 bits.
    scale = 1 / 0x200000
    return (z & bits) * scale, (z >> np.uint64(21) & bits) * scale, (z >> np.uint64(43)) * scale


@helper
def _mixed(z: Any) -> Any:
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return z ^ z >> np.uint64(31)


@helper
def flight(drag: Any, seconds: Any) -> Parts:
    """The factors (decay, a, b) that move a particle on by `seconds`, under any gravity g.

    Its velocity v becomes decay v + a g, and its position p becomes p + a v + b g.
    """
    x = np.float64(drag) * seconds
    if x < 1e-4:  # The exact form would lose its digits to cancellation, so use its series.
        return (
            single(1 - x),
            single(seconds * (1 - x / 2)),
            single(seconds * seconds * (0.5 - x / 6)),
        )
    a = -math.expm1(-x) / drag
    return single(1 - a * drag), single(a), single((seconds - a) / drag)


@helper
def _sum(u: Parts, a: Any, v: Parts, b: Any) -> Parts:
    """a u + b v."""
    return u[0] * a + v[0] * b, u[1] * a + v[1] * b, u[2] * a + v[2] * b


@helper
def _moved(particles: Floats, i: Any, gravity: Parts, a: Any, b: Any) -> Parts:
    """The position of particles after a `flight` with the factors `a` and `b`."""
    travel = _sum(load4(particles, i, VELOCITY), a, gravity, b)
    return _sum(load4(particles, i, POSITION), ONE, travel, ONE)


@helper
def _limit(e: Emitters, row: Any) -> Any:
    """An emitter's limit, clamped: a view can write any, and sums must not overflow."""
    return min(max(e.limit[row], 0), 2**31)


@helper
def _due(e: Emitters, row: Any, dt: float) -> Parts:
    """The particles that are due from the burst and from the rate, and the fraction left over."""
    gained = e.rate[row] * min(e.duration[row], dt)
    owed = e.owed[row] + (min(gained, 1e15) if gained > 0 else 0.0)
    streamed = int(owed + _EARLY)
    return min(max(e.burst[row], 0), _limit(e, row)), streamed, owed - streamed


@helper
def _kept(kept: Longs, spans: Ints, row: Any) -> Any:
    """An emitter's `kept`, clamped to its room in the pool."""
    return max(min(kept[row], spans[row, SPAN_LENGTH] // WIDTH), 0)


@helper
def _unborn(e: Emitters, row: Any) -> Any:
    """How many of an emitter's kept particles, which are the last, wait to be emitted."""
    kept = _kept(e.kept, e.spans, row)
    last = e.spans[row, SPAN_START] // WIDTH + kept - 1
    count = 0
    while count < kept and e.particles[last - count, AGE] == UNBORN:
        count += 1
    return count


@helper
def _carry(pool: Floats, i: Any, to: Any, gravity: Parts, way: Parts, age: Any, life: Any) -> None:
    """Move particles by a `flight`, and from rows `i` to rows `to`."""
    decay, a, b = way
    x, y, z = _moved(pool, i, gravity, a, b)
    u, v, w = _sum(load4(pool, i, VELOCITY), decay, gravity, a)
    lanes.store(pool, to, 0, (x, y, z, u, v, w, age, life))


@helper
def _age(e: Emitters, row: Any, count: Any, dt: float) -> Parts:
    """Move the first `count` particles to the start of this step, in order, and drop the dead.

    Returns how many are left, and how many of those outlive the step.
    """
    particles = e.particles
    gravity = load3(e.gravity, row, 0)
    whole = flight(e.drag[row], dt)
    first = e.spans[row, SPAN_START] // WIDTH
    to = np.int64(first)
    lasting = 0
    stop = first + count
    for start in range(first, stop, lanes.WIDTH):
        # Several go at once in SIMD lanes, unless one of them is newly born or about to die.
        if start + lanes.WIDTH <= stop:
            some = lanes.rows_apart(start, 1)
            _, _, age, life = load4(particles, some, _LAST_FOUR)
            if not lanes.any_of(~((age > ZERO) & (age + ONE + ONE < life))):
                _carry(particles, some, lanes.rows_apart(to, 1), gravity, whole, age + ONE, life)
                to += lanes.WIDTH
                lasting += lanes.WIDTH
                continue
        for i in range(start, min(start + lanes.WIDTH, stop)):
            one_age = particles[i, AGE] + ONE
            one_life = particles[i, LIFE]
            if one_age < one_life:
                way = whole if one_age >= ONE else flight(e.drag[row], one_age * dt)
                _carry(particles, i, to, gravity, way, one_age, one_life)
                to += 1
                lasting += one_age + ONE < one_life
    return to - first, lasting


@helper
def _path(tree: Tree, poses: Poses, history: History, row: Any) -> Parts:
    """A row's world matrix when the step began, and now. A snapped pose counts for both."""
    before = now = affine.IDENTITY
    while row:
        old = new = local_matrix(poses, history, row, ONE)
        if history.flags[row] & (layout.KNOWN | layout.OPTED_OUT) == layout.KNOWN:
            pose = history.current
            old = affine.trs(load3(pose, row, 0), load4(pose, row, 3), load3(pose, row, 7))
        before = affine.product(old, before)
        now = affine.product(new, now)
        row = parent_row(tree, row)
    return before, now


@helper
def _in_cone(axis: Parts, lowest: Any, u: Any, v: Any) -> Parts:
    """A unit vector, evenly spread over those whose cosine with the unit `axis` is >= `lowest`."""
    x, y, z = axis
    # Two unit vectors across the axis, by the method of Duff and others, which suits any axis.
    sign = ONE if z >= ZERO else -ONE
    a = -ONE / (sign + z)
    first = ONE + sign * x * x * a, sign * x * y * a, -sign * x
    second = x * y * a, sign + y * y * a, -y
    cosine = single(1 - u * (1 - lowest))
    angle = single(2 * math.pi * v)
    sine = np.sqrt(max(ONE - cosine * cosine, ZERO))
    return _sum(axis, cosine, _sum(first, math.cos(angle), second, math.sin(angle)), sine)


@helper
def _within(ranges: Floats, row: Any, share: Any) -> Any:
    return ranges[row, _LEAST] + (ranges[row, _MOST] - ranges[row, _LEAST]) * share


@helper
def _emit(e: Emitters, row: Any, to: Any, direction: Parts, dt: float) -> Parts:
    """Write the next particle's lifetime to row `to` of the pool.

    Returns its position and its velocity, in its emitter's space.
    """
    seed = _mixed(np.uint64(e.seed[row]))
    number = e.born[row]
    e.born[row] = number + 1
    u, v, _ = _random(seed, 3 * number)
    speed_share, life_share, _ = _random(seed, 3 * number + 1)
    x, y, z = direction
    length = np.sqrt(x * x + y * y + z * z)
    up = ZERO, ONE, ZERO
    axis = (x / length, y / length, z / length) if length > ZERO else up
    speed = single(_within(e.speed, row, speed_share))
    velocity = _sum(_in_cone(axis, math.cos(e.spread[row]), u, v), speed, up, ZERO)
    place = ZERO, ZERO, ZERO
    if e.radius[row] > ZERO:
        u, v, depth = _random(seed, 3 * number + 2)
        distance = single(e.radius[row] * depth ** (1 / 3))  # The cube root fills a ball evenly.
        place = _sum(_in_cone(up, -ONE, u, v), distance, up, ZERO)
    life = _within(e.lifetime, row, life_share) / dt
    whole = np.rint(life)  # A lifetime such as 0.1 s is a whole number of steps but for rounding.
    e.particles[to, LIFE] = whole if abs(life - whole) < 1e-6 * life else life
    return place, velocity


@helper
def _in_world(path: Parts, along: Any, place: Parts, velocity: Parts) -> Parts:
    """From an emitter's space, the fraction `along` of the way through its `path`."""
    before, now = path
    point, vector = affine.apply_to_point, affine.apply_to_vector
    return (
        _sum(point(before, place), ONE - along, point(now, place), along),
        _sum(vector(before, velocity), ONE - along, vector(now, velocity), along),
    )


@helper
def _is_spent(e: Emitters, row: Any) -> Any:
    return e.burst[row] <= 0 and not (e.rate[row] > 0 and e.duration[row] > 0)


@helper
def _list_unready(e: Emitters, rows: Ints, dt: float, notices: Longs) -> int:
    """Write a notice for each emitter that lacks a seed or room, or is spent and can free its room.

    Returns how many there are.
    """
    count = 0
    for row in rows:
        burst, streamed, _ = _due(e, row, dt)
        kept = _kept(e.kept, e.spans, row)
        room = e.spans[row, SPAN_LENGTH] // WIDTH
        needed = max(min(kept + burst + streamed, _limit(e, row)), kept)
        if needed > room or e.seed[row] < 0 or (room and not needed and _is_spent(e, row)):
            notices[count, NOTICE_ROW] = row
            notices[count, NOTICE_NEEDED] = needed
            count += 1
    return count


@kernel
def step_emitters(
    tree: Tree, poses: Poses, history: History, e: Emitters, rows: Ints, dt: float, notices: Longs2
) -> int:
    """Run one step. Writes a notice for each emitter that should despawn, and returns how many.

    If some emitters first need a seed or another amount of room, it changes nothing. It then writes
    a notice for each of those, with the particles that it needs, and returns minus their number.
    """
    unready = _list_unready(e, rows, dt, notices)
    if unready:
        return -unready
    count = 0
    for row in rows:
        burst, streamed, owed = _due(e, row, dt)
        unborn = _unborn(e, row)
        older = _kept(e.kept, e.spans, row) - unborn
        kept, alive = _age(e, row, older, dt)
        kept += unborn
        births = max(min(burst + streamed, _limit(e, row) - kept), 0)
        path = _path(tree, poses, history, row if births else 0)
        first = e.spans[row, SPAN_START] // WIDTH
        for n in range(-unborn, births):  # Below 0 are those that waited with their own places.
            to, waited = first + kept + n, first + older + unborn + n
            born = ZERO  # How far through the step. A burst is born at its start.
            if n >= burst:
                born = single(min((n - burst + 1 - e.owed[row]) / (e.rate[row] * dt), 1.0))
            aim = load3(e.particles, waited, VELOCITY) if n < 0 else load3(e.direction, row, 0)
            place, velocity = _emit(e, row, to, aim, dt)
            if n < 0:
                place = _sum(load3(e.particles, waited, POSITION), ONE, place, ONE)
            elif not e.local[row]:
                place, velocity = _in_world(path, born if n >= burst else ONE, place, velocity)
            store3(e.particles, to, POSITION, place)
            store3(e.particles, to, VELOCITY, velocity)
            e.particles[to, AGE] = -born
            alive += ONE - born < e.particles[to, LIFE]
        e.kept[row] = kept + births
        e.alive[row] = alive
        e.owed[row] = owed
        e.burst[row] = 0
        e.duration[row] = e.duration[row] - dt if e.duration[row] > dt * (1 + 1e-6) else 0.0
        if e.despawn[row] and not e.kept[row] and _is_spent(e, row):
            notices[count, NOTICE_ROW] = row
            count += 1
    return count


@helper
def _along(curve: Floats, start: Any, count: Any, stride: int, share: Any) -> Any:
    """The value of a piecewise linear curve at `share` of a life.

    SIMD lanes cannot each look up their own keys. So this goes through every segment that any lane
    is in, and each lane keeps the value from the last segment that it has reached.
    """
    last = single(count - 1)
    at = value = share * last
    for key in range(int(lanes.least(share) * last), int(-lanes.least(-share) * last) + 1):
        low = curve[np.uint64(start + key * stride)]
        high = curve[np.uint64(start + min(key + 1, count - 1) * stride)]
        value = lanes.pick(at < single(key), value, low + (high - low) * (at - single(key)))
    return value


@helper
def shown_span(looks: Looks, row: Any) -> Parts:
    """The first of an emitter's rows in the pool, and the row after its last."""
    first = looks.spans[row, SPAN_START] // WIDTH
    return first, first + _kept(looks.kept, looks.spans, row)


@helper
def is_shown(looks: Looks, i: Any, alpha: Any) -> Any:
    age = looks.particles[i, AGE] + alpha
    return (age >= ZERO) & (age < looks.particles[i, LIFE])


@helper
def are_under_way(looks: Looks, some: Any, alpha: Any) -> Any:
    """Whether all the particles in rows `some` are shown, and none was born in the latest step."""
    _, _, age, life = load4(looks.particles, some, _LAST_FOUR)
    return not lanes.any_of(~((age > ZERO) & (age + alpha < life)))


@helper
def flown(looks: Looks, row: Any, i: Any, alpha: Any, dt: float, whole: Parts) -> Parts:
    """A particle's `flight` since it was kept. `whole` is that of alpha steps."""
    age = looks.particles[i, AGE] + alpha
    return whole if age >= alpha else flight(looks.drag[row], age * dt)


@helper
def shown(looks: Looks, row: Any, i: Any, alpha: Any, way: Parts, m: Parts) -> Parts:
    """The world position, size and colour of particles that have `flown` that way."""
    _, a, b = way
    position = _moved(looks.particles, i, load3(looks.gravity, row, 0), a, b)
    if looks.local[row]:
        position = affine.apply_to_point(m, position)
    _, _, age, life = load4(looks.particles, i, _LAST_FOUR)
    share = (age + alpha) / life
    first_size, size_keys = looks.size_spans[row, SPAN_START], looks.size_spans[row, SPAN_LENGTH]
    size = _along(looks.sizes, first_size, size_keys, 1, share)
    first_color = looks.color_spans[row, SPAN_START]
    color_keys = looks.color_spans[row, SPAN_LENGTH] >> 2  # Four floats a key.
    color = (
        _along(looks.colors, first_color, color_keys, 4, share),
        _along(looks.colors, first_color + 1, color_keys, 4, share),
        _along(looks.colors, first_color + 2, color_keys, 4, share),
        _along(looks.colors, first_color + 3, color_keys, 4, share),
    )
    return position, size, color


@kernel
def write_particles(
    looks: Looks, row: int, matrices: Floats2, blend: float, dt: float, out: Floats2
) -> int:
    """Write position, size and colour to `out`, (kept, 8), oldest first. Returns how many."""
    alpha = single(blend)
    whole = flight(looks.drag[row], alpha * dt)
    matrix = affine.load_matrix(matrices, row)
    count = 0
    first, stop = shown_span(looks, row)
    for i in range(first, stop):
        if is_shown(looks, i, alpha):
            way = flown(looks, row, i, alpha, dt, whole)
            position, size, color = shown(looks, row, i, alpha, way, matrix)
            store4(out, count, 0, (position[0], position[1], position[2], size))
            store4(out, count, 4, color)
            count += 1
    return count
