"""Bodies, colliders, joints and characters. Only dynamic bodies and joints load rapier."""

from stepframe.components.bodies import Gravity, RigidBody
from stepframe.components.character import Character
from stepframe.components.colliders import (
    Collider,
    ContactBegan,
    ContactEnded,
    Touches,
    TriggerEntered,
    TriggerExited,
)
from stepframe.components.joints import BallJoint, FixedJoint, HingeJoint
from stepframe.engine.features.feature import Feature, Scheduled
from stepframe.systems.physics.native import Physics
from stepframe.systems.physics.queries import Hit, Hits
from stepframe.systems.physics.system import drop_unspent_forces, simulate_physics

# A separate feature, so that `before="physics"` refers to the simulation and not to this system.
forces = Feature(
    "forces", fixed=[Scheduled(drop_unspent_forces, before="fixed", uses=[Character, RigidBody])]
)

physics = Feature(
    "physics",
    fixed=[
        Scheduled(
            simulate_physics,
            after="fixed",
            before="late",
            freezes=True,
            # `Touches` outlasts the last collider by a step, in which its contacts end.
            uses=[Character, Collider, RigidBody, Touches],
        )
    ],
    types=[
        *(BallJoint, Character, Collider, FixedJoint, Gravity, HingeJoint, RigidBody, Touches),
        *(ContactBegan, ContactEnded, Hit, Hits, TriggerEntered, TriggerExited),
    ],
    natives=[Physics],
    needs=[forces],
)
