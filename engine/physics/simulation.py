"""A rapier world, kept in line with ledgers of bodies, colliders and joints.

It trusts its arguments: rapier meets NaN by silently disabling a body, so callers check first.
"""

import hashlib
import math
import os
from typing import Any, cast

import numpy as np
import rapier3d as rp

from stepframe.engine.arrays import Array, Doubles, Longs
from stepframe.engine.collision.ledgers import KIND, MASS, PART_BITS, SLEEPING
from stepframe.engine.collision.parts import DYNAMIC, KINEMATIC
from stepframe.engine.physics import building, ledger
from stepframe.engine.physics.building import Numbers
from stepframe.engine.physics.ledger import (
    ISOMETRY,
    MOTION,
    NO_HANDLE,
    POSITION,
    SCALE,
    SETTINGS,
    SPIN,
    VELOCITY,
    Bodies,
    Colliders,
    Joints,
)
from stepframe.engine.physics.reading import read
from stepframe.engine.physics.shapes import Piece, Triple

Pair = tuple[int, int]
Push = list[list[float]]
"""Four vectors: the part through the centre of mass, the torque, the sum of the parts that act at
points, and the moment of those parts about the world's origin."""
_GROUND = rp.RigidBodyHandle(0, 0)  # What a joint to the world holds on to.
_SLEEP_DELAY = rp.RigidBodyActivation.active().time_until_sleep
"""The seconds for which a body must be still before it sleeps."""


class Simulation:
    def __init__(self, world: rp.PhysicsWorld | None = None) -> None:
        self.world = world = world or _new_world()
        self.bodies = Bodies()
        self.colliders = Colliders()
        self.joints = Joints()
        self._body_set = world.rigid_bodies
        self._collider_set = world.colliders
        self._views: Array = np.full(0, None, object)
        """rapier's live view of each of the `bodies`."""
        self._entity_at: dict[int, int] = {}
        """By the index of a collider's handle. It outlasts the collider, for its last events."""
        self._events = rp.ChannelEventCollector()
        world.event_handler = cast(Any, self._events)  # rapier's snapshots leave the handler out.
        self._process = 0
        """The id of the process in which the world got its thread pool."""
        # What follows is empty between steps.
        self._old_colliders: list[list[int]] = []
        self._old_bodies: list[list[int]] = []
        self._forced: list[rp.RigidBody] = []
        """The bodies that have forces to clear after the step."""
        self._unweighed: set[int] = set()
        """The entities of the bodies whose mass properties are out of date."""
        self._sent_to_sleep: list[rp.RigidBody] = []
        """The bodies whose sleep delay is 0 for the next step only."""

    def keep_bodies(self, ids: Longs) -> None:
        """Have a row for just these. `set_body` makes new ones, and `finish` removes the old."""
        self.bodies, sources, self._old_bodies = self.bodies.aligned(ids)
        self._views = np.append(self._views, np.full(1, None, object))[sources]

    def keep_colliders(self, ids: Longs) -> None:
        """As `keep_bodies`."""
        old = self.colliders
        self.colliders, _, self._old_colliders = old.aligned(ids)
        if self._old_colliders:
            self._unweighed.update(old.rows["owner"][~ledger.among(old.ids, ids)].tolist())

    def set_body(self, index: int, new: Numbers, pose: Numbers) -> None:
        """Make a body at `pose`, or change its settings, its motion or its sleep."""
        row = self.bodies.rows[index]
        if self._views[index] is None:
            handle = self.world.add_body(rp.RigidBody.dynamic())
            row["handle"] = handle.index, handle.generation
            self._views[index] = self._body_set[handle]
            self.move_body(index, pose, jump=True)
        body, old = self._views[index], row["state"].tolist()
        if new[SETTINGS] != old[SETTINGS]:
            building.configure(body, new[SETTINGS])
            body.wake_up()
            self._unweighed.add(int(row["id"]))
        if new[KIND] == DYNAMIC:
            if new[MOTION] != old[MOTION] or old[KIND] != DYNAMIC:
                body.linvel = tuple(new[VELOCITY])
                body.angvel = tuple(new[SPIN])
            if new[SLEEPING] and old[SLEEPING] != 1 and not any(new[MOTION]):
                # `body.sleep()` would let its neighbours sink through it. This way rapier puts it
                # to sleep with them, if they can all sleep.
                _set_sleep_delay(body, 0.0)
                self._sent_to_sleep.append(body)
            elif new[SLEEPING] != old[SLEEPING]:
                body.wake_up()
        row["state"] = new

    def move_body(self, index: int, pose: Numbers, *, jump: bool) -> None:
        """Without `jump`, a kinematic body gets there in the step, pushing what is in its way."""
        row, at = self.bodies.rows[index], building.isometry(pose)
        if not jump and row["state"][KIND] == KINEMATIC:
            self._views[index].set_next_kinematic_position(at)
        else:
            self._views[index].position = at
        row["seen"] = pose
        row["solved"] = pose[ISOMETRY]

    def put_back(self, index: int) -> None:
        """Move a dynamic body to the position that has been written in its row."""
        self._views[index].translation = tuple(self.bodies.rows["solved"][index, POSITION].tolist())

    def expect_impacts(self, are_coming: bool) -> None:
        """With the solver's one pass, a box that lands flat and hard skids by 20 cm."""
        self.world.integration_parameters.num_internal_pgs_iterations = 3 if are_coming else 1

    def add_collider(self, order: Any, piece: Piece, shape: rp.SharedShape) -> None:
        """Build a collider, or build it again. `order` is a `ledgers.COLLIDER_ORDER`."""
        index, owner, pose = order["index"], int(order["owner"]), order["pose"]
        row = self.colliders.rows[index]
        if row["handle"][0] != NO_HANDLE:
            self._old_colliders.append(row["handle"].tolist())
            self._unweighed.add(int(row["owner"]))
        made = building.collider(piece, shape, order["place"].tolist())
        handle = self.world.add_collider(made, self._body_handle(owner) if owner else None)
        id = int(row["id"])
        self._entity_at[handle.index] = id >> PART_BITS
        where = handle.index, handle.generation
        self.colliders.rows[index] = id, where, pose, pose[SCALE], owner, order["key"], building.ALL
        self._unweighed.add(owner)

    def move_collider(self, order: Any) -> None:
        row = self.colliders.rows[order["index"]]
        collider, at = self._collider(row), building.isometry(order["place"].tolist())
        if row["owner"]:
            collider.position_wrt_parent = at
            self._unweighed.add(int(row["owner"]))
        else:
            collider.position = at
        row["seen"] = order["pose"]

    def regroup(self, index: int) -> None:
        """Give a collider the solver groups that have been written in its row."""
        row = self.colliders.rows[index]
        self._collider(row).solver_groups = building.groups(*row["groups"].tolist())

    def finish(self, joint_ids: Longs, joint_states: Doubles) -> None:
        """End the step's edits. Call it after those of bodies and colliders, and before any push.

        Old colliders go last, or rapier leaks. A new one would take a removed one's index. The
        broad phase lists each collider's neighbours by index, so it would overwrite that list
        before using it to drop the old pairs.
        """
        for handle in self._old_colliders:
            self.world.remove_collider(rp.ColliderHandle(*handle))
        for handle in self._old_bodies:
            self.world.remove_body(rp.RigidBodyHandle(*handle))
        self._old_colliders, self._old_bodies = [], []
        if len(joint_ids) or len(self.joints):
            self._set_joints(joint_ids, joint_states)
        self._unweighed.discard(0)
        for entity in sorted(self._unweighed):
            index = self.bodies.ids.searchsorted(entity)
            if entity in self.bodies.ids[index : index + 1] and self._views[index].is_dynamic:
                mass = self.bodies.rows["state"].item(index, MASS)
                building.weigh(self._views[index], mass, self._collider_set)
        self._unweighed.clear()

    def _set_joints(self, ids: Longs, state: Doubles) -> None:
        table, dropped = self.joints, list[list[int]]()
        if not np.array_equal(ids, table.ids):
            table, _, dropped = table.aligned(ids)
        joints = self.world.impulse_joints
        changed = np.flatnonzero((table.rows["state"] != state).any(axis=1)).tolist()
        for numbers in (*dropped, *table.handles[changed].tolist()):
            # rapier removes a joint with either body.
            if numbers[0] != NO_HANDLE and (handle := rp.ImpulseJointHandle(*numbers)) in joints:
                joints.remove(handle)
        for index in changed:
            entity, kind = divmod(int(ids[index]), ledger.IDS_PER_ENTITY)
            other = self._body_handle(int(state[index, ledger.OTHER]))
            joint = building.joint(kind, state[index].tolist())
            handle = joints.insert(other, self._body_handle(entity), joint)
            table.rows[index] = ids[index], (handle.index, handle.generation), state[index]
        self.joints = table

    def push(self, index: int, force: Push, impulse: Push) -> None:
        """Apply a force for the next step, and an impulse now."""
        body = self._views[index]
        centre = tuple(body.center_of_mass)
        linear, angular = _resultant(force, centre)
        body.add_force(linear)
        body.add_torque(angular)
        linear, angular = _resultant(impulse, centre)
        body.apply_impulse(linear)
        body.apply_torque_impulse(angular)
        self._forced.append(body)
        if self._sent_to_sleep:  # A push overrides a request to sleep.
            _set_sleep_delay(body, _SLEEP_DELAY)

    def set_gravity(self, gravity: Triple) -> None:
        if not self.world.gravity.bitwise_equal(wanted := rp.Vec3(*gravity)):
            self.world.gravity = wanted
            self.world.wake_up_all()

    def step(self, dt: float) -> tuple[list[int], dict[Pair, list[rp.CollisionEvent]]]:
        """Returns the contacts that began or ended, and by pair the events of those that began.

        Each contact is four numbers, as `touching.merge_touches` takes them.
        """
        world = self.world
        if self._process != os.getpid():
            # The pool that worlds share by default has no threads in a forked process.
            self._process = os.getpid()
            world.set_num_threads(1)
        world.integration_parameters.dt = dt
        world.step()
        for body in self._sent_to_sleep:
            _set_sleep_delay(body, _SLEEP_DELAY)
        self._sent_to_sleep.clear()
        for body in self._forced:  # rapier would go on applying them.
            body.reset_forces(False)
            body.reset_torques(False)
        self._forced.clear()
        changes: list[int] = []
        began: dict[Pair, list[rp.CollisionEvent]] = {}
        entity_at = self._entity_at
        for event in self._events.drain_collision_events():
            a, b = entity_at[event.collider1.index], entity_at[event.collider2.index]
            if a > b:
                a, b = b, a
            if event.started:
                changes += a, b, 0, 1
                began.setdefault((a, b), []).append(event)
            else:
                changes += a, b, 0, -1
        return changes, began

    def lost(self) -> list[int]:
        """The entities whose bodies rapier disabled in the latest step, as no longer finite."""
        slots = [handle.index for handle in self.world.quarantine.bodies]
        return self.bodies.ids[np.isin(self.bodies.handles[:, 0], slots)].tolist() if slots else []

    def read_bodies(self) -> Longs:
        """Note what the step did to dynamic bodies. Returns the rows of those that were awake."""
        return read(self.world, self._views, self.bodies.rows)

    def contact(self, events: list[rp.CollisionEvent], entity: int) -> tuple[Triple, Triple, float]:
        """Where two entities have met, the normal that points out of `entity`, and the impulse."""
        find = self.world.narrow_phase.contact_pair
        pairs: list[Any] = [find(event.collider1, event.collider2) for event in events]
        if len(pairs) > 1:  # Of a mesh's triangles. The events come in no fixed order.
            pairs.sort(
                key=lambda p: (p.total_impulse_magnitude(), p.collider1.index, p.collider2.index)
            )
        impulse = math.fsum([each.total_impulse_magnitude() for each in pairs])
        pair = pairs[-1]
        first, faces = pair.collider1, pair.manifolds
        face = faces[0] if len(faces) == 1 else max(faces, key=lambda f: f.data.num_active_contacts)
        normal = face.data.normal if self._entity_at[first.index] == entity else -face.data.normal
        point = self._collider_set[first].position.transform_point(
            pair.find_deepest_contact().local_p1
        )
        return point.to_tuple(), normal.to_tuple(), impulse

    def _collider(self, row: Any) -> rp.Collider:
        return self._collider_set[rp.ColliderHandle(*row["handle"].tolist())]

    def _body_handle(self, entity: int) -> rp.RigidBodyHandle:
        if not entity:
            return _GROUND
        return rp.RigidBodyHandle(
            *self.bodies.handles[self.bodies.ids.searchsorted(entity)].tolist()
        )

    def to_parts(self, head: bytes) -> list[bytes]:
        """`head` with the three ledgers after it, and rapier's snapshot, which is bincode."""
        ledgers = self.bodies.to_bytes(), self.colliders.to_bytes(), self.joints.to_bytes()
        return [b"".join([head, *ledgers]), self.world.snapshot()]

    def digest(self) -> bytes:
        """For checksums: a hash of what rapier has been told, and of what it has reported.

        rapier's own bytes differ between systems that play alike. What only it knows, such as the
        impulses that warm up its solver, shows in the poses of the next step.
        """
        total = hashlib.sha256()
        for table, fields in (
            (self.bodies, ("id", "solved", "state")),
            (self.colliders, ("id", "owner", "key")),
            (self.joints, ("id", "state")),
        ):
            for field in fields:
                total.update(table.rows[field].tobytes())
        return total.digest()

    @staticmethod
    def from_bytes(data: bytes, at: int) -> "Simulation":
        """From the byte `at`. rapier reads most damage without complaint, so check first."""
        bodies, at = Bodies.from_bytes(data, at)
        colliders, at = Colliders.from_bytes(data, at)
        joints, at = Joints.from_bytes(data, at)
        made = Simulation(rp.PhysicsWorld.restore(data[at:]))
        made.bodies, made.colliders, made.joints = bodies, colliders, joints
        made._views = np.full(len(bodies), None, object)
        for index, handle in enumerate(bodies.handles.tolist()):
            made._views[index] = made._body_set[rp.RigidBodyHandle(*handle)]
        indices, entities = colliders.handles[:, 0].tolist(), (colliders.ids >> PART_BITS).tolist()
        made._entity_at = dict(zip(indices, entities, strict=True))
        return made


def _resultant(push: Push, centre: tuple[float, ...]) -> tuple[Triple, tuple[float, ...]]:
    """A push as one vector through the centre of mass, and one torque about that centre."""
    central, torque, (a, b, c), moment = push
    x, y, z = centre
    linear = central[0] + a, central[1] + b, central[2] + c
    # Taking off `centre` x (a, b, c) moves the moment from the origin to the centre.
    shift = y * c - z * b, z * a - x * c, x * b - y * a
    angular = tuple(t + m - s for t, m, s in zip(torque, moment, shift, strict=True))
    return linear, angular


def _new_world() -> rp.PhysicsWorld:
    world = rp.PhysicsWorld()
    world.integration_parameters.max_ccd_substeps = 0  # `collision.tunnelling` does that job.
    world.add_body(rp.RigidBody.fixed())
    return world


def _set_sleep_delay(body: rp.RigidBody, seconds: float) -> None:
    activation = body.activation
    activation.time_until_sleep = seconds
    body.activation = activation
