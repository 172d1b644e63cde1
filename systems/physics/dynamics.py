"""rapier's part of a step: tell it what changed, let it step, and take in where bodies went."""

from functools import lru_cache
from typing import Any

import numpy as np

from stepframe.components.bodies import RigidBody
from stepframe.engine.arrays import Array, Longs
from stepframe.engine.collision import bodies, ledgers, residents, seams, surroundings, tunnelling
from stepframe.engine.collision.limits import SKIN
from stepframe.engine.collision.parts import WHOLE
from stepframe.engine.errors import warn
from stepframe.engine.physics import building, ledger
from stepframe.engine.physics.scene import Scene, patch_at
from stepframe.engine.physics.shapes import Piece, Triple
from stepframe.engine.physics.simulation import Simulation
from stepframe.engine.world.world import World
from stepframe.systems.physics import joints, moves
from stepframe.systems.physics.native import Physics
from stepframe.systems.physics.touches import Look

_NONE_AWAKE = np.zeros(0, np.int64)


class Dynamics:
    """For one step. Making it checks the joints, and changes nothing of rapier's."""

    def __init__(self, world: World, scene: Scene, needs: int) -> None:
        self._world, self._scene, self._needs = world, scene, needs
        self._joints = joints.read(world, scene)
        self._physics = world.native(Physics)
        self._is_restarted = self._physics.simulation is None
        self._simulation = self._physics.simulation or Simulation()
        self._is_nested = False

    def simulate(self, gravity: Triple, look: Look) -> None:
        simulation, dt = self._simulation, self._world.time.dt
        # If the step is cut short, the next one starts rapier afresh from the components.
        self._physics.simulation = None
        simulation.set_gravity(gravity)
        self._sources = self._choose_colliders()
        self._wanted = self._choose_bodies()
        pushed = self._tell_of_bodies(dt)
        self._tell_of_colliders()
        simulation.finish(self._joints.ids, self._joints.states)
        self._hide_seams()
        self._push(pushed)

        changes, began = simulation.step(dt)
        look.add(changes, self._is_restarted)
        look.report(self._world, lambda a, b: simulation.contact(began[a, b], a))
        self._write_back(simulation.read_bodies(), dt)
        self._stop_tunnelling()

    def finish(self) -> None:
        """Call it when characters have walked."""
        if self._is_nested:  # They have dragged their dynamic descendants along.
            self._write_back(_NONE_AWAKE, None)
        simulation = self._simulation
        self._physics.simulation = simulation if len(simulation.bodies) else None
        for entity in simulation.lost():
            label = self._world.describe(entity)
            warn(f"Physics has given up on {label}: its motion overflowed. Push it less.")

    def _choose_colliders(self) -> Longs:
        """Align the ledger of colliders with what rapier needs. Returns the item of each row."""
        scene, known = self._scene, self._simulation.colliders
        sources = scene.scratch("sources", len(known), np.int64)[: len(known)]
        wishes = self._world.cached(_Wishes).list(scene, self._simulation.bodies.rows)
        fresh = scene.scratch("fresh", len(wishes), np.int64, 2)
        kept, count = residents.list_colliders(scene.address, wishes, known.rows, sources, fresh)
        if kept == len(known) and not count:
            return sources
        stays = sources != 0
        ids = np.concatenate([known.ids[stays], fresh[:count, 0]])
        ids, firsts = np.unique(ids, return_index=True)
        self._simulation.keep_colliders(ids)
        return np.concatenate([sources[stays], fresh[:count, 1]])[firsts]

    def _choose_bodies(self) -> Longs:
        """Align the ledger of bodies. Returns the entity and item of each row."""
        scene, arrays = self._scene, self._scene.arrays
        most = len(arrays["body_rows"]) + len(arrays["walker_rows"])
        wanted = scene.scratch("wanted", most, np.int64, 2)
        known, joined = self._simulation.bodies.rows, self._joints.ends.reshape(-1)
        # The ledger tells how far a kinematic body has come, which `ccd` needs to know.
        all_kinematic = bool(self._needs & bodies.HAS_CCD)
        count, is_same = residents.list_bodies(scene.address, known, joined, all_kinematic, wanted)
        if not is_same:
            self._simulation.keep_bodies(wanted[:count, 0])
        return wanted

    def _tell_of_bodies(self, dt: float) -> list[tuple[int, int]]:
        """Returns the index and the row of each body that has been pushed."""
        simulation, known = self._simulation, self._simulation.bodies.rows
        orders = self._scene.scratch("body orders", len(known), ledgers.BODY_ORDER)
        count = residents.order_bodies(self._scene.address, known, self._wanted, dt, orders)
        pushed = []
        for order in orders[:count].tolist():
            index, pose, target, state, is_edited, is_moved, jumps, is_driven, is_pushed, row = (
                order
            )
            pose = pose.tolist()
            if is_edited:
                simulation.set_body(index, state.tolist(), pose)
            if is_moved:
                simulation.move_body(index, pose, jump=jumps)
            if is_driven:
                simulation.move_body(index, target.tolist() + pose[ledger.SCALE], jump=False)
            if is_pushed:
                pushed.append((index, row))
        return pushed

    def _tell_of_colliders(self) -> None:
        scene, simulation = self._scene, self._simulation
        known = simulation.colliders
        orders = scene.scratch("collider orders", len(known), ledgers.COLLIDER_ORDER)
        for order in orders[
            : residents.order_colliders(scene.address, known.rows, self._sources, orders)
        ]:
            if not order["is_new"]:
                simulation.move_collider(order)
                continue
            if order["shape"]:
                piece = scene.pieces[order["shape"]]
            else:
                item = scene.arrays["items"][order["item"]]
                piece = _capsule(
                    *item["capsule"].tolist(), int(item["layers"]), int(item["layer_mask"])
                )
            simulation.add_collider(order, piece, _shape(order, piece))

    def _hide_seams(self) -> None:
        scene, known = self._scene, self._simulation.colliders.rows
        count, room, tick = seams.NO_ROOM, 0, self._world.time.tick
        while count == seams.NO_ROOM:
            contacts = scene.scratch("contacts", room, seams.CONTACT)
            changed = scene.scratch("regrouped", len(contacts) + len(known), np.int64)
            # It gathers less than `list_wishes` did, so the scene cannot overflow.
            count = seams.hide_seams(scene.address, known, self._sources, tick, contacts, changed)
            room = len(contacts) + 1
        for index in changed[:count].tolist():
            self._simulation.regroup(index)

    def _push(self, pushed: list[tuple[int, int]]) -> None:
        if not pushed:
            return
        named = self._world.storage.columns(RigidBody)
        rows = [row for _, row in pushed]
        for (index, _), (force, impulse) in zip(
            pushed, named["_pushes"][rows].tolist(), strict=True
        ):
            self._simulation.push(index, force, impulse)
        named["_pushed"][rows] = False
        named["_pushes"][rows] = 0

    def _write_back(self, awake: Longs, dt: float | None) -> None:
        """With `dt`, kinematic bodies go on by their velocities too."""
        scene, known = self._scene, self._simulation.bodies.rows
        plan = moves.empty_plan(scene)
        count = residents.plan_solved(scene.address, known, self._wanted, awake, plan)
        if dt is not None and self._needs & bodies.HAS_DRIVEN:
            count += bodies.plan_driven(scene.address, dt, plan[count:])
        self._is_nested = moves.carry_out(scene, plan[:count], known)

    def _stop_tunnelling(self) -> None:
        scene, known = self._scene, self._simulation.bodies.rows
        stopped = scene.scratch("stopped", 3 * len(self._sources), np.int64)
        shared = (
            known,
            self._sources,
            self._joints.ends,
            bool(self._needs & bodies.HAS_CCD),
            stopped,
        )
        done, count = tunnelling.stop_tunnelling(scene.address, *shared, 0, 0)
        while scene.has_overflowed():
            done, count = tunnelling.stop_tunnelling(scene.address, *shared, done, count)
        for index in stopped[:count].tolist():
            self._simulation.put_back(index)
        self._simulation.expect_impacts(count > 0)


class _Wishes:
    """As `world.cached(_Wishes)`: two arrays, which take turns to hold the list."""

    def __init__(self, world: World) -> None:
        self._latest = np.zeros(16, surroundings.WISH)
        self._spare = np.zeros(16, surroundings.WISH)
        self._count = 0

    def list(self, scene: Scene, ledger: Array) -> Array:
        earlier, wishes = self._latest[: self._count], self._spare
        self._count = 0  # In case this is cut short.
        count = surroundings.list_wishes(scene.address, ledger, earlier, wishes)
        while scene.has_overflowed() or count > len(wishes):
            if count > len(wishes):
                wishes = np.zeros(2 * count, surroundings.WISH)
            count = surroundings.list_wishes(scene.address, ledger, earlier[:0], wishes)
        self._spare, self._latest = self._latest, wishes
        self._count = count
        return wishes[:count]


def _shape(order: Any, piece: Piece) -> Any:
    if piece.geometry is None or order["part"] == WHOLE:
        return building.shape(piece, order["pose"].tolist())
    corners = patch_at(piece.geometry, order["part"])
    if corners is None:
        return building.triangle(*order["edges"].tolist())
    return building.patch(corners, order["pose"].tolist())


@lru_cache(maxsize=256)
def _capsule(height: float, radius: float, layers: int, layer_mask: int) -> Piece:
    width = 2 * (radius - SKIN)
    size = width, max(height, 2 * radius) - 2 * SKIN, width
    return Piece("capsule", size, None, (0.0, 0.0, 0.0), layers, layer_mask, walks=True)
