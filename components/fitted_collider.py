"""`FittedCollider`: a note that a collider was made from the meshes of a level's node."""

from stepframe.components.colliders import Collider
from stepframe.engine import checks
from stepframe.engine.storage.interned import SharedComponent


class FittedCollider(SharedComponent):
    """While the entity's `Collider` has this one's shape, a load fits it to a new export."""

    collider: Collider

    def __init__(self, collider: Collider) -> None:
        self._freeze(collider=checks.instance(collider, Collider, "FittedCollider.collider"))
