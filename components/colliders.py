"""`Collider`, and the events of colliders that meet."""

from dataclasses import dataclass
from typing import Any, SupportsIndex, TypedDict, Unpack, cast, final, get_args

import numpy as np
from numpy.typing import ArrayLike

from stepframe.components.bodies import bounded, triple
from stepframe.engine import checks
from stepframe.engine.arrays import Longs
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.assets.model import Model
from stepframe.engine.collision.limits import LARGEST, SMALLEST
from stepframe.engine.errors import BadTypeError, BadValueError, describe, suggest
from stepframe.engine.physics.shapes import Geometry, Kind, Piece, Triple, geometry_of
from stepframe.engine.storage.interned import SharedComponent
from stepframe.engine.storage.views import PlainEvent


class Options(TypedDict, total=False):
    offset: ArrayLike
    trigger: bool
    friction: float
    bounce: float
    layers: SupportsIndex
    layer_mask: SupportsIndex


@final
class Collider(SharedComponent):
    """A solid shape, or with `trigger=True` one that only notices. Immutable, and can be shared.

    It is scaled with its entity, and belongs to the `RigidBody` or `Character` on that or on its
    nearest ancestor with one. With none it is fixed. `offset` moves it in the entity's space. Two
    colliders meet if each one's `layers` shares a bit with the other's `layer_mask`. They use the
    mean of their `friction`, and the greater `bounce`, which is from 0 to 1.
    """

    shape: Kind
    size: Triple | None
    """The full extents of a box, sphere or capsule."""
    source: Mesh | Model | None
    offset: Triple
    trigger: bool
    friction: float
    bounce: float
    layers: int
    layer_mask: int
    _piece: Piece

    def __init__(
        self,
        shape: Kind,
        size: ArrayLike | None = None,
        source: Mesh | Model | None = None,
        **options: Unpack[Options],
    ) -> None:
        """Games call `Collider.box`, `sphere`, `capsule`, `convex`, `mesh` or `heightfield`."""
        kind = cast(Kind, checks.choice(shape, "Collider.shape", get_args(Kind)))
        for name in sorted(options.keys() - Options.__annotations__.keys()):
            hint = suggest(name, Options.__annotations__)
            raise BadTypeError(f"Collider has no option {name!r}. {hint}")
        geometry = _geometry(kind, source) if kind in ("convex", "mesh") else None
        extents = None if geometry else _extents(size)
        layer_mask = options.get("layer_mask", checks.ALL_LAYERS)
        friction = options.get("friction", 0.5)
        piece = Piece(
            kind=kind,
            size=extents or (0.0, 0.0, 0.0),
            geometry=geometry,
            offset=triple(options.get("offset", (0, 0, 0)), "Collider.offset"),
            layers=checks.layer_mask(options.get("layers", 1), "Collider.layers"),
            layer_mask=checks.layer_mask(layer_mask, "Collider.layer_mask"),
            trigger=checks.flag(options.get("trigger", False), "Collider.trigger"),
            # Adding 0.0 turns -0.0 into 0.0, so that equal pieces get equal keys.
            friction=checks.number(friction, "Collider.friction", 0, LARGEST) + 0.0,
            bounce=checks.number(options.get("bounce", 0), "Collider.bounce", 0, 1) + 0.0,
        )
        given = {name: getattr(piece, name) for name in Options.__annotations__}
        self._freeze(shape=kind, size=extents, source=source if geometry else None, **given)
        self.__dict__["_piece"] = piece

    def _for_checksum(self) -> dict[str, Any]:
        """A mesh counts by its size alone, but a collider by its very triangles."""
        geometry = self._piece.geometry
        return self._fields | {"source": geometry and geometry.digest.hex()}

    @staticmethod
    def box(size: ArrayLike = 1, **options: Unpack[Options]) -> "Collider":
        """A box around the origin, of full extents `size`: three numbers, or one for all."""
        edges = checks.numbers(size, "A box's size")
        return Collider("box", edges if edges.ndim else np.repeat(edges, 3), **options)

    @staticmethod
    def sphere(radius: float = 0.5, **options: Unpack[Options]) -> "Collider":
        """A sphere around the origin."""
        width = 2 * checks.number(radius, "A sphere's radius", SMALLEST, LARGEST)
        return Collider("sphere", (width, width, width), **options)

    @staticmethod
    def capsule(radius: float = 0.5, height: float = 2, **options: Unpack[Options]) -> "Collider":
        """A capsule around the origin, `height` from tip to tip along Y."""
        width = 2 * checks.number(radius, "A capsule's radius", SMALLEST, LARGEST)
        length = checks.number(height, "A capsule's height", width, LARGEST)
        return Collider("capsule", (width, length, width), **options)

    @staticmethod
    def convex(source: Mesh | Model | ArrayLike, **options: Unpack[Options]) -> "Collider":
        """The convex hull of a mesh, of a model at rest, or of (n, 3) points."""
        if not isinstance(source, (Mesh, Model)):
            points = checks.finite_floats(source, "A convex collider's points", None, 3)
            source = Mesh(points if len(points) else np.zeros((1, 3)), mode="points")
        return Collider("convex", source=source, **options)

    @staticmethod
    def mesh(source: Mesh | Model, **options: Unpack[Options]) -> "Collider":
        """The triangles of a mesh, or of a model at rest. It is hollow: use it for scenery."""
        return Collider("mesh", source=source, **options)

    @staticmethod
    def heightfield(heights: ArrayLike, size: ArrayLike, **options: Unpack[Options]) -> "Collider":
        """Terrain: `heights[z][x]` metres, on a grid of full extents `size`, (x, z), around the
        origin. It is a mesh collider, whose `source` can be drawn.
        """
        return Collider.mesh(_terrain(heights, size), **options)


def _extents(size: ArrayLike | None) -> Triple:
    extents = triple(cast(ArrayLike, size), "A collider's size")
    if min(extents) < SMALLEST:
        raise BadValueError(
            f"A collider's size is {describe(extents)}, which has no volume. Make each part at "
            f"least {SMALLEST:g}."
        )
    return extents


def _terrain(heights: ArrayLike, size: ArrayLike) -> Mesh:
    what = "A heightfield's heights"
    grid = bounded(checks.finite_floats(heights, what, None, None), what)
    if min(grid.shape) < 2:
        raise BadValueError(f"{what} have the shape {grid.shape}. Give at least 2 x 2.")
    given = checks.numbers(size, "A heightfield's size")
    extents = checks.finite_floats(given if given.ndim else [given] * 2, "A heightfield's size", 2)
    if not SMALLEST <= extents.min() <= extents.max() <= LARGEST:
        raise BadValueError(
            f"A heightfield's size is {describe(size)}. Give its full extents along X and Z, each "
            f"from {SMALLEST:g} to {LARGEST:g}."
        )
    rows, columns = grid.shape
    u, v = np.meshgrid(np.arange(columns) / (columns - 1), np.arange(rows) / (rows - 1))
    positions = np.stack([(u - 0.5) * extents[0], grid, (v - 0.5) * extents[1]], axis=-1)
    first = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    corners = first + np.array([0, columns, 1, 1, columns, columns + 1])
    return Mesh(positions.reshape(-1, 3), corners.ravel(), uvs=np.stack([u, v], -1).reshape(-1, 2))


def _geometry(kind: str, source: object) -> Geometry:
    if not isinstance(source, (Mesh, Model)):
        raise BadTypeError(f"Collider.{kind} takes a Mesh or a Model, not {describe(source)}.")
    if getattr(source, "dynamic", False):
        raise BadValueError(f"Collider.{kind} cannot follow a dynamic mesh. Give it a plain one.")
    geometry = geometry_of(source)
    bounded(np.array(geometry.reach), f"The size of {describe(source)}")
    if kind == "mesh" and not len(geometry.triangles):
        raise BadValueError(f"Collider.mesh got {source!r}, which has no triangle with an area.")
    if kind == "convex" and not geometry.has_volume:
        raise BadValueError(
            f"Collider.convex got {source!r}, which is flat. Give at least four points that are "
            "not in one plane, or use Collider.mesh."
        )
    return geometry


@dataclass(frozen=True)
class ContactBegan(PlainEvent):
    """Two solid colliders have met. `a` is the lower entity, and `normal` points from it to `b`."""

    a: int
    b: int
    point: Triple
    normal: Triple
    impulse: float
    """Newton seconds that the step used to keep them apart: how hard they hit."""


@dataclass(frozen=True)
class ContactEnded(PlainEvent):
    """Two solid colliders have parted, or one is gone. `a` is the lower entity."""

    a: int
    b: int


@dataclass(frozen=True)
class TriggerEntered(PlainEvent):
    """The solid collider or character on `other` has begun to overlap a trigger."""

    trigger: int
    other: int


@dataclass(frozen=True)
class TriggerExited(PlainEvent):
    """`other` has left a trigger, or one of them is gone."""

    trigger: int
    other: int


@dataclass
class Touches:
    """A resource that physics keeps, so that no event is lost or repeated when rapier restarts."""

    pairs: bytes | dict[int, dict[int, int]] = b""
    """The rows of `table`. As bytes, they are shared by every snapshot in which they are the same.

    A save of format 1 has a dict: for each entity, those that it touches, each with whichever of
    the two is a trigger, or 0.
    """

    def table(self) -> Longs:
        """For each pair that touches, ascending: its lower entity, its higher, whichever of the two
        is a trigger or 0, and how many contacts rapier has between them.
        """
        if isinstance(self.pairs, bytes):
            return np.frombuffer(self.pairs, "<i8", len(self.pairs) // 32 * 4).reshape(-1, 4)
        listed = ((a, b, trigger) for a, row in self.pairs.items() for b, trigger in row.items())
        rows = sorted({(min(a, b), max(a, b), trigger, 0) for a, b, trigger in listed})
        return np.array(rows, np.int64).reshape(-1, 4)
