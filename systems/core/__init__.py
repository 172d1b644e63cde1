"""What any game may keep, whatever else it uses: poses, vectors, assets and the engine's events."""

from stepframe.components.transform import Transform
from stepframe.components.visibility import Hidden, Layers
from stepframe.engine.assets.material import Material
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.assets.shader import Shader
from stepframe.engine.assets.texture import Image, Texture
from stepframe.engine.features.feature import Feature
from stepframe.engine.input.keys import Axis2
from stepframe.engine.input.state import Quit
from stepframe.engine.maths.vectors import Quat, Vec3
from stepframe.engine.profile.slots import SaveSlot
from stepframe.engine.snapshot.events import Saved, SaveFailed
from stepframe.engine.storage.component import ColumnComponent

core = Feature(
    "core",
    types=[
        *(ColumnComponent, Hidden, Layers, Transform),
        *(Axis2, Quat, Vec3),
        *(Image, Material, Mesh, Shader, Texture),
        *(Quit, Saved, SaveFailed, SaveSlot),
    ],
)
