"""Stepframe: a 3D game engine that simulates in fixed steps and draws interpolated frames.

What is exported here is public. Importing it loads no GL or window library.
"""

from stepframe import maths as maths
from stepframe.components.animator import Animator, ClipEnded, ClipEvent, RootMotion
from stepframe.components.atmosphere import Fog, Sky
from stepframe.components.bodies import Gravity, RigidBody
from stepframe.components.camera import Camera, Viewport
from stepframe.components.character import Character
from stepframe.components.colliders import (
    Collider,
    ContactBegan,
    ContactEnded,
    TriggerEntered,
    TriggerExited,
)
from stepframe.components.detail import DrawDistance, LevelsOfDetail
from stepframe.components.hud import (
    Bar,
    Button,
    Changed,
    Checkbox,
    Choice,
    Clicked,
    DesignSize,
    Dropped,
    Hud,
    HudImage,
    ItemSlot,
    NineSlice,
    Panel,
    Pin,
    Scroll,
    Slider,
    Span,
    Text,
    TextField,
    Theme,
    Tooltip,
)
from stepframe.components.joints import BallJoint, FixedJoint, HingeJoint
from stepframe.components.lights import AmbientLight, DirectionalLight, PointLight, SpotLight
from stepframe.components.model_instance import ModelInstance
from stepframe.components.nav_agent import Arrived, NavAgent, Unreachable
from stepframe.components.navigation import NavDoor, NavLink
from stepframe.components.outlined import Outlined
from stepframe.components.particles import Emitter
from stepframe.components.players import ForPlayer, LocalMenu
from stepframe.components.posing import Feet, JointOffset, LookAt, Reach
from stepframe.components.renderable import Morph, Renderable, Skin, Tint
from stepframe.components.rigs import FirstPerson, Follow, Orbit
from stepframe.components.scripts.base import SELF, Step
from stepframe.components.scripts.script import Script, ScriptEnded
from stepframe.components.scripts.steps import (
    Call,
    Emit,
    PlayClip,
    Repeat,
    Together,
    Wait,
    WaitFor,
    WaitUntil,
    WalkTo,
)
from stepframe.components.scripts.tween import Tween
from stepframe.components.settings import ForKey, ForSetting
from stepframe.components.sound import Listener, SoundSource
from stepframe.components.sprite import Sprite, SpriteSheet
from stepframe.components.timer import Timer, TimerFired
from stepframe.components.transform import Transform
from stepframe.components.visibility import Hidden, Layers
from stepframe.engine.assets.clip import Channel, Clip
from stepframe.engine.assets.loading import load_panorama, load_shader, load_texture
from stepframe.engine.assets.made_models import make_model
from stepframe.engine.assets.material import Material
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.assets.model import Model, Node, NodeSkin, Primitive
from stepframe.engine.assets.panorama import Panorama
from stepframe.engine.assets.shader import Shader
from stepframe.engine.assets.sound import Sound, load_sound
from stepframe.engine.assets.texture import Texture
from stepframe.engine.checks import ALL_LAYERS
from stepframe.engine.errors import AssetError, Error, StepframeWarning
from stepframe.engine.features.feature import Feature, Scheduled
from stepframe.engine.features.native import Native
from stepframe.engine.features.state import State
from stepframe.engine.features.watcher import Watcher
from stepframe.engine.input.keys import (
    ARROWS,
    DPAD,
    KEYS,
    LEFT_STICK,
    RIGHT_STICK,
    WASD,
    Actions,
    Axis2,
    MouseAim,
    MouseLook,
)
from stepframe.engine.input.player import PlayerInput
from stepframe.engine.input.seats import PlayerJoined, PlayerLeft
from stepframe.engine.input.settings import Settings, setting
from stepframe.engine.input.state import Quit
from stepframe.engine.kernels.blocks import LIGHT_UNIFORMS, MAX_PUNCTUAL_LIGHTS
from stepframe.engine.maths.neighbours import nearest, pairs_within
from stepframe.engine.maths.vectors import Quat, Vec3
from stepframe.engine.profile.profile import save_settings
from stepframe.engine.profile.slots import SaveSlot, delete_slot, list_slots, load_slot, save_slot
from stepframe.engine.render.commands import RenderOp
from stepframe.engine.render.grammar import validate_commands
from stepframe.engine.render.lights import SceneLights, write_light_uniforms
from stepframe.engine.render.palettes import PaletteStatus
from stepframe.engine.render.passes import (
    Accumulation,
    ColorState,
    DepthState,
    Effect,
    Pass,
    StencilState,
)
from stepframe.engine.snapshot.derived import derived
from stepframe.engine.snapshot.events import Saved, SaveFailed
from stepframe.engine.snapshot.objects import Transient
from stepframe.engine.snapshot.snapshot import Snapshot
from stepframe.engine.storage.component import Bool, ColumnComponent, Float, Int
from stepframe.engine.text.canvas import Rect
from stepframe.engine.text.font import Font, load_font
from stepframe.engine.world.pose_buffer import PoseBuffer
from stepframe.engine.world.world import World
from stepframe.game import Game
from stepframe.systems.audio.desk import get_volume, play_sound, set_volume
from stepframe.systems.audio.mixer import Mixer
from stepframe.systems.audio.planner import SoundPlanner
from stepframe.systems.hud.fades import fade_to
from stepframe.systems.hud.layout import hud_rect
from stepframe.systems.lines.drawing import draw_lines
from stepframe.systems.loading.preloading import PreloadStatus, preload, preload_status
from stepframe.systems.loading.warming import warm
from stepframe.systems.models.levels import spawn_level
from stepframe.systems.models.loading import load_model
from stepframe.systems.models.spawning import spawn_model, spawn_models
from stepframe.systems.models.variants import set_variant
from stepframe.systems.navigation.mesh import NavMesh
from stepframe.systems.particles.stepping import read_particles
from stepframe.systems.physics.queries import (
    Hit,
    Hits,
    cast_ray,
    cast_rays,
    cast_shape,
    has_room,
    overlapping,
    touching,
)
from stepframe.systems.render.deformed_vertices import deformed_vertices
from stepframe.systems.render.drawing import Drawing
from stepframe.systems.render.lights import collect_scene_lights
from stepframe.systems.render.picking import entity_at, screen_ray, world_to_screen
from stepframe.systems.render.planner import FramePlanner
from stepframe.systems.render.render_list import (
    RenderList,
    build_interpolated_render_list,
    build_render_list,
)
from stepframe.systems.render.renderer import Renderer
from stepframe.systems.render.skin_palette import SkinPalette
from stepframe.systems.rigs.aiming import aim_ray
from stepframe.systems.settings.screen import spawn_settings

__all__ = [
    "ALL_LAYERS",
    "ARROWS",
    "DPAD",
    "KEYS",
    "LEFT_STICK",
    "LIGHT_UNIFORMS",
    "MAX_PUNCTUAL_LIGHTS",
    "RIGHT_STICK",
    "SELF",
    "WASD",
    "Accumulation",
    "Actions",
    "AmbientLight",
    "Animator",
    "Arrived",
    "AssetError",
    "Axis2",
    "BallJoint",
    "Bar",
    "Bool",
    "Button",
    "Call",
    "Camera",
    "Changed",
    "Channel",
    "Character",
    "Checkbox",
    "Choice",
    "Clicked",
    "Clip",
    "ClipEnded",
    "ClipEvent",
    "Collider",
    "ColorState",
    "ColumnComponent",
    "ContactBegan",
    "ContactEnded",
    "DepthState",
    "DesignSize",
    "DirectionalLight",
    "DrawDistance",
    "Drawing",
    "Dropped",
    "Effect",
    "Emit",
    "Emitter",
    "Error",
    "Feature",
    "Feet",
    "FirstPerson",
    "FixedJoint",
    "Float",
    "Fog",
    "Follow",
    "Font",
    "ForKey",
    "ForPlayer",
    "ForSetting",
    "FramePlanner",
    "Game",
    "Gravity",
    "Hidden",
    "HingeJoint",
    "Hit",
    "Hits",
    "Hud",
    "HudImage",
    "Int",
    "ItemSlot",
    "JointOffset",
    "Layers",
    "LevelsOfDetail",
    "Listener",
    "LocalMenu",
    "LookAt",
    "Material",
    "Mesh",
    "Mixer",
    "Model",
    "ModelInstance",
    "Morph",
    "MouseAim",
    "MouseLook",
    "Native",
    "NavAgent",
    "NavDoor",
    "NavLink",
    "NavMesh",
    "NineSlice",
    "Node",
    "NodeSkin",
    "Orbit",
    "Outlined",
    "PaletteStatus",
    "Panel",
    "Panorama",
    "Pass",
    "Pin",
    "PlayClip",
    "PlayerInput",
    "PlayerJoined",
    "PlayerLeft",
    "PointLight",
    "PoseBuffer",
    "PreloadStatus",
    "Primitive",
    "Quat",
    "Quit",
    "Reach",
    "Rect",
    "RenderList",
    "RenderOp",
    "Renderable",
    "Renderer",
    "Repeat",
    "RigidBody",
    "RootMotion",
    "SaveFailed",
    "SaveSlot",
    "Saved",
    "SceneLights",
    "Scheduled",
    "Script",
    "ScriptEnded",
    "Scroll",
    "Settings",
    "Shader",
    "Skin",
    "SkinPalette",
    "Sky",
    "Slider",
    "Snapshot",
    "Sound",
    "SoundPlanner",
    "SoundSource",
    "Span",
    "SpotLight",
    "Sprite",
    "SpriteSheet",
    "State",
    "StencilState",
    "Step",
    "StepframeWarning",
    "Text",
    "TextField",
    "Texture",
    "Theme",
    "Timer",
    "TimerFired",
    "Tint",
    "Together",
    "Tooltip",
    "Transform",
    "Transient",
    "TriggerEntered",
    "TriggerExited",
    "Tween",
    "Unreachable",
    "Vec3",
    "Viewport",
    "Wait",
    "WaitFor",
    "WaitUntil",
    "WalkTo",
    "Watcher",
    "World",
    "aim_ray",
    "build_interpolated_render_list",
    "build_render_list",
    "cast_ray",
    "cast_rays",
    "cast_shape",
    "collect_scene_lights",
    "deformed_vertices",
    "delete_slot",
    "derived",
    "draw_lines",
    "entity_at",
    "fade_to",
    "get_volume",
    "has_room",
    "hud_rect",
    "list_slots",
    "load_font",
    "load_model",
    "load_panorama",
    "load_shader",
    "load_slot",
    "load_sound",
    "load_texture",
    "make_model",
    "nearest",
    "overlapping",
    "pairs_within",
    "play_sound",
    "preload",
    "preload_status",
    "read_particles",
    "save_settings",
    "save_slot",
    "screen_ray",
    "set_variant",
    "set_volume",
    "setting",
    "spawn_level",
    "spawn_model",
    "spawn_models",
    "spawn_settings",
    "touching",
    "validate_commands",
    "warm",
    "world_to_screen",
    "write_light_uniforms",
]
