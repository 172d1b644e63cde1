"""Stepframe: a 3D game engine that simulates in fixed steps and draws interpolated frames.

What is exported here is public. Importing it loads no GL or window library.
"""

from stepframe.components.animator import Animator, ClipEnded, ClipEvent
from stepframe.components.camera import Camera, Viewport
from stepframe.components.lights import AmbientLight, DirectionalLight, PointLight, SpotLight
from stepframe.components.model_instance import ModelInstance
from stepframe.components.renderable import Morph, Renderable, Skin
from stepframe.components.rigs import Follow
from stepframe.components.timer import Timer, TimerFired
from stepframe.components.transform import Transform
from stepframe.components.visibility import Hidden, Layers
from stepframe.engine.assets.clip import Channel, Clip
from stepframe.engine.assets.loading import load_model, load_texture
from stepframe.engine.assets.material import Material
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.assets.model import Model
from stepframe.engine.assets.texture import Texture
from stepframe.engine.checks import ALL_LAYERS
from stepframe.engine.errors import AssetError, Error, StepframeWarning
from stepframe.engine.input.keys import ARROWS, KEYS, WASD, Axis2
from stepframe.engine.maths.vectors import Quat, Vec3
from stepframe.engine.poses.buffer import PoseBuffer
from stepframe.engine.render.commands import RenderOp
from stepframe.engine.render.lights import (
    LIGHT_UNIFORMS,
    MAX_PUNCTUAL_LIGHTS,
    SceneLights,
    write_light_uniforms,
)
from stepframe.engine.render.palettes import PaletteStatus
from stepframe.engine.snapshot.objects import Transient
from stepframe.engine.snapshot.snapshot import Snapshot
from stepframe.engine.storage.component import Bool, ColumnComponent, Float, Int
from stepframe.engine.world.states import State
from stepframe.engine.world.world import World
from stepframe.game import Game
from stepframe.parts.hud import *  # noqa: F403
from stepframe.parts.media import *  # noqa: F403
from stepframe.parts.physics import *  # noqa: F403
from stepframe.parts.rendering import *  # noqa: F403
from stepframe.systems.deform import deformed_vertices
from stepframe.systems.lights import collect_scene_lights
from stepframe.systems.models import spawn_model
from stepframe.systems.planner import FramePlanner
from stepframe.systems.render_list import (
    RenderList,
    build_interpolated_render_list,
    build_render_list,
)
from stepframe.systems.renderer import Renderer
from stepframe.systems.skin_palette import SkinPalette

__all__ = [
    "ALL_LAYERS",
    "ARROWS",
    "KEYS",
    "LIGHT_UNIFORMS",
    "MAX_PUNCTUAL_LIGHTS",
    "WASD",
    "AmbientLight",
    "Animator",
    "AssetError",
    "Axis2",
    "Bool",
    "Camera",
    "Channel",
    "Clip",
    "ClipEnded",
    "ClipEvent",
    "ColumnComponent",
    "DirectionalLight",
    "Error",
    "Float",
    "Follow",
    "FramePlanner",
    "Game",
    "Hidden",
    "Int",
    "Layers",
    "Material",
    "Mesh",
    "Model",
    "ModelInstance",
    "Morph",
    "PaletteStatus",
    "PointLight",
    "PoseBuffer",
    "Quat",
    "RenderList",
    "RenderOp",
    "Renderable",
    "Renderer",
    "SceneLights",
    "Skin",
    "SkinPalette",
    "Snapshot",
    "SpotLight",
    "State",
    "StepframeWarning",
    "Texture",
    "Timer",
    "TimerFired",
    "Transform",
    "Transient",
    "Vec3",
    "Viewport",
    "World",
    "build_interpolated_render_list",
    "build_render_list",
    "collect_scene_lights",
    "deformed_vertices",
    "load_model",
    "load_texture",
    "spawn_model",
    "write_light_uniforms",
]
