"""`World`: the public face of one running game. `parts.py` lists what it is made of."""

import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar, NoReturn, SupportsIndex, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from stepframe.engine import checks
from stepframe.engine.arrays import Bools, Floats, Longs
from stepframe.engine.assets.extras import NO_EXTRAS
from stepframe.engine.checks import entity_id
from stepframe.engine.clock.clock import Clock
from stepframe.engine.errors import BadTypeError, NotFoundError, StateError, describe
from stepframe.engine.input.keys import Actions
from stepframe.engine.input.link import Link
from stepframe.engine.input.settings import settings_from
from stepframe.engine.input.state import Input
from stepframe.engine.maths.vectors import Quat, Vec3
from stepframe.engine.snapshot.save_files import PathOrFile
from stepframe.engine.snapshot.snapshot import Snapshot
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.storage.views import PlainEvent, without_views
from stepframe.engine.world import attach
from stepframe.engine.world.blueprint import Blueprint, WatcherLike
from stepframe.engine.world.finding import TypedQueries
from stepframe.engine.world.loop import Loop, active_worlds
from stepframe.engine.world.parts import Parts
from stepframe.engine.world.picked import EntitiesLike, Picker, entity_ids
from stepframe.engine.world.placing import Placer
from stepframe.engine.world.pose_buffer import PoseBuffer
from stepframe.engine.world.saving import Saving
from stepframe.engine.world.storage import Storage

T = TypeVar("T")

_WATCHING = "before_frame", "before_manual_steps", "after_step", "on_input"


class World(TypedQueries):
    """One running game. `Game.start` makes it. Worlds share nothing, and none is thread-safe."""

    time: Clock
    """The tick, the length of a step, and how time passes."""
    input: Input
    """Keys, the mouse and gamepads."""
    settings: Any
    """What the player has chosen: an instance of the game's `Settings`."""
    poses: PoseBuffer
    """What frames are interpolated from."""
    storage: Storage
    """Components as whole columns, for a feature's kernels."""

    _without_a_game: ClassVar[Blueprint] = Blueprint()
    """For a world that no `Game` made. `defaults.py` gives it the built-in types and drawing."""

    def __init__(
        self,
        *,
        seed: int = 0,
        hz: float = 60,
        max_steps: int = 8,
        actions: Actions | None = None,
        blueprint: Blueprint | None = None,
    ) -> None:
        self.time = Clock(hz, max_steps)
        self._parts = parts = Parts(blueprint or self._without_a_game, seed, self.time, actions)
        self._entities, self._queries, self._events = parts.entities, parts.queries, parts.events
        self._picker = Picker(parts.entities)
        self._placer = Placer(parts.entities, self._picker)
        self._resources = parts.resources.by_type
        self.input = parts.input
        self._settings = settings_from(parts.blueprint.settings, parts.input)
        """The engine uses this name, since an older game may keep its own data under the other."""
        self.settings = self._settings
        self.storage = Storage(parts.entities, parts.queries, self._resources)
        self.poses = PoseBuffer._automatic_for(self, parts)
        self._loop = Loop(parts, self.poses)
        self._cache: dict[Callable[..., Any], Any] = {}
        self._first_input = self.input._capture()
        """As `setup` left it, which is how a replay begins."""

    def _run_setup(self, handlers: dict[str, Any]) -> None:
        """Run `setup` and enter the first state. `handlers` are esper's, from outside."""
        parts = self._parts
        parts.esper.handlers.inherit(handlers, parts.schedule.copies)
        parts.schedule.copies.clear()
        parts.states.requests += [(0, name) for name in list(parts.blueprint.states)[:1]]
        self._loop.run_outside_steps(self, parts.blueprint.setup)
        self._first_input = self.input._capture()

    def __reduce__(self) -> NoReturn:
        raise BadTypeError("a World cannot be copied or pickled")

    # Entities

    def spawn(
        self, *components: object, parent: SupportsIndex | None = None, name: str | None = None
    ) -> int:
        """Make an entity and return its id. Ids are never reused."""
        return self._entities.spawn(components, parent, name)

    def spawn_many(
        self, n: SupportsIndex, *components: object, parent: SupportsIndex | None = None
    ) -> Longs:
        """Make `n` entities and return their ids.

        A column component's `.many(...)` gives each its own value. Any other component is copied
        for each, sharing its meshes and materials.
        """
        return self._entities.spawn_many(n, components, parent)

    def despawn(self, entity: SupportsIndex) -> None:
        """End an entity and its descendants at once. Harmless if it is dead already."""
        if self.exists(number := entity_id(entity)):
            self._entities.destroy(number)

    def despawn_many(self, entities: EntitiesLike) -> None:
        """As `despawn`, for each of a list or an array of entities."""
        ids = entity_ids(entities, "despawn_many")
        self._entities.sync()
        self._entities.destroy_many(ids.tolist())

    def exists_many(self, entities: EntitiesLike) -> Bools:
        """(n,): whether each of a list or an array of entities is alive."""
        return self._picker.exist(entities)

    def exists(self, entity: SupportsIndex) -> bool:
        """Whether the entity is alive."""
        entities = self._entities
        if entities.changes:
            entities.sync()
        return (entity if type(entity) is int else entity_id(entity)) in entities.records

    def find(self, name: str, *, under: SupportsIndex | None = None) -> int:
        """The oldest living entity that was spawned with this name, or else that is a model's node
        of this name. With `under`, only that entity's descendants count.
        """
        entities = self._entities
        entities.sync()
        if under is None:
            return entities.names.oldest_with(name)
        root = entities.alive(under)
        return entities.names.oldest_among(entities.hierarchy.descendants(root), name, root)

    def name(self, entity: SupportsIndex) -> str | None:
        """The name that the entity was spawned with, or that of its node in a model, if any."""
        return self._entities.names.of(self._entities.alive(entity))

    def extras(self, entity: SupportsIndex) -> Mapping[str, Any]:
        """The custom properties of the entity's node in a model. Empty for any other entity."""
        node = self._entities.names.nodes.node_of(self._entities.alive(entity))
        return node.extras if node else NO_EXTRAS

    def describe(self, entity: SupportsIndex) -> str:
        """How an error names the entity, living or not: `entity 12 ('door')`."""
        return self._entities.names.label(entity_id(entity))

    def count(self, *types: type) -> int:
        """How many entities have all of these types."""
        return sum(table.count for table in self._queries.select(types).tables)

    # Components

    def get(self, entity: SupportsIndex, kind: type[T]) -> T:
        """The entity's component of exactly this type."""
        entities = self._entities
        alive = entities.alive(entity)
        try:
            component: T = entities.records[alive][kind]
        except (KeyError, TypeError):
            raise entities.lacking(alive, kind) from None
        return component

    def has(self, entity: SupportsIndex, kind: type) -> bool:
        """Whether the entity is alive and has a component of exactly this type."""
        attach.check_kind(kind)
        return self.exists(entity) and kind in self._entities.records[entity_id(entity)]

    def components(self, entity: SupportsIndex) -> dict[type, Any]:
        """A new dict of the entity's components, by type."""
        return self._entities.records[self._entities.alive(entity)].copy()

    def add(self, entity: SupportsIndex, component: object) -> None:
        """Give the entity a component, in place of any that it has of the same type."""
        alive = self._entities.alive(entity)
        attach.check_component(component)
        self._entities.put(alive, type(component), component)

    def remove(self, entity: SupportsIndex, kind: type[T]) -> T:
        """Take a component off the entity and return it. It keeps its values."""
        component = self.get(entity, kind)
        self._entities.take(entity_id(entity), kind)
        return component

    def scatter(
        self,
        entities: EntitiesLike,
        kind: type[ColumnComponent],
        /,
        add: bool = False,
        **fields: Any,
    ) -> None:
        """Write fields of a column component: one value for all `entities`, or one for each.

        An entity that is named twice keeps its last value. With `add` the values are added to what
        is there, and such an entity gets both.
        """
        self._picker.scatter(entities, kind, add, fields)

    # The hierarchy

    def parent(self, entity: SupportsIndex) -> int | None:
        """The entity's parent, or None for a root."""
        return self._entities.hierarchy.parent_of(self._entities.alive(entity)) or None

    def children(self, entity: SupportsIndex) -> list[int]:
        """The entity's children, oldest first."""
        return sorted(self._entities.hierarchy.children.get(self._entities.alive(entity), ()))

    def set_parent(
        self, entity: SupportsIndex, parent: SupportsIndex | None, *, keep_world: bool = False
    ) -> None:
        """Move an entity under `parent`, or make it a root. It snaps.

        With `keep_world` its Transform is changed so that it stays where it is, except for any
        shear, which a Transform cannot hold.
        """
        entities = self._entities
        child, above = entities.alive(entity), 0 if parent is None else entities.alive(parent)
        entities.set_parent(child, above, keep_world)

    def world_matrix(self, entity: SupportsIndex) -> Floats:
        """The (4, 4) matrix from the entity's space to the world's, by the live Transforms."""
        return self._entities.hierarchy.world_matrix(self._entities.row(entity))

    def world_position(self, entity: SupportsIndex | EntitiesLike) -> Vec3:
        """Where an entity is in the world, as a copy. For a list or an array, a row for each."""
        return self._placer.positions(entity)

    def world_rotation(self, entity: SupportsIndex | EntitiesLike) -> Quat:
        """How an entity is turned in the world, as a copy. For a list or an array, a row for each.

        However its ancestors are scaled or mirrored, this turns -Z to where the entity's forward
        points, and +Y as near to its up as can be. Its own scale does not count.
        """
        return self._placer.rotations(entity)

    def set_world_position(self, entity: SupportsIndex | EntitiesLike, position: ArrayLike) -> None:
        """Change a Transform so that `world_position` gives this. Takes many entities too."""
        self._placer.place(entity, position, is_rotation=False)

    def set_world_rotation(self, entity: SupportsIndex | EntitiesLike, rotation: ArrayLike) -> None:
        """Change a Transform so that `world_rotation` gives this. Takes many entities too."""
        self._placer.place(entity, rotation, is_rotation=True)

    # Resources, events and chance

    def set_resource(self, value: object) -> None:
        """Keep one value of its type for the whole world, in place of any earlier one."""
        _refuse_class(value, "A resource")
        self._resources[type(value)] = without_views(value)

    def resource(self, kind: type[T]) -> T:
        """The resource of exactly this type."""
        if not self.has_resource(kind):
            name = kind.__name__
            raise NotFoundError(f"There is no {name}. Call world.set_resource({name}(...)) first.")
        value: T = self._resources[kind]
        return value

    def has_resource(self, kind: type) -> bool:
        """Whether there is a resource of exactly this type."""
        if not isinstance(kind, type):
            checks.instance(kind, type, "The kind of resource")
        return kind in self._resources

    def remove_resource(self, kind: type[T]) -> T:
        """Take the resource of exactly this type away, and return it."""
        value = self.resource(kind)
        del self._resources[kind]
        return value

    def emit(self, event: object) -> None:
        """Send any object to every system that asks for its type."""
        if not isinstance(event, PlainEvent):
            _refuse_class(event, "An event")
            event = without_views(event)
        self._events.add(event)

    def events(self, kind: type[T]) -> list[T]:
        """The events of this type, or of a subclass, in the order emitted.

        A system gets those emitted between the starts of its previous turn and this one. Outside
        a system they are those emitted since the latest `step` or `advance` began.
        """
        checks.instance(kind, type, "The kind of event")
        return self._events.read(kind, self._parts.phase.system is not None)

    @property
    def rng(self) -> np.random.Generator:
        """The only source of chance that a repeatable game may use."""
        return self._parts.chance.rng

    @rng.setter
    def rng(self, generator: np.random.Generator) -> None:
        self._parts.chance.rng = generator

    # Running

    def step(self, n: SupportsIndex = 1) -> None:
        """Run exactly `n` fixed steps, even when paused."""
        self._loop.step(self, n)

    def advance(self, seconds: float) -> int:
        """Run one frame: the steps that are due, then the frame systems. Returns the steps run."""
        return self._loop.advance(self, seconds)

    @property
    def in_step(self) -> bool:
        """Whether a step is running. If so, nothing that depends on frames may be used."""
        return self._parts.phase.in_step

    @property
    def online(self) -> Any:
        """The `online.Session` of the match that this world is in, or None. Not for a step."""
        return self._loop.driver

    @staticmethod
    def current() -> "World":
        """The world whose system is running, or that is activated. For an `esper.Processor`."""
        if not active_worlds:
            raise StateError("No world is current. Call this in a system or in world.activate().")
        world: World = active_worlds[-1]
        return world

    @contextmanager
    def activate(self) -> Iterator[None]:
        """A context in which esper's own functions address this world, as they do in a system."""
        self._loop.enter(self)
        try:
            yield
        finally:
            self._loop.leave()

    # Players

    @property
    def players(self) -> tuple[int, ...]:
        """The numbers of those present, ascending. A game without `players` always has (0,)."""
        return self.input._seats.present

    @property
    def local_player(self) -> int | None:
        """Who plays at this machine: 0 offline, and None while watching. For frame systems only."""
        phase, link = self._parts.phase, self.input._link
        if (phase.in_step or phase.is_midway) and self.input._seats.count:
            raise StateError(
                "world.local_player differs between machines, so only a frame system may read it. "
                "To give a player a camera or a HUD of their own, add sf.ForPlayer(n) to it."
            )
        return 0 if link is None else link.local_player

    def _go_online(self, local_player: int | None) -> Link:
        """From now on each step is given its input, and may be run again after a restore."""
        return self.input._go_online(local_player)

    def _go_offline(self) -> None:
        """All players are then at this machine, from the next step."""
        self.input._link = None

    # States

    @property
    def state(self) -> str | None:
        """The name of the current `State`, or None if the game has none."""
        return self._parts.states.current

    @property
    def frozen(self) -> bool:
        """Whether the current `State` is frozen, so that systems which freeze stand still."""
        return self._parts.states.frozen

    def set_state(self, name: str) -> None:
        """Leave every state, and enter this one, even if it is current: a restart.

        A change of state comes at the end of the step, or of the frame system, that asks for it.
        """
        self._parts.states.ask_to_set(name)
        self._change_state_unless_running()

    def push_state(self, name: str) -> None:
        """Enter a state on top of the current one, which keeps its entities and waits."""
        self._parts.states.ask_to_push(name)
        self._change_state_unless_running()

    def pop_state(self, name: str | None = None) -> None:
        """Leave the current state, or the named one and all above it. The one below goes on."""
        self._parts.states.ask_to_pop(name)
        self._change_state_unless_running()

    def disown(self, entity: SupportsIndex) -> None:
        """Let an entity and its descendants outlive the state that spawned them."""
        self._entities.disown(entity)

    def _change_state_unless_running(self) -> None:
        if self._parts.states.requests and not self._parts.phase.system:
            self._loop.run_outside_steps(self)

    # Snapshots and saves

    def snapshot(self) -> Snapshot:
        """All simulation state. In a step, or in `setup`, that is the state at its end."""
        return self._saving().snapshot()

    def restore(self, snapshot: Snapshot, *, smooth: bool = False) -> None:
        """Go back, or forward, to a snapshot of this world or of another of the same game.

        In a system it happens when the step or the frame system ends, and leaves the player's
        input and the frame's time as they are. With `smooth`, entities glide from where they were
        drawn, as in a rewind.
        """
        checks.instance(snapshot, Snapshot, "What is restored")
        self._saving().restore(snapshot, checks.flag(smooth, "smooth"))

    def checksum(self) -> str:
        """A hash of all simulation state that does not depend on where frames fell."""
        return self._saving().checksum()

    def save(self, path: PathOrFile) -> None:
        """Write all simulation state to a file, whole or not at all. In a step, at its end.

        There it raises at once if the place cannot be written. Otherwise the game then gets a
        `Saved` or a `SaveFailed` event. `path` may be a binary file object, which is left open.
        """
        self._saving().save(path)

    def load(self, path: PathOrFile) -> None:
        """As `restore`, from a file that `save` wrote. A bad file leaves the world as it was.

        It raises at once for a bad file, even in a system. `path` may be a binary file object.
        """
        self._saving().load(path)

    def _saving(self) -> Saving:
        return Saving(self, self._parts, self._loop)

    def _spare(self) -> "World":
        """An empty world of the same game, in which to try a save out."""
        return World(blueprint=self._parts.blueprint)

    # For features

    @property
    def features(self) -> tuple[Any, ...]:
        """Each `Feature` of its game, with the built-in ones first."""
        return self._parts.blueprint.features

    def native(self, kind: type[T]) -> T:
        """This world's one `kind()`, which a feature lists in `natives`. It is simulation state."""
        native: T = self._parts.natives.get(kind)
        return native

    def cached(self, make: Callable[["World"], T]) -> T:
        """This world's one `make(world)`: a place for what can be worked out again.

        It is not simulation state, so a restore or a load leaves it as it is.
        """
        try:
            value: T = self._cache[make]
        except (KeyError, TypeError):
            if not callable(make):
                what = describe(make)
                raise BadTypeError(f"cached takes a class or a function, not {what}.") from None
        else:
            return value
        if getattr(make, "__name__", "") == "<lambda>" and any(
            getattr(each, "__code__", None) is make.__code__ for each in self._cache
        ):
            raise BadTypeError(
                "cached got a new lambda at each call, and so kept nothing. Give it a class, or a "
                "function that is defined once."
            )
        value = self._cache[make] = make(self)
        return value

    def watch(self, watcher: WatcherLike) -> None:
        """Tell a `Watcher` of each frame, step and input from now on, until `unwatch`."""
        if isinstance(watcher, type) or not all(hasattr(watcher, name) for name in _WATCHING):
            raise BadTypeError(f"watch takes an instance of sf.Watcher, not {describe(watcher)}.")
        self.unwatch(watcher)
        self._use_watchers((*self._loop.watchers, watcher))

    def unwatch(self, watcher: WatcherLike) -> None:
        """Stop telling a `Watcher`. Harmless if it was not watching."""
        self._use_watchers(tuple(each for each in self._loop.watchers if each is not watcher))

    def _use_watchers(self, watchers: tuple[WatcherLike, ...]) -> None:
        world = weakref.ref(self)

        def tell(event: tuple[Any, ...]) -> None:
            for watcher in watchers:
                watcher.on_input(world(), event)

        self._loop.watchers = watchers
        self.input._tap = tell if watchers else None


def _refuse_class(value: object, what: str) -> None:
    if isinstance(value, type):
        raise BadTypeError(f"{what} is an instance, not a class. Write {value.__name__}().")
