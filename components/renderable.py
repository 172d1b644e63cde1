"""Components that give an entity a shape: a mesh, and the skin and weights that deform it."""

from collections.abc import Iterable
from typing import Any, Self, SupportsIndex, final

import numpy as np
from numpy.typing import ArrayLike

from stepframe.components.model_instance import ModelInstance
from stepframe.engine import checks
from stepframe.engine.arrays import Floats, frozen
from stepframe.engine.assets.material import Material
from stepframe.engine.assets.mesh import MAX_JOINTS, Mesh
from stepframe.engine.checks import entity_id
from stepframe.engine.errors import BadTypeError, BadValueError, describe
from stepframe.engine.maths.color import ColorLike, linear_rgba
from stepframe.engine.maths.matrices import as_matrix
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.storage.fields import ColorField, FloatField
from stepframe.engine.storage.interned import SharedComponent
from stepframe.engine.storage.pose_columns import MorphWeights

_ORDERS = -(2**31), 2**31 - 1


class Renderable(SharedComponent):
    """A mesh with a material. Entities with equal ones are drawn together.

    Lower `render_layer`s are drawn first; within one, opaque before blended; then by
    `render_order`.
    """

    mesh: Mesh
    material: Material
    render_layer: int
    render_order: int
    cast_shadows: bool

    def __init__(
        self,
        mesh: Mesh,
        material: Material,
        *,
        render_layer: int = 0,
        render_order: int = 0,
        cast_shadows: bool = True,
    ) -> None:
        self._freeze(
            mesh=checks.instance(mesh, Mesh, "Renderable.mesh"),
            material=checks.instance(material, Material, "Renderable.material"),
            render_layer=checks.integer(render_layer, "Renderable.render_layer", *_ORDERS),
            render_order=checks.integer(render_order, "Renderable.render_order", *_ORDERS),
            cast_shadows=checks.flag(cast_shadows, "Renderable.cast_shadows"),
        )


class Tint(ColumnComponent):
    """Multiplies the colour, emission and alpha of the entity's mesh, without splitting a batch.

    It reaches descendants that have none of their own. `color` is linear, and may exceed 1.
    `alpha` defaults to the colour's, and shows only if the material's `alpha_mode` uses one.
    """

    color: Any = ColorField("white")
    alpha: Any = FloatField(1.0, 0, 1)

    def __init__(self, color: ColorLike = "white", alpha: float | None = None) -> None:
        *rgb, own = linear_rgba(color, "Tint.color")
        ColumnComponent.__init__(self, color=rgb, alpha=own if alpha is None else alpha)


class Skin(SharedComponent):
    """Binds the entity's mesh to joints, which are ordinary entities. Its own pose has no effect.

    `inverse_bind` has a (4, 4) matrix for each joint, from mesh space to the joint's. Skeleton
    space is `root`'s. If that is None, or some joint is outside its subtree, it is that of the
    nearest entity above all the joints, or else the world's. Equal skins share a palette.
    """

    joints: tuple[int, ...]
    inverse_bind: Floats
    root: int | None
    _origin: tuple[ModelInstance, int] | None = None
    """If it is a model's: the instance, and the index of a node that has this skin."""

    def __init__(
        self,
        joints: Iterable[SupportsIndex],
        inverse_bind: ArrayLike | Iterable[ArrayLike],
        *,
        root: SupportsIndex | None = None,
    ) -> None:
        if not checks.is_iterable(joints):
            raise BadTypeError(f"Skin.joints must be a list of entities, not {describe(joints)}.")
        entities = tuple(
            checks.integer(entity_id(each), "A joint", 1, 2**63 - 1) for each in joints
        )
        checks.integer(len(entities), "The number of a Skin's joints", 1, MAX_JOINTS)
        if isinstance(inverse_bind, (list, tuple)):
            inverse_bind = [as_matrix(each, "Each of Skin.inverse_bind") for each in inverse_bind]
        matrices = checks.finite_floats(inverse_bind, "Skin.inverse_bind", len(entities), 4, 4)
        if np.abs(matrices[:, 3] - (0, 0, 0, 1)).max() > 1e-3:
            raise BadValueError(
                "Each of Skin.inverse_bind must end in the row (0, 0, 0, 1). "
                "If its translation is in that row, transpose it."
            )
        self._bind(entities, frozen(matrices), None if root is None else entity_id(root))

    @classmethod
    def _of_node(cls, instance: ModelInstance, node: int) -> Self | None:
        """None if the node has no skin, or none of its joints has an entity."""
        if (found := instance._skin_of(node)) is None:
            return None
        made = cls.__new__(cls)
        made._bind(*found, None)  # The reader has checked the matrices.
        made.__dict__["_origin"] = instance, node
        return made

    def _saved_arguments(self) -> dict[str, Any]:
        return self._fields | {"origin": self._origin} if self._origin else self._fields

    @classmethod
    def _from_saved(cls, arguments: dict[str, Any]) -> Self:
        """A model's meshes number their joints as its present skin does, so follow that."""
        instance, saved_node = arguments.pop("origin", (None, 0))
        node = instance._node_now(saved_node) if instance else None
        return (None if node is None else cls._of_node(instance, node)) or cls(**arguments)

    def _bind(self, joints: tuple[int, ...], inverse_bind: Floats, root: int | None) -> None:
        self._freeze(joints=joints, root=root)
        self._fields["inverse_bind"] = self.__dict__["inverse_bind"] = inverse_bind

    def __eq__(self, other: object) -> bool:
        return self is other or (
            type(other) is Skin
            and (self.joints, self.root) == (other.joints, other.root)
            and np.array_equal(self.inverse_bind, other.inverse_bind)
        )

    __hash__ = SharedComponent.__hash__

    def __repr__(self) -> str:
        return f"<Skin of {len(self.joints)} joints>"

    def _check_beside(self, others: dict[type, Any]) -> None:
        used = len(others[Renderable].mesh._joint_spheres) if Renderable in others else 0
        if used > len(self.joints):
            raise BadValueError(
                f"The mesh uses joint {used - 1}, but its Skin has only {len(self.joints)} "
                "joints, from 0 up. Give the Skin every joint that the mesh names."
            )


@final
class Morph(MorphWeights, fronts=MorphWeights):
    """A weight for each morph target of the entity's mesh, or of its children's meshes.

    `weights` is a live view. It interpolates between steps as poses do.
    """

    weights: Any

    def __init__(self, weights: ArrayLike) -> None:
        super().__init__(weights=weights)

    def _check_beside(self, others: dict[type, Any]) -> None:
        targets = len(others[Renderable].mesh._morph_reach) if Renderable in others else 0
        if targets and targets != len(self.weights):
            raise BadValueError(
                f"The mesh has {targets} morph targets, but its Morph has {len(self.weights)} "
                "weights. Give one weight for each target."
            )
