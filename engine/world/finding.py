"""The signatures of `World.query`, `columns` and `gather`, spelt out for type checkers."""

from collections.abc import Iterator
from typing import Any, TypeVar, overload

from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.storage.views import Opaque
from stepframe.engine.world.picked import EntitiesLike, Picker
from stepframe.engine.world.queries import Queries, Types

A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")
E = TypeVar("E")
V = TypeVar("V", bound=ColumnComponent)
W = TypeVar("W", bound=ColumnComponent)
X = TypeVar("X", bound=ColumnComponent)
Y = TypeVar("Y", bound=ColumnComponent)
Z = TypeVar("Z", bound=ColumnComponent)


class TypedQueries(Opaque):
    _queries: Queries
    _picker: Picker

    @overload
    def query(self, a: type[A], /, *, without: Types = ()) -> Iterator[tuple[int, A]]: ...
    @overload
    def query(
        self, a: type[A], b: type[B], /, *, without: Types = ()
    ) -> Iterator[tuple[int, A, B]]: ...
    @overload
    def query(
        self, a: type[A], b: type[B], c: type[C], /, *, without: Types = ()
    ) -> Iterator[tuple[int, A, B, C]]: ...
    @overload
    def query(
        self, a: type[A], b: type[B], c: type[C], d: type[D], /, *, without: Types = ()
    ) -> Iterator[tuple[int, A, B, C, D]]: ...
    @overload
    def query(
        self, a: type[A], b: type[B], c: type[C], d: type[D], e: type[E], /, *, without: Types = ()
    ) -> Iterator[tuple[int, A, B, C, D, E]]: ...
    @overload
    def query(self, *types: type, without: Types = ()) -> Iterator[tuple[Any, ...]]: ...
    def query(self, *types: type, without: Types = ()) -> Iterator[tuple[Any, ...]]:
        """Yield `(entity, a, b, ...)` for each entity with all of `types`, by ascending entity.

        It skips what is despawned or stops matching meanwhile, and does not visit what is new.
        """
        return self._queries.query(types, without)

    @overload
    def columns(
        self, v: type[V], /, *, having: Types = (), without: Types = ()
    ) -> Iterator[tuple[V]]: ...
    @overload
    def columns(
        self, v: type[V], w: type[W], /, *, having: Types = (), without: Types = ()
    ) -> Iterator[tuple[V, W]]: ...
    @overload
    def columns(
        self, v: type[V], w: type[W], x: type[X], /, *, having: Types = (), without: Types = ()
    ) -> Iterator[tuple[V, W, X]]: ...
    @overload
    def columns(
        self,
        v: type[V],
        w: type[W],
        x: type[X],
        y: type[Y],
        /,
        *,
        having: Types = (),
        without: Types = (),
    ) -> Iterator[tuple[V, W, X, Y]]: ...
    @overload
    def columns(
        self,
        v: type[V],
        w: type[W],
        x: type[X],
        y: type[Y],
        z: type[Z],
        /,
        *,
        having: Types = (),
        without: Types = (),
    ) -> Iterator[tuple[V, W, X, Y, Z]]: ...
    @overload
    def columns(
        self, *types: type, having: Types = (), without: Types = ()
    ) -> Iterator[tuple[Any, ...]]: ...
    def columns(
        self, *types: Any, having: Types = (), without: Types = ()
    ) -> Iterator[tuple[Any, ...]]:
        """Yield a batch of each of `types` for each run of rows that match.

        A batch's fields are views of storage with a row per entity, and `batch.entities` names
        the rows. `having` and `without` filter by components of any kind.
        """
        return self._queries.columns(types, having, without)

    @overload
    def gather(self, entities: EntitiesLike, v: type[V], /) -> tuple[V]: ...
    @overload
    def gather(self, entities: EntitiesLike, v: type[V], w: type[W], /) -> tuple[V, W]: ...
    @overload
    def gather(
        self, entities: EntitiesLike, v: type[V], w: type[W], x: type[X], /
    ) -> tuple[V, W, X]: ...
    @overload
    def gather(self, entities: EntitiesLike, *kinds: type) -> tuple[Any, ...]: ...
    def gather(self, entities: EntitiesLike, *kinds: Any) -> tuple[Any, ...]:
        """A read-only batch of each of `kinds`, with a row for each of `entities`, in that order.

        The batches are copies, so later changes to the world do not show in them.
        """
        return self._picker.gather(entities, kinds)
